//! The first step of analysis: from a chunk to batches of tokens, by the fastest scan that applies.

use anyhow::Result;

use super::analyzer::{Analyzer, FinalWordTest, Tokenizer};
use super::byte_classes::ByteClasses;
use super::byte_set::ByteSet;
use super::patterns::Patterns;
use super::phrases::count_spans_within_limit;
use super::scan::Scan;
use super::separators::Separators;
use crate::key::{MAX_BATCH, MAX_WORD_BYTES, Span, word_too_long_error};

static ALL_INDEXES: [u16; MAX_BATCH] = {
    let mut indexes = [0; MAX_BATCH];
    let mut index = 0;
    while index < MAX_BATCH {
        indexes[index] = index as u16;
        index += 1;
    }
    indexes
};

/// Up to `MAX_BATCH` consecutive tokens of a chunk.
#[derive(Clone, Copy)]
pub struct TokenBatch<'a> {
    pub spans: &'a [Span],
    /// The tokens that must still go through the analyzer. Each of the others is one final word.
    pub unresolved_indexes: &'a [u16],
}

#[derive(Clone)]
enum ScanMethod {
    /// Tokens are the runs between separators.
    Separators,
    /// ASCII words are found, and lowercased, by the scan.
    Classes(Box<ByteClasses>),
    /// Tokens are the matches of patterns, found by a search of the whole chunk.
    Search(Patterns),
}

/// How a job divides analysis between the scan and the analyzer.
#[derive(Clone)]
pub struct ScanPlan {
    method: ScanMethod,
    /// Whether every token is unresolved, whatever its bytes.
    resolves_nothing: bool,
    /// What remains to be applied to an unresolved token.
    pub token_analyzer: Analyzer,
    pub final_word_test: FinalWordTest,
}

impl ScanPlan {
    pub fn new(separators: &Separators, analyzer: &Analyzer) -> Self {
        let classes = derive_byte_classes(separators.bytes(), analyzer);
        let mut token_analyzer = analyzer.clone();
        let mut resolves_nothing = analyzer.has_stop_words();
        let method = match (classes, analyzer.tokenizer()) {
            (Some(classes), _) => ScanMethod::Classes(classes.into()),
            (None, Tokenizer::Patterns(patterns)) if patterns.can_search_chunks() => {
                token_analyzer.remove_tokenizer();
                resolves_nothing = !token_analyzer.is_identity();
                ScanMethod::Search(patterns.clone())
            }
            (None, _) => {
                resolves_nothing = !analyzer.is_identity();
                ScanMethod::Separators
            }
        };
        let final_word_test =
            FinalWordTest::new(&token_analyzer, matches!(method, ScanMethod::Classes(_)));
        ScanPlan { method, resolves_nothing, token_analyzer, final_word_test }
    }
}

/// `None` if the scan can do no more for `analyzer` than find the separators.
fn derive_byte_classes(separators: &ByteSet, analyzer: &Analyzer) -> Option<ByteClasses> {
    let lowercases = analyzer.lowercases();
    let is_unresolved = |byte: u8| {
        !separators.contains(byte)
            && (!byte.is_ascii() || analyzer.get_language_dependent_bytes().contains(&byte))
    };
    let unresolved = ByteSet::from_predicate(is_unresolved);
    match analyzer.tokenizer() {
        Tokenizer::Whole if lowercases => {
            let members = ByteSet::from_predicate(|byte| !separators.contains(byte));
            Some(ByteClasses::for_runs(members, unresolved, true))
        }
        Tokenizer::Whole => None,
        Tokenizer::UnicodeWords(tokenizer) => Some(ByteClasses::for_unicode_words(
            separators,
            unresolved,
            tokenizer.options.keeps_hyphens,
            lowercases,
        )),
        Tokenizer::Patterns(patterns) => {
            let class = patterns.as_repeated_class()?;
            let is_member = |byte: u8| {
                byte.is_ascii()
                    && class.ascii_members[usize::from(byte)]
                    && !separators.contains(byte)
            };
            // The pattern must still match a token that the scan has lowercased.
            let is_lost = |byte: u8| is_member(byte) && !is_member(byte.to_ascii_lowercase());
            if lowercases && (b'A'..=b'Z').any(is_lost) {
                return None;
            }
            let unresolved = ByteSet::from_predicate(|byte| {
                is_unresolved(byte)
                    && (is_member(byte) || !byte.is_ascii() && class.has_non_ascii_members)
            });
            Some(ByteClasses::for_runs(ByteSet::from_predicate(is_member), unresolved, lowercases))
        }
    }
}

/// One worker's tokens.
pub struct TokenStream<'a> {
    separators: &'a Separators,
    method: ScanMethod,
    resolves_nothing: bool,
    scan: Scan,
    /// Whether the tokens of the last window are yet to be returned.
    has_pending_window: bool,
    lists_unresolved: bool,
    search_offset: usize,
    /// The tokens of a batch that does not come from `scan`.
    spans: Vec<Span>,
    /// How many of the matches in `spans` have been returned.
    returned_count: usize,
}

impl<'a> TokenStream<'a> {
    /// Without `lists_unresolved`, the `unresolved_indexes` of a batch are unspecified.
    pub fn new(separators: &'a Separators, plan: &ScanPlan, lists_unresolved: bool) -> Self {
        TokenStream {
            separators,
            method: plan.method.clone(),
            resolves_nothing: plan.resolves_nothing,
            scan: Scan::new(),
            has_pending_window: false,
            lists_unresolved: lists_unresolved && !plan.resolves_nothing,
            search_offset: 0,
            spans: Vec::new(),
            returned_count: 0,
        }
    }

    pub fn start_chunk(&mut self) {
        self.scan.reset();
        self.search_offset = 0;
    }

    /// Returns the next tokens of `text`, which must have been through
    /// [`Separators::mask_multibyte_separators`]. The scan may lowercase it.
    pub fn next_batch(&mut self, text: &mut [u8]) -> Result<Option<TokenBatch<'_>>> {
        let has_window = match &mut self.method {
            _ if self.has_pending_window => true,
            ScanMethod::Separators => self.scan.split_at_separators(text, self.separators.bytes()),
            ScanMethod::Classes(classes) => {
                self.scan.split_by_classes(text, classes, self.lists_unresolved)
            }

            ScanMethod::Search(patterns) => {
                if self.returned_count == self.spans.len() {
                    if self.search_offset >= text.len() {
                        return Ok(None);
                    }
                    self.spans.clear();
                    self.returned_count = 0;
                    patterns.search_chunk(text, &mut self.search_offset, &mut self.spans);
                }
                // Unlike the tokens of a window, matches may cover any amount of text.
                let pending = &self.spans[self.returned_count..];
                let count = count_spans_within_limit(pending)?;
                self.returned_count += count;
                return Ok(Some(self.create_batch(&pending[..count], &[])));
            }
        };
        if !has_window {
            return Ok(None);
        }

        // Only the first token can be longer than a window. It is split as a stream would be.
        self.has_pending_window = self.scan.spans().first().is_some_and(is_too_long);
        if self.has_pending_window {
            let [start, _] = self.scan.spans()[0];
            let prefix = &text[start as usize..][..MAX_WORD_BYTES];
            let len = self.separators.find_last_boundary(prefix).ok_or_else(word_too_long_error)?;
            self.spans = vec![[start, start + len as u32]];
            self.scan.set_first_start(start + len as u32);
            return Ok(Some(self.create_batch(&self.spans, &ALL_INDEXES[..1])));
        }
        Ok(Some(self.create_batch(self.scan.spans(), self.scan.unresolved_indexes())))
    }

    fn create_batch<'b>(&self, spans: &'b [Span], unresolved_indexes: &'b [u16]) -> TokenBatch<'b> {
        if self.resolves_nothing {
            return TokenBatch { spans, unresolved_indexes: &ALL_INDEXES[..spans.len()] };
        }
        TokenBatch { spans, unresolved_indexes }
    }
}

fn is_too_long(&[start, end]: &Span) -> bool {
    (end - start) as usize > MAX_WORD_BYTES
}

#[cfg(test)]
mod tests;
