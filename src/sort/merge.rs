//! A parallel k-way merge of sorted runs that sums the counts of equal words.
//!
//! Samples at regular offsets give the splitters. A binary search finds each partition's byte range
//! in each run, and a tournament tree merges the ranges.

use std::hint::select_unpredictable;
use std::sync::Mutex;

use anyhow::Result;

use super::cursor::{RunCursor, find_lower_bound};
use super::order::{Digit, DigitKind};
use super::run::{READ_SIZE, SortedRun};
use super::{MAX_PARTITIONS, Order, RangePartitions, SAMPLES_PER_PARTITION};
use crate::key::{Key, Word};
use crate::memory::MemoryPlan;
use crate::record::{OwnedRecord, Record, add_count};
use crate::runtime::threads::parallel_for_each;

/// Sampled words are truncated to this length.
const MAX_SAMPLE_LEN: usize = 256;

/// With a longer word the merge has one partition, since each thread might hold a copy of the word.
const MAX_PARALLEL_WORD_LEN: usize = 256 << 10;

/// The sort key of a cursor at its end, which is greater than any other.
const END_SORT_KEY: u128 = u128::MAX;

pub struct RunMerger<'a> {
    runs: Vec<SortedRun<'a>>,
    order: Order,
    /// The lower bound of each partition except the first.
    splitters: Vec<OwnedRecord>,
}

impl<'a> RunMerger<'a> {
    pub fn new(runs: Vec<SortedRun<'a>>, order: Order, memory_plan: &MemoryPlan) -> Result<Self> {
        let sample = sample_runs(&runs, memory_plan)?;
        let splitters = order.select_splitters(sample.iter().map(OwnedRecord::as_record).collect());
        let splitters = splitters.into_iter().map(OwnedRecord::from).collect();
        Ok(RunMerger { runs, order, splitters })
    }
}

fn sample_runs(runs: &[SortedRun], memory_plan: &MemoryPlan) -> Result<Vec<OwnedRecord>> {
    let max_word_len = runs.iter().map(|run| run.layout.max_word_len).max().unwrap_or(0);
    if max_word_len > MAX_PARALLEL_WORD_LEN {
        return Ok(Vec::new());
    }
    let total_bytes: u64 = runs.iter().map(|run| run.len()).sum();
    // Each step of a search may read a long word, so a partition must be much larger than one.
    let min_partition_bytes =
        memory_plan.get_merge_partition_bytes(runs.len()).max(32 * max_word_len) as u64;
    let partition_bytes = min_partition_bytes.max(total_bytes / MAX_PARTITIONS as u64);
    let step = partition_bytes / SAMPLES_PER_PARTITION as u64;
    let sample = Mutex::new(Vec::new());
    parallel_for_each(memory_plan.threads, runs.iter().enumerate(), |queue| {
        for (run_index, &run) in queue {
            let first_offset = step * run_index as u64 / runs.len() as u64;
            for offset in (first_offset..run.len()).step_by(step as usize) {
                let Some(cursor) = RunCursor::seek_after(run, offset)? else { break };
                let Record { word, count } = cursor.get_record();
                let word = Word::from_text(word.long, 0, word.long.len().min(MAX_SAMPLE_LEN));
                sample.lock().unwrap().push(OwnedRecord::from(Record { word, count }));
            }
        }
        Ok(())
    })?;
    Ok(sample.into_inner().unwrap())
}

impl RangePartitions for RunMerger<'_> {
    type Scratch = ();

    fn partition_count(&self) -> usize {
        self.splitters.len() + 1
    }

    fn read_partition(
        &self,
        index: usize,
        _: &mut (),
        on_record: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        let lower_bound = self.splitters[..index].last().map(OwnedRecord::as_record);
        let upper_bound = self.splitters.get(index).map(OwnedRecord::as_record);
        let mut cursors = Vec::with_capacity(self.runs.len());
        for &run in &self.runs {
            let start = match &lower_bound {
                Some(bound) => find_lower_bound(run, 0, self.order, bound)?,
                None => 0,
            };
            let end = match &upper_bound {
                Some(bound) => find_lower_bound(run, start, self.order, bound)?,
                None => run.len(),
            };
            cursors.push(RunCursor::new(run, start..end, READ_SIZE));
        }
        let digit = match (&lower_bound, &upper_bound) {
            (Some(lower_bound), Some(upper_bound)) => {
                self.order.select_digit(lower_bound, upper_bound)
            }
            _ => self.order.get_first_digit(),
        };
        merge_cursors(cursors, self.order, digit, on_record)
    }
}

/// Calls `on_record` with each distinct word of `cursors` and its total, in `order`.
/// `digit` must be valid for all their records.
fn merge_cursors(
    mut cursors: Vec<RunCursor>,
    order: Order,
    digit: Digit,
    mut on_record: impl FnMut(Record) -> Result<()>,
) -> Result<()> {
    let mut sort_keys: Vec<_> =
        cursors.iter_mut().map(|cursor| advance_cursor(cursor, digit)).collect::<Result<_>>()?;
    // The leaves of the tree are the cursors. An inner node holds the smaller of its children.
    let leaf_count = cursors.len();
    let mut tree: Vec<usize> = (0..leaf_count).chain(0..leaf_count).collect();
    for node in (1..leaf_count).rev() {
        tree[node] =
            select_smaller(tree[2 * node], tree[2 * node + 1], order, &sort_keys, &cursors);
    }
    let Some(mut winner) = tree.get(1).copied().filter(|&root| sort_keys[root] != END_SORT_KEY)
    else {
        return Ok(());
    };
    let mut total = OwnedRecord::from(cursors[winner].get_record());
    loop {
        sort_keys[winner] = advance_cursor(&mut cursors[winner], digit)?;
        let mut node = leaf_count + winner;
        while node > 1 {
            winner = select_smaller(winner, tree[node ^ 1], order, &sort_keys, &cursors);
            node /= 2;
            tree[node] = winner;
        }
        if sort_keys[winner] == END_SORT_KEY {
            return on_record(total.as_record());
        }
        let record = cursors[winner].get_record();
        if record.word.compare(total.as_record().word).is_eq() {
            total.count = add_count(total.count, record)?;
        } else {
            on_record(total.as_record())?;
            total.assign(record);
        }
    }
}

/// Advances `cursor` and returns the sort key of its record: `digit`, extended to 128 bits.
/// Different words can tie only if the low byte of the sort key is [`Key::LONG_TAG`].
#[inline(always)]
fn advance_cursor(cursor: &mut RunCursor, digit: Digit) -> Result<u128> {
    if !cursor.advance()? {
        return Ok(END_SORT_KEY);
    }
    let word_key = cursor.get_suffix_key(digit.offset).to_sort_key();
    let tag = u128::from(Key::LONG_TAG);
    Ok(match digit.kind {
        DigitKind::Bytes => word_key,
        DigitKind::CountAndBytes => {
            u128::from(!cursor.get_record().count) << 64 | word_key >> 72 << 8 | tag
        }
        DigitKind::GroupBytes => u128::from(digit.extract(&cursor.get_record())) << 64 | tag,
    })
}

/// Returns whichever of the cursor indexes `left` and `right` has the smaller record.
#[inline(always)]
fn select_smaller(
    left: usize,
    right: usize,
    order: Order,
    sort_keys: &[u128],
    cursors: &[RunCursor],
) -> usize {
    let is_tie = (sort_keys[left] as u8 == Key::LONG_TAG) & (sort_keys[left] == sort_keys[right]);
    let is_left_smaller = if is_tie {
        order.compare(&cursors[left].get_record(), &cursors[right].get_record()).is_lt()
    } else {
        sort_keys[left] < sort_keys[right]
    };
    select_unpredictable(is_left_smaller, left, right)
}
