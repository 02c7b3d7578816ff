//! Errors about valid files, and the remedies that they suggest.

use std::fs;

use bstr::ByteSlice;

use super::create_fixtures;

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn an_unusable_pointer_is_an_error_that_lists_the_usable_ones() {
    let sandbox = create_fixtures("small");
    let run = |options: &str| sandbox.run(&format!("wordcount --parquet-column {options}"));
    let string_columns = r#": "/meta/text", "text", "title", "tag", "/list/*""#;
    for (pointer, problem) in [
        ("txt", "matches no column"),
        ("meta.text", "matches no column"),
        ("/text/0", "matches no column"),
        ("/list/element", "matches no column"),
        ("id", "has type INT64"),
        ("meta", "is a struct"),
        ("list", "is a list"),
    ] {
        let message = format!("a.parquet: --parquet-column \"{pointer}\" {problem}");
        run(&format!("{pointer} a.parquet")).assert_failure(&[&message, string_columns]);
    }
    run("/meta/text --parquet-column '/list/*' a.parquet")
        .assert_counts("a 4; in 4; list 4; nested 4");
    run("'/by_id/*' special/types.parquet").assert_failure(&["\"/by_id/KEY\""]);
    for options in ["/by_id/9", "text --group-by /by_id/9"] {
        run(&format!("{options} special/types.parquet"))
            .assert_failure(&["no record has", "\"/by_id/9\""]);
    }
    run("/by_id/9 -a special/types.parquet").assert_stdout("");
    run("/list/1 a.parquet").assert_failure(&["no record has", "\"/list/1\""]);
    run("text special/duplicate-name.parquet").assert_failure(&["matches several columns"]);

    let group_columns = r#": "/meta/text", "/meta/id", "text", "id", "title", "tag""#;
    for (pointer, problem) in
        [("stars", "matches no column"), ("list", "is a list"), ("/list/*", "selects several")]
    {
        let message = format!("a.parquet: --group-by \"{pointer}\" {problem}");
        run(&format!("text --group-by '{pointer}' a.parquet"))
            .assert_failure(&[&message, group_columns]);
    }
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn parquet_input_must_be_an_uncompressed_regular_file() {
    let sandbox = create_fixtures("small").file("a.txt", "red fox");
    let run = |input: &str| sandbox.run(&format!("wordcount --parquet-column text {input}"));
    run("< a.parquet").assert_failure(&["stdin", "Parquet"]);
    run("<(cat a.parquet)").assert_failure(&["pipe"]);
    run("a.txt").assert_failure(&["a.txt: is not a Parquet file"]);
    run("$(gzip -k a.parquet; echo a.parquet.gz)").assert_failure(&["a.parquet.gz", "compressed"]);
    run("--json-field text a.parquet").assert_usage_error(&["--json-field"]);
    for options in ["a.parquet", "no-rows-duckdb.parquet", "--json-field text a.parquet"] {
        sandbox.run(&format!("wordcount {options}")).assert_failure(&["--parquet-column text"]);
    }
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn an_unsupported_file_is_not_reported_as_damaged() {
    let sandbox = create_fixtures("unsupported");
    for (file, cause) in [
        ("encrypted-footer", "encrypted"),
        ("encrypted-column", "the column \"text\" is encrypted"),
        ("lzo", "LZO compression"),
    ] {
        let run = sandbox.run(&format!("cp {file}.parquet a; wordcount --parquet-column text a"));
        run.assert_failure(&[cause]);
        assert!(!run.stderr.contains_str("damaged"), "{}", run.stderr);
    }
    sandbox
        .run("wordcount --parquet-column public encrypted-column.parquet")
        .assert_counts("hen 1");
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn the_suggested_conversion_gives_the_words() {
    let sandbox = create_fixtures("unsupported");
    let file_name = "it's \"$HOME\" [1]*.parquet";
    for (file, pointer) in
        [("new-encoding", "text"), ("json", "/document/text"), ("variant", "/document/text")]
    {
        fs::rename(sandbox.path(format!("{file}.parquet")), sandbox.path(file_name)).unwrap();
        let run = sandbox.run(&format!("wordcount --parquet-column {pointer} it*"));
        run.assert_failure(&["unsupported"]);
        let message = run.stderr.to_string();
        let command = message.split_once(", run: ").unwrap().1;
        sandbox
            .run(&format!("PATH=$ROOT/.cache/recipes/bin:$PATH; {command}"))
            .assert_counts("café 1; fox 1");
    }
}
