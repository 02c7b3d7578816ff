//! What a job has counted, for `--stats` and Hadoop's counters.

use std::ops::AddAssign;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct JobStats {
    /// Words or n-grams, including those that were pruned. In a reducer, the sum of the counts.
    pub word_count: u128,
    /// The documents of `--once-per`.
    pub document_count: u64,
    /// Whether the input had any byte that is not a separator.
    pub has_tokens: bool,
    /// `None` in a mapper. Too low if `pruned_pass_count` is not 0.
    pub distinct_count: Option<u64>,
    /// How many passes went through a bucket filter.
    pub pruned_pass_count: usize,
    pub spilled_bytes: u64,
}

/// Adds what another worker, or another part of the same pass, has counted.
impl AddAssign for JobStats {
    fn add_assign(&mut self, other: JobStats) {
        self.word_count += other.word_count;
        self.document_count += other.document_count;
        self.has_tokens |= other.has_tokens;
    }
}
