//! Process-level services: threads, locks, signals, cleanup, standard streams and SIMD dispatch.

pub(crate) mod cleanup;
pub mod lock_order;
pub(crate) mod printable;
pub(crate) mod process;
pub(crate) mod sequencer;
pub mod simd;
pub(crate) mod threads;
