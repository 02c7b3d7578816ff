//! Streaming's reporter protocol: counters and status lines on stderr.

use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::properties;
use crate::input::Warning;
use crate::runtime::cleanup::with_signals_blocked;

/// Hadoop's default for `mapreduce.task.timeout`.
const DEFAULT_TIMEOUT_MILLIS: u64 = 600_000;
const MIN_HEARTBEAT_INTERVAL: Duration = Duration::from_millis(50);
/// The process clock and the thread clock are read at different instants.
const CPU_CLOCK_TOLERANCE: Duration = Duration::from_millis(1);

/// Hadoop's counters are signed 64-bit integers, so `amount` saturates at `i64::MAX`.
pub fn increment_counter(counter_name: &str, amount: u128) {
    write_report(&format!("counter:WordCount,{counter_name},{}", amount.min(i64::MAX as u128)));
}

/// Counter names are part of the released interface.
pub fn get_counter_name(warning: Warning) -> &'static str {
    match warning {
        Warning::InvalidBytes => "Map tasks with bytes that are not UTF-8 text (see --encoding)",
        Warning::UnicodeSpace => "Map tasks with Unicode spaces inside words (see --words)",
        Warning::AlreadyUtf8 => "Map tasks whose input looks like UTF-8 despite --encoding",
        Warning::JsonAsText => "Map tasks that counted JSON Lines as text (see --json-field)",
        Warning::ResultAsText => "Map tasks that counted a result as text (see wc-reduce)",
        Warning::MissingField => "Map tasks with records whose --json-field is missing or null",
        Warning::NotText => "Tasks that skipped files with no text",
        Warning::UnderscorePrefix => "Tasks that skipped names that start with _",
        Warning::DuplicateLink => "Tasks that skipped a second name for a file",
        Warning::MissingSuccessMarker => "Tasks that read part files with no _SUCCESS",
        Warning::MissingFinalNewline => "Tasks whose last record had no newline",
    }
}

/// Starts a thread that reports status ten times per `mapreduce.task.timeout`.
pub fn start_heartbeat() -> io::Result<()> {
    let timeout_millis = properties::get_u64("mapreduce.task.timeout")
        .filter(|&millis| millis > 0)
        .unwrap_or(DEFAULT_TIMEOUT_MILLIS);
    let interval = Duration::from_millis(timeout_millis / 10).max(MIN_HEARTBEAT_INTERVAL);
    with_signals_blocked(|| thread::Builder::new().spawn(move || run_heartbeat(interval)))?;
    Ok(())
}

/// Reports only after an `interval` in which other threads used the CPU. A process that is
/// blocked on input therefore times out, and Hadoop retries its task.
fn run_heartbeat(interval: Duration) {
    let mut reported_cpu_time = Duration::ZERO;
    for interval_count in 1..u32::MAX {
        thread::sleep(interval);
        let cpu_time = measure_cpu_time_of_other_threads();
        if cpu_time > reported_cpu_time + CPU_CLOCK_TOLERANCE {
            let elapsed_seconds = (interval * interval_count).as_secs();
            write_report(&format!("status:counting words for {elapsed_seconds} s"));
            reported_cpu_time = cpu_time;
        }
    }
}

fn measure_cpu_time_of_other_threads() -> Duration {
    let read_clock = |clock| Duration::try_from(clock_gettime(clock)).unwrap_or_default();
    read_clock(ClockId::ProcessCPUTime).saturating_sub(read_clock(ClockId::ThreadCPUTime))
}

fn write_report(report: &str) {
    let prefix =
        properties::get_string("stream.stderr.reporter.prefix").unwrap_or("reporter:".into());
    io::stderr().write_all(format!("{prefix}{report}\n").as_bytes()).ok();
}
