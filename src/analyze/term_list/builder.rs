//! Builds a [`TermList`] from list files.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, ensure};

use super::length_filter::{IS_PHRASE, IS_SUFFIX, LengthFilter};
use super::phrase_table::PhraseTable;
use super::rolling_hash::{PhraseLength, WordHasher};
use super::{MAX_PHRASE_WORDS, TermList};
use crate::analyze::list_entry::{EntryAnalyzer, EntryKind, EntryReport};
use crate::analyze::list_file::{ListFile, check_one_text_column, parse_entries, parse_texts};
use crate::analyze::{Analyzer, ListMemory, Separators};
use crate::runtime::printable::quote_excerpt;

/// A length with more phrases starts a new chain of filters. The suffixes of so many phrases would
/// enlarge the filters of all shorter lengths, and reject few words.
const MAX_CHAINED_PHRASES: usize = 1 << 14;

pub struct TermListBuilder<'a> {
    analyzer: EntryAnalyzer<'a>,
    /// `None` without `--ngrams`.
    ngram_lengths: Option<RangeInclusive<usize>>,
    phrases: PhraseSet,
    symbol_entries: EntryReport,
    /// The phrases of which only one word is not a stop word.
    reduced_entries: EntryReport,
}

impl<'a> TermListBuilder<'a> {
    pub fn new(
        ngram_lengths: Option<RangeInclusive<usize>>,
        separators: &'a Separators,
        analyzer: &Analyzer,
    ) -> Self {
        TermListBuilder {
            analyzer: EntryAnalyzer::new(separators, analyzer),
            ngram_lengths,
            phrases: PhraseSet::new(),
            symbol_entries: EntryReport::default(),
            reduced_entries: EntryReport::default(),
        }
    }

    pub fn add_file(&mut self, file: &ListFile, memory: &mut ListMemory) -> Result<()> {
        let Some(ngram_lengths) = self.ngram_lengths.clone() else {
            return parse_entries(file)?
                .try_for_each(|entry| self.add_entry(&entry, &file.name, memory));
        };
        if *ngram_lengths.end() > 1 {
            check_one_text_column(file)?;
        }
        for text in parse_texts(file)? {
            self.analyzer.for_each_word(text, |word| self.phrases.push_word(word, memory))?;
            let word_count = self.phrases.count_pending_words();
            if word_count < *ngram_lengths.start() {
                self.phrases.insert_ngrams(word_count..=word_count, memory)?;
            } else {
                self.phrases.insert_ngrams(ngram_lengths.clone(), memory)?;
            }
        }
        Ok(())
    }

    fn add_entry(&mut self, entry: &[u8], file_name: &str, memory: &mut ListMemory) -> Result<()> {
        match self.analyzer.classify_entry(entry)? {
            EntryKind::Words { word_count } => {
                ensure!(
                    word_count <= MAX_PHRASE_WORDS,
                    "the entry {} has {word_count} words, and the limit for a phrase is {MAX_PHRASE_WORDS}; \
                     add -n 1 to match each of its words, or -n N to match its N-grams",
                    quote_excerpt(entry)
                );
                self.analyzer.for_each_word(entry, |word| self.phrases.push_word(word, memory))?;
                if word_count > 1 && self.phrases.count_pending_words() == 1 {
                    self.reduced_entries.add(entry, file_name);
                }
            }
            EntryKind::Literal(word) => self.phrases.push_word(&word, memory)?,
            EntryKind::DropsSymbol => self.symbol_entries.add(entry, file_name),
        }
        let word_count = self.phrases.count_pending_words();
        self.phrases.insert_ngrams(word_count..=word_count, memory)
    }

    /// Returns the warnings about entries that do not match as written, or about an empty list.
    pub fn format_warnings(&self) -> Vec<String> {
        let mut warnings = Vec::from_iter(self.symbol_entries.format_symbol_warning("--only"));
        if warnings.is_empty() && self.phrases.table.get_phrase_count() == 0 {
            warnings.push("--only lists nothing: no entry has a word that the tokenizer and the stop words keep".into());
        }
        warnings.extend(self.reduced_entries.format_warning(
            "--only",
            "as a single word",
            "the other words are stop words; to match whole phrases, give no stop words",
        ));
        warnings
    }

    pub fn build(self, mut memory: ListMemory) -> Result<TermList> {
        let filters = self.phrases.build_filters(&mut memory)?;
        let filter_bytes: usize = filters.iter().map(LengthFilter::get_size_bytes).sum();
        memory.set_list_bytes(self.phrases.table.get_size_bytes() + filter_bytes)?;
        Ok(TermList {
            word_hasher: self.phrases.word_hasher,
            filters,
            phrases: self.phrases.table,
            _reservation: memory.into_reservation(),
        })
    }
}

/// The phrases so far. A position is a number of words from the start of the table's text.
struct PhraseSet {
    word_hasher: WordHasher,
    table: PhraseTable,
    /// The rolling hash of the words before each position.
    prefix_hashes: Vec<u64>,
    /// The offset of each word of the current entry in the table's text, and of the entry's end.
    pending_starts: Vec<u32>,
    /// For each phrase length, the positions at which the phrases end.
    end_positions: BTreeMap<usize, Vec<u32>>,
}

impl PhraseSet {
    fn new() -> Self {
        PhraseSet {
            word_hasher: WordHasher::new(),
            table: PhraseTable::new(),
            prefix_hashes: vec![0],
            pending_starts: vec![0],
            end_positions: BTreeMap::new(),
        }
    }

    /// Appends `word` to the current entry.
    fn push_word(&mut self, word: &[u8], memory: &mut ListMemory) -> Result<()> {
        self.table.text.extend_from_slice(word);
        self.table.text.push(b' ');
        let end = u32::try_from(self.table.text.len()).ok();
        self.pending_starts.push(end.context("the words of the list exceed the limit of 4 GiB")?);
        let prefix_hash = self.prefix_hashes[self.prefix_hashes.len() - 1];
        self.prefix_hashes.push(self.word_hasher.append_word(prefix_hash, word, 0, word.len()));
        memory.set_list_bytes(self.get_size_bytes())
    }

    fn count_pending_words(&self) -> usize {
        self.pending_starts.len() - 1
    }

    /// Inserts the n-grams of the current entry that have one of `lengths`, and ends the entry.
    fn insert_ngrams(
        &mut self,
        lengths: RangeInclusive<usize>,
        memory: &mut ListMemory,
    ) -> Result<()> {
        let word_count = self.count_pending_words();
        let first_position = self.prefix_hashes.len() - 1 - word_count;
        let previous_phrase_count = self.table.get_phrase_count();
        for length in lengths.filter(|length| (1..=word_count).contains(length)) {
            let phrase_length = PhraseLength::new(length);
            for end in length..=word_count {
                memory.set_list_bytes(self.get_size_bytes() + self.table.get_resize_bytes())?;
                let hash = self.hash_phrase(phrase_length, first_position + end);
                let span = [self.pending_starts[end - length], self.pending_starts[end] - 1];
                if self.table.insert(hash, span) {
                    self.end_positions
                        .entry(length)
                        .or_default()
                        .push((first_position + end) as u32);
                }
            }
        }
        if self.table.get_phrase_count() == previous_phrase_count {
            self.table.text.truncate(self.pending_starts[0] as usize);
            self.prefix_hashes.truncate(first_position + 1);
        }
        self.pending_starts.clear();
        self.pending_starts.push(self.table.text.len() as u32);
        Ok(())
    }

    fn hash_phrase(&self, length: PhraseLength, end_position: usize) -> u64 {
        let hash_before = self.prefix_hashes[end_position - length.word_count];
        length.hash_phrase(hash_before, self.prefix_hashes[end_position])
    }

    fn get_size_bytes(&self) -> usize {
        self.table.get_size_bytes()
            + size_of_val(&self.prefix_hashes[..])
            + size_of_val(&self.pending_starts[..])
            + self.table.get_phrase_count() * size_of::<u32>()
    }

    /// A filter has the phrases of its length, and the suffixes of the longer phrases in its chain.
    fn build_filters(&self, memory: &mut ListMemory) -> Result<Vec<LengthFilter>> {
        let mut filters = Vec::new();
        let mut size_bytes = self.get_size_bytes();
        for (&length, phrase_ends) in &self.end_positions {
            let longer_phrases = self.end_positions.range(length + 1..).map(|(_, ends)| ends);
            let suffix_ends =
                longer_phrases.take_while(|ends| ends.len() <= MAX_CHAINED_PHRASES).flatten();
            let key_count = phrase_ends.len() + suffix_ends.clone().count();
            let starts_chain = filters.is_empty() || phrase_ends.len() > MAX_CHAINED_PHRASES;
            let phrase_length = PhraseLength::new(length);
            // The filter's zeroed pages are not resident until a flag is set.
            let mut filter = LengthFilter::new(phrase_length, starts_chain, key_count);
            size_bytes += filter.get_size_bytes();
            memory.set_list_bytes(size_bytes)?;
            for &end in phrase_ends {
                filter.set_flag(self.hash_phrase(phrase_length, end as usize), IS_PHRASE);
            }
            for &end in suffix_ends {
                filter.set_flag(self.hash_phrase(phrase_length, end as usize), IS_SUFFIX);
            }
            filters.push(filter);
        }
        Ok(filters)
    }
}
