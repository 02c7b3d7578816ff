//! One run of a counting program: its output, progress bar, warnings and counters.

use std::io::{self, IsTerminal, Write};
use std::time::Instant;

use anyhow::{Context, Result};
use indicatif::ProgressBar;

use super::progress::start_progress_bar;
use super::summary::{explain_no_words, format_summary};
use crate::cli::{CountCommand, MapCommand, ReduceCommand};
use crate::hadoop::Task;
use crate::input::{is_stdin, register_output_directory};
use crate::job::{Executor, JobSpec, JobStats, MapOutput};
use crate::output::{OutputDirectory, OutputFile};
use crate::runtime::process::print_message;

/// `wordcount`.
pub fn run_count(command: CountCommand) -> Result<()> {
    let session = Session::start("wordcount", command.to_job_spec()?, None);
    let (directory, mut output) = match &command.output {
        Some(path) => {
            let (directory, output) = OutputDirectory::create(path)?;
            register_output_directory(path)?;
            (Some(directory), output)
        }
        None => (None, OutputFile::to_stdout(&session.progress_bar)?),
    };
    let analysis = session.executor.load_analysis(&|warning| session.warn(warning))?;
    let stats = session.executor.count(analysis, &mut output)?;
    match directory {
        Some(directory) => directory.finish(output)?,
        None => output.close()?,
    }
    session.finish(&stats);
    Ok(())
}

/// `wc-map`.
pub fn run_map(command: MapCommand, task: Option<Task>) -> Result<()> {
    let session = Session::start("wc-map", command.to_job_spec()?, task);
    let mode =
        if command.get_combine_choice().unwrap_or_else(|| task.is_some_and(Task::can_combine)) {
            // Batches of sums are shuffled in any case, so their order is of no use.
            MapOutput::Combined { is_sorted: !task.is_some_and(Task::batches_output) }
        } else {
            MapOutput::Uncombined
        };
    let output = OutputFile::to_stdout(&session.progress_bar)?;
    let analysis = session.executor.load_analysis(&|warning| session.warn(warning));
    let stats = analysis
        .and_then(|analysis| session.executor.map(analysis, mode, adapt_to_task(&output, task)));
    let stats = match task.and_then(Task::get_input_uri) {
        Some(input_uri) => stats.context(input_uri)?,
        None => stats?,
    };
    output.close()?;
    if let Some(task) = task {
        let once_per = session.executor.spec.analysis.documents.once_per;
        task.report_mapped_words(stats.word_count as u64, once_per.map(|_| stats.document_count));
    }
    session.finish(&stats);
    Ok(())
}

/// `wc-reduce`.
pub fn run_reduce(command: ReduceCommand, task: Option<Task>) -> Result<()> {
    let session = Session::start("wc-reduce", command.to_job_spec()?, task);
    let output = OutputFile::to_stdout(&session.progress_bar)?;
    let stats = session.executor.reduce(&mut adapt_to_task(&output, task))?;
    output.close()?;
    if let Some(task) = task {
        task.report_reduced_words(stats.word_count, stats.distinct_count.unwrap_or(0));
    }
    session.finish(&stats);
    Ok(())
}

fn adapt_to_task(output: &OutputFile, task: Option<Task>) -> Box<dyn Write + Send> {
    let output = Box::new(output.clone());
    match task {
        Some(task) => task.wrap_output(output),
        None => output,
    }
}

struct Session {
    program: &'static str,
    executor: Executor,
    progress_bar: ProgressBar,
    start_time: Instant,
}

impl Session {
    fn start(program: &'static str, spec: JobSpec, task: Option<Task>) -> Session {
        let executor = Executor::new(spec, task);
        let paths = &executor.spec.input.paths;
        let is_interactive = paths.iter().any(|path| is_stdin(path)) && io::stdin().is_terminal();
        let progress_bar = if executor.spec.resources.is_quiet {
            ProgressBar::hidden()
        } else if is_interactive {
            print_message(program, "waiting for input; end it with Ctrl-D, or see --help");
            ProgressBar::hidden()
        } else {
            // In a pipeline, wc-map shows the rate.
            start_progress_bar(paths, &executor.report, program != "wc-reduce")
        };
        Session { program, executor, progress_bar, start_time: Instant::now() }
    }

    fn warn(&self, warning: &str) {
        if !self.executor.spec.resources.is_quiet {
            self.progress_bar
                .suspend(|| print_message(self.program, &format!("warning: {warning}")));
        }
    }

    fn finish(&self, stats: &JobStats) {
        let Executor { spec, task, report, .. } = &self.executor;
        self.progress_bar.finish_and_clear();
        if stats.word_count == 0
            && stats.has_tokens
            && task.is_none()
            && spec.analysis.term_list_paths.is_empty()
        {
            self.warn(&format!("no words were found: {}", explain_no_words(&spec.analysis)));
        }
        for warning in report.take_warnings() {
            match task {
                Some(task) => task.report_warning(warning.kind),
                None => print_message(self.program, &warning.text),
            }
        }
        if spec.resources.reports_stats {
            print_message(
                self.program,
                &format_summary(&self.executor, stats, self.start_time.elapsed()),
            );
        }
    }
}

/// The progress bar must be cleared before an error is printed.
impl Drop for Session {
    fn drop(&mut self) {
        self.progress_bar.finish_and_clear();
    }
}
