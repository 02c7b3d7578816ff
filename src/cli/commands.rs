//! The commands of `wordcount`, `wc-map` and `wc-reduce`, composed of the groups of flags.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Arg, Args, Parser, value_parser};

use super::document_flags::DocumentFlags;
use super::input_flags::{InputFlags, RecordFlags};
use super::result_flags::ResultFlags;
use super::word_flags::WordFlags;
use crate::job::{JobSpec, ResourceSpec};

/// Lets the last value win only where that cannot change the result. Other options accumulate,
/// or are a usage error when repeated.
pub fn allow_repetition(flag: Arg) -> Arg {
    let id = flag.get_id().clone();
    let is_harmless = ["memory", "threads", "output", "reducers", "streaming_jar", "binaries"]
        .contains(&id.as_str());
    if is_harmless || !flag.get_action().takes_values() { flag.overrides_with(id) } else { flag }
}

/// Write a word frequency table for files, directories or stdin
///
/// Writes word<TAB>count lines in byte order. By default a word is a run of bytes between space, TAB, LF, CR and FF, as in Hadoop's WordCount; -w tokenizes at Unicode word boundaries.
#[derive(Parser)]
#[command(name = "wordcount", version, mut_args = allow_repetition, max_term_width = 100)]
#[command(mut_arg("combine", |flag| flag.hide(true)), mut_arg("no_combine", |flag| flag.hide(true)))]
#[command(after_help = "\
Examples:
  wordcount book.txt
  wordcount -wl -s english --chart 'My Books'
  wordcount -wl --csv-column review --group-by stars --top 10 reviews.csv
  wordcount -wl --json-field text --min-count 5 -o vocabulary corpus/")]
pub struct CountCommand {
    #[command(flatten)]
    inputs: InputPaths,
    /// Write DIR/part-00000 and DIR/_SUCCESS, not stdout
    #[arg(short, long, value_name = "DIR")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    text: TextFlags,
    #[command(flatten)]
    result: ResultFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl CountCommand {
    pub fn to_job_spec(&self) -> Result<JobSpec> {
        build_job_spec(&self.inputs.paths, &self.text, &self.result, &self.run)
    }
}

/// Split text into words and write word<TAB>1 for each
///
/// A word is a run of bytes between space, TAB, LF, CR and FF, as in Hadoop's WordCount. The steps apply in this order: split at separators, tokenize, lowercase, drop stop words, form n-grams.
#[derive(Parser)]
#[command(name = "wc-map", version, mut_args = allow_repetition, max_term_width = 100)]
#[command(after_help = "\
Examples:
  cat book.txt | wc-map | sort | wc-reduce
  wc-map --combine corpus/ | wc-reduce > counts.tsv
  hadoop jar hadoop-streaming.jar -input in -output out -mapper wc-map -reducer wc-reduce")]
pub struct MapCommand {
    #[command(flatten)]
    inputs: InputPaths,
    #[command(flatten)]
    text: TextFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl MapCommand {
    pub fn to_job_spec(&self) -> Result<JobSpec> {
        build_job_spec(&self.inputs.paths, &self.text, &ResultFlags::default(), &self.run)
    }

    /// `None` if neither `--combine` nor `--no-combine` was given.
    pub fn get_combine_choice(&self) -> Option<bool> {
        if self.text.combine || self.text.no_combine { Some(self.text.combine) } else { None }
    }
}

/// Sum word<TAB>count lines and write one line per word
///
/// The input may be in any order. The output is in byte order, and is valid input.
#[derive(Parser)]
#[command(name = "wc-reduce", version, mut_args = allow_repetition, max_term_width = 100)]
#[command(mut_arg("text", |flag| flag.help("Read every file as word<TAB>count lines, whatever its content")))]
#[command(after_help = "\
Examples:
  cat book.txt | wc-map | sort | wc-reduce
  wc-reduce monday.tsv tuesday.tsv > both.tsv
  wc-reduce --top 10 out/")]
pub struct ReduceCommand {
    #[command(flatten)]
    inputs: InputPaths,
    #[command(flatten)]
    input: InputFlags,
    /// Read group<TAB>word<TAB>count lines, as --group-by and --group-by-file write them
    #[arg(long, help_heading = "Input")]
    grouped: bool,
    #[command(flatten)]
    result: ResultFlags,
    #[command(flatten)]
    run: RunFlags,
}

impl ReduceCommand {
    pub fn to_job_spec(&self) -> Result<JobSpec> {
        let spec = JobSpec {
            input: self.input.to_input_spec(&self.inputs.paths, None),
            analysis: Default::default(),
            result: self.result.to_result_spec(self.grouped),
            resources: self.run.to_resource_spec(),
        };
        spec.validate()
    }
}

/// Returns the validated job that counts the text in `paths`.
pub fn build_job_spec(
    paths: &[PathBuf],
    text: &TextFlags,
    result: &ResultFlags,
    run: &RunFlags,
) -> Result<JobSpec> {
    let input = text.input.to_input_spec(paths, text.records.to_record_format()?);
    let mut analysis = text.words.to_analysis_spec()?;
    text.documents.apply_to(&mut analysis, input.records.is_some());
    let result = result.to_result_spec(analysis.grouping.is_some());
    JobSpec { input, analysis, result, resources: run.to_resource_spec() }.validate()
}

#[derive(Args)]
struct InputPaths {
    /// Files or directories; gzip, bzip2, zstd and xz are decompressed; - is stdin
    #[arg(value_name = "PATH", default_value = "-")]
    paths: Vec<PathBuf>,
}

/// The flags of the map side: from text to keys.
#[derive(Args)]
pub struct TextFlags {
    #[command(flatten)]
    words: WordFlags,
    #[command(flatten)]
    documents: DocumentFlags,
    #[command(flatten)]
    records: RecordFlags,
    #[command(flatten)]
    input: InputFlags,
    /// Sum in wc-map and write word<TAB>n, which is much faster [default in a Hadoop job that ends in wc-reduce]
    #[arg(long, overrides_with = "no_combine", help_heading = "Running")]
    combine: bool,
    /// Write word<TAB>1 from wc-map, even in a Hadoop job
    #[arg(long, help_heading = "Running")]
    no_combine: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct RunFlags {
    /// Limit memory to SIZE, such as 512M, and spill to TMPDIR beyond it [default: 512M for each thread and at least 1G, within a quarter of the RAM and any limit; 64M in a Hadoop task]
    #[arg(long, value_name = "SIZE", value_parser = parse_memory_size)]
    memory: Option<usize>,
    /// Count on up to N threads [default: all cores, or those of the Hadoop task]
    #[arg(short = 'j', long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Print totals, spilled bytes and peak reserved memory to stderr
    #[arg(long)]
    stats: bool,
    /// Print no warnings and no progress bar
    #[arg(short, long)]
    quiet: bool,
}

impl RunFlags {
    fn to_resource_spec(&self) -> ResourceSpec {
        ResourceSpec {
            memory: self.memory,
            threads: self.threads.map(usize::from),
            reports_stats: self.stats,
            is_quiet: self.quiet,
        }
    }
}

fn parse_memory_size(value: &str) -> Result<usize> {
    let bytes = parse_size::Config::new().with_binary().parse_size(value).ok();
    let bytes = bytes.filter(|bytes| (1 << 10..=16 << 40).contains(bytes));
    bytes
        .and_then(|bytes| bytes.try_into().ok())
        .context("expected a size from 1K to 16T, such as 512M or 4G")
}
