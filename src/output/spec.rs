//! The specification of a result. A new output format is a variant of [`Format`].

use super::{chart, csv};
use crate::record::{self, Record};
use crate::sort::Order;
use crate::sort::top_k::MAX_HEAP_LEN;

/// The rows of a result, their order and their format.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ResultSpec {
    /// Rows with a lower count are omitted.
    pub min_count: u64,
    /// The number of rows to keep in each group, by descending count. `u64::MAX` keeps all of them.
    /// With `None`, rows are in byte order.
    pub top: Option<u64>,
    pub format: Format,
    /// Whether each key is `group<TAB>word`. An ungrouped result is one group.
    pub is_grouped: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Format {
    /// Tab-separated lines in a stored format.
    #[default]
    Records,
    Csv,
    /// A bar chart for a terminal with this many `columns`.
    Chart {
        columns: usize,
    },
}

impl ResultSpec {
    pub(crate) fn get_order(self) -> Order {
        match self.top {
            None => Order::Word,
            Some(_) if self.is_grouped => Order::GroupThenCount,
            Some(_) => Order::Count,
        }
    }

    /// Returns k if this selects a top k that is small enough for a heap on each thread.
    pub(crate) fn get_heap_len(self) -> Option<usize> {
        self.top.filter(|&top| top <= MAX_HEAP_LEN).map(|top| top as usize)
    }

    /// Appends the row of `record` to `buffer`.
    #[inline(always)]
    pub(super) fn append_row(self, buffer: &mut Vec<u8>, record: Record) {
        match self.format {
            Format::Records => record::append_line(buffer, record),
            Format::Csv => csv::append_row(buffer, record, self.is_grouped),
            Format::Chart { columns } => {
                chart::append_row(buffer, record, self.is_grouped, columns)
            }
        }
    }
}
