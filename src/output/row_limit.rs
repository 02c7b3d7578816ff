//! Limits the rows of each group while threads format different partitions.
//!
//! A thread applies the limit within its own buffer. Only the first group of a buffer can have rows
//! in earlier buffers, so only that group is truncated again when the buffer is written.

use std::io::{self, Write};

use crate::record::get_group_prefix;

#[derive(Clone, Copy)]
pub struct RowLimit {
    pub max_rows: u64,
    /// If false, all rows form one group with an empty prefix.
    pub is_grouped: bool,
}

#[derive(Default)]
pub struct GroupRowCount {
    group_prefix: Vec<u8>,
    row_count: u64,
}

/// The group boundaries in one buffer of formatted rows.
pub struct BufferedRows {
    limit: RowLimit,
    /// The buffer offset of each row of the first group.
    first_group_offsets: Vec<u32>,
    /// `None` while the first group is also the last.
    completed_first_group: Option<CompletedGroup>,
    last_group: GroupRowCount,
}

struct CompletedGroup {
    group_prefix: Vec<u8>,
    end_offset: usize,
}

impl BufferedRows {
    pub fn new(limit: RowLimit) -> Self {
        BufferedRows {
            limit,
            first_group_offsets: Vec::new(),
            completed_first_group: None,
            last_group: GroupRowCount::default(),
        }
    }

    /// Registers a row for `key` at `offset` of the buffer. Returns false if its group is full.
    pub fn try_start_row(&mut self, key: &[u8], offset: usize) -> bool {
        let is_first_row = self.first_group_offsets.is_empty();
        if self.limit.is_grouped
            && (is_first_row || !key.starts_with(&self.last_group.group_prefix))
        {
            if !is_first_row && self.completed_first_group.is_none() {
                let group_prefix = std::mem::take(&mut self.last_group.group_prefix);
                self.completed_first_group =
                    Some(CompletedGroup { group_prefix, end_offset: offset });
            }
            get_group_prefix(key).clone_into(&mut self.last_group.group_prefix);
            self.last_group.row_count = 0;
        }
        if self.last_group.row_count == self.limit.max_rows {
            return false;
        }
        self.last_group.row_count += 1;
        if self.completed_first_group.is_none() {
            self.first_group_offsets.push(offset as u32);
        }
        true
    }

    /// Writes the rows of `buffer` that are within the limit, updates `last_written_group`, and
    /// resets this for an empty buffer. Returns false if no later row can be written.
    pub fn write(
        &mut self,
        buffer: &[u8],
        last_written_group: &mut GroupRowCount,
        output: &mut dyn Write,
    ) -> io::Result<bool> {
        if !self.first_group_offsets.is_empty() {
            let mut last_group = std::mem::take(&mut self.last_group);
            let first_group = self.completed_first_group.take();
            let first_prefix =
                first_group.as_ref().map_or(&last_group.group_prefix, |group| &group.group_prefix);
            let is_continued = *first_prefix == last_written_group.group_prefix;
            let earlier_row_count = if is_continued { last_written_group.row_count } else { 0 };
            let remaining_rows =
                usize::try_from(self.limit.max_rows - earlier_row_count).unwrap_or(usize::MAX);
            if let Some(&excess_start) = self.first_group_offsets.get(remaining_rows) {
                let excess_end =
                    first_group.as_ref().map_or(buffer.len(), |group| group.end_offset);
                output.write_all(&buffer[..excess_start as usize])?;
                output.write_all(&buffer[excess_end..])?;
            } else {
                output.write_all(buffer)?;
            }
            if first_group.is_none() {
                last_group.row_count =
                    self.limit.max_rows.min(earlier_row_count + last_group.row_count);
            }
            *last_written_group = last_group;
            self.first_group_offsets.clear();
        }
        Ok(self.limit.is_grouped || last_written_group.row_count < self.limit.max_rows)
    }
}
