//! Documents: the scope of a phrase, and the unit in which `--once-per` counts a word once.

use fearless_simd::{dispatch, prelude::*, u8x64};

use super::scan::pad_block;

use crate::input::{Chunk, FieldEnd, SplitGranularity};
use crate::key::Span;

/// The limit on the words of an n-gram.
pub const MAX_PHRASE_WORDS: usize = 100;

/// Each contains those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Eq, Ord, clap::ValueEnum)]
pub enum DocumentUnit {
    #[default]
    Line,
    Record,
    File,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct DocumentSpec {
    /// `--within`.
    pub within: DocumentUnit,
    /// `--once-per`.
    pub once_per: Option<DocumentUnit>,
}

impl DocumentSpec {
    /// The unit that a phrase stays in, if phrases can have several words.
    pub fn get_phrase_scope(self, max_phrase_words: usize) -> Option<DocumentUnit> {
        if max_phrase_words == 1 {
            return None;
        }
        Some(self.within.min(self.once_per.unwrap_or(DocumentUnit::File)))
    }

    /// Whether the result depends on where files start and end.
    pub fn needs_whole_files(self, max_phrase_words: usize) -> bool {
        self.get_phrase_scope(max_phrase_words).max(self.once_per) == Some(DocumentUnit::File)
    }

    pub fn get_split_granularity(
        self,
        max_phrase_words: usize,
        has_records: bool,
    ) -> SplitGranularity {
        match self.get_phrase_scope(max_phrase_words).max(self.once_per) {
            Some(DocumentUnit::File) if has_records || self.once_per.is_some() => {
                SplitGranularity::Files
            }
            Some(DocumentUnit::File) => SplitGranularity::Sequence,
            Some(DocumentUnit::Line) => SplitGranularity::Lines,
            Some(DocumentUnit::Record) | None => SplitGranularity::Words,
        }
    }
}

/// What ends a document, besides a gap between two chunks of a worker.
#[derive(Clone, Copy, PartialEq)]
pub enum DocumentBoundary {
    None,
    LineEnd,
    FieldEnd,
    RecordEnd,
}

impl From<DocumentUnit> for DocumentBoundary {
    fn from(unit: DocumentUnit) -> Self {
        match unit {
            DocumentUnit::Line => DocumentBoundary::LineEnd,
            DocumentUnit::Record => DocumentBoundary::RecordEnd,
            DocumentUnit::File => DocumentBoundary::None,
        }
    }
}

/// Gives one worker's tokens ids that increase at each boundary.
pub struct DocumentIdAssigner {
    boundary: DocumentBoundary,
    current_id: u32,
    /// How far the chunk has been searched: an offset in its text, or an index in its field ends.
    position: usize,
}

impl DocumentIdAssigner {
    pub fn new(boundary: DocumentBoundary) -> Self {
        DocumentIdAssigner { boundary, current_id: 0, position: 0 }
    }

    pub fn current_id(&self) -> u32 {
        self.current_id
    }

    pub fn start_document(&mut self) {
        self.current_id = self.current_id.wrapping_add(1);
    }

    /// Writes an id for each of the chunk's next `tokens`. A token may be repeated or skipped.
    #[inline(never)]
    pub fn assign(
        &mut self,
        text: &[u8],
        field_ends: &[FieldEnd],
        tokens: &[Span],
        ids: &mut [u32],
    ) {
        let mut current_id = self.current_id;
        let mut position = self.position;
        match self.boundary {
            DocumentBoundary::None => ids.fill(current_id),
            DocumentBoundary::LineEnd => {
                let mut assigned_count = 0;
                while let Some(&[start, _]) = tokens.get(assigned_count) {
                    current_id = current_id.wrapping_add(
                        find_line_end(&text[position..start as usize]).is_some().into(),
                    );
                    assigned_count += assign_line_ids(
                        text,
                        &tokens[assigned_count..],
                        current_id,
                        &mut ids[assigned_count..],
                    );
                    current_id = ids[assigned_count - 1];
                    position = tokens[assigned_count - 1][0] as usize;
                }
            }
            DocumentBoundary::FieldEnd | DocumentBoundary::RecordEnd => {
                for (&[start, _], id) in tokens.iter().zip(ids) {
                    while let Some(field_end) =
                        field_ends.get(position).filter(|end| end.offset < start)
                    {
                        current_id = current_id.wrapping_add(self.is_boundary(field_end).into());
                        position += 1;
                    }
                    *id = current_id;
                }
            }
        }
        self.current_id = current_id;
        self.position = position;
    }

    /// Returns whether the last token's document has ended. `is_continued` is true if the
    /// worker's next chunk follows this one in the input.
    pub fn end_chunk(&mut self, text: &[u8], field_ends: &[FieldEnd], is_continued: bool) -> bool {
        let position = std::mem::take(&mut self.position);
        let has_ended = match self.boundary {
            _ if !is_continued => true,
            DocumentBoundary::None => false,
            DocumentBoundary::LineEnd => find_line_end(&text[position..]).is_some(),
            _ => field_ends[position..].iter().any(|field_end| self.is_boundary(field_end)),
        };
        if has_ended {
            self.start_document();
        }
        has_ended
    }

    fn is_boundary(&self, field_end: &FieldEnd) -> bool {
        field_end.ends_record || self.boundary == DocumentBoundary::FieldEnd
    }
}

/// Gives ids to the tokens that start near the first one, which gets `first_id`. Returns their number.
///
/// An id is the number of LFs and CRs before the token, from a bitmap of them and its prefix sums.
fn assign_line_ids(text: &[u8], tokens: &[Span], first_id: u32, ids: &mut [u32]) -> usize {
    const MAX_BLOCKS: usize = 128;
    let first_start = tokens[0][0];
    let token_count =
        tokens.partition_point(|&[start, _]| ((start - first_start) as usize) < 64 * MAX_BLOCKS);
    let block_count = (tokens[token_count - 1][0] - first_start) as usize / 64 + 1;
    dispatch!(crate::runtime::simd::level(), simd => {
        let mut line_ends = [0u64; MAX_BLOCKS];
        let mut block_ids = [0u32; MAX_BLOCKS];
        let mut next_id = first_id;
        for block_index in 0..block_count.min(MAX_BLOCKS) {
            let rest = &text[first_start as usize + 64 * block_index..];
            let bytes = match rest.first_chunk() {
                Some(block) => u8x64::load_array_ref(simd, block),
                None => u8x64::load_array(simd, pad_block(rest)),
            };
            line_ends[block_index] = (bytes.simd_eq(b'\n') | bytes.simd_eq(b'\r')).to_bitmask();
            block_ids[block_index] = next_id;
            next_id = next_id.wrapping_add(line_ends[block_index].count_ones());
        }
        for (&[start, _], id) in tokens[..token_count].iter().zip(ids) {
            let offset = (start - first_start) as usize;
            let block_index = offset / 64 % MAX_BLOCKS;
            let earlier_line_ends = line_ends[block_index] & ((1 << (offset % 64)) - 1);
            *id = block_ids[block_index].wrapping_add(earlier_line_ends.count_ones());
        }
    });
    token_count
}

fn find_line_end(text: &[u8]) -> Option<usize> {
    memchr::memchr2(b'\n', b'\r', text)
}

/// Counts the documents of `--once-per` in one worker's chunks.
#[derive(Default)]
pub struct DocumentCounter {
    pub document_count: u64,
    /// The last byte of the previous chunk, if the next one follows it in the input.
    last_byte: Option<u8>,
}

impl DocumentCounter {
    pub fn add_chunk(&mut self, unit: DocumentUnit, chunk: &Chunk) {
        self.document_count += match unit {
            DocumentUnit::File => chunk.is_last.into(),
            DocumentUnit::Record => chunk.record_count,
            DocumentUnit::Line => self.count_lines(chunk.text, chunk.continues_in_next_chunk),
        };
    }

    fn count_lines(&mut self, text: &[u8], is_continued: bool) -> u64 {
        let previous_last_byte = self.last_byte;
        let get_byte_before = |offset: usize| text[..offset].last().copied().or(previous_last_byte);
        // The LF of a CRLF ends no second line.
        let line_end_count = memchr::memchr2_iter(b'\n', b'\r', text)
            .filter(|&offset| text[offset] == b'\r' || get_byte_before(offset) != Some(b'\r'))
            .count();
        let last_byte = get_byte_before(text.len());
        self.last_byte = last_byte.filter(|_| is_continued);
        let has_unterminated_line =
            !is_continued && !matches!(last_byte, None | Some(b'\n' | b'\r'));
        line_end_count as u64 + u64::from(has_unterminated_line)
    }
}
