//! Formats range partitions in parallel, and writes them in order.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;

use super::ResultSpec;
use super::row_limit::{BufferedRows, GroupRowCount, RowLimit};
use crate::memory::MemoryPlan;
use crate::record::Record;
use crate::runtime::sequencer::Sequencer;
use crate::runtime::threads::parallel_for_each;
use crate::sort::RangePartitions;

pub struct OrderedWriter<'a> {
    pub spec: ResultSpec,
    pub memory_plan: &'a MemoryPlan,
}

/// The state that threads access in partition order.
struct Destination<'a> {
    output: &'a mut (dyn Write + Send),
    last_written_group: GroupRowCount,
}

/// The formatted rows that one thread has not yet written.
struct RowBuffer {
    bytes: Vec<u8>,
    capacity: usize,
    /// Present if there is a row limit.
    rows: Option<BufferedRows>,
}

impl OrderedWriter<'_> {
    /// Returns the number of records that were read, including those that were skipped.
    pub fn write<P: RangePartitions>(
        &self,
        partitions: &P,
        output: &mut (dyn Write + Send),
    ) -> Result<u64> {
        let thread_count = self.memory_plan.threads;
        let destination = Destination { output, last_written_group: GroupRowCount::default() };
        let sequencer = Sequencer::new(destination, thread_count);
        let capacity = self.memory_plan.get_output_buffer_bytes();
        let row_limit = self
            .spec
            .top
            .filter(|&top| top < u64::MAX)
            .map(|max_rows| RowLimit { max_rows, is_grouped: self.spec.is_grouped });
        let total_record_count = AtomicU64::new(0);
        parallel_for_each(thread_count, 0..partitions.partition_count(), |queue| {
            let mut scratch = P::Scratch::default();
            let mut buffer =
                RowBuffer { bytes: Vec::new(), capacity, rows: row_limit.map(BufferedRows::new) };
            for index in queue {
                let mut record_count = 0;
                let read_result = partitions.read_partition(
                    index,
                    &mut scratch,
                    #[inline(always)]
                    |record| {
                        record_count += 1;
                        self.buffer_record(record, &mut buffer, &sequencer, index)
                    },
                );
                total_record_count.fetch_add(record_count, Relaxed);
                match read_result.and_then(|()| buffer.flush(&sequencer, index, true)) {
                    Ok(true) => {}
                    Ok(false) => break,
                    Err(error) => {
                        // The threads with later partitions would otherwise wait indefinitely.
                        sequencer.close();
                        return Err(error);
                    }
                }
            }
            Ok(())
        })?;
        Ok(total_record_count.into_inner())
    }

    #[inline(always)]
    fn buffer_record(
        &self,
        record: Record,
        buffer: &mut RowBuffer,
        sequencer: &Sequencer<Destination>,
        partition_index: usize,
    ) -> Result<()> {
        if record.count < self.spec.min_count {
            return Ok(());
        }
        // A flush waits for all earlier partitions, so one thread at a time copies an oversized word.
        if buffer.bytes.len() + record.word.long.len() > buffer.capacity {
            buffer.flush(sequencer, partition_index, false)?;
        }
        if let Some(rows) = &mut buffer.rows
            && !rows.try_start_row(record.word.bytes(), buffer.bytes.len())
        {
            return Ok(());
        }
        self.spec.append_row(&mut buffer.bytes, record);
        Ok(())
    }
}

impl RowBuffer {
    /// Writes the rows after those of all earlier partitions. Returns false if no later row can be
    /// written.
    #[inline(never)]
    fn flush(
        &mut self,
        sequencer: &Sequencer<Destination>,
        partition_index: usize,
        is_partition_end: bool,
    ) -> Result<bool> {
        let accepts_more_rows =
            sequencer.run_in_order(partition_index, is_partition_end, |destination| {
                let Destination { output, last_written_group } = destination;
                match &mut self.rows {
                    Some(rows) => Ok(rows.write(&self.bytes, last_written_group, *output)?),
                    None => {
                        output.write_all(&self.bytes)?;
                        Ok(true)
                    }
                }
            })?;
        self.bytes.clear();
        self.bytes.shrink_to(2 * self.capacity);
        Ok(accepts_more_rows == Some(true))
    }
}
