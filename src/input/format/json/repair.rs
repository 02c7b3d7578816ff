//! Rewrites what real corpora contain and jiter rejects: lone surrogates, and very long numbers.

use super::escape::decode_unicode_escape;

/// jiter accepts up to 4,300 digits.
pub const MAX_DIGITS: usize = 4000;

/// Replaces lone surrogates with U+FFFD and truncates long numbers, without changing the record's
/// length. Returns whether it changed anything.
pub fn repair_record(record: &mut [u8]) -> bool {
    let mut offset = 0;
    let mut is_in_string = false;
    let mut is_changed = false;
    while let Some(rest) = record.get_mut(offset..)
        && let Some(token_start) = find_token(rest, is_in_string)
    {
        let token = &mut rest[token_start..];
        let token_length = match token[0] {
            b'"' => {
                is_in_string = !is_in_string;
                1
            }
            b'\\' => {
                let escape = decode_unicode_escape(token);
                if escape.is_some_and(|escape| escape.character == char::REPLACEMENT_CHARACTER) {
                    token[..6].copy_from_slice(br"\ufffd");
                    is_changed = true;
                }
                escape.map_or(2, |escape| escape.length)
            }
            _ => {
                let digit_count = token.iter().take_while(|byte| byte.is_ascii_digit()).count();
                let length =
                    token.iter().take_while(|byte| b"0123456789.eE+-".contains(byte)).count();
                if digit_count > MAX_DIGITS {
                    token[MAX_DIGITS..length].fill(b' ');
                    is_changed = true;
                }
                length
            }
        };
        offset += token_start + token_length;
    }
    is_changed
}

/// Finds the next quote or backslash, or outside a string also the next digit.
fn find_token(json: &[u8], is_in_string: bool) -> Option<usize> {
    if is_in_string {
        memchr::memchr2(b'"', b'\\', json)
    } else {
        json.iter().position(|byte| matches!(byte, b'"' | b'\\' | b'0'..=b'9'))
    }
}
