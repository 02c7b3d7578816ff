//! Document frequency, how far n-grams reach, and records with several strings.

use crate::docs::check_page;
use crate::sandbox::{Run, Sandbox, run};

fn count_two_files(options: &str) -> Run {
    let sandbox = Sandbox::new().file("a", "red fox\nred\n").file("b", "red hen\n");
    sandbox.run(&format!("wordcount {options} a b"))
}

fn count(options: &str, records: &str) -> Run {
    Sandbox::new().file("f", records).run(&format!("wordcount {options} f"))
}

#[test]
fn manual_examples() {
    check_page("docs/documents.md", "");
}

#[test]
fn a_word_counts_once_in_each_document() {
    count_two_files("--once-per file").assert_counts("fox 1; hen 1; red 2");
    count_two_files("--once-per line").assert_counts("fox 1; hen 1; red 3");
    for option in ["--once-per", "--within"] {
        count_two_files(&format!("{option} record")).assert_usage_error(&["there are no records"]);
        count_two_files(&format!("{option} line {option} file"))
            .assert_usage_error(&["multiple times"]);
    }
    run("echo 'Red red, RED' | wc-map -wl --once-per file").assert_counts("red 1");
}

#[test]
fn stats_name_what_they_count() {
    count_two_files("--once-per file --stats --top 1")
        .assert_warning("red 2", &["4 words, 3 distinct, in 2 files from 20 bytes"]);
    run(r"printf 'a\r\n\r\nb' | wordcount --once-per line --stats")
        .assert_warning("a 1; b 1", &[" in 3 lines "]);
    count(
        "-q --json-field t --once-per record --stats",
        "{\"t\":\"a a\"}\n{\"t\":null}\n\n{}\n{\"t\":\"\"}",
    )
    .assert_warning("a 1", &[" in 4 records "]);
    run("echo a b c | gzip -n | wordcount -n 2 --stats")
        .assert_warning("a b 1; b c 1", &["2 n-grams", "from 26 compressed bytes, 6 decompressed"]);
}

#[test]
fn ngram_scope_depends_on_the_tokenizer_and_the_records() {
    count_two_files("-w -n 2").assert_counts("fox red 1; red fox 1; red hen 1");
    count_two_files("-n 2 --within file").assert_counts("fox red 1; red fox 1; red hen 1");
    for options in ["-n 2", "-w -n 2 --within line", "-w -n 2 --once-per line"] {
        count_two_files(options).assert_counts("red fox 1; red hen 1");
    }
    let records = "{\"t\":\"red\\nfox\",\"u\":\"hen\"}\n{\"t\":\"owl\",\"u\":\"\"}";
    count("-n 2 --json-field t --json-field u", records).assert_counts("red fox 1");
    count("-n 2 --json-field t --json-field u --within file", records)
        .assert_counts("fox hen 1; hen owl 1; red fox 1");
    count("-qn 2 --json-field t --within line", records).assert_counts("");
}

#[test]
fn wrapping_changes_no_ngram_of_a_large_file() {
    let sandbox = Sandbox::new();
    sandbox.run(r"seq 900000 | cut -c 2- > wrapped; tr '\n' ' ' < wrapped > flat; wc-map -n 4 flat > ones; wc-reduce ones > sums").assert_stdout("");
    for options in ["-j1", "-j7", "-j64 --memory 1G", "-j3 --memory 1M"] {
        sandbox.run(&format!("wordcount -w -n 4 {options} wrapped | cmp - sums")).assert_stdout("");
        sandbox
            .run(&format!("gzip -1 < wrapped | wc-map -w -n 4 {options} | cmp - ones"))
            .assert_stdout("");
    }
}

#[test]
fn every_field_counts() {
    let record = r#"{"q":"red fox","a":"red hen"}"#;
    count("--json-field q --json-field a", record).assert_counts("fox 1; hen 1; red 2");
    count("--json-field q --json-field a --once-per record", record)
        .assert_counts("fox 1; hen 1; red 1");
    count("--json-field q --json-field /q", record).assert_counts("fox 1; red 1");
    count("--json-field q --json-field b", record)
        .assert_failure(&["no record has the field \"b\"", "-a"]);
    count("--json-field q --json-field a", r#"{"q":"x","a":"red","q":"fox"}"#)
        .assert_counts("fox 1; red 1");
}

#[test]
fn a_star_stands_for_each_element() {
    let chat =
        r#"{"messages":[{"role":"user","content":"red fox"},{"content":null},{"content":"red"}]}"#;
    count("--json-field '/messages/*/content'", chat).assert_counts("fox 1; red 2");
    count("--json-field '/messages/*/content' --json-field /messages/0/content", chat)
        .assert_counts("fox 1; red 2");
    for field in ["messages", "'/messages/*'"] {
        count(&format!("--json-field {field}"), chat)
            .assert_failure(&["line 1: ", "--json-field '/messages/*/content'"]);
    }
    count("--json-field '/*/*'", "[[\"a\"],[\"a\",\"b\"]]\n{\"*\":[\"b\"],\"c\":[\"c\"]}")
        .assert_counts("a 2; b 2");
}

#[test]
fn a_message_that_is_a_string_or_its_parts_needs_a_field_for_each() {
    let chat = r#"{"m":[{"c":"red"},{"c":[{"text":"fox"},{"url":"hen"}]}]}"#;
    let (whole, parts) = ("--json-field '/m/*/c'", "--json-field '/m/*/c/*/text'");
    count(whole, chat).assert_failure(&["--json-field '/m/*/c/*/text'"]);
    count(parts, chat).assert_failure(&["add: --json-field '/m/*/c'"]);
    count(&format!("{whole} {parts}"), chat).assert_counts("fox 1; red 1");
    count(&format!("{whole} --json-field '/m/*/c/*/txet'"), chat).assert_failure(&["txet"]);
    // Neither field leads into this object, so its text would be lost.
    count(&format!("{whole} {parts}"), r#"{"m":[{"c":[{"text":"a"}]},{"c":{"text":"b"}}]}"#)
        .assert_failure(&["line 1: "]);
    count(whole, r#"{"m":[{"c":"red"},"fox"]}"#).assert_failure(&["add: --json-field '/m/*'"]);
}

#[test]
fn json_is_read_as_python_writes_it() {
    let text = |record: &str| count("--json-field text", record);
    text(r#"{"text":"red","score":NaN,"more":[Infinity,-Infinity]}"#).assert_counts("red 1");
    text(r#"{"text":NaN}"#).assert_warning("", &["missing or null in 1 record"]);
    text(r#"{"text":Infinity}"#).assert_failure(&["is a number"]);
    text(r#"{"text":1,"text":"a"}"#).assert_counts("a 1");
    let digits = "7".repeat(5000);
    text(&format!(r#"{{"n":[-{digits}.5,{digits}],"text":"{digits}"}}"#))
        .assert_counts(format!("{digits} 1"));
}

#[test]
fn a_dataset_works_as_downloaded() {
    let sandbox = Sandbox::new().file("d/README.md", "# Card").file("d/dataset_infos.json", "{\n}");
    let sandbox = sandbox.file("d/LICENSE", "Terms").file("d/data/0.jsonl", r#"{"text":"red"}"#);
    sandbox.run("gzip d/data/*; wordcount --json-field text d").assert_warning(
        "red 1",
        &["d/LICENSE, d/README.md, d/dataset_infos.json: warning: skipped"],
    );
    sandbox.run("wordcount --json-field text d/README.md").assert_failure(&["not a JSON object"]);
    sandbox
        .run("echo '<html>' > d/data/1.jsonl; wordcount --json-field text d")
        .assert_failure(&["1.jsonl: line 1"]);
}

#[test]
fn a_document_that_does_not_fit_is_refused() {
    run("seq 3000000 > f; wordcount --once-per file --memory 64M f").assert_failure(&["--memory"]);
    run("seq 3000000 > f; wordcount --once-per line --memory 64M f | wc -l")
        .assert_stdout("3000000\n");
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn large_documents_on_many_threads_stay_within_the_memory_bound() {
    run("mkdir d; for n in {1..24}; do seq ${n}000000 ${n}900000 > d/$n; done
         /usr/bin/time -f %M -o kib wordcount --once-per file --memory 256M -j 16 d | wc -l
         (($(< kib) < (256 + 32) << 10)) || cat kib")
    .assert_stdout("21600024\n");
}

#[test]
#[ignore = "needs scikit-learn; run scripts/test"]
fn document_frequency_is_that_of_scikit_learn() {
    let reference_script = r#"
import json, sys
from sklearn.feature_extraction.text import CountVectorizer
n = int(sys.argv[1])
vectorizer = CountVectorizer(binary=True, lowercase=False, token_pattern=r"[^ \t\r\n\f]+", ngram_range=(n, n))
sums = vectorizer.fit_transform(json.loads(line)["text"] for line in open("f")).sum(axis=0).A1
for word, count in sorted(zip(vectorizer.get_feature_names_out(), sums), key=lambda row: row[0].encode()):
    print(word, count, sep="\t")"#;
    let manual = ["input", "words", "hadoop"]
        .map(|page| std::fs::read_to_string(format!("docs/{page}.md")).unwrap())
        .concat();
    let records: String = manual
        .split("\n\n")
        .map(|text| format!("{}\n", serde_json::json!({ "text": text })))
        .collect();
    let sandbox = Sandbox::new().file("f", records).file("reference.py", reference_script);
    for n in [1, 3] {
        let run_reference =
            format!("PYTHONUTF8=1 $ROOT/.cache/recipes/bin/python reference.py {n}");
        sandbox
            .run(&format!(
                "wordcount -q --json-field text --once-per record -n {n} f | cmp - <({run_reference})"
            ))
            .assert_stdout("");
    }
}

#[test]
fn within_file_an_ngram_spans_the_strings_of_a_record() {
    let records = "{\"t\":[\"red\",\"fox\"]}\n{\"t\":[\"big\",\"hen\"]}";
    count("-n 2 --within file --json-field '/t/*'", records)
        .assert_counts("big hen 1; fox big 1; red fox 1");
    count("-n 2 --within file --once-per record --json-field '/t/*'", records)
        .assert_counts("big hen 1; red fox 1");
}

#[test]
fn a_range_counts_each_ngram_length() {
    count("-n 1-2", "a b").assert_counts("a 1; a b 1; b 1");
    run("echo a b c | wc-map -n 2-3").assert_counts("a b 1; b c 1; a b c 1");
    for range in ["2-1", "0-2", "1-101", "1-", "-2", "1-2-3"] {
        count(&format!("-n={range}"), "").assert_usage_error(&["1 to 100"]);
    }
}

#[test]
fn groups_have_counts_of_their_own() {
    let records = "{\"t\":\"a\",\"g\":5}\n{\"t\":\"a\",\"g\":\"5\"}\n{\"t\":\"a\"}\n{\"t\":\"a\",\"g\":\"x\\ty\"}";
    count("--json-field t --group-by g", records).assert_stdout("\ta\t1\n5\ta\t2\nx\\ty\ta\t1\n");
    count("--json-field t --group-by g -n 2 --within file", records).assert_stdout("5\ta a\t1\n");
    count_two_files("--group-by-file --once-per file")
        .assert_stdout("a\tfox\t1\na\tred\t1\nb\then\t1\nb\tred\t1\n");
    run("echo a | wc-map --group-by-file").assert_stdout("-\ta\t1\n");
    count_two_files("--group-by g").assert_usage_error(&["--csv-column", "--group-by-file"]);
}

#[test]
#[ignore = "needs scikit-learn; run scripts/test"]
fn a_grouped_result_is_the_document_term_matrix_of_scikit_learn() {
    let reference_script = r#"
import sys
from sklearn.feature_extraction.text import CountVectorizer
paths = sys.argv[1:]
vectorizer = CountVectorizer(input="filename", lowercase=False, token_pattern=r"[^ \t\r\n\f]+", ngram_range=(1, 2))
matrix = vectorizer.fit_transform(paths).tocoo()
words = vectorizer.get_feature_names_out()
for path, word, count in sorted((paths[row], words[column].encode(), count) for row, column, count in zip(matrix.row, matrix.col, matrix.data)):
    print(path, word.decode(), count, sep="\t")"#;
    let script = r#"cp -R "$ROOT/docs" .; sed -i 's/\xef\xbb\xbf//g' docs/*
        PYTHONUTF8=1 "$ROOT/.cache/recipes/bin/python" reference.py docs/* > expected
        wordcount -q --group-by-file -n 1-2 --within file docs | cmp - expected; test -s expected && cmp expected <(
        wc-map -q --group-by-file -n 1-2 --within file docs/* | sort | wc-reduce --grouped)"#;
    Sandbox::new()
        .file("reference.py", reference_script)
        .run(&format!("set -e; {script}"))
        .assert_stdout("");
}

#[test]
#[ignore = "slow; run scripts/test"]
fn a_token_over_the_word_limit_is_split_without_its_joiner() {
    let record = format!("{{\"text\":\"{}.abcdef\"}}", "½".repeat(8 << 20));
    count("-w --json-field text", &record).assert_counts(format!("abcdef 1; ½ {}", 8 << 20));
}

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn oversized_group_keys_and_words_are_not_retained_by_each_thread() {
    let check_peak = "| wc -l; (($(< kib) < (256 + 32 + 4 * 15) << 10)) || cat kib";
    let measured = "/usr/bin/time -f %M -o kib wordcount -j 16 --memory 256M";
    let long_value = "head -c 15M /dev/zero | tr '\\0' a > value";
    run(&format!(
        r#"{long_value}; for _ in {{1..32}}; do printf '{{"t":"a","g":"'; cat value; echo '"}}'; done > f
           {measured} --json-field t --group-by g f {check_peak}"#
    ))
    .assert_stdout("1\n");
    run(&format!("{long_value}; for _ in {{1..32}}; do printf É; cat value; echo; done > f; {measured} -l f {check_peak}"))
        .assert_stdout("1\n");
}

#[test]
fn a_split_finds_its_context_after_text_with_no_words() {
    let mut text = String::new();
    for number in 0..12 {
        text += &format!("Start{number} ");
        text += &["... the ", "red fox\n", "—\n", "我是北京大学生"][number % 4].repeat(70_000);
    }
    let sandbox = Sandbox::new().file("text", text);
    for options in ["-wl -s en -n 3", "-w -n 1-2", "-d ' —' --within file -n 2"] {
        let expected = sandbox.run(&format!("cat text | wordcount -j1 {options}"));
        sandbox
            .run(&format!("wordcount -j3 {options} text"))
            .assert_stdout(&expected.assert_success().stdout);
    }
}
