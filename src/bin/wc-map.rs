//! `wc-map`: text in, `word<TAB>1` or partial sums out.

use std::process::ExitCode;

use wordcount::memory::allocator::Allocator;
use wordcount::program::{run_map, run_program};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> ExitCode {
    run_program("wc-map", run_map)
}
