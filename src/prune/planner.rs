//! Whether pruning is cheaper, and the size of its sketch. These are estimates from the counts so
//! far, and none of them changes a result.

use super::sketch::SketchLayout;

/// A larger top-k costs about as much as the whole count.
const MAX_TOP_K: u64 = 1 << 20;
/// The lowest selected count should be this many times the bound of an average bucket.
const BOUND_MARGIN: f64 = 4.0;
/// The ratio of total to consumed input that is assumed for a pipe.
const ASSUMED_GROWTH: f64 = 16.0;
/// With less input left than this ratio implies, pruning saves too little.
const MIN_GROWTH: f64 = 1.5;

/// The job's resources, as far as they concern pruning.
#[derive(Clone, Copy)]
pub struct PruneLimits {
    pub threads: usize,
    /// Table size in bytes at which the planner first tries pruning to save time.
    pub early_checkpoint_bytes: usize,
    /// Table size in bytes at which the planner tries pruning to avoid a spill.
    pub late_checkpoint_bytes: usize,
}

/// The state of a job at a checkpoint.
#[derive(Clone, Copy)]
pub struct PlanStatistics {
    pub table_bytes: usize,
    pub word_count: u64,
    /// The ratio of total to consumed input. `None` for input that must be spooled to be read again.
    pub input_growth: Option<f64>,
    pub is_input_compressed: bool,
    pub has_spilled: bool,
    pub max_sketch_bytes: usize,
}

/// What takes a scan of the tables to find. All zero without a top-k.
#[derive(Clone, Copy, Default)]
pub struct TopKStatistics {
    /// The k-th highest count so far.
    pub threshold: u64,
    /// How many keys have a count of at least `get_candidate_min_count`.
    pub candidate_count: usize,
}

impl TopKStatistics {
    /// The count from which a key is likely enough to reach the top-k to be tracked.
    pub fn get_candidate_min_count(&self) -> u64 {
        // A key that occurs in bursts may be far rarer in the sample than in the whole input.
        (self.threshold / 8).max((self.threshold / 4).clamp(2, 4))
    }
}

#[derive(Debug, PartialEq)]
pub struct PrunePlan {
    /// A multiple of 64.
    pub bucket_count: usize,
    pub layout: SketchLayout,
    /// The buckets of keys with at least this count are tracked in the first pass.
    pub tracked_min_count: u64,
}

pub struct PrunePlanner {
    top_k: Option<usize>,
    min_count: u64,
    limits: PruneLimits,
    /// Whether pruning costs so much time that it is used only to avoid a spill.
    is_expensive: bool,
    is_pruning_disabled: bool,
}

impl PrunePlanner {
    /// `is_analysis_deferred` is true if the unpruned job analyzes each distinct token only once.
    pub fn new(
        top_k: Option<u64>,
        min_count: u64,
        is_analysis_deferred: bool,
        limits: PruneLimits,
    ) -> Self {
        let top_k = top_k.filter(|&top_k| top_k <= MAX_TOP_K).map(|top_k| top_k as usize);
        PrunePlanner {
            top_k,
            min_count,
            limits,
            is_expensive: top_k.is_none() || is_analysis_deferred,
            is_pruning_disabled: top_k.is_none() && min_count < 2,
        }
    }

    pub fn top_k(&self) -> Option<usize> {
        self.top_k
    }

    pub fn disable_pruning(&mut self) {
        self.is_pruning_disabled = true;
    }

    /// The table size of the first checkpoint above `table_bytes`, if there is one.
    pub fn get_next_checkpoint(&self, table_bytes: usize) -> Option<usize> {
        if self.is_pruning_disabled {
            return None;
        }
        let early = self.limits.early_checkpoint_bytes;
        let late = self.limits.late_checkpoint_bytes;
        let early_checkpoints =
            [early, 4 * early].into_iter().filter(|&bytes| bytes < late && !self.is_expensive);
        early_checkpoints.chain([late, late + late / 2]).find(|&bytes| bytes > table_bytes)
    }

    /// The first step at a checkpoint: whether pruning would save time or a spill.
    pub fn should_try_pruning(&mut self, statistics: &PlanStatistics) -> bool {
        if statistics.has_spilled
            || statistics.input_growth.is_some_and(|growth| growth < MIN_GROWTH)
        {
            self.is_pruning_disabled = true;
            return false;
        }
        // A spool holds decompressed text, so only files are decompressed again.
        self.is_expensive |= statistics.is_input_compressed && statistics.input_growth.is_some();
        // Where most words are repeats, the local combiners are as fast as the filter.
        let saves_time = !self.is_expensive
            && statistics.table_bytes as f64 > 3.0 * statistics.word_count as f64;
        saves_time || self.expects_spill(statistics)
    }

    /// The second step. `None` if no sketch that fits is likely to prove the result.
    pub fn create_plan(
        &self,
        statistics: &PlanStatistics,
        top_k: TopKStatistics,
    ) -> Option<PrunePlan> {
        let growth = statistics.input_growth.unwrap_or(ASSUMED_GROWTH);
        let word_count = statistics.word_count as f64;
        // The lowest selected count, scaled to the input so far. A count of one says nothing about a key's share.
        let threshold_by_rank = top_k.threshold.saturating_sub(1) as f64;
        let threshold_by_count = self.min_count as f64 / growth;
        let is_rank_decisive = threshold_by_rank > threshold_by_count;
        if !is_rank_decisive && !(self.expects_spill(statistics) && self.min_count >= 2) {
            return None;
        }

        let ceiling = u8::try_from(self.min_count).ok().filter(|_| !is_rank_decisive);
        let get_layout = |stripe_count| match ceiling {
            Some(ceiling) => SketchLayout::Saturating { ceiling },
            None => SketchLayout::Striped { stripe_count },
        };
        let get_max_buckets = |stripe_count| {
            (statistics.max_sketch_bytes / get_layout(stripe_count).bytes_per_bucket()) as f64
        };
        let required_buckets =
            BOUND_MARGIN * word_count / threshold_by_rank.max(threshold_by_count);
        if required_buckets > 2.0 * get_max_buckets(1) {
            return None;
        }

        // A tracked bucket passes all its keys, so each should have few.
        let candidate_count = if is_rank_decisive { top_k.candidate_count } else { 0 };
        let mut preferred_buckets =
            required_buckets.max(64.0 * candidate_count as f64).max(word_count * growth / 256.0);
        if !is_rank_decisive && statistics.input_growth.is_none() {
            preferred_buckets = f64::INFINITY;
        }
        // Threads share stripes rather than have too few buckets.
        let max_buckets =
            get_max_buckets(self.limits.threads).max(required_buckets.min(get_max_buckets(1)));
        let bucket_count =
            (preferred_buckets.min(max_buckets) as usize).max(1).next_multiple_of(64);
        if candidate_count > bucket_count / 4 {
            return None;
        }
        let spare_bytes =
            (statistics.max_sketch_bytes / bucket_count).saturating_sub(size_of::<u32>());
        Some(PrunePlan {
            bucket_count,
            layout: get_layout(spare_bytes.clamp(1, self.limits.threads)),
            tracked_min_count: if is_rank_decisive {
                top_k.get_candidate_min_count()
            } else {
                u64::MAX
            },
        })
    }

    fn expects_spill(&self, statistics: &PlanStatistics) -> bool {
        let late = self.limits.late_checkpoint_bytes;
        // New keys become rarer, so the tables end up smaller than this projection.
        let projected_bytes =
            statistics.table_bytes as f64 * statistics.input_growth.unwrap_or(ASSUMED_GROWTH);
        statistics.table_bytes >= late && projected_bytes > 6.0 * late as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: usize = 1 << 20;
    /// Nearly every key is new, and most of the input is yet to come.
    const STATISTICS: PlanStatistics = PlanStatistics {
        table_bytes: 12 * MIB,
        word_count: 400_000,
        input_growth: Some(100.0),
        is_input_compressed: false,
        has_spilled: false,
        max_sketch_bytes: 64 * MIB,
    };
    const TOP_K: TopKStatistics = TopKStatistics { threshold: 20, candidate_count: 1000 };

    fn create_planner(top_k: Option<u64>, min_count: u64, threads: usize) -> PrunePlanner {
        let limits = PruneLimits {
            threads,
            early_checkpoint_bytes: 12 * MIB,
            late_checkpoint_bytes: 256 * MIB,
        };
        PrunePlanner::new(top_k, min_count, false, limits)
    }

    #[test]
    fn only_a_top_k_has_early_checkpoints() {
        assert_eq!(create_planner(Some(10), 0, 2).get_next_checkpoint(0), Some(12 * MIB));
        assert_eq!(create_planner(Some(10), 0, 2).get_next_checkpoint(13 * MIB), Some(48 * MIB));
        assert_eq!(create_planner(None, 5, 2).get_next_checkpoint(0), Some(256 * MIB));
        assert_eq!(create_planner(None, 5, 2).get_next_checkpoint(400 * MIB), None);
        assert_eq!(create_planner(Some(u64::MAX), 1, 2).get_next_checkpoint(0), None);
    }

    #[test]
    fn a_spill_or_nearly_consumed_input_disables_pruning() {
        for statistics in [
            PlanStatistics { has_spilled: true, ..STATISTICS },
            PlanStatistics { input_growth: Some(1.2), ..STATISTICS },
        ] {
            let mut planner = create_planner(Some(10), 0, 2);
            assert!(!planner.should_try_pruning(&statistics));
            assert_eq!(planner.get_next_checkpoint(0), None);
        }
    }

    #[test]
    fn repetitive_or_compressed_files_are_pruned_only_to_avoid_a_spill() {
        assert!(create_planner(Some(10), 0, 2).should_try_pruning(&STATISTICS));
        for early in [
            PlanStatistics { word_count: 200_000_000, ..STATISTICS },
            PlanStatistics { is_input_compressed: true, ..STATISTICS },
        ] {
            let mut planner = create_planner(Some(10), 0, 2);
            assert!(!planner.should_try_pruning(&early));
            assert!(
                planner.should_try_pruning(&PlanStatistics { table_bytes: 256 * MIB, ..early })
            );
        }
    }

    #[test]
    fn a_pipe_is_pruned() {
        let statistics =
            PlanStatistics { input_growth: None, is_input_compressed: true, ..STATISTICS };
        let mut planner = create_planner(Some(10), 0, 2);
        assert!(planner.should_try_pruning(&statistics));
        assert_eq!(planner.create_plan(&statistics, TOP_K).unwrap().tracked_min_count, 4);
    }

    #[test]
    fn more_threads_share_stripes_and_never_disable_pruning() {
        let statistics = PlanStatistics { max_sketch_bytes: MIB, ..STATISTICS };
        for threads in [1, 2, 64, 1024] {
            let plan =
                create_planner(Some(10), 0, threads).create_plan(&statistics, TOP_K).unwrap();
            assert!(plan.bucket_count >= 4 * 400_000 / 19);
            assert!(plan.bucket_count * plan.layout.bytes_per_bucket() <= MIB + 64 * 6);
        }
    }

    #[test]
    fn a_top_k_of_unique_keys_has_no_plan() {
        let top_k = TopKStatistics { threshold: 1, candidate_count: 0 };
        assert_eq!(create_planner(Some(10), 0, 2).create_plan(&STATISTICS, top_k), None);
    }

    #[test]
    fn a_small_min_count_takes_one_byte_for_each_bucket() {
        let statistics = PlanStatistics { table_bytes: 256 * MIB, ..STATISTICS };
        let get_layout = |min_count| {
            create_planner(None, min_count, 2)
                .create_plan(&statistics, TopKStatistics::default())
                .unwrap()
                .layout
        };
        assert_eq!(get_layout(255), SketchLayout::Saturating { ceiling: 255 });
        assert_eq!(get_layout(256), SketchLayout::Striped { stripe_count: 2 });
    }
}
