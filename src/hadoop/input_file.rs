//! The identity of a map task's input file, and whether the task reads all of it.

use std::ffi::OsStr;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode, percent_encode};

use super::properties;
use super::uri::HadoopUri;

/// `TextInputFormat` does not split a file whose size is at most this property's value.
pub const MIN_SPLIT_SIZE_PROPERTY: &str = "mapreduce.input.fileinputformat.split.minsize";
/// Java's `Long.MAX_VALUE`.
pub const UNLIMITED_SPLIT_SIZE: u64 = i64::MAX as u64;

pub const INPUT_FORMAT_PROPERTY: &str = "mapred.input.format.class";
const INPUT_FILE_PROPERTY: &str = "mapreduce.map.input.file";

/// Ends the value of an input prefix property. Hadoop would drop a property with an empty value.
const PREFIX_TERMINATOR: char = ';';

pub enum WholeFileReason {
    /// `--once-per file`, or n-grams within a file.
    DocumentUnit,
    /// Only the first split has the header, and a split may start inside a quoted field.
    Csv,
}

/// Whether the input format assigns several files to one task.
pub fn uses_combined_splits() -> bool {
    properties::get_string(INPUT_FORMAT_PROPERTY).is_some_and(|class| class.contains("Combine"))
}

/// Returns the offset of this task's split within its file.
pub fn get_split_start() -> Option<u64> {
    properties::get_u64("mapreduce.map.input.start")
}

/// Returns the URI of this map task's input file, unless the task may have several.
pub fn get_uri() -> Option<String> {
    let has_one_file = properties::is_map_task() == Some(true)
        && properties::is_set(INPUT_FORMAT_PROPERTY)
        && !properties::may_be_truncated(INPUT_FORMAT_PROPERTY)
        && !uses_combined_splits();
    if has_one_file { properties::get_string(INPUT_FILE_PROPERTY) } else { None }
}

/// Checks only that the split starts at offset 0. If it ends early, the task of the next split
/// fails, and with it the job.
pub fn check_whole_file(reason: WholeFileReason) -> Result<()> {
    let problem = match get_split_start() {
        _ if get_uri().is_none() => "may read several files".into(),
        Some(0) => return Ok(()),
        Some(offset) => format!("reads a split that starts at byte {offset}"),
        None => "has no mapreduce.map.input.start".into(),
    };
    let hint = format!(
        "use wordcount-hadoop, or TextInputFormat with \
         -D {MIN_SPLIT_SIZE_PROPERTY}={UNLIMITED_SPLIT_SIZE}"
    );
    match reason {
        WholeFileReason::DocumentUnit => bail!(
            "--once-per file and n-grams within a file need one whole file per task, but this task \
             {problem}; {hint}; or keep n-grams to one line with --within line"
        ),
        WholeFileReason::Csv => {
            bail!("--csv-column needs one whole file per task, but this task {problem}; {hint}")
        }
    }
}

fn format_input_prefix_name(index: usize) -> String {
    format!("wordcount.input.prefix.{index}")
}

/// Returns the `NAME=VALUE` property that tells tasks how the user wrote an input path.
/// `prefix` is that path up to its first glob component. Indexes are consecutive from 0.
pub fn format_input_prefix_property(index: usize, prefix: &[u8]) -> String {
    let encoded_prefix = percent_encode(prefix, NON_ALPHANUMERIC);
    format!("{}={encoded_prefix}{PREFIX_TERMINATOR}", format_input_prefix_name(index))
}

fn read_input_prefixes() -> Result<Vec<Vec<u8>>> {
    let mut prefixes = Vec::new();
    while let property = format_input_prefix_name(prefixes.len())
        && let Some(value) = properties::get_string(&property)
    {
        let encoded_prefix =
            value.strip_suffix(PREFIX_TERMINATOR).with_context(|| format_truncation(&property))?;
        prefixes.push(percent_decode(encoded_prefix.as_bytes()).collect());
    }
    Ok(prefixes)
}

fn format_truncation(property: &str) -> String {
    format!(
        "--group-by-file needs {property}, which stream.jobconf.truncate.limit may have truncated; \
         set -D stream.jobconf.truncate.limit=65536"
    )
}

/// Returns the input file's path as a local run would name it. Without input prefix properties,
/// as in a job that wordcount-hadoop did not submit, returns its URI.
pub fn resolve_name() -> Result<Vec<u8>> {
    for property in [INPUT_FORMAT_PROPERTY, INPUT_FILE_PROPERTY] {
        ensure!(!properties::may_be_truncated(property), format_truncation(property));
    }
    let uri = get_uri().context(
        "--group-by-file needs a map task with one input file, but this task may read several; \
         use wordcount-hadoop, or -inputformat org.apache.hadoop.mapred.TextInputFormat",
    )?;
    // Distinct files could otherwise be merged into one group.
    ensure!(
        !uri.contains(['?', char::REPLACEMENT_CHARACTER]),
        "--group-by-file cannot identify the input file, because Java writes ? for any character \
         that the task's locale cannot encode; rename the file, or run the tasks in a UTF-8 locale"
    );
    let working_directory = properties::get_string("mapreduce.job.working.dir").unwrap_or_default();
    Ok(apply_longest_prefix(&uri, &working_directory, &read_input_prefixes()?))
}

/// Rewrites `uri` to start with the nearest ancestor in `prefixes`, if there is one.
fn apply_longest_prefix(uri: &str, working_directory: &str, prefixes: &[Vec<u8>]) -> Vec<u8> {
    let file = HadoopUri::parse(uri.as_bytes());
    let working_directory = HadoopUri::parse(working_directory.as_bytes());
    let mut name = PathBuf::from(uri);
    let mut min_depth = usize::MAX;
    for prefix in prefixes {
        if let Some(components) = file.strip_ancestor(HadoopUri::parse(prefix), working_directory)
            && components.len() < min_depth
        {
            min_depth = components.len();
            name = PathBuf::from(OsStr::from_bytes(prefix));
            name.extend(components.into_iter().map(OsStr::from_bytes));
        }
    }
    name.into_os_string().into_vec()
}

#[cfg(test)]
mod tests {
    use bstr::ByteSlice;

    use super::*;

    #[test]
    fn name_starts_with_the_input_path_as_given() {
        let uri = "hdfs://nn:8020/user/me/in/sub/a b";
        for (prefixes, expected) in [
            (&["in"][..], "in/sub/a b"),
            (&["./in/"], "./in/sub/a b"),
            (&["."], "./in/sub/a b"),
            (&[""], "in/sub/a b"),
            (&["../me//in/sub/a b"], "../me//in/sub/a b"),
            (&["/user"], "/user/me/in/sub/a b"),
            (&["hdfs:///user"], "hdfs:///user/me/in/sub/a b"),
            (&["hdfs://NN"], "hdfs://NN/user/me/in/sub/a b"),
            (&["/user", "in/sub", "./in/sub", "in"], "in/sub/a b"),
            (&["i", "hdfs://other/user", "file:///user", "in/sub/a b/c"], uri),
            (&[], uri),
        ] {
            let prefixes: Vec<Vec<u8>> = prefixes.iter().map(|&prefix| prefix.into()).collect();
            let actual = apply_longest_prefix(uri, "hdfs://nn/user/me", &prefixes);
            assert_eq!(actual.as_bstr(), expected);
        }
    }

    #[test]
    fn prefix_may_be_on_another_file_system() {
        let prefixes = ["/data".into(), "file:///data".into()];
        let actual = apply_longest_prefix("file:/data/a", "hdfs://nn/user/me", &prefixes);
        assert_eq!(actual.as_bstr(), "file:///data/a");
    }
}
