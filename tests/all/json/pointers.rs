//! JSON Pointers, and the pointers that error messages suggest.

use bstr::ByteSlice;

use super::count_words;

const CHAT_FIELDS: &str = "--json-field '/m/*/c' --json-field '/m/*/c/*/text'";

/// Asserts that `options` fail on `records`. Returns the options that the message ends with.
#[track_caller]
fn get_suggestion(options: &str, records: &str, verb: &str) -> String {
    let run = count_words(options, records);
    run.assert_failure(&[&format!("; {verb}")]);
    let (_, suggestion) = run.stderr.rsplit_once_str(": --").unwrap();
    format!("--{}", suggestion.trim_end().as_bstr())
}

#[test]
fn a_pointer_selects_a_nested_value() {
    let record = r#"{"a":{"b":["x",{"c/~":"y"}],"0":"z"},"a/b":"w"}"#;
    for (field, word) in [("/a/b/0", "x"), ("/a/b/1/c~1~0", "y"), ("/a/0", "z"), ("a/b", "w")] {
        count_words(&format!("--json-field {field}"), record).assert_counts(format!("{word} 1"));
    }
    count_words("--json-field /1", r#"[1, "a"]"#).assert_counts("a 1");
    count_words("--json-field /a/b/00", record).assert_failure(&["no record has"]);
    count_words("--json-field /a~", record).assert_usage_error(&["~0"]);
}

#[test]
fn a_wildcard_pointer_does_not_omit_text_silently() {
    for records in [
        r#"{"m":[{"c":"a"},"b"]}"#,
        r#"{"m":[{"c":"a"},[{"c":"b"}]]}"#,
        r#"{"m":[{"c":"a"},[["b"]]]}"#,
        "{\"m\":[{\"c\":\"a\"}]}\n{\"m\":{\"c\":\"b\"}}",
        "{\"m\":[{\"c\":\"a\"}]}\n{\"m\":\"b\"}",
    ] {
        let field = "--json-field '/m/*/c'";
        let suggestion = get_suggestion(field, records, "add");
        count_words(&format!("-q {field} {suggestion}"), records).assert_counts("a 1; b 1");
    }
}

#[test]
fn a_wildcard_pointer_skips_values_with_no_text() {
    let record = r#"{"m":[{"c":"a"},[],[1,{"k":null}],5,null,{"role":"user"}]}"#;
    count_words("--json-field '/m/*/c'", record).assert_counts("a 1");
    count_words("-q --json-field '/m/*'", r#"{"m":[]}"#).assert_counts("");
}

#[test]
fn a_shard_may_have_only_one_form_of_chat_content() {
    count_words(CHAT_FIELDS, r#"{"m":[{"c":"red"},{"c":"fox"}]}"#).assert_counts("fox 1; red 1");
    count_words(CHAT_FIELDS, r#"{"m":[{"c":"red"},{"c":[]},{"c":null}]}"#).assert_counts("red 1");
    count_words(CHAT_FIELDS, r#"{"m":[{"c":[{"text":"fox"}]}]}"#).assert_counts("fox 1");
}

#[test]
fn a_misspelled_alternative_is_an_error_if_its_form_occurs() {
    count_words(CHAT_FIELDS, r#"{"m":[{"c":"red"},{"c":[{"body":"fox"}]}]}"#)
        .assert_failure(&["no record has the field \"/m/*/c/*/text\""]);
}

#[test]
fn the_error_for_a_container_suggests_its_strings() {
    for (field, record) in [
        ("t", r#"{"t":["a","b"]}"#),
        ("t", r#"{"t":{"$oid":"a","it's/~":{"x\ny":"b"},"n":1}}"#),
        ("a/b", r#"{"a/b":[{"c":"a"},{"c":"b"}]}"#),
    ] {
        let suggestion = get_suggestion(&format!("--json-field {field}"), record, "use");
        count_words(&suggestion, record).assert_counts("a 1; b 1");
    }
    let field = "--json-field '/m/*/c'";
    for record in
        [r#"{"m":[{"c":"a"},{"c":[{"text":"b"}]}]}"#, r#"{"m":[{"c":["a"]},{"c":["b"]}]}"#]
    {
        let suggestion = get_suggestion(field, record, "add");
        count_words(&format!("{field} {suggestion}"), record).assert_counts("a 1; b 1");
    }
}

#[test]
fn another_path_syntax_is_converted_to_a_pointer() {
    let records = r#"{"meta":{"lang":"en","year":1},"m":[{"c":"a"},{"c":"b"}]}
                     {"meta":{"late":"z"}}"#;
    for (argument, expected) in [
        ("meta.lang", "en 1"),
        (".meta.lang", "en 1"),
        ("$.meta.lang", "en 1"),
        ("meta/lang", "en 1"),
        ("Lang", "en 1"),
        ("meta.late", "z 1"),
        ("m[].c", "a 1; b 1"),
        ("m[*].c", "a 1; b 1"),
        ("/m/c", "a 1; b 1"),
        ("m[1].c", "b 1"),
    ] {
        let suggestion = get_suggestion(&format!("--json-field '{argument}'"), records, "use");
        count_words(&format!("-q {suggestion}"), records).assert_counts(expected);
    }
    let field = "-q --json-field /meta/lang";
    let suggestion = get_suggestion(&format!("{field} --group-by meta.year"), records, "use");
    count_words(&format!("{field} {suggestion}"), records).assert_counts("1\ten 1");
}
