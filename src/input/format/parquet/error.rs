//! Errors, which distinguish a damaged file from a valid one that cannot be read.

use std::{fmt, io};

use anyhow::anyhow;
use parquet::errors::ParquetError;

use super::request::ReadRequest;
use crate::runtime::printable::escape_control_characters;

pub const DAMAGED_FILE_MESSAGE: &str =
    "is a truncated or damaged Parquet file; download or write it again";

/// A failure that is not caused by damage to the file.
#[derive(Debug)]
pub enum ValidFileError {
    /// The `parquet` crate rejects the file, and pyarrow may be able to convert it.
    Unsupported(String),
    /// A complete message.
    Other(String),
}

impl fmt::Display for ValidFileError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (ValidFileError::Unsupported(message) | ValidFileError::Other(message)) = self;
        formatter.write_str(message)
    }
}

impl std::error::Error for ValidFileError {}

/// Adds to an error from reading the file its diagnosis and the hint.
pub fn diagnose_error(error: anyhow::Error, request: &ReadRequest) -> anyhow::Error {
    let message = escape_control_characters(error.to_string().as_bytes());
    let is_unsupported = matches!(error.downcast_ref(), Some(ValidFileError::Unsupported(_)))
        || matches!(error.downcast_ref(), Some(ParquetError::NYI(_)));
    if is_unsupported {
        anyhow!(
            "uses an unsupported Parquet feature ({message}); \
             to convert it with pyarrow, run: {}",
            request.format_pyarrow_command()
        )
    } else if error.is::<ValidFileError>() || error.is::<io::Error>() {
        error
    } else {
        anyhow!("{DAMAGED_FILE_MESSAGE}: {message}")
    }
}
