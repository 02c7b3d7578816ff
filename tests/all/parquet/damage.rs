//! Files with seeded random corruption.

use std::fs;

use bstr::ByteSlice;

use super::{COLUMNS, create_fixtures};
use crate::sandbox::Sandbox;

const LIST_COLUMN: &str = "--parquet-column '/list/*'";

/// Truncates or modifies each file of `directory` in many ways, and returns the output of each run
/// that succeeds. Each other run must fail with a one-line error.
fn count_corrupted_files(sandbox: &Sandbox, directory: &str) -> Vec<String> {
    let mut state = 1u64;
    let mut generate_below = |limit: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % limit
    };
    let mut files: Vec<_> = fs::read_dir(sandbox.path(directory)).unwrap().flatten().collect();
    files.sort_by_key(|file| file.file_name());
    assert_eq!(files.len(), 9);
    let command = format!(
        "ulimit -v 400000 -t 60; wordcount -q -j 2 --memory 64M {COLUMNS} {LIST_COLUMN} corrupt"
    );
    let mut outputs = Vec::new();
    for file in files {
        let original = fs::read(file.path()).unwrap();
        for iteration in 0..100 {
            let mut bytes = original.clone();
            let offset = generate_below(original.len());
            match iteration % 10 {
                0 => bytes.truncate(offset),
                1 | 2 => bytes[offset..original.len().min(offset + 4)].fill(0xff),
                3..6 => bytes[offset] = generate_below(256) as u8,
                _ => bytes[offset] ^= 1 << generate_below(8),
            }
            let is_truncated = bytes.len() < original.len();
            fs::write(sandbox.path("corrupt"), bytes).unwrap();
            let run = sandbox.run(&command);
            if run.status == Some(0) && !is_truncated {
                outputs.push(run.stdout.to_string());
            } else {
                run.assert_failure(&["wordcount: corrupt: "]);
                assert!(!run.stderr.contains_str("internal error"), "{}", run.stderr);
            }
        }
    }
    outputs
}

#[test]
#[ignore = "needs Python packages; run scripts/test"]
fn corruption_is_an_error_and_with_checksums_never_a_wrong_count() {
    let sandbox = create_fixtures("damage_sources");
    let fields = format!("{COLUMNS} {LIST_COLUMN}").replace("--parquet-column", "--json-field");
    let run = sandbox.run(&format!("wordcount -q {fields} rows.jsonl"));
    let expected = run.assert_success().stdout.to_string();

    let outputs = count_corrupted_files(&sandbox, "with-checksums");
    // Some corruption affects only bytes that are not read, such as statistics.
    assert!(!outputs.is_empty());
    for output in outputs {
        assert_eq!(output, expected);
    }
    let outputs = count_corrupted_files(&sandbox, "without-checksums");
    assert!(outputs.iter().any(|output| *output != expected));
}
