//! The stream lock. Its guard has no lifetime, so a reader can keep it from one chunk to the next.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Condvar, Mutex};

use crate::runtime::lock_order::{LockRank, RankGuard};

pub struct OwnedLock<T> {
    /// `None` while a guard has the value.
    value: Mutex<Option<T>>,
    released: Condvar,
}

pub struct OwnedGuard<T> {
    lock: Arc<OwnedLock<T>>,
    /// `None` only during `drop`.
    value: Option<T>,
    _rank_guard: RankGuard,
}

impl<T> OwnedLock<T> {
    pub fn new(value: T) -> Arc<Self> {
        Arc::new(OwnedLock { value: Mutex::new(Some(value)), released: Condvar::new() })
    }

    pub fn lock(self: &Arc<Self>) -> OwnedGuard<T> {
        let rank_guard = RankGuard::new(LockRank::Stream);
        let slot = self.value.lock().unwrap();
        let value = self.released.wait_while(slot, |value| value.is_none()).unwrap().take();
        OwnedGuard { lock: self.clone(), value, _rank_guard: rank_guard }
    }
}

impl<T> Deref for OwnedGuard<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("a live guard has the value")
    }
}

impl<T> DerefMut for OwnedGuard<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("a live guard has the value")
    }
}

impl<T> Drop for OwnedGuard<T> {
    fn drop(&mut self) {
        *self.lock.value.lock().unwrap() = self.value.take();
        self.lock.released.notify_one();
    }
}
