//! Parses a chunk of stored records into spans and counts.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};

use crate::key::{Span, Word};
use crate::record::{LineError, ParsedLine, Record, StoredFormat};

/// The records of the last chunk that was parsed. Adjacent identical lines may be one record.
#[derive(Default)]
pub struct ChunkParser {
    pub key_spans: Vec<Span>,
    pub counts: Vec<u64>,
}

impl ChunkParser {
    /// Parses `text`, and returns the sum of its counts.
    #[inline(never)]
    pub fn parse(&mut self, text: &[u8], format: StoredFormat) -> Result<u128, LineError> {
        // Each call is inlined with a constant format, which removes a branch for each line.
        match format {
            StoredFormat::Ungrouped => self.parse_lines(text, StoredFormat::Ungrouped),
            StoredFormat::Grouped => self.parse_lines(text, StoredFormat::Grouped),
        }
    }

    #[inline(always)]
    fn parse_lines(&mut self, text: &[u8], format: StoredFormat) -> Result<u128, LineError> {
        self.key_spans.clear();
        self.counts.clear();
        let mut start = 0;
        let mut total = 0;
        while start < text.len() {
            let ParsedLine { key_span, count, next_start } = format
                .parse_line(text, start)
                .map_err(|error| error.into_line_error(format, text, start))?;
            let mut line_count = 1;
            if let Some(key_span) = key_span {
                // In sorted mapper output, most lines repeat the previous one.
                if count == 1 && text[next_start - 1] == b'\n' {
                    line_count += count_repetitions(text, start, next_start);
                }
                self.key_spans.push(key_span);
                self.counts.push(count * line_count as u64);
                total += u128::from(count * line_count as u64);
            }
            start += (next_start - start) * line_count;
        }
        Ok(total)
    }

    /// Returns the records, given the `text` that was parsed.
    pub fn iter_records<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = Record<'a>> {
        self.key_spans.iter().zip(&self.counts).map(move |(&[start, end], &count)| Record {
            word: Word::from_text(text, start as usize, (end - start) as usize),
            count,
        })
    }
}

/// Returns a lower bound on the number of copies of the line `text[start..end]` that directly
/// follow it. Within the copies, the text equals itself shifted by one line.
#[inline(always)]
fn count_repetitions(text: &[u8], start: usize, end: usize) -> usize {
    let original = &text[start..];
    let shifted = &text[end..];
    if shifted.first_chunk::<4>() != original.first_chunk() {
        return 0;
    }
    let mut match_len = 0;
    for (left, right) in original.as_chunks().0.iter().zip(shifted.as_chunks().0) {
        let equal_bytes = dispatch!(Level::baseline(), simd => {
            u8x64::load_array_ref(simd, left).simd_eq(u8x64::load_array_ref(simd, right)).to_bitmask()
        });
        if equal_bytes != u64::MAX {
            match_len += equal_bytes.trailing_ones() as usize;
            break;
        }
        match_len += 64;
    }
    let line_len = end - start;
    // The comparison avoids a division for most lines.
    if match_len < line_len { 0 } else { match_len / line_len }
}
