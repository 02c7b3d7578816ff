//! Stores sorted runs in levels, and merges them in as many passes as the memory requires.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;

use super::merge::RunMerger;
use super::run::{READ_SIZE, RunLayout, SortedRun, create_stripes, write_run};
use super::{Order, RangePartitions, SampleSorter, SpillFile};
use crate::aggregate::Table;
use crate::memory::MemoryPlan;
use crate::runtime::threads::parallel_for_each;

const COPY_BUFFER_BYTES: u64 = 256 << 10;

/// All runs of an aggregator. When a level reaches the maximum fan-in of a merge, its runs are
/// merged into one run of the next level.
pub struct SpillManager {
    memory_plan: Arc<MemoryPlan>,
    order: Order,
    levels: Vec<Level>,
}

/// Runs that share their stripes, so that the number of descriptors does not grow with the runs.
struct Level {
    stripes: Vec<SpillFile>,
    layouts: Vec<RunLayout>,
}

impl Level {
    fn new(memory_plan: &Arc<MemoryPlan>) -> Self {
        Level { stripes: create_stripes(memory_plan), layouts: Vec::new() }
    }

    fn add_run(
        &mut self,
        partitions: &impl RangePartitions,
        memory_plan: &MemoryPlan,
    ) -> Result<()> {
        self.layouts.push(write_run(partitions, &mut self.stripes, memory_plan)?);
        Ok(())
    }

    fn runs(&self) -> impl Iterator<Item = SortedRun<'_>> {
        self.layouts.iter().map(|layout| SortedRun { stripes: &self.stripes, layout })
    }

    /// Returns the maximum memory of one cursor on each run.
    fn estimate_cursor_bytes(&self) -> usize {
        self.layouts.iter().map(|layout| READ_SIZE + 2 * layout.max_word_len).sum()
    }
}

impl Drop for Level {
    /// Closes the files in parallel: closing frees their pages, which is slow for gigabytes.
    fn drop(&mut self) {
        self.stripes.retain(|stripe| stripe.len() > 0);
        _ = parallel_for_each(self.stripes.len(), self.stripes.drain(..), |queue| {
            for stripe in queue {
                drop(stripe);
            }
            Ok(())
        });
    }
}

impl SpillManager {
    pub fn new(memory_plan: Arc<MemoryPlan>, order: Order) -> Self {
        SpillManager { memory_plan, order, levels: Vec::new() }
    }

    pub fn order(&self) -> Order {
        self.order
    }

    pub fn is_empty(&self) -> bool {
        self.levels.is_empty()
    }

    /// Moves all runs to a new manager, and returns it.
    pub fn take_runs(&mut self) -> SpillManager {
        std::mem::replace(self, SpillManager::new(self.memory_plan.clone(), self.order))
    }

    /// Adds `file`, which holds one sorted run with no word longer than `max_word_len`.
    pub fn add_file(&mut self, file: SpillFile, max_word_len: usize) {
        let mut level = Level::new(&self.memory_plan);
        level.layouts.push(RunLayout::from_single_extent(
            file.len(),
            max_word_len,
            &self.memory_plan,
        ));
        level.stripes[0] = file;
        self.levels.push(level);
    }

    /// Sorts the entries of `tables`, and adds them as one run.
    pub fn add(&mut self, tables: Vec<Table>) -> Result<()> {
        if tables.is_empty() {
            return Ok(());
        }
        let memory_plan = &self.memory_plan.clone();
        SampleSorter::new(self.order).sort(tables, memory_plan, |sorted_tables| {
            self.get_or_create_level(0).add_run(sorted_tables, memory_plan)
        })?;
        let mut level_index = 0;
        while self.levels[level_index].layouts.len() > 1
            && self.levels[level_index].estimate_cursor_bytes() > memory_plan.sizes.merge_cursors
        {
            self.merge_level(level_index)?;
            level_index += 1;
        }
        Ok(())
    }

    /// Moves the runs that are in memory to temporary files.
    pub fn move_to_files(&mut self) -> Result<()> {
        let stripes = self.levels.iter_mut().flat_map(|level| &mut level.stripes);
        let stripes: Vec<_> = stripes.filter(|stripe| stripe.is_in_memory()).collect();
        parallel_for_each(self.memory_plan.threads, stripes.into_iter(), |queue| {
            for stripe in queue {
                stripe.move_to_file()?;
            }
            Ok(())
        })
    }

    /// If there is exactly one run, copies it to `output` and returns its record count.
    pub fn copy_single_run(&self, output: &mut dyn Write) -> Result<Option<u64>> {
        let runs: Vec<_> = self.levels.iter().flat_map(Level::runs).collect();
        let [run] = runs[..] else { return Ok(None) };
        let mut buffer = Vec::new();
        let mut record_count = 0;
        for offset in (0..run.len()).step_by(COPY_BUFFER_BYTES as usize) {
            buffer.resize((run.len() - offset).min(COPY_BUFFER_BYTES) as usize, 0);
            run.read_exact_at(&mut buffer, offset)?;
            record_count += memchr::memchr_iter(b'\n', &buffer).count() as u64;
            output.write_all(&buffer)?;
        }
        Ok(Some(record_count))
    }

    /// Merges levels until one cursor on each run fits in memory, and returns the final merge.
    pub fn merge_runs(&mut self) -> Result<RunMerger<'_>> {
        for level_index in 0..self.levels.len().saturating_sub(1) {
            let cursor_bytes: usize = self.levels.iter().map(Level::estimate_cursor_bytes).sum();
            if cursor_bytes > self.memory_plan.sizes.merge_cursors
                && !self.levels[level_index].layouts.is_empty()
            {
                self.merge_level(level_index)?;
            }
        }
        let runs = self.levels.iter().flat_map(Level::runs).collect();
        RunMerger::new(runs, self.order, &self.memory_plan)
    }

    /// Replaces the runs of a level by one run in the next level.
    fn merge_level(&mut self, level_index: usize) -> Result<()> {
        let memory_plan = &self.memory_plan.clone();
        let level = std::mem::replace(&mut self.levels[level_index], Level::new(memory_plan));
        let merger = RunMerger::new(level.runs().collect(), self.order, memory_plan)?;
        self.get_or_create_level(level_index + 1).add_run(&merger, memory_plan)
    }

    fn get_or_create_level(&mut self, level_index: usize) -> &mut Level {
        if level_index == self.levels.len() {
            self.levels.push(Level::new(&self.memory_plan));
        }
        &mut self.levels[level_index]
    }
}
