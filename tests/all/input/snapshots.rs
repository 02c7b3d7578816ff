//! Files that change while they are read, or between two passes.

use crate::sandbox::{Sandbox, run};

/// Writes the file `f`, on which `--top` prunes and needs a second pass, since its most frequent
/// word `y` first occurs in a later file.
#[cfg(target_os = "linux")]
const WRITE_TWO_PASS_INPUT: &str = "seq 5000000 | sed '0~7s/.*/x/' > f
                                    head -n 800000 < <(yes y) > g";

/// Returns a command that stops the last background process once it has read `byte_count` bytes.
#[cfg(target_os = "linux")]
fn stop_after_reading(byte_count: usize) -> String {
    format!("while read -r _ n < /proc/$!/io && ((n <= {byte_count})); do :; done; kill -STOP $!")
}

#[test]
fn a_file_that_shrinks_or_is_overwritten_is_an_error() {
    // The consumer of the output blocks the program until the file has been modified.
    let sandbox = Sandbox::new();
    sandbox.run("seq 2000000 > original").assert_stdout("");
    let run_with_change = |set_up: &str, program: &str, change: &str| {
        sandbox
            .run(&format!(
                "{set_up} < original > f
                 {program} -j2 f | {{ head -c 1; {change}; cat; }} > /dev/null"
            ))
            .assert_failure(&["f: it changed while it was read"]);
    };
    for change in [
        ": > f",
        "truncate -s -9 f",
        "printf 7 | dd of=f bs=1 seek=9999999 conv=notrunc status=none",
        "seq 2 2100000 > f",
    ] {
        for program in ["wc-map", "wc-map --encoding latin1", "wc-map --combine --memory 1M"] {
            run_with_change("cat", program, change);
        }
    }
    run_with_change("gzip -1", "wc-map", ": > f");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow; run scripts/test"]
fn programs_that_write_at_the_end_detect_a_change() {
    // The loop retries if the program finishes before it can be stopped.
    for program in ["wc-reduce", "wordcount -q"] {
        let script = format!(
            "for _ in 1 2 3 4 5; do
                 seq 9000000 | wc-map | tac > f; {program} -j1 f > /dev/null &
                 {}; : > f; kill -CONT $!; wait $! || exit
             done",
            stop_after_reading(1_000_000)
        );
        run(&script).assert_failure(&["f: it changed while it was read"]);
    }
}

#[test]
fn a_file_that_grows_is_read_to_its_initial_length() {
    run("seq 2000000 > f; wc-map -j2 f | { head -c 1; seq 99 >> f; cat; } | wc -l")
        .assert_stdout("2000000\n");
}

#[test]
#[cfg(target_os = "linux")]
fn a_proc_file_is_read_although_its_size_is_zero() {
    run("wordcount /proc/sys/kernel/ostype").assert_counts("Linux 1");
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow; run scripts/test"]
fn top_k_accepts_proc_files_and_new_inode_numbers() {
    let sandbox = Sandbox::new().file("a", "y\n");
    sandbox.run(WRITE_TWO_PASS_INPUT).assert_stdout("");
    for paths in ["/proc/version a f g", "a f g /proc/version"] {
        sandbox.run(&format!("wordcount -j1 --top 1 {paths}")).assert_counts("y 800001");
    }
    // `a` is replaced during the first pass. The failure shows that there is a second.
    let run_with_replacement = |create_replacement: &str| {
        sandbox.run(&format!(
            "wordcount -j1 --top 1 a f g &
             {}; {create_replacement}; mv b a; kill -CONT $!; wait $!",
            stop_after_reading(1_000_000)
        ))
    };
    run_with_replacement("cp -p a b").assert_counts("y 800001");
    run_with_replacement("echo z > b; touch -r a b").assert_failure(&["a: it changed"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "slow; run scripts/test"]
fn a_file_must_be_the_same_in_the_second_pass_but_may_have_grown() {
    let sandbox = Sandbox::new();
    sandbox.run(WRITE_TWO_PASS_INPUT).assert_stdout("");
    // The first pass has read `a` and has opened `f` by the time of the change.
    let run_with_change = |change: &str| {
        sandbox.run(&format!(
            "echo y > a; wordcount -j1 --top 1 a f g &
             {}; {change}; kill -CONT $!; wait $!",
            stop_after_reading(1_000_000)
        ))
    };
    for change in ["echo x > a", "echo x y > a", "echo x > b; mv b a"] {
        run_with_change(change).assert_failure(&["a: ", "changed"]);
    }
    run_with_change("echo y >> a; echo y >> f").assert_counts("y 800001");
}
