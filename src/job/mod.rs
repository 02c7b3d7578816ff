//! A job from its [`JobSpec`] to its result. This module alone drives the stages and starts workers.

mod aggregator;
mod executor;
mod lists;
mod map;
mod pruned_count;
mod reduce;
mod result;
mod spec;
mod spool;
mod stats;

pub use executor::{Executor, MapOutput};
pub use spec::{AnalysisSpec, Grouping, InputSpec, JobSpec, ResourceSpec, TokenizerSpec};
pub use stats::JobStats;
