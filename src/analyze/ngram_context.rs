//! Phrases that start in one worker's chunk and end in another's.
//!
//! In a plain file, a worker finds the words before its split by reading them again. In a stream,
//! a worker first analyzes the last words of its chunk and publishes them for the
//! next chunk. Then it takes those that were published for its own. So no worker waits for long.

use std::collections::HashMap;
use std::sync::{Condvar, Mutex};

use anyhow::Result;

use super::analyzer::Analyzer;
use super::separators::Separators;
use crate::input::{Chunk, Context};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ChunkId {
    file_index: usize,
    index_in_file: u64,
}

#[derive(Default)]
pub struct NgramContextExchange {
    contexts: Mutex<HashMap<ChunkId, Context>>,
    published: Condvar,
}

impl NgramContextExchange {
    /// Returns the `context_len` words before `chunk`, or as many as its file has.
    pub fn exchange(
        &self,
        chunk: &Chunk,
        context_len: usize,
        separators: &Separators,
        analyzer: &mut Analyzer,
    ) -> Result<Context> {
        let id = ChunkId { file_index: chunk.file_index, index_in_file: chunk.index_in_file };
        let next_id = ChunkId { index_in_file: id.index_in_file + 1, ..id };
        if chunk.is_last {
            return Ok(self.take_context(id));
        }
        let last_words = find_last_words(chunk.text, context_len, separators, analyzer)?;
        if last_words.len() == context_len {
            self.publish_context(next_id, last_words);
            return Ok(self.take_context(id));
        }
        // The chunk has too few words, so its own context supplies the rest.
        let context = self.take_context(id);
        let excess_count = (context.len() + last_words.len()).saturating_sub(context_len);
        let next_context = context.iter().cloned().chain(last_words).skip(excess_count);
        self.publish_context(next_id, next_context.collect());
        Ok(context)
    }

    fn publish_context(&self, id: ChunkId, context: Context) {
        self.contexts.lock().unwrap().insert(id, context);
        self.published.notify_all();
    }

    fn take_context(&self, id: ChunkId) -> Context {
        if id.index_in_file == 0 {
            return Context::new();
        }
        let contexts = self.contexts.lock().unwrap();
        let mut contexts =
            self.published.wait_while(contexts, |contexts| !contexts.contains_key(&id)).unwrap();
        contexts.remove(&id).unwrap_or_default()
    }
}

/// Returns the last `word_count` words of `text`, if its second half has that many. `text` may start
/// within a word or a character, and has not been through [`Separators::mask_multibyte_separators`].
pub fn find_split_context(
    text: &[u8],
    word_count: usize,
    separators: &Separators,
    analyzer: &mut Analyzer,
) -> Option<Context> {
    let start = separators.find_last_boundary(&text[..text.len() / 2])?;
    let mut text = text[start..].to_vec();
    separators.mask_multibyte_separators(&mut text);
    // An error is reported by the worker that counts this text.
    let words = find_last_words(&text, word_count, separators, analyzer).ok()?;
    (words.len() == word_count).then_some(words)
}

/// Analyzes ever longer suffixes of `text`, until one has `word_count` words.
fn find_last_words(
    text: &[u8],
    word_count: usize,
    separators: &Separators,
    analyzer: &mut Analyzer,
) -> Result<Context> {
    let mut min_suffix_len = 16 * word_count;
    loop {
        min_suffix_len *= 4;
        let search_start = text.len().saturating_sub(2 * min_suffix_len);
        let search_end = text.len().saturating_sub(min_suffix_len);
        let suffix = if search_start == 0 {
            text
        } else if let Some(boundary) =
            separators.find_last_boundary(&text[search_start..search_end])
        {
            &text[search_start + boundary..]
        } else {
            continue;
        };
        let mut words = Context::new();
        for token in separators.split_tokens(suffix) {
            analyzer.analyze_token(token, |word| {
                if words.len() == word_count {
                    words.pop_front();
                }
                words.push_back(word.into());
                Ok(())
            })?;
        }
        if words.len() == word_count || search_start == 0 {
            return Ok(words);
        }
    }
}
