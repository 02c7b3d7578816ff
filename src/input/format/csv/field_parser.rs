//! Parses one CSV field at a time, without copying it.
//!
//! csv-core parses the row, except for the content of quoted and long fields. It accepts malformed
//! quoting without an error, and its state machine takes about five cycles per byte, so that
//! content is searched with memchr.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;
use csv_core::{ReadFieldResult, ReaderBuilder};

use super::QUOTE;
use crate::record::LineError;
use crate::runtime::printable::quote_excerpt;

/// csv-core parses this many bytes of an unquoted field before memchr skips to its end.
const SHORT_FIELD_BYTES: usize = 16;

/// The content of a field in its buffer, without the enclosing quotes.
#[derive(Clone, Copy)]
pub struct RawField {
    start: u32,
    end: u32,
    /// The number of doubled quotes, each of which stands for one.
    escape_count: u32,
}

impl RawField {
    pub fn get_text_length(self) -> usize {
        (self.end - self.start - self.escape_count) as usize
    }

    pub fn is_blank(self, buffer: &[u8]) -> bool {
        buffer[self.get_range()].iter().all(u8::is_ascii_whitespace)
    }

    pub fn get_text(self, buffer: &[u8]) -> Cow<'_, [u8]> {
        let content = &buffer[self.get_range()];
        if self.escape_count == 0 { content.into() } else { content.replace("\"\"", "\"").into() }
    }

    /// Writes the text to `buffer[destination..]`, which must not start after the field does.
    pub fn move_text(self, buffer: &mut [u8], mut destination: usize) {
        let Range { mut start, end } = self.get_range();
        for _ in 0..self.escape_count {
            let length = buffer[start..end].find_byte(QUOTE).map_or(0, |index| index + 1);
            buffer.copy_within(start..start + length, destination);
            destination += length;
            start += length + 1;
        }
        buffer.copy_within(start..end, destination);
    }

    fn get_range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

pub struct ParsedField {
    pub field: RawField,
    /// The offset after the delimiter or line terminator that ends the field.
    pub next_offset: usize,
    pub ends_row: bool,
}

/// A malformed quoted field, with the offsets of its quotes.
pub enum QuoteError {
    Unclosed { opening: usize },
    TrailingText { opening: usize, closing: usize },
    LeadingSpace { opening: usize },
}

impl QuoteError {
    /// The error is located at the opening quote, since that may be the one that is wrong.
    #[cold]
    pub fn to_line_error(&self, buffer: &[u8]) -> LineError {
        match *self {
            QuoteError::Unclosed { opening } => {
                let excerpt = quote_excerpt(&buffer[opening + 1..]);
                LineError::new(
                    opening,
                    format!("a quoted field is not closed; it starts with {excerpt}"),
                )
            }
            QuoteError::LeadingSpace { opening } => {
                let message = format!(
                    "a space precedes the opening quote of {}; the quote must directly follow the delimiter",
                    quote_excerpt(buffer[opening..].lines().next().unwrap_or_default())
                );
                LineError::new(opening, message)
            }
            QuoteError::TrailingText { opening, closing } => {
                let rest_of_line = buffer[closing + 1..].lines().next().unwrap_or_default();
                let message = format!(
                    "a quoted field has text after its closing quote: {}; inside a quoted field, \
                     a quote must be doubled",
                    quote_excerpt(rest_of_line)
                );
                LineError::new(opening, message)
            }
        }
    }
}

pub struct FieldParser {
    reader: csv_core::Reader,
    pub delimiter: u8,
}

impl FieldParser {
    pub fn new(delimiter: u8) -> Self {
        let reader = ReaderBuilder::new().delimiter(delimiter).build();
        let mut parser = FieldParser { reader, delimiter };
        parser.reset();
        parser
    }

    /// Parses the field at `start`. `buffer` must end with a line terminator, and a row must not
    /// start with one.
    #[inline]
    pub fn parse_field(&mut self, buffer: &[u8], start: usize) -> Result<ParsedField, QuoteError> {
        if buffer[start] == QUOTE {
            return self.parse_quoted_field(buffer, start);
        }
        let mut offset = start;
        loop {
            let (result, bytes_read, _) =
                self.reader.read_field(&buffer[offset..], &mut [0; SHORT_FIELD_BYTES]);
            offset += bytes_read;
            if let ReadFieldResult::Field { record_end } = result {
                let field =
                    RawField { start: start as u32, end: offset as u32 - 1, escape_count: 0 };
                if buffer[start] == b' ' {
                    check_no_open_quote(buffer, field)?;
                }
                return Ok(ParsedField { field, next_offset: offset, ends_row: record_end });
            }
            offset += memchr::memchr3(self.delimiter, b'\n', b'\r', &buffer[offset..]).unwrap_or(0);
        }
    }

    fn parse_quoted_field(
        &mut self,
        buffer: &[u8],
        opening: usize,
    ) -> Result<ParsedField, QuoteError> {
        let mut escape_count = 0;
        let mut offset = opening + 1;
        let closing = loop {
            offset += buffer[offset..].find_byte(QUOTE).ok_or(QuoteError::Unclosed { opening })?;
            if buffer[offset + 1] != QUOTE {
                break offset;
            }
            escape_count += 1;
            offset += 2;
        };
        // csv-core gets the field without its content, and must end it at the next byte.
        let input = [QUOTE, QUOTE, buffer[closing + 1]];
        let (result, ..) = self.reader.read_field(&input, &mut [0]);
        let ReadFieldResult::Field { record_end } = result else {
            self.reset();
            return Err(QuoteError::TrailingText { opening, closing });
        };
        let field = RawField { start: opening as u32 + 1, end: closing as u32, escape_count };
        Ok(ParsedField { field, next_offset: closing + 2, ends_row: record_end })
    }

    fn reset(&mut self) {
        self.reader.reset();
        // csv-core would strip a BOM from its first input, even in the middle of a file.
        self.reader.read_field(b"\n", &mut [0]);
    }
}

/// In `1, "red, fox"`, the second field would end at the quoted comma, and `fox` would be lost.
fn check_no_open_quote(buffer: &[u8], field: RawField) -> Result<(), QuoteError> {
    let text = buffer[field.get_range()].trim_ascii_start();
    if text.first() == Some(&QUOTE) && memchr::memchr_iter(QUOTE, text).count() % 2 == 1 {
        return Err(QuoteError::LeadingSpace { opening: field.end as usize - text.len() });
    }
    Ok(())
}

/// Returns the first offset from `offset` on that is not a CR or an LF.
pub fn skip_line_terminators(buffer: &[u8], offset: usize) -> usize {
    offset + buffer[offset..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count()
}
