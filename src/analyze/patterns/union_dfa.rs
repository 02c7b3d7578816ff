//! One lazy DFA for many patterns. It finds where a match starts, and which regex to run there.

use anyhow::Result;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::NFA;
use regex_automata::{Input, MatchKind};

/// The cache capacity beyond the minimum that the NFA requires.
const EXTRA_CACHE_BYTES: usize = 2 << 20;

pub struct UnionDfa {
    dfa: DFA,
}

/// The step budget is exhausted, or `\b` is next to a non-ASCII byte.
pub struct SearchAborted;

pub struct LongestMatch {
    /// The start of the input if there is no non-empty match.
    pub end: usize,
    /// The first of the patterns that can match up to `end`.
    pub pattern_index: usize,
}

impl UnionDfa {
    pub fn build(nfa: NFA) -> Result<Self> {
        let config = DFA::config().match_kind(MatchKind::All).unicode_word_boundary(true);
        let cache_capacity = config.get_minimum_cache_capacity(&nfa)? + EXTRA_CACHE_BYTES;
        let config = config.cache_capacity(cache_capacity);
        Ok(UnionDfa { dfa: DFA::builder().configure(config).build_from_nfa(nfa)? })
    }

    pub fn cache_capacity(&self) -> usize {
        self.dfa.get_config().get_cache_capacity()
    }

    pub fn create_cache(&self) -> Cache {
        self.dfa.create_cache()
    }

    /// Finds the longest match that any pattern can have at the start of the anchored `input`.
    /// Each transition decrements `remaining_steps`.
    #[inline]
    pub fn find_longest_match(
        &self,
        cache: &mut Cache,
        input: &Input,
        remaining_steps: &mut usize,
    ) -> Result<LongestMatch, SearchAborted> {
        let mut state = self.dfa.start_state_forward(cache, input).map_err(|_| SearchAborted)?;
        let mut longest = LongestMatch { end: input.start(), pattern_index: 0 };
        for offset in input.start()..=input.end() {
            *remaining_steps = remaining_steps.checked_sub(1).ok_or(SearchAborted)?;
            let transition = match input.haystack().get(offset) {
                Some(&byte) => self.dfa.next_state(cache, state, byte),
                None => self.dfa.next_eoi_state(cache, state),
            };
            state = transition.map_err(|_| SearchAborted)?;
            // The DFA enters a match state one byte after the end of the match.
            if state.is_match() {
                let pattern_index = self.dfa.match_pattern(cache, state, 0).as_usize();
                longest = LongestMatch { end: offset, pattern_index };
            } else if state.is_dead() {
                break;
            } else if state.is_quit() {
                return Err(SearchAborted);
            }
        }
        Ok(longest)
    }
}
