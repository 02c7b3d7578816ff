//! `word<TAB>1` lines, written in the order of the input.

use std::io::Write;

use anyhow::Result;

use crate::key::Span;
use crate::runtime::sequencer::Sequencer;

pub type SequencedOutput = Sequencer<Box<dyn Write + Send>>;

/// Most words take one copy of this fixed width, where an exact copy would be a call.
const COPY_WIDTH: usize = 32;
const LINE_END: &[u8] = b"\t1\n";

/// Buffers the lines of one chunk until all earlier chunks have been written.
pub struct UncombinedWriter<'a> {
    output: &'a SequencedOutput,
    /// Longer than `buffered_len`.
    buffer: Vec<u8>,
    buffered_len: usize,
    max_buffered_len: usize,
    sequence_number: usize,
}

impl<'a> UncombinedWriter<'a> {
    pub fn new(output: &'a SequencedOutput, max_buffered_len: usize) -> Self {
        UncombinedWriter {
            output,
            buffer: Vec::new(),
            buffered_len: 0,
            max_buffered_len,
            sequence_number: 0,
        }
    }

    pub fn start_chunk(&mut self, sequence_number: usize) {
        self.sequence_number = sequence_number;
    }

    pub fn append(&mut self, text: &[u8], spans: &[Span]) -> Result<()> {
        let batch_len: usize =
            spans.iter().map(|[start, end]| (end - start) as usize + LINE_END.len()).sum();
        // N-grams can make a chunk's lines many times its size.
        if self.buffered_len + batch_len > self.max_buffered_len {
            self.flush()?;
        }
        let required_len = self.buffered_len + batch_len + COPY_WIDTH;
        if self.buffer.len() < required_len {
            self.buffer.resize(required_len, 0);
        }

        let mut target = &mut self.buffer[self.buffered_len..];
        for &[start, end] in spans {
            let len = (end - start) as usize;
            let start = start as usize;
            match (
                text.get(start..start + COPY_WIDTH),
                target.first_chunk_mut::<{ COPY_WIDTH + 4 }>(),
            ) {
                (Some(bytes), Some(line)) if len <= COPY_WIDTH => {
                    line[..COPY_WIDTH].copy_from_slice(bytes);
                    line[len..len + 4].copy_from_slice(b"\t1\n\0");
                }
                _ => {
                    target[..len].copy_from_slice(&text[start..start + len]);
                    target[len..len + LINE_END.len()].copy_from_slice(LINE_END);
                }
            }
            target = &mut target[len + LINE_END.len()..];
        }
        self.buffered_len += batch_len;
        Ok(())
    }

    /// Waits for all earlier chunks, and writes the lines so far.
    pub fn flush(&mut self) -> Result<()> {
        self.write_in_order(false)
    }

    /// As `flush`, and then lets the next chunk be written.
    pub fn end_chunk(&mut self) -> Result<()> {
        self.write_in_order(true)?;
        // Frees what an oversized word took.
        if self.buffer.len() > 2 * self.max_buffered_len {
            self.buffer = Vec::new();
        }
        Ok(())
    }

    fn write_in_order(&mut self, is_last_step: bool) -> Result<()> {
        let lines = &self.buffer[..std::mem::take(&mut self.buffered_len)];
        self.output.run_in_order(self.sequence_number, is_last_step, |output| {
            Ok(output.write_all(lines)?)
        })?;
        Ok(())
    }
}
