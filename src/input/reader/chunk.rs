//! The unit of input that a worker processes.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use crate::input::format::FieldEnd;

/// The words before a chunk. One may be oversized and pass through many chunks, so it is shared.
pub type Context = VecDeque<Arc<[u8]>>;

pub struct Chunk<'a> {
    /// UTF-8 text or raw bytes. An empty chunk only marks the end of a file or split.
    pub text: &'a mut [u8],
    /// The input's name in messages.
    pub input_name: &'a str,
    /// The path as the user gave it, or as it was found under such a directory.
    pub path: &'a Path,
    /// Always false for [`InputPurpose::Results`](crate::input::InputPurpose::Results).
    pub is_ascii: bool,
    /// Counts from 0 in the order in which chunks are read.
    pub sequence_number: u64,
    /// Whether this worker's next chunk is the text that follows this one.
    pub continues_in_next_chunk: bool,
    pub file_index: usize,
    /// Present if the file is read by byte ranges. Only a split's first chunk has any words here.
    pub context: Option<Context>,
    /// Valid only for a stream, and not with [`SplitGranularity::Words`] or [`SplitGranularity::Lines`].
    pub index_in_file: u64,
    /// Whether it ends its file. Valid only in the same cases.
    pub is_last: bool,
    /// For record input, the end of each text field. Otherwise empty.
    pub field_ends: &'a [FieldEnd],
    pub record_count: u64,
    /// See [`RecordBatch::group_keys`](crate::input::format::RecordBatch::group_keys).
    pub group_keys: &'a [u8],
}

/// Where a file may be split between workers. A word or a record is never split.
#[derive(Clone, Copy, PartialEq)]
pub enum SplitGranularity {
    /// Between any two words.
    Words,
    /// Between any two words, with chunks indexed in file order. The file is read as a stream.
    Sequence,
    /// As `Sequence`, except that a plain file is read by byte ranges, each with its [`Context`].
    WordsWithContext,
    /// Between lines. A long line arrives in several chunks, all in the same worker.
    Lines,
    /// Nowhere: one worker reads the whole file.
    Files,
}
