//! Runs each command that an error about an input's format suggests, and checks its result.

use super::create_text_sandbox;
use crate::sandbox::Sandbox;

/// Defines `run_suggestion ARGUMENT...`, which runs the command that ends `wordcount`'s error.
const SET_UP: &str = r#"
    set -e
    export PATH=$ROOT/.cache/recipes/bin:$PATH
    run_suggestion() {
        local message
        message=$(! wordcount "$@" 2>&1) && [[ $message == *', run: '* ]] ||
            { echo "no suggested command: $message" >&2; return 1; }
        eval "${message#*, run: }"
    }
"#;

/// As shell words: names that tools parse as a host, an option or a pattern, or that need escapes.
const SPECIAL_NAMES: [&str; 7] =
    ["b-19:44", "-x", "'a[1]*'", r#""it's \"a\" \$b!""#, r"$'a\nb'", r"$'caf\xe9'", "SOURCE.FILE"];

const EXPECTED_COUNTS: &str = "fox 1; red 2";

/// Runs `script` in a sandbox with the text file `a`, and expects the counts of that file.
#[track_caller]
fn assert_script_counts_text(script: &str) {
    create_text_sandbox().run(&format!("{SET_UP}\n{script}")).assert_counts(EXPECTED_COUNTS);
}

/// `create_file` writes the file `f`. After the suggested command, `count` counts its output, which
/// is on stdin. The file is also tried compressed, and under a name with special characters.
#[track_caller]
fn assert_conversion(create_file: &str, count: &str) {
    for rename in ["name=f", r#"name=$'-a:\n[b]\''; mv f "./$name""#, "gzip f; name=f.gz"] {
        assert_script_counts_text(&format!(
            r#"{create_file}
               {rename}; run_suggestion -- "$name" > output; {count} < output"#
        ));
    }
}

#[test]
fn a_tar_archive_is_extracted_under_any_name() {
    for name in SPECIAL_NAMES {
        for options in ["-c", "--posix -cz"] {
            assert_script_counts_text(&format!(
                "tar {options} a > {name}.tar; run_suggestion -- {name}.tar; wordcount extracted"
            ));
        }
    }
    create_text_sandbox().run("tar -cz a | wordcount -aq | grep -ac ustar").assert_stdout("1\n");
}

#[test]
fn utf32_is_transcoded() {
    assert_conversion("iconv -t UTF-32 a > f", "wordcount");
}

#[test]
#[ignore = "needs zip, unzip, bsdtar, bzip2, pigz, xz and zstd; run scripts/test"]
fn archives_are_extracted() {
    for create_file in [
        "zip -q f.zip a; mv f.zip f",
        "bsdtar --format 7zip -cf f a",
        "bsdtar --format newc -cf f a",
        "tar -c a | bzip2 | xz > f",
        "tar -c a | zstd --long=31 | pigz -z > f",
    ] {
        assert_conversion(create_file, "wordcount extracted");
    }
    // As a pattern, the name would match the other archive.
    assert_script_counts_text(
        "zip -q f.zip a; mv f.zip 'f[1].zip'; echo hen > b; zip -q f1.zip b
         run_suggestion 'f[1].zip'; wordcount extracted",
    );
    assert_script_counts_text(
        "zip -q 'my f.zip' a; run_suggestion 'my f.zip'; wordcount extracted",
    );
}

#[test]
#[ignore = "needs lz4, lzop, xz, lzip, bzip3, brotli and ncompress; run scripts/test"]
fn other_codecs_are_decompressed() {
    for compressor in ["lz4", "lz4 -lq", "lzop", "xz -F lzma", "lzip", "bzip3", "compress -f"] {
        assert_conversion(&format!("{compressor} -c < a > f"), "wordcount");
    }
    assert_script_counts_text("brotli a; run_suggestion a.br | wordcount");
}

#[test]
#[ignore = "needs pandoc and jq; run scripts/test"]
fn documents_give_their_words_without_layout_characters() {
    let long_line = "one ".repeat(30) + "two";
    let markdown = format!(
        "# Heading\n\n*Red* f**o**x `code`\\\nbreak\n\n{long_line}\n\n\
         | left | right |\n|--|--|\n| x | y |\n\n> quote\n\n    verbatim\n"
    );
    let sandbox = Sandbox::new().file("in.md", markdown);
    for format in ["docx", "rtf", "epub"] {
        let script = format!(
            "{SET_UP}
             pandoc --quiet -s -t {format} -o b-19:44 in.md; run_suggestion b-19:44 > text
             grep -q '{long_line}' text; wordcount text"
        );
        sandbox.run(&script).assert_counts(
            "Heading 1; Red 1; break 1; code 1; fox 1; left 1; one 30; quote 1; right 1; two 1; \
             verbatim 1; x 1; y 1",
        );
    }
    assert_conversion("echo '1. fox^[red]' | pandoc -M title=red -t docx -o f", "wordcount");
}

#[test]
#[ignore = "needs Poppler and DjVuLibre; run scripts/test"]
fn page_formats_give_their_text() {
    let pdf = "%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Count 1 /Kids [3 0 R]>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 99 99] /Contents 4 0 R
  /Resources <</Font <</F <</Subtype /Type1 /BaseFont /Courier>> >> >> >> endobj
4 0 obj <</Length 38>> stream
BT /F 9 Tf 9 9 Td (red fox red) Tj ET
endstream endobj
trailer <</Root 1 0 R /Size 5>>";
    assert_conversion(&format!("echo '{pdf}' > f"), "wordcount");
    assert_conversion(
        r#"echo 'P1 1 1 0' > page.pbm; cjb2 page.pbm f
           echo '(page 0 0 1 1 "red fox red")' > text; djvused f -s -e 'select 1; set-txt text'"#,
        "wordcount",
    );
}

#[test]
#[ignore = "needs sqlite3; run scripts/test"]
fn an_sqlite_column_is_written_whatever_the_user_settings() {
    assert_conversion(
        "export HOME=$PWD; sqlite3 f \"CREATE TABLE table_name (id, column_name);
             INSERT INTO table_name VALUES (1, 'red' || char(10) || 'fox'), (2, NULL), (3, 'red')\"
         echo .mode box > .sqliterc",
        "wordcount",
    );
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn columnar_files_are_converted_to_parquet() {
    let sandbox = Sandbox::new().file(
        "write.py",
        r#"import polars, pyarrow.orc
table = polars.DataFrame({"id": [1, 2, 3], "body": ["red\nfox", None, "red"]})
table.write_avro("a:avro")
table.write_ipc("a:file")
table.write_ipc_stream("a:stream")
pyarrow.orc.write_table(pyarrow.table(table.to_dict(as_series=False)), "a:orc")
"#,
    );
    sandbox.run(&format!("{SET_UP} python3 write.py")).assert_stdout("");
    for name in ["a:avro", "a:file", "a:stream", "a:orc"] {
        let script = format!(
            "{SET_UP} rm -f converted.parquet; run_suggestion {name}
             wordcount --parquet-column body converted.parquet"
        );
        sandbox.run(&script).assert_counts(EXPECTED_COUNTS);
    }
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn a_wet_file_gives_the_text_of_its_pages() {
    assert_conversion(
        r#"write_record() {
               printf 'WARC/1.0\r\nWARC-Type: %s\r\nWARC-Target-URI: http://a.example/\r\n' "$1"
               printf 'Content-Length: %d\r\n\r\n%s\r\n\r\n' ${#2} "$2"
           }
           { write_record warcinfo a:b; write_record conversion 'red fox'; write_record conversion red; } > f"#,
        "wordcount",
    );
}

#[test]
#[ignore = "needs Hadoop; run scripts/test"]
fn hadoop_decompresses_its_snappy_format() {
    assert_script_counts_text(
        r"PATH=$ROOT/.cache/hadoop/bin:$PATH
          printf '\0\0\0\x0c\0\0\0\x0e\x0c\x2cred fox red\n' > 'b-19:44.snappy'
          run_suggestion b-19:44.snappy 2> log | wordcount",
    );
}

#[test]
#[ignore = "needs Git LFS; run scripts/test"]
fn a_git_lfs_pointer_is_replaced_by_its_content() {
    assert_script_counts_text(
        "export HOME=$PWD GIT_CONFIG_NOSYSTEM=1
         {
             git init origin; cd origin; git lfs install --local; git lfs track a; cp ../a .
             git add .; git -c user.name=a -c user.email=a@example.com commit -m a; cd ..
             git clone file://$PWD/origin clone; cd clone; run_suggestion a
         } > log 2>&1
         wordcount a",
    );
}

#[test]
#[ignore = "needs jq; run scripts/test"]
fn json_is_converted_to_json_lines() {
    for json in [
        r#"[{"text": "red\nfox"}, {"text": "red", "n": 1}]"#,
        r#"["red\nfox", "red"]"#,
        "{\n\"text\": \"red\\nfox\"\n}\n{\n\"text\": \"red\"\n}",
    ] {
        for encode in ["cat", "gzip", "iconv -t UTF-16"] {
            assert_script_counts_text(&format!(
                "echo '{json}' | {encode} > -f; run_suggestion -w -- -f | wordcount --json-field text"
            ));
        }
    }
}

#[test]
#[ignore = "needs jq; run scripts/test"]
fn json_records_are_converted_to_a_list_with_one_text_on_each_line() {
    for json in [
        r#"{"id": "a long identifier of a record", "text": "one two\nthree four"} {"id": "b"}"#,
        r#"{"id": "a", "it's 1": "one two\r\nthree four"}"#,
        r#"[{"n": [1], "question": "one\ttwo\nthree four"}]"#,
        r#"{"one two three four": -2}"#,
        r#"{"turns": [{"content": "one two\nthree four"}]}"#,
    ] {
        let sandbox = Sandbox::new().file("list", json).file("text", "one two three four five");
        let script = format!(
            "{SET_UP} run_suggestion -n 3 --only list text > lines; cat lines
             wordcount -n 3 --only lines text"
        );
        sandbox
            .run(&script)
            .assert_stdout("one two three four\none two three\t1\ntwo three four\t1\n");
    }
}
