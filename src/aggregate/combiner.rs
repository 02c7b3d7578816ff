//! Thread-local pre-aggregation, which keeps frequent words away from the shared tables.
//!
//! Each step processes a whole batch before the next step starts. The loops are short and
//! branchless, so the CPU cache misses of different words overlap.

use bytemuck::Zeroable;
use fearless_simd::{dispatch, prelude::*, u64x8};

use super::count_cache::{BatchMask, CountCache};
use super::{HASHER, PartitionBuffer, iter_set_bits};
use crate::key::{Key, Key48, MAX_BATCH, Span, Word};
use crate::memory::BufferSizes;

/// The batch size for [`Key48`]s, small enough for them to stay in the L1 cache.
const KEY48_BATCH_LEN: usize = 256;

pub struct LocalCombiner {
    key_cache: CountCache<Key>,
    key48_cache: CountCache<Key48>,
    scratch: Box<BatchScratch>,
    /// Receives the words that are evicted or bypass the combiner. The caller empties it when it is full.
    pub partition_buffer: PartitionBuffer,
}

/// Intermediate values of the current batch.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
struct BatchScratch {
    keys: [Key; MAX_BATCH],
    key48s: [Key48; KEY48_BATCH_LEN],
    key48_counts: [u64; KEY48_BATCH_LEN],
    hashes: [u32; MAX_BATCH],
}

impl LocalCombiner {
    pub fn new(sizes: BufferSizes) -> Self {
        LocalCombiner {
            key_cache: CountCache::new(sizes.combiner),
            key48_cache: CountCache::new(sizes.combiner),
            scratch: bytemuck::zeroed_box(),
            partition_buffer: PartitionBuffer::new(sizes),
        }
    }

    /// Adds `get_count(index)` to the word at `spans[index]`, for at most [`MAX_BATCH`] spans.
    /// The sum of all counts that a combiner ever receives must fit in 64 bits.
    pub fn add(&mut self, text: &[u8], spans: &[Span], get_count: impl Fn(usize) -> u64) {
        let BatchScratch { keys, hashes, .. } = &mut *self.scratch;
        let keys = &mut keys[..spans.len()];
        load_keys(text, spans, keys);
        HASHER.hash_keys(keys, hashes);
        let long_words = find_spans_longer_than(Key::INLINE_LEN, spans);
        self.key_cache.add_batch(keys, hashes, &get_count, &long_words, &mut self.partition_buffer);
        if long_words != BatchMask::default() {
            self.add_long_words(text, spans, get_count, &long_words);
        }
    }

    /// Adds the `long_words` of a batch. Those that do not fit in a [`Key48`] are not cached.
    #[inline(always)]
    fn add_long_words(
        &mut self,
        text: &[u8],
        spans: &[Span],
        get_count: impl Fn(usize) -> u64,
        long_words: &BatchMask,
    ) {
        let LocalCombiner { key48_cache, scratch, partition_buffer, .. } = self;
        let BatchScratch { keys, key48s, key48_counts, hashes } = &mut **scratch;
        let uncached_words = find_spans_longer_than(Key48::INLINE_LEN, spans);
        let mut add_key48s = |keys: &[Key48], hashes: &[u32], counts: &[u64]| {
            key48_cache.add_batch(
                keys,
                hashes,
                |index| counts[index],
                &BatchMask::default(),
                partition_buffer,
            );
        };
        let mut key48_len = 0;
        for (chunk_index, spans) in spans.chunks(64).enumerate() {
            for bit in iter_set_bits(long_words[chunk_index] & !uncached_words[chunk_index]) {
                let [start, end] = spans[bit];
                let key = Key48::from_text(text, start as usize, (end - start) as usize);
                key48s[key48_len] = key;
                hashes[key48_len] = HASHER.hash_key48(&key);
                key48_counts[key48_len] = get_count(64 * chunk_index + bit);
                key48_len += 1;
            }
            if key48_len > KEY48_BATCH_LEN - 64 {
                add_key48s(&key48s[..key48_len], hashes, key48_counts);
                key48_len = 0;
            }
        }
        add_key48s(&key48s[..key48_len], hashes, key48_counts);
        for (chunk_index, bits) in uncached_words.into_iter().enumerate() {
            for index in iter_set_bits(bits).map(|bit| 64 * chunk_index + bit) {
                let [start, end] = spans[index];
                let word = Word { key: keys[index], long: &text[start as usize..end as usize] };
                partition_buffer.push(word, get_count(index));
            }
        }
    }

    /// Evicts entries until the partition buffer is full. Returns true once none is left.
    pub fn evict(&mut self) -> bool {
        self.key_cache.evict(&mut self.partition_buffer)
            && self.key48_cache.evict(&mut self.partition_buffer)
    }
}

#[inline(never)]
fn load_keys(text: &[u8], spans: &[Span], keys: &mut [Key]) {
    for (&[start, end], key) in spans.iter().zip(keys) {
        *key = Key::from_text(text, start as usize, (end - start) as usize);
    }
}

fn find_spans_longer_than(max_len: usize, spans: &[Span]) -> BatchMask {
    let mut mask_bytes = [0u8; MAX_BATCH / 8];
    let (span_chunks, remaining_spans) = spans.as_chunks::<8>();
    dispatch!(crate::runtime::simd::level(), simd => {
        for (chunk, mask_byte) in span_chunks.iter().zip(&mut mask_bytes) {
            let spans = u64x8::load_array(simd, bytemuck::cast(*chunk));
            *mask_byte = ((spans >> 32) - (spans & 0xffff_ffff)).simd_gt(max_len as u64).to_bitmask() as u8;
        }
    });
    for (bit, [start, end]) in remaining_spans.iter().enumerate() {
        mask_bytes[span_chunks.len()] |= u8::from((end - start) as usize > max_len) << bit;
    }
    bytemuck::cast(mask_bytes)
}
