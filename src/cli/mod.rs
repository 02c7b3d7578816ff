//! The command lines: from flags to a validated [`JobSpec`](crate::job::JobSpec), with no file I/O.
//!
//! Each flag is defined once, in a group. `--help`, the man pages, the completions and the
//! arguments of a Hadoop job all come from these definitions.

mod commands;
mod document_flags;
mod input_flags;
mod result_flags;
mod word_flags;

pub use commands::{
    CountCommand, MapCommand, ReduceCommand, RunFlags, TextFlags, allow_repetition, build_job_spec,
};
pub use result_flags::ResultFlags;
