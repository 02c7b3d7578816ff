//! `--once-per`: passes a key only the first time that it occurs in a document.
//!
//! A document may be as short as a line, so the index is never cleared. A slot holds its key's
//! position among all that were ever stored, and one from before the document counts as empty.

use std::hint::select_unpredictable;

use fearless_simd::{dispatch, prelude::*, u8x32};

use crate::aggregate::HASHER;
use crate::key::{MAX_BATCH, Span};
use crate::memory::allocator::prefetch;

const INITIAL_SLOT_COUNT: usize = 1 << 12;
/// A larger index is replaced after its document, as it no longer fits a core's cache.
const MAX_RETAINED_SLOT_COUNT: usize = 1 << 14;
/// The unit of positions in the arena.
const UNIT_BYTES: usize = 16;
/// Positions have 32 bits, and earlier documents may have used half of them.
const MAX_ARENA_UNITS: usize = 1 << 30;
/// The limit on [`DocumentDeduplicator::required_bytes`] at any `--memory`.
pub const MAX_DEDUPLICATOR_BYTES: usize = MAX_ARENA_UNITS * UNIT_BYTES;
/// An entry starts with its key's length.
const HEADER_BYTES: usize = size_of::<u32>();
/// Keys up to this length are compared and copied at this fixed width.
const INLINE_BYTES: usize = 32;
/// What the arena has after its entries, so that a whole batch of short keys fits.
const SPARE_BYTES: usize =
    MAX_BATCH * (HEADER_BYTES + INLINE_BYTES).next_multiple_of(UNIT_BYTES) + UNIT_BYTES;

pub struct DocumentDeduplicator {
    /// A power of two of them. Each has a hash in its high half and a position in its low half.
    slots: Vec<u64>,
    /// The document's entries, each a length and a key.
    arena: Vec<u8>,
    used_units: usize,
    /// The position of the arena's first unit.
    base_position: u32,
    key_count: usize,
    document_id: u32,
    hashes: Box<[u32; MAX_BATCH]>,
    new_spans: Box<[Span; MAX_BATCH]>,
}

impl DocumentDeduplicator {
    pub fn new() -> Self {
        DocumentDeduplicator {
            slots: vec![0; INITIAL_SLOT_COUNT],
            arena: Vec::new(),
            used_units: 0,
            base_position: 1,
            key_count: 0,
            document_id: 0,
            hashes: bytemuck::zeroed_box(),
            new_spans: bytemuck::zeroed_box(),
        }
    }

    /// Its size by the end of the next batch, during which the index may double.
    pub fn required_bytes(&self) -> usize {
        let may_double = 2 * (self.key_count + MAX_BATCH) > self.slots.len();
        size_of_val(&*self.slots) * if may_double { 3 } else { 1 } + self.used_units * UNIT_BYTES
    }

    /// Returns those of `spans` that are new in their documents.
    #[inline(never)]
    pub fn filter_batch(&mut self, text: &[u8], spans: &[Span], document_ids: &[u32]) -> &[Span] {
        let hasher = HASHER.clone();
        for (&[start, end], hash) in spans.iter().zip(&mut *self.hashes) {
            *hash = hasher.hash_span(text, start as usize, (end - start) as usize);
        }
        if self.slots.len() > MAX_RETAINED_SLOT_COUNT {
            self.prefetch_entries(spans.len());
        }
        let mut new_count = 0;
        let mut first_index = 0;
        dispatch!(crate::runtime::simd::level(), simd => {
            while let Some(&document_id) = document_ids.get(first_index) {
                if document_id != self.document_id {
                    self.document_id = document_id;
                    self.end_document();
                }
                // A run leaves the index at most half full.
                let free_count = (self.slots.len() / 2).saturating_sub(self.key_count);
                let run_len = document_ids[first_index..].iter().take(free_count).take_while(|&&id| id == document_id).count();
                if run_len == 0 {
                    self.double_index();
                }
                new_count = self.insert_run(simd, text, &spans[first_index..][..run_len], first_index, new_count);
                first_index += run_len;
            }
        });
        &self.new_spans[..new_count]
    }

    #[inline]
    pub fn end_document(&mut self) {
        self.base_position += std::mem::take(&mut self.used_units) as u32;
        self.key_count = 0;
        let is_large =
            self.slots.len().max(self.arena.len() / (4 * UNIT_BYTES)) > MAX_RETAINED_SLOT_COUNT;
        if is_large || self.base_position as usize > MAX_ARENA_UNITS {
            self.slots = vec![0; INITIAL_SLOT_COUNT];
            self.arena = Vec::new();
            self.base_position = 1;
        }
    }

    /// Lets the cache misses of a batch's keys overlap: first on their slots, and then on their entries.
    fn prefetch_entries(&self, key_count: usize) {
        let slot_indexes =
            self.hashes[..key_count].iter().map(|&hash| hash as usize & (self.slots.len() - 1));
        for slot_index in slot_indexes.clone() {
            prefetch(&self.slots, slot_index);
        }
        for slot_index in slot_indexes {
            let unit = (self.slots[slot_index] as u32).saturating_sub(self.base_position);
            prefetch(&self.arena, unit as usize * UNIT_BYTES);
        }
    }

    /// Inserts keys of one document, and appends the new ones to `new_spans[..first_new]`. Returns
    /// the new length of that. Whether a short key is new takes no branch.
    #[inline(always)]
    fn insert_run<S: Simd>(
        &mut self,
        simd: S,
        text: &[u8],
        spans: &[Span],
        first_index: usize,
        first_new: usize,
    ) -> usize {
        let DocumentDeduplicator { slots, arena, hashes, new_spans, .. } = self;
        let slots = &mut slots[..];
        let slot_mask = slots.len() - 1;
        let base_position = self.base_position;
        let mut used_units = self.used_units;
        let mut new_count = first_new;
        reserve_spare_bytes(arena, used_units * UNIT_BYTES);

        for (&span @ [start, end], &hash) in spans.iter().zip(&hashes[first_index..]) {
            let key = &text[start as usize..end as usize];
            let padded_key = text[start as usize..]
                .first_chunk::<INLINE_BYTES>()
                .filter(|_| key.len() <= INLINE_BYTES);
            // The entry is written first, so that an empty slot can stand for an equal key.
            let new_offset = used_units * UNIT_BYTES;
            let header = (key.len() as u32).to_ne_bytes();
            match padded_key {
                Some(padded_key) => {
                    let entry = &mut arena[new_offset..new_offset + HEADER_BYTES + INLINE_BYTES];
                    entry[..HEADER_BYTES].copy_from_slice(&header);
                    entry[HEADER_BYTES..].copy_from_slice(padded_key);
                }
                None => {
                    reserve_spare_bytes(arena, new_offset + HEADER_BYTES + key.len());
                    arena[new_offset..][..HEADER_BYTES].copy_from_slice(&header);
                    arena[new_offset + HEADER_BYTES..][..key.len()].copy_from_slice(key);
                }
            }

            let mut slot_index = hash as usize;
            loop {
                let slot = &mut slots[slot_index & slot_mask];
                let is_new = (*slot as u32) < base_position;
                let unit = select_unpredictable(
                    is_new,
                    used_units,
                    (*slot as u32).wrapping_sub(base_position) as usize,
                );
                let entry =
                    &arena[unit * UNIT_BYTES..unit * UNIT_BYTES + HEADER_BYTES + INLINE_BYTES];
                let is_equal = match padded_key {
                    Some(padded_key) => {
                        let equal_bytes = u8x32::from_slice(simd, &entry[HEADER_BYTES..])
                            .simd_eq(u8x32::load_array_ref(simd, padded_key));
                        (entry[..HEADER_BYTES] == header)
                            & (equal_bytes.to_bitmask().trailing_ones() as usize >= key.len())
                    }
                    None => {
                        entry[..HEADER_BYTES] == header
                            && arena[unit * UNIT_BYTES + HEADER_BYTES..].starts_with(key)
                    }
                };
                if is_equal {
                    let new_slot =
                        u64::from(hash) << 32 | u64::from(base_position + used_units as u32);
                    *slot = select_unpredictable(is_new, new_slot, *slot);
                    used_units += select_unpredictable(
                        is_new,
                        (HEADER_BYTES + key.len()).div_ceil(UNIT_BYTES),
                        0,
                    );
                    new_spans[new_count % MAX_BATCH] = span;
                    new_count += usize::from(is_new);
                    break;
                }
                slot_index += 1;
            }
        }
        self.used_units = used_units;
        self.key_count += new_count - first_new;
        new_count
    }

    #[cold]
    fn double_index(&mut self) {
        let slot_count = 2 * self.slots.len();
        for slot in std::mem::replace(&mut self.slots, vec![0; slot_count]) {
            if (slot as u32) < self.base_position {
                continue;
            }
            let mut slot_index = (slot >> 32) as usize % slot_count;
            while self.slots[slot_index] != 0 {
                slot_index = (slot_index + 1) & (slot_count - 1);
            }
            self.slots[slot_index] = slot;
        }
    }
}

#[inline(always)]
fn reserve_spare_bytes(arena: &mut Vec<u8>, used_bytes: usize) {
    if arena.len() < used_bytes + SPARE_BYTES {
        arena.resize(used_bytes + SPARE_BYTES + SPARE_BYTES / 4, 0);
    }
}
