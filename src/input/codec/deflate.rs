//! gzip and zlib, with any number of concatenated members.
//!
//! Decoding is single-threaded: a member can be split only speculatively, which takes over twice
//! the CPU time and needs a seekable file.
//!
//! sirocco is called directly because flate2 selects it only if no other backend is enabled, and
//! the parquet crate requires another. Those take 1.5 to 4 times the CPU time.

use std::io::{self, Read};

use sirocco::{Format, inflate};

use super::compressed_input::{CompressedInput, DATA_AFTER_PADDING, ensure_valid, skip_padding};

pub struct DeflateDecoder {
    format: Format,
    /// `None` after the last member.
    member: Option<inflate::Reader<CompressedInput>>,
}

impl DeflateDecoder {
    pub fn new(format: Format, input: CompressedInput) -> Self {
        DeflateDecoder { format, member: Some(inflate::Reader::new(format, input)) }
    }
}

impl Read for DeflateDecoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = &mut self.member {
            let length = member.read(buffer)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            let padding = skip_padding(member.get_mut())?;
            ensure_valid(padding.length == 0 || padding.ends_input, DATA_AFTER_PADDING)?;
            if let Some(finished) = self.member.take()
                && !padding.ends_input
            {
                self.member = Some(inflate::Reader::new(self.format, finished.into_inner()));
            }
        }
        Ok(0)
    }
}
