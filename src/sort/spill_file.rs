//! A buffer that moves to a temporary file when its memory reservation cannot grow.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::memory::allocator::round_up_capacity;
use crate::memory::{MemoryPlan, MemoryReservation};

static SPILLED_BYTES: AtomicU64 = AtomicU64::new(0);

/// Returns the number of bytes of sorted runs that this process has written to temporary files.
pub fn get_spilled_bytes() -> u64 {
    SPILLED_BYTES.load(Relaxed)
}

pub struct SpillFile {
    /// If present, it holds all the data. It is unlinked, so it is freed however the process ends.
    file: Option<File>,
    buffer: Vec<u8>,
    reservation: MemoryReservation,
    len: u64,
}

impl SpillFile {
    pub fn new(memory_plan: &MemoryPlan) -> Self {
        let reservation = memory_plan.auxiliary_pool.create_reservation("sorted run");
        SpillFile { file: None, buffer: Vec::new(), reservation, len: 0 }
    }

    pub(super) fn len(&self) -> u64 {
        self.len
    }

    pub(super) fn read_exact_at(&self, destination: &mut [u8], offset: u64) -> io::Result<()> {
        if let Some(file) = &self.file {
            return file.read_exact_at(destination, offset).map_err(add_tmpdir_context);
        }
        destination.copy_from_slice(&self.buffer[offset as usize..][..destination.len()]);
        Ok(())
    }

    pub(super) fn is_in_memory(&self) -> bool {
        self.reservation.size() > 0
    }

    /// Moves the data to a temporary file, unless it is in one, and frees the buffer.
    pub(super) fn move_to_file(&mut self) -> io::Result<&mut File> {
        if let Some(file) = self.file.take() {
            return Ok(self.file.insert(file));
        }
        let file = self.file.insert(tempfile::tempfile().map_err(add_tmpdir_context)?);
        write_to_file(file, &std::mem::take(&mut self.buffer))?;
        self.reservation.free();
        Ok(file)
    }

    /// Grows the buffer to hold `additional_bytes`. Returns false if the pool has too little memory.
    fn try_reserve(&mut self, additional_bytes: usize) -> bool {
        let required_len = self.buffer.len() + additional_bytes;
        if required_len > self.buffer.capacity() {
            let capacity = round_up_capacity(required_len);
            if self.reservation.try_grow(capacity - self.buffer.capacity()).is_err() {
                return false;
            }
            self.buffer.reserve_exact(capacity - self.buffer.len());
        }
        true
    }
}

impl Write for SpillFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.file.is_none() && self.try_reserve(bytes.len()) {
            self.buffer.extend_from_slice(bytes);
        } else {
            write_to_file(self.move_to_file()?, bytes)?;
        }
        self.len += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_to_file(file: &mut File, bytes: &[u8]) -> io::Result<()> {
    SPILLED_BYTES.fetch_add(bytes.len() as u64, Relaxed);
    file.write_all(bytes).map_err(add_tmpdir_context)
}

fn add_tmpdir_context(error: io::Error) -> io::Error {
    let directory = std::env::temp_dir();
    io::Error::new(
        error.kind(),
        format!("temporary file in {} (TMPDIR): {error}", directory.display()),
    )
}
