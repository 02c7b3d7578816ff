//! Corrupt input never decodes to different text.

use std::io::{Cursor, Write};
use std::process::{Command, Stdio};

use super::*;

/// Returns `None` if decoding fails.
fn decompress_bytes(codec: Codec, compressed: &[u8]) -> Option<Vec<u8>> {
    let factory = DecoderFactory::new(MemoryPlan::new(1 << 30, 4), 1);
    let input = Box::new(Cursor::new(compressed.to_vec()));
    let mut decoder =
        factory.create_outer_decoder(codec, input, None, &factory.create_permit()).ok()?;
    let mut text = Vec::new();
    decoder.read_to_end(&mut text).ok()?;
    Some(text)
}

fn run_filter(command: &str, input: &[u8]) -> Vec<u8> {
    let mut shell = Command::new("sh");
    shell.args(["-c", command]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = shell.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap().stdout
}

/// `stream` is `text` compressed. Decodes two copies of it truncated at each byte and with every
/// fifth bit flipped, and one copy followed by garbage.
fn assert_corruption_is_detected(codec: Codec, text: &[u8], stream: &[u8]) {
    let two_streams = stream.repeat(2);
    let two_texts = text.repeat(2);
    assert!(decompress_bytes(codec, &two_streams).as_ref() == Some(&two_texts));
    for length in 0..two_streams.len() {
        let expected = (length == stream.len()).then_some(text);
        let actual = decompress_bytes(codec, &two_streams[..length]);
        assert!(actual.as_deref() == expected, "truncated to {length} bytes");
    }
    for bit_index in (0..8 * two_streams.len()).step_by(5) {
        let mut corrupt = two_streams.clone();
        corrupt[bit_index / 8] ^= 1 << (bit_index % 8);
        // Only xz has a checksum over every bit. The other formats have bits with no effect.
        let is_unaffected = |actual| codec != Codec::Xz && actual == two_texts;
        assert!(decompress_bytes(codec, &corrupt).is_none_or(is_unaffected), "bit {bit_index}");
    }
    for garbage in [&b"x"[..], b"some more words\n", b"\0\0\0\0x", &[&[0; 3], stream].concat()] {
        assert_eq!(decompress_bytes(codec, &[stream, garbage].concat()), None);
    }
}

fn generate_numbers() -> Vec<u8> {
    (0..50u32).flat_map(|number| format!("{} ", number.pow(3)).into_bytes()).collect()
}

#[test]
fn corrupt_gzip_zlib_and_bzip2_are_detected() {
    let text = &generate_numbers()[..];
    let mut bzip2 = Vec::new();
    ::bzip2::read::BzEncoder::new(text, Default::default()).read_to_end(&mut bzip2).unwrap();
    assert_corruption_is_detected(Codec::Bzip2, text, &bzip2);
    assert_corruption_is_detected(Codec::Gzip, text, &run_filter("gzip", text));
    let zlib = sirocco::compress(sirocco::Format::Zlib, sirocco::deflate::Level::DEFAULT, text);
    assert_corruption_is_detected(Codec::Zlib, text, &zlib);
}

#[test]
#[ignore = "needs xz and zstd; run scripts/test"]
fn corrupt_xz_and_zstd_are_detected() {
    let text = generate_numbers();
    assert_corruption_is_detected(Codec::Zstd, &text, &run_filter("zstd", &text));
    // Two full blocks and a partial one.
    let text = b"red fox\n".repeat(17_000);
    for command in ["xz -0 -T2 --block-size=64KiB", "xz -0 -T1 --block-size=64KiB"] {
        assert_corruption_is_detected(Codec::Xz, &text, &run_filter(command, &text));
    }
}
