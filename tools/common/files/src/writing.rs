//! Writes that the system may refuse, and what to tell the user when it does.

use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Error, Result, anyhow};

/// How often, and how far apart, a file that another program holds is tried.
const RENAME_TRIES: u32 = 20;
const RENAME_PAUSE: Duration = Duration::from_millis(100);

/// Whether a write failed for lack of room: on the disk, in a quota, or under a limit on file size.
pub fn is_out_of_room(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge)
}

/// Windows says one of "access denied", "sharing violation" and "lock violation" of a file that is open elsewhere.
fn may_be_held(error: &io::Error) -> bool {
    cfg!(windows) && matches!(error.raw_os_error(), Some(5 | 32 | 33))
}

/// The error for a file or folder that could not be written, with the way out.
pub fn unwritable(path: impl AsRef<Path>, error: &io::Error) -> Error {
    let way_out = match error.kind() {
        _ if is_out_of_room(error) => "; make room, or write elsewhere",
        _ if may_be_held(error) => "; close the program that has it open, or make it and its folder writable",
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => "; make its folder writable, or write elsewhere",
        ErrorKind::NotADirectory | ErrorKind::AlreadyExists => "; a file stands where a folder of this path should be",
        _ => "",
    };
    anyhow!("{}: cannot be written: {error}{way_out}", path.as_ref().display())
}

/// Renames a file over another. On Windows it waits for a virus scanner or an engine's importer to let go of either.
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    for _ in 1..RENAME_TRIES {
        match std::fs::rename(&from, &to) {
            Err(error) if may_be_held(&error) => std::thread::sleep(RENAME_PAUSE),
            outcome => return outcome,
        }
    }
    std::fs::rename(from, to)
}

/// Writes to standard output. A reader such as `head` may leave early, which must not change how the command ends.
pub fn print(text: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(unwritable("standard output", &error)),
        _ => Ok(()),
    }
}
