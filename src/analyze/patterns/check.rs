//! Rejects a pattern that can never match within a token.

use anyhow::{Result, bail};
use regex_syntax::hir::{Hir, HirKind, Look};

use super::options::PatternOptions;
use super::parse::parse_pattern;
use super::rewrite::remove_separators;

/// Returns an error if `pattern` has a syntax error, or cannot match non-empty text in a token.
pub fn check_pattern(pattern: &str, options: &PatternOptions) -> Result<()> {
    let hir = parse_pattern(pattern, options.smart_case)?.hir;
    let can_match = |hir: &Hir| classify_matches(hir) == PossibleMatches::NonEmpty;
    if can_match(&remove_separators(&hir, options)) {
        return Ok(());
    }
    let problem = format!("--pattern '{}' can never match", escape_control_characters(pattern));
    if can_match(&remove_separators(&hir, &PatternOptions::default())) {
        bail!(
            "{problem}: it requires a delimiter, and patterns are matched within tokens; \
             use -d '' to split only at TAB, CR and LF"
        );
    }
    if can_match(&hir) {
        bail!("{problem}: it requires a TAB, CR or LF, and those always separate tokens");
    }
    if hir.properties().look_set().contains_anchor() {
        bail!(
            "{problem} non-empty text: ^ and $ are the start and end of a token; \
             write \\^ and \\$ for the characters"
        );
    }
    bail!("{problem} non-empty text")
}

/// Keeps the message on one line.
fn escape_control_characters(pattern: &str) -> String {
    let mut escaped = String::new();
    for character in pattern.chars() {
        if character.is_control() {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// An upper bound on what a pattern matches. Word boundary assertions are assumed to hold.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PossibleMatches {
    None,
    OnlyEmpty,
    NonEmpty,
}

fn classify_matches(hir: &Hir) -> PossibleMatches {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => PossibleMatches::OnlyEmpty,
        HirKind::Class(class) if class.is_empty() => PossibleMatches::None,
        HirKind::Class(_) | HirKind::Literal(_) => PossibleMatches::NonEmpty,
        HirKind::Capture(capture) => classify_matches(&capture.sub),
        HirKind::Repetition(repetition) if repetition.min == 0 => {
            classify_matches(&repetition.sub).max(PossibleMatches::OnlyEmpty)
        }
        HirKind::Repetition(repetition) => classify_matches(&repetition.sub),
        HirKind::Alternation(branches) => {
            branches.iter().map(classify_matches).fold(PossibleMatches::None, Ord::max)
        }
        HirKind::Concat(items) if has_unsatisfiable_anchor(items) => PossibleMatches::None,
        HirKind::Concat(items) => {
            let mut possible_matches = PossibleMatches::OnlyEmpty;
            for item in items {
                match classify_matches(item) {
                    PossibleMatches::None => return PossibleMatches::None,
                    item_matches => possible_matches = possible_matches.max(item_matches),
                }
            }
            possible_matches
        }
    }
}

/// Whether a concatenation requires text before `^` or after `$`, as `$\d+` does.
fn has_unsatisfiable_anchor(items: &[Hir]) -> bool {
    let mut is_after_text = false;
    let mut is_after_end = false;
    for properties in items.iter().map(Hir::properties) {
        let requires_text = properties.minimum_len().is_some_and(|length| length > 0);
        let requires_start = properties.look_set_prefix().contains(Look::Start);
        if (is_after_text && requires_start) || (is_after_end && requires_text) {
            return true;
        }
        is_after_text |= requires_text;
        is_after_end |= properties.look_set_suffix().contains(Look::End);
    }
    false
}
