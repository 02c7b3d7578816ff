//! Compressed input. `src/input/codec/tests.rs` covers each kind of corruption.

use super::create_text_sandbox;
use crate::sandbox::{Sandbox, run};

const CORRUPT: &str = "truncated or corrupt";

/// File names, and the commands that write them. Each has another block or stream structure.
const COMPRESSORS: [(&str, &str); 10] = [
    ("f.gz", "gzip -1"),
    ("f.zst", "zstd -1"),
    ("f.bz2", "bzip2"),
    ("streams.bz2", "split -C 333K --filter 'bzip2 -1'"),
    ("one-block.xz", "xz -0 -T1"),
    ("no-sizes.xz", "xz -0 -T1 --block-size=1MiB -C crc32"),
    ("f.xz", "xz -0 -T2 --block-size=1MiB"),
    ("filtered.xz", "xz -T2 --block-size=1MiB --x86 --lzma2=preset=0 -C sha256"),
    ("unchecked.xz", "xz -0 -T2 --block-list=1MiB,5,3MiB -C none"),
    (
        "streams.xz",
        "split -C 3M --filter 'xz -0 -T2; xz < /dev/null; head -c 8 /dev/zero; xz -T1 < /dev/null'",
    ),
];

/// Returns a script that runs `wordcount arguments`, and fails if its peak RSS reaches `max_mib`.
fn limit_peak_rss(max_mib: usize, arguments: &str) -> String {
    format!(
        "/usr/bin/time -f %M -o kib timeout 100 wordcount {arguments} || exit
         (($(< kib) < {max_mib} << 10)) || {{ echo \"peak RSS: $(< kib) KiB\" >&2; exit 1; }}"
    )
}

#[test]
#[ignore = "needs bzip2, xz and zstd; run scripts/test"]
fn a_file_with_a_codec_extension_is_read_completely_or_rejected() {
    for (tool, name) in [("gzip", "f.gz"), ("bzip2", "f.BZ2"), ("xz", "f.Xz"), ("zstd", "f.zst")] {
        let sandbox = Sandbox::new();
        sandbox
            .run(&format!(
                "for text in a '' b; do echo $text | {tool}; done > {name}; wc-map {name}"
            ))
            .assert_counts("a 1; b 1");
        sandbox
            .run(&format!("wc-map --combine -j3 {name} {name} {name}"))
            .assert_counts("a 3; b 3");
        sandbox
            .run(&format!(r"printf 'a\t2\n' | iconv -t UTF-16 | {tool} > {name}; wc-reduce {name}"))
            .assert_counts("a 2");
        sandbox.run(&format!("seq 90000 | {tool} > valid")).assert_stdout("");
        for write_corrupt in [
            "head -c -1 valid",
            "head -c 9000 valid",
            "head -c 5 valid",
            ":",
            "echo plain text here",
            "cat valid; head -c 3 valid",
        ] {
            sandbox
                .run(&format!("{{ {write_corrupt}; }} > {name}; wc-map --combine {name}"))
                .assert_failure(&[name, CORRUPT, tool]);
        }
    }
}

#[test]
fn a_file_decoded_by_read_ahead_is_read_completely_or_rejected() {
    let sandbox = Sandbox::new();
    sandbox.run("seq 600000 > f; gzip -1k f; find f.gz -size +1100k").assert_stdout("f.gz\n");
    sandbox.run("wc-map f.gz f.gz | cut -f1 | cmp - <(cat f f)").assert_stdout("");
    sandbox.run("wordcount -j3 f.gz | cmp - <(wordcount f)").assert_stdout("");
    sandbox.run("truncate -s -1 f.gz; wordcount f.gz").assert_failure(&["f.gz", CORRUPT]);
}

#[test]
#[ignore = "needs bzip2, xz and zstd; run scripts/test"]
fn the_codec_is_detected_from_the_content() {
    let sandbox = create_text_sandbox();
    for tool in ["gzip", "bzip2", "xz", "zstd", "pzstd -q", "gzip | zstd"] {
        for command in
            ["wordcount < f", "cat f | wordcount", "wordcount f", "cp f f.xz; wordcount f.xz"]
        {
            sandbox.run(&format!("cat a | {tool} > f; {command}")).assert_counts("fox 1; red 2");
        }
        sandbox.run(&format!("wordcount a | {tool} | wc-reduce")).assert_counts("fox 1; red 2");
        sandbox.run("head -c -2 f | wordcount").assert_failure(&["stdin", CORRUPT]);
    }
    sandbox.run("gzip < a | gzip | gzip | gzip | wordcount").assert_counts("fox 1; red 2");
    sandbox
        .run("gzip < a | gzip | gzip | gzip | gzip | wordcount")
        .assert_failure(&["more than 4 nested layers"]);
}

#[test]
fn zlib_is_decompressed_with_or_without_its_extension() {
    for level in [1, 3, 6, 9].map(sirocco::deflate::Level::new) {
        let compressed = sirocco::compress(sirocco::Format::Zlib, level, b"red fox red\n");
        let sandbox = Sandbox::new().file("a.deflate", compressed);
        sandbox.run("wordcount a.deflate").assert_counts("fox 1; red 2");
        sandbox.run("wordcount < a.deflate").assert_counts("fox 1; red 2");
    }
}

#[test]
fn a_magic_number_may_arrive_one_byte_at_a_time() {
    let script = "gzip a; for n in 1 2 3; do head -c $n a.gz | tail -c 1; sleep 0.05; done |
                      cat - <(tail -c +4 a.gz) | wordcount";
    create_text_sandbox().run(script).assert_counts("fox 1; red 2");
}

#[test]
#[ignore = "needs bzip2, xz and zstd; run scripts/test"]
fn the_text_is_complete_and_in_order_at_any_memory_limit() {
    let sandbox = Sandbox::new();
    sandbox.run("seq 1500000 > f; wc-map f > expected").assert_stdout("");
    for (name, compressor) in COMPRESSORS {
        sandbox.run(&format!("{compressor} < f > {name}")).assert_stdout("");
        for options in ["-j1", "-j5", "-j5 --memory 1M", "-j5 --memory 30M"] {
            sandbox
                .run(&format!("cat {name} | wc-map {options} | cmp - expected"))
                .assert_stdout("");
        }
        sandbox.run(&format!("wc-map -j3 {name} | cmp - expected")).assert_stdout("");
        sandbox.run(&format!("head -c -1 {name} | wordcount -j3")).assert_failure(&[CORRUPT]);
        sandbox
            .run(&format!("{{ cat {name}; echo x; }} | wordcount -j3"))
            .assert_failure(&[CORRUPT]);
        if name != "unchecked.xz" {
            let overwrite = "dd if=/dev/zero bs=1 count=8 seek=150000 conv=notrunc status=none";
            sandbox
                .run(&format!("{overwrite} of={name}; wordcount -j3 {name}"))
                .assert_failure(&[name, CORRUPT]);
        }
    }
}

#[test]
#[ignore = "needs xz; run scripts/test"]
fn uncompressed_xz_chunks_are_read() {
    run("seq 900000 | gzip -1 | cat <(echo start) - > f; xz -0 -T2 -k f
         wc-map -qa -j3 f.xz | cmp - <(wc-map -qa f)")
    .assert_stdout("");
}

#[test]
#[ignore = "needs bzip2 and zstd; run scripts/test"]
fn randomized_blocks_padding_and_skippable_frames_are_read() {
    // Randomization leaves the first 617 bytes unchanged, so setting its flag is enough.
    let randomized = r"echo red fox red | bzip2 > f
                       printf '\x80' | dd of=f bs=1 seek=14 conv=notrunc status=none; cat f";
    for write_compressed in [
        randomized,
        "echo red fox red | bzip2; head -c 300000 /dev/zero",
        r"printf 'P*M\x18\xa0\x86\x01\0'; yes junk | head -c 100000; echo red fox red | zstd",
    ] {
        run(&format!("{{ {write_compressed}; }} | wordcount")).assert_counts("fox 1; red 2");
    }
}

#[test]
fn only_zeros_may_follow_a_gzip_stream() {
    for zero_count in [1, 512, 200_000] {
        let sandbox = create_text_sandbox();
        sandbox
            .run(&format!("gzip a; head -c {zero_count} /dev/zero >> a.gz; wordcount a.gz"))
            .assert_counts("fox 1; red 2");
        sandbox.run("printf x >> a.gz; wordcount a.gz").assert_failure(&["a.gz", "gzip"]);
    }
}

#[test]
#[ignore = "needs GNU time, xz and zstd; run scripts/test"]
fn windows_over_the_memory_limit_are_allocated_one_at_a_time() {
    for compressor in ["zstd -1 --long=31", "xz -T1 --lzma2=preset=0,dict=128MiB"] {
        let count = limit_peak_rss(100 + 96, "-j4 --memory 64M f f f f");
        run(&format!("head -c 100M < <(yes 'red fox') > text; {compressor} < text > f; {count}"))
            .assert_counts("fox 52428800; red 52428800");
    }
    run("echo red | zstd --long=31 | xz -9 | zstd --long=31 > f; wordcount -j4 --memory 1M f f f")
        .assert_counts("red 3");
}

#[test]
#[ignore = "needs GNU time, xz and zstd; run scripts/test"]
fn windows_of_later_frames_and_inner_layers_stay_within_the_bound() {
    let sandbox = Sandbox::new();
    // The random words make the file large enough for read-ahead.
    let script = "head -c 40M < <(yes 'red fox') > text
                  head -c 1500K /dev/urandom | base64 -w 4000 > random
                  { echo red | zstd; cat text | zstd -1 --long=25; } > frames
                  { zstd < random; cat frames; } > large-frames
                  gzip < frames > frames.gz; gzip -1 < large-frames > large-frames.gz
                  xz -T1 -1 < frames > frames.xz
                  { echo red | xz -0; xz -T1 --lzma2=preset=0,dict=32MiB < text; } > streams";
    sandbox.run(script).assert_stdout("");
    for name in ["frames", "large-frames", "frames.gz", "large-frames.gz", "frames.xz", "streams"] {
        let arguments = format!("-j6 --memory 64M --top 1 {name}{{,,,,,}}");
        sandbox.run(&limit_peak_rss(96, &arguments)).assert_counts("red 31457286");
    }
}

#[test]
#[ignore = "needs zstd; run scripts/test"]
fn a_window_may_grow_while_its_reader_holds_the_oversize_lock() {
    // Each worker needs that lock for a word that spans the frames. One large window fits.
    let script = r"write_word() { head -c 3M /dev/zero | tr '\0' x; }
        { write_word | zstd; for _ in 1 2 3; do write_word; echo; done | zstd --long=25; } > f
        for _ in 1 2 3 4 5; do
            timeout 100 wordcount -j6 --memory 64M f{,,,,,} | cut -f2 | xargs || exit
            timeout 100 wordcount -j6 --memory 64M <(cat f) <(cat f) <(cat f) f f f | cut -f2 | xargs || exit
        done | uniq";
    run(script).assert_stdout("12 6\n");
}

#[test]
#[ignore = "needs GNU time, bzip2 and xz; run scripts/test"]
fn parallel_decoding_stays_within_the_bound() {
    // A pipe is decoded in parallel at any size, and runs of spaces have a high compression ratio.
    for write_compressed in [
        "seq 2000000 | sed 's/.../& /g' | bzip2",
        "seq 300000 | xargs printf '%250.2s\\n' | bzip2",
        "seq 300000 | xargs printf '%250.2s\\n' | xz -0 -T2 --block-size=8MiB",
        "seq 600000 | xargs printf '%250.2s\\n' | xz -0 -T2 --block-size=140MiB",
    ] {
        let count = limit_peak_rss(96, "--memory 64M -j64 --top 1 a b c > top");
        let script = format!(
            "{write_compressed} > f; mkfifo a b c; for pipe in a b c; do cat f > $pipe & done
             {count}
             wordcount -j1 --memory 1M --top 1 f f f | cmp - top"
        );
        run(&script).assert_stdout("");
    }
}

#[test]
#[ignore = "needs bzip2; run scripts/test"]
fn parallel_bzip2_fits_512_mib_of_address_space() {
    run("seq 2000000 | bzip2 > f.bz2; ulimit -v 524288
         wordcount --memory 128M -j64 --top 1 f.bz2{,,,}")
    .assert_counts("1 4");
}
