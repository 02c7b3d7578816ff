//! The ways to search a chunk, and the analysis of literals that chooses between them.

use regex_automata::meta::Regex;
use regex_syntax::hir::Hir;
use regex_syntax::hir::literal::{ExtractKind, Extractor};

/// A shorter suffix occurs in too many tokens to be worth a search.
const MIN_SUFFIX_BYTES: usize = 2;

pub enum ChunkStrategy {
    /// Search the chunk as one haystack. Each regex has a literal prefilter, and no match depends
    /// on the bounds of its token.
    WholeChunk,
    /// Search only the tokens in which this regex matches. It has a literal prefilter, and it
    /// matches in every token in which a pattern does.
    CandidateTokens(Regex),
    AllTokens,
}

/// Whether the literal prefix of `hir` can be a single lowercase letter, as in `s\w+`. So many
/// tokens contain that letter that it is faster to search each distinct token once.
pub fn has_single_letter_prefix(hir: &Hir) -> bool {
    let prefixes = Extractor::new().extract(hir);
    prefixes.literals().unwrap_or_default().iter().any(|prefix| {
        let Ok(text) = str::from_utf8(prefix.as_bytes()) else { return false };
        text.parse::<char>().is_ok_and(char::is_lowercase)
    })
}

/// Returns an alternation of literals, one of which ends each match of `hir`.
pub fn extract_required_suffixes(hir: &Hir) -> Option<Hir> {
    let suffixes = Extractor::new().kind(ExtractKind::Suffix).extract(hir);
    if suffixes.min_literal_len()? < MIN_SUFFIX_BYTES {
        return None;
    }
    let branches = suffixes.literals()?.iter().map(|suffix| Hir::literal(suffix.as_bytes()));
    Some(Hir::alternation(branches.collect()))
}
