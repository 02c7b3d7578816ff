//! Each way of getting the programs gives all four, and they run the main job.

use crate::hadoop::SHELL_SETUP;
use crate::sandbox::{PROGRAMS, Run, Sandbox, records};

/// Commits the contents of the packaged crate in `repo`, so that one build tests both.
const CREATE_REPOSITORY: &str = r#"
    export CARGO_TARGET_DIR=$ROOT/target/shipping CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false
    mkdir -p repo "$CARGO_TARGET_DIR"
    cargo package --quiet --no-verify --allow-dirty --manifest-path "$ROOT/Cargo.toml"
    tar xmf "$(ls -t "$CARGO_TARGET_DIR"/package/*.crate | head -1)" -C repo --strip-components 1
    git -C repo init -q; git -C repo add .
    git -C repo -c user.name=test -c user.email=test@example.org commit -qm test"#;

/// Runs a script with nothing of this project on PATH.
fn run_uninstalled(sandbox: &Sandbox, script: &str) -> Run {
    sandbox.run(&format!("set -e; PATH=${{PATH#*:}}; echo b a b > f\n{script}"))
}

/// Checks the programs in `bin`.
fn check_programs(sandbox: &Sandbox, bin: &str) {
    let run =
        |script: &str| run_uninstalled(sandbox, &format!("PATH=$PWD/'{bin}':$PATH; {script}"));
    for program in PROGRAMS {
        let version = format!("{program} {}\n", env!("CARGO_PKG_VERSION"));
        run(&format!("'{bin}/{program}' --version")).assert_stdout(version);
    }
    run("wordcount f").assert_counts("a 1; b 2");
    run("wc-map < f | sort | wc-reduce").assert_counts("a 1; b 2");
}

/// The optimised programs give Java's bytes, on Hadoop and alone, in memory and with spills.
fn check_main_job(sandbox: &Sandbox) {
    let job = r#"mkdir in; seq 1000000 > in/numbers
        cat "$ROOT"/docs/*.md "$ROOT"/Cargo.lock | sed 's/\xef\xbb\xbf//g' > in/text
        PATH=$PWD/'a directory/bin':$PATH; three='-D mapreduce.job.reduces=3'
        run_java_job java $three; run_default_job ours $three; assert_same_parts java ours
        sort -t $'\t' -k 1,1 java/part-* > expected
        wordcount -q in | cmp - expected; wordcount -q --memory 2M in | cmp - expected"#;
    run_uninstalled(sandbox, &format!("{SHELL_SETUP}\n{job}")).assert_success();
}

fn check_notices(sandbox: &Sandbox) {
    let script = r#"cd 'a directory/notices'
        cargo tree --locked --manifest-path "$ROOT/Cargo.toml" --edges normal,build --prefix none |
            awk 'NR > 1 { print $1, substr($2, 2) }' | sort -u > ../../crates
        while read -r crate; do grep -qF "$crate: " crates.txt || echo "$crate"; done < ../../crates
        grep -c ^proptest crates.txt || true
        grep -l 'Meta Platforms' crates.txt; grep -l libtabe icu.txt; grep -l Snowball stop-lists.txt
        grep -l 'Rust Standard Library' rust-library.html; grep -rqi 'Lesser General Public' c-library"#;
    let expected = "0\ncrates.txt\nicu.txt\nstop-lists.txt\nrust-library.html\n";
    assert_eq!(run_uninstalled(sandbox, script).assert_success().stdout, expected);
}

#[test]
#[ignore = "builds the release, and needs Hadoop; run scripts/test"]
fn the_tarball_runs_anywhere() {
    let sandbox = Sandbox::new();
    let run = |script: &str| run_uninstalled(&sandbox, script);
    let package = r#"tarball=$("$ROOT/scripts/package" | tail -1); tar xf "$tarball"
        mv wordcount-*-linux 'a directory'; 'a directory/bin/sort-pipe' f"#;
    assert_eq!(run(package).assert_success().stdout, records("a 1; b 2"));
    check_main_job(&sandbox);
    check_notices(&sandbox);
    check_programs(&sandbox, "a directory/bin");
    // A root with no C library at all stands for a node whose own is too old.
    let chroot = "unshare $( ((EUID == 0)) || echo --map-root-user) --root 'a directory/bin'";
    run(&format!("{chroot} /wc-map -w < f | {chroot} /wc-reduce")).assert_counts("a 1; b 2");
    run("'a directory/bin/wc-map' f >&-").assert_failure(&["stdout"]);
    // It warns if what it would ship is not static.
    run("'a directory/bin/wordcount-hadoop' --streaming-jar j --dry-run in out | grep -c 'directory/bin/wc-map'")
        .assert_stdout("1\n");
    for program in PROGRAMS {
        let manuals = format!(
            "cd 'a directory/share'; grep -l memory man/man1/{program}.1 bash*/*/{program}.bash \
             zsh/*/_{program} fish/*/{program}.fish | wc -l"
        );
        run(&manuals).assert_stdout("4\n");
    }
}

#[test]
#[ignore = "builds the programs again; run scripts/test"]
fn cargo_installs_the_packaged_crate_from_git() {
    let sandbox = Sandbox::new();
    let install = format!(
        "{CREATE_REPOSITORY}\ncargo install --quiet --locked --debug --root . --git file://$PWD/repo"
    );
    run_uninstalled(&sandbox, &install).assert_success();
    check_programs(&sandbox, "bin");
}
