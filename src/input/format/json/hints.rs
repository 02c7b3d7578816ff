//! Suggestions for error messages, derived from a well-formed record. The record is parsed as a
//! stream, so memory does not depend on its size.

use std::collections::HashSet;

use jiter::{Jiter, JiterError, Peek};

use super::create_parser;
use super::projection::JsonProjection;
use crate::input::discover::quote_for_shell;
use crate::input::format::name_list::{MAX_LISTED_NAMES, join_names};
use crate::input::format::pointer::format_step;
use crate::runtime::printable::quote_excerpt;

/// Limits on the pointers that are collected from one value.
const MAX_POINTER_COUNT: usize = 1000;
const MAX_POINTER_BYTES: usize = 300;

/// Returns `option` with the argument `pointer`, as it is typed in a shell.
pub fn format_option(option: &str, pointer: &str) -> String {
    format!("{option} {}", quote_for_shell(pointer.as_bytes()))
}

/// Lists the top-level keys of `record`.
pub fn list_keys(record: &[u8]) -> String {
    let mut parser = create_parser(record);
    let mut keys = Vec::new();
    let mut next_key = parser.next_object();
    while let Ok(Some(key)) = next_key
        && keys.len() <= MAX_LISTED_NAMES
    {
        keys.push(quote_excerpt(key.as_bytes()));
        next_key = parser.next_skip().and_then(|()| parser.next_key());
    }
    join_names(keys)
}

/// Whether the value at the start of `json` is or contains a string.
pub fn contains_string(json: &[u8]) -> bool {
    PointerCollector::collect(String::new(), json).has_string
}

/// Returns a clause with the options that select the strings of the value at the start of `json`,
/// whose pointer is `path`. The clause is empty if there are none.
pub fn suggest_string_fields(verb: &str, path: &str, json: &[u8]) -> String {
    let options: Vec<_> = PointerCollector::collect(path.into(), json)
        .leaves
        .iter()
        .filter(|leaf| leaf.is_string)
        .take(MAX_LISTED_NAMES)
        .map(|leaf| format_option("--json-field", &leaf.pointer))
        .collect();
    match options.len() {
        0 => String::new(),
        1 => format!("; {verb}: {}", options[0]),
        _ => format!("; {verb} one or more of: {}", options.join(" ")),
    }
}

/// For each field, returns the pointer that was probably meant if `record` is typical.
pub fn suggest_corrections(projection: &JsonProjection, record: &[u8]) -> Vec<Option<String>> {
    let leaves = PointerCollector::collect(String::new(), record).leaves;
    let mut corrections = Vec::new();
    for (index, field) in projection.fields.iter().enumerate() {
        let is_group = projection.group_field == 1 << index;
        let correction = correct_path(&field.argument, &leaves, is_group);
        corrections.push(correction.filter(|pointer| *pointer != field.argument));
    }
    corrections
}

/// Interprets `argument` in the path syntax of jq, JSONPath or SQL, such as `messages[0].content`.
/// It may omit wildcards and leading keys, and differ in case.
fn correct_path(argument: &str, leaves: &[Leaf], is_group: bool) -> Option<String> {
    let tokens = split_path(argument);
    let keys = select_keys(&tokens);
    let has_index = tokens.iter().any(|token| is_index(token));
    let literal_pointer: String = tokens.iter().map(|token| format_step(token)).collect();

    let matching_leaf = leaves
        .iter()
        .filter(|leaf| if is_group { !leaf.pointer.contains("/*") } else { leaf.is_string })
        .filter(|leaf| !keys.is_empty() && select_keys(&split_path(&leaf.pointer)).ends_with(&keys))
        .min_by_key(|leaf| leaf.pointer.matches('/').count());
    if let Some(leaf) = matching_leaf.filter(|_| !has_index) {
        return Some(leaf.pointer.clone());
    }
    // A later record may have the nested field that this record lacks.
    let first_token = tokens.first()?;
    let has_first_key =
        leaves.iter().any(|leaf| split_path(&leaf.pointer).first() == Some(first_token));
    let is_foreign_syntax = !argument.starts_with('/') && tokens.len() > 1;
    (has_first_key && is_foreign_syntax).then_some(literal_pointer)
}

fn split_path(path: &str) -> Vec<&str> {
    let path = path.strip_prefix("$.").unwrap_or(path);
    path.split(['.', '/', '[', ']']).filter(|token| !token.is_empty()).collect()
}

/// Returns the tokens that are not array subscripts, in lowercase.
fn select_keys(tokens: &[&str]) -> Vec<String> {
    let keys = tokens.iter().filter(|token| **token != "*" && !is_index(token));
    keys.map(|key| key.to_lowercase()).collect()
}

fn is_index(token: &str) -> bool {
    token.bytes().all(|byte| byte.is_ascii_digit())
}

/// A scalar value's pointer, with `*` for every array index.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Leaf {
    pointer: String,
    is_string: bool,
}

#[derive(Default)]
struct PointerCollector {
    /// The pointer of the value that is being visited.
    pointer: String,
    /// Distinct, in the order of first occurrence.
    leaves: Vec<Leaf>,
    leaf_set: HashSet<Leaf>,
    has_string: bool,
}

impl PointerCollector {
    fn collect(pointer: String, json: &[u8]) -> Self {
        let mut collector = PointerCollector { pointer, ..PointerCollector::default() };
        let mut parser = create_parser(json);
        // The parser rejects a lone surrogate, which then only shortens the list of suggestions.
        _ = parser.peek().and_then(|peek| collector.visit_value(&mut parser, peek));
        collector
    }

    fn visit_value(&mut self, parser: &mut Jiter, peek: Peek) -> Result<(), JiterError> {
        let parent_length = self.pointer.len();
        match peek {
            Peek::Array => {
                self.pointer.push_str("/*");
                let mut next_element = parser.known_array()?;
                while let Some(peek) = next_element {
                    self.visit_value(parser, peek)?;
                    next_element = parser.array_step()?;
                }
                self.pointer.truncate(parent_length);
            }
            Peek::Object => {
                let mut next_key = parser.known_object()?;
                while let Some(key) = next_key {
                    self.pointer += &format_step(&key[..key.ceil_char_boundary(MAX_POINTER_BYTES)]);
                    let peek = parser.peek()?;
                    self.visit_value(parser, peek)?;
                    self.pointer.truncate(parent_length);
                    next_key = parser.next_key()?;
                }
            }
            _ => {
                self.add_leaf(peek == Peek::String);
                parser.known_skip(peek)?;
            }
        }
        Ok(())
    }

    fn add_leaf(&mut self, is_string: bool) {
        self.has_string |= is_string;
        if self.leaves.len() < MAX_POINTER_COUNT && self.pointer.len() <= MAX_POINTER_BYTES {
            let leaf = Leaf { pointer: self.pointer.clone(), is_string };
            if !self.leaf_set.contains(&leaf) {
                self.leaves.push(leaf.clone());
                self.leaf_set.insert(leaf);
            }
        }
    }
}
