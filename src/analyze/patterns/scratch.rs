//! The mutable state of the regex engines, pooled so that its total size is bounded.

use std::sync::{Mutex, MutexGuard};

use regex_automata::hybrid::dfa;
use regex_automata::meta::{Cache, Regex};

/// Each cache is allocated at its first use. The alignment prevents false sharing.
#[derive(Default)]
#[repr(align(128))]
pub struct Scratch {
    pub union_dfa_cache: Option<dfa::Cache>,
    pub candidate_cache: Option<Cache>,
    /// The regex with index `i` uses the entry at `i` modulo the length, which is a power of two.
    regex_caches: Vec<Option<RegexCache>>,
}

#[repr(align(128))]
struct RegexCache {
    /// The regex that used `cache` last.
    regex_index: usize,
    cache: Cache,
}

impl Scratch {
    #[inline(always)]
    pub fn get_regex_cache(&mut self, regex_index: usize, regex: &Regex) -> &mut Cache {
        let entry_index = regex_index & (self.regex_caches.len() - 1);
        let entry = self.regex_caches[entry_index]
            .get_or_insert_with(|| RegexCache { regex_index, cache: regex.create_cache() });
        if entry.regex_index != regex_index {
            entry.regex_index = regex_index;
            entry.cache.reset(regex);
        }
        &mut entry.cache
    }
}

/// One scratch for each thread, or as many as fit in the reservation.
///
/// No other lock is acquired while a scratch is locked.
pub struct ScratchPool {
    scratches: Vec<Mutex<Scratch>>,
}

impl ScratchPool {
    /// `regex_cache_count` is either the number of regexes, or 1 if they share a cache.
    pub fn new(scratch_count: usize, regex_cache_count: usize) -> Self {
        let create_scratch = |_| {
            let regex_caches = (0..regex_cache_count.next_power_of_two()).map(|_| None).collect();
            Mutex::new(Scratch { regex_caches, ..Scratch::default() })
        };
        ScratchPool { scratches: (0..scratch_count).map(create_scratch).collect() }
    }

    /// Locks the scratch at `preferred_index`, or else any free one, and stores its index there.
    /// If none is free, waits for the preferred one.
    #[inline(always)]
    pub fn lock_scratch(&self, preferred_index: &mut usize) -> MutexGuard<'_, Scratch> {
        match self.scratches[*preferred_index].try_lock() {
            Ok(scratch) => scratch,
            Err(_) => self.lock_contended_scratch(preferred_index),
        }
    }

    #[cold]
    fn lock_contended_scratch(&self, preferred_index: &mut usize) -> MutexGuard<'_, Scratch> {
        for index in (*preferred_index + 1..self.scratches.len()).chain(0..*preferred_index) {
            if let Ok(scratch) = self.scratches[index].try_lock() {
                *preferred_index = index;
                return scratch;
            }
        }
        self.scratches[*preferred_index].lock().unwrap()
    }
}
