//! The file that receives the result. All output is written and closed here.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::sync::Arc;

use indicatif::ProgressBar;

use super::terminal::TerminalEscaper;
use crate::runtime::lock_order::{LockRank, RankedMutex};
use crate::runtime::process::exit_on_broken_pipe;

/// Unbuffered stdout, or a file instead of it. Errors include its name.
///
/// The result is stored only if [`close`](Self::close) succeeds: a network file system may report
/// a write error no earlier than that. Clones share the descriptor, so one clone can be moved into
/// an adapter and another closed after the adapter has been flushed.
#[derive(Clone)]
pub struct OutputFile {
    name: Arc<str>,
    state: Arc<RankedMutex<State>>,
}

struct State {
    /// `None` after `close`. It is never closed implicitly, which would discard the error.
    file: Option<ManuallyDrop<File>>,
    /// Present if the file is a terminal.
    escaper: Option<TerminalEscaper>,
    /// A progress bar on the same terminal, cleared before the first write.
    progress_bar: Option<ProgressBar>,
}

impl OutputFile {
    pub(super) fn to_file(file: File, name: &str) -> Self {
        OutputFile::new(file, name, None)
    }

    /// Takes ownership of stdout. If it is a terminal, control characters are written escaped.
    pub fn to_stdout(progress_bar: &ProgressBar) -> io::Result<Self> {
        // A duplicate descriptor is not used: only the first one to be closed reports an error.
        // SAFETY: stdout is open when `main` starts, and a program does not use it after `close`.
        let file = unsafe { File::from_raw_fd(libc::STDOUT_FILENO) };
        Ok(OutputFile::new(file, "stdout", Some(progress_bar)))
    }

    fn new(file: File, name: &str, progress_bar: Option<&ProgressBar>) -> Self {
        let is_terminal = file.is_terminal();
        let state = State {
            file: Some(ManuallyDrop::new(file)),
            escaper: is_terminal.then(TerminalEscaper::default),
            progress_bar: progress_bar.filter(|_| is_terminal).cloned(),
        };
        let state = Arc::new(RankedMutex::new(LockRank::OutputFile, state));
        OutputFile { name: name.into(), state }
    }

    /// Waits until the data is on the storage device, if the file system supports that.
    pub(super) fn sync_all(&self) -> io::Result<()> {
        let Some(file) = &self.state.lock().file else { return Ok(()) };
        match file.sync_all() {
            Err(error)
                if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) =>
            {
                Ok(())
            }
            result => result.map_err(|error| self.handle_error(error)),
        }
    }

    /// Closes the descriptor for all clones, and returns the error of close(2).
    pub fn close(self) -> io::Result<()> {
        self.state.lock().close().map_err(|error| self.handle_error(error))
    }

    /// Exits on a broken pipe, and adds the file name to any other error.
    fn handle_error(&self, error: io::Error) -> io::Error {
        exit_on_broken_pipe(&error);
        io::Error::new(error.kind(), format!("{}: {error}", self.name))
    }
}

impl State {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(progress_bar) = self.progress_bar.take() {
            progress_bar.finish_and_clear();
        }
        let Some(file) = &mut self.file else {
            return Err(io::Error::from_raw_os_error(libc::EBADF));
        };
        match &mut self.escaper {
            Some(escaper) => escaper.write(bytes, &mut **file),
            None => file.write(bytes),
        }
    }

    fn close(&mut self) -> io::Result<()> {
        let Some(mut file) = self.file.take() else { return Ok(()) };
        if let Some(escaper) = self.escaper.take() {
            escaper.finish(&mut *file)?;
        }
        let descriptor = ManuallyDrop::into_inner(file).into_raw_fd();
        // SAFETY: `into_raw_fd` has transferred ownership of the descriptor.
        if unsafe { libc::close(descriptor) } != 0 {
            return Err(io::Error::last_os_error());
        }
        Ok(())
    }
}

impl Write for OutputFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.state.lock().write(bytes).map_err(|error| self.handle_error(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Prints the text of `--help` or `--version`, which clap returns as an error, and closes stdout.
pub fn print_help(help: &clap::Error) -> io::Result<()> {
    let mut stdout = OutputFile::to_stdout(&ProgressBar::hidden())?;
    if io::stdout().is_terminal() {
        // clap adds colors here, which must not be escaped.
        let result = help.print().and_then(|()| io::stdout().flush());
        result.map_err(|error| stdout.handle_error(error))?;
    } else {
        stdout.write_all(help.render().to_string().as_bytes())?;
    }
    stdout.close()
}
