//! The parts of `wordcount`, `wordcount-hadoop`, `wc-map` and `wc-reduce`.
//!
//! This library exists for the binaries and their tests. The promised
//! interface is the command line. `docs/design.md` is the map of the modules.

#[cfg(target_endian = "big")]
compile_error!("the kernels need a little-endian CPU");

mod aggregate;
pub mod analyze;
pub mod cli;
pub mod hadoop;
pub mod input;
pub mod job;
mod key;
pub mod memory;
pub mod output;
pub mod program;
mod prune;
mod record;
pub mod runtime;
pub mod sort;
pub mod submit;
