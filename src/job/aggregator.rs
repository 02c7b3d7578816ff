//! The aggregator: a shared hash table with a policy for when its memory is exhausted.

use std::io::Write;
use std::sync::Arc;

use anyhow::Result;

use crate::aggregate::{LocalCombiner, PartitionBuffer, PartitionedHashTable, Table};
use crate::key::Span;
use crate::memory::MemoryPlan;
use crate::output::write_partial_counts;
use crate::runtime::lock_order::{LockRank, RankedMutex};
use crate::sort::{Order, SpillManager};

/// A shared writer. Setting it to `None` discards all later output.
pub type SharedOutput = Arc<RankedMutex<Option<Box<dyn Write + Send>>>>;

pub enum OverflowPolicy {
    /// Sort the contents and write them to temporary files as a run.
    Spill,
    /// Write the contents as partial counts, as a mapper may.
    Flush { output: SharedOutput, is_sorted: bool },
}

pub struct Aggregator {
    pub table: PartitionedHashTable,
    /// Stays empty unless the policy is to spill.
    pub spill_manager: RankedMutex<SpillManager>,
    pub memory_plan: Arc<MemoryPlan>,
    policy: OverflowPolicy,
}

impl Aggregator {
    pub fn new(memory_plan: &Arc<MemoryPlan>, order: Order, policy: OverflowPolicy) -> Self {
        Aggregator {
            table: PartitionedHashTable::new(
                memory_plan.pool.clone(),
                memory_plan.sizes,
                LockRank::TableOverflow,
            ),
            spill_manager: RankedMutex::new(
                LockRank::SpillManager,
                SpillManager::new(memory_plan.clone(), order),
            ),
            memory_plan: memory_plan.clone(),
            policy,
        }
    }

    /// Returns an aggregator that spills runs sorted in `order`.
    pub fn with_spilling(memory_plan: &Arc<MemoryPlan>, order: Order) -> Self {
        Aggregator::new(memory_plan, order, OverflowPolicy::Spill)
    }

    /// Empties `buffer` into the table.
    pub fn add(&self, buffer: &mut PartitionBuffer) -> Result<()> {
        while !self.table.try_add(buffer)? {
            if let Some(overflow) = self.table.take_overflow() {
                self.apply_policy(overflow.tables)?;
                drop(overflow.lock);
            }
        }
        Ok(())
    }

    /// Adds `get_count(i)` to the word at `spans[i]`, through the calling thread's `combiner`.
    pub fn add_batch(
        &self,
        combiner: &mut LocalCombiner,
        text: &[u8],
        spans: &[Span],
        get_count: impl Fn(usize) -> u64,
    ) -> Result<()> {
        combiner.add(text, spans, get_count);
        if combiner.partition_buffer.is_full() {
            self.add(&mut combiner.partition_buffer)?;
        }
        Ok(())
    }

    /// Adds the remaining entries of `combiner`.
    pub fn drain_combiner(&self, mut combiner: LocalCombiner) -> Result<()> {
        loop {
            let is_empty = combiner.evict();
            self.add(&mut combiner.partition_buffer)?;
            if is_empty {
                return Ok(());
            }
        }
    }

    /// Applies the overflow policy to the current contents of the table.
    pub fn flush(&self) -> Result<()> {
        self.apply_policy(self.table.take_tables())
    }

    pub fn has_spilled(&self) -> bool {
        !self.spill_manager.lock().is_empty()
    }

    fn apply_policy(&self, tables: Vec<Table>) -> Result<()> {
        match &self.policy {
            OverflowPolicy::Spill => {
                let mut spill_manager = self.spill_manager.lock();
                spill_manager.add(tables)?;
                spill_manager.move_to_files()
            }
            OverflowPolicy::Flush { output, is_sorted } => match &mut *output.lock() {
                Some(output) => write_partial_counts(tables, *is_sorted, &self.memory_plan, output),
                None => Ok(()),
            },
        }
    }
}
