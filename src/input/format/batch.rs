//! The decoded form of a sequence of records, which is the same for every format.

use crate::key::MAX_WORD_BYTES;
use crate::record::{LineError, append_group_key};

pub const MAX_RECORD_BYTES: usize = 256 << 20;

pub fn format_record_too_long() -> String {
    format!("a record is longer than the limit of {} MiB", MAX_RECORD_BYTES >> 20)
}

/// The LF that follows a text field in [`RecordBatch::text`].
#[derive(Clone, Copy)]
pub struct FieldEnd {
    pub offset: u32,
    /// Whether the field is the last text field of its record.
    pub ends_record: bool,
}

pub struct RecordBatch<'a> {
    /// The text fields, each followed by an LF.
    pub text: &'a mut [u8],
    pub field_ends: &'a [FieldEnd],
    /// The number of records, including those with no text field.
    pub record_count: u64,
    /// Under `--group-by`, the key of each record that has text, as `record::append_group_key` writes
    /// it: one for each of `field_ends` with `ends_record`. Otherwise empty.
    pub group_keys: &'a [u8],
}

impl<'a> RecordBatch<'a> {
    /// Wraps plain text, which has no records.
    pub fn from_text(text: &'a mut [u8]) -> Self {
        RecordBatch { text, field_ends: &[], record_count: 0, group_keys: &[] }
    }
}

/// Accumulates all of a [`RecordBatch`] except its text.
#[derive(Default)]
pub struct BatchBuilder {
    pub field_ends: Vec<FieldEnd>,
    group_keys: Vec<u8>,
    pub record_count: u64,
    /// The number of records in which a text field is missing or null.
    pub incomplete_record_count: u64,
}

impl BatchBuilder {
    /// Empties the builder, and shrinks each of its buffers to at most `max_capacity_bytes`.
    pub fn clear(&mut self, max_capacity_bytes: usize) {
        self.field_ends.clear();
        self.field_ends.shrink_to(max_capacity_bytes / size_of::<FieldEnd>());
        self.group_keys.clear();
        self.group_keys.shrink_to(max_capacity_bytes);
        self.record_count = 0;
        self.incomplete_record_count = 0;
    }

    /// Returns the length of the text so far, including the last field's LF.
    pub fn get_text_length(&self) -> usize {
        self.field_ends.last().map_or(0, |end| end.offset as usize + 1)
    }

    pub fn add_field(&mut self, end_offset: usize) {
        self.field_ends.push(FieldEnd { offset: end_offset as u32, ends_record: false });
    }

    /// `group_value` is `None` without `--group-by`. `is_complete` means that the record has all
    /// the text fields.
    pub fn end_record(
        &mut self,
        group_value: Option<&[u8]>,
        is_complete: bool,
    ) -> Result<(), String> {
        self.record_count += 1;
        self.incomplete_record_count += u64::from(!is_complete);
        let Some(last_end) = self.field_ends.last_mut().filter(|end| !end.ends_record) else {
            return Ok(());
        };
        last_end.ends_record = true;
        if let Some(value) = group_value {
            if value.len() > MAX_WORD_BYTES {
                return Err(format!(
                    "the value of --group-by has {} bytes, and the limit is {} MiB",
                    value.len(),
                    MAX_WORD_BYTES >> 20
                ));
            }
            append_group_key(&mut self.group_keys, value);
        }
        Ok(())
    }

    /// `buffer` starts with the text of the fields.
    pub fn build<'a>(&'a self, buffer: &'a mut [u8]) -> RecordBatch<'a> {
        RecordBatch {
            text: &mut buffer[..self.get_text_length()],
            field_ends: &self.field_ends,
            record_count: self.record_count,
            group_keys: &self.group_keys,
        }
    }
}

/// Fails at the first byte of `text` that is not UTF-8.
pub fn check_utf8(text: &[u8], format_name: &str) -> Result<(), LineError> {
    match simdutf8::compat::from_utf8(text) {
        Ok(_) => Ok(()),
        Err(error) => Err(LineError::new(
            error.valid_up_to(),
            format!(
                "invalid UTF-8 in {format_name}; specify its encoding, as in --encoding windows-1252"
            ),
        )),
    }
}

/// Identifies a chunk, so that a message can describe the first record of the input.
#[derive(Clone, Copy)]
pub struct ChunkOrigin<'a> {
    pub input_name: &'a str,
    pub file_index: usize,
    /// Increases with the chunk's position in its file.
    pub start: u64,
}
