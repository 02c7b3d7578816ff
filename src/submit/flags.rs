//! The command line of `wordcount-hadoop`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Parser, ValueHint};

use super::task_flags::TaskFlags;
use crate::cli::{ResultFlags, RunFlags, TextFlags, allow_repetition};
use crate::hadoop::MIN_SPLIT_SIZE_PROPERTY;
use crate::runtime::process::usage_error;

pub const REDUCER_COUNT_PROPERTY: &str = "mapreduce.job.reduces";

const MAX_REDUCER_COUNT: u32 = 999_999;

/// The deprecated and current names of the properties that the submitter sets or reads. If a job
/// has both, Hadoop uses the current name regardless of their order.
const RENAMED_PROPERTIES: [(&str, &str); 8] = [
    ("mapred.min.split.size", MIN_SPLIT_SIZE_PROPERTY),
    ("mapred.reduce.tasks", REDUCER_COUNT_PROPERTY),
    ("mapred.job.name", "mapreduce.job.name"),
    ("mapred.input.dir.recursive", "mapreduce.input.fileinputformat.input.dir.recursive"),
    ("mapred.max.split.size", "mapreduce.input.fileinputformat.split.maxsize"),
    ("mapred.input.pathFilter.class", "mapreduce.input.pathFilter.class"),
    ("mapred.linerecordreader.maxlength", "mapreduce.input.linerecordreader.line.maxlength"),
    ("mapred.textoutputformat.separator", "mapreduce.output.textoutputformat.separator"),
];

/// Count words on Hadoop, with nothing installed on the nodes
///
/// Submits a Streaming job through your hadoop command, and distributes wc-map and wc-reduce with it. The options and the result are those of wordcount.
#[derive(Parser)]
#[command(name = super::PROGRAM, version, mut_args = allow_repetition, max_term_width = 100)]
#[command(override_usage = "wordcount-hadoop [OPTIONS] INPUT... OUTPUT")]
#[command(after_help = "\
Examples:
  wordcount-hadoop /data/books /data/counts
  wordcount-hadoop -wl --top 1000 --reducers 20 /data/crawl /data/top
  wordcount-hadoop --binaries static/bin /data/books /data/counts")]
pub struct SubmitCommand {
    // This must be the first field: clap removes each value from the matches as it fills a field.
    #[command(flatten)]
    pub(super) task_flags: TaskFlags,

    /// Hadoop paths or globs to read, followed by a new output directory
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) text: TextFlags,
    #[command(flatten)]
    pub(super) result: ResultFlags,
    #[command(flatten)]
    pub(super) run: RunFlags,

    /// Run N reduce tasks
    #[arg(long, value_name = "N", value_parser = parse_reducer_count, help_heading = "Hadoop")]
    reducers: Option<u32>,

    /// Set a job property
    #[arg(short = 'D', value_name = "NAME=VALUE", value_parser = parse_property, help_heading = "Hadoop")]
    pub(super) properties: Vec<Property>,

    /// Use this Streaming jar [default: the one in Hadoop's installation]
    #[arg(long, value_name = "JAR", help_heading = "Hadoop")]
    pub(super) streaming_jar: Option<PathBuf>,

    /// Distribute the wc-map and wc-reduce in DIR, built for the nodes' CPU [default: those beside this program]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Hadoop")]
    pub(super) binaries: Option<PathBuf>,

    /// Print the commands and run nothing
    #[arg(long, help_heading = "Hadoop")]
    pub(super) dry_run: bool,
}

/// A job property from `-D`, under its current name.
#[derive(Clone)]
pub struct Property {
    pub name: String,
    pub value: String,
}

#[derive(Clone, Copy)]
pub struct JobPaths<'a> {
    pub inputs: &'a [PathBuf],
    pub output: &'a Path,
}

impl SubmitCommand {
    pub(super) fn get_paths(&self) -> Result<JobPaths<'_>> {
        match self.paths.as_slice() {
            [inputs @ .., output] if !inputs.is_empty() => Ok(JobPaths { inputs, output }),
            _ => Err(usage_error("expected at least one INPUT and an OUTPUT; see --help")),
        }
    }

    /// Returns the value of `--reducers`, or else of the equivalent `-D`.
    pub(super) fn get_reducer_count(&self) -> Option<u32> {
        self.reducers.or_else(|| self.get_property(REDUCER_COUNT_PROPERTY)?.parse().ok())
    }

    /// Returns the last value that `-D` gives to the property `name`.
    pub(super) fn get_property(&self, name: &str) -> Option<&str> {
        Some(&self.properties.iter().rfind(|property| property.name == name)?.value)
    }
}

fn parse_reducer_count(argument: &str) -> Result<u32> {
    let count = argument.parse().ok().filter(|count| (1..=MAX_REDUCER_COUNT).contains(count));
    count.with_context(|| format!("the number of reducers must be from 1 to {MAX_REDUCER_COUNT}"))
}

fn parse_property(argument: &str) -> Result<Property> {
    let (mut name, value) = argument
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .context("expected NAME=VALUE")?;
    for (deprecated_name, current_name) in RENAMED_PROPERTIES {
        if name == deprecated_name {
            name = current_name;
        }
    }
    if name == REDUCER_COUNT_PROPERTY {
        parse_reducer_count(value)?;
    }
    Ok(Property { name: name.into(), value: value.into() })
}
