//! Produces the result of an aggregator: sorts or merges its contents, selects rows and writes them.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;

use super::aggregator::Aggregator;
use crate::aggregate::PartitionBuffer;
use crate::output::ResultSpec;
use crate::output::{write_records, write_tables};
use crate::record::get_group_prefix;
use crate::runtime::threads::parallel_for_each;
use crate::sort::RangePartitions;
use crate::sort::top_k::TopKHeap;

impl Aggregator {
    /// Empties this aggregator, and writes the rows that `spec` selects to `output`.
    /// Returns the number of distinct keys, selected or not.
    pub fn write(&self, spec: ResultSpec, output: &mut (dyn Write + Send)) -> Result<u64> {
        let memory_plan = &self.memory_plan;
        let tables = self.table.take_tables();
        let mut runs = self.spill_manager.lock().take_runs();
        if runs.is_empty() {
            return write_tables(tables, spec, memory_plan, output);
        }
        runs.add(tables)?;
        let selects_stored_records =
            ResultSpec { is_grouped: false, ..spec } == ResultSpec::default();
        if selects_stored_records && let Some(distinct_count) = runs.copy_single_run(output)? {
            return Ok(distinct_count);
        }
        if runs.order() == spec.get_order() {
            return write_records(&runs.merge_runs()?, spec, memory_plan, output);
        }
        // The totals are known only after the merge by word, so ordering by count takes a second sort.
        let candidates = Aggregator::with_spilling(memory_plan, spec.get_order());
        let distinct_count = collect_candidates(&runs.merge_runs()?, spec, &candidates)?;
        drop(runs);
        candidates.write(spec, output)?;
        Ok(distinct_count)
    }
}

/// Adds to `candidates` the records of `totals`, which are in byte order, that `spec` may select.
/// Returns the number of records in `totals`.
fn collect_candidates<P: RangePartitions>(
    totals: &P,
    spec: ResultSpec,
    candidates: &Aggregator,
) -> Result<u64> {
    let memory_plan = &candidates.memory_plan;
    let total_record_count = AtomicU64::new(0);
    parallel_for_each(memory_plan.threads, 0..totals.partition_count(), |queue| {
        let mut scratch = P::Scratch::default();
        let mut buffer = PartitionBuffer::new(memory_plan.sizes);
        let mut record_count = 0;
        // A thread reads ascending words, so the heap correctly rejects the later of two equal counts.
        let mut heap = spec.get_heap_len().map(TopKHeap::new);
        let mut group_prefix = Vec::new();
        for index in queue {
            totals.read_partition(index, &mut scratch, |record| {
                record_count += 1;
                if record.count < spec.min_count {
                    return Ok(());
                }
                if let Some(heap) = &mut heap {
                    let key = record.word.bytes();
                    if spec.is_grouped
                        && (group_prefix.is_empty() || !key.starts_with(&group_prefix))
                    {
                        get_group_prefix(key).clone_into(&mut group_prefix);
                        heap.clear();
                    }
                    if !heap.push(record.count) {
                        return Ok(());
                    }
                }
                buffer.push(record.word, record.count);
                if buffer.is_full() { candidates.add(&mut buffer) } else { Ok(()) }
            })?;
        }
        total_record_count.fetch_add(record_count, Relaxed);
        candidates.add(&mut buffer)
    })?;
    Ok(total_record_count.into_inner())
}

#[cfg(test)]
mod tests;
