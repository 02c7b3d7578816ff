//! Escapes input bytes for display on one line of a terminal or a task log.

use bstr::ByteSlice;

/// The maximum number of characters in an excerpt.
const MAX_EXCERPT_CHARS: usize = 80;

/// Escapes control characters, line separators, bidirectional controls and invalid UTF-8.
pub fn escape_control_characters(bytes: &[u8]) -> String {
    let mut escaped = String::with_capacity(bytes.len());
    for chunk in <[u8]>::utf8_chunks(bytes) {
        for character in chunk.valid().chars() {
            match character {
                '\0'..='\x1f' | '\x7f' => {
                    escaped.extend((character as u8).escape_ascii().map(char::from))
                }
                '\u{80}'..='\u{9f}'
                | '\u{61c}'
                | '\u{200e}'
                | '\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2066}'..='\u{2069}' => escaped.extend(character.escape_unicode()),
                _ => escaped.push(character),
            }
        }
        escaped.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    escaped
}

/// Returns a prefix of `bytes`, escaped and in double quotes.
pub fn quote_excerpt(bytes: &[u8]) -> String {
    match bytes.char_indices().nth(MAX_EXCERPT_CHARS) {
        Some((end, ..)) => format!("\"{}\"...", escape_control_characters(&bytes[..end])),
        None => format!("\"{}\"", escape_control_characters(bytes)),
    }
}
