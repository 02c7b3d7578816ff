//! The leaf columns that `--parquet-column` and `--group-by` select, and the plan for assembling
//! records from them.

use std::ops::Range;
use std::sync::Arc;

use anyhow::{Result, bail};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};

use super::fields::SelectedField;
use super::request::ReadRequest;
use super::resolver::{
    ElementSelector, PointerResolver, ResolveError, ResolvedPointer, format_column_type,
    has_null_type,
};
use super::schema::SchemaNode;
use super::value_decoder::{is_renderable, is_string};

pub struct Projection {
    /// The leaf columns to read, in schema order. A cursor index is an index into this.
    pub columns: Vec<ProjectedColumn>,
    pub plan: Vec<PlanNode>,
    pub is_grouped: bool,
}

pub struct ProjectedColumn {
    /// Its index in the file's schema.
    pub index: usize,
    pub descriptor: ColumnDescPtr,
}

/// A struct has no node: its fields are consecutive nodes.
pub enum PlanNode {
    Leaf(LeafNode),
    Repeated(RepeatedNode),
}

pub struct LeafNode {
    pub cursor_index: usize,
    /// A value is counted if any of these matches.
    pub text_patterns: Vec<ElementPattern>,
    /// The value that this matches is the group of its record.
    pub group_pattern: Option<ElementPattern>,
}

/// A list or a map.
pub struct RepeatedNode {
    /// The cursor whose repetition levels delimit the elements. For a map, it reads the keys.
    pub first_cursor_index: usize,
    /// The keys that pointers select in a map. Empty for a list.
    pub selected_keys: Vec<String>,
    pub children: Vec<PlanNode>,
}

/// The element indexes that a pointer selects in each enclosing list or map, outermost first.
#[derive(Clone)]
pub struct ElementPattern {
    indexes: Vec<Range<usize>>,
    field: Arc<SelectedField>,
}

impl ElementPattern {
    /// A match also marks the pattern's field as present.
    #[inline]
    pub fn match_path(&self, element_path: &[usize]) -> bool {
        let is_match =
            std::iter::zip(&self.indexes, element_path).all(|(range, index)| range.contains(index));
        if is_match {
            self.field.mark_present();
        }
        is_match
    }
}

impl Projection {
    pub fn new(schema: &SchemaDescriptor, request: &ReadRequest) -> Result<Self> {
        let root = SchemaNode::from_schema(schema);
        let selector =
            ColumnSelector { resolver: PointerResolver { schema, root: &root }, request };
        let mut selections = selector.select_text_columns(&request.fields.text_fields)?;
        if let Some(field) = &request.fields.group_field {
            selections.push(selector.select_group_column(field)?);
        }
        let mut builder = PlanBuilder { schema, selections, columns: Vec::new() };
        let mut plan = Vec::new();
        builder.add_nodes(&root, &mut plan);
        Ok(Projection {
            columns: builder.columns,
            plan,
            is_grouped: request.fields.group_field.is_some(),
        })
    }
}

struct Selection<'a> {
    pointer: ResolvedPointer<'a>,
    is_group: bool,
    /// Built from `pointer.selectors` as the plan builder descends the schema.
    pattern: ElementPattern,
}

impl<'a> Selection<'a> {
    fn new(field: &Arc<SelectedField>, pointer: ResolvedPointer<'a>, is_group: bool) -> Self {
        let pattern = ElementPattern { indexes: Vec::new(), field: field.clone() };
        Selection { pointer, is_group, pattern }
    }
}

/// Checks that pointers select columns of usable types.
struct ColumnSelector<'a> {
    resolver: PointerResolver<'a>,
    request: &'a ReadRequest,
}

impl ColumnSelector<'_> {
    fn select_text_columns<'f>(
        &self,
        fields: &'f [Arc<SelectedField>],
    ) -> Result<Vec<Selection<'f>>> {
        let mut selections = Vec::new();
        for field in fields {
            let problem = match self.resolver.resolve(&field.pointer) {
                Ok(pointer) => {
                    let column = self.resolver.schema.column(pointer.column_index);
                    if is_string(&column) || has_null_type(&column) {
                        selections.push(Selection::new(field, pointer, false));
                        continue;
                    }
                    format!("has type {}, expected strings", format_column_type(&column))
                }
                Err(ResolveError::Missing | ResolveError::Nested(_))
                    if self.has_resolved_alternative(field, fields) =>
                {
                    field.mark_present();
                    continue;
                }
                Err(error) => self.describe_error(field, error)?,
            };
            bail!(
                "{} {problem}; the string columns are: {}",
                field.format_option(),
                self.resolver.format_pointers(is_string, true)
            );
        }
        Ok(selections)
    }

    /// Whether another pointer that resolves extends `field`, or is a prefix of it. Chat messages can
    /// be strings in one shard and lists of parts in another, with a pointer for each form.
    fn has_resolved_alternative(
        &self,
        field: &SelectedField,
        fields: &[Arc<SelectedField>],
    ) -> bool {
        fields.iter().any(|other| {
            std::iter::zip(&field.pointer.steps, &other.pointer.steps)
                .all(|(left, right)| left.key == right.key)
                && self.resolver.resolve(&other.pointer).is_ok()
        })
    }

    fn select_group_column<'f>(&self, field: &'f Arc<SelectedField>) -> Result<Selection<'f>> {
        let problem = match self.resolver.resolve(&field.pointer) {
            _ if field.pointer.has_wildcard() => "selects several values of a record".into(),
            Ok(pointer) => {
                let column = self.resolver.schema.column(pointer.column_index);
                if is_renderable(&column) {
                    return Ok(Selection::new(field, pointer, true));
                }
                format!("has the unsupported type {}", format_column_type(&column))
            }
            Err(error) => self.describe_error(field, error)?,
        };
        bail!(
            "{} {problem}; the columns that can be grouped by are: {}",
            field.format_option(),
            self.resolver.format_pointers(is_renderable, false)
        )
    }

    /// Returns the problem if another pointer is the hint, and otherwise the complete error.
    fn describe_error(&self, field: &SelectedField, error: ResolveError) -> Result<String> {
        let option = field.format_option();
        match error {
            ResolveError::Missing => Ok("matches no column".into()),
            ResolveError::Nested(type_name) => Ok(format!("is {type_name}")),
            ResolveError::Ambiguous => {
                bail!("{option} matches several columns; write the file with unique names")
            }
            ResolveError::SemiStructured => bail!(
                "{option} is in a JSON or VARIANT column, which is unsupported; \
                 to convert it with DuckDB, run: {}",
                self.request.format_duckdb_command()
            ),
        }
    }
}

/// Prunes the schema to the selected columns.
struct PlanBuilder<'a> {
    schema: &'a SchemaDescriptor,
    selections: Vec<Selection<'a>>,
    columns: Vec<ProjectedColumn>,
}

impl PlanBuilder<'_> {
    fn add_nodes(&mut self, node: &SchemaNode, plan: &mut Vec<PlanNode>) {
        if !self.selections.iter().any(|selection| node.contains(selection.pointer.column_index)) {
            return;
        }
        match node {
            SchemaNode::Leaf { column_index } => {
                plan.push(PlanNode::Leaf(self.create_leaf(*column_index)));
            }
            SchemaNode::Struct(members) => {
                for member in members {
                    self.add_nodes(&member.node, plan);
                }
            }
            SchemaNode::List(element) => {
                plan.push(PlanNode::Repeated(self.create_repeated(element, None)));
            }
            SchemaNode::Map { key_column_index, value } => {
                plan.push(PlanNode::Repeated(self.create_repeated(value, Some(*key_column_index))));
            }
            SchemaNode::SemiStructured => {}
        }
    }

    fn create_leaf(&mut self, column_index: usize) -> LeafNode {
        let cursor_index = self.add_column(column_index);
        let mut leaf = LeafNode { cursor_index, text_patterns: Vec::new(), group_pattern: None };
        for selection in &self.selections {
            if selection.pointer.column_index != column_index {
                continue;
            }
            if selection.is_group {
                leaf.group_pattern = Some(selection.pattern.clone());
            } else {
                leaf.text_patterns.push(selection.pattern.clone());
            }
        }
        leaf
    }

    fn create_repeated(
        &mut self,
        element: &SchemaNode,
        key_column_index: Option<usize>,
    ) -> RepeatedNode {
        let mut selected_keys: Vec<String> = Vec::new();
        for Selection { pointer, pattern, .. } in &mut self.selections {
            if !element.contains(pointer.column_index) {
                continue;
            }
            let indexes = match &pointer.selectors[pattern.indexes.len()] {
                ElementSelector::Indexes(indexes) => indexes.clone(),
                ElementSelector::Key(key) => {
                    let known_index = selected_keys.iter().position(|selected| selected == key);
                    let index = known_index.unwrap_or(selected_keys.len());
                    if known_index.is_none() {
                        selected_keys.push(key.to_string());
                    }
                    index..index + 1
                }
            };
            pattern.indexes.push(indexes);
        }
        let first_cursor_index = self.columns.len();
        if let Some(index) = key_column_index {
            self.add_column(index);
        }
        let mut children = Vec::new();
        self.add_nodes(element, &mut children);
        RepeatedNode { first_cursor_index, selected_keys, children }
    }

    /// Returns the column's cursor index.
    fn add_column(&mut self, index: usize) -> usize {
        self.columns.push(ProjectedColumn { index, descriptor: self.schema.column(index) });
        self.columns.len() - 1
    }
}
