//! Repetition levels, which divide the values of a nested column into rows and lists.
//!
//! The `parquet` crate exposes them only for whole rows, after decoding all the values. They are
//! decoded here so that the rows of a page can be counted, and a long row can be read in parts.

use anyhow::{Context, Result, bail};
use bytes::{Buf, Bytes};
use parquet::basic::Encoding;
use parquet::column::page::Page;

use super::error::ValidFileError;
use super::thrift::read_varint;

/// Removes the repetition levels from a data page, which becomes a page of a non-repeated column.
/// Returns the level of each value.
pub fn extract_repetition_levels(page: &mut Page, max_level: u8) -> Result<Vec<u8>> {
    let value_count = page.num_values() as usize;
    let encoded = match page {
        Page::DataPage { buf, rep_level_encoding: Encoding::RLE, .. } => {
            buf.try_get_u32_le().ok().and_then(|length| split_prefix(buf, length))
        }
        Page::DataPage { rep_level_encoding, .. } => bail!(ValidFileError::Other(format!(
            "has {rep_level_encoding} repetition levels, which are unsupported; \
             write it with a current Parquet writer"
        ))),
        Page::DataPageV2 { buf, rep_levels_byte_len, .. } => {
            split_prefix(buf, std::mem::take(rep_levels_byte_len))
        }
        Page::DictionaryPage { .. } => None,
    };
    encoded
        .and_then(|encoded| decode_levels(&encoded, max_level, value_count))
        .context("a page has malformed repetition levels")
}

fn split_prefix(bytes: &mut Bytes, length: u32) -> Option<Bytes> {
    if length as usize <= bytes.len() { Some(bytes.split_to(length as usize)) } else { None }
}

/// Decodes the RLE/bit-packing hybrid encoding. `max_level` must be positive.
fn decode_levels(mut input: &[u8], max_level: u8, level_count: usize) -> Option<Vec<u8>> {
    let bit_width = max_level.ilog2() as usize + 1;
    let mask = (1u64 << bit_width) - 1;
    let mut levels = Vec::with_capacity(level_count + 8);
    while levels.len() < level_count {
        let run_header = read_varint(&mut input)?;
        let run_length = usize::try_from(run_header >> 1).ok()?;
        let missing_count = level_count - levels.len();
        let is_bit_packed = run_header & 1 == 1;
        if is_bit_packed {
            // The run has `run_length` groups of 8 levels. Some writers truncate the last group.
            let byte_count = run_length.saturating_mul(bit_width).min(input.len());
            let end = levels.len() + missing_count.min(byte_count * 8 / bit_width);
            for group in
                input.split_off(..byte_count)?.chunks(bit_width).take(missing_count.div_ceil(8))
            {
                let bits = group.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                levels.extend((0..8).map(|index| (bits >> (index * bit_width) & mask) as u8));
            }
            levels.truncate(end);
        } else {
            let level = input.try_get_u8().ok()?;
            levels.resize(levels.len() + run_length.min(missing_count), level);
        }
    }
    (levels.iter().copied().max() <= Some(max_level)).then_some(levels)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::thrift::append_varint;
    use super::*;

    #[derive(Clone, Debug)]
    enum Run {
        Repeated { level: u8, length: usize },
        BitPacked(Vec<[u8; 8]>),
    }

    fn generate_run() -> impl Strategy<Value = Run> {
        prop_oneof![
            (any::<u8>(), 1..300usize).prop_map(|(level, length)| Run::Repeated { level, length }),
            vec(any::<[u8; 8]>(), 1..5).prop_map(Run::BitPacked),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn encoded_levels_round_trip(
            bit_width in 1..=8usize,
            runs in vec(generate_run(), 1..6),
            padding_count in 0..8usize,
        ) {
            let max_level = u8::MAX >> (8 - bit_width);
            let mut encoded = Vec::new();
            let mut expected = Vec::new();
            for run in runs {
                match run {
                    Run::Repeated { level, length } => {
                        append_varint(&mut encoded, 2 * length as u64);
                        encoded.push(level & max_level);
                        expected.resize(expected.len() + length, level & max_level);
                    }
                    Run::BitPacked(groups) => {
                        append_varint(&mut encoded, 2 * groups.len() as u64 + 1);
                        for group in groups {
                            let mut bits = 0u64;
                            for (index, level) in group.into_iter().enumerate() {
                                bits |= u64::from(level & max_level) << (index * bit_width);
                                expected.push(level & max_level);
                            }
                            encoded.extend(&bits.to_le_bytes()[..bit_width]);
                        }
                    }
                }
            }
            prop_assert_eq!(decode_levels(&encoded, max_level, expected.len() + 1), None);
            expected.truncate(expected.len().saturating_sub(padding_count));
            prop_assert_eq!(decode_levels(&encoded, max_level, expected.len()), Some(expected));
        }

        #[test]
        fn arbitrary_input_is_rejected_or_gives_valid_levels(
            input in vec(any::<u8>(), 0..30),
            max_level in 1..6u8,
            level_count in 0..50usize,
        ) {
            if let Some(levels) = decode_levels(&input, max_level, level_count) {
                prop_assert_eq!(levels.len(), level_count);
                prop_assert!(levels.iter().all(|&level| level <= max_level));
            }
        }
    }
}
