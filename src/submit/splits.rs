//! Chooses how Hadoop divides the input among map tasks.

use std::ffi::OsString;
use std::io::BufRead;
use std::path::PathBuf;

use anyhow::Result;
use bstr::ByteSlice;

use super::client::HadoopClient;
use super::installation::Version;
use super::path::{format_operand, split_input_lists};
use crate::hadoop::UNLIMITED_SPLIT_SIZE;

/// Earlier releases duplicate records at the split boundaries of a bzip2 file (HADOOP-18321 and
/// HADOOP-18400).
const FIRST_VERSION_WITH_BZIP2_FIXES: Version = Version { major: 3, minor: 3, patch: 5 };

/// The order is by strictness, so the maximum of two strategies satisfies both.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SplitStrategy {
    /// `CombineTextInputFormat`: small files share a task, and large files are split.
    Combined,
    /// `TextInputFormat`: a task reads from one file. No file of up to `min_split_size` bytes is
    /// split.
    SingleFile { min_split_size: u64 },
}

impl SplitStrategy {
    pub const WHOLE_FILES: Self = Self::SingleFile { min_split_size: UNLIMITED_SPLIT_SIZE };
}

pub struct JobSplits {
    /// For the user's files.
    pub input: SplitStrategy,
    /// For the output of the first job, if there are two.
    pub intermediate: SplitStrategy,
}

impl JobSplits {
    pub fn new(input: SplitStrategy) -> Self {
        JobSplits { input, intermediate: SplitStrategy::Combined }
    }

    /// Restricts both strategies so that no bzip2 file is split. A dry run cannot list
    /// `input_paths`, so it assumes that every file is one.
    pub fn avoid_bzip2_splits(
        &mut self,
        client: &HadoopClient,
        input_paths: &[PathBuf],
        is_dry_run: bool,
    ) -> Result<()> {
        // The site may compress job output with bzip2.
        self.intermediate = SplitStrategy::WHOLE_FILES;
        if is_dry_run {
            self.input = SplitStrategy::WHOLE_FILES;
        } else if self.input != SplitStrategy::WHOLE_FILES {
            self.input = self.input.max(choose_bzip2_strategy(client, input_paths)?);
        }
        Ok(())
    }
}

/// An unknown `version` is assumed to be affected.
pub fn has_bzip2_split_bugs(version: Option<Version>) -> bool {
    version.is_none_or(|version| version < FIRST_VERSION_WITH_BZIP2_FIXES)
}

/// Lists `inputs` and returns the least strict strategy that splits none of their bzip2 files.
fn choose_bzip2_strategy(client: &HadoopClient, inputs: &[PathBuf]) -> Result<SplitStrategy> {
    let mut arguments: Vec<OsString> = vec!["fs".into(), "-ls".into(), "-R".into()];
    arguments.extend(split_input_lists(inputs).into_iter().map(format_operand));
    // If an input is missing, the job reports it.
    let Some(listing) = client.capture_stdout(&arguments)? else {
        return Ok(SplitStrategy::WHOLE_FILES);
    };
    let mut strategy = SplitStrategy::Combined;
    for line in listing.split(b'\n') {
        let line = line?;
        if line.last_chunk::<4>().is_some_and(|suffix| suffix.eq_ignore_ascii_case(b".bz2")) {
            let min_split_size = parse_file_size(&line).unwrap_or(UNLIMITED_SPLIT_SIZE);
            strategy = strategy.max(SplitStrategy::SingleFile { min_split_size });
        }
    }
    Ok(strategy)
}

/// Returns the field before the date in a line of `hadoop fs -ls`. Its index varies, because the
/// owner and the group may be empty or contain spaces.
fn parse_file_size(line: &[u8]) -> Option<u64> {
    let fields: Vec<_> = line.fields().collect();
    let is_date = |field: &[u8]| matches!(field, [b'1'..=b'9', _, _, _, b'-', _, _, b'-', _, _]);
    let [size, _] = fields.array_windows().find(|[_, field]| is_date(field))?;
    size.to_str().ok()?.parse().ok()
}
