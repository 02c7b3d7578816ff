//! Finds the blocks of a bzip2 stream, which are not aligned to bytes.
//!
//! All offsets are in bits from the start of the input.

use std::collections::VecDeque;
use std::io::{self, Read};

use memchr::memmem;

use crate::input::codec::compressed_input::{
    CompressedInput, DATA_AFTER_PADDING, UNEXPECTED_END, ensure_valid, skip_padding,
};

pub const BLOCK_MAGIC: u64 = 0x3141_5926_5359;
pub const END_MAGIC: u64 = 0x1772_4538_5090;
pub const MAGIC_BITS: u64 = 48;
pub const CHECKSUM_BITS: u64 = 32;

/// An upper bound on the size of a block, which has 900,000 symbols of at most 20 bits.
const MAX_BLOCK_BITS: u64 = 32 << 20;

const READ_SIZE: u64 = 256 << 10;

pub struct BlockScanner {
    input: CompressedInput,
    /// The input that has been read, from `buffer_offset` on.
    buffer: Vec<u8>,
    buffer_offset: u64,
    /// The offsets of the candidate magic numbers, in ascending order.
    pub candidates: VecDeque<u64>,
    /// Everything before this offset has been decoded, and may be dropped from `buffer`.
    pub position: u64,
}

impl BlockScanner {
    pub fn new(input: CompressedInput) -> Self {
        BlockScanner {
            input,
            buffer: Vec::new(),
            buffer_offset: 0,
            candidates: VecDeque::new(),
            position: 0,
        }
    }

    /// Returns the buffer from the byte that contains `offset`.
    pub fn get_bytes_from(&self, offset: u64) -> &[u8] {
        self.buffer.get(((offset - self.buffer_offset) / 8) as usize..).unwrap_or_default()
    }

    /// Returns `bit_count` bits, at most 56, as a big-endian number.
    pub fn read_bits(&self, offset: u64, bit_count: u64) -> io::Result<u64> {
        let bytes = self.get_bytes_from(offset);
        ensure_valid(offset % 8 + bit_count <= 8 * bytes.len() as u64, UNEXPECTED_END)?;
        let padded_bytes = std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0));
        Ok((u64::from_be_bytes(padded_bytes) << (offset % 8)).unbounded_shr(64 - bit_count as u32))
    }

    /// Returns `candidates[index]`, reading ahead by up to the size of a block to find it.
    pub fn find_candidate(&mut self, index: usize) -> io::Result<Option<u64>> {
        while self.candidates.len() <= index {
            let last_offset = *self.candidates.back().unwrap_or(&self.position);
            let scanned_bits = 8 * self.get_bytes_from(last_offset).len() as u64;
            if scanned_bits >= MAX_BLOCK_BITS || !self.extend_buffer()? {
                break;
            }
        }
        Ok(self.candidates.get(index).copied())
    }

    /// Reads more input and records the candidates in it. Returns false at the end of the input.
    pub fn extend_buffer(&mut self) -> io::Result<bool> {
        let decoded_length = self.buffer.len() - self.get_bytes_from(self.position).len();
        if decoded_length > self.buffer.len() / 2 {
            self.buffer.drain(..decoded_length);
            self.buffer_offset += 8 * decoded_length as u64;
        }
        let search_start = self.buffer.len().saturating_sub(5);
        let length = self.input.by_ref().take(READ_SIZE).read_to_end(&mut self.buffer)?;
        let search_offset = self.buffer_offset + 8 * search_start as u64;
        for relative_offset in find_magic_candidates(&self.buffer[search_start..]) {
            if search_offset + relative_offset >= self.position {
                self.candidates.push_back(search_offset + relative_offset);
            }
        }
        Ok(length > 0)
    }

    /// Fails unless the rest of the input, from `position`, consists of zero bytes.
    pub fn check_only_padding_remains(&mut self) -> io::Result<()> {
        let buffered = &self.buffer[((self.position - self.buffer_offset) / 8) as usize..];
        let padding = skip_padding(&mut buffered.chain(&mut self.input))?;
        ensure_valid(padding.ends_input, DATA_AFTER_PADDING)
    }

    /// Returns a complete stream that contains only the block from `start` to `end`. The checksum
    /// of such a stream equals that of its block.
    pub fn build_single_block_stream(&self, start: u64, end: u64) -> io::Result<Vec<u8>> {
        let byte_count = ((end - start) / 8) as usize;
        let leftover_bit_count = (end - start) % 8;
        let mut stream = b"BZh9".to_vec();
        let pairs = self.get_bytes_from(start)[..=byte_count].array_windows();
        stream.extend(pairs.map(|&pair| (u16::from_be_bytes(pair) << (start % 8) >> 8) as u8));

        // The trailer is the leftover bits, the end magic and the checksum, aligned to the left.
        let leftover_bits = self.read_bits(end - leftover_bit_count, leftover_bit_count)?;
        let checksum = self.read_bits(start + MAGIC_BITS, CHECKSUM_BITS)?;
        let trailer = u128::from(leftover_bits << MAGIC_BITS | END_MAGIC) << CHECKSUM_BITS
            | u128::from(checksum);
        let trailer_bit_count = leftover_bit_count + MAGIC_BITS + CHECKSUM_BITS;
        let trailer_bytes = (trailer << (128 - trailer_bit_count)).to_be_bytes();
        stream.extend(&trailer_bytes[..trailer_bit_count.div_ceil(8) as usize]);
        Ok(stream)
    }
}

/// Returns the bit offsets in `bytes` at which a magic number may start. At any alignment, a magic
/// number fills the five bytes after its first, and only those are compared.
pub fn find_magic_candidates(bytes: &[u8]) -> Vec<u64> {
    let haystack = bytes.get(1..).unwrap_or_default();
    let mut offsets = Vec::new();
    for magic in [BLOCK_MAGIC, END_MAGIC] {
        for shift in 0..8 {
            let shifted_magic = (magic >> shift).to_be_bytes();
            let matches = memmem::find_iter(haystack, &shifted_magic[3..]);
            offsets.extend(matches.map(|byte_offset| 8 * byte_offset as u64 + shift));
        }
    }
    offsets.sort_unstable();
    offsets
}
