//! The flags that select, order and format the result.

use clap::{Args, value_parser};

use crate::output::{Format, ResultSpec};

const DEFAULT_CHART_ROWS: u64 = 20;
const DEFAULT_TERMINAL_COLUMNS: usize = 80;

#[derive(Args, Default)]
#[command(next_help_heading = "Results")]
pub struct ResultFlags {
    /// Sort by descending count, with ties in byte order
    #[arg(long)]
    by_count: bool,
    /// Write only the N most frequent words, or those of each group
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..))]
    top: Option<u64>,
    /// Drop words with a count below N
    #[arg(long, value_name = "N")]
    min_count: Option<u64>,
    /// Draw a bar chart of the top 20, or of --top N
    #[arg(long)]
    chart: bool,
    /// Write CSV for a spreadsheet, with a BOM and a header
    #[arg(long, conflicts_with = "chart")]
    csv: bool,
}

impl ResultFlags {
    pub(super) fn to_result_spec(&self, is_grouped: bool) -> ResultSpec {
        let top = match self.top {
            None if self.chart => Some(DEFAULT_CHART_ROWS),
            None if self.by_count => Some(u64::MAX),
            top => top,
        };
        let format = if self.chart {
            let terminal_size = console::Term::stdout().size_checked();
            Format::Chart {
                columns: terminal_size
                    .map_or(DEFAULT_TERMINAL_COLUMNS, |(_, columns)| columns.into()),
            }
        } else if self.csv {
            Format::Csv
        } else {
            Format::Records
        };
        ResultSpec { min_count: self.min_count.unwrap_or(0), top, format, is_grouped }
    }
}
