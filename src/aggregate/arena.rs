//! Contiguous storage for words and their counts, in insertion order.

use anyhow::Result;
use fearless_simd::{prelude::*, u64x8};

use super::hash::WordHasher;
use crate::key::{Key, Key48, Word};
use crate::memory::allocator::prefetch;
use crate::record::{Record, overflow_error};

/// The index of the first `u64` of an entry in its arena.
pub type Position = u32;

/// Entries of up to this many `u64`s are copied and compared at a fixed width, without a call.
pub const WINDOW_LEN: usize = 8;

/// The number of `u64`s in the entry of a short word.
pub const SHORT_ENTRY_LEN: usize = 3;

/// An arena holds either short or long words, so that its loops have no branch on the length.
///
/// An entry starts with its count. For a short word, its [`Key`] follows. For a long word, one
/// `u64` holds its hash and length, and its bytes follow, padded with zeros.
pub struct EntryArena {
    pub(super) is_long: bool,
    /// The number of entries.
    pub(super) len: usize,
    pub(super) data: Vec<u64>,
}

impl EntryArena {
    pub fn new(is_long: bool) -> Self {
        EntryArena { is_long, len: 0, data: Vec::new() }
    }

    /// Returns the number of entries.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Returns the total size of the entries.
    pub fn byte_len(&self) -> usize {
        size_of_val(&self.data[..])
    }

    /// Removes all entries, and frees the allocation if it exceeds `max_retained_bytes`.
    pub fn clear(&mut self, max_retained_bytes: usize) {
        if self.data.capacity() * size_of::<u64>() > max_retained_bytes {
            self.data = Vec::new();
        }
        self.data.clear();
        self.len = 0;
    }

    /// Returns the position that the next entry will have.
    pub(super) fn get_end_position(&self) -> Position {
        self.data.len() as Position
    }

    #[inline(always)]
    pub(super) fn push_key(&mut self, key: &Key, count: u64) {
        let [low, high] = bytemuck::cast(*key);
        self.push_entry(&[count, low, high], SHORT_ENTRY_LEN);
    }

    #[inline(always)]
    pub(super) fn push_key48(&mut self, key: &Key48, hash: u32, count: u64) {
        let word_len = key.word_len();
        let word = key.to_padded_word();
        let header = encode_header(hash, word_len);
        let entry = [count, header, word[0], word[1], word[2], word[3], word[4], word[5]];
        self.push_entry(&entry, 2 + word_len.div_ceil(8));
    }

    /// `word` must have at least eight bytes.
    pub(super) fn push_long_word(&mut self, word: &[u8], hash: u32, count: u64) {
        let (chunks, remainder) = word.as_chunks::<8>();
        self.data.reserve(3 + chunks.len());
        self.push_entry(&[count, encode_header(hash, word.len())], 2);
        self.data.extend(chunks.iter().map(|chunk| u64::from_le_bytes(*chunk)));
        if let Some(last_bytes) = word.last_chunk().filter(|_| !remainder.is_empty()) {
            self.data.push(u64::from_le_bytes(*last_bytes) >> (64 - 8 * remainder.len()));
        }
    }

    /// Starts an entry with `window[..used_len]`, by copying all of `window`.
    #[inline(always)]
    fn push_entry(&mut self, window: &[u64], used_len: usize) {
        let end = self.data.len() + used_len;
        // More arenas grow at once than the hardware prefetcher can track.
        prefetch(&self.data, end + 2 * WINDOW_LEN);
        self.data.extend_from_slice(window);
        self.data.truncate(end);
        self.len += 1;
    }

    #[inline(always)]
    pub fn get_count(&self, position: Position) -> u64 {
        self.data[position as usize]
    }

    #[inline(always)]
    pub fn get_record(&self, position: Position) -> Record<'_> {
        let word = if self.is_long {
            let entry = self.get_entry::<true>(position);
            Word::from_text(bytemuck::cast_slice(&entry[2..]), 0, entry[1] as u32 as usize)
        } else {
            let key_bytes = bytemuck::cast_slice(&self.get_entry::<false>(position)[1..]);
            Word { key: *bytemuck::from_bytes(key_bytes), long: &[] }
        };
        Record { word, count: self.get_count(position) }
    }

    #[inline(always)]
    pub(super) fn get_next_position(&self, position: Position) -> Position {
        let entry_len =
            if self.is_long { self.get_entry::<true>(position).len() } else { SHORT_ENTRY_LEN };
        position + entry_len as Position
    }

    pub fn positions(&self) -> impl Iterator<Item = Position> {
        (0..self.len).scan(
            0,
            #[inline(always)]
            |position, _| Some(std::mem::replace(position, self.get_next_position(*position))),
        )
    }

    /// Prefetches an entry of a typical length.
    #[inline(always)]
    pub fn prefetch_entry(&self, position: Position) {
        self.prefetch_range(position, if self.is_long { WINDOW_LEN } else { SHORT_ENTRY_LEN });
    }

    /// Prefetches the first and last cache lines of the `len` integers at `position`.
    #[inline(always)]
    pub(super) fn prefetch_range(&self, position: Position, len: usize) {
        prefetch(&self.data, position as usize);
        prefetch(&self.data, position as usize + len - 1);
    }
}

/// Methods for the hot loops of a table, monomorphized on `IS_LONG`, which must equal `is_long`.
impl EntryArena {
    #[inline(always)]
    pub(super) fn get_entry<const IS_LONG: bool>(&self, position: Position) -> &[u64] {
        let start = position as usize;
        let entry_len = if IS_LONG {
            2 + (self.data[start + 1] as u32 as usize).div_ceil(8)
        } else {
            SHORT_ENTRY_LEN
        };
        &self.data[start..start + entry_len]
    }

    #[inline(always)]
    pub(super) fn get_hash<const IS_LONG: bool>(
        &self,
        position: Position,
        hasher: &WordHasher,
    ) -> u32 {
        let entry = self.get_entry::<IS_LONG>(position);
        if IS_LONG {
            (entry[1] >> 32) as u32
        } else {
            hasher.hash_key(bytemuck::cast([entry[1], entry[2]]))
        }
    }

    /// Appends a copy of an entry of `source`.
    #[inline(always)]
    pub(super) fn copy_entry<const IS_LONG: bool>(
        &mut self,
        source: &EntryArena,
        source_position: Position,
    ) {
        let entry = source.get_entry::<IS_LONG>(source_position);
        match source.get_window(source_position) {
            Some(window) if IS_LONG && entry.len() <= WINDOW_LEN => {
                self.push_entry(window, entry.len())
            }
            _ => self.push_entry(entry, entry.len()),
        }
    }

    /// Adds the count of an entry of `source` to the entry at `position`, if their words are
    /// equal. Returns whether they are.
    #[inline(always)]
    pub(super) fn try_merge_entry<const IS_LONG: bool, S: Simd>(
        &mut self,
        simd: S,
        position: Position,
        source: &EntryArena,
        source_position: Position,
    ) -> Result<bool> {
        let entry = source.get_entry::<IS_LONG>(source_position);
        let is_equal = match (self.get_window(position), source.get_window(source_position)) {
            (Some(left), Some(right)) if IS_LONG && entry.len() <= WINDOW_LEN => {
                let equal_lanes =
                    u64x8::load_array_ref(simd, left).simd_eq(u64x8::load_array_ref(simd, right));
                // Lane 0 is the count.
                !equal_lanes.to_bitmask() & ((1 << entry.len()) - 2) == 0
            }
            _ => self.get_entry::<IS_LONG>(position)[1..] == entry[1..],
        };
        if is_equal {
            match self.get_count(position).checked_add(entry[0]) {
                Some(total) => self.data[position as usize] = total,
                None => return Err(overflow_error(self.get_record(position).word)),
            }
        }
        Ok(is_equal)
    }

    #[inline(always)]
    fn get_window(&self, position: Position) -> Option<&[u64; WINDOW_LEN]> {
        self.data.get(position as usize..)?.first_chunk()
    }
}

#[inline(always)]
fn encode_header(hash: u32, word_len: usize) -> u64 {
    u64::from(hash) << 32 | word_len as u64
}
