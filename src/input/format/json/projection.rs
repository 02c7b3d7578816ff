//! The fields that a job reads from each JSON record.

use anyhow::{Context, Result, ensure};

use crate::input::format::pointer::Field;
use crate::runtime::printable::quote_excerpt;

/// A set of indexes into [`JsonProjection::fields`], with one bit for each.
pub type FieldSet = u64;

pub const MAX_FIELDS: usize = FieldSet::BITS as usize;

pub struct JsonProjection {
    /// The text fields, followed by the group field if there is one.
    pub(super) fields: Vec<Field>,
    pub(super) text_fields: FieldSet,
    /// Empty without `--group-by`.
    pub(super) group_field: FieldSet,
    /// The fields whose pointer has a `*`.
    pub(super) wildcard_fields: FieldSet,
}

impl JsonProjection {
    pub fn new(text_fields: &[Field], group_argument: Option<&str>) -> Result<Self> {
        let mut fields = text_fields.to_vec();
        if let Some(argument) = group_argument {
            let option = format!("--group-by {}", quote_excerpt(argument.as_bytes()));
            let field = Field::parse(argument).with_context(|| option.clone())?;
            ensure!(!field.has_wildcard(), "{option}: a record has one group, so * is not allowed");
            fields.push(field);
        }
        ensure!(
            fields.len() <= MAX_FIELDS,
            "--json-field and --group-by select {} fields, and the limit is {MAX_FIELDS}",
            fields.len()
        );
        let mut projection = JsonProjection {
            text_fields: (0..text_fields.len()).map(|index| 1 << index).sum(),
            group_field: (text_fields.len()..fields.len()).map(|index| 1 << index).sum(),
            wildcard_fields: 0,
            fields,
        };
        projection.wildcard_fields =
            projection.filter_fields(projection.get_all_fields(), Field::has_wildcard);
        Ok(projection)
    }

    pub fn has_wildcard(&self) -> bool {
        self.wildcard_fields != 0
    }

    pub(super) fn get_all_fields(&self) -> FieldSet {
        self.text_fields | self.group_field
    }

    /// Returns the members of `set` that satisfy `predicate`.
    #[inline(always)]
    pub(super) fn filter_fields(
        &self,
        set: FieldSet,
        predicate: impl Fn(&Field) -> bool,
    ) -> FieldSet {
        let mut result = 0;
        let mut remaining = set;
        while remaining != 0 {
            let index = remaining.trailing_zeros();
            result |= FieldSet::from(predicate(&self.fields[index as usize])) << index;
            remaining &= remaining - 1;
        }
        result
    }

    /// Returns the option that selects `fields[index]`.
    pub(super) fn get_option_name(&self, index: usize) -> &'static str {
        if self.group_field == 1 << index { "--group-by" } else { "--json-field" }
    }
}
