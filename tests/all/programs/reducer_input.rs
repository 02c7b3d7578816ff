//! The lines that wc-reduce accepts, and its errors for the others.

use bstr::ByteSlice;

use crate::sandbox::{Sandbox, run};

#[test]
fn boms_crlf_blank_lines_and_utf16_are_accepted() {
    run(r"printf '\xef\xbb\xbfa b\t1\r\n\r\n\n\t4\n\xef\xbb\xbfa b\t007\nz\t0' | wc-reduce -q")
        .assert_counts(" 4; a b 8; z 0");
    run(r"printf 'a\x01\t1\na\t1\n\xc3\xa9\t1\n' | wc-reduce | wc-reduce")
        .assert_counts("a 1; a\x01 1; é 1");
    run(r"printf 'a\t1\r\na\t2\r\n' | iconv -t UTF-16 | wc-reduce").assert_counts("a 3");
}

#[test]
fn cr_terminators_and_trailing_tabs_are_accepted() {
    for input in [
        r"a\t2\rb\t1\r",
        r"\rb\t1\r\ra\t2",
        r"a\t2\t\nb\t1\t\n",
        r"a\t2\t\t\r\n\t\t\r\nb\t1\t\t\r\n",
    ] {
        run(&format!("printf '{input}' | wc-reduce -q")).assert_counts("a 2; b 1");
    }
    run(r"seq 100000 | wc-map | tr '\n' '\r' | wc-reduce | cmp - <(seq 100000 | wordcount)")
        .assert_stdout("");
    run(r"printf 'title\ra\t2\r' | wc-reduce").assert_failure(&["no TAB"]);
}

#[test]
fn a_cr_inside_a_word_is_preserved() {
    run(r"printf '\rb\t1\na\rb\t2\n' | wc-reduce").assert_counts("\rb 1; a\rb 2");
    run(r"{ printf '\rb'; sleep 0.3; printf '\t1\na\rb'; sleep 0.3; printf '\t2\n'; } | wc-reduce")
        .assert_counts("\rb 1; a\rb 2");
}

#[test]
fn the_error_for_a_malformed_line_has_its_number_and_text() {
    run(r"printf 'a\t1\nb\tx\n' | wc-reduce")
        .assert_failure(&["wc-reduce: stdin: line 2:", r#""b\tx""#]);
    run(r"{ seq 90000 | sed 's/.*/a\t1/'; printf 'a\t-1'; } | wc-reduce")
        .assert_failure(&["line 90001:"]);
    run("seq 900000 | wc-reduce -j 16; exit ${PIPESTATUS[1]}").assert_failure(&["line 1:"]);
    for line in [r"a\t", r"a\t+1", r"a\t1\tx", r"a\t1.0"] {
        run(&format!("printf '{line}' | wc-reduce")).assert_failure(&["line 1:", "whole number"]);
    }
}

#[test]
fn a_missing_final_newline_is_a_warning() {
    run(r"printf 'a\t12\nb\t3' | wc-reduce")
        .assert_warning("a 12; b 3", &["stdin: warning", "may be truncated"]);
}

#[test]
fn the_error_for_raw_text_suggests_the_mapper() {
    let sandbox = Sandbox::new().file("f", "raw raw text\n");
    sandbox.run("wc-reduce f").assert_failure(&["f: line 1:", "through wc-map", "raw raw text"]);
    sandbox.run("wc-map f | wc-reduce").assert_counts("raw 2; text 1");
}

#[test]
fn the_suggested_conversions_restore_every_word() {
    let words = "red\n7\nred\ntwo words 3\na,\"b\n\"\"\nx;y,1\n=sum\n'=sum\n''-,\n'quoted\n +1\n＠é\n-\nred\n";
    let sandbox = Sandbox::new().file("f", [words.as_bytes(), b"\xff,\xfe\n"].concat());
    let expected = sandbox.run("wordcount -qd '' f");
    for producer in [
        r"wordcount -qd '' f | tr '\t' ' ' | sort -r",
        "sort f | uniq -c",
        "wordcount -qd '' --csv f",
    ] {
        for line_ending_filter in ["cat", r"sed 's/$/\r/'"] {
            let failure = sandbox
                .run(&format!("{producer} | {line_ending_filter} > counts; wc-reduce counts"));
            failure.assert_failure(&["line 1: no TAB"]);
            let (_, hint) = failure.stderr.to_str().unwrap().split_once(" with ").unwrap();
            let (command, _) = hint.split_once("): ").unwrap();
            sandbox
                .run(&format!("export LC_ALL=C.UTF-8; {command} counts | wc-reduce"))
                .assert_stdout(&expected.assert_success().stdout);
        }
    }
}

#[test]
fn an_overflow_is_an_error_in_every_stage() {
    let max = u64::MAX;
    run(&format!(r"printf 'a\t{max}\nb\t{max}\n' | wc-reduce"))
        .assert_counts(format!("a {max}; b {max}"));
    run(&format!(r"printf 'a\t{max}0\n' | wc-reduce")).assert_failure(&["line 1:", "64 bits"]);
    for producer in [
        format!(r"printf 'a\t{max}\na\t1\na\t1\n'"),
        format!(r"printf 'b\t1\na\t{max}\na\t2\na\t1\n'"),
        format!(r"printf 'a\t{max}\n'; seq 50000 | wc-map; printf 'a\t3\n'"),
    ] {
        for options in ["", "--memory 1K", "-j 4 --top 1"] {
            run(&format!("{{ {producer}; }} | wc-reduce {options} >/dev/null"))
                .assert_failure(&[r#"the total for "a" overflows 64 bits"#]);
        }
    }
}
