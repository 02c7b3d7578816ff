//! Passes the keys of tracked buckets. In the first pass, it adds the others to the sketch.

use std::sync::Arc;

use super::buckets::BucketSet;
use super::sketch::{CountMinSketch, Counters, lock_stripe};
use crate::key::{MAX_BATCH, Span};
use crate::memory::allocator::prefetch;

/// How many keys ahead a stripe's counter is prefetched.
const PREFETCH_DISTANCE: usize = 32;

pub struct BucketFilter {
    pub tracked: BucketSet,
    /// `None` after the first pass.
    pub sketch: Option<Arc<CountMinSketch>>,
}

/// One worker's buffers for [`BucketFilter::filter_batch`].
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct FilterScratch {
    buckets: [usize; MAX_BATCH + PREFETCH_DISTANCE],
    passed: [Span; MAX_BATCH],
    stripe_index: usize,
}

impl BucketFilter {
    #[inline(never)]
    pub fn filter_batch<'a>(
        &self,
        text: &[u8],
        spans: &[Span],
        scratch: &'a mut FilterScratch,
    ) -> &'a [Span] {
        let FilterScratch { buckets, passed, stripe_index } = scratch;
        let tracked = &self.tracked;
        let mut passed_count = 0;
        let Some(sketch) = self.sketch.as_deref() else {
            tracked
                .find_buckets(text, spans, buckets, |bucket| prefetch(&tracked.bits, bucket / 64));
            for (&span, &bucket) in spans.iter().zip(&*buckets) {
                passed[passed_count % MAX_BATCH] = span;
                passed_count += usize::from(tracked.is_tracked(bucket));
            }
            return &passed[..passed_count];
        };

        match &sketch.counters {
            Counters::Saturating(counters) => {
                tracked.find_buckets(text, spans, buckets, |bucket| prefetch(counters, bucket));
                for &bucket in &buckets[..spans.len()] {
                    sketch.add(bucket, 1);
                }
            }
            Counters::Striped { stripes, .. } => {
                tracked.find_buckets(text, spans, buckets, |_| {});
                let stripe = &mut lock_stripe(stripes, stripe_index, tracked)[..];
                let keys = spans.iter().zip(&*buckets).zip(&buckets[PREFETCH_DISTANCE..]);
                for ((&span, &bucket), &later_bucket) in keys {
                    prefetch(stripe, later_bucket);
                    let count = stripe[bucket];
                    passed[passed_count % MAX_BATCH] = span;
                    passed_count += usize::from(count == CountMinSketch::TRACKED_IN_STRIPE);
                    stripe[bucket] = count.saturating_add(1);
                    if count == CountMinSketch::TRACKED_IN_STRIPE - 1 {
                        stripe[bucket] = 0;
                        carry_count(sketch, bucket);
                    }
                }
            }
        }
        &passed[..passed_count]
    }
}

#[cold]
fn carry_count(sketch: &CountMinSketch, bucket: usize) {
    sketch.add(bucket, CountMinSketch::TRACKED_IN_STRIPE.into());
}
