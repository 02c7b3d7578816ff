//! The output stage: formats records and writes them to stdout or an output directory.

mod chart;
mod csv;
mod directory;
mod file;
mod ordered_writer;
mod record_writer;
mod row_limit;
mod spec;
mod table_writer;
mod terminal;
pub(crate) mod uncombined;

pub use directory::OutputDirectory;
pub use file::{OutputFile, print_help};
pub(crate) use record_writer::write_records;
pub use spec::{Format, ResultSpec};
pub(crate) use table_writer::{write_partial_counts, write_tables};
