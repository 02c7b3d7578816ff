//! The buckets that keys are hashed to, and a bitmap of those that are tracked.

use crate::aggregate::HASHER;
use crate::key::Span;

pub struct BucketSet {
    pub(super) bits: Vec<u64>,
}

impl BucketSet {
    /// Returns a set in which none is tracked. `bucket_count` must be a multiple of 64.
    pub fn new(bucket_count: usize) -> Self {
        BucketSet { bits: vec![0; bucket_count / 64] }
    }

    pub fn bucket_count(&self) -> usize {
        64 * self.bits.len()
    }

    pub fn find_bucket(&self, key: &[u8]) -> usize {
        scale_hash(HASHER.hash_for_filter(key, 0, key.len()), self.bucket_count())
    }

    /// Writes the bucket of each of `spans` to `buckets`, and passes it to `prefetch`.
    #[inline(always)]
    pub(super) fn find_buckets(
        &self,
        text: &[u8],
        spans: &[Span],
        buckets: &mut [usize],
        prefetch: impl Fn(usize),
    ) {
        // A copy of the seeds stays in registers.
        let hashes = HASHER.clone();
        let bucket_count = self.bucket_count();
        for (&[start, end], bucket) in spans.iter().zip(buckets) {
            let hash = hashes.hash_for_filter(text, start as usize, (end - start) as usize);
            *bucket = scale_hash(hash, bucket_count);
            prefetch(*bucket);
        }
    }

    #[inline(always)]
    pub fn is_tracked(&self, bucket: usize) -> bool {
        self.bits[bucket / 64] >> (bucket % 64) & 1 == 1
    }

    pub(super) fn iter_tracked(&self) -> impl Iterator<Item = usize> {
        let nonzero_words = self.bits.iter().enumerate().filter(|(_, bits)| **bits != 0);
        let candidates = nonzero_words.flat_map(|(index, _)| 64 * index..64 * (index + 1));
        candidates.filter(|&bucket| self.is_tracked(bucket))
    }
}

#[inline(always)]
fn scale_hash(hash: u64, bucket_count: usize) -> usize {
    ((u128::from(hash) * bucket_count as u128) >> 64) as usize
}
