//! The path to a field of a record: a top-level name, or a JSON Pointer (RFC 6901) with `*` wildcards.

use std::ops::Range;

use anyhow::{Result, ensure};

/// A parsed value of `--json-field`, `--parquet-column` or `--group-by`.
#[derive(Clone, Debug)]
pub struct Field {
    /// The option's value, for messages.
    pub argument: String,
    /// Never empty.
    pub steps: Vec<Step>,
}

/// One reference token of a pointer.
#[derive(Clone, Debug)]
pub struct Step {
    /// The key that it selects in an object, with `~0` and `~1` unescaped.
    pub key: String,
    /// The indexes that it selects in an array: all for `*`, one for a number, otherwise none.
    pub indexes: Range<usize>,
}

impl Field {
    /// Parses `argument` as a pointer if it starts with `/`, and otherwise as one literal key.
    pub fn parse(argument: &str) -> Result<Field> {
        let steps = match argument.strip_prefix('/') {
            Some(pointer) => pointer.split('/').map(Step::parse).collect::<Result<_>>()?,
            None => vec![Step { key: argument.into(), indexes: 0..0 }],
        };
        Ok(Field { argument: argument.into(), steps })
    }

    pub fn has_wildcard(&self) -> bool {
        self.steps.iter().any(Step::is_wildcard)
    }
}

impl Step {
    fn parse(token: &str) -> Result<Step> {
        let has_valid_escapes = token.split('~').skip(1).all(|rest| rest.starts_with(['0', '1']));
        ensure!(has_valid_escapes, "in a JSON Pointer, write ~ as ~0");
        let indexes = match token.parse::<u32>() {
            Ok(index) if index.to_string() == token => index as usize..index as usize + 1,
            _ if token == "*" => 0..usize::MAX,
            _ => 0..0,
        };
        Ok(Step { key: token.replace("~1", "/").replace("~0", "~"), indexes })
    }

    pub fn is_wildcard(&self) -> bool {
        self.indexes.end == usize::MAX
    }
}

/// Returns `/key`, escaped as a reference token.
pub fn format_step(key: &str) -> String {
    format!("/{}", key.replace('~', "~0").replace('/', "~1"))
}
