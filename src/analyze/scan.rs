//! The SIMD scan: from text to the spans of its tokens.
//!
//! Each block of 64 bytes becomes a mask with a bit for each byte in a token. Where that mask
//! changes, a token starts or ends. Those offsets are stored with no branch per byte or token.

use fearless_simd::{dispatch, prelude::*, u32x8};

use super::byte_classes::{ByteClasses, ClassMasks, TokenMasks};
use super::byte_set::{Block, ByteSet};
use crate::key::{MAX_BATCH, Span};
use crate::runtime::simd;

const BLOCK_BYTES: usize = 64;
/// A token and its separator take two bytes, so a window fills one batch at most.
const WINDOW_BYTES: usize = 2 * MAX_BATCH;

/// For each byte, the indexes of its set bits. Only AVX-512 has a vector compress instruction,
/// and its emulation takes twice as long as this table.
static SET_BIT_INDEXES: [[u32; 8]; 256] = {
    let mut indexes = [[0; 8]; 256];
    let mut entry = 0usize;
    while entry < 8 * 256 {
        let byte = entry / 8;
        let bit = entry % 8;
        indexes[byte][(byte & ((1 << bit) - 1)).count_ones() as usize] = bit as u32;
        entry += 1;
    }
    indexes
};

/// One pass over a text, a window at a time. LF must not be part of any token.
pub struct Scan {
    /// The start of the next window.
    offset: usize,
    /// Token starts and ends in alternation, with slack for the stores of one block.
    edges: Box<[u32; WINDOW_BYTES + 2 * BLOCK_BYTES]>,
    edge_count: usize,
    unresolved_indexes: Vec<u16>,
    previous_classes: ClassMasks,
    /// Whether the token that continues into the next block is unresolved so far.
    is_open_token_unresolved: bool,
}

impl Scan {
    pub fn new() -> Self {
        Scan {
            offset: 0,
            edges: bytemuck::zeroed_box(),
            edge_count: 0,
            unresolved_indexes: Vec::new(),
            previous_classes: ClassMasks::default(),
            is_open_token_unresolved: false,
        }
    }

    /// Prepares for another text.
    pub fn reset(&mut self) {
        self.offset = 0;
        self.edge_count = 0;
        self.previous_classes = ClassMasks::default();
        self.is_open_token_unresolved = false;
    }

    /// The tokens that end in the last window.
    pub fn spans(&self) -> &[Span] {
        self.edges[..self.edge_count].as_chunks().0
    }

    /// The indexes in `spans` of the unresolved tokens, after `split_by_classes` with `lists_unresolved`.
    pub fn unresolved_indexes(&self) -> &[u16] {
        &self.unresolved_indexes
    }

    /// Moves the start of the first of `spans`.
    pub fn set_first_start(&mut self, start: u32) {
        self.edges[0] = start;
    }

    /// Scans the next window for the runs between `separators`. Returns false at the end of `text`.
    pub fn split_at_separators(&mut self, text: &[u8], separators: &ByteSet) -> bool {
        let Some(block_offsets) = self.start_window(text.len()) else {
            return false;
        };
        let edges = &mut self.edges[..];
        let mut edge_count = self.edge_count;
        let separators = *separators;
        dispatch!(simd::level(), simd => {
            for offset in block_offsets.step_by(BLOCK_BYTES) {
                let block = match text[offset..].first_chunk() {
                    Some(bytes) => Block::load(simd, bytes),
                    None => Block::load(simd, &pad_block(&text[offset..])),
                };
                let edge_bits = find_token_edges(!block.find_members(&separators), edge_count);
                edge_count += store_edges(simd, edge_bits, offset, &mut edges[edge_count..]);
            }
        });
        self.edge_count = edge_count;
        true
    }

    /// Scans the next window for the tokens that `classes` define, which may lowercase it.
    /// Returns false at the end of `text`.
    pub fn split_by_classes(
        &mut self,
        text: &mut [u8],
        classes: &ByteClasses,
        lists_unresolved: bool,
    ) -> bool {
        let Some(block_offsets) = self.start_window(text.len()) else {
            return false;
        };
        let edges = &mut self.edges[..];
        let unresolved_indexes = &mut self.unresolved_indexes;
        let mut edge_count = self.edge_count;
        let mut previous = self.previous_classes;
        let mut carry = self.is_open_token_unresolved;
        dispatch!(simd::level(), simd => {
        let mut last_block; for offset in block_offsets.step_by(BLOCK_BYTES) {
                        let next_byte = text.get(offset + BLOCK_BYTES).copied().unwrap_or(b'\n');
                        let rest = &mut text[offset..];
                        let masks = if let Some(bytes) = rest.first_chunk_mut() {
                            classes.classify(simd, bytes, &mut previous, next_byte)
                        } else {
                            last_block = pad_block(rest);
                            let masks = classes.classify(simd, &mut last_block, &mut previous, next_byte);
                            rest.copy_from_slice(&last_block[..rest.len()]);
                            masks
                        };
                        let edge_bits = find_token_edges(masks.in_token, edge_count);
                        let mut unresolved_ends = find_unresolved_ends(&masks, edge_bits, &mut carry);
                        while lists_unresolved && unresolved_ends != 0 {
                            let earlier_edges = edge_bits & (unresolved_ends - 1) & !unresolved_ends;
                            let edge_index = edge_count + earlier_edges.count_ones() as usize;
                            unresolved_indexes.push((edge_index / 2) as u16);
                            unresolved_ends &= unresolved_ends - 1;
                        }
                        edge_count += store_edges(simd, edge_bits, offset, &mut edges[edge_count..]);
                    }
                });
        self.edge_count = edge_count;
        self.previous_classes = previous;
        self.is_open_token_unresolved = carry;
        true
    }

    /// Returns the offsets of the next window. The last one includes `text_len`, where padding
    /// ends the last token.
    fn start_window(&mut self, text_len: usize) -> Option<std::ops::Range<usize>> {
        if self.offset > text_len {
            return None;
        }
        // The start of a token that is still open moves to the front.
        self.edges[0] = self.edges[self.edge_count & !1];
        self.edge_count %= 2;
        self.unresolved_indexes.clear();
        let start = self.offset;
        self.offset += WINDOW_BYTES;
        Some(start..self.offset.min(text_len + 1))
    }
}

#[cold]
pub fn pad_block(tail: &[u8]) -> [u8; BLOCK_BYTES] {
    let mut block = [b'\n'; BLOCK_BYTES];
    block[..tail.len()].copy_from_slice(tail);
    block
}

/// Returns a bit for each token start and end. An odd `edge_count` means that a token is open.
#[inline(always)]
fn find_token_edges(in_token: u64, edge_count: usize) -> u64 {
    in_token ^ (in_token << 1 | edge_count as u64 & 1)
}

/// Returns a bit for the end of each unresolved token.
#[inline(always)]
fn find_unresolved_ends(masks: &TokenMasks, edge_bits: u64, carry: &mut bool) -> u64 {
    // Adding any bits of a run of ones to that run carries into the bit after it.
    let marks = masks.unresolved | masks.connectors & edge_bits;
    let sum;
    (sum, *carry) = masks.in_token.carrying_add(marks, *carry);
    (sum | masks.after_connectors) & !masks.in_token
}

/// Stores the offset of each set bit of `edge_bits`, and returns their number.
#[inline(always)]
fn store_edges<S: Simd>(simd: S, edge_bits: u64, block_offset: usize, edges: &mut [u32]) -> usize {
    let edges = &mut edges[..BLOCK_BYTES];
    let mut offsets = u32x8::splat(simd, block_offset as u32);
    let mut count = 0;
    for byte in edge_bits.to_le_bytes() {
        let indexes = u32x8::load_array_ref(simd, &SET_BIT_INDEXES[usize::from(byte)]);
        (indexes + offsets).store_slice(&mut edges[count..count + 8]);
        count += byte.count_ones() as usize;
        offsets += 8;
    }
    count
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_byte_separates_at_any_offset_in_a_block_or_window() {
        for separator in 0..=u8::MAX {
            let is_separator = |byte| byte == separator || byte == b'\n';
            let separators = ByteSet::from_predicate(is_separator);
            let len = WINDOW_BYTES - 100 + usize::from(separator);
            let text: Vec<u8> =
                (0..len).map(|index| (index * index / 7 + index / 256) as u8).collect();

            let mut scan = Scan::new();
            let mut tokens = Vec::new();
            while scan.split_at_separators(&text, &separators) {
                for &[start, end] in scan.spans() {
                    tokens.push(&text[start as usize..end as usize]);
                }
            }
            let expected = text.split(|&byte| is_separator(byte)).filter(|token| !token.is_empty());
            assert!(expected.eq(tokens), "{separator}");
        }
    }
}
