//! From a window of words to the keys that end in it: n-grams, or the matches of a term list.

use std::ops::RangeInclusive;

use anyhow::Result;

use super::term_list::{Match, TermList, TermMatcher, WordWindow};
use crate::key::{MAX_BATCH, MAX_WORD_BYTES, Span, word_too_long_error};

/// About the most bytes that the keys of one batch have together.
pub const MAX_BATCH_BYTES: usize = 128 << 10;

/// Up to `MAX_BATCH` keys to be counted. Those of one length are in input order.
#[derive(Clone, Copy)]
pub struct KeyBatch<'a> {
    pub text: &'a [u8],
    pub spans: &'a [Span],
    /// For each key, the span in the chunk of the token that it ends in.
    pub sources: &'a [Span],
}

pub enum PhraseSelector<'a> {
    Ngrams(RangeInclusive<usize>),
    Terms(&'a TermList, TermMatcher, Vec<Match>),
}

pub struct PhraseBuilder<'a> {
    selector: PhraseSelector<'a>,
    max_phrase_words: usize,
    /// These two are longer than `phrase_count`.
    spans: Vec<Span>,
    sources: Vec<Span>,
    phrase_count: usize,
    returned_count: usize,
    /// The first word of the window at which phrases are yet to end.
    next_word: usize,
    /// Whether n-grams of different lengths must be interleaved in input order.
    is_ordered: bool,
    /// If they are not: how many lengths have been built for the window.
    built_length_count: usize,
}

impl<'a> PhraseBuilder<'a> {
    pub fn new(selector: PhraseSelector<'a>, max_phrase_words: usize, is_ordered: bool) -> Self {
        PhraseBuilder {
            selector,
            max_phrase_words,
            spans: vec![[0; 2]; MAX_BATCH],
            sources: vec![[0; 2]; MAX_BATCH],
            phrase_count: 0,
            returned_count: 0,
            next_word: 0,
            is_ordered,
            built_length_count: 0,
        }
    }

    pub fn start_window(&mut self, window: &WordWindow) {
        self.next_word = window.first_new;
        self.built_length_count = 0;
    }

    /// Returns the next phrases of `window`: if `is_ordered`, by their last word and then by length.
    /// `word_sources` has an element for each word of the window.
    pub fn next_batch<'b>(
        &'b mut self,
        window: &WordWindow<'b>,
        word_sources: &[Span],
    ) -> Result<Option<KeyBatch<'b>>> {
        while self.returned_count == self.phrase_count {
            if self.next_word == window.scope_ids.len() {
                return Ok(None);
            }
            self.returned_count = 0;
            self.build_phrases(window, word_sources);
        }

        let first = self.returned_count;
        let spans = &self.spans[first..self.phrase_count.min(first + MAX_BATCH)];
        // A byte is in at most as many phrases of one length as those have words.
        let window_bytes = window.starts[window.scope_ids.len()] as usize;
        let may_be_large = window_bytes * self.max_phrase_words > MAX_BATCH_BYTES;
        let len = if may_be_large { count_spans_within_limit(spans)? } else { spans.len() };
        self.returned_count += len;
        Ok(Some(KeyBatch {
            text: window.text,
            spans: &spans[..len],
            sources: &self.sources[first..first + len],
        }))
    }

    #[inline(never)]
    fn build_phrases(&mut self, window: &WordWindow, word_sources: &[Span]) {
        let WordWindow { starts, scope_ids, .. } = *window;
        let word_count = scope_ids.len();
        let mut count = 0;
        match &mut self.selector {
            PhraseSelector::Ngrams(lengths)
                if lengths.start() == lengths.end() || !self.is_ordered =>
            {
                let length = lengths.start() + self.built_length_count;
                // No branch depends on the text: an n-gram across two scopes is overwritten.
                let spans: &mut [Span; MAX_BATCH] =
                    self.spans.first_chunk_mut().expect("allocated in new");
                let sources: &mut [Span; MAX_BATCH] =
                    self.sources.first_chunk_mut().expect("allocated in new");
                let last_word = self.next_word.max(length - 1).min(word_count);
                let first_word = (last_word + 1).saturating_sub(length);
                let firsts = starts[first_word..].iter().zip(&scope_ids[first_word..]);
                let lasts = starts[last_word + 1..].iter().zip(&scope_ids[last_word..]);
                for (((&start, first_id), (&next_start, last_id)), &source) in
                    firsts.zip(lasts).zip(&word_sources[last_word..])
                {
                    spans[count % MAX_BATCH] = [start, next_start - 1];
                    sources[count % MAX_BATCH] = source;
                    count += usize::from(first_id == last_id);
                }
                self.built_length_count += 1;
                if length == *lengths.end() {
                    self.next_word = word_count;
                }
            }
            PhraseSelector::Ngrams(lengths) => {
                let end_word = word_count.min(self.next_word + MAX_BATCH / lengths.clone().count());
                for last_word in self.next_word..end_word {
                    for length in *lengths.start()..(last_word + 2).min(lengths.end() + 1) {
                        let first_word = last_word + 1 - length;
                        self.spans[count] = [starts[first_word], starts[last_word + 1] - 1];
                        self.sources[count] = word_sources[last_word];
                        count += usize::from(scope_ids[first_word] == scope_ids[last_word]);
                    }
                }
                self.next_word = end_word;
            }
            PhraseSelector::Terms(term_list, matcher, matches) => {
                matches.clear();
                matcher.find_matches(term_list, window, matches);
                self.spans.clear();
                self.spans.extend(matches.iter().map(|found| found.span));
                self.sources.clear();
                self.sources
                    .extend(matches.iter().map(|found| word_sources[found.last_word as usize]));
                count = matches.len();
                self.next_word = word_count;
            }
        }
        self.phrase_count = count;
    }
}

/// Returns how many of `spans` fit `MAX_BATCH_BYTES`, and at least one.
pub(super) fn count_spans_within_limit(spans: &[Span]) -> Result<usize> {
    let mut total_bytes = 0;
    for (index, &[start, end]) in spans.iter().enumerate() {
        total_bytes += (end - start) as usize;
        if total_bytes > MAX_BATCH_BYTES {
            if index == 0 && total_bytes > MAX_WORD_BYTES {
                return Err(word_too_long_error());
            }
            return Ok(index.max(1));
        }
    }
    Ok(spans.len())
}
