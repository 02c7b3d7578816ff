//! The flags that define a word.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use bstr::ByteSlice;
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, ValueHint};

use crate::analyze::{BuiltInStopList, Language, Separators};
use crate::job::{AnalysisSpec, TokenizerSpec};
use crate::runtime::process::usage_error;

const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];

#[derive(Args)]
#[command(next_help_heading = "Words")]
pub struct WordFlags {
    /// Split at these characters, and always at TAB, CR and LF [escapes: \t \n \r \f \v \\ \xHH \u{H..}]
    #[arg(short, long, value_name = "CHARS", allow_hyphen_values = true,
          value_parser = OsStringValueParser::new().try_map(parse_delimiters))]
    delimiters: Vec<OsString>,
    /// Tokenize at Unicode word boundaries (UAX #29) and drop punctuation, in any language
    #[arg(short, long)]
    words: bool,
    /// With -w, keep words such as mother-in-law whole
    #[arg(long, requires = "words", conflicts_with = "pattern")]
    keep_hyphens: bool,
    /// Count the matches of REGEX inside each token, as in "[\w']+", or only their group (?<word>...); may be repeated
    #[arg(short = 'e', long, value_name = "REGEX", allow_hyphen_values = true,
          conflicts_with = "words", value_parser = parse_pattern)]
    pattern: Vec<String>,
    /// Lowercase words by Unicode's rules; a pattern with no uppercase letter then ignores case
    #[arg(short, long)]
    lowercase: bool,
    /// Add one language's rules to -l and -w: the dotless i of tr and az, elision in fr, it and ca, the apostrophes of uz
    #[arg(long, value_name = "TAG", value_parser = Language::parse)]
    language: Option<Language>,
    /// Drop the built-in stop words of LANGUAGE, such as en or english, ignoring case; may be repeated
    #[arg(short, long, value_name = "LANGUAGE", value_parser = BuiltInStopList::from_name)]
    stop_list: Vec<BuiltInStopList>,
    /// Drop the stop words in FILE; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    stop_words: Vec<PathBuf>,
    /// Count only the words and phrases in FILE, or with -n the n-grams of its lines; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    only: Vec<PathBuf>,
}

impl WordFlags {
    pub fn to_analysis_spec(&self) -> Result<AnalysisSpec> {
        let tokenizer = if self.words {
            TokenizerSpec::UnicodeWords { keeps_hyphens: self.keep_hyphens }
        } else if self.pattern.is_empty() {
            TokenizerSpec::Whole
        } else {
            TokenizerSpec::Patterns(self.pattern.clone())
        };
        Ok(AnalysisSpec {
            separators: self.parse_separators()?,
            tokenizer,
            lowercases: self.lowercase,
            language: self.language,
            built_in_stop_lists: self.stop_list.clone(),
            stop_word_paths: self.stop_words.clone(),
            term_list_paths: self.only.clone(),
            ..AnalysisSpec::default()
        })
    }

    fn parse_separators(&self) -> Result<Option<Separators>> {
        if self.delimiters.is_empty() {
            return Ok(None);
        }
        // TAB always separates, and it keeps the bytes of two values from forming a character.
        let joined = self.delimiters.join(OsStr::new("\t"));
        match Separators::parse(joined.as_encoded_bytes()) {
            Ok(separators) => Ok(Some(separators)),
            Err(error) => Err(usage_error(&format!("--delimiters: {error}"))),
        }
    }
}

fn parse_delimiters(value: OsString) -> Result<OsString> {
    let bytes = value.as_encoded_bytes();
    let mut classes = String::new();
    let mut other_delimiters = bytes.to_vec();
    for class in POSIX_CLASSES.map(|name| format!("[:{name}:]")) {
        if bytes.contains_str(&class) {
            other_delimiters = other_delimiters.replace(&class, "");
            classes += &class;
        }
    }
    if !classes.is_empty() {
        // The escapes of --delimiters are valid in a pattern too.
        let mut others = String::new();
        for character in other_delimiters.chars() {
            match character {
                '[' | ']' => {}
                '\'' | '^' | '-' | '&' | '~' => others += &format!(r"\x{:02x}", character as u8),
                _ => others.push(character),
            }
        }
        bail!(
            "{classes} is a POSIX class, and --delimiters takes single characters; -w drops \
             punctuation, and -e '[^{classes}{others}]+' counts the runs of other characters"
        );
    }
    Separators::parse(bytes)?;
    Ok(value)
}

fn parse_pattern(value: &str) -> Result<String> {
    ensure!(!value.is_empty(), "an empty pattern matches no word");

    Ok(value.into())
}
