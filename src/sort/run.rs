//! A sorted run that all threads write concurrently.
//!
//! The kernel serializes writes to one file, so a run is striped across several files. A list of
//! extents gives the order of its bytes.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::Result;
use rustix::process::{Resource, getrlimit};

use super::{RangePartitions, SpillFile};
use crate::key::Word;
use crate::memory::{MemoryPlan, MemoryReservation};
use crate::record::{Record, append_line};
use crate::runtime::lock_order::{LockRank, RankedMutex};
use crate::runtime::threads::parallel_for_each;

/// The size of each read from a run during a merge.
pub const READ_SIZE: usize = 32 << 10;

/// Writing is under a tenth of the work of a spill, so this is enough for over a hundred cores.
const MAX_STRIPES: usize = 16;

/// Creates the empty stripes of one level. Together, all levels use a small part of the descriptors.
pub fn create_stripes(memory_plan: &Arc<MemoryPlan>) -> Vec<SpillFile> {
    let max_descriptors =
        getrlimit(Resource::Nofile).current.map_or(usize::MAX, |limit| limit as usize);
    let stripe_count = memory_plan.threads.min(max_descriptors / 32).clamp(1, MAX_STRIPES);
    (0..stripe_count).map(|_| SpillFile::new(memory_plan)).collect()
}

/// A byte range of a run that is contiguous in one stripe.
#[derive(Default)]
struct Extent {
    partition_index: u32,
    stripe_index: u32,
    stripe_offset: u64,
    len: u64,
    run_offset: u64,
}

/// The location of a run in its stripes.
pub struct RunLayout {
    extents: Vec<Extent>,
    /// The length of the longest word. It may be too small if that is at most [`READ_SIZE`].
    pub max_word_len: usize,
    _reservation: MemoryReservation,
}

impl RunLayout {
    fn new(mut extents: Vec<Extent>, max_word_len: usize, memory_plan: &MemoryPlan) -> Self {
        // The sort is stable, and the extents of one partition are already in order.
        extents.sort_by_key(|extent| extent.partition_index);
        extents.shrink_to_fit();
        let mut run_offset = 0;
        for extent in &mut extents {
            extent.run_offset = run_offset;
            run_offset += extent.len;
        }
        let mut reservation = memory_plan.pool.create_reservation("run extents");
        reservation.grow(size_of_val(&extents[..]));
        RunLayout { extents, max_word_len, _reservation: reservation }
    }

    /// Returns the layout of a run that is the first `len` bytes of the first stripe.
    pub fn from_single_extent(len: u64, max_word_len: usize, memory_plan: &MemoryPlan) -> Self {
        RunLayout::new(vec![Extent { len, ..Extent::default() }], max_word_len, memory_plan)
    }
}

/// Appends `partitions` to `stripes` as one run.
pub fn write_run<P: RangePartitions>(
    partitions: &P,
    stripes: &mut [SpillFile],
    memory_plan: &MemoryPlan,
) -> Result<RunLayout> {
    let writer = StripeWriter {
        stripes: stripes
            .iter_mut()
            .map(|file| RankedMutex::new(LockRank::SpillStripe, file))
            .collect(),
        extents: Mutex::default(),
    };
    let max_word_len = AtomicUsize::new(0);
    let buffer_capacity = 4 * memory_plan.sizes.range_partition;
    parallel_for_each(memory_plan.threads, 0..partitions.partition_count(), |queue| {
        let mut scratch = P::Scratch::default();
        let mut buffer = Vec::new();
        for partition_index in queue {
            partitions.read_partition(
                partition_index,
                &mut scratch,
                #[inline(always)]
                |Record { mut word, count }| {
                    if word.long.len() > READ_SIZE {
                        max_word_len.fetch_max(word.long.len(), Relaxed);
                    }
                    if buffer.len() + word.long.len() > buffer_capacity {
                        writer.write_extent(partition_index, &buffer)?;
                        buffer.clear();
                    }
                    // An oversized word bypasses the buffer, or each thread could hold a copy of one.
                    if word.long.len() > buffer_capacity {
                        writer.write_extent(partition_index, word.bytes())?;
                        word = Word::new(b"");
                    }
                    append_line(&mut buffer, Record { word, count });
                    Ok(())
                },
            )?;
            writer.write_extent(partition_index, &buffer)?;
            buffer.clear();
        }
        Ok(())
    })?;
    Ok(RunLayout::new(writer.extents.into_inner().unwrap(), max_word_len.into_inner(), memory_plan))
}

struct StripeWriter<'a> {
    stripes: Vec<RankedMutex<&'a mut SpillFile>>,
    extents: Mutex<Vec<Extent>>,
}

impl StripeWriter<'_> {
    /// Appends `bytes` to an unlocked stripe. It blocks only if all stripes are locked.
    fn write_extent(&self, partition_index: usize, bytes: &[u8]) -> io::Result<()> {
        let preferred_index = partition_index % self.stripes.len();
        let (stripe_index, mut stripe) = (preferred_index..self.stripes.len())
            .chain(0..preferred_index)
            .find_map(|index| Some((index, self.stripes[index].try_lock()?)))
            .unwrap_or_else(|| (preferred_index, self.stripes[preferred_index].lock()));
        self.extents.lock().unwrap().push(Extent {
            partition_index: partition_index as u32,
            stripe_index: stripe_index as u32,
            stripe_offset: stripe.len(),
            len: bytes.len() as u64,
            run_offset: 0,
        });
        stripe.write_all(bytes)
    }
}

/// Sorted records with distinct words, as lines in a stored format.
#[derive(Clone, Copy)]
pub struct SortedRun<'a> {
    pub stripes: &'a [SpillFile],
    pub layout: &'a RunLayout,
}

impl SortedRun<'_> {
    pub fn len(self) -> u64 {
        self.layout.extents.last().map_or(0, |extent| extent.run_offset + extent.len)
    }

    pub fn read_exact_at(self, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        let extents = &self.layout.extents;
        let first_index =
            extents.partition_point(|extent| extent.run_offset + extent.len <= offset);
        for extent in &extents[first_index..] {
            if buffer.is_empty() {
                break;
            }
            let extent_offset = offset - extent.run_offset;
            let len = (extent.len - extent_offset).min(buffer.len() as u64);
            let (destination, rest) = buffer.split_at_mut(len as usize);
            let stripe = &self.stripes[extent.stripe_index as usize];
            stripe.read_exact_at(destination, extent.stripe_offset + extent_offset)?;
            buffer = rest;
            offset += len;
        }
        Ok(())
    }
}
