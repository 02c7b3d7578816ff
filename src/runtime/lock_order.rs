//! The global lock order. Debug builds assert it for each thread; release builds do nothing.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard};

/// A thread may block on a lock only if all the locks that it holds are listed before that one.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum LockRank {
    /// An input that workers read sequentially.
    Stream,
    /// The queue of input sources.
    SourceQueue,
    /// The semaphore for decoder memory.
    DecoderSemaphore,
    /// The lock for an oversized word, record or document.
    Oversize,
    /// The overflow lock of a hash table whose overflow is added to another hash table.
    UpstreamTableOverflow,
    /// The lock that stops all insertions while a hash table is drained.
    TableOverflow,
    /// One partition of a hash table.
    TablePartition,
    /// The sorted runs of an aggregator.
    SpillManager,
    /// A [`Sequencer`](super::sequencer::Sequencer), including the wait for earlier tasks.
    Sequencer,
    /// One of the files that a sorted run is striped across.
    SpillStripe,
    /// The file that receives the result.
    OutputFile,
}

thread_local! {
    static HELD_RANKS: RefCell<Vec<LockRank>> = const { RefCell::new(Vec::new()) };
}

/// Asserts that the current thread may block on a lock of `rank`.
#[inline]
#[track_caller]
pub fn assert_can_acquire(rank: LockRank) {
    if cfg!(debug_assertions) {
        let conflict =
            HELD_RANKS.with_borrow(|ranks| ranks.iter().copied().find(|&held| held >= rank));
        if let Some(held_rank) = conflict {
            panic!("lock order violation: acquiring {rank:?} while holding {held_rank:?}");
        }
    }
}

/// Records that the current thread holds a lock. Guards may be dropped in any order.
#[must_use]
pub struct RankGuard {
    #[cfg(debug_assertions)]
    rank: LockRank,
    not_send: PhantomData<*const ()>,
}

impl RankGuard {
    /// Checks the order. Call it before blocking on the lock, and drop the guard with the lock.
    #[inline]
    #[track_caller]
    pub fn new(rank: LockRank) -> Self {
        assert_can_acquire(rank);
        RankGuard::new_unchecked(rank)
    }

    /// Skips the check, for a lock that was acquired without blocking.
    #[inline]
    pub fn new_unchecked(rank: LockRank) -> Self {
        if cfg!(debug_assertions) {
            HELD_RANKS.with_borrow_mut(|ranks| ranks.push(rank));
        }
        RankGuard {
            #[cfg(debug_assertions)]
            rank,
            not_send: PhantomData,
        }
    }
}

impl Drop for RankGuard {
    #[inline]
    fn drop(&mut self) {
        #[cfg(debug_assertions)]
        HELD_RANKS.with_borrow_mut(|ranks| {
            if let Some(index) = ranks.iter().rposition(|&rank| rank == self.rank) {
                ranks.remove(index);
            }
        });
    }
}

/// A mutex with a rank in the lock order. Its methods panic if it is poisoned.
pub struct RankedMutex<T> {
    rank: LockRank,
    mutex: Mutex<T>,
}

pub struct RankedMutexGuard<'a, T> {
    guard: MutexGuard<'a, T>,
    _rank_guard: RankGuard,
}

impl<T> RankedMutex<T> {
    pub const fn new(rank: LockRank, value: T) -> Self {
        RankedMutex { rank, mutex: Mutex::new(value) }
    }

    #[track_caller]
    pub fn lock(&self) -> RankedMutexGuard<'_, T> {
        let rank_guard = RankGuard::new(self.rank);
        RankedMutexGuard { guard: self.mutex.lock().unwrap(), _rank_guard: rank_guard }
    }

    /// Returns `None` if the mutex is locked. It cannot deadlock, so any order is allowed.
    pub fn try_lock(&self) -> Option<RankedMutexGuard<'_, T>> {
        let guard = self.mutex.try_lock().ok()?;
        Some(RankedMutexGuard { guard, _rank_guard: RankGuard::new_unchecked(self.rank) })
    }

    pub fn get_mut(&mut self) -> &mut T {
        self.mutex.get_mut().unwrap()
    }
}

impl<T> Deref for RankedMutexGuard<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for RankedMutexGuard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use super::*;

    #[test]
    fn guards_can_be_released_in_any_order() {
        let stream = RankGuard::new(LockRank::Stream);
        let sequencer = RankGuard::new(LockRank::Sequencer);
        drop(stream);
        drop(sequencer);
        assert_can_acquire(LockRank::Stream);
    }

    #[test]
    #[should_panic = "acquiring Oversize while holding Sequencer"]
    fn blocking_on_a_lower_rank_panics() {
        let outer = RankedMutex::new(LockRank::Oversize, ());
        let _sequencer = RankGuard::new(LockRank::Sequencer);
        drop(outer.try_lock().unwrap());
        drop(outer.lock());
    }
}
