//! The lowercase filter, by Unicode's rules. Bytes that are not UTF-8 pass unchanged.

use std::borrow::Cow;

use super::class::{Class, Kind};
use super::fold::to_nfc;
use super::language::Language;

#[derive(Clone, Default)]
pub struct LowercaseFilter {
    /// Whether `I` is the uppercase of `ı`.
    has_dotless_i: bool,
    preserves_nfc: bool,
    buffer: Vec<u8>,
}

impl LowercaseFilter {
    pub fn new(language: Language, preserves_nfc: bool) -> Self {
        let has_dotless_i = language == Language::Turkic;
        LowercaseFilter { has_dotless_i, preserves_nfc, buffer: Vec::new() }
    }

    pub fn free_buffer(&mut self) {
        self.buffer = Vec::new();
    }

    #[inline]
    pub fn apply<'a>(&'a mut self, word: &'a [u8]) -> &'a [u8] {
        if word.iter().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
            return word;
        }
        self.buffer.clear();
        if word.is_ascii() && !self.has_dotless_i {
            self.buffer.extend(word.iter().map(u8::to_ascii_lowercase));
            return &self.buffer;
        }
        self.apply_to_non_ascii(word)
    }

    fn apply_to_non_ascii<'a>(&'a mut self, word: &'a [u8]) -> &'a [u8] {
        if let Ok(text) = simdutf8::basic::from_utf8(word) {
            if !text.contains(|character| Class::of(character).is_upper()) {
                return word;
            }
            if self.try_lowercase_each_character(text) {
                return &self.buffer;
            }
            self.buffer.clear();
        }
        for chunk in word.utf8_chunks() {
            let mut text = Cow::from(chunk.valid());
            // Unicode's own lowercase of İ keeps a second dot, which nobody types.
            if text.contains(['I', 'İ']) {
                let lowercase_i = if self.has_dotless_i { "ı" } else { "i" };
                text = text
                    .replace("I\u{307}", "i")
                    .replace('İ', "i")
                    .replace('I', lowercase_i)
                    .into();
            }
            // bstr's version misses the Greek final sigma.
            let text = text.to_lowercase();
            // Some letters have a composed form only in lowercase.
            if self.preserves_nfc && text.contains(is_mark) {
                self.buffer.extend(to_nfc(&text).as_bytes());
            } else {
                self.buffer.extend(text.as_bytes());
            }
            self.buffer.extend(chunk.invalid());
        }
        &self.buffer
    }

    /// The fast path. Returns false at a character that depends on its context or the language.
    fn try_lowercase_each_character(&mut self, text: &str) -> bool {
        let mut copied_len = 0;
        for (offset, character) in text.char_indices() {
            if matches!(character, 'I' | 'İ' | 'Σ') || is_mark(character) {
                return false;
            }
            if Class::of(character).is_upper() {
                self.buffer.extend(&text.as_bytes()[copied_len..offset]);
                for lowercase in character.to_lowercase() {
                    self.buffer.extend(lowercase.encode_utf8(&mut [0; 4]).as_bytes());
                }
                copied_len = offset + character.len_utf8();
            }
        }
        self.buffer.extend(&text.as_bytes()[copied_len..]);
        true
    }
}

fn is_mark(character: char) -> bool {
    Class::of(character).kind() == Kind::Mark
}
