//! Compares the matcher with a brute-force search.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::analyze::{Analyzer, ListFile, ListMemory, Separators};
use crate::key::MAX_BATCH;
use crate::memory::MemoryPlan;

/// Short words, and long words that differ only after the bytes that a key holds inline.
const VOCABULARY: [&str; 7] =
    ["a", "b", "ab", "é", "fifteen-letters", "fifteen-letters1", "fifteen-letters2"];

fn build_list(lines: &[Vec<&str>], ngram_lengths: Option<RangeInclusive<usize>>) -> TermList {
    let content: String = lines.iter().map(|words| words.join(" ") + "\n").collect();
    let file = ListFile { content: content.into(), ..ListFile::default() };
    let separators = Separators::default();
    let mut memory = ListMemory::new("--only", &MemoryPlan::new(1 << 30, 1));
    let mut builder = TermListBuilder::new(ngram_lengths, &separators, &Analyzer::default());
    builder.add_file(&file, &mut memory).unwrap();
    builder.build(memory).unwrap()
}

fn assert_matches_brute_force(
    lines: &[Vec<&str>],
    ngram_lengths: Option<RangeInclusive<usize>>,
    words: &[&str],
    scope_ids: &[u32],
    first_new: usize,
) -> usize {
    let mut phrases = BTreeSet::<&[&str]>::new();
    for line in lines.iter().filter(|line| !line.is_empty()) {
        match ngram_lengths.clone() {
            Some(lengths) if line.len() >= *lengths.start() => {
                phrases.extend(lengths.flat_map(|length| line.windows(length)));
            }
            _ => phrases.extend([&line[..]]),
        }
    }
    let max_phrase_words = phrases.iter().map(|phrase| phrase.len()).max().unwrap_or(1);
    let mut text = String::new();
    let mut starts = vec![0];
    for word in words {
        text.extend([word, " "]);
        starts.push(text.len() as u32);
    }
    text.push_str(&"a".repeat(64));
    let mut expected = vec![Match::default()];
    for last in first_new..words.len() {
        for first in (0..=last).rev().take(max_phrase_words) {
            if scope_ids[first] == scope_ids[last] && phrases.contains(&words[first..=last]) {
                let span = [starts[first], starts[last + 1] - 1];
                expected.push(Match { span, last_word: last as u32 });
            }
        }
    }

    let list = build_list(lines, ngram_lengths);
    assert_eq!(list.max_phrase_words(), max_phrase_words);
    let window = WordWindow { text: text.as_bytes(), starts: &starts, scope_ids, first_new };
    let mut matcher = TermMatcher::new();
    // The second search starts with the scratch space of the first.
    for _ in 0..2 {
        let mut actual = vec![Match::default()];
        matcher.find_matches(&list, &window, &mut actual);
        assert_eq!(actual, expected);
    }
    expected.len() - 1
}

#[test]
fn finds_short_texts_beside_many_ngrams() {
    let numbers: Vec<String> = (0..60_000).map(|number| number.to_string()).collect();
    let numbers: Vec<&str> = numbers.iter().map(String::as_str).collect();
    let lines = [numbers[1000..].to_vec(), numbers[5..8].to_vec(), numbers[1010..1014].to_vec()];
    let scope_ids = [0; MAX_BATCH];
    let match_count =
        assert_matches_brute_force(&lines, Some(13..=13), &numbers[..MAX_BATCH], &scope_ids, 0);
    assert_eq!(match_count, 2 + (MAX_BATCH - 1000 - 12));
}

#[test]
fn finds_every_length_in_a_full_window() {
    let lines: Vec<_> = (1..=MAX_PHRASE_WORDS).map(|length| vec!["a"; length]).collect();
    let words = ["a"; MAX_BATCH + 99];
    let match_count = assert_matches_brute_force(&lines, None, &words, &[7; MAX_BATCH + 99], 99);
    assert_eq!(match_count, MAX_BATCH * MAX_PHRASE_WORDS);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn matches_equal_a_brute_force_search(
        lines in vec(vec(select(&VOCABULARY), 0..6), 0..40),
        ngram_lengths in proptest::option::of((1..5usize, 0..3usize).prop_map(|(min, extra)| min..=min + extra)),
        words in vec(select(&VOCABULARY), 0..300),
        scope_length in 1..40usize,
        first_new in 0..8usize,
    ) {
        let scope_ids: Vec<_> = (0..words.len()).map(|index| (index / scope_length) as u32).collect();
        assert_matches_brute_force(&lines, ngram_lengths, &words, &scope_ids, first_new);
    }
}
