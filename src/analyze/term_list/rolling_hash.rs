//! A polynomial rolling hash over words: a phrase's hash follows from two prefix hashes.

use std::hash::BuildHasher;

use crate::key::Key;

/// Odd, so that multiplication modulo 2^64 loses no bit.
const BASE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Seeded for each run, so that no input collides in every run.
#[derive(Clone, Copy)]
pub struct WordHasher {
    seeds: [u64; 2],
}

impl WordHasher {
    pub fn new() -> Self {
        let random_state = foldhash::quality::RandomState::default();
        WordHasher { seeds: [random_state.hash_one(0), random_state.hash_one(1)] }
    }

    /// Appends the word `text[start..start + length]` to the words whose hash is `prefix_hash`.
    #[inline(always)]
    pub fn append_word(self, prefix_hash: u64, text: &[u8], start: usize, length: usize) -> u64 {
        let word_hash = match text.get(start..start + 16) {
            Some(window) if length <= Key::INLINE_LEN => {
                self.hash_key(Key::from_text(window, 0, length))
            }
            _ => self.hash_word(&text[start..start + length]),
        };
        prefix_hash.wrapping_mul(BASE).wrapping_add(word_hash)
    }

    /// A folded multiply.
    #[inline(always)]
    fn hash_key(self, key: Key) -> u64 {
        let [low, high]: [u64; 2] = bytemuck::cast(key);
        let product = u128::from(low ^ self.seeds[0]) * u128::from(high ^ self.seeds[1]);
        (product >> 64) as u64 ^ product as u64
    }

    /// The slow path, for a long word or one that no padding follows.
    #[cold]
    fn hash_word(self, word: &[u8]) -> u64 {
        if word.len() <= Key::INLINE_LEN {
            self.hash_key(Key::from_text(word, 0, word.len()))
        } else {
            foldhash::fast::FixedState::with_seed(self.seeds[0]).hash_one(word)
        }
    }
}

/// A number of words, with the power of [`BASE`] that removes a prefix from before that many.
#[derive(Clone, Copy)]
pub struct PhraseLength {
    pub word_count: usize,
    base_power: u64,
}

impl PhraseLength {
    pub fn new(word_count: usize) -> Self {
        PhraseLength { word_count, base_power: BASE.wrapping_pow(word_count as u32) }
    }

    /// Returns the hash of a phrase from the prefix hashes before and after it.
    #[inline(always)]
    pub fn hash_phrase(self, hash_before: u64, hash_after: u64) -> u64 {
        hash_after.wrapping_sub(hash_before.wrapping_mul(self.base_power))
    }
}

/// Maps `hash` to `0..length` by its high bits.
#[inline(always)]
pub fn reduce_hash(hash: u64, length: usize) -> usize {
    ((u128::from(hash) * length as u128) >> 64) as usize
}
