//! Analysis after aggregation: tokens are counted first, so each distinct one is analyzed once.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::Result;

use crate::aggregate::{LocalCombiner, PartitionBuffer, PartitionedHashTable, Table};
use crate::analyze::{Analyzer, FinalWordTest, ScanPlan};
use crate::job::aggregator::Aggregator;
use crate::key::{MAX_WORD_BYTES, Span, Word, word_too_long_error};
use crate::record::Record;
use crate::runtime::lock_order::LockRank;
use crate::runtime::threads::parallel_for_each;

/// A longer token is analyzed at once: it is unlikely to recur, and an error can still name its file.
const MAX_DEFERRED_TOKEN_BYTES: usize = 64 << 10;

/// Shared by all threads.
pub struct DeferredAnalysis {
    /// The tokens that are yet to be analyzed.
    tokens: PartitionedHashTable,
    pub words: Arc<Aggregator>,
    analyzer: Analyzer,
    final_word_test: FinalWordTest,
    word_count: AtomicU64,
}

impl DeferredAnalysis {
    pub fn new(plan: &ScanPlan, words: Arc<Aggregator>) -> Self {
        let memory_plan = &words.memory_plan;
        DeferredAnalysis {
            tokens: PartitionedHashTable::new(
                memory_plan.create_token_pool(),
                memory_plan.sizes,
                LockRank::UpstreamTableOverflow,
            ),
            words,
            analyzer: plan.token_analyzer.clone(),
            final_word_test: plan.final_word_test.clone(),
            word_count: 0.into(),
        }
    }

    pub fn create_router(&self) -> TokenRouter<'_> {
        TokenRouter {
            combiner: LocalCombiner::new(self.words.memory_plan.sizes),
            token_buffer: PartitionBuffer::new(self.words.memory_plan.get_secondary_sizes()),
            word_writer: WordWriter::new(self),
        }
    }

    /// Analyzes the remaining tokens, and returns the number of words in all.
    pub fn finish(&self) -> Result<u64> {
        self.analyze_tables(self.tokens.take_tables())?;
        Ok(self.word_count.load(Relaxed))
    }

    fn add_tokens(&self, buffer: &mut PartitionBuffer) -> Result<()> {
        while !self.tokens.try_add(buffer)? {
            if let Some(overflow) = self.tokens.take_overflow() {
                self.analyze_tables(overflow.tables)?;
                drop(overflow.lock);
            }
        }
        Ok(())
    }

    fn analyze_tables(&self, tables: Vec<Table>) -> Result<()> {
        parallel_for_each(self.words.memory_plan.threads, tables.into_iter(), |queue| {
            let mut word_writer = WordWriter::new(self);
            for table in queue {
                for record in table.records() {
                    word_writer.add_token(record)?;
                }
            }
            word_writer.finish()
        })
    }
}

/// One thread's path from counted tokens to the counts of their words.
struct WordWriter<'a> {
    shared: &'a DeferredAnalysis,
    analyzer: Analyzer,
    buffer: PartitionBuffer,
    word_count: u64,
}

impl<'a> WordWriter<'a> {
    fn new(shared: &'a DeferredAnalysis) -> Self {
        let buffer = PartitionBuffer::new(shared.words.memory_plan.get_secondary_sizes());
        WordWriter { shared, analyzer: shared.analyzer.clone(), buffer, word_count: 0 }
    }

    #[inline(always)]
    fn add_token(&mut self, Record { word: token, count }: Record) -> Result<()> {
        self.analyzer.analyze_token(token.bytes(), |word| {
            if word.len() > MAX_WORD_BYTES {
                return Err(word_too_long_error());
            }
            self.word_count += count;
            self.buffer.push(Word::new(word), count);
            if self.buffer.is_full() {
                self.shared.words.add(&mut self.buffer)?;
            }
            Ok(())
        })
    }

    fn finish(mut self) -> Result<()> {
        self.shared.word_count.fetch_add(self.word_count, Relaxed);
        self.shared.words.add(&mut self.buffer)
    }
}

/// Counts one worker's tokens. Of those that leave its combiner, most are final words and go
/// straight to the result's table. The others go to the table of tokens.
pub struct TokenRouter<'a> {
    combiner: LocalCombiner,
    token_buffer: PartitionBuffer,
    word_writer: WordWriter<'a>,
}

impl TokenRouter<'_> {
    pub fn add_tokens(&mut self, text: &[u8], spans: &[Span]) -> Result<()> {
        self.combiner.add(text, spans, |_| 1);
        if self.combiner.partition_buffer.is_full() {
            self.route_evicted()?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        while !self.combiner.evict() {
            self.route_evicted()?;
        }
        self.route_evicted()?;
        self.word_writer.shared.add_tokens(&mut self.token_buffer)?;
        self.word_writer.finish()
    }

    fn route_evicted(&mut self) -> Result<()> {
        let shared = self.word_writer.shared;
        let evicted = &mut self.combiner.partition_buffer;
        let final_word_count = evicted.retain_words(
            #[inline(always)]
            |token| shared.final_word_test.is_final(token),
            |record| {
                if record.word.long.len() > MAX_DEFERRED_TOKEN_BYTES {
                    return self.word_writer.add_token(record);
                }
                self.token_buffer.push(record.word, record.count);
                if self.token_buffer.is_full() {
                    shared.add_tokens(&mut self.token_buffer)?;
                }
                Ok(())
            },
        )?;
        self.word_writer.word_count += final_word_count;
        shared.words.add(evicted)
    }
}
