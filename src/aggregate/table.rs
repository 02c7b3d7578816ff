//! One partition of the hash table: an arena of entries, and a compact hash index over it.
//!
//! The index is rebuilt from the arena, so growth never holds two copies of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use fearless_simd::{dispatch, prelude::*};

use super::arena::{EntryArena, Position, WINDOW_LEN};
use super::bucket::{Bucket, compute_tag, get_bucket_index};
use super::hash::{HASHER, WordHasher};
use super::iter_set_bits;
use crate::memory::allocator::{prefetch, round_up_capacity};
use crate::memory::{MemoryPool, MemoryReservation};
use crate::record::Record;

/// The maximum mean number of entries in a bucket. With more, too many buckets overflow. It also
/// gives the index at least six bytes per entry, which the sort reuses.
const MAX_LOAD_FACTOR: f64 = 16.0 / 3.0;

/// The maximum number of `u64`s in the arena, which leaves three bits of a slot for the tag.
const MAX_ARENA_LEN: usize = 1 << 29;

/// The number of entries that pass through each step of `add` together: the bits of a `u64`.
const BATCH_LEN: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct HashedEntry {
    hash: u32,
    position: Position,
}

/// The alignment prevents false sharing between the locks of adjacent tables.
#[repr(align(128))]
pub struct Table {
    pub(super) arena: EntryArena,
    /// The hash index. The length is a power of two.
    buckets: Vec<Bucket>,
    /// The bits of a slot that hold the position.
    position_mask: u32,
    reservation: MemoryReservation,
}

impl Table {
    pub fn new(is_long: bool, pool: &Arc<MemoryPool>) -> Self {
        Table {
            arena: EntryArena::new(is_long),
            buckets: Vec::new(),
            position_mask: 0,
            reservation: pool.create_reservation("hash table"),
        }
    }

    pub fn arena(&self) -> &EntryArena {
        &self.arena
    }

    pub fn records(&self) -> impl Iterator<Item = Record<'_>> {
        self.arena.positions().map(
            #[inline(always)]
            |position| self.arena.get_record(position),
        )
    }

    /// Grows so that all entries of `source` can be added. Returns false if the pool has too
    /// little memory. `max_bucket_count` is shared by the tables with the same kind of words.
    pub fn reserve(
        &mut self,
        source: &EntryArena,
        max_bucket_count: &AtomicUsize,
        may_exceed_limit: bool,
    ) -> bool {
        let entry_count = self.arena.len + source.len;
        let arena_len = self.arena.data.len() + source.data.len() + WINDOW_LEN;
        if arena_len > self.arena.data.capacity() {
            let capacity_bytes = round_up_capacity(arena_len * size_of::<u64>());
            let additional_bytes = capacity_bytes - self.arena.data.capacity() * size_of::<u64>();
            if arena_len >= MAX_ARENA_LEN || !self.reserve_bytes(additional_bytes, may_exceed_limit)
            {
                return false;
            }
            self.arena
                .data
                .reserve_exact(capacity_bytes / size_of::<u64>() - self.arena.data.len());
        }
        let mut bucket_count = self.buckets.len().max(max_bucket_count.load(Relaxed));
        while entry_count as f64 > bucket_count as f64 * MAX_LOAD_FACTOR {
            // A larger growth factor saves rebuilds while the index is small.
            let growth_factor = if bucket_count < 1 << 16 { 4 } else { 2 };
            bucket_count = (bucket_count * growth_factor).max(16);
        }
        if bucket_count > self.buckets.len() || arena_len > self.position_mask as usize {
            let additional_bytes = (bucket_count - self.buckets.len()) * size_of::<Bucket>();
            if !self.reserve_bytes(additional_bytes, may_exceed_limit) {
                return false;
            }
            // Large tables fill evenly. Sharing the size makes threads rebuild them in parallel.
            if bucket_count >= 1 << 14 {
                max_bucket_count.fetch_max(bucket_count, Relaxed);
            }
            self.rebuild_index(bucket_count, arena_len as f64 / entry_count as f64);
        }
        true
    }

    fn reserve_bytes(&mut self, bytes: usize, may_exceed_limit: bool) -> bool {
        if may_exceed_limit {
            self.reservation.grow(bytes);
            return true;
        }
        self.reservation.try_grow(bytes).is_ok()
    }

    fn rebuild_index(&mut self, bucket_count: usize, mean_entry_len: f64) {
        // The mask covers the expected length of the arena when the index is next full.
        let max_position = (mean_entry_len * 1.25 * MAX_LOAD_FACTOR * bucket_count as f64) as usize;
        self.position_mask = (max_position.min(MAX_ARENA_LEN) + 1).next_power_of_two() as u32 - 1;
        self.drop_index();
        self.buckets = bytemuck::zeroed_vec(bucket_count);
        dispatch!(crate::runtime::simd::level(), simd => if self.arena.is_long {
            self.index_entries::<true>(simd)
        } else {
            self.index_entries::<false>(simd)
        });
    }

    #[inline(always)]
    fn index_entries<const IS_LONG: bool>(&mut self, simd: impl Simd) {
        let buckets = &mut self.buckets[..];
        let position_mask = self.position_mask;
        let hasher = &*HASHER;
        // A ring buffer delays each insertion while its bucket is prefetched.
        let mut delayed_entries = [HashedEntry::default(); BATCH_LEN];
        let mut next_position = 0;
        for index in 0..self.arena.len + BATCH_LEN {
            let next_entry = if index < self.arena.len {
                read_next_entry::<IS_LONG>(&self.arena, &mut next_position, hasher)
            } else {
                HashedEntry::default()
            };
            prefetch(buckets, get_bucket_index(buckets, next_entry.hash, 0));
            let entry = std::mem::replace(&mut delayed_entries[index % BATCH_LEN], next_entry);
            if index >= BATCH_LEN {
                let slot_value = compute_tag(entry.hash, position_mask) | (entry.position + 1);
                let mut probe_step = 0;
                while !buckets[get_bucket_index(buckets, entry.hash, probe_step)]
                    .try_insert(simd, slot_value)
                {
                    probe_step += 1;
                }
            }
        }
    }

    /// Adds the entries of `source`. [`reserve`](Self::reserve) must have succeeded for it.
    pub fn add(&mut self, source: &EntryArena, scratch: &mut Vec<HashedEntry>) -> Result<()> {
        dispatch!(crate::runtime::simd::level(), simd => if self.arena.is_long {
            self.add_entries::<true>(simd, source, scratch)
        } else {
            self.add_entries::<false>(simd, source, scratch)
        })
    }

    /// For each batch, step 1 probes the index and prefetches the candidate entries. Step 2 inserts
    /// the new words, which hides that latency, and then updates the existing ones. Step 3 handles
    /// the rest. No step has an unpredictable branch on whether a word is new.
    #[inline(always)]
    fn add_entries<const IS_LONG: bool>(
        &mut self,
        simd: impl Simd,
        source: &EntryArena,
        entries: &mut Vec<HashedEntry>,
    ) -> Result<()> {
        let arena = &mut self.arena;
        let buckets = &mut self.buckets[..];
        let position_mask = self.position_mask;
        let hasher = &*HASHER;
        entries.resize(source.len, HashedEntry::default());
        let mut next_position = 0;
        for entry in entries.iter_mut() {
            *entry = read_next_entry::<IS_LONG>(source, &mut next_position, hasher);
        }
        for entry in entries.iter().take(BATCH_LEN) {
            prefetch(buckets, get_bucket_index(buckets, entry.hash, 0));
        }
        for (batch_start, batch) in (0..).step_by(BATCH_LEN).zip(entries.chunks(BATCH_LEN)) {
            // Step 1: find the first slot of each entry's bucket that has its tag or is empty.
            let mut slot_indexes = [0u8; BATCH_LEN];
            let mut occupied_bits = 0u64;
            for (entry, slot_index) in batch.iter().zip(&mut slot_indexes).rev() {
                let bucket = &buckets[get_bucket_index(buckets, entry.hash, 0)];
                let tag = compute_tag(entry.hash, position_mask);
                let candidates =
                    bucket.match_tag(simd, tag, position_mask) | bucket.match_empty(simd);
                *slot_index = candidates.trailing_zeros() as u8 % 8;
                let slot = bucket.slots[usize::from(*slot_index)];
                let entry_len = source.get_entry::<IS_LONG>(entry.position).len();
                arena.prefetch_range((slot & position_mask).saturating_sub(1), entry_len);
                occupied_bits = 2 * occupied_bits + u64::from(slot != 0);
            }
            // Step 2.
            let next_batch = entries.get(batch_start + BATCH_LEN..).unwrap_or_default();
            let mut unresolved_bits = 0;
            for (bits, was_empty) in [(!occupied_bits, true), (occupied_bits, false)] {
                for index in iter_set_bits(bits & u64::MAX >> (BATCH_LEN - batch.len())) {
                    if let Some(later_entry) = next_batch.get(index) {
                        prefetch(buckets, get_bucket_index(buckets, later_entry.hash, 0));
                    }
                    let HashedEntry { hash, position } = batch[index];
                    let bucket = &mut buckets[get_bucket_index(buckets, hash, 0)];
                    let slot = &mut bucket.slots[usize::from(slot_indexes[index]) % 8];
                    if was_empty && *slot == 0 {
                        *slot = compute_tag(hash, position_mask) | (arena.get_end_position() + 1);
                        arena.copy_entry::<IS_LONG>(source, position);
                    } else if !arena.try_merge_entry::<IS_LONG, _>(
                        simd,
                        (*slot & position_mask) - 1,
                        source,
                        position,
                    )? {
                        unresolved_bits |= 1 << index;
                    }
                }
            }
            // Step 3: the bucket was full, or the slot belonged to another word.
            for index in iter_set_bits(unresolved_bits) {
                probe_and_add::<IS_LONG>(
                    simd,
                    arena,
                    buckets,
                    position_mask,
                    source,
                    batch[index],
                )?;
            }
        }
        Ok(())
    }

    /// Returns about one in `step` entries, selected by their hashes and `offset`.
    pub fn sample_positions(&self, step: usize, offset: usize) -> impl Iterator<Item = Position> {
        let slots =
            self.buckets.iter().skip(offset % step).step_by(step).flat_map(|bucket| bucket.slots);
        slots.filter_map(|slot| (slot & self.position_mask).checked_sub(1))
    }

    /// Frees the hash index. The table is read-only afterwards.
    pub fn drop_index(&mut self) {
        self.buckets = Vec::new();
    }
}

/// Adds `entry` of `source` to a table by following its whole probe sequence.
#[inline(always)]
fn probe_and_add<const IS_LONG: bool>(
    simd: impl Simd,
    arena: &mut EntryArena,
    buckets: &mut [Bucket],
    position_mask: u32,
    source: &EntryArena,
    entry: HashedEntry,
) -> Result<()> {
    let tag = compute_tag(entry.hash, position_mask);
    let mut probe_step = 0;
    loop {
        let bucket = &mut buckets[get_bucket_index(buckets, entry.hash, probe_step)];
        for slot_index in iter_set_bits(bucket.match_tag(simd, tag, position_mask)) {
            let position = (bucket.slots[slot_index % 8] & position_mask) - 1;
            if arena.try_merge_entry::<IS_LONG, _>(simd, position, source, entry.position)? {
                return Ok(());
            }
        }
        if bucket.try_insert(simd, tag | (arena.get_end_position() + 1)) {
            arena.copy_entry::<IS_LONG>(source, entry.position);
            return Ok(());
        }
        probe_step += 1;
    }
}

/// Returns the entry of `arena` at `position`, and advances `position` to the next.
#[inline(always)]
fn read_next_entry<const IS_LONG: bool>(
    arena: &EntryArena,
    position: &mut Position,
    hasher: &WordHasher,
) -> HashedEntry {
    let entry =
        HashedEntry { hash: arena.get_hash::<IS_LONG>(*position, hasher), position: *position };
    *position += arena.get_entry::<IS_LONG>(*position).len() as Position;
    entry
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::MemoryPlan;

    /// Real hashes would hardly ever give a long probe sequence of full buckets with equal tags.
    #[test]
    fn words_with_equal_hashes_stay_distinct_as_the_table_grows() {
        let mut table = Table::new(true, &MemoryPlan::new(1 << 20, 1).pool);
        let format_word = |id: u64| format!("{id:0>width$}", width = 40 + id as usize % 16);
        for round in 1..=3 {
            let mut source = EntryArena::new(true);
            for index in 0..200 * round {
                source.push_long_word(format_word(index / 2).as_bytes(), 7, 1);
            }
            assert!(table.reserve(&source, &0.into(), false));
            table.add(&source, &mut Vec::new()).unwrap();
        }
        let mut actual: Vec<_> =
            table.records().map(|record| (record.word.long.to_vec(), record.count)).collect();
        let mut expected: Vec<_> =
            (0..300).map(|id| (format_word(id).into_bytes(), 6 - id / 100 * 2)).collect();
        actual.sort();
        expected.sort();
        assert_eq!(actual, expected);
    }
}
