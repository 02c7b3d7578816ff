//! Pruning for `--top` and `--min-count`: the result is exact, however many passes it takes.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::process::Command;

use bstr::BString;
use wordcount::analyze::{DocumentSpec, DocumentUnit};
use wordcount::output::ResultSpec;

use crate::model::{GroupBy, InputFormat, Model};
use crate::oracle::{Case, Tuning};
use crate::sandbox::{Sandbox, run};

/// Lines of nine words. `create_word` gets each word's index and a random number.
fn generate_text(word_count: usize, create_word: impl Fn(usize, u32) -> String) -> BString {
    let hasher = foldhash::quality::FixedState::default();
    let format_word = |index| {
        create_word(index, hasher.hash_one(index) as u32) + if index % 9 == 8 { "\n" } else { " " }
    };
    (0..word_count).map(format_word).collect::<String>().into()
}

/// Maps a uniform number to a rank with a Zipf distribution.
fn sample_zipf(number: u32) -> u64 {
    1e6f64.powf(f64::from(number) / 2f64.powi(32)) as u64
}

fn list_tunings() -> [Tuning; 5] {
    let settings =
        [(1, 1 << 30, 3), (3, 1 << 30, 2), (1, 100 << 10, 1), (2, 200 << 10, 3), (5, 1 << 20, 2)];
    settings.map(|(threads, memory, buffer_scale)| Tuning {
        chunk_size: 300,
        threads,
        memory,
        simd_level: 0,
        buffer_scale,
        partitions: 1,
    })
}

/// Checks `text` as files at each tuning, and returns the numbers of pruned passes.
fn count_passes(
    text: &BString,
    model: &Model,
    top: Option<u64>,
    min_count: u64,
) -> BTreeSet<usize> {
    // The first file is too small to be sampled, so its words come first.
    let (first, second) = text.split_at(70_000.min(text.len() / 3));
    let case = Case::new(
        &[first.into(), second.into()],
        model,
        ResultSpec { top, min_count, ..ResultSpec::default() },
    );
    list_tunings().iter().map(|tuning| case.check_count(tuning).pruned_pass_count).collect()
}

/// As `count_passes`, with `text` in a named pipe.
fn count_pipe_passes(
    text: &BString,
    model: &Model,
    top: Option<u64>,
    min_count: u64,
) -> BTreeSet<usize> {
    let case = Case::new(
        std::slice::from_ref(text),
        model,
        ResultSpec { top, min_count, ..ResultSpec::default() },
    );
    let path = &case.spec.input.paths[0];
    let content = std::fs::read(path).unwrap();
    std::fs::remove_file(path).unwrap();
    assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
    let check_tuning = |tuning| {
        std::thread::scope(|scope| {
            scope.spawn(|| std::fs::write(path, &content).unwrap());
            case.check_count(tuning).pruned_pass_count
        })
    };
    list_tunings().iter().map(check_tuning).collect()
}

fn generate_late_top_words(suffix: &str) -> BString {
    generate_text(40_000, |index, number| {
        format!("{}{}{suffix}", if index > 15_000 { "late" } else { "" }, sample_zipf(number))
    })
}

#[test]
fn early_top_words_take_one_pass() {
    let text = generate_text(40_000, |_, number| sample_zipf(number).to_string());
    assert!(count_passes(&text, &Model::default(), Some(5), 0).contains(&1));
    assert!(count_pipe_passes(&text, &Model::default(), Some(5), 0).contains(&1));
    count_passes(&text, &Model::default(), Some(300), 3);
}

#[test]
fn top_words_that_appear_only_at_the_end_take_two_passes() {
    assert!(count_passes(&generate_late_top_words(""), &Model::default(), Some(5), 0).contains(&2));
}

#[test]
fn a_pipe_is_replayed_from_its_spool() {
    let text = generate_late_top_words(",");
    let by_file = DocumentSpec { within: DocumentUnit::File, once_per: None };
    let by_record =
        DocumentSpec { within: DocumentUnit::Record, once_per: Some(DocumentUnit::Record) };
    for model in [
        Model::default(),
        Model {
            has_unicode_words: true,
            ngram_lengths: Some(1..=2),
            documents: by_file,
            ..Model::default()
        },
        Model { format: InputFormat::JsonLines, documents: by_record, ..Model::default() },
    ] {
        assert!(count_pipe_passes(&text, &model, Some(5), 0).last() >= Some(&2), "{model:?}");
    }
    let grouped =
        Model { format: InputFormat::JsonLines, group_by: GroupBy::Field, ..Model::default() };
    assert!(count_pipe_passes(&text, &grouped, Some(2), 50).contains(&2));
}

#[test]
#[ignore = "slow; run scripts/test"]
fn ties_at_the_threshold_and_colliding_buckets() {
    // The first words suggest a top-k. In the end all counts are equal, so no bucket can be pruned.
    let equal_counts = generate_text(40_000, |index, _| {
        if index < 60 { format!("z{}", index / 2) } else { (index % 19_970).to_string() }
    });
    assert!(count_passes(&equal_counts, &Model::default(), Some(20), 0).last() >= Some(&2));

    // The filter's hash skips bytes 15 to 22 of these words. So whatever its seed, they collide in
    // 200 buckets, each with a higher bound than the top word's.
    let suffix = "e".repeat(23);
    let colliding = generate_text(60_000, |index, number| match index {
        ..1000 => sample_zipf(number).to_string(),
        _ if index % 400 == 0 => "late".into(),
        _ => format!("{:015}{index:08}{suffix}", number % 200),
    });
    assert!(count_passes(&colliding, &Model::default(), Some(1), 0).contains(&3));

    let unique = generate_text(40_000, |index, _| index.to_string());
    assert_eq!(count_passes(&unique, &Model::default(), Some(5), 0), [0].into());
}

#[test]
#[ignore = "slow; run scripts/test"]
fn min_count_prunes_rare_words() {
    let text = generate_text(150_000, |index, number| {
        if index % 4 == 0 { sample_zipf(number) } else { number.into() }.to_string()
    });
    for (top, min_count) in [(None, 2), (None, 9), (Some(u64::MAX), 255), (None, 300)] {
        assert!(count_passes(&text, &Model::default(), top, min_count).contains(&2), "{min_count}");
    }
}

#[test]
fn pruning_follows_every_analyzer_and_document_unit() {
    let text = generate_text(50_000, |index, number| {
        format!("{}{},", ["a", "A"][index % 2], sample_zipf(number))
    });
    for (length, within, once_per, format) in [
        (1, DocumentUnit::Line, None, InputFormat::Text),
        (2, DocumentUnit::File, None, InputFormat::Text),
        (2, DocumentUnit::Line, Some(DocumentUnit::Line), InputFormat::Text),
        (1, DocumentUnit::Record, Some(DocumentUnit::Record), InputFormat::JsonLines),
    ] {
        let model = Model {
            format,
            has_unicode_words: true,
            lowercases: true,
            ngram_lengths: Some(length..=length),
            documents: DocumentSpec { within, once_per },
            ..Model::default()
        };
        assert!(count_passes(&text, &model, Some(3), 0) != [0].into(), "{model:?}");
    }
}

/// Writes 100 MB. Only `g` has the top word, so no sample of `f` finds it and `--top` takes two passes.
const WRITE_LATE_TOP_WORD: &str =
    "{ seq 9000000 | sed '0~7s/.*/x/'; seq 1 2 9000000; } > f; seq 4500000 | sed 's/.*/y/' > g;";

#[test]
#[ignore = "needs GNU time; run scripts/test"]
fn pruning_needs_little_memory_and_can_do_without_a_disk() {
    let measured = "/usr/bin/time -f %M -o kib wordcount -j2";
    let check_peak = "(($(< kib) < 100 << 10))";
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!(r"{WRITE_LATE_TOP_WORD} printf 'caf\xe9\n' >> f; TMPDIR=missing {measured} --top 1 f g; {check_peak}"))
        .assert_warning("y 4500000", &["wordcount: f: warning"]);
    sandbox
        .run("cat g >> f; TMPDIR=missing wordcount -j2 -q --min-count 9 --memory 128M < f")
        .assert_counts("x 1285714; y 4500000");
    sandbox.run(&format!("cat f | {measured} -q --top 1; {check_peak}")).assert_counts("y 4500000");
    // The spool of a pipe cannot be created, or becomes full.
    for limit in ["export TMPDIR=missing", "ulimit -f 20000"] {
        sandbox
            .run(&format!("{limit}; cat f | wordcount -q --top 2 --memory 1G"))
            .assert_counts("y 4500000; x 1285714");
    }
    sandbox
        .run("wordcount -q --stats --top 1 f")
        .assert_warning("y 4500000", &["18000001 words, 8357146 distinct"]);
}

#[test]
fn only_listed_terms_are_counted() {
    let sandbox = Sandbox::new()
        .file("f", "The red fox.\nA red\nfox, a RED hen!")
        .file("words", "Red\nowl")
        .file("more", "hen")
        .file("questions", "Is a red fox red?\nhen");
    sandbox.run("wordcount -wl --only words --only more f").assert_counts("hen 1; red 3");
    sandbox.run("wc-map -wl --only words < f").assert_counts("red 1; red 1; red 1");
    sandbox.run("wordcount -wl --only words --once-per file f f").assert_counts("red 2");
    sandbox
        .run("cat f | wordcount -wl -n 2 --only questions")
        .assert_counts("a red 2; hen 1; red fox 2");
    sandbox.run("wordcount --only more f").assert_stdout("");
    sandbox.run("wordcount --only - < f").assert_usage_error(&["stdin"]);
    sandbox.run("wordcount --only missing f").assert_failure(&["missing: No such file"]);
}

#[test]
fn once_per_remembers_only_listed_terms() {
    run("echo 7 > seven; seq 1000000 | wordcount --only seven --once-per file --memory 16M")
        .assert_counts("7 1");
}
