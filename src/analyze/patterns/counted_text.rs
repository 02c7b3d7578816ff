//! Which part of a match is counted, and how to locate it.

use std::ops::Range;

use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, HirKind};

use super::parse::ParsedPattern;
use super::rewrite::WORD_GROUP_INDEX;

pub enum CountedText {
    WholeMatch,
    /// The group named `word`, located from the text around it.
    BetweenAffixes(Affixes),
    /// The group named `word`, located by a second search that resolves capture groups.
    CaptureGroup,
}

impl CountedText {
    pub fn from_pattern(pattern: &ParsedPattern) -> Self {
        if !pattern.has_word_group {
            return CountedText::WholeMatch;
        }
        match Affixes::from_hir(&pattern.hir) {
            Some(affixes) => CountedText::BetweenAffixes(affixes),
            None => CountedText::CaptureGroup,
        }
    }

    pub fn heap_bytes(&self) -> usize {
        match self {
            CountedText::BetweenAffixes(affixes) => {
                affixes.prefixes.iter().map(|prefix| size_of_val(prefix) + prefix.len()).sum()
            }
            _ => 0,
        }
    }
}

/// What precedes and follows the group in a pattern such as `https?://(?<word>[^/]+)/`.
pub struct Affixes {
    /// Every text that can precede the group, sorted. None is a prefix of another.
    prefixes: Vec<Vec<u8>>,
    suffix_length: usize,
}

impl Affixes {
    /// Returns `None` unless the text of a match determines the range of the group.
    fn from_hir(hir: &Hir) -> Option<Self> {
        let HirKind::Concat(items) = hir.kind() else { return None };
        let group_position = items.iter().position(|item| {
            matches!(item.kind(), HirKind::Capture(group) if group.index as usize == WORD_GROUP_INDEX)
        })?;

        let suffix = Hir::concat(items[group_position + 1..].to_vec());
        let suffix_length = suffix.properties().minimum_len()?;
        if suffix.properties().maximum_len() != Some(suffix_length) {
            return None;
        }

        let literals = Extractor::new().extract(&Hir::concat(items[..group_position].to_vec()));
        if !literals.is_exact() {
            return None;
        }
        let mut prefixes: Vec<Vec<u8>> =
            literals.literals()?.iter().map(|literal| literal.as_bytes().to_vec()).collect();
        prefixes.sort();
        if prefixes.array_windows().any(|[previous, next]| next.starts_with(previous)) {
            return None;
        }
        Some(Affixes { prefixes, suffix_length })
    }

    /// Returns the range of the group, given that the pattern matches `haystack[match_range]`.
    #[inline]
    pub fn locate_group(&self, haystack: &[u8], match_range: Range<usize>) -> Option<Range<usize>> {
        let matched_text = &haystack[match_range.clone()];
        // The prefix that matched is the last one that does not sort after the text.
        let prefix_count = self.prefixes.partition_point(|prefix| &prefix[..] <= matched_text);
        let prefix = self.prefixes[..prefix_count].last()?;
        Some(match_range.start + prefix.len()..match_range.end - self.suffix_length)
    }
}
