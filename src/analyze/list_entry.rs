//! Applies the job's analyzer to the entries of a list, and finds those that cannot match.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use bstr::ByteSlice;
use icu_properties::props::{EnumeratedProperty, GeneralCategory};

use super::list_file::is_list_syntax;
use super::{Analyzer, Separators, StopWords};
use crate::runtime::printable::{escape_control_characters, quote_excerpt};

/// How many entries a warning names.
const MAX_NAMED_ENTRIES: usize = 10;

/// A longer token is omitted from a suggested pattern.
const MAX_SUGGESTED_TOKEN_BYTES: usize = 80;

/// The characters that Unicode classes as punctuation, but that change the meaning of a term.
const SYMBOLIC_PUNCTUATION: &str = r"#%&*@\_()[]{}§¶†‡‰＃％＆＊＠";

/// Punctuation that is a symbol at the start of an entry, as in `.NET`, `:D` or `-1`.
const LEADING_SYMBOLS: &[u8] = b".,:;!?/-";

/// How the tokenizer treats an entry.
pub enum EntryKind {
    /// It finds `word_count` words, including stop words, and drops no symbol.
    Words { word_count: usize },
    /// A pattern does not match the entry, which is therefore listed as this one word. It may still
    /// occur as the capture of a `word` group.
    Literal(Vec<u8>),
    /// The entry matches nothing, since its words would also match without the symbol.
    DropsSymbol,
}

pub struct EntryAnalyzer<'a> {
    separators: &'a Separators,
    analyzer: Analyzer,
    /// The same analyzer without stop words: it drops only what its tokenizer drops.
    unfiltered_analyzer: Analyzer,
}

impl<'a> EntryAnalyzer<'a> {
    pub fn new(separators: &'a Separators, analyzer: &Analyzer) -> Self {
        let mut unfiltered_analyzer = analyzer.clone();
        unfiltered_analyzer.set_stop_words(StopWords::default());
        EntryAnalyzer { separators, analyzer: analyzer.clone(), unfiltered_analyzer }
    }

    /// Calls `on_word` with each word that `text` would have in the input.
    pub fn for_each_word(
        &mut self,
        text: &[u8],
        on_word: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        analyze_text(text, self.separators, &mut self.analyzer, on_word)
    }

    pub fn classify_entry(&mut self, entry: &[u8]) -> Result<EntryKind> {
        let mut word_count = 0;
        let mut kept_symbol_count = 0;
        let mut first_kept_byte = None;
        analyze_text(entry, self.separators, &mut self.unfiltered_analyzer, |word| {
            word_count += 1;
            kept_symbol_count += count_symbols(word);
            first_kept_byte = first_kept_byte.or(word.first().copied());
            Ok(())
        })?;
        let drops_leading_symbol = entry
            .first()
            .is_some_and(|byte| LEADING_SYMBOLS.contains(byte) && Some(*byte) != first_kept_byte);
        Ok(if word_count == 0 && entry.chars().any(char::is_alphanumeric) {
            let word = if self.analyzer.lowercases() { self.lowercase_word(entry) } else { entry };
            EntryKind::Literal(word.to_vec())
        } else if drops_leading_symbol || kept_symbol_count < count_symbols(entry) {
            EntryKind::DropsSymbol
        } else {
            EntryKind::Words { word_count }
        })
    }

    /// Lowercases `word`, whether or not the analyzer lowercases.
    pub fn lowercase_word<'word>(&'word mut self, word: &'word [u8]) -> &'word [u8] {
        self.analyzer.lowercase_filter.apply(word)
    }
}

fn analyze_text(
    text: &[u8],
    separators: &Separators,
    analyzer: &mut Analyzer,
    mut on_word: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mut text = text.to_vec();
    separators.mask_multibyte_separators(&mut text);
    for token in separators.split_tokens(&text) {
        analyzer.analyze_token(token, &mut on_word)?;
    }
    Ok(())
}

/// Hyphens, quotes and sentence punctuation are not symbols: `well-known` is the phrase `well known`.
fn count_symbols(text: &[u8]) -> usize {
    use GeneralCategory::{CurrencySymbol, MathSymbol, OtherSymbol};
    let is_symbol = |&character: &char| {
        SYMBOLIC_PUNCTUATION.contains(character)
            || character == '^'
            || matches!(
                GeneralCategory::for_char(character),
                CurrencySymbol | MathSymbol | OtherSymbol
            )
    };
    text.chars().filter(is_symbol).count()
}

/// The entries that do not match as written, for one reason.
#[derive(Default)]
pub struct EntryReport {
    count: usize,
    /// The first entries, quoted, each with its file name.
    examples: Vec<String>,
    /// The tokens of the examples that `\w+` does not match whole.
    symbol_tokens: BTreeSet<String>,
}

impl EntryReport {
    pub fn add(&mut self, entry: &[u8], file_name: &str) {
        if is_list_syntax(entry) {
            return;
        }
        self.count += 1;
        if self.examples.len() < MAX_NAMED_ENTRIES {
            self.examples.push(format!("{} in {file_name}", quote_excerpt(entry)));
            let tokens = entry.fields().filter(|token| {
                token.len() <= MAX_SUGGESTED_TOKEN_BYTES
                    && !token.chars().all(regex_syntax::is_word_character)
            });
            self.symbol_tokens.extend(tokens.map(|token| token.to_str_lossy().into_owned()));
        }
    }

    /// Returns a warning for `option` that says what the entries match, and why, if there are any.
    pub fn format_warning(&self, option: &str, outcome: &str, reason: &str) -> Option<String> {
        let subject = match self.count {
            0 => return None,
            1 => "1 entry matches".into(),
            count => format!("{count} entries match"),
        };
        let ellipsis = if self.count > self.examples.len() { ", ..." } else { "" };
        let examples = self.examples.join(", ");
        Some(format!("{option}: {subject} {outcome} ({examples}{ellipsis}), because {reason}"))
    }

    /// Returns the warning for entries from which the tokenizer drops a symbol.
    pub fn format_symbol_warning(&self, option: &str) -> Option<String> {
        // Of two alternatives that match, the first is used.
        let mut tokens = Vec::from_iter(&self.symbol_tokens);
        tokens.sort_by_key(|token| Reverse(token.len()));
        let mut literals = String::new();
        for token in tokens {
            literals += &regex_syntax::escape(token);
            literals += if token.ends_with(regex_syntax::is_word_character) { r"\b|" } else { "|" };
        }
        let literals = escape_control_characters(literals.as_bytes()).replace('\'', r"\x27");
        let reason = format!(
            r"the tokenizer drops a symbol; to match these literally, tokenize with -e '(?i){literals}\w+' instead"
        );
        self.format_warning(option, "nothing", &reason)
    }
}
