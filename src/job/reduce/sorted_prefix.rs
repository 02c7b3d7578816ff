//! Streaming aggregation of the sorted prefix of the input.
//!
//! Input from Hadoop or `sort` is sorted to its end. It needs no hash table and no sort: adjacent
//! records are summed, and stored as the lines of a sorted run.

use std::cmp::Ordering;
use std::io::Write;

use anyhow::Result;

use crate::record::{OwnedRecord, Record, add_count, append_line};
use crate::sort::{SpillFile, SpillManager};

/// The totals of one sorted chunk. Its first and last words may continue in adjacent chunks.
pub struct SortedChunk<'a> {
    first: Record<'a>,
    /// The formatted totals between `first` and `last`.
    inner_lines: &'a [u8],
    /// `None` if the chunk has one distinct word.
    last: Option<Record<'a>>,
    max_word_len: usize,
}

impl<'a> SortedChunk<'a> {
    /// Sums adjacent `records` into `buffer`. Returns `None` if they are empty or not sorted.
    pub fn aggregate(
        mut records: impl Iterator<Item = Record<'a>>,
        buffer: &'a mut Vec<u8>,
    ) -> Result<Option<Self>> {
        let Some(mut current) = records.next() else { return Ok(None) };
        let mut first = None;
        let mut max_word_len = current.word.long.len();
        buffer.clear();
        for record in records {
            match record.word.compare(current.word) {
                Ordering::Less => return Ok(None),
                Ordering::Equal => current.count = add_count(current.count, record)?,
                Ordering::Greater => {
                    if first.is_some() {
                        append_line(buffer, current);
                    } else {
                        first = Some(current);
                    }
                    max_word_len = max_word_len.max(record.word.long.len());
                    current = record;
                }
            }
        }
        Ok(Some(SortedChunk {
            first: first.unwrap_or(current),
            inner_lines: buffer,
            last: first.and(Some(current)),
            max_word_len,
        }))
    }
}

/// The sorted run that the chunks so far form.
pub struct SortedPrefix {
    file: SpillFile,
    /// The greatest word so far. It is not yet in `file`, since its total may increase.
    pending_total: Option<OwnedRecord>,
    max_word_len: usize,
}

impl SortedPrefix {
    pub fn new(file: SpillFile) -> Self {
        SortedPrefix { file, pending_total: None, max_word_len: 0 }
    }

    /// Appends `chunk`. Returns false and changes nothing if it starts before the end of the run.
    pub fn try_append(&mut self, chunk: SortedChunk) -> Result<bool> {
        let mut first = chunk.first;
        if let Some(pending_total) = &self.pending_total {
            match first.word.compare(pending_total.as_record().word) {
                Ordering::Less => return Ok(false),
                Ordering::Equal => first.count = add_count(pending_total.count, first)?,
                Ordering::Greater => self.write_pending_total()?,
            }
        }
        self.pending_total.get_or_insert_default().assign(first);
        if let Some(last) = chunk.last {
            self.write_pending_total()?;
            self.file.write_all(chunk.inner_lines)?;
            self.pending_total = Some(last.into());
        }
        self.max_word_len = self.max_word_len.max(chunk.max_word_len);
        Ok(true)
    }

    /// Adds the run to `spill_manager`, unless it is empty.
    pub fn finish(mut self, spill_manager: &mut SpillManager) -> Result<()> {
        if self.pending_total.is_some() {
            self.write_pending_total()?;
            spill_manager.add_file(self.file, self.max_word_len);
        }
        Ok(())
    }

    fn write_pending_total(&mut self) -> Result<()> {
        if let Some(total) = self.pending_total.take() {
            let mut line = Vec::new();
            append_line(&mut line, total.as_record());
            self.file.write_all(&line)?;
        }
        Ok(())
    }
}
