//! A progress bar on stderr, for runs that take more than a second.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::input::{InputReport, measure_input_size};
use crate::runtime::cleanup::with_signals_blocked;

const INITIAL_DELAY: Duration = Duration::from_secs(1);
const REFRESH_INTERVAL: Duration = Duration::from_millis(100);

/// Shows how much of `paths` has been read, if stderr is a terminal. A pipe has no size;
/// `shows_pipe_rate` then shows the rate alone.
pub fn start_progress_bar(
    paths: &[PathBuf],
    report: &Arc<InputReport>,
    shows_pipe_rate: bool,
) -> ProgressBar {
    let progress_bar = ProgressBar::hidden();
    if io::stderr().is_terminal() {
        let shared_bar = progress_bar.clone();
        let paths = paths.to_vec();
        let report = report.clone();
        let update = move || update_until_finished(&shared_bar, &paths, &report, shows_pipe_rate);
        // If the thread cannot start, the job runs without a bar.
        _ = with_signals_blocked(|| thread::Builder::new().spawn(update));
    }
    progress_bar
}

fn update_until_finished(
    progress_bar: &ProgressBar,
    paths: &[PathBuf],
    report: &InputReport,
    shows_pipe_rate: bool,
) {
    thread::sleep(INITIAL_DELAY);
    let total_bytes = measure_input_size(paths).map(|size| size.byte_count);
    let template = match total_bytes {
        Some(_) => "{wide_bar} {bytes} of {total_bytes}, {bytes_per_sec}, {eta} left",
        None if shows_pipe_rate => "{bytes} read, {bytes_per_sec}",
        None => return,
    };
    progress_bar
        .set_style(ProgressStyle::with_template(template).expect("the template is a constant"));
    progress_bar.set_draw_target(ProgressDrawTarget::stderr());
    while !progress_bar.is_finished() {
        progress_bar.update(|state| {
            if let Some(total_bytes) = total_bytes {
                state.set_len(total_bytes * (1 + report.get_repeated_pass_count()));
            }
            state.set_pos(report.bytes_read.load(Relaxed));
        });
        thread::sleep(REFRESH_INTERVAL);
    }
}
