//! A Parquet schema as the structs, lists and maps that the same data has in JSON.

use parquet::basic::{ConvertedType, LogicalType, Repetition};
use parquet::schema::types::{SchemaDescriptor, Type};

/// Leaf columns are identified by their index in the file's schema.
pub enum SchemaNode {
    Leaf {
        column_index: usize,
    },
    Struct(Vec<StructField>),
    List(Box<SchemaNode>),
    Map {
        key_column_index: usize,
        value: Box<SchemaNode>,
    },
    /// A value of the JSON or VARIANT type, whose structure is not in the schema.
    SemiStructured,
}

pub struct StructField {
    pub name: String,
    pub node: SchemaNode,
}

impl SchemaNode {
    pub fn from_schema(schema: &SchemaDescriptor) -> SchemaNode {
        SchemaConverter { next_column_index: 0 }.convert_struct(schema.root_schema())
    }

    /// Whether the leaf column `index` is this node or one of its values.
    pub fn contains(&self, index: usize) -> bool {
        match self {
            SchemaNode::Leaf { column_index } => *column_index == index,
            SchemaNode::Struct(fields) => fields.iter().any(|field| field.node.contains(index)),
            SchemaNode::List(value) | SchemaNode::Map { value, .. } => value.contains(index),
            SchemaNode::SemiStructured => false,
        }
    }
}

struct SchemaConverter {
    next_column_index: usize,
}

impl SchemaConverter {
    /// A repeated field outside a LIST or MAP annotation is a list of its type.
    fn convert_field(&mut self, field: &Type) -> SchemaNode {
        let node = self.convert_type(field);
        if is_repeated(field) { SchemaNode::List(node.into()) } else { node }
    }

    /// Ignores the repetition of `field`.
    fn convert_type(&mut self, field: &Type) -> SchemaNode {
        let info = field.get_basic_info();
        if field.is_primitive() {
            let column_index = self.take_column_index();
            return match info.converted_type() {
                ConvertedType::JSON => SchemaNode::SemiStructured,
                _ => SchemaNode::Leaf { column_index },
            };
        }
        if let Some(LogicalType::Variant(_)) = info.logical_type_ref() {
            // Advances the column index past the group's leaves.
            self.convert_struct(field);
            return SchemaNode::SemiStructured;
        }
        match (info.converted_type(), field.get_fields()) {
            (ConvertedType::LIST, [repeated]) if is_repeated(repeated) => {
                SchemaNode::List(self.convert_list_element(field, repeated).into())
            }
            (ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE, [entry])
                if is_repeated(entry)
                    && entry.is_group()
                    && let [key, value] = entry.get_fields() =>
            {
                if key.is_primitive() && !is_repeated(key) {
                    let key_column_index = self.take_column_index();
                    SchemaNode::Map { key_column_index, value: self.convert_field(value).into() }
                } else {
                    SchemaNode::List(self.convert_struct(entry).into())
                }
            }
            _ => self.convert_struct(field),
        }
    }

    /// Follows the backward-compatibility rules in the format's LogicalTypes.md: in a legacy
    /// two-level list, the repeated field is itself the element.
    fn convert_list_element(&mut self, list: &Type, repeated: &Type) -> SchemaNode {
        let has_legacy_name =
            repeated.name() == "array" || repeated.name() == format!("{}_tuple", list.name());
        if repeated.is_group()
            && let [element] = repeated.get_fields()
            && !is_repeated(element)
            && !has_legacy_name
        {
            self.convert_type(element)
        } else {
            self.convert_type(repeated)
        }
    }

    fn convert_struct(&mut self, group: &Type) -> SchemaNode {
        let fields = group.get_fields().iter().map(|field| StructField {
            name: field.name().into(),
            node: self.convert_field(field),
        });
        SchemaNode::Struct(fields.collect())
    }

    fn take_column_index(&mut self) -> usize {
        self.next_column_index += 1;
        self.next_column_index - 1
    }
}

fn is_repeated(field: &Type) -> bool {
    let info = field.get_basic_info();
    info.has_repetition() && info.repetition() == Repetition::REPEATED
}
