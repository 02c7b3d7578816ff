//! The classic WordCount programs, and faults that users of other tools report.

use crate::sandbox::{Run, Sandbox, run};

/// The literal pipe, checked against the script.
pub fn count(options: &str, input: impl AsRef<[u8]>) -> Run {
    let sandbox = Sandbox::new().file("f", input).file("stop", "to");
    let piped = sandbox.run(&format!("cat f | wc-map {options} | sort | wc-reduce"));
    assert_eq!(
        sandbox.run(&format!("wordcount {options} f")).assert_success().stdout,
        piped.stdout
    );
    piped
}

#[test]
fn default_tokens_are_those_of_string_tokenizer() {
    let text = "this is a wordcount test! hello! my name is jerry. who are you! where are you from! the end!\n";
    let counted = count("", text);
    counted.assert_counts("a 1; are 2; end! 1; from! 1; hello! 1; is 2; jerry. 1; my 1; name 1; test! 1; the 1; this 1; where 1; who 1; wordcount 1; you 1; you! 1");
    assert_eq!(counted.stdout.len(), 120);
    count("", "a\x0bb a\x0cb").assert_counts("a 1; a\x0bb 1; b 1");
    count("", "").assert_counts("");
}

#[test]
fn custom_delimiters() {
    count(r#"-d "'.;,?| \f""#, "It's one,two;one|two? one!")
        .assert_counts("It 1; one 2; one! 1; s 1; two 2");
    count("-d ' '", " 黑桃A  红桃3\n\n黑桃A a\x0cb\n").assert_counts("a\x0cb 1; 红桃3 1; 黑桃A 2");
    count(r"-d ' \f\v'", "xujun xujun xj , cxj xxxx\ncccc ddd xujun xj\nyyy\x0bjjj\nccc yyy")
        .assert_counts(", 1; ccc 1; cccc 1; cxj 1; ddd 1; jjj 1; xj 2; xujun 3; xxxx 1; yyy 2");
    count("-d ,", "Ace of Spades,3 of Hearts\nAce of Spades\n")
        .assert_counts("3 of Hearts 1; Ace of Spades 2");
    count("-d '，。'", "你好，世界。你好").assert_counts("世界 1; 你好 2");
    count(r"-d '\u{ff0c}\xe3\x80\x82\\\x2d'", r"你好，世界。你好\a-a")
        .assert_counts("a 2; 世界 1; 你好 2");
    count(r"-qd '\xfe'", b"a\xfeb c").assert_counts("a 1; b c 1");
    count("-d ''", "a b\tc").assert_counts("a b 1; c 1");
    count("-d -.", "a-b.a").assert_counts("a 2; b 1");
}

#[test]
fn hadoop_tutorial_version_2() {
    count(
        "-d ' .,!' --lowercase --stop-words stop",
        "Hello World, Bye World!\nHello Hadoop, Goodbye to hadoop.\n",
    )
    .assert_counts("bye 1; goodbye 1; hadoop 2; hello 2; world 2");
}

#[test]
fn nonadjacent_equal_keys_and_large_counts() {
    run(r"printf 'b\t1\nB\t1\nb\t1\n' | wc-reduce").assert_counts("B 1; b 2");
    run(r"printf 'the\t2200000000\n%.0s' 1 2 | wc-reduce").assert_counts("the 4400000000");
}

#[test]
fn boms_and_encodings() {
    count("", "\u{feff}the the\r\n").assert_counts("the 2");
    count("", "the\n\u{feff}\u{feff}the \u{feff} t\u{feff}he")
        .assert_counts("the 2; t\u{feff}he 1");
    count("", b"\xff\xfeh\0i\0").assert_counts("hi 1");
    count("", b"ok caf\xe9 ok").assert_warning(b"caf\xe9 1; ok 2", &["stdin", "--encoding"]);
}

#[test]
fn unicode_word_segmentation() {
    count("--words", "don't don’t 'don't'").assert_counts("don't 3");
    count("--words", "caf\u{e9} cafe\u{301}").assert_counts("café 2");
    count("--words --lowercase", "The “the” _the_ the—end").assert_counts("end 1; the 4");
    count("--words", "我们喜欢北京").assert_counts("北京 1; 喜欢 1; 我们 1");
    count("-w", "ภาษาไทย 日本語を勉強").assert_counts("ภาษา 1; ไทย 1; を 1; 勉強 1; 日本語 1");
    count("-w", "soft\u{ad}ware software mot\u{202f}! mot\u{a0}? -- 3.14 a_b हिंदी")
        .assert_counts("3.14 1; a_b 1; mot 2; software 2; हिंदी 1");
    // A letter in ICU's Unicode version, which may be ahead of Rust's.
    count("-w", "\u{209d}").assert_counts("\u{209d} 1");
    count("-wq", b"caf\xe9, caf\xe8").assert_counts(b"caf\xe8 1; caf\xe9 1");
}

#[test]
fn patterns_case_and_ngrams() {
    count(r#"-e "[\w']+""#, "it's--été, it's").assert_counts("it's 2; été 1");
    count("-l", "ΟΔΟΣ οδος ÉTÉ").assert_counts("été 1; οδος 2");
    count("-n2 --stop-words stop", "a to b a b\nc\rd e").assert_counts("a b 2; b a 1; d e 1");
}

#[test]
#[ignore = "needs Debian's locales; run scripts/test"]
fn the_locale_does_not_change_the_result() {
    let sandbox = Sandbox::new().file("f", "a a-b ab A B b a a a a-b b é e E");
    sandbox.run("mkdir l; localedef -i en_US -f UTF-8 l/en_US.UTF-8").assert_stdout("");
    let run_in_english_locale = |script| {
        sandbox
            .run(&format!("{{ export LOCPATH=$PWD/l LC_ALL=en_US.UTF-8; }} 2>/dev/null; {script}"))
    };
    run_in_english_locale(r"printf 'B\na\n' | sort").assert_stdout("a\nB\n");
    run_in_english_locale("cat f | wc-map | sort | wc-reduce")
        .assert_counts("A 1; B 1; E 1; a 4; a-b 2; ab 1; b 2; e 1; é 1");
    run_in_english_locale(r"printf 'b\t1\nB\t2\nb\t3\n' | sort | tee sorted | wc-reduce")
        .assert_counts("B 2; b 4");
    run_in_english_locale("cat sorted").assert_counts("b 1; B 2; b 3");
}

/// Lowercasing skips words by ICU's tables and changes them by Rust's, so the two must agree.
#[test]
fn every_character_is_lowercased_as_by_rust() {
    let text: String =
        ('\u{80}'..=char::MAX).filter(|&c| c != '\u{feff}').flat_map(|c| [c, '\n']).collect();
    let sandbox =
        Sandbox::new().file("lower", text.replace('İ', "i").to_lowercase()).file("all", text);
    sandbox.run("wc-map -ql all | cut -f1 | cmp - lower").assert_stdout("");
}
