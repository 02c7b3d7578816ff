//! Serializes the last step of parallel tasks in the order of their sequence numbers.

use std::sync::{Condvar, Mutex};

use anyhow::Result;

use super::lock_order::{LockRank, RankGuard};

/// A value that tasks access in the order of their sequence numbers, starting at 0.
pub struct Sequencer<T> {
    state: Mutex<State<T>>,
    /// Indexed by sequence number, so that the end of a task wakes only the next one's thread.
    condvars: Vec<Condvar>,
}

struct State<T> {
    /// `None` after `close`.
    value: Option<T>,
    current_sequence_number: usize,
}

impl<T> Sequencer<T> {
    pub fn new(value: T, thread_count: usize) -> Self {
        Sequencer {
            state: Mutex::new(State { value: Some(value), current_sequence_number: 0 }),
            condvars: (0..thread_count).map(|_| Condvar::new()).collect(),
        }
    }

    /// Waits until all earlier tasks have completed, and calls `step` with the value. A task
    /// completes with a successful step that has `is_last_step`.
    ///
    /// Returns `None` without calling `step` if the sequencer is closed. After an error, later
    /// tasks wait until the caller closes it.
    pub fn run_in_order<R>(
        &self,
        sequence_number: usize,
        is_last_step: bool,
        step: impl FnOnce(&mut T) -> Result<R>,
    ) -> Result<Option<R>> {
        let _rank_guard = RankGuard::new(LockRank::Sequencer);
        let must_wait = |state: &mut State<T>| {
            state.value.is_some() && state.current_sequence_number != sequence_number
        };
        let state = self.state.lock().unwrap();
        let mut state = self.get_condvar(sequence_number).wait_while(state, must_wait).unwrap();
        let Some(value) = &mut state.value else { return Ok(None) };
        let result = step(value)?;
        if is_last_step {
            state.current_sequence_number += 1;
            drop(state);
            self.get_condvar(sequence_number + 1).notify_all();
        }
        Ok(Some(result))
    }

    /// Waits for the running step, wakes all waiting tasks, and returns the value.
    /// A second call returns `None`.
    pub fn close(&self) -> Option<T> {
        let _rank_guard = RankGuard::new(LockRank::Sequencer);
        let value = self.state.lock().unwrap().value.take();
        for condvar in &self.condvars {
            condvar.notify_all();
        }
        value
    }

    fn get_condvar(&self, sequence_number: usize) -> &Condvar {
        &self.condvars[sequence_number % self.condvars.len()]
    }
}

#[cfg(test)]
mod tests {
    use std::thread;

    use anyhow::bail;

    use super::*;

    fn push_number(sequencer: &Sequencer<Vec<usize>>, number: usize, is_last_step: bool) -> bool {
        let step = |numbers: &mut Vec<usize>| {
            numbers.push(number);
            Ok(())
        };
        sequencer.run_in_order(number, is_last_step, step).unwrap().is_some()
    }

    #[test]
    fn steps_run_in_sequence_order_even_if_tasks_share_a_condvar() {
        let sequencer = &Sequencer::new(Vec::new(), 2);
        thread::scope(|scope| {
            for number in (0..5).rev() {
                scope.spawn(move || {
                    push_number(sequencer, number, false);
                    thread::yield_now();
                    push_number(sequencer, number, true);
                });
            }
        });
        assert_eq!(sequencer.close().unwrap(), [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]);
    }

    #[test]
    fn a_failed_step_blocks_later_tasks_until_close() {
        let sequencer = Sequencer::new(Vec::new(), 2);
        thread::scope(|scope| {
            let later_task = scope.spawn(|| push_number(&sequencer, 1, true));
            assert!(sequencer.run_in_order::<()>(0, true, |_| bail!("write error")).is_err());
            thread::sleep(std::time::Duration::from_millis(20));
            assert!(!later_task.is_finished());
            assert_eq!(sequencer.close(), Some(Vec::new()));
            assert!(!later_task.join().unwrap());
        });
    }

    #[test]
    fn no_step_runs_after_close() {
        let sequencer = Sequencer::new(Vec::new(), 1);
        assert!(push_number(&sequencer, 0, true));
        assert_eq!(sequencer.close(), Some(vec![0]));
        assert!(!push_number(&sequencer, 1, true));
        assert_eq!(sequencer.close(), None);
    }
}
