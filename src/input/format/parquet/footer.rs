//! The file metadata, decoded a few row groups at a time.
//!
//! Decoded metadata takes about 400 bytes for each column of each row group, several times the size
//! of the footer. So the `parquet` crate is given a series of small footers, each with the schema
//! and some of the row groups.

use anyhow::{Context, Result, bail, ensure};
use parquet::file::FOOTER_SIZE as TAIL_SIZE;
use parquet::file::metadata::{
    FooterTail, ParquetMetaData, ParquetMetaDataOptions, ParquetMetaDataReader,
    ParquetStatisticsPolicy, RowGroupMetaData,
};
use parquet::schema::types::SchemaDescPtr;

use super::column_chunk::read_bytes;
use super::error::ValidFileError;
use super::thrift::{self, ListHeader, ThriftScanner};
use crate::input::snapshot::SnapshotFile;
use crate::runtime::threads::{OversizeGuard, acquire_oversize_lock};

/// The encoded size of the row groups that are decoded together. A footer that is larger than this
/// is held by one thread at a time.
const BATCH_BYTES: usize = 256 << 10;

/// The encoded footer.
pub struct FooterBuffer {
    bytes: Vec<u8>,
    _oversize_guard: Option<OversizeGuard>,
}

impl FooterBuffer {
    pub fn read(file: &SnapshotFile) -> Result<Self> {
        let file_size = file.get_byte_range().end;
        let tail_offset = file_size.checked_sub(TAIL_SIZE as u64).context("it has no footer")?;
        let tail = FooterTail::try_from(&read_bytes(file, tail_offset, TAIL_SIZE)?[..])?;
        if tail.is_encrypted_footer() {
            bail!(create_encryption_error("its Parquet footer"));
        }
        let size = tail.metadata_length();
        let offset = tail_offset.checked_sub(size as u64).with_context(|| {
            format!("the footer size is {size} bytes, but the file size is {file_size} bytes")
        })?;
        let oversize_guard = if size > BATCH_BYTES { Some(acquire_oversize_lock()) } else { None };
        Ok(FooterBuffer { bytes: read_bytes(file, offset, size)?, _oversize_guard: oversize_guard })
    }

    pub fn parse(&self) -> Result<Footer<'_>> {
        let fields = EncodedFields::locate(&self.bytes).context("the footer is malformed")?;
        let metadata = fields.decode_row_groups(&[], ParquetMetaDataOptions::new())?;
        Ok(Footer {
            schema: metadata.file_metadata().schema_descr_ptr(),
            row_count: metadata.file_metadata().num_rows().try_into()?,
            has_encrypted_columns: fields.has_encryption_algorithm,
            fields,
        })
    }
}

pub fn create_encryption_error(subject: &str) -> ValidFileError {
    ValidFileError::Other(format!(
        "{subject} is encrypted, which is unsupported; write a decrypted copy with a tool that has the key"
    ))
}

pub struct Footer<'a> {
    pub schema: SchemaDescPtr,
    pub row_count: usize,
    pub has_encrypted_columns: bool,
    fields: EncodedFields<'a>,
}

impl Footer<'_> {
    /// Calls `on_row_group` for each row group, in file order.
    pub fn for_each_row_group(
        &self,
        mut on_row_group: impl FnMut(&RowGroupMetaData) -> Result<()>,
    ) -> Result<()> {
        let options = ParquetMetaDataOptions::new()
            .with_schema(self.schema.clone())
            .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_encoding_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let mut remaining = &self.fields.row_groups[..];
        while !remaining.is_empty() {
            let mut batch_length = 0;
            let mut batch_bytes = 0;
            while batch_length < remaining.len() && batch_bytes < BATCH_BYTES {
                batch_bytes += remaining[batch_length].len();
                batch_length += 1;
            }
            let metadata =
                self.fields.decode_row_groups(&remaining[..batch_length], options.clone())?;
            ensure!(metadata.num_row_groups() == batch_length, "the footer is malformed");
            metadata.row_groups().iter().try_for_each(&mut on_row_group)?;
            remaining = &remaining[batch_length..];
        }
        Ok(())
    }
}

/// The fields of the Thrift struct `FileMetaData` that are needed, still encoded.
#[derive(Default)]
struct EncodedFields<'a> {
    version: &'a [u8],
    schema: &'a [u8],
    row_count: &'a [u8],
    row_groups: Vec<&'a [u8]>,
    has_encryption_algorithm: bool,
}

impl<'a> EncodedFields<'a> {
    fn locate(footer: &'a [u8]) -> Option<Self> {
        let mut fields = EncodedFields::default();
        ThriftScanner::new(footer).scan_struct(|scanner, field| {
            if (field.id, field.type_id) == (4, thrift::LIST) {
                for _ in 0..scanner.read_list_header()?.length {
                    fields.row_groups.push(scanner.read_raw_value(thrift::STRUCT)?);
                }
                return Some(());
            }
            let value = scanner.read_raw_value(field.type_id)?;
            match (field.id, field.type_id) {
                (1, thrift::I32) => fields.version = value,
                (2, thrift::LIST) => fields.schema = value,
                (3, thrift::I64) => fields.row_count = value,
                (8, thrift::STRUCT) => fields.has_encryption_algorithm = true,
                _ => {}
            }
            Some(())
        })?;
        let required_fields = [fields.version, fields.schema, fields.row_count];
        required_fields.iter().all(|value| !value.is_empty()).then_some(fields)
    }

    /// Decodes a footer that has only these `row_groups`.
    fn decode_row_groups(
        &self,
        row_groups: &[&[u8]],
        options: ParquetMetaDataOptions,
    ) -> Result<ParquetMetaData, ValidFileError> {
        let mut footer = Vec::new();
        for (type_id, value) in [
            (thrift::I32, self.version),
            (thrift::LIST, self.schema),
            (thrift::I64, self.row_count),
        ] {
            thrift::append_next_field_header(&mut footer, type_id);
            footer.extend_from_slice(value);
        }
        thrift::append_next_field_header(&mut footer, thrift::LIST);
        let list = ListHeader { length: row_groups.len() as u64, element_type_id: thrift::STRUCT };
        thrift::append_list_header(&mut footer, list);
        for row_group in row_groups {
            footer.extend_from_slice(row_group);
        }
        footer.push(thrift::STOP);
        // The footer is well-formed Thrift, so an error means that the crate rejects its content.
        ParquetMetaDataReader::decode_metadata_with_options(&footer, Some(&options))
            .map_err(|error| ValidFileError::Unsupported(error.to_string()))
    }
}
