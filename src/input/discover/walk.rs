//! Depth-first traversal of a directory, in byte order of names. It follows symbolic links, and
//! returns each file once however many links refer to it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use rustix::fs::{AtFlags, Dir, FileType, statat};

use super::input_file::{InputFile, PathAnchor, open_path};
use super::job_output::{
    IN_PROGRESS_NAMES, SUCCESS_MARKER, is_in_output_directory, is_part_file_name,
};
use super::path::get_display_name;
use crate::input::report::{InputReport, Warning};

/// The number of directory levels from one [`PathAnchor`] to the next.
const ANCHOR_INTERVAL: usize = 64;

/// The entries of one directory. Only names are stored, in one buffer, since a directory of
/// 100,000 files must fit within the memory bound.
#[derive(Default)]
struct DirectoryListing {
    /// Each name, terminated by a slash.
    names: Vec<u8>,
    /// The unvisited entries, in descending order of name.
    entries: Vec<ListingEntry>,
    has_success_marker: bool,
    has_in_progress_output: bool,
    has_part_files: bool,
}

struct ListingEntry {
    name_offset: u32,
    file_type: FileType,
}

impl ListingEntry {
    fn get_name<'a>(&self, names: &'a [u8]) -> &'a OsStr {
        let name = names[self.name_offset as usize..].split_str("/").next();
        OsStr::from_bytes(name.unwrap_or_default())
    }
}

/// A directory that is being traversed.
struct StackFrame {
    path: PathBuf,
    canonical_path: PathBuf,
    listing: DirectoryListing,
    /// Whether it or an ancestor has a success marker. A job that writes several directories
    /// marks only their parent.
    is_finished_output: bool,
    /// The anchor for its entries.
    anchor: Option<PathAnchor>,
}

pub struct DirectoryWalker {
    unvisited_root: Option<PathBuf>,
    /// The current directory, preceded by its ancestors.
    stack: Vec<StackFrame>,
    /// The canonical paths of the root and of each link target that has been followed.
    entry_points: HashSet<OsString>,
    /// Whether the directories should be the output of finished jobs.
    expects_job_output: bool,
    report: Arc<InputReport>,
}

impl DirectoryWalker {
    pub fn new(root: PathBuf, expects_job_output: bool, report: Arc<InputReport>) -> Self {
        DirectoryWalker {
            unvisited_root: Some(root),
            stack: Vec::new(),
            entry_points: HashSet::new(),
            expects_job_output,
            report,
        }
    }

    /// Returns the next entry's path and type. The root is treated as a link, as it may be one.
    fn pop_entry(&mut self) -> Option<(PathBuf, FileType)> {
        while let Some(frame) = self.stack.last_mut() {
            if let Some(entry) = frame.listing.entries.pop() {
                let path = frame.path.join(entry.get_name(&frame.listing.names));
                return Some((path, entry.file_type));
            }
            self.stack.pop();
        }
        self.unvisited_root.take().map(|root| (root, FileType::Symlink))
    }

    /// Enters `path` if it is a directory. Returns whether it is a file to read.
    fn visit_entry(&mut self, path: &Path, file_type: FileType) -> Result<bool> {
        match file_type {
            FileType::Symlink => return self.follow_link(path),
            // Workers wait for the traversal, so the common case does no further work.
            FileType::RegularFile if self.entry_points.len() == 1 => return Ok(true),
            FileType::RegularFile | FileType::Directory => {}
            _ => return Ok(false),
        }
        let parent = self.stack.last().expect("only the root has no parent");
        let canonical_path = parent.canonical_path.join(path.file_name().unwrap_or_default());
        if self.entry_points.contains(canonical_path.as_os_str()) {
            self.skip_duplicate(path, &canonical_path)?;
            return Ok(false);
        }
        if file_type == FileType::Directory && !is_in_output_directory(&canonical_path) {
            self.enter_directory(path, canonical_path)?;
        }
        Ok(file_type == FileType::RegularFile)
    }

    /// Like [`Self::visit_entry`], for a symbolic link or the root.
    fn follow_link(&mut self, path: &Path) -> Result<bool> {
        let target = path.canonicalize()?;
        if is_in_output_directory(&target) {
            return Ok(false);
        }
        if self.is_reachable_from_entry_point(&target) {
            self.skip_duplicate(path, &target)?;
            return Ok(false);
        }
        let metadata = fs::metadata(path)?;
        self.entry_points.insert(target.clone().into());
        if metadata.is_dir() {
            self.enter_directory(path, target)?;
        }
        Ok(metadata.is_file())
    }

    /// Whether the traversal reaches `canonical_path` without following another link.
    fn is_reachable_from_entry_point(&self, canonical_path: &Path) -> bool {
        for ancestor in canonical_path.ancestors() {
            if self.entry_points.contains(ancestor.as_os_str()) {
                return true;
            }
            if matches!(ancestor.file_name().map(OsStr::as_bytes), Some([b'.' | b'_', ..])) {
                break;
            }
        }
        false
    }

    /// Reports a second path to `canonical_path`: an error if it forms a loop, or else a warning.
    fn skip_duplicate(&self, path: &Path, canonical_path: &Path) -> Result<()> {
        for ancestor in &self.stack {
            if ancestor.canonical_path.as_os_str() == canonical_path.as_os_str() {
                let ancestor_name = get_display_name(&ancestor.path);
                bail!("symbolic link loop: it points to its ancestor {ancestor_name}");
            }
        }
        self.report.add_warning(Warning::DuplicateLink, &get_display_name(path));
        Ok(())
    }

    fn enter_directory(&mut self, path: &Path, canonical_path: PathBuf) -> Result<()> {
        let parent = self.stack.last();
        let mut anchor = parent.and_then(|parent| parent.anchor.clone());
        let directory = open_path(path, anchor.as_ref())?;
        if (self.stack.len() + 1).is_multiple_of(ANCHOR_INTERVAL) {
            anchor = Some(PathAnchor::new(directory.try_clone()?, path));
        }
        let listing = self.read_listing(directory, path)?;

        let is_finished_output =
            listing.has_success_marker || parent.is_some_and(|parent| parent.is_finished_output);
        if self.expects_job_output {
            ensure!(
                listing.has_success_marker || !listing.has_in_progress_output,
                "the job that writes this directory did not finish: it has no {SUCCESS_MARKER}"
            );
            if listing.has_part_files && !is_finished_output {
                self.report.add_warning(Warning::MissingSuccessMarker, &get_display_name(path));
            }
        }
        self.stack.push(StackFrame {
            path: path.into(),
            canonical_path,
            listing,
            is_finished_output,
            anchor,
        });
        Ok(())
    }

    /// Hidden names are dropped without a `stat`, since they may be dangling links.
    fn read_listing(&self, directory: File, path: &Path) -> Result<DirectoryListing> {
        let mut listing = DirectoryListing::default();
        let mut directory = Dir::new(directory)?;
        while let Some(entry) = directory.read() {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            match name.as_bytes() {
                [b'.', ..] => {}
                _ if name == SUCCESS_MARKER => listing.has_success_marker = true,
                _ if IN_PROGRESS_NAMES.iter().any(|&in_progress| name == in_progress) => {
                    listing.has_in_progress_output = true;
                }
                [b'_', ..] => {
                    let display_name = get_display_name(&path.join(name));
                    self.report.add_warning(Warning::UnderscorePrefix, &display_name);
                }
                name_bytes => {
                    let mut file_type = entry.file_type();
                    if file_type == FileType::Unknown {
                        let status = statat(directory.fd()?, name, AtFlags::SYMLINK_NOFOLLOW)?;
                        file_type = FileType::from_raw_mode(status.st_mode);
                    }
                    let name_offset = listing.names.len().try_into()?;
                    listing.entries.push(ListingEntry { name_offset, file_type });
                    listing.names.extend(name_bytes.iter().chain(b"/"));
                    listing.has_part_files |= is_part_file_name(name_bytes);
                }
            }
        }
        listing.entries.sort_unstable_by_key(|entry| Reverse(entry.get_name(&listing.names)));
        Ok(listing)
    }
}

impl Iterator for DirectoryWalker {
    type Item = Result<InputFile>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (path, file_type) = self.pop_entry()?;
            match self.visit_entry(&path, file_type) {
                Ok(false) => {}
                Ok(true) => {
                    let anchor = self.stack.last().and_then(|parent| parent.anchor.clone());
                    return Some(Ok(InputFile { anchor, ..InputFile::new(path, true) }));
                }
                Err(error) => return Some(Err(error).context(get_display_name(&path))),
            }
        }
    }
}
