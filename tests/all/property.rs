//! Seeded random inputs against the naive oracle.

use bstr::BString;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use wordcount::analyze::{DocumentSpec, DocumentUnit};
use wordcount::output::ResultSpec;

use crate::model::{GroupBy, InputFormat, Model};
use crate::oracle::{Tuning, check_reduce, check_word_count};

/// `scripts/test` sets `PROPERTY_TEST_SCALE`, to run more cases than `cargo test` does.
fn create_config(case_count: u32) -> ProptestConfig {
    let scale = std::env::var("PROPERTY_TEST_SCALE").map_or(1, |scale| scale.parse().unwrap());
    ProptestConfig {
        cases: case_count * scale,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        max_shrink_time: 20_000,
        ..Default::default()
    }
}

/// Each is an edge case of some rule or buffer.
const FRAGMENTS: &str = " | | |\n|\r\n|\r|\t|\x0c|\x0b|\0|\x01|a|b|the|The|7|_|'|’|.|,|:|-|\"|，|😀|\u{feff}|\u{a0}|\u{ad}|\u{200b}|\
                         \u{202f}|é|e\u{301}|İ|ΟΔΟΣ|J\u{30c}|слово|我们喜欢|ภาษาไทย|fourteen_bytes|fifteen__bytes.|a_word_of_thirty_one_bytes_in_a";

fn generate_text(max_fragments: usize) -> impl Strategy<Value = BString> {
    let fragment = select(FRAGMENTS.split('|').map(Vec::from).collect::<Vec<_>>());
    vec(prop_oneof![12 => fragment, 1 => vec(any::<u8>(), 1)], 0..max_fragments)
        .prop_map(|fragments| fragments.concat().into())
}

prop_compose! {
    /// Small memory comes with any number of threads, so that they contend in spills.
    fn generate_tuning()(
        chunk_size in prop_oneof![1..8usize, 8..300usize, 4000..20_000usize],
        threads in select(vec![1, 2, 3, 5, 16]),
        memory in select(vec![1 << 10, 30 << 10, 300 << 10, 1 << 30]),
        simd_level in 0..4usize,
        buffer_scale in 0..7u32,
        partitions in select(vec![1, 2, 16]),
    ) -> Tuning {
        Tuning { chunk_size, threads, memory, simd_level, buffer_scale, partitions }
    }
}

prop_compose! {
    fn generate_result_spec()(
        top in select(vec![None, None, None, Some(1), Some(7), Some(3000), Some(u64::MAX)]),
        min_count in select(vec![0, 0, 0, 2, 900]),
    ) -> ResultSpec {
        ResultSpec { top, min_count, ..ResultSpec::default() }
    }
}

const UNITS: [DocumentUnit; 3] = [DocumentUnit::Line, DocumentUnit::Record, DocumentUnit::File];

prop_compose! {
    /// The default words, with any records, documents, n-grams and groups.
    fn generate_document_model()(
        ngram_lengths in select(vec![None, None, Some(1..=1), Some(2..=2), Some(3..=3), Some(7..=7), Some(1..=2), Some(2..=4)]),
        within in select(&UNITS),
        once_per in prop::option::of(select(&UNITS)),
        group_by in select(&[GroupBy::Nothing, GroupBy::Nothing, GroupBy::Field, GroupBy::File]),
        record_format in select(&[InputFormat::JsonLines, InputFormat::Csv]),
        prefers_records in prop::bool::weighted(0.2),
    ) -> Model {
        let needs_records = group_by == GroupBy::Field || [Some(within), once_per].contains(&Some(DocumentUnit::Record));
        let format = if needs_records || prefers_records { record_format } else { InputFormat::Text };
        Model { format, ngram_lengths, documents: DocumentSpec { within, once_per }, group_by, ..Model::default() }
    }
}

prop_compose! {
    fn generate_model()(
        model in generate_document_model(),
        delimiters in select(vec![" \x0c", " \x0c", "", ",", " .,'\0", "，😀é ", "\u{a0}\u{feff}"]),
        pattern in prop::option::weighted(0.4, select(&[r"[\w']+", "[a-z]+", "a*", r"the\S*", r"(?s-u)..?", r"^.|\b\S+$"])),
        has_unicode_words: bool,
        lowercases: bool,
        stop_word_text in prop_oneof![Just("".into()), generate_text(12)],
        term_text in prop::option::weighted(0.25, generate_text(400)),
    ) -> Model {
        Model { delimiters: delimiters.into(), pattern, has_unicode_words, lowercases, stop_word_text, term_text, ..model }
    }
}

prop_compose! {
    fn generate_record()(
        start in select(vec!["", "", "", "\u{feff}", "\n"]),
        word in prop_oneof!["[ab\0 ]{0,3}", "x{14}[ab\0]{0,3}", "x{29}[ab]{0,3}", "x{250}[ab]{0,2}"],
        count in prop_oneof![200 => Just(1), 200 => 0..1200u64, 1 => any::<u64>()],
        end in select(vec!["\n", "\n", "\r\n"]),
        repetitions in 1..9usize,
    ) -> Vec<u8> {
        format!("{start}{word}\t{count}{end}").repeat(repetitions).into()
    }
}

proptest! {
    #![proptest_config(create_config(100))]

    #[test]
    fn default_words_at_any_tuning(texts in vec(generate_text(2500), 0..3), result in generate_result_spec(), tuning in generate_tuning()) {
        check_word_count(&texts, &Model::default(), result, &tuning);
    }

    #[test]
    fn every_analyzer_at_any_tuning(texts in vec(generate_text(300), 0..3), model in generate_model(), tuning in generate_tuning()) {
        check_word_count(&texts, &model, ResultSpec::default(), &tuning);
    }

    #[test]
    fn documents_and_groups_at_any_tuning(
        texts in vec(generate_text(1500), 0..4),
        model in generate_document_model(),
        result in generate_result_spec(),
        tuning in generate_tuning(),
    ) {
        check_word_count(&texts, &model, result, &tuning);
    }

    #[test]
    fn phrases_span_the_splits_of_a_file(text in generate_text(1500), model in generate_model(), tuning in generate_tuning()) {
        let documents = DocumentSpec { within: DocumentUnit::File, once_per: None };
        let model = Model { format: InputFormat::Text, group_by: GroupBy::Nothing, ngram_lengths: Some(2..=3), documents, ..model };
        check_word_count(&[text], &model, ResultSpec::default(), &tuning);
    }

    #[test]
    fn term_lists_with_frequent_matches(text in "([abc]{1,2}[ ,:\n]){0,900}", model in generate_document_model(), tuning in generate_tuning()) {
        let model = Model { term_text: Some(text[..text.len() / 8].into()), delimiters: " ,:.".into(), ..model };
        check_word_count(&[text.into()], &model, ResultSpec::default(), &tuning);
    }

    #[test]
    fn records_in_any_order(mut records in vec(generate_record(), 0..200), is_sorted: bool, result in generate_result_spec(), tuning in generate_tuning()) {
        if is_sorted {
            records.sort();
        }
        check_reduce(&records.concat(), result, &tuning);
    }

    #[test]
    fn nearly_valid_records(text in "([a\u{feff}]{0,2}\t?[0-9+ ]{0,2}[0-9]\r?\n){0,3}[a\t1]{0,3}\r?", tuning in generate_tuning()) {
        check_reduce(text.as_bytes(), ResultSpec::default(), &tuning);
    }
}

proptest! {
    #![proptest_config(create_config(5))]

    /// Enough words to grow, partition and spill tables, with prefixes across each key width.
    #[test]
    #[ignore = "slow; run scripts/test"]
    fn large_vocabularies(
        numbers in vec(0..60_000u32, 20_000..70_000),
        prefix_len in select(vec![0, 0, 11, 13, 43, 245]),
        lowercases: bool,
        once_per in prop::option::of(select(vec![DocumentUnit::Line, DocumentUnit::File])),
        result in generate_result_spec(),
        mut tuning in generate_tuning(),
    ) {
        let format_word = |number: &u32| format!("{}{number:X} ", "p".repeat(prefix_len + *number as usize % 3));
        let text: String = numbers.iter().map(format_word).collect();
        tuning.chunk_size += 5000;
        tuning.memory = tuning.memory.max(once_per.map_or(0, |_| 1 << 27));
        tuning.buffer_scale = tuning.buffer_scale.max(3);
        let model = Model { lowercases, documents: DocumentSpec { once_per, ..DocumentSpec::default() }, ..Model::default() };
        check_word_count(&[text.into()], &model, result, &tuning);
    }
}

const REAL_SIZES: Tuning = Tuning {
    chunk_size: 1 << 17,
    threads: 1,
    memory: 1 << 30,
    simd_level: 0,
    buffer_scale: 6,
    partitions: 4,
};

#[test]
fn the_densest_text_fills_a_batch_exactly() {
    for (start, simd_level) in [("", 0), (" ", 1), ("aa", 2), ("aa", 0), (" ", 3)] {
        let text = start.to_owned() + &"a ".repeat(9000) + "a";
        check_word_count(
            &[text.into()],
            &Model::default(),
            ResultSpec::default(),
            &Tuning { simd_level, ..REAL_SIZES },
        );
    }
}

#[test]
fn a_token_may_have_more_words_than_a_batch() {
    let text = "a b ".repeat(1000) + &"é、b、ç、".repeat(3000) + " c";
    for ngram_lengths in [1..=1, 3..=3, 1..=3] {
        let model = Model {
            has_unicode_words: true,
            ngram_lengths: Some(ngram_lengths),
            ..Model::default()
        };
        check_word_count(&[text.clone().into()], &model, ResultSpec::default(), &REAL_SIZES);
    }
}
