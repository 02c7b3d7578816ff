//! The flags for n-grams, document frequency and groups.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use clap::Args;

use crate::analyze::{DocumentSpec, DocumentUnit, MAX_PHRASE_WORDS};
use crate::job::{AnalysisSpec, Grouping, TokenizerSpec};

#[derive(Args)]
#[command(next_help_heading = "Documents")]
pub struct DocumentFlags {
    /// Count n-grams of N words, such as 2 for bigrams, or of each length in MIN-MAX
    #[arg(short, long, value_name = "N", value_parser = parse_ngram_lengths)]
    ngrams: Option<RangeInclusive<usize>>,
    /// Keep each n-gram or phrase within one UNIT [default: record if there are records, or else file under -w, or else line]
    #[arg(long, value_name = "UNIT")]
    within: Option<DocumentUnit>,
    /// Count a word at most once in each UNIT, which gives its document frequency
    #[arg(long, value_name = "UNIT")]
    once_per: Option<DocumentUnit>,
    /// Count separately for each value of this field or column, and write group<TAB>word<TAB>count
    #[arg(long, value_name = "FIELD")]
    group_by: Option<String>,
    /// Count separately for each input file, and write path<TAB>word<TAB>count
    #[arg(long, conflicts_with = "group_by")]
    group_by_file: bool,
}

impl DocumentFlags {
    pub fn apply_to(&self, analysis: &mut AnalysisSpec, has_records: bool) {
        let default_scope = if has_records {
            DocumentUnit::Record
        } else if matches!(analysis.tokenizer, TokenizerSpec::UnicodeWords { .. }) {
            // In prose, a line break is a space.
            DocumentUnit::File
        } else {
            DocumentUnit::Line
        };
        analysis.ngram_lengths = self.ngrams.clone();
        analysis.documents =
            DocumentSpec { within: self.within.unwrap_or(default_scope), once_per: self.once_per };
        analysis.grouping = match &self.group_by {
            Some(field) => Some(Grouping::Field(field.clone())),
            None if self.group_by_file => Some(Grouping::File),
            None => None,
        };
    }
}

fn parse_ngram_lengths(value: &str) -> Result<RangeInclusive<usize>> {
    let parse_length =
        |digits: &str| digits.parse().ok().filter(|length| (1..=MAX_PHRASE_WORDS).contains(length));
    let (min, max) = value.split_once('-').unwrap_or((value, value));
    let lengths = parse_length(min).zip(parse_length(max)).map(|(min, max)| min..=max);
    lengths.filter(|lengths| !lengths.is_empty()).with_context(|| {
        format!("expected a length from 1 to {MAX_PHRASE_WORDS}, or an ascending range such as 1-3")
    })
}
