//! Analyzed words in order, one space apart, so that any phrase is one span of the buffer.

use anyhow::Result;

use super::cache::{AnalyzerCache, MAX_CACHED_WORDS};
use super::documents::{DocumentIdAssigner, MAX_PHRASE_WORDS};
use super::term_list::WordWindow;
use super::token_stream::TokenBatch;
use crate::input::FieldEnd;
use crate::key::{MAX_BATCH, MAX_WORD_BYTES, Span, word_too_long_error};

/// Most words take one copy of this fixed width, where an exact copy would be a call.
const COPY_WIDTH: usize = 32;
/// What follows the last word, for readers that load a fixed width.
const PADDING_BYTES: usize = 64;
/// What `text` keeps between chunks beyond the context.
const RETAINED_BYTES: usize = 128 << 10;
/// A power of two above a batch of words and its context, so that masking replaces bounds checks.
const CAPACITY: usize = (MAX_BATCH + MAX_PHRASE_WORDS).next_power_of_two();

/// How much of a token batch has been consumed.
#[derive(Default)]
pub struct TokenCursor {
    token_index: usize,
    unresolved_index: usize,
    /// For a token whose words did not all fit: the encoded bytes that remain.
    remaining_bytes: Option<usize>,
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Columns {
    /// Where each word starts in the text, and where the next one will.
    starts: [u32; CAPACITY],
    /// The span in the chunk of each word's token.
    sources: [Span; CAPACITY],
    scope_ids: [u32; CAPACITY],
}

pub struct WordBuffer {
    cache: AnalyzerCache,
    /// Longer than the part in use.
    text: Vec<u8>,
    columns: Box<Columns>,
    word_count: usize,
    /// The first words are context: phrases may start with them, but have already ended in them.
    context_len: usize,
    max_context_len: usize,
}

impl WordBuffer {
    pub fn new(cache: AnalyzerCache, max_phrase_words: usize) -> Self {
        WordBuffer {
            cache,
            text: Vec::new(),
            columns: bytemuck::zeroed_box(),
            word_count: 0,
            context_len: 0,
            max_context_len: max_phrase_words - 1,
        }
    }

    /// Adds a word of context, which another worker has analyzed.
    pub fn push_context(&mut self, word: &[u8], scope_id: u32) {
        let Columns { starts, scope_ids, .. } = &mut *self.columns;
        scope_ids[self.word_count] = scope_id;
        starts[self.word_count + 1] =
            copy_word(word, word.len(), &mut self.text, starts[self.word_count]);
        self.word_count += 1;
        self.context_len += 1;
    }

    /// Adds the words of `tokens` from `cursor` on, up to a batch. Returns false if none was left.
    #[inline(never)]
    pub fn fill(
        &mut self,
        chunk_text: &[u8],
        tokens: TokenBatch,
        cursor: &mut TokenCursor,
    ) -> Result<bool> {
        if cursor.token_index == tokens.spans.len() {
            return Ok(false);
        }
        if cursor.token_index == 0 && cursor.remaining_bytes.is_none() {
            self.cache.start_batch(chunk_text, tokens);
        }
        let Columns { starts, sources, .. } = &mut *self.columns;
        let max_word_count = self.context_len + MAX_BATCH;
        let mut word_count = self.word_count;
        let mut text_len = starts[word_count];
        let TokenCursor { mut token_index, mut unresolved_index, mut remaining_bytes } = *cursor;

        'tokens: while token_index < tokens.spans.len()
            && word_count + MAX_CACHED_WORDS < max_word_count
        {
            let next_unresolved = tokens.unresolved_indexes.get(unresolved_index);
            let next_unresolved = next_unresolved.map_or(tokens.spans.len(), |&index| index.into());
            if token_index < next_unresolved {
                let run_len = (next_unresolved - token_index).min(max_word_count - word_count);
                let run = &tokens.spans[token_index..][..run_len];
                sources[word_count..][..run_len].copy_from_slice(run);
                text_len = copy_words(
                    chunk_text,
                    run,
                    &mut self.text,
                    text_len,
                    &mut starts[word_count + 1..],
                );
                word_count += run_len;
                token_index += run_len;
                continue;
            }

            let source @ [start, end] = tokens.spans[token_index];
            let mut words = match remaining_bytes.take() {
                Some(remaining_bytes) => self.cache.resume_words(remaining_bytes),
                None => self
                    .cache
                    .get_words(unresolved_index, &chunk_text[start as usize..end as usize])?,
            };
            while let Some(word) = words.next() {
                text_len = copy_word(word.bytes, word.len, &mut self.text, text_len);
                sources[word_count % CAPACITY] = source;
                word_count += 1;
                starts[word_count % CAPACITY] = text_len;
                if word_count == max_word_count {
                    remaining_bytes = Some(words.remaining_bytes());
                    break 'tokens;
                }
            }
            token_index += 1;
            unresolved_index += 1;
        }

        *cursor = TokenCursor { token_index, unresolved_index, remaining_bytes };
        self.word_count = word_count;
        if self.text.len() < text_len as usize + PADDING_BYTES {
            self.text.resize(text_len as usize + PADDING_BYTES, 0);
        }
        Ok(true)
    }

    /// Gives the new words the ids that keep phrases within their scope.
    pub fn assign_scopes(
        &mut self,
        assigner: &mut DocumentIdAssigner,
        chunk_text: &[u8],
        field_ends: &[FieldEnd],
    ) {
        let Columns { sources, scope_ids, .. } = &mut *self.columns;
        let new_words = self.context_len..self.word_count;
        assigner.assign(
            chunk_text,
            field_ends,
            &sources[new_words.clone()],
            &mut scope_ids[new_words],
        );
    }

    pub fn window(&self) -> WordWindow<'_> {
        WordWindow {
            text: &self.text,
            starts: &self.columns.starts[..=self.word_count],
            scope_ids: &self.columns.scope_ids[..self.word_count],
            first_new: self.context_len,
        }
    }

    /// The span in the chunk of each word's token. Those of context words are unspecified.
    pub fn sources(&self) -> &[Span] {
        &self.columns.sources[..self.word_count]
    }

    /// Keeps only the words that later phrases may start with.
    pub fn retain_context(&mut self) -> Result<()> {
        let Columns { starts, scope_ids, .. } = &mut *self.columns;
        let ids = &scope_ids[..self.word_count];
        let last_words = ids.iter().rev().take(self.max_context_len);
        self.context_len = last_words.take_while(|&id| Some(id) == ids.last()).count();

        let first_word = self.word_count - self.context_len;
        let first_byte = starts[first_word];
        self.text.copy_within(first_byte as usize..starts[self.word_count] as usize, 0);
        scope_ids.copy_within(first_word..self.word_count, 0);
        for index in 0..=self.context_len {
            starts[index] = starts[first_word + index] - first_byte;
        }
        self.word_count = self.context_len;
        if self.context_bytes() > MAX_WORD_BYTES + 1 {
            return Err(word_too_long_error());
        }
        Ok(())
    }

    pub fn context_bytes(&self) -> usize {
        self.columns.starts[self.context_len] as usize
    }

    /// Shrinks the buffers after oversized words, and drops the context if `is_scope_ended`.
    pub fn end_chunk(&mut self, is_scope_ended: bool) {
        if is_scope_ended {
            self.word_count = 0;
            self.context_len = 0;
        }
        self.text.truncate(self.context_bytes() + RETAINED_BYTES);
        self.text.shrink_to_fit();
        self.cache.shrink();
    }
}

/// Copies the first `len` bytes of `source` and a space to `text[start..]`. Returns their end.
#[inline(always)]
pub(super) fn copy_word(source: &[u8], len: usize, text: &mut Vec<u8>, start: u32) -> u32 {
    let offset = start as usize;
    match (source.first_chunk::<COPY_WIDTH>(), text.get_mut(offset..offset + COPY_WIDTH + 1)) {
        (Some(bytes), Some(target)) if len <= COPY_WIDTH => {
            target[..COPY_WIDTH].copy_from_slice(bytes);
            target[len] = b' ';
        }
        _ => copy_word_exactly(&source[..len], text, offset),
    }
    start + len as u32 + 1
}

#[inline(never)]
fn copy_word_exactly(word: &[u8], text: &mut Vec<u8>, start: usize) {
    let end = start + word.len();
    if text.len() <= end + PADDING_BYTES {
        text.resize(end + RETAINED_BYTES / 8, 0);
    }
    text[start..end].copy_from_slice(word);
    text[end] = b' ';
}

/// As `copy_word` for each of `spans`, which are in order. Writes their ends to `ends`.
#[inline(always)]
fn copy_words(
    source: &[u8],
    spans: &[Span],
    text: &mut Vec<u8>,
    start: u32,
    ends: &mut [u32],
) -> u32 {
    let max_len = (spans[spans.len() - 1][1] - spans[0][0]) as usize + spans.len();
    let mut offset = start as usize;
    if max_len > RETAINED_BYTES {
        // The words may be far apart, so `max_len` says little about their size.
        for (&[word_start, word_end], end) in spans.iter().zip(ends) {
            *end = copy_word(
                &source[word_start as usize..],
                (word_end - word_start) as usize,
                text,
                offset as u32,
            );
            offset = *end as usize;
        }
        return offset as u32;
    }
    if text.len() < offset + max_len + PADDING_BYTES {
        text.resize(offset + max_len + PADDING_BYTES, 0);
    }
    let text = &mut text[..];
    for (&[word_start, word_end], end) in spans.iter().zip(ends) {
        let word_start = word_start as usize;
        let len = word_end as usize - word_start;
        let target = &mut text[offset..offset + COPY_WIDTH + 1];
        match source.get(word_start..word_start + COPY_WIDTH) {
            Some(bytes) if len <= COPY_WIDTH => {
                target[..COPY_WIDTH].copy_from_slice(bytes);
                target[len] = b' ';
            }
            _ => {
                text[offset..offset + len].copy_from_slice(&source[word_start..word_start + len]);
                text[offset + len] = b' ';
            }
        }
        offset += len + 1;
        *end = offset as u32;
    }
    offset as u32
}
