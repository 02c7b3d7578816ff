//! Fixed-width keys: words stored in a few integers, which hash, compare and copy without a loop.

use std::cmp::Ordering;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{Level, dispatch, prelude::*, u64x2};

/// The maximum length of a word.
pub const MAX_WORD_BYTES: usize = 16 << 20;

/// The maximum number of spans in a batch, so that a consumer can use fixed-size buffers.
pub const MAX_BATCH: usize = 2048;

/// The start and end offsets of a word in a text.
pub type Span = [u32; 2];

/// The first 15 bytes of a word, padded with zeros, and a length tag in the last byte.
///
/// The tag is the length plus one, or [`Key::LONG_TAG`] for a word that does not fit. No key is
/// all zeros.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Key {
    low: u64,
    high: u64,
}

/// For each length up to 16: a mask of the word's bytes, with the tag in the last byte.
static KEY_MASKS: [[u8; 16]; 17] = {
    let mut masks = [[0; 16]; 17];
    let mut len = 0;
    while len <= 16 {
        let inline_len = if len < Key::INLINE_LEN { len } else { Key::INLINE_LEN };
        masks[len] = ((1u128 << (8 * inline_len)) - 1).to_le_bytes();
        masks[len][15] = len as u8 + 1;
        len += 1;
    }
    masks
};

impl Key {
    /// The length of the longest word that fits in a key.
    pub const INLINE_LEN: usize = 15;

    /// The tag of any longer word.
    pub const LONG_TAG: u8 = 17;

    /// Returns the key of `text[start..start + len]`. Fastest if 16 bytes follow `start`.
    #[inline(always)]
    pub fn from_text(text: &[u8], start: usize, len: usize) -> Key {
        // With the last byte set to all ones, one AND both pads the word and writes its tag.
        const TAG_BITS: [u64; 2] = [0, 0xff << 56];
        let window = match text.get(start..start + 16) {
            Some(window) => bytemuck::pod_read_unaligned(window),
            None => Key::load_partial(&text[start..]),
        };
        let mask = bytemuck::cast(KEY_MASKS[len.min(16)]);
        bytemuck::cast::<[u64; 2], _>(dispatch!(Level::baseline(), simd => {
            let window = u64x2::load_array(simd, window);
            ((window | u64x2::load_array(simd, TAG_BITS)) & u64x2::load_array(simd, mask)).into()
        }))
    }

    /// Equivalent to [`pad_with_zeros`] for fewer than 16 bytes. It uses two overlapping loads,
    /// because reading a key right after a variable-length copy causes a store-forwarding stall.
    #[inline(never)]
    fn load_partial(bytes: &[u8]) -> [u64; 2] {
        let len = bytes.len() as u32;
        if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
            [u64::from_le_bytes(first), u64::from_le_bytes(last).unbounded_shr(128 - 8 * len)]
        } else if let Some((&first, &last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
            let first = u64::from(u32::from_le_bytes(first));
            let last = u64::from(u32::from_le_bytes(last));
            [first | last << (8 * len - 32), 0]
        } else {
            [bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)), 0]
        }
    }

    #[inline(always)]
    fn tag(self) -> usize {
        (self.high >> 56) as usize
    }

    /// Returns true if the word is longer than [`Key::INLINE_LEN`].
    #[inline(always)]
    pub fn is_long(self) -> bool {
        self.tag() > Key::INLINE_LEN + 1
    }

    /// Returns an integer with the same order as the words. Only long words can tie.
    #[inline(always)]
    pub fn to_sort_key(self) -> u128 {
        u128::from(u64::from_be(self.low)) << 64 | u128::from(u64::from_be(self.high))
    }
}

/// A word of up to 47 bytes, padded with zeros, and its length in the last byte.
#[derive(Clone, Copy, Eq, Zeroable)]
pub struct Key48(pub [u64; 6]);

impl Key48 {
    /// The length of the longest word that fits in a key.
    pub const INLINE_LEN: usize = 47;

    /// Returns the key of `text[start..start + len]`. Fastest if 48 bytes follow `start`.
    #[inline(always)]
    pub fn from_text(text: &[u8], start: usize, len: usize) -> Key48 {
        /// The 48 bytes at offset `48 - len` are a mask of `len` bytes.
        static MASKS: [[u8; 48]; 2] = [[0xff; 48], [0; 48]];
        let mask: [u64; 6] = bytemuck::pod_read_unaligned(&MASKS.as_flattened()[48 - len..][..48]);
        let window: [u64; 6] = match text.get(start..start + 48) {
            Some(window) => bytemuck::pod_read_unaligned(window),
            None => pad_with_zeros(&text[start..]),
        };
        let mut integers = std::array::from_fn(|index| window[index] & mask[index]);
        integers[5] |= (len as u64) << 56;
        Key48(integers)
    }

    #[inline(always)]
    pub fn word_len(&self) -> usize {
        (self.0[5] >> 56) as usize
    }

    /// Returns the word padded with zeros, without its length.
    #[inline(always)]
    pub fn to_padded_word(self) -> [u64; 6] {
        let mut integers = self.0;
        integers[5] &= u64::MAX >> 8;
        integers
    }
}

impl PartialEq for Key48 {
    /// The derived implementation would call `memcmp`.
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).fold(0, |difference, (a, b)| difference | a ^ b) == 0
    }
}

/// Returns `bytes`, followed by zeros, as `N` integers.
#[cold]
pub fn pad_with_zeros<const N: usize>(bytes: &[u8]) -> [u64; N] {
    let mut integers = [0; N];
    bytemuck::bytes_of_mut(&mut integers)[..bytes.len()].copy_from_slice(bytes);
    integers
}

/// A borrowed word, ordered by its unsigned bytes.
#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub key: Key,
    /// All bytes of the word if `key.is_long()`. Otherwise it may be empty.
    pub long: &'a [u8],
}

impl<'a> Word<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Word::from_text(bytes, 0, bytes.len())
    }

    /// Returns the word `text[start..start + len]`. Fastest if 16 bytes follow `start`.
    #[inline(always)]
    pub fn from_text(text: &'a [u8], start: usize, len: usize) -> Self {
        let long = &text[start..start + len];
        Word { key: Key::from_text(text, start, len), long }
    }

    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        if self.key.is_long() {
            self.long
        } else {
            &bytemuck::bytes_of(&self.key)[..self.key.tag() - 1]
        }
    }

    #[inline(always)]
    pub fn append_to(self, buffer: &mut Vec<u8>) {
        if self.key.is_long() {
            buffer.extend_from_slice(self.long);
        } else {
            // A fixed-width copy is one instruction; a variable-length copy calls `memcpy`.
            let end = buffer.len() + self.key.tag() - 1;
            buffer.extend_from_slice(&self.key.to_sort_key().to_be_bytes());
            buffer.truncate(end);
        }
    }

    /// Returns the eight bytes at `offset` as a big-endian integer, padded with zeros.
    #[inline(always)]
    pub fn read_u64(&self, offset: usize) -> u64 {
        if self.key.is_long() && offset > 7 {
            if let Some(bytes) = self.long.get(offset..).and_then(<[u8]>::first_chunk) {
                return u64::from_be_bytes(*bytes);
            }
            let last_bytes = self.long.last_chunk().map_or(0, |bytes| u64::from_be_bytes(*bytes));
            return last_bytes.unbounded_shl(8 * (offset + 8 - self.long.len()) as u32);
        }
        ((self.key.to_sort_key() & !0xff).unbounded_shl(8 * offset as u32) >> 64) as u64
    }

    #[inline(always)]
    pub fn compare(self, other: Word) -> Ordering {
        if self.key == other.key && self.key.is_long() {
            self.long.cmp(other.long)
        } else {
            self.key.to_sort_key().cmp(&other.key.to_sort_key())
        }
    }
}

/// The error for a word longer than [`MAX_WORD_BYTES`].
#[derive(Debug)]
pub struct WordTooLong;

impl std::fmt::Display for WordTooLong {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "a word is longer than the limit of {} MiB", MAX_WORD_BYTES >> 20)
    }
}

#[cold]
pub fn word_too_long_error() -> anyhow::Error {
    anyhow::Error::msg(WordTooLong)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns words of every length around both key widths, some with zeros that resemble padding.
    fn generate_words() -> Vec<Vec<u8>> {
        let suffixes: [&[u8]; 5] = [b"", b"\0", b"\x01", b"a", b"\xff"];
        (0..50).flat_map(|len| suffixes.map(|suffix| [&vec![b'a'; len], suffix].concat())).collect()
    }

    #[test]
    fn a_key_does_not_depend_on_the_surrounding_text() {
        for bytes in generate_words() {
            let text = [b"xy", &bytes[..], &[0xee; 64]].concat();
            let padded = [&bytes[..], &[0; 70]].concat();
            let word = Word::from_text(&text, 2, bytes.len());
            assert!(word.key == Word::new(&bytes).key);
            assert_eq!(word.bytes(), bytes);
            if bytes.len() <= Key48::INLINE_LEN {
                let key = Key48::from_text(&text, 2, bytes.len());
                assert_eq!(key.word_len(), bytes.len());
                assert_eq!(bytemuck::bytes_of(&key.to_padded_word()), &padded[..48]);
            }
            for offset in 0..60 {
                assert_eq!(word.read_u64(offset).to_be_bytes(), padded[offset..offset + 8]);
            }
        }
    }

    #[test]
    fn words_compare_as_bytes() {
        let words = generate_words();
        for left in &words {
            for right in &words {
                assert_eq!(Word::new(left).compare(Word::new(right)), left.cmp(right));
            }
        }
    }
}
