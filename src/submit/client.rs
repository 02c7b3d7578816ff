//! Runs the `hadoop` command, and removes the run's temporary resources on exit or on a signal.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufReader, Seek};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::MutexGuard;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use tempfile::TempDir;

use super::path::build_fs_command;
use crate::input::get_display_name;
use crate::runtime::cleanup::{Cleanup, CleanupAction};

pub struct HadoopClient {
    resources: Cleanup<TemporaryResources>,
}

#[derive(Default)]
pub struct TemporaryResources {
    hadoop_command: PathBuf,
    running_child: Option<Child>,
    /// Holds the copies of the files for the distributed cache.
    pub staging_directory: Option<TempDir>,
    /// The local runner creates these in the working directory, and leaves them if interrupted.
    pub symlinks: Vec<PathBuf>,
    /// The output of the first of two jobs. Its name contains the run id, and it is the only
    /// Hadoop directory that is ever removed.
    pub intermediate_directory: Option<PathBuf>,
}

impl HadoopClient {
    pub fn new(hadoop_command: &Path) -> Result<HadoopClient> {
        let resources = TemporaryResources {
            hadoop_command: hadoop_command.into(),
            ..TemporaryResources::default()
        };
        Ok(HadoopClient { resources: Cleanup::new(resources)? })
    }

    pub fn lock_resources(&self) -> MutexGuard<'_, TemporaryResources> {
        self.resources.lock()
    }

    /// Runs `hadoop` with its stdout redirected to stderr.
    pub fn run_command(&self, arguments: &[OsString]) -> Result<ExitStatus> {
        self.run_with_stdout(arguments, io::stderr().into())
    }

    /// Runs `hadoop` and returns its stdout, or `None` if it failed.
    pub fn capture_stdout(&self, arguments: &[OsString]) -> Result<Option<BufReader<File>>> {
        let mut file = tempfile::tempfile().or_else(|_| tempfile::tempfile_in("/tmp"))?;
        if !self.run_with_stdout(arguments, file.try_clone()?.into())?.success() {
            return Ok(None);
        }
        file.rewind()?;
        Ok(Some(BufReader::new(file)))
    }

    fn run_with_stdout(&self, arguments: &[OsString], stdout: Stdio) -> Result<ExitStatus> {
        let mut resources = self.lock_resources();
        let child = resources.spawn_hadoop(arguments, stdout)?;
        let pid = Pid::from_child(&child);
        resources.running_child = Some(child);
        drop(resources);
        // NOWAIT leaves the child unreaped, so the cleanup cannot signal a reused pid.
        let wait_options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), wait_options)).ok();
        let child = self.lock_resources().running_child.take();
        Ok(child.context("interrupted by a signal")?.wait()?)
    }
}

impl TemporaryResources {
    fn spawn_hadoop(&self, arguments: &[OsString], stdout: Stdio) -> Result<Child> {
        let child = Command::new(&self.hadoop_command).args(arguments).stdout(stdout).spawn();
        child.with_context(|| get_display_name(&self.hadoop_command))
    }
}

impl CleanupAction for TemporaryResources {
    /// Errors are ignored: Hadoop prints its errors, and the others have no recovery.
    fn remove(&mut self) {
        if let Some(mut child) = self.running_child.take() {
            kill_process(Pid::from_child(&child), Signal::TERM).ok();
            child.wait().ok();
        }
        for path in self.symlinks.drain(..) {
            if path.is_symlink() {
                fs::remove_file(path).ok();
            }
        }
        self.staging_directory = None;
        if let Some(directory) = self.intermediate_directory.take()
            && let Ok(mut child) =
                self.spawn_hadoop(&build_remove_command(&directory), io::stderr().into())
        {
            child.wait().ok();
        }
    }
}

/// Returns the arguments of `hadoop` that remove `directory` recursively.
pub fn build_remove_command(directory: &Path) -> Vec<OsString> {
    build_fs_command(&["-rm", "-r", "-f", "-skipTrash"], directory)
}
