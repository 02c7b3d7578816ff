//! The input stage: from the paths on the command line to chunks of text. In data-flow order:
//!
//! - `discover` lists the files.
//! - `open` decompresses each file with `codec`, transcodes it, and checks its type with `detect`.
//! - `reader` divides it into chunks, which workers pull.
//! - `format` extracts the text fields of JSON Lines, CSV and Parquet records.

mod codec;
mod detect;
mod discover;
mod format;
mod open;
mod options;
mod reader;
mod report;
mod snapshot;

pub use detect::{PREFIX_SIZE, detect_codec, detect_encoding, is_multi_column_table};
pub use discover::path::{duplicate_as_file, get_display_name, is_stdin, reads_stdin};
pub use discover::{
    IN_PROGRESS_NAMES, InputSize, SUCCESS_MARKER, measure_input_size, quote_for_shell,
    quote_path_for_shell, register_output_directory,
};
pub use format::{Field, FieldEnd, MAX_FIELDS, RecordFormat, find_last_line_end};
pub use open::{InputOpener, InputPolicy, StdinAdapter};
pub use options::{InputPurpose, Options};
pub use reader::{Chunk, ChunkReader, Context, Inputs, SplitGranularity};
pub use report::{InputReport, Warning, WarningMessage};

pub type Reader = Box<dyn std::io::Read + Send>;
