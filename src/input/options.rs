//! The options that determine how inputs are read.

use encoding_rs::Encoding;

use super::format::RecordFormat;

#[derive(Clone)]
pub struct Options {
    pub purpose: InputPurpose,
    /// The encoding of input that has no BOM. UTF-8 disables transcoding, even after a BOM.
    pub encoding: Option<&'static Encoding>,
    /// `--text`: no input is rejected or skipped because of its detected type.
    pub force_text: bool,
    /// `None` for plain text.
    pub records: Option<RecordFormat>,
    /// `--group-by`: the field, column or pointer of `records` that holds the group key.
    pub group_field: Option<String>,
}

/// Determines which file types are accepted and which warnings apply.
#[derive(Clone, Copy, PartialEq)]
pub enum InputPurpose {
    /// The text whose words are counted.
    Text {
        /// Whether words are the tokens between ASCII whitespace, as in Hadoop's WordCount.
        has_default_tokens: bool,
        /// Whether words come from Unicode word segmentation (`--words`).
        has_unicode_words: bool,
    },
    /// A list for `--stop-words` or `--only`.
    WordList,
    /// `word<TAB>count` lines to be summed.
    Results,
}

impl Options {
    /// Whether the input consists of records or result lines, so that errors name a line.
    pub(super) fn has_records(&self) -> bool {
        self.purpose == InputPurpose::Results || self.records.is_some()
    }
}
