//! Parquet input. The `parquet` crate decompresses and decodes the pages.
//!
//! Opening a file reads its `footer`, resolves the pointers against its `schema` to a `projection`
//! of leaf columns, and divides the `file` into splits of whole pages, so that several workers can
//! read one row group. Each worker's `batch_reader` has a `cursor` for each leaf column, from which
//! the `assembler` rebuilds the records.

mod assembler;
mod batch_buffer;
mod batch_reader;
mod column_chunk;
mod cursor;
mod error;
mod fields;
mod file;
mod footer;
mod levels;
mod page_header;
mod projection;
mod request;
mod resolver;
mod schema;
mod thrift;
mod value_decoder;

pub use batch_reader::ParquetBatchReader;
pub use fields::ParquetFields;
pub use file::ParquetFile;
