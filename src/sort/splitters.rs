//! Finds the range partition of a record by searching the splitters.
//!
//! A branchless binary search on the first digit decides for most words. Splitters that share a
//! first digit, as URLs and grouped keys do, form a radix tree of further digits.

use std::ops::Range;

use super::order::{Digit, DigitKind, Order};
use crate::record::Record;

/// The number of searches that are interleaved to hide their latency.
pub const SEARCH_BATCH_LEN: usize = 8;

/// Splitters that tie beyond this depth of the tree are searched by comparisons.
const MAX_TREE_DEPTH: usize = 8;

pub struct Splitters<'a> {
    order: Order,
    /// The first record of each partition except the first.
    records: Vec<Record<'a>>,
    /// The first digit of each record, padded with `u64::MAX` to a larger power of two.
    first_digits: Vec<u64>,
    /// For each record that is the first with its first digit, the tree of all with that digit.
    trees: Vec<Option<Box<TreeNode>>>,
}

/// A range of splitters that the digits of its ancestors do not distinguish.
struct TreeNode {
    range: Range<usize>,
    digit: Digit,
    /// The distinct values of `digit` in the range, ascending. Empty in a leaf.
    digit_values: Vec<u64>,
    /// One node for each digit value.
    children: Vec<TreeNode>,
}

impl TreeNode {
    fn build(order: Order, splitters: &[Record], range: Range<usize>, depth: usize) -> Self {
        let records = &splitters[range.clone()];
        let first = &records[0];
        let last = &records[records.len() - 1];
        let digit = order.select_digit(first, last);
        let mut start = range.start;
        let mut node = TreeNode { range, digit, digit_values: Vec::new(), children: Vec::new() };
        if depth < MAX_TREE_DEPTH && digit.extract(first) != digit.extract(last) {
            for tied in records.chunk_by(|left, right| digit.extract(left) == digit.extract(right))
            {
                let end = start + tied.len();
                node.digit_values.push(digit.extract(&tied[0]));
                node.children.push(TreeNode::build(order, splitters, start..end, depth + 1));
                start = end;
            }
        }
        node
    }
}

impl<'a> Splitters<'a> {
    /// `records` must be sorted in `order`.
    pub fn new(order: Order, records: Vec<Record<'a>>) -> Self {
        let mut first_digits: Vec<_> =
            records.iter().map(|record| order.get_first_digit().extract(record)).collect();
        let mut trees = Vec::new();
        for tied in first_digits.chunk_by(|left, right| left == right) {
            let range = trees.len()..trees.len() + tied.len();
            trees.push(Some(Box::new(TreeNode::build(order, &records, range.clone(), 0))));
            trees.resize_with(range.end, || None);
        }
        first_digits.resize((records.len() + 1).next_power_of_two(), u64::MAX);
        Splitters { order, records, first_digits, trees }
    }

    pub fn records(&self) -> &[Record<'a>] {
        &self.records
    }

    pub fn partition_count(&self) -> usize {
        self.records.len() + 1
    }

    /// Returns the partition of `get_record(index)` for each index in a batch.
    #[inline(always)]
    pub fn find_partitions<'r>(
        &self,
        get_record: impl Fn(usize) -> Record<'r>,
    ) -> [usize; SEARCH_BATCH_LEN] {
        let first_digit = self.order.get_first_digit();
        let mut digits = [0; SEARCH_BATCH_LEN];
        for (index, digit) in digits.iter_mut().enumerate() {
            *digit = first_digit.extract(&get_record(index));
        }
        // The assertion and the mask let the compiler remove the bounds checks.
        assert!(!self.first_digits.is_empty());
        let mask = self.first_digits.len() - 1;
        let mut partitions = [0; SEARCH_BATCH_LEN];
        let mut step = self.first_digits.len() / 2;
        while step > 0 {
            for (partition, &digit) in partitions.iter_mut().zip(&digits) {
                let is_greater = digit > self.first_digits[(*partition + step - 1) & mask];
                *partition =
                    std::hint::select_unpredictable(is_greater, *partition + step, *partition);
            }
            step /= 2;
        }
        for (index, partition) in partitions.iter_mut().enumerate() {
            if self.first_digits[*partition & mask] == digits[index] {
                *partition = self.search_tree(*partition, &get_record(index));
            }
        }
        partitions
    }

    /// Returns the partition of `record`, whose first digit equals `first_digits[index]`.
    #[inline(never)]
    fn search_tree(&self, index: usize, record: &Record) -> usize {
        let Some(mut node) = self.trees.get(index).and_then(Option::as_deref) else { return index };
        while !node.children.is_empty() && self.is_digit_valid(node, record) {
            let value = node.digit.extract(record);
            let child_index = node.digit_values.partition_point(|&other| other < value);
            let Some(child) = node.children.get(child_index) else { return node.range.end };
            if node.digit_values[child_index] != value {
                return child.range.start;
            }
            node = child;
        }
        let splitters = &self.records[node.range.clone()];
        node.range.start
            + splitters.partition_point(|splitter| self.order.compare(splitter, record).is_le())
    }

    /// Returns true if `record` equals the splitters of `node` in all that its digit skips.
    #[inline(always)]
    fn is_digit_valid(&self, node: &TreeNode, record: &Record) -> bool {
        let splitter = &self.records[node.range.start];
        let skips_count = self.order != Order::Word && node.digit.kind == DigitKind::Bytes;
        (!skips_count || record.count == splitter.count)
            && record.word.bytes().starts_with(&splitter.word.bytes()[..node.digit.offset])
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::key::Word;

    proptest! {
        #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_search_agrees_with_comparisons(
            rows in vec(("(p{9}[ab\0]?){0,2}\t(w{9}[ab\0]?){0,2}", select(vec![1, 1, 2, 0xffff, 1 << 40])), 1..300),
            order in select(vec![Order::Word, Order::Count, Order::GroupThenCount]),
        ) {
            let records: Vec<_> =
                rows.iter().map(|(key, count)| Record { word: Word::new(key.as_bytes()), count: *count }).collect();
            let splitters = Splitters::new(order, order.select_splitters(records.clone()));
            for record in records {
                let preceding = splitters.records.iter().filter(|splitter| order.compare(splitter, &record).is_le());
                assert_eq!(splitters.find_partitions(|_| record)[0], preceding.count());
            }
        }
    }
}
