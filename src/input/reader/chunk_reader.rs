//! The interface through which one worker pulls chunks.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Error, Result};

use super::Inputs;
use super::boundary::{BoundaryFinder, FindWordBoundary};
use super::chunk::{Chunk, Context};
use super::chunker::ChunkBuffer;
use super::content_warnings::{CONTENT_WARNINGS, triggers_warning};
use super::cursor::{ChunkPosition, Cursor};
use super::source::{Source, SplitSource};
use crate::input::format::{ChunkOrigin, JsonFields, RecordBatch, RecordDecoder, count_lines};
use crate::input::options::InputPurpose;
use crate::input::report::Warning;
use crate::key::WordTooLong;
use crate::record::LineError;

/// Between two calls of [`ChunkReader::next_chunk`] it may hold a stream lock, a decoder permit and
/// the oversize lock. It releases them when it returns `None` or an error, and when it is dropped.
pub struct ChunkReader<'a> {
    inputs: &'a Inputs,
    finder: BoundaryFinder<'a>,
    /// For JSON Lines and CSV.
    record_decoder: Option<RecordDecoder<'a>>,
    buffer: ChunkBuffer,
    assignment: Option<Assignment<'a>>,
}

/// The source that a worker is reading.
struct Assignment<'a> {
    cursor: Cursor<'a>,
    source: Arc<Source>,
}

impl<'a> ChunkReader<'a> {
    pub(super) fn new(inputs: &'a Inputs, find_word_boundary: FindWordBoundary<'a>) -> Self {
        let memory_plan = inputs.get_memory_plan();
        let max_chunk_bytes = inputs.get_max_chunk_bytes();
        let json_fields = inputs.json_fields.as_ref();
        // With `*`, every three bytes of a record may be a string, whose end takes eight bytes.
        let has_wildcard = json_fields.is_some_and(JsonFields::has_wildcard);
        let record_expansion_factor = if has_wildcard { 4 } else { 1 };
        ChunkReader {
            inputs,
            finder: BoundaryFinder {
                find_word_boundary,
                find_context: Arc::new(|_| Some(Context::new())),
                granularity: inputs.granularity,
                has_records: inputs.get_options().records.is_some(),
            },
            record_decoder: json_fields
                .map(|json_fields| RecordDecoder::for_json(json_fields, max_chunk_bytes)),
            buffer: ChunkBuffer::new(memory_plan, record_expansion_factor),
            assignment: None,
        }
    }

    /// For [`WordsWithContext`](super::SplitGranularity::WordsWithContext). `find_context` gets a
    /// few KiB of text that end where a split may start, and returns the words that the split needs
    /// from them. If it returns `None`, no split starts there.
    pub fn set_context_finder(
        &mut self,
        find_context: impl Fn(&[u8]) -> Option<Context> + Send + Sync + 'a,
    ) {
        self.finder.find_context = Arc::new(find_context);
    }

    /// Returns `None` when no input is left for this worker, after [`Inputs::pause`], and after
    /// another worker has failed.
    pub fn next_chunk(&mut self) -> Result<Option<Chunk<'_>>> {
        match self.advance() {
            Ok(Some(position)) => Ok(self.build_chunk(position)),
            Ok(None) => Ok(None),
            Err(error) => {
                self.inputs.has_failed.store(true, Relaxed);
                self.release_chunk();
                self.assignment = None;
                Err(error)
            }
        }
    }

    /// Takes the error from processing the current chunk, and stops the other workers. It adds the
    /// input's name to a [`WordTooLong`], and the name and line number to a [`LineError`].
    pub fn add_error_context(&self, error: Error) -> Error {
        self.inputs.has_failed.store(true, Relaxed);
        match &self.assignment {
            Some(assignment) if error.is::<LineError>() || error.is::<WordTooLong>() => {
                assignment.add_location(error, self.buffer.get_text())
            }
            _ => error,
        }
    }

    /// Reads and decodes the next chunk.
    fn advance(&mut self) -> Result<Option<ChunkPosition>> {
        // The oversize lock must be released before this thread waits for a stream lock.
        self.release_chunk();
        loop {
            if let Some(position) = self.advance_in_source()? {
                return Ok(Some(position));
            }
            self.assignment = None;
            if self.inputs.should_stop(true) {
                return Ok(None);
            }
            let Some(source) = self.inputs.queue.assign_source()? else {
                return Ok(None);
            };
            if let Some(content) = source.get_or_open(self.inputs)? {
                if let SplitSource::Stream(stream) = content
                    && let Some(layout) = &stream.csv_layout
                {
                    let max_chunk_bytes = self.inputs.get_max_chunk_bytes();
                    self.record_decoder = Some(RecordDecoder::for_csv(layout, max_chunk_bytes));
                }
                let cursor = Cursor::new(content, self.inputs);
                self.assignment = Some(Assignment { cursor, source });
            } else {
                source.mark_exhausted();
            }
        }
    }

    fn advance_in_source(&mut self) -> Result<Option<ChunkPosition>> {
        let ChunkReader { inputs, finder, record_decoder, buffer, assignment } = self;
        let Some(assignment) = assignment else {
            return Ok(None);
        };
        let source = &assignment.source;
        let result = match &mut assignment.cursor {
            Cursor::Stream(cursor) => cursor.advance(inputs, source, buffer, finder),
            Cursor::ByteRanges(cursor) => cursor.advance(inputs, source, buffer, finder),
            Cursor::Parquet(cursor) => return cursor.advance(inputs, source),
        };
        let position = result.map_err(|error| assignment.add_location(error, buffer.get_text()))?;
        if position.is_none() {
            return Ok(None);
        }
        let report = inputs.get_report();
        report.bytes_decompressed.fetch_add(buffer.get_text().len() as u64, Relaxed);
        if let Some(decoder) = record_decoder {
            let origin = ChunkOrigin {
                input_name: &source.name,
                file_index: source.index,
                start: assignment.cursor.get_chunk_start(),
            };
            let incomplete_count = decoder
                .decode(buffer.get_text_mut(), origin)
                .map_err(|error| assignment.add_location(error.into(), buffer.get_text()))?;
            if incomplete_count > 0 && report.are_warnings_enabled() {
                report.records_without_field.fetch_add(incomplete_count, Relaxed);
                source.warn_if(report, Warning::MissingField, || true);
            }
        }
        Ok(position)
    }

    fn build_chunk(&mut self, position: ChunkPosition) -> Option<Chunk<'_>> {
        let Assignment { cursor, source } = self.assignment.as_mut()?;
        let options = self.inputs.get_options();
        let batch = match (cursor, &mut self.record_decoder) {
            (Cursor::Parquet(cursor), _) => cursor.get_batch(),
            (_, Some(decoder)) => decoder.get_batch(self.buffer.get_text_mut()),
            (_, None) => RecordBatch::from_text(self.buffer.get_text_mut()),
        };
        let chunk = Chunk {
            is_ascii: options.purpose != InputPurpose::Results && batch.text.is_ascii(),
            text: batch.text,
            input_name: &source.name,
            path: &source.file.path,
            sequence_number: position.sequence_number,
            continues_in_next_chunk: position.continues_in_next_chunk,
            file_index: source.index,
            context: position.context,
            index_in_file: position.index_in_file,
            is_last: position.is_last,
            field_ends: batch.field_ends,
            record_count: batch.record_count,
            group_keys: batch.group_keys,
        };
        for warning in CONTENT_WARNINGS {
            source.warn_if(self.inputs.get_report(), warning, || {
                triggers_warning(&chunk, warning, source.is_transcoded(), options)
            });
        }
        Some(chunk)
    }

    fn release_chunk(&mut self) {
        if let Some(decoder) = &mut self.record_decoder {
            decoder.clear();
        }
        self.buffer.clear();
    }
}

impl Assignment<'_> {
    /// Adds the input's name, and for a [`LineError`] in `chunk_text` the line number.
    fn add_location(&self, error: Error, chunk_text: &[u8]) -> Error {
        let name = &self.source.name;
        if let Some(line_error) = error.downcast_ref::<LineError>()
            && let Some(preceding_text) = chunk_text.get(..line_error.offset())
            && let Ok(line_count) = self.cursor.count_lines_before_chunk()
        {
            let line_number = line_count + count_lines(preceding_text) + 1;
            return error.context(format!("{name}: line {line_number}"));
        }
        error.context(name.clone())
    }
}
