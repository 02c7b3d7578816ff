//! A set of bytes that a vector of 64 bytes can be tested against in a few instructions.

use fearless_simd::{prelude::*, u8x16, u8x64};

/// One table for the bytes below 0x80 and one for the others. The low nibble of a byte selects a
/// row, and the high nibble a bit of that row.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ByteSet {
    tables: [[u8; 16]; 2],
}

impl ByteSet {
    pub fn from_predicate(is_member: impl Fn(u8) -> bool) -> ByteSet {
        let mut set = ByteSet::default();
        for byte in (0..=u8::MAX).filter(|&byte| is_member(byte)) {
            set.insert(byte);
        }
        set
    }

    pub fn insert(&mut self, byte: u8) {
        self.tables[usize::from(byte >> 7)][usize::from(byte & 15)] |= 1 << (byte >> 4 & 7);
    }

    #[inline(always)]
    pub fn contains(&self, byte: u8) -> bool {
        self.tables[usize::from(byte >> 7)][usize::from(byte & 15)] & 1 << (byte >> 4 & 7) != 0
    }

    #[inline(always)]
    fn select_rows<S: Simd>(&self, table_index: usize, block: &Block<S>) -> u8x64<S> {
        let table = u8x16::load_array(block.bytes.simd, self.tables[table_index]);
        u8x64::block_splat(table).swizzle_dyn_within_blocks(block.low_nibbles)
    }
}

/// 64 bytes of text, prepared for any number of membership tests.
pub struct Block<S: Simd> {
    pub bytes: u8x64<S>,
    low_nibbles: u8x64<S>,
    row_bits: u8x64<S>,
}

impl<S: Simd> Block<S> {
    #[inline(always)]
    pub fn load(simd: S, bytes: &[u8; 64]) -> Self {
        let bytes = u8x64::load_array_ref(simd, bytes);
        let bits = u8x64::load_array(simd, std::array::from_fn(|lane| 1 << (lane % 8)));
        let row_bits = bits.swizzle_dyn_within_blocks(bytes >> 4);
        Block { bytes, low_nibbles: bytes & 15, row_bits }
    }

    /// Returns a bit for each byte that is in `set`.
    #[inline(always)]
    pub fn find_members(&self, set: &ByteSet) -> u64 {
        let is_ascii = self.bytes.simd_lt(0x80);
        let rows = is_ascii.select(set.select_rows(0, self), set.select_rows(1, self));
        !(rows & self.row_bits).simd_eq(0).to_bitmask()
    }

    /// As `find_members` at half the cost. The bits of non-ASCII bytes are unspecified.
    #[inline(always)]
    pub fn find_ascii_members(&self, set: &ByteSet) -> u64 {
        !(set.select_rows(0, self) & self.row_bits).simd_eq(0).to_bitmask()
    }
}
