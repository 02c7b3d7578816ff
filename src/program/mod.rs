//! A program from its command line to its exit status.

mod progress;
mod session;
mod summary;

use std::panic::PanicHookInfo;
use std::process::ExitCode;

use anyhow::Result;
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Command, CommandFactory, Parser};

use crate::cli::{CountCommand, MapCommand, ReduceCommand};
use crate::hadoop::{self, Task};
use crate::output::print_help;
use crate::runtime::cleanup::{OUT_OF_MEMORY, abort, take_panic_context};
use crate::runtime::printable::escape_control_characters;
use crate::runtime::process::{self, usage_error};
use crate::submit::SubmitCommand;
pub use session::{run_count, run_map, run_reduce};

pub fn list_commands() -> [Command; 4] {
    [
        MapCommand::command(),
        ReduceCommand::command(),
        CountCommand::command(),
        SubmitCommand::command(),
    ]
}

/// Parses the command line and calls `run`. The status is 0, 1 on a failure, or 2 on a usage error.
pub fn run_program<C: Parser>(
    program: &'static str,
    run: impl FnOnce(C, Option<Task>) -> Result<()>,
) -> ExitCode {
    process::prepare();
    std::panic::set_hook(Box::new(move |panic| abort_on_panic(program, panic)));
    let Err(error) = parse_and_run(run) else {
        return ExitCode::SUCCESS;
    };
    let Some(usage) = error.downcast_ref::<clap::Error>() else {
        let message = escape_control_characters(format!("{error:#}").as_bytes());
        abort(format_args!("{program}: {message}"));
    };
    // The message quotes arguments. Indented, none of their lines can pass for a Hadoop counter.
    let message = usage.render().to_string();
    let lines: Vec<_> =
        message.lines().map(|line| escape_control_characters(line.as_bytes())).collect();
    process::write_stderr(program, &lines.join("\n  ").replace("\n  \n", "\n\n"));
    ExitCode::from(2)
}

fn parse_and_run<C: Parser>(run: impl FnOnce(C, Option<Task>) -> Result<()>) -> Result<()> {
    let command = match C::try_parse_from(hadoop::decode_arguments()) {
        Ok(command) => command,
        Err(help) if !help.use_stderr() => return Ok(print_help(&help)?),
        Err(error) => return Err(improve_suggestion(error, &C::command())),
    };
    let task = Task::detect();
    if let Some(task) = task {
        task.start_heartbeat()?;
    }
    run(command, task)
}

fn abort_on_panic(program: &str, panic: &PanicHookInfo) -> ! {
    // The standard library panics with this text if it cannot map a new thread's signal stack.
    if panic.payload_as_str().is_some_and(|message| message.contains("alternative stack")) {
        abort(format_args!("{program}: {OUT_OF_MEMORY}"));
    }
    if let Some(context) = take_panic_context() {
        abort(format_args!("{program}: {context}"));
    }
    let message = escape_control_characters(panic.to_string().as_bytes());
    abort(format_args!("{program}: internal error: {message}"))
}

/// For an unknown flag: names the other program that has it, and suggests no flag that `--help` hides.
fn improve_suggestion(mut error: clap::Error, command: &Command) -> anyhow::Error {
    if error.kind() != ErrorKind::UnknownArgument {
        return error.into();
    }
    let get_flag = |kind| error.get(kind).map(ToString::to_string).unwrap_or_default();
    let unknown_flag = get_flag(ContextKind::InvalidArg);
    let suggested_flag = get_flag(ContextKind::SuggestedArg);
    if let Some(owner) =
        list_commands().iter().find(|command| find_flag(command, &unknown_flag).is_some())
    {
        return usage_error(&format!("{unknown_flag} is an option of {}", owner.get_name()));
    }
    if find_flag(command, &suggested_flag).is_some_and(Arg::is_hide_set) {
        error.remove(ContextKind::SuggestedArg);
        error.remove(ContextKind::Usage);
    }
    error.into()
}

fn find_flag<'a>(command: &'a Command, flag: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|argument| {
        argument.get_long().is_some_and(|long| flag == format!("--{long}"))
            || argument.get_short().is_some_and(|short| flag == format!("-{short}"))
    })
}
