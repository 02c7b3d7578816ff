//! Checks of the real jobs against naive counts. The fuzzer uses these too.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Seek};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use bstr::{BString, ByteSlice};

use wordcount::job::{Executor, InputSpec, JobSpec, JobStats, MapOutput};
use wordcount::memory::{BufferSizes, MemoryPlan};
use wordcount::output::ResultSpec;
use wordcount::runtime::simd;

use super::model::{GroupBy, Model, strip_boms};

/// Settings that must not change the result.
#[derive(Clone, Debug)]
pub struct Tuning {
    pub chunk_size: usize,
    pub threads: usize,
    pub memory: usize,
    pub simd_level: usize,
    /// From 0 to 6. Buffers have their real sizes at 6, and a quarter of that for each step down.
    pub buffer_scale: u32,
    /// A power of two.
    pub partitions: usize,
}

impl Tuning {
    /// Unlike a real plan, this one has its threads whatever its memory.
    pub fn create_memory_plan(&self) -> Arc<MemoryPlan> {
        let real_sizes = MemoryPlan::new(1 << 30, 1).sizes;
        let scale_size = |size: usize| size >> (2 * (6 - self.buffer_scale));
        let sizes = BufferSizes {
            chunk: self.chunk_size,
            partitions: self.partitions,
            combiner: scale_size(real_sizes.combiner),
            partition_buffer: scale_size(real_sizes.partition_buffer),
            range_partition: scale_size(real_sizes.range_partition),
            early_checkpoint: scale_size(real_sizes.early_checkpoint) / 16,
            merge_cursors: scale_size(real_sizes.merge_cursors).max(100 << 10),
        };
        MemoryPlan::with_sizes(self.memory, self.threads, sizes)
    }

    /// Calls `run` with an executor of `spec` and a file for its output.
    pub fn run_job(
        &self,
        spec: &JobSpec,
        run: impl FnOnce(&Executor, File) -> Result<JobStats>,
    ) -> Result<JobOutput> {
        let executor = Executor {
            memory_plan: self.create_memory_plan(),
            ..Executor::new(spec.clone(), None)
        };
        let mut file = tempfile::tempfile()?;
        let output = file.try_clone()?;
        let stats = simd::with_level(self.simd_level, || run(&executor, output))?;
        let mut bytes = Vec::new();
        file.rewind()?;
        file.read_to_end(&mut bytes)?;
        Ok(JobOutput { bytes: bytes.into(), stats })
    }

    pub fn run_map(&self, spec: &JobSpec, mode: MapOutput) -> Result<JobOutput> {
        self.run_job(spec, |executor, output| {
            executor.map(executor.load_analysis(&|_| {})?, mode, Box::new(output))
        })
    }

    pub fn run_count(&self, spec: &JobSpec) -> Result<JobOutput> {
        self.run_job(spec, |executor, mut output| {
            executor.count(executor.load_analysis(&|_| {})?, &mut output)
        })
    }

    pub fn run_reduce(&self, records: &[u8], result: ResultSpec) -> Result<BString> {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, records)?;
        let spec =
            JobSpec { input: create_raw_input_spec(file.path()), result, ..JobSpec::default() };
        Ok(self.run_job(&spec, |executor, mut output| executor.reduce(&mut output))?.bytes)
    }
}

pub struct JobOutput {
    pub bytes: BString,
    pub stats: JobStats,
}

/// Reads the bytes of `path` as they are, whatever they start with.
pub fn create_raw_input_spec(path: &Path) -> InputSpec {
    InputSpec {
        paths: vec![path.into()],
        encoding: Some(encoding_rs::UTF_8),
        force_text: true,
        records: None,
    }
}

fn format_records(rows: impl IntoIterator<Item = (Vec<u8>, u64)>) -> BString {
    rows.into_iter()
        .flat_map(|(key, count)| [key, format!("\t{count}\n").into()].concat())
        .collect::<Vec<u8>>()
        .into()
}

fn select_rows(totals: BTreeMap<Vec<u8>, u64>, result: ResultSpec) -> BString {
    let mut rows: Vec<_> =
        totals.into_iter().filter(|&(_, count)| count >= result.min_count).collect();
    let Some(top) = result.top else {
        return format_records(rows);
    };
    let get_group = |key: &[u8]| key.split_once_str("\t").map(|(group, _)| group.to_vec());
    let mut selected = Vec::new();
    for group_rows in
        rows.chunk_by_mut(|(first, _), (second, _)| get_group(first) == get_group(second))
    {
        group_rows.sort_by_key(|&(_, count)| Reverse(count));
        selected.extend(group_rows.iter().take(top as usize).cloned());
    }
    format_records(selected)
}

/// A job's files, and what the model expects of it.
pub struct Case {
    pub spec: JobSpec,
    keys: Vec<Vec<u8>>,
    document_count: u64,
    expected_result: BString,
    _directory: tempfile::TempDir,
}

impl Case {
    pub fn new(texts: &[BString], model: &Model, result: ResultSpec) -> Case {
        let directory = tempfile::tempdir().unwrap();
        let result = ResultSpec { is_grouped: model.group_by != GroupBy::Nothing, ..result };
        let spec = JobSpec { result, ..model.create_job(texts, directory.path()) };
        let expected = model.compute_keys(texts, &spec.input.paths);
        let mut totals = BTreeMap::new();
        for key in &expected.keys {
            *totals.entry(key.clone()).or_default() += 1;
        }
        Case {
            spec,
            keys: expected.keys,
            document_count: expected.document_count,
            expected_result: select_rows(totals, result),
            _directory: directory,
        }
    }

    /// Checks the whole count, and returns its statistics.
    pub fn check_count(&self, tuning: &Tuning) -> JobStats {
        let counted = tuning.run_count(&self.spec).unwrap();
        assert_eq!(counted.bytes, self.expected_result);
        self.check_stats(&counted.stats);
        counted.stats
    }

    /// Checks the mapper with and without combining, and the reducer on both outputs.
    pub fn check_map_and_reduce(&self, tuning: &Tuning) {
        let uncombined = tuning.run_map(&self.spec, MapOutput::Uncombined).unwrap();
        assert_eq!(uncombined.bytes, format_records(self.keys.iter().map(|key| (key.clone(), 1))));
        let combined = tuning
            .run_map(&self.spec, MapOutput::Combined { is_sorted: tuning.simd_level > 0 })
            .unwrap();
        for mapped in [uncombined, combined] {
            self.check_stats(&mapped.stats);
            assert_eq!(
                tuning.run_reduce(&mapped.bytes, self.spec.result).unwrap(),
                self.expected_result
            );
        }
    }

    fn check_stats(&self, stats: &JobStats) {
        assert_eq!(stats.word_count, self.keys.len() as u128);
        assert_eq!(stats.document_count, self.document_count);
    }
}

pub fn check_word_count(texts: &[BString], model: &Model, result: ResultSpec, tuning: &Tuning) {
    let case = Case::new(texts, model, result);
    case.check_map_and_reduce(tuning);
    case.check_count(tuning);
}

/// `None` if a line is malformed or a total overflows.
fn sum_records(records: &[u8]) -> Option<BTreeMap<Vec<u8>, u64>> {
    let mut totals = BTreeMap::<_, u64>::new();
    for line in records.split_str("\n").map(strip_boms) {
        if line.iter().all(u8::is_ascii_whitespace) {
            continue;
        }
        let (word, digits) = line.split_once_str("\t")?;
        let digits = digits.to_str().ok().filter(|digits| !digits.starts_with('+'))?;
        let count = digits.trim_end_matches('\r').trim_end_matches('\t').parse().ok()?;
        let total = totals.entry(word.to_vec()).or_default();
        *total = total.checked_add(count)?;
    }
    Some(totals)
}

/// Checks the reducer on bytes in which each CR is part of a CRLF: it gives the naive result, or both fail.
pub fn check_reduce(records: &[u8], result: ResultSpec, tuning: &Tuning) {
    let expected = sum_records(records).map(|totals| select_rows(totals, result));
    assert_eq!(tuning.run_reduce(records, result).ok(), expected);
}
