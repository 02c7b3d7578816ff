//! Memory accounting for a stop list or a term list while it is loaded.

use anyhow::Result;

use crate::memory::{MemoryLimitError, MemoryPlan, MemoryReservation};

pub struct ListMemory {
    pub option: &'static str,
    limit_bytes: usize,
    /// The content of the file that is being parsed.
    file_bytes: usize,
    /// The list's data structures.
    list_bytes: usize,
    reservation: MemoryReservation,
}

impl ListMemory {
    /// Errors name the list by its `option`.
    pub fn new(option: &'static str, memory_plan: &MemoryPlan) -> Self {
        ListMemory {
            option,
            limit_bytes: memory_plan.get_max_list_bytes(),
            file_bytes: 0,
            list_bytes: 0,
            reservation: memory_plan.auxiliary_pool.create_reservation(option),
        }
    }

    pub fn set_file_bytes(&mut self, bytes: usize) -> Result<()> {
        self.file_bytes = bytes;
        self.check_limit()
    }

    pub(super) fn set_list_bytes(&mut self, bytes: usize) -> Result<()> {
        self.list_bytes = bytes;
        self.check_limit()
    }

    /// Reserves the final size of the list. A small list may exceed the pool's limit.
    pub(super) fn into_reservation(mut self) -> MemoryReservation {
        self.reservation.grow(self.list_bytes);
        self.reservation
    }

    fn check_limit(&self) -> Result<()> {
        let required_bytes = self.file_bytes + self.list_bytes;
        if required_bytes > self.limit_bytes {
            let (consumer, limit_bytes) = (self.option, self.limit_bytes);
            return Err(MemoryLimitError { consumer, required_bytes, limit_bytes }.into());
        }
        Ok(())
    }
}
