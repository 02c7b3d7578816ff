//! Time and memory on very large records.

use std::time::{Duration, Instant};

use super::count_words;
use crate::sandbox::run;

/// Defines `write_record MIB BYTES`, which writes a record of that total size with `ab` words.
const WRITE_RECORD: &str = r#"write_record() { printf '{"text":"'; head -c $((($1 << 20) + $2 - 11)) < <(yes 'ab      \nab ' | tr '\n' ' '); echo '"}'; };"#;

/// Defines `write_array COUNT`, which writes a record with that many five-byte elements, and one more.
const WRITE_ARRAY: &str = r#"write_array() { printf '{"t":['; head -n $1 < <(yes '"ab",') | tr -d '\n'; echo '"ab"]}'; };"#;

/// Defines `limit_rss MIB COMMAND...`, which prints the peak RSS in KiB if it exceeds the limit.
const LIMIT_RSS: &str = r#"limit_rss() { /usr/bin/time -f %M -o rss "${@:2}"; (( $(tail -n 1 rss) < $1 << 10 )) || cat rss; };"#;

#[test]
fn duplicate_keys_beside_a_wildcard_field_take_linear_time() {
    // Quadratic time would be 10^10 steps or more.
    let count = 200_000;
    let record = format!(
        r#"{{"t":[{}"a"],{}"u":"b"}}"#,
        r#""a","#.repeat(count - 1),
        r#""u":"x","#.repeat(count)
    );
    let start = Instant::now();
    count_words("--json-field '/t/*' --json-field u", record)
        .assert_counts(format!("a {count}; b 1"));
    assert!(start.elapsed() < Duration::from_secs(20));
}

#[test]
#[ignore = "slow; run scripts/test"]
fn the_record_size_limit_is_256_mib() {
    // Every 14 bytes contain two words, and the remaining five bytes contain one.
    run(&format!("{WRITE_RECORD} write_record 256 0 | wordcount --json-field text"))
        .assert_counts("ab 38347921");
    run(&format!("{WRITE_RECORD} write_record 256 1 | wordcount --json-field text"))
        .assert_failure(&["line 1", "256 MiB"]);
    run("timeout 100 wordcount -a --json-field text /dev/zero")
        .assert_failure(&["/dev/zero", "256 MiB"]);
}

#[test]
fn the_word_size_limit_applies_inside_a_record() {
    run(r#"{ printf '{"text":"'; head -c 18M /dev/zero | tr '\0' x; echo '"}'; } | wordcount --json-field text"#)
        .assert_failure(&["stdin: a word is longer"]);
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn oversized_records_are_processed_by_one_thread_at_a_time() {
    run(&format!(
        "{WRITE_RECORD} {LIMIT_RSS} write_record 64 0 > f
         limit_rss 220 wordcount -j8 --json-field text f f f f f f | cut -f 1"
    ))
    .assert_stdout("ab\n");
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn records_with_millions_of_strings_stay_within_the_memory_bound() {
    run(&format!(
        "{WRITE_ARRAY} {LIMIT_RSS} write_array 1999999 > f
         limit_rss 96 wordcount -j6 --memory 64M --json-field '/t/*' f f f f f f f f f f f f"
    ))
    .assert_counts("ab 24000000");
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn the_error_for_a_large_array_needs_memory_only_for_the_record() {
    // The record has 57 MiB.
    let result = run(&format!(
        "{WRITE_ARRAY} {LIMIT_RSS} write_array 12000000 > f
         limit_rss 96 wordcount -j6 --memory 64M --json-field t f"
    ));
    assert_eq!(result.stdout, "");
    result.assert_stderr_contains(&["is an array", "'/t/*'"]);
}
