//! Writes a complete result: the header of its format, and its rows.

use std::io::Write;

use anyhow::Result;

use super::chart::ChartWriter;
use super::ordered_writer::OrderedWriter;
use super::{Format, ResultSpec, csv};
use crate::memory::MemoryPlan;
use crate::sort::RangePartitions;

/// Writes the rows that `spec` selects from `partitions`, which must be in its order.
/// Returns the number of records that were read, selected or not.
pub fn write_records(
    partitions: &impl RangePartitions,
    spec: ResultSpec,
    memory_plan: &MemoryPlan,
    output: &mut (dyn Write + Send),
) -> Result<u64> {
    let writer = OrderedWriter { spec, memory_plan };
    let is_grouped = spec.is_grouped;
    match spec.format {
        Format::Records => writer.write(partitions, output),
        Format::Csv => {
            output.write_all(csv::get_header(is_grouped).as_bytes())?;
            writer.write(partitions, output)
        }
        Format::Chart { columns } => {
            let mut chart_writer = ChartWriter::new(output, is_grouped, columns);
            let record_count = writer.write(partitions, &mut chart_writer)?;
            chart_writer.finish()?;
            Ok(record_count)
        }
    }
}
