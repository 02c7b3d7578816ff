//! `--parquet-column`, on files from the common writers. Spark's files are tested in spark.rs.

mod damage;
mod errors;
mod memory;
mod nested;

use crate::sandbox::Sandbox;

const COLUMNS: &str = "--parquet-column text --parquet-column title --parquet-column tag";

/// Returns a sandbox with the files of this fixture set of write_parquet.py.
fn create_fixtures(fixture_set: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script = r#""$ROOT/.cache/recipes/bin/python" -B "$ROOT/tests/python/write_parquet.py""#;
    sandbox.run(&format!("{script} {fixture_set}")).assert_stdout("");
    sandbox
}

/// Asserts that `command`, with each of `variants` appended, gives the same output for each of the
/// `file_count` Parquet files as for rows.jsonl.
#[track_caller]
fn assert_equals_json_lines(
    sandbox: &Sandbox,
    file_count: usize,
    command: &str,
    variants: &[&str],
) {
    let json_command = command.replace("--parquet-column", "--json-field");
    sandbox
        .run(&format!("{json_command} -q rows.jsonl > expected && test -s expected"))
        .assert_stdout("");
    for variant in variants {
        let comparison =
            format!("{command} {variant} $file | cmp - expected && echo same || echo $file");
        let run = sandbox.run(&format!("for file in *.parquet; do {comparison}; done"));
        run.assert_stdout("same\n".repeat(file_count));
    }
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn every_writer_codec_and_encoding_equals_json_lines() {
    assert_equals_json_lines(&create_fixtures("formats"), 66, &format!("wc-map {COLUMNS}"), &[""]);
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn split_files_equal_json_lines_with_any_threads_and_memory() {
    let sandbox = create_fixtures("layouts");
    let variants = ["-j 1", "-j 3 --memory 32M", "-j 16"];
    for options in ["", "-wl --once-per record", "--once-per file", "--once-per line"] {
        assert_equals_json_lines(&sandbox, 5, &format!("wordcount {options} {COLUMNS}"), &variants);
    }
    for scope in ["line", "record", "file"] {
        let command = format!("wordcount -n 2 --min-count 2 --within {scope} {COLUMNS}");
        assert_equals_json_lines(&sandbox, 5, &command, &variants[1..]);
    }
    let command = format!("wordcount -n 3 --top 20 {COLUMNS}");
    assert_equals_json_lines(&sandbox, 5, &command, &variants[1..2]);
    for options in ["", "-n 2", "--once-per record"] {
        let command = format!("wc-map {options} --parquet-column text");
        assert_equals_json_lines(&sandbox, 5, &command, &["-j 4"]);
    }

    let get_totals = |input| {
        let run =
            sandbox.run(&format!("wordcount -q --stats --once-per record --top 1 -j 4 {input}"));
        let stats = run.assert_success().stderr.to_string();
        stats.split_once(" from ").unwrap().0.to_owned()
    };
    let expected = get_totals("--json-field text rows.jsonl");
    assert!(expected.ends_with(" records") && expected.replace(',', "").contains(" 30000 "));
    assert_eq!(get_totals("--parquet-column text one-group.parquet"), expected);
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn each_column_is_read_once_in_schema_order() {
    let columns = "--parquet-column title --parquet-column text --parquet-column /text";
    create_fixtures("small")
        .run(&format!("wc-map {columns} a.parquet | cut -f1 | xargs"))
        .assert_stdout("red fox part 0 of 0 part 0 of 1 part 0 of 2 red part 0 of 3\n");
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn a_binary_column_with_no_annotation_is_text() {
    create_fixtures("small")
        .run("wordcount --parquet-column text special/binary.parquet")
        .assert_counts("café 2");
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn datasets_are_read_as_downloaded() {
    let sandbox = create_fixtures("small");
    let command = "wordcount --parquet-column text";
    sandbox.run(&format!("{command} -q no-rows*.parquet null.parquet")).assert_stdout("");
    sandbox.run(&format!("{command} *.parquet")).assert_counts("fox 1; red 2");
    sandbox
        .run(&format!("{command} --once-per file a.parquet null.parquet a.parquet"))
        .assert_counts("fox 2; red 2");
    sandbox
        .run(&format!("{command} --stats --once-per record *.parquet"))
        .assert_warning("fox 1; red 2", &[" in 5 records "]);
    sandbox
        .run(&format!("{command} --stats --once-per record a.parquet special/untyped*"))
        .assert_warning("fox 1; red 2", &[" in 204 records "]);

    let setup = "mkdir -p set/data; cp a.parquet set/data; cd set
        echo about | tee README.md LICENSE .gitattributes > dataset_infos.json; cd ..";
    sandbox
        .run(&format!("{setup}; {command} set"))
        .assert_warning("fox 1; red 2", &["README.md", "LICENSE"]);
    for content in ["echo Not Found", ":", r"printf '\1\0\2\0\0\0\3'", "head -c 3 a.parquet"] {
        let run = sandbox.run(&format!("{content} > set/data/b.parquet; {command} -q set"));
        run.assert_failure(&["set/data/b.parquet: "]);
    }
}
