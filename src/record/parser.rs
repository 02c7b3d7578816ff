//! The parser for stored records.

use bstr::ByteSlice;

use super::{BOM, strip_bom};
use crate::key::{MAX_WORD_BYTES, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StoredFormat {
    /// Format 1: `word<TAB>count`.
    Ungrouped,
    /// Format 2: `group<TAB>word<TAB>count`.
    Grouped,
}

#[derive(Debug)]
pub enum ParseError {
    MissingTab,
    InvalidCount,
    CountOverflow,
    WordTooLong,
}

/// A line exactly as [`append_line`](super::append_line) writes it.
pub struct CanonicalLine {
    /// The length of all that precedes the last TAB.
    pub key_len: usize,
    pub count: u64,
    /// The offset of the next line.
    pub next_start: usize,
}

pub struct ParsedLine {
    /// The span of all columns before the count. `None` for a blank line.
    pub key_span: Option<Span>,
    pub count: u64,
    /// The offset of the next line.
    pub next_start: usize,
}

/// The columns of a record, without its line terminator.
struct Columns {
    key_len: usize,
    count: u64,
    /// The offset after the last digit.
    end: usize,
}

impl StoredFormat {
    /// Parses the line at `start`. It may have a BOM, TABs after the count, and any line terminator
    /// of the format, or none at the end of `text`.
    #[inline(always)]
    pub fn parse_line(self, text: &[u8], start: usize) -> Result<ParsedLine, ParseError> {
        match self.parse_canonical_line(text, start) {
            Some(line) if line.key_len <= MAX_WORD_BYTES && !text[start..].starts_with(BOM) => {
                Ok(ParsedLine {
                    key_span: Some([start as u32, (start + line.key_len) as u32]),
                    count: line.count,
                    next_start: line.next_start,
                })
            }
            _ => self.parse_line_slow(text, start),
        }
    }

    /// Returns the offset after the last complete line of `text`, as `parse_line` splits lines.
    pub fn find_last_line_end(self, text: &[u8]) -> Option<usize> {
        if let Some(newline_offset) = text.rfind_byte(b'\n') {
            return Some(newline_offset + 1);
        }
        if self == StoredFormat::Grouped {
            return None;
        }
        // CRs at the end of `text` may be followed by an LF that has not been read.
        let last_cr_offset = text[..text.rfind_not_byteset(b"\r")?].rfind_byte(b'\r')?;
        let tab_offset = text[..last_cr_offset].rfind_byte(b'\t')?;
        let count_end = tab_offset + text[tab_offset..].find_byte(b'\r')?;
        Some(count_end + text[count_end..].find_not_byteset(b"\r")?)
    }

    #[inline(always)]
    fn parse_canonical_line(self, text: &[u8], start: usize) -> Option<CanonicalLine> {
        let Columns { key_len, count, end } = self.parse_columns(text, start).ok()?;
        (text.get(end) == Some(&b'\n')).then_some(CanonicalLine {
            key_len,
            count,
            next_start: end + 1,
        })
    }

    #[inline(always)]
    fn parse_columns(self, text: &[u8], start: usize) -> Result<Columns, ParseError> {
        let mut key_end = find_column_end(text, start)?;
        if self == StoredFormat::Grouped {
            key_end = find_column_end(text, key_end + 1)?;
        }
        let key_len = key_end - start;
        let digits_start = key_end + 1;
        if let Some(&[digit @ b'0'..=b'9', b'\n']) = text.get(digits_start..digits_start + 2) {
            return Ok(Columns { key_len, count: (digit - b'0').into(), end: digits_start + 1 });
        }
        let mut end = digits_start;
        let mut count = 0u64;
        while let Some(digit @ b'0'..=b'9') = text.get(end) {
            count = count
                .checked_mul(10)
                .and_then(|count| count.checked_add((digit - b'0').into()))
                .ok_or(ParseError::CountOverflow)?;
            end += 1;
        }
        if end == digits_start {
            return Err(ParseError::InvalidCount);
        }
        Ok(Columns { key_len, count, end })
    }

    /// Returns the offset of the terminator of the line at `start`, or the length of `text`.
    fn find_content_end(self, text: &[u8], start: usize) -> usize {
        let find_any = |offset: usize, bytes: &[u8]| {
            text[offset..].find_byteset(bytes).map_or(text.len(), |index| offset + index)
        };
        match self {
            // A word may contain a CR, so a CR terminates a line only after the TAB.
            StoredFormat::Ungrouped => find_any(find_any(start, b"\t\n"), b"\r\n"),
            StoredFormat::Grouped => {
                let line = &text[start..find_any(start, b"\n")];
                start + line.rfind_not_byteset(b"\r").map_or(0, |index| index + 1)
            }
        }
    }

    #[inline(never)]
    fn parse_line_slow(self, text: &[u8], start: usize) -> Result<ParsedLine, ParseError> {
        let content_end = self.find_content_end(text, start);
        let cr_count = text[content_end..].iter().take_while(|&&byte| byte == b'\r').count();
        let has_newline = text.get(content_end + cr_count) == Some(&b'\n');
        let next_start = content_end + cr_count + usize::from(has_newline);
        let mut line = strip_bom(&text[start..content_end]);
        if line.trim_ascii().is_empty() {
            return Ok(ParsedLine { key_span: None, count: 0, next_start });
        }
        let is_cr_terminated = self == StoredFormat::Ungrouped && cr_count > 0 && !has_newline;
        if is_cr_terminated {
            line = strip_bom(line.trim_start_with(|character| character == '\r'));
        }
        let Columns { key_len, count, end } = self.parse_columns(line, 0)?;
        if is_cr_terminated && line[..key_len].contains(&b'\r') {
            return Err(ParseError::MissingTab);
        }
        if key_len > MAX_WORD_BYTES {
            return Err(ParseError::WordTooLong);
        }
        if line[end..].iter().any(|&byte| byte != b'\t') {
            return Err(ParseError::InvalidCount);
        }
        let key_start = content_end - line.len();
        let key_span = Some([key_start as u32, (key_start + key_len) as u32]);
        Ok(ParsedLine { key_span, count, next_start })
    }

    /// Returns true if `text` has at least one record, and no other lines but blank ones.
    pub(super) fn matches_all_lines(self, text: &[u8]) -> bool {
        let mut start = 0;
        let mut has_record = false;
        while start < text.len() {
            let Ok(line) = self.parse_line(text, start) else { return false };
            has_record |= line.key_span.is_some();
            start = line.next_start;
        }
        has_record
    }
}

/// Parses the line at `start` if it is complete and canonical in either format. No line is valid
/// in both, since the formats have different numbers of TABs.
#[inline(always)]
pub fn parse_canonical_line(text: &[u8], start: usize) -> Option<CanonicalLine> {
    #[inline(never)]
    fn parse_grouped(text: &[u8], start: usize) -> Option<CanonicalLine> {
        StoredFormat::Grouped.parse_canonical_line(text, start)
    }
    StoredFormat::Ungrouped.parse_canonical_line(text, start).or_else(|| parse_grouped(text, start))
}

/// Returns true if the complete lines `text` are a result in either stored format.
pub fn is_record_list(text: &[u8]) -> bool {
    StoredFormat::Ungrouped.matches_all_lines(text) || StoredFormat::Grouped.matches_all_lines(text)
}

/// Returns the offset of the first TAB from `start`, unless the line ends before it.
#[inline(always)]
fn find_column_end(text: &[u8], start: usize) -> Result<usize, ParseError> {
    let line = &text[start..];
    // Most columns are too short to amortize a call. This finds the first of 16 bytes below 0x0b.
    if let Some(prefix) = line.first_chunk() {
        const ONES: u128 = u128::MAX / 0xff;
        let prefix = u128::from_le_bytes(*prefix);
        let control_bytes = prefix.wrapping_sub(ONES * 0x0b) & !prefix & (ONES * 0x80);
        let len = control_bytes.trailing_zeros() as usize / 8;
        if line.get(len) == Some(&b'\t') {
            return Ok(start + len);
        }
    }
    match memchr::memchr2(b'\t', b'\n', line) {
        Some(len) if line[len] == b'\t' => Ok(start + len),
        _ => Err(ParseError::MissingTab),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_grouped_line_parses_as_its_regular_expression(
            line in "\u{feff}?([a1\r]{0,2}\t?){2}(x{15})?\t?[0-9+]{0,2}\t?\r?",
            suffix in "(\n(g\tnext_line_of_the_text\t1\n)?)?",
        ) {
            static GRAMMAR: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
                regex::Regex::new("^\u{feff}*([^\t]*\t[^\t]*)\t([0-9]+)\t*\r*$").unwrap()
            });
            let text = format!("{line}{suffix}");
            let actual = StoredFormat::Grouped.parse_line(text.as_bytes(), 0).ok().map(|parsed| {
                assert_eq!(parsed.next_start, text.len().min(line.len() + 1));
                parsed.key_span.map(|[start, end]| (&text[start as usize..end as usize], parsed.count))
            });
            let expected = match GRAMMAR.captures(&line) {
                Some(columns) => Some(Some((columns.get(1).unwrap().as_str(), columns[2].parse().unwrap()))),
                None => strip_bom(line.as_bytes()).trim_ascii().is_empty().then_some(None),
            };
            assert_eq!(actual, expected);
        }
    }

    #[test]
    fn a_record_list_has_one_format() {
        assert!(is_record_list(b"a\t1\n\nb\t2\n"));
        assert!(is_record_list(b"\ta\t1\ng\t7\t2\n"));
        assert!(!is_record_list(b"a\t1\ng\tb\t2\n"));
        assert!(!is_record_list(b"\n"));
    }
}
