//! Content detection, and the policy for each kind of file.

use super::{JPEG, generate_random_bytes};
use crate::sandbox::{Sandbox, run};

#[test]
fn text_that_starts_like_a_signature_is_counted() {
    run("echo BM is a word | wordcount").assert_counts("BM 1; a 1; is 1; word 1");
    for word in ["MZ", "ID3", "%PDF-1.4", "BZh91AY&SY", "x^2", "GIF89a", "PAR1", "PARENT", "#!"] {
        let sandbox = Sandbox::new().file("d/f.snappy", format!("{word}\nzz\n"));
        sandbox.run("wordcount d").assert_counts(format!("{word} 1; zz 1"));
    }
}

#[test]
fn text_that_decodes_as_the_start_of_a_zlib_stream_is_counted() {
    let sandbox = Sandbox::new().file("f", format!("x^2\n{}", "0\n1\n".repeat(1500)));
    for command in ["wordcount f", "wordcount -a f", "cat f | wordcount", "gzip < f | wordcount"] {
        sandbox.run(command).assert_counts("0 1500; 1 1500; x^2 1");
    }
}

#[test]
fn a_result_is_read_whatever_its_first_word() {
    let long_word = [&b"\x1f\x8b\x08"[..], &[b'x'; 100_000]].concat();
    let words: [&[u8]; _] =
        [b"%PDF-1.4", b"BZh91AY&SYabcd\0", b"x^", b"\xff\xfe", br#"{"a":1}"#, JPEG, &long_word];
    for word in words {
        let result = [word, b"\t2\n\xff\xff\t1\n"].concat();
        let sandbox = Sandbox::new().file("d/r", &result);
        for command in ["wc-reduce d", "cat d/r | wc-reduce", "gzip < d/r | wc-reduce"] {
            sandbox.run(command).assert_stdout(&result);
        }
    }
}

#[test]
fn a_result_counted_as_text_gets_a_warning() {
    let sandbox = Sandbox::new().file("counts.tsv", "a\t2\n").file("table.tsv", "a\t2\nb\tc\n");
    sandbox.run("wordcount counts.tsv").assert_warning("2 1; a 1", &["counts.tsv", "wc-reduce"]);
    sandbox.run("wordcount -a counts.tsv").assert_counts("2 1; a 1");
    sandbox.run("wordcount table.tsv").assert_counts("2 1; a 1; b 1; c 1");
}

#[test]
fn a_binary_file_is_rejected_as_an_argument_and_skipped_in_a_directory() {
    let long_pickle =
        [b"\x80\x03]q\0(X\x50\x14\0\0", "red fox jumps".repeat(400).as_bytes()].concat();
    let contents: [&[u8]; _] = [
        b"\x80\x04\x95\x12\0\0\0\0\0\0\0]\x94(\x8c\x03red\x94\x8c\x03fox\x94e.",
        &long_pickle,
        b"\x93NUMPY\x01\0v\0{'descr': '|S3', 'shape': (2,), }\nredfox",
        b"\x93NUMPY\x01\0v\0{'descr': '<i8', 'shape': (1,), }\n\x01\0\0\0\0\0\0\0",
        b"\x89HDF\r\n\x1a\n\0\0\0\0\0\x08\x08\0\x04\0\x10\0",
        &generate_random_bytes(300),
        &generate_random_bytes(100_000),
        &[0; 5000],
    ];
    for content in contents {
        let sandbox = Sandbox::new().file("d/a", "red").file("d/b", content);
        for options in ["", "--encoding windows-1252"] {
            sandbox.run(&format!("wordcount {options} d/b")).assert_failure(&["d/b: is", "-a"]);
            sandbox
                .run(&format!("wordcount {options} d"))
                .assert_warning("red 1", &["d/b: warning: skipped"]);
        }
        sandbox.run("gzip < d/b | wc-map").assert_failure(&["stdin: is", "-a"]);
        // Among records or results, it may be a corrupt shard.
        sandbox.run("rm d/a; wordcount --json-field text d").assert_failure(&["d/b: is not text"]);
        sandbox.run("wc-reduce d").assert_failure(&["d/b: is not text"]);
    }
}

#[test]
fn text_may_contain_some_control_characters() {
    for (text, expected) in [
        (r"red f\0ox\n", "f\0ox 1; red 1"),
        (r"a\0b a\n", "a 1; a\0b 1"),
        (r"b\x01 b\0 b\x02", "b\0 1; b\x01 1; b\x02 1"),
        (r"1\x01\x01\x01a\x02b\x01\x01\n", "1\x01\x01\x01a\x02b\x01\x01 1"),
        (r"\e[1m\e[m\b\b\b\b\a", "\x1b[1m\x1b[m\x08\x08\x08\x08\x07 1"),
    ] {
        run(&format!("printf '{text}' | wordcount -q")).assert_counts(expected);
    }
    run(r"printf 'red\0fox\0red\0hen\0red\0' | wordcount -qd '\x00'")
        .assert_counts("fox 1; hen 1; red 3");
    let result = b"\0\0\0\0\0\t1\n\x05\x05\x05\x05\t2\n";
    Sandbox::new().file("d/r", result).run("wc-reduce d").assert_stdout(result);
}

#[test]
fn unsupported_formats_are_rejected_by_every_program() {
    let zip = |entry: &str| [b"PK\x03\x04\x14", &[0; 25][..], entry.as_bytes(), b"\nred"].concat();
    for (content, description) in [
        (&*zip("a"), "zip archive"),
        (&zip("mimetypeapplication/epub+zip"), "EPUB"),
        (&zip("word/document.xml"), "Word"),
        (&zip("[Content_Types].xml word/document.xml"), "Word"),
        (b"%PDF-1.4\n1 0 obj\n<<>>\n", "PDF"),
        (b"%PDF-1.7\r%\xe2\xe3\xcf\xd3\r\n", "PDF"),
        (br"{\rtf1\ansi red}", "RTF"),
        (b"PAR1\x15\x04\x15\x1e", "--parquet-column"),
        (b"SEQ\x06\x19org.apache.hadoop.io.Text", "SequenceFile"),
        (b"\0\0\0\x04\0\0\0\x06\x04\x0cred\n", "from Hadoop"),
        (b"\xff\x06\0\0sNaPpY\x01", "Snappy"),
        (b"\x04\x22\x4d\x18\x64\x40\xa7", "LZ4"),
        (b"\x89LZO\0\r\n\x1a\n", "LZO"),
        (b"\xff\xfe\0\0r\0\0\0", "UTF-32"),
        (b"\0\0\xfe\xff\0\0\0r", "UTF-32"),
        (b"WARC/1.0\r\nWARC-Type: conversion\r\n\r\nred", "a WET file"),
        (b"WARC/1.0\r\nWARC-Type: response\r\n\r\n<p>red", "a WARC file"),
    ] {
        let sandbox = Sandbox::new().file("d/f", content);
        sandbox.run("wordcount d").assert_failure(&["d/f: is", description]);
        sandbox.run("cat d/f | wc-reduce").assert_failure(&["stdin: is", description]);
        sandbox.run("gzip < d/f | wc-map").assert_failure(&["stdin: contains", description]);
        sandbox.run("wordcount -qa d | cmp - <(cat <(echo) d/f | wordcount -qa)").assert_stdout("");
    }
    run(r"printf '\x04\x0cred\n' > a.snappy; wordcount a.snappy")
        .assert_failure(&["a.snappy", "Snappy"]);
    run("echo red | wordcount > r; tar -c r | wc-reduce").assert_failure(&["stdin", "tar archive"]);
}

#[test]
fn a_git_lfs_pointer_is_an_error_under_any_name() {
    let pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n";
    for name in ["d/a.txt", "d/a.json.gz", "d/a.parquet"] {
        let sandbox = Sandbox::new().file(name, pointer);
        for options in ["", "--json-field text", "--parquet-column text"] {
            sandbox.run(&format!("wordcount {options} d")).assert_failure(&[name, "Git LFS"]);
        }
    }
}

#[test]
fn parquet_with_an_encrypted_footer_is_reported_as_such() {
    // The first column is encrypted in one file and plaintext in the other.
    for content in [&b"PARE\x2e\0\0\0\x9a\x13\x05\x11"[..], b"PARE\x15\x04\x15\x1e"] {
        let sandbox = Sandbox::new().file("d/a.parquet", content);
        for options in ["", "--parquet-column text", "-a --parquet-column text"] {
            sandbox
                .run(&format!("wordcount {options} d"))
                .assert_failure(&["d/a.parquet: is a Parquet file with an encrypted footer"]);
        }
    }
}

#[test]
fn json_in_any_layout_is_rejected_under_words() {
    let element = "  {\"text\": \"red\\nfox\", \"n\": [-1.5e3, true, null]},\n";
    let long_array = format!("[\n{}", element.repeat(200));
    for (json, hint) in [
        (r#"[{"text":"red\nfox"}]"#, "jq -c '.[]'"),
        (&long_array, "jq -c '.[]'"),
        ("{\n  \"text\": \"red\\nfox\"\n}\n", "jq -c '.'"),
        ("{}\n{\"text\":\"red\\nfox\"}\n", "is JSON Lines"),
    ] {
        // The indentation moves the end of the prefix through each byte of an element.
        let max_indent = if json == long_array { element.len() } else { 0 };
        for indent in 0..=max_indent {
            let sandbox = Sandbox::new().file("f", " ".repeat(indent) + json);
            sandbox.run("wordcount -w f").assert_failure(&[hint, "--json-field"]);
        }
        let sandbox = Sandbox::new().file("f", json);
        sandbox.run("wordcount f >/dev/null").assert_warning("", &["this is JSON"]);
    }
    for prose in ["[1] \"red\"", "[red] \"red\"", "{red \"red\"}", "[\"red\", red]"] {
        Sandbox::new().file("f", prose).run("wordcount -w f | grep -c ^red").assert_stdout("1\n");
    }
}

#[test]
fn a_table_with_several_columns_is_rejected_under_words() {
    let message = ["several columns", "--csv-column", "-a"];
    let long_row = format!("id,text\n1,\"{}\"\n", "red\n".repeat(2000));
    for table in [
        "id,stars,text\n1,5,\"red fox,\nred\"\n2,1,hen\n3,5,fox\n",
        "\u{feff}\"id\";text\r\n1;red\r\n",
        "id\ttext\n1\tred\n",
        "id|text\n1|red\n",
        "sep=;\nid;text\n1;red\n",
        "Reviews of 2026\n\nid,text\n1,red\n2,fox\n",
        "1,red",
        &long_row,
    ] {
        let sandbox = Sandbox::new().file("r.csv", table);
        sandbox.run("wordcount -w r.csv").assert_failure(&message);
        sandbox.run("{ wordcount r.csv && wordcount -aw r.csv; } > /dev/null").assert_stdout("");
    }
    let sandbox = Sandbox::new().file("table", "id\ttext\n1\tred\n");
    for create_file in [
        "cat table > d/R.CSV",
        "gzip < table > d/r.Csv.GZ",
        "iconv -t UTF-16 table > d/r.csv",
        "cat table > d/r.tsv",
    ] {
        sandbox
            .run(&format!("rm -rf d; mkdir d; {create_file}; wordcount -w d"))
            .assert_failure(&message);
    }
}

#[test]
fn a_single_column_is_counted_under_words() {
    for (name, content) in [
        ("r.csv", "text\n\"a, b\"\n\"red,\nc; d\"\n"),
        ("r.csv", "text\nred; a\nb\nc | d\n"),
        ("r.tsv", "a\tb\nred\nc\n"),
        ("r.txt", "id,text\n1,red\n"),
    ] {
        let sandbox = Sandbox::new().file(name, content);
        sandbox.run(&format!("wordcount -w {name} | grep ^red")).assert_counts("red 1");
    }
}

#[test]
fn detection_is_independent_of_the_timing_of_a_pipe() {
    std::thread::scope(|scope| {
        for program in ["wordcount", "wc-map", "wc-map --combine"] {
            scope.spawn(move || {
                let run_with_delay = |first: &str, rest: &str| {
                    run(&format!(
                        "{{ printf '{first}'; sleep 0.3; printf '{rest}'; }} |
                             {program} -w > /dev/null"
                    ))
                };
                run_with_delay(r"\n", r#"{"text":"a"}\n"#).assert_failure(&["is JSON Lines"]);
                run_with_delay(r"red\n", r"\0\0\0\0\0").assert_failure(&["is not text"]);
                run_with_delay(r"WARC/1.0\r\n", r"WARC-Type: warcinfo\r\n")
                    .assert_failure(&["WARC"]);
                run_with_delay(r#"{"a":1}\n"#, r"prose\n").assert_stdout("");
            });
        }
    });
}
