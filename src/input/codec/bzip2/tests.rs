//! Round trips through the `bzip2` crate's encoder.

use std::hash::BuildHasher;

use proptest::prelude::*;

use super::scanner::find_magic_candidates;
use super::*;

/// The byte whose top bit is the first block's "randomized" flag.
const RANDOMIZED_FLAG_OFFSET: usize = 14;

/// Uses blocks of 100,000 bytes.
fn compress_text(text: &[u8]) -> Vec<u8> {
    let mut compressed = Vec::new();
    let mut encoder = bzip2::read::BzEncoder::new(text, bzip2::Compression::fast());
    encoder.read_to_end(&mut compressed).unwrap();
    compressed
}

fn create_decoder(compressed: &[u8], memory: usize) -> Bzip2Decoder {
    let input = CompressedInput::new(Box::new(Cursor::new(compressed.to_vec())));
    Bzip2Decoder::new(input, Some(MemoryPlan::new(memory, 16)))
}

fn decode_all(mut decoder: Bzip2Decoder) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    decoder.read_to_end(&mut text).ok()?;
    Some(text)
}

fn generate_text(alphabet: &[u8], length: usize) -> Vec<u8> {
    let hasher = foldhash::quality::FixedState::default();
    (0..length).map(|index| alphabet[hasher.hash_one(index) as usize % alphabet.len()]).collect()
}

#[track_caller]
fn assert_round_trip(text: &[u8]) {
    for memory in [0, 1 << 30] {
        let decoded = decode_all(create_decoder(&compress_text(text), memory));
        assert!(decoded.as_deref() == Some(text));
    }
}

proptest! {
    #[test]
    fn runs_of_any_length_round_trip(
        runs in prop::collection::vec((0..6u8, prop_oneof![1..7usize, 250..530usize]), 0..40),
    ) {
        let text: Vec<u8> = runs.into_iter().flat_map(|(byte, length)| vec![byte; length]).collect();
        assert_round_trip(&text);
    }
}

#[test]
fn random_and_repetitive_text_round_trips() {
    assert_round_trip(&generate_text(&Vec::from_iter(0..=255), 350_000));
    assert_round_trip(&b"ab".repeat(60_000));
    assert_round_trip(&generate_text(b"abc", 9000).repeat(5));
    // One block whose output exceeds MAX_EAGER_BYTES.
    let runs = generate_text(b"abc", 20_000).into_iter().flat_map(|byte| [byte; 200]);
    assert_round_trip(&runs.collect::<Vec<_>>());
}

#[test]
fn a_magic_number_inside_each_block_is_skipped() {
    // A block has a bitmap of the byte values that it uses. For this alphabet it is the magic.
    let alphabet = (0..48).filter(|bit| BLOCK_MAGIC >> (47 - bit) & 1 == 1);
    let mut text = generate_text(&Vec::from_iter(alphabet), 370_000);
    text.dedup();
    assert_eq!(find_magic_candidates(&compress_text(&text)).len(), 2 * 4 + 1);
    assert_round_trip(&text);
}

#[test]
fn false_candidates_at_any_offset_are_skipped() {
    let text = generate_text(b"abcdefgh ", 350_000);
    let compressed = compress_text(&text);
    let mut decoder = create_decoder(&compressed, 1 << 30);
    while decoder.scanner.extend_buffer().unwrap() {}
    decoder.scanner.candidates.extend((200..8 * compressed.len() as u64).step_by(100_003));
    decoder.scanner.candidates.make_contiguous().sort();
    assert!(decode_all(decoder) == Some(text));
}

#[test]
fn the_randomized_flag_is_applied() {
    let decode_with_flag = |text: &[u8]| {
        let mut compressed = compress_text(text);
        compressed[RANDOMIZED_FLAG_OFFSET] |= 0x80;
        decode_all(create_decoder(&compressed, 0))
    };
    // Randomization leaves the first 617 bytes unchanged, so only longer text fails its checksum.
    for length in 1..40 {
        let text = generate_text(b"abc ", length);
        assert_eq!(decode_with_flag(&text), Some(text));
    }
    assert_eq!(decode_with_flag(&generate_text(b"abc ", 1000)), None);
}
