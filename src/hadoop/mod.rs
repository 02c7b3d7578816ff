//! Support for running inside a Hadoop Streaming task. No other module reads Hadoop's
//! environment variables.

mod arguments;
mod batching;
mod input_file;
mod mapper_input;
mod offsets;
mod properties;
mod reporter;
mod shuffle;
mod uri;

use std::env;
use std::io::{self, Write};

use anyhow::Result;

use crate::input::{InputPolicy, Reader, StdinAdapter, Warning};
pub use arguments::{URL_ENCODED_FLAG, decode_arguments};
pub use batching::{RecordBatchReader, RecordBatchWriter, RecordLayout};
pub use input_file::{MIN_SPLIT_SIZE_PROPERTY, UNLIMITED_SPLIT_SIZE, format_input_prefix_property};
pub use mapper_input::check_encoding;
use properties::Phase;
pub use properties::RUN_ID_PREFIX;
pub use shuffle::MAP_KEY_FIELDS_PROPERTY;
use shuffle::Shuffle;
pub use uri::HadoopUri;

/// The Streaming task that started this process. Only [`Task::detect`] creates one.
#[derive(Clone, Copy)]
pub struct Task(());

impl Task {
    /// Returns `None` outside a Streaming task.
    pub fn detect() -> Option<Task> {
        properties::get_string("mapreduce.task.attempt.id").map(|_| Task(()))
    }

    /// Returns the number of virtual cores in the task's container.
    pub fn get_core_count(self) -> usize {
        let property =
            if self.is_map() { "mapreduce.map.cpu.vcores" } else { "mapreduce.reduce.cpu.vcores" };
        properties::get_u64(property).unwrap_or(1).max(1) as usize
    }

    pub fn is_map(self) -> bool {
        properties::is_map_task() == Some(true)
    }

    /// Whether the job's result is unchanged if wc-map pre-aggregates its output.
    pub fn can_combine(self) -> bool {
        self.is_map()
            && Phase::Map.runs_program("wc-map")
            && Shuffle::from_properties().allows_combining()
    }

    /// Whether this process writes record batches.
    pub fn batches_output(self) -> bool {
        self.get_batched_output_shuffle().is_some()
    }

    /// Returns the shuffle settings if this process writes record batches. A reduce task never
    /// does, because its combiner may be indistinguishable from the reducer.
    fn get_batched_output_shuffle(self) -> Option<Shuffle> {
        let shuffle = Shuffle::from_properties();
        let is_batched = self.is_map()
            && shuffle.allows_batching()
            && shuffle.reducer_count <= batching::MAX_REDUCER_COUNT;
        is_batched.then_some(shuffle)
    }

    /// Whether this process may be the job's combiner. In a reduce task, only its arguments
    /// distinguish it from the reducer.
    pub fn may_be_combiner(self) -> bool {
        if Phase::Combine.may_be_truncated() {
            return true;
        }
        let Some(combiner_command) = Phase::Combine.get_command() else { return false };
        let process_arguments =
            env::args_os().skip(1).map(|argument| argument.to_string_lossy().into_owned());
        self.is_map() || process_arguments.eq(combiner_command.into_iter().skip(1))
    }

    /// Returns the adapter that recovers the text from the output of Hadoop's record reader.
    pub fn get_mapper_adapter(self) -> StdinAdapter {
        mapper_input::adapt_stdin
    }

    /// Returns the adapter for wc-reduce. It does no format detection, because a shuffled key may
    /// resemble a BOM or a compression header.
    pub fn get_reducer_adapter(self) -> StdinAdapter {
        fn split_batches(stdin: Reader, _: InputPolicy) -> Result<Reader> {
            Ok(Box::new(RecordBatchReader::new(stdin, Shuffle::from_properties().layout)))
        }
        let reads_map_output = !self.is_map() || self.may_be_combiner();
        if reads_map_output && Shuffle::from_properties().allows_batching() {
            split_batches
        } else {
            |stdin, _| Ok(stdin)
        }
    }

    /// Wraps `stdout` in a batch writer if the job allows it. The caller must call `flush` once,
    /// after the last record.
    pub fn wrap_output(self, stdout: Box<dyn Write + Send>) -> Box<dyn Write + Send> {
        match self.get_batched_output_shuffle() {
            Some(shuffle) => Box::new(RecordBatchWriter::new(
                stdout,
                shuffle.reducer_count as usize,
                shuffle.key_field_count as usize,
            )),
            None => stdout,
        }
    }

    /// Returns the URI of this map task's input file, unless the task may have several.
    pub fn get_input_uri(self) -> Option<String> {
        input_file::get_uri()
    }

    /// Returns the unescaped group of `--group-by-file`, or an error if the task cannot
    /// identify its input file.
    pub fn resolve_input_name(self) -> Result<Vec<u8>> {
        input_file::resolve_name()
    }

    /// Fails unless this task reads exactly one file from offset 0, as `--once-per file` and
    /// n-grams within a file require.
    pub fn check_whole_file(self) -> Result<()> {
        input_file::check_whole_file(input_file::WholeFileReason::DocumentUnit)
    }

    pub fn report_mapped_words(self, word_count: u64, document_count: Option<u64>) {
        reporter::increment_counter("Words read by mappers", word_count.into());
        if let Some(document_count) = document_count {
            reporter::increment_counter("Units of --once-per", document_count.into());
        }
    }

    /// Hadoop discards the counters of a reduce-side combiner. It keeps those of a map-side
    /// combiner, which would count each word twice, so a map task reports nothing.
    pub fn report_reduced_words(self, word_count: u128, distinct_count: u64) {
        if !self.is_map() {
            reporter::increment_counter("Words seen by reducers", word_count);
            reporter::increment_counter("Distinct words", distinct_count.into());
        }
    }

    /// Increments the counter that replaces the message for `warning`.
    pub fn report_warning(self, warning: Warning) {
        reporter::increment_counter(reporter::get_counter_name(warning), 1);
    }

    /// Starts the thread that keeps Hadoop from timing out a task that is using the CPU.
    pub fn start_heartbeat(self) -> io::Result<()> {
        reporter::start_heartbeat()
    }
}
