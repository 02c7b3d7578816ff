//! Shell quoting for the commands that error messages suggest.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::runtime::printable::escape_control_characters;

/// Returns `argument` as one shell word. The word is printable, so it is unchanged in a message.
pub fn quote_for_shell(argument: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(argument)
        && escape_control_characters(argument) == text
        && let Ok(word) = shlex::try_quote(text)
    {
        return word.into_owned();
    }
    format!("$'{}'", argument.escape_ascii())
}

/// Returns `path` as one shell word that programs interpret as a local file. A relative path gets
/// the prefix `./` if it could be parsed as an option, a response file, a URL or a remote host.
pub fn quote_path_for_shell(path: &Path) -> String {
    let bytes = path.as_os_str().as_bytes();
    let is_ambiguous = matches!(bytes, [b'-' | b'+' | b'@', ..]) || bytes.contains(&b':');
    if is_ambiguous && path.is_relative() {
        quote_for_shell(&[b"./", bytes].concat())
    } else {
        quote_for_shell(bytes)
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn bash_parses_each_quoted_word_as_the_original_argument() {
        let mut arguments: Vec<Vec<u8>> = (1..=255).map(|byte| vec![byte, b'a', byte]).collect();
        arguments.extend(["", "é $HOME", "it's\n\"a\\b\"", "a\u{202e}b"].map(Vec::from));
        let words: Vec<_> = arguments.iter().map(|argument| quote_for_shell(argument)).collect();
        let script = format!(r"printf '%s\0' {}", words.join(" "));
        assert_eq!(escape_control_characters(script.as_bytes()), script);

        let output = Command::new("bash").args(["-c", &script]).output().unwrap();
        assert_eq!(output.stdout, [arguments.join(&0), vec![0]].concat());
    }
}
