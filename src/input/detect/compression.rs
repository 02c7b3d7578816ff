//! Detects compression by its magic number.

use std::io::{self, ErrorKind, Read};

use super::{PREFIX_SIZE, is_result, is_text, mark_non_text_bytes};
use crate::input::codec::Codec;

/// The maximum number of bytes that are decompressed to verify a zlib header.
const MAX_ZLIB_PROBE_SIZE: u64 = 1 << 20;

/// The Huffman tables at the start of a deflate block look random even if the rest of the block
/// is repetitive, so this many bytes contain more than [`MAX_NON_TEXT_BYTES`] that are not text.
const BLOCK_HEADER_SIZE: usize = 64;
const MAX_NON_TEXT_BYTES: usize = 4;

pub fn detect_codec(prefix: &[u8]) -> Option<Codec> {
    let codec = match prefix {
        [0x1f, 0x8b, 8, ..] => Codec::Gzip,
        [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Codec::Xz,
        // A data frame or a skippable frame.
        [b'(', 0xb5, b'/', 0xfd, ..] | [0x50..=0x5f, b'*', b'M', 0x18, ..] => Codec::Zstd,
        [b'B', b'Z', b'h', b'1'..=b'9', block @ ..] if is_bzip2_block(block) => Codec::Bzip2,
        [b'x', 0x01 | 0x5e | 0x9c | 0xda, ..] if is_zlib_stream(prefix) => Codec::Zlib,
        _ => return None,
    };
    if is_result(prefix, prefix.len() < PREFIX_SIZE) { None } else { Some(codec) }
}

/// Whether the first two bytes of `prefix` may begin a codec's magic number or a UTF-16 BOM.
pub fn may_start_codec_or_bom(prefix: &[u8]) -> bool {
    matches!(prefix, [0x1f | 0xfd.., ..] | [b'B', b'Z', ..] | [b'(', 0xb5, ..])
        || matches!(prefix, [b'x', 0x01 | 0x5e | 0x9c | 0xda, ..] | [0x50..=0x5f, b'*', ..])
}

/// The block magic is printable, so this also checks the fifth byte after it, which consists of
/// a flag and the high bits of a number below 900,000.
fn is_bzip2_block(block: &[u8]) -> bool {
    let is_end_of_stream = block.starts_with(b"\x17rE8P\x90");
    is_end_of_stream
        || (block.starts_with(b"1AY&SY") && block.get(10).is_some_and(|byte| byte & 0x7f < 8))
}

/// A zlib header can be the text `x^`, so `prefix` must also decompress. That is conclusive only
/// if it includes the checksum: some text decodes as Huffman codes for kilobytes without an error.
fn is_zlib_stream(prefix: &[u8]) -> bool {
    let decoder = sirocco::inflate::Reader::new(sirocco::Format::Zlib, prefix);
    match io::copy(&mut decoder.take(MAX_ZLIB_PROBE_SIZE), &mut io::sink()) {
        Ok(..MAX_ZLIB_PROBE_SIZE) => return true,
        Ok(_) => {}
        Err(error) if error.kind() == ErrorKind::UnexpectedEof && prefix.len() >= PREFIX_SIZE => {}
        Err(_) => return false,
    }
    // A stored block contains plain text, but the decoder has verified its redundant length.
    let is_stored_block = prefix[2] & 0b110 == 0;
    let marks = mark_non_text_bytes(&prefix[..prefix.len().min(BLOCK_HEADER_SIZE)]);
    let non_text_count = marks.into_iter().filter(|&is_non_text| is_non_text).count();
    is_stored_block || non_text_count > MAX_NON_TEXT_BYTES || !is_text(prefix)
}

#[cfg(test)]
mod tests {
    use sirocco::deflate::Level;

    use super::*;

    #[test]
    fn zlib_streams_are_detected_at_every_level() {
        let numbers: String = (0..30_000u64).map(|number| format!("{} ", number.pow(3))).collect();
        let texts = [numbers, "red fox\n".repeat(600_000), "a".repeat(5_000_000), "red".into()];
        for text in texts {
            for level in [0, 1, 3, 6, 9].map(Level::new) {
                let stream = sirocco::compress(sirocco::Format::Zlib, level, text.as_bytes());
                let prefix = &stream[..stream.len().min(PREFIX_SIZE)];
                assert!(detect_codec(prefix) == Some(Codec::Zlib), "{level:?}: {}", &text[..3]);
            }
        }
    }

    #[test]
    fn text_that_starts_with_a_zlib_header_is_not_zlib() {
        for header in [&b"x^"[..], b"x\x01", b"x\x9c", b"x\xda"] {
            for third_byte in b' '..=b'~' {
                for lines in ["0\n1\n", "0\n", "1\n1\n0\n", "ab "] {
                    let body = lines.repeat(PREFIX_SIZE);
                    let text = [header, &[third_byte, b'\n'], body.as_bytes()].concat();
                    assert!(detect_codec(&text[..PREFIX_SIZE]).is_none(), "{:?}", &text[..9]);
                }
            }
        }
    }
}
