//! Grouped results against a naive model, with buffers small enough to split and spill everything.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::key::Word;
use crate::memory::{BufferSizes, MemoryPlan};
use crate::sort::Order;
use crate::sort::top_k::MAX_HEAP_LEN;

#[derive(Clone, Debug)]
struct Row {
    /// Includes the terminating TAB.
    group: String,
    word: String,
    count: u64,
}

/// Generates few large groups or many small ones. The prefix lengths cross the widths of the keys,
/// and the length at which a merge truncates its samples.
fn generate_rows() -> impl Strategy<Value = Vec<Row>> {
    let count = prop_oneof![30 => 0..4u64, 10 => 0..900u64, 1 => 0xfff0..0x1_0010u64];
    let numbers = vec((any::<u32>(), 0..900u32, count), 0..4000);
    let group_count = select(vec![1, 2, 20, 1500]);
    let prefix_len = select(vec![0, 0, 5, 13, 44, 300]);
    (numbers, group_count, prefix_len).prop_map(|(numbers, group_count, prefix_len)| {
        let mut rows = Vec::new();
        for (group_seed, word_id, count) in numbers {
            let group = match group_seed % group_count {
                0 => "\t".to_owned(),
                id => format!(
                    "{}{}{}\t",
                    "p".repeat(prefix_len),
                    id / 2,
                    "\0".repeat(id as usize % 2)
                ),
            };
            let word = format!("{}{}", "w".repeat(word_id as usize % 3 * 9), word_id / 3);
            rows.push(Row { group, word, count });
        }
        rows
    })
}

fn compute_expected_result(rows: &[Row], spec: ResultSpec) -> String {
    let mut groups = BTreeMap::<&str, BTreeMap<&str, u64>>::new();
    for row in rows {
        *groups.entry(&row.group).or_default().entry(&row.word).or_default() += row.count;
    }
    let mut result = String::new();
    for (group, totals) in groups {
        let mut totals: Vec<_> =
            totals.into_iter().filter(|&(_, count)| count >= spec.min_count).collect();
        if let Some(top) = spec.top {
            totals.sort_by_key(|&(_, count)| Reverse(count));
            totals.truncate(top as usize);
        }
        for (word, count) in totals {
            result += &format!("{group}{word}\t{count}\n");
        }
    }
    result
}

fn compute_result(rows: &[Row], spec: ResultSpec, aggregator: &Aggregator) -> String {
    let mut buffer = PartitionBuffer::new(aggregator.memory_plan.sizes);
    for row in rows {
        buffer.push(Word::new(format!("{}{}", row.group, row.word).as_bytes()), row.count);
        if buffer.is_full() {
            aggregator.add(&mut buffer).unwrap();
        }
    }
    aggregator.add(&mut buffer).unwrap();
    let mut output = Vec::new();
    aggregator.write(spec, &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, max_shrink_iters: 0, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn grouped_results_match_the_model(
        rows in generate_rows(),
        top in select(vec![None, Some(1), Some(3), Some(40), Some(MAX_HEAP_LEN + 1), Some(u64::MAX)]),
        min_count in select(vec![0, 0, 3]),
        pool_bytes in select(vec![1 << 10, 100 << 10, 1 << 30]),
        thread_count in 1..4usize,
        partition_bytes in select(vec![128, 4096]),
    ) {
        let sizes = BufferSizes {
            partitions: 2,
            partition_buffer: 16 << 10,
            range_partition: partition_bytes,
            merge_cursors: 150 << 10,
            ..MemoryPlan::new(1 << 30, 1).sizes
        };
        let memory_plan = MemoryPlan::with_sizes(pool_bytes, thread_count, sizes);
        let spec = ResultSpec { top, min_count, is_grouped: true, ..ResultSpec::default() };
        let actual = compute_result(&rows, spec, &Aggregator::with_spilling(&memory_plan, Order::Word));
        assert!(actual == compute_expected_result(&rows, spec), "{spec:?}, {pool_bytes}, {sizes:?}");
    }
}
