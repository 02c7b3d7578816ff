//! Tokenization and normalization, compared with explicit expected words and with ICU.

use icu_segmenter::WordSegmenter;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::cases::count;
use crate::docs::check_page;
use crate::model::find_unicode_words;
use crate::sandbox::{Sandbox, run};

/// Asserts that `wc-map` emits the space-separated `expected_words` for `text`, in order.
#[track_caller]
pub fn assert_words(options: &str, text: &str, expected_words: &str) {
    let records: String = expected_words.split(' ').map(|word| format!("{word}\t1\n")).collect();
    Sandbox::new().file("f", text).run(&format!("wc-map {options} f")).assert_stdout(records);
}

#[test]
fn manual_examples_give_the_documented_output() {
    check_page("docs/words.md", "");
}

#[test]
fn every_value_of_a_repeated_option_applies() {
    let sandbox = Sandbox::new().file("s1", "a").file("s2", "b");
    sandbox.run("echo a b c | wordcount --stop-words s1 --stop-words s2").assert_counts("c 1");
    count("-e GET -e 404", "GET /a 404 200").assert_counts("404 1; GET 1");
    count("-d , -d ';'", "a,b;a b").assert_counts("a 1; a b 1; b 1");
    assert_words("-e 'a*' -e b", "baab", "b aa b");
    assert_words("-e GET -e GETALL -e ALLY", "GETALLY,GET,ALLY", "GETALL GET ALLY");
    assert_words("-e '(?i)(?<n>a)' -e '(?x)(?<n>b) # why'", "AaBb", "A a b");
    assert_words(r"-d '\xc3' -d '\xa9'", "aéb", "a b");
    run(r"wordcount -d é -d '\xc3'").assert_usage_error(&["also part of another delimiter"]);
}

#[test]
fn only_orthographic_joiners_are_kept() {
    count("-w", "نامه\u{200c}ای نامهای").assert_counts("نامهای 1; نامه\u{200c}ای 1");
    for word in ["ශ්\u{200d}රී", "क्\u{200d}", "र्\u{200d}य", "র\u{200d}্যাব", "ᠬᠠᠷ\u{180e}ᠠ"]
    {
        assert_words("-w", &format!("({word})"), word);
    }
    assert_words("-w", "\u{200c}کتاب\u{200c}، می\u{200c}\u{200c}\u{200f}روم", "کتاب می\u{200c}روم");
    assert_words(
        "-w",
        "Auf\u{200c}lage a\u{200d}b сло\u{200d}во 👩\u{200d}🔬x",
        "Auflage ab слово x",
    );
}

#[test]
fn compatibility_letters_are_folded() {
    count("-wl", "ﬁsh fish ＤＶＤ DVD ｶﾒﾗ カメラ").assert_counts("dvd 2; fish 2; カメラ 2");
    count("-w", "كتاب كتـــاب").assert_counts("كتاب 2");
    count("-w", "м’ята м\u{2bc}ята").assert_counts("м'ята 2");
    assert_words("-w", "oﬃce ĳs ｹﾞｰﾑ １，０００．５ ﾡ", "office ijs ゲーム 1,000.5 ㄱ");
    assert_words(
        "-w",
        "\u{fedb}\u{fe98}\u{fe8e}\u{fe8f} \u{fefb} \u{fe91}\u{fe77} ـــ",
        "كتاب لا بَ",
    );
    assert_words("-w", "Java™ № ℃ ﷼ ㈱ ㎏ x² ½ ﷺ œuf", "Java x ² ½ ﷺ œuf");
    assert_words("-l", "ﬁsh ＤＶＤ", "ﬁsh ｄｖｄ");
}

#[test]
fn legacy_sequences_are_composed() {
    count("-w", "അവൻ അവന്\u{200d}").assert_counts("അവൻ 2");
    let legacy_text = "ആണ്\u{200d} അവര്\u{200d}ക്ക് പാല്\u{200d} അവള്\u{200d} വാക്\u{200d} হঠাত্\u{200d} അവന്";
    assert_words("-w", legacy_text, "ആൺ അവർക്ക് പാൽ അവൾ വാൿ হঠাৎ അവന്");
    count("-w", "ดำ ด\u{e4d}\u{e32}").assert_counts("ดำ 2");
    count("-w", "น้ำ น\u{e49}\u{e4d}า น\u{e4d}\u{e49}า").assert_counts("น้ำ 3");
    count("-w", "ນ້ຳ ນ\u{ec9}\u{ecd}າ ນ\u{ecd}\u{ec9}າ").assert_counts("ນ້ຳ 3");
}

#[test]
fn armenian_marks_inside_a_word_are_deleted() {
    count("-wl", "Ինչո՞ւ ինչու").assert_counts("ինչու 2");
    assert_words("-w", "ինչո՜ւ ինչո՛ւ ո՞վ ՞", "ինչու ինչու ով");
}

#[test]
fn typographic_apostrophes_are_normalized() {
    count("-wl", "don´t don't").assert_counts("don't 2");
    count("-w", "don‛t don′t don＇t don\u{55a}t don\u{1fbd}t don\u{1ffd}t ´don't´")
        .assert_counts("don't 7");
    assert_words("-w --language fr", "l´eau", "l eau");
    // A backtick quotes code, and the okina is a Hawaiian letter: neither is an apostrophe.
    assert_words("-w", "`Vec`를 Hawaiʻi", "Vec 를 Hawaiʻi");
}

#[test]
fn uzbek_apostrophes_are_normalized() {
    count("-wl --language uz", "oʻzbek o‘zbek o'zbek O’zbek o`zbek oʼzbek")
        .assert_counts("oʻzbek 6");
    count("-w --language uz-Latn", "togʻ tog‘ tog', tog` tog").assert_counts("tog 1; togʻ 4");
    count("-w --language uzbek", "maʼno ma'no maʻno ma`no").assert_counts("ma'no 4");
    assert_words("-w --language uz", "'kitob' ʻkitobʻ", "kitob kitob");
}

#[test]
fn keep_hyphens_joins_letters_and_digits() {
    let options = "-w --keep-hyphens";
    count(options, "to-morrow to\u{2011}morrow -x- a--b")
        .assert_counts("a 1; b 1; to-morrow 2; x 1");
    count(options, "e\u{2010}mail e－mail e\u{fe63}mail e-\u{ad}mail").assert_counts("e-mail 4");
    let hyphenated = "mother-in-law's COVID-19 2024-01-05 кто-то";
    assert_words(options, hyphenated, hyphenated);
    assert_words(options, "ﬁsh-cafe\u{301} בית\u{5be}ספר", "fish-café בית-ספר");
    assert_words(options, "a–b c—d e-.f 北京-东京", "a b c d e f 北京 东京");
    assert_words("-w", "to-morrow to\u{2011}morrow", "to morrow to morrow");
    assert_words("-wl --keep-hyphens --language fr -s fr", "L’arc-en-ciel", "arc-en-ciel");
    run("echo e-mail mail | wordcount -w --keep-hyphens --stop-words <(echo e-mail)")
        .assert_counts("mail 1");
    for options in ["", "-e a"] {
        run(&format!("wordcount --keep-hyphens {options}")).assert_usage_error(&["--keep-hyphens"]);
    }
}

#[test]
fn hyphenated_line_over_the_token_limit_is_split() {
    let sandbox = Sandbox::new().file("f", "mother-in\u{2011}law,".repeat(1_100_000));
    sandbox.run("wordcount -w --keep-hyphens f").assert_counts("mother-in-law 1100000");
    let sandbox = Sandbox::new().file("f", "to-morrow-".repeat(2_000_000));
    sandbox.run("wordcount -w f").assert_counts("morrow 2000000; to 2000000");
}

#[test]
fn dotted_and_dotless_i_are_lowercased_by_language() {
    count("-wl", "İyi iyi").assert_counts("iyi 2");
    assert_words("-l", "İyi I\u{307}yi Işık", "iyi iyi işık");
    count("-wl --language tr", "Işık ışık").assert_counts("ışık 2");
    for language in ["tr", "az-Latn", "Turkish", "tr_TR.UTF-8"] {
        assert_words(&format!("-l --language {language}"), "ILIK İyi I\u{307}yi", "ılık iyi iyi");
    }
    assert_words("-l --language de", "ICH", "ich");
    run("wordcount -l --language türkçe").assert_usage_error(&["fr-CA"]);
    run("echo I | wordcount --language tr").assert_warning("I 1", &["--words or --lowercase"]);
}

#[test]
fn elided_words_are_split_by_language() {
    count("-wl --language fr", "l’eau d'eau eau aujourd'hui")
        .assert_counts("aujourd'hui 1; d 1; eau 3; l 1");
    let french = "Jusqu'à j't'aime quelqu'un presqu'île O'Neill";
    assert_words("-w --language fr-CA", french, "Jusqu à j t aime quelqu'un presqu'île O'Neill");
    let italian = "dell'anno Sant'Anna dov'è l'FBI po' McDonald's O'Hara";
    assert_words(
        "-w --language it",
        italian,
        "dell anno Sant Anna dov è l FBI po McDonald's O'Hara",
    );
    assert_words("-w --language ca", "l'home porta'ls coŀlegi", "l home porta ls col·legi");
    assert_words("-w --language en", "l'eau d'you", "l'eau d'you");
}

/// The expected words are those of ICU4C 78.
#[test]
fn chinese_and_japanese_are_segmented_as_by_icu4c() {
    count("-w", "研究生命起源").assert_counts("生命 1; 研究 1; 起源 1");
    count("-w", "コンピューターゲーム").assert_counts("ゲーム 1; コンピューター 1");
    for words in [
        "他 说的 确实 在 理",
        "南京市 长江 大 桥",
        "这个 门 把手 坏 了",
        "今日 は 天気 が いい ので 公園 に 行き ま した",
        "東京 都 に 住 んで いる 人々",
        "この ファイル システム を マウント し て くだ さい",
        "ズ ン ド コ ベ ロン チ ョ と ヌルポガ",
        "𠮷 野家 で 食べる",
    ] {
        assert_words("-w", &words.replace(' ', ""), words);
    }
    assert_words("-w", "葛\u{e0100}飾区 ア\u{3099}", "葛飾 区 ア\u{3099}");
}

#[test]
#[ignore = "slow; run scripts/test"]
fn line_over_the_token_limit_is_split_at_word_boundaries() {
    for (fragment, words) in [
        ("我们喜欢北京。", "北京 喜欢 我们"),
        ("我们喜欢北京", "北京 喜欢 我们"),
        ("カメラゲーム", "カメラ ゲーム"),
        ("ภาษาไทย", "ภาษา ไทย"),
        ("alpha,beta,gamma-22;", "22 alpha beta gamma"),
        ("भाषा,हिंदी,", "भाषा हिंदी"),
    ] {
        let expected: Vec<_> = words.split(' ').map(|word| format!("{word} 1000000")).collect();
        let sandbox = Sandbox::new().file("f", fragment.repeat(1_000_000));
        sandbox.run("wordcount -w f").assert_counts(expected.join("; "));
    }
    let sandbox = Sandbox::new().file("f", "我们喜欢北京。".repeat(900_000));
    sandbox
        .run("cat f | wordcount -w -n2 -j3 --memory 1M")
        .assert_counts("北京 我们 899999; 喜欢 北京 900000; 我们 喜欢 900000");
    sandbox.run(r"wordcount -e '\w+' -d 。 f").assert_counts("我们喜欢北京 900000");
}

#[test]
fn error_for_an_oversized_token_suggests_delimiters() {
    let sandbox = Sandbox::new().file("f", "12,".repeat(6_000_000));
    sandbox.run(r"wordcount -e '\d+' f").assert_failure(&["16 MiB", "-d"]);
    sandbox.run("wordcount -w f").assert_failure(&["16 MiB", "-d"]);
    sandbox.run("wordcount -w -d , f").assert_counts("12 6000000");
    sandbox.run(r"wordcount -e '\d+' -d , f").assert_counts("12 6000000");
    sandbox.run(r"wordcount -e '1\d' f").assert_failure(&["16 MiB", "-d"]);
}

#[test]
fn warning_for_an_empty_result_names_the_likely_cause() {
    for (options, text, cause) in [
        (r"-e 'GET\s/\w+'", "GET /a", "-d ''"),
        ("-le GET", "get", "case-sensitive"),
        ("-wn3", "a b", "--ngrams"),
        ("-ws en", "the", "stop words"),
        ("-w", "...", "letter"),
    ] {
        run(&format!("echo '{text}' | wordcount {options}")).assert_warning("", &[cause]);
    }
}

/// ICU's words, for text that needs no normalization and has no Chinese or Japanese.
fn segment_with_icu(text: &str) -> Vec<Vec<u8>> {
    let ends: Vec<_> =
        WordSegmenter::new_dictionary(Default::default()).segment_str(text).collect();
    let segments = ends.windows(2).map(|ends| &text[ends[0]..ends[1]]);
    let words = segments.filter(|segment| segment.contains(char::is_alphanumeric));
    words.map(|word| word.trim_matches('_').into()).collect()
}

const FRAGMENTS: &str =
    "a Z я 한 क 7 ٣ _ ‿ ' \" . , ; : · ٬ - @ ! א ׳ ״ ½ ² ˂ \u{a0} 😀 🇫 \u{20dd} \u{600} ภาษาไทย";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 50_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn word_boundaries_are_those_of_icu(
        fragments in vec(select(FRAGMENTS.split(' ').collect::<Vec<_>>()), 0..12),
    ) {
        let text = fragments.concat();
        let join_words = |words: Vec<Vec<u8>>| String::from_utf8(words.join(&b' '));
        prop_assert_eq!(join_words(find_unicode_words(text.as_bytes())), join_words(segment_with_icu(&text)));
    }
}
