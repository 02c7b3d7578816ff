//! What all passes of a map job share.

use std::sync::Arc;

use crate::analyze::{AnalysisPlan, NgramContextExchange};
use crate::input::SplitGranularity;
use crate::memory::{DeduplicationMemory, MemoryPlan};

/// Where the group of a key comes from.
pub enum GroupSource {
    Records,
    /// The path of the chunk's file. A Hadoop task knows which file its stdin is.
    Path {
        stdin_name: Option<Vec<u8>>,
    },
}

pub struct MapJob {
    pub analysis: AnalysisPlan,
    pub granularity: SplitGranularity,
    pub memory_plan: Arc<MemoryPlan>,
    pub(super) group_source: Option<GroupSource>,
    pub(super) context_exchange: NgramContextExchange,
    /// Present under `--once-per`.
    pub(super) deduplication_memory: Option<DeduplicationMemory>,
}

impl MapJob {
    pub fn new(
        analysis: AnalysisPlan,
        has_records: bool,
        group_source: Option<GroupSource>,
        memory_plan: Arc<MemoryPlan>,
    ) -> Self {
        let documents = analysis.documents;
        let granularity =
            match documents.get_split_granularity(analysis.get_max_phrase_words(), has_records) {
                SplitGranularity::Sequence if analysis.are_words_dense() => {
                    SplitGranularity::WordsWithContext
                }
                granularity => granularity,
            };
        MapJob {
            granularity,
            analysis,
            group_source,
            context_exchange: NgramContextExchange::default(),
            deduplication_memory: documents
                .once_per
                .map(|_| memory_plan.reserve_deduplication_memory()),
            memory_plan,
        }
    }

    /// Whether unresolved tokens can be analyzed after they are counted, as nothing needs their
    /// words earlier.
    pub fn can_defer_analysis(&self) -> bool {
        self.analysis.are_keys_words()
            && self.analysis.documents.once_per.is_none()
            && self.group_source.is_none()
            && !self.analysis.scan_plan.token_analyzer.is_identity()
    }
}
