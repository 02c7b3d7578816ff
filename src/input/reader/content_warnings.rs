//! Warnings for text that is counted as Hadoop counts it, but perhaps not as the user intended.

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use bstr::ByteSlice;

use super::chunk::Chunk;
use crate::input::options::{InputPurpose, Options};
use crate::input::report::Warning;

pub const CONTENT_WARNINGS: [Warning; 3] =
    [Warning::InvalidBytes, Warning::UnicodeSpace, Warning::MissingFinalNewline];

/// The non-ASCII characters with the Unicode property `White_Space`.
const NON_ASCII_SPACES: &str = "\u{85}\u{a0}\u{1680}\u{2000}\u{2001}\u{2002}\u{2003}\u{2004}\
    \u{2005}\u{2006}\u{2007}\u{2008}\u{2009}\u{200a}\u{2028}\u{2029}\u{202f}\u{205f}\u{3000}";

static SPACE_FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    // The default match kind has no SIMD prefilter.
    AhoCorasick::builder()
        .match_kind(MatchKind::LeftmostFirst)
        .build(NON_ASCII_SPACES.matches(|_| true))
        .expect("a few short literals are within the automaton's limits")
});

/// Whether `chunk` triggers `warning`, which is one of [`CONTENT_WARNINGS`].
pub fn triggers_warning(
    chunk: &Chunk,
    warning: Warning,
    is_transcoded: bool,
    options: &Options,
) -> bool {
    let text = &*chunk.text;
    match (warning, options.purpose) {
        (Warning::MissingFinalNewline, InputPurpose::Results) => {
            !matches!(text, [] | [.., b'\n' | b'\r'])
        }
        (Warning::InvalidBytes, InputPurpose::Text { .. } | InputPurpose::WordList) => {
            if is_transcoded && !chunk.is_ascii && text.contains_str("\u{fffd}") {
                return true;
            }
            // Invalid UTF-8 in a record is an error, and a NUL in one is intentional.
            if options.has_records() {
                return false;
            }
            text.find_byte(0).is_some()
                || (!chunk.is_ascii && simdutf8::basic::from_utf8(text).is_err())
        }
        (Warning::UnicodeSpace, InputPurpose::Text { has_default_tokens: true, .. }) => {
            !chunk.is_ascii && SPACE_FINDER.is_match(text)
        }
        _ => false,
    }
}
