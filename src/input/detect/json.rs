//! Detects JSON, and builds the `jq` filters that convert it.

use jiter::{Jiter, Peek};

use crate::record::strip_bom;

/// The words that may occur outside strings. `e` and `E` are exponent markers.
const LITERALS: [&str; 7] = ["true", "false", "null", "NaN", "Infinity", "e", "E"];

/// The usual names of the text of a corpus or a benchmark. An answer is often longer.
const TEXT_FIELDS: [&str; 4] = ["text", "question", "prompt", "problem"];

#[derive(Clone, Copy, PartialEq)]
pub enum JsonLayout {
    /// One object on each line.
    Lines,
    /// Objects that span several lines.
    MultiLine,
    /// An array whose first element is a string.
    StringArray,
    /// Any other array.
    Array,
}

impl JsonLayout {
    /// Returns the `jq` filter that converts this layout to JSON Lines, if it needs conversion.
    pub fn get_jq_filter(self) -> Option<&'static str> {
        match self {
            JsonLayout::Lines => None,
            JsonLayout::MultiLine => Some("."),
            JsonLayout::StringArray => Some("{text: .[]}"),
            JsonLayout::Array => Some(".[]"),
        }
    }
}

/// Text is JSON if it consists of objects or arrays that contain strings, and otherwise only
/// numbers and literals. The grammar is not checked, since malformed JSON is still not prose.
pub(super) fn detect_json_layout(text: &[u8]) -> Option<JsonLayout> {
    let text = strip_bom(text).trim_ascii_start();
    let mut offset = 0;
    let mut depth = 0;
    let mut has_string = false;
    let mut spans_lines = false;
    while let Some(&byte) = text.get(offset) {
        let mut token_length = 1;
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            b'\n' | b'\r' => spans_lines |= depth > 0,
            // Whitespace, and the BOM of a concatenated file.
            b' ' | b'\t' | 0xef | 0xbb | 0xbf => {}
            // These may also separate records.
            b',' | 0x1e => {}
            _ if depth <= 0 => return None,
            b':' | b'+' | b'-' | b'.' | b'0'..=b'9' => {}
            b'"' => {
                token_length = measure_string(&text[offset..]);
                has_string = true;
            }
            _ => token_length = measure_literal(&text[offset..])?,
        }
        offset += token_length;
    }
    if !has_string {
        return None;
    }
    Some(match text.strip_prefix(b"[").map(<[u8]>::trim_ascii_start) {
        Some([b'"', ..]) => JsonLayout::StringArray,
        Some(_) => JsonLayout::Array,
        None if spans_lines => JsonLayout::MultiLine,
        None => JsonLayout::Lines,
    })
}

/// Returns the length of the string at the start of `text`, including its quotes.
fn measure_string(text: &[u8]) -> usize {
    let mut offset = 1;
    while let Some(&byte) = text.get(offset)
        && byte != b'"'
    {
        offset += if byte == b'\\' { 2 } else { 1 };
    }
    offset + 1
}

/// Returns the length of the literal at the start of `text`, which may be truncated by its end.
fn measure_literal(text: &[u8]) -> Option<usize> {
    let length = text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let is_literal = LITERALS.iter().any(|literal| literal.as_bytes() == &text[..length]);
    (is_literal || length == text.len()).then_some(length)
}

/// Returns a `jq -r` filter that writes the text of each record in `json` as one line, or `None`
/// if the records are not objects. The text is the first record's first field in [`TEXT_FIELDS`], or
/// else its longest top-level string, or else every string. In an object of scores, the keys are
/// the entries.
pub fn build_jq_list_filter(json: &[u8], layout: JsonLayout) -> Option<String> {
    let mut parser = Jiter::new(strip_bom(json)).with_allow_inf_nan().with_allow_partial_strings();
    let mut filter = String::new();
    if layout == JsonLayout::Array {
        parser.next_array().ok()?;
        filter += ".[] | ";
    }
    let first_key = parser.next_object().ok()??.to_owned();
    filter += &match find_text_field(parser, first_key) {
        Some(key) if key.bytes().all(|byte| byte.is_ascii_alphabetic()) => format!(".{key}"),
        Some(key) => format!(".[{key:?}]"),
        None => r#"if all(type == "number") then keys[] else .. end"#.into(),
    };
    Some(filter + r#" | strings | gsub("[\t\r\n]+"; " ")"#)
}

/// `parser` is positioned at the value of `first_key`. The object may be truncated.
fn find_text_field(mut parser: Jiter, first_key: String) -> Option<String> {
    let mut longest_key = None;
    let mut max_length = 0;
    let mut next_key = Some(first_key);
    while let Some(key) = next_key {
        if parser.peek().ok() == Some(Peek::String) {
            let length = parser.known_bytes().map_or(0, <[u8]>::len);
            if TEXT_FIELDS.contains(&key.as_str()) {
                return Some(key);
            }
            // Rust's debug format of such a key is also its JSON string.
            let is_printable = key.chars().all(|c| c.is_alphanumeric() || matches!(c, ' '..='~'));
            if length > max_length && is_printable && !key.is_empty() {
                max_length = length;
                longest_key = Some(key);
            }
        } else if parser.next_skip().is_err() {
            break;
        }
        next_key = parser.next_key().ok().flatten().map(str::to_owned);
    }
    longest_key
}
