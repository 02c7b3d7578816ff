//! Decides whether the job's shuffle allows map-side combining and record batching.
//!
//! The decision depends only on job properties, which are the same in every task, so the writers
//! and the readers of batches agree.

use super::batching::RecordLayout;
use super::properties::{self, Phase, has_default_value};

/// The number of leading fields that Hadoop partitions and sorts map output by.
pub const MAP_KEY_FIELDS_PROPERTY: &str = "stream.num.map.output.key.fields";

/// Properties that replace the default partitioner or a default comparator.
const CUSTOM_CLASS_PROPERTIES: [&str; 4] = [
    "mapreduce.job.partitioner.class",
    "mapreduce.job.output.key.comparator.class",
    "mapreduce.job.output.group.comparator.class",
    "mapreduce.job.combiner.group.comparator.class",
];

const HASH_PARTITIONER: &str = "org.apache.hadoop.mapred.lib.HashPartitioner";

pub struct Shuffle {
    pub reducer_count: u64,
    /// The layout of the records that the mapper writes.
    pub layout: RecordLayout,
    /// The value of [`MAP_KEY_FIELDS_PROPERTY`], or 0 if it is not a number.
    pub key_field_count: u64,
}

impl Shuffle {
    pub fn from_properties() -> Shuffle {
        Shuffle {
            reducer_count: properties::get_u64("mapreduce.job.reduces").unwrap_or(0),
            layout: get_record_layout(Phase::Map),
            key_field_count: get_key_field_count(Phase::Map),
        }
    }

    /// Whether every record reaches wc-reduce unmodified, under a key that excludes its count.
    pub fn allows_combining(&self) -> bool {
        let is_combiner_compatible = match Phase::Combine.get_command() {
            Some(_) => Phase::Combine.runs_program("wc-reduce"),
            None => !properties::is_set("mapred.combiner.class"),
        };
        self.reducer_count > 0
            && Phase::Reduce.runs_program("wc-reduce")
            && is_combiner_compatible
            && !properties::is_set("mapreduce.job.combine.class")
            && self.preserves_records(Phase::Map)
            && has_default_value("stream.reduce.input.field.separator", "\t")
    }

    /// Whether one line may hold several records for the same reducer. Hadoop must use the key
    /// only to partition and sort: a custom comparator could replace a line's key with another's.
    pub fn allows_batching(&self) -> bool {
        let has_combiner = Phase::Combine.get_command().is_some();
        self.allows_combining()
            && (Phase::Map.runs_program("wc-map") || Phase::Map.runs_program("wc-reduce"))
            && !Phase::Map.has_flag("--no-combine")
            && has_default_value("mapred.partitioner.class", HASH_PARTITIONER)
            && !CUSTOM_CLASS_PROPERTIES.into_iter().any(properties::is_set)
            && has_default_value("stream.reduce.input", "text")
            && self.is_layout_of(Phase::Map)
            && self.is_layout_of(Phase::Reduce)
            // Streaming parses a combiner's output with the settings of the reduce phase.
            && (!has_combiner
                || (self.is_layout_of(Phase::Combine) && self.preserves_records(Phase::Reduce)))
    }

    /// Whether `phase` certainly uses the mapper's record layout. Splitting a batch with another
    /// layout could turn a usage error into wrong counts.
    fn is_layout_of(&self, phase: Phase) -> bool {
        !phase.may_be_truncated() && get_record_layout(phase) == self.layout
    }

    /// Whether Streaming splits the output lines of `phase` at a TAB before the count.
    fn preserves_records(&self, phase: Phase) -> bool {
        let phase_name = phase.get_name();
        has_default_value(&format!("stream.{phase_name}.output"), "text")
            && has_default_value(&format!("stream.{phase_name}.output.field.separator"), "\t")
            && (1..self.layout.get_field_count()).contains(&get_key_field_count(phase))
    }
}

fn get_record_layout(phase: Phase) -> RecordLayout {
    let group_flags = ["--group-by", "--group-by-file", "--grouped"];
    if group_flags.into_iter().any(|flag| phase.has_flag(flag)) {
        RecordLayout::Grouped
    } else {
        RecordLayout::Ungrouped
    }
}

fn get_key_field_count(phase: Phase) -> u64 {
    let property = format!("stream.num.{}.output.key.fields", phase.get_name());
    match properties::get_string(&property) {
        Some(value) => value.trim().parse().unwrap_or(0),
        None => 1,
    }
}
