//! Decodes one escape sequence of a JSON string.

#[derive(Clone, Copy)]
pub struct Escape {
    pub character: char,
    /// The length of the escape sequence, in bytes.
    pub length: usize,
}

/// Decodes a two-byte escape, such as `\n`, from the byte after its backslash.
#[inline(always)]
pub fn decode_short_escape(letter: u8) -> Option<Escape> {
    let character = match letter {
        b'"' | b'\\' | b'/' => letter.into(),
        b'b' => '\x08',
        b'f' => '\x0c',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => return None,
    };
    Some(Escape { character, length: 2 })
}

/// Decodes the `\u` escape or surrogate pair at the start of `json`. A lone surrogate gives U+FFFD.
#[inline(always)]
pub fn decode_unicode_escape(json: &[u8]) -> Option<Escape> {
    let first_unit = parse_code_unit(json)?;
    if let Some(character) = char::from_u32(first_unit.into()) {
        return Some(Escape { character, length: 6 });
    }
    if let Some(second_unit) = parse_code_unit(&json[6..])
        && let Some(Ok(character)) = char::decode_utf16([first_unit, second_unit]).next()
    {
        return Some(Escape { character, length: 12 });
    }
    Some(Escape { character: char::REPLACEMENT_CHARACTER, length: 6 })
}

#[inline(always)]
fn parse_code_unit(json: &[u8]) -> Option<u16> {
    let &[b'\\', b'u', a, b, c, d, ..] = json else { return None };
    let parse_digit = |digit: u8| Some(char::from(digit).to_digit(16)? as u16);
    Some(parse_digit(a)? << 12 | parse_digit(b)? << 8 | parse_digit(c)? << 4 | parse_digit(d)?)
}
