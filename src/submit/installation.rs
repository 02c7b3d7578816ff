//! Locates the `hadoop` command and the Streaming jar on this machine.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Access, access};

use crate::input::get_display_name;

/// The jar's directory relative to a Hadoop home: in Apache's release, in Homebrew's, and in the
/// packages of Bigtop, EMR and Dataproc. In those packages `/usr/bin/hadoop` is a wrapper script,
/// so the inferred home is `/usr`.
const JAR_DIRECTORIES: [&str; 7] = [
    "share/hadoop/tools/lib",
    "libexec/share/hadoop/tools/lib",
    "",
    "../hadoop-mapreduce",
    "lib/hadoop-mapreduce",
    "lib/hadoop",
    "lib/hadoop/tools/lib",
];

const JAR_NAME_PREFIX: &str = "hadoop-streaming";

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

pub struct Installation {
    pub hadoop_command: PathBuf,
    pub streaming_jar: PathBuf,
    /// From the name of the installed Streaming jar, or else of `--streaming-jar`.
    pub version: Option<Version>,
}

impl Installation {
    /// The output of a dry run may be for another machine, so its paths need not exist.
    pub fn find(requested_jar: Option<&Path>, is_dry_run: bool) -> Result<Installation> {
        let hadoop_home = read_directory_variable("HADOOP_HOME");
        let command_on_path = env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .map(|directory| directory.join("hadoop"))
            .find(|path| is_executable(path));
        let hadoop_command = match &hadoop_home {
            Some(home) if command_on_path.is_none() => home.join("bin/hadoop"),
            _ => "hadoop".into(),
        };
        let command_path = command_on_path
            .or_else(|| Some(hadoop_home.as_ref()?.join("bin/hadoop")))
            .filter(|path| is_executable(path));
        ensure!(
            is_dry_run || command_path.is_some(),
            "no hadoop command on PATH or in $HADOOP_HOME/bin"
        );

        let inferred_home = command_path.as_deref().and_then(infer_home);
        let homes = [read_directory_variable("HADOOP_MAPRED_HOME"), hadoop_home, inferred_home];
        let installed_jar = homes.iter().flatten().find_map(|home| find_streaming_jar(home));
        let streaming_jar = requested_jar
            .or(installed_jar.as_deref())
            .context("no hadoop-streaming jar found; set HADOOP_HOME or use --streaming-jar")?;
        ensure!(
            is_dry_run || streaming_jar.is_file(),
            "--streaming-jar {}: no such file",
            get_display_name(streaming_jar)
        );
        let version = read_jar_version(installed_jar.as_deref().unwrap_or(streaming_jar));
        Ok(Installation { hadoop_command, streaming_jar: streaming_jar.into(), version })
    }
}

fn read_directory_variable(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

/// Returns HOME, if `command_path` resolves to `HOME/bin/hadoop`.
fn infer_home(command_path: &Path) -> Option<PathBuf> {
    Some(command_path.canonicalize().ok()?.parent()?.parent()?.into())
}

fn find_streaming_jar(home: &Path) -> Option<PathBuf> {
    JAR_DIRECTORIES.iter().find_map(|directory| {
        let paths = home.join(directory).read_dir().ok()?.flatten().map(|entry| entry.path());
        paths.filter(|path| is_streaming_jar(path)).max()
    })
}

/// Returns the text between [`JAR_NAME_PREFIX`] and `.jar`.
fn get_version_suffix(jar: &Path) -> Option<&str> {
    jar.file_name()?.to_str()?.strip_prefix(JAR_NAME_PREFIX)?.strip_suffix(".jar")
}

/// The version suffix is empty or ends in a digit, which excludes `-sources` and `-tests` jars.
fn is_streaming_jar(path: &Path) -> bool {
    let Some(suffix) = get_version_suffix(path) else { return false };
    suffix.bytes().last().is_none_or(|byte| byte.is_ascii_digit()) && path.is_file()
}

/// An unversioned jar is usually a symbolic link to a versioned one.
fn read_jar_version(jar: &Path) -> Option<Version> {
    let target = jar.canonicalize().unwrap_or_else(|_| jar.into());
    let mut numbers = get_version_suffix(&target)?.strip_prefix('-')?.split(['.', '-']);
    let mut parse_next = || numbers.next()?.parse().ok();
    Some(Version { major: parse_next()?, minor: parse_next()?, patch: parse_next()? })
}
