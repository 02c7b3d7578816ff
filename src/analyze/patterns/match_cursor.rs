//! Iterates over the non-overlapping matches of all patterns in one haystack.

use std::cmp::Reverse;
use std::ops::Range;

use regex_automata::{Anchored, Input};

use super::compiled::{CompiledPattern, CompiledPatterns};
use super::counted_text::CountedText;
use super::rewrite::WORD_GROUP_INDEX;
use super::scratch::Scratch;
use super::union_dfa::{SearchAborted, UnionDfa};
use crate::record::strip_bom;

/// The union DFA restarts at each byte. To keep the time linear, it is abandoned for a haystack
/// after this many transitions per byte.
const UNION_DFA_STEPS_PER_BYTE: usize = 32;

/// A match of one pattern, as offsets in the haystack.
#[derive(Clone, Copy)]
struct Match {
    start: usize,
    end: usize,
    pattern_index: usize,
}

#[derive(Clone, Default)]
pub struct MatchCursor {
    /// Where the next search starts.
    offset: usize,
    remaining_union_dfa_steps: usize,
    /// The next match of each pattern. Empty until the patterns are searched separately.
    next_matches: Vec<Option<Match>>,
}

impl MatchCursor {
    /// Prepares to search a new haystack of `haystack_length` bytes.
    #[inline]
    pub fn reset(&mut self, haystack_length: usize) {
        self.offset = 0;
        self.remaining_union_dfa_steps = UNION_DFA_STEPS_PER_BYTE * haystack_length;
        self.next_matches.clear();
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.offset
    }

    /// Returns the range of the next counted text in `haystack`. It is never empty.
    #[inline]
    pub fn find_next_word(
        &mut self,
        compiled: &CompiledPatterns,
        scratch: &mut Scratch,
        haystack: &[u8],
    ) -> Option<Range<usize>> {
        let mut searcher = Searcher { patterns: &compiled.patterns, scratch, haystack };
        while self.offset < haystack.len() {
            let found = match compiled.patterns.len() {
                1 => searcher.find_non_empty_match(0, self.offset),
                _ => self.find_best_match(&mut searcher, compiled.union_dfa.as_ref()),
            }?;
            self.offset = found.end;
            if let Some(word) = searcher.find_counted_range(found) {
                let word_length = strip_bom(&haystack[word.clone()]).len();
                if word_length > 0 {
                    return Some(word.end - word_length..word.end);
                }
            }
        }
        None
    }

    /// Of the matches of all patterns, returns the one that starts first, and then the longest.
    /// If several are equal, the earliest pattern's wins.
    fn find_best_match(
        &mut self,
        searcher: &mut Searcher,
        union_dfa: Option<&UnionDfa>,
    ) -> Option<Match> {
        if self.next_matches.is_empty() {
            if let Some(union_dfa) = union_dfa
                && let Ok(found) = self.search_union_dfa(searcher, union_dfa)
            {
                return found;
            }
            for pattern_index in 0..searcher.patterns.len() {
                self.next_matches.push(searcher.find_non_empty_match(pattern_index, self.offset));
            }
        }
        for (pattern_index, next_match) in self.next_matches.iter_mut().enumerate() {
            if next_match.is_some_and(|found| found.start < self.offset) {
                *next_match = searcher.find_non_empty_match(pattern_index, self.offset);
            }
        }
        let next_matches = self.next_matches.iter().flatten().copied();
        next_matches.min_by_key(|found| (found.start, Reverse(found.end)))
    }

    fn search_union_dfa(
        &mut self,
        searcher: &mut Searcher,
        union_dfa: &UnionDfa,
    ) -> Result<Option<Match>, SearchAborted> {
        for start in self.offset..searcher.haystack.len() {
            let input = Input::new(searcher.haystack).range(start..).anchored(Anchored::Yes);
            let cache =
                searcher.scratch.union_dfa_cache.get_or_insert_with(|| union_dfa.create_cache());
            let longest =
                union_dfa.find_longest_match(cache, &input, &mut self.remaining_union_dfa_steps)?;
            if longest.end == start {
                continue;
            }
            let input = input.range(start..longest.end);
            let first_attempt = searcher.search(longest.pattern_index, &input);
            if first_attempt.is_some_and(|found| found.end == longest.end) {
                return Ok(first_attempt);
            }
            // That pattern prefers a shorter match, as `a|ab` does, so every pattern is tried.
            let best_match = (0..searcher.patterns.len())
                .filter_map(|pattern_index| searcher.search(pattern_index, &input))
                .min_by_key(|found| Reverse(found.end));
            if best_match.is_some_and(|found| found.end > start) {
                return Ok(best_match);
            }
        }
        Ok(None)
    }
}

/// Runs individual patterns on one haystack.
struct Searcher<'a> {
    patterns: &'a [CompiledPattern],
    scratch: &'a mut Scratch,
    haystack: &'a [u8],
}

impl Searcher<'_> {
    #[inline(always)]
    fn search(&mut self, pattern_index: usize, input: &Input) -> Option<Match> {
        let regex = &self.patterns[pattern_index].regex;
        let found = regex.search_with(self.scratch.get_regex_cache(pattern_index, regex), input)?;
        Some(Match { start: found.start(), end: found.end(), pattern_index })
    }

    #[inline(always)]
    fn find_non_empty_match(&mut self, pattern_index: usize, mut offset: usize) -> Option<Match> {
        while offset < self.haystack.len() {
            let found = self.search(pattern_index, &Input::new(self.haystack).range(offset..))?;
            if found.start < found.end {
                return Some(found);
            }
            offset = found.end + 1;
        }
        None
    }

    /// Returns the range of the group named `word`, or of the match if its pattern has no such
    /// group. Returns `None` if the group did not participate in the match.
    #[inline(always)]
    fn find_counted_range(&mut self, found: Match) -> Option<Range<usize>> {
        match &self.patterns[found.pattern_index].counted_text {
            CountedText::WholeMatch => Some(found.start..found.end),
            CountedText::BetweenAffixes(affixes) => {
                affixes.locate_group(self.haystack, found.start..found.end)
            }
            CountedText::CaptureGroup => self.search_word_group(found),
        }
    }

    fn search_word_group(&mut self, found: Match) -> Option<Range<usize>> {
        let regex = &self.patterns[found.pattern_index].regex;
        let input = Input::new(self.haystack).range(found.start..found.end).anchored(Anchored::Yes);
        let cache = self.scratch.get_regex_cache(found.pattern_index, regex);
        let mut slots = [None; 2 * (WORD_GROUP_INDEX + 1)];
        regex.search_slots_with(cache, &input, &mut slots)?;
        let [.., start, end] = slots;
        Some(start?.get()..end?.get())
    }
}
