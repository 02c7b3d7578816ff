//! Where one worker's keys go: group prefix, `--once-per`, pruning, and then the destination.

use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::config::{GroupSource, MapJob};
use super::deferred::{DeferredAnalysis, TokenRouter};
use crate::aggregate::LocalCombiner;
use crate::analyze::{
    DocumentDeduplicator, DocumentIdAssigner, GroupPrefixer, KeyBatch, MAX_DEDUPLICATOR_BYTES,
};
use crate::input::{Chunk, reads_stdin};
use crate::job::aggregator::Aggregator;
use crate::key::MAX_BATCH;
use crate::memory::{DeduplicationMemory, MemoryLimitError, MemoryReservation};
use crate::output::uncombined::{SequencedOutput, UncombinedWriter};
use crate::prune::{BucketFilter, FilterScratch};
use crate::record::append_group_key;
use crate::runtime::threads::{OversizeGuard, acquire_oversize_lock};

/// A key of this size is copied by one thread at a time.
const OVERSIZED_KEY_BYTES: usize = 1 << 20;

/// What the keys of a pass are added to.
pub enum Destination {
    Uncombined(Arc<SequencedOutput>),
    Aggregator(Arc<Aggregator>),
    /// The keys are tokens, some of which are yet to be analyzed.
    Deferred(Box<DeferredAnalysis>),
}

/// One worker's end of a [`Destination`].
#[expect(clippy::large_enum_variant, reason = "a thread has only one")]
enum KeyWriter<'a> {
    Uncombined(UncombinedWriter<'a>),
    Aggregator(LocalCombiner, &'a Aggregator),
    Deferred(TokenRouter<'a>),
}

/// One worker's state for `--once-per`.
struct Deduplication<'a> {
    deduplicator: DocumentDeduplicator,
    assigner: DocumentIdAssigner,
    document_ids: Vec<u32>,
    memory: &'a DeduplicationMemory,
    /// What the current document takes beyond the worker's share.
    extra_memory: MemoryReservation,
}

impl Deduplication<'_> {
    /// Returns false if the current document needs memory that only one worker at a time may have.
    fn try_reserve(&mut self) -> bool {
        let reserved_bytes = self.memory.bytes_per_worker + self.extra_memory.size();
        match self.deduplicator.required_bytes().checked_sub(reserved_bytes) {
            Some(missing_bytes @ 1..) => self.extra_memory.try_grow(missing_bytes).is_ok(),
            _ => true,
        }
    }

    fn check_limit(&self) -> Result<()> {
        let required_bytes = self.deduplicator.required_bytes();
        let limit_bytes = self.memory.max_document_bytes.min(MAX_DEDUPLICATOR_BYTES);
        if required_bytes > limit_bytes {
            bail!(MemoryLimitError {
                consumer: "one document of --once-per",
                required_bytes,
                limit_bytes
            });
        }
        Ok(())
    }
}

pub struct KeySink<'a> {
    group_source: Option<&'a GroupSource>,
    group_prefixer: GroupPrefixer,
    counter: KeyCounter<'a>,
}

/// The steps after the group prefix.
struct KeyCounter<'a> {
    deduplication: Option<Deduplication<'a>>,
    filter: Option<(&'a BucketFilter, Box<FilterScratch>)>,
    writer: KeyWriter<'a>,
    oversize_guard: Option<OversizeGuard>,
    key_count: u64,
}

impl<'a> KeySink<'a> {
    pub fn new(
        job: &'a MapJob,
        filter: Option<&'a BucketFilter>,
        destination: &'a Destination,
    ) -> Self {
        let memory_plan = &job.memory_plan;
        let writer = match destination {
            Destination::Uncombined(output) => KeyWriter::Uncombined(UncombinedWriter::new(
                output,
                memory_plan.get_uncombined_buffer_bytes(),
            )),
            Destination::Aggregator(aggregator) => {
                KeyWriter::Aggregator(LocalCombiner::new(memory_plan.sizes), aggregator)
            }
            Destination::Deferred(deferred) => KeyWriter::Deferred(deferred.create_router()),
        };
        let once_per = job.analysis.documents.once_per.zip(job.deduplication_memory.as_ref());
        let deduplication = once_per.map(|(unit, memory)| Deduplication {
            deduplicator: DocumentDeduplicator::new(),
            assigner: DocumentIdAssigner::new(unit.into()),
            document_ids: vec![0; MAX_BATCH],
            memory,
            extra_memory: memory_plan.auxiliary_pool.create_reservation("--once-per"),
        });
        let filter = filter.map(|filter| (filter, bytemuck::zeroed_box()));
        KeySink {
            group_source: job.group_source.as_ref(),
            group_prefixer: GroupPrefixer::default(),
            counter: KeyCounter {
                deduplication,
                filter,
                writer,
                oversize_guard: None,
                key_count: 0,
            },
        }
    }

    pub fn start_chunk(&mut self, chunk: &Chunk) -> Result<()> {
        if let KeyWriter::Uncombined(writer) = &mut self.counter.writer {
            writer.start_chunk(chunk.sequence_number as usize);
        }
        if chunk.group_keys.len() > OVERSIZED_KEY_BYTES {
            self.counter.begin_oversized_work()?;
        }
        match self.group_source {
            None => {}
            Some(GroupSource::Records) => self.group_prefixer.start_chunk(chunk.group_keys),
            Some(GroupSource::Path { stdin_name }) => {
                let stdin_name = stdin_name.as_deref().filter(|_| reads_stdin(chunk.path));
                let mut group_key = Vec::new();
                append_group_key(
                    &mut group_key,
                    stdin_name.unwrap_or(chunk.path.as_os_str().as_bytes()),
                );
                self.group_prefixer.start_chunk(&group_key);
            }
        }
        Ok(())
    }

    pub fn add_keys(&mut self, chunk: &Chunk, mut keys: KeyBatch) -> Result<()> {
        if keys.text.len() > OVERSIZED_KEY_BYTES
            && keys.spans.iter().any(|[start, end]| (end - start) as usize > OVERSIZED_KEY_BYTES)
        {
            self.counter.begin_oversized_work()?;
        }
        let group_ends = match self.group_source {
            None => return self.counter.add_keys(chunk, keys),
            Some(GroupSource::Records) => chunk.field_ends,
            Some(GroupSource::Path { .. }) => &[],
        };
        while let Some(grouped_keys) = self.group_prefixer.next_batch(&mut keys, group_ends)? {
            self.counter.add_keys(chunk, grouped_keys)?;
        }
        Ok(())
    }

    pub fn begin_oversized_work(&mut self) -> Result<()> {
        self.counter.begin_oversized_work()
    }

    /// `has_oversized_context` is true if the worker keeps oversized words for its next chunk.
    pub fn end_chunk(&mut self, chunk: &Chunk, has_oversized_context: bool) -> Result<()> {
        self.group_prefixer.end_chunk();
        let counter = &mut self.counter;
        let mut is_oversized = has_oversized_context;
        if let Some(deduplication) = &mut counter.deduplication {
            if deduplication.assigner.end_chunk(
                chunk.text,
                chunk.field_ends,
                chunk.continues_in_next_chunk,
            ) {
                deduplication.deduplicator.end_document();
                deduplication.extra_memory.free();
            }
            is_oversized |= !deduplication.try_reserve();
        }
        // A worker that continues has its stream or split, so it waits for no other with the lock held.
        if chunk.continues_in_next_chunk && is_oversized {
            counter.begin_oversized_work()?;
        } else {
            counter.oversize_guard = None;
        }
        match &mut counter.writer {
            KeyWriter::Uncombined(writer) => writer.end_chunk(),
            _ => Ok(()),
        }
    }

    /// Returns the number of keys, but for those that a deferred analysis counts.
    pub fn finish(self) -> Result<u64> {
        match self.counter.writer {
            KeyWriter::Uncombined(_) => {}
            KeyWriter::Aggregator(combiner, aggregator) => aggregator.drain_combiner(combiner)?,
            KeyWriter::Deferred(router) => {
                router.finish()?;
                return Ok(0);
            }
        }
        Ok(self.counter.key_count)
    }
}

impl KeyCounter<'_> {
    fn add_keys(&mut self, chunk: &Chunk, keys: KeyBatch) -> Result<()> {
        if self.deduplication.as_mut().is_some_and(|deduplication| !deduplication.try_reserve()) {
            self.begin_oversized_work()?;
        }
        let KeyBatch { text, mut spans, sources } = keys;
        if let Some(deduplication) = &mut self.deduplication {
            deduplication.check_limit()?;
            let document_ids = &mut deduplication.document_ids[..spans.len()];
            deduplication.assigner.assign(chunk.text, chunk.field_ends, sources, document_ids);
            spans = deduplication.deduplicator.filter_batch(text, spans, document_ids);
        }
        self.key_count += spans.len() as u64;
        if let Some((filter, scratch)) = &mut self.filter {
            spans = filter.filter_batch(text, spans, scratch);
        }
        match &mut self.writer {
            KeyWriter::Uncombined(writer) => writer.append(text, spans),
            KeyWriter::Aggregator(combiner, aggregator) => {
                aggregator.add_batch(combiner, text, spans, |_| 1)
            }
            KeyWriter::Deferred(router) => router.add_tokens(text, spans),
        }
    }

    /// Waits until no other worker holds anything oversized. A worker that writes in order waits
    /// for all earlier chunks instead, since one of those may need the same lock.
    fn begin_oversized_work(&mut self) -> Result<()> {
        match &mut self.writer {
            KeyWriter::Uncombined(writer) => writer.flush()?,
            _ => self.oversize_guard = Some(acquire_oversize_lock()),
        }
        Ok(())
    }
}
