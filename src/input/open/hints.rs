//! Error messages for rejected inputs. A suggested command always ends the message, after "run: ".

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use encoding_rs::Encoding;

use crate::input::codec::Codec;
use crate::input::detect::{Conversion, JsonLayout, UnsupportedFormat};
use crate::input::discover::{quote_for_shell, quote_path_for_shell};

/// The temporary file for a command that cannot read the input where it is.
const COPY_NAME: &str = "input-copy";

/// How a suggested command can obtain the bytes of an input.
pub struct InputOrigin<'a> {
    /// `None` unless the input is a regular file with a name. Commands then show `FILE`.
    pub path: Option<&'a Path>,
    /// The compression layers, outermost first.
    pub codecs: &'a [Codec],
}

impl InputOrigin<'_> {
    fn quote_path(&self) -> String {
        self.path.map_or("FILE".into(), quote_path_for_shell)
    }

    /// Returns a pipeline that writes the decompressed input to stdout.
    fn build_source_pipeline(&self) -> String {
        let Some((outer, inner)) = self.codecs.split_first() else {
            return format!("cat {}", self.quote_path());
        };
        let mut pipeline = format!("{} < {}", outer.get_decompress_command(), self.quote_path());
        for codec in inner {
            pipeline += " | ";
            pipeline += codec.get_decompress_command();
        }
        pipeline
    }

    /// Substitutes `SOURCE` or `FILE` in a [`Conversion`]'s command. With `required_extension`,
    /// the program gets a name that has that extension and no special characters.
    fn expand_command(&self, command: &str, required_extension: Option<&str>) -> String {
        if !command.contains("FILE") {
            return command.replace("SOURCE", &self.build_source_pipeline());
        }
        let is_path_usable = match (self.path, required_extension) {
            (Some(path), Some(extension)) => is_plain_path(path, extension),
            _ => true,
        };
        if self.codecs.is_empty() && is_path_usable {
            return command.replace("FILE", &self.quote_path());
        }
        let copy = Path::new(COPY_NAME).with_extension(required_extension.unwrap_or_default());
        let copy = quote_path_for_shell(&copy);
        format!("{} > {copy} && {}", self.build_source_pipeline(), command.replace("FILE", &copy))
    }

    fn build_jq_command(
        &self,
        option: &str,
        filter: &str,
        encoding: Option<&'static Encoding>,
    ) -> String {
        let mut command = self.build_source_pipeline();
        if let Some(encoding) = encoding {
            command += &format!(" | iconv -f {} -t UTF-8", encoding.name());
        }
        // Unlike shlex's minimal quoting, one pair of quotes keeps the filter readable.
        let filter = match filter.contains('\'') {
            true => quote_for_shell(filter.as_bytes()),
            false => format!("'{filter}'"),
        };
        format!("{command} | jq {option} {filter}")
    }

    fn get_verb(&self) -> &'static str {
        if self.codecs.is_empty() { "is" } else { "contains" }
    }

    pub fn format_unsupported_error(&self, format: &UnsupportedFormat) -> String {
        let hint = match format.conversion {
            Conversion::Manual(instructions) => instructions.into(),
            Conversion::Shell { purpose, command } => {
                format!("to {purpose}, run: {}", self.expand_command(command, None))
            }
            Conversion::PlainPath { purpose, command, extension } => {
                format!("to {purpose}, run: {}", self.expand_command(command, Some(extension)))
            }
        };
        format!("{} {}, which is not supported; {hint}", self.get_verb(), format.description)
    }

    /// For a Parquet file that is read without `--parquet-column`.
    pub fn format_parquet_error(&self) -> String {
        let first_step = if self.codecs.is_empty() { "" } else { "decompress it, and " };
        format!(
            "{} a Parquet file; {first_step}specify the column that contains the text, as in \
             --parquet-column text",
            self.get_verb()
        )
    }

    /// For JSON that is read under `--words` without `--json-field`.
    pub fn format_json_error(
        &self,
        layout: JsonLayout,
        encoding: Option<&'static Encoding>,
    ) -> String {
        let hint = "specify the field that contains the text, as in --json-field text (-a counts \
                    keys and escapes as words)";
        match layout.get_jq_filter() {
            None => format!("is JSON Lines; {hint}"),
            Some(filter) => format!(
                "is JSON; convert it to JSON Lines and {hint}; to convert it, run: {}",
                self.build_jq_command("-c", filter, encoding)
            ),
        }
    }

    /// For JSON records that are given as a word list. `filter` extracts their text.
    pub fn format_json_list_error(
        &self,
        filter: &str,
        encoding: Option<&'static Encoding>,
    ) -> String {
        format!(
            "contains JSON records, not a list; to write the text of each record as one line \
             (check that the field is the right one), run: {}",
            self.build_jq_command("-r", filter, encoding)
        )
    }
}

/// Whether `path` ends in `extension` and has no character that is special in a glob or a URI.
fn is_plain_path(path: &Path, extension: &str) -> bool {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-= ".contains(byte);
    path.extension().is_some_and(|actual| actual == extension)
        && path.as_os_str().as_bytes().iter().all(is_plain)
}
