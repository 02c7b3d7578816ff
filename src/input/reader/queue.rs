//! Assigns sources to workers.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use anyhow::Result;
use rustix::process::{Resource, getrlimit};

use super::chunk::SplitGranularity;
use super::source::Source;
use crate::input::discover::{InputFile, InputFileIterator};
use crate::runtime::lock_order::{LockRank, RankGuard};

/// With fewer pending files than this, a worker discovers this many more. The other workers take
/// pending files while it lists directories.
const DISCOVERY_BATCH_SIZE: usize = 128;

pub struct SourceQueue {
    max_open_count: usize,
    /// Whether a second worker may join a source, if only to wait for its end.
    allows_sharing: bool,
    state: Mutex<QueueState>,
    discovery_progress: Condvar,
}

struct QueueState {
    discovery: Discovery,
    /// Discovered and not yet assigned, in input order.
    pending_files: VecDeque<Result<InputFile>>,
    next_file_index: usize,
    /// Each worker on a source holds one more reference to it.
    open_sources: Vec<Arc<Source>>,
}

enum Discovery {
    Idle(InputFileIterator),
    /// A worker has taken the iterator, and advances it without the queue's mutex.
    Running,
    Finished,
}

impl SourceQueue {
    pub fn new(files: InputFileIterator, in_order: bool, granularity: SplitGranularity) -> Self {
        // The other half of the file descriptors is for spill files.
        let descriptor_limit = getrlimit(Resource::Nofile).current;
        let max_descriptors = descriptor_limit.map_or(usize::MAX, |limit| limit as usize / 2);
        SourceQueue {
            max_open_count: if in_order { 1 } else { max_descriptors },
            allows_sharing: in_order || granularity != SplitGranularity::Files,
            state: Mutex::new(QueueState {
                discovery: Discovery::Idle(files),
                pending_files: VecDeque::new(),
                next_file_index: 0,
                open_sources: Vec::new(),
            }),
            discovery_progress: Condvar::new(),
        }
    }

    /// Returns a new source if possible, and otherwise the open one with the fewest workers.
    pub fn assign_source(&self) -> Result<Option<Arc<Source>>> {
        let _rank_guard = RankGuard::new(LockRank::SourceQueue);
        let mut state = self.wait_for_pending_files();
        state.open_sources.retain(|source| !source.is_exhausted());
        // A source that a pause left without a worker has priority, or such sources would accumulate.
        if state.open_sources.len() < self.max_open_count
            && state.open_sources.iter().all(|source| count_workers(source) > 0)
            && let Some(file) = state.pending_files.pop_front()
        {
            let source = Source::new(file?, state.next_file_index);
            state.next_file_index += 1;
            state.open_sources.push(Arc::new(source));
        }
        let least_busy = state.open_sources.iter().min_by_key(|source| count_workers(source));
        Ok(least_busy.filter(|source| self.allows_sharing || count_workers(source) == 0).cloned())
    }

    /// Locks the state once a file is pending or discovery has finished.
    fn wait_for_pending_files(&self) -> MutexGuard<'_, QueueState> {
        let mut state = self.state.lock().unwrap();
        loop {
            if state.pending_files.len() < DISCOVERY_BATCH_SIZE
                && let Some(files) = state.start_discovery()
            {
                drop(state);
                state = self.discover_batch(files);
            }
            if !state.pending_files.is_empty() || matches!(state.discovery, Discovery::Finished) {
                return state;
            }
            if matches!(state.discovery, Discovery::Running) {
                state = self.discovery_progress.wait(state).unwrap();
            }
        }
    }

    fn discover_batch(&self, mut files: InputFileIterator) -> MutexGuard<'_, QueueState> {
        let mut file_count = 0;
        for file in files.by_ref().take(DISCOVERY_BATCH_SIZE) {
            file_count += 1;
            let mut state = self.state.lock().unwrap();
            state.pending_files.push_back(file);
            // Workers wait only while no file is pending.
            if state.pending_files.len() == 1 {
                self.discovery_progress.notify_all();
            }
        }
        let mut state = self.state.lock().unwrap();
        let is_finished = file_count < DISCOVERY_BATCH_SIZE;
        state.discovery = if is_finished { Discovery::Finished } else { Discovery::Idle(files) };
        self.discovery_progress.notify_all();
        state
    }
}

impl QueueState {
    /// Takes the file iterator, unless it is exhausted or another worker has it.
    fn start_discovery(&mut self) -> Option<InputFileIterator> {
        match std::mem::replace(&mut self.discovery, Discovery::Running) {
            Discovery::Idle(files) => Some(files),
            previous => {
                self.discovery = previous;
                None
            }
        }
    }
}

fn count_workers(source: &Arc<Source>) -> usize {
    Arc::strong_count(source) - 1
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::thread;
    use std::time::Duration;

    use super::*;

    fn create_queue(paths: impl Iterator<Item = String> + Send + 'static) -> SourceQueue {
        let files = paths.map(|path| Ok(InputFile::new(path.into(), false)));
        SourceQueue::new(Box::new(files), false, SplitGranularity::Files)
    }

    #[test]
    fn no_file_is_opened_while_another_has_no_worker() {
        let queue = create_queue(["a", "b"].into_iter().map(String::from));
        drop(queue.assign_source());
        let first = queue.assign_source().unwrap().unwrap();
        assert_eq!(first.index, 0);
        assert_eq!(queue.state.lock().unwrap().open_sources.len(), 1);
        assert_eq!(queue.assign_source().unwrap().unwrap().index, 1);
    }

    #[test]
    fn every_file_is_assigned_in_order_across_batches() {
        let queue = create_queue((0..3 * DISCOVERY_BATCH_SIZE).map(|index| index.to_string()));
        for index in 0..3 * DISCOVERY_BATCH_SIZE {
            let source = queue.assign_source().unwrap().unwrap();
            assert_eq!(source.name, index.to_string());
            source.mark_exhausted();
        }
        assert!(queue.assign_source().unwrap().is_none());
    }

    #[test]
    fn a_slow_directory_listing_does_not_block_other_workers() {
        let (listing_started, wait_for_listing) = mpsc::channel();
        let (finish_listing, wait_for_finish) = mpsc::channel();
        let slow_listing = std::iter::once_with(move || {
            listing_started.send(()).unwrap();
            wait_for_finish.recv_timeout(Duration::from_secs(60)).unwrap()
        });
        let queue = create_queue(std::iter::once("a".to_owned()).chain(slow_listing));
        thread::scope(|scope| {
            let listing_worker = scope.spawn(|| queue.assign_source().unwrap().unwrap());
            wait_for_listing.recv().unwrap();
            let first = queue.assign_source().unwrap().unwrap();
            finish_listing.send("b".to_owned()).unwrap();
            assert_eq!(first.name, "a");
            assert_eq!(listing_worker.join().unwrap().name, "b");
        });
    }
}
