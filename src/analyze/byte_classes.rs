//! Word boundaries in ASCII text, where each depends only on a byte and its two neighbours.
//!
//! The classes are derived from the Unicode properties that the general tokenizer uses. A token
//! with a byte that they cannot decide is *unresolved*, and goes through that tokenizer.

use fearless_simd::{mask8x64, prelude::*};

use super::byte_set::{Block, ByteSet};
use super::class::{Class, Kind};

const LETTER_BIT: u32 = 0;
const DIGIT_BIT: u32 = 1;
const UNRESOLVED_BIT: u32 = 2;

/// The role of each byte value. A separator has none.
#[derive(Clone)]
pub struct ByteClasses {
    letters: ByteSet,
    unresolved: ByteSet,
    /// Whether `unresolved` is exactly the non-ASCII bytes, which saves a lookup.
    are_unresolved_non_ascii: bool,
    /// `None` if tokens are simply runs of `letters` and `unresolved`.
    word_classes: Option<WordClasses>,
    /// For each byte, a bit at `LETTER_BIT`, `DIGIT_BIT` or `UNRESOLVED_BIT`, for lookups of one byte.
    class_bits: [u8; 256],
    /// Whether `classify` lowercases ASCII letters in the text.
    lowercases: bool,
}

/// The further classes of `--words`.
#[derive(Clone)]
struct WordClasses {
    digits: ByteSet,
    /// `_`, which is part of a word except at its start or end.
    connectors: ByteSet,
    /// Punctuation that is part of a word between two letters, two digits, or any two of those.
    letter_joiners: ByteSet,
    digit_joiners: ByteSet,
    alphanumeric_joiners: Option<ByteSet>,
    /// Punctuation that may join an unresolved byte to its other neighbour.
    possible_joiners: ByteSet,
    /// Punctuation that may end a word after an unresolved byte, as after a Hebrew letter.
    apostrophes: ByteSet,
}

/// The classes of the bytes of one block, with a bit for each byte.
#[derive(Clone, Copy, Default)]
pub struct ClassMasks {
    letters: u64,
    digits: u64,
    connectors: u64,
    unresolved: u64,
}

/// A bit for each byte of one block.
pub struct TokenMasks {
    pub in_token: u64,
    /// The bytes that make their token unresolved.
    pub unresolved: u64,
    pub connectors: u64,
    /// The bytes that follow a connector.
    pub after_connectors: u64,
}

impl ByteClasses {
    /// For tokens that are runs of the bytes in `members` or in `unresolved`.
    pub fn for_runs(members: ByteSet, unresolved: ByteSet, lowercases: bool) -> Self {
        ByteClasses {
            letters: members,
            unresolved,
            are_unresolved_non_ascii: unresolved
                == ByteSet::from_predicate(|byte| !byte.is_ascii()),
            word_classes: None,
            class_bits: std::array::from_fn(|byte| {
                u8::from(members.contains(byte as u8)) << LETTER_BIT
                    | u8::from(unresolved.contains(byte as u8)) << UNRESOLVED_BIT
            }),
            lowercases,
        }
    }

    /// For `--words`.
    pub fn for_unicode_words(
        separators: &ByteSet,
        unresolved: ByteSet,
        keeps_hyphens: bool,
        lowercases: bool,
    ) -> Self {
        let select = |has_role: &dyn Fn(Kind) -> bool| {
            ByteSet::from_predicate(|byte| {
                if !byte.is_ascii() || separators.contains(byte) {
                    return false;
                }
                let kind = Class::of(byte.into()).kind();
                (keeps_hyphens || kind != Kind::Hyphen) && has_role(kind)
            })
        };
        let word_classes = WordClasses {
            digits: select(&|kind| kind == Kind::Digit),
            connectors: select(&|kind| kind == Kind::Connector),
            letter_joiners: select(&|kind| kind.bridges(Kind::Letter, Kind::Letter)),
            digit_joiners: select(&|kind| kind.bridges(Kind::Digit, Kind::Digit)),
            alphanumeric_joiners: keeps_hyphens
                .then(|| select(&|kind| kind.bridges(Kind::Letter, Kind::Digit))),
            possible_joiners: select(&|kind| {
                [Kind::Letter, Kind::Hebrew, Kind::Digit].iter().any(|&side| kind.may_bridge(side))
            }),
            apostrophes: select(&|kind| kind == Kind::Apostrophe),
        };
        let letters = select(&|kind| kind == Kind::Letter);
        let mut classes = ByteClasses::for_runs(letters, unresolved, lowercases);
        for byte in 0..=u8::MAX {
            classes.class_bits[usize::from(byte)] |=
                u8::from(word_classes.digits.contains(byte)) << DIGIT_BIT;
        }
        classes.word_classes = Some(word_classes);
        classes
    }

    /// Finds the tokens in `bytes`, and lowercases it if that was requested. `previous` holds the
    /// masks of the block before, and receives those of this one. `next_byte` follows the block.
    #[inline(always)]
    pub fn classify<S: Simd>(
        &self,
        simd: S,
        bytes: &mut [u8; 64],
        previous: &mut ClassMasks,
        next_byte: u8,
    ) -> TokenMasks {
        let block = Block::load(simd, bytes);
        // Otherwise LLVM moves the creation of this mask past the branches below, and does it byte by byte.
        let ascii = std::hint::black_box(block.bytes.simd_lt(0x80).to_bitmask());
        let mut current = ClassMasks {
            letters: block.find_ascii_members(&self.letters) & ascii,
            unresolved: if self.are_unresolved_non_ascii {
                !ascii
            } else {
                block.find_members(&self.unresolved)
            },
            ..ClassMasks::default()
        };

        // A bit of `after_x` is set where the byte before is an x, and likewise for `before_x`.
        let shift_forward = |mask: u64, previous_mask: u64| mask << 1 | previous_mask >> 63;
        let next_classes = u64::from(self.class_bits[usize::from(next_byte)]);
        let shift_back = |mask: u64, class_bit: u32| mask >> 1 | (next_classes >> class_bit) << 63;
        let before_unresolved = shift_back(current.unresolved, UNRESOLVED_BIT);

        let mut joiners = 0;
        if let Some(classes) = &self.word_classes {
            current.digits = block.find_ascii_members(&classes.digits) & ascii;
            current.connectors = block.find_ascii_members(&classes.connectors) & ascii;
            let after_letter = shift_forward(current.letters, previous.letters);
            let after_digit = shift_forward(current.digits, previous.digits);
            let after_unresolved = shift_forward(current.unresolved, previous.unresolved);
            let before_letter = shift_back(current.letters, LETTER_BIT);
            let before_digit = shift_back(current.digits, DIGIT_BIT);
            let after_alphanumeric = after_letter | after_digit;
            let before_alphanumeric = before_letter | before_digit;

            joiners = (block.find_ascii_members(&classes.letter_joiners)
                & after_letter
                & before_letter)
                | (block.find_ascii_members(&classes.digit_joiners) & after_digit & before_digit);
            if let Some(alphanumeric_joiners) = &classes.alphanumeric_joiners {
                joiners |= block.find_ascii_members(alphanumeric_joiners)
                    & after_alphanumeric
                    & before_alphanumeric;
            }
            if after_unresolved | before_unresolved != 0 {
                let may_join = (after_unresolved & (before_alphanumeric | before_unresolved))
                    | (after_alphanumeric & before_unresolved);
                joiners |= (block.find_ascii_members(&classes.possible_joiners) & may_join)
                    | (block.find_ascii_members(&classes.apostrophes) & after_unresolved);
            }
        }

        if self.lowercases {
            // The lowercase form of `I` depends on the language, and on a combining dot after it.
            let is_safe = mask8x64::from_bitmask(simd, !(current.unresolved | before_unresolved));
            let is_uppercase = (block.bytes - b'A').simd_lt(26);
            (is_uppercase & is_safe).select(block.bytes | 0x20, block.bytes).store_slice(bytes);
        }

        let after_connectors = shift_forward(current.connectors, previous.connectors);
        *previous = current;
        TokenMasks {
            in_token: current.letters
                | current.digits
                | current.connectors
                | current.unresolved
                | joiners & ascii,
            unresolved: current.unresolved,
            connectors: current.connectors,
            after_connectors,
        }
    }
}
