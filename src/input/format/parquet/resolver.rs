//! Resolves a pointer to a leaf column of the schema.

use std::ops::Range;

use parquet::basic::{ConvertedType, LogicalType};
use parquet::schema::types::{ColumnDescriptor, SchemaDescriptor};

use super::schema::SchemaNode;
use super::value_decoder::is_renderable;
use crate::input::format::name_list::{MAX_LISTED_NAMES, join_names};
use crate::input::format::pointer::{Field, format_step};
use crate::runtime::printable::quote_excerpt;

/// What a pointer selects in a list or a map.
pub enum ElementSelector<'a> {
    Indexes(Range<usize>),
    Key(&'a str),
}

pub struct ResolvedPointer<'a> {
    pub column_index: usize,
    /// One for each list or map that encloses the column, outermost first.
    pub selectors: Vec<ElementSelector<'a>>,
}

pub enum ResolveError {
    Missing,
    /// Several fields of a struct have the name.
    Ambiguous,
    /// The pointer ends at a value of this type, which is not a leaf column.
    Nested(&'static str),
    /// The pointer ends at or continues into a JSON or VARIANT value.
    SemiStructured,
}

pub struct PointerResolver<'a> {
    pub schema: &'a SchemaDescriptor,
    pub root: &'a SchemaNode,
}

impl PointerResolver<'_> {
    pub fn resolve<'f>(&self, field: &'f Field) -> Result<ResolvedPointer<'f>, ResolveError> {
        let mut node = self.root;
        let mut selectors = Vec::new();
        for step in &field.steps {
            node = match node {
                SchemaNode::Struct(members) => {
                    let mut matches = members.iter().filter(|member| member.name == step.key);
                    let member = matches.next().ok_or(ResolveError::Missing)?;
                    if matches.next().is_some() {
                        return Err(ResolveError::Ambiguous);
                    }
                    &member.node
                }
                SchemaNode::List(element) if !step.indexes.is_empty() => {
                    selectors.push(ElementSelector::Indexes(step.indexes.clone()));
                    element
                }
                SchemaNode::Map { key_column_index, value }
                    if !step.is_wildcard() && self.is_valid_key(*key_column_index) =>
                {
                    selectors.push(ElementSelector::Key(&step.key));
                    value
                }
                SchemaNode::Leaf { column_index }
                    if has_null_type(&self.schema.column(*column_index)) =>
                {
                    break;
                }
                SchemaNode::SemiStructured => break,
                _ => return Err(ResolveError::Missing),
            };
        }
        match *node {
            SchemaNode::Leaf { column_index } => Ok(ResolvedPointer { column_index, selectors }),
            SchemaNode::Struct(_) => Err(ResolveError::Nested("a struct")),
            SchemaNode::List(_) => Err(ResolveError::Nested("a list")),
            SchemaNode::Map { .. } => Err(ResolveError::Nested("a map")),
            SchemaNode::SemiStructured => Err(ResolveError::SemiStructured),
        }
    }

    /// Formats the pointers to the columns that pass `is_usable`, for an error message. `KEY` stands
    /// for a map key. With `includes_lists` false, the columns in lists are omitted.
    pub fn format_pointers(
        &self,
        is_usable: fn(&ColumnDescriptor) -> bool,
        includes_lists: bool,
    ) -> String {
        let mut pointers = Vec::new();
        let mut stack = vec![(self.root, String::new())];
        while pointers.len() <= MAX_LISTED_NAMES
            && let Some((node, pointer)) = stack.pop()
        {
            match node {
                SchemaNode::Leaf { column_index }
                    if is_usable(&self.schema.column(*column_index)) =>
                {
                    // A top-level column is shown by its name.
                    let name = pointer.strip_prefix('/').filter(|name| !name.contains(['/', '~']));
                    pointers.push(quote_excerpt(name.unwrap_or(&pointer).as_bytes()));
                }
                SchemaNode::Struct(members) => {
                    for member in members.iter().rev() {
                        stack.push((&member.node, pointer.clone() + &format_step(&member.name)));
                    }
                }
                SchemaNode::List(element) if includes_lists => {
                    stack.push((element, pointer + "/*"))
                }
                SchemaNode::Map { key_column_index, value }
                    if self.is_valid_key(*key_column_index) =>
                {
                    stack.push((value, pointer + "/KEY"));
                }
                _ => {}
            }
        }
        join_names(pointers)
    }

    fn is_valid_key(&self, column_index: usize) -> bool {
        is_renderable(&self.schema.column(column_index))
    }
}

/// A writer that infers types gives this type to a column that has only nulls in one shard.
pub fn has_null_type(column: &ColumnDescriptor) -> bool {
    column.logical_type_ref() == Some(&LogicalType::Unknown)
}

pub fn format_column_type(column: &ColumnDescriptor) -> String {
    match (column.converted_type(), column.logical_type_ref()) {
        (ConvertedType::NONE, Some(LogicalType::Timestamp(_))) => "TIMESTAMP_NANOS".into(),
        (ConvertedType::NONE, Some(LogicalType::Time(_))) => "TIME_NANOS".into(),
        (ConvertedType::NONE, Some(LogicalType::Uuid)) => "UUID".into(),
        (ConvertedType::NONE, Some(LogicalType::Geometry(_))) => "GEOMETRY".into(),
        (ConvertedType::NONE, Some(LogicalType::Geography(_))) => "GEOGRAPHY".into(),
        (ConvertedType::NONE, _) => column.physical_type().to_string(),
        (converted_type, _) => converted_type.to_string(),
    }
}
