//! How `--memory` is divided. Every fraction of it is defined here.
//!
//! Each thread has buffers of a fixed size. The rest is one pool:
//!
//! | consumer | share of the pool | reserved |
//! |---|---|---|
//! | `--once-per`: the workers' sets, and one oversized set | 1/8 + 1/4 | at the start |
//! | auxiliary pool: word lists, patterns, decoders, large documents, runs in memory | up to 1/2 | on demand |
//! | tokens whose analysis is deferred, never with `--once-per` | up to 1/4 | on demand |
//! | count-min sketch | 3/4 of what is free, up to 3/8 | at a checkpoint |
//! | output lines that wait to be written | 1/4 of what is free | not reserved |
//! | hash table | all that is free | on demand; it spills when refused |
//!
//! The first three add up to 7/8 at most, and the next two take only from what is free. So the
//! hash table always has some. The small minimum sizes below come out of the 32 MiB allowance on
//! top of `--memory`.

use std::sync::Arc;

use super::pool::{MemoryPool, MemoryReservation};

const MIB: usize = 1 << 20;
/// A thread's chunk and the smallest buffers in [`BufferSizes`].
const THREAD_BYTES: usize = 4 * MIB;
const MIN_COMBINER_BYTES: usize = MIB / 2;
/// Threads get at most a quarter of `--memory`.
const MEMORY_PER_THREAD: usize = 4 * THREAD_BYTES;
/// How many threads the allowance on top of `--memory` covers.
const ALLOWANCE_THREADS: usize = 2;

/// The memory and threads of one run.
pub struct MemoryPlan {
    pub threads: usize,
    pub sizes: BufferSizes,
    pub pool: Arc<MemoryPool>,
    pub auxiliary_pool: Arc<MemoryPool>,
}

/// Sizes that change the speed and never the result, in bytes. Tests make them tiny.
#[derive(Clone, Copy, Debug)]
pub struct BufferSizes {
    /// What is read at a time. It stays in a core's cache while it is processed.
    pub chunk: usize,
    /// The number of partitions of a hash table. A power of two.
    pub partitions: usize,
    /// Each of the two halves of a thread's local combiner. A power of two.
    pub combiner: usize,
    /// The entries that a thread collects for the hash table.
    pub partition_buffer: usize,
    /// The entries that a thread sorts at a time.
    pub range_partition: usize,
    /// Table size at which the planner first tries pruning to save time.
    pub early_checkpoint: usize,
    /// The cursors of one merge together.
    pub merge_cursors: usize,
}

/// What the sets of `--once-per` may take.
pub struct DeduplicationMemory {
    /// Beyond this, a worker draws on the auxiliary pool, or else takes the oversize lock.
    pub bytes_per_worker: usize,
    pub max_document_bytes: usize,
    _reservation: MemoryReservation,
}

impl MemoryPlan {
    /// Uses fewer than `threads` if `memory` is too small for their buffers.
    pub fn new(memory: usize, threads: usize) -> Arc<MemoryPlan> {
        let threads = threads.min(ALLOWANCE_THREADS + memory / MEMORY_PER_THREAD);
        // More partitions mean less contention, but each wastes part of a huge page.
        let partitions = 1 << (2 * threads).min(memory / MEMORY_PER_THREAD).clamp(1, 256).ilog2();
        let combiner = 1 << (memory / threads / 32).clamp(MIN_COMBINER_BYTES, 4 * MIB).ilog2();
        let sizes = BufferSizes {
            chunk: MIB / 4,
            partitions,
            combiner,
            // A partition inserts faster if it gets some hundreds of entries at a time.
            partition_buffer: (partitions * (16 << 10)).clamp(MIB / 4, MIB),
            range_partition: MIB / 8,
            early_checkpoint: 12 * MIB,
            merge_cursors: 2 * MIB,
        };
        // A thread has the two halves of its combiner, and an analyzer cache.
        let extra_combiner_bytes = threads * (combiner - MIN_COMBINER_BYTES) * 5 / 2;
        let buffer_bytes =
            threads.saturating_sub(ALLOWANCE_THREADS) * THREAD_BYTES + extra_combiner_bytes;
        MemoryPlan::with_sizes(memory - buffer_bytes, threads, sizes)
    }

    pub fn with_sizes(pool_bytes: usize, threads: usize, sizes: BufferSizes) -> Arc<MemoryPlan> {
        let pool = MemoryPool::new(pool_bytes, None);
        let auxiliary_pool = MemoryPool::new(pool_bytes / 2, Some(pool.clone()));
        Arc::new(MemoryPlan { threads, sizes, pool, auxiliary_pool })
    }

    /// The maximum size in bytes of the next word list.
    pub fn get_max_list_bytes(&self) -> usize {
        self.auxiliary_pool.available_bytes().max(4 * MIB)
    }

    /// Table size in bytes at which the planner tries pruning to avoid a spill.
    pub fn get_late_checkpoint_bytes(&self) -> usize {
        self.pool.limit() / 4
    }

    pub fn get_max_sketch_bytes(&self) -> usize {
        self.pool.available_bytes().min(self.pool.limit() / 2) * 3 / 4
    }

    pub fn reserve_deduplication_memory(&self) -> DeduplicationMemory {
        let all_workers_bytes = self.pool.limit() / 8;
        let max_document_bytes = self.pool.limit() / 4;
        let mut reservation = self.pool.create_reservation("--once-per");
        reservation.grow(all_workers_bytes + max_document_bytes);
        DeduplicationMemory {
            bytes_per_worker: (all_workers_bytes / self.threads).max(MIB / 4),
            max_document_bytes: max_document_bytes.max(4 * MIB),
            _reservation: reservation,
        }
    }

    /// The pool for tokens whose analysis is deferred.
    pub fn create_token_pool(&self) -> Arc<MemoryPool> {
        let limit = (self.pool.limit() / 8).max(64 * MIB).min(self.pool.limit() / 4);
        MemoryPool::new(limit, Some(self.pool.clone()))
    }

    pub fn get_analyzer_cache_bytes(&self) -> usize {
        self.sizes.combiner / 2
    }

    /// The sizes for the two further partition buffers of a thread that defers analysis.
    pub fn get_secondary_sizes(&self) -> BufferSizes {
        BufferSizes { partition_buffer: self.sizes.partition_buffer.min(MIB / 4), ..self.sizes }
    }

    /// A thread's buffer of `word<TAB>1` lines, which holds those of any usual chunk.
    pub fn get_uncombined_buffer_bytes(&self) -> usize {
        8 * self.sizes.range_partition
    }

    /// A thread's buffer of result lines.
    pub fn get_output_buffer_bytes(&self) -> usize {
        let partition_bytes = self.sizes.range_partition;
        (self.pool.available_bytes() / 4 / self.threads)
            .clamp(4 * partition_bytes, 128 * partition_bytes)
    }

    /// About the size of a range partition of a merge. Each run adds two searches to its cost.
    pub fn get_merge_partition_bytes(&self, run_count: usize) -> usize {
        let min_bytes = run_count * self.sizes.range_partition;
        (4 * min_bytes).min(self.get_output_buffer_bytes() / 2).max(min_bytes)
    }
}
