//! From one token to its words: a tokenizer, then the lowercase filter, then the stop-word filter.
//!
//! The result depends on the token alone, so it may be cached, or computed once for each
//! distinct token.

use std::sync::Arc;

use anyhow::Result;
use fearless_simd::{Level, dispatch, prelude::*, u8x16};

use super::language::Language;
use super::lowercase::LowercaseFilter;
use super::patterns::Patterns;
use super::stop_words::StopWords;
use super::unicode::UnicodeTokenizer;
use crate::key::Word;

/// After a longer token, the lowercase filter frees its buffer.
const MAX_RETAINED_BYTES: usize = 64 << 10;

#[derive(Clone, Default)]
pub enum Tokenizer {
    /// The whole token is one word.
    #[default]
    Whole,
    UnicodeWords(Box<UnicodeTokenizer>),
    Patterns(Patterns),
}

/// Each worker has its own clone, for the scratch space.
#[derive(Clone, Default)]
pub struct Analyzer {
    tokenizer: Tokenizer,
    lowercases: bool,
    language: Language,
    pub(super) lowercase_filter: LowercaseFilter,
    stop_words: Arc<StopWords>,
}

impl Analyzer {
    pub fn new(tokenizer: Tokenizer, lowercases: bool, language: Language) -> Self {
        let preserves_nfc = matches!(tokenizer, Tokenizer::UnicodeWords(_));
        let lowercase_filter = LowercaseFilter::new(language, preserves_nfc);
        Analyzer { tokenizer, lowercases, language, lowercase_filter, stop_words: Arc::default() }
    }

    pub fn set_stop_words(&mut self, stop_words: StopWords) {
        self.stop_words = Arc::new(stop_words);
    }

    /// Leaves the filters, for tokens that have already been through the tokenizer.
    pub(super) fn remove_tokenizer(&mut self) {
        self.tokenizer = Tokenizer::Whole;
    }

    pub(super) fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    pub(super) fn lowercases(&self) -> bool {
        self.lowercases
    }

    pub(super) fn has_stop_words(&self) -> bool {
        !self.stop_words.is_empty()
    }

    /// Whether every token is a word as it stands.
    pub fn is_identity(&self) -> bool {
        matches!(self.tokenizer, Tokenizer::Whole) && !self.lowercases && !self.has_stop_words()
    }

    /// The ASCII bytes that the language treats differently from the default rules.
    pub(super) fn get_language_dependent_bytes(&self) -> &'static [u8] {
        let has_unicode_words = matches!(self.tokenizer, Tokenizer::UnicodeWords(_));
        match self.language {
            Language::Turkic if self.lowercases => b"I",
            Language::French | Language::Italian | Language::Catalan if has_unicode_words => b"'",
            Language::Uzbek if has_unicode_words => b"'`",
            _ => b"",
        }
    }

    /// Calls `on_word` with each word of `token`.
    #[inline]
    pub fn analyze_token(
        &mut self,
        token: &[u8],
        mut on_word: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let Analyzer { tokenizer, lowercases, lowercase_filter, stop_words, .. } = self;
        let needs_lowercase = *lowercases || stop_words.needs_lowercase();
        let mut apply_filters = |word: &[u8], may_have_uppercase: bool| {
            let lowercase_word = if may_have_uppercase && needs_lowercase {
                lowercase_filter.apply(word)
            } else {
                word
            };
            let word = if *lowercases { lowercase_word } else { word };
            if word.is_empty() || stop_words.contains(word, lowercase_word) {
                return Ok(());
            }
            on_word(word)
        };
        let result = match tokenizer {
            Tokenizer::Whole => apply_filters(token, true),
            Tokenizer::UnicodeWords(tokenizer) => tokenizer.for_each_word(token, apply_filters),
            Tokenizer::Patterns(patterns) => {
                patterns.for_each_match(token, |word| apply_filters(word, true))
            }
        };
        if token.len() > MAX_RETAINED_BYTES {
            lowercase_filter.free_buffer();
        }
        result
    }
}

/// A quick test for tokens of the scan that the analyzer would return unchanged.
#[derive(Clone)]
pub struct FinalWordTest {
    /// False if the tokenizer may split or drop any token.
    accepts_ascii: bool,
    rejects_uppercase: bool,
    rejects_outer_punctuation: bool,
    /// The language-dependent bytes, padded with one that is not ASCII.
    rejected_bytes: [u8; 2],
    stop_words: Arc<StopWords>,
}

impl FinalWordTest {
    /// `has_byte_classes` is true if the scan splits ASCII text as the tokenizer would.
    pub(super) fn new(analyzer: &Analyzer, has_byte_classes: bool) -> Self {
        let language_dependent_bytes = analyzer.get_language_dependent_bytes();
        FinalWordTest {
            accepts_ascii: has_byte_classes || matches!(analyzer.tokenizer, Tokenizer::Whole),
            rejects_uppercase: analyzer.lowercases || analyzer.stop_words.needs_lowercase(),
            rejects_outer_punctuation: matches!(analyzer.tokenizer, Tokenizer::UnicodeWords(_)),
            rejected_bytes: std::array::from_fn(|index| {
                language_dependent_bytes.get(index).copied().unwrap_or(0x80)
            }),
            stop_words: analyzer.stop_words.clone(),
        }
    }

    /// True only if `token` is its own one word.
    #[inline(always)]
    pub fn is_final(&self, token: Word) -> bool {
        let bytes = token.bytes();
        let has_rejected_byte = match bytes.last_chunk() {
            Some(last_block) if token.key.is_long() => bytes
                .as_chunks()
                .0
                .iter()
                .chain([last_block])
                .any(|block| self.has_rejected_byte(block)),
            // The key's padding and length tag are control characters, which are never rejected.
            _ => self.has_rejected_byte(&bytemuck::cast(token.key)),
        };
        // Besides `_`, a part of an oversized token may start or end with a joiner.
        let has_outer_punctuation = [bytes.first(), bytes.last()]
            .into_iter()
            .flatten()
            .any(|byte| !byte.is_ascii_alphanumeric());
        self.accepts_ascii
            && !has_rejected_byte
            && !(self.rejects_outer_punctuation && has_outer_punctuation)
            && !self.stop_words.contains(bytes, bytes)
    }

    #[inline(always)]
    fn has_rejected_byte(&self, block: &[u8; 16]) -> bool {
        let uppercase_count = if self.rejects_uppercase { 26 } else { 0 };
        let [first, second] = self.rejected_bytes;
        dispatch!(Level::baseline(), simd => {
            let bytes = u8x16::load_array_ref(simd, block);
            (bytes.simd_ge(0x80) | (bytes - b'A').simd_lt(uppercase_count) | bytes.simd_eq(first) | bytes.simd_eq(second)).any_true()
        })
    }
}
