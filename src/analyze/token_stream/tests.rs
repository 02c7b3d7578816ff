//! The scan with byte classes against the general analyzer, at each SIMD level.

use bstr::{BString, ByteSlice};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::analyze::{Language, SegmentationOptions, UnicodeTokenizer};
use crate::runtime::simd;

/// Every ASCII class, and characters that combine with or attach to ASCII ones.
const FRAGMENTS: &str = "a|o|g|l|qu|Z|I|The|7|42|_|.|,|:|;|'|`|\"|-|=|!| | |\n|é|É|İ|Σ|א|’|好|\u{301}|\u{307}|\
                         \u{338}|\u{ad}|\u{200d}|\u{200b}|\u{feff}|a_long_word_that_reaches_across_blocks";

fn generate_text() -> impl Strategy<Value = BString> {
    let fragment = select(FRAGMENTS.split('|').map(Vec::from).collect::<Vec<_>>());
    let fragments = vec(prop_oneof![20 => fragment, 1 => vec(any::<u8>(), 1)], 0..120);
    // The padding moves the text across the end of a window.
    (fragments, prop_oneof![0..64usize, 3900..4100usize])
        .prop_map(|(fragments, padding)| [vec![b'\n'; padding], fragments.concat()].concat().into())
}

fn analyze_with_scan(text: &[u8], separators: &Separators, analyzer: &Analyzer) -> Vec<BString> {
    let mut plan = ScanPlan::new(separators, analyzer);
    let mut stream = TokenStream::new(separators, &plan, true);
    let mut text = text.to_vec();
    let mut words = Vec::new();
    separators.mask_multibyte_separators(&mut text);
    while let Some(batch) = stream.next_batch(&mut text).unwrap() {
        for (index, &[start, end]) in batch.spans.iter().enumerate() {
            let token = &text[start as usize..end as usize];
            if !batch.unresolved_indexes.contains(&(index as u16)) {
                words.push(token.into());
                continue;
            }
            let on_word = |word: &[u8]| {
                words.push(word.into());
                Ok(())
            };
            plan.token_analyzer.analyze_token(token, on_word).unwrap();
        }
    }
    words
}

fn analyze_each_token(text: &[u8], separators: &Separators, analyzer: &Analyzer) -> Vec<BString> {
    let mut analyzer = analyzer.clone();
    let mut text = text.to_vec();
    let mut words = Vec::new();
    separators.mask_multibyte_separators(&mut text);
    for token in text.split(|&byte| separators.bytes().contains(byte)) {
        let on_word = |word: &[u8]| {
            words.push(word.as_bstr().into());
            Ok(())
        };
        analyzer.analyze_token(token, on_word).unwrap();
    }
    words
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn the_scan_finds_the_words_of_the_general_analyzer(
        text in generate_text(),
        delimiters in select(&[" ", " ", "", " .", "a7_", "'Z é", r" \xa9"]),
        language in select(&["en", "en", "tr", "fr", "it", "ca", "uz"]),
        has_unicode_words in prop::bool::weighted(0.85),
        keeps_hyphens: bool,
        lowercases: bool,
    ) {
        let language = Language::parse(language).unwrap();
        let tokenizer = if has_unicode_words {
            let options = SegmentationOptions { language, keeps_hyphens };
            Tokenizer::UnicodeWords(UnicodeTokenizer::new(options).into())
        } else {
            Tokenizer::Whole
        };
        let separators = Separators::parse(delimiters.as_bytes()).unwrap();
        let analyzer = Analyzer::new(tokenizer, lowercases, language);
        let expected = analyze_each_token(&text, &separators, &analyzer);
        for level_index in 0..simd::levels().count() {
            let words = simd::with_level(level_index, || analyze_with_scan(&text, &separators, &analyzer));
            prop_assert_eq!(&words, &expected);
        }
    }
}
