//! Errors in writing, closing and committing the result.

use super::{COMMANDS, create_record_file};
use crate::sandbox::{PROGRAMS, Sandbox};

const STRACE: &str = "strace -f -qq -o /dev/null";

/// Returns a command prefix under which the first close(2) of any descriptor for `path` fails with
/// EDQUOT. NFS also reports an error only once.
fn inject_close_error(path: &str) -> String {
    format!(r#"{STRACE} -P "$(pwd -P)/{path}" -e inject=close:error=EDQUOT:when=1"#)
}

#[test]
fn a_failed_write_to_stdout_is_an_error() {
    let sandbox = create_record_file(100);
    for command in COMMANDS.into_iter().chain(["wordcount --help"]) {
        sandbox.run(&format!("{command} f > /dev/full")).assert_failure(&["stdout: No space left"]);
        for redirection in ["1< /dev/null", ">&-"] {
            sandbox
                .run(&format!("{command} f {redirection}"))
                .assert_failure(&["stdout: Bad file descriptor"]);
        }
    }
}

#[test]
fn a_broken_pipe_terminates_by_sigpipe_without_a_message() {
    let sandbox = create_record_file(200_000);
    for command in ["wc-map", "wc-map --combine", "wc-reduce", "wordcount"] {
        sandbox
            .run(&format!("{command} -q f | head -1 | cut -f1; echo ${{PIPESTATUS[0]}}"))
            .assert_stdout("1\n141\n");
    }
}

#[test]
#[ignore = "needs strace; run scripts/test"]
fn a_failed_close_of_stdout_is_an_error() {
    let sandbox = create_record_file(100);
    let mut commands = Vec::from(COMMANDS.map(|command| format!("{command} f")));
    for program in PROGRAMS {
        commands.extend([format!("{program} --help"), format!("{program} --version")]);
    }
    for command in commands {
        sandbox
            .run(&format!("{} {command} > result", inject_close_error("result")))
            .assert_failure(&["stdout: Disk quota exceeded"]);
    }
}

#[test]
#[ignore = "needs strace; run scripts/test"]
fn a_failed_close_in_the_output_directory_removes_it() {
    let sandbox = Sandbox::new().file("f", "a");
    for path in ["out/_part", "out/_SUCCESS"] {
        sandbox
            .run(&format!("{} wordcount -o out f", inject_close_error(path)))
            .assert_failure(&["out", "Disk quota exceeded"]);
        assert!(!sandbox.path("out").exists(), "{path}");
    }
}

#[test]
#[ignore = "needs strace; run scripts/test"]
fn the_output_directory_does_not_need_rename_or_fsync() {
    let sandbox = Sandbox::new().file("f", "b a b");
    for errno in ["ENOSYS", "EOPNOTSUPP", "EPERM", "EXDEV"] {
        let injections = format!("-e inject=/rename:error={errno} -e inject=fsync:error=ENOSYS");
        sandbox
            .run(&format!(
                "{STRACE} {injections} wordcount -o {errno} f; ls {errno}; wc-reduce {errno}"
            ))
            .assert_stdout("_SUCCESS\npart-00000\na\t1\nb\t2\n");
    }
}

#[test]
#[ignore = "needs strace; run scripts/test"]
fn a_run_that_is_killed_before_its_copy_is_committed_is_rejected() {
    let sandbox = Sandbox::new().file("f", "a");
    let injections = "-e inject=/rename:error=ENOSYS -e inject=/unlink:error=EIO:signal=KILL";
    sandbox
        .run(&format!("{{ {STRACE} {injections} wordcount -o out f; }} 2> /dev/null; ls out"))
        .assert_stdout("_part\npart-00000\n");
    sandbox.run("wc-reduce out").assert_failure(&["out", "did not finish"]);
}
