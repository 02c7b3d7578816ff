//! Input statistics, and warnings about input that may not be counted as the user intended.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

/// The maximum number of inputs that one warning lists by name.
const MAX_LISTED_INPUTS: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Warning {
    /// Invalid UTF-8, a NUL, or bytes that transcoding replaced with U+FFFD.
    InvalidBytes,
    UnicodeSpace,
    AlreadyUtf8,
    JsonAsText,
    ResultAsText,
    MissingField,
    NotText,
    UnderscorePrefix,
    DuplicateLink,
    MissingSuccessMarker,
    MissingFinalNewline,
}

pub struct WarningMessage {
    pub kind: Warning,
    /// One line that names the affected inputs.
    pub text: String,
}

/// The inputs that one kind of warning applies to.
#[derive(Default)]
struct AffectedInputs {
    count: usize,
    /// The first names in sorted order, so that the message is independent of thread scheduling.
    first_names: Vec<String>,
}

#[derive(Default)]
pub struct InputReport {
    /// As stored, before decompression.
    pub bytes_read: AtomicU64,
    pub bytes_decompressed: AtomicU64,
    pub has_compressed_input: AtomicBool,
    pub(super) records_without_field: AtomicU64,
    /// The number of passes that have been started after the first one.
    repeated_pass_count: AtomicU64,
    is_quiet: bool,
    warnings: Mutex<BTreeMap<Warning, AffectedInputs>>,
}

impl InputReport {
    pub fn new(is_quiet: bool) -> Self {
        InputReport { is_quiet, ..InputReport::default() }
    }

    /// Excludes what has been read so far, such as word lists, from the statistics.
    pub fn reset_byte_counts(&self) {
        self.bytes_read.store(0, Relaxed);
        self.bytes_decompressed.store(0, Relaxed);
        self.has_compressed_input.store(false, Relaxed);
    }

    /// Records that the input is read again. Only the first pass adds warnings.
    pub fn start_next_pass(&self) {
        self.repeated_pass_count.fetch_add(1, Relaxed);
    }

    pub fn get_repeated_pass_count(&self) -> u64 {
        self.repeated_pass_count.load(Relaxed)
    }

    pub(super) fn are_warnings_enabled(&self) -> bool {
        !self.is_quiet && self.get_repeated_pass_count() == 0
    }

    /// Must be called once for each input that `warning` applies to.
    pub(super) fn add_warning(&self, warning: Warning, input_name: &str) {
        if !self.are_warnings_enabled() {
            return;
        }
        let mut warnings = self.warnings.lock().unwrap();
        let inputs = warnings.entry(warning).or_default();
        inputs.count += 1;
        let index = inputs.first_names.partition_point(|name| name.as_str() < input_name);
        inputs.first_names.insert(index, input_name.into());
        inputs.first_names.truncate(MAX_LISTED_INPUTS);
    }

    /// Removes and returns the warnings so far, one message for each kind.
    pub fn take_warnings(&self) -> Vec<WarningMessage> {
        let warnings = std::mem::take(&mut *self.warnings.lock().unwrap());
        let mut messages = Vec::new();
        for (kind, AffectedInputs { count, mut first_names }) in warnings {
            let unlisted = match count - first_names.len() {
                0 => String::new(),
                unlisted_count => format!(" and {unlisted_count} more, {count} in all"),
            };
            first_names.dedup();
            let names = first_names.join(", ");
            let text = format!("{names}{unlisted}: warning: {}", self.describe_warning(kind));
            messages.push(WarningMessage { kind, text });
        }
        messages
    }

    fn describe_warning(&self, warning: Warning) -> String {
        let description = match warning {
            Warning::InvalidBytes => {
                "some bytes are not UTF-8 text; if the input has another encoding, specify it, as \
                 in --encoding windows-1252"
            }
            Warning::UnicodeSpace => {
                "no-break or other Unicode spaces are counted as parts of words; --words splits \
                 at them"
            }
            Warning::AlreadyUtf8 => {
                "this looks like UTF-8, which --encoding decodes incorrectly; count it without \
                 that option, or save it with a BOM"
            }
            Warning::JsonAsText => {
                "this is JSON, so keys and escapes are counted as words; for JSON Lines, specify \
                 the field that contains the text, as in --json-field text"
            }
            Warning::ResultAsText => {
                "this looks like a result, so its counts are counted as words; wc-reduce merges \
                 results"
            }
            Warning::MissingField => {
                let record_count = self.records_without_field.load(Relaxed);
                let plural = if record_count == 1 { "" } else { "s" };
                return format!(
                    "a --json-field or --csv-column is missing or null in {record_count} \
                     record{plural}"
                );
            }
            Warning::NotText => {
                "skipped, because the content is not text or records; UTF-16 with no BOM needs \
                 --encoding, and -a counts any file as text"
            }
            Warning::UnderscorePrefix => {
                "skipped, as Hadoop skips names that start with _; pass such a path as an \
                 argument to count it"
            }
            Warning::DuplicateLink => {
                "symbolic links give a file in the directory several paths; it is counted once"
            }
            Warning::MissingSuccessMarker => {
                "the part files have no _SUCCESS marker, so the job's output may be incomplete"
            }
            Warning::MissingFinalNewline => "the last line has no newline, so it may be truncated",
        };
        description.into()
    }
}
