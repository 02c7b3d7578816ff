//! `wordcount-hadoop`: the flags of `wordcount`, as a Hadoop Streaming job.

use std::process::ExitCode;

use wordcount::submit::{PROGRAM, SubmitCommand};

fn main() -> ExitCode {
    wordcount::program::run_program(PROGRAM, |command: SubmitCommand, _| command.submit())
}
