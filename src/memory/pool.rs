//! Memory accounting: pools with a limit, and the reservations that draw on them.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const MIB: usize = 1 << 20;

/// A number of bytes that reservations share.
pub struct MemoryPool {
    limit: usize,
    reserved: AtomicUsize,
    peak_reserved: AtomicUsize,
    /// A reservation in this pool also counts in the parent.
    parent: Option<Arc<MemoryPool>>,
}

impl MemoryPool {
    pub(super) fn new(limit: usize, parent: Option<Arc<MemoryPool>>) -> Arc<MemoryPool> {
        Arc::new(MemoryPool { limit, reserved: 0.into(), peak_reserved: 0.into(), parent })
    }

    /// Returns an empty reservation. Errors name it by `consumer`, such as `--stop-words`.
    pub fn create_reservation(self: &Arc<Self>, consumer: &'static str) -> MemoryReservation {
        MemoryReservation { pool: self.clone(), consumer, size: 0 }
    }

    pub fn limit(&self) -> usize {
        self.limit
    }

    pub fn peak_reserved_bytes(&self) -> usize {
        self.peak_reserved.load(Relaxed)
    }

    /// The bytes by which a reservation could grow now.
    pub fn available_bytes(&self) -> usize {
        let available = self.limit.saturating_sub(self.reserved.load(Relaxed));
        self.parent.as_ref().map_or(available, |parent| available.min(parent.available_bytes()))
    }

    /// Adds `bytes` here and in the parent. With `is_checked`, adds nothing and returns false if
    /// that would exceed a limit.
    fn add(&self, bytes: usize, is_checked: bool) -> bool {
        let add = |reserved: usize| {
            reserved.checked_add(bytes).filter(|&total| !is_checked || total <= self.limit)
        };
        let Ok(previous) = self.reserved.try_update(Relaxed, Relaxed, add) else {
            return false;
        };
        if self.parent.as_ref().is_some_and(|parent| !parent.add(bytes, is_checked)) {
            self.reserved.fetch_sub(bytes, Relaxed);
            return false;
        }
        self.peak_reserved.fetch_max(previous + bytes, Relaxed);
        true
    }

    fn subtract(&self, bytes: usize) {
        self.reserved.fetch_sub(bytes, Relaxed);
        if let Some(parent) = &self.parent {
            parent.subtract(bytes);
        }
    }
}

/// Bytes of a pool that one consumer holds. Dropping it returns them.
pub struct MemoryReservation {
    pool: Arc<MemoryPool>,
    consumer: &'static str,
    size: usize,
}

impl MemoryReservation {
    pub fn size(&self) -> usize {
        self.size
    }

    /// Reserves `bytes` more, if the pool has them.
    pub fn try_grow(&mut self, bytes: usize) -> Result<(), MemoryLimitError> {
        if !self.pool.add(bytes, true) {
            return Err(MemoryLimitError {
                consumer: self.consumer,
                required_bytes: self.size.saturating_add(bytes),
                limit_bytes: self.size + self.pool.available_bytes(),
            });
        }
        self.size += bytes;
        Ok(())
    }

    /// Reserves `bytes` more even beyond the limit, for memory that the job cannot run without.
    pub fn grow(&mut self, bytes: usize) {
        if self.pool.add(bytes, false) {
            self.size += bytes;
        }
    }

    /// Returns all its bytes to the pool.
    pub fn free(&mut self) {
        self.pool.subtract(std::mem::take(&mut self.size));
    }
}

impl Drop for MemoryReservation {
    fn drop(&mut self) {
        self.free();
    }
}

/// A consumer needs more than its share of `--memory`.
#[derive(Debug)]
pub struct MemoryLimitError {
    pub consumer: &'static str,
    pub required_bytes: usize,
    pub limit_bytes: usize,
}

impl fmt::Display for MemoryLimitError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(
            formatter,
            "{} needs at least {} MiB, and its limit at this --memory is {} MiB; increase --memory",
            self.consumer,
            self.required_bytes.div_ceil(MIB),
            self.limit_bytes / MIB
        )
    }
}

impl std::error::Error for MemoryLimitError {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reservation_is_limited_by_its_pool_and_the_parent() {
        let parent = MemoryPool::new(1000, None);
        let child = MemoryPool::new(500, Some(parent.clone()));
        let mut list = child.create_reservation("list");
        assert!(list.try_grow(501).is_err());

        let mut tables = parent.create_reservation("tables");
        tables.try_grow(600).unwrap();
        assert_eq!(list.try_grow(401).unwrap_err().limit_bytes, 400);

        drop(tables);
        list.try_grow(500).unwrap();
        assert_eq!(parent.available_bytes(), 500);
        assert_eq!(parent.peak_reserved_bytes(), 600);
    }

    #[test]
    fn grow_exceeds_the_limit_until_the_reservation_is_freed() {
        let pool = MemoryPool::new(10, None);
        let mut reservation = pool.create_reservation("word");
        reservation.grow(25);
        assert!(pool.create_reservation("tables").try_grow(1).is_err());
        reservation.free();
        assert_eq!(pool.available_bytes(), 10);
    }
}
