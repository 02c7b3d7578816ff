//! Finds the bounds of a single token in a chunk.

use std::ops::Range;

use memchr::{memchr3, memrchr3};

use super::options::PatternOptions;

pub struct TokenFinder {
    separator_bytes: [bool; 256],
    /// Only TAB, CR and LF separate, as under `-d ''`. Tokens are then long enough for `memchr3`.
    has_only_mandatory_separators: bool,
}

impl TokenFinder {
    pub fn new(options: &PatternOptions) -> Self {
        let separator_bytes = options.separator_bytes;
        let has_only_mandatory_separators =
            separator_bytes == PatternOptions::default().separator_bytes;
        TokenFinder { separator_bytes, has_only_mandatory_separators }
    }

    /// Returns the offset of the first byte of `text` that is not a separator.
    pub fn find_token_start(&self, text: &[u8]) -> Option<usize> {
        text.iter().position(|&byte| !self.is_separator(byte))
    }

    /// Returns the range of the token that contains `text[offset]`.
    pub fn find_enclosing_token(&self, text: &[u8], offset: usize) -> Range<usize> {
        let start = self.find_last_separator(&text[..offset]).map_or(0, |index| index + 1);
        let end =
            self.find_first_separator(&text[offset..]).map_or(text.len(), |index| offset + index);
        start..end
    }

    fn find_first_separator(&self, text: &[u8]) -> Option<usize> {
        if self.has_only_mandatory_separators {
            return memchr3(b'\t', b'\r', b'\n', text);
        }
        text.iter().position(|&byte| self.is_separator(byte))
    }

    fn find_last_separator(&self, text: &[u8]) -> Option<usize> {
        if self.has_only_mandatory_separators {
            return memrchr3(b'\t', b'\r', b'\n', text);
        }
        text.iter().rposition(|&byte| self.is_separator(byte))
    }

    fn is_separator(&self, byte: u8) -> bool {
        self.separator_bytes[usize::from(byte)]
    }
}
