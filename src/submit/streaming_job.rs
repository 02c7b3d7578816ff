//! The `hadoop` arguments of one Streaming job.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::SubmitCommand;
use super::flags::{Property, REDUCER_COUNT_PROPERTY};
use super::path::{format_operand, get_literal_prefix, split_input_lists};
use super::splits::SplitStrategy;
use crate::hadoop::{
    MAP_KEY_FIELDS_PROPERTY, MIN_SPLIT_SIZE_PROPERTY, format_input_prefix_property,
};

const TRUNCATE_LIMIT_PROPERTY: &str = "stream.jobconf.truncate.limit";
/// The programs read the job's configuration from its properties, so a lower limit is ignored.
const MIN_TRUNCATE_LIMIT: u32 = 1024;

/// The user's `-D` overrides these.
const DEFAULT_PROPERTIES: [&str; 4] = [
    "mapreduce.job.name=wordcount",
    "mapreduce.input.fileinputformat.input.dir.recursive=true",
    "mapreduce.input.fileinputformat.split.maxsize=268435456",
    // Each property becomes an environment variable, and `execve` rejects one over 128 KiB.
    "stream.jobconf.truncate.limit=65536",
];

/// Prefixes of the properties that describe the user's input, and not intermediate counts.
const INPUT_PROPERTY_PREFIXES: [&str; 4] = [
    "textinputformat.",
    "stream.map.input.",
    "mapreduce.input.linerecordreader.",
    "mapreduce.input.pathFilter.",
];

#[derive(Clone, Copy, PartialEq)]
pub enum JobInput {
    /// The user's files. With `checks_format`, wc-map rejects those that are not text.
    Text { checks_format: bool, is_grouped_by_file: bool },
    /// The output of the first job.
    IntermediateCounts,
}

#[derive(Clone, Copy, PartialEq)]
pub enum JobOutput {
    /// The input of the second job.
    IntermediateCounts,
    /// The result as TAB-separated records.
    Records,
    /// The result as CSV or a chart.
    FormattedText,
}

#[derive(Clone)]
pub struct StreamingJob {
    pub input_kind: JobInput,
    pub input_paths: Vec<PathBuf>,
    pub split_strategy: SplitStrategy,
    pub mapper_command: String,
    pub is_grouped: bool,
    pub reducer_command: String,
    /// `None` selects the site's default.
    pub reducer_count: Option<u32>,
    pub output_kind: JobOutput,
    pub output_path: PathBuf,
}

impl StreamingJob {
    /// `cache_uris` is the value of `-files`.
    pub fn build_arguments(
        &self,
        command: &SubmitCommand,
        streaming_jar: &Path,
        cache_uris: &str,
    ) -> Vec<OsString> {
        let mut arguments = vec!["jar".into(), streaming_jar.into()];
        let mut add_option = |name: &str, value: OsString| arguments.extend([name.into(), value]);
        for property in self.list_properties(command) {
            add_option("-D", property.into());
        }
        add_option("-files", cache_uris.into());
        if self.split_strategy == SplitStrategy::Combined {
            add_option(
                "-inputformat",
                "org.apache.hadoop.mapred.lib.CombineTextInputFormat".into(),
            );
        }
        for input_path in &self.input_paths {
            add_option("-input", format_operand(input_path));
        }
        add_option("-output", format_operand(&self.output_path));
        add_option("-mapper", self.mapper_command.as_str().into());
        add_option("-reducer", self.reducer_command.as_str().into());
        arguments
    }

    /// Returns `NAME=VALUE` strings. A later value overrides an earlier one.
    fn list_properties(&self, command: &SubmitCommand) -> Vec<String> {
        let mut properties = DEFAULT_PROPERTIES.map(String::from).to_vec();
        // wc-map needs line offsets only to find the start of each file for format detection.
        // With a custom record delimiter, they would be indistinguishable from text.
        let needs_offsets = matches!(self.input_kind, JobInput::Text { checks_format: true, .. })
            && command.get_property("textinputformat.record.delimiter").is_none();
        if !needs_offsets {
            properties.push("stream.map.input.ignoreKey=true".into());
        }
        if self.is_grouped {
            // Partitioning by group and word spreads a large group over the reducers.
            properties.push(format!("{MAP_KEY_FIELDS_PROPERTY}=2"));
        }
        for property in &command.properties {
            if self.accepts_user_property(property) {
                properties.push(format!("{}={}", property.name, property.value));
            }
        }
        self.append_required_properties(command, &mut properties);
        properties
    }

    fn accepts_user_property(&self, Property { name, value }: &Property) -> bool {
        match name.as_str() {
            REDUCER_COUNT_PROPERTY => false,
            MIN_SPLIT_SIZE_PROPERTY => self.get_min_split_size() == 0,
            TRUNCATE_LIMIT_PROPERTY => {
                !value.trim().parse().is_ok_and(|limit: u32| limit < MIN_TRUNCATE_LIMIT)
            }
            "mapreduce.output.textoutputformat.separator" => {
                self.output_kind != JobOutput::IntermediateCounts
            }
            _ if INPUT_PROPERTY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => {
                self.input_kind != JobInput::IntermediateCounts
            }
            _ => true,
        }
    }

    fn get_min_split_size(&self) -> u64 {
        match self.split_strategy {
            SplitStrategy::Combined => 0,
            SplitStrategy::SingleFile { min_split_size } => min_split_size,
        }
    }

    /// Appends the properties that a correct result depends on.
    fn append_required_properties(&self, command: &SubmitCommand, properties: &mut Vec<String>) {
        if self.get_min_split_size() > 0 {
            let requested_size = command.get_property(MIN_SPLIT_SIZE_PROPERTY);
            let requested_size = requested_size.and_then(|size| size.trim().parse().ok());
            let size = self.get_min_split_size().max(requested_size.unwrap_or(0));
            properties.push(format!("{MIN_SPLIT_SIZE_PROPERTY}={size}"));
        }
        if let JobInput::Text { is_grouped_by_file: true, .. } = self.input_kind {
            let globs = split_input_lists(&self.input_paths);
            let mut prefixes: Vec<_> = globs.into_iter().map(get_literal_prefix).collect();
            prefixes.sort_unstable();
            prefixes.dedup();
            for (index, prefix) in prefixes.into_iter().enumerate() {
                properties.push(format_input_prefix_property(index, prefix));
            }
        }
        if let Some(reducer_count) = self.reducer_count {
            properties.push(format!("{REDUCER_COUNT_PROPERTY}={reducer_count}"));
        }
        if self.output_kind == JobOutput::FormattedText {
            // Otherwise Streaming appends a TAB to each line that has none.
            properties.push("stream.reduce.output=keyonlytext".into());
        }
    }
}
