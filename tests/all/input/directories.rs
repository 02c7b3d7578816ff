//! Directory traversal, and the files that it excludes or rejects.

use super::JPEG;
use crate::sandbox::{Sandbox, run};

/// Enough of a Parquet file for content detection.
const PARQUET_PREFIX: &[u8] = b"PAR1\x15\x04\x15\x1e";

#[test]
fn a_directory_is_read_in_name_order_without_hidden_files() {
    let sandbox = Sandbox::new().file("_d/b", "3").file("_d/a/z", "2").file("_d/B", "1");
    let sandbox = sandbox.file("_d/_SUCCESS", "x").file("_d/.git/f", "x").file("target", "4");
    sandbox
        .run("ln -s ../target _d/c; ln -s missing _d/.#lock; mkfifo _d/pipe; wc-map _d")
        .assert_counts("1 1; 2 1; 3 1; 4 1");
    sandbox.run("wc-map _d/_SUCCESS").assert_counts("x 1");
}

#[test]
fn a_skipped_name_with_an_underscore_is_reported() {
    let sandbox = Sandbox::new().file("d/a", "red fox red\n").file("d/_posts/b", "b");
    sandbox.run("wordcount d").assert_warning("fox 1; red 2", &["d/_posts: warning: skipped"]);
    sandbox.run("wordcount d/_posts").assert_counts("b 1");
}

#[test]
fn files_without_text_are_skipped_in_a_directory() {
    let sandbox = Sandbox::new().file("d/a", "red fox red\n").file("d/p.jpg", JPEG);
    let sandbox = sandbox.file("d/Thumbs.db", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0");
    let sandbox = sandbox.file("d/Desktop.ini", "[.ShellClassInfo]");
    let warning = ["d/Desktop.ini, d/Thumbs.db, d/p.jpg, d/sh: warning: skipped", "-a"];
    sandbox.run("cp /bin/sh d; wordcount d").assert_warning("fox 1; red 2", &warning);
    sandbox.run("wordcount d/p.jpg").assert_failure(&["d/p.jpg: is an image", "-a"]);
    sandbox.run("wordcount d/Desktop.ini").assert_counts("[.ShellClassInfo] 1");
    sandbox.run("rm d/sh; wordcount -qa d | grep -ac 'junk\\|ShellClass'").assert_stdout("2\n");
}

#[test]
fn a_file_with_several_links_is_counted_once_in_a_directory() {
    let sandbox = Sandbox::new()
        .file("hub/blobs/9f", "red")
        .file("hub/.hidden/x", "fox")
        .file("outside/sub/y", "hen");
    let script = "cd hub; mkdir -p snapshots/{a,b}
                  for snapshot in snapshots/*; do ln -s ../../blobs/9f $snapshot/data; done";
    sandbox.run(script).assert_stdout("");
    sandbox
        .run("wordcount hub")
        .assert_warning("red 1", &["hub/snapshots/a/data, hub/snapshots/b/data: warning", "once"]);
    sandbox.run("wordcount hub/snapshots").assert_warning("red 1", &["b/data: warning"]);
    // Each argument is traversed independently.
    sandbox.run("wordcount hub/snapshots/a hub/blobs").assert_counts("red 2");
    // Links to a hidden file, to a file before its directory, and to directories already covered.
    let script = "ln -s .hidden/x hub/x; ln -s ../outside/sub/y hub/a; ln -s ../outside hub/c
                  ln -s ../outside/sub hub/d; ln -s blobs hub/e; wordcount -q hub";
    sandbox.run(script).assert_counts("fox 1; hen 1; red 1");
}

#[test]
fn a_symbolic_link_loop_error_names_both_paths() {
    run("mkdir -p d/e; ln -s .. d/e/again; wordcount d")
        .assert_failure(&["d/e/again: symbolic link loop", "ancestor d\n"]);
    run("mkdir -p top/d; ln -s .. top/d/up; wordcount top/d")
        .assert_failure(&["top/d/up/d: symbolic link loop", "ancestor top/d\n"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_deep_tree_is_read_with_few_descriptors_and_little_cpu_time() {
    use rustix::fs::{CWD, Mode, OFlags, mkdirat, openat};

    let sandbox = Sandbox::new();
    let mut directory = openat(CWD, sandbox.path(""), OFlags::RDONLY, Mode::empty()).unwrap();
    for depth in 0..1900 {
        mkdirat(&directory, "d", Mode::RWXU).unwrap();
        directory = openat(&directory, "d", OFlags::RDONLY, Mode::empty()).unwrap();
        // The files are visited alternately before and after the subdirectory.
        let name = ["a", "f"][depth % 2];
        let file = openat(&directory, name, OFlags::CREATE | OFlags::WRONLY, Mode::RWXU).unwrap();
        rustix::io::write(file, b"red\n").unwrap();
    }
    // `rm` is used because the sandbox's own cleanup needs a descriptor for each level.
    sandbox
        .run("trap 'rm -r d' EXIT; (ulimit -n 64 -t 1; wordcount -j2 d)")
        .assert_counts("red 1900");
}

#[test]
fn the_output_is_never_read_as_input() {
    let sandbox = Sandbox::new();
    sandbox.run("mkdir d; seq 300000 > d/a; wc-map d > d/z; wc -l < d/z").assert_stdout("300000\n");
    sandbox.run("wc-map d/a >> d/a").assert_failure(&["d/a: is also the output"]);
    sandbox.run("echo a > s; wordcount s >> s").assert_failure(&["s: is also the output"]);
    sandbox.run("wordcount < s >> s").assert_failure(&["stdin: is also the output"]);
    sandbox.run("wordcount s > s").assert_failure(&["s: is also the output"]);
    sandbox
        .run("mkdir e; echo a > e/a; wordcount e >> e/out; wordcount e >> e/out; cat e/out")
        .assert_counts("a 1; a 1");
    sandbox.run("rm d/z; wordcount -o d/out d; wc -l < d/out/part-00000").assert_stdout("300000\n");
}

#[test]
fn with_an_output_directory_stdout_is_an_ordinary_input() {
    let sandbox = Sandbox::new().file("d/a", "red\n").file("d/b", "fox\n");
    sandbox.run("wordcount -o 1 d >> d/b; cat 1/part-00000").assert_counts("fox 1; red 1");
    sandbox.run("wordcount -o 2 d/b >> d/b; cat 2/part-00000").assert_counts("fox 1");
    sandbox.run("wordcount -o 3 3").assert_failure(&["3: is also the output directory"]);
    sandbox
        .run("ln -s out d/link; wordcount -o d/out d; cat d/out/part-00000")
        .assert_counts("fox 1; red 1");
}

#[test]
fn wc_reduce_reads_an_output_directory() {
    run("echo a b a | wordcount -o out; wc-reduce --top 1 out/ out").assert_counts("a 4");
}

#[test]
fn wc_reduce_rejects_the_output_of_an_unfinished_job() {
    for in_progress in ["out/_part", "out/_temporary/0/part-00001"] {
        let sandbox = Sandbox::new().file("out/part-00000", "a\t1\n").file(in_progress, "a\t1\n");
        sandbox.run("wc-reduce out").assert_failure(&["out: ", "did not finish"]);
        sandbox.run("wc-reduce .").assert_failure(&["./out: ", "did not finish"]);
        sandbox.run("touch out/_SUCCESS; wc-reduce out out/part-*").assert_counts("a 2");
    }
    let sandbox = Sandbox::new().file("out/day/part-r-00000", "a\t1\n");
    for path in ["out", "out/day/part-*"] {
        sandbox
            .run(&format!("wc-reduce {path}"))
            .assert_warning("a 1", &["out/day: warning", "_SUCCESS"]);
    }
    sandbox.run("touch out/_SUCCESS; wc-reduce out").assert_counts("a 1");
}

#[test]
fn tables_that_keep_replaced_rows_are_rejected() {
    for (format, metadata_file, data_directory) in [
        ("Delta Lake", "t/_delta_log/00000000000000000000.json", "t/year=2026"),
        ("Hudi", "t/.hoodie/hoodie.properties", "t/2026/01"),
        ("Iceberg", "t/metadata/v1.metadata.json", "t/data/year=2026"),
        ("Iceberg", "t/metadata/00001-a.gz.metadata.json", "t/data"),
    ] {
        let data_file = format!("{data_directory}/part-0.parquet");
        let sandbox = Sandbox::new().file(metadata_file, "{}").file(&data_file, PARQUET_PREFIX);
        let message = [&format!("belongs to the {format} table"), "/t, ", "export"];
        for arguments in [".", "t", "-a t", data_directory, &data_file] {
            sandbox
                .run(&format!("wordcount -q --parquet-column text {arguments}"))
                .assert_failure(&message);
        }
        sandbox
            .run(&format!("cd {data_directory}; wordcount --parquet-column text *"))
            .assert_failure(&message);
        sandbox.run(&format!("wordcount {data_file}")).assert_failure(&message);
        sandbox.run(&format!("wordcount {metadata_file}")).assert_counts("{} 1");
    }
    Sandbox::new()
        .file("t/metadata/info.json", "{}")
        .file("t/data/a.parquet", PARQUET_PREFIX)
        .run("wordcount t/data")
        .assert_failure(&["is a Parquet file; "]);
}

#[test]
fn empty_s3_directory_markers_are_skipped() {
    let sandbox = Sandbox::new().file("d/x_$folder$", "");
    sandbox.run("wordcount -q --parquet-column text d d/*").assert_stdout("");
    sandbox.run("echo red > 'd/y_$folder$'; wordcount d").assert_counts("red 1");
}
