//! Cleanup after an early exit: an error, a signal, a panic or a failed allocation.

use std::cell::Cell;
use std::io::{self, Write};
use std::mem::ManuallyDrop;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::Duration;
use std::{fmt, mem, ptr, thread};

use libc::*;
use signal_hook::iterator::Signals;

pub const OUT_OF_MEMORY: &str = "out of memory: lower --memory or --threads";

/// How long a failing thread waits for another one to finish the cleanup and exit.
const ABORT_TIMEOUT: Duration = Duration::from_secs(5);

pub trait CleanupAction: Send + 'static {
    /// Removes the resources that the process has created. It must be idempotent.
    fn remove(&mut self);
}

static REGISTERED_ACTION: OnceLock<Arc<Mutex<dyn CleanupAction>>> = OnceLock::new();

/// The number of the last terminating signal that was received, or 0.
static RECEIVED_SIGNAL: AtomicI32 = AtomicI32::new(0);

/// Runs an action when it is dropped, on a terminating signal, and in [`abort`].
/// A process has at most one.
pub struct Cleanup<T: CleanupAction> {
    action: Arc<Mutex<T>>,
}

impl<T: CleanupAction> Cleanup<T> {
    pub fn new(action: T) -> io::Result<Self> {
        let action = Arc::new(Mutex::new(action));
        REGISTERED_ACTION.get_or_init(|| action.clone());
        let mut signals = with_signals_blocked(install_signal_handlers)?;
        let cleanup = Cleanup { action: action.clone() };
        thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().next() {
                // The lock is held until the process ends, so that no new resource is created.
                let mut action = action.lock().unwrap();
                action.remove();
                terminate_by_signal(signal);
            }
        })?;
        Ok(cleanup)
    }

    /// Create a resource and register it under one guard, so that no signal is handled in between.
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.action.lock().unwrap()
    }
}

impl<T: CleanupAction> Drop for Cleanup<T> {
    fn drop(&mut self) {
        self.lock().remove();
        // SIGXFSZ also makes the write fail. The exit status must be that of the signal.
        if let signal @ 1.. = RECEIVED_SIGNAL.load(SeqCst) {
            terminate_by_signal(signal);
        }
    }
}

fn install_signal_handlers() -> io::Result<Signals> {
    let signals = list_terminating_signals();
    for &signal in &signals {
        // SAFETY: the handler is one atomic store, which is async-signal-safe.
        unsafe {
            signal_hook::low_level::register(signal, move || RECEIVED_SIGNAL.store(signal, SeqCst))?
        };
    }
    Signals::new(&signals)
}

/// Calls `function` with all signals blocked in the current thread.
///
/// signal-hook loses a signal that is delivered while it installs the handler. Any thread that
/// exists by then must be spawned in such a call, so that it inherits the mask.
pub fn with_signals_blocked<T>(function: impl FnOnce() -> T) -> T {
    // SAFETY: all zeros is a valid `sigset_t`, and both sets outlive the calls.
    unsafe {
        let mut all_signals = mem::zeroed();
        let mut previous_mask = mem::zeroed();
        sigfillset(&mut all_signals);
        pthread_sigmask(SIG_BLOCK, &all_signals, &mut previous_mask);
        let result = function();
        pthread_sigmask(SIG_SETMASK, &previous_mask, ptr::null_mut());
        result
    }
}

/// Returns the signals that would terminate the process. An ignored one, as under nohup, is omitted.
fn list_terminating_signals() -> Vec<c_int> {
    let portable_signals = [
        SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF, SIGXCPU,
        SIGXFSZ, SIGABRT, SIGSYS, SIGTRAP,
    ];
    let platform_signals = cfg_select! {
        target_os = "linux" => [SIGIO, SIGPWR, SIGSTKFLT].into_iter().chain(SIGRTMIN()..=SIGRTMAX()),
        _ => [],
    };
    // SAFETY: all zeros is a valid `sigaction`, and without a new action the call only reads the
    // current one.
    let has_default_action = |&signal: &c_int| unsafe {
        let mut action: sigaction = mem::zeroed();
        sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction == SIG_DFL
    };
    portable_signals.into_iter().chain(platform_signals).filter(has_default_action).collect()
}

/// Terminates the process by the default action of `signal_number`.
pub fn terminate_by_signal(signal_number: c_int) {
    // SAFETY: these calls take no pointers.
    unsafe {
        signal(signal_number, SIG_DFL);
        raise(signal_number);
    }
}

thread_local! {
    // It is read after a failed allocation, and glibc allocates to register a destructor.
    static PANIC_CONTEXT: ManuallyDrop<Cell<Option<Rc<str>>>> = const { ManuallyDrop::new(Cell::new(None)) };
}

/// Calls `function`, which may panic on invalid input. Panics abort the process, so the panic hook
/// prints `context` as the error message.
pub fn with_panic_context<T>(context: &Rc<str>, function: impl FnOnce() -> T) -> T {
    PANIC_CONTEXT.with(|cell| cell.set(Some(context.clone())));
    let result = function();
    take_panic_context();
    result
}

/// Removes and returns the context, if the current thread is inside [`with_panic_context`].
pub fn take_panic_context() -> Option<Rc<str>> {
    PANIC_CONTEXT.with(|cell| cell.take())
}

/// Prints `message` to stderr, runs the cleanup action, and exits with status 1. If several threads
/// call this, only the first prints its message.
pub fn abort(message: fmt::Arguments) -> ! {
    static IS_ABORTING: AtomicBool = AtomicBool::new(false);
    if IS_ABORTING.swap(true, SeqCst) {
        thread::sleep(ABORT_TIMEOUT);
    } else {
        _ = writeln!(io::stderr(), "{message}");
        if let Some(Ok(mut action)) = REGISTERED_ACTION.get().map(|action| action.try_lock()) {
            action.remove();
        }
    }
    // SAFETY: `_exit` runs no destructors or exit handlers, so nothing allocates again.
    unsafe { _exit(1) }
}
