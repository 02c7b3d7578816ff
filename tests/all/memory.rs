//! Resource use. Above all, the peak resident set size stays within `--memory` plus 32 MiB.
//!
//! If `WORDCOUNT_BIN_DIR` is set, these tests run the binaries in that directory.

use std::path::Path;
use std::{env, fs};

use crate::sandbox::{ROOT, Run, Sandbox};

const OVERHEAD_MIB: usize = 32;

/// Prints the number of rows and the sum of their counts.
const SUMMARIZE: &str = r#"awk -F '\t' '{ sum += $NF } END { printf "%d %d", NR, sum }'"#;

fn run_in_sandbox(sandbox: &Sandbox, script: &str) -> Run {
    let Some(directory) = env::var_os("WORDCOUNT_BIN_DIR") else { return sandbox.run(script) };
    let directory = Path::new(ROOT).join(directory);
    assert!(
        directory.join("wordcount").exists(),
        "no wordcount in WORDCOUNT_BIN_DIR={directory:?}"
    );
    let quoted_directory = shlex::try_quote(directory.to_str().unwrap()).unwrap();
    sandbox.run(&format!("PATH={quoted_directory}:$PATH\n{script}"))
}

fn run_script(script: &str) -> Run {
    run_in_sandbox(&Sandbox::new(), script)
}

/// Runs `script`, in which `measure COMMAND` runs a command with `--memory` at `memory_mib`.
/// Checks the output of the script, and the peak RSS of each such command.
#[track_caller]
fn assert_peak_rss_within(memory_mib: usize, script: &str, expected_stdout: &str) {
    let sandbox = Sandbox::new();
    let function = format!(
        r#"measure() {{ /usr/bin/time -f "%M $*" -ao peaks "$@" --memory {memory_mib}M; }}"#
    );
    run_in_sandbox(&sandbox, &format!("set -e; {function}\n{script}"))
        .assert_stdout(expected_stdout);
    for line in fs::read_to_string(sandbox.path("peaks")).unwrap().lines() {
        let (peak_kib, command) = line.split_once(' ').unwrap();
        let peak_mib = peak_kib.parse::<usize>().unwrap().div_ceil(1024);
        println!("{command}: {peak_mib} MiB at --memory {memory_mib}M");
        assert!(peak_mib <= memory_mib + OVERHEAD_MIB, "{command}: peak RSS is {peak_mib} MiB");
    }
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn wordcount_applies_one_limit_to_all_stages() {
    let setup = "{ seq 6000000; seq 3000000 | sed s/$/_And_a_longer_word/; } > f";
    for (memory_mib, options) in
        [(64, "-j 64"), (64, "-l --by-count"), (256, "-j 64 -l --by-count"), (300, "-j 2")]
    {
        let script = format!("{setup}; measure wordcount {options} f | {SUMMARIZE}");
        assert_peak_rss_within(memory_mib, &script, "9000000 9000000");
    }
    let script = "seq 20000000 | sed s/$/_And_a_longer_word/ | measure wordcount -j 64 -l | wc -l";
    assert_peak_rss_within(1024, script, "20000000\n");
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn long_ngrams_on_many_threads_are_within_the_limit() {
    let script = r"head -c 100000 /dev/zero | tr '\0' x > x; mkdir d
        for file in {1..32}; do
            for word in {1..100}; do printf $file.$word; cat x; printf ' '; done > d/$file
        done
        for command in wordcount 'wc-map --combine'; do
            measure $command -n 100 -j 12 d | cut -f2 | uniq -c | xargs
        done";
    assert_peak_rss_within(256, script, "32 1\n32 1\n");
}

#[test]
#[ignore = "slow; run scripts/test"]
fn the_default_memory_fits_a_resource_limit() {
    for (limit, options) in
        [("-v 256000", ""), ("-v 256000", "-j 64 -wl --by-count"), ("-d 150000", "-j 16")]
    {
        run_script(&format!("seq 6000000 | (ulimit {limit}; wordcount {options}) | wc -l"))
            .assert_stdout("6000000\n");
    }
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn twenty_million_distinct_words_are_within_the_limit() {
    for options in
        ["", "--combine -j1", "--combine -j 1000", "--combine -l -j 6", r"--combine -e '\d+'"]
    {
        let script =
            format!("seq 20000000 | measure wc-map {options} | measure wc-reduce | {SUMMARIZE}");
        assert_peak_rss_within(64, &script, "20000000 20000000");
    }
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn sorting_twenty_million_words_by_count_is_within_the_limit() {
    let script = "{ seq 20000000; seq 1 3 20000000; echo 5 5; } | measure wc-map --combine |
        measure wc-reduce --by-count | sed -n '1,2p;$p;$='";
    assert_peak_rss_within(64, script, "5\t3\n1\t2\n9999999\t1\n20000000\n");
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn ten_million_groups_are_within_the_limit() {
    let script = r"seq 10000000 | paste - <(yes $'a\t1' | head -10000000) > f
        measure wc-reduce --grouped -j 6 --top 1 f | wc -l
        measure wc-reduce --grouped -j 6 --by-count --csv f | wc -l
        measure wc-reduce --grouped -j 6 --chart <(head -3000000 f) | wc -l";
    assert_peak_rss_within(64, script, "10000000\n10000001\n8999999\n");
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn two_large_groups_are_within_the_limit() {
    let script = r"seq 3000000 | wc-map > words
        for group in a b; do sed 's|^|corpus/books/'$group'.txt\t|' words; done > f
        for options in --by-count '--top 1000000' '--top 10' --chart; do
            measure wc-reduce --grouped -j 6 $options f | wc -l
        done";
    assert_peak_rss_within(64, script, "6000000\n2000000\n20\n43\n");
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn sorted_input_after_a_full_table_is_within_the_limit() {
    let producer = "{ echo m; seq 16500000; seq 10000000 16000000 | sed s/^/z/; }";
    let script = format!("{producer} | measure wc-map | measure wc-reduce | {SUMMARIZE}");
    assert_peak_rss_within(512, &script, "22500002 22500002");
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn long_words_are_within_the_limit() {
    for (word_len, word_count, options) in
        [(100, 3_000_000, ""), (20_000, 15_000, ""), (1_000_000, 300, ""), (1_040_000, 150, "-wl")]
    {
        // The words are removed before the summary, since some awks are slow on very long lines.
        let script = format!(
            r#"seq {word_count} | awk '
                   BEGIN {{ p = "É"; while (length(p) < {word_len}) p = p p; p = substr(p, 1, {word_len}) }}
                   {{ print p $0 }}' > f
               measure wc-map --combine -j 64 {options} f | measure wc-reduce --by-count | cut -f2 | {SUMMARIZE}"#
        );
        assert_peak_rss_within(64, &script, &format!("{word_count} {word_count}"));
    }
}

#[test]
#[ignore = "needs GNU time and xz; run scripts/test"]
fn many_compressed_files_are_within_the_limit() {
    // Decoder windows that were retained after use would exceed the limit.
    let paths = "f.xz ".repeat(32);
    let script = format!(
        "seq 2000000 | xz --lzma2=preset=0,dict=8MiB > f.xz
         measure wc-map --combine -j8 {paths} | measure wc-reduce | {SUMMARIZE}"
    );
    assert_peak_rss_within(64, &script, "2000000 64000000");
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn a_directory_of_many_files_is_within_the_limit() {
    let script = format!(
        "mkdir d; seq 100000 | split -a 100 -l 1 - d/; seq 5000000 > d/a
         measure wc-map --combine d | measure wc-reduce | {SUMMARIZE}"
    );
    assert_peak_rss_within(64, &script, "5000000 5100000");
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn the_trigrams_of_one_long_line_are_within_the_limit() {
    for options in ["--combine -j 8", "-j 64"] {
        let script = format!(
            r"seq 12000000 | tr '\n' ' ' | measure wc-map -w -n 3 {options} | measure wc-reduce | {SUMMARIZE}"
        );
        assert_peak_rss_within(64, &script, "11999998 11999998");
    }
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn a_line_of_one_gigabyte_is_within_the_limit() {
    let producer = r"head -c 1000000000 < <(yes $(printf 'a %.0s' {1..500}) | tr '\n' ' ')";
    for options in ["", "--combine"] {
        let script = format!("{producer} | measure wc-map {options} | measure wc-reduce");
        assert_peak_rss_within(64, &script, "a\t500000000\n");
    }
}

#[test]
#[ignore = "slow; run scripts/test"]
fn the_defaults_of_a_hadoop_task_fit_512_mib_of_address_space() {
    run_script(
        "export mapreduce_task_attempt_id=a mapreduce_reduce_cpu_vcores=8; ulimit -v 524288
         seq 8000000 | wc-map --combine -wl 2>/dev/null | wc-reduce --by-count 2>/dev/null | wc -l",
    )
    .assert_stdout("8000000\n");
}

#[test]
#[ignore = "slow; run scripts/test"]
fn gzip_files_on_many_threads_fit_512_mib_of_address_space() {
    run_script(
        "seq 2000000 | gzip -1 > f.gz; ulimit -v 524288
         wc-map --combine --memory 64M -j8 f.gz{,,,,,,,} | wc-reduce --top 1",
    )
    .assert_stdout("1\t8\n");
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn oversized_words_are_not_copied_by_every_thread() {
    let script = r"head -c 15M /dev/zero | tr '\0' x > x; mkdir d
        print_long_word() { printf $1; cat x; echo; }
        for index in {1..16}; do
            seq 100000 199999 > d/$index
            print_long_word $((100000 + index * 6000)) >> d/$index
            print_long_word $((103000 + index * 6000)) >> d/$index
        done
        measure wc-map --combine -j16 d | measure wc-reduce | cut -f2 | sort | uniq -c | xargs";
    assert_peak_rss_within(800, script, "32 1 100000 16\n");
}

#[test]
#[ignore = "slow; run scripts/test"]
fn hundreds_of_spills_need_few_descriptors() {
    // At this limit, every partition buffer causes a spill.
    run_script(
        "ulimit -n 64
         seq -w 9000000 -1 1 | wc-map | wc-reduce --memory 1K --by-count | cut -f1 | cmp - <(seq -w 9000000)",
    )
    .assert_stdout("");
}

#[test]
fn many_files_need_few_descriptors() {
    run_script(
        "mkdir d; seq 3000 | wc-map | split -a 5 -l 1 - d/; ulimit -n 64
         wc-map -q --combine -j 200 --memory 8G d | wc-reduce --top 1
         wc-map -q d | wc -l
         wc-reduce d | wc -l",
    )
    .assert_stdout("1\t3001\n6000\n3000\n");
}

#[test]
#[ignore = "slow; run scripts/test"]
fn long_words_among_short_ones_are_merged_in_partitions() {
    run_script(
        r"for size in 40K 200K; do head -c $size /dev/zero | tr '\0' x > $size; done
          print_long_words() { for digit in {1..9}; do printf ${digit}5; cat $1; echo; done; }
          { print_long_words 40K; seq 1500000; print_long_words 200K; seq 1500000; print_long_words 40K; } > f
          ulimit -n 128; wordcount -j 3 --memory 16M f | cmp - <(wordcount f)",
    )
    .assert_stdout("");
}
