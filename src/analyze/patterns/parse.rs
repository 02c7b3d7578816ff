//! From the text of a pattern to its high-level intermediate representation (HIR).

use anyhow::Result;
use regex_syntax::ast::{self, Ast, GroupKind};
use regex_syntax::hir::Hir;
use regex_syntax::hir::translate::TranslatorBuilder;

use super::smart_case::mentions_uppercase;

/// If a pattern has a group of this name, that group is counted instead of the whole match.
pub const WORD_GROUP_NAME: &str = "word";

pub struct ParsedPattern {
    pub hir: Hir,
    pub has_word_group: bool,
}

pub fn parse_pattern(pattern: &str, smart_case: bool) -> Result<ParsedPattern> {
    let ast = ast::parse::Parser::new().parse(pattern)?;
    let hir = TranslatorBuilder::new()
        // Tokens need not be UTF-8.
        .utf8(false)
        .case_insensitive(smart_case && !mentions_uppercase(pattern, &ast))
        .build()
        .translate(pattern, &ast)?;
    Ok(ParsedPattern { hir, has_word_group: has_word_group(&ast) })
}

/// Reads the AST, because the HIR omits a group that is repeated zero times.
fn has_word_group(ast: &Ast) -> bool {
    match ast {
        Ast::Group(group) => match &group.kind {
            GroupKind::CaptureName { name, .. } if name.name == WORD_GROUP_NAME => true,
            _ => has_word_group(&group.ast),
        },
        Ast::Repetition(repetition) => has_word_group(&repetition.ast),
        Ast::Alternation(alternation) => alternation.asts.iter().any(has_word_group),
        Ast::Concat(concat) => concat.asts.iter().any(has_word_group),
        _ => false,
    }
}
