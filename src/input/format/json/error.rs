//! The errors in one JSON record, and their messages.

use jiter::{JiterErrorType, JsonErrorType};

use super::hints;
use super::projection::JsonProjection;
use super::repair::MAX_DIGITS;
use super::unescape::StringError;
use crate::input::format::pointer::format_step;
use crate::runtime::printable::quote_excerpt;

/// A malformed record. The message is formatted later, since a repair may follow.
pub enum RecordError {
    NotAnObject,
    Syntax { offset: usize, error_type: JiterErrorType },
    String(StringError),
}

impl RecordError {
    pub fn format_message(self, record: &[u8]) -> String {
        match self {
            RecordError::NotAnObject => {
                let is_array = record.trim_ascii_start().starts_with(b"[");
                let hint = if is_array { " (jq -c '.[]' converts an array)" } else { "" };
                format!("not a JSON object, so not JSON Lines{hint}: {}", quote_excerpt(record))
            }
            RecordError::Syntax {
                error_type: JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded),
                ..
            } => "JSON is nested more than 200 levels deep".into(),
            RecordError::Syntax { offset, error_type } => {
                format_syntax_error(record, offset, &error_type.to_string())
            }
            RecordError::String(error) => format_syntax_error(record, error.offset, error.reason),
        }
    }
}

fn format_syntax_error(record: &[u8], offset: usize, reason: &str) -> String {
    let mut message = format!("malformed JSON at byte {}: {reason}", offset + 1);
    if offset < record.len() {
        message += &format!(": {}", quote_excerpt(&record[offset..]));
    }
    if record.trim_ascii() == b"{" {
        message += " (jq -c . writes each record on one line)";
    }
    message
}

/// A value of a well-formed record whose type does not fit a field.
pub struct TypeMismatch {
    pub kind: MismatchKind,
    pub field_index: usize,
    /// The number of the field's steps that lead to the value.
    pub depth: usize,
    /// The value's offset in the record.
    pub offset: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum MismatchKind {
    TextIsNotString,
    /// A pointer with `*` cannot descend into the value, which is or contains a string.
    OmittedString,
    GroupIsNotScalar,
    GroupNumberTooLong,
}

impl TypeMismatch {
    pub fn format_message(&self, projection: &JsonProjection, record: &[u8]) -> String {
        let field = &projection.fields[self.field_index];
        let option = format!(
            "{} {}",
            projection.get_option_name(self.field_index),
            quote_excerpt(field.argument.as_bytes())
        );
        let value = &record[self.offset..];
        let value_type = match value[0] {
            b'{' => "an object",
            b'[' => "an array",
            b'"' => "a string",
            b't' | b'f' => "a boolean",
            _ => "a number",
        };
        let path: String =
            field.steps[..self.depth].iter().map(|step| format_step(&step.key)).collect();
        match self.kind {
            MismatchKind::TextIsNotString => {
                // The field itself is still needed if `*` also leads it to strings.
                let verb = if field.has_wildcard() { "add" } else { "use" };
                let hint = hints::suggest_string_fields(verb, &path, value);
                format!("{option} is {value_type}, not a string{hint}")
            }
            MismatchKind::OmittedString => format!(
                "{option} would omit text, because {} is {value_type}{}",
                quote_excerpt(path.as_bytes()),
                hints::suggest_string_fields("add", &path, value)
            ),
            MismatchKind::GroupIsNotScalar => {
                format!("{option} is {value_type}, not a string, a number or a boolean")
            }
            MismatchKind::GroupNumberTooLong => {
                format!("{option} is a number of {MAX_DIGITS} or more digits, which is too long")
            }
        }
    }
}
