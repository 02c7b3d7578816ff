//! Sequential reading and binary search in a sorted run.
//!
//! A run consists of lines, so a record boundary can be found from any byte offset.

use std::ops::Range;

use anyhow::{Result, ensure};

use super::Order;
use super::run::SortedRun;
use crate::key::{Key, Word};
use crate::record::{Record, parse_canonical_line};

/// The initial read size of one step of a binary search.
const PROBE_BYTES: usize = 512;

/// Reads the records in a byte range of a run. It starts before the first record.
pub struct RunCursor<'a> {
    run: SortedRun<'a>,
    unread_range: Range<u64>,
    read_size: usize,
    buffer: Vec<u8>,
    /// The offset in `buffer` of the next record.
    next_start: usize,
    /// The range in `buffer` of the current record's word.
    word_range: Range<usize>,
    key: Key,
    count: u64,
}

impl<'a> RunCursor<'a> {
    pub fn new(run: SortedRun<'a>, range: Range<u64>, read_size: usize) -> Self {
        RunCursor {
            run,
            unread_range: range,
            read_size,
            buffer: Vec::new(),
            next_start: 0,
            word_range: 0..0,
            key: Key::default(),
            count: 0,
        }
    }

    /// Returns a cursor on the first record that starts after `offset`, if there is one.
    pub fn seek_after(run: SortedRun<'a>, offset: u64) -> Result<Option<Self>> {
        let mut cursor = RunCursor::new(run, offset..run.len(), PROBE_BYTES);
        cursor.next_start = loop {
            cursor.refill_buffer()?;
            if let Some(newline_offset) = memchr::memchr(b'\n', &cursor.buffer) {
                break newline_offset + 1;
            }
        };
        Ok(cursor.advance()?.then_some(cursor))
    }

    /// Moves to the next record. Returns false at the end of the range.
    #[inline(always)]
    pub fn advance(&mut self) -> Result<bool> {
        loop {
            if let Some(line) = parse_canonical_line(&self.buffer, self.next_start) {
                self.key = Key::from_text(&self.buffer, self.next_start, line.key_len);
                self.count = line.count;
                self.word_range = self.next_start..self.next_start + line.key_len;
                self.next_start = line.next_start;
                return Ok(true);
            }
            if self.next_start == self.buffer.len() && self.unread_range.is_empty() {
                return Ok(false);
            }
            self.refill_buffer()?;
        }
    }

    #[inline(always)]
    pub fn get_record(&self) -> Record<'_> {
        let word = Word { key: self.key, long: &self.buffer[self.word_range.clone()] };
        Record { word, count: self.count }
    }

    /// Returns the key of the current word without its first `prefix_len` bytes.
    #[inline(always)]
    pub fn get_suffix_key(&self, prefix_len: usize) -> Key {
        if prefix_len == 0 {
            return self.key;
        }
        let start = self.word_range.start + prefix_len;
        Key::from_text(&self.buffer, start, self.word_range.end - start)
    }

    /// Converts an offset in the buffer to an offset in the run.
    fn get_run_offset(&self, buffer_offset: usize) -> u64 {
        self.unread_range.start - (self.buffer.len() - buffer_offset) as u64
    }

    #[inline(never)]
    fn refill_buffer(&mut self) -> Result<()> {
        ensure!(
            !self.unread_range.is_empty(),
            "a temporary file in TMPDIR is corrupt: invalid record before byte {}",
            self.unread_range.end
        );
        self.buffer.drain(..self.next_start);
        self.next_start = 0;
        // Reads grow with an oversized word, which is scanned again after each read.
        let old_len = self.buffer.len();
        let max_read_len = self.read_size.max(old_len.min(1 << 20));
        let read_len = (self.unread_range.end - self.unread_range.start).min(max_read_len as u64);
        self.buffer.reserve_exact(read_len as usize);
        self.buffer.resize(old_len + read_len as usize, 0);
        self.run.read_exact_at(&mut self.buffer[old_len..], self.unread_range.start)?;
        self.unread_range.start += read_len;
        Ok(())
    }
}

/// Returns the offset of the first record of `run`, from `start` on, that is not less than `bound`.
pub fn find_lower_bound(
    run: SortedRun,
    mut start: u64,
    order: Order,
    bound: &Record,
) -> Result<u64> {
    let is_below_bound = |cursor: &RunCursor| order.compare(&cursor.get_record(), bound).is_lt();
    // The last steps of a binary search would reread the same records, so a scan replaces them.
    let scan_bytes = run.layout.max_word_len.max(4 * PROBE_BYTES);
    let mut end = run.len();
    while start + (scan_bytes as u64) < end {
        let middle = start.midpoint(end);
        match RunCursor::seek_after(run, middle)? {
            Some(cursor) if is_below_bound(&cursor) => {
                start = cursor.get_run_offset(cursor.word_range.start)
            }
            _ => end = middle,
        }
    }
    let mut cursor = RunCursor::new(run, start..run.len(), scan_bytes);
    while cursor.advance()? && is_below_bound(&cursor) {
        start = cursor.get_run_offset(cursor.next_start);
    }
    Ok(start)
}
