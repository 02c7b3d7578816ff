//! Reading files: discovery, decompression, transcoding, content detection and snapshots.

mod compression;
mod conversions;
mod detection;
mod directories;
mod encodings;
mod snapshots;

use crate::docs::check_page;
use crate::sandbox::{Sandbox, run};

const JPEG: &[u8] = b"\xff\xd8\xff\xe0\0\x10JFIF\0\x01\x01\0\0\x01 junk";

/// Returns a sandbox with the file `a`, whose counts are "fox 1; red 2".
fn create_text_sandbox() -> Sandbox {
    Sandbox::new().file("a", "red fox red\n")
}

/// Returns pseudorandom bytes, seeded by `length`.
pub fn generate_random_bytes(length: usize) -> Vec<u8> {
    let step = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1));
    let states = std::iter::successors(Some(length as u64), step).skip(2);
    states.map(|state| (state >> 56) as u8).take(length).collect()
}

#[test]
fn documented_examples_give_their_output() {
    check_page("docs/input.md", "");
}

#[test]
fn a_file_read_in_parallel_splits_has_the_counts_of_a_pipe() {
    let sandbox = Sandbox::new();
    let long_line = r"seq 500000 | cut -c 3- | tr '\n' ' '";
    let long_word = r"head -c 3M /dev/zero | tr '\0' x";
    sandbox
        .run(&format!(
            "{{ seq 300000 | xargs -n 900; {long_line}; {long_word}; echo; {long_line}; }} > f"
        ))
        .assert_stdout("");
    for options in ["", "-n 3"] {
        sandbox
            .run(&format!("wordcount -j 16 {options} f | cmp - <(cat f | wordcount {options})"))
            .assert_stdout("");
    }
    sandbox
        .run("wc-map --combine --stats f 2>&1 > /dev/null | grep -c \" $(wc -c < f) bytes\"")
        .assert_stdout("1\n");
}

#[test]
fn stdin_is_read_from_its_current_offset_to_its_end() {
    run("{ echo title; seq 900000 | cut -c 1; seq 300000 | sed s/.*/x/; } > f
         { read -r; wordcount -j4 | tail -2; wc -c; } < f")
    .assert_stdout("9\t11112\nx\t300000\n0\n");
}

#[test]
fn an_error_in_a_later_split_has_its_line_number() {
    run(r"seq 900000 | sed '700001!s/$/\t1/' > f; wc-reduce -j4 f")
        .assert_failure(&["f: line 700001: "]);
}

#[test]
fn a_warning_lists_the_first_ten_inputs_at_any_thread_count() {
    let sandbox = Sandbox::new().file("d/a", b"caf\xe9").file("d/b", b"caf\xe9").file("d/c", "");
    sandbox.run("wordcount d").assert_warning(b"caf\xe9 2", &["d/a, d/b: warning: ", "--encoding"]);
    sandbox
        .run("for n in {10..29}; do cp d/a d/$n; done; yes $(< d/a) | head -c 5000000 > d/10; :")
        .assert_stdout("");
    for thread_count in [1, 16] {
        sandbox.run(&format!("wordcount -j {thread_count} d")).assert_warning(
            b"caf\xe9 1000021",
            &[": d/10, d/11, ", " d/19 and 12 more, 22 in all: warning: "],
        );
    }
}

#[test]
#[ignore = "needs util-linux's script; run scripts/test"]
fn one_ctrl_d_ends_terminal_input() {
    for (typed, expected) in [(r"red\n", "1\n"), ("", "0\n")] {
        run(&format!(
            r#"mkfifo keys; exec 3<> keys; printf '{typed}\x04' >&3
               timeout 60 script -qec 'wordcount -q > out' /dev/null < keys > /dev/null && wc -l < out"#
        ))
        .assert_stdout(expected);
    }
}
