//! JSON Lines, with `--json-field` and without.

mod limits;
mod pointers;
mod property;

use crate::sandbox::{Run, Sandbox, run};

const RECORD: &str = r#"{"text":"red\nred caf\u00e9"}"#;

fn count_words(options: &str, records: impl AsRef<[u8]>) -> Run {
    Sandbox::new().file("f", records).run(&format!("wordcount {options} f"))
}

fn count_text_field(records: impl AsRef<[u8]>) -> Run {
    count_words("--json-field text", records)
}

#[test]
fn the_field_is_decoded() {
    count_text_field(RECORD).assert_counts("café 1; red 2");
    count_text_field(format!("\u{feff}{RECORD}\r\n\r\n \n\u{feff}{RECORD}\r{RECORD}"))
        .assert_counts("café 3; red 6");
    count_text_field(r#"{"\ud800":"\udc00","te\u0078t":"\ud83d\ude00 a\ud83d \\ud83d"}"#)
        .assert_counts("\\ud83d 1; a\u{fffd} 1; 😀 1");
    count_text_field("").assert_counts("");
}

#[test]
fn the_last_of_duplicate_keys_counts() {
    count_text_field(r#"{"text":"first one","text":"last"}"#).assert_counts("last 1");
    count_text_field(r#"{"text":"\ud800","text":[1],"text":"last"}"#).assert_counts("last 1");
    let record = r#"{"m":[{"c":"x"}],"m":[{"c":"y","c":"red"},{"c":"fox"}],"g":1,"g":2}"#;
    count_words("--json-field '/m/*/c' --group-by g", record).assert_counts("2\tfox 1; 2\tred 1");
}

#[test]
fn compression_encodings_and_analysis_apply() {
    let sandbox = Sandbox::new().file("f", format!("{RECORD}\n{RECORD}\n")).file("stop", "red");
    sandbox
        .run("iconv -f UTF-8 -t UTF-16 f | gzip | wordcount -w -n2 --json-field text")
        .assert_counts("red café 2; red red 2");
    sandbox.run("wc-map --stop-words stop --json-field text f").assert_counts("café 1; café 1");
}

#[test]
fn a_missing_field_is_a_warning_unless_no_record_has_it() {
    count_text_field("{\"id\":1}\n{\"text\":null}\n{\"text\":\"a\"}\n{}")
        .assert_warning("a 1", &["f: ", "3 records"]);
    let records =
        "{\"body\":\"a\",\"id\":{\"x\":1}}\n".to_owned() + &"{\"later\":1}\n".repeat(200_000);
    count_words("-qa --json-field text", &records).assert_stdout("");
    count_words("-j8 --json-field text", records).assert_failure(&[
        "f: no record has the field \"text\"",
        "-a",
        "are \"body\", \"id\"\n",
    ]);
}

#[test]
fn an_invalid_record_is_reported_with_its_line() {
    let deeply_nested = format!(r#"{{"a":{}"#, "[".repeat(100_000));
    for (record, expected_message) in [
        (r#"{"text":5}"#, "is a number"),
        (r#"{"text":["a"]}"#, "is an array"),
        (r#"{"text":"a"#, "malformed JSON at byte 11"),
        (r#"{"text":"a\x"}"#, "malformed JSON at byte 11"),
        (r#"{"text":"a" "b":1}"#, "malformed JSON at byte 13"),
        (r#"{"text":"a",}"#, "malformed"),
        (r#"{"text":"a"} x"#, "malformed"),
        (r#"{"text":"a","b":[1,,2]}"#, "malformed"),
        (r#"{"b":"\q","text":"a"}"#, "malformed"),
        ("{\"text\":\n\"a\"}", "malformed"),
        (r#"{"text":"a","b":Nope}"#, "malformed JSON at byte 18"),
        ("plain text", "not a JSON object"),
        (&deeply_nested, "nested"),
    ] {
        count_text_field(format!("{RECORD}\r\n\n{record}\n{RECORD}"))
            .assert_failure(&["f: line 3: ", expected_message]);
    }
    let sandbox = Sandbox::new().file("f", format!("{RECORD}\n").repeat(100_000) + "{");
    for command in ["wordcount -j4 f", "gzip -1 < f | wordcount -j4"] {
        sandbox.run(&format!("{command} --json-field text")).assert_failure(&[": line 100001: "]);
    }
}

#[test]
fn the_suggested_encoding_option_works() {
    let records = b"\n{\"text\":\"caf\xe9\"}";
    let option = "--encoding windows-1252";
    count_text_field(records).assert_failure(&["f: line 2: ", option]);
    count_words(&format!("--json-field text {option}"), records).assert_counts("café 1");
}

#[test]
#[ignore = "needs jq; run scripts/test"]
fn the_suggested_jq_commands_work() {
    for (json, command) in
        [(r#"[{"text":"a"}]"#, "jq -c '.[]'"), ("{\n\"text\":\"a\"\n}", "jq -c .")]
    {
        let sandbox = Sandbox::new().file("f", json);
        sandbox.run("wordcount --json-field text f").assert_failure(&["f: line 1: ", command]);
        sandbox.run(&format!("{command} f | wordcount --json-field text")).assert_counts("a 1");
    }
}

#[test]
fn json_without_a_field_is_an_error_or_a_warning() {
    let long_record = format!("{{\"text\": \"{}\"}}", "red ".repeat(100_000));
    for records in [RECORD, &long_record, "\u{feff}{\"a\":NaN}\r\n{}\r\n"] {
        count_words("-w", records).assert_failure(&["f: is JSON Lines", "--json-field"]);
    }
    run(r#"echo '{"a":"b"}' | iconv -t UTF-16 | gzip | wordcount -w"#)
        .assert_failure(&["--json-field"]);
    count_words("", r#"{"a":1}"#).assert_warning(r#"{"a":1} 1"#, &["f: warning: ", "--json-field"]);
    count_words("-wa", RECORD).assert_counts("caf 1; nred 1; red 1; text 1; u00e9 1");
    count_words("-w", "{\"a\":1}\nprose\n").assert_counts("1 1; a 1; prose 1");
}

#[test]
fn a_group_is_a_string_a_number_as_written_or_a_boolean() {
    let values = ["5", r#""5""#, "5.0", "-1e3", "true", "null", "NaN", r#""x\ty""#, r#""\ud800""#];
    let records = values.map(|value| format!("{{\"t\":\"a\",\"g\":{value}}}\n")).concat();
    count_words("--json-field t --group-by g", records + r#"{"t":"a"}"#)
        .assert_counts("\ta 3; -1e3\ta 1; 5\ta 2; 5.0\ta 1; true\ta 1; x\\ty\ta 1; \u{fffd}\ta 1");
}

#[test]
fn the_group_field_may_be_nested_or_the_text_field() {
    let record = r#"{"t":"b\u00e9 a","meta":{"tags":["x","y"]}}"#;
    count_words("--json-field t --group-by /meta/tags/1", record).assert_counts("y\ta 1; y\tbé 1");
    count_words("--json-field t --group-by t", record).assert_counts("bé a\ta 1; bé a\tbé 1");
}

#[test]
fn an_invalid_group_field_is_an_error() {
    let record = format!(r#"{{"t":"a","list":[1],"object":{{}},"long":{}}}"#, "7".repeat(5000));
    let group_by = |field| count_words(&format!("--json-field t --group-by {field}"), &record);
    group_by("list").assert_failure(&["f: line 1: --group-by \"list\" is an array"]);
    group_by("object").assert_failure(&["f: line 1: --group-by \"object\" is an object"]);
    group_by("long").assert_failure(&["f: line 1: --group-by \"long\"", "4000"]);
    group_by("g").assert_failure(&["f: no record has the field \"g\" of --group-by"]);
    let with_wildcard = group_by("'/list/*'");
    assert_ne!(with_wildcard.status, Some(0));
    with_wildcard.assert_stderr_contains(&["--group-by", "*"]);
}
