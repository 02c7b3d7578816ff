//! Word segmentation of Chinese and Japanese: the minimum-cost path through a lattice of words
//! (the Viterbi algorithm).
//!
//! Besides the dictionary's words, a maximal run of katakana is a word. Its cost and the
//! tie-breaking are those of ICU4C, so the words are those that browsers find.

use super::class::{Class, Kind};
use super::dictionary::{MAX_WORD_CHARACTERS, for_each_prefix_word, prefetch_entries};

/// The costs of runs of 1 to 8 katakana. Longer runs are split by the dictionary alone.
const KATAKANA_COSTS: [u64; 8] = [984, 408, 240, 204, 252, 300, 372, 480];
const BYTES_PER_KATAKANA: usize = 3;

/// More than the bytes of any word.
const RING_BUFFER_LENGTH: usize = (4 * MAX_WORD_CHARACTERS + 1).next_power_of_two();

/// A segmentation of a prefix of the text: its cost, and in the low byte the length of its last
/// word. The minimum is the best. The length is inverted, so that a longer word wins a tie.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct LatticePath(u64);

impl LatticePath {
    const UNREACHED: LatticePath = LatticePath(u64::MAX);

    #[inline(always)]
    fn new(cost: u64, last_word_length: usize) -> Self {
        LatticePath(cost << 8 | u64::from(!(last_word_length as u8)))
    }

    fn cost(self) -> u64 {
        self.0 >> 8
    }

    fn last_word_length(self) -> u8 {
        !(self.0 as u8)
    }
}

#[derive(Clone)]
pub struct CjkSegmenter {
    /// A ring buffer of the best known path to each offset ahead of the current one. All are
    /// `UNREACHED` between calls.
    best_paths: [LatticePath; RING_BUFFER_LENGTH],
    /// Indexed by offset. The forward pass stores the length of the word that ends there, and
    /// backtracking replaces it with the length of the word that starts there.
    word_lengths: Vec<u8>,
}

impl Default for CjkSegmenter {
    fn default() -> Self {
        CjkSegmenter {
            best_paths: [LatticePath::UNREACHED; RING_BUFFER_LENGTH],
            word_lengths: Vec::new(),
        }
    }
}

impl CjkSegmenter {
    /// Returns the end offset of each word of `text`.
    #[inline]
    pub fn find_word_ends(&mut self, text: &str) -> impl Iterator<Item = usize> {
        self.run_forward_pass(text);
        self.backtrack_best_path(text.len());
        let find_next_end = |&offset: &usize| {
            if offset == text.len() {
                return None;
            }
            Some(offset + usize::from(self.word_lengths[offset]))
        };
        // A mark stays in the word of its base character.
        std::iter::successors(find_next_end(&0), find_next_end)
            .filter(|&end| !text[end..].starts_with(|c| Class::of(c).kind() == Kind::Mark))
    }

    fn run_forward_pass(&mut self, text: &str) {
        let CjkSegmenter { best_paths, word_lengths } = self;
        word_lengths.resize(text.len() + 1, 0);
        // Frees the memory of an earlier, much longer text.
        word_lengths.shrink_to(2 * text.len().max(1 << 16));
        prefetch_entries(text);
        let mut prefix_cost = 0;
        let mut is_after_katakana = false;
        for (offset, character) in text.char_indices() {
            let mut relax_edge = |length: usize, cost: u64| {
                let best_path = &mut best_paths[(offset + length) % RING_BUFFER_LENGTH];
                *best_path = LatticePath::new(prefix_cost + cost, length).min(*best_path);
            };
            for_each_prefix_word(&text[offset..], |length, cost| relax_edge(length, cost.into()));
            if is_katakana(character) && !is_after_katakana {
                let katakana_count = count_leading_katakana(text[offset..].chars());
                if let Some(&cost) = KATAKANA_COSTS.get(katakana_count - 1) {
                    relax_edge(katakana_count * BYTES_PER_KATAKANA, cost);
                }
            }
            is_after_katakana = is_katakana(character);

            // Every word that ends with this character has been considered.
            let end = offset + character.len_utf8();
            let best_path = std::mem::replace(
                &mut best_paths[end % RING_BUFFER_LENGTH],
                LatticePath::UNREACHED,
            );
            prefix_cost = best_path.cost();
            word_lengths[end] = best_path.last_word_length();
        }
    }

    #[inline]
    fn backtrack_best_path(&mut self, text_length: usize) {
        let mut offset = text_length;
        let mut word_length = 0;
        loop {
            word_length = std::mem::replace(&mut self.word_lengths[offset], word_length);
            if offset == 0 {
                break;
            }
            offset -= usize::from(word_length);
        }
    }
}

/// Whether no candidate word spans `offset`. Every path then has a boundary there, and the two
/// sides can be segmented independently. `text` must extend more than `MAX_WORD_CHARACTERS` on
/// both sides of `offset`.
pub fn is_boundary_of_all_paths(text: &str, offset: usize) -> bool {
    let (before, after) = text.split_at(offset);
    // A short run of katakana is a word, so the split must neither create nor change one.
    let shorter_katakana_count =
        count_leading_katakana(before.chars().rev()).min(count_leading_katakana(after.chars()));
    let mut is_spanned = (1..=KATAKANA_COSTS.len()).contains(&shorter_katakana_count);
    for (start, _) in before.char_indices().rev().take(MAX_WORD_CHARACTERS) {
        for_each_prefix_word(&text[start..], |length, _| is_spanned |= start + length > offset);
    }
    !is_spanned
}

#[inline]
fn count_leading_katakana(characters: impl Iterator<Item = char>) -> usize {
    characters.take_while(|&character| is_katakana(character)).count()
}

fn is_katakana(character: char) -> bool {
    matches!(character, 'ァ'..='ヺ' | 'ー'..='ヾ')
}
