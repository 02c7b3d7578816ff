//! The built-in stop lists, by language name. `build.rs` generates them.

use anyhow::{Result, bail};

use super::Language;
use super::language::{LANGUAGE_NAMES, resolve_language_code};

struct GeneratedList {
    language_code: &'static str,
    /// The TAB-separated entries, or the reason why the list was withdrawn.
    entries: Result<&'static str, &'static str>,
}

const GENERATED_LISTS: &[GeneratedList] = &include!(concat!(env!("OUT_DIR"), "/stop_lists.rs"));

#[derive(Clone, Copy)]
pub struct BuiltInStopList {
    entries: &'static str,
    language: Language,
}

impl BuiltInStopList {
    /// `name` is a language's English name, code or tag.
    pub fn from_name(name: &str) -> Result<BuiltInStopList> {
        match find_entries(name) {
            Some(Ok(entries)) => {
                Ok(BuiltInStopList { entries, language: Language::from_name(name) })
            }
            Some(Err(reason)) => {
                bail!(
                    "that built-in stop list was withdrawn, because {reason}; pass a file to --stop-words instead"
                )
            }
            None => bail!(
                "the lists are: {}; for another language, pass a file to --stop-words",
                list_available_names().join(", ")
            ),
        }
    }

    pub(super) fn iter_entries(self) -> impl Iterator<Item = &'static str> {
        self.entries.split('\t').chain(self.language.iter_elided_forms())
    }
}

fn find_entries(name: &str) -> Option<Result<&'static str, &'static str>> {
    let code = resolve_language_code(name);
    GENERATED_LISTS.iter().find(|list| list.language_code == code).map(|list| list.entries)
}

/// Returns the code and name of each language that has a list, as in `en english`.
fn list_available_names() -> Vec<&'static str> {
    let has_list =
        |names: &&str| matches!(names.split(' ').next().and_then(find_entries), Some(Ok(_)));
    LANGUAGE_NAMES.split(", ").filter(has_list).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_generated_list_has_a_language_name() {
        let names = LANGUAGE_NAMES.split(", ").filter_map(|names| names.split(' ').next_back());
        let mut codes: Vec<_> = names.map(resolve_language_code).collect();
        codes.sort();
        assert_eq!(codes, Vec::from_iter(GENERATED_LISTS.iter().map(|list| list.language_code)));
    }
}
