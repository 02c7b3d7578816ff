//! `-o DIR`: an output directory that is either complete or removed.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::OutputFile;
use crate::input::{IN_PROGRESS_NAMES, SUCCESS_MARKER, get_display_name};
use crate::runtime::cleanup::{Cleanup, CleanupAction};

const RESULT_FILE_NAME: &str = "part-00000";

/// The name of the result until it is complete. wc-reduce rejects a directory that has this file
/// and no success marker.
const TEMPORARY_FILE_NAME: &str = IN_PROGRESS_NAMES[0];

/// The paths that this run has created or is about to create, parents first.
#[derive(Default)]
struct CreatedPaths {
    paths: Vec<PathBuf>,
}

impl CleanupAction for CreatedPaths {
    fn remove(&mut self) {
        while let Some(path) = self.paths.pop() {
            _ = fs::remove_file(&path).or_else(|_| fs::remove_dir(&path));
        }
    }
}

pub struct OutputDirectory {
    path: PathBuf,
    cleanup: Cleanup<CreatedPaths>,
}

impl OutputDirectory {
    /// Creates the directory, which must not exist, and returns it with the file for the result.
    pub fn create(path: &Path) -> Result<(OutputDirectory, OutputFile)> {
        let cleanup =
            Cleanup::new(CreatedPaths::default()).context("cannot install signal handlers")?;
        let directory = OutputDirectory { path: path.into(), cleanup };
        let file = directory.create_paths().with_context(|| {
            format!("{}: cannot make the output directory", get_display_name(path))
        })?;
        Ok((directory, OutputFile::to_file(file, &get_display_name(path))))
    }

    /// Closes `output` and commits the result. The success marker is created last.
    pub fn finish(self, output: OutputFile) -> Result<()> {
        output.sync_all()?;
        output.close()?;
        let temporary_path = self.path.join(TEMPORARY_FILE_NAME);
        let rename_result = {
            let _created_paths = self.cleanup.lock();
            fs::rename(&temporary_path, self.path.join(RESULT_FILE_NAME))
        };
        // File systems without rename(2) disagree on its error code, so any error is handled.
        if rename_result.is_err() {
            self.copy_result(&temporary_path)?;
        }
        // Not every file system can sync a directory.
        _ = File::open(&self.path).and_then(|directory| directory.sync_all());
        self.create_file(SUCCESS_MARKER)?.close()?;
        self.cleanup.lock().paths.clear();
        Ok(())
    }

    /// Replaces a rename. The temporary file marks the directory as incomplete during the copy.
    fn copy_result(&self, temporary_path: &Path) -> Result<()> {
        let source =
            File::open(temporary_path).with_context(|| get_display_name(temporary_path))?;
        let mut copy = self.create_file(RESULT_FILE_NAME)?;
        io::copy(&mut io::BufReader::with_capacity(256 << 10, source), &mut copy)?;
        copy.sync_all()?;
        copy.close()?;
        // If it cannot be removed, readers ignore it once there is a success marker.
        _ = fs::remove_file(temporary_path);
        Ok(())
    }

    fn create_file(&self, file_name: &str) -> Result<OutputFile> {
        let path = self.path.join(file_name);
        let _created_paths = self.cleanup.lock();
        let file = File::create(&path).with_context(|| get_display_name(&path))?;
        Ok(OutputFile::to_file(file, &get_display_name(&path)))
    }

    /// Creates missing parents, the directory and the temporary file. Of two concurrent runs with
    /// the same directory, only one can create it.
    fn create_paths(&self) -> io::Result<File> {
        let created_paths = &mut self.cleanup.lock().paths;
        let is_missing = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
        let missing_parents: Vec<_> =
            self.path.ancestors().skip(1).take_while(is_missing).collect();
        for &parent in missing_parents.iter().rev() {
            match fs::create_dir(parent) {
                Ok(()) => created_paths.push(parent.into()),
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                Err(error) => return Err(error),
            }
        }
        fs::create_dir(&self.path)?;
        created_paths.push(self.path.clone());
        for file_name in [TEMPORARY_FILE_NAME, RESULT_FILE_NAME, SUCCESS_MARKER] {
            created_paths.push(self.path.join(file_name));
        }
        File::create_new(self.path.join(TEMPORARY_FILE_NAME))
    }
}
