//! One thread's entries, buffered by partition until they are added to the shared tables.

use anyhow::Result;

use super::HASHER;
use super::arena::{EntryArena, SHORT_ENTRY_LEN};
use super::table::HashedEntry;
use crate::key::{Key, Key48, Word};
use crate::memory::BufferSizes;
use crate::record::Record;

const SHORT_ENTRY_BYTES: usize = SHORT_ENTRY_LEN * size_of::<u64>();

/// The typical size of the entry of a [`Key48`].
const KEY48_ENTRY_BYTES: usize = 48;

pub struct PartitionBuffer {
    /// One for each table.
    pub(super) arenas: Vec<EntryArena>,
    /// Scratch space for [`Table::add`](super::Table::add).
    pub(super) hashed_entries: Vec<HashedEntry>,
    partition_count: usize,
    /// The approximate total size of the entries.
    buffered_bytes: usize,
    capacity_bytes: usize,
}

impl PartitionBuffer {
    pub fn new(sizes: BufferSizes) -> Self {
        PartitionBuffer {
            arenas: super::create_arenas(sizes.partitions).collect(),
            hashed_entries: Vec::new(),
            partition_count: sizes.partitions,
            buffered_bytes: 0,
            capacity_bytes: sizes.partition_buffer,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, word: Word, count: u64) {
        if !word.key.is_long() {
            self.push_key(&word.key, HASHER.hash_key(word.key), count);
        } else if word.long.len() <= Key48::INLINE_LEN {
            let key = Key48::from_text(word.long, 0, word.long.len());
            self.push_key48(&key, HASHER.hash_key48(&key), count);
        } else {
            let hash = HASHER.hash_long_word(word.long);
            self.buffered_bytes += SHORT_ENTRY_BYTES + word.long.len();
            self.select_arena(true, hash).push_long_word(word.long, hash, count);
        }
    }

    #[inline(always)]
    pub(super) fn push_key(&mut self, key: &Key, hash: u32, count: u64) {
        self.buffered_bytes += SHORT_ENTRY_BYTES;
        self.select_arena(false, hash).push_key(key, count);
    }

    #[inline(always)]
    pub(super) fn push_key48(&mut self, key: &Key48, hash: u32, count: u64) {
        self.buffered_bytes += KEY48_ENTRY_BYTES;
        self.select_arena(true, hash).push_key48(key, hash, count);
    }

    /// The high bits of `hash` select the partition.
    #[inline(always)]
    fn select_arena(&mut self, is_long: bool, hash: u32) -> &mut EntryArena {
        let partition = (u64::from(hash) * self.partition_count as u64) >> 32;
        &mut self.arenas[2 * partition as usize + usize::from(is_long)]
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.buffered_bytes >= self.capacity_bytes
    }

    /// Keeps the words for which `should_retain` is true, and passes all other entries to
    /// `on_removed`. Returns the sum of the retained counts.
    #[inline(always)]
    pub fn retain_words(
        &mut self,
        should_retain: impl Fn(Word) -> bool,
        mut on_removed: impl FnMut(Record) -> Result<()>,
    ) -> Result<u64> {
        let mut retained_total = 0;
        for arena in &mut self.arenas {
            let mut retained_len = 0;
            let mut retained_end = 0;
            let mut position = 0;
            for _ in 0..arena.len {
                let record = arena.get_record(position);
                let next_position = arena.get_next_position(position);
                if should_retain(record.word) {
                    retained_total += record.count;
                    let start = position as usize;
                    // A copy of constant length is inlined.
                    if arena.is_long {
                        arena.data.copy_within(start..next_position as usize, retained_end);
                    } else {
                        arena.data.copy_within(start..start + SHORT_ENTRY_LEN, retained_end);
                    }
                    retained_end += next_position as usize - start;
                    retained_len += 1;
                } else {
                    on_removed(record)?;
                }
                position = next_position;
            }
            arena.len = retained_len;
            arena.data.truncate(retained_end);
        }
        Ok(retained_total)
    }

    pub(super) fn clear(&mut self) {
        self.buffered_bytes = 0;
        for arena in &mut self.arenas {
            // An oversized or very frequent word can grow one arena far beyond its share.
            arena.clear(3 * self.capacity_bytes / self.partition_count);
        }
    }
}
