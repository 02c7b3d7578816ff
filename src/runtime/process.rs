//! Process setup, the standard streams and messages on stderr.

use std::io::{self, Write};

use clap::error::ErrorKind;

use super::cleanup::terminate_by_signal;
use super::printable::escape_control_characters;

/// Tunes the standard streams and malloc. Call it before starting any thread.
pub fn prepare() {
    enlarge_pipe_buffers();
    configure_malloc();
}

/// Returns an error that ends the program with status 2.
pub fn usage_error(message: &str) -> anyhow::Error {
    clap::Error::raw(ErrorKind::ArgumentConflict, message).into()
}

/// Prints `message` to stderr as one line, with control characters escaped.
pub fn print_message(program: &str, message: &str) {
    write_stderr(program, &escape_control_characters(message.as_bytes()));
}

/// Prints `text` to stderr. A write error is ignored, since it does not affect the result.
pub fn write_stderr(program: &str, text: &str) {
    _ = io::stderr().write_all(format!("{program}: {text}\n").as_bytes());
}

/// Reduces the number of system calls if stdin or stdout is a pipe.
fn enlarge_pipe_buffers() {
    #[cfg(target_os = "linux")]
    {
        _ = rustix::pipe::fcntl_setpipe_size(io::stdin(), 1 << 20);
        _ = rustix::pipe::fcntl_setpipe_size(io::stdout(), 1 << 20);
    }
}

/// Limits the freed memory that glibc retains, which the memory pool does not account for.
fn configure_malloc() {
    // SAFETY: these calls take no pointers, and their failure is harmless.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        use rustix::process::{Resource, getrlimit};
        // Each arena reserves 64 MiB of address space, and may retain up to the trim threshold.
        let has_address_space_limit = getrlimit(Resource::As).current.is_some();
        libc::mallopt(libc::M_ARENA_MAX, if has_address_space_limit { 1 } else { 4 });
        // By default, these thresholds rise as blocks are freed, and each arena retains decoder
        // windows. 4 MiB still lets zstd reuse its default window, which speeds up small files.
        for parameter in [libc::M_MMAP_THRESHOLD, libc::M_TRIM_THRESHOLD] {
            libc::mallopt(parameter, 4 << 20);
        }
    }
}

/// Terminates by SIGPIPE without a message, as `cat` does, if `error` is EPIPE.
pub fn exit_on_broken_pipe(error: &io::Error) {
    if error.kind() == io::ErrorKind::BrokenPipe {
        terminate_by_signal(libc::SIGPIPE);
    }
}

/// The Rust runtime opens /dev/null for a closed stdin or stdout, so a result would be lost with
/// status 0. This constructor runs earlier, and opens it with the opposite access mode, so that
/// using the stream fails with EBADF.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static CLOSED_STREAM_CONSTRUCTOR: extern "C" fn() = {
    extern "C" fn reserve_closed_descriptors() {
        for (descriptor, access_mode) in
            [(libc::STDIN_FILENO, libc::O_WRONLY), (libc::STDOUT_FILENO, libc::O_RDONLY)]
        {
            // SAFETY: the path is a C string. `open` returns the lowest free descriptor, `descriptor`.
            unsafe {
                if libc::fcntl(descriptor, libc::F_GETFD) == -1 {
                    libc::open(c"/dev/null".as_ptr(), access_mode);
                }
            }
        }
    }
    reserve_closed_descriptors
};
