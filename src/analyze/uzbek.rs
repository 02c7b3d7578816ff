//! Uzbek writes `oʻ` and `gʻ` with a modifier letter that keyboards lack, so texts substitute any
//! apostrophe for it.

use bstr::ByteSlice;

use super::fold::is_typographic_apostrophe;

pub fn is_apostrophe(character: char) -> bool {
    matches!(character, '\'' | '`' | 'ʻ') || is_typographic_apostrophe(character)
}

/// Replaces each apostrophe with `ʻ` after `o` or `g`, and with `'` elsewhere.
pub fn normalize_apostrophes(token: &[u8]) -> Vec<u8> {
    let mut normalized = Vec::with_capacity(token.len());
    for (start, end, character) in token.char_indices() {
        let replacement = match normalized.last() {
            _ if !is_apostrophe(character) => &token[start..end],
            Some(b'o' | b'O' | b'g' | b'G') => "ʻ".as_bytes(),
            _ => b"'",
        };
        normalized.extend_from_slice(replacement);
    }
    normalized
}
