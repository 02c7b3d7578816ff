//! Input paths, among which `-` stands for stdin.

use std::fs::{self, File, Metadata};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use crate::runtime::printable::escape_control_characters;

/// Equal for two paths that refer to the same file.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FileId {
    device: u64,
    inode: u64,
}

impl From<&Metadata> for FileId {
    fn from(metadata: &Metadata) -> Self {
        FileId { device: metadata.dev(), inode: metadata.ino() }
    }
}

pub fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether reading `path` consumes stdin: it is `-`, or an alias such as /dev/stdin.
pub fn reads_stdin(path: &Path) -> bool {
    if is_stdin(path) {
        return true;
    }
    let Ok(metadata) = fs::metadata(path) else { return false };
    let may_be_alias = path.starts_with("/dev") || path.starts_with("/proc") || !metadata.is_file();
    may_be_alias
        && path.as_os_str() != "/dev/null"
        && read_metadata(Path::new("-"))
            .is_ok_and(|stdin| FileId::from(&stdin) == FileId::from(&metadata))
}

/// Returns the name of an input in messages, with control characters escaped.
pub fn get_display_name(path: &Path) -> String {
    if is_stdin(path) {
        "stdin".into()
    } else {
        escape_control_characters(path.as_os_str().as_bytes())
    }
}

/// Returns a standard stream as a `File`, which is unbuffered and does not suppress EBADF.
pub fn duplicate_as_file(stream: impl AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

pub(super) fn read_metadata(path: &Path) -> io::Result<Metadata> {
    if is_stdin(path) { duplicate_as_file(io::stdin())?.metadata() } else { fs::metadata(path) }
}

/// Returns the directory that contains the file `path`: `.` for a bare file name.
pub(super) fn get_parent_directory(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
