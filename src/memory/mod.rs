//! Memory: the plan that divides `--memory`, the pools and reservations, and the allocator.

pub mod allocator;
mod decoder_semaphore;
mod limits;
mod plan;
mod pool;

pub use decoder_semaphore::{DecoderMemorySemaphore, DecoderPermit};
pub use limits::default_memory;
pub use plan::{BufferSizes, DeduplicationMemory, MemoryPlan};
pub use pool::{MemoryLimitError, MemoryPool, MemoryReservation};
