//! Content detection: a file's codec, encoding and kind, determined from its prefix.
//!
//! The words of a result may contain any bytes, so a prefix that parses as `word<TAB>count` lines
//! is always a result, whatever signature it starts with.

mod compression;
mod delimited;
mod json;
mod signatures;
mod unsupported;

use std::borrow::Cow;
use std::path::Path;

use bstr::ByteSlice;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::record::is_record_list;
pub use compression::{detect_codec, may_start_codec_or_bom};
pub use delimited::is_multi_column_table;
pub use json::{JsonLayout, build_jq_list_filter};
pub use signatures::detect_by_signature;
pub use unsupported::{Conversion, UnsupportedFormat};

/// The number of bytes that detection examines. A shorter prefix is the whole file.
pub const PREFIX_SIZE: usize = 4096;

/// The number of clustered control characters at which a prefix is binary. See [`is_text`].
const MIN_BINARY_CONTROL_COUNT: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    Text,
    /// `word<TAB>count` lines.
    Result,
    Json(JsonLayout),
    Parquet,
    /// Parquet with an encrypted footer.
    EncryptedParquet,
    /// A format that contains text, and that another program must convert.
    Unsupported(&'static UnsupportedFormat),
    /// A format that contains no text, with its description in messages, such as "an image".
    Media(&'static str),
    /// Not text, and of no known format.
    Binary,
}

impl FileKind {
    /// Whether Delta Lake, Hudi or Iceberg store rows in this format.
    pub fn may_be_table_data(self) -> bool {
        self == FileKind::Parquet
            || self == FileKind::Unsupported(&unsupported::AVRO)
            || self == FileKind::Unsupported(&unsupported::ORC)
    }
}

/// Classifies the `prefix` of a decompressed file whose text is in `encoding`.
pub fn detect_file_kind(
    prefix: &[u8],
    encoding: Option<&'static Encoding>,
    path: &Path,
) -> FileKind {
    let text = &*decode_prefix(prefix, encoding);
    if is_result(text, prefix.len() < PREFIX_SIZE) {
        return FileKind::Result;
    }
    if let Some(kind) = detect_by_signature(text) {
        return kind;
    }
    if let Some(format) = signatures::detect_by_extension(path, text) {
        return FileKind::Unsupported(format);
    }

    let is_text = is_text(text) && !signatures::is_pickle_or_numpy(prefix, text);
    // Arbitrary bytes decode from UTF-16 to few control characters, but rarely without errors.
    let is_utf16 = encoding == Some(UTF_16LE) || encoding == Some(UTF_16BE);
    let has_utf16_errors = is_utf16 && text.contains_str("\u{fffd}");
    if (!is_text || has_utf16_errors)
        && let Some(kind) =
            detect_by_signature(prefix).or_else(|| signatures::detect_binary_format(prefix))
    {
        return kind;
    }
    if !is_text {
        return FileKind::Binary;
    }
    json::detect_json_layout(text).map_or(FileKind::Text, FileKind::Json)
}

/// Returns `prefix` transcoded from `encoding` to UTF-8, or unchanged if that is `None`.
pub fn decode_prefix<'a>(prefix: &'a [u8], encoding: Option<&'static Encoding>) -> Cow<'a, [u8]> {
    match encoding {
        Some(encoding) => {
            encoding.decode_with_bom_removal(prefix).0.into_owned().into_bytes().into()
        }
        None => prefix.into(),
    }
}

/// Returns the encoding to transcode from, or `None` for UTF-8. A BOM takes precedence over
/// `specified`, the value of `--encoding`, unless that is UTF-8.
pub fn detect_encoding(
    prefix: &[u8],
    specified: Option<&'static Encoding>,
) -> Option<&'static Encoding> {
    let mut encoding = specified;
    if let Some((bom_encoding, _)) = Encoding::for_bom(prefix)
        && specified != Some(UTF_8)
        && !prefix.starts_with(signatures::UTF_32LE_BOM)
        && !is_result(prefix, prefix.len() < PREFIX_SIZE)
    {
        encoding = Some(bom_encoding);
    }
    encoding.filter(|&encoding| encoding != UTF_8)
}

/// A prefix is text unless four control characters each have another one, or a byte that is not
/// UTF-8, within two bytes.
fn is_text(prefix: &[u8]) -> bool {
    // Unlike `any`, this fold is vectorized.
    if prefix.iter().fold(0, |found, &byte| found | u8::from(is_binary_control(byte))) == 0 {
        return true;
    }
    let is_non_text = mark_non_text_bytes(prefix);
    let is_clustered_control = |&index: &usize| {
        let neighborhood = &is_non_text[index.saturating_sub(2)..prefix.len().min(index + 3)];
        is_binary_control(prefix[index]) && neighborhood.iter().filter(|&&mark| mark).count() > 1
    };
    (0..prefix.len()).filter(is_clustered_control).count() < MIN_BINARY_CONTROL_COUNT
}

/// Matches 0, 4 to 6 and 14 to 26, without branches. The other control characters occur in text:
/// whitespace, a terminal's bell, backspace and escape, and the field separators of Hive and ASCII.
fn is_binary_control(byte: u8) -> bool {
    (byte == 0) | (byte.wrapping_sub(4) < 3) | (byte.wrapping_sub(14) < 13)
}

/// Returns for each byte whether it is a binary control character or invalid UTF-8.
fn mark_non_text_bytes(bytes: &[u8]) -> Vec<bool> {
    let mut marks = Vec::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        marks.extend(chunk.valid().bytes().map(is_binary_control));
        marks.extend(chunk.invalid().iter().map(|_| true));
    }
    marks
}

/// Whether `prefix` consists of `word<TAB>count` lines, with or without a group column.
fn is_result(prefix: &[u8], is_whole_file: bool) -> bool {
    let Some(last_newline) = prefix.rfind_byte(b'\n') else { return false };
    let lines = if is_whole_file { prefix } else { &prefix[..=last_newline] };
    // A tar archive of results would parse as a result with a long first word.
    is_record_list(lines) && !signatures::is_tar(prefix)
}
