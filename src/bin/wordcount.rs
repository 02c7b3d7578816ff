//! `wordcount`: the map and the reduce in one process.

use std::process::ExitCode;

use wordcount::memory::allocator::Allocator;
use wordcount::program::{run_count, run_program};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> ExitCode {
    run_program("wordcount", |command, _| run_count(command))
}
