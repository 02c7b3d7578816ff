//! Random tables, compared with a naive model of the CSV grammar.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use wordcount::input::RecordFormat;

use super::super::record_reader::{
    DecodedRecord, ReadSettings, create_config, escape_group_key, generate_chunk_size, read_records,
};

/// The columns `b` and `d` are text, and `a` is the group.
const COLUMN_COUNT: usize = 4;

#[derive(Debug, PartialEq)]
struct MalformedRow {
    line_number: usize,
}

/// Parses `table`, whose first line is the header, one character at a time.
fn parse_naively(table: &str, delimiter: char) -> Result<Vec<DecodedRecord>, MalformedRow> {
    let build_error = |rest: &str| MalformedRow {
        line_number: table[..table.len() - rest.len()].matches('\n').count() + 1,
    };
    let mut rest = table.split_once('\n').unwrap().1;
    let mut records = Vec::new();
    while !rest.is_empty() {
        let row_start = rest;
        let mut fields = Vec::new();
        loop {
            fields.push(take_field(&mut rest, delimiter).ok_or_else(|| build_error(rest))?);
            let mut characters = rest.chars();
            let separator = characters.next();
            rest = characters.as_str();
            if separator != Some(delimiter) {
                break;
            }
        }
        if fields.iter().all(|field| field.trim().is_empty()) {
            continue;
        }
        if fields.len() > COLUMN_COUNT {
            return Err(build_error(row_start));
        }
        let texts: Vec<_> = fields.iter().skip(1).step_by(2).cloned().collect();
        if !texts.is_empty() {
            records.push(DecodedRecord { texts, group_key: escape_group_key(&fields[0]) });
        }
    }
    Ok(records)
}

/// Removes one field from the start of `rest`. If it is malformed, `rest` is unchanged.
fn take_field(rest: &mut &str, delimiter: char) -> Option<String> {
    let separators = [delimiter, '\n', '\r'];
    let Some(quoted) = rest.strip_prefix('"') else {
        let (field, after_field) = rest.split_at(rest.find(separators).unwrap_or(rest.len()));
        let has_open_quote =
            field.trim_start().starts_with('"') && field.matches('"').count() % 2 == 1;
        if field.starts_with(' ') && has_open_quote {
            return None;
        }
        *rest = after_field;
        return Some(field.into());
    };
    let mut field = String::new();
    let mut characters = quoted.chars();
    loop {
        let character = characters.next()?;
        if character == '"' && !characters.as_str().starts_with('"') {
            break;
        }
        if character == '"' {
            characters.next();
        }
        field.push(character);
    }
    let after_field = characters.as_str();
    if !after_field.is_empty() && !after_field.starts_with(separators) {
        return None;
    }
    *rest = after_field;
    Some(field)
}

/// A field with `,` for the delimiter. A few are arbitrary, and so probably malformed.
fn generate_field() -> impl Strategy<Value = String> {
    let content = "([a\" ,\n\ré\u{feff}]|more than sixteen bytes){0,6}";
    prop_oneof![
        20 => "([aé\u{feff}]([a\" ]|more than sixteen bytes){0,4})?",
        20 => content.prop_map(|text| format!("\"{}\"", text.replace('"', "\"\""))),
        1 => content,
    ]
}

fn generate_row() -> impl Strategy<Value = String> {
    (vec(generate_field(), 0..=COLUMN_COUNT), select(&["\n", "\r\n", "\r"][..]))
        .prop_map(|(fields, terminator)| fields.join(",") + terminator)
}

proptest! {
    #![proptest_config(create_config(1000))]

    #[test]
    fn random_tables_are_decoded_as_by_the_model(
        rows in vec(generate_row(), 0..16),
        last_field in generate_field(),
        delimiter in select(&[',', ';', '\t', '|'][..]),
        chunk_size in generate_chunk_size(),
    ) {
        let table = format!("a,b,c,d\n{}{last_field}", rows.concat()).replace(',', &delimiter.to_string());
        let expected = parse_naively(&table, delimiter);
        let settings = ReadSettings {
            format: RecordFormat::Csv(vec!["d".into(), "b".into()]),
            group_field: "a",
            chunk_size,
            // With several threads, any of several errors may be the one that is reported.
            thread_count: if expected.is_ok() { 3 } else { 1 },
            in_order: false,
        };
        let actual = read_records(&table, settings).map_err(|error| format!("{error:#}"));
        match expected {
            Ok(records) => assert_eq!(actual, Ok(records)),
            Err(MalformedRow { line_number }) => {
                let message = actual.unwrap_err();
                // A lone CR counts as a line end only in a chunk that has no LF.
                let has_lone_cr = table.replace("\r\n", "").contains('\r');
                assert!(has_lone_cr || message.contains(&format!(": line {line_number}: ")), "{message}");
            }
        }
    }
}
