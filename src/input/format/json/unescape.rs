//! The SIMD kernel that decodes the content of a JSON string.
//!
//! Nearly all of a corpus is the one string that is counted, and Python escapes every non-ASCII
//! character. JSON libraries decode escapes one at a time, which takes longer than the counting.
//!
//! No character is longer than its escape. So in each block of 64 bytes the characters are written
//! over their escapes, and then the block is compacted. Each `u64` mask has one bit per byte.

use fearless_simd::{Level, dispatch, mask8x64, prelude::*, u8x64};

use super::escape::{decode_short_escape, decode_unicode_escape};

const BLOCK_BYTES: usize = 64;

/// Blocks overlap, so that a `\uABCD` lies entirely in the block in which it starts.
const STRIDE_BYTES: usize = BLOCK_BYTES - 6;

/// The maximum that is read or written for one block. A surrogate pair may start at its end.
pub const WINDOW_BYTES: usize = BLOCK_BYTES + 16;

/// For each mask of eight bytes, the shuffle that moves the selected bytes to the front.
static COMPACTION_SHUFFLES: [[u8; 8]; 256] = {
    let mut shuffles = [[0; 8]; 256];
    let mut mask = 1usize;
    while mask < 256 {
        let higher_indexes = u64::from_le_bytes(shuffles[mask & (mask - 1)]);
        shuffles[mask] = (higher_indexes << 8 | mask.trailing_zeros() as u64).to_le_bytes();
        mask += 1;
    }
    shuffles
};

pub struct Progress {
    pub bytes_read: usize,
    pub bytes_written: usize,
    /// Whether the closing quote was read.
    pub is_finished: bool,
}

#[derive(Debug, PartialEq)]
pub struct StringError {
    pub offset: usize,
    pub reason: &'static str,
}

impl StringError {
    /// Converts an offset in a slice that starts at `slice_start` to an offset in the whole.
    pub fn shift_offset(self, slice_start: usize) -> Self {
        StringError { offset: slice_start + self.offset, ..self }
    }
}

/// Decodes `input` up to its closing quote, or until fewer than [`WINDOW_BYTES`] of `output` are
/// left. It never writes more text than it reads. A lone surrogate becomes U+FFFD.
pub fn unescape_string(
    level: Level,
    input: &[u8],
    output: &mut [u8],
) -> Result<Progress, StringError> {
    dispatch!(level, simd => unescape_blocks(simd, input, output))
}

#[inline(always)]
fn unescape_blocks<S: Simd>(
    simd: S,
    input: &[u8],
    output: &mut [u8],
) -> Result<Progress, StringError> {
    let mut block_start = 0;
    // The number of leading bytes of the block that belong to the previous block's last escape.
    let mut consumed_length = 0;
    let mut bytes_written = 0;
    let mut padded_window;
    while let Some(output) = output[bytes_written..].first_chunk_mut() {
        let rest = &input[block_start..];
        let window = match rest.first_chunk() {
            Some(window) => window,
            None => {
                padded_window = [b'\n'; WINDOW_BYTES];
                padded_window[..rest.len()].copy_from_slice(rest);
                &padded_window
            }
        };
        let bytes = u8x64::from_slice(simd, &window[..BLOCK_BYTES]);
        let active_mask = (1 << STRIDE_BYTES) - (1 << consumed_length);
        // Without `black_box`, LLVM moves this comparison past the branch and makes it scalar.
        let backslash_mask = std::hint::black_box(bytes.simd_eq(b'\\').to_bitmask()) & active_mask;
        let terminator_mask = (bytes.simd_eq(b'"') | bytes.simd_lt(0x20)).to_bitmask();
        let special_mask = backslash_mask | terminator_mask & active_mask;
        if special_mask == 0 && consumed_length == 0 {
            bytes.store_slice(&mut output[..BLOCK_BYTES]);
            block_start += STRIDE_BYTES;
            bytes_written += STRIDE_BYTES;
            continue;
        }

        let mut block =
            Block { text: bytes.into(), output_mask: active_mask, special_mask, end: STRIDE_BYTES };
        // A backslash after another may itself be escaped, so the scalar loop handles it.
        let unicode_escape_mask =
            backslash_mask & !(backslash_mask << 1) & bytes.simd_eq(b'u').to_bitmask() >> 1;
        if unicode_escape_mask != 0 {
            block.decode_unicode_escapes(simd, window, unicode_escape_mask);
        }
        let closing_quote = block
            .decode_remaining_escapes(window)
            .map_err(|error| error.shift_offset(block_start))?;
        bytes_written += block.write_compacted(simd, output);
        if let Some(index) = closing_quote {
            let bytes_read = block_start + index + 1;
            return Ok(Progress { bytes_read, bytes_written, is_finished: true });
        }
        block_start += STRIDE_BYTES;
        consumed_length = block.end - STRIDE_BYTES;
    }
    Ok(Progress { bytes_read: block_start + consumed_length, bytes_written, is_finished: false })
}

struct Block {
    text: [u8; BLOCK_BYTES],
    /// The bytes of `text` that belong to the output.
    output_mask: u64,
    /// The backslashes, quotes and control characters that have not been processed.
    special_mask: u64,
    /// The index at which the next block must continue.
    end: usize,
}

impl Block {
    /// Decodes in parallel each `\uABCD` in `candidate_mask` whose UTF-8 has two or three bytes.
    /// Those bytes overwrite B and C, or A, B and C.
    #[inline(always)]
    fn decode_unicode_escapes<S: Simd>(
        &mut self,
        simd: S,
        window: &[u8; WINDOW_BYTES],
        candidate_mask: u64,
    ) {
        let bytes = u8x64::from_slice(simd, &window[..BLOCK_BYTES]);
        let is_hex = ((bytes - b'0').simd_lt(10) | ((bytes | 0x20) - b'a').simd_lt(6)).to_bitmask();
        let digit = parse_hex_digits(bytes);
        let next_digit = parse_hex_digits(u8x64::from_slice(simd, &window[1..=BLOCK_BYTES]));
        let is_0 = digit.simd_eq(0).to_bitmask();
        let is_d = digit.simd_eq(0xd).to_bitmask();
        let is_below_8 = digit.simd_lt(8).to_bitmask();

        // A right shift by 2 aligns the bit of A with its backslash, by 3 the bit of B, and so on.
        let is_valid = candidate_mask & is_hex >> 2 & is_hex >> 3 & is_hex >> 4 & is_hex >> 5;
        let is_below_800 = is_0 >> 2 & is_below_8 >> 3;
        let is_ascii = is_0 >> 2 & is_0 >> 3 & is_below_8 >> 4;
        let is_surrogate = is_d >> 2 & !is_below_8 >> 3;
        let escape_starts = is_valid & !is_ascii & !is_surrogate;
        let a_mask = (escape_starts & !is_below_800) << 2;
        let b_mask = escape_starts << 3;
        let c_mask = escape_starts << 4;

        let two_byte_lead_mask = (escape_starts & is_below_800) << 3;
        let b_high_bits = select_bytes(two_byte_lead_mask, digit << 2 | 0xc0, digit << 2 | 0x80);
        let text = select_bytes(a_mask, digit | 0xe0, bytes);
        let text = select_bytes(b_mask, b_high_bits | next_digit >> 2, text);
        self.text = select_bytes(c_mask, (digit & 3) << 4 | next_digit | 0x80, text).into();
        let escape_bytes = (escape_starts << 6) - escape_starts;
        self.output_mask = self.output_mask & !escape_bytes | a_mask | b_mask | c_mask;
        self.special_mask &= !escape_starts;
        self.end = self.end.max(BLOCK_BYTES - escape_bytes.leading_zeros() as usize);
    }

    /// Processes the other special bytes in order. Returns the index of the closing quote, if any.
    #[inline(always)]
    fn decode_remaining_escapes(
        &mut self,
        window: &[u8; WINDOW_BYTES],
    ) -> Result<Option<usize>, StringError> {
        while self.special_mask != 0 {
            let index = self.special_mask.trailing_zeros() as usize;
            let build_mask = |length: usize| ((1u64 << length) - 1) << index;
            let build_error = |reason| StringError { offset: index, reason };
            let escape = match window[index..] {
                [b'\\', b'u', ..] => decode_unicode_escape(&window[index..]),
                [b'\\', letter, ..] => decode_short_escape(letter),
                [b'"', ..] => {
                    self.output_mask &= (1 << index) - 1;
                    return Ok(Some(index));
                }
                [b'\n', ..] => return Err(build_error("the line ends inside a string")),
                _ => return Err(build_error("a control character inside a string")),
            };
            let escape = escape.ok_or(build_error("invalid escape"))?;
            let utf8_length = escape.character.encode_utf8(&mut self.text[index..]).len();
            self.output_mask =
                self.output_mask & !build_mask(escape.length) | build_mask(utf8_length);
            self.special_mask &= !build_mask(escape.length);
            self.end = self.end.max(index + escape.length);
        }
        Ok(None)
    }

    /// Writes the bytes in `output_mask` and returns their count. fearless_simd's `compress` is
    /// slower on AVX2.
    #[inline(always)]
    fn write_compacted<S: Simd>(&self, simd: S, output: &mut [u8; WINDOW_BYTES]) -> usize {
        let masks = self.output_mask.to_le_bytes();
        let shuffles = masks.map(|mask| COMPACTION_SHUFFLES[usize::from(mask)]);
        // Shuffle indexes are relative to a block of 16 bytes.
        let half_offsets = u8x64::load_array(simd, std::array::from_fn(|lane| lane as u8 & 8));
        let indexes = u8x64::from_slice(simd, shuffles.as_flattened()) | half_offsets;
        let text: [u8; BLOCK_BYTES] =
            u8x64::load_array(simd, self.text).swizzle_dyn_within_blocks(indexes).into();
        let mut length = 0;
        for (group, mask) in text.as_chunks::<8>().0.iter().zip(masks) {
            output[length..length + 8].copy_from_slice(group);
            length += mask.count_ones() as usize;
        }
        length
    }
}

/// The result is unspecified for bytes that are not hexadecimal digits.
#[inline(always)]
fn parse_hex_digits<S: Simd>(bytes: u8x64<S>) -> u8x64<S> {
    bytes.simd_gt(b'9').select(bytes + 9, bytes) & 15
}

#[inline(always)]
fn select_bytes<S: Simd>(mask: u64, if_set: u8x64<S>, if_clear: u8x64<S>) -> u8x64<S> {
    mask8x64::from_bitmask(if_set.simd, mask).select(if_set, if_clear)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Asserts that all SIMD levels give the same result.
    fn decode(input: &str, output_capacity: usize) -> Result<String, StringError> {
        let mut results: Vec<_> = crate::runtime::simd::levels()
            .map(|level| decode_at_level(level, input, output_capacity))
            .collect();
        results.dedup();
        assert_eq!(results.len(), 1);
        results.remove(0)
    }

    fn decode_at_level(
        level: Level,
        input: &str,
        output_capacity: usize,
    ) -> Result<String, StringError> {
        let mut input = input.as_bytes();
        let mut text = Vec::new();
        let mut output = vec![0; output_capacity];
        loop {
            let progress = unescape_string(level, input, &mut output)?;
            text.extend(&output[..progress.bytes_written]);
            input = &input[progress.bytes_read..];
            if progress.is_finished {
                return Ok(String::from_utf8(text).unwrap());
            }
        }
    }

    #[test]
    fn escapes_are_decoded_at_every_offset_in_a_block() {
        let input = r#"\\\"\/\b\f\n\r\t\u0041\u00E9é\u20ac\ud83d\ude00\\u0041\ude00\ud83d\ud83d\n"#;
        let text = "\\\"/\x08\x0c\n\r\tAéé€😀\\u0041\u{fffd}\u{fffd}\u{fffd}\n";
        for offset in 0..2 * BLOCK_BYTES {
            let padding = "x".repeat(offset);
            for output_capacity in [WINDOW_BYTES, 1000] {
                let actual = decode(&format!("{padding}{input}{input}\"\\x"), output_capacity);
                assert_eq!(actual.unwrap(), format!("{padding}{text}{text}"));
            }
        }
    }

    #[test]
    fn every_unicode_escape_is_decoded() {
        let text: String = ('\0'..='\u{10400}').collect();
        for escape in [|unit| format!("\\u{unit:04x}"), |unit: u16| format!("\\u{unit:04X}")] {
            let input: String = text.encode_utf16().map(escape).collect();
            assert!(decode(&(input + "\""), 1000).unwrap() == text);
        }
    }

    #[test]
    fn errors_have_the_offset_of_the_invalid_sequence() {
        for invalid in ["", "\\", "\\x\"", "\\u12\"", "\\u123g\"", "\\ug123\"", "\t\"", "\n\""] {
            for offset in 0..2 * BLOCK_BYTES {
                assert_eq!(
                    decode(&("x".repeat(offset) + invalid), 1000).unwrap_err().offset,
                    offset
                );
            }
        }
    }
}
