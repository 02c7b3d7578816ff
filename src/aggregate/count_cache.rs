//! A direct-mapped cache of counts for one key type.
//!
//! A miss evicts the entry in its slot to the partition buffer. Keeping the more frequent of the
//! two words would be slower, because words occur in bursts in real text.

use bytemuck::Zeroable;
use fearless_simd::{dispatch, prelude::*, u64x2};

use super::{PartitionBuffer, iter_set_bits};
use crate::key::{Key, Key48, MAX_BATCH};
use crate::memory::allocator::prefetch;

/// After a batch without a hit, as with unique ids, this many batches bypass the cache.
const BYPASS_BATCH_COUNT: u32 = 15;

/// The cache starts small, so that a small input is fast.
const INITIAL_BYTES: usize = 32 << 10;

#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(32))]
struct Slot<K> {
    key: K,
    count: u64,
    hash: u32,
}

/// A key type for the cache. All zeros, which is the key of no word, marks an empty slot.
pub trait CacheKey: Copy + PartialEq + Zeroable {
    /// Equivalent to `==`, in the fewest instructions.
    fn is_equal<S: Simd>(&self, simd: S, other: &Self) -> bool;

    fn push_to(&self, buffer: &mut PartitionBuffer, hash: u32, count: u64);
}

impl CacheKey for Key {
    #[inline(always)]
    fn is_equal<S: Simd>(&self, simd: S, other: &Self) -> bool {
        let left = u64x2::load_array_ref(simd, bytemuck::cast_ref(self));
        left.simd_eq(u64x2::load_array_ref(simd, bytemuck::cast_ref(other))).all_true()
    }

    #[inline(always)]
    fn push_to(&self, buffer: &mut PartitionBuffer, hash: u32, count: u64) {
        buffer.push_key(self, hash, count);
    }
}

impl CacheKey for Key48 {
    #[inline(always)]
    fn is_equal<S: Simd>(&self, _: S, other: &Self) -> bool {
        self == other
    }

    #[inline(always)]
    fn push_to(&self, buffer: &mut PartitionBuffer, hash: u32, count: u64) {
        buffer.push_key48(self, hash, count);
    }
}

/// One bit for each index in a batch.
pub type BatchMask = [u64; MAX_BATCH / 64];

pub struct CountCache<K> {
    /// Indexed by the low bits of a hash. The length is a power of two.
    slots: Vec<Slot<K>>,
    max_slot_count: usize,
    total_insertions: usize,
    /// Set if the last batch had many misses, which predicts CPU cache misses in the next.
    should_prefetch: bool,
    remaining_bypass_batches: u32,
}

impl<K: CacheKey> CountCache<K> {
    pub fn new(max_bytes: usize) -> Self {
        let max_slot_count = max_bytes / size_of::<Slot<K>>();
        CountCache {
            slots: bytemuck::zeroed_vec(max_slot_count.min(INITIAL_BYTES / size_of::<Slot<K>>())),
            max_slot_count,
            total_insertions: 0,
            should_prefetch: false,
            remaining_bypass_batches: 0,
        }
    }

    /// Adds `get_count(index)` to each of `keys`, except at the indexes in `skipped`, whose keys
    /// must never be in the cache. Evicted and bypassed entries go to `buffer`.
    #[inline(always)]
    pub fn add_batch(
        &mut self,
        keys: &[K],
        hashes: &[u32],
        get_count: impl Fn(usize) -> u64,
        skipped: &BatchMask,
        buffer: &mut PartitionBuffer,
    ) {
        if self.remaining_bypass_batches > 0 {
            self.remaining_bypass_batches -= 1;
            return bypass_cache(keys, hashes, get_count, skipped, buffer);
        }
        if self.should_prefetch {
            for &hash in &hashes[..keys.len()] {
                prefetch(&self.slots, hash as usize & (self.slots.len() - 1));
            }
        }
        let mut misses = BatchMask::default();
        dispatch!(crate::runtime::simd::level(), simd => count_hits(simd, &mut self.slots, keys, hashes, &get_count, &mut misses));
        for (miss_bits, skipped_bits) in misses.iter_mut().zip(skipped) {
            *miss_bits &= !skipped_bits;
        }
        let insertions = insert_misses(&mut self.slots, &misses, keys, hashes, get_count, buffer);
        self.should_prefetch = insertions > keys.len() / 16;
        self.total_insertions += insertions;
        let lookups =
            keys.len() - skipped.iter().map(|bits| bits.count_ones() as usize).sum::<usize>();
        if self.slots.len() == self.max_slot_count && insertions == lookups && lookups >= 64 {
            self.remaining_bypass_batches = BYPASS_BATCH_COUNT;
        }
        if self.total_insertions > self.slots.len() / 8 && self.slots.len() < self.max_slot_count {
            self.grow();
        }
    }

    /// Evicts nothing: the hashes of entries in different slots differ in their low bits.
    #[cold]
    fn grow(&mut self) {
        let slot_count = self.max_slot_count.min(8 * self.slots.len());
        let old_slots = std::mem::replace(&mut self.slots, bytemuck::zeroed_vec(slot_count));
        for slot in old_slots.into_iter().filter(Slot::is_occupied) {
            self.slots[slot.hash as usize % slot_count] = slot;
        }
    }

    /// Evicts entries until `buffer` is full. Returns true once the cache is empty.
    pub fn evict(&mut self, buffer: &mut PartitionBuffer) -> bool {
        while !buffer.is_full() {
            let Some(slot) = self.slots.pop() else { return true };
            if slot.is_occupied() {
                slot.key.push_to(buffer, slot.hash, slot.count);
            }
        }
        false
    }
}

impl<K: CacheKey> Slot<K> {
    #[inline(always)]
    fn is_occupied(&self) -> bool {
        self.key != K::zeroed()
    }
}

/// Adds the counts of the `keys` that are in their slots, and sets the bits of the others in `misses`.
#[inline(always)]
fn count_hits<K: CacheKey>(
    simd: impl Simd,
    slots: &mut [Slot<K>],
    keys: &[K],
    hashes: &[u32],
    get_count: impl Fn(usize) -> u64,
    misses: &mut BatchMask,
) {
    // Reslicing lets the compiler remove the bounds checks.
    let slot_mask = slots.len() as u32 - 1;
    let slots = &mut slots[..=slot_mask as usize];
    let mut probe_slot = |index: usize, key: &K, hash: u32| {
        let slot = &mut slots[(hash & slot_mask) as usize];
        let hit_bit = u64::from(slot.key.is_equal(simd, key));
        slot.count += get_count(index) * hit_bit;
        hit_bit
    };
    // The loop over a chunk of fixed size is unrolled.
    let (key_chunks, remaining_keys) = keys.as_chunks::<8>();
    let miss_bytes: &mut [u8; MAX_BATCH / 8] = bytemuck::cast_mut(misses);
    for (chunk_index, ((keys, hashes), miss_byte)) in
        key_chunks.iter().zip(hashes.as_chunks::<8>().0).zip(&mut *miss_bytes).enumerate()
    {
        let mut hit_bits = 0;
        for bit in (0..8).rev() {
            hit_bits = 2 * hit_bits + probe_slot(8 * chunk_index + bit, &keys[bit], hashes[bit]);
        }
        *miss_byte = !hit_bits as u8;
    }
    for (index, key) in (8 * key_chunks.len()..).zip(remaining_keys) {
        miss_bytes[index / 8] |= (1 - probe_slot(index, key, hashes[index]) as u8) << (index % 8);
    }
}

#[inline(never)]
fn bypass_cache<K: CacheKey>(
    keys: &[K],
    hashes: &[u32],
    get_count: impl Fn(usize) -> u64,
    skipped: &BatchMask,
    buffer: &mut PartitionBuffer,
) {
    for (index, (key, &hash)) in keys.iter().zip(hashes).enumerate() {
        if skipped[index / 64] >> (index % 64) & 1 == 0 {
            key.push_to(buffer, hash, get_count(index));
        }
    }
}

/// Inserts the keys in `misses`, evicting entries to `buffer`. Returns the number of insertions.
#[inline(never)]
fn insert_misses<K: CacheKey>(
    slots: &mut [Slot<K>],
    misses: &BatchMask,
    keys: &[K],
    hashes: &[u32],
    get_count: impl Fn(usize) -> u64,
    buffer: &mut PartitionBuffer,
) -> usize {
    assert!(!slots.is_empty());
    let mut insertions = 0;
    for (first_index, &miss_bits) in (0..keys.len()).step_by(64).zip(misses) {
        for index in iter_set_bits(miss_bits).map(|bit| first_index + bit) {
            let key = &keys[index];
            let hash = hashes[index];
            let count = get_count(index);
            let slot = &mut slots[hash as usize & (slots.len() - 1)];
            // The key may have been inserted earlier in this batch.
            if slot.hash == hash && slot.key == *key {
                slot.count += count;
                continue;
            }
            if slot.is_occupied() {
                slot.key.push_to(buffer, slot.hash, slot.count);
            }
            *slot = Slot { key: *key, count, hash };
            insertions += 1;
        }
    }
    insertions
}
