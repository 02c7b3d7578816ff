//! The statements in docs/spark.md, in Spark's local mode, and the Parquet files that Spark writes.

use std::iter;

use crate::sandbox::Sandbox;

const JSON_INPUT: &str = "--json-field text records";

/// Inputs that Spark cannot decode. `wordcount` reads most of them.
const UNREADABLE_FILES: [&str; 5] = ["a.xz", "gzip.txt", "utf16", "utf16le", "latin1"];

/// Returns the values of the column `text` in each partition.
fn generate_partitions() -> Vec<Vec<Option<String>>> {
    let edge_cases: [&[Option<&str>]; 6] = [
        &[Some("red fox"), None, Some(r"\N"), Some(r"a \N b\n c\t d\\ e\"), Some(""), None],
        &[Some("tab\tbed\nline\r\nend\rred\n"), Some("\u{1}one\u{1} nul\0l \"café\" 😀 NULL")],
        &[Some(r#"{"text": "red"}"#), Some(r#"{"text": "hen"}"#), Some("red red")],
        &[Some(r"{\rtf1\ansi red}"), Some("next\u{85}line\u{2028}end \u{feff}fox")],
        &[None, None],
        &[Some("x^2 is not compressed")],
    ];
    let mut partitions: Vec<Vec<_>> = Vec::new();
    for values in edge_cases {
        partitions.push(values.iter().map(|value| value.map(String::from)).collect());
    }
    // These values overflow a Parquet dictionary and fill many pages.
    let distinct_values =
        (0..4000).map(|row| (row % 9 > 0).then(|| format!("row {row} of {}", row % 7)));
    partitions.extend(iter::repeat_n(distinct_values.collect(), 5));
    partitions
}

/// Writes each partition as JSON Lines in `records` and as text in `books`.
fn create_inputs() -> Sandbox {
    let labels = [None, Some("5"), Some("a\tb\\"), Some(r"\N")];
    let mut sandbox = Sandbox::new();
    for (index, values) in generate_partitions().iter().enumerate() {
        let mut json_lines = String::new();
        for (text, label) in values.iter().zip(labels.iter().cycle()) {
            json_lines += &format!("{}\n", serde_json::json!({ "text": text, "label": label }));
        }
        // The view of text files rejects NUL bytes.
        let lines = values.iter().flatten().map(|text| text.replace('\0', "") + "\n");
        sandbox = sandbox
            .file(&format!("records/{index:02}"), json_lines)
            .file(&format!("books/{index:02}"), lines.collect::<String>());
    }
    let script = r"set -e; mkdir -p books/a/b unreadable; mv books/00 books/a/b
        gzip books/06; bzip2 books/07; zstd -q --rm books/08
        cd unreadable; echo red | xz > a.xz; echo red | gzip > gzip.txt; printf 'caf\xe9' > latin1
        echo red | iconv -t UTF-16 > utf16; echo red | iconv -t UTF-16LE > utf16le";
    sandbox.run(script).assert_stdout("");
    sandbox
}

fn check_results_match_wordcount(sandbox: &Sandbox) {
    for (read_result, options) in [
        ("cat text.tsv", "-a books".into()),
        ("cat connect.tsv", "-a books".into()),
        ("cat files.tsv", "-a --once-per file books".into()),
        ("sed 's|^file://[^\t]*/work/||' file-groups.tsv", "-a --group-by-file books".into()),
        ("cat parquet.tsv", JSON_INPUT.into()),
        ("wc-reduce parts", JSON_INPUT.into()),
        ("wordcount -q --parquet-column text dataset", JSON_INPUT.into()),
        ("cat bigrams.tsv", format!("-wl -n 2 --within line {JSON_INPUT}")),
        ("cat records.tsv", format!("--once-per record {JSON_INPUT}")),
        ("cat groups.tsv", format!("--group-by label {JSON_INPUT}")),
    ] {
        let expected = sandbox.run(&format!("wordcount -q {options}"));
        assert!(expected.assert_success().stdout.len() > 4000);
        sandbox.run(read_result).assert_stdout(&expected.stdout);
    }
    sandbox.run(r"grep -aF '\N' parquet.tsv").assert_counts(r"\N 2");
    sandbox.run("cat binary-words.tsv").assert_counts("café 1; red 2");
    sandbox.run("cat binary-records.tsv").assert_counts("café 1; red 1");
    sandbox.run("cat binary-groups.tsv").assert_counts("5\tcafé 1; 5\tred 2");
}

fn check_failures(sandbox: &Sandbox) {
    let assert_error_matches = |query_name: &str, pattern: &str| {
        sandbox.run(&format!("grep -qE '{pattern}' {query_name}.error")).assert_stdout("");
    };
    for file_name in UNREADABLE_FILES {
        for unit in ["lines", "files"] {
            let pattern = format!("{file_name} is not UTF-8 text|INVALID_UTF8_STRING");
            assert_error_matches(&format!("unreadable/{file_name}-{unit}"), &pattern);
        }
    }
    // Spark reports whichever it detects first: the exit status or the closed pipe.
    assert_error_matches("missing-list", "exited with status 1|Broken pipe|Stream closed");
    assert_error_matches("connect-add-file", "exited with status 127|Broken pipe|Stream closed");
}

#[test]
#[ignore = "needs Java and PySpark; run scripts/test"]
fn queries_match_wordcount_or_fail() {
    let sandbox = create_inputs();
    let script = r#"cp "$(type -P wc-map)" .; cp wc-map server-wc-map
        export PATH=$ROOT/.cache/recipes/bin:${PATH#*:} LC_ALL=C.UTF-8 SPARK_LOCAL_IP=127.0.0.1
        export SPARK_LOCAL_DIRS=$TMPDIR JAVA_TOOL_OPTIONS=-XX:TieredStopAtLevel=1
        python "$ROOT/tests/python/run_spark.py" "$ROOT/docs/spark.md""#;
    sandbox.run(script).assert_success();
    check_results_match_wordcount(&sandbox);
    check_failures(&sandbox);
}
