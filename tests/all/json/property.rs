//! Random JSON records, compared with serde_json or with the text that they were generated from.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::Value;
use wordcount::input::{Field, RecordFormat};

use crate::record_reader::{
    DecodedRecord, ReadSettings, create_config, escape_group_key, generate_chunk_size, read_records,
};

/// Pairs of a JSON string fragment and its text.
const FRAGMENTS: [(&str, &str); 14] = [
    ("a", "a"),
    ("a run of plain text, ", "a run of plain text, "),
    ("é北", "é北"),
    (r"\n", "\n"),
    (r"\t", "\t"),
    (r#"\""#, "\""),
    (r"\\", "\\"),
    (r"\/", "/"),
    ("u0041", "u0041"),
    (r"\u0000", "\0"),
    (r"\u0441\u043B", "сл"),
    (r"\u5317", "北"),
    (r"\ud83d\ude00", "😀"),
    (r"\udc00\ud800-", "\u{fffd}\u{fffd}-"),
];

#[derive(Debug)]
struct JsonString {
    escaped: String,
    text: String,
}

#[derive(Debug)]
struct JsonLine {
    json: String,
    /// With the text of `/a/text` and the group `g`.
    expected: Option<DecodedRecord>,
}

fn generate_string() -> impl Strategy<Value = JsonString> {
    vec(select(&FRAGMENTS[..]), 0..60).prop_map(|fragments| {
        let (escaped, text) = fragments.into_iter().unzip();
        JsonString { escaped, text }
    })
}

fn generate_line() -> impl Strategy<Value = JsonLine> {
    let terminators = select(&["\n", "\r\n", "\n\n"][..]);
    (generate_string(), generate_string(), 0..7, terminators).prop_map(
        |(selected, other, variant, terminator)| {
            let text = &selected.escaped;
            let key = &other.escaped;
            let json = match variant {
                0 => format!(r#"{{"a":{{"text":"{text}"}},"g":"{key}"}}"#),
                1 => format!(r#"{{"text":"{key}", "a" : {{"text": "{text}" , "n":[1e3,{{}}]}} }}"#),
                2 => format!(r#"{{"a":{{"text":"{key}","text":"{text}"}},"{key}-":"{key}"}}"#),
                3 => {
                    format!(r#"{{"g":1,"a":{{"text":"{key}"}},"a":{{"text":"{text}"}},"g":null}}"#)
                }
                4 => format!(r#"{{"b":{{"text":"{text}"}},"a":["{key}"],"g":1}}"#),
                5 => format!(r#"{{"a":{{"text":"{text}"}},"a":{{"text":null}}}}"#),
                _ => String::new(),
            };
            let group_key =
                if variant == 0 { escape_group_key(&other.text) } else { String::new() };
            let expected = DecodedRecord { texts: vec![selected.text], group_key };
            JsonLine { json: json + terminator, expected: (variant < 4).then_some(expected) }
        },
    )
}

fn create_settings(field: &str, chunk_size: usize, in_order: bool) -> ReadSettings {
    let format = RecordFormat::JsonLines(vec![Field::parse(field).unwrap()]);
    ReadSettings { format, group_field: "g", chunk_size, thread_count: 3, in_order }
}

proptest! {
    #![proptest_config(create_config(300))]

    #[test]
    fn random_records_are_decoded_with_any_chunk_size(
        lines in vec(generate_line(), 0..20),
        chunk_size in generate_chunk_size(),
        in_order: bool,
    ) {
        let content: String = lines.iter().map(|line| &*line.json).collect();
        let settings = create_settings("/a/text", chunk_size, in_order);
        let mut actual = read_records(&content, settings).unwrap();
        let mut expected: Vec<_> = lines.into_iter().filter_map(|line| line.expected).collect();
        if !in_order {
            actual.sort();
            expected.sort();
        }
        assert_eq!(actual, expected);
    }

    #[test]
    fn a_mutated_record_is_accepted_or_rejected_as_by_serde_json(
        offset in 0..60usize,
        replacement in r#"["\\,:{}\[\]u0 \t]{0,2}"#,
    ) {
        let mut record = r#"{"id":[1,"\"",{}],"text":"caf\u00e9\n\\ \"a\"","url":"a\/b"} "#.to_owned();
        record.replace_range(offset..=offset, &replacement);
        let actual = read_records(&record, create_settings("text", 1000, true)).ok();
        let expected = serde_json::from_str::<Value>(&record).ok().map(|value| {
            let texts = value["text"].as_str().map(|text| vec![text.into()]);
            Vec::from_iter(texts.map(|texts| DecodedRecord { texts, ..DecodedRecord::default() }))
        });
        assert_eq!(actual, expected);
    }
}
