//! Fuzzes the jobs against naive oracles. The first eight bytes select the job and its options.
#![no_main]

#[path = "../tests/all/model.rs"]
mod model;
#[path = "../tests/all/oracle.rs"]
mod oracle;

use std::io::{Read, Write};

use anyhow::Result;
use bstr::{BString, ByteSlice};
use model::{GroupBy, InputFormat, Model};
use oracle::Tuning;
use wordcount::analyze::{DocumentSpec, DocumentUnit, Language, Separators};
use wordcount::hadoop::{RecordBatchReader, RecordBatchWriter, RecordLayout};
use wordcount::input::{Field, RecordFormat};
use wordcount::job::{AnalysisSpec, InputSpec, JobSpec, MapOutput, TokenizerSpec};
use wordcount::output::ResultSpec;

fn choose<T: Clone>(choices: &[T], byte: u8) -> T {
    choices[usize::from(byte) % choices.len()].clone()
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&[job, chunk, threads, memory, level, flags, first, second], rest)) =
        data.split_first_chunk()
    else {
        return;
    };
    let tuning = Tuning {
        chunk_size: 1 + usize::from(chunk).pow(2) / 8,
        threads: choose(&[1, 1, 2, 3], threads),
        partitions: choose(&[1, 2, 8], threads >> 2),
        memory: choose(&[1 << 30, 1 << 10, 20 << 10], memory),
        buffer_scale: choose(&[0, 0, 1, 2], memory >> 2),
        simd_level: usize::from(level % 4),
    };
    let result = ResultSpec {
        top: choose(&[None, None, Some(2), Some(u64::MAX)], job >> 4),
        min_count: choose(&[0, 2], job >> 6),
        ..ResultSpec::default()
    };
    match job % 16 {
        0 if rest.replace("\r\n", "").contains(&b'\r') => drop(tuning.run_reduce(rest, result)),
        0 => oracle::check_reduce(rest, result, &tuning),
        // Any value of --delimiters is parsed or refused; the model checks valid ones.
        1 => drop(Separators::parse(rest)),
        2 => check_detection(rest, first, &tuning),
        3 => check_bzip2(rest, usize::from(first) << 8 | usize::from(second), &tuning),
        4 | 5 => check_json(rest, &tuning),
        6 => check_batching(rest, 1 + usize::from(first), &tuning),
        7 => check_csv(rest, &tuning),
        8 => check_list(rest, flags, &tuning),
        9..=11 => check_scan(rest, flags, &tuning),
        _ => check_model(rest, [flags, first, second], result, &tuning),
    }
});

fn check_model(data: &[u8], [flags, first, second]: [u8; 3], result: ResultSpec, tuning: &Tuning) {
    let mut parts = data.splitn_str(3, "%%").map(BString::from);
    let [options, text, second_text] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let (delimiters, stop_words) = options.split_at(options.len().min(usize::from(first % 16)));
    let format = choose(
        &[InputFormat::Text, InputFormat::Text, InputFormat::JsonLines, InputFormat::Csv],
        first >> 4,
    );
    let choice_count = if format == InputFormat::Text { 2 } else { 3 };
    let units = &[DocumentUnit::Line, DocumentUnit::File, DocumentUnit::Record][..choice_count];
    let model = Model {
        format,
        delimiters: delimiters.to_str_lossy().into_owned() + choose(&[" ", ""], flags >> 2),
        has_unicode_words: flags & 1 != 0,
        lowercases: flags & 2 != 0,
        pattern: choose(&[None, None, None, Some("[a-z']+"), Some("(?s-u)..?")], flags >> 3),
        stop_word_text: stop_words.into(),
        term_text: (flags >= 224).then(|| second_text.clone()),
        ngram_lengths: choose(&[None, None, Some(2..=2), Some(1..=3)], second),
        documents: DocumentSpec {
            within: choose(units, second >> 2),
            once_per: (second >= 128).then(|| choose(units, second >> 4)),
        },
        group_by: choose(
            &[GroupBy::Nothing, GroupBy::File, GroupBy::Field][..choice_count],
            first >> 6,
        ),
    };
    oracle::check_word_count(&[text, second_text], &model, result, tuning);
}

/// The `word<TAB>1` lines for a file with this content. `configure` gets the file's job.
fn map_file(
    content: &[u8],
    tuning: &Tuning,
    configure: impl FnOnce(&mut JobSpec),
) -> Result<BString> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, content)?;
    let mut spec =
        JobSpec { input: oracle::create_raw_input_spec(file.path()), ..JobSpec::default() };
    configure(&mut spec);
    Ok(tuning.run_map(&spec, MapOutput::Uncombined)?.bytes)
}

fn map_text(text: &[u8], tuning: &Tuning) -> Result<BString> {
    map_file(text, tuning, |_| {})
}

/// The SIMD scan finds the words that the Unicode tokenizer finds in each token, in any language.
fn check_scan(text: &[u8], flags: u8, tuning: &Tuning) {
    let language =
        Language::parse(choose(&["en", "tr", "fr", "it", "ca", "uz"], flags >> 2)).unwrap();
    let analysis = AnalysisSpec {
        tokenizer: TokenizerSpec::UnicodeWords { keeps_hyphens: flags & 1 != 0 },
        lowercases: flags & 2 != 0,
        language: Some(language),
        ..AnalysisSpec::default()
    };
    let text = [b"text ", text].concat();
    let spec = JobSpec { analysis: analysis.clone(), ..JobSpec::default() };
    let mut analyzer =
        wordcount::job::Executor::new(spec, None).load_analysis(&|_| {}).unwrap().analyzer;
    let mut expected = Vec::new();
    for token in Separators::default().split_tokens(&text) {
        let on_word = |word: &[u8]| Ok(expected.write_all(&[word, b"\t1\n"].concat())?);
        analyzer.analyze_token(model::strip_boms(token), on_word).unwrap();
    }
    assert_eq!(
        map_file(&text, tuning, |spec| spec.analysis = analysis).unwrap(),
        expected.as_bstr()
    );
}

/// Where serde_json finds a string in each record, the words are those of the strings.
fn check_json(fragment: &[u8], tuning: &Tuning) {
    // Random bytes seldom start a record.
    let records = [br#"{"t":""#, fragment, br#""}"#].concat();
    let format = RecordFormat::JsonLines(vec![Field::parse("t").unwrap()]);
    let actual = map_file(&records, tuning, |spec| spec.input.records = Some(format));
    let parse_string = |line| {
        let record: serde_json::Value = serde_json::from_slice(line).ok()?;
        Some(record["t"].as_str()?.to_owned() + "\n")
    };
    let strings: Option<String> = records.split_str("\n").map(parse_string).collect();
    if let Some(strings) = strings.filter(|_| !records.contains(&b'\r')) {
        assert_eq!(actual.unwrap(), map_text(format!(" {strings}").as_bytes(), tuning).unwrap());
    }
}

/// Any rows give the same words, or are refused, at any chunk size.
fn check_csv(rows: &[u8], tuning: &Tuning) {
    let table = [b"a,text\n", rows].concat();
    let map_table = |tuning: &Tuning| {
        map_file(&table, tuning, |spec| {
            spec.input.records = Some(RecordFormat::Csv(vec!["text".into()]))
        })
        .ok()
    };
    assert_eq!(
        map_table(tuning),
        map_table(&Tuning { chunk_size: 1 << 16, threads: 1, ..tuning.clone() })
    );
}

/// Any list is loaded or refused.
fn check_list(list: &[u8], flags: u8, tuning: &Tuning) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, list).unwrap();
    drop(map_file(list, tuning, |spec| {
        let analysis = &mut spec.analysis;
        let paths = if flags & 1 == 0 {
            &mut analysis.stop_word_paths
        } else {
            &mut analysis.term_list_paths
        };
        paths.push(file.path().into());
        analysis.ngram_lengths = choose(&[None, Some(2..=2)], flags >> 1);
        analysis.tokenizer = choose(
            &[TokenizerSpec::Whole, TokenizerSpec::UnicodeWords { keeps_hyphens: false }],
            flags >> 2,
        );
    }));
}

/// A mapper's records give the same totals after batching. Any bytes are read as batches safely.
fn check_batching(text: &[u8], reducer_count: usize, tuning: &Tuning) {
    let reduce_batches = |batches: &[u8]| {
        let mut records = Vec::new();
        RecordBatchReader::new(batches, RecordLayout::Ungrouped).read_to_end(&mut records)?;
        tuning.run_reduce(&records, ResultSpec::default())
    };
    drop(reduce_batches(text));
    let records = map_text(&[b"text ", text].concat(), tuning).unwrap();
    let mut batches = Vec::new();
    let mut writer = RecordBatchWriter::new(&mut batches, reducer_count, 1);
    for piece in records.chunks(tuning.chunk_size) {
        writer.write_all(piece).unwrap();
    }
    writer.flush().unwrap();
    drop(writer);
    assert_eq!(
        reduce_batches(&batches).unwrap(),
        tuning.run_reduce(&records, ResultSpec::default()).unwrap()
    );
}

/// Any prefix is classified, and a result opens whatever its first word.
fn check_detection(prefix: &[u8], encoding: u8, tuning: &Tuning) {
    drop(map_file(prefix, tuning, |spec| {
        spec.input.force_text = false;
        spec.input.encoding =
            choose(&[None, Some(encoding_rs::UTF_16BE), Some(encoding_rs::GBK)], encoding);
        spec.analysis.tokenizer = TokenizerSpec::UnicodeWords { keeps_hyphens: false };
    }));
    let word = model::strip_boms(prefix.split(|byte| b"\t\n".contains(byte)).next().unwrap());
    if word.contains_str("\0ustar") {
        return;
    }
    let result = [word, b"\t1\n"].concat();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &result).unwrap();
    let spec = JobSpec {
        input: InputSpec { paths: vec![file.path().into()], ..InputSpec::default() },
        ..JobSpec::default()
    };
    let reduced = tuning.run_job(&spec, |executor, mut output| executor.reduce(&mut output));
    assert_eq!(reduced.unwrap().bytes, result.as_bstr());
}

/// Blocks are found in a valid file, and one with a flipped bit never gives other text.
fn check_bzip2(text: &[u8], bit_index: usize, tuning: &Tuning) {
    let text = [b"text ", text].concat();
    let mut stream = Vec::new();
    bzip2::read::BzEncoder::new(&text[..], bzip2::Compression::fast())
        .read_to_end(&mut stream)
        .unwrap();
    let expected = map_text(&text.repeat(2), tuning).unwrap();
    let mut compressed = stream.repeat(2);
    assert_eq!(map_text(&compressed, tuning).unwrap(), expected);
    drop(map_text(&[&stream[..15], &text[5..]].concat(), tuning));
    // Without its signature it would be counted as it is.
    let byte_index = 15 + bit_index / 8 % (compressed.len() - 15);
    compressed[byte_index] ^= 1 << (bit_index % 8);
    assert!(map_text(&compressed, tuning).ok().is_none_or(|actual| actual == expected));
}
