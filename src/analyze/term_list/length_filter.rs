//! A Bloom filter with one hash function, for the word sequences of one length.

use super::rolling_hash::{PhraseLength, reduce_hash};
use crate::memory::allocator::prefetch;

/// Flag: the words may be a listed phrase.
pub const IS_PHRASE: u64 = 1;

/// Flag: the words may be the end of a longer listed phrase.
pub const IS_SUFFIX: u64 = 2;

/// A small filter fits the L1 cache anyway, and has fewer false positives at this size.
const MIN_BLOCK_COUNT: usize = 512;

/// A larger filter does not stay in the L2 cache.
const MAX_CACHED_BYTES: usize = 256 << 10;

pub struct LengthFilter {
    pub phrase_length: PhraseLength,
    /// Whether it is probed at every word, and not only where the previous filter has [`IS_SUFFIX`].
    pub starts_chain: bool,
    /// Each block has 32 buckets of two flags. With a block for each key, 3% of probes are false positives.
    blocks: Vec<u64>,
}

impl LengthFilter {
    pub fn new(phrase_length: PhraseLength, starts_chain: bool, key_count: usize) -> Self {
        let blocks = vec![0; key_count.max(MIN_BLOCK_COUNT)];
        LengthFilter { phrase_length, starts_chain, blocks }
    }

    pub fn get_size_bytes(&self) -> usize {
        size_of_val(&self.blocks[..])
    }

    pub fn set_flag(&mut self, hash: u64, flag: u64) {
        let index = reduce_hash(hash, self.blocks.len());
        self.blocks[index] |= flag << (hash & 62);
    }

    #[inline(always)]
    pub fn get_flags(&self, hash: u64) -> u64 {
        let block = self.blocks[reduce_hash(hash, self.blocks.len())];
        (block >> (hash & 62)) & (IS_PHRASE | IS_SUFFIX)
    }

    pub fn needs_prefetch(&self) -> bool {
        self.get_size_bytes() > MAX_CACHED_BYTES
    }

    #[inline(always)]
    pub fn prefetch_block(&self, hash: u64) {
        prefetch(&self.blocks, reduce_hash(hash, self.blocks.len()));
    }
}
