//! The hash table that all threads add to. Each partition has a lock, held for a batch of entries.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, RwLock, RwLockWriteGuard};

use anyhow::Result;

use super::{PartitionBuffer, Table};
use crate::memory::{BufferSizes, MemoryPool};
use crate::runtime::lock_order::{LockRank, RankGuard, RankedMutex};
use crate::runtime::threads::parallel_for_each;

pub struct PartitionedHashTable {
    /// Two for each partition: one of short words and one of long words. Adding holds the outer
    /// lock for reading, so that an overflow can stop all threads.
    tables: RwLock<Vec<RankedMutex<Table>>>,
    overflow_rank: LockRank,
    pool: Arc<MemoryPool>,
    /// Set when a reservation fails, and cleared by the thread that drains the tables.
    is_full: AtomicBool,
    is_empty: AtomicBool,
    inserted_bytes: AtomicUsize,
    add_count: AtomicUsize,
    /// The bucket count of the largest index, for short words and for long words.
    max_bucket_counts: [AtomicUsize; 2],
}

/// The contents of a full table. No thread can add until `lock` is dropped.
pub struct Overflow<'a> {
    pub tables: Vec<Table>,
    pub lock: OverflowLock<'a>,
}

pub struct OverflowLock<'a> {
    _guard: RwLockWriteGuard<'a, Vec<RankedMutex<Table>>>,
    _rank_guard: RankGuard,
}

impl PartitionedHashTable {
    pub fn new(pool: Arc<MemoryPool>, sizes: BufferSizes, overflow_rank: LockRank) -> Self {
        let tables = super::create_arenas(sizes.partitions)
            .map(|arena| {
                RankedMutex::new(LockRank::TablePartition, Table::new(arena.is_long, &pool))
            })
            .collect();
        PartitionedHashTable {
            tables: RwLock::new(tables),
            overflow_rank,
            pool,
            is_full: false.into(),
            is_empty: true.into(),
            inserted_bytes: 0.into(),
            add_count: 0.into(),
            max_bucket_counts: Default::default(),
        }
    }

    /// Moves the entries of `buffer` into the tables. Returns false, with the remainder still in
    /// `buffer`, if the pool has no memory for them.
    pub fn try_add(&self, buffer: &mut PartitionBuffer) -> Result<bool> {
        let mut pending: Vec<usize> =
            (0..buffer.arenas.len()).filter(|&index| buffer.arenas[index].len > 0).collect();
        // Each call starts at a different table, which prevents a lock convoy.
        let rotation = self.add_count.fetch_add(1, Relaxed).wrapping_mul(40_503);
        let rotation = rotation % pending.len().max(1);
        pending.rotate_left(rotation);

        let _rank_guard = RankGuard::new(self.overflow_rank);
        let tables = self.tables.read().unwrap();
        // The first buffer is always accepted, so that a job progresses under any limit.
        let may_exceed_limit = self.is_empty.load(Relaxed)
            && !pending.is_empty()
            && self.is_empty.swap(false, Relaxed);
        let mut inserted_bytes = 0;
        while !pending.is_empty() {
            // A locked table is deferred, unless all pending tables are locked.
            let unlocked = (0..pending.len())
                .rev()
                .find_map(|slot| Some((slot, tables[pending[slot]].try_lock()?)));
            let (slot, mut table) = unlocked.unwrap_or_else(|| (0, tables[pending[0]].lock()));
            let arena = &mut buffer.arenas[pending[slot]];
            let max_bucket_count = &self.max_bucket_counts[usize::from(arena.is_long)];
            if !table.reserve(arena, max_bucket_count, may_exceed_limit) {
                self.is_full.store(true, Relaxed);
                break;
            }
            let previous_bytes = table.arena.byte_len();
            table.add(arena, &mut buffer.hashed_entries)?;
            inserted_bytes += table.arena.byte_len() - previous_bytes;
            arena.clear(usize::MAX);
            pending.swap_remove(slot);
        }
        self.inserted_bytes.fetch_add(inserted_bytes, Relaxed);
        if pending.is_empty() {
            buffer.clear();
        }
        Ok(pending.is_empty())
    }

    /// Drains the tables after `try_add` has returned false. Returns `None` if another thread has
    /// already drained them.
    pub fn take_overflow(&self) -> Option<Overflow<'_>> {
        let rank_guard = RankGuard::new(self.overflow_rank);
        let mut guard = self.tables.write().unwrap();
        if !self.is_full.swap(false, Relaxed) {
            return None;
        }
        Some(Overflow {
            tables: self.drain(&mut guard),
            lock: OverflowLock { _guard: guard, _rank_guard: rank_guard },
        })
    }

    /// Returns the tables that have entries, and leaves this empty.
    pub fn take_tables(&self) -> Vec<Table> {
        self.drain(&mut self.tables.write().unwrap())
    }

    /// The bytes of all entries so far, including those that have been taken.
    pub fn inserted_bytes(&self) -> usize {
        self.inserted_bytes.load(Relaxed)
    }

    /// Calls `on_table` with each table, on up to `threads` threads.
    pub fn for_each_table(&self, threads: usize, on_table: impl Fn(&Table) + Sync) -> Result<()> {
        parallel_for_each(threads, self.tables.read().unwrap().iter(), |queue| {
            for table in queue {
                on_table(&table.lock());
            }
            Ok(())
        })
    }

    fn drain(&self, tables: &mut [RankedMutex<Table>]) -> Vec<Table> {
        self.is_empty.store(true, Relaxed);
        for max_bucket_count in &self.max_bucket_counts {
            max_bucket_count.store(0, Relaxed);
        }
        let mut drained = Vec::new();
        for table in tables {
            let table = table.get_mut();
            let table = std::mem::replace(table, Table::new(table.arena.is_long, &self.pool));
            if table.arena.len > 0 {
                drained.push(table);
            }
        }
        drained
    }
}
