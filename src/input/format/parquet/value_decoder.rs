//! Decodes the values of data pages with the `parquet` crate, and renders them as text.

use std::fmt::Debug;
use std::io::Write;
use std::sync::{Arc, mpsc};

use anyhow::{Result, bail, ensure};
use bytes::Bytes;
use parquet::basic::{ConvertedType, Encoding, LogicalType, Type as PhysicalType};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type::{ByteArray, DataType};
use parquet::errors::Result as ParquetResult;
use parquet::record::Field;
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::page_header::PageHeader;

const MAX_BATCH_LENGTH: usize = 256;

/// The limit on the strings of one batch in DELTA_BYTE_ARRAY encoding. Each is a separate
/// allocation, and with a shared prefix each can be as large as the whole page.
const MAX_DELTA_BATCH_BYTES: usize = 4 << 20;

fn get_delta_batch_length(page_size: usize) -> usize {
    (MAX_DELTA_BATCH_BYTES / page_size.max(1)).clamp(1, MAX_BATCH_LENGTH)
}

/// Returns the memory that decoding a page takes in addition to the page itself.
pub fn estimate_decoder_memory(header: &PageHeader, has_delta_encoding: bool) -> usize {
    let batch_size = header.value_count.min(MAX_BATCH_LENGTH) * 2 * size_of::<ByteArray>();
    if !has_delta_encoding {
        return batch_size;
    }
    // The crate holds the lengths of all prefixes and suffixes, and the previous string.
    let string_count = header.value_count.min(get_delta_batch_length(header.uncompressed_size) + 1);
    batch_size + header.value_count * 2 * size_of::<i32>() + string_count * header.uncompressed_size
}

/// Whether `ValueDecoder` renders the values of `column` as distinct, readable text.
pub fn is_renderable(column: &ColumnDescriptor) -> bool {
    use ConvertedType as Converted;
    match (column.physical_type(), column.converted_type()) {
        (PhysicalType::INT96, _) => false,
        (_, Converted::DECIMAL) => true,
        (PhysicalType::BYTE_ARRAY, _) => is_string(column),
        (PhysicalType::FIXED_LEN_BYTE_ARRAY, _) => {
            column.logical_type_ref() == Some(&LogicalType::Float16)
        }
        // A time or timestamp in nanoseconds has a logical type but no converted type.
        (_, Converted::NONE) => {
            matches!(column.logical_type_ref(), None | Some(LogicalType::Unknown))
        }
        _ => true,
    }
}

pub fn is_string(column: &ColumnDescriptor) -> bool {
    column.physical_type() == PhysicalType::BYTE_ARRAY
        && match column.converted_type() {
            ConvertedType::UTF8 | ConvertedType::ENUM => true,
            // Impala writes strings with no annotation.
            ConvertedType::NONE => column.logical_type_ref().is_none(),
            _ => false,
        }
}

/// Decodes the pages of one column chunk, whose repetition levels have been removed.
pub struct ValueDecoder {
    column: ColumnDescPtr,
    reader: ColumnReader,
    page_sender: mpsc::Sender<Page>,
    /// The values of the current page, including nulls, that have not been decoded.
    remaining_count: usize,
    batch_length: usize,
    /// For each value in the batch. It equals `max_definition_level` unless the value is null.
    definition_levels: Vec<i16>,
    max_definition_level: i16,
    level_index: usize,
    /// The non-null values in the batch.
    values: Vec<ByteArray>,
    value_index: usize,
}

impl ValueDecoder {
    pub fn new(column: &ColumnDescriptor) -> Self {
        let max_definition_level = column.max_def_level();
        let path = column.path().clone();
        let column =
            Arc::new(ColumnDescriptor::new(column.self_type_ptr(), max_definition_level, 0, path));
        let (page_sender, page_receiver) = mpsc::channel();
        ValueDecoder {
            reader: get_column_reader(column.clone(), Box::new(PageQueue(page_receiver))),
            column,
            page_sender,
            remaining_count: 0,
            batch_length: MAX_BATCH_LENGTH,
            definition_levels: Vec::new(),
            max_definition_level,
            level_index: 0,
            values: Vec::new(),
            value_index: 0,
        }
    }

    /// Discards the rest of the current page, so that its memory is freed when the next one starts.
    pub fn finish_page(&mut self) -> Result<()> {
        self.clear_batch();
        self.skip_undecoded_values(self.remaining_count)
    }

    /// Must follow `finish_page`, and precede the first data page that needs the dictionary.
    pub fn set_dictionary(&mut self, page: Page) -> Result<()> {
        Ok(self.page_sender.send(page)?)
    }

    /// Must follow `finish_page`.
    pub fn start_page(&mut self, page: Page) -> Result<()> {
        self.remaining_count = page.num_values() as usize;
        self.batch_length = match page.encoding() {
            Encoding::DELTA_BYTE_ARRAY => get_delta_batch_length(page.buffer().len()),
            _ => MAX_BATCH_LENGTH,
        };
        Ok(self.page_sender.send(page)?)
    }

    /// Returns the next value of the current page, or `None` if it is null.
    #[inline]
    pub fn read_value(&mut self) -> Result<Option<&[u8]>> {
        if self.level_index == self.definition_levels.len() {
            self.decode_batch()?;
        }
        self.level_index += 1;
        if self.definition_levels[self.level_index - 1] != self.max_definition_level {
            return Ok(None);
        }
        self.value_index += 1;
        Ok(Some(self.values[self.value_index - 1].data()))
    }

    pub fn skip_values(&mut self, mut count: usize) -> Result<()> {
        while count > 0 && self.level_index < self.definition_levels.len() {
            self.read_value()?;
            count -= 1;
        }
        // The crate allocates each DELTA_BYTE_ARRAY string that it skips.
        while count > 0 {
            self.clear_batch();
            let step = count.min(self.batch_length);
            self.skip_undecoded_values(step)?;
            count -= step;
        }
        Ok(())
    }

    fn clear_batch(&mut self) {
        self.definition_levels.clear();
        self.values.clear();
        self.level_index = 0;
        self.value_index = 0;
    }

    fn skip_undecoded_values(&mut self, count: usize) -> Result<()> {
        let skipped_count = match &mut self.reader {
            ColumnReader::BoolColumnReader(reader) => reader.skip_records(count),
            ColumnReader::Int32ColumnReader(reader) => reader.skip_records(count),
            ColumnReader::Int64ColumnReader(reader) => reader.skip_records(count),
            ColumnReader::Int96ColumnReader(reader) => reader.skip_records(count),
            ColumnReader::FloatColumnReader(reader) => reader.skip_records(count),
            ColumnReader::DoubleColumnReader(reader) => reader.skip_records(count),
            ColumnReader::ByteArrayColumnReader(reader) => reader.skip_records(count),
            ColumnReader::FixedLenByteArrayColumnReader(reader) => reader.skip_records(count),
        }?;
        ensure!(skipped_count == count, "a page has too few values");
        self.remaining_count -= count;
        Ok(())
    }

    #[inline(never)]
    fn decode_batch(&mut self) -> Result<()> {
        self.clear_batch();
        let count = self.batch_length.min(self.remaining_count);
        self.remaining_count -= count;
        let column = &self.column;
        let mut batch = Batch { count, definition_levels: &mut self.definition_levels };
        match &mut self.reader {
            ColumnReader::ByteArrayColumnReader(reader) => {
                batch.read_values(reader, &mut self.values)?;
                if column.converted_type() == ConvertedType::DECIMAL {
                    let fields = self.values.drain(..).map(|value| convert_bytes(column, value));
                    self.values = render_fields(fields)?;
                }
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                self.values = batch.render(reader, |value| convert_bytes(column, value.into()))?;
            }
            ColumnReader::BoolColumnReader(reader) => {
                self.values = batch.render(reader, |value| Ok(Field::Bool(value)))?;
            }
            ColumnReader::Int32ColumnReader(reader) => {
                self.values =
                    batch.render(reader, |value| Ok(Field::convert_int32(column, value)))?;
            }
            ColumnReader::Int64ColumnReader(reader) => {
                self.values =
                    batch.render(reader, |value| Ok(Field::convert_int64(column, value)))?;
            }
            ColumnReader::FloatColumnReader(reader) => {
                self.values = batch.render(reader, |value| Ok(Field::Float(value)))?;
            }
            ColumnReader::DoubleColumnReader(reader) => {
                self.values = batch.render(reader, |value| Ok(Field::Double(value)))?;
            }
            ColumnReader::Int96ColumnReader(_) => bail!("INT96 values cannot be rendered"),
        }
        // The crate returns no levels for a required column.
        self.definition_levels.resize(count, 0);
        let max_level = self.definition_levels.iter().map(|&level| level as u16).max();
        ensure!(
            max_level.is_some_and(|level| level <= self.max_definition_level as u16),
            "a page has malformed definition levels"
        );
        Ok(())
    }
}

/// A request to decode `count` values, including nulls.
struct Batch<'a> {
    count: usize,
    definition_levels: &'a mut Vec<i16>,
}

impl Batch<'_> {
    fn read_values<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        values: &mut Vec<T::T>,
    ) -> Result<()> {
        let (read_count, ..) =
            reader.read_records(self.count, Some(self.definition_levels), None, values)?;
        ensure!(read_count == self.count, "a page has too few values");
        Ok(())
    }

    fn render<T: DataType>(
        &mut self,
        reader: &mut ColumnReaderImpl<T>,
        convert: impl Fn(T::T) -> Result<Field>,
    ) -> Result<Vec<ByteArray>> {
        let mut values = Vec::new();
        self.read_values(reader, &mut values)?;
        render_fields(values.into_iter().map(convert))
    }
}

fn convert_bytes(column: &ColumnDescPtr, value: ByteArray) -> Result<Field> {
    Ok(Field::convert_byte_array(column, value)?)
}

/// Returns the text of each field. The results share one allocation.
fn render_fields(fields: impl Iterator<Item = Result<Field>>) -> Result<Vec<ByteArray>> {
    let mut text = Vec::new();
    let mut ranges = Vec::new();
    for field in fields {
        let start = text.len();
        match field? {
            Field::Float16(value) => render_float(&mut text, value.to_f32())?,
            Field::Float(value) => render_float(&mut text, value)?,
            Field::Double(value) => render_float(&mut text, value)?,
            field => write!(text, "{field}")?,
        }
        // The crate renders a decimal with scale 0 as `5.`.
        text.pop_if(|byte| *byte == b'.');
        ranges.push(start..text.len());
    }
    let text = Bytes::from(text);
    Ok(ranges.into_iter().map(|range| text.slice(range).into()).collect())
}

/// Appends the shortest form of `value`, such as `1.0` or `1e21`. NaN is null, as in JSON Lines.
fn render_float<F>(text: &mut Vec<u8>, value: F) -> std::io::Result<()>
where
    F: Copy + Debug + Into<f64>,
{
    match value.into() {
        number if number.is_nan() => Ok(()),
        f64::INFINITY => write!(text, "Infinity"),
        f64::NEG_INFINITY => write!(text, "-Infinity"),
        _ => write!(text, "{value:?}"),
    }
}

/// The source from which the crate's column reader pulls the pages that it is given.
struct PageQueue(mpsc::Receiver<Page>);

impl Iterator for PageQueue {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for PageQueue {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        Ok(self.0.try_recv().ok())
    }

    /// Reports unknown counts, so that the column reader loads the page instead of skipping it.
    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        Ok(Some(PageMetadata { num_rows: None, num_levels: None, is_dict: false }))
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        self.get_next_page().map(drop)
    }
}
