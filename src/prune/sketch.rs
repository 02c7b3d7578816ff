//! A count-min sketch with one row. A bucket's counter is the sum of its keys' counts, and so an
//! upper bound on each.

use std::sync::atomic::{AtomicU8, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};

use anyhow::Result;

use super::buckets::BucketSet;
use crate::memory::MemoryReservation;
use crate::runtime::threads::parallel_for_each;

/// How many buckets a thread takes at a time when it scans the sketch.
const SCAN_BUCKETS: usize = 1 << 16;

/// How the counters are stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SketchLayout {
    /// A byte for each bucket, which stops at `ceiling`. All threads add to it directly.
    Saturating { ceiling: u8 },
    /// 32 bits for each bucket, and a byte in each stripe. A thread adds a batch to one stripe.
    Striped { stripe_count: usize },
}

impl SketchLayout {
    pub fn bytes_per_bucket(self) -> usize {
        match self {
            SketchLayout::Saturating { .. } => 1,
            SketchLayout::Striped { stripe_count } => size_of::<u32>() + stripe_count,
        }
    }
}

/// Counts that have not yet been carried into the totals. Empty until it is first used.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Stripe(Mutex<Vec<u8>>);

pub(super) enum Counters {
    Saturating(Vec<AtomicU8>),
    Striped { totals: Vec<AtomicU32>, stripes: Vec<Stripe> },
}

pub struct CountMinSketch {
    pub(super) counters: Counters,
    ceiling: u64,
    _reservation: MemoryReservation,
}

impl CountMinSketch {
    /// The bound of a bucket that is tracked from the start, and so has no sum.
    pub const TRACKED: u64 = u32::MAX as u64;
    /// The same in a stripe.
    pub(super) const TRACKED_IN_STRIPE: u8 = u8::MAX;

    pub fn new(
        bucket_count: usize,
        layout: SketchLayout,
        mut reservation: MemoryReservation,
    ) -> Self {
        // The last term is for the bitmaps of two passes.
        reservation.grow(bucket_count * layout.bytes_per_bucket() + bucket_count / 4);
        match layout {
            SketchLayout::Saturating { ceiling } => CountMinSketch {
                counters: Counters::Saturating(bytemuck::zeroed_vec(bucket_count)),
                ceiling: ceiling.into(),
                _reservation: reservation,
            },
            SketchLayout::Striped { stripe_count } => CountMinSketch {
                counters: Counters::Striped {
                    totals: bytemuck::zeroed_vec(bucket_count),
                    stripes: (0..stripe_count).map(|_| Stripe::default()).collect(),
                },
                ceiling: Self::TRACKED - 1,
                _reservation: reservation,
            },
        }
    }

    /// A sum stops at this value, which then stands for any larger one.
    pub fn ceiling(&self) -> u64 {
        self.ceiling
    }

    /// Gives a bucket the bound `TRACKED`. A saturating sketch has no such buckets.
    pub fn mark_tracked(&self, bucket: usize) {
        if let Counters::Striped { totals, .. } = &self.counters {
            totals[bucket].store(Self::TRACKED as u32, Relaxed);
        }
    }

    #[inline(always)]
    pub fn add(&self, bucket: usize, count: u64) {
        // A full counter is only read, so all cores can cache those of frequent keys.
        let add = |bound: u64| {
            (bound < self.ceiling).then(|| bound.saturating_add(count).min(self.ceiling))
        };
        match &self.counters {
            Counters::Saturating(counters) => {
                _ = counters[bucket]
                    .try_update(Relaxed, Relaxed, |bound| Some(add(bound.into())? as u8));
            }
            Counters::Striped { totals, .. } => {
                _ = totals[bucket]
                    .try_update(Relaxed, Relaxed, |bound| Some(add(bound.into())? as u32));
            }
        }
    }

    /// Adds the stripes to the totals, which the methods below read. No thread may still be adding.
    pub fn merge_stripes(&self, threads: usize) -> Result<()> {
        let Counters::Striped { totals, stripes } = &self.counters else {
            return Ok(());
        };
        let stripes: Vec<Vec<u8>> =
            stripes.iter().map(|stripe| std::mem::take(&mut *stripe.0.lock().unwrap())).collect();
        parallel_for_each(threads, totals.chunks(SCAN_BUCKETS).enumerate(), |queue| {
            for (part_index, totals) in queue {
                let mut sums = vec![0u32; totals.len()];
                for stripe in stripes.iter().filter(|stripe| !stripe.is_empty()) {
                    for (sum, &count) in sums.iter_mut().zip(&stripe[part_index * SCAN_BUCKETS..]) {
                        *sum += u32::from(count);
                    }
                }
                for (total, sum) in totals.iter().zip(sums) {
                    let bound = total.load(Relaxed);
                    total.store(
                        bound.saturating_add(sum).min(self.ceiling as u32).max(bound),
                        Relaxed,
                    );
                }
            }
            Ok(())
        })
    }

    /// Whether any bucket has a bound in `range`.
    pub fn has_bound_in(&self, range: std::ops::Range<u64>) -> bool {
        !range.is_empty()
            && (0..self.bucket_count()).any(|bucket| range.contains(&self.get_bound(bucket)))
    }

    /// The bound that about `bucket_count` pruned buckets reach, and at least `min_bound`.
    pub fn find_bound_of_highest(&self, bucket_count: usize, min_bound: u64) -> u64 {
        if matches!(self.counters, Counters::Saturating(_)) {
            return min_bound;
        }
        let bounds = (0..self.bucket_count()).map(|bucket| self.get_bound(bucket));
        let candidates = bounds.filter(|bound| (min_bound..Self::TRACKED).contains(bound));
        let mut candidates: Vec<u32> = candidates.map(|bound| bound as u32).collect();
        match candidates.len().checked_sub(bucket_count) {
            Some(index) => (*candidates.select_nth_unstable(index).1).into(),
            None => min_bound,
        }
    }

    /// Returns the buckets with a bound of at least `min_bound`.
    pub fn select_buckets(&self, min_bound: u64, threads: usize) -> Result<BucketSet> {
        let mut buckets = BucketSet::new(self.bucket_count());
        parallel_for_each(
            threads,
            buckets.bits.chunks_mut(SCAN_BUCKETS / 64).enumerate(),
            |queue| {
                for (part_index, part) in queue {
                    let first_bucket = part_index * SCAN_BUCKETS;
                    match &self.counters {
                        Counters::Saturating(counters) => {
                            fill_bitmap(part, &counters[first_bucket..], |bound| {
                                u64::from(bound.load(Relaxed)) >= min_bound
                            });
                        }
                        Counters::Striped { totals, .. } => {
                            fill_bitmap(part, &totals[first_bucket..], |bound| {
                                u64::from(bound.load(Relaxed)) >= min_bound
                            });
                        }
                    }
                }
                Ok(())
            },
        )?;
        Ok(buckets)
    }

    fn bucket_count(&self) -> usize {
        match &self.counters {
            Counters::Saturating(counters) => counters.len(),
            Counters::Striped { totals, .. } => totals.len(),
        }
    }

    #[inline(always)]
    fn get_bound(&self, bucket: usize) -> u64 {
        match &self.counters {
            Counters::Saturating(counters) => counters[bucket].load(Relaxed).into(),
            Counters::Striped { totals, .. } => totals[bucket].load(Relaxed).into(),
        }
    }
}

fn fill_bitmap<T>(bitmap: &mut [u64], counters: &[T], is_set: impl Fn(&T) -> bool) {
    for (bits, counters) in bitmap.iter_mut().zip(counters.as_chunks::<64>().0) {
        *bits = counters.iter().rfold(0, |bits, counter| 2 * bits + u64::from(is_set(counter)));
    }
}

/// Locks a free stripe, trying `preferred_index` first and updating it. Waits if all are busy.
pub(super) fn lock_stripe<'a>(
    stripes: &'a [Stripe],
    preferred_index: &mut usize,
    tracked: &BucketSet,
) -> MutexGuard<'a, Vec<u8>> {
    let mut indexes = (*preferred_index..stripes.len()).chain(0..*preferred_index);
    let free_stripe = indexes.find_map(|index| {
        let stripe = stripes[index].0.try_lock().ok()?;
        *preferred_index = index;
        Some(stripe)
    });
    let mut stripe = free_stripe.unwrap_or_else(|| stripes[*preferred_index].0.lock().unwrap());
    if stripe.is_empty() {
        *stripe = vec![0; tracked.bucket_count()];
        for bucket in tracked.iter_tracked() {
            stripe[bucket] = CountMinSketch::TRACKED_IN_STRIPE;
        }
    }
    stripe
}
