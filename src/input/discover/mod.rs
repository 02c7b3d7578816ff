//! Input discovery: expands the paths on the command line to a sequence of files.

mod input_file;
mod job_output;
pub mod path;
mod quote;
mod table_format;
mod walk;

use std::collections::HashSet;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, FileTypeExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};

use super::report::{InputReport, Warning};
pub use input_file::InputFile;
pub(super) use job_output::is_output_file;
pub use job_output::{IN_PROGRESS_NAMES, SUCCESS_MARKER, register_output_directory};
use job_output::{is_in_output_directory, is_part_file_name};
use path::{FileId, get_display_name, get_parent_directory, is_stdin, read_metadata};
pub use quote::{quote_for_shell, quote_path_for_shell};
pub(super) use table_format::check_not_table_data;
use walk::DirectoryWalker;

pub type InputFileIterator = Box<dyn Iterator<Item = Result<InputFile>> + Send>;

/// Returns a lazy iterator over the files under `paths`. Each of `paths` is checked immediately,
/// so that a mistyped path fails the job before any input is read.
///
/// With `expects_job_output`, directories should be the output of finished jobs.
pub fn list_input_files(
    paths: &[PathBuf],
    expects_job_output: bool,
    report: Arc<InputReport>,
) -> Result<InputFileIterator> {
    let mut iterators: Vec<InputFileIterator> = Vec::new();
    let mut stream_ids = HashSet::new();
    let mut part_file_directories = HashSet::new();
    for path in paths {
        let metadata = read_metadata(path).with_context(|| get_display_name(path))?;
        check_not_output(path, &metadata).with_context(|| get_display_name(path))?;

        // A stream can be read only once, and two readers of it would each get fragments of words.
        let is_stream = is_stdin(path) || metadata.file_type().is_fifo();
        if is_stream && !stream_ids.insert(FileId::from(&metadata)) {
            continue;
        }
        if metadata.is_dir() && !is_stdin(path) {
            let walker = DirectoryWalker::new(path.clone(), expects_job_output, report.clone());
            iterators.push(Box::new(walker));
            continue;
        }
        iterators.push(Box::new(std::iter::once(Ok(InputFile::new(path.clone(), false)))));

        let is_part_file = path.file_name().is_some_and(|name| is_part_file_name(name.as_bytes()));
        if expects_job_output && is_part_file && metadata.is_file() {
            part_file_directories.insert(get_parent_directory(path));
        }
    }
    for directory in part_file_directories {
        if !directory.join(SUCCESS_MARKER).exists() {
            report.add_warning(Warning::MissingSuccessMarker, &get_display_name(directory));
        }
    }
    Ok(Box::new(iterators.into_iter().flatten()))
}

fn check_not_output(path: &Path, metadata: &Metadata) -> Result<()> {
    ensure!(!is_output_file(metadata), "is also the output file");
    if metadata.is_dir() && !is_stdin(path) {
        ensure!(!is_in_output_directory(&path.canonicalize()?), "is also the output directory");
    }
    Ok(())
}

#[derive(Clone, Copy, Default)]
pub struct InputSize {
    /// As stored, before decompression.
    pub byte_count: u64,
    pub file_count: usize,
}

/// Returns the total size of the files under `paths`, or `None` if one of them cannot be read
/// twice: it is missing, a pipe, or generated on each read like the files in /proc.
pub fn measure_input_size(paths: &[PathBuf]) -> Option<InputSize> {
    let mut size = InputSize::default();
    for input_file in list_input_files(paths, false, InputReport::new(true).into()).ok()? {
        let input_file = input_file.ok()?;
        let metadata = input_file.read_metadata().ok()?;
        if !metadata.is_file() || is_generated_file(&input_file, &metadata) {
            return None;
        }
        if !is_output_file(&metadata) {
            size.byte_count += metadata.len();
        }
        size.file_count += 1;
    }
    Some(size)
}

/// Whether the content contradicts the reported size, which is 0 in procfs and one page in sysfs.
fn is_generated_file(input_file: &InputFile, metadata: &Metadata) -> bool {
    let read_byte_at = |offset| input_file.open().and_then(|file| file.read_at(&mut [0], offset));
    let page_size = rustix::param::page_size() as u64;
    match metadata.len() {
        0 => !is_output_file(metadata) && !matches!(read_byte_at(0), Ok(0)),
        size if size == page_size => !matches!(read_byte_at(size - 1), Ok(1)),
        _ => false,
    }
}
