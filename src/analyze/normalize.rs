//! Normalization for `--words`: NFC, and folding of typographic variants to one spelling.

use std::borrow::Cow;

use icu_properties::props::{CanonicalCombiningClass, EnumeratedProperty};

use super::class::{Class, Kind};
use super::fold::{fold_character, to_nfc};

const ZERO_WIDTH_NON_JOINER: char = '\u{200c}';
const ZERO_WIDTH_JOINER: char = '\u{200d}';
const THAI_NIKHAHIT: char = '\u{e4d}';
const LAO_NIGGAHITA: char = '\u{ecd}';

/// Letters that older text encodes as a consonant and a virama, followed by a zero-width joiner:
/// the Malayalam chillus and the Bengali khanda ta.
const LEGACY_JOINER_SEQUENCES: [(&str, char); 7] =
    [("ണ്", 'ൺ'), ("ന്", 'ൻ'), ("ര്", 'ർ'), ("ല്", 'ൽ'), ("ള്", 'ൾ'), ("ക്", 'ൿ'), ("ত্", 'ৎ')];

/// Folds each character, deletes the joiners that are not orthographic, and applies NFC.
pub fn normalize(text: &str) -> String {
    let mut normalized = String::with_capacity(text.len());
    // A joiner is kept only if the next character is also in a script that uses joiners.
    let mut pending_joiner = None;
    let mut needs_nfc = false;
    for character in text.chars() {
        if !Class::of(character).needs_normalization() && pending_joiner.is_none() {
            push_and_compose(&mut normalized, character);
        } else if is_joiner(character) {
            match normalized.chars().next_back().filter(|&last| is_in_joiner_script(last)) {
                // After a virama it selects the consonant's form, even at the end of a word.
                Some(last) if is_virama(last) => push_and_compose(&mut normalized, character),
                Some(_) => pending_joiner = pending_joiner.or(Some(character)),
                None => {}
            }
        } else {
            fold_character(character, |folded| {
                if let Some(joiner) = pending_joiner.take()
                    && is_in_joiner_script(folded)
                {
                    normalized.push(joiner);
                }
                normalized.push(folded);
                needs_nfc |= Class::of(folded).needs_normalization();
            });
        }
    }
    if needs_nfc && let Cow::Owned(composed) = to_nfc(&normalized) {
        return composed;
    }
    normalized
}

/// Appends `character`. If it completes a sequence that encodes one letter, but that NFC does not
/// compose, replaces the sequence with that letter.
#[inline]
fn push_and_compose(text: &mut String, character: char) {
    let composed = match character {
        'า' if remove_nikhahit(text, THAI_NIKHAHIT) => 'ำ',
        'າ' if remove_nikhahit(text, LAO_NIGGAHITA) => 'ຳ',
        ZERO_WIDTH_JOINER => pop_legacy_sequence(text).unwrap_or(character),
        _ => character,
    };
    text.push(composed);
}

/// Removes `nikhahit`, the first half of the Thai or Lao vowel am, from the end of `text`, where
/// tone marks may follow it. Returns whether it was there.
fn remove_nikhahit(text: &mut String, nikhahit: char) -> bool {
    let is_tone_mark = |c| matches!(c, '\u{e48}'..='\u{e4b}' | '\u{ec8}'..='\u{ecb}');
    let Some(prefix) = text.trim_end_matches(is_tone_mark).strip_suffix(nikhahit) else {
        return false;
    };
    text.remove(prefix.len());
    true
}

/// Removes one of `LEGACY_JOINER_SEQUENCES` from the end of `text`, and returns its letter.
fn pop_legacy_sequence(text: &mut String) -> Option<char> {
    for (sequence, letter) in LEGACY_JOINER_SEQUENCES {
        if let Some(prefix) = text.strip_suffix(sequence) {
            text.truncate(prefix.len());
            return Some(letter);
        }
    }
    None
}

/// The range is Mongolian's variation selectors and vowel separator.
fn is_joiner(character: char) -> bool {
    matches!(character, ZERO_WIDTH_NON_JOINER | ZERO_WIDTH_JOINER | '\u{180b}'..='\u{180f}')
}

/// The blocks from Arabic through the Indic scripts to Sinhala, and Mongolian.
fn is_in_joiner_script(character: char) -> bool {
    matches!(character, '\u{600}'..='\u{dff}' | '\u{1820}'..='\u{18aa}')
        && matches!(Class::of(character).kind(), Kind::Letter | Kind::Digit | Kind::Mark)
}

fn is_virama(character: char) -> bool {
    CanonicalCombiningClass::for_char(character) == CanonicalCombiningClass::Virama
}
