//! An open Parquet file and its splits, shared by the workers that read it.

use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use anyhow::{Result, bail, ensure};
use parquet::file::metadata::RowGroupMetaData;

use super::column_chunk::{ColumnChunk, PageTable};
use super::cursor::ColumnCursor;
use super::error::{DAMAGED_FILE_MESSAGE, diagnose_error};
use super::fields::ParquetFields;
use super::footer::{Footer, FooterBuffer, create_encryption_error};
use super::projection::Projection;
use super::request::ReadRequest;
use crate::input::get_display_name;
use crate::input::snapshot::SnapshotFile;
use crate::memory::{MemoryPlan, MemoryPool, MemoryReservation};
use crate::runtime::cleanup::with_panic_context;
use crate::runtime::printable::quote_excerpt;

/// The page table of each projected column in one row group.
pub type SharedPageTables = Vec<Arc<PageTable>>;

pub struct ParquetFile {
    file: Arc<SnapshotFile>,
    pub(super) display_name: String,
    pub(super) request: ReadRequest,
    pub(super) projection: Projection,
    pub(super) row_groups: Vec<RowGroup>,
    splits: Vec<ParquetSplit>,
    next_split_index: AtomicUsize,
    /// The peak memory of one worker's cursors in any row group. A worker reserves it before its
    /// first batch, since other workers may be waiting for it after that.
    pub(super) decoder_memory: usize,
    pub(super) memory_pool: Arc<MemoryPool>,
    /// Accounts for `row_groups` and `splits`.
    metadata_reservation: MemoryReservation,
}

pub struct RowGroup {
    pub row_count: usize,
    /// One for each projected column.
    chunks: Box<[ColumnChunk]>,
    /// The index in `chunks` of the largest one, whose page boundaries define the splits.
    pub primary_column: usize,
    /// Retained only while a worker is in the row group. No other lock is acquired under this one.
    page_tables: Mutex<Weak<SharedPageTables>>,
}

/// The rows that start in consecutive data pages of a row group's primary column.
#[derive(Clone)]
pub struct ParquetSplit {
    pub(super) row_group_index: usize,
    pub(super) pages: Range<usize>,
    /// Whether it is the last split of its row group.
    pub(super) is_last: bool,
    /// Its proportion of the file size, for progress reporting.
    pub bytes: u64,
}

impl ParquetFile {
    /// Reads the footer and the page headers of the leaf columns that `fields` select. A split
    /// has at least `split_size` uncompressed bytes, unless it ends its row group.
    ///
    /// Holds the oversize lock while it reads a large footer. Errors do not include the file name.
    pub fn open(
        file: Arc<SnapshotFile>,
        path: &Path,
        fields: &Arc<ParquetFields>,
        split_size: usize,
        memory_plan: &MemoryPlan,
    ) -> Result<Self> {
        let display_name = get_display_name(path);
        let request = ReadRequest { path: path.into(), fields: fields.clone() };
        let diagnose = |error| diagnose_error(error, &request);
        let panic_context = format!("{display_name}: {DAMAGED_FILE_MESSAGE}").into();

        let footer_buffer = FooterBuffer::read(&file).map_err(diagnose)?;
        let footer =
            with_panic_context(&panic_context, || footer_buffer.parse()).map_err(diagnose)?;
        let mut parquet_file = ParquetFile {
            projection: Projection::new(&footer.schema, &request)?,
            file,
            display_name,
            request,
            row_groups: Vec::new(),
            splits: Vec::new(),
            next_split_index: AtomicUsize::new(0),
            decoder_memory: 0,
            memory_pool: memory_plan.auxiliary_pool.clone(),
            metadata_reservation: memory_plan.auxiliary_pool.create_reservation("Parquet metadata"),
        };
        with_panic_context(&panic_context, || parquet_file.plan_splits(&footer, split_size))
            .map_err(|error| diagnose_error(error, &parquet_file.request))?;
        if !parquet_file.row_groups.is_empty() {
            fields.first_nonempty_file.get_or_init(|| parquet_file.display_name.clone());
        }
        Ok(parquet_file)
    }

    /// Returns the next split in file order, or `None` if all have been claimed.
    pub fn claim_split(&self) -> Option<ParquetSplit> {
        self.splits.get(self.next_split_index.fetch_add(1, Relaxed)).cloned()
    }

    pub(super) fn load_page_tables(&self, row_group: &RowGroup) -> Result<Arc<SharedPageTables>> {
        let mut cached_tables = row_group.page_tables.lock().unwrap();
        if let Some(tables) = cached_tables.upgrade() {
            return Ok(tables);
        }
        let mut tables = Vec::new();
        for chunk in &row_group.chunks {
            tables.push(Arc::new(chunk.read_page_table(&self.file)?));
        }
        let tables = Arc::new(tables);
        *cached_tables = Arc::downgrade(&tables);
        Ok(tables)
    }

    pub(super) fn create_cursors(&self, page_tables: &SharedPageTables) -> Vec<ColumnCursor> {
        std::iter::zip(&self.projection.columns, page_tables)
            .map(|(column, table)| {
                ColumnCursor::new(self.file.clone(), column.descriptor.clone(), table.clone())
            })
            .collect()
    }

    fn plan_splits(&mut self, footer: &Footer, split_size: usize) -> Result<()> {
        let file_size = self.file.get_byte_range().end;
        let mut row_count = 0usize;
        let mut assigned_bytes = 0;
        footer.for_each_row_group(|metadata| {
            if metadata.num_rows() == 0 {
                return Ok(());
            }
            row_count = row_count.saturating_add(metadata.num_rows().try_into()?);
            let fraction = (row_count as f64 / footer.row_count as f64).min(1.0);
            let byte_count = (fraction * file_size as f64) as u64 - assigned_bytes;
            assigned_bytes += byte_count;
            let primary_table = self.add_row_group(metadata, footer, split_size)?;
            self.add_splits(&primary_table, split_size, byte_count);
            Ok(())
        })?;
        ensure!(
            row_count >= footer.row_count,
            "its row groups have {row_count} rows, expected {}",
            footer.row_count
        );
        let row_group_size =
            size_of::<RowGroup>() + self.projection.columns.len() * size_of::<ColumnChunk>();
        self.metadata_reservation
            .grow(self.row_groups.len() * row_group_size + size_of_val(&self.splits[..]));
        Ok(())
    }

    /// Returns the page table of the row group's primary column.
    fn add_row_group(
        &mut self,
        metadata: &RowGroupMetaData,
        footer: &Footer,
        split_size: usize,
    ) -> Result<PageTable> {
        let row_count = metadata.num_rows().try_into()?;
        let mut chunks = Vec::with_capacity(self.projection.columns.len());
        let mut tables = Vec::new();
        let mut memory = 0;
        for column in &self.projection.columns {
            let chunk = ColumnChunk::new(metadata.column(column.index), row_count)?;
            let table = match chunk.read_page_table(&self.file) {
                // The page headers of an encrypted column are encrypted too.
                Err(_) if footer.has_encrypted_columns => {
                    let name = quote_excerpt(column.descriptor.path().string().as_bytes());
                    bail!(create_encryption_error(&format!("the column {name}")));
                }
                result => result?,
            };
            memory +=
                chunk.estimate_memory(&table, column.descriptor.max_rep_level() > 0, split_size);
            chunks.push(chunk);
            tables.push(table);
        }
        self.decoder_memory = self.decoder_memory.max(memory);
        let primary_column = (0..tables.len())
            .max_by_key(|&index| tables[index].get_uncompressed_size())
            .unwrap_or(0);
        self.row_groups.push(RowGroup {
            row_count,
            chunks: chunks.into(),
            primary_column,
            page_tables: Mutex::default(),
        });
        Ok(tables.swap_remove(primary_column))
    }

    /// Divides the last row group, and its `byte_count` bytes of progress, into splits.
    fn add_splits(&mut self, primary_table: &PageTable, split_size: usize, byte_count: u64) {
        let page_count = primary_table.data_pages.len();
        let get_progress = |page_index: usize| {
            (u128::from(byte_count) * page_index as u128 / page_count as u128) as u64
        };
        let mut pages = 0..0;
        let mut size = 0;
        for page in &primary_table.data_pages {
            pages.end += 1;
            // Each value takes time and memory even if its encoding takes less than a byte.
            size += page.location.header.uncompressed_size + page.location.header.value_count;
            let is_last = pages.end == page_count;
            if size >= split_size || is_last {
                self.splits.push(ParquetSplit {
                    row_group_index: self.row_groups.len() - 1,
                    pages: pages.clone(),
                    is_last,
                    bytes: get_progress(pages.end) - get_progress(pages.start),
                });
                pages.start = pages.end;
                size = 0;
            }
        }
    }
}
