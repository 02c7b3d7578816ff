//! Pruning for `--top` and `--min-count`: keeps keys that cannot be selected out of the hash table.
//!
//! A key's hash selects a bucket. Keys in *tracked* buckets are counted exactly. The others only
//! add to their bucket's counter in a count-min sketch, which is an upper bound on each of them.

mod buckets;
mod filter;
mod planner;
mod sketch;

pub use buckets::BucketSet;
pub use filter::{BucketFilter, FilterScratch};
pub use planner::{PlanStatistics, PruneLimits, PrunePlan, PrunePlanner, TopKStatistics};
pub use sketch::CountMinSketch;
