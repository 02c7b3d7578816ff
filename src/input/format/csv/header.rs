//! Reads the start of a CSV file until its layout is known.

use std::io::{self, Cursor, ErrorKind, Read};

use anyhow::Result;

use super::CsvLayout;
use super::columns::ColumnSelector;
use super::layout::{MAX_SAMPLE_BYTES, SampleEnd, detect_layout};
use crate::input::Reader;
use crate::input::format::lines::{count_lines, find_last_line_end};
use crate::record::strip_bom;

/// The size of the first read. Each later read may double the sample.
const MIN_READ_BYTES: usize = 4096;

pub struct CsvHeader {
    pub layout: CsvLayout,
    /// The size of all that precedes the first data row.
    pub byte_count: u64,
    pub line_count: u64,
    /// The file from its first data row on.
    pub data_rows: Reader,
}

/// `text_columns` and `group_column` are names or 1-based numbers.
pub fn read_csv_header(
    mut reader: Reader,
    text_columns: &[String],
    group_column: Option<&str>,
) -> Result<CsvHeader> {
    let text_selectors = text_columns.iter().map(|name| ColumnSelector::new("--csv-column", name));
    let group_selector = group_column.map(|name| ColumnSelector::new("--group-by", name));
    let selectors: Vec<_> = text_selectors.chain(group_selector).collect();

    let mut prefix = Vec::new();
    let mut sample_length = 0;
    loop {
        let mut sample_end = SampleEnd::MoreAvailable;
        if !read_more(&mut reader, &mut prefix)? {
            sample_end = SampleEnd::EndOfFile;
            // A terminal would block in another read.
            reader = Box::new(io::empty());
            if !prefix.ends_with(b"\n") {
                prefix.push(b'\n');
            }
        } else if prefix.len() == MAX_SAMPLE_BYTES {
            sample_end = SampleEnd::SizeLimit;
        }
        let complete_length = find_last_line_end(&prefix).unwrap_or(0);
        if complete_length == sample_length && sample_end == SampleEnd::MoreAvailable {
            continue;
        }
        sample_length = complete_length;
        let sample = strip_bom(&prefix[..sample_length]);
        if let Some(detected) = detect_layout(sample, sample_end, &selectors, text_columns.len())? {
            let mut data_start = sample_length - sample.len() + detected.data_start;
            if prefix[..data_start].ends_with(b"\r") && prefix[data_start..].starts_with(b"\n") {
                data_start += 1;
            }
            return Ok(CsvHeader {
                layout: detected.layout,
                byte_count: data_start as u64,
                line_count: count_lines(&prefix[..data_start]),
                data_rows: Box::new(Cursor::new(prefix.split_off(data_start)).chain(reader)),
            });
        }
    }
}

/// Appends the result of one read, so that a slow pipe is not delayed. Returns false at the end.
fn read_more(reader: &mut Reader, prefix: &mut Vec<u8>) -> io::Result<bool> {
    let start = prefix.len();
    prefix.resize((2 * start).clamp(MIN_READ_BYTES, MAX_SAMPLE_BYTES), 0);
    let byte_count = loop {
        match reader.read(&mut prefix[start..]) {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => break result?,
        }
    };
    prefix.truncate(start + byte_count);
    Ok(byte_count > 0)
}
