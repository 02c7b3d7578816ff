//! The group of a grouped key, which is `escaped group<TAB>word`.

use std::borrow::Cow;

use super::strip_bom;

/// Appends the group `value` as it is stored: TAB, CR, LF and backslash escaped, then a TAB.
/// A leading BOM is dropped, as it is when a stored line is parsed.
pub fn append_group_key(keys: &mut Vec<u8>, value: &[u8]) {
    for &byte in strip_bom(value) {
        match byte {
            b'\t' => keys.extend(br"\t"),
            b'\r' => keys.extend(br"\r"),
            b'\n' => keys.extend(br"\n"),
            b'\\' => keys.extend(br"\\"),
            _ => keys.push(byte),
        }
    }
    keys.push(b'\t');
}

/// Returns `key` up to and including its first TAB, or all of it if it has no TAB.
#[inline]
pub fn get_group_prefix(key: &[u8]) -> &[u8] {
    match memchr::memchr(b'\t', key) {
        Some(tab_offset) => &key[..=tab_offset],
        None => key,
    }
}

pub struct GroupedKey<'a> {
    pub escaped_group: &'a [u8],
    pub word: &'a [u8],
}

/// Splits `key` at its first TAB.
pub fn split_group(key: &[u8]) -> GroupedKey<'_> {
    let (prefix, word) = key.split_at(get_group_prefix(key).len());
    GroupedKey { escaped_group: prefix.strip_suffix(b"\t").unwrap_or(prefix), word }
}

/// Reverses the escaping of [`append_group_key`]. A backslash that starts no escape is kept.
pub fn unescape_group(escaped: &[u8]) -> Cow<'_, [u8]> {
    if !escaped.contains(&b'\\') {
        return Cow::Borrowed(escaped);
    }
    let mut value = Vec::with_capacity(escaped.len());
    let mut rest = escaped;
    while let [first, tail @ ..] = rest {
        let unescaped = match rest {
            [b'\\', b't', ..] => Some(b'\t'),
            [b'\\', b'r', ..] => Some(b'\r'),
            [b'\\', b'n', ..] => Some(b'\n'),
            [b'\\', b'\\', ..] => Some(b'\\'),
            _ => None,
        };
        value.push(unescaped.unwrap_or(*first));
        rest = if unescaped.is_some() { &tail[1..] } else { tail };
    }
    Cow::Owned(value)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn escaping_round_trips(value in "[\t\r\n\\\\trné]{0,8}") {
            let mut key = Vec::new();
            append_group_key(&mut key, value.as_bytes());
            key.extend(b"word");
            let prefix = get_group_prefix(&key);
            assert_eq!(&key[prefix.len()..], b"word");
            assert!(!prefix.contains(&b'\n') && !prefix.contains(&b'\r'));
            assert_eq!(unescape_group(&prefix[..prefix.len() - 1]), value.as_bytes());
        }
    }

    #[test]
    fn an_unknown_escape_is_kept() {
        assert_eq!(*unescape_group(br"C:\dir\"), *br"C:\dir\");
    }
}
