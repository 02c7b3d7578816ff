//! Prints the licence notices of every crate in a build for a target, for scripts/package.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const USAGE: &str = "usage: notices TRIPLE STANDARD_LICENCES";

fn main() -> Result<()> {
    let mut arguments = env::args().skip(1);
    let target = arguments.next().context(USAGE)?;
    let standard_licences = PathBuf::from(arguments.next().context(USAGE)?);
    let metadata = run_cargo(&["metadata", "--format-version=1", "--filter-platform", &target])?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let built = list_built_crates(&target)?;

    // Many crates have the same text, which is printed once.
    let mut sources_by_text = BTreeMap::<String, Vec<String>>::new();
    println!("The crates that these programs are built from, and then their notices.\n");
    for package in iter_items(&metadata["packages"]) {
        let name = format!("{} {}", get_string(&package["name"]), get_string(&package["version"]));
        if !built.contains(&name) {
            continue;
        }
        let (licence, source) =
            (get_string(&package["license"]), get_string(&package["repository"]));
        println!("{name}  ({licence})  {source}");
        let directory = get_package_directory(package);
        let mut files = find_notice_files(&directory)?;
        // The crates of one repository often share a file that only one of them includes.
        for sibling in
            iter_items(&metadata["packages"]).filter(|other| are_siblings(package, other))
        {
            if files.is_empty() {
                files = find_notice_files(&get_package_directory(sibling))?;
            }
        }
        if files.is_empty() {
            let authors: Vec<_> = iter_items(&package["authors"]).map(get_string).collect();
            println!("    It has no licence file. Copyright its authors: {}", authors.join(", "));
            files = find_standard_texts(licence, &standard_licences);
        }
        ensure!(!files.is_empty(), "{name}: found no text for its licence, '{licence}'");
        for file in files {
            let notice = fs::read(&file).with_context(|| file.display().to_string())?;
            let relative_path = file
                .strip_prefix(&directory)
                .unwrap_or(file.file_name().unwrap_or_default().as_ref());
            let sources =
                sources_by_text.entry(String::from_utf8_lossy(notice.trim_ascii()).into());
            sources.or_default().push(format!("{name}: {}", relative_path.display()));
        }
    }
    let mut notices = Vec::from_iter(sources_by_text);
    notices.sort_by(|(_, sources), (_, other_sources)| sources.cmp(other_sources));
    for (notice, sources) in notices {
        let rule = "=".repeat(80);
        println!("\n{rule}\n{}\n{rule}\n\n{notice}", sources.join("\n"));
    }
    Ok(())
}

fn run_cargo(arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    let output = command.args(arguments).arg("--locked").stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cargo {} failed", arguments[0]);
    Ok(String::from_utf8(output.stdout)?)
}

/// Each as `name version`. A build script's crates count, as it may embed their data.
fn list_built_crates(target: &str) -> Result<BTreeSet<String>> {
    let tree = run_cargo(&["tree", "--edges=normal,build", "--prefix=none", "--target", target])?;
    let crates = tree.lines().skip(1).filter_map(|line| {
        let (name, rest) = line.split_once(" v")?;
        Some(format!("{name} {}", rest.split(' ').next()?))
    });
    Ok(crates.collect())
}

fn get_package_directory(package: &Value) -> PathBuf {
    Path::new(get_string(&package["manifest_path"])).with_file_name("")
}

fn are_siblings(package: &Value, other: &Value) -> bool {
    ["repository", "license"]
        .iter()
        .all(|key| package[key].is_string() && package[key] == other[key])
}

/// Looks at every depth, since a bundled C library keeps its notices in its own directory.
fn find_notice_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(directory)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(find_notice_files(&path)?);
        } else if is_notice(&path) || directory.ends_with("LICENSES") {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

fn is_notice(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let starts = ["license", "licence", "unlicense", "copying", "copyright", "notice"];
    starts.iter().any(|start| name.starts_with(start))
        && ![".rs", ".sh", ".py", ".c", ".h"].iter().any(|code| name.ends_with(code))
}

/// The files in `directory` for the licences that an SPDX expression names.
fn find_standard_texts(expression: &str, directory: &Path) -> Vec<PathBuf> {
    let files =
        expression.split([' ', '/', '(', ')']).map(|id| directory.join(format!("{id}.txt")));
    files.filter(|file| file.is_file()).collect()
}

fn iter_items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn get_string(string: &Value) -> &str {
    string.as_str().unwrap_or_default()
}
