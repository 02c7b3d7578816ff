//! One thread's path through the analyze stage: chunk, tokens, words, phrases, and then the sink.

use anyhow::Result;

use super::config::{GroupSource, MapJob};
use super::sink::{Destination, KeySink};
use crate::analyze::{
    Analyzer, AnalyzerCache, DocumentBoundary, DocumentCounter, DocumentIdAssigner, DocumentUnit,
    GroupBoundaries, KeyBatch, PhraseBuilder, TokenCursor, TokenStream, WordBuffer,
};
use crate::input::{Chunk, Context, SplitGranularity};
use crate::job::stats::JobStats;
use crate::prune::BucketFilter;

pub struct Worker<'a> {
    job: &'a MapJob,
    tokens: TokenStream<'a>,
    words: WordBuffer,
    phrases: PhraseBuilder<'a>,
    /// Gives words the same id if a phrase may join them.
    scope_assigner: DocumentIdAssigner,
    /// Present if a phrase may span the records of one group.
    group_boundaries: Option<GroupBoundaries>,
    /// Present if a phrase may span the chunks of two workers.
    context_analyzer: Option<Analyzer>,
    sink: KeySink<'a>,
    is_analysis_deferred: bool,
    document_counter: DocumentCounter,
    has_tokens: bool,
}

impl<'a> Worker<'a> {
    pub fn new(
        job: &'a MapJob,
        filter: Option<&'a BucketFilter>,
        destination: &'a Destination,
    ) -> Self {
        let analysis = &job.analysis;
        let max_phrase_words = analysis.get_max_phrase_words();
        let is_analysis_deferred = matches!(destination, Destination::Deferred(_));
        let cache_bytes =
            if is_analysis_deferred { 0 } else { job.memory_plan.get_analyzer_cache_bytes() };

        let needs_key_order = matches!(destination, Destination::Uncombined(_))
            || analysis.documents.once_per.is_some()
            || matches!(job.group_source, Some(GroupSource::Records));

        let mut phrase_boundary = analysis.get_phrase_boundary();
        let mut group_boundaries = None;
        if matches!(job.group_source, Some(GroupSource::Records))
            && analysis.documents.get_phrase_scope(max_phrase_words) == Some(DocumentUnit::File)
        {
            phrase_boundary = DocumentBoundary::RecordEnd;
            group_boundaries = Some(GroupBoundaries::default());
        }
        Worker {
            job,
            tokens: TokenStream::new(
                &analysis.separators,
                &analysis.scan_plan,
                !is_analysis_deferred,
            ),
            words: WordBuffer::new(
                AnalyzerCache::new(&analysis.scan_plan, cache_bytes),
                max_phrase_words,
            ),
            phrases: PhraseBuilder::new(
                analysis.create_phrase_selector(),
                max_phrase_words,
                needs_key_order,
            ),
            scope_assigner: DocumentIdAssigner::new(phrase_boundary),
            group_boundaries,
            context_analyzer: matches!(
                job.granularity,
                SplitGranularity::Sequence | SplitGranularity::WordsWithContext
            )
            .then(|| analysis.analyzer.clone()),
            sink: KeySink::new(job, filter, destination),
            is_analysis_deferred,
            document_counter: DocumentCounter::default(),
            has_tokens: false,
        }
    }

    /// The steps that only a first reading of `chunk` takes. Returns the words before it that
    /// are in another worker's chunk.
    pub fn prepare_chunk(&mut self, chunk: &mut Chunk) -> Result<Context> {
        let analysis = &self.job.analysis;
        if let Some(unit) = analysis.documents.once_per {
            self.document_counter.add_chunk(unit, chunk);
        }
        if !chunk.is_ascii {
            analysis.separators.mask_multibyte_separators(chunk.text);
        }
        self.has_tokens = self.has_tokens
            || chunk.text.iter().any(|&byte| !analysis.separators.is_separator(byte));
        if let Some(context) = chunk.context.take() {
            return Ok(context);
        }
        let Some(analyzer) = &mut self.context_analyzer else {
            return Ok(Context::new());
        };
        let context_len = analysis.get_max_phrase_words() - 1;
        self.job.context_exchange.exchange(chunk, context_len, &analysis.separators, analyzer)
    }

    pub fn process_chunk(&mut self, chunk: Chunk, context: Context) -> Result<()> {
        let Worker { job, tokens, words, phrases, scope_assigner, sink, .. } = self;
        let max_context_bytes = job.memory_plan.sizes.chunk;
        sink.start_chunk(&chunk)?;
        if context.iter().map(|word| word.len()).sum::<usize>() > max_context_bytes {
            sink.begin_oversized_work()?;
        }
        for word in context {
            words.push_context(&word, scope_assigner.current_id());
        }
        let mut scope_ends = chunk.field_ends;
        if let Some(group_boundaries) = &mut self.group_boundaries {
            if group_boundaries.start_chunk(chunk.group_keys, chunk.field_ends) {
                scope_assigner.start_document();
            }
            scope_ends = &group_boundaries.record_ends;
        }

        let are_keys_words = job.analysis.are_keys_words();
        tokens.start_chunk();
        while let Some(batch) = tokens.next_batch(chunk.text)? {
            if self.is_analysis_deferred || (are_keys_words && batch.unresolved_indexes.is_empty())
            {
                sink.add_keys(
                    &chunk,
                    KeyBatch { text: chunk.text, spans: batch.spans, sources: batch.spans },
                )?;
                continue;
            }
            let mut cursor = TokenCursor::default();
            while words.fill(chunk.text, batch, &mut cursor)? {
                words.assign_scopes(scope_assigner, chunk.text, scope_ends);
                let window = words.window();
                phrases.start_window(&window);
                while let Some(keys) = phrases.next_batch(&window, words.sources())? {
                    sink.add_keys(&chunk, keys)?;
                }
                words.retain_context()?;
            }
        }

        words.end_chunk(scope_assigner.end_chunk(
            chunk.text,
            scope_ends,
            chunk.continues_in_next_chunk,
        ));
        if let Some(group_boundaries) = &mut self.group_boundaries
            && !chunk.continues_in_next_chunk
        {
            group_boundaries.forget_last_key();
        }
        sink.end_chunk(&chunk, words.context_bytes() > max_context_bytes)
    }

    pub fn finish(self) -> Result<JobStats> {
        Ok(JobStats {
            word_count: self.sink.finish()?.into(),
            document_count: self.document_counter.document_count,
            has_tokens: self.has_tokens,
            ..JobStats::default()
        })
    }
}
