//! Peak memory stays within `--memory` plus 32 MiB, plus one record or one footer.

use super::create_fixtures;
use crate::sandbox::Sandbox;

/// Asserts that the most frequent word is `word`, with `expected_count` occurrences.
#[track_caller]
fn assert_peak_rss_within(sandbox: &Sandbox, arguments: &str, expected_count: u64, limit_mib: u64) {
    let run = sandbox.run(&format!("/usr/bin/time -f %M wordcount --top 1 {arguments}"));
    assert_eq!(run.assert_success().stdout, format!("word\t{expected_count}\n"));
    let peak_kib: u64 = run.stderr.to_string().trim().parse().unwrap();
    assert!(peak_kib <= limit_mib << 10, "{arguments}: peak RSS is {peak_kib} KiB");
}

#[test]
#[ignore = "needs GNU time and Python packages; run scripts/test"]
fn large_pages_limit_the_number_of_decoding_threads() {
    let sandbox = create_fixtures("large_pages");
    for (file, memory_mib) in [("one-group", 64), ("large-pages", 128), ("growing-pages", 128)] {
        let arguments =
            format!("--parquet-column text -j 64 --memory {memory_mib}M {file}.parquet");
        assert_peak_rss_within(&sandbox, &arguments, 200_000 * 199, memory_mib + 32);
    }
}

#[test]
#[ignore = "needs GNU time and Python packages; run scripts/test"]
fn large_footers_are_decoded_incrementally_and_one_at_a_time() {
    let files = "many-groups.parquet ".repeat(6);
    let arguments = format!("--parquet-column text -j 6 --memory 64M {files}");
    assert_peak_rss_within(&create_fixtures("large_footer"), &arguments, 6 * 10_000, 96);
}

#[test]
#[ignore = "needs GNU time and Python packages; run scripts/test"]
fn large_records_do_not_multiply_by_the_thread_count() {
    let sandbox = create_fixtures("large_records");
    let options = "-j 6 --memory 64M --parquet-column";
    let arguments = format!("{options} text delta.parquet");
    assert_peak_rss_within(&sandbox, &arguments, 100 * 800_000, 96);
    let arguments = format!("{options} '/text/*' long-lists.parquet");
    assert_peak_rss_within(&sandbox, &arguments, 6 * 2_000_000, 96);
}
