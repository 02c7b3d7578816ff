//! A semaphore, counted in bytes, for the memory of decoders: xz and zstd windows and Parquet
//! pages. As many decoders run concurrently as fit in the auxiliary pool, and always at least one.
//!
//! A request that does not fit blocks, except where that could deadlock:
//! - Every other group that holds memory is itself blocked, so none would be released.
//! - The thread that consumes the decoder's output holds the oversize lock, which the consumers
//!   of the other decoders may be waiting for.
//!
//! Each exception applies to one group at a time, so the limit is exceeded by one window.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use super::{MemoryPlan, MemoryPool, MemoryReservation};
use crate::runtime::lock_order::{LockRank, assert_can_acquire};
use crate::runtime::threads::holds_oversize_lock;

pub struct DecoderMemorySemaphore {
    pool: Arc<MemoryPool>,
    state: Mutex<SemaphoreState>,
    state_changed: Condvar,
    next_group_id: AtomicU64,
}

struct SemaphoreState {
    /// Never shrinks, or the hash tables would take the memory between two files.
    reservation: MemoryReservation,
    groups: HashMap<u64, GroupState>,
}

/// The permits of one input, which has a decoder for each compression layer. They feed each
/// other, so if one is blocked, none of them can finish and release its memory.
#[derive(Default)]
struct GroupState {
    permit_count: usize,
    granted_bytes: usize,
    blocked_request_count: usize,
    /// Whether a thread that holds the oversize lock is waiting for this group's output.
    is_urgent: bool,
}

impl SemaphoreState {
    fn get_group(&mut self, group_id: u64) -> &mut GroupState {
        self.groups.entry(group_id).or_default()
    }

    /// Whether a group other than `group_id` holds memory and can run until it releases it.
    fn has_other_running_group(&self, group_id: u64) -> bool {
        self.groups.iter().any(|(&id, group)| {
            id != group_id && group.granted_bytes > 0 && group.blocked_request_count == 0
        })
    }

    /// The bytes by which the reservation must grow to grant `additional_bytes`.
    fn compute_shortfall(&self, additional_bytes: usize) -> usize {
        let granted_bytes: usize = self.groups.values().map(|group| group.granted_bytes).sum();
        granted_bytes.saturating_add(additional_bytes).saturating_sub(self.reservation.size())
    }
}

impl DecoderMemorySemaphore {
    pub fn new(memory_plan: &Arc<MemoryPlan>) -> Arc<Self> {
        let pool = memory_plan.auxiliary_pool.clone();
        let reservation = pool.create_reservation("decoder windows");
        Arc::new(DecoderMemorySemaphore {
            pool,
            state: Mutex::new(SemaphoreState { reservation, groups: HashMap::new() }),
            state_changed: Condvar::new(),
            next_group_id: 0.into(),
        })
    }

    /// Returns an empty permit in a new group.
    pub fn create_permit(self: &Arc<Self>) -> DecoderPermit {
        self.create_permit_in_group(self.next_group_id.fetch_add(1, Relaxed))
    }

    fn create_permit_in_group(self: &Arc<Self>, group_id: u64) -> DecoderPermit {
        self.lock_state().get_group(group_id).permit_count += 1;
        DecoderPermit { semaphore: self.clone(), group_id, size: 0 }
    }

    fn lock_state(&self) -> MutexGuard<'_, SemaphoreState> {
        self.state.lock().unwrap()
    }

    fn acquire_bytes(&self, group_id: u64, bytes: usize) {
        let mut state = self.lock_state();
        loop {
            let shortfall = state.compute_shortfall(bytes);
            if shortfall == 0 || state.reservation.try_grow(shortfall).is_ok() {
                break;
            }
            if !state.has_other_running_group(group_id)
                || state.get_group(group_id).is_urgent
                || holds_oversize_lock()
            {
                state.reservation.grow(shortfall.min(self.pool.available_bytes()));
                break;
            }
            assert_can_acquire(LockRank::DecoderSemaphore);
            state.get_group(group_id).blocked_request_count += 1;
            state = self.state_changed.wait(state).unwrap();
            state.get_group(group_id).blocked_request_count -= 1;
        }
        state.get_group(group_id).granted_bytes += bytes;
    }
}

/// The memory granted to one decoder. Dropping the permit releases it.
pub struct DecoderPermit {
    semaphore: Arc<DecoderMemorySemaphore>,
    group_id: u64,
    size: usize,
}

impl DecoderPermit {
    /// Returns an empty permit in the same group, for another decoder of the same input.
    pub fn create_sibling(&self) -> DecoderPermit {
        self.semaphore.create_permit_in_group(self.group_id)
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Blocks until the permit has at least `bytes`, and returns its size. It keeps its current
    /// size while it waits, so a caller that has freed that memory calls [`Self::release`] first.
    pub fn grow_to(&mut self, bytes: usize) -> usize {
        if bytes > self.size {
            self.semaphore.acquire_bytes(self.group_id, bytes - self.size);
            self.size = bytes;
        }
        self.size
    }

    /// Shrinks the permit to 0 bytes.
    pub fn release(&mut self) {
        if self.size > 0 {
            self.semaphore.lock_state().get_group(self.group_id).granted_bytes -= self.size;
            self.size = 0;
            self.semaphore.state_changed.notify_all();
        }
    }

    /// Runs `wait`, which blocks on the output of a decoder of this group on another thread. If
    /// the calling thread holds the oversize lock, that decoder does not block on the semaphore.
    pub fn wait_for_output<T>(&self, wait: impl FnOnce() -> T) -> T {
        if !holds_oversize_lock() {
            return wait();
        }
        self.semaphore.lock_state().get_group(self.group_id).is_urgent = true;
        self.semaphore.state_changed.notify_all();
        let output = wait();
        self.semaphore.lock_state().get_group(self.group_id).is_urgent = false;
        output
    }
}

impl Drop for DecoderPermit {
    fn drop(&mut self) {
        self.release();
        let mut state = self.semaphore.lock_state();
        let group = state.get_group(self.group_id);
        group.permit_count -= 1;
        if group.permit_count == 0 {
            state.groups.remove(&self.group_id);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{self, Receiver};
    use std::thread;
    use std::time::{Duration, Instant};

    use super::*;
    use crate::runtime::threads::acquire_oversize_lock;

    const TIMEOUT: Duration = Duration::from_secs(60);

    /// Returns a semaphore and its limit in bytes.
    fn create_semaphore() -> (Arc<DecoderMemorySemaphore>, usize) {
        let memory_plan = MemoryPlan::new(64 << 20, 1);
        (DecoderMemorySemaphore::new(&memory_plan), memory_plan.auxiliary_pool.limit())
    }

    fn acquire_permit(semaphore: &Arc<DecoderMemorySemaphore>, bytes: usize) -> DecoderPermit {
        let mut permit = semaphore.create_permit();
        assert_eq!(permit.grow_to(bytes), bytes);
        permit
    }

    /// Grows `permit` on a new thread, which sends it back once the request is granted.
    fn spawn_request(mut permit: DecoderPermit, bytes: usize) -> Receiver<DecoderPermit> {
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            permit.grow_to(bytes);
            sender.send(permit).ok();
        });
        receiver
    }

    fn wait_until_blocked(semaphore: &DecoderMemorySemaphore) {
        let deadline = Instant::now() + TIMEOUT;
        while semaphore.lock_state().groups.values().all(|group| group.blocked_request_count == 0) {
            assert!(Instant::now() < deadline, "the request did not block");
            thread::sleep(Duration::from_millis(1));
        }
    }

    #[test]
    fn a_request_over_the_limit_blocks_until_memory_is_released() {
        let (semaphore, limit) = create_semaphore();
        let first = acquire_permit(&semaphore, limit / 2);
        let _second = acquire_permit(&semaphore, limit / 2);
        let third = spawn_request(semaphore.create_permit(), limit / 2);
        wait_until_blocked(&semaphore);
        drop(first);
        third.recv_timeout(TIMEOUT).unwrap();
        assert!(semaphore.pool.peak_reserved_bytes() <= limit);
    }

    #[test]
    fn a_single_group_may_exceed_the_limit_and_the_pool_stays_reserved() {
        let (semaphore, limit) = create_semaphore();
        let outer = acquire_permit(&semaphore, 3 * limit);
        spawn_request(outer.create_sibling(), 3 * limit).recv_timeout(TIMEOUT).unwrap();
        drop(outer);
        assert_eq!(semaphore.pool.available_bytes(), 0);
    }

    #[test]
    fn groups_that_hold_memory_and_need_more_run_one_at_a_time() {
        let (semaphore, limit) = create_semaphore();
        let first_outer = acquire_permit(&semaphore, limit / 2);
        let second_outer = acquire_permit(&semaphore, limit / 2);
        let first_inner = spawn_request(first_outer.create_sibling(), limit);
        wait_until_blocked(&semaphore);

        let second_inner = spawn_request(second_outer.create_sibling(), limit);
        let second_inner = second_inner.recv_timeout(TIMEOUT).unwrap();
        assert!(first_inner.recv_timeout(Duration::from_millis(50)).is_err());
        drop([second_inner, second_outer]);
        first_inner.recv_timeout(TIMEOUT).unwrap();
    }

    #[test]
    fn the_holder_of_the_oversize_lock_is_never_blocked() {
        let (semaphore, limit) = create_semaphore();
        let _running = acquire_permit(&semaphore, limit);
        let consumer = semaphore.create_permit();
        let read_ahead_request = spawn_request(consumer.create_sibling(), limit);
        wait_until_blocked(&semaphore);

        let _guard = acquire_oversize_lock();
        consumer.wait_for_output(|| read_ahead_request.recv_timeout(TIMEOUT)).unwrap();
        acquire_permit(&semaphore, limit);
    }
}
