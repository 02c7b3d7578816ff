//! Byte order marks and `--encoding`.

use crate::sandbox::{Sandbox, run};

#[test]
fn each_encoding_gives_the_counts_of_utf8() {
    let sandbox = Sandbox::new().file("f", "café “北京”\r\n😀 café".repeat(20_000));
    sandbox.run("wordcount f > expected").assert_stdout("");
    for (encode, option) in [
        (r"printf '\xff\xfe'; iconv -f UTF-8 -t UTF-16LE f", ""),
        (r"printf '\xfe\xff'; iconv -f UTF-8 -t UTF-16BE f", ""),
        ("iconv -f UTF-8 -t UTF-16LE f", "--encoding utf-16le"),
        ("iconv -f UTF-8 -t GB18030 f", "--encoding GBK"),
        // A BOM overrides the option, so one directory may mix the encodings that Windows writes.
        (r"printf '\xef\xbb\xbf'; cat f", "--encoding windows-1252"),
        ("iconv -f UTF-8 -t UTF-16 f", "--encoding windows-1252"),
    ] {
        let script = format!(
            "{{ {encode}; }} > g
             wordcount {option} g | cmp - expected && cat g | wordcount {option} | cmp - expected"
        );
        sandbox.run(&script).assert_stdout("");
    }
    sandbox
        .run(r"printf 'caf\xe9 \x93a\x94' | wc-map -w --encoding windows-1252")
        .assert_counts("café 1; a 1");
    sandbox.run(r"printf '\xff\xfe' | wc-map").assert_stdout("");
}

#[test]
fn bom_bytes_after_the_start_are_part_of_a_word() {
    run(r"printf ' \xff\xfeab' | wordcount -q").assert_counts(b"\xff\xfeab 1");
}

#[test]
fn stop_lists_are_opened_like_the_text() {
    let sandbox = Sandbox::new().file("f", "The cat don't, THE É");
    let script = r"printf 'The\r\nDon’t,\r\ne\xcc\x81' | iconv -f UTF-8 -t UTF-16 > stop
                   wc-map -wl --stop-words stop f";
    sandbox.run(script).assert_counts("cat 1");
    sandbox.run("wordcount -wl --stop-words <(echo the cat) f").assert_counts("don't 1; é 1");
    sandbox.run("wc-map --stop-words missing f").assert_failure(&["missing: No such file"]);
}

#[test]
fn encoding_labels_of_other_tools_are_accepted() {
    for (label, bytes, word) in [
        ("latin-1", r"\xe9", "é"),
        ("ISO_8859_2", r"\xb1", "ą"),
        ("cp932", r"\x96\x7b", "本"),
        ("CP936", r"\xb1\xbe", "本"),
        ("utf_16_be", r"\x67\x2c", "本"),
    ] {
        run(&format!("printf '{bytes}' | wordcount --encoding {label}"))
            .assert_counts(format!("{word} 1"));
    }
    run("wordcount --encoding cp437").assert_usage_error(&["iconv"]);
}

#[test]
fn content_is_detected_after_transcoding() {
    // As raw bytes, these start like a Hadoop block, zlib, an MP3 file, an icon and a program.
    for text in ["Ví dụ", "最后一个词", "もう一度", "幸福 的", "\u{fbff}x", "Āā", "婍x"]
    {
        for encoding in ["utf-16be", "utf-16le"] {
            let script = format!(
                "mkdir d; iconv -f UTF-8 -t {encoding} utf-8 > d/f
                 for input in d d/f; do
                     wordcount --encoding {encoding} $input | cmp - <(wordcount utf-8) || exit
                 done"
            );
            Sandbox::new().file("utf-8", format!("{text}\n")).run(&script).assert_stdout("");
        }
    }
    let sandbox = Sandbox::new().file("example.com.br", b"caf\xe9\n");
    sandbox.run("wordcount --encoding latin1 *.br").assert_counts("café 1");
    sandbox.run("wordcount *.br").assert_warning(b"caf\xe9 1", &["--encoding"]);
}

#[test]
fn utf16_without_a_bom_requires_the_option() {
    for text in ["red fox", "рыжая лиса и серый волк", "η γάτα και ο σκύλος του"]
    {
        for encoding in ["UTF-16LE", "UTF-16BE"] {
            run(&format!("echo {text} | iconv -f UTF-8 -t {encoding} | wordcount"))
                .assert_failure(&["stdin", "--encoding"]);
        }
    }
}
