//! A copy of the chunks of a pipe in an anonymous file, so that pruning can take a second pass.
//!
//! Each worker writes a stream of its own, as a list of extents in the one file.

use std::collections::VecDeque;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::{Context as _, Result};
use bytemuck::{Pod, Zeroable};
use rustix::process::{Resource, getrlimit};

use crate::input::{Chunk, Context, FieldEnd};
use crate::memory::{MemoryPool, MemoryReservation};
use crate::runtime::threads::{OversizeGuard, acquire_oversize_lock};

const BUFFER_BYTES: usize = 64 << 10;
/// A larger chunk is replayed by one thread at a time.
const OVERSIZED_CHUNK_BYTES: usize = 2 << 20;

/// It is followed by the path, the group keys, the field ends, the context words and the text.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ChunkHeader {
    path_len: usize,
    group_keys_len: usize,
    field_end_count: usize,
    context_word_count: usize,
    context_len: usize,
    text_len: usize,
    is_continued: usize,
}

#[derive(Clone)]
enum Extent {
    InFile {
        offset: u64,
        len: usize,
    },
    /// What was read after the file became full, until the workers have paused.
    InMemory(Arc<[u8]>),
}

pub struct Spool {
    file: File,
    file_len: AtomicU64,
    max_file_len: u64,
    is_full: AtomicBool,
    reservation: Mutex<MemoryReservation>,
    streams: Mutex<Vec<Vec<Extent>>>,
}

impl Spool {
    /// Fails if `TMPDIR` cannot be written. The spool takes at most half of its free space.
    pub fn create(pool: &Arc<MemoryPool>) -> io::Result<Spool> {
        let file = tempfile::tempfile()?;
        let file_system = rustix::fs::fstatvfs(&file)?;
        let free_bytes = file_system.f_bavail.saturating_mul(file_system.f_frsize);
        let max_file_len =
            getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX).min(free_bytes / 2);
        Ok(Spool {
            file,
            file_len: 0.into(),
            max_file_len,
            is_full: false.into(),
            reservation: Mutex::new(pool.create_reservation("input that TMPDIR has no space for")),
            streams: Mutex::default(),
        })
    }

    /// Whether a write has failed. No chunk is lost, but the workers must pause.
    pub fn is_full(&self) -> bool {
        self.is_full.load(Relaxed)
    }

    pub fn create_writer(&self) -> SpoolWriter<'_> {
        SpoolWriter(BufWriter::with_capacity(
            BUFFER_BYTES,
            ExtentWriter { spool: self, extents: Vec::new() },
        ))
    }

    /// `None` if fewer streams than that were written.
    pub fn create_reader(&self, stream_index: usize) -> Option<SpoolReader<'_>> {
        let extents = self.streams.lock().unwrap().get(stream_index)?.clone().into();
        Some(SpoolReader {
            stream: BufReader::new(ExtentReader { file: &self.file, extents, consumed_len: 0 }),
            buffers: ChunkBuffers::default(),
            oversize_guard: None,
        })
    }
}

struct ExtentWriter<'a> {
    spool: &'a Spool,
    extents: Vec<Extent>,
}

impl Write for ExtentWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let spool = self.spool;
        let len = bytes.len();
        let offset = spool.file_len.fetch_add(len as u64, Relaxed);
        if offset + len as u64 <= spool.max_file_len
            && spool.file.write_all_at(bytes, offset).is_ok()
        {
            self.extents.push(Extent::InFile { offset, len });
            return Ok(len);
        }
        spool.is_full.store(true, Relaxed);
        let mut reservation = spool.reservation.lock().unwrap();
        // A worker cannot pause inside a line, which may be of any length.
        if self
            .extents
            .iter()
            .rev()
            .take_while(|extent| matches!(extent, Extent::InMemory(_)))
            .count()
            < 8
        {
            reservation.grow(len);
        } else {
            reservation.try_grow(len).map_err(io::Error::other)?;
        }
        self.extents.push(Extent::InMemory(bytes.into()));
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub struct SpoolWriter<'a>(BufWriter<ExtentWriter<'a>>);

impl SpoolWriter<'_> {
    pub fn write_chunk(&mut self, chunk: &Chunk, context: &Context) -> io::Result<()> {
        let path = chunk.path.as_os_str().as_bytes();
        let header = ChunkHeader {
            path_len: path.len(),
            group_keys_len: chunk.group_keys.len(),
            field_end_count: chunk.field_ends.len(),
            context_word_count: context.len(),
            context_len: context.iter().map(|word| word.len()).sum(),
            text_len: chunk.text.len(),
            is_continued: chunk.continues_in_next_chunk.into(),
        };
        let stream = &mut self.0;
        stream.write_all(bytemuck::bytes_of(&header))?;
        stream.write_all(path)?;
        stream.write_all(chunk.group_keys)?;
        for field_end in chunk.field_ends {
            stream
                .write_all(bytemuck::bytes_of(&[field_end.offset, field_end.ends_record.into()]))?;
        }
        for word in context {
            stream.write_all(bytemuck::bytes_of(&word.len()))?;
            stream.write_all(word)?;
        }
        stream.write_all(chunk.text)
    }

    pub fn finish(self) -> io::Result<()> {
        let ExtentWriter { spool, extents } =
            self.0.into_inner().map_err(io::IntoInnerError::into_error)?;
        spool.streams.lock().unwrap().push(extents);
        Ok(())
    }
}

struct ExtentReader<'a> {
    file: &'a File,
    extents: VecDeque<Extent>,
    /// How much of the first extent has been read.
    consumed_len: usize,
}

impl Read for ExtentReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let extent_len = match self.extents.front() {
            None => return Ok(0),
            Some(Extent::InFile { len, .. }) => *len,
            Some(Extent::InMemory(bytes)) => bytes.len(),
        };
        let len = buffer.len().min(extent_len - self.consumed_len);
        match &self.extents[0] {
            Extent::InFile { offset, .. } => {
                self.file.read_exact_at(&mut buffer[..len], offset + self.consumed_len as u64)?
            }
            Extent::InMemory(bytes) => {
                buffer[..len].copy_from_slice(&bytes[self.consumed_len..][..len])
            }
        }
        self.consumed_len += len;
        if self.consumed_len == extent_len {
            self.extents.pop_front();
            self.consumed_len = 0;
        }
        Ok(len)
    }
}

#[derive(Default)]
struct ChunkBuffers {
    path: Vec<u8>,
    group_keys: Vec<u8>,
    field_ends: Vec<FieldEnd>,
    text: Vec<u8>,
}

pub struct SpoolReader<'a> {
    stream: BufReader<ExtentReader<'a>>,
    buffers: ChunkBuffers,
    oversize_guard: Option<OversizeGuard>,
}

/// A chunk with only what analysis reads, and the words before it.
pub struct SpooledChunk<'a> {
    pub chunk: Chunk<'a>,
    pub context: Context,
}

impl SpoolReader<'_> {
    pub fn next_chunk(&mut self) -> Result<Option<SpooledChunk<'_>>> {
        self.read_chunk().with_context(|| {
            format!("temporary file in {} (TMPDIR)", std::env::temp_dir().display())
        })
    }

    fn read_chunk(&mut self) -> io::Result<Option<SpooledChunk<'_>>> {
        if self.oversize_guard.is_some() {
            self.buffers = ChunkBuffers::default();
            self.oversize_guard = None;
        }
        let stream = &mut self.stream;
        if stream.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let header: ChunkHeader = read_value(stream)?;
        let field_ends_len = header.field_end_count * size_of::<FieldEnd>();
        if header.text_len + header.group_keys_len + header.context_len + field_ends_len
            > OVERSIZED_CHUNK_BYTES
        {
            self.oversize_guard = Some(acquire_oversize_lock());
        }

        let ChunkBuffers { path, group_keys, field_ends, text } = &mut self.buffers;
        read_bytes(stream, path, header.path_len)?;
        read_bytes(stream, group_keys, header.group_keys_len)?;
        field_ends.clear();
        for _ in 0..header.field_end_count {
            let [offset, ends_record]: [u32; 2] = read_value(stream)?;
            field_ends.push(FieldEnd { offset, ends_record: ends_record != 0 });
        }
        let mut context = Context::new();
        for _ in 0..header.context_word_count {
            let len = read_value(stream)?;
            read_bytes(stream, text, len)?;
            context.push_back(text[..].into());
        }
        read_bytes(stream, text, header.text_len)?;

        let chunk = Chunk {
            text,
            input_name: "",
            path: Path::new(OsStr::from_bytes(path)),
            is_ascii: false,
            sequence_number: 0,
            continues_in_next_chunk: header.is_continued != 0,
            file_index: 0,
            context: None,
            index_in_file: 0,
            is_last: false,
            field_ends,
            record_count: 0,
            group_keys,
        };
        Ok(Some(SpooledChunk { chunk, context }))
    }
}

fn read_value<T: Pod>(stream: &mut impl Read) -> io::Result<T> {
    let mut value = T::zeroed();
    stream.read_exact(bytemuck::bytes_of_mut(&mut value))?;
    Ok(value)
}

fn read_bytes(stream: &mut impl Read, buffer: &mut Vec<u8>, len: usize) -> io::Result<()> {
    buffer.resize(len, 0);
    stream.read_exact(buffer)
}
