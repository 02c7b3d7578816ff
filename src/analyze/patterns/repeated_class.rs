//! Recognizes a pattern such as `[a-z]+`, whose ASCII matches the SIMD scan finds without a regex.

use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

/// The class of a pattern `class+`, without the separators.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RepeatedClass {
    pub ascii_members: [bool; 128],
    pub has_non_ascii_members: bool,
}

impl RepeatedClass {
    /// Returns `None` unless `hir` is one greedy `class+`. Groups may enclose all of it.
    pub(super) fn from_hir(hir: &Hir) -> Option<Self> {
        let repeated = match hir.kind() {
            HirKind::Capture(capture) => return RepeatedClass::from_hir(&capture.sub),
            HirKind::Repetition(Repetition { min: 1, max: None, greedy: true, sub }) => sub,
            _ => return None,
        };
        let mut class = RepeatedClass { ascii_members: [false; 128], has_non_ascii_members: false };
        match repeated.kind() {
            HirKind::Class(Class::Unicode(members)) => {
                for range in members.iter() {
                    class.insert_range(range.start() as usize, range.end() as usize);
                }
            }
            HirKind::Class(Class::Bytes(members)) => {
                for range in members.iter() {
                    class.insert_range(range.start().into(), range.end().into());
                }
            }
            // The HIR of a class with one member is a literal.
            HirKind::Literal(literal) if let [member] = *literal.0 => {
                class.insert_range(member.into(), member.into());
            }
            _ => return None,
        }
        Some(class)
    }

    fn insert_range(&mut self, first: usize, last: usize) {
        for is_member in self.ascii_members.iter_mut().take(last + 1).skip(first) {
            *is_member = true;
        }
        self.has_non_ascii_members |= last >= self.ascii_members.len();
    }
}
