//! The user's flags, serialized for the commands of the tasks. They are forwarded by flag group,
//! so a new flag needs no change here.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches, ValueHint};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use crate::cli::{ResultFlags, RunFlags, TextFlags};
use crate::hadoop::URL_ENCODED_FLAG;

/// One occurrence of a flag.
#[derive(Clone)]
pub struct Flag {
    /// The long name, without `--`.
    pub name: String,
    pub value: Option<OsString>,
    is_value_a_file: bool,
}

impl Flag {
    pub fn new(name: &str, value: Option<u64>) -> Flag {
        let value = value.map(|number| number.to_string().into());
        Flag { name: name.into(), value, is_value_a_file: false }
    }

    /// Returns the value, if it names a local file that the tasks read.
    pub fn get_file_path(&self) -> Option<&Path> {
        self.value.as_ref().filter(|_| self.is_value_a_file).map(Path::new)
    }

    /// Returns one argument, `--NAME=VALUE`, so that the value may be empty or start with `-`.
    fn to_argument(&self) -> OsString {
        let mut argument = OsString::from(format!("--{}", self.name));
        if let Some(value) = &self.value {
            argument.push("=");
            argument.push(value);
        }
        argument
    }
}

/// The flags that the user gave, with their unparsed values. As a flattened field of a clap
/// command, it defines no flags and records those of the other fields.
#[derive(Clone)]
pub struct TaskFlags {
    pub mapper: Vec<Flag>,
    /// For the reducer of the last job.
    pub reducer: Vec<Flag>,
    /// For every command.
    pub common: Vec<Flag>,
}

impl FromArgMatches for TaskFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(TaskFlags {
            mapper: collect_flags::<TextFlags>(matches),
            reducer: collect_flags::<ResultFlags>(matches),
            common: collect_flags::<RunFlags>(matches),
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl Args for TaskFlags {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}

/// Returns each occurrence in `matches` of a flag of `Group`.
fn collect_flags<Group: Args>(matches: &ArgMatches) -> Vec<Flag> {
    let mut flags = Vec::new();
    for definition in Group::augment_args(Command::new("")).get_arguments() {
        let id = definition.get_id().as_str();
        if matches.value_source(id) != Some(ValueSource::CommandLine) {
            continue;
        }
        for value in matches.get_raw(id).into_iter().flatten() {
            flags.push(Flag {
                name: definition.get_long().expect("a forwarded flag has a long name").into(),
                value: if definition.get_action().takes_values() {
                    Some(value.into())
                } else {
                    None
                },
                is_value_a_file: definition.get_value_hint() == ValueHint::FilePath,
            });
        }
    }
    flags
}

/// Formats a command for Streaming, which splits it at spaces and quotes and expands `${...}`.
pub fn format_task_command<'a>(program: &str, flags: impl Iterator<Item = &'a Flag>) -> String {
    let mut arguments: Vec<_> =
        flags.map(|flag| encode_url(flag.to_argument().as_bytes())).collect();
    if arguments.iter().any(|argument| argument.contains('%')) {
        arguments.insert(0, URL_ENCODED_FLAG.into());
    }
    arguments.insert(0, format!("./{program}"));
    arguments.join(" ")
}

/// Percent-encodes all bytes except ASCII letters, digits and `/._=-`.
pub fn encode_url(bytes: &[u8]) -> String {
    const ENCODED_BYTES: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'=').remove(b'-');
    percent_encode(bytes, ENCODED_BYTES).to_string()
}
