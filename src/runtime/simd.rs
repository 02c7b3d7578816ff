//! Selection of the SIMD instruction set for the kernels.

use std::cell::Cell;

use fearless_simd::Level;

thread_local! {
    /// The index in [`levels`] of this thread's level. Only tests change it.
    static LEVEL_INDEX: Cell<usize> = const { Cell::new(0) };
}

/// Returns every level that this CPU supports, the fastest first.
pub fn levels() -> impl Iterator<Item = Level> {
    let fastest = Level::new();
    let intermediate = cfg_select! {
        target_arch = "x86_64" => [fastest.as_sse4_2().map(Level::Sse4_2), fastest.as_avx2().map(Level::Avx2)],
        _ => [None],
    };
    [fastest, Level::baseline()].into_iter().chain(intermediate.into_iter().flatten())
}

/// Returns the level of the current thread. Every level gives the same results.
#[inline]
pub fn level() -> Level {
    match LEVEL_INDEX.get() {
        0 => Level::new(),
        index => levels().nth(index).unwrap_or(Level::baseline()),
    }
}

/// Calls `function` with level `index` of [`levels`], or the baseline if `index` is out of range.
/// Threads that `runtime::threads` starts during the call inherit the level.
pub fn with_level<R>(index: usize, function: impl FnOnce() -> R) -> R {
    let previous_index = LEVEL_INDEX.replace(index);
    let result = function();
    LEVEL_INDEX.set(previous_index);
    result
}

/// Wraps `function` so that it runs with the current thread's level on any thread.
pub fn inherit_level<R>(function: impl FnOnce() -> R) -> impl FnOnce() -> R {
    let index = LEVEL_INDEX.get();
    move || with_level(index, function)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::thread;

    use super::*;
    use crate::runtime::threads::{parallel_for_each, run_workers};

    #[test]
    fn only_the_threads_of_a_job_inherit_its_level() {
        with_level(2, || {
            let indexes = run_workers(2, &Arc::new(()), |()| Ok(LEVEL_INDEX.get()));
            assert_eq!(indexes.unwrap(), [2, 2]);
            let result = parallel_for_each(2, 0..2, |_| {
                assert_eq!(LEVEL_INDEX.get(), 2);
                Ok(())
            });
            result.unwrap();
            assert_eq!(thread::spawn(|| LEVEL_INDEX.get()).join().unwrap(), 0);
        });
        assert_eq!(LEVEL_INDEX.get(), 0);
    }
}
