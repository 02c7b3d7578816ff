//! JSON Lines: decodes a chunk of records to the text of the selected fields.

mod coverage;
mod error;
mod escape;
mod hints;
mod projection;
mod repair;
mod selector;
mod text_writer;
mod unescape;

use jiter::Jiter;

use super::batch::ChunkOrigin;
use super::batch::{BatchBuilder, MAX_RECORD_BYTES, check_utf8, format_record_too_long};
use super::pointer::Field;
use crate::record::{LineError, strip_bom};
use coverage::FieldCoverage;
use coverage::FieldPresence;
use error::RecordError;
use projection::JsonProjection;
pub use projection::MAX_FIELDS;
use selector::{DuplicateKeys, Selection, select_fields};
use text_writer::TextWriter;

/// The selected fields, and which of them have occurred. All workers of one pass share it.
pub struct JsonFields {
    projection: JsonProjection,
    coverage: FieldCoverage,
}

impl JsonFields {
    pub fn new(text_fields: &[Field], group_argument: Option<&str>) -> anyhow::Result<Self> {
        Ok(JsonFields {
            projection: JsonProjection::new(text_fields, group_argument)?,
            coverage: FieldCoverage::default(),
        })
    }

    pub fn has_wildcard(&self) -> bool {
        self.projection.has_wildcard()
    }

    /// Fails if no record had one of the fields.
    pub fn check_coverage(&self) -> anyhow::Result<()> {
        self.coverage.check(&self.projection)
    }
}

pub struct JsonDecoder<'a> {
    projection: &'a JsonProjection,
    coverage: &'a FieldCoverage,
    text_writer: TextWriter,
    /// The `--group-by` value of the current record.
    group_value: Vec<u8>,
}

impl<'a> JsonDecoder<'a> {
    /// A chunk longer than `max_copied_bytes` is decoded in place, so that it is not held twice.
    pub fn new(fields: &'a JsonFields, max_copied_bytes: usize) -> Self {
        JsonDecoder {
            projection: &fields.projection,
            coverage: &fields.coverage,
            text_writer: TextWriter::new(max_copied_bytes),
            group_value: Vec::new(),
        }
    }

    pub fn decode(
        &mut self,
        chunk: &mut [u8],
        origin: ChunkOrigin,
        batch: &mut BatchBuilder,
    ) -> Result<(), LineError> {
        check_utf8(chunk, "JSON")?;
        let projection = self.projection;
        self.text_writer.start_chunk(chunk.len());
        let mut presence = FieldPresence::default();
        let mut line_start = 0;
        while line_start < chunk.len() {
            let rest = strip_bom(&chunk[line_start..]);
            let record_start = chunk.len() - rest.len();
            let length = memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
            line_start = record_start + length + 1;
            let record = &mut chunk[record_start..record_start + length];
            if record.iter().all(|byte| matches!(byte, b' ' | b'\t')) {
                continue;
            }
            self.text_writer.record_start = record_start;
            let record_presence = self
                .decode_record(record, batch)
                .map_err(|message| LineError::new(record_start, message))?;
            presence.merge(record_presence);
            if batch.record_count == 1 {
                self.coverage.offer_first_record(projection, record, origin, presence);
            }
        }
        self.coverage.add_presence(presence);
        self.text_writer.finish_chunk(chunk, batch);
        self.group_value = Vec::new();
        Ok(())
    }

    /// Returns the buffer that starts with the decoded text of `chunk`.
    pub fn get_text_buffer<'b>(&'b mut self, chunk: &'b mut [u8]) -> &'b mut [u8] {
        self.text_writer.get_text_buffer(chunk)
    }

    fn decode_record(
        &mut self,
        record: &mut [u8],
        batch: &mut BatchBuilder,
    ) -> Result<FieldPresence, String> {
        if record.len() > MAX_RECORD_BYTES {
            return Err(format_record_too_long());
        }
        let first_field_index = batch.field_ends.len();
        let mut result = self.select_last_values(record, batch);
        if result.is_err() && repair::repair_record(record) {
            batch.field_ends.truncate(first_field_index);
            result = self.select_last_values(record, batch);
        }
        let selection = result.map_err(|error| error.format_message(record))?;
        if let Some(mismatch) = selection.mismatch {
            return Err(mismatch.format_message(self.projection, record));
        }
        let group_value = (self.projection.group_field != 0).then_some(&self.group_value[..]);
        batch.end_record(group_value, selection.fields_with_text == self.projection.text_fields)?;
        Ok(selection.presence)
    }

    /// Of several members with the same key, the last one counts, as in jq. That takes a lookahead,
    /// so it is done only after a first attempt has found duplicates.
    fn select_last_values(
        &mut self,
        record: &[u8],
        batch: &mut BatchBuilder,
    ) -> Result<Selection, RecordError> {
        let first_field_index = batch.field_ends.len();
        let selection = select_fields(self, record, batch, DuplicateKeys::Detect)?;
        if !selection.has_duplicate_keys {
            return Ok(selection);
        }
        batch.field_ends.truncate(first_field_index);
        select_fields(self, record, batch, DuplicateKeys::KeepLast)
    }
}

/// The parser accepts `NaN` and `Infinity`, which Python writes.
fn create_parser(json: &[u8]) -> Jiter<'_> {
    Jiter::new(json).with_allow_inf_nan()
}
