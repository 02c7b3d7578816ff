//! The Unicode properties of a character that word segmentation needs, encoded in one byte.
//!
//! The lookup table is filled lazily, so start-up builds nothing, and the memory pages of scripts
//! that do not occur are never touched.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use bytemuck::Contiguous;
use icu_properties::props::{
    Alphabetic, BinaryProperty, ChangesWhenLowercased, EnumeratedProperty, GraphemeClusterBreak,
    LineBreak, Script, WordBreak,
};

use super::fold::{fold_character, to_nfc};

/// A character's word-break category. Most are values of the Word_Break property of UAX #29.
#[derive(Clone, Copy, PartialEq, Debug, Contiguous)]
#[repr(u8)]
pub enum Kind {
    /// Never part of a word.
    Other,
    Letter,
    Hebrew,
    Digit,
    /// Connector punctuation, such as `_`.
    Connector,
    /// Han and kana.
    Cjk,
    /// Thai, Lao, Khmer, Burmese and related scripts, which have no spaces between words.
    SoutheastAsian,
    /// A one-character word, such as `½`.
    Standalone,
    /// A combining mark or format character, which extends the preceding character.
    Mark,
    /// Joins letters, as `·` does.
    MidLetter,
    /// Joins digits, as `,` does.
    MidDigit,
    /// Joins letters or digits, as `.` does.
    MidEither,
    Apostrophe,
    DoubleQuote,
    /// Joins letters and digits under `--keep-hyphens`.
    Hyphen,
}

use Kind::*;

const KIND_MASK: u8 = 0x0f;
const ALPHANUMERIC_FLAG: u8 = 1 << 4;
const NEEDS_NORMALIZATION_FLAG: u8 = 1 << 5;
const UPPERCASE_FLAG: u8 = 1 << 6;
/// Makes every computed entry of `CLASS_TABLE` nonzero.
const INITIALIZED_FLAG: u8 = 1 << 7;

/// Indexed by code point.
static CLASS_TABLE: [AtomicU8; char::MAX as usize + 1] = [const { AtomicU8::new(0) }; _];

/// A [`Kind`] and three flags.
#[derive(Clone, Copy)]
pub struct Class(u8);

impl Class {
    #[inline(always)]
    pub fn of(character: char) -> Class {
        match CLASS_TABLE[character as usize].load(Relaxed) {
            0 => Class::initialize_entry(character),
            bits => Class(bits),
        }
    }

    #[cold]
    fn initialize_entry(character: char) -> Class {
        let mut folded = String::new();
        fold_character(character, |replacement| folded.push(replacement));
        let normalized = to_nfc(&folded);
        let kind = normalized.chars().next().map_or(Mark, look_up_kind);
        // A Hangul vowel or trailing consonant composes with the preceding jamo.
        let is_trailing_jamo = matches!(
            GraphemeClusterBreak::for_char(character),
            GraphemeClusterBreak::V | GraphemeClusterBreak::T
        );

        let mut bits = INITIALIZED_FLAG | kind as u8;
        if is_alphanumeric(character) {
            bits |= ALPHANUMERIC_FLAG;
        }
        if kind == Mark || is_trailing_jamo || !normalized.chars().eq([character]) {
            bits |= NEEDS_NORMALIZATION_FLAG;
        }
        if ChangesWhenLowercased::for_char(character) {
            bits |= UPPERCASE_FLAG;
        }
        CLASS_TABLE[character as usize].store(bits, Relaxed);
        Class(bits)
    }

    /// Combines the flags of both classes. The kind of the result is unspecified.
    pub fn union(self, other: Class) -> Class {
        Class(self.0 | other.0)
    }

    /// The kind of the character after normalization. A character that is deleted is a `Mark`.
    #[inline(always)]
    pub fn kind(self) -> Kind {
        Kind::from_integer(self.0 & KIND_MASK).unwrap_or(Other)
    }

    pub fn is_alphanumeric(self) -> bool {
        self.0 & ALPHANUMERIC_FLAG != 0
    }

    /// Whether normalization may change the character, or compose it with the preceding one.
    pub fn needs_normalization(self) -> bool {
        self.0 & NEEDS_NORMALIZATION_FLAG != 0
    }

    /// Whether lowercasing changes the character.
    pub fn is_upper(self) -> bool {
        self.0 & UPPERCASE_FLAG != 0
    }
}

fn is_alphanumeric(character: char) -> bool {
    Alphabetic::for_char(character) || character.is_numeric()
}

fn look_up_kind(character: char) -> Kind {
    match WordBreak::for_char(character) {
        WordBreak::Extend | WordBreak::Format | WordBreak::ZWJ => Mark,
        _ if character == '-' => Hyphen,
        _ if matches!(Script::for_char(character), Script::Han | Script::Hiragana) => Cjk,
        _ if LineBreak::for_char(character) == LineBreak::ComplexContext => SoutheastAsian,
        WordBreak::Katakana => Cjk,
        WordBreak::ALetter => Letter,
        WordBreak::HebrewLetter => Hebrew,
        WordBreak::Numeric => Digit,
        WordBreak::ExtendNumLet => Connector,
        WordBreak::MidLetter => MidLetter,
        WordBreak::MidNum => MidDigit,
        WordBreak::MidNumLet => MidEither,
        WordBreak::SingleQuote => Apostrophe,
        WordBreak::DoubleQuote => DoubleQuote,
        _ if is_alphanumeric(character) => Standalone,
        _ => Other,
    }
}

impl Kind {
    #[inline(always)]
    pub fn may_start_word(self) -> bool {
        matches!(
            self,
            Letter | Hebrew | Digit | Connector | Cjk | SoutheastAsian | Standalone | Mark
        )
    }

    /// Whether a character of kind `next` continues a segment that ends in this kind.
    #[inline(always)]
    pub fn joins(self, next: Kind) -> bool {
        let is_word_character = |kind| matches!(kind, Letter | Hebrew | Digit | Connector);
        (is_word_character(self) && is_word_character(next))
            || (self == next && matches!(self, Cjk | SoutheastAsian))
    }

    /// Whether punctuation of this kind, between `before` and `after`, is inside a word.
    #[inline]
    pub fn bridges(self, before: Kind, after: Kind) -> bool {
        match (before, after) {
            (Letter | Hebrew | Digit, Letter | Hebrew | Digit) if self == Hyphen => true,
            (Hebrew, Hebrew) if self == DoubleQuote => true,
            (Letter | Hebrew, Letter | Hebrew) => {
                matches!(self, MidLetter | MidEither | Apostrophe)
            }
            (Digit, Digit) => matches!(self, MidDigit | MidEither | Apostrophe),
            _ => false,
        }
    }

    /// Whether punctuation of this kind, next to `neighbor`, can be inside a word.
    #[inline]
    pub fn may_bridge(self, neighbor: Kind) -> bool {
        self.bridges(neighbor, neighbor)
    }
}

#[cfg(test)]
mod tests {
    use icu_normalizer::DecomposingNormalizerBorrowed;

    use super::*;

    /// The tokenizer assumes that text without the flag is already in NFC.
    #[test]
    fn characters_that_compose_with_their_predecessor_need_normalization() {
        for character in '\0'..=char::MAX {
            let composed = character.to_string();
            let decomposed = DecomposingNormalizerBorrowed::new_nfd().normalize(&composed);
            if to_nfc(&decomposed) == composed {
                let mut trailing = decomposed.chars().skip(1);
                assert!(trailing.all(|c| Class::of(c).needs_normalization()), "{composed}");
            }
        }
    }
}
