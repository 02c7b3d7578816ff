//! Decompression. Every checksum is verified, and a stream that is truncated, or followed by
//! anything but padding, is an error.
//!
//! A large file is decompressed on a read-ahead thread. bzip2 also decodes blocks on threads of
//! its own, and so does liblzma.

mod bzip2;
mod compressed_input;
mod deflate;
mod read_ahead;
#[cfg(test)]
mod tests;
mod xz;
mod zstd;

use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::sync::Arc;

use super::Reader;
use super::snapshot::FILE_CHANGED;
use crate::memory::{DecoderMemorySemaphore, DecoderPermit, MemoryPlan};
use bzip2::Bzip2Decoder;
use compressed_input::CompressedInput;
use deflate::DeflateDecoder;
use read_ahead::spawn_read_ahead;
use xz::XzDecoder;
use zstd::ZstdDecoder;

const INPUT_BUFFER_SIZE: usize = 64 << 10;

/// For a compressed file below this size, starting threads costs more than it saves.
const MIN_PARALLEL_SIZE: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    Gzip,
    Zlib,
    Bzip2,
    Xz,
    Zstd,
}

impl Codec {
    pub(super) fn from_extension(path: &Path) -> Option<Codec> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "gz" => Some(Codec::Gzip),
            "deflate" => Some(Codec::Zlib),
            "bz2" => Some(Codec::Bzip2),
            "xz" => Some(Codec::Xz),
            "zst" => Some(Codec::Zstd),
            _ => None,
        }
    }

    pub fn get_name(self) -> &'static str {
        match self {
            Codec::Gzip => "gzip",
            Codec::Zlib => "zlib",
            Codec::Bzip2 => "bzip2",
            Codec::Xz => "xz",
            Codec::Zstd => "zstd",
        }
    }

    /// Returns a shell command that decompresses stdin to stdout.
    pub fn get_decompress_command(self) -> &'static str {
        match self {
            Codec::Gzip => "gzip -dc",
            Codec::Zlib => "pigz -dc",
            Codec::Bzip2 => "bzip2 -dc",
            Codec::Xz => "xz -dc",
            Codec::Zstd => "zstd -dc --long=31",
        }
    }

    /// Whether its window can be gigabytes, and so is acquired from the decoder semaphore.
    pub(super) fn uses_decoder_permit(self) -> bool {
        matches!(self, Codec::Xz | Codec::Zstd)
    }
}

/// Creates the decoders of one job, which share its threads and decoder memory.
#[derive(Clone)]
pub struct DecoderFactory {
    memory_plan: Arc<MemoryPlan>,
    semaphore: Arc<DecoderMemorySemaphore>,
    /// The number of input files, capped at the number of threads.
    file_count: usize,
}

impl DecoderFactory {
    /// `file_count` is the number of files that may be open at once.
    pub fn new(memory_plan: Arc<MemoryPlan>, file_count: usize) -> Self {
        let semaphore = DecoderMemorySemaphore::new(&memory_plan);
        DecoderFactory { memory_plan, semaphore, file_count }
    }

    pub fn get_file_count(&self) -> usize {
        self.file_count
    }

    pub fn create_permit(&self) -> DecoderPermit {
        self.semaphore.create_permit()
    }

    /// Creates the decoder for the outermost compression layer of a file of `stored_size` bytes.
    /// The decoders of all its layers must be given the same `permit`, whose group they join.
    pub fn create_outer_decoder(
        &self,
        codec: Codec,
        compressed: Reader,
        stored_size: Option<u64>,
        permit: &DecoderPermit,
    ) -> io::Result<Reader> {
        let is_large = stored_size.is_none_or(|size| size >= MIN_PARALLEL_SIZE);
        let thread_count = if is_large { self.memory_plan.threads } else { 1 };
        let decoder = self.create_decoder(codec, compressed, thread_count, permit)?;
        // With a file for each worker no core is idle, unless workers wait for decoder memory.
        let has_idle_cores = self.file_count < thread_count || codec.uses_decoder_permit();
        if thread_count > 1 && has_idle_cores {
            return Ok(spawn_read_ahead(decoder, permit.create_sibling(), &self.memory_plan));
        }
        Ok(decoder)
    }

    /// Creates a single-threaded decoder for a layer inside another.
    pub fn create_inner_decoder(
        &self,
        codec: Codec,
        compressed: Reader,
        permit: &DecoderPermit,
    ) -> io::Result<Reader> {
        self.create_decoder(codec, compressed, 1, permit)
    }

    fn create_decoder(
        &self,
        codec: Codec,
        compressed: Reader,
        thread_count: usize,
        permit: &DecoderPermit,
    ) -> io::Result<Reader> {
        let input = CompressedInput::with_capacity(INPUT_BUFFER_SIZE, compressed);
        let decoder: Reader = match codec {
            Codec::Gzip => Box::new(DeflateDecoder::new(sirocco::Format::Gzip, input)),
            Codec::Zlib => Box::new(DeflateDecoder::new(sirocco::Format::Zlib, input)),
            Codec::Bzip2 => {
                let memory_plan = (thread_count > 1).then(|| self.memory_plan.clone());
                Box::new(Bzip2Decoder::new(input, memory_plan))
            }
            Codec::Xz => {
                let max_bytes = self.memory_plan.auxiliary_pool.limit() / self.file_count.max(1);
                Box::new(XzDecoder::new(input, permit.create_sibling(), thread_count, max_bytes))
            }
            Codec::Zstd => Box::new(ZstdDecoder::new(input, permit.create_sibling())?),
        };
        Ok(Box::new(ErrorContextReader { codec, decoder }))
    }
}

/// Adds the codec's name to a decoder's data errors, which the libraries word tersely.
struct ErrorContextReader {
    codec: Codec,
    decoder: Reader,
}

impl Read for ErrorContextReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|error| match error.kind() {
            FILE_CHANGED | ErrorKind::OutOfMemory => error,
            _ if error.raw_os_error().is_some() => error,
            _ => io::Error::other(format!(
                "truncated or corrupt {} data: {error}",
                self.codec.get_name()
            )),
        })
    }
}
