//! The sort stage: a parallel sample sort of hash tables, and an external merge sort of spilled runs.
//!
//! Both produce [`RangePartitions`], which threads can process independently.

mod cursor;
mod merge;
mod order;
mod partition_sort;
mod run;
mod sample_sort;
mod spill_file;
mod spill_manager;
mod splitters;
pub mod top_k;

use anyhow::Result;

use crate::record::Record;
pub use order::Order;
pub use sample_sort::SampleSorter;
pub use spill_file::{SpillFile, get_spilled_bytes};
pub use spill_manager::SpillManager;

/// More samples give partitions of more even size, but one thread must sort them.
const SAMPLES_PER_PARTITION: usize = 8;

/// The target number of partitions for a large input. The actual number varies with the sample,
/// and must fit in 16 bits.
const MAX_PARTITIONS: usize = 1 << 14;

/// A sorted sequence of records with distinct words, split into consecutive ranges.
pub trait RangePartitions: Sync {
    /// Buffers that a thread reuses between partitions.
    type Scratch: Default;

    fn partition_count(&self) -> usize;

    /// Calls `on_record` with the records of the partition at `index`, in order.
    fn read_partition(
        &self,
        index: usize,
        scratch: &mut Self::Scratch,
        on_record: impl FnMut(Record) -> Result<()>,
    ) -> Result<()>;
}
