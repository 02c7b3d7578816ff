//! What is requested from a file, and the commands that read the same data with other tools.

use std::path::PathBuf;
use std::sync::Arc;

use super::fields::ParquetFields;
use crate::input::{quote_for_shell, quote_path_for_shell};

/// Writes the columns in its arguments from the Parquet file on stdin as JSON Lines.
const PYARROW_SCRIPT: &str = "import json, sys, pyarrow.parquet as pq; \
    [print(json.dumps(row, default=lambda x: x.decode() if type(x) is bytes else str(x))) \
    for batch in pq.ParquetFile(sys.stdin.buffer).iter_batches(1000, columns=sys.argv[1:]) \
    for row in batch.to_pylist(maps_as_pydicts=\"lossy\")]";

pub struct ReadRequest {
    pub path: PathBuf,
    pub fields: Arc<ParquetFields>,
}

impl ReadRequest {
    /// For a file that the `parquet` crate rejects. pyarrow accepts more files than DuckDB does.
    pub fn format_pyarrow_command(&self) -> String {
        let mut command = format!("python3 -c '{PYARROW_SCRIPT}'");
        for name in self.list_top_level_columns() {
            command += &format!(" {}", quote_for_shell(name.as_bytes()));
        }
        self.format_pipeline(&command)
    }

    /// For JSON and VARIANT columns, which DuckDB writes as nested JSON.
    pub fn format_duckdb_command(&self) -> String {
        let quote_identifier = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
        let columns: Vec<_> =
            self.list_top_level_columns().into_iter().map(quote_identifier).collect();
        // DuckDB would expand a file name as a glob pattern, so it reads the file as stdin.
        let query = format!(
            "COPY (SELECT {} FROM read_parquet($$/dev/stdin$$, binary_as_string = true)) \
             TO $$/dev/stdout$$ (FORMAT json)",
            columns.join(", ")
        );
        self.format_pipeline(&format!("duckdb -c {}", quote_for_shell(query.as_bytes())))
    }

    fn list_top_level_columns(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for field in self.fields.iter() {
            let name = field.pointer.steps[0].key.as_str();
            if !names.contains(&name) {
                names.push(name);
            }
        }
        names
    }

    /// Returns a pipeline that counts the output of `converter`, which reads the file as stdin.
    fn format_pipeline(&self, converter: &str) -> String {
        let mut command = format!("{converter} < {} | wordcount", quote_path_for_shell(&self.path));
        for field in &self.fields.text_fields {
            command +=
                &format!(" --json-field={}", quote_for_shell(field.pointer.argument.as_bytes()));
        }
        if let Some(field) = &self.fields.group_field {
            command +=
                &format!(" --group-by={}", quote_for_shell(field.pointer.argument.as_bytes()));
        }
        command
    }
}
