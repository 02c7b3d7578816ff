//! Finds the listed phrases in a window of words.
//!
//! Each step is a loop over the whole window. The filter loops have no branch that depends on a
//! probe, and prefetching lets the cache misses of a large list overlap.

use std::num::NonZero;
use std::ops::Range;

use super::length_filter::{IS_PHRASE, IS_SUFFIX, LengthFilter};
use super::rolling_hash::PhraseLength;
use super::{MAX_PHRASE_WORDS, TermList};
use crate::key::{MAX_BATCH, Span};

/// More than the words of a window. A power of two, so that `% CAPACITY` replaces a bounds check.
const CAPACITY: usize = 2 * MAX_BATCH;

/// The words that share one [`BlockMasks`].
const BLOCK_WORDS: usize = 64;

/// From this many active words, probing all words of a block is faster than selecting them.
const MIN_DENSE_WORDS: u32 = 28;

/// Consecutive analyzed words: at most `MAX_BATCH + 99`.
pub struct WordWindow<'a> {
    /// The words, each followed by one space, and then padding.
    pub text: &'a [u8],
    /// Word `i` is `text[starts[i]..starts[i + 1] - 1]`.
    pub starts: &'a [u32],
    /// One for each word. Words with different ids form no phrase. Equal ids are consecutive.
    pub scope_ids: &'a [u32],
    /// The words before this index are context from the previous window.
    pub first_new: usize,
}

/// An occurrence of a listed phrase.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Match {
    /// The phrase in [`WordWindow::text`].
    pub span: Span,
    /// The index of its last word in the window.
    pub last_word: u32,
}

/// One thread's scratch space for the search.
pub struct TermMatcher {
    prefix_hashes: Box<PrefixHashes>,
    candidates: Box<[Candidate; CAPACITY]>,
    /// For the counting sort: the index of the next match that ends at each word.
    output_indexes: Box<[u32; CAPACITY]>,
    unsorted_matches: Vec<Match>,
}

/// The state of one block, with a bit for each word.
#[derive(Clone, Copy, Default)]
struct BlockMasks {
    /// The words at which a phrase of the next length, or a longer one, may end.
    active: u64,
    /// The words at which a phrase of the current length passed its filter.
    candidates: u64,
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Candidate {
    hash: u64,
    span: Span,
    last_word: u32,
}

impl Default for TermMatcher {
    fn default() -> Self {
        TermMatcher::new()
    }
}

impl TermMatcher {
    pub fn new() -> Self {
        TermMatcher {
            prefix_hashes: bytemuck::zeroed_box(),
            candidates: bytemuck::zeroed_box(),
            output_indexes: bytemuck::zeroed_box(),
            unsorted_matches: Vec::new(),
        }
    }

    /// Appends every match that ends at or after `window.first_new`, ordered by last word and
    /// then by length.
    pub fn find_matches(&mut self, list: &TermList, window: &WordWindow, matches: &mut Vec<Match>) {
        let word_count = window.scope_ids.len();
        assert!(word_count < CAPACITY, "a window of {word_count} words exceeds the capacity");
        self.prefix_hashes.hash_words(list, window);
        let first_match = matches.len();
        let mut blocks = [BlockMasks::default(); CAPACITY / BLOCK_WORDS];
        let blocks = &mut blocks[..word_count.div_ceil(BLOCK_WORDS)];
        for filter in &list.filters {
            if filter.starts_chain {
                activate_words(blocks, window.first_new..word_count);
            }
            self.apply_filter(filter, blocks);
            let candidate_count =
                self.collect_candidates(list, filter.phrase_length, blocks, window);
            confirm_candidates(list, &self.candidates[..candidate_count], window.text, matches);
        }
        self.sort_by_last_word(&mut matches[first_match..], word_count);
    }

    /// Finds the candidates for this filter's length, and keeps active only the words at which a
    /// longer phrase may end.
    #[inline(never)]
    fn apply_filter(&self, filter: &LengthFilter, blocks: &mut [BlockMasks]) {
        for (block_index, block) in blocks.iter_mut().enumerate() {
            let hash_phrase =
                self.prefix_hashes.get_block_hasher(filter.phrase_length, block_index);
            if filter.needs_prefetch() {
                let hash_next_phrase =
                    self.prefix_hashes.get_block_hasher(filter.phrase_length, block_index + 1);
                for bit in 0..BLOCK_WORDS {
                    filter.prefetch_block(hash_next_phrase(bit));
                }
            }
            let mut passed = BlockMasks::default();
            if block.active.count_ones() >= MIN_DENSE_WORDS {
                for bit in (0..BLOCK_WORDS).rev() {
                    let flags = filter.get_flags(hash_phrase(bit));
                    passed.candidates = 2 * passed.candidates + u64::from(flags & IS_PHRASE != 0);
                    passed.active = 2 * passed.active + u64::from(flags & IS_SUFFIX != 0);
                }
            } else {
                for bit in iter_set_bits(block.active) {
                    let flags = filter.get_flags(hash_phrase(bit));
                    passed.candidates |= u64::from(flags & IS_PHRASE != 0) << bit;
                    passed.active |= u64::from(flags & IS_SUFFIX != 0) << bit;
                }
            }
            block.candidates = passed.candidates & block.active;
            block.active &= passed.active;
        }
    }

    /// Stores the candidates that lie within one scope, and returns their number.
    #[inline(never)]
    fn collect_candidates(
        &mut self,
        list: &TermList,
        length: PhraseLength,
        blocks: &[BlockMasks],
        window: &WordWindow,
    ) -> usize {
        let scope_ids = window.scope_ids;
        let starts = &window.starts[..=scope_ids.len()];
        let candidates = &mut *self.candidates;
        let mut candidate_count = 0;
        for (block_index, block) in blocks.iter().enumerate() {
            let hash_phrase = self.prefix_hashes.get_block_hasher(length, block_index);
            for bit in iter_set_bits(block.candidates) {
                let last_word = BLOCK_WORDS * block_index + bit;
                let first_word = (last_word + 1).wrapping_sub(length.word_count);
                if scope_ids.get(first_word) != Some(&scope_ids[last_word]) {
                    continue;
                }
                let hash = hash_phrase(bit);
                list.phrases.prefetch_slot(hash);
                let span = [starts[first_word], starts[last_word + 1] - 1];
                candidates[candidate_count % CAPACITY] =
                    Candidate { hash, span, last_word: last_word as u32 };
                candidate_count += 1;
            }
        }
        candidate_count
    }

    /// A counting sort. It is stable, so the matches at one word stay ordered by length.
    #[inline(never)]
    fn sort_by_last_word(&mut self, matches: &mut [Match], word_count: usize) {
        if matches.is_sorted_by_key(|term_match| term_match.last_word) {
            return;
        }
        let output_indexes = &mut *self.output_indexes;
        output_indexes[..word_count].fill(0);
        for term_match in &*matches {
            output_indexes[term_match.last_word as usize % CAPACITY] += 1;
        }
        let mut match_count = 0;
        for output_index in &mut output_indexes[..word_count] {
            match_count += std::mem::replace(output_index, match_count);
        }
        self.unsorted_matches.clear();
        self.unsorted_matches.extend_from_slice(matches);
        for &term_match in &self.unsorted_matches {
            let output_index = &mut output_indexes[term_match.last_word as usize % CAPACITY];
            matches[*output_index as usize] = term_match;
            *output_index += 1;
        }
    }
}

#[inline(never)]
fn confirm_candidates(
    list: &TermList,
    candidates: &[Candidate],
    text: &[u8],
    matches: &mut Vec<Match>,
) {
    for &Candidate { hash, span, last_word } in candidates {
        if list.phrases.contains(hash, text, span) {
            matches.push(Match { span, last_word });
        }
    }
}

/// The rolling hash up to and including word `i` is at index `MAX_PHRASE_WORDS + i`. The zeros before
/// those, and the stale values after them, let a block be probed without a bounds check for each word.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct PrefixHashes([u64; MAX_PHRASE_WORDS + CAPACITY + BLOCK_WORDS]);

impl PrefixHashes {
    #[inline(never)]
    fn hash_words(&mut self, list: &TermList, window: &WordWindow) {
        let hasher = list.word_hasher;
        let text = window.text;
        let starts = &window.starts[..=window.scope_ids.len()];
        let mut hash = 0;
        for (&[start, next_start], prefix_hash) in
            starts.array_windows().zip(&mut self.0[MAX_PHRASE_WORDS..])
        {
            hash =
                hasher.append_word(hash, text, start as usize, (next_start - start - 1) as usize);
            *prefix_hash = hash;
        }
    }

    /// Returns a function from a word's index in the block to the hash of the phrase that ends there.
    #[inline(always)]
    fn get_block_hasher(&self, length: PhraseLength, block_index: usize) -> impl Fn(usize) -> u64 {
        let first_index = MAX_PHRASE_WORDS + BLOCK_WORDS * block_index;
        let hashes_before = &self.0[first_index - length.word_count..][..BLOCK_WORDS];
        let hashes_after = &self.0[first_index..][..BLOCK_WORDS];
        move |bit| length.hash_phrase(hashes_before[bit], hashes_after[bit])
    }
}

fn activate_words(blocks: &mut [BlockMasks], words: Range<usize>) {
    for (block_index, block) in blocks.iter_mut().enumerate() {
        let mask_from = |word: usize| {
            u64::MAX.unbounded_shl(word.saturating_sub(BLOCK_WORDS * block_index) as u32)
        };
        block.active = mask_from(words.start) & !mask_from(words.end);
    }
}

#[inline(always)]
fn iter_set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = NonZero::new(mask)?.trailing_zeros();
        mask &= mask - 1;
        Some(bit as usize)
    })
}
