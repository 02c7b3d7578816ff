//! Writes the text of the selected strings of one chunk.

use super::unescape::{StringError, WINDOW_BYTES, unescape_string};
use crate::input::format::batch::BatchBuilder;
use crate::runtime::simd;

/// A chunk of normal size is decoded to a separate buffer as it is parsed. An oversized chunk is
/// decoded in place after it has been parsed; until then, the `offset` of each
/// [`FieldEnd`](crate::input::FieldEnd) is where that string's content starts in the chunk.
pub struct TextWriter {
    buffer: Vec<u8>,
    max_copied_bytes: usize,
    is_in_place: bool,
    /// The current record's offset in the chunk.
    pub record_start: usize,
}

impl TextWriter {
    pub fn new(max_copied_bytes: usize) -> Self {
        TextWriter { buffer: Vec::new(), max_copied_bytes, is_in_place: false, record_start: 0 }
    }

    pub fn start_chunk(&mut self, chunk_length: usize) {
        self.is_in_place = chunk_length > self.max_copied_bytes;
        let required_length = chunk_length.min(self.max_copied_bytes) + 2 * WINDOW_BYTES;
        if self.buffer.len() < required_length {
            self.buffer.resize(required_length, 0);
        }
    }

    /// Validates the string whose content starts at `record[content_start]`, and adds it to
    /// `batch`. Returns the offset after its closing quote.
    pub fn add_string(
        &mut self,
        record: &[u8],
        content_start: usize,
        batch: &mut BatchBuilder,
    ) -> Result<usize, StringError> {
        let text_start = if self.is_in_place { 0 } else { batch.get_text_length() };
        let mut offset = content_start;
        // Only validation for in-place decoding takes several iterations, which discard their text.
        let text_end = loop {
            let progress =
                unescape_string(simd::level(), &record[offset..], &mut self.buffer[text_start..])
                    .map_err(|error| error.shift_offset(offset))?;
            offset += progress.bytes_read;
            if progress.is_finished {
                break text_start + progress.bytes_written;
            }
        };
        if self.is_in_place {
            batch.add_field(self.record_start + content_start);
        } else {
            self.buffer[text_end] = b'\n';
            batch.add_field(text_end);
        }
        Ok(offset)
    }

    /// Decodes an oversized chunk. Text is never longer than its escaped form, so it cannot
    /// overwrite bytes that have not been read.
    pub fn finish_chunk(&mut self, chunk: &mut [u8], batch: &mut BatchBuilder) {
        if !self.is_in_place {
            return;
        }
        let mut write_offset = 0;
        for field_end in &mut batch.field_ends {
            let mut read_offset = field_end.offset as usize;
            while let Ok(progress) =
                unescape_string(simd::level(), &chunk[read_offset..], &mut self.buffer)
            {
                let text = &self.buffer[..progress.bytes_written];
                chunk[write_offset..][..text.len()].copy_from_slice(text);
                read_offset += progress.bytes_read;
                write_offset += text.len();
                if progress.is_finished {
                    break;
                }
            }
            chunk[write_offset] = b'\n';
            field_end.offset = write_offset as u32;
            write_offset += 1;
        }
    }

    pub fn get_text_buffer<'a>(&'a mut self, chunk: &'a mut [u8]) -> &'a mut [u8] {
        if self.is_in_place { chunk } else { &mut self.buffer }
    }
}
