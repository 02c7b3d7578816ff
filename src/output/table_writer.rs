//! Writes the contents of hash tables that are in memory.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;

use super::{ResultSpec, write_records};
use crate::aggregate::Table;
use crate::memory::MemoryPlan;
use crate::runtime::threads::parallel_for_each;
use crate::sort::SampleSorter;
use crate::sort::top_k::TopKHeap;

/// Writes the entries of `tables` as records: in byte order if `is_sorted`, otherwise in any order.
pub fn write_partial_counts(
    tables: Vec<Table>,
    is_sorted: bool,
    memory_plan: &MemoryPlan,
    output: &mut (dyn Write + Send),
) -> Result<()> {
    if is_sorted {
        write_tables(tables, ResultSpec::default(), memory_plan, output)?;
    } else {
        write_records(&tables, ResultSpec::default(), memory_plan, output)?;
    }
    Ok(())
}

/// Sorts `tables` in memory and writes the selected rows. Returns the number of entries.
pub fn write_tables(
    tables: Vec<Table>,
    spec: ResultSpec,
    memory_plan: &MemoryPlan,
    output: &mut (dyn Write + Send),
) -> Result<u64> {
    let entry_count = tables.iter().map(|table| table.arena().len() as u64).sum();
    let sorter = SampleSorter {
        order: spec.get_order(),
        min_count: spec.min_count.max(find_top_k_threshold(&tables, spec, memory_plan)?),
        max_rows: spec.top.and_then(|top| top.try_into().ok()).unwrap_or(usize::MAX),
    };
    sorter.sort(tables, memory_plan, |sorted_tables| {
        write_records(sorted_tables, spec, memory_plan, output)
    })?;
    Ok(entry_count)
}

/// Returns a count below which no entry of `tables` is in the top k. Groups have no common one.
fn find_top_k_threshold(
    tables: &[Table],
    spec: ResultSpec,
    memory_plan: &MemoryPlan,
) -> Result<u64> {
    let Some(heap_len) = spec.get_heap_len().filter(|_| !spec.is_grouped) else { return Ok(0) };
    // The k-th highest count of any subset is a lower bound for that of all entries.
    let threshold = AtomicU64::new(0);
    parallel_for_each(memory_plan.threads, tables.iter(), |queue| {
        let mut heap = TopKHeap::new(heap_len);
        for arena in queue.map(Table::arena) {
            for position in arena.positions() {
                heap.push(arena.get_count(position));
            }
        }
        threshold.fetch_max(heap.threshold(), Relaxed);
        Ok(())
    })?;
    Ok(threshold.into_inner())
}
