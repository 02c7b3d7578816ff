//! A forward-only cursor over the values of one column chunk.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use parquet::basic::Encoding;
use parquet::column::page::Page;
use parquet::schema::types::ColumnDescPtr;

use super::column_chunk::{PageRows, PageTable};
use super::levels::extract_repetition_levels;
use super::value_decoder::ValueDecoder;
use crate::input::snapshot::SnapshotFile;

const TOO_FEW_ROWS: &str = "a column chunk has fewer rows than its row group";
const INCONSISTENT_LEVELS: &str = "the repetition levels of the columns are inconsistent";

/// A decompressed data page.
struct LoadedPage {
    page: Page,
    /// Empty for a non-repeated column.
    repetition_levels: Vec<u8>,
}

pub struct ColumnCursor {
    file: Arc<SnapshotFile>,
    column: ColumnDescPtr,
    table: Arc<PageTable>,
    decoder: ValueDecoder,
    has_dictionary: bool,
    /// The index of the page after the current one.
    next_page_index: usize,
    /// The indexes within the current page of the values that have not been read.
    unread_values: Range<usize>,
    /// The levels of the current page. Empty for a non-repeated column, whose levels are all 0.
    repetition_levels: Vec<u8>,
    /// Pages that were decompressed to count their rows, by page index.
    prefetched_pages: BTreeMap<usize, LoadedPage>,
    /// The index of the first page that a seek has not passed.
    seek_page_index: usize,
    /// The number of rows that start before that page.
    seek_row_count: usize,
}

impl ColumnCursor {
    pub fn new(file: Arc<SnapshotFile>, column: ColumnDescPtr, table: Arc<PageTable>) -> Self {
        ColumnCursor {
            decoder: ValueDecoder::new(&column),
            file,
            column,
            table,
            has_dictionary: false,
            next_page_index: 0,
            unread_values: 0..0,
            repetition_levels: Vec::new(),
            prefetched_pages: BTreeMap::new(),
            seek_page_index: 0,
            seek_row_count: 0,
        }
    }

    /// Returns the indexes of the rows that start in `pages`, which must not precede the last seek.
    pub fn get_row_range(&mut self, pages: Range<usize>) -> Result<Range<usize>> {
        self.prefetched_pages.retain(|&page_index, _| page_index >= pages.start);
        // These pages come first: meanwhile, other workers count the earlier pages of their splits.
        let mut row_count = 0;
        for page_index in pages.clone() {
            row_count += self.get_page_rows(page_index)?.row_count;
        }
        while self.seek_page_index < pages.start {
            self.pass_page()?;
        }
        Ok(self.seek_row_count..self.seek_row_count + row_count)
    }

    /// Moves forward to the first value of the row `row_index`.
    pub fn seek_to_row(&mut self, row_index: usize) -> Result<()> {
        while self.seek_row_count + self.get_page_rows(self.seek_page_index)?.row_count <= row_index
        {
            self.pass_page()?;
        }
        ensure!(self.next_page_index <= self.seek_page_index + 1, INCONSISTENT_LEVELS);
        if self.next_page_index <= self.seek_page_index {
            self.start_page(self.seek_page_index)?;
        }
        let row_in_page = row_index - self.seek_row_count;
        let value_index = if self.is_repeated() {
            memchr::memchr_iter(0, &self.repetition_levels)
                .nth(row_in_page)
                .context(TOO_FEW_ROWS)?
        } else {
            row_in_page
        };
        let skipped_count =
            value_index.checked_sub(self.unread_values.start).context(INCONSISTENT_LEVELS)?;
        self.unread_values.start = value_index;
        self.decoder.skip_values(skipped_count)
    }

    /// Returns the next value, or `None` if it is null. Its level must be `expected_level`.
    #[inline]
    pub fn read_value(&mut self, expected_level: u8) -> Result<Option<&[u8]>> {
        if self.unread_values.is_empty() {
            self.start_page(self.next_page_index)?;
        }
        let level = self.repetition_levels.get(self.unread_values.start).copied().unwrap_or(0);
        ensure!(level == expected_level, INCONSISTENT_LEVELS);
        self.unread_values.start += 1;
        self.decoder.read_value()
    }

    /// Returns the repetition level of the next value, or 0 at the end of the chunk.
    #[inline]
    pub fn peek_repetition_level(&mut self) -> Result<u8> {
        match self.repetition_levels.get(self.unread_values.start) {
            Some(&level) => Ok(level),
            None if self.is_exhausted() => Ok(0),
            None => Ok(self.get_page_rows(self.next_page_index)?.first_level),
        }
    }

    /// Checks that the last row has been read completely.
    pub fn check_row_end(&mut self, is_end_of_row_group: bool) -> Result<()> {
        ensure!(!self.is_repeated() || self.peek_repetition_level()? == 0, INCONSISTENT_LEVELS);
        ensure!(
            self.is_exhausted() || !is_end_of_row_group,
            "a column chunk has more rows than its row group"
        );
        Ok(())
    }

    fn is_repeated(&self) -> bool {
        self.column.max_rep_level() > 0
    }

    fn is_exhausted(&self) -> bool {
        self.unread_values.is_empty() && self.next_page_index == self.table.data_pages.len()
    }

    fn pass_page(&mut self) -> Result<()> {
        self.seek_row_count += self.get_page_rows(self.seek_page_index)?.row_count;
        self.prefetched_pages.remove(&self.seek_page_index);
        self.seek_page_index += 1;
        Ok(())
    }

    /// Prefetches the page if no worker has counted its rows.
    fn get_page_rows(&mut self, page_index: usize) -> Result<PageRows> {
        let entry = self.table.data_pages.get(page_index).context(TOO_FEW_ROWS)?;
        if !self.is_repeated() {
            return Ok(PageRows { row_count: entry.location.header.value_count, first_level: 0 });
        }
        let mut shared_rows = entry.rows.lock().unwrap();
        if let Some(rows) = *shared_rows {
            return Ok(rows);
        }
        let page = self.load_page(page_index)?;
        let rows = PageRows {
            row_count: memchr::memchr_iter(0, &page.repetition_levels).count(),
            first_level: page.repetition_levels[0],
        };
        ensure!(page_index > 0 || rows.first_level == 0, INCONSISTENT_LEVELS);
        *shared_rows = Some(rows);
        self.prefetched_pages.insert(page_index, page);
        Ok(rows)
    }

    fn load_page(&self, page_index: usize) -> Result<LoadedPage> {
        let entry = self.table.data_pages.get(page_index).context(TOO_FEW_ROWS)?;
        let mut page = self.table.load_page(&self.file, &self.column, &entry.location)?;
        let repetition_levels = match u8::try_from(self.column.max_rep_level())? {
            0 => Vec::new(),
            max_level => extract_repetition_levels(&mut page, max_level)?,
        };
        Ok(LoadedPage { page, repetition_levels })
    }

    #[inline(never)]
    fn start_page(&mut self, page_index: usize) -> Result<()> {
        self.decoder.finish_page()?;
        if self.is_repeated() {
            // Shares the row count with the other workers.
            self.get_page_rows(page_index)?;
        }
        let LoadedPage { page, repetition_levels } = match self.prefetched_pages.remove(&page_index)
        {
            Some(page) => page,
            None => self.load_page(page_index)?,
        };
        if matches!(page.encoding(), Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY)
            && !self.has_dictionary
        {
            let location = self.table.dictionary.as_ref().context("a dictionary is missing")?;
            self.decoder.set_dictionary(self.table.load_page(
                &self.file,
                &self.column,
                location,
            )?)?;
            self.has_dictionary = true;
        }
        self.next_page_index = page_index + 1;
        self.unread_values = 0..page.num_values() as usize;
        self.repetition_levels = repetition_levels;
        self.decoder.start_page(page)
    }
}
