//! Matches the arguments of `--csv-column` and `--group-by` with the fields of a row.

use super::field_parser::{FieldParser, QuoteError};
use crate::input::format::name_list::{MAX_LISTED_NAMES, join_names};
use crate::runtime::printable::quote_excerpt;

pub struct ColumnSelector {
    pub option: &'static str,
    pub argument: String,
    /// The 1-based column number, if `argument` consists of digits. Otherwise it is a name.
    pub number: Option<usize>,
    normalized_name: String,
}

impl ColumnSelector {
    pub fn new(option: &'static str, argument: &str) -> Self {
        let has_only_digits = argument.bytes().all(|byte| byte.is_ascii_digit());
        ColumnSelector {
            option,
            argument: argument.into(),
            number: argument.parse().ok().filter(|_| has_only_digits),
            normalized_name: normalize_name(argument.as_bytes()),
        }
    }

    /// Returns the option and its argument, for messages.
    pub fn describe(&self) -> String {
        format!("{} {}", self.option, quote_excerpt(self.argument.as_bytes()))
    }
}

fn normalize_name(name: &[u8]) -> String {
    String::from_utf8_lossy(name).trim().to_lowercase()
}

fn is_number(text: &str) -> bool {
    text.contains(|character: char| character.is_ascii_digit()) && text.parse::<f64>().is_ok()
}

/// The field of a row that has a selector's name.
#[derive(Clone, Copy)]
pub struct NameMatch {
    pub column_index: usize,
    pub is_exact: bool,
    /// Whether another field matches equally well.
    pub is_ambiguous: bool,
}

/// A row near the start of a file, parsed with one candidate delimiter.
pub struct SampleRow {
    pub delimiter: u8,
    pub start: usize,
    pub end: usize,
    pub field_count: usize,
    pub non_blank_field_count: usize,
    pub has_number: bool,
    /// One entry for each selector.
    pub matches: Vec<Option<NameMatch>>,
    /// Whether a field equals the argument of a selector that is a number.
    pub has_numeric_name: bool,
    /// The first fields, quoted for a message.
    names: Vec<String>,
}

impl SampleRow {
    pub fn parse(
        parser: &mut FieldParser,
        text: &[u8],
        start: usize,
        selectors: &[ColumnSelector],
    ) -> Result<Self, QuoteError> {
        let mut row = SampleRow {
            delimiter: parser.delimiter,
            start,
            end: start,
            field_count: 0,
            non_blank_field_count: 0,
            has_number: false,
            matches: vec![None; selectors.len()],
            has_numeric_name: false,
            names: Vec::new(),
        };
        loop {
            let parsed = parser.parse_field(text, row.end)?;
            row.non_blank_field_count += usize::from(!parsed.field.is_blank(text));
            row.add_field(&parsed.field.get_text(text), selectors);
            row.end = parsed.next_offset;
            if parsed.ends_row {
                return Ok(row);
            }
        }
    }

    pub fn count_matches(&self) -> usize {
        self.matches.iter().flatten().count()
    }

    pub fn count_exact_matches(&self) -> usize {
        self.matches.iter().flatten().filter(|name_match| name_match.is_exact).count()
    }

    pub fn list_names(&self) -> String {
        join_names(self.names.clone())
    }

    fn add_field(&mut self, name: &[u8], selectors: &[ColumnSelector]) {
        let normalized_name = normalize_name(name);
        self.has_number |= is_number(&normalized_name);
        for (selector, best_match) in selectors.iter().zip(&mut self.matches) {
            if selector.normalized_name != normalized_name {
                continue;
            }
            if selector.number.is_some() {
                self.has_numeric_name = true;
                continue;
            }
            let is_exact = selector.argument.as_bytes() == name;
            match best_match {
                Some(previous) if previous.is_exact == is_exact => previous.is_ambiguous = true,
                Some(previous) if previous.is_exact => {}
                _ => {
                    let column_index = self.field_count;
                    *best_match = Some(NameMatch { column_index, is_exact, is_ambiguous: false });
                }
            }
        }
        if self.names.len() <= MAX_LISTED_NAMES {
            self.names.push(quote_excerpt(name));
        }
        self.field_count += 1;
    }
}
