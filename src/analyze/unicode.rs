//! `--words`: the tokenizer for Unicode word segmentation.
//!
//! A token is split into segments at the word boundaries of UAX #29. This module implements those
//! rules itself, which is several times as fast as ICU's rule engine; the tests compare the two.
//! The few segments that need it are normalized and split again. A segment in a script that is
//! written without spaces is then split with a dictionary.

use std::ops::Range;

use anyhow::Result;
use icu_segmenter::{WordSegmenter, WordSegmenterBorrowed};

use super::cjk::CjkSegmenter;
use super::class::{Class, Kind};
use super::language::Language;
use super::normalize::normalize;
use super::uzbek;

/// The options that tailor the word boundaries.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct SegmentationOptions {
    pub language: Language,
    /// Whether a hyphen between letters or digits joins them.
    pub keeps_hyphens: bool,
}

#[derive(Clone)]
pub struct UnicodeTokenizer {
    pub(super) options: SegmentationOptions,
    cjk_segmenter: CjkSegmenter,
    southeast_asian_segmenter: WordSegmenterBorrowed<'static>,
}

impl UnicodeTokenizer {
    pub fn new(options: SegmentationOptions) -> Self {
        UnicodeTokenizer {
            options,
            cjk_segmenter: CjkSegmenter::default(),
            southeast_asian_segmenter: WordSegmenter::new_dictionary(Default::default()),
        }
    }

    /// Calls `on_word` with each word of `token`, and whether that word may contain uppercase.
    #[inline]
    pub fn for_each_word(
        &mut self,
        token: &[u8],
        mut on_word: impl FnMut(&[u8], bool) -> Result<()>,
    ) -> Result<()> {
        let uzbek_token;
        let token = if self.options.language == Language::Uzbek {
            uzbek_token = uzbek::normalize_apostrophes(token);
            &uzbek_token
        } else {
            token
        };

        // Fast path: most tokens are one ASCII word, perhaps with punctuation around it.
        let trimmed = trim_bytes(token, |byte| byte.is_ascii_punctuation());
        if trimmed.iter().all(u8::is_ascii_alphanumeric) {
            return if trimmed.is_empty() { Ok(()) } else { on_word(trimmed, true) };
        }

        let Ok(text) = simdutf8::basic::from_utf8(token) else {
            let LossyToken { text, bytes } = LossyToken::normalize(token);
            return self.split_normalized_text(&text, &bytes, &mut on_word);
        };
        let mut offset = 0;
        while let Some(segment) = find_next_segment(text, offset, self.options) {
            offset = segment.range.end;
            if segment.class_union.needs_normalization() {
                let normalized = normalize(&text[segment.range]);
                self.split_normalized_text(&normalized, normalized.as_bytes(), &mut on_word)?;
            } else {
                self.split_segment(text, token, segment, &mut on_word)?;
            }
        }
        Ok(())
    }

    /// Finds the words in `text`, and calls `on_word` with the same ranges of `bytes`.
    #[inline]
    fn split_normalized_text(
        &mut self,
        text: &str,
        bytes: &[u8],
        on_word: &mut impl FnMut(&[u8], bool) -> Result<()>,
    ) -> Result<()> {
        let mut offset = 0;
        while let Some(segment) = find_next_segment(text, offset, self.options) {
            offset = segment.range.end;
            self.split_segment(text, bytes, segment, on_word)?;
        }
        Ok(())
    }

    /// Finds the words in one segment of `text`, and calls `on_word` with the same ranges of `bytes`.
    #[inline]
    fn split_segment(
        &mut self,
        text: &str,
        bytes: &[u8],
        segment: Segment,
        on_word: &mut impl FnMut(&[u8], bool) -> Result<()>,
    ) -> Result<()> {
        let text = &text[segment.range.clone()];
        let bytes = &bytes[segment.range];
        let mut word_start = 0;
        let mut emit_word = |word_end: usize| {
            let range = word_start..word_end;
            word_start = word_end;
            if !text[range.clone()].chars().any(|c| Class::of(c).is_alphanumeric()) {
                return Ok(());
            }
            on_word(trim_bytes(&bytes[range], |byte| byte == b'_'), segment.class_union.is_upper())
        };
        match segment.first_kind {
            Kind::Cjk => self.cjk_segmenter.find_word_ends(text).try_for_each(emit_word),
            Kind::SoutheastAsian => {
                self.southeast_asian_segmenter.segment_str(text).try_for_each(emit_word)
            }
            _ => {
                for apostrophe_offset in self.options.language.find_elisions(text) {
                    emit_word(apostrophe_offset)?;
                    emit_word(apostrophe_offset + 1)?;
                }
                emit_word(text.len())
            }
        }
    }
}

/// A word, or text for a dictionary to split into words.
struct Segment {
    range: Range<usize>,
    first_kind: Kind,
    /// The flags of all its characters.
    class_union: Class,
}

/// Returns the first segment of `text` at or after `offset`.
#[inline]
fn find_next_segment(text: &str, offset: usize, options: SegmentationOptions) -> Option<Segment> {
    let mut characters = text[offset..].char_indices();
    let (start, first_class) = characters
        .by_ref()
        .map(|(index, character)| (index, Class::of(character)))
        .find(|(_, class)| class.kind().may_start_word())?;
    let mut end = characters.offset();
    let mut previous_kind = first_class.kind();
    let mut class_union = first_class;
    // Punctuation that is part of the word only if the right kind of character follows it.
    let mut pending_infix: Option<Kind> = None;
    while let Some((_, character)) = characters.next() {
        let class = Class::of(character);
        let kind = class.kind();
        match pending_infix {
            None if previous_kind.joins(kind) => previous_kind = kind,
            _ if kind == Kind::Mark => {}
            None if kind == Kind::Hyphen && !options.keeps_hyphens => break,
            None if kind.may_bridge(previous_kind) => pending_infix = Some(kind),
            Some(infix) if infix.bridges(previous_kind, kind) => {
                previous_kind = kind;
                pending_infix = None;
            }
            _ => break,
        }
        class_union = class_union.union(class);
        // Rule WB7a: an apostrophe after a Hebrew letter may end a word.
        if pending_infix.is_none()
            || (previous_kind == Kind::Hebrew && pending_infix == Some(Kind::Apostrophe))
        {
            end = characters.offset();
        }
    }
    let range = offset + start..offset + end;
    Some(Segment { range, first_kind: first_class.kind(), class_union })
}

fn trim_bytes(mut word: &[u8], should_trim: impl Fn(u8) -> bool) -> &[u8] {
    while let [first, rest @ ..] = word
        && should_trim(*first)
    {
        word = rest;
    }
    while let [rest @ .., last] = word
        && should_trim(*last)
    {
        word = rest;
    }
    word
}

/// A normalized token that is not valid UTF-8. Both fields have the same length.
struct LossyToken {
    /// Has a placeholder letter for each invalid byte. Most such bytes are letters in another
    /// encoding, so they stay in their word.
    text: String,
    bytes: Vec<u8>,
}

impl LossyToken {
    fn normalize(token: &[u8]) -> Self {
        let mut text = String::new();
        let mut bytes = Vec::new();
        for chunk in token.utf8_chunks() {
            let normalized = normalize(chunk.valid());
            text.push_str(&normalized);
            text.extend(std::iter::repeat_n('x', chunk.invalid().len()));
            bytes.extend_from_slice(normalized.as_bytes());
            bytes.extend_from_slice(chunk.invalid());
        }
        LossyToken { text, bytes }
    }
}
