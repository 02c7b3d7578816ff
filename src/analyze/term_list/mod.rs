//! `--only`: a set of phrases, and the search for them in a sequence of words.
//!
//! A rolling hash over the words gives the hash of any phrase in constant time. At each word, the
//! matcher tries the listed phrase lengths from the shortest up. For each length, a [`LengthFilter`]
//! tells whether the last words may be a listed phrase, and whether they may end a longer one, so
//! most words are rejected after one or two probes. The [`PhraseTable`] then confirms each candidate.

mod builder;
mod length_filter;
mod matcher;
mod phrase_table;
mod rolling_hash;
#[cfg(test)]
mod tests;

pub use builder::TermListBuilder;
use length_filter::LengthFilter;
pub use matcher::{Match, TermMatcher, WordWindow};
use phrase_table::PhraseTable;
use rolling_hash::WordHasher;

use crate::memory::MemoryReservation;

/// The maximum number of words in a phrase.
const MAX_PHRASE_WORDS: usize = 100;

pub struct TermList {
    word_hasher: WordHasher,
    /// One for each listed phrase length, in ascending order.
    filters: Vec<LengthFilter>,
    phrases: PhraseTable,
    _reservation: MemoryReservation,
}

impl TermList {
    pub fn is_empty(&self) -> bool {
        self.filters.is_empty()
    }

    /// The number of words in the longest phrase: at most 100, and 1 for an empty list.
    pub fn max_phrase_words(&self) -> usize {
        self.filters.last().map_or(1, |filter| filter.phrase_length.word_count)
    }
}
