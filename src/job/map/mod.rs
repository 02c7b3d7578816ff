//! The map driver: runs passes over the input, with a worker on each thread.

mod config;
mod deferred;
mod sink;
mod worker;

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use anyhow::Result;

use super::aggregator::{Aggregator, OverflowPolicy};
use super::spool::Spool;
use super::stats::JobStats;
use crate::analyze::find_split_context;
use crate::input::{ChunkReader, Inputs, SplitGranularity};
use crate::output::uncombined::SequencedOutput;
use crate::prune::BucketFilter;
use crate::runtime::lock_order::{LockRank, RankedMutex};
use crate::runtime::threads::run_workers;
use crate::sort::Order;
pub use config::{GroupSource, MapJob};
use deferred::DeferredAnalysis;
use sink::Destination;
use worker::Worker;

pub enum ChunkSource {
    /// Each chunk is also written to `spool`, if there is one.
    Inputs {
        inputs: Arc<Inputs>,
        spool: Option<Arc<Spool>>,
    },
    Spool {
        spool: Arc<Spool>,
        next_stream_index: AtomicUsize,
    },
}

/// What the workers of one pass share.
struct Pass {
    job: Arc<MapJob>,
    source: ChunkSource,
    filter: Option<BucketFilter>,
    destination: Destination,
    /// The table size in bytes at which the workers pause.
    checkpoint: Option<usize>,
}

impl MapJob {
    /// Writes `word<TAB>1` for each word of `inputs`, which must be ordered.
    pub fn write_uncombined(
        self: &Arc<Self>,
        inputs: Inputs,
        output: Box<dyn Write + Send>,
    ) -> Result<JobStats> {
        let output = Arc::new(SequencedOutput::new(output, self.memory_plan.threads));
        let pass = Pass {
            job: self.clone(),
            source: ChunkSource::Inputs { inputs: Arc::new(inputs), spool: None },
            filter: None,
            destination: Destination::Uncombined(output.clone()),
            checkpoint: None,
        };
        let stats = pass.run();
        // After an error, this waits for the write in progress, so that no line is truncated.
        flush_on_success(stats, output.close())
    }

    /// Writes sums each time that memory is exhausted, and at the end.
    pub fn write_combined(
        self: &Arc<Self>,
        inputs: Inputs,
        is_sorted: bool,
        output: Box<dyn Write + Send>,
    ) -> Result<JobStats> {
        let output = Arc::new(RankedMutex::new(LockRank::SpillManager, Some(output)));
        let policy = OverflowPolicy::Flush { output: output.clone(), is_sorted };
        let aggregator = Arc::new(Aggregator::new(&self.memory_plan, Order::Word, policy));
        let source = ChunkSource::Inputs { inputs: Arc::new(inputs), spool: None };
        let stats = self.count_pass(source, &aggregator, None, None);
        if stats.is_ok() {
            aggregator.flush()?;
        }
        // After an error, this waits for the flush in progress, so that no line is truncated.
        flush_on_success(stats, output.lock().take())
    }

    /// Adds the keys of `source` that pass `filter` to `aggregator`. Pauses the inputs once the
    /// table has reached `checkpoint` bytes, or the spool is full.
    pub fn count_pass(
        self: &Arc<Self>,
        source: ChunkSource,
        aggregator: &Arc<Aggregator>,
        filter: Option<BucketFilter>,
        checkpoint: Option<usize>,
    ) -> Result<JobStats> {
        let destination = if self.can_defer_analysis() && filter.is_none() {
            Destination::Deferred(
                DeferredAnalysis::new(&self.analysis.scan_plan, aggregator.clone()).into(),
            )
        } else {
            Destination::Aggregator(aggregator.clone())
        };
        Pass { job: self.clone(), source, filter, destination, checkpoint }.run()
    }
}

fn flush_on_success(
    stats: Result<JobStats>,
    output: Option<Box<dyn Write + Send>>,
) -> Result<JobStats> {
    let stats = stats?;
    if let Some(mut output) = output {
        output.flush()?;
    }
    Ok(stats)
}

impl Pass {
    fn run(self) -> Result<JobStats> {
        let pass = Arc::new(self);
        let mut stats = JobStats::default();
        for worker_stats in run_workers(pass.job.memory_plan.threads, &pass, Pass::run_worker)? {
            stats += worker_stats;
        }
        if let ChunkSource::Inputs { inputs, .. } = &pass.source {
            inputs.finish()?;
        }
        if let Destination::Deferred(deferred) = &pass.destination {
            stats.word_count += u128::from(deferred.finish()?);
        }
        Ok(stats)
    }

    fn run_worker(&self) -> Result<JobStats> {
        let worker = match &self.source {
            ChunkSource::Inputs { inputs, spool } => {
                self.process_inputs(inputs, spool.as_deref())?
            }
            ChunkSource::Spool { spool, next_stream_index } => {
                self.process_spool(spool, next_stream_index.fetch_add(1, Relaxed))?
            }
        };
        worker.map_or(Ok(JobStats::default()), Worker::finish)
    }

    /// Returns `None` if the thread got no chunk, and so allocated no buffers.
    fn process_inputs(&self, inputs: &Inputs, spool: Option<&Spool>) -> Result<Option<Worker<'_>>> {
        let mut reader = self.create_reader(inputs);
        let mut spool_writer = spool.map(Spool::create_writer);
        let mut worker = None;
        while let Some(mut chunk) = reader.next_chunk()? {
            if self.has_reached_checkpoint() || spool.is_some_and(Spool::is_full) {
                inputs.pause();
            }
            let worker = worker.get_or_insert_with(|| self.create_worker());
            let result = worker.prepare_chunk(&mut chunk).and_then(|context| {
                if let Some(spool_writer) = &mut spool_writer {
                    spool_writer.write_chunk(&chunk, &context)?;
                }
                worker.process_chunk(chunk, context)
            });
            result.map_err(|error| reader.add_error_context(error))?;
        }
        if let Some(spool_writer) = spool_writer {
            spool_writer.finish()?;
        }
        Ok(worker)
    }

    fn process_spool(&self, spool: &Spool, stream_index: usize) -> Result<Option<Worker<'_>>> {
        let Some(mut reader) = spool.create_reader(stream_index) else {
            return Ok(None);
        };
        let mut worker = None;
        while let Some(spooled) = reader.next_chunk()? {
            worker
                .get_or_insert_with(|| self.create_worker())
                .process_chunk(spooled.chunk, spooled.context)?;
        }
        Ok(worker)
    }

    fn create_reader<'a>(&'a self, inputs: &'a Inputs) -> ChunkReader<'a> {
        let analysis = &self.job.analysis;
        let separators = &analysis.separators;
        let mut reader = inputs.create_reader(|text| separators.find_last_boundary(text));
        if self.job.granularity == SplitGranularity::WordsWithContext {
            let word_count = analysis.get_max_phrase_words() - 1;
            let analyzer = Mutex::new(analysis.analyzer.clone());
            reader.set_context_finder(move |text| {
                find_split_context(text, word_count, separators, &mut analyzer.lock().unwrap())
            });
        }
        reader
    }

    fn create_worker(&self) -> Worker<'_> {
        Worker::new(&self.job, self.filter.as_ref(), &self.destination)
    }

    fn has_reached_checkpoint(&self) -> bool {
        let aggregator = match &self.destination {
            Destination::Uncombined(_) => return false,
            Destination::Aggregator(aggregator) => aggregator,
            Destination::Deferred(deferred) => &deferred.words,
        };
        self.checkpoint.is_some_and(|checkpoint| aggregator.table.inserted_bytes() >= checkpoint)
    }
}
