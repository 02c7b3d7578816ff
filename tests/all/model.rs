//! A naive model of the analyze stage, and the `JobSpec` that stands for the same options.
//!
//! For `--words` it calls the real tokenizer on whole tokens, so it shows only that the words do not
//! depend on the scan, chunks, threads or memory. `words.rs` checks the words themselves.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use bstr::{BString, ByteSlice};
use regex::bytes::Regex;
use wordcount::analyze::{
    DocumentSpec, DocumentUnit, SegmentationOptions, Separators, UnicodeTokenizer,
};
use wordcount::input::{Field, RecordFormat};
use wordcount::job::{AnalysisSpec, Grouping, InputSpec, JobSpec, TokenizerSpec};

const BOM: &[u8] = b"\xef\xbb\xbf";
/// Each group value, and its form in a key.
const GROUPS: [(&str, &str); 3] = [
    ("", ""),
    ("g\t\\1", r"g\t\\1"),
    (
        "a group whose name is longer than any fixed-width key",
        "a group whose name is longer than any fixed-width key",
    ),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InputFormat {
    Text,
    JsonLines,
    Csv,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GroupBy {
    Nothing,
    Field,
    File,
}

#[derive(Clone, Debug)]
pub struct Model {
    pub format: InputFormat,
    pub delimiters: String,
    pub has_unicode_words: bool,
    pub pattern: Option<&'static str>,
    pub lowercases: bool,
    /// Any text, whose runs of letters and digits become the stop words.
    pub stop_word_text: BString,
    /// Any text, whose runs of letters and digits become the entries of `--only`.
    pub term_text: Option<BString>,
    pub ngram_lengths: Option<RangeInclusive<usize>>,
    pub documents: DocumentSpec,
    pub group_by: GroupBy,
}

impl Default for Model {
    fn default() -> Self {
        Model {
            format: InputFormat::Text,
            delimiters: " \x0c".into(),
            has_unicode_words: false,
            pattern: None,
            lowercases: false,
            stop_word_text: "".into(),
            term_text: None,
            ngram_lengths: None,
            documents: DocumentSpec::default(),
            group_by: GroupBy::Nothing,
        }
    }
}

/// How many of each unit come before a word in all the input.
#[derive(Clone, Copy, Default)]
struct Position {
    file: usize,
    record: usize,
    field: usize,
    line: usize,
    /// A run of records with the same group.
    group_run: usize,
}

impl Position {
    fn get_index(self, unit: DocumentUnit) -> usize {
        match unit {
            DocumentUnit::File => self.file,
            DocumentUnit::Record => self.record,
            DocumentUnit::Line => self.line,
        }
    }
}

struct Occurrence {
    word: Vec<u8>,
    position: Position,
    /// The start of its key: empty, or a group and a TAB.
    prefix: String,
}

pub struct ExpectedKeys {
    /// In the order in which a mapper writes them.
    pub keys: Vec<Vec<u8>>,
    pub document_count: u64,
}

pub fn strip_boms(text: &[u8]) -> &[u8] {
    text.strip_prefix(BOM).map_or(text, strip_boms)
}

pub fn find_unicode_words(token: &[u8]) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    let on_word = |word: &[u8], _| {
        words.push(word.into());
        Ok(())
    };
    UnicodeTokenizer::new(SegmentationOptions::default()).for_each_word(token, on_word).unwrap();
    words
}

fn get_group_index(record_index: usize) -> usize {
    record_index / 2 % GROUPS.len()
}

fn split_alphanumeric_runs(text: &[u8]) -> Vec<&[u8]> {
    text.fields_with(|character| !character.is_alphanumeric()).collect()
}

impl Model {
    /// Writes the files that stand for `texts` and the lists, and returns the job that reads them.
    pub fn create_job(&self, texts: &[BString], directory: &Path) -> JobSpec {
        let write_file = |name: &str, content: &[u8]| {
            std::fs::write(directory.join(name), content).unwrap();
            directory.join(name)
        };
        let paths = texts
            .iter()
            .enumerate()
            .map(|(index, text)| write_file(&index.to_string(), &self.format_file(text)));
        let records = match self.format {
            InputFormat::Text => None,
            InputFormat::JsonLines => {
                Some(RecordFormat::JsonLines(vec![Field::parse("/a/*").unwrap()]))
            }
            InputFormat::Csv => Some(RecordFormat::Csv(vec!["a".into(), "b".into()])),
        };
        let input = InputSpec {
            paths: paths.collect(),
            encoding: Some(encoding_rs::UTF_8),
            force_text: true,
            records,
        };

        let pattern = self.compile_pattern();
        let stop_words = self.list_stop_word_entries(pattern.as_ref());
        let term_list = self
            .term_text
            .as_ref()
            .map(|text| bstr::join("\n", self.list_term_entries(text, pattern.as_ref())));
        let delimiters: String = self.delimiters.chars().flat_map(char::escape_unicode).collect();
        let analysis = AnalysisSpec {
            separators: Some(Separators::parse(delimiters.as_bytes()).unwrap()),
            tokenizer: match self.pattern {
                Some(pattern) => TokenizerSpec::Patterns(vec![pattern.into()]),
                None if self.has_unicode_words => {
                    TokenizerSpec::UnicodeWords { keeps_hyphens: false }
                }
                None => TokenizerSpec::Whole,
            },
            lowercases: self.lowercases,
            stop_word_paths: vec![write_file("stop-words", &bstr::join("\n", stop_words))],
            term_list_paths: term_list.iter().map(|list| write_file("terms", list)).collect(),
            ngram_lengths: self.ngram_lengths.clone(),
            documents: self.documents,
            grouping: match self.group_by {
                GroupBy::Nothing => None,
                GroupBy::Field => Some(Grouping::Field("g".into())),
                GroupBy::File => Some(Grouping::File),
            },
            ..AnalysisSpec::default()
        };
        JobSpec { input, analysis, ..JobSpec::default() }
    }

    pub fn compute_keys(&self, texts: &[BString], paths: &[PathBuf]) -> ExpectedKeys {
        let pattern = self.compile_pattern();
        let pattern = pattern.as_ref();
        let stop_word_entries = self.list_stop_word_entries(pattern).into_iter();
        let stop_words: BTreeSet<_> =
            stop_word_entries.flat_map(|entry| self.find_words(entry, pattern)).collect();
        let terms =
            self.term_text.as_ref().map(|text| self.compute_terms(text, &stop_words, pattern));
        let lengths = match &terms {
            Some(terms) => 1..=terms.iter().map(Vec::len).max().unwrap_or(1),
            None => self.ngram_lengths.clone().unwrap_or(1..=1),
        };

        let (mut occurrences, end) = self.find_occurrences(texts, paths, pattern);
        occurrences.retain(|occurrence| !stop_words.contains(&occurrence.word));
        let mut keys = Vec::new();
        let mut seen = BTreeSet::new();
        for run in occurrences.chunk_by(|first, second| self.can_join(first, second)) {
            for (last_index, last) in run.iter().enumerate() {
                for length in lengths.clone().filter(|&length| length <= last_index + 1) {
                    let phrase = &run[last_index + 1 - length..=last_index];
                    let words: Vec<_> =
                        phrase.iter().map(|occurrence| occurrence.word.clone()).collect();
                    let key = [last.prefix.as_bytes(), &bstr::join(" ", &words)].concat();
                    if terms.as_ref().is_none_or(|terms| terms.contains(&words))
                        && self.documents.once_per.is_none_or(|unit| {
                            seen.insert((last.position.get_index(unit), key.clone()))
                        })
                    {
                        keys.push(key);
                    }
                }
            }
        }
        let document_count = self.documents.once_per.map_or(0, |unit| end.get_index(unit));
        ExpectedKeys { keys, document_count: document_count as u64 }
    }

    fn can_join(&self, first: &Occurrence, second: &Occurrence) -> bool {
        let DocumentSpec { within, once_per } = self.documents;
        let mut units = [within].into_iter().chain(once_per);
        let is_same_field = first.position.field == second.position.field;
        units.all(|unit| first.position.get_index(unit) == second.position.get_index(unit))
            && (is_same_field || within == DocumentUnit::File)
            && first.position.group_run == second.position.group_run
    }

    fn compile_pattern(&self) -> Option<Regex> {
        // No pattern of the tests has an uppercase literal.
        let flags = if self.lowercases { "(?i)" } else { "" };
        self.pattern.map(|pattern| Regex::new(&format!("{flags}{pattern}")).unwrap())
    }

    fn find_words(&self, line: &[u8], pattern: Option<&Regex>) -> Vec<Vec<u8>> {
        let mut line = line.to_vec();
        for separator in self.delimiters.chars().chain(['\t', '\r']) {
            line = line.replace(separator.to_string(), "\n");
        }
        let words = line.split_str("\n").map(strip_boms).flat_map(|token| match pattern {
            Some(pattern) => pattern
                .find_iter(token)
                .map(|found| strip_boms(found.as_bytes()).to_vec())
                .collect(),
            None if self.has_unicode_words => find_unicode_words(token),
            None => vec![token.to_vec()],
        });
        let words = words.filter(|word| !word.is_empty());
        words.map(|word| if self.lowercases { self.lowercase_word(&word) } else { word }).collect()
    }

    fn lowercase_word(&self, word: &[u8]) -> Vec<u8> {
        let mut lowercase = Vec::new();
        for chunk in word.utf8_chunks() {
            let mut text = chunk.valid().replace("I\u{307}", "i").replace('İ', "i").to_lowercase();
            if self.has_unicode_words && self.pattern.is_none() {
                text =
                    icu_normalizer::ComposingNormalizerBorrowed::new_nfc().normalize(&text).into();
            }
            lowercase.extend(text.as_bytes().iter().chain(chunk.invalid()));
        }
        lowercase
    }

    /// The plainest entries. `list_files.rs` checks the other forms.
    fn list_stop_word_entries(&self, pattern: Option<&Regex>) -> Vec<&[u8]> {
        let mut entries = split_alphanumeric_runs(&self.stop_word_text);
        entries.retain(|entry| self.find_words(entry, pattern).len() == 1);
        entries
    }

    fn compute_terms(
        &self,
        text: &[u8],
        stop_words: &BTreeSet<Vec<u8>>,
        pattern: Option<&Regex>,
    ) -> BTreeSet<Vec<Vec<u8>>> {
        let mut terms = BTreeSet::new();
        for entry in self.list_term_entries(text, pattern) {
            let mut words = self.find_words(&entry, pattern);
            words.retain(|word| !stop_words.contains(word));
            match &self.ngram_lengths {
                Some(lengths) if words.len() >= *lengths.start() => {
                    terms.extend(
                        lengths.clone().flat_map(|length| words.windows(length)).map(Vec::from),
                    );
                }
                _ => _ = terms.insert(words),
            }
        }
        terms
    }

    /// Commas separate the records of `text`, and colons their fields.
    fn split_records(&self, text: &[u8]) -> Vec<Vec<String>> {
        let split_fields = |record: &str| {
            if self.format == InputFormat::Csv {
                let (first, second) = record.split_once(':').unwrap_or((record, ""));
                return vec![format!("{first}."), format!(".{second}")];
            }
            record.split_terminator(':').map(String::from).collect()
        };
        text.to_str_lossy().split(',').map(split_fields).collect()
    }

    fn format_file(&self, text: &[u8]) -> Vec<u8> {
        let mut file = match self.format {
            InputFormat::Text => return text.into(),
            InputFormat::JsonLines => String::new(),
            InputFormat::Csv => "a,g,b\n".into(),
        };
        for (record_index, fields) in self.split_records(text).iter().enumerate() {
            let group = GROUPS[get_group_index(record_index)].0;
            if self.format == InputFormat::JsonLines {
                file += &serde_json::json!({ "a": fields, "g": group }).to_string();
            } else {
                let quoted = [&fields[0], group, &fields[1]]
                    .map(|field| format!("\"{}\"", field.replace('"', "\"\"")));
                file += &quoted.join(",");
            }
            file.push('\n');
        }
        file.into()
    }

    /// Returns every word, and the position after the last.
    fn find_occurrences(
        &self,
        texts: &[BString],
        paths: &[PathBuf],
        pattern: Option<&Regex>,
    ) -> (Vec<Occurrence>, Position) {
        let mut occurrences = Vec::new();
        let mut position = Position::default();
        let mut last_prefix = String::new();
        for (text, path) in texts.iter().zip(paths) {
            let terminate_fields = |fields: Vec<String>| {
                fields.into_iter().map(|field| (field + "\n").into_bytes()).collect()
            };
            let records: Vec<Vec<Vec<u8>>> = match self.format {
                InputFormat::Text => vec![vec![text.to_vec()]],
                _ => self.split_records(text).into_iter().map(terminate_fields).collect(),
            };
            for (record_index, fields) in records.iter().enumerate() {
                let prefix = match self.group_by {
                    GroupBy::Nothing => String::new(),
                    GroupBy::Field => format!("{}\t", GROUPS[get_group_index(record_index)].1),
                    GroupBy::File => format!("{}\t", path.display()),
                };
                for field in fields {
                    position.group_run += usize::from(prefix != last_prefix);
                    last_prefix.clone_from(&prefix);
                    for line in field.replace("\r\n", "\n").replace("\r", "\n").lines() {
                        for word in self.find_words(line, pattern) {
                            occurrences.push(Occurrence { word, position, prefix: prefix.clone() });
                        }
                        position.line += 1;
                    }
                    position.field += 1;
                }
                position.record += 1;
            }
            position.file += 1;
        }
        (occurrences, position)
    }

    /// Entries of one to three consecutive runs of letters and digits, each with at least one word.
    fn list_term_entries(&self, text: &[u8], pattern: Option<&Regex>) -> Vec<Vec<u8>> {
        let mut runs = split_alphanumeric_runs(text);
        runs.retain(|run| run.len() < 50 && !self.find_words(run, pattern).is_empty());
        let get_entry =
            |(index, runs): (usize, &[&[u8]])| bstr::join(" ", runs.iter().take(1 + index % 3));
        runs.chunks(3).enumerate().map(get_entry).collect()
    }
}
