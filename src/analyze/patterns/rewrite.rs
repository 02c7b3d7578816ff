//! Transformations of a pattern's HIR.

use regex_syntax::hir::{
    Capture, Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Hir, HirKind,
};

use super::options::PatternOptions;
use super::parse::WORD_GROUP_NAME;

/// The index of the group named `word` in a rewritten pattern.
pub const WORD_GROUP_INDEX: usize = 1;

/// All other groups share this index, so that a search has a fixed number of capture slots.
const IGNORED_GROUP_INDEX: usize = 2;

/// The maximum number of groups in a rewritten pattern, including the whole match.
pub const MAX_GROUP_COUNT: usize = 3;

/// Returns a pattern that has the same matches within a token, and matches no ASCII separator.
pub fn remove_separators(hir: &Hir, options: &PatternOptions) -> Hir {
    map_leaves(hir, &|leaf| match leaf.kind() {
        HirKind::Literal(literal) if options.contains_separator(&literal.0) => Hir::fail(),
        HirKind::Class(Class::Bytes(class)) => restrict_byte_class(class.clone(), options),
        HirKind::Class(Class::Unicode(class)) => restrict_unicode_class(class.clone(), options),
        _ => leaf.clone(),
    })
}

/// Returns a pattern that matches wherever `hir` does, whatever the surrounding text.
pub fn remove_assertions(hir: &Hir) -> Hir {
    map_leaves(hir, &|leaf| match leaf.kind() {
        HirKind::Look(_) => Hir::empty(),
        _ => leaf.clone(),
    })
}

fn restrict_byte_class(mut class: ClassBytes, options: &PatternOptions) -> Hir {
    let separators = (0..=u8::MAX).filter(|&byte| options.is_separator_byte(byte));
    class.difference(&ClassBytes::new(separators.map(|byte| ClassBytesRange::new(byte, byte))));
    Hir::class(Class::Bytes(class))
}

fn restrict_unicode_class(mut class: ClassUnicode, options: &PatternOptions) -> Hir {
    let separators = (0..0x80)
        .filter(|&byte| options.is_separator_byte(byte))
        .map(char::from)
        .chain(options.separator_characters.iter().copied())
        .map(|separator| ClassUnicodeRange::new(separator, separator));
    class.difference(&ClassUnicode::new(separators));

    // A remaining member may still have a non-ASCII separator byte in its encoding.
    let can_match = class
        .iter()
        .flat_map(|range| range.start()..=range.end())
        .any(|member| !options.contains_separator(member.encode_utf8(&mut [0; 4]).as_bytes()));
    if can_match { Hir::class(Class::Unicode(class)) } else { Hir::fail() }
}

/// Replaces each node that has no children with `map_leaf(node)`, and renumbers the groups.
/// The parser's nesting limit bounds the depth of the recursion.
fn map_leaves(hir: &Hir, map_leaf: &impl Fn(&Hir) -> Hir) -> Hir {
    let map_all = |nodes: &[Hir]| nodes.iter().map(|node| map_leaves(node, map_leaf)).collect();
    match hir.kind() {
        HirKind::Repetition(repetition) => {
            Hir::repetition(repetition.with(map_leaves(&repetition.sub, map_leaf)))
        }
        HirKind::Capture(capture) => {
            let is_word_group = capture.name.as_deref() == Some(WORD_GROUP_NAME);
            let index = if is_word_group { WORD_GROUP_INDEX } else { IGNORED_GROUP_INDEX };
            build_group(index, map_leaves(&capture.sub, map_leaf))
        }
        HirKind::Concat(items) => Hir::concat(map_all(items)),
        HirKind::Alternation(branches) => build_alternation(map_all(branches)),
        _ => map_leaf(hir),
    }
}

/// `Hir::alternation` factors out a prefix that all branches share, which can change the
/// preferred match: `a*ab|a*c?` is not `a*(?:ab|c?)`. Rewriting can make two prefixes equal, so a
/// group around one branch prevents the factoring.
fn build_alternation(mut branches: Vec<Hir>) -> Hir {
    if branches.iter().all(|branch| matches!(branch.kind(), HirKind::Concat(_)))
        && let Some(last_branch) = branches.pop()
    {
        branches.push(build_group(IGNORED_GROUP_INDEX, last_branch));
    }
    Hir::alternation(branches)
}

fn build_group(index: usize, content: Hir) -> Hir {
    Hir::capture(Capture { index: index as u32, name: None, sub: Box::new(content) })
}
