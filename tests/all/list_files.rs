//! The syntax of list files, which `--stop-words` and `--only` share.

mod stop_words;
mod term_lists;

use bstr::ByteSlice;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::sandbox::{Run, Sandbox};

fn create_sandbox(list: impl AsRef<[u8]>, text: &str) -> Sandbox {
    Sandbox::new().file("list", list).file("text", text)
}

fn run_with_stop_words(options: &str, list: impl AsRef<[u8]>, text: &str) -> Run {
    create_sandbox(list, text).run(&format!("wordcount {options} --stop-words list text"))
}

fn run_with_terms(options: &str, list: impl AsRef<[u8]>, text: &str) -> Run {
    create_sandbox(list, text).run(&format!("wordcount {options} --only list text"))
}

/// Returns the text between `prefix` and `suffix` in the message of `run`.
#[track_caller]
fn extract_suggestion(run: &Run, prefix: &str, suffix: &str) -> String {
    let message = run.stderr.to_str_lossy();
    let (_, rest) =
        message.split_once(prefix).unwrap_or_else(|| panic!("no {prefix:?} in {message}"));
    rest.split(suffix).next().unwrap().into()
}

/// Asserts that both options find the `listed` words in `list`, and none of the `unlisted` words.
/// Both are separated by spaces.
#[track_caller]
fn assert_entries(options: &str, list: &str, listed: &str, unlisted: &str) {
    let sandbox = create_sandbox(list, &format!("{listed} {unlisted}").replace(' ', "\n"));
    for (option, words) in [("--only", listed), ("--stop-words", unlisted)] {
        let expected: String = words.split(' ').map(|word| format!("{word}\t1\n")).collect();
        sandbox.run(&format!("wc-map {options} {option} list text")).assert_stdout(expected);
    }
}

#[test]
fn comment_lines_are_not_entries() {
    for marker in ["#", "# ", "## ", ";", "; ", ";; ", "//", "// ", " # ", "| "] {
        let list = format!("{marker}This list holds the words, of the farm\nfox\n");
        assert_entries("-wl", &list, "fox", "the farm of words");
    }
    let banner = ";;;;;;;;\n; \n; Opinion lexicon\n;\n; Cite it.\n;;;;;;;;\n\ngood\n";
    assert_entries("", banner, "good", "; lexicon ;;;;;;;;");
    assert_entries("-w", banner, "good", "lexicon");
}

#[test]
fn trailing_comments_are_not_entries() {
    let snowball =
        "\u{feff} | A good, old list\r\n |\r\n\r\ni    | subject, long\r\n|will\r\nme|\r\n#\r\n";
    for options in ["", "-w", "-d ,"] {
        assert_entries(options, snowball, "i me", "good old long will");
    }
    assert_entries(
        "-w",
        "the  # article\nof # marks the owner of a thing\n",
        "the of",
        "owner article",
    );
}

#[test]
fn hashtags_are_entries() {
    for list in
        ["#ad\n#promo\n", "#ad #promo", "#ad, #promo", "# Paid posts\n#ad\n#promo # rare tag"]
    {
        assert_entries("", list, "#ad #promo", "ad # #other");
    }
}

#[test]
fn signs_and_special_tokens_are_entries() {
    assert_entries("", "# signs\n#\n!\n|\n,\n;\n;-)\n:|\n//\n", "# ! | , ; ;-) :| //", "a -) :");
    assert_entries("", "!,?,.", "! ? .", ",");
    let json = r#"["a", ",", ";", "|", "]", "\"", "\\", "'", "\n"]"#;
    assert_entries("", json, r#"a , ; | ] " \ '"#, "n");
    assert_entries("", r#"{',', "'", 'a', 'it\'s'}"#, "a , ' it's", "z");
    assert_entries("", "<|endoftext|>\n<unk>|a\n[PAD]", "<|endoftext|> <unk> a [PAD]", "endoftext");
}

#[test]
fn separators_split_entries_under_every_tokenizer() {
    for list in [
        "the, and, of",
        "the,and,of\n",
        "the; and;of;",
        "the, and,\r\nof\r\n",
        "the, and\nof, to\n",
        "\"the\", \"and\"\n\"of\",\"\"",
        "the|and|of",
        "the\tand\tof",
        "the,,\nand,,\n,,\nof,,\n",
        r#"["the", "and", "of"]"#,
        "[\n  \"the\",\n  \"and\",\n  \"of\"\n]\n",
        "['the','and',\n 'to',\"of\"]\n",
        "{'the', 'and', 'of'}",
        "the、and，of",
    ] {
        for options in ["", "-w", r"-e '\w+'"] {
            assert_entries(options, list, "the and of", "cat dog");
        }
    }
}

#[test]
fn a_quoted_entry_keeps_its_separators() {
    assert_entries("", "\"1,000\", \"a;b\"\n5\"\n", "1,000 a;b 5\"", "1 000 a b 5");
}

#[test]
fn a_number_after_a_tab_is_not_an_entry() {
    for list in [
        "good\t3\nbad\t-2\n",
        "good\t+0.5\r\nbad\t−2e3\r\n",
        "word\tscore\ngood\t3\nbad\t2\n",
        "good\t1.9\t0.94\t[2, 1, 3]\nbad\t-2.5\t0.67\t[-3, -2]\n",
    ] {
        assert_entries("-w", list, "good bad", "3 2 0.5 word score");
    }
}

#[test]
fn a_result_is_a_list_of_exactly_its_words() {
    let words = "# #a // 1,000 ;b [\"c\" a|b the,";
    let result = Sandbox::new().file("text", words).run("wordcount text");
    assert_entries("", result.assert_success().stdout.to_str().unwrap(), words, "1 000 a b c the");
}

#[test]
fn a_table_is_refused_with_a_command_that_extracts_a_column() {
    for table in [
        "word,lexicon\nthe,SMART\nof,SMART\n",
        "word, lexicon\nthe, SMART\nof, SMART\nand, onix\nto, snowball\n",
        "\"word\";\"lexicon\"\r\n\"the\";\"SMART\"\r\n\"of\";\"onix\"\r\n",
        "word\temotion\tflag\nthe\tsmart\t0\nof\tjoy\t1\n",
        "word,count\nthe,5\nof,3\n",
        "id,word\n1,the\n2,of\n",
        "word,pos\nthe,det\nof,prep\n42,num\n",
        "\"\",\"word\"\n\"1\",\"the\"\n\"2\",\"of\"\n\"3\",\"to\"\n",
    ] {
        let sandbox = Sandbox::new().file("my table", table).file("text", "the smart word");
        for (option, expected) in [("--stop-words", "smart 1; word 1"), ("--only", "the 1")] {
            let error = sandbox.run(&format!("wordcount -wl {option} 'my table' text"));
            error.assert_failure(&[option, "my table: is a table"]);
            let command = extract_suggestion(&error, "`", "`");
            sandbox
                .run(&format!("wordcount -wl {option} <({command}) text"))
                .assert_counts(expected);
        }
    }
    let sandbox = create_sandbox("abandon\tfear\t1\nabbey\tjoy\t0\n", "abandon fear");
    let command =
        extract_suggestion(&sandbox.run("wordcount --only list text"), "or else with `", "`");
    sandbox.run(&format!("wordcount --only <({command}) text")).assert_counts("abandon 1");
}

#[test]
#[ignore = "needs jq; run scripts/test"]
fn an_array_with_escapes_is_refused_with_a_command_that_decodes_it() {
    let sandbox = create_sandbox(r#"["caf\u00e9"]"#, "café noir");
    let error = sandbox.run("wordcount --stop-words list text");
    error.assert_failure(&["list: ", "JSON escapes"]);
    let command = extract_suggestion(&error, "run: ", "\n");
    sandbox.run(&format!("wordcount --stop-words <({command}) text")).assert_counts("noir 1");
}

#[test]
fn each_file_of_a_directory_is_parsed_separately() {
    let sandbox = Sandbox::new()
        .file("lists/a", "['red', 'fox']")
        .file("lists/b", "[hen]")
        .file("lists/c", "");
    let sandbox = sandbox.file("text", "red fox hen [hen] owl");
    sandbox
        .run("printf owl | gzip > lists/d.gz; wordcount --only lists text")
        .assert_counts("[hen] 1; fox 1; owl 1; red 1");
}

#[test]
fn a_list_over_the_memory_limit_is_refused_and_a_small_one_fits() {
    let sandbox = create_sandbox("7", "7 8");
    for (option, expected) in [("--only", "7 1"), ("--stop-words", "8 1")] {
        sandbox.run(&format!("wordcount --memory 16M {option} list text")).assert_counts(expected);
        sandbox
            .run(&format!("seq 400000 > long; wordcount --memory 16M {option} long text"))
            .assert_failure(&[option, "needs at least", "is 8 MiB", "increase --memory"]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn entries_are_found_in_any_layout(
        entries in vec(("[a-fé]{1,3}", select(&[
            "\n", "\r\n", "\r", " \n\n ", ", ", ",\n", " # kept\n", " | kept, too\n", "\n; kept\n", "\n// too\n",
        ])), 1..12),
        options in select(&["", "-w", "-l", r"-e '\w+'"]),
    ) {
        let list: String = entries.iter().map(|(word, separator)| format!("{word}{separator}")).collect();
        let words: Vec<_> = entries.iter().map(|(word, _)| word.as_str()).collect();
        assert_entries(options, &list, &words.join(" "), "kept too");
    }
}
