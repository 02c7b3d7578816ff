//! Where a chunk may end.

use std::sync::Arc;

use super::chunk::{Context, SplitGranularity};
use crate::input::format::find_last_line_end;

/// See [`Inputs::create_reader`](super::Inputs::create_reader).
pub type FindWordBoundary<'a> = Arc<dyn Fn(&[u8]) -> Option<usize> + Send + Sync + 'a>;

/// See [`ChunkReader::set_context_finder`](super::ChunkReader::set_context_finder).
pub type FindContext<'a> = Arc<dyn Fn(&[u8]) -> Option<Context> + Send + Sync + 'a>;

/// The boundary rules for plain text and for JSON Lines. They need only local context.
#[derive(Clone)]
pub struct BoundaryFinder<'a> {
    pub find_word_boundary: FindWordBoundary<'a>,
    pub find_context: FindContext<'a>,
    pub granularity: SplitGranularity,
    pub has_records: bool,
}

pub struct Boundary {
    pub offset: usize,
    pub kind: ChunkEnd,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ChunkEnd {
    /// Another worker may read the text that follows.
    SplitBoundary,
    /// The same worker must read the rest of the line.
    WithinLine,
    /// The stream has ended. The chunk may be empty.
    EndOfStream,
}

impl BoundaryFinder<'_> {
    /// Returns the last offset in `text` at which another worker may continue.
    pub fn find_split_boundary(&self, text: &[u8]) -> Option<usize> {
        if self.has_records || self.granularity == SplitGranularity::Lines {
            find_last_line_end(text)
        } else {
            (self.find_word_boundary)(text)
        }
    }

    /// Returns the last offset in `text`, after `search_start`, at which a chunk may end.
    pub fn find_chunk_boundary(&self, text: &[u8], search_start: usize) -> Option<Boundary> {
        let text = &text[search_start..];
        let mut kind = ChunkEnd::SplitBoundary;
        let mut offset = self.find_split_boundary(text);
        if offset.is_none() && self.granularity == SplitGranularity::Lines && !self.has_records {
            kind = ChunkEnd::WithinLine;
            offset = (self.find_word_boundary)(text);
        }
        let offset = offset.filter(|&offset| offset > 0)?;
        Some(Boundary { offset: search_start + offset, kind })
    }
}
