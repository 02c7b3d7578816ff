//! Tracks which fields occur in the input. A field that no record has is probably misspelled.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, bail};

use super::hints;
use super::projection::{FieldSet, JsonProjection};
use crate::input::format::batch::ChunkOrigin;
use crate::runtime::printable::quote_excerpt;

/// What some records show about each field.
///
/// Two fields are alternatives if they read different types at the same path, as `/content` and
/// `/content/*/text` do. An input may contain only one of those types.
#[derive(Clone, Copy, Default)]
pub struct FieldPresence {
    /// The fields that had a value, even null.
    pub found: FieldSet,
    /// The fields that could not have a value, because an alternative had it.
    pub exempt: FieldSet,
    /// The fields that were the alternative for some value, so their absence is an error.
    pub required: FieldSet,
}

impl FieldPresence {
    pub fn merge(&mut self, other: FieldPresence) {
        self.found |= other.found;
        self.exempt |= other.exempt;
        self.required |= other.required;
    }
}

#[derive(Default)]
pub struct FieldCoverage {
    found: AtomicU64,
    exempt: AtomicU64,
    required: AtomicU64,
    first_record: Mutex<Option<RecordDescription>>,
}

/// What the error message needs of the input's first record.
struct RecordDescription {
    file_index: usize,
    chunk_start: u64,
    input_name: String,
    key_list: String,
    /// For each field, the pointer that the user probably meant.
    corrections: Vec<Option<String>>,
}

impl FieldCoverage {
    pub fn add_presence(&self, presence: FieldPresence) {
        self.found.fetch_or(presence.found, Relaxed);
        self.exempt.fetch_or(presence.exempt, Relaxed);
        self.required.fetch_or(presence.required, Relaxed);
    }

    /// Describes `record`, the first of its chunk, if a field has not been found yet and no earlier
    /// record has been described.
    pub fn offer_first_record(
        &self,
        projection: &JsonProjection,
        record: &[u8],
        origin: ChunkOrigin,
        presence: FieldPresence,
    ) {
        if self.found.load(Relaxed) | presence.found == projection.get_all_fields() {
            return;
        }
        let mut first_record = self.first_record.lock().unwrap();
        if let Some(first) = &*first_record
            && (first.file_index, first.chunk_start) <= (origin.file_index, origin.start)
        {
            return;
        }
        *first_record = Some(RecordDescription {
            file_index: origin.file_index,
            chunk_start: origin.start,
            input_name: origin.input_name.into(),
            key_list: hints::list_keys(record),
            corrections: hints::suggest_corrections(projection, record),
        });
    }

    pub fn check(&self, projection: &JsonProjection) -> Result<()> {
        let optional = self.exempt.load(Relaxed) & !self.required.load(Relaxed);
        let missing = projection.get_all_fields() & !self.found.load(Relaxed) & !optional;
        let first_record = self.first_record.lock().unwrap();
        let Some(record) = first_record.as_ref().filter(|_| missing != 0) else {
            return Ok(());
        };
        let index = missing.trailing_zeros() as usize;
        let option = projection.get_option_name(index);
        let argument = quote_excerpt(projection.fields[index].argument.as_bytes());
        let error =
            format!("{}: no record has the field {argument} of {option}", record.input_name);
        let key_list = format!("the first record's fields are {}", record.key_list);
        match &record.corrections[index] {
            Some(pointer) => {
                bail!("{error}; {key_list}; use: {}", hints::format_option(option, pointer))
            }
            None => bail!("{error} (-a continues without it); {key_list}"),
        }
    }
}
