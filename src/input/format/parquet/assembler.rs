//! Record assembly: interleaves the values of the leaf columns in the order that JSON has them.
//!
//! Each leaf column has at least one value for each instance of its ancestors, and that value is
//! null if an ancestor is null or empty. So the repetition levels determine the traversal.

use std::ops::Range;

use anyhow::Result;

use super::batch_buffer::BatchBuffer;
use super::cursor::ColumnCursor;
use super::projection::{PlanNode, RepeatedNode};

/// The element index of a map entry whose key no pointer names.
const UNSELECTED_KEY: usize = usize::MAX;

#[derive(Default)]
pub struct RecordAssembler {
    /// One for each of `Projection::columns`.
    pub cursors: Vec<ColumnCursor>,
    /// The index of the current element of each enclosing list or map, outermost first. For a map,
    /// it is the index of the entry's key in `RepeatedNode::selected_keys`.
    element_path: Vec<usize>,
}

/// The strings that a map entry has added to the batch.
struct MapEntryFields {
    key_index: usize,
    fields: Range<usize>,
}

impl RecordAssembler {
    /// Reads one row from the cursors and appends it to `batch`.
    #[inline]
    pub fn read_record(&mut self, plan: &[PlanNode], batch: &mut BatchBuffer) -> Result<()> {
        self.read_nodes(plan, 0, batch)?;
        batch.finish_record()
    }

    /// `level` is the repetition level of the first value of each leaf column under `nodes`.
    #[inline(always)]
    fn read_nodes(&mut self, nodes: &[PlanNode], level: u8, batch: &mut BatchBuffer) -> Result<()> {
        for node in nodes {
            match node {
                PlanNode::Leaf(leaf) => {
                    let value = self.cursors[leaf.cursor_index].read_value(level)?;
                    let mut is_text = false;
                    for pattern in &leaf.text_patterns {
                        is_text |= pattern.match_path(&self.element_path);
                    }
                    if is_text && let Some(value) = value {
                        batch.append_field(value)?;
                    }
                    if let Some(pattern) = &leaf.group_pattern
                        && pattern.match_path(&self.element_path)
                    {
                        batch.set_group(value.unwrap_or_default())?;
                    }
                }
                PlanNode::Repeated(repeated) => self.read_elements(repeated, level, batch)?,
            }
        }
        Ok(())
    }

    /// Reads all the elements of one list, or the entries of one map.
    fn read_elements(
        &mut self,
        node: &RepeatedNode,
        mut level: u8,
        batch: &mut BatchBuffer,
    ) -> Result<()> {
        let depth = self.element_path.len();
        self.element_path.push(0);
        let mut map_entries = Vec::new();
        loop {
            if node.selected_keys.is_empty() {
                self.read_nodes(&node.children, level, batch)?;
                self.element_path[depth] += 1;
            } else {
                self.read_map_entry(node, level, &mut map_entries, batch)?;
            }
            level = self.cursors[node.first_cursor_index].peek_repetition_level()?;
            if usize::from(level) != depth + 1 {
                break;
            }
        }
        self.element_path.pop();
        Ok(())
    }

    fn read_map_entry(
        &mut self,
        node: &RepeatedNode,
        level: u8,
        earlier_entries: &mut Vec<MapEntryFields>,
        batch: &mut BatchBuffer,
    ) -> Result<()> {
        let key = self.cursors[node.first_cursor_index].read_value(level)?;
        let key_index = node
            .selected_keys
            .iter()
            .position(|selected| key == Some(selected.as_bytes()))
            .unwrap_or(UNSELECTED_KEY);
        // The last of the entries with the same key applies, in Parquet as in JSON.
        if let Some(index) = earlier_entries.iter().position(|entry| entry.key_index == key_index) {
            let removed = earlier_entries.remove(index).fields;
            for entry in &mut earlier_entries[index..] {
                entry.fields = entry.fields.start - removed.len()..entry.fields.end - removed.len();
            }
            batch.remove_fields(removed);
        }
        let depth = self.element_path.len() - 1;
        self.element_path[depth] = key_index;
        let first_field = batch.get_field_count();
        self.read_nodes(&node.children, level, batch)?;
        if key_index != UNSELECTED_KEY {
            let fields = first_field..batch.get_field_count();
            earlier_entries.push(MapEntryFields { key_index, fields });
        }
        Ok(())
    }
}
