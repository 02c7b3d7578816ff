//! All that is fixed about a job's analysis, once its word lists are loaded. Workers share it.

use std::ops::RangeInclusive;

use super::analyzer::{Analyzer, Tokenizer};
use super::documents::{DocumentBoundary, DocumentSpec, DocumentUnit};
use super::phrases::PhraseSelector;
use super::separators::Separators;
use super::term_list::{TermList, TermMatcher};
use super::token_stream::ScanPlan;

pub struct AnalysisPlan {
    pub separators: Separators,
    pub analyzer: Analyzer,
    pub scan_plan: ScanPlan,
    pub documents: DocumentSpec,
    ngram_lengths: RangeInclusive<usize>,
    term_list: Option<TermList>,
}

impl AnalysisPlan {
    /// A `term_list` has already taken `ngram_lengths` into account.
    pub fn new(
        separators: Separators,
        analyzer: Analyzer,
        documents: DocumentSpec,
        ngram_lengths: RangeInclusive<usize>,
        term_list: Option<TermList>,
    ) -> Self {
        let scan_plan = ScanPlan::new(&separators, &analyzer);
        AnalysisPlan { separators, analyzer, scan_plan, documents, ngram_lengths, term_list }
    }

    pub fn get_max_phrase_words(&self) -> usize {
        match &self.term_list {
            Some(term_list) => term_list.max_phrase_words().max(1),
            None => *self.ngram_lengths.end(),
        }
    }

    /// Whether a few KiB of any usual text hold the words of a phrase.
    pub fn are_words_dense(&self) -> bool {
        self.separators.is_separator(b' ')
            && !matches!(self.analyzer.tokenizer(), Tokenizer::Patterns(_))
    }

    pub fn has_term_list(&self) -> bool {
        self.term_list.is_some()
    }

    /// Whether every word is counted, and by itself.
    pub fn are_keys_words(&self) -> bool {
        self.term_list.is_none() && self.get_max_phrase_words() == 1
    }

    /// Whether the result depends on where files start and end.
    pub fn needs_whole_files(&self) -> bool {
        self.documents.needs_whole_files(self.get_max_phrase_words())
    }

    /// What a phrase does not span.
    pub fn get_phrase_boundary(&self) -> DocumentBoundary {
        match self.documents.get_phrase_scope(self.get_max_phrase_words()) {
            None => DocumentBoundary::None,
            Some(DocumentUnit::Record) if self.documents.within == DocumentUnit::Record => {
                DocumentBoundary::FieldEnd
            }
            Some(unit) => unit.into(),
        }
    }

    pub fn create_phrase_selector(&self) -> PhraseSelector<'_> {
        match &self.term_list {
            Some(term_list) => PhraseSelector::Terms(term_list, TermMatcher::default(), Vec::new()),
            None => PhraseSelector::Ngrams(self.ngram_lengths.clone()),
        }
    }
}
