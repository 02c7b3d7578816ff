//! Typed access to the job's properties, which Streaming exports as environment variables.

use std::env;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use percent_encoding::percent_decode;

use super::arguments::decode_command_line;

/// In the name of a distributed file, this separates the base name from the random run id.
pub const RUN_ID_PREFIX: &str = "-run-";

/// Streaming replaces each non-alphanumeric character of a property's name with `_`.
pub fn get_string(property: &str) -> Option<String> {
    let variable = property.replace(|character: char| !character.is_ascii_alphanumeric(), "_");
    env::var_os(variable).map(|value| value.to_string_lossy().into_owned())
}

pub fn get_u64(property: &str) -> Option<u64> {
    get_string(property)?.trim().parse().ok()
}

pub fn get_bool(property: &str) -> Option<bool> {
    get_string(property)?.trim().to_ascii_lowercase().parse().ok()
}

pub fn is_set(property: &str) -> bool {
    get_string(property).is_some()
}

/// Whether `property` is unset or equal to `default`.
pub fn has_default_value(property: &str, default: &str) -> bool {
    get_string(property).is_none_or(|value| value == default)
}

/// Returns `None` if the property is missing or truncated.
pub fn is_map_task() -> Option<bool> {
    get_bool("mapreduce.task.ismap")
}

/// Whether `stream.jobconf.truncate.limit` may have truncated the value of `property`.
pub fn may_be_truncated(property: &str) -> bool {
    let Some(value) = get_string(property) else { return false };
    match get_string("stream.jobconf.truncate.limit") {
        // A limit of 0 also truncates its own value.
        Some(limit) if limit.is_empty() => true,
        Some(limit) => limit.trim().parse().is_ok_and(|limit: usize| value.len() >= limit),
        None => false,
    }
}

/// A phase of the job in which Streaming runs a command.
#[derive(Clone, Copy)]
pub enum Phase {
    Map,
    Combine,
    Reduce,
}

impl Phase {
    /// Returns the phase's name as it appears in property names.
    pub fn get_name(self) -> &'static str {
        match self {
            Phase::Map => "map",
            Phase::Combine => "combine",
            Phase::Reduce => "reduce",
        }
    }

    fn get_command_property(self) -> String {
        format!("stream.{}.streamprocessor", self.get_name())
    }

    /// Whether the end of the phase's command may be missing.
    pub fn may_be_truncated(self) -> bool {
        may_be_truncated(&self.get_command_property())
    }

    /// Returns the program and arguments of the phase, split at spaces and quotes.
    pub fn get_command(self) -> Option<Vec<String>> {
        // Streaming stores the command as `application/x-www-form-urlencoded`.
        let encoded = get_string(&self.get_command_property())?.replace('+', " ");
        let decoded = percent_decode(encoded.as_bytes()).decode_utf8_lossy();
        let arguments = decoded.split([' ', '"', '\'']).filter(|argument| !argument.is_empty());
        Some(arguments.map(String::from).collect())
    }

    /// Whether the phase runs `program`, under any directory and with any run id.
    pub fn runs_program(self, program: &str) -> bool {
        let command = self.get_command().unwrap_or_default();
        let Some(path) = command.first() else { return false };
        let file_name = path.rsplit('/').next().unwrap_or_default();
        file_name.split(RUN_ID_PREFIX).next() == Some(program)
    }

    /// Whether the phase's command has the long option `flag`, with or without `=VALUE`.
    pub fn has_flag(self, flag: &str) -> bool {
        let command = self.get_command().unwrap_or_default();
        let command = decode_command_line(command.into_iter().map(OsString::from).collect());
        command.iter().any(|argument| {
            argument.as_bytes().split(|&byte| byte == b'=').next() == Some(flag.as_bytes())
        })
    }
}
