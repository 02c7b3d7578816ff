//! Runs a [`JobSpec`] as the whole count, as a mapper, or as a reducer.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use anyhow::{Error, Result, anyhow, bail, ensure};
use encoding_rs::UTF_8;

use super::aggregator::Aggregator;
use super::lists::{load_stop_words, load_term_list};
use super::map::{GroupSource, MapJob};
use super::pruned_count::count_with_pruning;
use super::reduce::read_records;
use super::spec::{Grouping, JobSpec, TokenizerSpec};
use super::stats::JobStats;
use crate::analyze::{
    AnalysisPlan, Analyzer, Patterns, SegmentationOptions, Tokenizer, UnicodeTokenizer,
};
use crate::hadoop::Task;
use crate::input::{
    InputOpener, InputPurpose, InputReport, Inputs, Options, RecordFormat, SplitGranularity,
    StdinAdapter, is_stdin, reads_stdin,
};
use crate::key::WordTooLong;
use crate::memory::{MemoryPlan, default_memory};
use crate::output::ResultSpec;
use crate::runtime::process::usage_error;
use crate::sort::{Order, get_spilled_bytes};

/// What a mapper writes.
#[derive(Clone, Copy, PartialEq)]
pub enum MapOutput {
    /// `word<TAB>1` for each word, in input order.
    Uncombined,
    /// Sums, each time that memory is exhausted and at the end.
    Combined { is_sorted: bool },
}

pub struct Executor {
    pub spec: JobSpec,
    /// The Hadoop task that this process is the mapper or reducer of.
    pub task: Option<Task>,
    pub memory_plan: Arc<MemoryPlan>,
    pub report: Arc<InputReport>,
}

impl Executor {
    pub fn new(spec: JobSpec, task: Option<Task>) -> Self {
        let threads = match (spec.resources.threads, task) {
            (Some(threads), _) => threads,
            (None, Some(task)) => task.get_core_count(),
            (None, None) => thread::available_parallelism().map_or(1, usize::from),
        };
        let memory =
            spec.resources.memory.unwrap_or_else(|| default_memory(task.is_some(), threads));
        let report = Arc::new(InputReport::new(spec.resources.is_quiet));
        Executor { spec, task, memory_plan: MemoryPlan::new(memory, threads), report }
    }

    /// Compiles the patterns and reads the word lists.
    pub fn load_analysis(&self, warn: &dyn Fn(&str)) -> Result<AnalysisPlan> {
        let spec = &self.spec.analysis;
        let stdin_users = [&spec.stop_word_paths, &spec.term_list_paths, &self.spec.input.paths];
        if stdin_users.into_iter().filter(|paths| includes_stdin(paths)).count() > 1 {
            bail!(usage_error("stdin can be only one of the text, --stop-words and --only"));
        }

        let language = spec.language.unwrap_or_default();
        let mut separators = spec.get_separators();
        let tokenizer = match spec.tokenizer {
            TokenizerSpec::Whole => Tokenizer::Whole,
            TokenizerSpec::UnicodeWords { keeps_hyphens } => {
                let options = SegmentationOptions { language, keeps_hyphens };
                separators = separators.with_segmentation(options);
                Tokenizer::UnicodeWords(UnicodeTokenizer::new(options).into())
            }
            TokenizerSpec::Patterns(ref patterns) => Tokenizer::Patterns(Patterns::compile(
                patterns,
                &spec.create_pattern_options(),
                &self.memory_plan,
            )?),
        };
        if spec.language.is_some()
            && !spec.lowercases
            && !matches!(tokenizer, Tokenizer::UnicodeWords(_))
        {
            warn("--language changes nothing without --words or --lowercase");
        }
        let mut analyzer = Analyzer::new(tokenizer, spec.lowercases, language);

        let opener = self.create_opener(self.create_options(InputPurpose::WordList), None);
        let stop_words = load_stop_words(
            &spec.stop_word_paths,
            &spec.built_in_stop_lists,
            &opener,
            &separators,
            &analyzer,
        )?;
        let mut warnings = stop_words.warnings;
        analyzer.set_stop_words(stop_words.list);
        let mut term_list = None;
        if !spec.term_list_paths.is_empty() {
            let loaded = load_term_list(
                &spec.term_list_paths,
                spec.ngram_lengths.clone(),
                &opener,
                &separators,
                &analyzer,
            )?;
            warnings.extend(loaded.warnings);
            term_list = Some(loaded.list);
        }
        for warning in warnings {
            warn(&warning);
        }
        // The progress bar and --stats are about the text alone.
        self.report.reset_byte_counts();

        let ngram_lengths = spec.ngram_lengths.clone().unwrap_or(1..=1);
        Ok(AnalysisPlan::new(separators, analyzer, spec.documents, ngram_lengths, term_list))
    }

    /// Counts the input and writes the result.
    pub fn count(
        &self,
        analysis: AnalysisPlan,
        output: &mut (dyn Write + Send),
    ) -> Result<JobStats> {
        let job = self.create_map_job(analysis)?;
        let inputs = self.open_text(&job, false)?;
        let result = self.spec.result;
        let required_result =
            if self.spec.resources.reports_stats { ResultSpec::default() } else { result };
        let counted = count_with_pruning(&job, inputs, required_result, self.is_one_file())
            .map_err(|error| self.add_long_word_hint(error))?;
        let distinct_count = counted.aggregator.write(result, output)?;
        Ok(JobStats {
            distinct_count: Some(distinct_count),
            spilled_bytes: get_spilled_bytes(),
            ..counted.stats
        })
    }

    /// Writes the records of a mapper, and flushes `output`.
    pub fn map(
        &self,
        analysis: AnalysisPlan,
        mode: MapOutput,
        output: Box<dyn Write + Send>,
    ) -> Result<JobStats> {
        let job = self.create_map_job(analysis)?;
        let inputs = self.open_text(&job, mode == MapOutput::Uncombined)?;
        let stats = match mode {
            MapOutput::Uncombined => job.write_uncombined(inputs, output),
            MapOutput::Combined { is_sorted } => job.write_combined(inputs, is_sorted, output),
        };
        stats.map_err(|error| self.add_long_word_hint(error))
    }

    /// Sums the input's records, writes the result, and flushes `output`.
    pub fn reduce(&self, output: &mut (dyn Write + Send)) -> Result<JobStats> {
        let JobSpec { input, result, .. } = &self.spec;
        let mut options = self.create_options(InputPurpose::Results);
        if let Some(task) = self.task {
            if task.may_be_combiner() && (self.spec.needs_one_reducer() || result.min_count > 0) {
                bail!(usage_error(
                    "--by-count, --top, --min-count, --chart and --csv lose counts in a combiner; \
                     give them to the reducer only"
                ));
            }
            options.encoding = Some(UTF_8);
            options.force_text = true;
        }
        let opener = self.create_opener(options, self.task.map(Task::get_reducer_adapter));
        // Several files are read in parallel.

        let inputs =
            Inputs::new(&input.paths, &opener, SplitGranularity::Words, self.is_one_file())?;

        let aggregator = Arc::new(Aggregator::with_spilling(&self.memory_plan, Order::Word));
        let word_count = read_records(inputs, &aggregator, result.is_grouped)?;
        let distinct_count = aggregator.write(*result, output)?;
        output.flush()?;
        Ok(JobStats {
            word_count,
            distinct_count: Some(distinct_count),
            spilled_bytes: get_spilled_bytes(),
            ..JobStats::default()
        })
    }

    fn create_map_job(&self, analysis: AnalysisPlan) -> Result<Arc<MapJob>> {
        let task = self.task.filter(|_| includes_stdin(&self.spec.input.paths));
        if let Some(task) = task {
            self.spec.check_for_hadoop()?;
            if analysis.needs_whole_files() {
                task.check_whole_file()?;
            }
        }
        let group_source = match &self.spec.analysis.grouping {
            None => None,
            Some(Grouping::Field(_)) => Some(GroupSource::Records),
            Some(Grouping::File) => {
                let stdin_name = task.map(Task::resolve_input_name).transpose()?;
                Some(GroupSource::Path { stdin_name })
            }
        };
        let has_records = self.spec.input.records.is_some();
        Ok(Arc::new(MapJob::new(analysis, has_records, group_source, self.memory_plan.clone())))
    }

    fn open_text(&self, job: &MapJob, is_ordered: bool) -> Result<Inputs> {
        let JobSpec { input, analysis, .. } = &self.spec;
        let mut options = self.create_options(InputPurpose::Text {
            has_default_tokens: analysis.separators.is_none()
                && analysis.tokenizer == TokenizerSpec::Whole,
            has_unicode_words: matches!(analysis.tokenizer, TokenizerSpec::UnicodeWords { .. }),
        });
        options.records = input.records.clone();
        if let Some(Grouping::Field(field)) = &analysis.grouping {
            options.group_field = Some(field.clone());
        }
        if let Some(RecordFormat::Parquet(_)) = input.records {
            ensure!(
                !includes_stdin(&input.paths),
                "stdin: Parquet is read from its end, so it cannot be piped; name the file"
            );
            options.encoding = Some(UTF_8);
        }
        let opener = self.create_opener(options, self.task.map(Task::get_mapper_adapter));
        Inputs::new(&input.paths, &opener, job.granularity, is_ordered)
    }

    fn is_one_file(&self) -> bool {
        matches!(&self.spec.input.paths[..], [path] if is_stdin(path) || !path.is_dir())
    }

    fn create_options(&self, purpose: InputPurpose) -> Options {
        let input = &self.spec.input;
        Options {
            purpose,
            encoding: input.encoding,
            force_text: input.force_text,
            records: None,
            group_field: None,
        }
    }

    fn create_opener(&self, options: Options, stdin_adapter: Option<StdinAdapter>) -> InputOpener {
        InputOpener::new(options, self.memory_plan.clone(), self.report.clone(), stdin_adapter)
    }

    /// Adds to the error for a word over the limit what to do if it is really many words.
    fn add_long_word_hint(&self, error: Error) -> Error {
        let hint = match self.spec.analysis.tokenizer {
            _ if !error.is::<WordTooLong>() => return error,
            TokenizerSpec::Whole => return error,
            TokenizerSpec::UnicodeWords { .. } => {
                "if it is many words, give -d a character that separates them"
            }
            TokenizerSpec::Patterns(_) => {
                "--pattern needs whole tokens, so give -d a character that no match contains"
            }
        };
        anyhow!("{error:#}; {hint}")
    }
}

fn includes_stdin(paths: &[PathBuf]) -> bool {
    paths.iter().any(|path| reads_stdin(path))
}
