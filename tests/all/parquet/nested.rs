//! Pointers into structs, lists and maps, and `--group-by`, compared with seeded JSON Lines.

use super::{assert_equals_json_lines, create_fixtures};

fn format_columns(pointers: &str) -> String {
    pointers.split(' ').map(|pointer| format!(" --parquet-column '{pointer}'")).collect()
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn nested_columns_equal_json_lines() {
    let sandbox = create_fixtures("nested");
    // wc-map writes the words in record order.
    for pointers in [
        "/translation/en",
        "/tags/0",
        "/tags/2 /tags/* /tags/1",
        "/labels/fr /labels/a~1b /labels/en",
        "/sections/body/* /sections/intro/1 title",
        "/messages/1/parts/0/text /messages/*/role",
    ] {
        let command = format!("wc-map {}", format_columns(pointers));
        assert_equals_json_lines(&sandbox, 4, &command, &[""]);
    }
    let content = format_columns("/messages/*/content");
    let interleaved = format_columns(
        "/tags/* /messages/*/parts/*/text /messages/*/content /messages/*/role title",
    );
    for columns in [content, interleaved] {
        for command in [
            "wordcount",
            "wordcount --once-per record",
            "wordcount -n 2 --min-count 2 --within record",
            "wordcount -n 2 --min-count 2 --within file",
        ] {
            assert_equals_json_lines(&sandbox, 4, &format!("{command} {columns}"), &["-j 4"]);
        }
    }
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn groups_equal_json_lines() {
    let sandbox = create_fixtures("nested");
    let scalars = ["source", "stars", "unsigned", "score", "is_spam", "day", "price"];
    let scalars = scalars.map(|name| format!("/meta/{name}"));
    let others = ["title", "/tags/0", "/labels/en", "/messages/0/role"];
    for field in scalars.iter().map(String::as_str).chain(others) {
        let command = format!("wordcount --group-by {field} {}", format_columns("title /tags/*"));
        assert_equals_json_lines(&sandbox, 4, &command, &[""]);
    }
    for options in ["--group-by /meta/stars", "--group-by /messages/1/role --once-per record"] {
        let command = format!("wordcount {options} {}", format_columns("/messages/*/content"));
        assert_equals_json_lines(&sandbox, 4, &command, &["-j 1", "-j 4"]);
    }
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn legacy_lists_and_rows_that_span_pages_equal_json_lines() {
    let sandbox = create_fixtures("legacy");
    let small_columns = format_columns(
        "unannotated /strings/* /avro/*/text /thrift/1/text /pairs/*/head /matrix/*/* /bare/* \
         /map/a /map/b",
    );
    assert_equals_json_lines(&sandbox, 3, &format!("wc-map {small_columns}"), &[""]);
    let large_column = format_columns("/pairs/*/body");
    for options in [
        format!("--once-per record {large_column}"),
        format!("-n 2 --min-count 2 --within record {large_column} {small_columns}"),
        format!("--group-by /map/c {large_column}"),
    ] {
        assert_equals_json_lines(&sandbox, 3, &format!("wordcount {options}"), &["-j 1", "-j 5"]);
    }
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn shards_may_have_either_form_of_chat_content() {
    let columns = format_columns("/messages/*/content /messages/*/content/*/text");
    create_fixtures("small")
        .run(&format!("wordcount {columns} special/chat-*.parquet"))
        .assert_counts("fox 1; red 1");
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn types_that_json_lacks_are_rendered_as_text() {
    let sandbox = create_fixtures("small");
    let run = |options: &str| sandbox.run(&format!("wordcount {options} special/types.parquet"));
    run("--parquet-column /by_id/8").assert_counts("eight 1");
    run("--parquet-column text --group-by whole").assert_stdout("5\tred\t1\n");
    run("--parquet-column text --group-by micros")
        .assert_stdout("1970-01-01 00:00:01.500000 +00:00\tred\t1\n");
    run("--parquet-column text --group-by nanos").assert_failure(&["\"nanos\"", "TIMESTAMP_NANOS"]);
}
