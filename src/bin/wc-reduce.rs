//! `wc-reduce`: `word<TAB>count` lines in, one line per word out.

use std::process::ExitCode;

use wordcount::memory::allocator::Allocator;
use wordcount::program::{run_program, run_reduce};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

fn main() -> ExitCode {
    run_program("wc-reduce", run_reduce)
}
