//! Turns a command's result into its message and exit code.

use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

/// A budget, tolerance or job that failed: exit 1. Any other error is bad usage or unreadable input: exit 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Failed(pub String);

/// Runs a command's body, prints its error with the chain of causes, and gives the exit code.
pub fn guard(body: impl FnOnce() -> anyhow::Result<()>) -> ExitCode {
    survive_size_limit();
    panic::set_hook(Box::new(|fault| {
        let place = fault.location().map(ToString::to_string).unwrap_or_default();
        let cause = fault.payload_as_str().unwrap_or("unknown cause");
        complain(&format!("internal fault at {place}: {cause}. Please report it, with the input that caused it"));
    }));
    let outcome = panic::catch_unwind(AssertUnwindSafe(body));
    crate::threads::return_tokens();
    match outcome {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            complain(&format!("{error:#}"));
            ExitCode::from(if error.is::<Failed>() { 1 } else { 2 })
        }
        Err(_) => ExitCode::from(2),
    }
}

/// A reader such as `head` may leave early, which is no fault of the command.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

fn complain(message: &str) {
    // With standard error closed there is nowhere left to say so.
    let _ = writeln!(io::stderr(), "error: {}", bakehouse_files::text::printable(message));
}

/// Has a write past `ulimit -f` fail as one to a full disk does. Otherwise it kills the process before it can tidy up.
fn survive_size_limit() {
    #[cfg(unix)]
    #[expect(unsafe_code)]
    // SAFETY: ignoring a signal installs no code, and nothing else here handles this one.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}
