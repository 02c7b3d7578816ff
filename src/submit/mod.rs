//! `wordcount-hadoop`: translates a [`JobSpec`] into Hadoop Streaming jobs and runs them.

mod client;
mod distributed_cache;
mod executable;
mod flags;
mod installation;
mod path;
mod plan;
mod splits;
mod streaming_job;
mod task_flags;

use std::ffi::OsString;
use std::io::{BufRead, Write};
use std::iter;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use indicatif::ProgressBar;

use crate::cli::build_job_spec;
use crate::hadoop;
use crate::input::{RecordFormat, get_display_name, is_stdin};
use crate::job::{Executor, Grouping, JobSpec};
use crate::memory::default_memory;
use crate::output::OutputFile;
use crate::runtime::process::print_message;
use client::{HadoopClient, build_remove_command};
use distributed_cache::DistributedCacheFiles;
pub use flags::SubmitCommand;
use installation::Installation;
use path::build_fs_command;
use plan::JobPlanner;
use splits::{JobSplits, SplitStrategy, has_bzip2_split_bugs};
use task_flags::TaskFlags;

pub const PROGRAM: &str = "wordcount-hadoop";

/// Streaming's exit status for a job that ran and failed. Others mean that it did not start.
const JOB_FAILED_STATUS: i32 = 1;

impl SubmitCommand {
    pub fn submit(&self) -> Result<()> {
        // The input paths are Hadoop's, so the spec has no local ones.
        let mut spec = build_job_spec(&[], &self.text, &self.result, &self.run)?;
        spec.check_for_hadoop()?;
        hadoop::check_encoding(spec.input.encoding)?;
        let paths = self.get_paths()?;
        let is_quiet = spec.resources.is_quiet;
        let warn = |warning: &str| {
            if !is_quiet {
                print_message(PROGRAM, &format!("warning: {warning}"));
            }
        };

        let installation = Installation::find(self.streaming_jar.as_deref(), self.dry_run)?;
        let client = HadoopClient::new(&installation.hadoop_command)?;
        let mut cache = DistributedCacheFiles::new(&client, self.dry_run)?;
        let architecture = cache.add_programs(self.binaries.as_deref(), &warn)?;
        let mut task_flags = self.task_flags.clone();
        stage_word_lists(&mut cache, &mut task_flags, &mut spec)?;

        let mut splits = JobSplits::new(choose_split_strategy(&spec, &warn)?);
        if has_bzip2_split_bugs(installation.version) {
            splits.avoid_bzip2_splits(&client, paths.inputs, self.dry_run)?;
        }
        let planner = JobPlanner {
            spec: &spec,
            paths,
            task_flags: &task_flags,
            cache: &cache,
            reducer_count: self.get_reducer_count(),
            splits,
        };
        let plan = planner.create_plan();
        let cache_uris = cache.format_uri_list();
        let mut commands = Vec::new();
        for job in &plan.jobs {
            commands.push(job.build_arguments(self, &installation.streaming_jar, &cache_uris));
        }
        if self.dry_run {
            commands.extend(plan.intermediate_directory.as_deref().map(build_remove_command));
            return print_commands(&installation.hadoop_command, &commands);
        }

        if plan.intermediate_directory.is_some() {
            // Hadoop would report this only after the first job.
            check_output_is_absent(&client, paths.output)?;
            client.lock_resources().intermediate_directory = plan.intermediate_directory;
        }
        for arguments in &commands {
            run_job(&client, arguments, &architecture)?;
        }
        if spec.needs_one_reducer() {
            check_single_part_file(&client, paths.output)?;
        }
        Ok(())
    }
}

/// Adds the files that the mapper's flags name to `cache`. Afterwards `task_flags` has their names
/// in a task, and `spec` has local paths that can still be read.
fn stage_word_lists(
    cache: &mut DistributedCacheFiles,
    task_flags: &mut TaskFlags,
    spec: &mut JobSpec,
) -> Result<()> {
    let analysis = &mut spec.analysis;
    for flag in &mut task_flags.mapper {
        let Some(path) = flag.get_file_path() else { continue };
        if !is_stdin(path) && !path.exists() {
            // The list loader reports this, with a hint for the name of a built-in list.
            continue;
        }
        let staged_file = cache.add_file(path, &flag.name)?;
        for list_path in analysis.stop_word_paths.iter_mut().chain(&mut analysis.term_list_paths) {
            if list_path == path {
                list_path.clone_from(&staged_file.readable_path);
            }
        }
        flag.value = Some(staged_file.task_name.into());
    }
    Ok(())
}

/// Returns the strategy that `spec` requires. This loads the word lists as a mapper will, so their
/// errors precede any job, even if the distributed wc-map cannot run on this machine.
fn choose_split_strategy(spec: &JobSpec, warn: &dyn Fn(&str)) -> Result<SplitStrategy> {
    let mut mapper_spec = spec.clone();
    mapper_spec.resources.threads = Some(1);
    mapper_spec.resources.memory.get_or_insert(default_memory(true, 1));
    let analysis = Executor::new(mapper_spec, None).load_analysis(warn)?;

    let is_splittable =
        spec.input.records.as_ref().is_none_or(RecordFormat::is_splittable_at_lines);
    if analysis.needs_whole_files() || !is_splittable {
        Ok(SplitStrategy::WHOLE_FILES)
    } else if spec.analysis.grouping == Some(Grouping::File) {
        Ok(SplitStrategy::SingleFile { min_split_size: 0 })
    } else {
        Ok(SplitStrategy::Combined)
    }
}

/// Prints one shell command for each argument list in `commands`.
fn print_commands(hadoop_command: &Path, commands: &[Vec<OsString>]) -> Result<()> {
    let mut stdout = OutputFile::to_stdout(&ProgressBar::hidden())?;
    for arguments in commands {
        let arguments = arguments.iter().map(|argument| argument.as_bytes());
        let command_line = iter::once(hadoop_command.as_os_str().as_bytes()).chain(arguments);
        let mut line = shlex::bytes::try_join(command_line)?;
        line.push(b'\n');
        stdout.write_all(&line)?;
    }
    Ok(stdout.close()?)
}

fn run_job(client: &HadoopClient, arguments: &[OsString], architecture: &str) -> Result<()> {
    match client.run_command(arguments)?.code() {
        Some(0) => Ok(()),
        // The options are valid, so a task's status 2 is from a shell that was given an ELF file.
        Some(JOB_FAILED_STATUS) => bail!(
            "the job failed; the cause is above, or in the stderr log of the failed task \
             (code 2 or 126 there means that the node's architecture is not {architecture}; \
             see --binaries)"
        ),
        Some(status) => {
            bail!("hadoop could not start the job (exit status {status}); the cause is above")
        }
        None => {
            bail!("hadoop was killed by a signal; a job on YARN runs until mapred job -kill ID")
        }
    }
}

fn check_output_is_absent(client: &HadoopClient, output: &Path) -> Result<()> {
    let exists = client.run_command(&build_fs_command(&["-test", "-e"], output))?.success();
    ensure!(!exists, "{}: the output directory exists", get_display_name(output));
    Ok(())
}

/// If a site marks `mapreduce.job.reduces` as final, Hadoop ignores the job's value.
fn check_single_part_file(client: &HadoopClient, output: &Path) -> Result<()> {
    let output_name = get_display_name(output);
    let listing = client
        .capture_stdout(&build_fs_command(&["-ls"], output))?
        .with_context(|| format!("{output_name}: hadoop fs -ls failed; the cause is above"))?;
    let mut part_count = 0;
    for line in listing.split(b'\n') {
        if line?.rsplit_once_str("/").is_some_and(|(_, name)| name.starts_with(b"part-")) {
            part_count += 1;
        }
    }
    ensure!(
        part_count <= 1,
        "{output_name}: the result is invalid, because the site forces {part_count} reducers and \
         each saw only its partition; run the job without --top, --by-count, --chart and --csv, \
         then pass those options to wc-reduce"
    );
    Ok(())
}
