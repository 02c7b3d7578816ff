//! Translates a [`JobSpec`] into one or two Streaming jobs.

use std::path::PathBuf;

use super::distributed_cache::DistributedCacheFiles;
use super::flags::JobPaths;
use super::path::choose_intermediate_directory;
use super::splits::JobSplits;
use super::streaming_job::{JobInput, JobOutput, StreamingJob};
use super::task_flags::{Flag, TaskFlags, format_task_command};
use crate::job::{Grouping, JobSpec};
use crate::output::Format;

pub struct JobPlan {
    /// In execution order.
    pub jobs: Vec<StreamingJob>,
    /// The output of the first job, if there are two.
    pub intermediate_directory: Option<PathBuf>,
}

pub struct JobPlanner<'a> {
    pub spec: &'a JobSpec,
    pub paths: JobPaths<'a>,
    pub task_flags: &'a TaskFlags,
    pub cache: &'a DistributedCacheFiles<'a>,
    pub reducer_count: Option<u32>,
    pub splits: JobSplits,
}

impl JobPlanner<'_> {
    pub fn create_plan(&self) -> JobPlan {
        let needs_one_reducer = self.spec.needs_one_reducer();
        let writes_records = self.spec.result.format == Format::Records;
        let single_job = StreamingJob {
            input_kind: JobInput::Text {
                checks_format: !self.spec.input.force_text,
                is_grouped_by_file: self.spec.analysis.grouping == Some(Grouping::File),
            },
            input_paths: self.paths.inputs.to_vec(),
            split_strategy: self.splits.input,
            mapper_command: self.format_command("wc-map", &self.task_flags.mapper),
            is_grouped: self.spec.analysis.grouping.is_some(),
            reducer_command: self.format_reduce_command(self.task_flags.reducer.clone()),
            reducer_count: if needs_one_reducer { Some(1) } else { self.reducer_count },
            output_kind: if writes_records { JobOutput::Records } else { JobOutput::FormattedText },
            output_path: self.paths.output.into(),
        };
        if needs_one_reducer && self.reducer_count.is_some_and(|count| count > 1) {
            self.split_into_two_jobs(single_job)
        } else {
            JobPlan { jobs: vec![single_job], intermediate_directory: None }
        }
    }

    /// The first job aggregates with many reducers. The second merges their output in one.
    fn split_into_two_jobs(&self, single_job: StreamingJob) -> JobPlan {
        let directory_name = self.cache.append_run_id("wordcount-sums");
        let directory = choose_intermediate_directory(self.paths.output, &directory_name);
        let aggregate_job = StreamingJob {
            reducer_command: self.format_reduce_command(self.list_partial_result_flags()),
            reducer_count: self.reducer_count,
            output_kind: JobOutput::IntermediateCounts,
            output_path: directory.clone(),
            ..single_job.clone()
        };
        let merge_job = StreamingJob {
            input_kind: JobInput::IntermediateCounts,
            input_paths: vec![directory.clone()],
            split_strategy: self.splits.intermediate,
            mapper_command: self.format_reduce_command(Vec::new()),
            ..single_job
        };
        JobPlan { jobs: vec![aggregate_job, merge_job], intermediate_directory: Some(directory) }
    }

    /// Returns the filters that each reducer of the first job can apply. A reducer has the final
    /// count of each of its keys, so a row in the global top N is also in its reducer's top N.
    fn list_partial_result_flags(&self) -> Vec<Flag> {
        let result = &self.spec.result;
        let mut flags = Vec::new();
        if result.min_count > 1 {
            flags.push(Flag::new("min-count", Some(result.min_count)));
        }
        // `--by-count` without `--top` is represented by `u64::MAX`.
        if result.top.is_some_and(|row_count| row_count < u64::MAX) {
            flags.push(Flag::new("top", result.top));
        }
        flags
    }

    fn format_reduce_command(&self, mut flags: Vec<Flag>) -> String {
        if self.spec.analysis.grouping.is_some() {
            flags.push(Flag::new("grouped", None));
        }
        self.format_command("wc-reduce", &flags)
    }

    fn format_command(&self, program: &str, flags: &[Flag]) -> String {
        let all_flags = flags.iter().chain(&self.task_flags.common);
        format_task_command(&self.cache.append_run_id(program), all_flags)
    }
}
