//! One worker's decoder for the formats that are read as text: JSON Lines and CSV.

use super::batch::ChunkOrigin;
use super::batch::{BatchBuilder, RecordBatch};
use super::csv::{CsvDecoder, CsvLayout};
use super::json::{JsonDecoder, JsonFields};
use crate::record::LineError;

pub struct RecordDecoder<'a> {
    format: FormatDecoder<'a>,
    batch: BatchBuilder,
    /// A longer chunk is oversized. Buffers are shrunk to this size after each chunk.
    max_chunk_bytes: usize,
}

enum FormatDecoder<'a> {
    Json(JsonDecoder<'a>),
    Csv(Box<CsvDecoder>),
}

impl<'a> RecordDecoder<'a> {
    pub fn for_json(fields: &'a JsonFields, max_chunk_bytes: usize) -> Self {
        let format = FormatDecoder::Json(JsonDecoder::new(fields, max_chunk_bytes));
        RecordDecoder { format, batch: BatchBuilder::default(), max_chunk_bytes }
    }

    /// Each CSV file needs a new decoder, since it has its own layout.
    pub fn for_csv(layout: &CsvLayout, max_chunk_bytes: usize) -> Self {
        let format = FormatDecoder::Csv(Box::new(CsvDecoder::new(layout.clone())));
        RecordDecoder { format, batch: BatchBuilder::default(), max_chunk_bytes }
    }

    /// Decodes a `chunk` of whole records, and may overwrite it. Returns the number of records in
    /// which a text field is missing or null. After an error, the chunk's lines are intact.
    pub fn decode(&mut self, chunk: &mut [u8], origin: ChunkOrigin) -> Result<u64, LineError> {
        match &mut self.format {
            FormatDecoder::Json(decoder) => decoder.decode(chunk, origin, &mut self.batch)?,
            FormatDecoder::Csv(decoder) => decoder.decode(chunk, &mut self.batch)?,
        }
        Ok(self.batch.incomplete_record_count)
    }

    /// Returns the result of [`RecordDecoder::decode`] for the same `chunk`.
    pub fn get_batch<'b>(&'b mut self, chunk: &'b mut [u8]) -> RecordBatch<'b> {
        match &mut self.format {
            FormatDecoder::Json(decoder) => self.batch.build(decoder.get_text_buffer(chunk)),
            FormatDecoder::Csv(_) => self.batch.build(chunk),
        }
    }

    /// Discards the batch. Call it before the next [`RecordDecoder::decode`].
    pub fn clear(&mut self) {
        self.batch.clear(self.max_chunk_bytes);
    }
}
