//! The sizes in a page header.
//!
//! The `parquet` crate does not expose them, and allocates whatever they specify, so they are read
//! here in advance to stay within `--memory`.

use super::thrift::{STRUCT, ThriftScanner};

#[derive(Clone, Copy, PartialEq)]
pub enum PageType {
    Data,
    Dictionary,
    Index,
}

#[derive(Clone, Copy)]
pub struct PageHeader {
    pub page_type: PageType,
    /// The number of values including nulls, or of dictionary entries.
    pub value_count: usize,
    pub header_size: usize,
    pub compressed_size: usize,
    pub uncompressed_size: usize,
}

impl PageHeader {
    /// Parses the header at the start of `input`. Returns `None` if it is malformed or truncated.
    pub fn parse(input: &[u8]) -> Option<Self> {
        // The sizes in the header by field id. For a nested struct, the size in its first field.
        let mut sizes = [None; 9];
        let mut scanner = ThriftScanner::new(input);
        scanner.scan_struct(|scanner, field| {
            match field.id {
                1..=3 => sizes[field.id as usize] = Some(scanner.read_size(field)?),
                5..=8 if field.type_id == STRUCT => {
                    sizes[field.id as usize] = Some(read_value_count(scanner)?);
                }
                _ => _ = scanner.read_raw_value(field.type_id)?,
            }
            Some(())
        })?;
        let [_, type_id, uncompressed_size, compressed_size, _, data_v1, _, dictionary, data_v2] =
            sizes;
        let (page_type, value_count) = match type_id? {
            0 => (PageType::Data, data_v1?),
            1 => (PageType::Index, 0),
            2 => (PageType::Dictionary, dictionary?),
            3 => (PageType::Data, data_v2?),
            _ => return None,
        };
        Some(PageHeader {
            page_type,
            value_count,
            header_size: input.len() - scanner.remaining.len(),
            compressed_size: compressed_size?,
            uncompressed_size: uncompressed_size?,
        })
    }

    /// Returns the bytes that the page occupies in the file.
    pub fn get_stored_size(&self) -> usize {
        self.header_size + self.compressed_size
    }
}

/// Consumes the header of a data or dictionary page, and returns its `num_values`.
fn read_value_count(scanner: &mut ThriftScanner) -> Option<usize> {
    let mut value_count = 0;
    scanner.scan_struct(|scanner, field| {
        match field.id {
            1 => value_count = scanner.read_size(field)?,
            _ => _ = scanner.read_raw_value(field.type_id)?,
        }
        Some(())
    })?;
    Some(value_count)
}
