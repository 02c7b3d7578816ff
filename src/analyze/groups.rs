//! `--group-by` and `--group-by-file`: each key becomes `group<TAB>word`.

use std::ops::Range;

use anyhow::Result;

use super::phrases::{KeyBatch, MAX_BATCH_BYTES};
use super::word_buffer::copy_word;
use crate::input::FieldEnd;
use crate::key::{MAX_WORD_BYTES, Span, word_too_long_error};

/// Most prefixes take one copy of this fixed width.
const PREFIX_COPY_WIDTH: usize = 32;

/// One worker's position in the groups of its chunk.
#[derive(Default)]
pub struct GroupPrefixer {
    /// The chunk's group keys, each with its TAB, and then padding.
    group_keys: Vec<u8>,
    current_key: Range<usize>,
    /// The first of the chunk's field ends that the last source was not past.
    field_index: usize,
    text: Vec<u8>,
    spans: Vec<Span>,
}

impl GroupPrefixer {
    /// `group_keys` has a key for each record with text, or one for a chunk with no field ends.
    pub fn start_chunk(&mut self, group_keys: &[u8]) {
        self.group_keys.clear();

        self.group_keys.extend_from_slice(group_keys);
        self.group_keys.extend_from_slice(&[b'\t'; PREFIX_COPY_WIDTH]);

        self.current_key = find_key(&self.group_keys, 0);
        self.field_index = 0;
    }

    /// Shrinks the buffers after oversized keys.
    pub fn end_chunk(&mut self) {
        for buffer in [&mut self.group_keys, &mut self.text] {
            buffer.truncate(2 * MAX_BATCH_BYTES);
            buffer.shrink_to(2 * MAX_BATCH_BYTES);
        }
    }

    /// Takes keys from the front of `remaining`, and returns them with their groups in front.
    #[inline(never)]
    pub fn next_batch<'a, 'b: 'a>(
        &'a mut self,
        remaining: &mut KeyBatch<'b>,
        field_ends: &[FieldEnd],
    ) -> Result<Option<KeyBatch<'a>>> {
        if remaining.spans.is_empty() {
            return Ok(None);
        }
        self.spans.resize(remaining.spans.len(), [0; 2]);
        let mut text_len = 0;
        let mut count = 0;
        while count < remaining.spans.len() && text_len as usize <= MAX_BATCH_BYTES {
            let field_end = self.advance_to(remaining.sources[count][0], field_ends);
            let prefix = &self.group_keys[self.current_key.start..];
            let prefix_len = self.current_key.len();
            let keys = remaining.spans[count..].iter().zip(&remaining.sources[count..]);
            for ((&[start, end], &[source_start, _]), span) in keys.zip(&mut self.spans[count..]) {
                if source_start > field_end || text_len as usize > MAX_BATCH_BYTES {
                    break;
                }
                // The word overwrites the space that is put after the prefix.
                let word_start = copy_word(prefix, prefix_len, &mut self.text, text_len) - 1;
                let word = &remaining.text[start as usize..];
                let key_end =
                    copy_word(word, (end - start) as usize, &mut self.text, word_start) - 1;
                *span = [text_len, key_end];
                text_len = key_end;
                count += 1;
            }
        }
        let [last_start, last_end] = self.spans[count - 1];
        if (last_end - last_start) as usize > MAX_WORD_BYTES {
            return Err(word_too_long_error());
        }
        let (sources, remaining_sources) = remaining.sources.split_at(count);
        remaining.spans = &remaining.spans[count..];
        remaining.sources = remaining_sources;
        Ok(Some(KeyBatch { text: &self.text, spans: &self.spans[..count], sources }))
    }

    /// Moves to the group of the chunk's byte at `offset`. Returns where that byte's field ends.
    fn advance_to(&mut self, offset: u32, field_ends: &[FieldEnd]) -> u32 {
        while let Some(field_end) = field_ends.get(self.field_index) {
            if field_end.offset >= offset {
                return field_end.offset;
            }
            if field_end.ends_record {
                self.current_key = find_key(&self.group_keys, self.current_key.end);
            }
            self.field_index += 1;
        }
        u32::MAX
    }
}

fn find_key(group_keys: &[u8], start: usize) -> Range<usize> {
    let len = memchr::memchr(b'\t', &group_keys[start..]).map_or(0, |tab| tab + 1);
    start..start + len
}

/// Finds where the group changes, for phrases that may otherwise span records.
#[derive(Default)]
pub struct GroupBoundaries {
    last_key: Vec<u8>,
    /// The ends of the records in the chunk that are followed by another group.
    pub record_ends: Vec<FieldEnd>,
}

impl GroupBoundaries {
    /// Fills `record_ends`. Returns whether the chunk starts with another group than the last one ended with.
    pub fn start_chunk(&mut self, group_keys: &[u8], field_ends: &[FieldEnd]) -> bool {
        self.record_ends.clear();
        let mut keys = group_keys.split_inclusive(|&byte| byte == b'\t');
        let Some(mut key) = keys.next() else {
            return false;
        };
        let starts_new_group = key != self.last_key;
        let record_ends = field_ends.iter().filter(|field_end| field_end.ends_record);
        for (&record_end, next_key) in record_ends.zip(keys) {
            if next_key != key {
                self.record_ends.push(record_end);
            }
            key = next_key;
        }
        self.last_key = key.to_vec();
        starts_new_group
    }

    /// To be called if the worker's next chunk does not follow this one.
    pub fn forget_last_key(&mut self) {
        self.last_key = Vec::new();
    }
}
