//! Every integration test, in one binary. Those that need more than Rust and a
//! shell are ignored by `cargo test`; `scripts/test` installs that and runs them too.

mod built_in_lists;
mod cases;
mod command;
mod csv;
mod docs;
mod documents;
mod faults;
mod hadoop;
mod input;
mod json;
mod list_files;
mod memory;
mod model;
mod oracle;
mod parquet;
mod patterns;
mod programs;
mod property;
mod pruning;
mod recipes;
mod record_reader;
mod sandbox;
mod scripts;
mod shipping;
mod spark;
mod submit;
mod task;
mod terminal;
mod words;
