//! How `--stop-words` uses the entries of a file.

use super::{create_sandbox, extract_suggestion, run_with_stop_words};
use crate::sandbox::Sandbox;

#[test]
fn an_entry_that_is_not_one_word_drops_nothing() {
    run_with_stop_words("-w", "as well\nthe\nof\n", "the deep well")
        .assert_warning("deep 1; well 1", &["--stop-words: 1 entry", "\"as well\" in list"]);
    run_with_stop_words("-w", "e-mail\nthe\n", "the mail")
        .assert_warning("mail 1", &["\"e-mail\""]);
    run_with_stop_words("-wq", "e-mail", "the mail").assert_counts("mail 1; the 1");
    run_with_stop_words("", "bao giờ\nbao lâu nay\nba chân bốn cẳng\nvà", "và bao chân")
        .assert_warning("bao 1; chân 1", &["3 entries", "\"bao giờ\""]);
    run_with_stop_words(r"-e '\w+'", "don't\nthe", "the don").assert_warning("don 1", &["don't"]);
    run_with_stop_words("-d ,", "as well\nthe\n", "as well,well,the").assert_counts("well 1");
    run_with_stop_words("-d /", "new york, the", "new york/the/york").assert_counts("york 1");
}

#[test]
fn an_entry_that_loses_a_symbol_drops_nothing() {
    for list in ["C++\nthe\n", "the C++"] {
        run_with_stop_words("-wl", list, "the C")
            .assert_warning("c 1", &["\"C++\" in list", "symbol"]);
    }
}

#[test]
fn spaces_separate_the_words_of_a_sole_or_long_entry() {
    for list in ["the of", "# mine\n\nthe and of\n", "a an the and or but\nof\n"] {
        run_with_stop_words("", list, "the sea of").assert_counts("sea 1");
    }
    // The entries are counted for each file.
    Sandbox::new()
        .file("typed", "the of")
        .file("lines", "a\nas well")
        .run("echo the a well of | wordcount --stop-words lines --stop-words typed --stop-words typed")
        .assert_warning("well 1", &["in lines"]);
}

#[test]
fn a_file_of_only_phrases_is_refused() {
    for list in ["new york\nlos angeles\n", "new york, los angeles", "new york\nx-ray tube"] {
        for options in ["", "-w", "-q"] {
            let error = run_with_stop_words(options, list, "new york");
            error.assert_failure(&["list: ", "\"new york\"", "words or phrases"]);
        }
    }
    run_with_stop_words("-d ,", "new york\nlos angeles\n", "new york,york").assert_counts("york 1");
}

#[test]
fn entries_are_case_sensitive_without_lowercase() {
    run_with_stop_words("", "US\nthe\n", "US us The the").assert_counts("The 1; us 1");
    run_with_stop_words("-l", "US\nthe\n", "US us The cat").assert_counts("cat 1");
}

#[test]
fn a_missing_file_with_a_language_name_suggests_the_built_in_list() {
    let sandbox = create_sandbox("", "the cat und");
    for (name, expected) in [("english", "cat 1; und 1"), ("de-AT", "cat 1; the 1")] {
        let error = sandbox.run(&format!("wordcount --stop-words {name} text"));
        error.assert_failure(&["No such file", &format!("-s {name}")]);
        let option = extract_suggestion(&error, "use ", "\n");
        sandbox.run(&format!("wordcount {option} text")).assert_counts(expected);
    }
    let error = sandbox.run("wordcount --stop-words en-extra.txt text");
    error.assert_failure(&["en-extra.txt: No such file"]);
    assert!(!error.stderr.to_string().contains("built-in"));
    sandbox
        .run("echo cat > english; wordcount --stop-words english text")
        .assert_counts("the 1; und 1");
}
