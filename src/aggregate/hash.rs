//! Hash functions for words, seeded randomly so that no input has many collisions in every run.
//!
//! The length of a word determines which function the hash tables use for it.

use std::hash::{BuildHasher, Hasher};
use std::sync::LazyLock;

use fearless_simd::dispatch;

use crate::key::{Key, Key48, pad_with_zeros};

pub static HASHER: LazyLock<WordHasher> = LazyLock::new(|| {
    let random_state = foldhash::quality::RandomState::default();
    WordHasher { seeds: std::array::from_fn(|index| random_state.hash_one(index)), random_state }
});

#[derive(Clone)]
pub struct WordHasher {
    /// For words longer than a [`Key48`].
    random_state: foldhash::quality::RandomState,
    seeds: [u64; 6],
}

impl WordHasher {
    /// Mixes a sum of seeded products. The factors have 32 bits, so a loop over keys vectorizes.
    #[inline(always)]
    pub fn hash_key(&self, key: Key) -> u32 {
        let halves: [u64; 2] = bytemuck::cast(key);
        let multiply = |index: usize| {
            let seeded = halves[index] ^ self.seeds[index];
            (seeded >> 32) * (seeded & 0xffff_ffff)
        };
        mix_bits(multiply(0).wrapping_add(multiply(1)))
    }

    pub fn hash_keys(&self, keys: &[Key], hashes: &mut [u32]) {
        dispatch!(crate::runtime::simd::level(), _ => {
            for (&key, hash) in keys.iter().zip(hashes) {
                *hash = self.hash_key(key);
            }
        });
    }

    #[inline(always)]
    pub fn hash_key48(&self, key: &Key48) -> u32 {
        let seeded = |index: usize| u128::from(key.0[index] ^ self.seeds[index]);
        let sum = (seeded(0) * seeded(1)) ^ (seeded(2) * seeded(3)) ^ (seeded(4) * seeded(5));
        mix_bits((sum >> 64) as u64 ^ sum as u64)
    }

    #[inline(always)]
    pub fn hash_long_word(&self, word: &[u8]) -> u32 {
        self.hash_bytes(word) as u32
    }

    /// Hashes `text[start..start + len]` for a bucket filter, which uses the high bits.
    ///
    /// Up to 47 bytes, it reads only the start, the middle and the end of the word, without
    /// branches. The additional collisions make a filter less selective, never incorrect.
    #[inline(always)]
    pub fn hash_for_filter(&self, text: &[u8], start: usize, len: usize) -> u64 {
        match text.get(start..start + 48).and_then(<[u8]>::first_chunk) {
            _ if len > Key48::INLINE_LEN => self.hash_bytes(&text[start..start + len]),
            Some(window) => self.hash_samples(window, len),
            None => self.hash_samples(&bytemuck::cast(pad_with_zeros::<6>(&text[start..])), len),
        }
    }

    /// Hashes all of `text[start..start + len]`, with no branch up to 47 bytes. Fastest when more text follows.
    #[inline(always)]
    pub fn hash_span(&self, text: &[u8], start: usize, len: usize) -> u32 {
        if len > Key48::INLINE_LEN {
            return self.hash_long_word(&text[start..start + len]);
        }
        self.hash_key48(&Key48::from_text(text, start, len))
    }

    #[inline(always)]
    fn hash_samples(&self, window: &[u8; 48], len: usize) -> u64 {
        let [low, high]: [u64; 2] = bytemuck::cast(Key::from_text(window, 0, len));
        let read_u64 = |offset: usize| {
            u64::from_le_bytes(window[offset..offset + 8].try_into().unwrap_or_default())
        };
        let suffix_hash = read_u64(len.saturating_sub(8)).wrapping_mul(self.seeds[2] | 1)
            ^ read_u64(len / 2).rotate_left(23)
            ^ len as u64;
        let high = high ^ std::hint::select_unpredictable(len > Key::INLINE_LEN, suffix_hash, 0);
        let product = u128::from(low ^ self.seeds[0]) * u128::from(high ^ self.seeds[1]);
        ((product >> 64) as u64 ^ product as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    }

    #[inline(always)]
    fn hash_bytes(&self, word: &[u8]) -> u64 {
        let mut hasher = self.random_state.build_hasher();
        hasher.write(word);
        hasher.finish()
    }
}

#[inline(always)]
fn mix_bits(sum: u64) -> u32 {
    let mixed = ((sum >> 32) as u32 ^ sum as u32).wrapping_mul(0x9e37_79b1);
    mixed ^ mixed >> 16
}
