//! Percent-encoded command lines. Streaming cannot reliably pass quotes, empty arguments or
//! non-ASCII bytes to a task.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use percent_encoding::percent_decode;

/// If this is the first argument, `%HH` represents a byte in all the others.
pub const URL_ENCODED_FLAG: &str = "--url-encoded";

/// Returns the arguments of this process, decoded if they start with [`URL_ENCODED_FLAG`].
pub fn decode_arguments() -> Vec<OsString> {
    decode_command_line(env::args_os().collect())
}

/// `command_line` starts with the program name.
pub(super) fn decode_command_line(mut command_line: Vec<OsString>) -> Vec<OsString> {
    if command_line.get(1).is_some_and(|argument| argument == URL_ENCODED_FLAG) {
        command_line.remove(1);
        for argument in &mut command_line[1..] {
            *argument = OsString::from_vec(percent_decode(argument.as_bytes()).collect());
        }
    }
    command_line
}
