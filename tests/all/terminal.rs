//! Behavior that depends on whether a standard stream is a terminal.

use bstr::ByteSlice;

use crate::sandbox::{Run, Sandbox, run};

/// Runs `script` on a pseudoterminal with 50 columns.
fn run_in_terminal(script: &str) -> Run {
    Sandbox::new()
        .file("script.sh", script)
        .run("TERM=xterm script -qec 'stty cols 50 rows 9; bash script.sh' /dev/null")
}

#[test]
#[ignore = "needs util-linux's script; run scripts/test"]
fn a_long_run_shows_a_progress_bar_unless_quiet() {
    // The consumer blocks the mapper, so the duration does not depend on the machine's speed.
    let run_throttled = |options| {
        run_in_terminal(&format!(
            "seq 2000000 > f; wc-map {options} f | {{ sleep 1.5; head -c 4M; sleep 3; cat; }} > /dev/null"
        ))
    };
    let session = run_throttled("");
    let screen = &session.assert_success().stdout;
    assert!(screen.contains_str("/s") && screen.contains_str("left"), "{session:?}");
    run_throttled("-q").assert_stdout("");
    run_in_terminal("echo a | wordcount").assert_stdout("a\t1\r\n");
}

#[test]
#[ignore = "needs util-linux's script; run scripts/test"]
fn a_chart_fits_the_terminal_width() {
    run_in_terminal("echo a | wordcount --chart")
        .assert_stdout(format!("a 1 {}\r\n", "█".repeat(45)));
}

#[test]
#[ignore = "needs util-linux's script; run scripts/test"]
fn control_characters_are_escaped_only_on_a_terminal() {
    for (pipeline, expected) in [
        (r"printf 'é\e[2J' | wordcount -q", "é\x1b[2J\t1\n"),
        (r"printf 'é\e[2J' | wordcount -q --csv", "\u{feff}word,count\né\x1b[2J,1\n"),
        (r"printf 'é\e[2J' | wc-map -q", "é\x1b[2J\t1\n"),
        (r"printf 'é\e[2J' | wc-map -q --combine", "é\x1b[2J\t1\n"),
        (r"printf 'é\e[2J\t2\n' | wc-reduce", "é\x1b[2J\t2\n"),
        (r"printf '\e[2J\ta\t2\n' | wc-reduce --grouped --top 1", "\x1b[2J\ta\t2\n"),
    ] {
        run(pipeline).assert_stdout(expected);
        run(&format!("{pipeline} > result; cat result")).assert_stdout(expected);
        run_in_terminal(pipeline)
            .assert_stdout(expected.replace('\x1b', r"\x1b").replace('\n', "\r\n"));
    }
}

#[test]
#[ignore = "needs util-linux's script; run scripts/test"]
fn reading_a_terminal_prints_a_prompt_and_ends_at_one_ctrl_d() {
    for (keystrokes, expected) in [(r"\4", ""), (r"b a b\n\4", "a\t1\nb\t2\n")] {
        // The FIFO stays open, so only Ctrl-D can end the input.
        let sandbox = Sandbox::new();
        let session = sandbox.run(&format!(
            "mkfifo keys; exec 3<> keys; printf '{keystrokes}' >&3
             timeout 60 script -qec 'wordcount > out' /dev/null < keys"
        ));
        assert!(session.assert_success().stdout.contains_str("Ctrl-D"), "{session:?}");
        sandbox.run("cat out").assert_stdout(expected);
    }
}
