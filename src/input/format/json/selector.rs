//! Finds the selected fields in one record. jiter parses everything except the selected strings.

use jiter::{Jiter, JiterError, Peek};

use super::coverage::FieldPresence;
use super::error::{MismatchKind, RecordError, TypeMismatch};
use super::projection::{FieldSet, JsonProjection, MAX_FIELDS};
use super::repair::MAX_DIGITS;
use super::text_writer::TextWriter;
use super::{JsonDecoder, create_parser, hints};
use crate::input::format::batch::BatchBuilder;
use crate::input::format::pointer::Step;

#[derive(Clone, Copy, PartialEq)]
pub enum DuplicateKeys {
    /// Selects every member, and sets [`Selection::has_duplicate_keys`].
    Detect,
    /// Parses each object on a field's path twice, to select only the last member with each key.
    KeepLast,
}

#[derive(Default)]
pub struct Selection {
    pub presence: FieldPresence,
    /// The text fields that had a string, or whose value an alternative field had.
    pub fields_with_text: FieldSet,
    /// The first in the record. It is reported only if the whole record is well formed.
    pub mismatch: Option<TypeMismatch>,
    pub has_duplicate_keys: bool,
}

/// Validates `record`, adds its selected strings to `batch` in order, and sets the decoder's
/// `group_value`.
pub fn select_fields(
    decoder: &mut JsonDecoder,
    record: &[u8],
    batch: &mut BatchBuilder,
    duplicate_keys: DuplicateKeys,
) -> Result<Selection, RecordError> {
    let projection = decoder.projection;
    decoder.group_value.clear();
    let mut parser = create_parser(record);
    let has_top_level_index =
        || projection.fields.iter().any(|field| !field.steps[0].indexes.is_empty());
    let peek = match parser.peek() {
        Ok(Peek::Object) => Peek::Object,
        Ok(Peek::Array) if has_top_level_index() => Peek::Array,
        _ => return Err(RecordError::NotAnObject),
    };
    let mut selector = Selector {
        projection,
        record,
        parser,
        parser_start: 0,
        duplicate_keys,
        text_writer: &mut decoder.text_writer,
        group_value: &mut decoder.group_value,
        batch,
        selection: Selection::default(),
    };
    selector.visit_value(peek, 0, projection.get_all_fields())?;
    let parser_start = selector.parser_start;
    selector.parser.finish().map_err(|error| convert_error(error, parser_start))?;
    Ok(selector.selection)
}

struct Selector<'a> {
    projection: &'a JsonProjection,
    record: &'a [u8],
    parser: Jiter<'a>,
    /// The offset in `record` of the parser's input.
    parser_start: usize,
    duplicate_keys: DuplicateKeys,
    text_writer: &'a mut TextWriter,
    group_value: &'a mut Vec<u8>,
    batch: &'a mut BatchBuilder,
    selection: Selection,
}

/// A value that the first `depth` steps of some fields lead to.
#[derive(Clone, Copy)]
struct Value {
    peek: Peek,
    offset: usize,
    depth: usize,
    /// The fields whose path ends here.
    ending_fields: FieldSet,
    /// The fields whose path has further steps.
    continuing_fields: FieldSet,
}

impl<'a> Selector<'a> {
    /// Parses the next value, which the first `depth` steps of each of `fields` lead to.
    #[inline(always)]
    fn visit_value(
        &mut self,
        peek: Peek,
        depth: usize,
        fields: FieldSet,
    ) -> Result<(), RecordError> {
        if fields == 0 {
            return self.run_parser(|parser| parser.known_skip(peek));
        }
        self.visit_selected_value(peek, depth, fields)
    }

    fn visit_selected_value(
        &mut self,
        peek: Peek,
        depth: usize,
        fields: FieldSet,
    ) -> Result<(), RecordError> {
        let projection = self.projection;
        let ending_fields = projection.filter_fields(fields, |field| field.steps.len() == depth);
        let value = Value {
            peek,
            offset: self.parser_start + self.parser.current_index(),
            depth,
            ending_fields,
            continuing_fields: fields & !ending_fields,
        };
        self.selection.presence.found |= ending_fields;
        if ending_fields & projection.group_field != 0 {
            self.read_group_value(value)?;
        }
        match peek {
            Peek::Array | Peek::Object => self.visit_container(value),
            _ => self.visit_scalar(value),
        }
    }

    fn visit_scalar(&mut self, value: Value) -> Result<(), RecordError> {
        let ending_text = value.ending_fields & self.projection.text_fields;
        let continuing_text = value.continuing_fields & self.projection.text_fields;
        if ending_text != 0 {
            self.selection.presence.exempt |= continuing_text;
        }
        match value.peek {
            Peek::String if ending_text != 0 => {
                self.selection.fields_with_text |= ending_text | continuing_text;
                return self.read_text(value.offset + 1);
            }
            // Other elements would have text, so no warning about a missing field would follow.
            Peek::String => {
                let wildcard_fields = continuing_text & self.projection.wildcard_fields;
                self.add_mismatch(MismatchKind::OmittedString, value, wildcard_fields);
            }
            Peek::Null | Peek::NaN => {}
            _ => self.add_mismatch(MismatchKind::TextIsNotString, value, ending_text),
        }
        self.run_parser(|parser| parser.known_skip(value.peek))
    }

    fn visit_container(&mut self, value: Value) -> Result<(), RecordError> {
        let projection = self.projection;
        let is_array = value.peek == Peek::Array;
        let ending_text = value.ending_fields & projection.text_fields;
        let continuing_text = value.continuing_fields & projection.text_fields;
        let mut descending_text = self.filter_by_step(continuing_text, value.depth, |step| {
            if is_array { !step.indexes.is_empty() } else { !step.is_wildcard() }
        });
        if descending_text == 0 {
            self.add_mismatch(MismatchKind::TextIsNotString, value, ending_text);
        }

        let is_empty =
            matches!(self.record[value.offset + 1..].trim_ascii_start(), [b']' | b'}', ..]);
        if value.continuing_fields == 0 {
            return self.run_parser(|parser| parser.known_skip(value.peek));
        } else if is_array {
            self.visit_elements(value)?;
        } else {
            // In an object, `*` selects the member with that key.
            descending_text |= self.visit_members(value)? & continuing_text;
        }

        let blocked_text = continuing_text & projection.wildcard_fields & !descending_text;
        let alternatives = ending_text | blocked_text;
        if descending_text == 0 {
            if blocked_text != 0 && !is_empty && self.selection.mismatch.is_none() {
                self.check_for_omitted_string(value, blocked_text)?;
            }
        } else if alternatives != 0 {
            self.selection.fields_with_text |= alternatives;
            self.selection.presence.exempt |= alternatives;
            if !is_empty {
                self.selection.presence.required |= descending_text;
            }
        }
        if is_empty && is_array {
            // An empty array is a valid value for a pointer that ends in `*`.
            self.selection.presence.found |= projection.filter_fields(descending_text, |field| {
                field.steps.len() == value.depth + 1 && field.steps[value.depth].is_wildcard()
            });
        }
        Ok(())
    }

    #[cold]
    fn check_for_omitted_string(
        &mut self,
        value: Value,
        fields: FieldSet,
    ) -> Result<(), RecordError> {
        // This fails for nesting that is too deep for the recursive search.
        let json = &self.record[value.offset..];
        create_parser(json).next_skip().map_err(|error| convert_error(error, value.offset))?;
        if hints::contains_string(json) {
            self.add_mismatch(MismatchKind::OmittedString, value, fields);
        }
        Ok(())
    }

    fn visit_elements(&mut self, array: Value) -> Result<(), RecordError> {
        let mut next_element = self.run_parser(Jiter::known_array)?;
        let mut index = 0;
        while let Some(peek) = next_element {
            let fields = self.filter_by_step(array.continuing_fields, array.depth, |step| {
                step.indexes.contains(&index)
            });
            self.visit_value(peek, array.depth + 1, fields)?;
            next_element = self.run_parser(Jiter::array_step)?;
            index += 1;
        }
        Ok(())
    }

    /// Returns the fields that selected a member.
    fn visit_members(&mut self, object: Value) -> Result<FieldSet, RecordError> {
        let projection = self.projection;
        let select = |key: &str| select_by_key(projection, object, key);
        let mut remaining_counts = match self.duplicate_keys {
            DuplicateKeys::Detect => Vec::new(),
            DuplicateKeys::KeepLast => self
                .count_selected_members(object)
                .map_err(|error| convert_error(error, object.offset))?,
        };
        let mut selecting_fields = 0;
        let mut next_member = self.run_parser(|parser| Ok(parser.known_object()?.map(select)))?;
        while let Some(mut fields) = next_member {
            if fields != 0 && self.duplicate_keys == DuplicateKeys::KeepLast {
                let remaining_count = &mut remaining_counts[fields.trailing_zeros() as usize];
                *remaining_count -= 1;
                if *remaining_count > 0 {
                    fields = 0;
                }
            }
            self.selection.has_duplicate_keys |= selecting_fields & fields != 0;
            selecting_fields |= fields;
            let peek = self.run_parser(Jiter::peek)?;
            self.visit_value(peek, object.depth + 1, fields)?;
            next_member = self.run_parser(|parser| Ok(parser.next_key()?.map(select)))?;
        }
        Ok(selecting_fields)
    }

    /// Counts the members with each selected key, at the index of the first field that selects it.
    #[cold]
    fn count_selected_members(&self, object: Value) -> Result<Vec<usize>, JiterError> {
        let mut counts = vec![0; MAX_FIELDS];
        let mut parser = create_parser(&self.record[object.offset..]);
        let mut next_key = parser.next_object()?;
        while let Some(key) = next_key {
            let fields = select_by_key(self.projection, object, key);
            if fields != 0 {
                counts[fields.trailing_zeros() as usize] += 1;
            }
            parser.next_skip()?;
            next_key = parser.next_key()?;
        }
        Ok(counts)
    }

    fn read_text(&mut self, content_start: usize) -> Result<(), RecordError> {
        let result = self.text_writer.add_string(self.record, content_start, self.batch);
        self.parser_start = result.map_err(RecordError::String)?;
        // jiter keeps no state between values, so a new parser can continue after the string.
        self.parser = create_parser(&self.record[self.parser_start..]);
        Ok(())
    }

    /// Uses a separate parser, since the same value may also be a text field.
    fn read_group_value(&mut self, value: Value) -> Result<(), RecordError> {
        let group_field = self.projection.group_field;
        let json = &self.record[value.offset..];
        let mut parser = create_parser(json);
        let convert = |error| convert_error(error, value.offset);
        match value.peek {
            Peek::Null | Peek::NaN => {}
            Peek::Array | Peek::Object => {
                self.add_mismatch(MismatchKind::GroupIsNotScalar, value, group_field);
            }
            Peek::String => self.group_value.extend(parser.next_str().map_err(convert)?.as_bytes()),
            _ => {
                parser.next_skip().map_err(convert)?;
                let literal = &json[..parser.current_index()];
                // `repair_record` may have truncated it.
                if literal.len() >= MAX_DIGITS {
                    self.add_mismatch(MismatchKind::GroupNumberTooLong, value, group_field);
                } else {
                    self.group_value.extend(literal);
                }
            }
        }
        Ok(())
    }

    /// Records a mismatch for the first of `fields`, unless that set is empty or one is recorded.
    fn add_mismatch(&mut self, kind: MismatchKind, value: Value, fields: FieldSet) {
        if fields != 0 {
            self.selection.mismatch.get_or_insert(TypeMismatch {
                kind,
                field_index: fields.trailing_zeros() as usize,
                depth: value.depth,
                offset: value.offset,
            });
        }
    }

    #[inline(always)]
    fn filter_by_step(
        &self,
        fields: FieldSet,
        depth: usize,
        predicate: impl Fn(&Step) -> bool,
    ) -> FieldSet {
        self.projection.filter_fields(fields, |field| predicate(&field.steps[depth]))
    }

    #[inline(always)]
    fn run_parser<T>(
        &mut self,
        operation: impl FnOnce(&mut Jiter<'a>) -> Result<T, JiterError>,
    ) -> Result<T, RecordError> {
        operation(&mut self.parser).map_err(|error| convert_error(error, self.parser_start))
    }
}

/// Returns the fields that continue into the member `key` of `object`.
#[inline(always)]
fn select_by_key(projection: &JsonProjection, object: Value, key: &str) -> FieldSet {
    projection.filter_fields(object.continuing_fields, |field| field.steps[object.depth].key == key)
}

/// `parser_start` is the offset in the record of the input of the parser that failed.
fn convert_error(error: JiterError, parser_start: usize) -> RecordError {
    RecordError::Syntax { offset: parser_start + error.index, error_type: error.error_type }
}
