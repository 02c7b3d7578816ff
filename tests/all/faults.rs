//! System errors and limits: a program either writes an exact result, or fails with a one-line cause.

mod output;

use bstr::ByteSlice;

use crate::sandbox::{Sandbox, run};

const COMMANDS: [&str; 5] =
    ["wc-map", "wc-map --combine", "wc-reduce", "wc-reduce --chart", "wordcount -q"];

/// Returns a sandbox whose file `f` has `record_count` unsorted records, so all programs accept it.
fn create_record_file(record_count: usize) -> Sandbox {
    let records: String = (1..=record_count).map(|number| format!("{number}\t1\n")).collect();
    Sandbox::new().file("f", records)
}

#[test]
fn an_unwritable_stderr_does_not_affect_the_result_or_status() {
    for redirection in ["2>&-", "2>/dev/full", "2> >(:)"] {
        run(&format!(
            r"{{ sleep 0.1; printf 'a\0'; }} | wc-map --stats {redirection} | wc-reduce --stats {redirection}"
        ))
        .assert_counts("a\0 1");
        run(&format!(r"printf 'a\0' | wordcount --stats {redirection}")).assert_counts("a\0 1");
        run(&format!(
            "wc-map missing {redirection}; echo $?; wc-map --unknown {redirection}; echo $?"
        ))
        .assert_stdout("1\n2\n");
    }
}

#[test]
fn an_unreadable_input_is_an_error() {
    let sandbox = create_record_file(100);
    sandbox
        .run("ln -s self self; mkdir loop broken; ln -s . loop/again; ln -s nowhere broken/link")
        .assert_stdout("");
    for command in COMMANDS {
        for (arguments, expected_message) in [
            ("f missing", "missing: No such file"),
            ("/proc/self/mem", "/proc/self/mem: Input/output error"),
            ("self", "self: Too many levels"),
            ("loop", "loop/again: symbolic link loop"),
            ("broken", "broken/link: No such file"),
            ("< loop", "stdin: Is a directory"),
            ("<&-", "Bad file descriptor"),
        ] {
            sandbox.run(&format!("{command} {arguments}")).assert_failure(&[expected_message]);
        }
    }
}

#[test]
#[ignore = "needs util-linux's unshare; run scripts/test"]
fn a_directory_without_read_permission_is_an_error_unless_hidden() {
    let sandbox = Sandbox::new().file("_in/f", "a").file("secret/g", "b");
    // In a new user namespace, permissions also apply to root.
    sandbox
        .run("chmod 0 secret; ln -s ../secret _in/.link; unshare --user wc-map _in")
        .assert_counts("a 1");
    sandbox
        .run("ln -s ../secret _in/link; unshare --user wc-map --combine _in")
        .assert_failure(&["_in/link: Permission denied"]);
    sandbox
        .run("unshare --user wc-reduce secret/g")
        .assert_failure(&["secret/g: Permission denied"]);
    sandbox.run("chmod 700 secret").assert_stdout("");
}

#[test]
fn an_unusable_tmpdir_is_an_error_only_if_the_job_spills() {
    let sandbox = create_record_file(150_000);
    for input in ["f", "<(sort f)"] {
        let command = format!("wc-reduce --memory 1M {input}");
        sandbox.run(&format!("TMPDIR=missing {command}")).assert_failure(&["missing (TMPDIR)"]);
        sandbox.run(&format!("TMPDIR=/proc {command}")).assert_failure(&["/proc (TMPDIR)"]);
        sandbox
            .run(&format!("trap '' XFSZ; ulimit -f 100; {command}"))
            .assert_failure(&["TMPDIR", "File too large"]);
    }
    sandbox.run("TMPDIR=missing wc-reduce f | wc -l").assert_stdout("150000\n");
}

#[test]
fn a_killed_reducer_leaves_no_temporary_file() {
    create_record_file(150_000)
        .run(
            "mkfifo in; wc-reduce --memory 100K in & exec 3> in; cat f >&3
             until [[ $(ls -l /proc/$!/fd) == *$TMPDIR* ]]; do kill -0 $! || exit; sleep 0.02; done
             kill -KILL $!; wait $! 2>/dev/null; echo $?; ls -A $TMPDIR",
        )
        .assert_stdout("137\n");
}

#[test]
fn input_that_arrives_one_byte_at_a_time_is_counted() {
    let run_throttled = |script: &str| {
        let function = r#"throttle_bytes() { while IFS= read -r byte; do printf "\\x$byte"; sleep 0.005; done < <(od -An -v -tx1 -w1 | tr -d ' '); }"#;
        run(&format!("{function}; {script}"))
    };
    run_throttled(r"printf '\xef\xbb\xbfé，b é' | throttle_bytes | wc-map -d '， ' | throttle_bytes | wc-reduce")
        .assert_counts("b 1; é 2");
    run_throttled(
        r"printf '\n\xef\xbb\xbfa' | tee f | throttle_bytes | wc-map -qd '\xbb' > actual
          wc-map -qd '\xbb' f | cmp - actual",
    )
    .assert_stdout("");
    run_throttled("printf 'é 😀' | iconv -f UTF-8 -t UTF-16 | throttle_bytes | wc-map")
        .assert_counts("é 1; 😀 1");
    run_throttled(r"printf 'g\ta\rb\t12\r\n' | throttle_bytes | wc-reduce --grouped")
        .assert_stdout("g\ta\rb\t12\n");
}

#[test]
fn an_error_ends_the_process_while_another_worker_is_blocked() {
    run("mkfifo stalled; exec 3<> stalled; echo text > corrupt.gz
         timeout 60 wc-map --combine -j2 stalled corrupt.gz")
    .assert_failure(&["corrupt.gz"]);
}

#[test]
#[ignore = "slow; run scripts/test"]
fn the_maximum_word_length_is_16_mib() {
    let sandbox = Sandbox::new();
    sandbox
        .run(
            r"head -c 16M /dev/zero | tr '\0' x > word
              { echo a; cat word; echo; cat word; } > at_limit
              { echo a; cat word; echo x b; } > over_limit",
        )
        .assert_stdout("");
    for pipeline in [
        "wc-map at_limit | wc-reduce",
        "wc-map --combine -l at_limit | wc-reduce --memory 1M --by-count | sort",
        "wordcount at_limit",
    ] {
        sandbox
            .run(&format!(r"{pipeline} | cmp - <(printf 'a\t1\n'; cat word; printf '\t2\n')"))
            .assert_stdout("");
    }
    sandbox
        .run("wc-map --combine over_limit")
        .assert_failure(&["over_limit: a word is longer", "16 MiB"]);
    sandbox
        .run("{ cat word; echo ' b'; } | wc-map -n2")
        .assert_failure(&["stdin: a word is longer"]);
    sandbox
        .run(r"{ cat word; printf 'x\t1\n'; } | wc-reduce")
        .assert_failure(&["stdin: line 1: a word is longer"]);
    sandbox.run("timeout 60 wc-map -a < /dev/zero").assert_failure(&["stdin", "16 MiB"]);
    sandbox.run("timeout 60 wc-reduce -a /dev/zero").assert_failure(&["/dev/zero", "16 MiB"]);
}

#[test]
fn a_failed_allocation_is_a_one_line_error() {
    run("seq 9000000 > f; ulimit -v 150000; wc-map --combine -j1 --memory 1G f")
        .assert_failure(&["out of memory", "--memory"]);
}

#[test]
#[ignore = "slow; run scripts/test"]
fn an_address_space_limit_is_a_one_line_error_whichever_allocation_fails() {
    let sandbox = Sandbox::new();
    sandbox.run("seq 3000000 > f").assert_stdout("");
    for limit_kib in (50_000..70_000).step_by(333) {
        sandbox
            .run(&format!("ulimit -v {limit_kib}; wordcount -j 64 --memory 1G f"))
            .assert_failure(&["lower --"]);
    }
}

#[test]
fn error_messages_escape_control_characters() {
    let control_text = r"$'x\nreporter:counter:a,b,1\r\e[2J\xc2\x9b\xff'";
    for command in [
        format!("wc-map {control_text}"),
        format!("wc-map --{control_text}"),
        format!("wc-map --memory {control_text}"),
        r"wc-map -e $'(\nreporter:counter:'".into(),
        format!("printf %s {control_text} | tr -d '\\n' | wc-reduce"),
        format!("wordcount --{control_text}"),
    ] {
        let result = run(&command);
        let stderr = result.stderr.to_str().unwrap();
        assert!(matches!(result.status, Some(1 | 2)), "{result:?}");
        assert!(!stderr.lines().any(|line| line.starts_with("reporter:")), "{result:?}");
        assert!(!stderr.replace('\n', "").contains(char::is_control), "{result:?}");
    }
}
