//! The fields that a job selects from all its Parquet files, and whether any record has each.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use anyhow::{Result, bail};

use crate::input::format::pointer::Field;
use crate::runtime::printable::quote_excerpt;

pub struct ParquetFields {
    pub(super) text_fields: Vec<Arc<SelectedField>>,
    pub(super) group_field: Option<Arc<SelectedField>>,
    /// The display name of the first file that was opened and has rows.
    pub(super) first_nonempty_file: OnceLock<String>,
}

pub struct SelectedField {
    option: &'static str,
    pub pointer: Field,
    is_present: AtomicBool,
}

impl SelectedField {
    fn parse(option: &'static str, argument: &str) -> Result<Arc<Self>> {
        let pointer = Field::parse(argument)?;
        Ok(Arc::new(SelectedField { option, pointer, is_present: AtomicBool::new(false) }))
    }

    /// Formats the option and its value for a message.
    pub fn format_option(&self) -> String {
        format!("{} {}", self.option, quote_excerpt(self.pointer.argument.as_bytes()))
    }

    #[inline]
    pub fn mark_present(&self) {
        // An unconditional store would move the cache line between the workers.
        if !self.is_present.load(Relaxed) {
            self.is_present.store(true, Relaxed);
        }
    }
}

impl ParquetFields {
    pub fn new(columns: &[String], group_field: Option<&str>) -> Result<Arc<Self>> {
        let text_fields =
            columns.iter().map(|column| SelectedField::parse("--parquet-column", column));
        let group_field = group_field.map(|field| SelectedField::parse("--group-by", field));
        Ok(Arc::new(ParquetFields {
            text_fields: text_fields.collect::<Result<_>>()?,
            group_field: group_field.transpose()?,
            first_nonempty_file: OnceLock::new(),
        }))
    }

    /// Fails if no record had some field. The schema cannot reveal a mistyped map key or list
    /// index, so this is called after all the input has been read.
    pub fn check_coverage(&self) -> Result<()> {
        if let Some(file_name) = self.first_nonempty_file.get()
            && let Some(field) = self.iter().find(|field| !field.is_present.load(Relaxed))
        {
            bail!(
                "{file_name}: no record has the map key or list index in {}; -a continues without it",
                field.format_option()
            );
        }
        Ok(())
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Arc<SelectedField>> {
        self.text_fields.iter().chain(&self.group_field)
    }
}
