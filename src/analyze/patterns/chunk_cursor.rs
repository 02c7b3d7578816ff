//! Searches a chunk for matches without splitting all of it into tokens first.

use std::ops::Range;

use regex_automata::Input;

use super::chunk_strategy::ChunkStrategy;
use super::compiled::CompiledPatterns;
use super::match_cursor::MatchCursor;
use super::scratch::Scratch;
use crate::key::{MAX_BATCH, Span};

/// The state of a search between two batches. Recomputing it for each batch would take
/// quadratic time in a long token.
#[derive(Clone, Default)]
pub struct ChunkCursor {
    /// The part of the chunk that `match_cursor` searches: a token, or the whole chunk.
    haystack: Range<usize>,
    match_cursor: MatchCursor,
    /// The offset that the previous call returned, unless that was the end of its chunk.
    resume_offset: Option<usize>,
}

impl ChunkCursor {
    /// Implements `Patterns::search_chunk`.
    pub fn search_batch(
        &mut self,
        compiled: &CompiledPatterns,
        scratch: &mut Scratch,
        text: &[u8],
        offset: &mut usize,
        matches: &mut Vec<Span>,
    ) {
        if self.resume_offset.take() != Some(*offset) {
            self.haystack = *offset..*offset;
        }
        let max_length = matches.len() + MAX_BATCH;
        loop {
            let base = self.haystack.start;
            let haystack = &text[self.haystack.clone()];
            while let Some(word) = self.match_cursor.find_next_word(compiled, scratch, haystack) {
                matches.push([(base + word.start) as u32, (base + word.end) as u32]);
                if matches.len() == max_length {
                    *offset = base + self.match_cursor.offset();
                    if *offset < text.len() {
                        self.resume_offset = Some(*offset);
                    }
                    return;
                }
            }
            let Some(haystack) = find_next_haystack(compiled, scratch, text, self.haystack.end)
            else {
                *offset = text.len();
                return;
            };
            self.match_cursor.reset(haystack.len());
            self.haystack = haystack;
        }
    }
}

/// Returns the first part of `text[start..]` that may have matches. `start` is not inside a token.
fn find_next_haystack(
    compiled: &CompiledPatterns,
    scratch: &mut Scratch,
    text: &[u8],
    start: usize,
) -> Option<Range<usize>> {
    if start == text.len() {
        return None;
    }
    let offset_in_token = match &compiled.chunk_strategy {
        ChunkStrategy::WholeChunk => return Some(start..text.len()),
        ChunkStrategy::CandidateTokens(regex) => {
            let cache = scratch.candidate_cache.get_or_insert_with(|| regex.create_cache());
            // The regex requires a literal, so its match is non-empty and inside a token.
            regex.search_half_with(cache, &Input::new(text).range(start..))?.offset() - 1
        }
        ChunkStrategy::AllTokens => {
            start + compiled.token_finder.find_token_start(&text[start..])?
        }
    };
    Some(compiled.token_finder.find_enclosing_token(text, offset_in_token))
}
