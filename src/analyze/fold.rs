//! The plain form of a single character, and NFC.

use std::borrow::Cow;

use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::props::{Alphabetic, BinaryProperty, DefaultIgnorableCodePoint};

const TATWEEL: char = '\u{640}';

/// Quotation marks, accents and primes that are used as `'`.
const TYPOGRAPHIC_APOSTROPHES: [char; 11] =
    ['‘', '’', '‛', '´', '′', '＇', '\u{2bc}', '\u{55a}', '\u{1fbd}', '\u{1fbf}', '\u{1ffd}'];

pub fn to_nfc(text: &str) -> Cow<'_, str> {
    ComposingNormalizerBorrowed::new_nfc().normalize(text)
}

fn to_nfkc(character: char) -> String {
    ComposingNormalizerBorrowed::new_nfkc().normalize_iter([character].into_iter()).collect()
}

pub fn is_typographic_apostrophe(character: char) -> bool {
    TYPOGRAPHIC_APOSTROPHES.contains(&character)
}

/// Calls `emit` with each character of the plain form of `character`: none, if it is invisible.
pub fn fold_character(character: char, mut emit: impl FnMut(char)) {
    match character {
        _ if is_typographic_apostrophe(character) => emit('\''),
        '\u{2010}' | '\u{2011}' | '\u{5be}' | '\u{2e17}' | '\u{fe63}' => emit('-'),
        // Armenian writes its emphasis, exclamation and question marks inside a word.
        '\u{55b}' | '\u{55c}' | '\u{55e}' => {}
        // A narrow no-break space and a zero-width space separate words, although UAX #29 lets
        // the former join them.
        '\u{202f}' | '\u{200b}' => emit(' '),
        // Fullwidth ASCII.
        '！'..='～' => emit(char::from((character as u32 - '！' as u32) as u8 + b'!')),
        _ if character == TATWEEL || DefaultIgnorableCodePoint::for_char(character) => {}
        // Halfwidth Hangul becomes a compatibility jamo. NFKC would yield a conjoining jamo.
        '\u{ffa1}'..='\u{ffdc}' => {
            let fullwidth = ('ㄱ'..='ㅣ').find(|&jamo| to_nfkc(jamo) == to_nfkc(character));
            emit(fullwidth.unwrap_or(character));
        }
        _ if is_compatibility_letter(character) => {
            // The presentation forms of Arabic vowel signs decompose to a space or tatweel first.
            match to_nfkc(character).trim_start_matches([' ', TATWEEL]) {
                phrase if phrase.contains(' ') => emit(character),
                letters => {
                    for letter in letters.chars() {
                        emit(letter);
                    }
                }
            }
        }
        _ => emit(character),
    }
}

/// Ligatures, presentation forms and halfwidth kana, without the symbols in their blocks.
fn is_compatibility_letter(character: char) -> bool {
    let is_digraph = matches!(character, 'Ĳ' | 'ĳ' | 'Ŀ' | 'ŀ' | 'Ǆ'..='ǌ' | 'Ǳ'..='ǳ');
    let is_variant_form = matches!(character, '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{ff9f}');
    (is_digraph || is_variant_form) && Alphabetic::for_char(character)
}
