//! Worker threads, parallel loops and the oversize lock.

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;

use anyhow::{Context, Result};

use super::lock_order::{LockRank, RankedMutex, RankedMutexGuard};
use super::simd::inherit_level;

/// Calls `worker` once on each of `thread_count` new threads, and returns the results.
///
/// The first error is returned without joining the other threads, which may be blocked on a pipe
/// indefinitely. The caller is expected to exit.
pub fn run_workers<S: Send + Sync + 'static, R: Send + 'static>(
    thread_count: usize,
    shared_state: &Arc<S>,
    worker: fn(&S) -> Result<R>,
) -> Result<Vec<R>> {
    let (sender, receiver) = mpsc::channel();
    // No worker allocates until all have started: glibc aborts if a thread starts without memory.
    let start_barrier = Arc::new(Barrier::new(thread_count));
    let mut handles = Vec::new();
    for _ in 0..thread_count {
        let shared_state = shared_state.clone();
        let sender = sender.clone();
        let start_barrier = start_barrier.clone();
        let handle = thread::Builder::new().spawn(inherit_level(move || {
            start_barrier.wait();
            // The receiver is gone if another worker has failed.
            _ = sender.send(worker(&shared_state));
        }));
        handles
            .push(handle.with_context(|| {
                format!("cannot start {thread_count} threads; lower --threads")
            })?);
    }
    drop(sender);
    let results = (0..thread_count).map(|_| receiver.recv()?).collect::<Result<_>>()?;
    for handle in handles {
        _ = handle.join();
    }
    Ok(results)
}

/// Holds the oversize lock until its last clone is dropped.
pub type OversizeGuard = Rc<RankedMutexGuard<'static, ()>>;

thread_local! {
    static OVERSIZE_GUARD: RefCell<Weak<RankedMutexGuard<'static, ()>>> = const { RefCell::new(Weak::new()) };
}

/// Acquires the reentrant lock that lets one thread at a time hold an oversized buffer.
pub fn acquire_oversize_lock() -> OversizeGuard {
    static LOCK: RankedMutex<()> = RankedMutex::new(LockRank::Oversize, ());
    let guard = OVERSIZE_GUARD.with_borrow(Weak::upgrade).unwrap_or_else(|| Rc::new(LOCK.lock()));
    OVERSIZE_GUARD.set(Rc::downgrade(&guard));
    guard
}

/// Returns true if the current thread holds the oversize lock.
pub fn holds_oversize_lock() -> bool {
    OVERSIZE_GUARD.with_borrow(|guard| guard.strong_count() > 0)
}

/// An iterator that threads share. Each item goes to one thread, in order.
pub struct WorkQueue<I> {
    /// `None` after an error.
    items: Mutex<Option<I>>,
}

impl<I: Iterator> Iterator for &WorkQueue<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.items.lock().unwrap().as_mut()?.next()
    }
}

/// Calls `worker` on up to `max_threads` threads, the current one included. They take `items` from
/// one queue. An error discards the remaining items.
pub fn parallel_for_each<I: ExactSizeIterator + Send>(
    max_threads: usize,
    items: I,
    worker: impl Fn(&WorkQueue<I>) -> Result<()> + Sync,
) -> Result<()> {
    let thread_count = max_threads.min(items.len());
    let queue = WorkQueue { items: Mutex::new(Some(items)) };
    let run_worker = || {
        let result = worker(&queue);
        if result.is_err() {
            *queue.items.lock().unwrap() = None;
        }
        result
    };
    thread::scope(|scope| {
        let mut handles = Vec::new();
        for _ in 1..thread_count {
            // If a thread cannot start, the others process its items.
            match thread::Builder::new().spawn_scoped(scope, inherit_level(run_worker)) {
                Ok(handle) => handles.push(handle),
                Err(_) => break,
            }
        }
        let mut result = run_worker();
        for handle in handles {
            result = result.and(handle.join().unwrap());
        }
        result
    })
}
