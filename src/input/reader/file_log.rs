//! The files of the first pass, logged so that a second pass reads exactly the same bytes.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};

use anyhow::{Context, Result};

use crate::input::discover::{InputFile, InputFileIterator, measure_input_size};
use crate::input::snapshot::FileFingerprint;

/// The approximate memory for one entry.
const BYTES_PER_FILE: usize = 256;

/// So many entries fit in the allowance on top of `--memory`.
const MIN_FILE_CAPACITY: usize = 4096;

pub struct FileLog {
    max_file_count: usize,
    /// `None` after an input that cannot be read again, or after more than `max_file_count` files.
    files: Mutex<Option<Vec<InputFile>>>,
    /// Measured on first use, since that walks every input directory.
    total_bytes: OnceLock<Option<u64>>,
}

impl FileLog {
    pub fn new(max_bytes: usize) -> Self {
        FileLog {
            max_file_count: (max_bytes / BYTES_PER_FILE).max(MIN_FILE_CAPACITY),
            files: Mutex::new(Some(Vec::new())),
            total_bytes: OnceLock::new(),
        }
    }

    /// `fingerprint` is `None` unless `file` is a regular file.
    pub fn add_file(&self, file: &InputFile, fingerprint: Option<FileFingerprint>) {
        let mut log = self.files.lock().unwrap();
        match (&mut *log, fingerprint) {
            (Some(files), Some(fingerprint)) if files.len() < self.max_file_count => {
                files.push(file.with_fingerprint(fingerprint));
            }
            _ => *log = None,
        }
    }

    /// Returns the size of all files under `paths`, or `None` if they cannot be read again.
    pub fn get_total_bytes(&self, paths: &[PathBuf]) -> Option<u64> {
        if self.files.lock().unwrap().is_none() {
            return None;
        }
        *self.total_bytes.get_or_init(|| {
            let size = measure_input_size(paths)?;
            (size.file_count < self.max_file_count).then_some(size.byte_count)
        })
    }

    pub fn list_files(&self) -> Result<InputFileIterator> {
        let files = self.files.lock().unwrap().clone().context(
            "the input changed during the first pass, so a second pass cannot read it; \
             with --stats it is read only once",
        )?;
        Ok(Box::new(files.into_iter().map(Ok)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_input_is_measured_once() {
        let directory = tempfile::tempdir().unwrap();
        let paths = [directory.path().to_owned()];
        let log = FileLog::new(0);
        std::fs::write(directory.path().join("a"), "red").unwrap();
        assert_eq!(log.get_total_bytes(&paths), Some(3));
        std::fs::write(directory.path().join("b"), "fox").unwrap();
        assert_eq!(log.get_total_bytes(&paths), Some(3));

        log.add_file(&InputFile::new("pipe".into(), false), None);
        assert_eq!(log.get_total_bytes(&paths), None);
    }
}
