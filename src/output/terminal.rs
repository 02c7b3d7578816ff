//! Escapes the control characters in a result that is written to a terminal.

use std::io::{self, Write};

use crate::runtime::printable::escape_control_characters;

/// The maximum number of bytes that one write consumes, which bounds the size of the escaped copy.
const MAX_WRITE_BYTES: usize = 64 << 10;

/// Escapes as a chart does, except for TAB and LF, which separate columns and rows.
#[derive(Default)]
pub struct TerminalEscaper {
    /// The end of the previous write, if it may be the start of a multibyte character.
    pending_bytes: Vec<u8>,
}

impl TerminalEscaper {
    /// Writes a prefix of `bytes` to `terminal`, and returns its length.
    pub fn write(&mut self, bytes: &[u8], terminal: &mut impl Write) -> io::Result<usize> {
        let consumed_len = bytes.len().min(MAX_WRITE_BYTES);
        let mut text = std::mem::take(&mut self.pending_bytes);
        text.extend_from_slice(&bytes[..consumed_len]);
        let incomplete_len = text.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        self.pending_bytes = text.split_off(text.len() - incomplete_len);

        let mut escaped = Vec::with_capacity(text.len());
        for field in text.split_inclusive(|byte| matches!(byte, b'\t' | b'\n')) {
            let has_separator = matches!(field.last(), Some(b'\t' | b'\n'));
            let (content, separator) = field.split_at(field.len() - usize::from(has_separator));
            escaped.extend_from_slice(escape_control_characters(content).as_bytes());
            escaped.extend_from_slice(separator);
        }
        terminal.write_all(&escaped)?;
        Ok(consumed_len)
    }

    pub fn finish(self, terminal: &mut impl Write) -> io::Result<()> {
        terminal.write_all(escape_control_characters(&self.pending_bytes).as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_result_does_not_depend_on_write_boundaries() {
        let text = ["é😀\u{9b}\x1b[2J\r\t1\n".as_bytes(), b"\xff\xe2\x82\t2\n\xc3"].concat();
        for write_len in 1..=text.len() {
            let mut escaper = TerminalEscaper::default();
            let mut terminal = Vec::new();
            for bytes in text.chunks(write_len) {
                assert_eq!(escaper.write(bytes, &mut terminal).unwrap(), bytes.len());
            }
            escaper.finish(&mut terminal).unwrap();
            let expected = "é😀\\u{9b}\\x1b[2J\\r\t1\n\\xff\\xe2\\x82\t2\n\\xc3";
            assert_eq!(String::from_utf8(terminal).unwrap(), expected);
        }
    }
}
