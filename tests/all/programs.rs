//! The command-line behavior of each program.

mod grouped;
mod reducer_input;

use bstr::ByteSlice;

use crate::sandbox::{PROGRAMS, Sandbox, run};

#[test]
fn the_mapper_preserves_input_order_and_splits_words_at_file_ends() {
    let sandbox = Sandbox::new().file("x", "b a").file("y", "c b");
    sandbox.run("printf d | wc-map x - y -").assert_counts("b 1; a 1; d 1; c 1; b 1");
    sandbox.run("wc-map --combine x y").assert_counts("a 1; b 2; c 1");
    sandbox.run("seq 900000 > n; wc-map -j 4 n | cut -f1 | cmp - n").assert_stdout("");
}

#[test]
fn the_mapper_writes_each_line_before_more_input_arrives() {
    run(r#"coproc wc-map
           for word in a bb; do
               echo $word >&"${COPROC[1]}"; read -rt 20 line <&"${COPROC[0]}"; echo "$line"
           done"#)
    .assert_counts("a 1; bb 1");
}

#[test]
#[ignore = "slow; run scripts/test"]
fn the_combining_mapper_writes_each_word_once_at_any_thread_count() {
    // The 1.5 million words need under half of these limits. Each occurs in three parts of the file.
    let sandbox = Sandbox::new();
    sandbox
        .run("for _ in 1 2 3; do seq 1000000; seq 500000 | sed s/^/a_word_of_some_length_/; done > f")
        .assert_stdout("");
    for options in ["-j 16 --memory 256M", "-j 64", "-j 64 -l", "-l -j 1000 --memory 160M"] {
        sandbox
            .run(&format!("wc-map --combine {options} f | cut -f2 | uniq -c | xargs"))
            .assert_stdout("1500000 3\n");
    }
}

#[test]
fn stdin_is_read_only_once() {
    run("echo a | wc-map --stop-words -").assert_usage_error(&["stdin"]);
    run("seq 200000 | wc-map --combine -j2 - /dev/stdin | wc-reduce --by-count | sed -n '1p;$='")
        .assert_stdout("1\t1\n200000\n");
}

#[test]
fn result_options_select_and_order_rows() {
    let sandbox = Sandbox::new().file("f", "d\t9\nb\t10\nc\t9\na\t1\n");
    sandbox.run("wc-reduce --by-count f").assert_counts("b 10; c 9; d 9; a 1");
    sandbox.run("wc-reduce --top 2 f").assert_counts("b 10; c 9");
    sandbox.run("wc-reduce --min-count 9 f").assert_counts("b 10; c 9; d 9");
    sandbox.run("wc-reduce --top 3 --min-count 10 f").assert_counts("b 10");
}

#[test]
fn a_chart_is_aligned_and_escapes_control_characters() {
    let sandbox = Sandbox::new().file("f", "北京\t70\n\x1b[2J\t35\na\t1\n");
    let expected =
        format!("北京    70 {}\n\\x1b[2J 35 {}\na        1 █\n", "█".repeat(68), "█".repeat(34));
    sandbox.run("wc-reduce --chart f").assert_stdout(expected);
    sandbox.run("seq 50 | wc-map | wc-reduce --chart | wc -l").assert_stdout("20\n");
    sandbox.run("seq 50 | wc-map | wc-reduce --chart --top 30 | wc -l").assert_stdout("30\n");
    sandbox.run("wc-reduce --chart").assert_stdout("");
}

#[test]
fn each_content_warning_is_printed_once() {
    let sandbox = Sandbox::new().file("nul", "a\0").file("nbsp", "a\u{a0}b");
    sandbox.run("wc-map -j1 nul nul | wc-reduce").assert_warning("a\0 2", &["nul:", "--encoding"]);
    sandbox.run("wc-map nbsp nbsp | wc-reduce").assert_warning("a\u{a0}b 2", &["nbsp:", "--words"]);
    sandbox
        .run("echo é | wc-map --encoding latin1")
        .assert_warning("Ã© 1", &["stdin:", "looks like UTF-8"]);
    sandbox.run("wc-map -q nul nbsp").assert_counts("a\0 1; a\u{a0}b 1");
    sandbox.run("wc-map -w nbsp").assert_counts("a 1; b 1");
    sandbox
        .run(r"printf 'a\x81' | wc-map --encoding shift_jis")
        .assert_warning("a\u{fffd} 1", &["--encoding"]);
    sandbox.run("seq 200000 | sed s/$/é/ | wc-map | wc -l").assert_stdout("200000\n");
}

#[test]
fn stats_are_printed_to_stderr() {
    run("echo a b a | wc-map --stats | wc-reduce")
        .assert_warning("a 2; b 1", &["3 words from 6 bytes"]);
    run("echo a b a | wordcount --stats --top 1")
        .assert_warning("a 2", &["3 words, 2 distinct, from 6 bytes", " 0 bytes spilled"]);
    run("echo a b a | wc-map | wc-reduce --stats --top 1")
        .assert_warning("a 2", &["3 words, 2 distinct"]);
    // Sorted input is spilled once, as one run.
    run("seq -w 99999 | wc-map | wc-reduce --stats --memory 1K --top 1")
        .assert_warning("00001 1", &[&format!(" {} bytes spilled", 99_999 * "00001\t1\n".len())]);
}

#[test]
fn every_program_prints_its_help_and_version() {
    for program in PROGRAMS {
        let help = run(&format!("{program} --help"));
        assert!(help.assert_success().stdout.contains_str("Examples:"));
        run(&format!("{program} --version"))
            .assert_stdout(format!("{program} {}\n", env!("CARGO_PKG_VERSION")));
    }
}

#[test]
fn invalid_option_values_are_usage_errors() {
    let sandbox = Sandbox::new();
    for options in [
        "-j 0",
        "-j 99999",
        "-n 0",
        "-n 1000",
        "--memory 64",
        "--memory 999999T",
        "--memory lots",
        "--encoding klingon",
        "-e '('",
        "-e ''",
        "-w -e a",
    ] {
        sandbox.run(&format!("wc-map {options}")).assert_usage_error(&["wc-map:"]);
    }
    for delimiters in [r"\q", r"\", r"\x4", r"\x+4", r"\u{d800}", r"\u{41", r"é\xa9"] {
        sandbox.run(&format!("wc-map -d '{delimiters}'")).assert_usage_error(&["wc-map:"]);
    }
    for options in ["--top 0", "--top x", "--min-count=-1", "--chart --top 99999", "--unknown"] {
        sandbox.run(&format!("wc-reduce {options}")).assert_usage_error(&["wc-reduce:"]);
    }
}
