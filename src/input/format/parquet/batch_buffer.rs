//! The buffers of a `RecordBatch`, with memory accounting for oversized records.

use std::ops::Range;

use anyhow::{Result, bail};

use super::error::ValidFileError;
use crate::input::format::batch::{
    BatchBuilder, MAX_RECORD_BYTES, RecordBatch, format_record_too_long,
};
use crate::memory::MemoryReservation;
use crate::runtime::threads::{OversizeGuard, acquire_oversize_lock};

/// The size of a batch that a thread's fixed allowance covers, as a multiple of the chunk size.
const UNRESERVED_CHUNKS: usize = 4;

/// A batch that is larger than this is held by one thread at a time.
const MAX_RESERVED_BYTES: usize = 16 << 20;

pub struct BatchBuffer {
    chunk_size: usize,
    is_grouped: bool,
    text: Vec<u8>,
    builder: BatchBuilder,
    /// An upper bound on the size of the batch's group keys.
    group_key_bytes: usize,
    /// The offset in `text` of the current record.
    record_start: usize,
    /// The unescaped group of the current record.
    group: Vec<u8>,
    /// The size up to which the batch may grow without a call to `reserve_memory`.
    size_limit: usize,
    reservation: MemoryReservation,
    oversize_guard: Option<OversizeGuard>,
}

impl BatchBuffer {
    pub fn new(chunk_size: usize, is_grouped: bool, reservation: MemoryReservation) -> Self {
        BatchBuffer {
            chunk_size,
            is_grouped,
            text: Vec::new(),
            builder: BatchBuilder::default(),
            group_key_bytes: 0,
            record_start: 0,
            group: Vec::new(),
            size_limit: UNRESERVED_CHUNKS * chunk_size,
            reservation,
            oversize_guard: None,
        }
    }

    /// Empties the batch, and releases the memory and the lock that an oversized record took.
    pub fn clear(&mut self) {
        self.text.clear();
        self.builder.clear(UNRESERVED_CHUNKS * self.chunk_size);
        self.group_key_bytes = 0;
        self.record_start = 0;
        if self.size_limit > UNRESERVED_CHUNKS * self.chunk_size {
            self.size_limit = UNRESERVED_CHUNKS * self.chunk_size;
            self.text = Vec::new();
            self.group = Vec::new();
            self.reservation.free();
            self.oversize_guard = None;
        }
    }

    pub fn is_full(&self) -> bool {
        self.get_size() >= self.chunk_size
    }

    pub fn get_field_count(&self) -> usize {
        self.builder.field_ends.len()
    }

    pub fn get_batch(&mut self) -> RecordBatch<'_> {
        self.builder.build(&mut self.text)
    }

    #[inline]
    pub fn append_field(&mut self, value: &[u8]) -> Result<()> {
        if self.get_size() + value.len() > self.size_limit {
            self.reserve_memory(value.len())?;
        }
        self.text.reserve(value.len() + 1);
        self.text.extend_from_slice(value);
        self.builder.add_field(self.text.len());
        self.text.push(b'\n');
        Ok(())
    }

    /// Removes the fields with these indexes, which must be in the current record.
    pub fn remove_fields(&mut self, indexes: Range<usize>) {
        let get_offset = |index: usize| match index {
            0 => 0,
            _ => self.builder.field_ends[index - 1].offset as usize + 1,
        };
        let bytes = get_offset(indexes.start)..get_offset(indexes.end);
        for end in &mut self.builder.field_ends[indexes.end..] {
            end.offset -= bytes.len() as u32;
        }
        self.builder.field_ends.drain(indexes);
        self.text.drain(bytes);
    }

    pub fn set_group(&mut self, value: &[u8]) -> Result<()> {
        // The value is copied twice, and escaping can double the second copy.
        if self.get_size() + 3 * value.len() > self.size_limit {
            self.reserve_memory(3 * value.len())?;
        }
        self.group.clear();
        self.group.extend_from_slice(value);
        Ok(())
    }

    #[inline]
    pub fn finish_record(&mut self) -> Result<()> {
        let group = if self.is_grouped { Some(&self.group[..]) } else { None };
        // A null in Parquet causes no warning, so every record counts as complete.
        self.builder.end_record(group, true).map_err(ValidFileError::Other)?;
        self.group_key_bytes += group.map_or(0, |group| 2 * group.len() + 1);
        self.group.clear();
        self.record_start = self.text.len();
        Ok(())
    }

    /// Includes the field ends, since a batch of empty strings has little text.
    fn get_size(&self) -> usize {
        self.text.len() + size_of_val(&self.builder.field_ends[..]) + self.group_key_bytes
    }

    /// Reserves memory for `byte_count` more bytes, or else acquires the oversize lock.
    #[cold]
    fn reserve_memory(&mut self, byte_count: usize) -> Result<()> {
        let record_size = self.text.len() - self.record_start + byte_count;
        if record_size > MAX_RECORD_BYTES {
            bail!(ValidFileError::Other(format_record_too_long()));
        }
        let margin = self.chunk_size.min(MAX_RECORD_BYTES - record_size);
        let size_limit = self.get_size() + byte_count + margin;
        if self.oversize_guard.is_none()
            && (size_limit > MAX_RESERVED_BYTES
                || self.reservation.try_grow(size_limit - self.size_limit).is_err())
        {
            self.oversize_guard = Some(acquire_oversize_lock());
        }
        self.size_limit = size_limit;
        Ok(())
    }
}
