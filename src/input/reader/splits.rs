//! Byte ranges of a plain file, which workers read without a lock.
//!
//! The file is divided into blocks of equal size. A block's split boundary is the last offset in it
//! at which another worker may continue. That depends only on the block's bytes, so the workers on
//! both sides find the same offset without communicating. A worker claims consecutive blocks.
//! Its split extends from one boundary to another, through any blocks that have none.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::boundary::BoundaryFinder;
use super::chunk::Context;
use super::claim_order::ClaimOrder;
use crate::input::format::count_lines;
use crate::input::snapshot::SnapshotFile;

/// The size of one read in the boundary search.
const SEARCH_WINDOW_BYTES: usize = 8 << 10;

/// The size of one read in [`FileSplits::count_lines_before`].
const LINE_COUNT_READ_BYTES: usize = 256 << 10;

struct SplitBoundary {
    offset: u64,
    context: Context,
}

pub struct FileSplits {
    file: Arc<SnapshotFile>,
    byte_range: Range<u64>,
    order: ClaimOrder,
    claim_count: AtomicU64,
}

impl FileSplits {
    /// Returns `None` if the file is too small to be shared.
    pub fn new(file: Arc<SnapshotFile>, chunk_size: usize, is_sampled: bool) -> Option<Self> {
        let byte_range = file.get_byte_range();
        let file_size = byte_range.end - byte_range.start;
        let order = ClaimOrder::new(file_size, chunk_size as u64, is_sampled)?;
        Some(FileSplits { file, byte_range, order, claim_count: 0.into() })
    }

    /// Returns a split that no other worker gets, or `None` if all have been claimed.
    pub fn claim_split<'a>(
        self: &Arc<Self>,
        finder: &BoundaryFinder<'a>,
    ) -> io::Result<Option<FileSplit<'a>>> {
        let get_block_start = |index: u64| self.byte_range.start + index * self.order.block_size;
        while let Some(blocks) = self.order.get_blocks(self.claim_count.fetch_add(1, Relaxed)) {
            for block_index in blocks.clone() {
                let split_start = match block_index {
                    0 => Some(SplitBoundary {
                        offset: self.byte_range.start,
                        context: Context::new(),
                    }),
                    _ => self.find_boundary_in_block(get_block_start(block_index), finder)?,
                };
                if let Some(split_start) = split_start {
                    return Ok(Some(FileSplit {
                        splits: self.clone(),
                        finder: finder.clone(),
                        context: split_start.context,
                        unread_range: split_start.offset..get_block_start(blocks.end - 1),
                        is_end_known: false,
                    }));
                }
            }
        }
        Ok(None)
    }

    /// Reads the file again up to `offset`, so use it only for an error message.
    pub fn count_lines_before(&self, offset: u64) -> io::Result<u64> {
        let mut buffer = vec![0; LINE_COUNT_READ_BYTES];
        let mut line_count = 0;
        for start in (self.byte_range.start..offset).step_by(LINE_COUNT_READ_BYTES) {
            let length = (offset - start).min(LINE_COUNT_READ_BYTES as u64) as usize;
            let byte_count = self.file.read_at(&mut buffer[..length], start)?;
            line_count += count_lines(&buffer[..byte_count]);
        }
        Ok(line_count)
    }

    /// Searches backward through the block that ends at `block_end`.
    fn find_boundary_in_block(
        &self,
        block_end: u64,
        finder: &BoundaryFinder,
    ) -> io::Result<Option<SplitBoundary>> {
        let block_start = block_end - self.order.block_size;
        let mut window = [0; SEARCH_WINDOW_BYTES];
        let mut window_start = block_end;
        while window_start > block_start {
            let length = (window_start - block_start).min(SEARCH_WINDOW_BYTES as u64);
            window_start -= length;
            let byte_count = self.file.read_at(&mut window[..length as usize], window_start)?;
            if let Some(offset) = finder.find_split_boundary(&window[..byte_count])
                && let Some(context) = (finder.find_context)(&window[..offset])
            {
                return Ok(Some(SplitBoundary { offset: window_start + offset as u64, context }));
            }
        }
        Ok(None)
    }
}

/// Finds its end while it is read, so that an overlong word fails before the whole file is searched.
pub struct FileSplit<'a> {
    splits: Arc<FileSplits>,
    finder: BoundaryFinder<'a>,
    /// The words before the split.
    pub context: Context,
    /// The bytes that are known to belong to the split and have not been read.
    pub unread_range: Range<u64>,
    /// Whether `unread_range` ends at a split boundary or the end of the file, not at a block's end.
    is_end_known: bool,
}

impl FileSplit<'_> {
    fn count_unread_bytes(&self) -> u64 {
        self.unread_range.end - self.unread_range.start
    }

    fn extend_into_next_block(&mut self) -> io::Result<()> {
        let block_end = self.unread_range.end + self.splits.order.block_size;
        let file_end = self.splits.byte_range.end;
        let split_end = if block_end < file_end {
            self.splits
                .find_boundary_in_block(block_end, &self.finder)?
                .map(|boundary| boundary.offset)
        } else {
            Some(file_end)
        };
        self.unread_range.end = split_end.unwrap_or(block_end);
        self.is_end_known = split_end.is_some();
        Ok(())
    }
}

impl Read for FileSplit<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.is_end_known && self.count_unread_bytes() < buffer.len() as u64 {
            self.extend_into_next_block()?;
        }
        let length = self.count_unread_bytes().min(buffer.len() as u64) as usize;
        let byte_count =
            self.splits.file.read_at(&mut buffer[..length], self.unread_range.start)?;
        self.unread_range.start += byte_count as u64;
        Ok(byte_count)
    }
}
