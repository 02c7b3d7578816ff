//! The examples in the README and docs are run.
//!
//! In a `console` block, a line that starts with `$ ` is a command and the lines
//! after it are its output. The blocks of a page share a directory.

use std::fs;
use std::path::Path;

use crate::hadoop::SHELL_SETUP;
use crate::sandbox::{ROOT, Sandbox};

pub fn check_page(page: &str, shell_setup: &str) {
    let sandbox = Sandbox::new();
    // The other scripts would only build the programs again.
    sandbox.run(r#"ln -s ../bin scripts; cp "$ROOT/scripts/sort-pipe" scripts"#).assert_stdout("");
    let text = fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let blocks = text.split("```console").skip(1).map(|block| block.split("```").next().unwrap());
    let mut command_count = 0;
    for example in blocks.flat_map(|block| block.split("\n$ ").skip(1)) {
        let example = example.replace("\\\n", "");
        let (command, expected) = example.split_once('\n').unwrap_or((&example, ""));
        let output = sandbox.run(&format!("{shell_setup}\n{command}"));
        assert_eq!(
            output.assert_success().stdout.to_string().trim_end(),
            expected.trim_end(),
            "{page}: {command}"
        );
        command_count += 1;
    }
    assert!(command_count > 0, "{page} has no examples");
}

#[test]
fn local_examples() {
    for page in
        ["README.md", "docs/wc-map.md", "docs/wc-reduce.md", "docs/wordcount.md", "docs/records.md"]
    {
        check_page(page, "");
    }
}

#[test]
#[ignore = "needs Hadoop; run scripts/test"]
fn hadoop_examples() {
    check_page("docs/hadoop.md", SHELL_SETUP);
}
