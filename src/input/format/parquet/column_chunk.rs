//! A column chunk: the pages of one column in one row group.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageReader};
use parquet::data_type::ByteArray;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;

use super::error::ValidFileError;
use super::page_header::{PageHeader, PageType};
use super::value_decoder::estimate_decoder_memory;
use crate::input::snapshot::SnapshotFile;

/// The read sizes that are tried in turn for a page header, which may include two whole strings as
/// its minimum and maximum.
const HEADER_READ_SIZES: [u64; 3] = [1 << 10, 32 << 10, 16 << 20];

/// A page of up to this size is accepted even if it exceeds its chunk's `total_uncompressed_size`,
/// which some writers compute incorrectly.
const MAX_UNCHECKED_PAGE_SIZE: usize = 16 << 20;

pub fn read_bytes(file: &SnapshotFile, offset: u64, length: usize) -> Result<Vec<u8>> {
    let file_size = file.get_byte_range().end;
    ensure!(
        length as u64 <= file_size.saturating_sub(offset),
        "{length} bytes at offset {offset} exceed the file size of {file_size} bytes"
    );
    let mut bytes = vec![0; length];
    ensure!(file.read_at(&mut bytes, offset)? == length, "unexpected end of file");
    Ok(bytes)
}

/// The part of a column chunk's metadata that is retained while its file is open.
pub struct ColumnChunk {
    byte_range: Range<u64>,
    value_count: usize,
    max_page_size: usize,
    compression: Compression,
    has_delta_encoding: bool,
}

impl ColumnChunk {
    pub fn new(metadata: &ColumnChunkMetaData, row_count: usize) -> Result<Self> {
        if metadata.compression() == Compression::LZO {
            let message =
                "uses LZO compression, which is unsupported; write it with Snappy or zstd";
            bail!(ValidFileError::Other(message.into()));
        }
        if metadata.file_path().is_some_and(|path| !path.is_empty()) {
            let message = "is a Parquet summary file, which is unsupported; specify its data files";
            bail!(ValidFileError::Other(message.into()));
        }
        // Some writers store the offset 0 for a chunk with no dictionary (PARQUET-1402).
        let dictionary_offset = metadata.dictionary_page_offset().filter(|&offset| offset > 0);
        let start = u64::try_from(dictionary_offset.unwrap_or(metadata.data_page_offset()))?;
        let is_repeated = metadata.column_descr().max_rep_level() > 0;
        Ok(ColumnChunk {
            byte_range: start..start + u64::try_from(metadata.compressed_size())?,
            value_count: if is_repeated { metadata.num_values().try_into()? } else { row_count },
            max_page_size: MAX_UNCHECKED_PAGE_SIZE
                .max(metadata.uncompressed_size().try_into().unwrap_or(0)),
            compression: metadata.compression(),
            has_delta_encoding: metadata.encodings().any(|encoding| {
                matches!(encoding, Encoding::DELTA_BYTE_ARRAY | Encoding::DELTA_LENGTH_BYTE_ARRAY)
            }),
        })
    }

    /// Reads and validates all page headers.
    pub fn read_page_table(&self, file: &SnapshotFile) -> Result<PageTable> {
        let mut table =
            PageTable { compression: self.compression, dictionary: None, data_pages: Vec::new() };
        let mut offset = self.byte_range.start;
        let mut value_count = 0;
        while offset < self.byte_range.end {
            let header = read_page_header(file, offset..self.byte_range.end)?;
            let location = PageLocation { offset, header };
            offset += header.get_stored_size() as u64;
            ensure!(
                offset <= self.byte_range.end && header.uncompressed_size <= self.max_page_size,
                "the page at offset {} is larger than its column chunk",
                location.offset
            );
            match header.page_type {
                PageType::Dictionary => {
                    // An entry takes at least one bit.
                    let is_valid = header.value_count / 8 <= header.uncompressed_size;
                    ensure!(is_valid && table.dictionary.is_none(), "a dictionary is malformed");
                    table.dictionary = Some(location);
                }
                // The crate would treat a data page with no values as the end of the chunk.
                PageType::Data if header.value_count > 0 => {
                    value_count += header.value_count;
                    table.data_pages.push(DataPageEntry { location, rows: Mutex::new(None) });
                }
                PageType::Data | PageType::Index => {}
            }
        }
        ensure!(
            value_count == self.value_count && value_count > 0,
            "a column chunk has {value_count} values, expected {}",
            self.value_count
        );
        Ok(table)
    }

    /// Returns the peak memory of a `ColumnCursor` on this chunk.
    pub fn estimate_memory(
        &self,
        table: &PageTable,
        is_repeated: bool,
        split_size: usize,
    ) -> usize {
        let mut total_size = 0;
        let mut max_size = 0;
        let mut max_decoder_size = 0;
        for page in &table.data_pages {
            let header = &page.location.header;
            // A repetition level is decoded to one byte.
            let size = header.uncompressed_size + if is_repeated { header.value_count } else { 0 };
            total_size += size;
            max_size = max_size.max(size);
            max_decoder_size =
                max_decoder_size.max(estimate_decoder_memory(header, self.has_delta_encoding));
        }
        // The previous page is freed only after the next one is loaded. The cursor of a repeated
        // column also holds the remaining pages of its split, and one page beyond it.
        let resident_size = if is_repeated { split_size + 3 * max_size } else { 2 * max_size };
        let locations = table.data_pages.iter().map(|page| &page.location).chain(&table.dictionary);
        let decompression_size = locations.map(|page| self.get_decompression_size(&page.header));
        let dictionary_size = table.dictionary.as_ref().map_or(0, |page| {
            page.header.uncompressed_size + page.header.value_count * size_of::<ByteArray>()
        });
        resident_size.min(total_size)
            + decompression_size.max().unwrap_or(0)
            + dictionary_size
            + max_decoder_size
            + size_of_val(&table.data_pages[..])
    }

    /// Returns the temporary memory that decompressing a page takes in addition to the result.
    fn get_decompression_size(&self, header: &PageHeader) -> usize {
        match self.compression {
            Compression::UNCOMPRESSED => 0,
            // The crate's input buffer and the window can each be as large as the result.
            Compression::BROTLI(_) => header.compressed_size + 2 * header.uncompressed_size,
            _ => header.compressed_size,
        }
    }
}

fn read_page_header(file: &SnapshotFile, byte_range: Range<u64>) -> Result<PageHeader> {
    for read_size in HEADER_READ_SIZES {
        let length = read_size.min(byte_range.end - byte_range.start) as usize;
        if let Some(header) = PageHeader::parse(&read_bytes(file, byte_range.start, length)?) {
            return Ok(header);
        }
    }
    bail!("the page header at offset {} is malformed", byte_range.start)
}

pub struct PageLocation {
    offset: u64,
    pub header: PageHeader,
}

/// How the values of a data page divide into rows.
#[derive(Clone, Copy)]
pub struct PageRows {
    /// The number of rows that start in the page.
    pub row_count: usize,
    /// The repetition level of the first value. If it is not 0, a row continues from an earlier page.
    pub first_level: u8,
}

pub struct DataPageEntry {
    pub location: PageLocation,
    /// For a repeated column, set by the first worker that decompresses the page: a version 1 header
    /// has no row count. No other lock is acquired while this one is held.
    pub rows: Mutex<Option<PageRows>>,
}

/// The pages of a column chunk. The workers that read a row group share its tables.
pub struct PageTable {
    compression: Compression,
    pub dictionary: Option<PageLocation>,
    /// The data pages that have values. There is at least one.
    pub data_pages: Vec<DataPageEntry>,
}

impl PageTable {
    pub fn get_uncompressed_size(&self) -> usize {
        self.data_pages.iter().map(|page| page.location.header.uncompressed_size).sum()
    }

    /// Reads a page, verifies its checksum if it has one, and decompresses it.
    pub fn load_page(
        &self,
        file: &SnapshotFile,
        column: &ColumnDescPtr,
        location: &PageLocation,
    ) -> Result<Page> {
        let bytes = read_bytes(file, location.offset, location.header.get_stored_size())?;
        // The crate reads the page as a column chunk that consists of that page.
        let metadata = ColumnChunkMetaData::builder(column.clone())
            .set_compression(self.compression)
            .set_total_compressed_size(bytes.len() as i64)
            .build()?;
        let mut reader =
            SerializedPageReader::new(Arc::new(Bytes::from(bytes)), &metadata, 0, None)?;
        let page = reader.get_next_page()?.context("a page is missing")?;
        ensure!(page.num_values() as usize == location.header.value_count, "a page is malformed");
        Ok(page)
    }
}
