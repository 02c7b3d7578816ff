//! Record formats. Each decodes its records to a [`RecordBatch`]: text fields, and a group key.

mod batch;
mod csv;
mod decoder;
mod json;
mod lines;
mod name_list;
mod parquet;
mod pointer;

pub use batch::{ChunkOrigin, FieldEnd, MAX_RECORD_BYTES, RecordBatch, format_record_too_long};
pub use csv::{CsvBoundarySearch, CsvLayout, read_csv_header};
pub use decoder::RecordDecoder;
pub use json::{JsonFields, MAX_FIELDS};
pub use lines::{count_lines, find_last_line_end};
pub use parquet::{ParquetBatchReader, ParquetFields, ParquetFile};
pub use pointer::Field;

/// The format of the records, with their text fields.
#[derive(Clone, Debug)]
pub enum RecordFormat {
    JsonLines(Vec<Field>),
    /// Column names, or 1-based column numbers for a file with no header.
    Csv(Vec<String>),
    /// Column names or pointers.
    Parquet(Vec<String>),
}

impl RecordFormat {
    /// Whether a reader can start at any line of a file, as a byte-range split or a Hadoop task does.
    pub fn is_splittable_at_lines(&self) -> bool {
        match self {
            RecordFormat::JsonLines(_) => true,
            // At an arbitrary line of a CSV file, it is unknown whether a field is quoted.
            RecordFormat::Csv(_) | RecordFormat::Parquet(_) => false,
        }
    }
}
