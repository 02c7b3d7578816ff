//! The settings outside a pattern that decide what it matches.

use bstr::ByteSlice;

/// These bytes separate tokens under any `--delimiters`.
const MANDATORY_SEPARATORS: [u8; 3] = *b"\t\r\n";

#[derive(Clone)]
pub struct PatternOptions {
    /// Whether a pattern with no uppercase literal matches case-insensitively.
    pub smart_case: bool,
    /// Indexed by byte. TAB, CR and LF must be true.
    pub separator_bytes: [bool; 256],
    /// The multibyte separators. In a chunk they are already overwritten with TABs.
    pub separator_characters: Vec<char>,
}

/// Case-sensitive, with the separators of `-d ''`.
impl Default for PatternOptions {
    fn default() -> Self {
        let mut separator_bytes = [false; 256];
        for byte in MANDATORY_SEPARATORS {
            separator_bytes[usize::from(byte)] = true;
        }
        PatternOptions { smart_case: false, separator_bytes, separator_characters: Vec::new() }
    }
}

impl PatternOptions {
    #[inline]
    pub(super) fn is_separator_byte(&self, byte: u8) -> bool {
        self.separator_bytes[usize::from(byte)]
    }

    pub(super) fn contains_separator(&self, text: &[u8]) -> bool {
        text.iter().any(|&byte| self.is_separator_byte(byte))
            || self
                .separator_characters
                .iter()
                .any(|separator| text.contains_str(separator.encode_utf8(&mut [0; 4]).as_bytes()))
    }

    /// Such a byte splits UTF-8 sequences, so it cannot be removed from a class of characters.
    pub(super) fn has_non_ascii_separator_byte(&self) -> bool {
        self.separator_bytes[0x80..].contains(&true)
    }
}
