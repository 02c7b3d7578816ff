//! Detects the data files of Delta Lake, Hudi and Iceberg tables.
//!
//! These formats keep replaced and deleted rows on disk, and only their metadata says which rows
//! are current. Counting the data files directly would give a wrong result.

use std::cell::RefCell;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::path::{get_display_name, get_parent_directory};

struct TableFormat {
    name: &'static str,
    /// A Python package that reads the current rows.
    python_package: &'static str,
}

/// Fails if an ancestor directory of the file `path` is the root of a table.
pub fn check_not_table_data(path: &Path) -> Result<()> {
    // The files of a directory are opened consecutively, so one cache entry is enough.
    thread_local!(static LAST_ACCEPTED_DIRECTORY: RefCell<PathBuf> = RefCell::default());

    let directory = get_parent_directory(path);
    if LAST_ACCEPTED_DIRECTORY.with_borrow(|accepted| accepted == directory) {
        return Ok(());
    }
    let canonical_directory = directory.canonicalize()?;
    let mut subdirectory = None;
    for root in canonical_directory.ancestors() {
        if let Some(TableFormat { name, python_package }) = detect_format(root, subdirectory) {
            bail!(
                "belongs to the {name} table {}, whose files may contain replaced or deleted \
                 rows; export the current rows to plain Parquet with Spark or the \
                 {python_package} Python package, and count the export with --parquet-column",
                get_display_name(root)
            );
        }
        subdirectory = root.file_name().map(OsStrExt::as_bytes);
    }
    LAST_ACCEPTED_DIRECTORY.set(directory.into());
    Ok(())
}

/// Returns the format of the table at `root`, if a file under its `subdirectory` belongs to one.
fn detect_format(root: &Path, subdirectory: Option<&[u8]>) -> Option<TableFormat> {
    // A checkpoint in the transaction log is an ordinary Parquet file.
    if subdirectory != Some(b"_delta_log") && root.join("_delta_log").is_dir() {
        return Some(TableFormat { name: "Delta Lake", python_package: "deltalake" });
    }
    if root.join(".hoodie").is_dir() {
        return Some(TableFormat { name: "Hudi", python_package: "hudi" });
    }
    if matches!(subdirectory, Some(b"data" | b"metadata")) && has_iceberg_metadata(root) {
        return Some(TableFormat { name: "Iceberg", python_package: "pyiceberg" });
    }
    None
}

fn has_iceberg_metadata(root: &Path) -> bool {
    let Ok(entries) = fs::read_dir(root.join("metadata")) else { return false };
    entries.flatten().any(|entry| {
        let name = entry.file_name();
        let name = name.as_bytes();
        name.ends_with(b".metadata.json") || name.ends_with(b".metadata.json.gz")
    })
}
