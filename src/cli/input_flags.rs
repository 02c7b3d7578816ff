//! The flags that specify how to read the inputs.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use encoding_rs::Encoding;

use crate::input::{Field, MAX_FIELDS, RecordFormat};
use crate::job::InputSpec;
use crate::runtime::process::usage_error;

/// The names of some encodings in Python, Java and Windows, with their WHATWG labels.
const ALIASES: [(&str, &str); 16] = [
    ("cp874", "windows-874"),
    ("cp932", "shift_jis"),
    ("ms932", "shift_jis"),
    ("cp936", "gbk"),
    ("ms936", "gbk"),
    ("cp949", "euc-kr"),
    ("ms949", "euc-kr"),
    ("cp950", "big5"),
    ("cp65001", "utf-8"),
    ("utf8sig", "utf-8"),
    ("utf16", "utf-16le"),
    ("utf16le", "utf-16le"),
    ("utf16be", "utf-16be"),
    ("eucjp", "euc-jp"),
    ("latin9", "iso-8859-15"),
    ("macroman", "macintosh"),
];

/// For every input: text, results and word lists.
#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputFlags {
    /// Decode input that has no BOM from this encoding, such as windows-1252 or gbk
    #[arg(long, value_name = "LABEL", value_parser = parse_encoding)]
    encoding: Option<&'static Encoding>,
    /// Count every file as text, even an image, a PDF, JSON or CSV, and continue if no record has the --json-field
    #[arg(short = 'a', long)]
    text: bool,
}

impl InputFlags {
    pub fn to_input_spec(&self, paths: &[PathBuf], records: Option<RecordFormat>) -> InputSpec {
        InputSpec { paths: paths.into(), encoding: self.encoding, force_text: self.text, records }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct RecordFlags {
    /// Read JSON Lines and count the string in this field; /a/*/b is a JSON Pointer, with * for each element; may be repeated
    #[arg(long, value_name = "NAME", value_parser = Field::parse)]
    json_field: Vec<Field>,
    /// Read CSV or TSV and count this column: its name in the header, or its number from 1 if there is no header; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with_all = ["json_field", "parquet_column"])]
    csv_column: Vec<String>,
    /// Read Parquet files and count the strings in this column, or at a pointer as for --json-field; may be repeated
    #[arg(long, value_name = "NAME", conflicts_with = "json_field")]
    parquet_column: Vec<String>,
}

impl RecordFlags {
    pub fn to_record_format(&self) -> Result<Option<RecordFormat>> {
        let field_count = self.json_field.len();
        if field_count > MAX_FIELDS {
            bail!(usage_error(&format!(
                "--json-field is given {field_count} times; give it at most {MAX_FIELDS} times"
            )));
        }
        Ok(if !self.json_field.is_empty() {
            Some(RecordFormat::JsonLines(self.json_field.clone()))
        } else if !self.csv_column.is_empty() {
            Some(RecordFormat::Csv(self.csv_column.clone()))
        } else if !self.parquet_column.is_empty() {
            Some(RecordFormat::Parquet(self.parquet_column.clone()))
        } else {
            None
        })
    }
}

fn parse_encoding(label: &str) -> Result<&'static Encoding> {
    let compact_label = label.to_ascii_lowercase().replace(['-', '_', ' '], "");
    let alias = ALIASES.iter().find(|(alias, _)| *alias == compact_label);
    let canonical_label = alias.map_or(&*compact_label, |(_, canonical_label)| canonical_label);
    [label, &label.replace('_', "-"), canonical_label]
        .iter()
        .find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))
        .context(
            "unknown encoding; try windows-1252, latin1, gbk, shift_jis or utf-16le, \
             or convert the text with iconv",
        )
}
