//! Paths as Hadoop's command line interprets them.
//!
//! `-output` is literal. `hadoop fs` and `-input` expand globs, and `-input` is a comma-separated
//! list.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::hadoop::HadoopUri;

const GLOB_METACHARACTERS: &[u8] = br"*?[]{}\";

/// Prepends `./` to a path that Hadoop would parse as an option.
pub fn format_operand(path: &Path) -> OsString {
    let directory = if path.as_os_str().as_bytes().starts_with(b"-") { "." } else { "" };
    Path::new(directory).join(path).into()
}

/// Returns the arguments of `hadoop fs COMMAND... PATH`, with the glob syntax in `path` escaped.
pub fn build_fs_command(command: &[&str], path: &Path) -> Vec<OsString> {
    let operand = format_operand(path);
    let (file_system, components) =
        operand.as_bytes().split_at(find_path_start(operand.as_bytes()));
    let mut escaped_path = file_system.to_vec();
    for byte in components {
        if GLOB_METACHARACTERS.contains(byte) {
            escaped_path.push(b'\\');
        }
        escaped_path.push(*byte);
    }
    let mut arguments = vec![OsString::from("fs")];
    arguments.extend(command.iter().map(OsString::from));
    arguments.push(OsString::from_vec(escaped_path));
    arguments
}

/// Returns a path that `-input` reads literally: a sibling of `output` if possible, and otherwise
/// `directory_name` in Hadoop's working directory.
pub fn choose_intermediate_directory(output: &Path, directory_name: &str) -> PathBuf {
    let parent = output.parent().unwrap_or(Path::new(""));
    let parent_path = HadoopUri::parse(parent.as_os_str().as_bytes()).path;
    if parent_path.find_byteset([GLOB_METACHARACTERS, b",:"].concat()).is_none() {
        parent.join(directory_name)
    } else {
        directory_name.into()
    }
}

/// Splits each of `inputs` as `-input` does: at the commas outside `{...}`.
pub fn split_input_lists(inputs: &[PathBuf]) -> Vec<&Path> {
    let mut globs = Vec::new();
    for input in inputs {
        let mut brace_depth = 0;
        let elements = input.as_os_str().as_bytes().split(|&byte| {
            brace_depth += i32::from(byte == b'{') - i32::from(byte == b'}');
            byte == b',' && brace_depth <= 0
        });
        globs.extend(elements.map(|element| Path::new(OsStr::from_bytes(element))));
    }
    globs
}

/// Returns `glob` up to its first component with a metacharacter.
pub fn get_literal_prefix(glob: &Path) -> &[u8] {
    let glob = glob.as_os_str().as_bytes();
    let path_start = find_path_start(glob);
    let path = &glob[path_start..];
    let Some(metacharacter_index) = path.find_byteset(GLOB_METACHARACTERS) else { return glob };
    let component_start = path[..metacharacter_index].rfind_byte(b'/').map_or(0, |index| index + 1);
    &glob[..path_start + component_start]
}

/// Returns the length of the `scheme:` and `//authority` of `uri`.
fn find_path_start(uri: &[u8]) -> usize {
    uri.len() - HadoopUri::parse(uri).path.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fs_command_escapes_only_path_components() {
        for (path, expected) in [
            ("run[1]", r"run\[1\]"),
            (r"-{a,b}/*?\", r"./-\{a,b\}/\*\?\\"),
            ("hdfs://[::1]:9000/a[1]", r"hdfs://[::1]:9000/a\[1\]"),
            ("file:/a*", r"file:/a\*"),
            ("a*/b://c*", r"a\*/b://c\*"),
        ] {
            assert_eq!(build_fs_command(&["-ls"], path.as_ref()), ["fs", "-ls", expected]);
        }
    }

    #[test]
    fn intermediate_directory_is_a_literal_input_path() {
        for (output, expected) in [
            ("a/out[1]", "a/sums"),
            ("hdfs://[::1]:9000/out", "hdfs://[::1]:9000/sums"),
            ("a,b/out", "sums"),
            ("/a[1]/out", "sums"),
            ("/at/12:00/out", "sums"),
        ] {
            assert_eq!(choose_intermediate_directory(output.as_ref(), "sums"), Path::new(expected));
        }
    }

    #[test]
    fn input_lists_are_split_outside_braces() {
        let inputs = ["a,b/{c,{d,e}},f".into(), "g".into()];
        assert_eq!(split_input_lists(&inputs), ["a", "b/{c,{d,e}}", "f", "g"].map(Path::new));
    }

    #[test]
    fn literal_prefix_ends_before_the_first_glob_component() {
        for (glob, expected) in [
            ("./in/a", "./in/a"),
            ("in/20*/a", "in/"),
            ("*.txt", ""),
            ("hdfs://[::1]/{a,b}", "hdfs://[::1]/"),
        ] {
            assert_eq!(get_literal_prefix(glob.as_ref()).as_bstr(), expected);
        }
    }
}
