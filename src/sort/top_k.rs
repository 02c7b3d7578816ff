//! Tracks the k highest counts, whose minimum is a threshold for the top k.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The largest k for which each thread keeps a heap. A larger top k is selected by sorting alone.
pub const MAX_HEAP_LEN: u64 = 1 << 16;

pub struct TopKHeap {
    k: usize,
    /// A min-heap of at most `k` counts.
    counts: BinaryHeap<Reverse<u64>>,
}

impl TopKHeap {
    pub fn new(k: usize) -> Self {
        TopKHeap { k, counts: BinaryHeap::new() }
    }

    /// Adds `count`. Returns false if k earlier counts were at least as high.
    #[inline(always)]
    pub fn push(&mut self, count: u64) -> bool {
        if self.counts.len() < self.k {
            self.counts.push(Reverse(count));
            return true;
        }
        match self.counts.peek_mut() {
            Some(mut minimum) if minimum.0 < count => {
                *minimum = Reverse(count);
                true
            }
            _ => false,
        }
    }

    /// Adds the counts of another thread's heap.
    pub fn merge(&mut self, other: TopKHeap) {
        for Reverse(count) in other.counts {
            self.push(count);
        }
    }

    pub fn clear(&mut self) {
        self.counts.clear();
    }

    /// Returns the k-th highest count, or 0 if there are fewer than k counts.
    pub fn threshold(&self) -> u64 {
        match self.counts.peek() {
            Some(&Reverse(minimum)) if self.counts.len() == self.k => minimum,
            _ => 0,
        }
    }
}
