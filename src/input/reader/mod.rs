//! Inputs that several workers read concurrently. Each worker pulls chunks from its [`ChunkReader`].
//!
//! While unopened files remain, each worker opens a different one, so compressed files are
//! decompressed in parallel. After that, workers share a file: a plain file by byte ranges, a
//! Parquet file by row ranges, and a stream by locking it to read one chunk at a time.

mod boundary;
mod chunk;
mod chunk_reader;
mod chunker;
mod claim_order;
mod content_warnings;
mod cursor;
mod file_log;
mod owned_lock;
mod queue;
mod source;
mod splits;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use anyhow::{Context as _, Result};

use super::codec::DecoderFactory;
use super::discover::{InputFileIterator, list_input_files};
use super::format::{JsonFields, ParquetFields, RecordFormat};
use super::open::InputOpener;
use super::options::{InputPurpose, Options};
use super::report::InputReport;
use crate::memory::MemoryPlan;
pub use chunk::{Chunk, Context, SplitGranularity};
pub use chunk_reader::ChunkReader;
use chunker::MAX_READS_PER_CHUNK;
use file_log::FileLog;
use queue::SourceQueue;

/// One pass over the input files. All workers share it.
pub struct Inputs {
    opener: InputOpener,
    decoder_factory: DecoderFactory,
    granularity: SplitGranularity,
    /// Whether one file is read at a time, so that sequence numbers follow the order of the text.
    pub in_order: bool,
    paths: Vec<PathBuf>,
    file_log: Option<FileLog>,
    queue: SourceQueue,
    next_sequence_number: AtomicU64,
    is_paused: AtomicBool,
    has_failed: AtomicBool,
    json_fields: Option<JsonFields>,
    parquet_fields: Option<Arc<ParquetFields>>,
}

impl Inputs {
    pub fn new(
        paths: &[PathBuf],
        opener: &InputOpener,
        granularity: SplitGranularity,
        in_order: bool,
    ) -> Result<Self> {
        let expects_results = opener.policy.options.purpose == InputPurpose::Results;
        let files = list_input_files(paths, expects_results, opener.policy.report.clone())?;
        let mut inputs = Inputs::from_files(files, opener, granularity, in_order)?;
        inputs.paths = paths.into();
        Ok(inputs)
    }

    fn from_files(
        mut files: InputFileIterator,
        opener: &InputOpener,
        granularity: SplitGranularity,
        in_order: bool,
    ) -> Result<Self> {
        let options = &opener.policy.options;
        let json_fields = match &options.records {
            Some(RecordFormat::JsonLines(fields)) => {
                Some(JsonFields::new(fields, options.group_field.as_deref())?)
            }
            _ => None,
        };
        let parquet_fields = match &options.records {
            Some(RecordFormat::Parquet(columns)) => {
                Some(ParquetFields::new(columns, options.group_field.as_deref())?)
            }
            _ => None,
        };
        let memory_plan = &opener.memory_plan;
        let max_concurrent_files = if in_order { 1 } else { memory_plan.threads };
        let first_files: Vec<_> = files.by_ref().take(max_concurrent_files).collect();
        let decoder_factory = DecoderFactory::new(memory_plan.clone(), first_files.len());
        let files = Box::new(first_files.into_iter().chain(files));
        Ok(Inputs {
            opener: opener.clone(),
            decoder_factory,
            granularity,
            in_order,
            paths: Vec::new(),
            file_log: None,
            queue: SourceQueue::new(files, in_order, granularity),
            next_sequence_number: AtomicU64::new(0),
            is_paused: AtomicBool::new(false),
            has_failed: AtomicBool::new(false),
            json_fields,
            parquet_fields,
        })
    }

    /// Creates one worker's reader.
    ///
    /// `find_boundary` returns the last offset in some text at which a chunk may end without
    /// splitting a word. The text may start and end anywhere in the input, even inside a character.
    /// In a stream, an offset that is rejected for lack of context is searched again with up to
    /// 1 KiB on either side.
    pub fn create_reader<'a>(
        &'a self,
        find_boundary: impl Fn(&[u8]) -> Option<usize> + Send + Sync + 'a,
    ) -> ChunkReader<'a> {
        ChunkReader::new(self, Arc::new(find_boundary))
    }

    /// Starts logging the opened files for [`Inputs::create_second_pass`]. Call it before any read.
    pub fn enable_second_pass(&mut self) {
        self.file_log = Some(FileLog::new(self.get_memory_plan().auxiliary_pool.limit() / 8));
    }

    /// Returns the total input size divided by the bytes read so far, or `None` if a second pass
    /// is impossible.
    pub fn estimate_growth_factor(&self) -> Option<f64> {
        let total_bytes = self.file_log.as_ref()?.get_total_bytes(&self.paths)?;
        let bytes_read = self.get_report().bytes_read.load(Relaxed);
        Some(total_bytes as f64 / bytes_read.max(1) as f64)
    }

    pub fn has_compressed_input(&self) -> bool {
        self.get_report().has_compressed_input.load(Relaxed)
    }

    /// Returns a pass over the same bytes of the same files, which reports no warnings.
    pub fn create_second_pass(&self) -> Result<Inputs> {
        let file_log = self.file_log.as_ref().context("a second pass was not enabled")?;
        let files = file_log.list_files()?;
        self.get_report().start_next_pass();
        let mut inputs = Inputs::from_files(files, &self.opener, self.granularity, self.in_order)?;
        inputs.decoder_factory = self.decoder_factory.clone();
        Ok(inputs)
    }

    /// Makes [`ChunkReader::next_chunk`] return `None` in each worker, as soon as that worker has
    /// no partly read document or split.
    pub fn pause(&self) {
        self.is_paused.store(true, Relaxed);
    }

    /// Lets new readers continue. Returns false if there was no pause, so all input has been read.
    pub fn resume(&self) -> bool {
        self.is_paused.swap(false, Relaxed)
    }

    /// Fails if no record had one of the fields. Call it after all workers have returned, and
    /// before any total is written.
    pub fn finish(&self) -> Result<()> {
        if self.should_stop(true) || self.get_options().force_text {
            return Ok(());
        }
        if let Some(fields) = &self.parquet_fields {
            fields.check_coverage()?;
        }
        self.json_fields.as_ref().map_or(Ok(()), JsonFields::check_coverage)
    }

    /// Whether a worker must stop reading. `can_pause` is false in the middle of a document or split.
    fn should_stop(&self, can_pause: bool) -> bool {
        self.has_failed.load(Relaxed) || (can_pause && self.is_paused.load(Relaxed))
    }

    fn allocate_sequence_number(&self) -> u64 {
        self.next_sequence_number.fetch_add(1, Relaxed)
    }

    /// A longer chunk is oversized.
    fn get_max_chunk_bytes(&self) -> usize {
        MAX_READS_PER_CHUNK * self.get_memory_plan().sizes.chunk
    }

    fn get_options(&self) -> &Options {
        &self.opener.policy.options
    }

    fn get_report(&self) -> &InputReport {
        &self.opener.policy.report
    }

    fn get_memory_plan(&self) -> &MemoryPlan {
        &self.opener.memory_plan
    }
}
