//! One discovered file, and how it is opened.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{Mode, OFlags, openat};

use super::path::{duplicate_as_file, is_stdin, read_metadata};
use crate::input::snapshot::FileFingerprint;

#[derive(Clone)]
pub struct InputFile {
    pub path: PathBuf,
    /// Whether it was found in a directory, rather than named on the command line.
    pub is_in_directory: bool,
    /// Its state in the first pass, if this is a later pass.
    pub(in crate::input) first_pass_fingerprint: Option<FileFingerprint>,
    pub(super) anchor: Option<PathAnchor>,
}

impl InputFile {
    pub fn new(path: PathBuf, is_in_directory: bool) -> Self {
        InputFile { path, is_in_directory, first_pass_fingerprint: None, anchor: None }
    }

    /// Returns a copy for a later pass, which must read the bytes that `fingerprint` describes.
    /// The copy has no anchor, so that it keeps no directory open.
    pub fn with_fingerprint(&self, fingerprint: FileFingerprint) -> Self {
        InputFile { first_pass_fingerprint: Some(fingerprint), anchor: None, ..self.clone() }
    }

    pub(in crate::input) fn open(&self) -> io::Result<File> {
        if is_stdin(&self.path) {
            return duplicate_as_file(io::stdin());
        }
        open_path(&self.path, self.anchor.as_ref())
    }

    pub(super) fn read_metadata(&self) -> io::Result<Metadata> {
        match self.anchor {
            Some(_) => self.open()?.metadata(),
            None => read_metadata(&self.path),
        }
    }
}

/// An open ancestor directory of a deeply nested path. The kernel resolves a path one component
/// at a time, so opening each file of a tree by its full path takes time quadratic in the depth.
#[derive(Clone)]
pub struct PathAnchor {
    directory: Arc<File>,
    /// The length of the directory's path and the slash after it.
    prefix_length: usize,
}

impl PathAnchor {
    /// `path` is that of `directory`, with no trailing slash.
    pub(super) fn new(directory: File, path: &Path) -> Self {
        let prefix_length = path.as_os_str().len() + 1;
        PathAnchor { directory: Arc::new(directory), prefix_length }
    }
}

/// Opens `path` for reading, relative to `anchor` if there is one.
pub(super) fn open_path(path: &Path, anchor: Option<&PathAnchor>) -> io::Result<File> {
    let path_bytes = path.as_os_str().as_bytes();
    // A path over PATH_MAX must fail in the first pass, since a later pass has no anchors.
    if let Some(anchor) = anchor
        && path_bytes.len() < libc::PATH_MAX as usize
    {
        let relative_path = OsStr::from_bytes(&path_bytes[anchor.prefix_length..]);
        let flags = OFlags::RDONLY | OFlags::CLOEXEC;
        return Ok(openat(&anchor.directory, relative_path, flags, Mode::empty())?.into());
    }
    File::open(path)
}
