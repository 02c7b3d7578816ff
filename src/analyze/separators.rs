//! The bytes and characters that separate tokens.

use aho_corasick::{AhoCorasick, MatchKind};
use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;

use super::byte_set::ByteSet;
use super::long_line::find_safe_boundary;
use super::unicode::SegmentationOptions;
use crate::record::BOM;

#[derive(Clone)]
pub struct Separators {
    bytes: ByteSet,
    multibyte_characters: Vec<char>,
    multibyte_finder: Option<AhoCorasick>,
    /// Under `--words`, a chunk may also end between two words of a token.
    segmentation: Option<SegmentationOptions>,
}

/// Those of Java's `StringTokenizer`, and so of Hadoop's WordCount.
impl Default for Separators {
    fn default() -> Self {
        Separators::from_bytes(b" \x0c")
    }
}

impl Separators {
    fn from_bytes(bytes: &[u8]) -> Self {
        // A Streaming key cannot hold TAB, CR or LF.
        let bytes =
            ByteSet::from_predicate(|byte| bytes.contains(&byte) || b"\t\r\n".contains(&byte));
        Separators {
            bytes,
            multibyte_characters: Vec::new(),
            multibyte_finder: None,
            segmentation: None,
        }
    }

    /// Parses the value of `--delimiters`. A byte that is not UTF-8 stands for itself.
    pub fn parse(value: &[u8]) -> Result<Self> {
        let delimiters = unescape(value)?;
        let characters = delimiters.utf8_chunks().flat_map(|chunk| chunk.valid().chars());
        let (ascii, multibyte_characters): (Vec<char>, Vec<char>) =
            characters.partition(char::is_ascii);
        let multibyte_strings: Vec<String> =
            multibyte_characters.iter().map(char::to_string).collect();

        let mut bytes = String::from_iter(ascii).into_bytes();
        for &byte in delimiters.utf8_chunks().flat_map(|chunk| chunk.invalid()) {
            let is_shared =
                multibyte_strings.iter().any(|string| string.as_bytes().contains(&byte));
            ensure!(!is_shared, "the byte \\x{byte:02x} is also part of another delimiter");
            bytes.push(byte);
        }

        let mut multibyte_finder = None;
        if !multibyte_strings.is_empty() {
            // Only this match kind uses the SIMD search.
            let finder = AhoCorasick::builder()
                .match_kind(MatchKind::LeftmostFirst)
                .build(&multibyte_strings)?;
            multibyte_finder = Some(finder);
        }
        Ok(Separators { multibyte_characters, multibyte_finder, ..Separators::from_bytes(&bytes) })
    }

    /// Allows chunk boundaries inside a token, for `--words` with these options.
    pub fn with_segmentation(self, options: SegmentationOptions) -> Self {
        Separators { segmentation: Some(options), ..self }
    }

    pub(super) fn bytes(&self) -> &ByteSet {
        &self.bytes
    }

    pub fn is_separator(&self, byte: u8) -> bool {
        self.bytes.contains(byte)
    }

    pub fn multibyte_characters(&self) -> &[char] {
        &self.multibyte_characters
    }

    /// The last offset in `text` at which a chunk may end: after a separator, or failing that
    /// inside a token, if its two parts are sure to hold the same words as the whole.
    pub fn find_last_boundary(&self, text: &[u8]) -> Option<usize> {
        let after_separator =
            (1..=text.len()).rev().find(|&end| self.ends_with_separator(&text[..end]));
        after_separator.or_else(|| find_safe_boundary(text, self.segmentation?))
    }

    fn ends_with_separator(&self, text: &[u8]) -> bool {
        let last_byte = text[text.len() - 1];
        if self.bytes.contains(last_byte) {
            return true;
        }
        let Some(finder) = self.multibyte_finder.as_ref().filter(|_| !last_byte.is_ascii()) else {
            return false;
        };
        let suffix = &text[text.len().saturating_sub(4)..];
        finder.find_iter(suffix).any(|found| found.end() == suffix.len())
    }

    /// Overwrites multibyte separators, and BOMs at the start of a token, with TABs.
    pub fn mask_multibyte_separators(&self, text: &mut [u8]) {
        if let Some(finder) = &self.multibyte_finder {
            let mut offset = 0;
            while let Some(found) = finder.find(&text[offset..]) {
                text[offset..][found.range()].fill(b'\t');
                offset += found.end();
            }
        }

        // A chunk could then end inside a BOM, so none is recognized.
        if BOM.iter().any(|&byte| self.bytes.contains(byte)) {
            return;
        }
        let bom_finder = bstr::Finder::new(BOM);
        let mut offset = 0;
        while let Some(distance) = bom_finder.find(&text[offset..]) {
            let start = offset + distance;
            offset = start + BOM.len();
            if start == 0 || self.bytes.contains(text[start - 1]) {
                text[start..offset].fill(b'\t');
            }
        }
    }

    /// The tokens of a short `text` that has been through `mask_multibyte_separators`.
    pub fn split_tokens<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        text.split(|&byte| self.bytes.contains(byte)).filter(|token| !token.is_empty())
    }
}

fn unescape(value: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut rest = value;
    while let Some((literal, escape)) = rest.split_once_str("\\") {
        bytes.extend(literal);
        rest = escape.get(1..).unwrap_or_default();
        match escape.first() {
            Some(b't') => bytes.push(b'\t'),
            Some(b'n') => bytes.push(b'\n'),
            Some(b'r') => bytes.push(b'\r'),
            Some(b'f') => bytes.push(0x0c),
            Some(b'v') => bytes.push(0x0b),
            Some(b'\\') => bytes.push(b'\\'),
            Some(b'x') => {
                let byte = rest
                    .get(..2)
                    .and_then(parse_hex)
                    .context(r"\x takes two hex digits, as in \x2c")?;
                bytes.push(byte as u8);
                rest = &rest[2..];
            }
            Some(b'u') => {
                let character = take_code_point(&mut rest)
                    .context(r"\u takes a code point in braces, as in \u{3000}")?;
                bytes.extend(character.encode_utf8(&mut [0; 4]).bytes());
            }
            _ => bail!(r"unknown escape: use \t \n \r \f \v \xHH \u{{H..}}, or \\ for a backslash"),
        }
    }
    bytes.extend(rest);
    Ok(bytes)
}

fn take_code_point(rest: &mut &[u8]) -> Option<char> {
    let (digits, after_brace) = rest.strip_prefix(b"{")?.split_once_str("}")?;
    *rest = after_brace;
    char::from_u32(parse_hex(digits)?)
}

fn parse_hex(digits: &[u8]) -> Option<u32> {
    let digits = digits.to_str().ok().filter(|digits| !digits.starts_with('+'))?;
    u32::from_str_radix(digits, 16).ok()
}
