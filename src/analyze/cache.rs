//! An analyzer with a direct-mapped cache of its results, for tokens that must stay in order.

use std::hash::BuildHasher;

use anyhow::Result;
use bytemuck::{Pod, Zeroable};

use super::analyzer::{Analyzer, FinalWordTest};
use super::token_stream::{ScanPlan, TokenBatch};
use crate::key::{Key, Word};
use crate::memory::allocator::prefetch;

const PAYLOAD_BYTES: usize = 48;
/// More words than a cache entry can hold.
pub const MAX_CACHED_WORDS: usize = PAYLOAD_BYTES / 4;

/// A token and its words, in one cache line.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Entry {
    key: Key,
    /// The token's length, the bytes of it that the key lacks, and then its [`EncodedWords`].
    payload: [u8; PAYLOAD_BYTES],
}

#[derive(Clone, Copy)]
struct Lookup {
    key: Key,
    entry_index: u32,
}

/// Words, each after four bytes for its length. A length of 0 ends them.
pub struct EncodedWords<'a> {
    bytes: &'a [u8],
}

/// A word, followed by bytes that make a copy of fixed width possible.
pub struct PaddedWord<'a> {
    pub bytes: &'a [u8],
    pub len: usize,
}

impl EncodedWords<'_> {
    pub fn remaining_bytes(&self) -> usize {
        self.bytes.len()
    }
}

impl<'a> Iterator for EncodedWords<'a> {
    type Item = PaddedWord<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<PaddedWord<'a>> {
        let (len, bytes) = self.bytes.split_first_chunk().filter(|(len, _)| **len != [0; 4])?;
        let len = u32::from_ne_bytes(*len) as usize;
        self.bytes = &bytes[len..];
        Some(PaddedWord { bytes, len })
    }
}

pub struct AnalyzerCache {
    analyzer: Analyzer,
    final_word_test: FinalWordTest,
    entries: Vec<Entry>,
    hasher: foldhash::fast::RandomState,
    /// One for each unresolved token of the batch.
    lookups: Vec<Lookup>,
    /// The result of the last miss, laid out as an entry's payload.
    last_result: Vec<u8>,
}

impl AnalyzerCache {
    /// `size` is in bytes, and must be a power of two.
    pub fn new(plan: &ScanPlan, size: usize) -> Self {
        let size = if plan.token_analyzer.is_identity() { 0 } else { size };
        AnalyzerCache {
            analyzer: plan.token_analyzer.clone(),
            final_word_test: plan.final_word_test.clone(),
            entries: bytemuck::zeroed_vec((size / size_of::<Entry>()).max(1)),
            hasher: Default::default(),
            lookups: Vec::new(),
            last_result: Vec::new(),
        }
    }

    /// Prefetches the entries of all unresolved tokens, so that the CPU's cache misses overlap.
    pub fn start_batch(&mut self, text: &[u8], tokens: TokenBatch) {
        self.lookups.clear();
        self.lookups.extend(tokens.unresolved_indexes.iter().map(|&index| {
            let [start, end] = tokens.spans[usize::from(index)];
            let key = Key::from_text(text, start as usize, (end - start) as usize);
            let hash =
                self.hasher.hash_one(bytemuck::cast::<_, u128>(key) ^ u128::from(end - start));
            let entry_index = hash as usize & (self.entries.len() - 1);
            prefetch(&self.entries, entry_index);
            Lookup { key, entry_index: entry_index as u32 }
        }));
    }

    /// Returns the words of `token`, which has this index among the batch's unresolved tokens.
    #[inline(always)]
    pub fn get_words(&mut self, unresolved_index: usize, token: &[u8]) -> Result<EncodedWords<'_>> {
        let Lookup { key, entry_index } = self.lookups[unresolved_index];
        let entry_index = entry_index as usize;
        let suffix = get_key_suffix(token);
        let Entry { key: cached_key, payload: [cached_len, rest @ ..] } =
            &self.entries[entry_index];
        let is_hit = *cached_key == key
            && (!key.is_long()
                || (usize::from(*cached_len) == token.len() && rest.starts_with(suffix)));
        let bytes = if is_hit {
            &self.entries[entry_index].payload[1 + suffix.len()..]
        } else {
            self.analyze_and_insert(entry_index, key, token)?
        };
        Ok(EncodedWords { bytes })
    }

    /// Continues the words of the last token, which were too many to be cached.
    pub fn resume_words(&self, remaining_bytes: usize) -> EncodedWords<'_> {
        EncodedWords { bytes: &self.last_result[self.last_result.len() - remaining_bytes..] }
    }

    /// Frees the memory that an oversized token took.
    pub fn shrink(&mut self) {
        self.last_result = Vec::new();
    }

    #[inline(never)]
    fn analyze_and_insert(&mut self, entry_index: usize, key: Key, token: &[u8]) -> Result<&[u8]> {
        // Most rare tokens are their own word, which their key holds.
        if !key.is_long() && self.final_word_test.is_final(Word { key, long: token }) {
            let entry = &mut self.entries[entry_index];
            *entry = Entry { key, payload: [0; PAYLOAD_BYTES] };
            entry.payload[1] = token.len() as u8;
            entry.payload[5..21].copy_from_slice(bytemuck::bytes_of(&key));
            entry.payload[20] = 0;
            return Ok(&entry.payload[1..]);
        }

        let suffix = Some(get_key_suffix(token)).filter(|suffix| suffix.len() < PAYLOAD_BYTES);
        let result = &mut self.last_result;
        result.clear();
        result.push(token.len() as u8);
        result.extend(suffix.unwrap_or_default());
        let words_start = result.len();
        self.analyzer.analyze_token(token, |word| {
            result.extend_from_slice(&(word.len() as u32).to_ne_bytes());
            result.extend_from_slice(word);
            Ok(())
        })?;
        let is_cacheable = suffix.is_some() && result.len() <= PAYLOAD_BYTES;
        result.extend_from_slice(&[0; PAYLOAD_BYTES]);
        if is_cacheable {
            self.entries[entry_index] = Entry { key, payload: result[..PAYLOAD_BYTES].try_into()? };
        }
        Ok(&result[words_start..])
    }
}

/// The bytes of `token` that its key does not hold.
#[inline(always)]
fn get_key_suffix(token: &[u8]) -> &[u8] {
    &token[token.len().min(Key::INLINE_LEN)..]
}
