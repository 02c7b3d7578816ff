//! CSV that a spreadsheet opens correctly and safely.

use bstr::ByteSlice;

use crate::record::{Record, split_group, unescape_group};

/// A spreadsheet evaluates a field that starts with one of these as a formula, even in quotes.
const FORMULA_PREFIXES: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Returns the header row. Without the BOM, Excel decodes the file in a legacy code page.
pub fn get_header(is_grouped: bool) -> &'static str {
    if is_grouped { "\u{feff}group,word,count\n" } else { "\u{feff}word,count\n" }
}

pub fn append_row(buffer: &mut Vec<u8>, record: Record, is_grouped: bool) {
    let mut word = record.word.bytes();
    if is_grouped {
        let key = split_group(word);
        append_field(buffer, &unescape_group(key.escaped_group));
        word = key.word;
    }
    append_field(buffer, word);
    buffer.extend_from_slice(itoa::Buffer::new().format(record.count).as_bytes());
    buffer.push(b'\n');
}

/// Appends `field` and a comma.
fn append_field(buffer: &mut Vec<u8>, field: &[u8]) {
    // In locales with a decimal comma, spreadsheets split at semicolons.
    let needs_quotes = field.iter().any(|byte| b",;\"\r\n\t".contains(byte));
    if needs_quotes {
        buffer.push(b'"');
    }
    if needs_apostrophe(field) {
        buffer.push(b'\'');
    }
    if needs_quotes {
        field.replace_into("\"", "\"\"", buffer);
        buffer.push(b'"');
    } else {
        buffer.extend_from_slice(field);
    }
    buffer.push(b',');
}

/// Returns true if `field` is a formula after any leading apostrophes. Including the fields that
/// already have one makes the escaping reversible.
fn needs_apostrophe(mut field: &[u8]) -> bool {
    while let [b'\'', rest @ ..] = field {
        field = rest;
    }
    field.trim_ascii_start().chars().next().is_some_and(|first| FORMULA_PREFIXES.contains(&first))
}
