//! The buckets of a table's hash index.

use bytemuck::Zeroable;
use fearless_simd::{prelude::*, u32x8};

/// Eight slots that one vector comparison searches. They are filled in order.
///
/// An empty slot is 0. An occupied slot has an entry's position plus one in the bits of the
/// table's position mask, and a tag from the entry's hash in the higher bits.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(32))]
pub struct Bucket {
    pub slots: [u32; 8],
}

impl Bucket {
    /// Returns a bit for each occupied slot that has `tag`.
    #[inline(always)]
    pub fn match_tag<S: Simd>(&self, simd: S, tag: u32, position_mask: u32) -> u64 {
        let slots = u32x8::load_array_ref(simd, &self.slots);
        // The difference is a position for a matching slot, and larger for any other.
        (slots - (tag + 1)).simd_lt(position_mask).to_bitmask()
    }

    /// Returns a bit for each empty slot.
    #[inline(always)]
    pub fn match_empty<S: Simd>(&self, simd: S) -> u64 {
        u32x8::load_array_ref(simd, &self.slots).simd_eq(0).to_bitmask()
    }

    /// Returns false if the bucket is full.
    #[inline(always)]
    pub fn try_insert<S: Simd>(&mut self, simd: S, slot_value: u32) -> bool {
        let slot_index = self.match_empty(simd).trailing_zeros() as usize;
        let Some(slot) = self.slots.get_mut(slot_index) else { return false };
        *slot = slot_value;
        true
    }
}

/// Returns the index of the bucket at `probe_step` of the probe sequence of `hash`. The first two
/// buckets of a sequence share a cache line.
#[inline(always)]
pub fn get_bucket_index(buckets: &[Bucket], hash: u32, probe_step: usize) -> usize {
    (hash as usize ^ probe_step) & (buckets.len() - 1)
}

/// The high bits of `hash` select the table and the low bits the bucket, so the tag mixes all bits.
#[inline(always)]
pub fn compute_tag(hash: u32, position_mask: u32) -> u32 {
    hash.wrapping_mul(0x85eb_ca6b) & !position_mask
}
