//! The summary and warnings of a finished job.

use std::fmt::Write;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use crate::job::{AnalysisSpec, Executor, JobStats, TokenizerSpec};

/// The line of `--stats`.
pub fn format_summary(executor: &Executor, stats: &JobStats, elapsed: Duration) -> String {
    let Executor { spec, report, memory_plan, .. } = executor;
    let noun = if spec.analysis.get_max_ngram_length() > 1 { "n-grams" } else { "words" };
    let mut line = format!("{} {noun}", stats.word_count);
    if let Some(distinct_count) = stats.distinct_count {
        _ = write!(line, ", {distinct_count} distinct,");
    }
    if let Some(unit) = spec.analysis.documents.once_per {
        let unit = format!("{unit:?}").to_lowercase();
        let plural = if stats.document_count == 1 { "" } else { "s" };
        _ = write!(line, " in {} {unit}{plural}", stats.document_count);
    }
    let bytes_read = report.bytes_read.load(Relaxed);
    if report.has_compressed_input.load(Relaxed) {
        let bytes_decompressed = report.bytes_decompressed.load(Relaxed);
        _ = write!(line, " from {bytes_read} compressed bytes, {bytes_decompressed} decompressed,");
    } else {
        _ = write!(line, " from {bytes_read} bytes");
    }
    _ = write!(
        line,
        " in {:.2} s; {} bytes spilled, {} MiB peak reserved memory",
        elapsed.as_secs_f64(),
        stats.spilled_bytes,
        memory_plan.pool.peak_reserved_bytes().div_ceil(1 << 20)
    );
    line
}

/// The likely reason why input that has tokens gave no words.
pub fn explain_no_words(spec: &AnalysisSpec) -> &'static str {
    let has_stop_words = !spec.stop_word_paths.is_empty() || !spec.built_in_stop_lists.is_empty();
    let mentions_space = |pattern: &String| {
        [" ", r"\s", r"\x20", "[:space:]"].iter().any(|space| pattern.contains(space))
    };
    match &spec.tokenizer {
        TokenizerSpec::Patterns(patterns)
            if spec.separators.is_none() && patterns.iter().any(mentions_space) =>
        {
            "--pattern is matched inside each token, and spaces end tokens; add -d '' to match whole lines"
        }
        _ if spec.ngram_lengths.as_ref().is_some_and(|lengths| *lengths.start() > 1) => {
            "no line, record or file has as many consecutive words as --ngrams requires; see --within"
        }
        TokenizerSpec::Patterns(_) => {
            "--pattern matched no word inside any token; it is case-sensitive without -l, or if it has an uppercase letter"
        }
        _ if has_stop_words => "the text has only stop words",
        TokenizerSpec::UnicodeWords { .. } => "--words keeps only what has a letter or a digit",
        TokenizerSpec::Whole => "the text has only delimiters",
    }
}
