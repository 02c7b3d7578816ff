//! The mapper's stdin: lines from Hadoop's record reader, each possibly prefixed by its offset.
//!
//! The input policy of a local run applies wherever Hadoop reveals the start of a file: at the
//! start of a task that reads its first split, and at each line with offset 0.

use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use super::input_file::{self, INPUT_FORMAT_PROPERTY, WholeFileReason};
use super::offsets::OffsetStrippingReader;
use super::properties;
use crate::input::{InputPolicy, PREFIX_SIZE, Reader, RecordFormat, detect_codec, detect_encoding};

const IGNORE_KEY_PROPERTY: &str = "stream.map.input.ignoreKey";
const KEY_SEPARATOR_PROPERTY: &str = "stream.map.input.field.separator";

/// Input formats whose key is the line's byte offset rather than part of the text.
const OFFSET_KEY_FORMATS: [&str; 4] = [
    "TextInputFormat",
    "CombineTextInputFormat",
    "NLineInputFormat",
    "DeprecatedLzoTextInputFormat",
];

/// Whether Streaming writes a byte offset before each line.
enum LineOffsets {
    Present,
    Absent,
    /// A property that determines it may be truncated.
    Unknown,
}

/// Returns a reader of the text alone, or an error if the job's settings make that impossible.
pub fn adapt_stdin(mut stdin: Reader, policy: InputPolicy) -> Result<Reader> {
    check_encoding(policy.options.encoding)?;
    if properties::is_map_task() == Some(false) {
        return Ok(stdin);
    }
    if let Some(serialization) = properties::get_string("stream.map.input") {
        ensure!(
            serialization.eq_ignore_ascii_case("text"),
            "stream.map.input is {serialization:?}, but wc-map reads lines of text; \
             remove -io and -D stream.map.input"
        );
    }
    if !policy.options.records.as_ref().is_none_or(RecordFormat::is_splittable_at_lines) {
        input_file::check_whole_file(WholeFileReason::Csv)?;
    }
    let line_offsets = detect_line_offsets();
    if let LineOffsets::Present = line_offsets {
        ensure!(
            properties::has_default_value("textinputformat.record.delimiter", "\n"),
            "with textinputformat.record.delimiter, line offsets are indistinguishable from text; \
             add -D stream.map.input.ignoreKey=true"
        );
        let separator = properties::get_string(KEY_SEPARATOR_PROPERTY).unwrap_or("\t".into());
        let check_prefix = move |prefix: &[u8]| check_file_prefix(prefix, &policy);
        return Ok(Box::new(OffsetStrippingReader::new(stdin, separator, check_prefix)));
    }
    let mut prefix = Vec::new();
    stdin.by_ref().take(PREFIX_SIZE as u64).read_to_end(&mut prefix)?;
    if let LineOffsets::Unknown = line_offsets {
        // Input with offsets would start with a digit.
        ensure!(
            !prefix.first().is_some_and(u8::is_ascii_digit),
            "stream.jobconf.truncate.limit truncates the properties that show whether lines start \
             with offsets; set -D stream.jobconf.truncate.limit=65536"
        );
    }
    let is_file_start = !input_file::uses_combined_splits()
        && input_file::get_split_start().is_none_or(|offset| offset == 0);
    if is_file_start {
        check_file_prefix(&prefix, &policy)?;
    }
    Ok(Box::new(Cursor::new(prefix).chain(stdin)))
}

fn detect_line_offsets() -> LineOffsets {
    let ignores_key = properties::get_bool(IGNORE_KEY_PROPERTY);
    if ignores_key == Some(true) {
        return LineOffsets::Absent;
    }
    let relevant_properties = [INPUT_FORMAT_PROPERTY, IGNORE_KEY_PROPERTY, KEY_SEPARATOR_PROPERTY];
    if relevant_properties.into_iter().any(properties::may_be_truncated) {
        return LineOffsets::Unknown;
    }
    let input_format = properties::get_string(INPUT_FORMAT_PROPERTY).unwrap_or_default();
    // By default, Streaming omits the key for this one class.
    let omits_key =
        ignores_key.unwrap_or(input_format == "org.apache.hadoop.mapred.TextInputFormat");
    let simple_class_name = input_format.rsplit('.').next().unwrap_or_default();
    if !omits_key && OFFSET_KEY_FORMATS.contains(&simple_class_name) {
        LineOffsets::Present
    } else {
        LineOffsets::Absent
    }
}

/// Rejects an `encoding` that Hadoop's line reader would corrupt.
pub fn check_encoding(encoding: Option<&'static Encoding>) -> Result<()> {
    ensure!(
        ![Some(UTF_16LE), Some(UTF_16BE)].contains(&encoding),
        "Hadoop's line reader corrupts UTF-16; convert the input with: \
         iconv -f UTF-16 -t UTF-8"
    );
    Ok(())
}

/// Applies `policy` to the `prefix` of a file. Also rejects compressed data and UTF-16, which
/// cannot be decoded after Hadoop has split them into lines.
fn check_file_prefix(prefix: &[u8], policy: &InputPolicy) -> Result<()> {
    if !policy.options.force_text {
        if let Some(codec) = detect_codec(prefix) {
            bail!(
                "an input file is still compressed with {}, because Hadoop selects a codec by \
                 extension (gzip named *.gz, bzip2 named *.bz2); --text counts its bytes; \
                 rename the file, or decompress it with: {}",
                codec.get_name(),
                codec.get_decompress_command()
            );
        }
        check_encoding(detect_encoding(prefix, policy.options.encoding))?;
    }
    let encoding = detect_encoding(&[], policy.options.encoding);
    policy.check_stdin_prefix(prefix, encoding, input_file::get_uri().as_deref().map(Path::new))
}
