//! One worker's reader, which decodes the splits that the worker claims into batches of records.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, ensure};

use super::assembler::RecordAssembler;
use super::batch_buffer::BatchBuffer;
use super::error::{DAMAGED_FILE_MESSAGE, diagnose_error};
use super::file::{ParquetFile, ParquetSplit, SharedPageTables};
use crate::input::format::batch::RecordBatch;
use crate::memory::DecoderPermit;
use crate::runtime::cleanup::with_panic_context;

/// The row group that the cursors are in.
struct OpenRowGroup {
    index: usize,
    row_count: usize,
    /// Keeps the tables available to the other workers.
    _page_tables: Arc<SharedPageTables>,
}

pub struct ParquetBatchReader {
    file: Arc<ParquetFile>,
    /// The `parquet` crate panics on some damaged input, or requests any amount of memory.
    panic_context: Rc<str>,
    /// A split whose decoding has not started.
    pending_split: Option<ParquetSplit>,
    row_group: Option<OpenRowGroup>,
    /// The rows of the current split that have not been read. The cursors are at its start.
    unread_rows: Range<usize>,
    assembler: RecordAssembler,
    batch: BatchBuffer,
    /// Declared last, so that it is released after the pages are freed.
    permit: DecoderPermit,
}

impl ParquetBatchReader {
    pub fn new(file: Arc<ParquetFile>, permit: DecoderPermit, chunk_size: usize) -> Self {
        let reservation = file.memory_pool.create_reservation("an oversized Parquet record");
        ParquetBatchReader {
            panic_context: format!("{}: {DAMAGED_FILE_MESSAGE}", file.display_name).into(),
            pending_split: None,
            row_group: None,
            unread_rows: 0..0,
            assembler: RecordAssembler::default(),
            batch: BatchBuffer::new(chunk_size, file.projection.is_grouped, reservation),
            file,
            permit,
        }
    }

    /// Splits must be started in the order in which they were claimed.
    pub fn start_split(&mut self, split: ParquetSplit) {
        self.pending_split = Some(split);
    }

    /// Decodes the next batch of the split. Returns false if the split is exhausted.
    ///
    /// A batch with an oversized record may hold the oversize lock until the next call.
    pub fn decode_batch(&mut self) -> Result<bool> {
        self.batch.clear();
        let panic_context = self.panic_context.clone();
        with_panic_context(&panic_context, || self.read_records()).map_err(|error| {
            diagnose_error(error, &self.file.request).context(self.file.display_name.clone())
        })
    }

    /// Returns the batch that `decode_batch` has decoded.
    pub fn get_batch(&mut self) -> RecordBatch<'_> {
        self.batch.get_batch()
    }

    fn read_records(&mut self) -> Result<bool> {
        if let Some(split) = self.pending_split.take() {
            self.seek_to_split(split)?;
        }
        let Some(row_group) = &self.row_group else { return Ok(false) };
        if self.unread_rows.is_empty() {
            return Ok(false);
        }
        while !self.batch.is_full() && self.unread_rows.next().is_some() {
            self.assembler.read_record(&self.file.projection.plan, &mut self.batch)?;
        }
        if self.unread_rows.is_empty() {
            for cursor in &mut self.assembler.cursors {
                cursor.check_row_end(self.unread_rows.end == row_group.row_count)?;
            }
        }
        Ok(true)
    }

    fn seek_to_split(&mut self, split: ParquetSplit) -> Result<()> {
        let row_group = &self.file.row_groups[split.row_group_index];
        if self.row_group.as_ref().is_none_or(|open| open.index != split.row_group_index) {
            self.assembler.cursors.clear();
            self.permit.grow_to(self.file.decoder_memory);
            let page_tables = self.file.load_page_tables(row_group)?;
            self.assembler.cursors = self.file.create_cursors(&page_tables);
            self.row_group = Some(OpenRowGroup {
                index: split.row_group_index,
                row_count: row_group.row_count,
                _page_tables: page_tables,
            });
        }
        let rows = self.assembler.cursors[row_group.primary_column].get_row_range(split.pages)?;
        ensure!(
            rows.end <= row_group.row_count && (rows.end == row_group.row_count || !split.is_last),
            "a column chunk has {} rows, and its row group has {}",
            rows.end,
            row_group.row_count
        );
        if !rows.is_empty() {
            for cursor in &mut self.assembler.cursors {
                cursor.seek_to_row(rows.start)?;
            }
        }
        self.unread_rows = rows;
        Ok(())
    }
}
