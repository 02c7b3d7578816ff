//! CSV (RFC 4180): decodes a chunk of rows to the text of the selected columns.
//!
//! A quote opens a quoted field only at the start of a field. Elsewhere it is an ordinary
//! character, as in `a 5" nail`.

mod boundary;
mod columns;
mod field_parser;
mod header;
mod layout;

use super::batch::{BatchBuilder, MAX_RECORD_BYTES, check_utf8, format_record_too_long};
use crate::record::LineError;
pub use boundary::CsvBoundarySearch;
use field_parser::{FieldParser, RawField, skip_line_terminators};
pub use header::read_csv_header;

const QUOTE: u8 = b'"';

/// The structure of one CSV file. Column indexes are 0-based.
#[derive(Clone)]
pub struct CsvLayout {
    pub delimiter: u8,
    has_header: bool,
    /// The number of fields in the header, or else in the first row.
    column_count: usize,
    /// Ascending and distinct.
    text_columns: Vec<usize>,
    group_column: Option<usize>,
}

pub struct CsvDecoder {
    layout: CsvLayout,
    parser: FieldParser,
    /// The text fields of the current chunk.
    text_fields: Vec<RawField>,
}

/// The result of parsing one row, apart from its text fields.
struct Row {
    end: usize,
    field_count: usize,
    /// Whether every field is empty or whitespace.
    is_blank: bool,
    group_field: Option<RawField>,
}

impl CsvDecoder {
    pub fn new(layout: CsvLayout) -> Self {
        CsvDecoder { parser: FieldParser::new(layout.delimiter), layout, text_fields: Vec::new() }
    }

    /// Decodes `chunk` in place. It must end with a line terminator.
    pub fn decode(&mut self, chunk: &mut [u8], batch: &mut BatchBuilder) -> Result<(), LineError> {
        check_utf8(chunk, "CSV")?;
        self.text_fields.clear();
        let mut row_start = skip_line_terminators(chunk, 0);
        while row_start < chunk.len() {
            let row_end = self.add_row(chunk, row_start, batch)?;
            row_start = skip_line_terminators(chunk, row_end);
        }
        // The chunk is overwritten only now, because an error needs its lines.
        let mut write_offset = 0;
        for field in &self.text_fields {
            field.move_text(chunk, write_offset);
            write_offset += field.get_text_length();
            chunk[write_offset] = b'\n';
            write_offset += 1;
        }
        Ok(())
    }

    /// Adds the row at `row_start` to `batch` unless it is blank. Returns the offset after it.
    fn add_row(
        &mut self,
        chunk: &[u8],
        row_start: usize,
        batch: &mut BatchBuilder,
    ) -> Result<usize, LineError> {
        let first_field_index = self.text_fields.len();
        let row = self.parse_row(chunk, row_start)?;
        if row.is_blank {
            self.text_fields.truncate(first_field_index);
            return Ok(row.end);
        }
        if row.end - 1 - row_start > MAX_RECORD_BYTES {
            return Err(LineError::new(row_start, format_record_too_long()));
        }
        if row.field_count > self.layout.column_count {
            return Err(LineError::new(row_start, self.format_excess_fields(row.field_count)));
        }
        let fields = &self.text_fields[first_field_index..];
        for field in fields {
            batch.add_field(batch.get_text_length() + field.get_text_length());
        }
        let group_text = row.group_field.map(|field| field.get_text(chunk)).unwrap_or_default();
        let group_value = self.layout.group_column.map(|_| &*group_text);
        batch
            .end_record(group_value, fields.len() == self.layout.text_columns.len())
            .map_err(|message| LineError::new(row_start, message))?;
        Ok(row.end)
    }

    fn parse_row(&mut self, chunk: &[u8], row_start: usize) -> Result<Row, LineError> {
        let mut row = Row { end: row_start, field_count: 0, is_blank: true, group_field: None };
        let mut text_columns = self.layout.text_columns.iter().peekable();
        loop {
            let parsed = self
                .parser
                .parse_field(chunk, row.end)
                .map_err(|error| error.to_line_error(chunk))?;
            if text_columns.next_if_eq(&&row.field_count).is_some() {
                self.text_fields.push(parsed.field);
            }
            if self.layout.group_column == Some(row.field_count) {
                row.group_field = Some(parsed.field);
            }
            row.is_blank = row.is_blank && parsed.field.is_blank(chunk);
            row.field_count += 1;
            row.end = parsed.next_offset;
            if parsed.ends_row {
                return Ok(row);
            }
        }
    }

    fn format_excess_fields(&self, field_count: usize) -> String {
        let mut message = format!(
            "the row has {field_count} fields, but {} has {}; a field that contains the delimiter \
             '{}' must be enclosed in double quotes",
            if self.layout.has_header { "the header" } else { "the first row" },
            self.layout.column_count,
            self.layout.delimiter.escape_ascii()
        );
        // One column does not show which delimiter the file has.
        if self.layout.column_count == 1 && self.layout.delimiter == b',' {
            message += "; to declare another delimiter, insert a first line such as: sep=;";
        }
        message
    }
}
