//! Error messages for lines that are not records, with commands that convert other layouts.

use bstr::ByteSlice;

use super::parser::ParseError;
use super::{LineError, StoredFormat, strip_bom};
use crate::key::WordTooLong;
use crate::runtime::printable::quote_excerpt;

/// Reverses `output::csv`. In the C locale, `.` also matches bytes that are not UTF-8.
const CSV_HINT: &str = concat!(
    r#"convert CSV with LC_ALL=C sed -E -e '1d; s/,([0-9]+)\r?$/\t\1/; s/^"(.*)"\t/\1\t/; s/""/"/g'"#,
    r#" -e "s/^'('*[ \f\r]*([-=+@]|＝|＋|－|＠))/\1/""#
);
const SPACE_SEPARATED_HINT: &str =
    r"convert such lines with LC_ALL=C sed -E 's/ +([0-9]+)\r?$/\t\1/'";
const UNIQ_HINT: &str =
    r"convert the lines of uniq -c with LC_ALL=C sed -E 's/\r$//; s/^ *([0-9]+) (.*)/\2\t\1/'";
const GROUPED_CSV_HINT: &str = "grouped CSV is not accepted; write the result without --csv";
const RAW_TEXT_HINT: &str = "pipe raw text through wc-map first";

impl ParseError {
    /// Describes this error in the line at `start` of `text`, which was parsed as `format`.
    #[cold]
    pub fn into_line_error(self, format: StoredFormat, text: &[u8], start: usize) -> LineError {
        let line = strip_bom(text[start..].lines().next().unwrap_or_default());
        let is_grouped = format == StoredFormat::Grouped;
        let description = match self {
            ParseError::WordTooLong => return LineError::new(start, WordTooLong.to_string()),
            _ if !is_grouped && StoredFormat::Grouped.matches_all_lines(line) => {
                "three columns, not word<TAB>count (add --grouped for group<TAB>word<TAB>count)"
                    .into()
            }
            _ if is_grouped && StoredFormat::Ungrouped.matches_all_lines(line) => {
                "two columns, not group<TAB>word<TAB>count (omit --grouped for word<TAB>count)"
                    .into()
            }
            ParseError::CountOverflow => "the count overflows 64 bits".into(),
            ParseError::InvalidCount => "the count is not a whole number".into(),
            ParseError::MissingTab if is_grouped => {
                "fewer than two TABs, but --grouped requires group<TAB>word<TAB>count".into()
            }
            ParseError::MissingTab => {
                format!("no TAB, so not word<TAB>count ({})", select_conversion_hint(line))
            }
        };
        LineError::new(start, format!("{description}: {}", quote_excerpt(line)))
    }
}

fn select_conversion_hint(line: &[u8]) -> &'static str {
    let is_number = |field: &[u8]| field.iter().all(u8::is_ascii_digit);
    let is_indented = line.starts_with(b" ");
    let has_several_fields = line.fields().nth(1).is_some();
    if line == b"word,count" {
        CSV_HINT
    } else if line == b"group,word,count" {
        GROUPED_CSV_HINT
    } else if has_several_fields && !is_indented && line.fields().last().is_some_and(is_number) {
        SPACE_SEPARATED_HINT
    } else if (has_several_fields || line.ends_with(b" "))
        && line.fields().next().is_some_and(is_number)
    {
        UNIQ_HINT
    } else {
        RAW_TEXT_HINT
    }
}
