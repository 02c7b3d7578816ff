//! `--pattern`: the tokenizer that finds the matches of regular expressions in each token.
//!
//! Matches never overlap: of several patterns, the match that starts first wins, and then the
//! longest. A single alternation would prefer the earlier pattern, so each has a separate regex.
//!
//! The separators are removed from each pattern before it is compiled. That changes no match
//! within a token, and it lets a regex search a whole chunk without matching across tokens.

mod check;
mod chunk_cursor;
mod chunk_strategy;
mod compiled;
mod counted_text;
mod match_cursor;
mod options;
mod parse;
mod repeated_class;
mod rewrite;
mod scratch;
mod smart_case;
mod token_finder;
mod union_dfa;

use std::sync::Arc;

use anyhow::Result;

pub use self::check::check_pattern;
use self::chunk_cursor::ChunkCursor;
use self::chunk_strategy::ChunkStrategy;
use self::compiled::CompiledPatterns;
use self::match_cursor::MatchCursor;
pub use self::options::PatternOptions;
pub use self::repeated_class::RepeatedClass;
use crate::key::Span;
use crate::memory::MemoryPlan;

/// Each worker has a clone. The clones share the compiled regexes and their scratch space.
#[derive(Clone)]
pub struct Patterns {
    compiled: Arc<CompiledPatterns>,
    /// The index of the scratch that this clone used last.
    scratch_index: usize,
    token_cursor: MatchCursor,
    chunk_cursor: ChunkCursor,
}

impl Patterns {
    /// Compiles `patterns`, and reserves their memory in the auxiliary pool of `memory_plan`.
    pub fn compile(
        patterns: &[impl AsRef<str>],
        options: &PatternOptions,
        memory_plan: &MemoryPlan,
    ) -> Result<Self> {
        Ok(Patterns {
            compiled: Arc::new(CompiledPatterns::compile(patterns, options, memory_plan)?),
            scratch_index: 0,
            token_cursor: MatchCursor::default(),
            chunk_cursor: ChunkCursor::default(),
        })
    }

    /// Calls `on_match` with the counted text of each match in `token`, which has no separator.
    ///
    /// The counted text is the group named `word` if the pattern has one, and else the whole
    /// match. It is never empty and never starts with a BOM.
    pub fn for_each_match(
        &mut self,
        token: &[u8],
        mut on_match: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        self.token_cursor.reset(token.len());
        while self.token_cursor.offset() < token.len() {
            let mut scratch = self.compiled.scratch_pool.lock_scratch(&mut self.scratch_index);
            let word = self.token_cursor.find_next_word(&self.compiled, &mut scratch, token);
            // `on_match` may wait for a thread that needs this scratch.
            drop(scratch);
            let Some(word) = word else { break };
            on_match(&token[word])?;
        }
        Ok(())
    }

    /// Returns the class, if there is one pattern and it is a greedy `class+`.
    pub fn as_repeated_class(&self) -> Option<RepeatedClass> {
        self.compiled.repeated_class
    }

    /// Whether [`Patterns::search_chunk`] is faster than a search of each token: it is if the
    /// regex engine has a required literal to prefilter with, other than a single lowercase letter
    /// at the start.
    pub fn can_search_chunks(&self) -> bool {
        !matches!(self.compiled.chunk_strategy, ChunkStrategy::AllTokens)
    }

    /// Appends to `matches` at most `MAX_BATCH` spans of counted text, in order, and advances
    /// `offset`, which is `text.len()` once there are no more.
    ///
    /// The spans are those that [`Patterns::for_each_match`] finds in the tokens of `text`, whose
    /// multibyte separators must be masked already. `offset` is either 0, or the value that the
    /// previous call left for the same `text`.
    pub fn search_chunk(&mut self, text: &[u8], offset: &mut usize, matches: &mut Vec<Span>) {
        let mut scratch = self.compiled.scratch_pool.lock_scratch(&mut self.scratch_index);
        self.chunk_cursor.search_batch(&self.compiled, &mut scratch, text, offset, matches);
    }
}
