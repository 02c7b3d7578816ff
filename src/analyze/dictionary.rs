//! ICU's dictionary of Chinese and Japanese, which gives each word a cost: the rarer, the higher.
//!
//! It is a compact trie in which each transition is a binary search. Two caches, which all
//! threads share, avoid most transitions. They only memoize the trie, so they change no result.

use std::cell::Cell;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, OnceLock};

use icu_collections::char16trie::Char16TrieCursor as Cursor;
use icu_provider::prelude::*;
use icu_segmenter::provider::{Baked, DictionaryBreakData, SegmenterDictionaryAutoV2};

use crate::memory::allocator::prefetch;

pub const MAX_WORD_CHARACTERS: usize = 20;

/// The cost of a character that is not in the dictionary, as in ICU4C.
const UNKNOWN_CHARACTER_COST: u8 = 255;

static TRIE_ROOT: LazyLock<Cursor> = LazyLock::new(|| {
    let attributes = DataMarkerAttributes::from_str_or_panic("cjdict");
    let id = DataIdentifierBorrowed::for_marker_attributes(attributes);
    let response: Option<DataResponse<SegmenterDictionaryAutoV2>> =
        Baked.load(DataRequest { id, ..Default::default() }).ok();
    match response.and_then(|response| response.payload.get_static()) {
        Some(DictionaryBreakData::Char16Trie(trie)) => trie.cursor(),
        _ => unreachable!("the pinned version of icu_segmenter has this dictionary built in"),
    }
});

/// Kana and all but the rarest Han.
const COMMON_CODE_POINTS: Range<usize> = 0x3000..0xa000;

/// The trie cursor after each common first character. The root has the most children to search.
static FIRST_CHARACTER_CURSORS: LazyLock<Vec<OnceLock<Cursor>>> =
    LazyLock::new(|| COMMON_CODE_POINTS.map(|_| OnceLock::new()).collect());

/// A direct-mapped cache of the entries for short prefixes. A slot has the prefix's characters in
/// its high bits and the entry in its low bits, or is 0 if it is empty.
static PREFIX_CACHE: [AtomicU64; 1 << SLOT_INDEX_BITS] = [const { AtomicU64::new(0) }; _];
const SLOT_INDEX_BITS: u32 = 17;
/// Enough for every plane that has Han.
const CHARACTER_BITS: usize = 18;
const ENTRY_BITS: usize = 10;
const MAX_CACHED_CHARACTERS: usize = (u64::BITS as usize - ENTRY_BITS) / CHARACTER_BITS;

/// The eviction interval grows by one for each this many threads, up to the maximum.
const THREADS_PER_INTERVAL_STEP: u32 = 4;
const MAX_EVICTION_INTERVAL: u32 = 16;

/// The number of live threads that have an [`EvictionThrottle`].
static EVICTING_THREAD_COUNT: AtomicU32 = AtomicU32::new(0);

thread_local! {
    static EVICTION_THROTTLE: EvictionThrottle = EvictionThrottle::register_thread();
}

/// The trie's data for a prefix: its cost as a word in the low byte, and two flags.
type Entry = u64;
const IS_WORD_FLAG: Entry = 1 << 8;
const HAS_LONGER_WORDS_FLAG: Entry = 1 << 9;

/// Calls `on_word` with the length in bytes and the cost of each word that is a prefix of `text`.
/// The first character is always a word.
#[inline]
pub fn for_each_prefix_word(text: &str, mut on_word: impl FnMut(usize, u8)) {
    let mut key = 0;
    for (character_count, (offset, character)) in (1..=MAX_WORD_CHARACTERS).zip(text.char_indices())
    {
        key = append_to_key(key, character);
        let length = offset + character.len_utf8();
        let compute_entry = || look_up_entry(&text[..length]);
        let entry = if character_count <= MAX_CACHED_CHARACTERS {
            get_cached_entry(key, compute_entry)
        } else {
            compute_entry()
        };
        if entry & IS_WORD_FLAG != 0 {
            on_word(length, entry as u8);
        }
        if entry & HAS_LONGER_WORDS_FLAG == 0 {
            break;
        }
    }
}

#[inline(always)]
fn get_cached_entry(key: u64, compute_entry: impl FnOnce() -> Entry) -> Entry {
    let slot = &PREFIX_CACHE[compute_slot_index(key)];
    let slot_value = slot.load(Relaxed);
    if slot_value >> ENTRY_BITS == key {
        return slot_value % (1 << ENTRY_BITS);
    }
    let entry = compute_entry();
    if slot_value == 0 || EVICTION_THROTTLE.with(EvictionThrottle::should_evict) {
        slot.store(key << ENTRY_BITS | entry, Relaxed);
    }
    entry
}

/// Keeps the total rate of writes to `PREFIX_CACHE` from growing with the number of threads: each
/// write invalidates a cache line on all other cores. A few threads evict on every miss, which
/// gives the best hit rate.
struct EvictionThrottle {
    misses_since_eviction: Cell<u32>,
}

impl EvictionThrottle {
    fn register_thread() -> Self {
        EVICTING_THREAD_COUNT.fetch_add(1, Relaxed);
        EvictionThrottle { misses_since_eviction: Cell::new(0) }
    }

    /// Counts a miss on an occupied slot, and returns whether to overwrite that slot.
    fn should_evict(&self) -> bool {
        let thread_count = EVICTING_THREAD_COUNT.load(Relaxed);
        let interval = thread_count.div_ceil(THREADS_PER_INTERVAL_STEP).min(MAX_EVICTION_INTERVAL);
        let miss_count = self.misses_since_eviction.get() + 1;
        let should_evict = miss_count >= interval;
        self.misses_since_eviction.set(if should_evict { 0 } else { miss_count });
        should_evict
    }
}

impl Drop for EvictionThrottle {
    fn drop(&mut self) {
        EVICTING_THREAD_COUNT.fetch_sub(1, Relaxed);
    }
}

/// Prefetches the slots of all one- and two-character substrings of `text`, so that their memory
/// latencies overlap.
#[inline]
pub fn prefetch_entries(text: &str) {
    let mut previous_key = 0;
    for character in text.chars() {
        prefetch(&PREFIX_CACHE, compute_slot_index(append_to_key(previous_key, character)));
        previous_key = append_to_key(0, character);
        prefetch(&PREFIX_CACHE, compute_slot_index(previous_key));
    }
}

/// No word contains a character that is clamped, so those characters can share a key.
#[inline(always)]
fn append_to_key(key: u64, character: char) -> u64 {
    key << CHARACTER_BITS | u64::from(character).clamp(1, (1 << CHARACTER_BITS) - 1)
}

/// Fibonacci hashing.
#[inline(always)]
fn compute_slot_index(key: u64) -> usize {
    (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_INDEX_BITS)) as usize
}

fn look_up_entry(prefix: &str) -> Entry {
    let mut characters = prefix.chars();
    let Some(first_character) = characters.next() else { return 0 };
    let is_single_character = characters.as_str().is_empty();
    let mut cursor = get_cursor_after(first_character);
    for character in characters {
        cursor.step(character);
    }
    let entry = match cursor.value() {
        Some(cost) => IS_WORD_FLAG | Entry::from(cost as u8),
        None if is_single_character => IS_WORD_FLAG | Entry::from(UNKNOWN_CHARACTER_COST),
        None => 0,
    };
    if cursor.is_empty() { entry } else { entry | HAS_LONGER_WORDS_FLAG }
}

#[inline]
fn get_cursor_after(first_character: char) -> Cursor<'static> {
    let step_from_root = || {
        let mut cursor = TRIE_ROOT.clone();
        cursor.step(first_character);
        cursor
    };
    let index = (first_character as usize).wrapping_sub(COMMON_CODE_POINTS.start);
    match FIRST_CHARACTER_CURSORS.get(index) {
        Some(cached_cursor) => cached_cursor.get_or_init(step_from_root).clone(),
        None => step_from_root(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_threads_evict_at_the_maximum_interval() {
        let throttles: Vec<_> = (0..100).map(|_| EvictionThrottle::register_thread()).collect();
        let eviction_count =
            (0..10 * MAX_EVICTION_INTERVAL).filter(|_| throttles[0].should_evict()).count();
        assert_eq!(eviction_count, 10);
    }

    /// There are far more prefixes than slots, so entries are evicted.
    #[test]
    fn cached_lookups_equal_trie_lookups() {
        let mut texts: Vec<String> = vec!["𠮷野家".into(), "コンピューター".into(), "\0人".into()];
        for first in '一'..='\u{9fff}' {
            for second in "人民共和国的一子生学".chars() {
                texts.push(format!("{first}{second}民共和国"));
            }
        }
        for text in texts {
            let mut cursor = TRIE_ROOT.clone();
            let mut expected = Vec::new();
            for (offset, character) in text.char_indices() {
                cursor.step(character);
                match cursor.value() {
                    Some(cost) => {
                        expected.push((offset + character.len_utf8(), u8::try_from(cost).unwrap()));
                    }
                    None if offset == 0 => expected.push((character.len_utf8(), 255)),
                    None => {}
                }
            }
            let mut actual = Vec::new();
            for_each_prefix_word(&text, |length, cost| actual.push((length, cost)));
            assert_eq!(actual, expected, "{text}");
        }
    }
}
