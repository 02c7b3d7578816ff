//! Builds [`StopWords`] from list files and built-in lists.

use anyhow::{Result, bail};
use bstr::ByteSlice;

use super::list_entry::{EntryAnalyzer, EntryKind, EntryReport};
use super::list_file::{ListFile, parse_entries};
use super::{Analyzer, BuiltInStopList, ListMemory, Separators, StopWords};
use crate::runtime::printable::quote_excerpt;

/// An entry of more whitespace-separated parts is a list of words, not a phrase.
const MAX_PHRASE_PARTS: usize = 5;

/// The bytes that a word takes in the set in addition to its length, at the peak of a resize.
const BYTES_PER_WORD: usize = 80;

pub struct StopWordsBuilder<'a> {
    analyzer: EntryAnalyzer<'a>,
    stop_words: StopWords,
    size_bytes: usize,
    phrase_entries: EntryReport,
    symbol_entries: EntryReport,
}

impl<'a> StopWordsBuilder<'a> {
    pub fn new(separators: &'a Separators, analyzer: &Analyzer) -> Self {
        StopWordsBuilder {
            analyzer: EntryAnalyzer::new(separators, analyzer),
            stop_words: StopWords::default(),
            size_bytes: 0,
            phrase_entries: EntryReport::default(),
            symbol_entries: EntryReport::default(),
        }
    }

    pub fn add_file(&mut self, file: &ListFile, memory: &mut ListMemory) -> Result<()> {
        let mut entries = parse_entries(file)?.enumerate().peekable();
        let mut has_word = false;
        let mut first_phrase = None;
        while let Some((index, entry)) = entries.next() {
            let part_count = entry.fields().count();
            let is_sole_entry = index == 0 && entries.peek().is_none();
            let is_word_list = part_count > MAX_PHRASE_PARTS || (part_count > 1 && is_sole_entry);
            match self.analyzer.classify_entry(&entry)? {
                EntryKind::Words { word_count } if word_count != 1 && !is_word_list => {
                    self.phrase_entries.add(&entry, &file.name);
                    if part_count > 1 && first_phrase.is_none() {
                        first_phrase = Some(quote_excerpt(&entry));
                    }
                }
                EntryKind::DropsSymbol | EntryKind::Literal(_) if is_word_list => {
                    has_word = true;
                    for part in entry.fields() {
                        let kind = self.analyzer.classify_entry(part)?;
                        self.add_entry(part, kind, &file.name, memory)?;
                    }
                }
                kind => {
                    has_word |= !matches!(kind, EntryKind::DropsSymbol);
                    self.add_entry(&entry, kind, &file.name, memory)?;
                }
            }
        }
        if !has_word && let Some(phrase) = first_phrase {
            bail!(
                "entries such as {phrase} may be words or phrases, and a stop list holds only words; \
                 separate the words with newlines or commas"
            );
        }
        Ok(())
    }

    pub fn add_built_in_list(&mut self, list: BuiltInStopList) -> Result<()> {
        for entry in list.iter_entries() {
            // Case mapping does not always round-trip: nasıl gives NASIL, and daß gives DASS.
            let mut spellings = vec![entry.as_bytes().to_vec(), entry.to_uppercase().into_bytes()];
            let mut words = Vec::new();
            self.analyzer.for_each_word(entry.as_bytes(), |word| {
                words.push(word.to_vec());
                Ok(())
            })?;
            // A pattern may match only the stem of a contraction, but `would've` does not list `would`.
            let stem = entry.split_once(['\'', '’']).filter(|(_, suffix)| !suffix.is_empty());
            if words.len() == 1 && stem.is_none_or(|(stem, _)| stem.as_bytes() != words[0]) {
                spellings.extend(words);
            }
            for spelling in spellings {
                self.stop_words.any_case.insert(self.analyzer.lowercase_word(&spelling).into());
            }
        }
        Ok(())
    }

    /// Returns the warnings about entries that drop nothing.
    pub fn format_warnings(&self) -> Vec<String> {
        let option = "--stop-words";
        let warnings = [
            self.phrase_entries.format_warning(
                option,
                "nothing",
                "a stop word must be exactly one word",
            ),
            self.symbol_entries.format_symbol_warning(option),
        ];
        warnings.into_iter().flatten().collect()
    }

    pub fn build(self, memory: ListMemory) -> StopWords {
        StopWords { _reservation: Some(memory.into_reservation()), ..self.stop_words }
    }

    fn add_entry(
        &mut self,
        entry: &[u8],
        kind: EntryKind,
        file_name: &str,
        memory: &mut ListMemory,
    ) -> Result<()> {
        let mut add_word = |word: &[u8]| {
            if self.stop_words.case_sensitive.insert(word.into()) {
                self.size_bytes += word.len() + BYTES_PER_WORD;
            }
            memory.set_list_bytes(self.size_bytes)
        };
        match kind {
            EntryKind::Words { .. } => self.analyzer.for_each_word(entry, add_word)?,
            EntryKind::Literal(word) => add_word(&word)?,
            EntryKind::DropsSymbol => self.symbol_entries.add(entry, file_name),
        }
        Ok(())
    }
}
