//! Hash aggregation of words, shared by all threads.
//!
//! Words go from a thread's [`LocalCombiner`] through its [`PartitionBuffer`] to the
//! [`PartitionedHashTable`]. A word's hash selects its partition, so it is stored once however
//! many threads see it.

mod arena;
mod bucket;
mod combiner;
mod count_cache;
mod hash;
mod partition_buffer;
mod partitioned_table;
mod table;

pub use arena::{EntryArena, Position};
pub use combiner::LocalCombiner;
pub use hash::HASHER;
pub use partition_buffer::PartitionBuffer;
pub use table::Table;

pub use partitioned_table::PartitionedHashTable;

/// Returns an empty arena for each table: one for short and one for long words in each partition.
fn create_arenas(partition_count: usize) -> impl Iterator<Item = EntryArena> {
    (0..2 * partition_count).map(|index| EntryArena::new(index % 2 == 1))
}

/// Returns the indexes of the set bits of `mask`, ascending.
#[inline(always)]
fn iter_set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then_some(mask.trailing_zeros() as usize % 64);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
