//! A reader whose prefix can be examined before it is consumed.

use std::io::{self, Cursor, Read};

use crate::input::Reader;
use crate::input::detect::PREFIX_SIZE;
use crate::key::MAX_WORD_BYTES;

/// The most by which a prefix is extended at a time in the search for a newline.
const MAX_PREFIX_INCREMENT: usize = 1 << 20;

pub struct PrefixReader {
    buffer: Cursor<Vec<u8>>,
    prefix_size: usize,
    /// Dropped at end of input, since another read of a terminal would wait for a second Ctrl-D.
    remainder: Option<Reader>,
}

impl PrefixReader {
    /// Reads `buffered` and then `remainder`.
    pub fn new(buffered: Vec<u8>, remainder: Option<Reader>) -> Self {
        PrefixReader { buffer: Cursor::new(buffered), prefix_size: PREFIX_SIZE, remainder }
    }

    /// Returns the part of the prefix that is buffered. Once complete, the prefix is independent
    /// of the sizes of the reads.
    pub fn get_prefix(&self) -> &[u8] {
        let buffered = self.buffer.get_ref();
        &buffered[..buffered.len().min(self.prefix_size)]
    }

    pub fn is_prefix_complete(&self) -> bool {
        self.remainder.is_none() || self.get_prefix().len() == self.prefix_size
    }

    /// With `includes_first_line`, extends the prefix to contain the first line of a result.
    pub fn fill_prefix(&mut self, includes_first_line: bool) -> io::Result<()> {
        loop {
            while !self.is_prefix_complete() {
                self.extend_buffer()?;
            }
            let prefix = self.get_prefix();
            if !includes_first_line
                || prefix.len() < self.prefix_size
                || prefix.len() > MAX_WORD_BYTES
                || prefix.contains(&b'\n')
            {
                return Ok(());
            }
            self.prefix_size += self.prefix_size.min(MAX_PREFIX_INCREMENT);
        }
    }

    /// Appends the result of one read to the buffer.
    pub fn extend_buffer(&mut self) -> io::Result<()> {
        let mut block = [0; 8 * PREFIX_SIZE];
        let length = self.read_remainder(&mut block)?;
        self.buffer.get_mut().extend(&block[..length]);
        Ok(())
    }

    pub fn is_buffer_consumed(&self) -> bool {
        self.buffer.position() == self.buffer.get_ref().len() as u64
    }

    fn read_remainder(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let Some(remainder) = &mut self.remainder else { return Ok(0) };
        let length = remainder.read(output)?;
        if length == 0 && !output.is_empty() {
            self.remainder = None;
        }
        Ok(length)
    }
}

impl Read for PrefixReader {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        if self.is_buffer_consumed() {
            self.read_remainder(output)
        } else {
            self.buffer.read(output)
        }
    }
}
