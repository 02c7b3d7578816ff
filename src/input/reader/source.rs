//! The state of one input file that all its workers share.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, ensure};

use super::Inputs;
use super::chunk::SplitGranularity;
use super::chunker::Chunker;
use super::owned_lock::OwnedLock;
use super::splits::FileSplits;
use crate::input::Reader;
use crate::input::discover::InputFile;
use crate::input::discover::path::get_display_name;
use crate::input::format::{CsvLayout, ParquetFields, ParquetFile, RecordFormat, read_csv_header};
use crate::input::open::OpenedFile;
use crate::input::report::{InputReport, Warning};
use crate::input::snapshot::SnapshotFile;

pub struct Source {
    pub file: InputFile,
    /// The file's name in messages.
    pub name: String,
    /// The file's index in input order.
    pub index: usize,
    /// Initialized by the first worker. `None` if the file is skipped or could not be opened.
    content: OnceLock<Option<SplitSource>>,
    is_exhausted: AtomicBool,
    /// A bit for each [`Warning`] that has been reported for this file.
    reported_warnings: AtomicU32,
}

/// An open file, in the form in which it is divided between workers.
pub enum SplitSource {
    Stream(Arc<SharedStream>),
    ByteRanges(Arc<FileSplits>),
    Parquet {
        file: Arc<ParquetFile>,
        /// Held throughout by a worker that must read the whole file.
        exclusive_lock: Arc<OwnedLock<()>>,
    },
}

pub struct SharedStream {
    /// The stream lock. The value is `None` after the end of the stream or a read error.
    pub state: Arc<OwnedLock<Option<StreamState>>>,
    pub csv_layout: Option<CsvLayout>,
    pub is_transcoded: bool,
    /// False if other workers may be waiting for its decoder permit, since those could not pause.
    pub can_pause: bool,
}

pub struct StreamState {
    pub chunker: Chunker<Reader>,
    /// The lines before the next chunk. They are counted only where errors name a line.
    pub line_count: u64,
    pub next_chunk_index: u64,
}

impl SharedStream {
    fn open(inputs: &Inputs, opened: OpenedFile) -> Result<Self> {
        let options = inputs.get_options();
        let mut line_count = 0;
        let mut csv_layout = None;
        let chunker = if let Some(RecordFormat::Csv(columns)) = &options.records {
            let header = read_csv_header(opened.reader, columns, options.group_field.as_deref())?;
            inputs.get_report().bytes_decompressed.fetch_add(header.byte_count, Relaxed);
            line_count = header.line_count;
            let layout = csv_layout.insert(header.layout);
            Chunker::for_csv(header.data_rows, layout.delimiter)
        } else {
            Chunker::new(opened.reader)
        };
        Ok(SharedStream {
            state: OwnedLock::new(Some(StreamState { chunker, line_count, next_chunk_index: 0 })),
            csv_layout,
            is_transcoded: opened.is_transcoded,
            can_pause: inputs.decoder_factory.get_file_count() == 1 || !opened.uses_decoder_permit,
        })
    }
}

impl Source {
    pub fn new(file: InputFile, index: usize) -> Self {
        Source {
            name: get_display_name(&file.path),
            file,
            index,
            content: OnceLock::new(),
            is_exhausted: AtomicBool::new(false),
            reported_warnings: AtomicU32::new(0),
        }
    }

    /// Opens the file on the first call. Only that caller gets an error; the others get `None`.
    pub fn get_or_open(&self, inputs: &Inputs) -> Result<Option<&SplitSource>> {
        let mut result = Ok(());
        let content = self.content.get_or_init(|| {
            self.open(inputs).unwrap_or_else(|error| {
                result = Err(error.context(self.name.clone()));
                None
            })
        });
        result.map(|()| content.as_ref())
    }

    /// Whether nothing is left for another worker.
    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted.load(Relaxed)
    }

    /// Returns true to the first caller.
    pub fn mark_exhausted(&self) -> bool {
        !self.is_exhausted.swap(true, Relaxed)
    }

    pub fn is_transcoded(&self) -> bool {
        matches!(self.content.get(), Some(Some(SplitSource::Stream(stream))) if stream.is_transcoded)
    }

    /// Reports `warning` at most once for this file. After that, `is_triggered` is not evaluated.
    pub fn warn_if(&self, report: &InputReport, warning: Warning, is_triggered: impl Fn() -> bool) {
        let bit = 1 << warning as u32;
        if report.are_warnings_enabled()
            && self.reported_warnings.load(Relaxed) & bit == 0
            && is_triggered()
            && self.reported_warnings.fetch_or(bit, Relaxed) & bit == 0
        {
            report.add_warning(warning, &self.name);
        }
    }

    fn open(&self, inputs: &Inputs) -> Result<Option<SplitSource>> {
        let opened =
            inputs.opener.open_input(&self.file, &inputs.decoder_factory, inputs.in_order)?;
        let Some(opened) = opened else {
            return Ok(None);
        };
        if let Some(file_log) = &inputs.file_log
            && !opened.is_empty
        {
            file_log
                .add_file(&self.file, opened.snapshot.as_ref().map(|file| file.get_fingerprint()));
        }
        // Random access requires that the stored bytes are the text.
        let plain_file =
            opened.snapshot.clone().filter(|_| !opened.is_transcoded && !opened.is_compressed);
        let records = &inputs.get_options().records;
        if let Some(fields) = &inputs.parquet_fields {
            return self.open_parquet(inputs, plain_file, fields).map(Some);
        }

        if let Some(file) = plain_file
            && records.as_ref().is_none_or(RecordFormat::is_splittable_at_lines)
            && !inputs.in_order
            && !matches!(inputs.granularity, SplitGranularity::Sequence | SplitGranularity::Files)
        {
            let chunk_size = inputs.get_memory_plan().sizes.chunk;
            if let Some(splits) = FileSplits::new(file, chunk_size, inputs.file_log.is_some()) {
                return Ok(Some(SplitSource::ByteRanges(Arc::new(splits))));
            }
        }
        Ok(Some(SplitSource::Stream(Arc::new(SharedStream::open(inputs, opened)?))))
    }

    fn open_parquet(
        &self,
        inputs: &Inputs,
        plain_file: Option<Arc<SnapshotFile>>,
        fields: &Arc<ParquetFields>,
    ) -> Result<SplitSource> {
        let file = plain_file.context(
            "is not a plain Parquet file; --parquet-column cannot read a pipe, a compressed file \
             or an empty file",
        )?;
        let mut magic = [0; 4];
        file.read_at(&mut magic, 0)?;
        ensure!(
            magic == *b"PAR1",
            "is not a Parquet file, so --parquet-column cannot read it; specify only Parquet files"
        );
        inputs.get_report().has_compressed_input.store(true, Relaxed);
        let memory_plan = inputs.get_memory_plan();
        let file = ParquetFile::open(
            file,
            &self.file.path,
            fields,
            inputs.get_max_chunk_bytes(),
            memory_plan,
        )?;
        Ok(SplitSource::Parquet { file: Arc::new(file), exclusive_lock: OwnedLock::new(()) })
    }
}
