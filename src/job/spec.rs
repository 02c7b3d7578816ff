//! A job as plain data. The command line builds it; local runs and the Hadoop submitter read it.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Result, bail};
use encoding_rs::Encoding;

use crate::analyze::{
    BuiltInStopList, DocumentSpec, DocumentUnit, Language, PatternOptions, Separators,
    check_pattern,
};
use crate::input::RecordFormat;
use crate::output::{Format, ResultSpec};
use crate::runtime::process::usage_error;

/// A chart is held in memory to be aligned.
const MAX_CHART_ROWS: u64 = 10_000;

#[derive(Clone, Default)]
pub struct JobSpec {
    pub input: InputSpec,
    pub analysis: AnalysisSpec,
    pub result: ResultSpec,
    pub resources: ResourceSpec,
}

#[derive(Clone, Default)]
pub struct InputSpec {
    pub paths: Vec<PathBuf>,
    /// For input without a BOM.
    pub encoding: Option<&'static Encoding>,
    /// `--text`: no file is refused or skipped for its content.
    pub force_text: bool,
    pub records: Option<RecordFormat>,
}

#[derive(Clone, Default)]
pub struct AnalysisSpec {
    /// `None` without `--delimiters`.
    pub separators: Option<Separators>,
    pub tokenizer: TokenizerSpec,
    pub lowercases: bool,
    pub language: Option<Language>,
    pub built_in_stop_lists: Vec<BuiltInStopList>,
    pub stop_word_paths: Vec<PathBuf>,
    /// `--only`.
    pub term_list_paths: Vec<PathBuf>,
    /// `None` without `--ngrams`.
    pub ngram_lengths: Option<RangeInclusive<usize>>,
    pub documents: DocumentSpec,
    pub grouping: Option<Grouping>,
}

#[derive(Clone, Default, PartialEq)]
pub enum TokenizerSpec {
    /// Each token is a word.
    #[default]
    Whole,
    UnicodeWords {
        keeps_hyphens: bool,
    },
    Patterns(Vec<String>),
}

#[derive(Clone, PartialEq)]
pub enum Grouping {
    /// By a field or column of the records.
    Field(String),
    File,
}

#[derive(Clone, Default)]
pub struct ResourceSpec {
    pub memory: Option<usize>,
    pub threads: Option<usize>,
    /// `--stats`, which needs every distinct word and so disables pruning.
    pub reports_stats: bool,
    pub is_quiet: bool,
}

impl JobSpec {
    /// Returns a usage error for options that contradict each other. It reads no file.
    pub fn validate(self) -> Result<Self> {
        let JobSpec { input, analysis, result, .. } = &self;
        if input.records.is_none() {
            let units = [Some(analysis.documents.within), analysis.documents.once_per];
            if units.contains(&Some(DocumentUnit::Record)) {
                bail!(usage_error(
                    "there are no records without --json-field, --csv-column or --parquet-column; \
                     the other units are line and file"
                ));
            }
            if matches!(analysis.grouping, Some(Grouping::Field(_))) {
                bail!(usage_error(
                    "--group-by names a field of the records, so it needs --json-field, --csv-column \
                     or --parquet-column; --group-by-file groups by input file"
                ));
            }
        }
        if let TokenizerSpec::Patterns(patterns) = &analysis.tokenizer {
            let options = analysis.create_pattern_options();
            for pattern in patterns {
                check_pattern(pattern, &options)
                    .map_err(|error| usage_error(&format!("{error:#}")))?;
            }
        }
        if let Some(top) = result.top
            && top > MAX_CHART_ROWS
            && matches!(result.format, Format::Chart { .. })
        {
            bail!(usage_error(&format!(
                "--chart draws at most {MAX_CHART_ROWS} rows, and --top is {top}"
            )));
        }
        Ok(self)
    }

    /// Whether the result is right only if one reducer sees every word.
    pub fn needs_one_reducer(&self) -> bool {
        self.result.top.is_some() || self.result.format != Format::Records
    }

    /// Hadoop Streaming would split a Parquet file into lines.
    pub fn check_for_hadoop(&self) -> Result<()> {
        if let Some(RecordFormat::Parquet(_)) = self.input.records {
            bail!(
                "Hadoop Streaming cannot read Parquet; run wordcount on the files, or on a cluster \
                 use Spark, as docs/spark.md shows"
            );
        }
        Ok(())
    }
}

impl AnalysisSpec {
    pub fn get_separators(&self) -> Separators {
        self.separators.clone().unwrap_or_default()
    }

    pub fn get_max_ngram_length(&self) -> usize {
        self.ngram_lengths.as_ref().map_or(1, |lengths| *lengths.end())
    }

    pub(super) fn create_pattern_options(&self) -> PatternOptions {
        let separators = self.get_separators();
        PatternOptions {
            smart_case: self.lowercases,
            separator_bytes: std::array::from_fn(|byte| separators.is_separator(byte as u8)),
            separator_characters: separators.multibyte_characters().into(),
        }
    }
}
