//! Divides a byte stream into chunks that end between words or between records.

use std::io::{ErrorKind, Read};

use anyhow::Result;

use super::boundary::{Boundary, BoundaryFinder, ChunkEnd};
use crate::input::format::{CsvBoundarySearch, MAX_RECORD_BYTES, format_record_too_long};
use crate::key::{MAX_WORD_BYTES, word_too_long_error};
use crate::memory::{MemoryPlan, MemoryReservation};
use crate::record::LineError;
use crate::runtime::threads::{OversizeGuard, acquire_oversize_lock};

/// The offset of a chunk in its buffer. A large allocation starts a few bytes into a page, and on
/// AMD Zen 3 a read into the first 32 bytes of a page takes four times as long.
const CHUNK_OFFSET: usize = 64;

/// A chunk longer than this many full reads is oversized: it holds a very long word or record.
pub const MAX_READS_PER_CHUNK: usize = 4;

/// How many bytes of the previous read the boundary search gets as context.
const SEARCH_OVERLAP_BYTES: usize = 2048;

/// One worker's current chunk, with the memory accounting for an oversized one.
pub struct ChunkBuffer {
    bytes: Vec<u8>,
    chunk_length: usize,
    read_size: usize,
    /// Peak bytes allocated per byte of an oversized record, decoding included.
    record_expansion_factor: usize,
    reservation: MemoryReservation,
    oversize_guard: Option<OversizeGuard>,
}

impl ChunkBuffer {
    pub fn new(memory_plan: &MemoryPlan, record_expansion_factor: usize) -> Self {
        ChunkBuffer {
            bytes: Vec::new(),
            chunk_length: 0,
            read_size: memory_plan.sizes.chunk,
            record_expansion_factor,
            reservation: memory_plan.auxiliary_pool.create_reservation("oversized record"),
            oversize_guard: None,
        }
    }

    pub fn get_text(&self) -> &[u8] {
        self.bytes.get(CHUNK_OFFSET..CHUNK_OFFSET + self.chunk_length).unwrap_or_default()
    }

    pub fn get_text_mut(&mut self) -> &mut [u8] {
        self.bytes.get_mut(CHUNK_OFFSET..CHUNK_OFFSET + self.chunk_length).unwrap_or_default()
    }

    /// Empties the buffer. After an oversized chunk, it frees the memory and then the oversize lock.
    pub fn clear(&mut self) {
        self.chunk_length = 0;
        if self.bytes.len() > (MAX_READS_PER_CHUNK + 1) * self.read_size {
            self.bytes = Vec::new();
        }
        if self.reservation.size() > 0 {
            self.reservation.free();
        }
        self.oversize_guard = None;
    }

    fn append(&mut self, text: &[u8]) {
        self.get_spare_bytes(text.len()).copy_from_slice(text);
        self.chunk_length += text.len();
    }

    /// Appends the result of one read. Returns false at the end of the stream.
    fn append_from(&mut self, reader: &mut impl Read) -> Result<bool> {
        loop {
            match reader.read(self.get_spare_bytes(self.read_size)) {
                Ok(byte_count) => {
                    self.chunk_length += byte_count;
                    return Ok(byte_count > 0);
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
            }
        }
    }

    fn get_spare_bytes(&mut self, length: usize) -> &mut [u8] {
        let start = CHUNK_OFFSET + self.chunk_length;
        if self.bytes.len() < start + length {
            self.bytes.resize(start + length, 0);
        }
        &mut self.bytes[start..start + length]
    }

    /// Keeps the memory of oversized chunks from growing with the thread count.
    fn account_for_length(&mut self, has_records: bool) {
        let is_oversized = self.chunk_length > MAX_READS_PER_CHUNK * self.read_size;
        if !is_oversized || self.oversize_guard.is_some() {
            return;
        }
        // Later stages copy a long word. The size of a record is known, so threads may hold
        // several at once if the pool has the capacity.
        let required_bytes = self.chunk_length * self.record_expansion_factor;
        let is_reserved = has_records
            && self.chunk_length <= MAX_WORD_BYTES
            && self.reservation.try_grow(required_bytes - self.reservation.size()).is_ok();
        if !is_reserved {
            self.oversize_guard = Some(acquire_oversize_lock());
        }
    }
}

pub struct Chunker<R> {
    reader: R,
    /// The bytes that were read beyond the end of the previous chunk.
    remainder: Vec<u8>,
    /// Set for CSV, in which a line terminator may be inside a field.
    csv_delimiter: Option<u8>,
}

impl<R: Read> Chunker<R> {
    pub fn new(reader: R) -> Self {
        Chunker { reader, remainder: Vec::new(), csv_delimiter: None }
    }

    /// Each chunk is then a sequence of whole rows that ends with a line terminator.
    pub fn for_csv(reader: R, delimiter: u8) -> Self {
        Chunker { csv_delimiter: Some(delimiter), ..Chunker::new(reader) }
    }

    /// Reads the next chunk into the empty `buffer`. It stops after the first read that contains a
    /// boundary, so the text of a slow pipe is processed as it arrives.
    pub fn read_chunk(
        &mut self,
        buffer: &mut ChunkBuffer,
        finder: &BoundaryFinder,
    ) -> Result<ChunkEnd> {
        buffer.append(&self.remainder);
        self.remainder.clear();
        let mut csv_search = self.csv_delimiter.map(CsvBoundarySearch::new);
        loop {
            let search_start = buffer.chunk_length.saturating_sub(SEARCH_OVERLAP_BYTES);
            if !buffer.append_from(&mut self.reader)? {
                if csv_search.is_some() && !matches!(buffer.get_text(), [] | [.., b'\n' | b'\r']) {
                    buffer.append(b"\n");
                }
                return Ok(ChunkEnd::EndOfStream);
            }
            buffer.account_for_length(finder.has_records);
            let text = buffer.get_text();
            let boundary = match &mut csv_search {
                Some(search) => search
                    .find_last_row_end(text)
                    .map(|offset| Boundary { offset, kind: ChunkEnd::SplitBoundary }),
                None => finder.find_chunk_boundary(text, search_start),
            };
            if let Some(boundary) = boundary {
                self.remainder.extend_from_slice(&text[boundary.offset..]);
                buffer.chunk_length = boundary.offset;
                return Ok(boundary.kind);
            }
            // A chunk is longer than its longest word or record, so later stages check the exact limit.
            let min_item_length = text.len().saturating_sub(buffer.read_size + 1024);
            if finder.has_records && min_item_length > MAX_RECORD_BYTES {
                let hint = if csv_search.is_some() {
                    "; check for a quoted field that is not closed"
                } else {
                    ""
                };
                return Err(LineError::new(0, format_record_too_long() + hint).into());
            }
            if !finder.has_records && min_item_length > MAX_WORD_BYTES {
                return Err(word_too_long_error());
            }
        }
    }
}
