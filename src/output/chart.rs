//! A bar chart of the rows of each group, by descending count.
//!
//! Threads format intermediate rows in parallel. [`ChartWriter`] aligns and scales them, which
//! requires all rows of a group.

use std::io::{self, BufWriter, Write};

use bstr::ByteSlice;
use console::{Alignment, measure_text_width, pad_str, truncate_str};

use crate::record::{Record, split_group};
use crate::runtime::printable::escape_control_characters;

/// The end of a bar, indexed by its width in eighths of a column.
const PARTIAL_BLOCKS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

const EMPTY_GROUP_HEADING: &str = "(empty group)";

/// Appends the intermediate row `group<TAB>label<TAB>count` for a chart that is `columns` wide.
pub fn append_row(buffer: &mut Vec<u8>, record: Record, is_grouped: bool, columns: usize) {
    let mut word = record.word.bytes();
    if is_grouped {
        let key = split_group(word);
        buffer.extend_from_slice(key.escaped_group);
        word = key.word;
    }
    let label_width = (columns / 2).clamp(4, 60);
    // Only a prefix of a long word is escaped.
    let prefix_len =
        word.char_indices().nth(2 * label_width).map_or(word.len(), |(start, ..)| start);
    let escaped_word = escape_control_characters(&word[..prefix_len]);
    let label = truncate_str(&escaped_word, label_width, "…");
    buffer.extend_from_slice(format!("\t{label}\t{}\n", record.count).as_bytes());
}

struct Bar {
    label: String,
    count: u64,
}

/// Accepts complete rows from [`append_row`], and draws each group when its last row is known.
pub struct ChartWriter<W: Write> {
    output: BufWriter<W>,
    is_grouped: bool,
    columns: usize,
    /// The escaped group of `bars`.
    group: Vec<u8>,
    bars: Vec<Bar>,
}

impl<W: Write> ChartWriter<W> {
    pub fn new(output: W, is_grouped: bool, columns: usize) -> Self {
        ChartWriter {
            output: BufWriter::new(output),
            is_grouped,
            columns,
            group: Vec::new(),
            bars: Vec::new(),
        }
    }

    /// Draws the last group.
    pub fn finish(mut self) -> io::Result<()> {
        self.draw_group()?;
        self.output.flush()
    }

    fn draw_group(&mut self) -> io::Result<()> {
        let Some(first_bar) = self.bars.first() else { return Ok(()) };
        if self.is_grouped && self.group.is_empty() {
            writeln!(self.output, "{EMPTY_GROUP_HEADING}:")?;
        } else if self.is_grouped {
            writeln!(self.output, "{}:", escape_control_characters(&self.group))?;
        }
        let max_count = first_bar.count.max(1);
        let label_width =
            self.bars.iter().map(|bar| measure_text_width(&bar.label)).max().unwrap_or(0);
        let count_width = max_count.to_string().len();
        let max_bar_width = self.columns.saturating_sub(label_width + count_width + 3).max(1);
        for Bar { label, count } in self.bars.drain(..) {
            let eighths =
                (u128::from(count) * 8 * max_bar_width as u128).div_ceil(max_count.into()) as usize;
            let label = pad_str(&label, label_width, Alignment::Left, None);
            let blocks = "█".repeat(eighths / 8) + PARTIAL_BLOCKS[eighths % 8];
            writeln!(self.output, "{label} {count:>count_width$} {blocks}")?;
        }
        Ok(())
    }
}

impl<W: Write> Write for ChartWriter<W> {
    fn write(&mut self, rows: &[u8]) -> io::Result<usize> {
        for row in rows.lines() {
            let key = split_group(row);
            let bar = parse_bar(key.word).ok_or(io::ErrorKind::InvalidData)?;
            if key.escaped_group != self.group {
                if !self.bars.is_empty() {
                    self.draw_group()?;
                    writeln!(self.output)?;
                }
                key.escaped_group.clone_into(&mut self.group);
            }
            self.bars.push(bar);
        }
        Ok(rows.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}

/// Parses `label<TAB>count`.
fn parse_bar(text: &[u8]) -> Option<Bar> {
    let (label, count) = text.to_str().ok()?.split_once('\t')?;
    Some(Bar { label: label.into(), count: count.parse().ok()? })
}
