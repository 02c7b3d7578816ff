//! The formats that contain text but are not supported as input, and how to convert each.
//!
//! tests/all/input/conversions.rs runs every command here and checks its result. A format has no
//! command if no common tool writes exactly its text.

use Conversion::{Manual, PlainPath, Shell};

#[derive(PartialEq)]
pub struct UnsupportedFormat {
    /// Completes "the file is".
    pub description: &'static str,
    pub conversion: Conversion,
}

/// In a command, `FILE` stands for the path of the decompressed input, and `SOURCE` for a pipeline
/// that writes it to stdout. `purpose` completes "to ..., run".
#[derive(PartialEq)]
pub enum Conversion {
    /// Instructions without a command.
    Manual(&'static str),
    Shell {
        purpose: &'static str,
        command: &'static str,
    },
    /// For a program that expands wildcards in its argument, or selects a codec by `extension`.
    PlainPath {
        purpose: &'static str,
        command: &'static str,
        extension: &'static str,
    },
}

const PRINT_TEXT: &str = "write its text to stdout";
/// Archives are extracted, not piped: a member with no final newline would join its last word to
/// the first word of the next member.
const EXTRACT: &str = "extract it to a directory that can be counted";
const CONVERT_TO_PARQUET: &str = "convert it for --parquet-column";

const fn define_printable(description: &'static str, command: &'static str) -> UnsupportedFormat {
    UnsupportedFormat { description, conversion: Shell { purpose: PRINT_TEXT, command } }
}

const fn define_manual(description: &'static str, instructions: &'static str) -> UnsupportedFormat {
    UnsupportedFormat { description, conversion: Manual(instructions) }
}

/// Pandoc's plain text output adds table borders, list markers and line breaks, so this takes the
/// words from its syntax tree, starting at the jq path `$root`.
macro_rules! pandoc_command {
    ($format:literal, $root:literal) => {
        concat!(
            "SOURCE | pandoc -f ",
            $format,
            " -t json | jq -j '",
            $root,
            r#" | .. | objects | if .t == "Str" then .c elif .t == "Space" then " " "#,
            r#"elif .t == "Code" then .c[1] elif .t == "CodeBlock" then "\n" + .c[1] "#,
            r#"elif .t // "" | test("Para|Plain|Header|Break|Meta") then "\n" else "" end'"#,
        )
    };
}

pub const TAR: UnsupportedFormat = UnsupportedFormat {
    description: "a tar archive",
    conversion: Shell {
        purpose: EXTRACT,
        command: "mkdir extracted && SOURCE | tar -xf - -C extracted",
    },
};
pub const ZIP: UnsupportedFormat = UnsupportedFormat {
    description: "a zip archive",
    conversion: PlainPath {
        purpose: EXTRACT,
        command: "mkdir extracted && unzip -q FILE -d extracted",
        extension: "zip",
    },
};
pub const OTHER_ARCHIVE: UnsupportedFormat = UnsupportedFormat {
    description: "an archive of files",
    conversion: Shell {
        purpose: EXTRACT,
        command: "mkdir extracted && bsdtar -xf FILE -C extracted",
    },
};

pub const PDF: UnsupportedFormat = define_printable("a PDF", "pdftotext FILE -");
pub const DJVU: UnsupportedFormat = define_printable("a DjVu document", "SOURCE | djvutxt -");
pub const RTF: UnsupportedFormat =
    define_printable("an RTF document", pandoc_command!("rtf", ".blocks"));
pub const EPUB: UnsupportedFormat =
    define_printable("an EPUB book", pandoc_command!("epub", ".blocks"));
/// Pandoc moves the title paragraphs of this format into the metadata.
pub const DOCX: UnsupportedFormat =
    define_printable("a Word document (docx)", pandoc_command!("docx", ".meta, .blocks"));
/// This includes OpenDocument text, from which Pandoc drops the header rows of tables.
pub const OTHER_OFFICE: UnsupportedFormat =
    define_manual("an office document", "export it as plain text or CSV");
pub const MOBI: UnsupportedFormat =
    define_manual("a Mobipocket book", "convert it to plain text or EPUB");
pub const UTF_32: UnsupportedFormat =
    define_printable("UTF-32 text", "SOURCE | iconv -f UTF-32 -t UTF-8");

pub const WET: UnsupportedFormat = define_printable(
    "a WET file",
    r#"SOURCE | python3 -c 'import sys, warcio; sys.stdout.buffer.writelines(r.content_stream().read() + b"\n" for r in warcio.ArchiveIterator(sys.stdin.buffer) if r.rec_type == "conversion")'"#,
);
pub const WARC: UnsupportedFormat = define_manual(
    "a WARC file",
    "its records contain markup and binary data; extract their text, or count the crawl's WET files",
);
pub const GIT_LFS_POINTER: UnsupportedFormat = UnsupportedFormat {
    description: "a Git LFS pointer",
    conversion: Shell {
        purpose: "download the content from within its repository",
        command: "git lfs install --local && git lfs pull",
    },
};

pub const SQLITE: UnsupportedFormat = UnsupportedFormat {
    description: "an SQLite database",
    conversion: Shell {
        purpose: "write the text of column_name in table_name to stdout",
        command: "sqlite3 -batch -init /dev/null FILE 'SELECT column_name FROM table_name'",
    },
};
pub const SEQUENCE_FILE: UnsupportedFormat = define_manual(
    "a SequenceFile",
    "write its values, without their keys, to text files with Hadoop or Spark",
);

macro_rules! define_table {
    ($description:literal, $python:literal) => {
        UnsupportedFormat {
            description: $description,
            conversion: Shell {
                purpose: CONVERT_TO_PARQUET,
                command: concat!("python3 -c 'import sys, ", $python, "' < FILE"),
            },
        }
    };
}

pub const AVRO: UnsupportedFormat = define_table!(
    "an Avro file",
    r#"polars; polars.read_avro(sys.stdin.buffer).write_parquet("converted.parquet")"#
);
pub const ORC: UnsupportedFormat = define_table!(
    "an ORC file",
    r#"pyarrow.orc as orc, pyarrow.parquet as pq; pq.write_table(orc.read_table(sys.stdin.buffer), "converted.parquet")"#
);
pub const ARROW_FILE: UnsupportedFormat = define_table!(
    "an Arrow file",
    r#"pyarrow.ipc as ipc, pyarrow.parquet as pq; pq.write_table(ipc.open_file(sys.stdin.buffer).read_all(), "converted.parquet")"#
);
pub const ARROW_STREAM: UnsupportedFormat = define_table!(
    "an Arrow stream",
    r#"pyarrow.ipc as ipc, pyarrow.parquet as pq; pq.write_table(ipc.open_stream(sys.stdin.buffer).read_all(), "converted.parquet")"#
);

pub const LZ4: UnsupportedFormat = define_printable("an LZ4 file", "SOURCE | lz4 -dc");
pub const LZO: UnsupportedFormat = define_printable("an LZO file", "SOURCE | lzop -dc");
pub const LZMA: UnsupportedFormat = define_printable("an LZMA file", "SOURCE | xz -dc");
pub const LZIP: UnsupportedFormat = define_printable("an lzip file", "SOURCE | lzip -dc");
pub const BZIP3: UnsupportedFormat = define_printable("a bzip3 file", "SOURCE | bzip3 -dc");
pub const BROTLI: UnsupportedFormat = define_printable("a Brotli file", "SOURCE | brotli -dc");
pub const UNIX_COMPRESS: UnsupportedFormat =
    define_printable("a compress (.Z) file", "SOURCE | gzip -dc");
pub const SNAPPY: UnsupportedFormat =
    define_manual("a Snappy file", "decompress it with the library that wrote it");
pub const HADOOP_SNAPPY: UnsupportedFormat = UnsupportedFormat {
    description: "a Snappy file from Hadoop",
    conversion: PlainPath {
        purpose: PRINT_TEXT,
        command: "hadoop fs -fs file:/// -text FILE",
        extension: "snappy",
    },
};
pub const HADOOP_BLOCK_CODEC: UnsupportedFormat = define_manual(
    "a Snappy, LZ4 or LZO file from Hadoop",
    "decompress it with Hadoop, which selects the codec by the file name's extension",
);
