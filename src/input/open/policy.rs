//! The input policy: whether a file is counted (possibly with a warning), skipped or rejected.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use encoding_rs::Encoding;

use super::hints::InputOrigin;
use crate::input::detect::{
    FileKind, PREFIX_SIZE, build_jq_list_filter, decode_prefix, detect_file_kind,
    is_multi_column_table,
};
use crate::input::discover::path::get_display_name;
use crate::input::discover::{InputFile, check_not_table_data};
use crate::input::format::RecordFormat;
use crate::input::options::{InputPurpose, Options};
use crate::input::report::{InputReport, Warning};

/// Files that Windows creates in directories. They would be detected as an office document and
/// as text.
const WINDOWS_METADATA_FILES: [&str; 2] = ["Thumbs.db", "desktop.ini"];

#[derive(Clone)]
pub struct InputPolicy {
    pub options: Arc<Options>,
    pub report: Arc<InputReport>,
}

/// What the policy examines of one input.
pub(super) struct InputSample<'a> {
    pub input_file: &'a InputFile,
    /// After decompression, and before transcoding from `encoding`.
    pub prefix: &'a [u8],
    pub encoding: Option<&'static Encoding>,
    pub origin: InputOrigin<'a>,
}

#[derive(PartialEq)]
pub(super) enum Decision {
    Read,
    Skip,
}

impl InputPolicy {
    /// Decides by the name alone, before the file is opened.
    pub(super) fn check_name(&self, input_file: &InputFile) -> Decision {
        let name = input_file.path.file_name().unwrap_or_default();
        let is_windows_metadata = !self.options.force_text
            && WINDOWS_METADATA_FILES.iter().any(|known| name.eq_ignore_ascii_case(known));
        let is_dataset_metadata = self.options.records.is_some()
            && is_dataset_metadata(&name.to_string_lossy().to_lowercase());
        if input_file.is_in_directory && (is_windows_metadata || is_dataset_metadata) {
            self.add_warning(Warning::NotText, input_file);
            return Decision::Skip;
        }
        Decision::Read
    }

    /// Checks the `prefix` of stdin, or of a file that a framework sends through stdin, whose
    /// `file_name` may be known.
    pub fn check_stdin_prefix(
        &self,
        prefix: &[u8],
        encoding: Option<&'static Encoding>,
        file_name: Option<&Path>,
    ) -> Result<()> {
        let sample = InputSample {
            input_file: &InputFile::new("-".into(), false),
            prefix,
            encoding,
            origin: InputOrigin { path: None, codecs: &[] },
        };
        self.check_input(&sample)?;
        match file_name {
            Some(file_name) => self.check_single_column(file_name, &sample),
            None => Ok(()),
        }
    }

    /// Decides by the content. An error rejects the input.
    pub(super) fn check_input(&self, sample: &InputSample) -> Result<Decision> {
        let &InputSample { input_file, prefix, encoding, ref origin } = sample;
        let options = &self.options;
        if encoding.is_some()
            && options.purpose != InputPurpose::Results
            && is_non_ascii_utf8(prefix)
        {
            self.add_warning(Warning::AlreadyUtf8, input_file);
        }
        if options.force_text && !self.expects_parquet() {
            return Ok(Decision::Read);
        }
        let kind = detect_file_kind(prefix, encoding, &input_file.path);
        if let Some(path) = origin.path
            && (self.expects_parquet() || kind.may_be_table_data())
        {
            check_not_table_data(path)?;
        }
        match kind {
            FileKind::EncryptedParquet => bail!(
                "is a Parquet file with an encrypted footer, which is not supported; write an \
                 unencrypted copy with a program that has its keys"
            ),
            _ if options.force_text => {}
            FileKind::Parquet => ensure!(self.expects_parquet(), origin.format_parquet_error()),
            FileKind::Unsupported(format) => bail!(origin.format_unsupported_error(format)),
            // Among records, a binary file of no known format may be a corrupt shard.
            FileKind::Media(_) | FileKind::Binary
                if input_file.is_in_directory
                    && (kind != FileKind::Binary || !options.has_records()) =>
            {
                self.add_warning(Warning::NotText, input_file);
                return Ok(Decision::Skip);
            }
            FileKind::Media(description) => {
                bail!("is {description}, with no text to count; -a counts its bytes")
            }
            FileKind::Binary => bail!(
                "is not text; if it is UTF-16, specify the encoding, as in --encoding utf-16le; \
                 -a counts its bytes"
            ),
            FileKind::Json(layout) if options.purpose == InputPurpose::WordList => {
                let json = decode_prefix(prefix, encoding);
                if let Some(filter) = build_jq_list_filter(&json, layout) {
                    bail!(origin.format_json_list_error(&filter, encoding));
                }
            }
            FileKind::Json(layout) if self.expects_prose() => {
                bail!(origin.format_json_error(layout, encoding))
            }
            FileKind::Json(_) if self.expects_plain_text() => {
                self.add_warning(Warning::JsonAsText, input_file);
            }
            FileKind::Result if self.expects_plain_text() => {
                self.add_warning(Warning::ResultAsText, input_file);
            }
            FileKind::Text => self.check_single_column(&input_file.path, sample)?,
            FileKind::Json(_) | FileKind::Result => {}
        }
        Ok(Decision::Read)
    }

    /// Under `--words`, rejects a CSV or TSV file whose other columns would be counted as words.
    fn check_single_column(&self, path: &Path, sample: &InputSample) -> Result<()> {
        if self.expects_prose() && !self.options.force_text {
            let text = decode_prefix(sample.prefix, sample.encoding);
            ensure!(
                !is_multi_column_table(path, &text, sample.prefix.len() < PREFIX_SIZE),
                "is a table with several columns; specify the column that contains the text, as \
                 in --csv-column text (-a counts the header and every column as words)"
            );
        }
        Ok(())
    }

    fn expects_parquet(&self) -> bool {
        matches!(self.options.records, Some(RecordFormat::Parquet(_)))
    }

    /// Whether the whole input is counted, rather than fields of its records.
    fn expects_plain_text(&self) -> bool {
        matches!(self.options.purpose, InputPurpose::Text { .. }) && self.options.records.is_none()
    }

    /// Whether the whole input is counted under `--words`.
    fn expects_prose(&self) -> bool {
        self.expects_plain_text()
            && matches!(self.options.purpose, InputPurpose::Text { has_unicode_words: true, .. })
    }

    fn add_warning(&self, warning: Warning, input_file: &InputFile) {
        self.report.add_warning(warning, &get_display_name(&input_file.path));
    }
}

/// Whether `lowercase_name` is that of a dataset's documentation, license or description.
fn is_dataset_metadata(lowercase_name: &str) -> bool {
    let (stem, extension) = lowercase_name.rsplit_once('.').unwrap_or((lowercase_name, ""));
    let is_license = ["license", "licence", "copying"].iter().any(|start| stem.starts_with(start));
    matches!(extension, "md" | "markdown")
        || (is_license && matches!(extension, "" | "txt"))
        || (stem.starts_with("dataset_info") && extension == "json")
}

/// Whether `prefix` is UTF-8 with a non-ASCII character and no BOM or NUL. Its last character may
/// be truncated.
fn is_non_ascii_utf8(prefix: &[u8]) -> bool {
    let valid = prefix.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let is_valid = str::from_utf8(prefix).err().is_none_or(|error| error.error_len().is_none());
    is_valid && !valid.is_ascii() && !valid.starts_with('\u{feff}') && !valid.contains('\0')
}
