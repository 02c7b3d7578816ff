//! The reduce driver: worker threads parse chunks of stored records and aggregate them.

mod chunk_parser;
mod sorted_prefix;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use crate::aggregate::{LocalCombiner, PartitionBuffer};
use crate::input::Inputs;
use crate::job::aggregator::Aggregator;
use crate::key::MAX_BATCH;
use crate::record::StoredFormat;
use crate::runtime::sequencer::Sequencer;
use crate::runtime::threads::run_workers;
use crate::sort::SpillFile;
use chunk_parser::ChunkParser;
use sorted_prefix::{SortedChunk, SortedPrefix};

/// Adds the records of `inputs` to `aggregator`, and returns the sum of their counts.
///
/// If `inputs` are read in order, an error names the first invalid line, and a sorted prefix
/// bypasses the hash table.
pub fn read_records(
    inputs: Inputs,
    aggregator: &Arc<Aggregator>,
    is_grouped: bool,
) -> Result<u128> {
    let memory_plan = &aggregator.memory_plan;
    let reducer = Arc::new(Reducer {
        format: if is_grouped { StoredFormat::Grouped } else { StoredFormat::Ungrouped },
        is_sorted: inputs.in_order.into(),
        inputs,
        aggregator: aggregator.clone(),
        sorted_prefix: Sequencer::new(
            SortedPrefix::new(SpillFile::new(memory_plan)),
            memory_plan.threads,
        ),
        total_count: Mutex::new(0),
    });
    let result = run_workers(memory_plan.threads, &reducer, Reducer::run_worker);
    let sorted_prefix = reducer.sorted_prefix.close();
    result?;
    if let Some(sorted_prefix) = sorted_prefix {
        sorted_prefix.finish(&mut aggregator.spill_manager.lock())?;
    }
    Ok(*reducer.total_count.lock().unwrap())
}

/// The state that all workers share.
struct Reducer {
    inputs: Inputs,
    format: StoredFormat,
    aggregator: Arc<Aggregator>,
    sorted_prefix: Sequencer<SortedPrefix>,
    /// Cleared when a chunk cannot be appended to `sorted_prefix`.
    is_sorted: AtomicBool,
    /// The sum of the counts of all chunks so far.
    total_count: Mutex<u128>,
}

/// The buffers of one worker.
#[derive(Default)]
struct WorkerState {
    parser: ChunkParser,
    line_buffer: Vec<u8>,
    /// Created on first use, since sorted input needs none.
    combiner: Option<LocalCombiner>,
}

impl Reducer {
    fn run_worker(&self) -> Result<()> {
        let mut state = WorkerState::default();
        let format = self.format;
        let mut reader = self.inputs.create_reader(move |text| format.find_last_line_end(text));
        while let Some(chunk) = reader.next_chunk()? {
            let result = self.process_chunk(chunk.text, chunk.sequence_number as usize, &mut state);
            result.map_err(|error| reader.add_error_context(error))?;
        }
        match state.combiner {
            Some(combiner) => self.aggregator.drain_combiner(combiner),
            None => Ok(()),
        }
    }

    fn process_chunk(
        &self,
        text: &[u8],
        sequence_number: usize,
        state: &mut WorkerState,
    ) -> Result<()> {
        let parse_result = state.parser.parse(text, self.format);
        if !self.inputs.in_order {
            *self.total_count.lock().unwrap() += parse_result?;
            return self.add_to_hash_table(text, state);
        }
        let sorted_chunk = if self.is_sorted.load(Relaxed) {
            SortedChunk::aggregate(state.parser.iter_records(text), &mut state.line_buffer)
        } else {
            Ok(None)
        };
        // Errors are also returned in input order.
        let is_appended =
            self.sorted_prefix.run_in_order(sequence_number, true, |sorted_prefix| {
                *self.total_count.lock().unwrap() += parse_result?;
                let is_appended = match sorted_chunk? {
                    Some(sorted_chunk) => sorted_prefix.try_append(sorted_chunk)?,
                    None => state.parser.counts.is_empty(),
                };
                self.is_sorted.fetch_and(is_appended, Relaxed);
                Ok(is_appended)
            })?;
        if is_appended == Some(false) {
            self.add_to_hash_table(text, state)?;
        }
        Ok(())
    }

    /// Adds the parsed records of `text`, whose counts must be included in `total_count`.
    fn add_to_hash_table(&self, text: &[u8], state: &mut WorkerState) -> Result<()> {
        let WorkerState { parser, combiner, .. } = state;
        let buffer_sizes = self.aggregator.memory_plan.sizes;
        let may_overflow = *self.total_count.lock().unwrap() > u64::MAX.into();
        if may_overflow {
            // The tables check for overflow, but a combiner does not.
            let mut buffer = PartitionBuffer::new(buffer_sizes);
            for record in parser.iter_records(text) {
                buffer.push(record.word, record.count);
            }
            return self.aggregator.add(&mut buffer);
        }
        let combiner = combiner.get_or_insert_with(|| LocalCombiner::new(buffer_sizes));
        for (spans, counts) in
            parser.key_spans.chunks(MAX_BATCH).zip(parser.counts.chunks(MAX_BATCH))
        {
            self.aggregator.add_batch(combiner, text, spans, |index| counts[index])?;
        }
        Ok(())
    }
}
