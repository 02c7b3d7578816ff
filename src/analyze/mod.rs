//! The analyze stage: from text to the keys that are counted. It does no I/O.
//!
//! A [`TokenStream`] finds tokens, and already resolves ASCII ones into words. The [`Analyzer`]
//! tokenizes and filters the others. A [`WordBuffer`] holds words in order, from which a
//! [`PhraseBuilder`] forms n-grams or term-list matches.

mod analyzer;
mod built_in;
mod byte_classes;
mod byte_set;
mod cache;
mod cjk;
mod class;
mod deduplicator;
mod dictionary;
mod documents;
mod fold;
mod groups;
mod language;
mod list_entry;
mod list_file;
mod list_memory;
mod long_line;
mod lowercase;
mod ngram_context;
mod normalize;
mod patterns;
mod phrases;
mod plan;
mod scan;
mod separators;
mod stop_words;
mod stop_words_builder;
mod term_list;
mod token_stream;
mod unicode;
mod uzbek;
mod word_buffer;

pub use analyzer::{Analyzer, FinalWordTest, Tokenizer};
pub use built_in::BuiltInStopList;
pub(crate) use cache::AnalyzerCache;
pub(crate) use deduplicator::{DocumentDeduplicator, MAX_DEDUPLICATOR_BYTES};
pub(crate) use documents::{DocumentBoundary, DocumentCounter, DocumentIdAssigner};
pub use documents::{DocumentSpec, DocumentUnit, MAX_PHRASE_WORDS};
pub(crate) use groups::{GroupBoundaries, GroupPrefixer};
pub use language::Language;
pub use list_file::ListFile;
pub use list_memory::ListMemory;
pub(crate) use ngram_context::{NgramContextExchange, find_split_context};
pub use patterns::{PatternOptions, Patterns, RepeatedClass, check_pattern};
pub(crate) use phrases::{KeyBatch, PhraseBuilder};
pub use plan::AnalysisPlan;
pub use separators::Separators;
pub use stop_words::StopWords;
pub use stop_words_builder::StopWordsBuilder;
pub use term_list::{Match, TermList, TermListBuilder, TermMatcher, WordWindow};
pub(crate) use token_stream::{ScanPlan, TokenStream};
pub use unicode::{SegmentationOptions, UnicodeTokenizer};
pub(crate) use word_buffer::{TokenCursor, WordBuffer};
