//! Runs a decoder on a dedicated thread, ahead of the workers.
//!
//! The decoder then continues while a chunk is counted, and its window stays in one core's cache
//! instead of migrating between the workers' cores.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use crate::input::Reader;
use crate::memory::{DecoderPermit, MemoryPlan};

const BUFFER_COUNT: usize = 6;

struct ReadAheadReader {
    /// An empty buffer marks the end of the input.
    filled_buffers: Receiver<io::Result<Vec<u8>>>,
    free_buffers: Sender<Vec<u8>>,
    current_buffer: Cursor<Vec<u8>>,
    has_ended: bool,
    /// An empty permit in the decoder's group.
    permit: DecoderPermit,
}

/// Returns `decoder` itself if no thread can be started.
pub fn spawn_read_ahead(
    decoder: Reader,
    permit: DecoderPermit,
    memory_plan: &MemoryPlan,
) -> Reader {
    let buffer_size = memory_plan.sizes.chunk;
    let mut reservation = memory_plan.pool.create_reservation("read-ahead buffers");
    reservation.grow(BUFFER_COUNT * buffer_size);
    let (filled_sender, filled_receiver) = mpsc::channel();
    let (free_sender, free_receiver) = mpsc::channel();
    // The decoder is sent once the thread exists, since a failed spawn drops its closure.
    let (decoder_sender, decoder_receiver) = mpsc::channel();
    let spawned = thread::Builder::new().spawn(move || {
        if let Ok(decoder) = decoder_receiver.recv() {
            fill_buffers(decoder, buffer_size, free_receiver, filled_sender);
        }
        drop(reservation);
    });
    if spawned.is_err() {
        return decoder;
    }
    decoder_sender.send(decoder).ok();
    Box::new(ReadAheadReader {
        filled_buffers: filled_receiver,
        free_buffers: free_sender,
        current_buffer: Cursor::default(),
        has_ended: false,
        permit,
    })
}

/// Runs until the input ends, a read fails or the consumer is dropped.
fn fill_buffers(
    mut decoder: Reader,
    buffer_size: usize,
    free_buffers: Receiver<Vec<u8>>,
    filled_buffers: Sender<io::Result<Vec<u8>>>,
) {
    // The consumer's initial, empty buffer is the last of the `BUFFER_COUNT`.
    for mut buffer in vec![Vec::new(); BUFFER_COUNT - 1].into_iter().chain(free_buffers) {
        buffer.resize(buffer_size, 0);
        let result = decoder.read(&mut buffer);
        let is_last = !matches!(result, Ok(1..));
        let filled = result.map(|length| {
            buffer.truncate(length);
            buffer
        });
        if filled_buffers.send(filled).is_err() || is_last {
            break;
        }
    }
}

impl Read for ReadAheadReader {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let current = &mut self.current_buffer;
        if !self.has_ended && current.position() == current.get_ref().len() as u64 {
            self.free_buffers.send(std::mem::take(current).into_inner()).ok();
            let received = self.permit.wait_for_output(|| self.filled_buffers.recv());
            *current = Cursor::new(received.map_err(io::Error::other)??);
            self.has_ended = current.get_ref().is_empty();
        }
        current.read(output)
    }
}
