//! Sorts one partition, most significant digit first.
//!
//! The sorted items are integers: a digit of a record in the high bits, and its index in the low
//! bits. Records with equal digits are sorted again by their next digits.

use std::cmp::Reverse;

use super::order::{Digit, DigitKind, Order, get_common_prefix_len};
use crate::record::{Record, get_group_prefix};

/// Fewer records are sorted by comparisons.
const MIN_RECORDS: usize = 4;

/// Records that still tie after this many digits are sorted by comparisons.
const MAX_RECURSION_DEPTH: usize = 40;

/// Returns `records` in `order`. `items` is a scratch buffer.
///
/// In an order by count, the records after the first `max_rows` of a group may be left unsorted.
pub fn sort_records<'a>(
    records: &[Record<'a>],
    order: Order,
    max_rows: usize,
    items: &mut Vec<u64>,
) -> impl Iterator<Item = Record<'a>> {
    let index_mask = (records.len().next_power_of_two() as u64 - 1).max(0xff);
    let sorter = PartitionSorter { records, index_mask, max_rows };
    items.clear();
    items.extend(0..records.len() as u64);
    match order {
        Order::Word => sorter.sort_by_word(items, 0, 0),
        Order::Count => sorter.sort_by_count(items, 0),
        Order::GroupThenCount => sorter.sort_by_group(items, 0, 0),
    }
    items.iter().map(move |&item| *sorter.get_record(item))
}

/// In its methods, the words of `items` are equal in their first `offset` bytes.
struct PartitionSorter<'s, 'a> {
    records: &'s [Record<'a>],
    /// The bits of an item that hold the index of its record.
    index_mask: u64,
    max_rows: usize,
}

impl<'s, 'a> PartitionSorter<'s, 'a> {
    #[inline(always)]
    fn get_record(&self, item: u64) -> &'s Record<'a> {
        &self.records[(item & self.index_mask) as usize]
    }

    fn sort_by_word(&self, items: &mut [u64], offset: usize, depth: usize) {
        if items.len() < MIN_RECORDS || depth > MAX_RECURSION_DEPTH {
            return self.sort_by_comparison(items, Order::Word);
        }
        let next_offset = self.sort_by_digit(items, Digit { kind: DigitKind::Bytes, offset });
        for tied_items in items.chunk_by_mut(|left, right| left ^ right <= self.index_mask) {
            if tied_items.len() > 1 {
                self.sort_by_word(tied_items, next_offset, depth + 1);
            }
        }
    }

    fn sort_by_count(&self, items: &mut [u64], offset: usize) {
        let get_count = |item: &u64| self.get_record(*item).count;
        items.sort_unstable_by_key(|item| Reverse(get_count(item)));
        let mut sorted_len = 0;
        for tied_items in items.chunk_by_mut(|left, right| get_count(left) == get_count(right)) {
            if sorted_len >= self.max_rows {
                break;
            }
            sorted_len += tied_items.len();
            self.sort_by_word(tied_items, offset, 0);
        }
    }

    fn sort_by_group(&self, items: &mut [u64], offset: usize, depth: usize) {
        if items.len() < MIN_RECORDS || depth > MAX_RECURSION_DEPTH {
            return self.sort_by_comparison(items, Order::GroupThenCount);
        }
        let next_offset = self.sort_by_digit(items, Digit { kind: DigitKind::GroupBytes, offset });
        for tied_items in items.chunk_by_mut(|left, right| left ^ right <= self.index_mask) {
            if tied_items.len() > 1 {
                let group_len = get_group_prefix(self.get_record(tied_items[0]).word.bytes()).len();
                if group_len <= next_offset {
                    self.sort_by_count(tied_items, group_len);
                } else {
                    self.sort_by_group(tied_items, next_offset, depth + 1);
                }
            }
        }
    }

    /// Sorts `items` by `digit`, and returns the offset of the digit that breaks ties.
    #[inline(always)]
    fn sort_by_digit(&self, items: &mut [u64], digit: Digit) -> usize {
        let index_mask = self.index_mask;
        for item in items.iter_mut() {
            *item = digit.extract(self.get_record(*item)) & !index_mask | *item & index_mask;
        }
        items.sort_unstable();
        let next_offset = digit.offset + index_mask.leading_zeros() as usize / 8;
        if items[0] ^ items[items.len() - 1] > index_mask {
            return next_offset;
        }
        self.skip_common_prefix(items, next_offset)
    }

    /// Returns the length of the prefix that all words of `items` share, or `offset` if that is
    /// larger. It saves a pass for each digit of a long prefix, such as a path.
    fn skip_common_prefix(&self, items: &[u64], offset: usize) -> usize {
        let get_suffix =
            |item: u64| self.get_record(item).word.bytes().get(offset..).unwrap_or_default();
        let mut common_bytes = get_suffix(items[0]);
        for &item in &items[1..] {
            if common_bytes.is_empty() {
                break;
            }
            let suffix = get_suffix(item);
            if !suffix.starts_with(common_bytes) {
                common_bytes = &common_bytes[..get_common_prefix_len(common_bytes, suffix)];
            }
        }
        offset + common_bytes.len()
    }

    #[inline(always)]
    fn sort_by_comparison(&self, items: &mut [u64], order: Order) {
        items.sort_unstable_by(|&left, &right| {
            order.compare(self.get_record(left), self.get_record(right))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::key::Word;

    /// Returns strings of every length below `max_len` that differ only at their ends. Zeros tie
    /// with padding, and the lengths cross every digit boundary.
    fn generate_strings(max_len: usize) -> Vec<Vec<u8>> {
        let suffixes: [&[u8]; 6] = [b"", b"\0", b"\0\0", b"\0\x01", b"\x10", b"\xff"];
        let lengths = (0..max_len).rev();
        lengths.flat_map(|len| suffixes.map(|suffix| [&vec![7; len], suffix].concat())).collect()
    }

    fn get_count(word: &[u8]) -> u64 {
        word.len() as u64 % 3
    }

    fn sort_words(words: &[Vec<u8>], order: Order) -> Vec<Vec<u8>> {
        let records: Vec<_> = words
            .iter()
            .map(|word| Record { word: Word::new(word), count: get_count(word) })
            .collect();
        sort_records(&records, order, usize::MAX, &mut Vec::new())
            .map(|record| record.word.bytes().to_vec())
            .collect()
    }

    #[test]
    fn words_that_differ_only_at_their_ends_are_sorted() {
        let words = generate_strings(300);
        let mut expected = words.clone();
        expected.sort();
        assert!(sort_words(&words, Order::Word) == expected);
        expected.sort_by_key(|word| Reverse(get_count(word)));
        assert!(sort_words(&words, Order::Count) == expected);
    }

    #[test]
    fn groups_that_differ_only_at_their_ends_are_sorted() {
        let mut keys = Vec::new();
        for group in generate_strings(300) {
            for word in generate_strings(1) {
                keys.push([&group[..], b"\t", &word].concat());
            }
        }
        let mut expected = keys.clone();
        expected.sort_by_cached_key(|key| {
            (get_group_prefix(key).to_vec(), Reverse(get_count(key)), key.clone())
        });
        assert!(sort_words(&keys, Order::GroupThenCount) == expected);
    }
}
