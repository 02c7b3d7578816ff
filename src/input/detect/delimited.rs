//! Detects CSV and TSV files that have more than one column.

use std::path::Path;

use csv_core::ReadFieldResult;

use crate::input::codec::Codec;
use crate::record::strip_bom;

const CSV_DELIMITERS: [u8; 4] = *b",;\t|";

/// Whether `path` is named as a CSV or TSV file, before any compression suffixes, and the start
/// of its `text` has several columns.
pub fn is_multi_column_table(path: &Path, text: &[u8], is_whole_file: bool) -> bool {
    let text = strip_bom(text);
    let mut path = path;
    while Codec::from_extension(path).is_some()
        && let Some(stem) = path.file_stem()
    {
        path = Path::new(stem);
    }
    let extension = path.extension().unwrap_or_default();
    if extension.eq_ignore_ascii_case("csv") {
        CSV_DELIMITERS.into_iter().any(|delimiter| {
            let field_counts = count_fields_per_row(text, delimiter, is_whole_file);
            // Rows of one field at the start may be a title above the header.
            let title_row_count = field_counts.iter().take_while(|&&count| count == 1).count();
            let rows = &field_counts[title_row_count..];
            (title_row_count == 0 && !rows.is_empty())
                || (rows.len() >= title_row_count && is_rectangular(rows))
        })
    } else if extension.eq_ignore_ascii_case("tsv") {
        // A TAB in one row may be part of the text, so every row must have the same columns.
        is_rectangular(&count_fields_per_row(text, b'\t', is_whole_file))
    } else {
        false
    }
}

/// Whether there are at least two rows, all with the same number of fields, and that is not 1.
fn is_rectangular(field_counts: &[usize]) -> bool {
    field_counts.len() >= 2
        && field_counts.iter().all(|&count| count > 1 && count == field_counts[0])
}

/// Returns the number of fields in each non-empty row. A truncated last row is omitted, unless it
/// is the only one.
fn count_fields_per_row(text: &[u8], delimiter: u8, is_whole_file: bool) -> Vec<usize> {
    let mut reader = csv_core::ReaderBuilder::new().delimiter(delimiter).build();
    let mut discarded_field = [0; 1024];
    let mut field_counts = Vec::new();
    let mut field_count = 0;
    let mut remaining = text;
    // An empty input tells the reader that the last row has ended.
    while !remaining.is_empty() || is_whole_file || field_counts.is_empty() {
        let (result, consumed, _) = reader.read_field(remaining, &mut discarded_field);
        remaining = &remaining[consumed..];
        match result {
            ReadFieldResult::Field { record_end: false } => field_count += 1,
            ReadFieldResult::Field { record_end: true } => {
                field_counts.push(field_count + 1);
                field_count = 0;
            }
            ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
            ReadFieldResult::End => break,
        }
    }
    field_counts
}
