//! Result records and their stored formats.
//!
//! Format 1 is `word<TAB>count`. Format 2 is `group<TAB>word<TAB>count`. In memory, the "word" of a
//! grouped record is its whole key, `group<TAB>word`, so aggregation is the same for both.

mod diagnostics;
mod group;
mod parser;

use std::fmt;

use crate::key::{Key, Word};
use crate::runtime::printable::quote_excerpt;

pub use group::{append_group_key, get_group_prefix, split_group, unescape_group};
pub use parser::{ParsedLine, StoredFormat, is_record_list, parse_canonical_line};

pub const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub word: Word<'a>,
    pub count: u64,
}

/// A record that owns its word.
#[derive(Default)]
pub struct OwnedRecord {
    key: Key,
    /// The word if `key.is_long()`, and otherwise empty.
    long_word: Vec<u8>,
    pub count: u64,
}

impl OwnedRecord {
    #[inline(always)]
    pub fn as_record(&self) -> Record<'_> {
        Record { word: Word { key: self.key, long: &self.long_word }, count: self.count }
    }

    /// Copies `record`, reusing the allocation.
    #[inline(always)]
    pub fn assign(&mut self, record: Record) {
        self.key = record.word.key;
        self.count = record.count;
        self.long_word.clear();
        if record.word.key.is_long() {
            self.long_word.extend_from_slice(record.word.long);
        }
    }
}

impl From<Record<'_>> for OwnedRecord {
    fn from(record: Record) -> Self {
        let mut owned = OwnedRecord::default();
        owned.assign(record);
        owned
    }
}

/// Returns `total + record.count`, or an error that names the word if the sum overflows.
#[inline(always)]
pub fn add_count(total: u64, record: Record) -> anyhow::Result<u64> {
    total.checked_add(record.count).ok_or_else(|| overflow_error(record.word))
}

#[cold]
pub fn overflow_error(word: Word) -> anyhow::Error {
    anyhow::anyhow!("the total for {} overflows 64 bits", quote_excerpt(word.bytes()))
}

/// An error at a byte offset in a chunk. The reader adds the input name and the line number.
#[derive(Debug)]
pub struct LineError {
    offset: usize,
    message: String,
}

impl LineError {
    pub fn new(offset: usize, message: impl Into<String>) -> Self {
        LineError { offset, message: message.into() }
    }

    pub fn offset(&self) -> usize {
        self.offset
    }
}

impl fmt::Display for LineError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for LineError {}

/// Removes all leading UTF-8 byte order marks.
pub fn strip_bom(mut text: &[u8]) -> &[u8] {
    while let Some(rest) = text.strip_prefix(BOM) {
        text = rest;
    }
    text
}

/// Appends `record` to `buffer` as one line of its stored format.
#[inline(always)]
pub fn append_line(buffer: &mut Vec<u8>, Record { word, count }: Record) {
    word.append_to(buffer);
    if count < 10 {
        buffer.extend_from_slice(&[b'\t', b'0' + count as u8, b'\n']);
    } else {
        buffer.push(b'\t');
        buffer.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
        buffer.push(b'\n');
    }
}
