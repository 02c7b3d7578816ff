//! Reads JSON Lines or CSV through the library, with any chunk size, for the property tests.

use std::{fs, thread};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use wordcount::input::{
    Chunk, InputOpener, InputPurpose, InputReport, Inputs, Options, RecordFormat, SplitGranularity,
    find_last_line_end,
};
use wordcount::memory::{BufferSizes, MemoryPlan};

/// A record that has at least one text field.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct DecodedRecord {
    pub texts: Vec<String>,
    /// Escaped as in the output.
    pub group_key: String,
}

pub struct ReadSettings {
    pub format: RecordFormat,
    pub group_field: &'static str,
    pub chunk_size: usize,
    pub thread_count: usize,
    pub in_order: bool,
}

pub fn create_config(case_count: u32) -> ProptestConfig {
    ProptestConfig {
        cases: case_count,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..Default::default()
    }
}

pub fn generate_chunk_size() -> impl Strategy<Value = usize> {
    prop_oneof![1..8usize, 8..300usize, 300..9000usize]
}

pub fn escape_group_key(value: &str) -> String {
    let value = value.trim_start_matches('\u{feff}');
    value.replace('\\', r"\\").replace('\t', r"\t").replace('\r', r"\r").replace('\n', r"\n")
}

/// Returns the records in the order of their chunks' sequence numbers.
pub fn read_records(content: &str, settings: ReadSettings) -> anyhow::Result<Vec<DecodedRecord>> {
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, content)?;
    let options = Options {
        purpose: InputPurpose::WordList,
        encoding: None,
        force_text: true,
        records: Some(settings.format),
        group_field: Some(settings.group_field.into()),
    };
    let sizes = BufferSizes { chunk: settings.chunk_size, ..MemoryPlan::new(1 << 30, 1).sizes };
    let memory_plan = MemoryPlan::with_sizes(1000, settings.thread_count, sizes);
    let opener = InputOpener::new(options, memory_plan, InputReport::default().into(), None);
    let paths = [file.path().into()];
    let inputs = Inputs::new(&paths, &opener, SplitGranularity::Words, settings.in_order)?;

    let mut chunks = Vec::new();
    thread::scope(|scope| {
        let workers: Vec<_> =
            (0..settings.thread_count).map(|_| scope.spawn(|| read_chunks(&inputs))).collect();
        for worker in workers {
            chunks.extend(worker.join().unwrap()?);
        }
        anyhow::Ok(())
    })?;
    chunks.sort_by_key(|chunk| chunk.sequence_number);
    assert!(chunks.iter().map(|chunk| chunk.sequence_number).eq(0..chunks.len() as u64));
    Ok(chunks.into_iter().flat_map(|chunk| chunk.records).collect())
}

struct DecodedChunk {
    sequence_number: u64,
    records: Vec<DecodedRecord>,
}

fn read_chunks(inputs: &Inputs) -> anyhow::Result<Vec<DecodedChunk>> {
    let mut reader = inputs.create_reader(find_last_line_end);
    let mut chunks = Vec::new();
    while let Some(chunk) = reader.next_chunk()? {
        let records = split_records(&chunk);
        chunks.push(DecodedChunk { sequence_number: chunk.sequence_number, records });
    }
    Ok(chunks)
}

fn split_records(chunk: &Chunk) -> Vec<DecodedRecord> {
    let text = str::from_utf8(chunk.text).unwrap();
    let mut group_keys = str::from_utf8(chunk.group_keys).unwrap().split_terminator('\t');
    let mut records = Vec::new();
    let mut texts = Vec::new();
    let mut field_start = 0;
    for field_end in chunk.field_ends {
        let offset = field_end.offset as usize;
        assert_eq!(&text[offset..=offset], "\n");
        texts.push(text[field_start..offset].to_owned());
        field_start = offset + 1;
        if field_end.ends_record {
            let group_key = group_keys.next().unwrap().into();
            records.push(DecodedRecord { texts: std::mem::take(&mut texts), group_key });
        }
    }
    assert_eq!(field_start, text.len());
    assert!(texts.is_empty());
    assert_eq!(group_keys.next(), None);
    records
}
