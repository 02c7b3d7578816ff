//! Smart case, as in ripgrep: a pattern is case-sensitive only if it mentions uppercase.

use regex_syntax::ast::{self, Ast, ClassAsciiKind, ClassSetItem, Visitor};
use regex_syntax::hir::translate::Translator;
use regex_syntax::hir::{Class, HirKind};

/// Whether `pattern` has an uppercase literal, or names an uppercase class such as `\p{Lu}`.
/// Case folding would add the lowercase letters to such a class.
pub fn mentions_uppercase(pattern: &str, ast: &Ast) -> bool {
    ast::visit(ast, UppercaseFinder { pattern }).is_err()
}

struct UppercaseFinder<'a> {
    pattern: &'a str,
}

/// Ends the traversal at the first mention of uppercase.
struct UppercaseFound;

impl Visitor for UppercaseFinder<'_> {
    type Output = ();
    type Err = UppercaseFound;

    fn finish(self) -> Result<(), UppercaseFound> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<(), UppercaseFound> {
        let is_found = match ast {
            Ast::Literal(literal) => has_lowercase_form(literal.c),
            Ast::ClassUnicode(class) => self.is_uppercase_class(class),
            _ => false,
        };
        if is_found { Err(UppercaseFound) } else { Ok(()) }
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), UppercaseFound> {
        let is_found = match item {
            ClassSetItem::Literal(literal) => has_lowercase_form(literal.c),
            ClassSetItem::Range(range) => {
                has_lowercase_form(range.start.c) || has_lowercase_form(range.end.c)
            }
            ClassSetItem::Ascii(class) => class.kind == ClassAsciiKind::Upper,
            ClassSetItem::Unicode(class) => self.is_uppercase_class(class),
            _ => false,
        };
        if is_found { Err(UppercaseFound) } else { Ok(()) }
    }
}

impl UppercaseFinder<'_> {
    /// Whether the property, without its negation, has uppercase letters and no lowercase ones.
    fn is_uppercase_class(&self, class: &ast::ClassUnicode) -> bool {
        let mut property = class.clone();
        property.negated ^= class.is_negated();
        // An unknown property is reported when the whole pattern is translated.
        let Ok(hir) = Translator::new().translate(self.pattern, &Ast::class_unicode(property))
        else {
            return false;
        };
        let HirKind::Class(Class::Unicode(members)) = hir.kind() else {
            return false;
        };
        let mut has_uppercase = false;
        for member in members.iter().flat_map(|range| range.start()..=range.end()) {
            if member.is_lowercase() {
                return false;
            }
            has_uppercase |= has_lowercase_form(member);
        }
        has_uppercase
    }
}

/// True for uppercase and titlecase letters.
fn has_lowercase_form(character: char) -> bool {
    !character.to_lowercase().eq([character])
}
