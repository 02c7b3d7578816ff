//! How `--only` matches the entries of a file.

use super::{create_sandbox, extract_suggestion, run_with_terms};

#[test]
fn an_entry_matches_as_a_whole_phrase() {
    run_with_terms("-wl", "New York\ntown\n", "New York is a new town")
        .assert_counts("new york 1; town 1");
    run_with_terms("-wl", "kind of\n", "cup of tea").assert_stdout("");
    run_with_terms("-wl", "bad luck\t-2\ngood\t3\n", "3 good, 2 bad").assert_counts("good 1");
    run_with_terms("-wl", "; animals of the farm\nfox\n", "the fox of mine").assert_counts("fox 1");
    run_with_terms("", "cat, dog, hen\n", "cat dog hen").assert_counts("cat 1; dog 1; hen 1");
    run_with_terms("", "New  York", "new york, New\tYork").assert_counts("New York 1");
    run_with_terms("-w", "北京大学生", "我是北京大学生。北京很大").assert_counts("北京 大学生 1");
}

#[test]
fn matches_may_overlap() {
    let list = "red fox\nfox\nfox den\n";
    run_with_terms("-wl", list, "red fox den").assert_counts("fox 1; fox den 1; red fox 1");
    run_with_terms("", "ha ha", "ha ha ha ha").assert_counts("ha ha 3");
    create_sandbox(list, "red fox den")
        .run("wc-map --only list text")
        .assert_counts("fox 1; red fox 1; fox den 1");
}

#[test]
fn a_phrase_has_the_scope_of_an_ngram() {
    let text = "red\nfox red fox";
    run_with_terms("", "red fox", text).assert_counts("red fox 1");
    run_with_terms("--within file", "red fox", text).assert_counts("red fox 2");
    run_with_terms("--once-per line", "red fox\nred", "red fox red fox\nred")
        .assert_counts("red 2; red fox 1");
}

#[test]
fn phrases_are_found_across_batches_and_chunks() {
    let text = "a b c d e f g ".repeat(100_000);
    run_with_terms("-j2", "g\nf g a b c\nb a", &text).assert_counts("f g a b c 99999; g 100000");
}

#[test]
fn phrases_are_counted_by_group() {
    let records = r#"{"g":"x","t":"red fox red"}
{"g":"y","t":"fox red fox, red fox"}"#;
    run_with_terms("-w --json-field t --group-by g", "red fox", records)
        .assert_stdout("x\tred fox\t1\ny\tred fox\t2\n");
}

#[test]
fn stop_words_are_removed_from_entries_as_from_the_text() {
    run_with_terms("-wl -s en", "state of the art\nthe", "The state of the art")
        .assert_counts("state art 1");
    run_with_terms("--stop-words <(echo '&')", "rock & roll", "rock & roll")
        .assert_counts("rock roll 1");
}

#[test]
fn a_phrase_that_stop_words_reduce_to_one_word_has_a_warning() {
    run_with_terms("-wl -s en", "kind of\ntea", "a kind man")
        .assert_warning("kind 1", &["1 entry matches as a single word", "\"kind of\" in list"]);
}

#[test]
fn the_suggested_pattern_keeps_punctuation_out_of_other_words() {
    let sandbox = create_sandbox(".NET\nc+\nC++\ngood\n", "Good. c++, C+ and ASP.net. A .network");
    let warned = sandbox.run("wordcount -wl --only list text");
    let option = extract_suggestion(&warned, "tokenize with ", " instead");
    sandbox
        .run(&format!("wordcount -l {option} --only list text"))
        .assert_counts(".net 1; c+ 1; c++ 1; good 1");
}

#[test]
fn a_table_is_not_a_list_of_texts() {
    let sandbox = create_sandbox("", "Who wrote Emma?")
        .file("questions.csv", "id,question\n1,Who wrote Emma?\n")
        .file("questions.tsv", "question\tanswer\nTwo plus two?\t4\nWho wrote Emma?\tAusten\n")
        .file("scores.tsv", "text\tscore\nWho wrote Emma?\t0.5\n");
    for name in ["questions.csv", "questions.tsv"] {
        sandbox.run(&format!("wordcount -wl -n 5 --only {name} text")).assert_failure(&[
            name,
            "is a table",
            "one text a line",
        ]);
    }
    sandbox.run("wordcount -wl -n 5 --only scores.tsv text").assert_counts("who wrote emma 1");
    sandbox
        .run("wordcount -wl -n 1 --only questions.csv text")
        .assert_counts("emma 1; who 1; wrote 1");
}

#[test]
fn hyphens_and_sentence_punctuation_are_not_symbols() {
    run_with_terms("-wl", "well-known\n", "well, a well-known one").assert_counts("well known 1");
    run_with_terms(
        "-wl",
        "U.S.\nand/or\nYahoo!\n‘tis\ndon’t\nsnake_case",
        "U.S. and/or Yahoo 'tis don't snake_case",
    )
    .assert_counts("and or 1; don't 1; snake_case 1; tis 1; u.s 1; yahoo 1");
}

#[test]
fn an_entry_that_loses_a_symbol_matches_nothing() {
    run_with_terms("-wl", "C++\nhapp*\ngo\n", "C or go")
        .assert_warning("go 1", &["--only: 2 entries", "\"C++\"", "\"happ*\""]);
    for entry in [
        "C#",
        ".NET",
        "AT&T",
        ":D",
        "<3",
        "$5",
        "#ad",
        "@bob",
        "-1",
        "i ❤ you",
        "(c)",
        ":)",
        "it's ^",
    ] {
        let sandbox = create_sandbox(format!("{entry}\ngo\n"), &format!("go, {entry}"));
        let warned = sandbox.run("wordcount -w --only list text");
        warned.assert_warning("go 1", &["1 entry", entry]);
        let option = extract_suggestion(&warned, "tokenize with ", " instead");
        sandbox
            .run(&format!("wordcount {option} --only list text | grep -v ^go"))
            .assert_counts(format!("{entry} 1"));
    }
}

#[test]
fn the_symbol_warning_names_ten_entries() {
    let list: String = (1..=12).map(|number| format!("c{number}+\n")).collect();
    run_with_terms("-w", list, "c1").assert_warning("", &["12 entries", "\"c10+\" in list, ..."]);
}

#[test]
fn the_captures_of_a_word_group_can_be_listed() {
    run_with_terms(r"-e 'id=(?<word>\d+)'", "7", "id=7 id=8 7").assert_counts("7 1");
    run_with_terms(r"-l -e 'user=(?<word>\w+)'", "Bob", "user=BOB user=eve").assert_counts("bob 1");
}

#[test]
fn a_phrase_has_at_most_100_words() {
    let words: Vec<_> = (0..101).map(|number| format!("w{number}")).collect();
    let longest_phrase = words[..100].join(" ");
    run_with_terms("", &longest_phrase, &words.join(" "))
        .assert_counts(format!("{longest_phrase} 1"));
    let sandbox = create_sandbox(words.join(" "), "w7");
    let error = sandbox.run("wordcount --only list text");
    error.assert_failure(&["--only: list: ", "101 words", "100"]);
    let option = extract_suggestion(&error, "add ", " to");
    sandbox.run(&format!("wordcount {option} --only list text")).assert_counts("w7 1");
}

#[test]
fn an_empty_list_has_a_warning() {
    for options in ["", "-n 3"] {
        run_with_terms(options, "\n", "a b c").assert_warning("", &["--only lists nothing"]);
    }
}

#[test]
fn a_text_matches_by_its_ngrams_or_whole_if_it_is_shorter() {
    run_with_terms(
        "-wl -n 5",
        "Who wrote Emma?\nWhich planet is the largest?\n",
        "Quiz: who wrote Emma?",
    )
    .assert_counts("who wrote emma 1");
    let list = "a b c d\ne\nf g\n";
    let text = "a b c d e f g";
    run_with_terms("-n 3", list, text).assert_counts("a b c 1; b c d 1; e 1; f g 1");
    run_with_terms("-n 3-5", list, text).assert_counts("a b c 1; a b c d 1; b c d 1; e 1; f g 1");
    run_with_terms("-n 1", "New York\n; old town", "York New town")
        .assert_counts("New 1; York 1; town 1");
}

#[test]
fn a_text_keeps_its_commas_comment_markers_and_symbols() {
    let list = "# of cats, dogs\nIs C++ fast; why?\n";
    run_with_terms("-wl -n 3", list, "of cats, dogs. Is C++ fast")
        .assert_counts("is c fast 1; of cats dogs 1");
    run_with_terms("-n 2", "a,b c,d\ne,f g,h\n", "a,b c,d").assert_counts("a,b c,d 1");
}

#[test]
fn a_result_is_a_list_of_texts() {
    let sandbox = create_sandbox("red fox\t2\nhen\t1\n", "red fox 2 hen 1 hen");
    sandbox.run("wordcount -n 2 --only list text").assert_counts("hen 2; red fox 1");
    sandbox.run("wordcount -n 1 --only list text").assert_counts("fox 1; hen 2; red 1");
}

#[test]
fn a_text_may_be_longer_than_a_chunk() {
    let list: String = (0..100_000).map(|number| format!("{number} ")).collect();
    create_sandbox(list, "")
        .run("wordcount -n 3 --only list list | wc -l")
        .assert_stdout("99998\n");
}

#[test]
#[ignore = "needs jq; run scripts/test"]
fn a_json_list_is_refused_with_a_command_that_keeps_each_text_on_one_line() {
    let record = r#"{"text":"one two\nthree four"}"#;
    let benchmark =
        r#"{"answer":"a text that is longer than the question","question":"one two\nthree four"}"#;
    for list in [record, benchmark, r#"["one two\nthree four"]"#] {
        let sandbox = create_sandbox(list, record);
        let error = sandbox.run("wordcount -n 3 --only list --json-field text text");
        error.assert_failure(&["--only: list: "]);
        let command = extract_suggestion(&error, "run: ", "\n");
        sandbox
            .run(&format!("wordcount -n 3 --only <({command}) --json-field text text"))
            .assert_counts("one two three 1; two three four 1");
    }
}
