//! A parallel sample sort of the entries of hash tables.
//!
//! A sample gives the splitters. Each table's entries are then indexed by partition. Reading a
//! partition gathers its entries from all tables and sorts them, within one core's cache.

use std::cmp::Reverse;
use std::sync::OnceLock;

use anyhow::Result;

use super::partition_sort::sort_records;
use super::splitters::{SEARCH_BATCH_LEN, Splitters};
use super::{MAX_PARTITIONS, Order, RangePartitions, SAMPLES_PER_PARTITION};
use crate::aggregate::{EntryArena, Position, Table};
use crate::memory::MemoryPlan;
use crate::record::{Record, get_group_prefix};
use crate::runtime::threads::parallel_for_each;

/// The partition id of an entry whose count is below the minimum.
const EXCLUDED: u16 = u16::MAX;

/// The distance in entries at which a partition is prefetched.
const PREFETCH_DISTANCE: usize = 24;

#[derive(Clone, Copy)]
pub struct SampleSorter {
    pub order: Order,
    /// Entries with a lower count are omitted.
    pub min_count: u64,
    /// In an order by count, the consumer discards all but this many rows of each group, or of an
    /// ungrouped result. Later rows may be unsorted or omitted.
    pub max_rows: usize,
}

impl SampleSorter {
    pub fn new(order: Order) -> Self {
        SampleSorter { order, min_count: 0, max_rows: usize::MAX }
    }

    /// Calls `consume` with the sorted entries of `tables`.
    pub fn sort<R>(
        self,
        mut tables: Vec<Table>,
        memory_plan: &MemoryPlan,
        consume: impl FnOnce(&SortedTables) -> Result<R>,
    ) -> Result<R> {
        let total_bytes: usize = tables.iter().map(|table| table.arena().byte_len()).sum();
        let partition_bytes = memory_plan.sizes.range_partition.max(total_bytes / MAX_PARTITIONS);
        // The largest tables are indexed first, so that the threads finish at about the same time.
        tables.sort_by_key(|table| Reverse(table.arena().byte_len()));

        let sampled_positions: Vec<_> = tables
            .iter_mut()
            .enumerate()
            .map(|(table_index, table)| sample_table(table, table_index, partition_bytes))
            .collect();
        let mut sample = Vec::new();
        for (table, positions) in tables.iter().zip(sampled_positions) {
            let records = positions.into_iter().map(|position| table.arena().get_record(position));
            sample.extend(records.filter(|record| record.count >= self.min_count));
        }
        let mut splitters = self.order.select_splitters(sample);
        splitters.truncate(usize::from(EXCLUDED) - 1);
        let splitters = Splitters::new(self.order, splitters);

        let indexes: Vec<OnceLock<PartitionIndex>> =
            tables.iter().map(|_| OnceLock::new()).collect();
        let thread_count = memory_plan.threads.min(total_bytes / partition_bytes + 1);
        parallel_for_each(thread_count, tables.iter().zip(&indexes), |queue| {
            for (table, index) in queue {
                _ = index.set(PartitionIndex::build(table.arena(), &splitters, self.min_count));
            }
            Ok(())
        })?;
        let indexes: Vec<_> = indexes.into_iter().flat_map(OnceLock::into_inner).collect();
        let partition_ids = self.select_partitions(&splitters, &indexes);
        consume(&SortedTables { sorter: self, partition_ids, indexes })
    }

    /// Returns the ids of all partitions except those that lie within one group, after at least
    /// `max_rows` rows of that group.
    fn select_partitions(self, splitters: &Splitters, indexes: &[PartitionIndex]) -> Vec<usize> {
        if self.order != Order::GroupThenCount || self.max_rows == usize::MAX {
            return (0..splitters.partition_count()).collect();
        }
        let get_group = |index: usize| {
            splitters.records().get(index).map(|record| get_group_prefix(record.word.bytes()))
        };
        let mut partition_ids = vec![0];
        let mut preceding_row_count = 0;
        for id in 1..splitters.partition_count() {
            if get_group(id - 1) != get_group(id) {
                preceding_row_count = 0;
            } else if preceding_row_count < self.max_rows {
                preceding_row_count +=
                    indexes.iter().map(|index| index.get_positions(id).len()).sum::<usize>();
            } else {
                continue;
            }
            partition_ids.push(id);
        }
        partition_ids
    }
}

/// Returns the positions of [`SAMPLES_PER_PARTITION`] entries for each `partition_bytes` of
/// `table`, and frees its hash index to make memory available for a [`PartitionIndex`].
fn sample_table(table: &mut Table, table_index: usize, partition_bytes: usize) -> Vec<Position> {
    let arena = table.arena();
    let step = (partition_bytes / SAMPLES_PER_PARTITION * arena.len() / arena.byte_len()).max(1);
    // The offset differs between tables, so that many small ones are sampled like one large one.
    let positions = table.sample_positions(step, (table_index + 1) * 40_503).collect();
    table.drop_index();
    positions
}

/// The positions of one table's entries, ordered by partition.
struct PartitionIndex<'a> {
    arena: &'a EntryArena,
    positions: Vec<Position>,
    /// The start of each partition in `positions`, followed by the end of the last.
    offsets: Vec<u32>,
}

impl<'a> PartitionIndex<'a> {
    fn build(arena: &'a EntryArena, splitters: &Splitters, min_count: u64) -> Self {
        let partition_ids = assign_partitions(arena, splitters, min_count);
        // A counting sort. `offsets[id + 1]` is the write cursor of partition `id`, so it moves
        // from the start of that partition to the start of the next.
        let mut offsets = vec![0; splitters.partition_count() + 2];
        for &id in partition_ids.iter().filter(|&&id| id != EXCLUDED) {
            offsets[usize::from(id) + 2] += 1;
        }
        for index in 2..offsets.len() {
            offsets[index] += offsets[index - 1];
        }
        let mut positions = vec![0; offsets[offsets.len() - 1] as usize];
        for (&id, position) in partition_ids.iter().zip(arena.positions()) {
            if id != EXCLUDED {
                let cursor = &mut offsets[usize::from(id) + 1];
                positions[*cursor as usize] = position;
                *cursor += 1;
            }
        }
        PartitionIndex { arena, positions, offsets }
    }

    fn get_positions(&self, partition_id: usize) -> &[Position] {
        &self.positions
            [self.offsets[partition_id] as usize..self.offsets[partition_id + 1] as usize]
    }
}

/// Returns the partition id of each entry of `arena`, or [`EXCLUDED`].
fn assign_partitions(arena: &EntryArena, splitters: &Splitters, min_count: u64) -> Vec<u16> {
    let mut partition_ids = vec![EXCLUDED; arena.len()];
    let mut entry_indexes = [0; SEARCH_BATCH_LEN];
    let mut positions = [0; SEARCH_BATCH_LEN];
    let mut batch_len = 0;
    for (entry_index, position) in arena.positions().enumerate() {
        entry_indexes[batch_len % SEARCH_BATCH_LEN] = entry_index;
        positions[batch_len % SEARCH_BATCH_LEN] = position;
        batch_len += usize::from(arena.get_count(position) >= min_count);
        if batch_len == SEARCH_BATCH_LEN || entry_index + 1 == arena.len() {
            let batch_ids = splitters.find_partitions(
                #[inline(always)]
                |index| arena.get_record(positions[index]),
            );
            for (&entry_index, id) in entry_indexes.iter().zip(batch_ids).take(batch_len) {
                partition_ids[entry_index] = id as u16;
            }
            batch_len = 0;
        }
    }
    partition_ids
}

pub struct SortedTables<'a> {
    sorter: SampleSorter,
    /// The partitions that are read, ascending.
    partition_ids: Vec<usize>,
    indexes: Vec<PartitionIndex<'a>>,
}

struct EntryReference<'a> {
    arena: &'a EntryArena,
    position: Position,
}

#[derive(Default)]
pub struct SortScratch<'a> {
    entries: Vec<EntryReference<'a>>,
    records: Vec<Record<'a>>,
    sort_items: Vec<u64>,
}

impl<'a> RangePartitions for SortedTables<'a> {
    type Scratch = SortScratch<'a>;

    fn partition_count(&self) -> usize {
        self.partition_ids.len()
    }

    fn read_partition(
        &self,
        index: usize,
        scratch: &mut SortScratch<'a>,
        on_record: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        let SortScratch { entries, records, sort_items } = scratch;
        entries.clear();
        for table_index in &self.indexes {
            let arena = table_index.arena;
            let positions = table_index.get_positions(self.partition_ids[index]);
            entries.extend(positions.iter().map(|&position| EntryReference { arena, position }));
        }
        records.clear();
        records.extend(entries.iter().enumerate().map(|(entry_index, entry)| {
            if let Some(later_entry) = entries.get(entry_index + PREFETCH_DISTANCE) {
                later_entry.arena.prefetch_entry(later_entry.position);
            }
            entry.arena.get_record(entry.position)
        }));
        sort_records(records, self.sorter.order, self.sorter.max_rows, sort_items)
            .try_for_each(on_record)
    }
}

/// For a consumer that accepts any order: each table is one unsorted partition.
impl RangePartitions for Vec<Table> {
    type Scratch = ();

    fn partition_count(&self) -> usize {
        self.len()
    }

    fn read_partition(
        &self,
        index: usize,
        _: &mut (),
        on_record: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        self[index].records().try_for_each(on_record)
    }
}
