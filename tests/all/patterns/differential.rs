//! Compares the token search and the chunk search with a naive search that uses the regex crate.

use bstr::{BString, ByteSlice};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use regex::bytes::{Captures, Regex, RegexBuilder};
use wordcount::analyze::{PatternOptions, Patterns, check_pattern};

use super::analysis::{collect_matches, compile_patterns, create_options};

const BOM: &[u8] = b"\xef\xbb\xbf";

/// Among them are some that prefer a short or empty match, have assertions, or scan far and fail.
const PATTERNS: &[&str] = &[
    "a",
    "ab",
    "a|ab",
    "ab|a",
    "|b",
    "a*",
    "a+?",
    "a.*?b",
    "a+1",
    "(a)(b)?",
    "^a",
    "b$",
    "(?m)^a|b$",
    "é+",
    r"\bb",
    r"a\B",
    "[0-9]+",
    "[abé]{2}",
    "(?i)b+",
    r"(?-u:\xff|\xa9)",
    r"(?-u:\b)[ab]+",
    "#[^#]*",
    "(?s-u)#.+",
    "[0-9]+,[0-9]+",
    "[a-z]+ab",
    r"[^1]+ab\b",
    "a b|#",
    "#(?<word>a*)",
    "(a)(?<word>b)|ab1",
    "(?<word>a)b",
    "a(?<word>b)",
    "(?:(?<word>[ab])1?)+",
    "(?<word>a){0}b",
    "[a ]*ab|a*1?",
];

const PATTERN_ATOMS: &[&str] = &[
    "a",
    "b",
    "ab",
    "#",
    "1",
    "é",
    " ",
    ",",
    ".",
    "[^a]",
    "[ab ]",
    r"\s",
    "(?-u:[^b])",
    "^",
    "$",
    r"\b",
    r"\B",
    "(?m:$)",
];

const TEXT_FRAGMENTS: &[&[u8]] = &[
    b"a",
    b"a",
    b"b",
    b"ab",
    b"B",
    b"1",
    b"#",
    b"#",
    b" ",
    b",",
    b"\n",
    b"\t",
    b"\xc3\xa9",
    b"\xff",
    b"\xa9",
    BOM,
    &[b'a'; 80],
];

const DELIMITERS: &[&[u8]] = &[b"", b" ", b" ", b" ,", b"b", b"\xc3\xa9", b" \xa9", b"\xff"];

fn generate_pattern() -> impl Strategy<Value = String> {
    let expression =
        select(PATTERN_ATOMS).prop_map(String::from).prop_recursive(3, 8, 3, |inner| {
            prop_oneof![
                2 => vec(inner.clone(), 2..4).prop_map(|items| items.concat()),
                1 => vec(inner.clone(), 2).prop_map(|branches| format!("({})", branches.join("|"))),
                2 => (inner, select(&["*", "+", "?", "+?", "{2}"]))
                    .prop_map(|(item, operator)| format!("(?:{item}){operator}")),
            ]
        });
    let with_word_group = vec(expression.clone(), 3)
        .prop_map(|parts| format!("{}(?<word>{})(?:{})?", parts[0], parts[1], parts[2]));
    let with_affixes = (
        select(&["", "#", "ab?", "a?b", "[a#]", "(1|é)", r"\b"]),
        expression.clone(),
        select(&["", "1", "[ab]", "$", "."]),
    )
        .prop_map(|(prefix, group, suffix)| format!("{prefix}(?<word>{group}){suffix}"));
    prop_oneof![3 => select(PATTERNS).prop_map(String::from), 2 => expression, 1 => with_word_group, 1 => with_affixes]
}

/// The lengths are on both sides of the limit on patterns that have separate DFAs. A common
/// literal prefix gives the whole list a prefilter.
fn generate_pattern_list() -> impl Strategy<Value = Vec<String>> {
    let list =
        select(&[1, 1, 1, 2, 3, 5, 8]).prop_flat_map(|length| vec(generate_pattern(), length));
    (list, select(&["", "", "#", "[1#]"])).prop_map(|(patterns, prefix)| {
        patterns.iter().map(|pattern| format!("{prefix}(?:{pattern})")).collect()
    })
}

fn generate_text() -> impl Strategy<Value = Vec<u8>> {
    vec(select(TEXT_FRAGMENTS), 0..24).prop_map(|fragments| fragments.concat())
}

/// Tries every pattern at every offset.
fn find_expected_words(regexes: &[Regex], token: &[u8]) -> Vec<BString> {
    let mut words = Vec::new();
    let mut offset = 0;
    while offset < token.len() {
        let mut best_end = offset;
        let mut best_word = None;
        for regex in regexes {
            if let Some(found) = regex.find_at(token, offset)
                && found.start() == offset
                && found.end() > best_end
            {
                best_end = found.end();
                best_word = get_counted_text(regex, &regex.captures_at(token, offset).unwrap());
            }
        }
        if let Some(mut word) = best_word {
            while let Some(rest) = word.strip_prefix(BOM) {
                word = rest;
            }
            if !word.is_empty() {
                words.push(word.into());
            }
        }
        offset = best_end.max(offset + 1);
    }
    words
}

fn get_counted_text<'a>(regex: &Regex, captures: &Captures<'a>) -> Option<&'a [u8]> {
    let has_word_group = regex.as_str().contains("(?<word>");
    let group = if has_word_group { captures.name("word") } else { captures.get(0) };
    group.map(|group| group.as_bytes())
}

fn mask_separator_characters(mut text: Vec<u8>, options: &PatternOptions) -> Vec<u8> {
    for separator in &options.separator_characters {
        text = text.replace(separator.to_string(), "\t".repeat(separator.len_utf8()));
    }
    text
}

fn collect_chunk_matches(patterns: &mut Patterns, text: &[u8]) -> Vec<BString> {
    let mut spans = Vec::new();
    let mut offset = 0;
    while offset < text.len() {
        let previous_length = spans.len();
        patterns.search_chunk(text, &mut offset, &mut spans);
        assert!(spans.len() - previous_length <= 2048, "a batch exceeds MAX_BATCH");
    }
    spans.iter().map(|&[start, end]| text[start as usize..end as usize].into()).collect()
}

fn collect_token_matches(
    patterns: &mut Patterns,
    text: &[u8],
    options: &PatternOptions,
) -> Vec<BString> {
    split_tokens(text, options).flat_map(|token| collect_matches(patterns, token)).collect()
}

fn split_tokens<'a>(text: &'a [u8], options: &PatternOptions) -> impl Iterator<Item = &'a [u8]> {
    text.split(|&byte| options.separator_bytes[usize::from(byte)])
}

fn create_config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(create_config(1500))]

    #[test]
    fn token_search_and_chunk_search_equal_the_naive_search(
        sources in generate_pattern_list(),
        texts in vec(generate_text(), 4),
        delimiters in select(DELIMITERS),
        smart_case: bool,
    ) {
        let options = create_options(delimiters, smart_case);
        let mut patterns = compile_patterns(&sources, &options);
        // No generated pattern has an uppercase literal.
        let build_regex =
            |source: &String| RegexBuilder::new(source).case_insensitive(smart_case).build().unwrap();
        let regexes: Vec<Regex> = sources.iter().map(build_regex).collect();
        let are_all_rejected = sources.iter().all(|source| check_pattern(source, &options).is_err());
        for text in texts {
            let text = mask_separator_characters(text, &options);
            let expected: Vec<BString> = split_tokens(&text, &options)
                .flat_map(|token| find_expected_words(&regexes, token))
                .collect();
            prop_assert_eq!(&collect_token_matches(&mut patterns, &text, &options), &expected);
            prop_assert_eq!(&collect_chunk_matches(&mut patterns, &text), &expected);
            prop_assert!(!are_all_rejected || expected.is_empty());
        }
    }
}

proptest! {
    #![proptest_config(create_config(60))]

    #[test]
    fn chunk_search_resumes_after_a_full_batch(
        sources in generate_pattern_list(),
        text in generate_text(),
        delimiters in select(DELIMITERS),
    ) {
        let options = create_options(delimiters, false);
        let mut patterns = compile_patterns(&sources, &options);
        // Short tokens keep the patterns that are quadratic in a token fast.
        let line = [&text[..text.len().min(12)], b"a#ab1b\n"].concat();
        let text = mask_separator_characters(line.repeat(2100), &options);
        prop_assert_eq!(
            collect_chunk_matches(&mut patterns, &text),
            collect_token_matches(&mut patterns, &text, &options)
        );
    }
}
