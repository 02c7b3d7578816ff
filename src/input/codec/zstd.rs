//! zstd, with any number of frames. Each frame header declares a window size of up to 2 GiB,
//! which is acquired from the decoder semaphore before the frame is decoded.

use std::io::{self, BufRead, ErrorKind, Read};

use zstd::zstd_safe::{
    DCtx, DParameter, FrameHeaderStatus, InBuffer, OutBuffer, get_error_name, get_frame_header,
};

use super::compressed_input::{CompressedInput, UNEXPECTED_END, ensure_valid};
use crate::memory::DecoderPermit;

/// Large corpora are often compressed with `zstd --long=31`.
const MAX_WINDOW_LOG: u32 = 31;

/// The memory of a context besides its window: its tables and three buffers of one block each.
const CONTEXT_OVERHEAD: usize = 640 << 10;

pub struct ZstdDecoder {
    input: CompressedInput,
    context: DCtx<'static>,
    /// Declared after `context`, so that it is released after that memory is freed.
    permit: DecoderPermit,
    /// Whether a frame has just ended, so that the input may end too.
    is_at_frame_end: bool,
}

impl ZstdDecoder {
    pub fn new(input: CompressedInput, permit: DecoderPermit) -> io::Result<Self> {
        Ok(ZstdDecoder { input, context: create_context()?, permit, is_at_frame_end: false })
    }

    /// Waits until the permit covers the next frame. If that needs a larger window, the current
    /// one is freed first, so that a waiting decoder holds no memory.
    fn reserve_frame_memory(&mut self) -> io::Result<()> {
        let Ok(FrameHeaderStatus::Complete(header)) = get_frame_header(self.input.fill_buf()?)
        else {
            return Ok(());
        };
        // A larger window is an error, which decoding reports without allocating it.
        let window_size = header.windowSize.min(header.frameContentSize).min(1 << MAX_WINDOW_LOG);
        let required_bytes = window_size as usize + CONTEXT_OVERHEAD;
        if required_bytes > self.permit.size() {
            if self.permit.size() > 0 {
                self.context = create_context()?;
                self.permit.release();
            }
            self.permit.grow_to(required_bytes);
        }
        Ok(())
    }

    /// Makes one call to the library, and returns the number of bytes written to `output`.
    fn decode_step(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let mut input = InBuffer::around(self.input.fill_buf()?);
        let mut output = OutBuffer::around(output);
        let result = self.context.decompress_stream(&mut output, &mut input);
        self.is_at_frame_end = result.map_err(convert_error)? == 0;
        let consumed = input.pos();
        self.input.consume(consumed);
        ensure_valid(consumed > 0 || output.pos() > 0 || self.is_at_frame_end, UNEXPECTED_END)?;

        // If the header straddled two reads, the window was allocated by this call, which has
        // touched no more of it than `output` and one block.
        if self.context.sizeof() > self.permit.size() {
            self.permit.release();
            self.permit.grow_to(self.context.sizeof());
        }
        Ok(output.pos())
    }
}

impl Read for ZstdDecoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            if self.is_at_frame_end && self.input.fill_buf()?.is_empty() {
                break;
            }
            let is_first_frame = self.permit.size() == 0;
            if is_first_frame || self.is_at_frame_end {
                self.reserve_frame_memory()?;
            }
            let length = self.decode_step(buffer)?;
            if length > 0 {
                return Ok(length);
            }
        }
        Ok(0)
    }
}

fn create_context() -> io::Result<DCtx<'static>> {
    let mut context = DCtx::try_create().ok_or(ErrorKind::OutOfMemory)?;
    context.set_parameter(DParameter::WindowLogMax(MAX_WINDOW_LOG)).map_err(convert_error)?;
    Ok(context)
}

fn convert_error(code: usize) -> io::Error {
    let message = get_error_name(code);
    if message.starts_with("Allocation") {
        ErrorKind::OutOfMemory.into()
    } else {
        io::Error::other(message)
    }
}
