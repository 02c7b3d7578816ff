//! A scanner for Thrift's compact protocol, which encodes the footer and the page headers.
//!
//! It finds field boundaries and reads sizes; the `parquet` crate does the decoding. Each method
//! returns `None` if the input is malformed or truncated.

use bytes::Buf;

// Type ids.
const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
pub const I32: u8 = 5;
pub const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
pub const LIST: u8 = 9;
const SET: u8 = 10;
const MAP: u8 = 11;
pub const STRUCT: u8 = 12;
const UUID: u8 = 13;

/// The byte that terminates a struct.
pub const STOP: u8 = 0;

/// The length in a list header that means that the real length follows as a varint.
const LONG_LIST_MARKER: u8 = 15;

const MAX_DEPTH: usize = 32;

#[derive(Clone, Copy)]
pub struct FieldHeader {
    pub id: u64,
    pub type_id: u8,
}

pub struct ListHeader {
    pub length: u64,
    pub element_type_id: u8,
}

pub struct ThriftScanner<'a> {
    pub remaining: &'a [u8],
}

impl<'a> ThriftScanner<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        ThriftScanner { remaining: input }
    }

    /// Calls `on_field` for each field of a struct. It must consume the field's value.
    pub fn scan_struct(
        &mut self,
        mut on_field: impl FnMut(&mut Self, FieldHeader) -> Option<()>,
    ) -> Option<()> {
        let mut id = 0u64;
        loop {
            let byte = self.remaining.try_get_u8().ok()?;
            if byte == STOP {
                return Some(());
            }
            id = match byte >> 4 {
                0 => self.read_varint()? >> 1,
                delta => id.checked_add(delta.into())?,
            };
            on_field(self, FieldHeader { id, type_id: byte & 15 })?;
        }
    }

    pub fn read_list_header(&mut self) -> Option<ListHeader> {
        let byte = self.remaining.try_get_u8().ok()?;
        let length = match byte >> 4 {
            LONG_LIST_MARKER => self.read_varint()?,
            length => length.into(),
        };
        Some(ListHeader { length, element_type_id: byte & 15 })
    }

    /// Reads an `i32` field that must not be negative.
    pub fn read_size(&mut self, field: FieldHeader) -> Option<usize> {
        let zigzag = u32::try_from(self.read_varint()?).ok()?;
        let is_valid = field.type_id == I32 && zigzag & 1 == 0;
        is_valid.then_some(zigzag as usize >> 1)
    }

    /// Consumes a field's value and returns its encoded bytes.
    pub fn read_raw_value(&mut self, type_id: u8) -> Option<&'a [u8]> {
        let start = self.remaining;
        self.skip_field(type_id, MAX_DEPTH)?;
        Some(&start[..start.len() - self.remaining.len()])
    }

    fn read_varint(&mut self) -> Option<u64> {
        read_varint(&mut self.remaining)
    }

    fn skip_bytes(&mut self, byte_count: u64) -> Option<()> {
        self.remaining = self.remaining.get(usize::try_from(byte_count).ok()?..)?;
        Some(())
    }

    fn skip_field(&mut self, type_id: u8, depth_limit: usize) -> Option<()> {
        match type_id {
            // The value of a boolean field is in its header.
            TRUE | FALSE => Some(()),
            _ => self.skip_value(type_id, depth_limit),
        }
    }

    /// Consumes at least one byte, so a corrupt length cannot cause a long loop.
    fn skip_value(&mut self, type_id: u8, depth_limit: usize) -> Option<()> {
        let depth_limit = depth_limit.checked_sub(1)?;
        match type_id {
            TRUE | FALSE | BYTE => self.skip_bytes(1),
            I16 | I32 | I64 => self.read_varint().map(drop),
            DOUBLE => self.skip_bytes(8),
            UUID => self.skip_bytes(16),
            BINARY => {
                let length = self.read_varint()?;
                self.skip_bytes(length)
            }
            LIST | SET => {
                let list = self.read_list_header()?;
                (0..list.length)
                    .try_for_each(|_| self.skip_value(list.element_type_id, depth_limit))
            }
            MAP => {
                let length = self.read_varint()?;
                let type_ids = if length == 0 { 0 } else { self.remaining.try_get_u8().ok()? };
                (0..length).try_for_each(|_| {
                    self.skip_value(type_ids >> 4, depth_limit)?;
                    self.skip_value(type_ids & 15, depth_limit)
                })
            }
            STRUCT => {
                self.scan_struct(|scanner, field| scanner.skip_field(field.type_id, depth_limit))
            }
            _ => None,
        }
    }
}

/// Consumes an unsigned LEB128 integer from the start of `input`.
pub fn read_varint(input: &mut &[u8]) -> Option<u64> {
    let last_index = input.iter().take(10).position(|&byte| byte < 0x80)?;
    let bytes = input.split_off(..=last_index)?;
    Some(bytes.iter().rfold(0, |value, &byte| value << 7 | u64::from(byte & 0x7f)))
}

pub fn append_varint(output: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        output.push(value as u8 | 0x80);
        value >>= 7;
    }
    output.push(value as u8);
}

/// Appends the header of a field whose id is one more than that of the previous field.
pub fn append_next_field_header(output: &mut Vec<u8>, type_id: u8) {
    output.push(1 << 4 | type_id);
}

pub fn append_list_header(output: &mut Vec<u8>, header: ListHeader) {
    output.push(LONG_LIST_MARKER << 4 | header.element_type_id);
    append_varint(output, header.length);
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[derive(Clone, Debug)]
    struct EncodedValue {
        type_id: u8,
        bytes: Vec<u8>,
    }

    fn encode_value(type_id: u8, write: impl FnOnce(&mut Vec<u8>)) -> EncodedValue {
        let mut bytes = Vec::new();
        write(&mut bytes);
        EncodedValue { type_id, bytes }
    }

    fn generate_value() -> impl Strategy<Value = EncodedValue> {
        let scalar = prop_oneof![
            any::<u64>().prop_map(|value| encode_value(I64, |bytes| append_varint(bytes, value))),
            any::<[u8; 8]>().prop_map(|value| encode_value(DOUBLE, |bytes| bytes.extend(value))),
            vec(any::<u8>(), 0..200).prop_map(|value| encode_value(BINARY, |bytes| {
                append_varint(bytes, value.len() as u64);
                bytes.extend(value);
            })),
        ];
        scalar.prop_recursive(3, 20, 4, |inner| {
            prop_oneof![
                (inner.clone(), 0..4u64).prop_map(|(element, length)| encode_value(
                    LIST,
                    |bytes| {
                        let element_type_id = element.type_id;
                        append_list_header(bytes, ListHeader { length, element_type_id });
                        bytes.extend(element.bytes.repeat(length as usize));
                    }
                )),
                (inner.clone(), inner.clone()).prop_map(|(key, value)| encode_value(
                    MAP,
                    |bytes| {
                        bytes.extend([1, key.type_id << 4 | value.type_id]);
                        bytes.extend([key.bytes, value.bytes].concat());
                    }
                )),
                vec(inner, 0..4).prop_map(|fields| encode_value(STRUCT, |bytes| {
                    for field in fields {
                        append_next_field_header(bytes, TRUE);
                        append_next_field_header(bytes, field.type_id);
                        bytes.extend(field.bytes);
                    }
                    bytes.push(STOP);
                })),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_value_is_consumed_exactly_and_its_prefixes_are_rejected(
            value in generate_value(),
            suffix in vec(any::<u8>(), 0..8),
        ) {
            let input = [&value.bytes[..], &suffix].concat();
            let consumed = ThriftScanner::new(&input).read_raw_value(value.type_id);
            prop_assert_eq!(consumed, Some(&value.bytes[..]));
            for length in 0..value.bytes.len() {
                let mut scanner = ThriftScanner::new(&input[..length]);
                prop_assert_eq!(scanner.read_raw_value(value.type_id), None);
            }
        }
    }
}
