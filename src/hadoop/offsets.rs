//! Removes the byte offset that some input formats put before each line.

use std::io::{self, BufRead, Cursor, Read};
use std::mem;

use anyhow::Result;
use bstr::ByteSlice;

use crate::input::{PREFIX_SIZE, Reader};

/// The number of decimal digits in the largest 64-bit offset.
const MAX_OFFSET_DIGITS: usize = 20;

const READ_SIZE: usize = 256 << 10;

/// Reads `offset<separator>text` lines as `text`. Offset 0 starts a new file, whose first
/// [`PREFIX_SIZE`] bytes are passed to `check_prefix`.
pub struct OffsetStrippingReader<F> {
    input: Reader,
    is_input_exhausted: bool,
    separator: String,
    check_prefix: F,
    input_buffer: Vec<u8>,
    output_buffer: Cursor<Vec<u8>>,
    /// Whether `input_buffer` continues a line whose offset has been removed.
    is_inside_line: bool,
    /// The prefix of the current file, until it has been checked.
    unchecked_prefix: Option<Vec<u8>>,
}

impl<F: Fn(&[u8]) -> Result<()>> OffsetStrippingReader<F> {
    pub fn new(input: Reader, separator: String, check_prefix: F) -> Self {
        OffsetStrippingReader {
            input,
            is_input_exhausted: false,
            separator,
            check_prefix,
            input_buffer: Vec::new(),
            output_buffer: Cursor::default(),
            is_inside_line: false,
            unchecked_prefix: None,
        }
    }

    /// Moves the text of `input_buffer` to `output_buffer`. A final line that may end inside its
    /// offset stays in `input_buffer`.
    fn strip_offsets(&mut self) -> Result<()> {
        let mut input_buffer = mem::take(&mut self.input_buffer);
        let mut consumed_bytes = 0;
        for line in input_buffer.lines_with_terminator() {
            let is_terminated = line.ends_with(b"\n");
            let mut text = line;
            if !self.is_inside_line {
                let may_continue = !is_terminated && !self.is_input_exhausted;
                if may_continue && line.len() < MAX_OFFSET_DIGITS + self.separator.len() {
                    break;
                }
                text = self.strip_offset(line)?;
            }
            if let Some(prefix) = &mut self.unchecked_prefix {
                prefix.extend(text.iter().take(PREFIX_SIZE - prefix.len()));
                if prefix.len() == PREFIX_SIZE {
                    self.check_pending_prefix()?;
                }
            }
            self.output_buffer.get_mut().extend_from_slice(text);
            self.is_inside_line = !is_terminated;
            consumed_bytes += line.len();
        }
        input_buffer.drain(..consumed_bytes);
        self.input_buffer = input_buffer;
        if self.is_input_exhausted {
            self.check_pending_prefix()?;
        }
        Ok(())
    }

    /// Returns the text of `line`, which is the whole line if it has no offset.
    #[inline]
    fn strip_offset<'a>(&mut self, line: &'a [u8]) -> Result<&'a [u8]> {
        let digit_count =
            line.iter().take(MAX_OFFSET_DIGITS).take_while(|byte| byte.is_ascii_digit()).count();
        if line[..digit_count] == *b"0" {
            self.check_pending_prefix()?;
            self.unchecked_prefix = Some(Vec::new());
        }
        match line[digit_count..].strip_prefix(self.separator.as_bytes()) {
            Some(text) if digit_count > 0 => Ok(text),
            _ => Ok(line),
        }
    }

    fn check_pending_prefix(&mut self) -> Result<()> {
        match self.unchecked_prefix.take() {
            Some(prefix) => (self.check_prefix)(&prefix),
            None => Ok(()),
        }
    }
}

impl<F: Fn(&[u8]) -> Result<()>> Read for OffsetStrippingReader<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.output_buffer.fill_buf()?.is_empty() && !self.is_input_exhausted {
            let byte_count =
                self.input.by_ref().take(READ_SIZE as u64).read_to_end(&mut self.input_buffer)?;
            self.is_input_exhausted = byte_count < READ_SIZE;
            self.output_buffer.set_position(0);
            self.output_buffer.get_mut().clear();
            self.strip_offsets().map_err(io::Error::other)?;
        }
        self.output_buffer.read(buffer)
    }
}
