//! Counts no more than `--top` or `--min-count` needs, and proves that it is enough.
//!
//! Counting starts unpruned. At each checkpoint the workers pause, and the planner may start
//! pruning for the rest of the input. If no pruned bucket's bound reaches the lowest selected
//! count, the result is exact. Otherwise another pass tracks the buckets whose bounds do.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::aggregator::Aggregator;
use super::map::{ChunkSource, MapJob};
use super::spool::Spool;
use super::stats::JobStats;
use crate::aggregate::{PartitionBuffer, Table};
use crate::input::{Inputs, SplitGranularity};
use crate::output::ResultSpec;
use crate::prune::{
    BucketFilter, BucketSet, CountMinSketch, PlanStatistics, PruneLimits, PrunePlan, PrunePlanner,
    TopKStatistics,
};
use crate::runtime::threads::parallel_for_each;
use crate::sort::Order;
use crate::sort::top_k::TopKHeap;

pub struct CountedInput {
    /// Exact for every word that is selected. Others may be missing, or too low.
    pub aggregator: Arc<Aggregator>,
    pub stats: JobStats,
}

/// `is_one_file` is true if `inputs` is a single file or pipe.
pub fn count_with_pruning(
    job: &Arc<MapJob>,
    mut inputs: Inputs,
    result: ResultSpec,
    is_one_file: bool,
) -> Result<CountedInput> {
    let memory_plan = &job.memory_plan;
    let limits = PruneLimits {
        threads: memory_plan.threads,
        early_checkpoint_bytes: memory_plan.sizes.early_checkpoint,
        late_checkpoint_bytes: memory_plan.get_late_checkpoint_bytes(),
    };
    // One threshold does not hold for the top-k of every group.
    let top_k = result.top.filter(|_| !result.is_grouped);
    let mut planner = PrunePlanner::new(top_k, result.min_count, job.can_defer_analysis(), limits);
    if job.analysis.has_term_list() {
        planner.disable_pruning();
    }
    if planner.get_next_checkpoint(0).is_some() {
        inputs.enable_second_pass();
    }
    let count = PrunedCount {
        job,
        inputs: Arc::new(inputs),
        planner,
        min_count: result.min_count,
        // If a spool became full, a worker that must read a whole file could not pause. Nor could one
        // whose decoder memory other files are waiting for.
        can_spool: is_one_file && job.granularity != SplitGranularity::Files,
        aggregator: create_aggregator(job),
        stats: JobStats::default(),
    };
    count.run()
}

struct PrunedCount<'a> {
    job: &'a Arc<MapJob>,
    inputs: Arc<Inputs>,
    planner: PrunePlanner,
    min_count: u64,
    can_spool: bool,
    aggregator: Arc<Aggregator>,
    stats: JobStats,
}

/// How the input is read again.
enum Replay {
    Files,
    /// The counts up to the checkpoint, and the chunks after it.
    Spool {
        prefix: Vec<Table>,
        spool: Arc<Spool>,
    },
}

impl PrunedCount<'_> {
    fn run(mut self) -> Result<CountedInput> {
        loop {
            let checkpoint =
                self.planner.get_next_checkpoint(self.aggregator.table.inserted_bytes());
            let source = ChunkSource::Inputs { inputs: self.inputs.clone(), spool: None };
            self.stats += self.job.count_pass(source, &self.aggregator, None, checkpoint)?;
            if !self.inputs.resume() || self.try_pruning()? {
                return Ok(CountedInput { aggregator: self.aggregator, stats: self.stats });
            }
        }
    }

    /// Runs at a checkpoint. Returns true if it has counted the rest of the input.
    fn try_pruning(&mut self) -> Result<bool> {
        let statistics = PlanStatistics {
            table_bytes: self.aggregator.table.inserted_bytes(),
            word_count: self.stats.word_count as u64,
            input_growth: self.inputs.estimate_growth_factor(),
            is_input_compressed: self.inputs.has_compressed_input(),
            has_spilled: self.aggregator.has_spilled(),
            max_sketch_bytes: self.job.memory_plan.get_max_sketch_bytes(),
        };
        if statistics.input_growth.is_none() && !self.can_spool {
            self.planner.disable_pruning();
            return Ok(false);
        }
        if !self.planner.should_try_pruning(&statistics) {
            return Ok(false);
        }
        let Some(plan) = self.planner.create_plan(&statistics, self.collect_top_k_statistics()?)
        else {
            return Ok(false);
        };
        let mut spool = None;
        if statistics.input_growth.is_none() {
            let Ok(new_spool) = Spool::create(&self.job.memory_plan.pool) else {
                self.planner.disable_pruning();
                return Ok(false);
            };
            spool = Some(Arc::new(new_spool));
        }
        self.count_rest(&plan, spool)
    }

    /// Returns false if the spool became full. Counting then continues unpruned.
    fn count_rest(&mut self, plan: &PrunePlan, spool: Option<Arc<Spool>>) -> Result<bool> {
        let prefix = self.aggregator.table.take_tables();
        let sketch = Arc::new(self.create_sketch(plan, &prefix)?);
        let tracked =
            sketch.select_buckets(CountMinSketch::TRACKED, self.job.memory_plan.threads)?;
        self.restart_aggregator(&prefix, Some(&tracked))?;
        let replay = match spool.clone() {
            Some(spool) => Replay::Spool { prefix, spool },
            None => {
                drop(prefix);
                Replay::Files
            }
        };

        let source = ChunkSource::Inputs { inputs: self.inputs.clone(), spool };
        let filter = BucketFilter { tracked, sketch: Some(sketch.clone()) };
        self.stats += self.job.count_pass(source, &self.aggregator, Some(filter), None)?;
        if self.inputs.resume() {
            drop(sketch);
            self.count_again(&replay, None)?;
            self.planner.disable_pruning();
            return Ok(false);
        }
        self.stats.pruned_pass_count = 1;
        sketch.merge_stripes(self.job.memory_plan.threads)?;
        self.complete_result(&sketch, plan.bucket_count, &replay)?;
        Ok(true)
    }

    /// Takes further passes until no pruned bucket can hold a selected word.
    fn complete_result(
        &mut self,
        sketch: &CountMinSketch,
        bucket_count: usize,
        replay: &Replay,
    ) -> Result<()> {
        // No selected word has a lower count.
        let mut threshold = self.min_count.max(1);
        // The last pass tracked the buckets with at least this bound.
        let mut tracked_min_bound = CountMinSketch::TRACKED;
        loop {
            threshold = threshold.max(self.find_top_k_threshold()?).min(sketch.ceiling());
            if !sketch.has_bound_in(threshold..tracked_min_bound) {
                return Ok(());
            }
            // If the most frequent words came late, the threshold is far too low. So the second
            // pass tries only the buckets with the highest bounds.
            tracked_min_bound = match self.planner.top_k() {
                Some(top_k) if self.stats.pruned_pass_count == 1 => {
                    sketch.find_bound_of_highest((4 * top_k).max(bucket_count / 256), threshold)
                }
                _ => threshold,
            };
            let tracked = sketch.select_buckets(tracked_min_bound, self.job.memory_plan.threads)?;
            self.count_again(replay, Some(tracked))?;
            self.stats.pruned_pass_count += 1;
        }
    }

    /// Replaces the counts with those of the `tracked` buckets, or of all words, in the input so far.
    fn count_again(&mut self, replay: &Replay, tracked: Option<BucketSet>) -> Result<()> {
        let source = match replay {
            Replay::Files => {
                self.restart_aggregator(&[], None)?;
                ChunkSource::Inputs {
                    inputs: Arc::new(self.inputs.create_second_pass()?),
                    spool: None,
                }
            }
            Replay::Spool { prefix, spool } => {
                self.restart_aggregator(prefix, tracked.as_ref())?;
                ChunkSource::Spool { spool: spool.clone(), next_stream_index: 0.into() }
            }
        };
        let filter = tracked.map(|tracked| BucketFilter { tracked, sketch: None });
        self.job.count_pass(source, &self.aggregator, filter, None)?;
        Ok(())
    }

    /// Replaces the aggregator with one that holds the words of `tables` that are in `tracked`.
    fn restart_aggregator(&mut self, tables: &[Table], tracked: Option<&BucketSet>) -> Result<()> {
        self.aggregator = create_aggregator(self.job);
        let aggregator = &self.aggregator;
        parallel_for_each(aggregator.memory_plan.threads, tables.iter(), |queue| {
            let mut buffer = PartitionBuffer::new(aggregator.memory_plan.sizes);
            for record in queue.flat_map(Table::records) {
                if tracked.is_none_or(|tracked| {
                    tracked.is_tracked(tracked.find_bucket(record.word.bytes()))
                }) {
                    buffer.push(record.word, record.count);
                }
                if buffer.is_full() {
                    aggregator.add(&mut buffer)?;
                }
            }
            aggregator.add(&mut buffer)
        })
    }

    /// Returns a sketch of `tables`, in which the buckets of the plan's candidates are tracked.
    fn create_sketch(&self, plan: &PrunePlan, tables: &[Table]) -> Result<CountMinSketch> {
        let reservation = self.job.memory_plan.pool.create_reservation("count-min sketch");
        let sketch = CountMinSketch::new(plan.bucket_count, plan.layout, reservation);
        let buckets = BucketSet::new(plan.bucket_count);
        parallel_for_each(self.job.memory_plan.threads, tables.iter(), |queue| {
            for record in queue.flat_map(Table::records) {
                let bucket = buckets.find_bucket(record.word.bytes());
                if record.count >= plan.tracked_min_count {
                    sketch.mark_tracked(bucket);
                } else {
                    sketch.add(bucket, record.count);
                }
            }
            Ok(())
        })?;
        Ok(sketch)
    }

    fn collect_top_k_statistics(&self) -> Result<TopKStatistics> {
        if self.planner.top_k().is_none() {
            return Ok(TopKStatistics::default());
        }
        let statistics =
            TopKStatistics { threshold: self.find_top_k_threshold()?, candidate_count: 0 };
        let min_count = statistics.get_candidate_min_count();
        let candidate_count = AtomicUsize::new(0);
        self.aggregator.table.for_each_table(self.job.memory_plan.threads, |table| {
            candidate_count.fetch_add(
                table.records().filter(|record| record.count >= min_count).count(),
                Relaxed,
            );
        })?;
        Ok(TopKStatistics { candidate_count: candidate_count.into_inner(), ..statistics })
    }

    /// The k-th highest count in the hash table, or 0. That of the whole result is no lower.
    fn find_top_k_threshold(&self) -> Result<u64> {
        let Some(top_k) = self.planner.top_k() else {
            return Ok(0);
        };
        let merged_heap = Mutex::new(TopKHeap::new(top_k));
        self.aggregator.table.for_each_table(self.job.memory_plan.threads, |table| {
            let mut heap = TopKHeap::new(top_k);
            for record in table.records() {
                heap.push(record.count);
            }
            merged_heap.lock().unwrap().merge(heap);
        })?;
        Ok(merged_heap.into_inner().unwrap().threshold())
    }
}

fn create_aggregator(job: &MapJob) -> Arc<Aggregator> {
    Arc::new(Aggregator::with_spilling(&job.memory_plan, Order::Word))
}
