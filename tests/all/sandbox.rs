//! A scratch directory with the programs installed on its PATH.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use bstr::{BString, ByteSlice};

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub const PROGRAMS: [&str; 4] = ["wc-map", "wc-reduce", "wordcount", "wordcount-hadoop"];

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        let bin = sandbox.0.path().join("bin");
        for directory in ["bin", "work", "tmp"] {
            fs::create_dir(sandbox.0.path().join(directory)).unwrap();
        }
        for program in PROGRAMS {
            let built = Path::new(env!("CARGO_BIN_EXE_wc-map")).with_file_name(program);
            symlink(built, bin.join(program)).unwrap();
        }
        sandbox
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Runs bash with `pipefail`. A hang ends as status 124.
    pub fn run(&self, script: &str) -> Run {
        let root = self.0.path().display();
        let output = Command::new("timeout")
            .args(["-k", "5", "1200", "bash", "-o", "pipefail", "-c", script])
            .current_dir(self.path(""))
            .env("PATH", format!("{root}/bin:{}", env::var("PATH").unwrap()))
            .env("TMPDIR", format!("{root}/tmp"))
            .env("LC_ALL", "C")
            .env("ROOT", ROOT)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        Run {
            script: script.into(),
            status: output.status.code(),
            stdout: output.stdout.into(),
            stderr: output.stderr.into(),
        }
    }
}

/// Runs a script that needs no files.
pub fn run(script: &str) -> Run {
    Sandbox::new().run(script)
}

#[derive(Debug)]
#[must_use]
pub struct Run {
    #[expect(dead_code, reason = "shown when a test fails")]
    script: String,
    pub status: Option<i32>,
    pub stdout: BString,
    pub stderr: BString,
}

impl Run {
    #[track_caller]
    pub fn assert_success(&self) -> &Self {
        assert!(self.status == Some(0), "{}\n{}", self.stderr, self.format_excerpt());
        self
    }

    /// Success, exactly this on stdout, and nothing on stderr.
    #[track_caller]
    pub fn assert_stdout(&self, expected: impl AsRef<[u8]>) {
        self.assert_success();
        assert!(
            self.stdout == expected.as_ref() && self.stderr.is_empty(),
            "expected {:?} from {}",
            expected.as_ref().as_bstr(),
            self.format_excerpt()
        );
    }

    /// As `assert_stdout`, with records shorthand `word count; word count`.
    #[track_caller]
    pub fn assert_counts(&self, expected: impl AsRef<[u8]>) {
        self.assert_stdout(records(expected));
    }

    /// Success with these counts and one line on stderr.
    #[track_caller]
    pub fn assert_warning(&self, expected: impl AsRef<[u8]>, fragments: &[&str]) {
        assert_eq!(self.assert_success().stdout, records(expected).as_bstr());
        assert_eq!(self.stderr.lines().count(), 1, "{}", self.format_excerpt());
        self.assert_stderr_contains(fragments);
    }

    /// Status 1, no results, and one line on stderr.
    #[track_caller]
    pub fn assert_failure(&self, fragments: &[&str]) {
        let lines = self.stderr.lines().count();
        assert!(
            self.status == Some(1) && self.stdout.is_empty() && lines == 1,
            "{}",
            self.format_excerpt()
        );
        self.assert_stderr_contains(fragments);
    }

    #[track_caller]
    pub fn assert_usage_error(&self, fragments: &[&str]) {
        assert!(self.status == Some(2) && self.stdout.is_empty(), "{}", self.format_excerpt());
        self.assert_stderr_contains(fragments);
    }

    #[track_caller]
    pub fn assert_stderr_contains(&self, fragments: &[&str]) {
        for fragment in fragments {
            assert!(self.stderr.contains_str(fragment), "no {fragment:?} in {}", self.stderr);
        }
    }

    fn format_excerpt(&self) -> String {
        format!("{self:?}").chars().take(4000).collect()
    }
}

pub fn records(shorthand: impl AsRef<[u8]>) -> Vec<u8> {
    let rows = shorthand.as_ref().split_str("; ").filter_map(|row| row.rsplit_once_str(" "));
    rows.flat_map(|(word, count)| [word, b"\t", count, b"\n"].concat()).collect()
}
