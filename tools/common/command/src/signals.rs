//! Ctrl-C and the signals that ask a process to end.

use std::ffi::c_int;
use std::fs;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use signal_hook::{consts, flag, low_level};

#[cfg(unix)]
const SIGNALS: &[c_int] = &[consts::SIGINT, consts::SIGTERM, consts::SIGHUP];
#[cfg(not(unix))]
const SIGNALS: &[c_int] = &[consts::SIGINT, consts::SIGTERM];
/// Only Unix can wake a thread from a handler.
const POLL: Duration = Duration::from_millis(20);

/// The signal's number, or 0.
static RECEIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Whether a signal has come since [`on_signal`] was called.
pub fn is_interrupted() -> bool {
    RECEIVED.load(Ordering::Relaxed) != 0
}

/// From now on a signal does not end the process, but has another thread call `handle`. A second Ctrl-C does end it.
pub fn on_signal(handle: impl FnOnce() + Send + 'static) {
    let wait = || {
        while !is_interrupted() {
            std::thread::sleep(POLL);
        }
        handle();
    };
    // Without the thread or a handler, a signal ends the process as usual.
    if std::thread::Builder::new().spawn(wait).is_err() {
        return;
    }
    for &signal in SIGNALS.iter().filter(|&&signal| !is_ignored(signal)) {
        if signal == consts::SIGINT {
            let was_pressed = Arc::new(AtomicBool::new(false));
            let _ = flag::register_conditional_default(signal, was_pressed.clone());
            let _ = flag::register(signal, was_pressed);
        }
        let _ = flag::register_usize(signal, RECEIVED.clone(), signal as usize);
    }
}

/// Ends the process as the signal would have, which tells a shell or a farm that it did not fail by itself.
pub fn end_process() -> ! {
    let _ = low_level::emulate_default_handler(RECEIVED.load(Ordering::Relaxed) as c_int);
    std::process::exit(1)
}

/// `nohup` and a shell's `&` rely on a signal's staying ignored.
#[cfg(unix)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills in the old one.
    #[expect(unsafe_code)]
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: c_int) -> bool {
    false
}

/// Asks a child to end, and on Linux its descendants, to which a shell passes no signal on. On Windows, Ctrl-C has
/// reached every process of the console already.
pub fn terminate(process_id: u32) {
    // Once it has ended, its children are no longer listed as its own.
    let threads = fs::read_dir(format!("/proc/{process_id}/task")).into_iter().flatten().flatten();
    let lists: Vec<String> = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok()).collect();
    #[cfg(unix)]
    // SAFETY: the call touches no memory.
    #[expect(unsafe_code)]
    unsafe {
        libc::kill(process_id as libc::pid_t, libc::SIGTERM);
    }
    lists.iter().flat_map(|list| list.split_whitespace()).filter_map(|child| child.parse().ok()).for_each(terminate);
}
