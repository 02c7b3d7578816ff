//! `wordcount-hadoop` with a fake `hadoop` command. `hadoop.rs` runs real jobs.

mod dry_run;
mod splits;

use std::fs;

use crate::sandbox::{Run, Sandbox, run};

/// Runs `script` with a `hadoop` that logs its arguments to `../log`, fails `fs -test`, prints the
/// file `listing` for `fs -ls`, and runs `job_script` in place of each job.
fn run_with_fake_hadoop(sandbox: &Sandbox, job_script: &str, script: &str) -> Run {
    let fake_hadoop = format!(
        r#"#!/bin/bash
        echo "$*" >> ../log
        case $1$2 in
            fs-test) exit 1 ;;
            fs-ls) [[ ! -e listing ]] || cat listing ;;
            jar*) {job_script} ;;
        esac"#
    );
    fs::write(sandbox.path("../hadoop.sh"), fake_hadoop).unwrap();
    sandbox.run(&format!(
        "install ../hadoop.sh ../bin/hadoop; touch ../hadoop-streaming-3.4.2.jar; unset ${{!HADOOP*}}
         {script}"
    ))
}

const EM_X86_64: u8 = 62;
const EM_AARCH64: u8 = 183;
/// A program whose only segment has this type is static.
const PT_LOAD: u8 = 1;
const PT_INTERP: u8 = 3;

/// Builds a Linux executable that has only an ELF header and one program header.
fn build_elf(machine: u8, segment_type: u8) -> Vec<u8> {
    let mut file = vec![0; 120];
    file[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    file[16] = 2; // e_type: ET_EXEC
    file[18] = machine;
    file[20] = 1; // e_version
    file[24] = 1; // e_entry
    file[32] = 64; // e_phoff
    file[54] = 56; // e_phentsize
    file[56] = 1; // e_phnum
    file[64] = segment_type;
    file
}

#[test]
fn invalid_arguments_fail_before_any_job_even_with_foreign_binaries() {
    let program = build_elf(EM_AARCH64, PT_LOAD);
    let sandbox = Sandbox::new().file("arm/wc-map", &program).file("arm/wc-reduce", &program);
    let submit = |arguments| {
        run_with_fake_hadoop(&sandbox, "", &format!("wordcount-hadoop --binaries arm {arguments}"))
    };
    submit("in").assert_usage_error(&["OUTPUT"]);
    submit("--reducers 0 in out").assert_usage_error(&["reducers"]);
    submit("-D mapreduce.job.reduces=0 in out").assert_usage_error(&["reducers"]);
    submit("-D =a in out").assert_usage_error(&["NAME=VALUE"]);
    submit("-e '(' in out").assert_usage_error(&["unclosed group"]);
    submit("--chart --top 99999 in out").assert_usage_error(&["--chart"]);
    submit("--encoding utf-16le in out").assert_failure(&["UTF-16"]);
    submit("--parquet-column text in out").assert_failure(&["Spark"]);
    submit("--stop-words missing in out").assert_failure(&["missing: No such file"]);
    submit("--stop-words english in out").assert_failure(&["-s english"]);
    sandbox.run("echo the | gzip | head -c 15 > truncated.gz").assert_stdout("");
    submit("--stop-words truncated.gz in out").assert_failure(&["truncated.gz", "gzip"]);
    submit("--streaming-jar missing.jar in out").assert_failure(&["missing.jar"]);
    sandbox.run("test ! -e ../log && ls ../tmp").assert_stdout("");
    submit("in out").assert_stdout("");
}

#[test]
fn programs_must_be_linux_executables_for_one_architecture() {
    let submit = |mapper: &[u8], reducer: &[u8]| {
        let sandbox = Sandbox::new().file("b/wc-map", mapper).file("b/wc-reduce", reducer);
        run_with_fake_hadoop(&sandbox, "", "wordcount-hadoop --binaries b in out")
    };
    let valid = build_elf(EM_AARCH64, PT_LOAD);
    submit(&valid, &build_elf(EM_AARCH64, PT_INTERP)).assert_warning("", &["dynamically linked"]);
    submit(&valid, &build_elf(EM_X86_64, PT_LOAD)).assert_failure(&["aarch64", "x86_64"]);

    let replace_byte =
        |index: usize, byte| [&valid[..index], &[byte], &valid[index + 1..]].concat();
    let mach_o = b"\xcf\xfa\xed\xfe\x0c\0\0\x01";
    let free_bsd = replace_byte(7, 9);
    let object_file = replace_byte(16, 1);
    for invalid in [b"#!/bin/sh\n", &mach_o[..], &free_bsd, &object_file, &valid[..70], b""] {
        submit(invalid, &valid).assert_failure(&["b/wc-map: not a Linux executable"]);
    }
    run("wordcount-hadoop --dry-run --streaming-jar s.jar --binaries none in out")
        .assert_failure(&["none/wc-map: No such file"]);
}

#[test]
fn stop_lists_may_be_pipes() {
    let script =
        "echo a | wordcount-hadoop -q --stop-words - --stop-words <(echo b) in out; cat lists";
    run_with_fake_hadoop(&Sandbox::new(), "cat ../tmp/*/stop-words* > lists", script)
        .assert_stdout("a\nb\n");
}

#[test]
fn temporary_resources_are_removed_after_a_failure_or_a_signal() {
    // Like the local runner, this links the distributed files into the working directory.
    let create_symlinks = "ln -s ../tmp/*/* .";
    let script = "trap : INT; wordcount-hadoop -q --top 1 --reducers 2 in out; echo $?
                  ls . ../tmp; grep -c ^jar ../log; tail -1 ../log | cut -d- -f1-7";
    for (job_script, expected_status) in [
        ("exit 5", 1),
        ("kill -INT $PPID; exec sleep 700", 130),
        ("kill -TERM $PPID; exec sleep 700", 143),
    ] {
        let job_script = format!("{create_symlinks}; {job_script}");
        let output = run_with_fake_hadoop(&Sandbox::new(), &job_script, script);
        let expected = format!(
            "{expected_status}\n.:\n\n../tmp:\n1\nfs -rm -r -f -skipTrash wordcount-sums-run\n"
        );
        assert_eq!(output.stdout, expected, "{output:?}");
    }
}

#[test]
fn ignored_signal_stays_ignored() {
    let script = "trap '' HUP; wordcount-hadoop -q in out";
    run_with_fake_hadoop(&Sandbox::new(), "kill -HUP $PPID; sleep 0.2", script).assert_stdout("");
}

#[test]
fn only_the_intermediate_directory_is_removed() {
    let log_empty_job = r"printf 'Map input records=1\nWords read by mappers=0\n' >&2";
    let script = "wordcount-hadoop -q --json-field a --top 1 --reducers 2 in 'o*'; echo $?
                  grep -v -e ^jar -e '^fs -ls' ../log | sed 's/-run-.*//'";
    for (job_script, expected_status) in [(log_empty_job, 0), ("exit 1", 1)] {
        let expected = format!(
            "{expected_status}\nfs -test -e o\\*\nfs -rm -r -f -skipTrash wordcount-sums\n"
        );
        assert_eq!(run_with_fake_hadoop(&Sandbox::new(), job_script, script).stdout, expected);
    }
}
