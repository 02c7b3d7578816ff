//! The exact set of listed phrases: a hash table with linear probing over spans of one text.

use super::rolling_hash::reduce_hash;
use crate::key::{Key, Span};
use crate::memory::allocator::prefetch;

const MIN_SLOT_COUNT: usize = 64;

/// Up to this size the load factor is at most 1/4, so that most lookups take one probe.
/// Above it, the load factor is at most 3/4.
const MAX_SPARSE_SLOT_COUNT: usize = 1 << 16;

#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u64,
    span: Span,
}

impl Slot {
    /// No phrase ends at offset 0.
    #[inline(always)]
    fn is_empty(self) -> bool {
        self.span[1] == 0
    }
}

pub struct PhraseTable {
    /// The list's words, each followed by a space. Overlapping n-grams share their bytes.
    pub text: Vec<u8>,
    /// The length is a power of two.
    slots: Vec<Slot>,
    phrase_count: usize,
}

impl PhraseTable {
    pub fn new() -> Self {
        PhraseTable {
            text: Vec::new(),
            slots: vec![Slot::default(); MIN_SLOT_COUNT],
            phrase_count: 0,
        }
    }

    pub fn get_phrase_count(&self) -> usize {
        self.phrase_count
    }

    pub fn get_size_bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.slots[..])
    }

    /// The bytes that the next insertion may allocate while it still holds the old slots.
    pub fn get_resize_bytes(&self) -> usize {
        if self.is_full() { 2 * size_of_val(&self.slots[..]) } else { 0 }
    }

    /// Inserts a `span` of its own text. Returns false if the phrase was already there.
    pub fn insert(&mut self, hash: u64, span: Span) -> bool {
        if self.contains(hash, &self.text, span) {
            return false;
        }
        if self.is_full() {
            let new_slots = vec![Slot::default(); 2 * self.slots.len()];
            for slot in std::mem::replace(&mut self.slots, new_slots) {
                if !slot.is_empty() {
                    self.store_slot(slot);
                }
            }
        }
        self.store_slot(Slot { hash, span });
        self.phrase_count += 1;
        true
    }

    #[inline(always)]
    pub fn prefetch_slot(&self, hash: u64) {
        prefetch(&self.slots, reduce_hash(hash, self.slots.len()));
    }

    /// Whether the phrase at `span` in `text`, which has this `hash`, is listed.
    #[inline(always)]
    pub fn contains(&self, hash: u64, text: &[u8], span: Span) -> bool {
        let mut index = reduce_hash(hash, self.slots.len());
        loop {
            let slot = self.slots[index];
            if slot.hash == hash && are_spans_equal(&self.text, slot.span, text, span) {
                return true;
            }
            if slot.is_empty() {
                return false;
            }
            index = (index + 1) & (self.slots.len() - 1);
        }
    }

    fn is_full(&self) -> bool {
        let slot_count = self.slots.len();
        let max_quarters = if slot_count < MAX_SPARSE_SLOT_COUNT { 1 } else { 3 };
        4 * self.phrase_count >= max_quarters * slot_count
    }

    fn store_slot(&mut self, slot: Slot) {
        let mut index = reduce_hash(slot.hash, self.slots.len());
        while !self.slots[index].is_empty() {
            index = (index + 1) & (self.slots.len() - 1);
        }
        self.slots[index] = slot;
    }
}

#[inline(always)]
fn are_spans_equal(left_text: &[u8], left: Span, right_text: &[u8], right: Span) -> bool {
    let [left_start, left_end] = left.map(|offset| offset as usize);
    let [right_start, right_end] = right.map(|offset| offset as usize);
    let length = right_end - right_start;
    if left_end - left_start != length {
        return false;
    }
    // A comparison of fixed width is a few instructions, where one of slices is a call.
    match (
        left_text.get(left_start..left_start + 16),
        right_text.get(right_start..right_start + 16),
    ) {
        (Some(left_window), Some(right_window)) if length <= Key::INLINE_LEN => {
            Key::from_text(left_window, 0, length) == Key::from_text(right_window, 0, length)
        }
        _ => left_text[left_start..left_end] == right_text[right_start..right_end],
    }
}
