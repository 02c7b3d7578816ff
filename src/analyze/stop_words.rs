//! The set of words that an analyzer drops.

use crate::memory::MemoryReservation;

type WordSet = foldhash::HashSet<Box<[u8]>>;

#[derive(Default)]
pub struct StopWords {
    /// The words of `--stop-words` files.
    pub(super) case_sensitive: WordSet,
    /// The words of built-in lists, lowercased.
    pub(super) any_case: WordSet,
    pub(super) _reservation: Option<MemoryReservation>,
}

impl StopWords {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.case_sensitive.is_empty() && self.any_case.is_empty()
    }

    /// Whether the result of [`StopWords::contains`] depends on `lowercase_word`.
    #[inline]
    pub fn needs_lowercase(&self) -> bool {
        !self.any_case.is_empty()
    }

    #[inline]
    pub fn contains(&self, word: &[u8], lowercase_word: &[u8]) -> bool {
        !self.is_empty()
            && (self.case_sensitive.contains(word) || self.any_case.contains(lowercase_word))
    }
}
