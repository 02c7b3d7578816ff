//! Recognizes output: that of this process, which is never read, and that of earlier jobs.

use std::fs::{File, Metadata};
use std::io;
use std::mem::ManuallyDrop;
use std::os::fd::FromRawFd;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

use super::path::FileId;

/// The file that a finished job leaves in its output directory.
pub const SUCCESS_MARKER: &str = "_SUCCESS";

/// Where wordcount and Hadoop, respectively, keep output until the job has finished.
pub const IN_PROGRESS_NAMES: [&str; 2] = ["_part", "_temporary"];

/// The canonical path of the `-o` directory. While it is unset, the output is stdout.
static OUTPUT_DIRECTORY: OnceLock<PathBuf> = OnceLock::new();

/// Declares that this process writes its result to the existing directory `path`. That directory
/// is then excluded from the input, and the file that stdout refers to no longer is.
pub fn register_output_directory(path: &Path) -> io::Result<()> {
    OUTPUT_DIRECTORY
        .set(path.canonicalize()?)
        .map_err(|_| io::Error::other("an output directory is already registered"))
}

pub(super) fn is_in_output_directory(canonical_path: &Path) -> bool {
    OUTPUT_DIRECTORY.get().is_some_and(|directory| canonical_path.starts_with(directory))
}

/// Whether the result is written to this file through stdout. Reading it might never end.
pub fn is_output_file(metadata: &Metadata) -> bool {
    static STDOUT_ID: LazyLock<Option<FileId>> = LazyLock::new(|| {
        // SAFETY: stdout stays open, and `ManuallyDrop` never closes it. Closing a duplicate
        // instead could consume a write error on NFS.
        let stdout = ManuallyDrop::new(unsafe { File::from_raw_fd(libc::STDOUT_FILENO) });
        stdout.metadata().ok().filter(Metadata::is_file).as_ref().map(FileId::from)
    });
    OUTPUT_DIRECTORY.get().is_none() && *STDOUT_ID == Some(FileId::from(metadata))
}

/// Whether `name` has the form of a job's part file, such as `part-00000` or `part-r-00000`.
pub(super) fn is_part_file_name(name: &[u8]) -> bool {
    matches!(name.strip_prefix(b"part-"), Some([b'0'..=b'9', ..] | [b'm' | b'r', b'-', ..]))
}
