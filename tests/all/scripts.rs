//! The scripts that users run.

mod sort_pipe;

use crate::sandbox::{Run, Sandbox, records};

/// Logs each invocation, and copies the test binaries instead of compiling.
const FAKE_CARGO: &str = r#"#!/bin/sh
echo "$* $RUSTFLAGS" >> ../log; echo Compiling; cat
case $* in *--target\ *) for target do :; done ;; esac
mkdir -p "target/$target/release"
for option do
    case $option in --bin=*) cp "../../bin/${option#*=}" "target/$target/release" ;; esac
done
"#;

/// Runs `script` beside a new clone, with none of the project's programs on PATH.
fn run_with_clone(script: &str) -> Run {
    let sandbox = Sandbox::new().file("cargo", FAKE_CARGO).file("f", "b a b\n");
    sandbox.run(&format!(
        r#"set -e; mkdir -p fake 'a clone/src/bin'; install cargo fake; PATH=$PWD/fake:${{PATH#*:}}
           (cd 'a clone'; cp -R "$ROOT/scripts" .; touch -t 202001010000 Cargo.{{toml,lock}} build.rs src/bin/wc-map.rs)
           {script}"#
    ))
}

#[test]
fn clone_rebuilds_only_stale_or_missing_programs() {
    let script = "count() { echo b a b | 'a clone/scripts/wordcount' --top 1; grep -c . log; }
        count; count; touch -t 202001020000 a*/target/release/wordcount; count; count
        rm a*/target/release/wordcount; count";
    let expected = [1, 1, 2, 2, 3].map(|build_count| format!("b\t2\n{build_count}\n")).concat();
    assert_eq!(run_with_clone(script).assert_success().stdout, expected);
}

#[test]
fn script_builds_only_the_programs_it_runs() {
    for (command, expected_programs) in [
        ("wordcount f", "wordcount\n"),
        ("sort-pipe f", "wc-map\nwc-reduce\n"),
        ("wordcount-hadoop --version", "wc-map\nwc-reduce\nwordcount-hadoop\n"),
        ("build", "wc-map\nwc-reduce\nwordcount\nwordcount-hadoop\n"),
    ] {
        let script =
            format!("a*/scripts/{command} > out; find a*/target -type f | sed 's|.*/||' | sort");
        assert_eq!(run_with_clone(&script).assert_success().stdout, expected_programs);
    }
}

#[test]
fn scripts_run_through_symlinks() {
    for name in ["wordcount", "sort-pipe"] {
        let script = format!("ln -s '../a clone/scripts/{name}' fake/a; ln -s a fake/b; b f");
        assert_eq!(run_with_clone(&script).assert_success().stdout, records("a 1; b 2"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn submitter_script_builds_static_programs() {
    let script = "ln -s a*/scripts/wordcount-hadoop link; ./link --version | cut -d' ' -f1
        grep -c -e '--target .*-linux-gnu .*+crt-static' log";
    assert_eq!(run_with_clone(script).assert_success().stdout, "wordcount-hadoop\n1\n");
}

#[test]
fn build_failure_stops_the_script() {
    let install_failing_cargo =
        r"printf '#!/bin/sh\necho compile error >&2; exit 101' > fake/cargo";
    for name in ["wordcount", "wordcount-hadoop", "sort-pipe"] {
        run_with_clone(&format!("{install_failing_cargo}; a*/scripts/{name} f"))
            .assert_failure(&["compile error"]);
    }
}

#[test]
fn package_rejects_invalid_targets() {
    for arguments in ["--target", "--target aarch64-apple-darwin", "aarch64-unknown-linux-gnu"] {
        run_with_clone(&format!("a*/scripts/package {arguments}"))
            .assert_usage_error(&["--target TRIPLE"]);
    }
}
