//! Finds the end of the last complete row in a buffer, usually without scanning all of it.
//!
//! A line terminator ends a row only outside a quoted field, which depends on all preceding text.
//! But consider a single quote whose previous byte is not a delimiter or a line terminator. It
//! either closes a quoted field or is part of an unquoted one, so the text after it is unquoted in
//! both cases. The search goes backward to such a synchronization point, and scans forward from it.

use super::QUOTE;

/// An incremental search in a growing buffer that starts with a row.
pub struct CsvBoundarySearch {
    delimiter: u8,
    /// The state at the end of the text that has been searched.
    state: ScanState,
}

#[derive(Clone, Copy)]
struct ScanState {
    offset: usize,
    is_quoted: bool,
    /// The offset after the last closing quote. A quote there is the second half of an escaped
    /// quote, and reopens the field. It is initially 0, where a quote opens a field too.
    reopening_offset: usize,
}

impl CsvBoundarySearch {
    pub fn new(delimiter: u8) -> Self {
        let state = ScanState { offset: 0, is_quoted: false, reopening_offset: 0 };
        CsvBoundarySearch { delimiter, state }
    }

    /// Returns the offset after the last row that ends in the part of `text` that is new since the
    /// previous call.
    pub fn find_last_row_end(&mut self, text: &[u8]) -> Option<usize> {
        // A CR in the last byte may be the first half of a CRLF.
        let text = text.strip_suffix(b"\r").unwrap_or(text);
        let initial_state = self.state;
        let mut segment_end = text.len();
        loop {
            let sync_point = self.find_sync_point(text, initial_state.offset, segment_end);
            let mut state = match sync_point {
                Some(offset) => {
                    ScanState { offset: offset + 1, is_quoted: false, reopening_offset: 0 }
                }
                None => initial_state,
            };
            let row_end = self.scan_forward(&text[..segment_end], &mut state);
            if segment_end == text.len() {
                self.state = state;
            }
            if row_end.is_some() {
                return row_end;
            }
            segment_end = sync_point?;
        }
    }

    /// Returns the offset of the last quote in `text[start..end]` that is a synchronization point.
    fn find_sync_point(&self, text: &[u8], start: usize, end: usize) -> Option<usize> {
        let mut quotes = memchr::memrchr_iter(QUOTE, &text[start..end]).map(|index| start + index);
        quotes.find(|&offset| {
            offset > 0
                && text[offset - 1] != QUOTE
                && !self.is_separator(text[offset - 1])
                && text.get(offset + 1).is_some_and(|&next_byte| next_byte != QUOTE)
        })
    }

    /// Advances `state` to the end of `text`. Returns the offset after the last row that it passed.
    fn scan_forward(&self, text: &[u8], state: &mut ScanState) -> Option<usize> {
        let mut row_end = None;
        while state.offset < text.len() {
            let rest = &text[state.offset..];
            let span_length = memchr::memchr(QUOTE, rest).unwrap_or(rest.len());
            if !state.is_quoted
                && let Some(index) = memchr::memrchr2(b'\n', b'\r', &rest[..span_length])
            {
                row_end = Some(state.offset + index + 1);
            }
            state.offset += span_length;
            if state.offset == text.len() {
                break;
            }
            if state.is_quoted {
                state.is_quoted = false;
                state.reopening_offset = state.offset + 1;
            } else {
                state.is_quoted = state.offset == state.reopening_offset
                    || self.is_separator(text[state.offset - 1]);
            }
            state.offset += 1;
        }
        row_end
    }

    fn is_separator(&self, byte: u8) -> bool {
        byte == self.delimiter || byte == b'\n' || byte == b'\r'
    }
}
