//! The order in which workers claim the blocks of a file.
//!
//! The prune planner treats the first counts as a sample. Frequent phrases occur in bursts, so that
//! sample consists of many small blocks: the first of each region of the file.

use std::ops::Range;

/// Large enough that the cost of finding a claim's boundaries is negligible.
const CHUNKS_PER_CLAIM: u64 = 4;

/// Consecutive Fibonacci numbers. At this stride, every prefix of the sample is evenly spaced.
const REGION_COUNT: u64 = 987;
const REGION_STRIDE: u64 = 610;

const SAMPLE_BLOCKS_PER_CHUNK: u64 = 32;
const MIN_SAMPLE_BLOCK_BYTES: u64 = 16;

/// A smaller file is read in order.
const MIN_BLOCKS_PER_REGION: u64 = 8;

pub struct ClaimOrder {
    pub block_size: u64,
    block_count: u64,
    /// The number of claims for a region after its first block. `None` if the file is read in order.
    claims_per_region: Option<u64>,
}

impl ClaimOrder {
    /// Returns `None` if one claim would cover the file.
    pub fn new(file_size: u64, chunk_size: u64, is_sampled: bool) -> Option<Self> {
        let claim_size = CHUNKS_PER_CLAIM * chunk_size;
        if file_size <= claim_size {
            return None;
        }
        let mut block_size = claim_size;
        let mut claims_per_region = None;
        let sample_block_size = (chunk_size / SAMPLE_BLOCKS_PER_CHUNK).max(MIN_SAMPLE_BLOCK_BYTES);
        let region_size = file_size / REGION_COUNT;
        if is_sampled && region_size >= MIN_BLOCKS_PER_REGION * sample_block_size {
            block_size = sample_block_size;
            claims_per_region = Some(region_size.div_ceil(claim_size));
        }
        Some(ClaimOrder {
            block_size,
            block_count: file_size.div_ceil(block_size),
            claims_per_region,
        })
    }

    /// Returns the indexes of the blocks of a claim, or `None` after the last claim.
    pub fn get_blocks(&self, claim_index: u64) -> Option<Range<u64>> {
        let Some(claims_per_region) = self.claims_per_region else {
            return (claim_index < self.block_count).then_some(claim_index..claim_index + 1);
        };
        let get_region_start = |region_index: u64| region_index * self.block_count / REGION_COUNT;
        let Some(later_index) = claim_index.checked_sub(REGION_COUNT) else {
            let start = get_region_start(claim_index * REGION_STRIDE % REGION_COUNT);
            return Some(start..start + 1);
        };
        let region_index = later_index / claims_per_region;
        if region_index >= REGION_COUNT {
            return None;
        }
        let first_block = get_region_start(region_index) + 1;
        let block_count = get_region_start(region_index + 1) - first_block;
        let get_claim_start = |index: u64| first_block + index * block_count / claims_per_region;
        let index_in_region = later_index % claims_per_region;
        Some(get_claim_start(index_in_region)..get_claim_start(index_in_region + 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_block_is_claimed_once() {
        for file_size in [4097, 200_000, 262_144, 262_145, 3_000_001, 20_000_000] {
            for chunk_size in [1, 50, 1024] {
                for is_sampled in [false, true] {
                    let order = ClaimOrder::new(file_size, chunk_size, is_sampled).unwrap();
                    let claims = (0..).map_while(|index| order.get_blocks(index));
                    let mut blocks: Vec<_> = claims.flatten().collect();
                    blocks.sort_unstable();
                    assert!(blocks.into_iter().eq(0..file_size.div_ceil(order.block_size)));
                }
            }
        }
    }

    #[test]
    fn the_first_claims_are_small_and_evenly_spaced() {
        let order = ClaimOrder::new(256 << 20, 256 << 10, true).unwrap();
        let start_mib = |index| (order.get_blocks(index).unwrap().start * order.block_size) >> 20;
        assert_eq!([0, 1, 2, 3, 4].map(start_mib), [0, 158, 60, 218, 120]);
        assert_eq!(order.block_size, 8 << 10);
    }
}
