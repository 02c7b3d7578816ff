//! xz, with any number of streams. liblzma stops at its memory limit before it allocates a
//! dictionary, and the limit is raised once the decoder semaphore has granted the memory.

use std::io::{self, BufRead, ErrorKind, Read};

use liblzma::stream::{Action, Error, MtStreamBuilder, Status, Stream};

use super::compressed_input::{CompressedInput, UNEXPECTED_END, ensure_valid, skip_padding};
use crate::memory::DecoderPermit;

const MIN_MEMORY_LIMIT: usize = 1 << 20;

pub struct XzDecoder {
    input: CompressedInput,
    /// `None` before each stream.
    stream: Option<Stream>,
    /// Declared after `stream`, so that it is released after that memory is freed.
    permit: DecoderPermit,
    thread_count: usize,
    /// The maximum memory for decoding blocks in parallel.
    max_parallel_bytes: usize,
    /// Whether a stream has just ended, so that the input may end too.
    is_at_stream_end: bool,
}

impl XzDecoder {
    pub fn new(
        input: CompressedInput,
        permit: DecoderPermit,
        thread_count: usize,
        max_parallel_bytes: usize,
    ) -> Self {
        XzDecoder {
            input,
            stream: None,
            permit,
            thread_count,
            max_parallel_bytes,
            is_at_stream_end: false,
        }
    }

    fn start_stream(&mut self) -> io::Result<Stream> {
        let mut parallel_bytes = 0;
        if self.thread_count > 1
            && let Some(block_size) = parse_first_block_size(self.input.fill_buf()?)
        {
            // Each thread holds a block, compressed and decompressed, and a dictionary.
            let ideal_bytes = block_size.saturating_mul(2 * self.thread_count + 2);
            parallel_bytes = ideal_bytes.min(self.max_parallel_bytes);
        }
        let required_bytes = parallel_bytes.max(MIN_MEMORY_LIMIT);
        if required_bytes > self.permit.size() {
            self.permit.release();
        }
        let memory_limit = self.permit.grow_to(required_bytes);
        Ok(MtStreamBuilder::new()
            .threads(self.thread_count as u32)
            .memlimit_threading(parallel_bytes as u64)
            .memlimit_stop(memory_limit as u64)
            .decoder()?)
    }

    /// Decodes from one buffer of input, and returns the number of bytes written to `output`.
    fn decode_step(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let mut stream = match self.stream.take() {
            Some(stream) => stream,
            None => self.start_stream()?,
        };
        let input = self.input.fill_buf()?;
        let action = if input.is_empty() { Action::Finish } else { Action::Run };
        let initial_total_in = stream.total_in();
        let initial_total_out = stream.total_out();
        let mut consumed = 0;
        let mut written = 0;
        let status = loop {
            let result = stream.process(&input[consumed..], &mut output[written..], action);
            consumed = (stream.total_in() - initial_total_in) as usize;
            written = (stream.total_out() - initial_total_out) as usize;
            match result {
                Err(Error::MemLimit) => raise_memory_limit(&mut stream, &mut self.permit)?,
                Err(Error::Mem) => return Err(ErrorKind::OutOfMemory.into()),
                result => break result?,
            }
        };
        self.input.consume(consumed);
        self.is_at_stream_end = status == Status::StreamEnd;
        if !self.is_at_stream_end {
            ensure_valid(consumed > 0 || written > 0, UNEXPECTED_END)?;
            self.stream = Some(stream);
        }
        Ok(written)
    }
}

impl Read for XzDecoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            if self.is_at_stream_end {
                let padding = skip_padding(&mut self.input)?;
                let is_aligned = padding.length.is_multiple_of(4);
                ensure_valid(is_aligned, "the stream padding is not a multiple of 4 bytes")?;
                if padding.ends_input {
                    break;
                }
            }
            let length = self.decode_step(buffer)?;
            if length > 0 {
                return Ok(length);
            }
        }
        Ok(0)
    }
}

/// The bindings do not expose the required memory, but `set_memlimit` rejects any lower limit.
fn raise_memory_limit(stream: &mut Stream, permit: &mut DecoderPermit) -> io::Result<()> {
    let mut limit = stream.memlimit();
    loop {
        limit = limit.checked_add(limit / 8).ok_or(Error::MemLimit)?;
        if stream.set_memlimit(limit).is_ok() {
            break;
        }
    }
    // After the first block, the previous dictionary may still be allocated.
    if stream.total_out() == 0 {
        permit.release();
    }
    permit.grow_to(limit as usize);
    Ok(())
}

/// Returns the decompressed size of a stream's first block, if its header has both sizes, as with
/// `xz -T`. Only such blocks can be decoded in parallel. The sizes are LEB128 varints.
fn parse_first_block_size(stream: &[u8]) -> Option<usize> {
    const FLAGS_OFFSET: usize = 13;
    const MAX_VARINT_LENGTH: usize = 9;
    let [0xc0..=0xff, sizes @ ..] = stream.get(FLAGS_OFFSET..)? else { return None };
    let varint = sizes.split_inclusive(|&byte| byte < 0x80).nth(1)?;
    let digits = varint.iter().take(MAX_VARINT_LENGTH);
    Some(digits.rfold(0, |size, &digit| size << 7 | usize::from(digit & 0x7f)))
}
