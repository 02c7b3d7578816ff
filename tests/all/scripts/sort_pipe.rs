//! A copy of `scripts/sort-pipe` outside a clone, where it finds the programs on PATH.

use bstr::ByteSlice;
use clap::CommandFactory;
use wordcount::cli::MapCommand;

use crate::sandbox::{Run, Sandbox};

/// Runs `script` with `text` in the file `f`.
fn run_with_sort_pipe(text: &[u8], script: &str) -> Run {
    Sandbox::new().file("f", text).run(&format!(r#"cp "$ROOT/scripts/sort-pipe" .; {script}"#))
}

#[test]
fn arguments_are_forwarded_to_the_mapper() {
    run_with_sort_pipe(b"B,a b", "mv f 'a b'; ./sort-pipe -l -d ', ' 'a b' - <<< A")
        .assert_counts("a 2; b 2");
    run_with_sort_pipe(b"a,a", "./sort-pipe --url-encoded -d %2C f").assert_counts("a 2");
}

#[test]
fn mapper_combines_unless_disabled() {
    let log_sort_input = r"printf '#!/bin/sh\ntee sort-input' > sort; chmod +x sort";
    for (option, expected) in [("", "a 2"), ("--combine", "a 2"), ("--no-combine", "a 1; a 1")] {
        let script = format!("{log_sort_input}; ./sort-pipe {option} f > out; cat sort-input out");
        run_with_sort_pipe(b"a a", &script).assert_counts(format!("{expected}; a 2"));
    }
}

#[test]
fn group_options_select_the_grouped_reducer() {
    let json_lines = b"{\"t\":\"a a\",\"g\":5}\n{\"t\":\"a\"}\n";
    for (option, expected) in [
        ("--group-by g", "\ta 1; 5\ta 2"),
        ("--group-by=g --no-combine", "\ta 1; 5\ta 2"),
        ("--group-by-file", "f\ta 3"),
    ] {
        run_with_sort_pipe(json_lines, &format!("./sort-pipe --json-field t f {option}"))
            .assert_counts(expected);
    }
}

#[test]
fn help_and_version_exit_successfully() {
    let mut help_arguments = vec!["--help".to_owned(), "f -d , -h".to_owned()];
    for flag in MapCommand::command().get_arguments() {
        if let Some(letter) = flag.get_short()
            && !flag.get_action().takes_values()
        {
            help_arguments.push(format!("-{letter}h"));
        }
    }
    for arguments in help_arguments {
        let output = run_with_sort_pipe(b"", &format!("./sort-pipe {arguments}"));
        let help = &output.assert_success().stdout;
        assert!(
            help.contains_str("Usage: sort-pipe") && help.contains_str("--lowercase"),
            "{help}"
        );
    }
    for arguments in ["--version", "-V", "f -lV"] {
        run_with_sort_pipe(b"", &format!("./sort-pipe {arguments}"))
            .assert_stdout(format!("sort-pipe {}\n", env!("CARGO_PKG_VERSION")));
    }
}

#[test]
fn values_and_paths_are_not_parsed_as_options() {
    for options in ["-ldh", "-ld -h", "--delimiters -h"] {
        run_with_sort_pipe(b"ahb", &format!("./sort-pipe {options} f")).assert_counts("a 1; b 1");
    }
    run_with_sort_pipe(b"one-hour", "./sort-pipe -e -hour f").assert_counts("-hour 1");
    for path in ["--help", "-V", "--group-by-file"] {
        run_with_sort_pipe(b"a", &format!("mv -- f {path}; ./sort-pipe -- {path}"))
            .assert_counts("a 1");
    }
}

#[test]
fn failure_of_any_stage_fails_the_script() {
    run_with_sort_pipe(b"", "./sort-pipe missing").assert_failure(&["missing"]);
    for stage in ["sort", "wc-reduce"] {
        let break_stage = format!(r"printf '#!/bin/sh\ncat > /dev/null; exit 3' > {stage}");
        let script = format!("{break_stage}; chmod +x {stage}; ./sort-pipe f");
        assert_eq!(run_with_sort_pipe(b"a", &script).status, Some(3));
    }
}

#[test]
fn first_word_may_resemble_a_file_signature() {
    for word in [
        &b"\xFE\xFFa"[..],
        b"\xFF\xFEa",
        b"\xFF\xFE\0\0a",
        b"\x1F\x8B\x08\0\0\0\0\0\0\x03",
        b"BZh91AY&SYabcd",
        b"\x28\xB5\x2F\xFDa",
        b"\xFD7zXZ\0\0\x04",
        b"\x78\x9C\x03\0\0\0\0\x01",
        b"PK\x03\x04\0\0",
    ] {
        let text = [b" ", word].concat();
        run_with_sort_pipe(&text, "./sort-pipe -qa --encoding utf-8 f")
            .assert_stdout([word, b"\t1\n"].concat());
    }
}
