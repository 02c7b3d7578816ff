//! Infers the delimiter, the header row and the column indexes from the first rows of a CSV file.

use std::cmp::Reverse;

use anyhow::{Error, Result, anyhow, bail, ensure};
use bstr::ByteSlice;

use super::columns::{ColumnSelector, SampleRow};
use super::field_parser::{FieldParser, QuoteError, skip_line_terminators};
use super::{CsvLayout, QUOTE};
use crate::input::discover::quote_for_shell;
use crate::input::format::batch::check_utf8;
use crate::input::format::lines::count_lines;
use crate::record::LineError;

/// The header must be within both limits. Blank rows do not count.
pub const MAX_SAMPLE_BYTES: usize = 1 << 20;
const MAX_SAMPLE_ROWS: usize = 100;

/// Where several fit equally well, the first is used.
const DELIMITERS: [u8; 4] = *b",;\t|";

#[derive(Clone, Copy, PartialEq)]
pub enum SampleEnd {
    MoreAvailable,
    SizeLimit,
    EndOfFile,
}

pub struct DetectedLayout {
    pub layout: CsvLayout,
    /// The offset after the header.
    pub data_start: usize,
}

/// The first rows of the file, parsed with one delimiter.
struct Sample {
    delimiter: u8,
    /// The rows that are well formed and not blank.
    rows: Vec<SampleRow>,
    /// The error in the first row that is not blank, if it is malformed.
    first_row_error: Option<QuoteError>,
    /// Whether more text could add rows.
    is_incomplete: bool,
}

/// `text` is the complete lines at the start of a file. The first `text_count` of `selectors` are
/// the text columns, and any other is the group column. Returns `None` if it needs more lines.
pub fn detect_layout(
    text: &[u8],
    sample_end: SampleEnd,
    selectors: &[ColumnSelector],
    text_count: usize,
) -> Result<Option<DetectedLayout>> {
    let declaration = parse_delimiter_declaration(text);
    let rows_start = declaration.as_ref().map_or(0, |declaration| declaration.length);
    let delimiters =
        declaration.map_or(DELIMITERS.into(), |declaration| vec![declaration.delimiter]);
    let samples: Vec<_> = delimiters
        .into_iter()
        .map(|delimiter| Sample::parse(text, rows_start, delimiter, sample_end, selectors))
        .collect();

    let name_count = selectors.iter().filter(|selector| selector.number.is_none()).count();
    let header = find_header(&samples, name_count);
    if header.is_none() && samples.iter().any(|sample| sample.is_incomplete) {
        return Ok(None);
    }
    let is_blank = |sample: &Sample| sample.rows.is_empty() && sample.first_row_error.is_none();
    if sample_end == SampleEnd::EndOfFile && samples.iter().any(is_blank) {
        let layout = CsvLayout {
            delimiter: DELIMITERS[0],
            has_header: false,
            column_count: 0,
            text_columns: Vec::new(),
            group_column: None,
        };
        return Ok(Some(DetectedLayout { layout, data_start: text.len() }));
    }
    let first_row = match header {
        Some(header) => header,
        None if name_count > 0 => return Err(explain_missing_header(text, &samples, selectors)),
        None => {
            let max_number = selectors.iter().filter_map(|selector| selector.number).max();
            choose_sample(&samples, max_number.unwrap_or(1))?.get_first_row(text)?
        }
    };

    let mut text_columns = resolve_columns(first_row, selectors)?;
    let group_column = text_columns.split_off(text_count).pop();
    text_columns.sort_unstable();
    text_columns.dedup();
    let layout = CsvLayout {
        delimiter: first_row.delimiter,
        has_header: header.is_some(),
        column_count: first_row.field_count,
        text_columns,
        group_column,
    };
    Ok(Some(DetectedLayout { layout, data_start: header.map_or(rows_start, |header| header.end) }))
}

/// Excel's first line `sep=;`.
struct DelimiterDeclaration {
    delimiter: u8,
    length: usize,
}

fn parse_delimiter_declaration(text: &[u8]) -> Option<DelimiterDeclaration> {
    let line = &text[..text.find_byteset("\r\n")?];
    let unquoted_line = line.strip_circumfix(b"\"", b"\"").unwrap_or(line);
    let (&delimiter, keyword) = unquoted_line.split_last()?;
    let is_valid =
        keyword.eq_ignore_ascii_case(b"sep=") && delimiter.is_ascii() && delimiter != QUOTE;
    is_valid.then_some(DelimiterDeclaration { delimiter, length: line.len() + 1 })
}

impl Sample {
    fn parse(
        text: &[u8],
        start: usize,
        delimiter: u8,
        sample_end: SampleEnd,
        selectors: &[ColumnSelector],
    ) -> Self {
        let mut parser = FieldParser::new(delimiter);
        let mut sample =
            Sample { delimiter, rows: Vec::new(), first_row_error: None, is_incomplete: false };
        let mut row_count = 0;
        let mut offset = skip_line_terminators(text, start);
        while row_count < MAX_SAMPLE_ROWS && offset < text.len() {
            match SampleRow::parse(&mut parser, text, offset, selectors) {
                Ok(row) if row.non_blank_field_count == 0 => offset = row.end,
                Ok(mut row) => {
                    if sample.is_data_row(&row) {
                        row.matches.fill(None);
                    }
                    offset = row.end;
                    row_count += 1;
                    sample.rows.push(row);
                }
                Err(QuoteError::Unclosed { .. }) if sample_end != SampleEnd::EndOfFile => break,
                // A title need not be valid CSV, and the delimiter may be the wrong one.
                Err(error) => {
                    if row_count == 0 {
                        sample.first_row_error = Some(error);
                    }
                    offset += text[offset..].find_byteset("\r\n").unwrap_or(0);
                    row_count += 1;
                }
            }
            offset = skip_line_terminators(text, offset);
        }
        sample.is_incomplete =
            row_count < MAX_SAMPLE_ROWS && sample_end == SampleEnd::MoreAvailable;
        sample
    }

    /// A cell may equal the name of a column that the file lacks. Its row must not become the header.
    fn is_data_row(&self, row: &SampleRow) -> bool {
        row.has_number
            && self.rows.iter().any(|above| above.non_blank_field_count >= row.field_count)
    }

    /// Returns the row after `title`, if it has several fields, and all later rows have as many.
    fn get_table_below(&self, title: &SampleRow) -> Option<&SampleRow> {
        let rows = &self.rows[self.rows.partition_point(|row| row.start <= title.start)..];
        let header = rows.first().filter(|row| row.non_blank_field_count > 1)?;
        let is_table =
            rows.len() > 1 && rows.iter().all(|row| row.field_count == header.field_count);
        is_table.then_some(header)
    }

    fn count_rows_with_fields(&self, field_count: usize) -> usize {
        self.rows.iter().filter(|row| row.field_count == field_count).count()
    }

    fn get_first_row(&self, text: &[u8]) -> Result<&SampleRow> {
        if let Some(error) = &self.first_row_error {
            return Err(add_line_number(error.to_line_error(text), text));
        }
        let Some(row) = self.rows.first() else {
            bail!("the first row does not end within the limit of {} MiB", MAX_SAMPLE_BYTES >> 20);
        };
        Ok(row)
    }
}

/// Returns the first row that has all the names, if there are any.
fn find_header(samples: &[Sample], name_count: usize) -> Option<&SampleRow> {
    let has_names = |row: &&SampleRow| name_count > 0 && row.count_matches() == name_count;
    let first_match =
        samples.iter().flat_map(|sample| &sample.rows).filter(has_names).min_by_key(|row| {
            (row.start, Reverse(row.count_exact_matches()), Reverse(row.field_count))
        })?;
    if first_match.non_blank_field_count > 1 || first_match.count_exact_matches() > 0 {
        return Some(first_match);
    }
    // It may be a title, as `Reviews` is above the header `id,reviews`.
    let mut next_rows = samples.iter().filter_map(|sample| sample.get_table_below(first_match));
    next_rows.find(has_names).or(Some(first_match))
}

/// For a file with no header, chooses the delimiter that gives the most rows the same number of
/// fields as the first row.
fn choose_sample(samples: &[Sample], min_field_count: usize) -> Result<&Sample> {
    let get_score = |sample: &Sample| match sample.rows.first() {
        Some(row)
            if sample.first_row_error.is_none() && row.field_count >= min_field_count.max(2) =>
        {
            let score = sample.count_rows_with_fields(row.field_count);
            // In a file with one column, a few rows may contain a delimiter by chance.
            if min_field_count > 1 || 2 * score > sample.rows.len() { score } else { 0 }
        }
        _ => 0,
    };
    let best_score = samples.iter().map(get_score).max().unwrap_or(0);
    if best_score == 0 {
        return match min_field_count {
            0 | 1 => Ok(&samples[0]),
            // No delimiter gives enough columns. The error will describe the most likely one.
            _ => choose_sample(samples, 1),
        };
    }
    let best_samples: Vec<_> =
        samples.iter().filter(|sample| get_score(sample) == best_score).collect();
    // Text seldom contains a TAB.
    if let Some(sample) = best_samples.iter().find(|sample| sample.delimiter == b'\t') {
        return Ok(sample);
    }
    if let [first, second, ..] = best_samples[..] {
        let first = char::from(first.delimiter);
        let second = char::from(second.delimiter);
        bail!(
            "the delimiter is ambiguous, because '{first}' and '{second}' fit equally well and \
             there is no header; insert a first line that declares it, as in: sep={second}"
        );
    }
    Ok(best_samples[0])
}

/// Returns the column index for each of `selectors`, given the header or else the first row.
fn resolve_columns(row: &SampleRow, selectors: &[ColumnSelector]) -> Result<Vec<usize>> {
    let mut indexes = Vec::new();
    for (selector, name_match) in selectors.iter().zip(&row.matches) {
        if let Some(name_match) = name_match {
            ensure!(
                !name_match.is_ambiguous,
                "{} matches several columns; the columns are {}",
                selector.describe(),
                row.list_names()
            );
            indexes.push(name_match.column_index);
        } else if let Some(number) = selector.number {
            ensure!((1..=row.field_count).contains(&number), format_invalid_number(row, selector));
            indexes.push(number - 1);
        }
    }
    Ok(indexes)
}

fn format_invalid_number(row: &SampleRow, selector: &ColumnSelector) -> String {
    let mut message = format!(
        "{} is not a column number from 1 to {}; the first row has the fields {}",
        selector.describe(),
        row.field_count,
        row.list_names()
    );
    if row.has_numeric_name {
        let name = quote_for_shell(format!(" {}", selector.argument).as_bytes());
        message +=
            &format!("; to select the column with that name, use: {} {name}", selector.option);
    }
    message
}

/// Names a missing column, and lists the fields of the row that is most likely the header.
fn explain_missing_header(text: &[u8], samples: &[Sample], selectors: &[ColumnSelector]) -> Error {
    let ranked_rows = samples.iter().flat_map(|sample| {
        sample.rows.iter().map(|row| {
            let frequency = sample.count_rows_with_fields(row.field_count);
            let is_typical = row.field_count > 1 && 2 * frequency > sample.rows.len();
            let rank =
                (Reverse(row.count_matches()), !is_typical, row.start, Reverse(row.field_count));
            (row, rank)
        })
    });
    let Some((row, _)) = ranked_rows.min_by_key(|&(_, rank)| rank) else {
        return samples[0].get_first_row(text).err().unwrap_or_else(|| anyhow!("has no header"));
    };
    if let Err(error) = check_utf8(&text[..row.end], "CSV") {
        return add_line_number(error, text);
    }
    let missing: Vec<_> = (selectors.iter().zip(&row.matches))
        .filter(|(selector, name_match)| selector.number.is_none() && name_match.is_none())
        .map(|(selector, _)| selector.describe())
        .collect();
    anyhow!("has no column for {}; its columns are {}", missing.join(" or "), row.list_names())
}

fn add_line_number(error: LineError, text: &[u8]) -> Error {
    anyhow!("line {}: {error}", count_lines(&text[..error.offset()]) + 1)
}
