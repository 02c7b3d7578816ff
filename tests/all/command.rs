//! `wordcount`, the whole job in one command.

use bstr::ByteSlice;

use crate::sandbox::{Sandbox, run};

#[test]
fn options_in_any_spelling() {
    let sandbox = Sandbox::new().file("f", "A,b a,B,c");
    for options in [
        "-l -d ', ' --top 2",
        "-ld', ' --top=2 -j1",
        "--delimiters=', ' --lowercase --min-count 2 --memory 1.5MiB",
        "-wlqn=1 --top 2 --no-combine",
    ] {
        sandbox.run(&format!("wordcount {options} f")).assert_counts("a 2; b 2");
        sandbox.run(&format!("wordcount - {options} < f")).assert_counts("a 2; b 2");
    }
    sandbox.run("wordcount -d= f").assert_counts("A,b a,B,c 1");
}

#[test]
fn a_usage_error_creates_no_output_directory() {
    let sandbox = Sandbox::new();
    for options in ["--nope", "--top", "--top 0", "-j x", "--chart=yes", "-w -e a", "-o ''", "-l-"]
    {
        sandbox.run(&format!("wordcount -o out {options}")).assert_usage_error(&[]);
        assert!(!sandbox.path("out").exists());
    }
}

#[test]
fn an_output_directory_is_complete_and_must_not_exist() {
    let sandbox = Sandbox::new().file("f", "b a b");
    sandbox
        .run("wordcount -o 'new/-my out' f; cd new/*; ls; cat *")
        .assert_stdout("_SUCCESS\npart-00000\na\t1\nb\t2\n");
    sandbox.run("wordcount -o 'new/-my out' /dev/null").assert_failure(&["File exists"]);
    sandbox.run("cat new/*/*").assert_counts("a 1; b 2");
    sandbox.run("wordcount -o /proc/out f").assert_failure(&["/proc/out"]);
}

#[test]
fn of_racing_runs_one_succeeds() {
    run("for n in 1 2 3 4 5 6; do { echo $n | wordcount -o out 2>/dev/null && echo $n >> won; } & done; wait
         wc -l < won; cut -f1 out/part-00000 | cmp - won")
    .assert_stdout("1\n");
}

#[test]
fn a_failure_leaves_no_counts() {
    let sandbox = Sandbox::new();
    sandbox.run("seq 200000 | gzip | head -c -9 > bad.gz").assert_stdout("");
    // Sums have been spilled by the time it fails.
    sandbox.run("wordcount --memory 100K bad.gz").assert_failure(&["bad.gz"]);
    sandbox.run("wordcount --memory 100K -o new/deep/out bad.gz").assert_failure(&["bad.gz"]);
    sandbox
        .run("seq 200000 > f; TMPDIR=missing wordcount --memory 100K -o out f")
        .assert_failure(&["missing"]);
    sandbox
        .run("trap '' XFSZ; ulimit -f 100; wordcount -o out f")
        .assert_failure(&["out: File too large"]);
    sandbox
        .run("ulimit -c 0 -f 100; { wordcount -o out f; } 2>/dev/null; kill -l $?")
        .assert_stdout("XFSZ\n");
    sandbox
        .run("ulimit -v 100000; seq 9000000 | wordcount --memory 1G -o out; exit ${PIPESTATUS[1]}")
        .assert_failure(&["out of memory"]);
    sandbox.run("wordcount f > /dev/full").assert_failure(&["No space left"]);
    sandbox.run("wordcount f >&-").assert_failure(&["stdout"]);
    sandbox.run("ls . ../tmp").assert_stdout(".:\nbad.gz\nf\n\n../tmp:\n");
}

#[test]
fn a_signal_terminates_it_and_leaves_no_complete_output() {
    for (signal, status, left) in [
        ("INT", 130, ""),
        ("USR1", 138, ""),
        ("ALRM", 142, ""),
        ("TERM", 143, ""),
        ("HUP", 129, ""),
        ("KILL", 137, "new/out/_part\n"),
    ] {
        run(&format!(
            "set -m; mkfifo in; wordcount -o new/out in & set +m; exec 3> in; echo some words >&3
             cat /proc/$!/task/*/children; kill -{signal} $!; wait $! 2>/dev/null; echo $?
             find . ../tmp -path './new/out/*' -printf '%P\\n'; [[ {signal} == KILL || ! -e new ]]"
        ))
        .assert_stdout(format!("{status}\n{left}"));
    }
}

#[test]
fn a_signal_during_startup_leaves_nothing() {
    run("mkfifo in; exec 3<> in; for pause in {0..300}; do
             wordcount -o new/out in & for ((step = 0; step < 5 * pause; step++)); do :; done
             until [[ $(< /proc/$!/comm) == wordcount ]]; do :; done
             kill $!; wait $! 2>/dev/null; [[ ! -e new ]] || exit
         done")
    .assert_stdout("");
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_that_arrives_while_its_handler_is_installed_is_not_lost() {
    let shim = "#define _GNU_SOURCE
        #include <dlfcn.h>
        #include <signal.h>
        #include <unistd.h>
        int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
            int status = ((__typeof__(sigaction) *)dlsym(RTLD_NEXT, __func__))(number, action, old);
            if (number == SIGTERM && action) kill(getpid(), SIGTERM), usleep(50000);
            return status;
        }";
    let script = "cc -shared -fPIC -o shim.so shim.c; mkfifo in; exec 3<> in
        timeout -s KILL 60 env LD_PRELOAD=./shim.so wordcount -o out in &
        wait $! 2>/dev/null; echo $?; [[ ! -e out ]]";
    // In a Hadoop task, another thread is running by then.
    for task in ["", "export mapreduce_task_attempt_id=a;"] {
        Sandbox::new().file("shim.c", shim).run(&format!("{task} {script}")).assert_stdout("143\n");
    }
}

#[test]
fn an_option_that_changes_the_result_is_never_overridden() {
    for options in [
        "-n 1 -n 2",
        "--encoding gbk --encoding big5",
        "-l --language tr --language fr",
        "--top 1 --top 2",
        "--min-count 1 --min-count 2",
    ] {
        run(&format!("wordcount {options}")).assert_usage_error(&["multiple times"]);
    }
    run("echo A | wordcount -l -l -j1 -j2 --memory 1G --memory 2G").assert_counts("a 1");
}

#[test]
fn help_hides_options_without_effect() {
    run("wordcount --help | grep -c combine; wc-map --help | grep -c -e --no-combine")
        .assert_stdout("0\n1\n");
}

#[test]
fn a_signal_that_is_ignored_stays_so() {
    run("trap '' HUP; mkfifo in; wordcount -o out in & exec 3> in; kill -HUP $!
         echo a >&3; exec 3>&-; wait $! && cat out/*")
    .assert_counts("a 1");
}

#[test]
fn any_file_name_and_any_invocation_path() {
    let names = ["-rf", "a b", "new\nline", "$(touch pwned)", "'\"*", "\x1b[31m"];
    let sandbox = names
        .iter()
        .fold(Sandbox::new(), |sandbox, name| sandbox.file(&format!("d/{name}"), "word"));
    sandbox.run("ln -s ../bin/wordcount 'my link'; cd d; PATH=/usr/bin:/bin '../my link' -- *; ls | grep -x pwned; :").assert_counts("word 6");
    let refused = sandbox.run(r"mkdir $'x\e[2J\ny'; wordcount -o x* d");
    refused.assert_failure(&["File exists"]);
    assert!(!refused.stderr.contains_str("\x1b"));
}

#[test]
fn an_input_is_never_the_output() {
    let sandbox = Sandbox::new().file("s", "a").file("d/f", "b a b");
    sandbox.run("wordcount s >> s").assert_failure(&["s: is also the output"]);
    sandbox.run("wordcount s > s").assert_failure(&["s: is also the output"]);
    sandbox
        .run("wordcount d >> d/out; wordcount d >> d/out; cat d/out")
        .assert_counts("a 1; b 2; a 1; b 2");
}

#[test]
fn stdin_is_the_text_or_the_stop_words() {
    let sandbox = Sandbox::new().file("f", "a b");
    for options in [
        "--stop-words -",
        "--stop-words /dev/stdin",
        "--stop-words - /dev/fd/0",
        "--stop-words f --stop-words -",
    ] {
        sandbox
            .run(&format!("cat f 2>/dev/null | wordcount {options}"))
            .assert_usage_error(&["stdin"]);
        sandbox.run(&format!("wordcount {options} < f")).assert_usage_error(&["stdin"]);
    }
    sandbox.run("echo a | wordcount --stop-words /dev/stdin f").assert_counts("b 1");
    sandbox.run("echo a | wordcount --stop-words /dev/null").assert_counts("a 1");
}

#[test]
fn another_programs_option_is_named_as_such() {
    run("wc-map --top 5").assert_usage_error(&["--top is an option of wc-reduce"]);
    run("wc-map --min-count=5").assert_usage_error(&["--min-count is an option of wc-reduce"]);
    run("wc-reduce -w").assert_usage_error(&["-w is an option of wc-map"]);
    run("wc-reduce -o out").assert_usage_error(&["-o is an option of wordcount"]);
    run("wordcount --reducers 2")
        .assert_usage_error(&["--reducers is an option of wordcount-hadoop"]);
}

#[test]
fn text_without_words_gets_a_warning() {
    run(r"echo GET /a | wordcount -e 'GET\W/\w+|x\sy|z'")
        .assert_warning("", &["no words were found", "-d ''"]);
    run("echo one two | wc-map -n 3").assert_warning("", &["no words were found"]);
    run("echo '-- ...' | wordcount -w").assert_warning("", &["no words were found"]);
    run(r"printf ' \n' | wordcount -w").assert_stdout("");
    run("echo a | wordcount -q -e b").assert_stdout("");
}

#[test]
fn csv_is_what_a_spreadsheet_opens() {
    let sandbox = Sandbox::new().file("f", "é é a,b say\"hi\" =1+1 =A1,2 +x -5 @SUM ＝x a=b x;=y");
    let rows = "'+x,1\n'-5,1\n'=1+1,1\n\"'=A1,2\",1\n'@SUM,1\n\"a,b\",1\na=b,1\n\"say\"\"hi\"\"\",1\n\"x;=y\",1\né,2\n'＝x,1\n";
    let csv = |rows| format!("\u{feff}word,count\n{rows}");
    sandbox.run("wordcount --csv f").assert_stdout(csv(rows));
    sandbox.run("wc-map f | sort | wc-reduce --csv").assert_stdout(csv(rows));
    sandbox.run("wordcount --csv --top 2 -o out f; cat out/*").assert_stdout(csv("é,2\n'+x,1\n"));
    sandbox.run("echo 'a, =b' | wordcount -d , --csv").assert_stdout(csv("' =b,1\na,1\n"));
    sandbox.run("wordcount --csv").assert_stdout(csv(""));
    sandbox.run("wordcount --csv --chart f").assert_usage_error(&["--chart"]);
}

#[test]
fn a_hidden_option_is_never_suggested() {
    for option in ["--combin", "--no-combin"] {
        let output = run(&format!("wordcount {option}"));
        output.assert_usage_error(&[option]);
        assert!(!output.stderr.contains_str("combine"), "{}", output.stderr);
    }
    run("wc-map --combin").assert_usage_error(&["--combine"]);
}

#[test]
fn a_posix_class_as_delimiters_is_a_usage_error_whose_suggestion_works() {
    for value in ["[:punct:] ", "[[:punct:]]", ",[:digit:]"] {
        run(&format!("wordcount -d '{value}'")).assert_usage_error(&["POSIX class", "-w", "-e"]);
    }
    let suggestion = r#"$(wordcount -d '[:punct:] ' 2>&1 | grep -o -- "-e '[^']*'")"#;
    run(&format!(r#"echo 'pun, cat!pun' | eval wordcount "{suggestion}""#))
        .assert_counts("cat 1; pun 2");
    let suggestion = suggestion.replace("[:punct:] ", ",[:digit:]，-x");
    run(&format!(r#"echo 'a1b,c!，a-dxd' | eval wordcount "{suggestion}""#))
        .assert_counts("a 2; b 1; c! 1; d 2");
    run("echo 'a[b:c]d' | wordcount -d '[:]'").assert_counts("a 1; b 1; c 1; d 1");
}

#[test]
fn stats_report_spilled_bytes_and_peak_reserved_memory() {
    let print_figures = r"2>&1 >/dev/null | sed -E 's/.*; ([0-9]+) bytes spilled, ([0-9]+) MiB peak reserved memory/\1 \2/'";
    let get_figures = |memory: &str| -> Vec<u64> {
        let output =
            run(&format!("seq 300000 | wordcount --stats --memory {memory} {print_figures}"));
        output
            .assert_success()
            .stdout
            .to_string()
            .split_whitespace()
            .map(|figure| figure.parse().unwrap())
            .collect()
    };
    let in_memory = get_figures("1G");
    assert!(in_memory[0] == 0 && in_memory[1] >= 7, "{in_memory:?}");
    let spilled = get_figures("2M");
    assert!(spilled[0] > 1_000_000 && spilled[1] < in_memory[1], "{spilled:?}");
}
