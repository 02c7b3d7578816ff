//! The files that Hadoop copies to each task: the programs and the word lists.
//!
//! Their names contain a random run id, because the local runner links them into the user's
//! working directory and silently uses any existing file of the same name.

use std::fs::{self, File, OpenOptions, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{self, Path, PathBuf};
use std::{env, io};

use anyhow::{Context, Result, ensure};

use super::client::HadoopClient;
use super::executable::Executable;
use super::task_flags::encode_url;
use crate::hadoop::RUN_ID_PREFIX;
use crate::input::{duplicate_as_file, get_display_name, is_stdin};

const RUN_ID_LENGTH: usize = 10;

pub struct DistributedCacheFiles<'a> {
    client: &'a HadoopClient,
    /// Hadoop distributes only regular files with URL-safe paths, so each file is copied here.
    staging_directory: PathBuf,
    run_id: String,
    is_dry_run: bool,
    uris: Vec<String>,
}

pub struct StagedFile {
    /// The file's name in the working directory of a task.
    pub task_name: String,
    /// A local path with the same contents: the original, unless staging consumed it.
    pub readable_path: PathBuf,
}

impl<'a> DistributedCacheFiles<'a> {
    pub fn new(client: &'a HadoopClient, is_dry_run: bool) -> Result<Self> {
        let mut parent = env::temp_dir();
        if !parent.is_absolute() || !is_url_safe(&parent) {
            parent = "/tmp".into();
        }
        let name_prefix = format!("wordcount{RUN_ID_PREFIX}");
        // The lock is held from before the directory exists, so a signal cannot leak it.
        let mut resources = client.lock_resources();
        let directory = tempfile::Builder::new()
            .prefix(&name_prefix)
            .rand_bytes(RUN_ID_LENGTH)
            .permissions(Permissions::from_mode(0o700))
            .tempdir_in(&parent)
            .with_context(|| format!("cannot create a directory in {}", parent.display()))?;
        let staging_directory = resources.staging_directory.insert(directory).path().to_owned();
        let directory_name = staging_directory.file_name().unwrap_or_default().to_string_lossy();
        let run_id = directory_name[name_prefix.len()..].into();
        Ok(Self { client, staging_directory, run_id, is_dry_run, uris: Vec::new() })
    }

    pub fn append_run_id(&self, base_name: &str) -> String {
        format!("{base_name}{RUN_ID_PREFIX}{}", self.run_id)
    }

    /// Returns the value of `-files`.
    pub fn format_uri_list(&self) -> String {
        self.uris.join(",")
    }

    /// Adds the wc-map and wc-reduce in `directory`, by default that of this program, and returns
    /// their CPU architecture.
    pub fn add_programs(
        &mut self,
        directory: Option<&Path>,
        warn: &dyn Fn(&str),
    ) -> Result<String> {
        let directory = match directory {
            Some(directory) => directory.to_owned(),
            None => env::current_exe()?.canonicalize()?.with_file_name(""),
        };
        let mapper = self.add_program(&directory, "wc-map")?;
        let reducer = self.add_program(&directory, "wc-reduce")?;
        let directory_name = get_display_name(&directory);
        ensure!(
            mapper.architecture == reducer.architecture,
            "{directory_name}: wc-map is built for {} but wc-reduce for {}",
            mapper.architecture,
            reducer.architecture
        );
        if !(mapper.is_static && reducer.is_static) {
            warn(&format!(
                "the programs in {directory_name} are dynamically linked, so the nodes need a C \
                 library at least as new as theirs; scripts/package builds static programs"
            ));
        }
        Ok(mapper.architecture)
    }

    fn add_program(&mut self, directory: &Path, program: &str) -> Result<Executable> {
        let path = directory.join(program);
        let staged_path = self.stage_file(&path, &self.append_run_id(program))?;
        Executable::parse(&fs::read(staged_path)?).with_context(|| {
            format!(
                "{}: not a Linux executable; set --binaries to the bin directory of a Linux tarball",
                get_display_name(&path)
            )
        })
    }

    /// Adds the file at `path`, which may be a pipe or stdin.
    pub fn add_file(&mut self, path: &Path, base_name: &str) -> Result<StagedFile> {
        let mut task_name = format!("{}-{}", self.append_run_id(base_name), self.uris.len());
        // The extension may identify a compression codec.
        if let Some(extension) = path.extension()
            && is_url_safe(extension.as_ref())
        {
            task_name = format!("{task_name}.{}", extension.display());
        }
        let staged_path = self.stage_file(path, &task_name)?;
        let is_consumed = is_stdin(path) || !path.is_file();
        Ok(StagedFile {
            task_name,
            readable_path: if is_consumed { staged_path } else { path.into() },
        })
    }

    /// Copies `path` to the staging directory, and returns the path of the copy.
    fn stage_file(&mut self, path: &Path, task_name: &str) -> Result<PathBuf> {
        let staged_path = self.staging_directory.join(task_name);
        let source = if is_stdin(path) { duplicate_as_file(io::stdin()) } else { File::open(path) };
        let mut source = source.with_context(|| get_display_name(path))?;
        let mut destination =
            OpenOptions::new().write(true).create_new(true).mode(0o755).open(&staged_path)?;
        io::copy(&mut source, &mut destination).with_context(|| get_display_name(path))?;
        self.client.lock_resources().symlinks.push(task_name.into());
        // The commands of a dry run are used after the staging directory is removed.
        let uri_path = if self.is_dry_run { path::absolute(path)? } else { staged_path.clone() };
        let encoded_path = encode_url(uri_path.as_os_str().as_bytes());
        self.uris.push(format!("file://{encoded_path}#{task_name}"));
        Ok(staged_path)
    }
}

fn is_url_safe(path: &Path) -> bool {
    !encode_url(path.as_os_str().as_bytes()).contains('%')
}
