//! Parallel bzip2: each block is located here, and decoded by the library as a separate stream.
//!
//! A block starts with a magic number, at any bit offset, and extends to the next one. The same
//! bits may occur inside a block. The part before such a false match fails to decode, and is
//! retried up to a later candidate.

mod scanner;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread::{self, JoinHandle};

use super::compressed_input::{CompressedInput, UNEXPECTED_END, ensure_valid};
use crate::input::Reader;
use crate::memory::{MemoryPlan, MemoryReservation};
use scanner::{BLOCK_MAGIC, BlockScanner, CHECKSUM_BITS, END_MAGIC, MAGIC_BITS};

const STREAM_HEADER_BITS: u64 = 32;

/// Enough bytes for a stream header, a magic number and a checksum, at any alignment.
const MIN_LOOKAHEAD_BYTES: usize = 16;

/// A smaller block is decoded faster than a thread is started.
const MIN_THREADED_BLOCK_BITS: u64 = 16 << 10;

/// A false match occurs by chance once in 100 GB, or once in each block of some unusual text.
const MAX_FALSE_MATCHES: usize = 8;

/// The maximum output of a block that is decoded eagerly. Only long runs of one byte exceed it,
/// up to 46 MB.
const MAX_EAGER_BYTES: usize = 2 << 20;

/// The memory for one block: the decoder's tables, and then its output.
const BLOCK_MEMORY: usize = 7 << 20;

/// The number of existing [`ThreadSlot`]s. All open files share one limit.
static THREAD_SLOT_COUNT: AtomicUsize = AtomicUsize::new(0);

/// The right to decode one block on a thread. It is held until the block's output is consumed.
struct ThreadSlot {
    _reservation: MemoryReservation,
}

impl ThreadSlot {
    fn try_acquire(memory_plan: &MemoryPlan, bytes: usize, max_count: usize) -> Option<Self> {
        let mut reservation = memory_plan.auxiliary_pool.create_reservation("bzip2 block");
        reservation.try_grow(bytes).ok()?;
        let increment = |count| (count < max_count).then_some(count + 1);
        THREAD_SLOT_COUNT.try_update(Relaxed, Relaxed, increment).ok()?;
        Some(ThreadSlot { _reservation: reservation })
    }
}

impl Drop for ThreadSlot {
    fn drop(&mut self) {
        THREAD_SLOT_COUNT.fetch_sub(1, Relaxed);
    }
}

/// A block that another thread is decoding.
struct PendingBlock {
    start_offset: u64,
    thread: JoinHandle<io::Result<Reader>>,
    slot: ThreadSlot,
}

struct DecodedBlock {
    output: Reader,
    _slot: Option<ThreadSlot>,
}

pub struct Bzip2Decoder {
    scanner: BlockScanner,
    /// `None` disables parallel decoding.
    memory_plan: Option<Arc<MemoryPlan>>,
    /// The combined checksum of the current stream's blocks so far. `None` between streams.
    stream_checksum: Option<u32>,
    current_block: Option<DecodedBlock>,
    /// In ascending order of offset.
    pending_blocks: VecDeque<PendingBlock>,
}

impl Read for Bzip2Decoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut length = 0;
        loop {
            let read_count = match &mut self.current_block {
                Some(block) => block.output.read(&mut buffer[length..])?,
                None => 0,
            };
            length += read_count;
            // Several small streams may fill one buffer, as long as that needs no more input.
            let may_block = length > 0 && self.scanner.candidates.len() < MAX_FALSE_MATCHES;
            if length == buffer.len()
                || (read_count == 0 && (may_block || !self.advance_block()?))
            {
                return Ok(length);
            }
        }
    }
}

impl Bzip2Decoder {
    pub fn new(input: CompressedInput, memory_plan: Option<Arc<MemoryPlan>>) -> Self {
        Bzip2Decoder {
            scanner: BlockScanner::new(input),
            memory_plan,
            stream_checksum: None,
            current_block: None,
            pending_blocks: VecDeque::new(),
        }
    }

    /// Makes the next block current. Returns false at the end of the input.
    fn advance_block(&mut self) -> io::Result<bool> {
        self.current_block = None;
        loop {
            let scanner = &mut self.scanner;
            let position = scanner.position;
            while scanner.get_bytes_from(position).len() < MIN_LOOKAHEAD_BYTES
                && scanner.extend_buffer()?
            {}
            let Some(stream_checksum) = self.stream_checksum else {
                if position > 0 && matches!(scanner.get_bytes_from(position), [] | [0, ..]) {
                    scanner.check_only_padding_remains()?;
                    return Ok(false);
                }
                let header = scanner.read_bits(position, STREAM_HEADER_BITS)? as u32;
                let is_header = matches!(header.to_be_bytes(), [b'B', b'Z', b'h', b'1'..=b'9']);
                ensure_valid(is_header, "a stream does not start with BZh")?;
                scanner.position += STREAM_HEADER_BITS;
                self.stream_checksum = Some(0);
                continue;
            };
            let magic = scanner.read_bits(position, MAGIC_BITS)?;
            let checksum = scanner.read_bits(position + MAGIC_BITS, CHECKSUM_BITS)? as u32;
            if magic == BLOCK_MAGIC {
                self.stream_checksum = Some(stream_checksum.rotate_left(1) ^ checksum);
                self.current_block = Some(self.decode_next_block()?);
                return Ok(true);
            }
            let is_valid_trailer = magic == END_MAGIC && checksum == stream_checksum;
            ensure_valid(is_valid_trailer, "stream checksum mismatch")?;
            scanner.position = (position + MAGIC_BITS + CHECKSUM_BITS).next_multiple_of(8);
            self.stream_checksum = None;
        }
    }

    /// Decodes the block at the scanner's position, and advances that to the block's end.
    fn decode_next_block(&mut self) -> io::Result<DecodedBlock> {
        let start = self.scanner.position;
        while self.scanner.candidates.pop_front_if(|offset| *offset < start).is_some() {}
        while self.pending_blocks.pop_front_if(|block| block.start_offset < start).is_some() {}
        self.spawn_block_threads()?;

        let mut last_error = io::Error::other(UNEXPECTED_END);
        for end_index in 1..=1 + MAX_FALSE_MATCHES {
            let Some(end) = self.scanner.find_candidate(end_index)? else { break };
            let mut slot = None;
            let result = match self.pending_blocks.pop_front_if(|block| block.start_offset == start)
            {
                Some(pending) => {
                    slot = Some(pending.slot);
                    pending.thread.join().unwrap()
                }
                None => decode_block(self.scanner.build_single_block_stream(start, end)?),
            };
            match result {
                Ok(output) => {
                    self.scanner.position = end;
                    return Ok(DecodedBlock { output, _slot: slot });
                }
                Err(error) => last_error = error,
            }
        }
        Err(last_error)
    }

    /// Starts a thread for each of the following blocks, as long as slots are available.
    fn spawn_block_threads(&mut self) -> io::Result<()> {
        let Some(memory_plan) = &self.memory_plan else { return Ok(()) };
        let scanner = &mut self.scanner;
        // Blocks are consumed in order, so finished ones occupy slots. Extra slots keep cores busy.
        let max_slot_count = memory_plan.threads * 3 / 2 + 1;
        let first_index = self.pending_blocks.back().map_or(0, |last| {
            scanner.candidates.partition_point(|&offset| offset <= last.start_offset)
        });
        for index in first_index..2 * max_slot_count {
            let Some(start) = scanner.find_candidate(index)? else { break };
            let Some(end) = scanner.find_candidate(index + 1)? else { break };
            if end - start < MIN_THREADED_BLOCK_BITS
                || scanner.read_bits(start, MAGIC_BITS)? != BLOCK_MAGIC
            {
                continue;
            }
            // The compressed bytes exist in the thread's copy and in the scanner's buffer, which
            // also retains up to as many decoded bytes.
            let bytes = BLOCK_MEMORY + 3 * (end - start) as usize / 8;
            let Some(slot) = ThreadSlot::try_acquire(memory_plan, bytes, max_slot_count) else {
                break;
            };
            let stream = scanner.build_single_block_stream(start, end)?;
            let Ok(thread) = thread::Builder::new().spawn(|| decode_block(stream)) else { break };
            self.pending_blocks.push_back(PendingBlock { start_offset: start, thread, slot });
        }
        Ok(())
    }
}

/// Decodes a single-block `stream`.
fn decode_block(stream: Vec<u8>) -> io::Result<Reader> {
    const LEVEL_OFFSET: usize = 3;
    const MAX_SMALL_STREAM_SIZE: usize = 16 << 10;
    // Clearing the tables for level 9 takes longer than decoding a small block, so try level 1.
    if stream.len() < MAX_SMALL_STREAM_SIZE {
        let mut level_1_stream = stream.clone();
        level_1_stream[LEVEL_OFFSET] = b'1';
        if let Ok(output) = decode_eagerly(level_1_stream) {
            return Ok(output);
        }
    }
    decode_eagerly(stream)
}

/// Decodes up to [`MAX_EAGER_BYTES`] now. The returned reader decodes the rest on demand.
fn decode_eagerly(stream: Vec<u8>) -> io::Result<Reader> {
    let mut decoder = bzip2::bufread::BzDecoder::new(Cursor::new(stream));
    let mut output = Vec::new();
    decoder.by_ref().take(MAX_EAGER_BYTES as u64).read_to_end(&mut output)?;
    if output.len() < MAX_EAGER_BYTES {
        return Ok(Box::new(Cursor::new(output)));
    }
    Ok(Box::new(Cursor::new(output).chain(decoder)))
}
