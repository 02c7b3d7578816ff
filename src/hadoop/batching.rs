//! Record batches: many TAB-separated records on one line, `w1<TAB>n1<TAB>w2<TAB>n2...`.
//!
//! Hadoop's cost is per line. It takes the key of the first record as the key of the line, and
//! treats the rest as an opaque value. A batch holds only records that Hadoop would send to the
//! same reducer, so batching does not change the partitioning.

use std::io::{self, BufWriter, Read, Write};
use std::mem;

use memchr::{memchr, memchr_iter};

const OUTPUT_BUFFER_BYTES: usize = 128 << 10;
/// Larger batches are no faster.
const MAX_BATCH_BYTES: usize = 32 << 10;
/// The memory limit for the pending batches of all reducers together.
const MAX_PENDING_BYTES: usize = 8 << 20;
/// With more reducers, [`MAX_PENDING_BYTES`] allows only a few records in each batch.
pub const MAX_REDUCER_COUNT: u64 = 100_000;

#[derive(Clone, Copy, PartialEq)]
pub enum RecordLayout {
    /// `word<TAB>count`
    Ungrouped,
    /// `group<TAB>word<TAB>count`
    Grouped,
}

impl RecordLayout {
    pub fn get_field_count(self) -> u64 {
        match self {
            RecordLayout::Ungrouped => 2,
            RecordLayout::Grouped => 3,
        }
    }
}

/// Converts one record per line to batches. Only `flush` writes the last batches.
pub struct RecordBatchWriter<W: Write> {
    output: BufWriter<W>,
    /// The pending batch of each reducer. Each record in it ends with a TAB.
    batches: Vec<Vec<u8>>,
    batch_capacity: usize,
    /// The number of leading fields that Hadoop partitions by.
    key_field_count: usize,
    /// The incomplete record at the end of the previous `write`.
    partial_record: Vec<u8>,
}

impl<W: Write> RecordBatchWriter<W> {
    pub fn new(output: W, reducer_count: usize, key_field_count: usize) -> Self {
        RecordBatchWriter {
            output: BufWriter::with_capacity(OUTPUT_BUFFER_BYTES, output),
            batches: vec![Vec::new(); reducer_count],
            batch_capacity: MAX_BATCH_BYTES.min(MAX_PENDING_BYTES / reducer_count),
            key_field_count,
            partial_record: Vec::new(),
        }
    }

    /// `record` excludes its line terminator.
    #[inline]
    fn add_record(&mut self, record: &[u8]) -> io::Result<()> {
        let partition = compute_partition(record, self.key_field_count, self.batches.len());
        let batch = &mut self.batches[partition];
        if batch.len() + record.len() >= batch.capacity() {
            write_batch(batch, &mut self.output)?;
            if record.len() >= self.batch_capacity {
                self.output.write_all(record)?;
                return self.output.write_all(b"\n");
            }
            batch.reserve_exact(self.batch_capacity);
        }
        batch.extend_from_slice(record);
        batch.push(b'\t');
        Ok(())
    }
}

/// Writes `batch` as one line, unless it is empty, and clears it.
fn write_batch(batch: &mut Vec<u8>, output: &mut impl Write) -> io::Result<()> {
    if let Some(last_tab) = batch.last_mut() {
        *last_tab = b'\n';
        output.write_all(batch)?;
        batch.clear();
    }
    Ok(())
}

/// Computes Hadoop's `HashPartitioner` on the first `key_field_count` fields of `record`.
/// `Text.hashCode` treats bytes as signed.
#[inline]
fn compute_partition(record: &[u8], key_field_count: usize, reducer_count: usize) -> usize {
    if reducer_count == 1 {
        return 0;
    }
    let mut hash = 1i32;
    let mut remaining_fields = key_field_count;
    for &byte in record {
        if byte == b'\t' {
            remaining_fields -= 1;
            if remaining_fields == 0 {
                break;
            }
        }
        hash = hash.wrapping_mul(31).wrapping_add(byte.cast_signed().into());
    }
    ((hash & i32::MAX) as u32 % reducer_count as u32) as usize
}

impl<W: Write> Write for RecordBatchWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut lines = bytes;
        if !self.partial_record.is_empty()
            && let Some(record_end) = memchr(b'\n', bytes)
        {
            let mut record = mem::take(&mut self.partial_record);
            record.extend_from_slice(&bytes[..record_end]);
            self.add_record(&record)?;
            lines = &bytes[record_end + 1..];
        }
        let mut record_start = 0;
        for record_end in memchr_iter(b'\n', lines) {
            self.add_record(&lines[record_start..record_end])?;
            record_start = record_end + 1;
        }
        self.partial_record.extend_from_slice(&lines[record_start..]);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        for batch in &mut self.batches {
            write_batch(batch, &mut self.output)?;
        }
        self.output.flush()
    }
}

/// Converts batches to one record per line, by replacing the TAB after each count with an LF.
///
/// TABs are too frequent and too irregular for `memchr` or a branch, so both loops are branchless.
/// They rely on LF being TAB + 1.
pub struct RecordBatchReader<R> {
    input: R,
    layout: RecordLayout,
    /// The index, within its record, of the field that contains the next byte.
    field_index: u8,
}

impl<R> RecordBatchReader<R> {
    pub fn new(input: R, layout: RecordLayout) -> Self {
        RecordBatchReader { input, layout, field_index: 0 }
    }

    fn split_ungrouped_records(&mut self, bytes: &mut [u8]) {
        let mut is_in_count = self.field_index == 1;
        for byte in bytes {
            let is_tab = *byte == b'\t';
            let is_line_end = *byte == b'\n';
            *byte += u8::from(is_tab & is_in_count);
            is_in_count = (is_in_count ^ is_tab) & !is_line_end;
        }
        self.field_index = is_in_count.into();
    }

    fn split_grouped_records(&mut self, bytes: &mut [u8]) {
        let mut field_index = self.field_index;
        for byte in bytes {
            let is_line_end = *byte == b'\n';
            field_index += u8::from(*byte == b'\t');
            let is_record_end = field_index == 3;
            *byte += u8::from(is_record_end);
            field_index =
                std::hint::select_unpredictable(is_record_end | is_line_end, 0, field_index);
        }
        self.field_index = field_index;
    }
}

impl<R: Read> Read for RecordBatchReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let byte_count = self.input.read(buffer)?;
        match self.layout {
            RecordLayout::Ungrouped => self.split_ungrouped_records(&mut buffer[..byte_count]),
            RecordLayout::Grouped => self.split_grouped_records(&mut buffer[..byte_count]),
        }
        Ok(byte_count)
    }
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    /// Reads 7 bytes at a time, so that the reader's state crosses many calls.
    fn split_batches(batches: &[u8], layout: RecordLayout) -> Vec<u8> {
        let reader = io::BufReader::with_capacity(7, RecordBatchReader::new(batches, layout));
        reader.bytes().map(Result::unwrap).collect()
    }

    fn sort_lines(text: &[u8]) -> Vec<&[u8]> {
        let mut lines: Vec<_> = text.lines().collect();
        lines.sort();
        lines
    }

    /// Generates 9,000 records. Some exceed a batch, and a third of the groups are empty.
    fn generate_records(layout: RecordLayout) -> String {
        let mut records = String::new();
        for index in 0..9000 {
            if layout == RecordLayout::Grouped {
                records += ["\t", "5\t", "é g\t"][index % 3];
            }
            let word = format!("é{index}").repeat(if index % 999 == 1 { index } else { 1 });
            records += &format!("{word}\t{index}\n");
        }
        records
    }

    fn check_round_trip(layout: RecordLayout, key_field_count: usize) {
        let records = generate_records(layout);
        let max_reducers = MAX_REDUCER_COUNT as usize;
        for (reducer_count, write_size) in [(1, 1), (3, 5), (7, 1 << 20), (max_reducers, 4096)] {
            let mut batches = Vec::new();
            let mut writer = RecordBatchWriter::new(&mut batches, reducer_count, key_field_count);
            for chunk in records.as_bytes().chunks(write_size) {
                writer.write_all(chunk).unwrap();
            }
            writer.flush().unwrap();
            drop(writer);

            for batch in batches.lines() {
                let expected = compute_partition(batch, key_field_count, reducer_count);
                for record in split_batches(batch, layout).lines() {
                    assert_eq!(compute_partition(record, key_field_count, reducer_count), expected);
                }
            }
            assert!(reducer_count > 7 || batches.lines().count() < 90);
            let actual = split_batches(&batches, layout);
            assert!(
                sort_lines(&actual) == sort_lines(records.as_bytes()),
                "{reducer_count} reducers"
            );
        }
    }

    #[test]
    fn round_trip_preserves_records_and_partitions() {
        check_round_trip(RecordLayout::Ungrouped, 1);
        check_round_trip(RecordLayout::Grouped, 1);
        check_round_trip(RecordLayout::Grouped, 2);
    }

    #[test]
    fn partition_hashes_the_key_fields_as_signed_bytes() {
        assert_eq!(compute_partition(b"a\t5", 1, 1000), 31 + 97);
        assert_eq!(compute_partition(b"\xff\t5", 1, 1000), 31 - 1);
        assert_eq!(compute_partition(b"\x80\t5", 1, 1000), ((1 << 31) + 31 - 128) % 1000);
        assert_eq!(compute_partition(b"\ta\t5", 1, 10_000), 1);
        assert_eq!(compute_partition(b"\ta\t5", 2, 10_000), (31 + 9) * 31 + 97);
    }
}
