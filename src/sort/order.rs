//! Sort orders, and the 64-bit digits that stand in for full comparisons.

use std::cmp::Ordering;

use super::SAMPLES_PER_PARTITION;
use crate::record::{Record, get_group_prefix};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    /// By unsigned bytes. For grouped keys, that is by group and then by word.
    Word,
    /// By descending count, then by word.
    Count,
    /// By group, then by descending count, then by word. Only for grouped keys.
    GroupThenCount,
}

impl Order {
    #[inline(always)]
    pub(super) fn compare(self, left: &Record, right: &Record) -> Ordering {
        match self {
            Order::Count if left.count != right.count => right.count.cmp(&left.count),
            Order::GroupThenCount if left.count != right.count => {
                let left_group = get_group_prefix(left.word.bytes());
                let right_group = get_group_prefix(right.word.bytes());
                left_group.cmp(right_group).then(right.count.cmp(&left.count))
            }
            _ => left.word.compare(right.word),
        }
    }

    /// Returns the digit that is valid for all records.
    #[inline(always)]
    pub(super) fn get_first_digit(self) -> Digit {
        let kind = match self {
            Order::Word => DigitKind::Bytes,
            Order::Count => DigitKind::CountAndBytes,
            Order::GroupThenCount => DigitKind::GroupBytes,
        };
        Digit { kind, offset: 0 }
    }

    /// Returns the digit that skips what all records from `first` to `last` have in common.
    pub(super) fn select_digit(self, first: &Record, last: &Record) -> Digit {
        let common_len = get_common_prefix_len(first.word.bytes(), last.word.bytes());
        let group_len = match self {
            Order::GroupThenCount => match memchr::memchr(b'\t', &first.word.bytes()[..common_len])
            {
                Some(tab_offset) => tab_offset + 1,
                None => return Digit { kind: DigitKind::GroupBytes, offset: common_len },
            },
            Order::Word | Order::Count => 0,
        };
        if self == Order::Word || first.count == last.count {
            Digit { kind: DigitKind::Bytes, offset: common_len }
        } else {
            Digit { kind: DigitKind::CountAndBytes, offset: group_len }
        }
    }

    /// Sorts `sample`, and returns the records at which all partitions but the first start.
    pub(super) fn select_splitters(self, mut sample: Vec<Record<'_>>) -> Vec<Record<'_>> {
        sample.sort_unstable_by(|left, right| self.compare(left, right));
        sample.into_iter().step_by(SAMPLES_PER_PARTITION).skip(1).collect()
    }
}

/// A 64-bit part of a record's sort key. Of two records whose more significant parts are equal,
/// the one with the smaller digit sorts first. Equal digits decide nothing.
#[derive(Clone, Copy)]
pub(super) struct Digit {
    pub kind: DigitKind,
    /// The number of leading bytes of the word that are skipped.
    pub offset: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DigitKind {
    /// Eight bytes of the word.
    Bytes,
    /// Eight bytes of the group, with zeros after its terminating TAB.
    GroupBytes,
    /// The inverted count in 16 bits, then six bytes of the word. Zero for any larger count.
    CountAndBytes,
}

impl Digit {
    #[inline(always)]
    pub fn extract(self, record: &Record) -> u64 {
        let bytes = record.word.read_u64(self.offset);
        match self.kind {
            DigitKind::Bytes => bytes,
            DigitKind::GroupBytes => clear_bytes_after_tab(bytes),
            DigitKind::CountAndBytes if record.count < 0xffff => !record.count << 48 | bytes >> 16,
            DigitKind::CountAndBytes => 0,
        }
    }
}

/// Zeroes the bytes after the first TAB in the big-endian integer `bytes`.
#[inline(always)]
fn clear_bytes_after_tab(bytes: u64) -> u64 {
    const ONES: u64 = u64::MAX / 0xff;
    const LOW_BITS: u64 = ONES * 0x7f;
    let difference = bytes ^ (ONES * b'\t' as u64);
    let tab_bits = !(((difference & LOW_BITS) + LOW_BITS) | difference | LOW_BITS);
    bytes & !u64::MAX.unbounded_shr(tab_bits.leading_zeros() + 8)
}

pub(super) fn get_common_prefix_len(left: &[u8], right: &[u8]) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_bytes_after_the_first_tab_are_cleared() {
        let clear =
            |bytes: &[u8; 8]| clear_bytes_after_tab(u64::from_be_bytes(*bytes)).to_be_bytes();
        assert_eq!(&clear(b"\tabc\tefg"), b"\t\0\0\0\0\0\0\0");
        assert_eq!(&clear(b"\x89\x08\tdefgh"), b"\x89\x08\t\0\0\0\0\0");
        assert_eq!(&clear(b"abcdefg\t"), b"abcdefg\t");
        assert_eq!(&clear(b"abcdefgh"), b"abcdefgh");
    }
}
