//! One worker's position in a source. There is a cursor type for each kind of [`SplitSource`].

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::Result;

use super::Inputs;
use super::boundary::{BoundaryFinder, ChunkEnd};
use super::chunk::{Context, SplitGranularity};
use super::chunker::{ChunkBuffer, Chunker};
use super::owned_lock::OwnedGuard;
use super::source::{SharedStream, Source, SplitSource, StreamState};
use super::splits::FileSplits;
use crate::input::format::{ParquetBatchReader, ParquetFile, RecordBatch, count_lines};

/// The fields of a [`Chunk`](super::Chunk) that do not depend on its text.
pub struct ChunkPosition {
    pub sequence_number: u64,
    pub context: Option<Context>,
    pub index_in_file: u64,
    pub continues_in_next_chunk: bool,
    pub is_last: bool,
}

/// Each `advance` method reads one chunk. It returns `None` if the source has no more for this
/// worker, or if the worker must stop.
pub enum Cursor<'a> {
    Stream(StreamCursor),
    ByteRanges(ByteRangeCursor<'a>),
    Parquet(Box<ParquetCursor>),
}

impl Cursor<'_> {
    pub fn new(content: &SplitSource, inputs: &Inputs) -> Self {
        match content {
            SplitSource::Stream(stream) => {
                Cursor::Stream(StreamCursor { stream: stream.clone(), guard: None, start_line: 0 })
            }
            SplitSource::ByteRanges(splits) => Cursor::ByteRanges(ByteRangeCursor {
                splits: splits.clone(),
                chunker: None,
                start_offset: 0,
                end_offset: 0,
            }),
            SplitSource::Parquet { file, exclusive_lock } => {
                let is_exclusive = inputs.in_order || inputs.granularity == SplitGranularity::Files;
                let exclusive_guard = if is_exclusive { Some(exclusive_lock.lock()) } else { None };
                let permit = inputs.decoder_factory.create_permit();
                let chunk_size = inputs.get_memory_plan().sizes.chunk;
                Cursor::Parquet(Box::new(ParquetCursor {
                    file: file.clone(),
                    batch_reader: ParquetBatchReader::new(file.clone(), permit, chunk_size),
                    split_bytes: None,
                    exclusive_guard,
                }))
            }
        }
    }

    /// Returns a value that orders the chunks of one file.
    pub fn get_chunk_start(&self) -> u64 {
        match self {
            Cursor::Stream(cursor) => cursor.start_line,
            Cursor::ByteRanges(cursor) => cursor.start_offset,
            Cursor::Parquet(_) => 0,
        }
    }

    pub fn count_lines_before_chunk(&self) -> io::Result<u64> {
        match self {
            Cursor::ByteRanges(cursor) => cursor.splits.count_lines_before(cursor.start_offset),
            _ => Ok(self.get_chunk_start()),
        }
    }
}

pub struct StreamCursor {
    stream: Arc<SharedStream>,
    /// The stream lock, kept between two chunks if the second continues the first.
    guard: Option<OwnedGuard<Option<StreamState>>>,
    /// The number of lines before the current chunk.
    start_line: u64,
}

impl StreamCursor {
    pub fn advance(
        &mut self,
        inputs: &Inputs,
        source: &Source,
        buffer: &mut ChunkBuffer,
        finder: &BoundaryFinder,
    ) -> Result<Option<ChunkPosition>> {
        if inputs.should_stop(self.stream.can_pause && self.guard.is_none()) {
            return Ok(None);
        }
        let mut guard = self.guard.take().unwrap_or_else(|| self.stream.state.lock());
        // The state is put back only if more can be read, so the end or an error drops the decoder.
        let Some(mut state) = guard.take() else {
            source.mark_exhausted();
            return Ok(None);
        };
        self.start_line = state.line_count;
        let chunk_end = state.chunker.read_chunk(buffer, finder)?;
        let is_last = chunk_end == ChunkEnd::EndOfStream;
        let position = ChunkPosition {
            sequence_number: inputs.allocate_sequence_number(),
            context: None,
            index_in_file: state.next_chunk_index,
            continues_in_next_chunk: chunk_end == ChunkEnd::WithinLine
                || (!is_last && inputs.granularity == SplitGranularity::Files),
            is_last,
        };
        if !is_last {
            if inputs.get_options().has_records() {
                state.line_count += count_lines(buffer.get_text());
            }
            state.next_chunk_index += 1;
            *guard = Some(state);
        }
        if position.continues_in_next_chunk {
            self.guard = Some(guard);
        }
        Ok(Some(position))
    }
}

pub struct ByteRangeCursor<'a> {
    splits: Arc<FileSplits>,
    /// `None` between two splits.
    chunker: Option<Chunker<Box<dyn Read + Send + 'a>>>,
    /// The file offsets of the current chunk.
    start_offset: u64,
    end_offset: u64,
}

impl<'a> ByteRangeCursor<'a> {
    pub fn advance(
        &mut self,
        inputs: &Inputs,
        source: &Source,
        buffer: &mut ChunkBuffer,
        finder: &BoundaryFinder<'a>,
    ) -> Result<Option<ChunkPosition>> {
        if inputs.should_stop(self.chunker.is_none()) {
            return Ok(None);
        }
        let mut context = Context::new();
        let chunker = match &mut self.chunker {
            Some(chunker) => chunker,
            None => {
                let Some(mut split) = self.splits.claim_split(finder)? else {
                    source.mark_exhausted();
                    return Ok(None);
                };
                context = std::mem::take(&mut split.context);
                self.end_offset = split.unread_range.start;
                self.chunker.insert(Chunker::new(inputs.opener.count_bytes_read(split)))
            }
        };
        self.start_offset = self.end_offset;
        let chunk_end = chunker.read_chunk(buffer, finder)?;
        self.end_offset += buffer.get_text().len() as u64;
        let is_last = chunk_end == ChunkEnd::EndOfStream;
        if is_last {
            self.chunker = None;
        }
        Ok(Some(ChunkPosition {
            sequence_number: inputs.allocate_sequence_number(),
            context: Some(context),
            index_in_file: 0,
            continues_in_next_chunk: chunk_end == ChunkEnd::WithinLine
                || (!is_last && inputs.granularity == SplitGranularity::WordsWithContext),
            is_last,
        }))
    }
}

pub struct ParquetCursor {
    file: Arc<ParquetFile>,
    batch_reader: ParquetBatchReader,
    /// The current split's share of the file size, for progress. `None` between two splits.
    split_bytes: Option<u64>,
    /// Held if this worker must read the whole file.
    exclusive_guard: Option<OwnedGuard<()>>,
}

impl ParquetCursor {
    pub fn advance(&mut self, inputs: &Inputs, source: &Source) -> Result<Option<ChunkPosition>> {
        let is_exclusive = self.exclusive_guard.is_some();
        let report = inputs.get_report();
        let is_last = loop {
            if let Some(split_bytes) = self.split_bytes {
                if self.batch_reader.decode_batch()? {
                    break false;
                }
                report.bytes_read.fetch_add(split_bytes, Relaxed);
                self.split_bytes = None;
            }
            if inputs.should_stop(!is_exclusive) {
                return Ok(None);
            }
            if let Some(split) = self.file.claim_split() {
                self.split_bytes = Some(split.bytes);
                self.batch_reader.start_split(split);
            } else if source.mark_exhausted() {
                // One empty chunk marks the end of the file.
                break true;
            } else {
                return Ok(None);
            }
        };
        let batch = self.get_batch();
        report
            .bytes_decompressed
            .fetch_add((batch.text.len() - batch.field_ends.len()) as u64, Relaxed);
        Ok(Some(ChunkPosition {
            sequence_number: inputs.allocate_sequence_number(),
            context: None,
            index_in_file: 0,
            continues_in_next_chunk: is_exclusive && !is_last,
            is_last,
        }))
    }

    pub fn get_batch(&mut self) -> RecordBatch<'_> {
        match self.split_bytes {
            Some(_) => self.batch_reader.get_batch(),
            None => RecordBatch::from_text(&mut []),
        }
    }
}
