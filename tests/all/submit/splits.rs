//! The input format and the minimum split size of the submitted jobs.

use super::dry_run::{assert_contains_all, run_dry};
use super::run_with_fake_hadoop;
use crate::sandbox::Sandbox;

const COMBINED: &str = "CombineTextInputFormat\n";
const WHOLE_FILES: &str = "minsize=9223372036854775807\n";

/// Prints the split settings in the fake `hadoop`'s log.
const PRINT_SPLIT_SETTINGS: &str = "grep -oE 'CombineTextInputFormat|minsize=[0-9]+' ../log";

const PLAIN_LISTING: &str = "-rw-r--r--   3 me staff  999999 2024-01-02 03:04 in/a.bz2.txt\n";
const BZIP2_LISTING: &str =
    "-rw-r--r--   3 me domain users  5000 2024-01-02 03:04 in/7 2024-01-02.BZ2
-rw-rw-rw-   1      700 2024-01-02 03:04 s3a://bucket/b.bz2\n";

/// Submits a job to an installation whose unversioned Streaming jar links to one of `version`.
#[track_caller]
fn assert_split_settings(version: &str, listing: &str, options: &str, expected: &str) {
    let script = format!(
        "rm ../*.jar; touch hadoop-streaming-{version}.jar; ln -s work/hadoop-streaming-{version}.jar ../hadoop-streaming.jar
         wordcount-hadoop -q {options} in out && {PRINT_SPLIT_SETTINGS}"
    );
    run_with_fake_hadoop(&Sandbox::new().file("listing", listing), "", &script)
        .assert_stdout(expected);
}

#[test]
fn bzip2_files_are_split_only_on_releases_with_the_fixes() {
    for version in ["2.10.2", "3.2.4", "3.3.4", "3.1.1.7.1.9.0-387", "unknown"] {
        assert_split_settings(version, BZIP2_LISTING, "", "minsize=5000\n");
    }
    for version in ["3.3.5", "3.3.6-amzn-1", "3.4.0", "3.10.0"] {
        assert_split_settings(version, BZIP2_LISTING, "", COMBINED);
    }
    assert_split_settings("2.10.2", PLAIN_LISTING, "", COMBINED);
    assert_split_settings("2.10.2", "the end of a name with a newline.bz2\n", "", WHOLE_FILES);
}

#[test]
fn user_split_size_cannot_split_a_bzip2_file() {
    assert_split_settings("2.10.2", BZIP2_LISTING, "-D mapred.min.split.size=9", "minsize=5000\n");
    assert_split_settings(
        "2.10.2",
        BZIP2_LISTING,
        "-D mapred.min.split.size=9000",
        "minsize=9000\n",
    );
}

#[test]
fn intermediate_files_are_not_split_on_releases_with_the_bugs() {
    let expected = format!("{COMBINED}{WHOLE_FILES}");
    assert_split_settings("2.10.2", PLAIN_LISTING, "--top 1 --reducers 2", &expected);
}

#[test]
fn dry_run_assumes_bzip2_input_on_releases_with_the_bugs() {
    let commands = run_dry(&Sandbox::new(), "--streaming-jar hadoop-streaming-2.10.2.jar in out");
    assert_contains_all(&commands[0], &[WHOLE_FILES.trim_end()]);
}

#[test]
fn csv_files_are_not_split() {
    assert_split_settings("3.4.2", "", "--csv-column text", WHOLE_FILES);
}

#[test]
fn grouping_by_file_splits_files_but_does_not_combine_them() {
    let command = &run_dry(&Sandbox::new(), "--group-by-file './a/*.txt,b' ./a/x? out")[0];
    assert_contains_all(command, &["input.prefix.0=%2E%2Fa%2F;", "input.prefix.1=b;"]);
    assert!(["Combine", "minsize", "prefix.2"].iter().all(|text| !command.contains(text)));
}
