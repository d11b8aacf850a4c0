//! What shows that a file has changed, without its being read.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

/// The longest step of the clocks that stamp files: 10 ms on Linux, 15.6 ms on Windows.
pub const CLOCK_STEP: Duration = Duration::from_millis(20);
/// The step of file systems that keep whole seconds. FAT's is two.
const COARSE_STEP: Duration = Duration::from_secs(2);

const NANOSECONDS_PER_SECOND: i64 = 1_000_000_000;

/// What the file system says of a file without its being read. Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub struct Stamp {
    size: u64,
    modified: i64,
    changed: i64,
    inode: u64,
}

impl Stamp {
    /// Of the file or folder at `path`, which has this metadata.
    pub fn of(path: impl AsRef<Path>, metadata: &Metadata) -> Self {
        let modified = metadata.modified().map_or(0, nanoseconds);
        // A file that does not say when it changed never settles, and so is always read.
        let (changed, inode) = change_time_and_inode(path.as_ref(), metadata).unwrap_or((i64::MAX, 0));
        Self { size: metadata.len(), modified, changed, inode }
    }

    /// Whether the last change came so long before `moment` that any change after it gives another stamp.
    pub fn settled_by(&self, moment: SystemTime) -> bool {
        let step = if self.changed % NANOSECONDS_PER_SECOND == 0 { COARSE_STEP + CLOCK_STEP } else { CLOCK_STEP };
        self.changed < nanoseconds(moment - step)
    }

    /// Whether the last change may have come between two moments. A later one comes from another machine's clock.
    pub fn changed_between(&self, start: SystemTime, end: SystemTime) -> bool {
        !self.settled_by(start) && self.changed <= nanoseconds(end)
    }

    /// Whether nothing was written between the two. A new link or permission moves only the change time.
    pub fn same_write(&self, other: &Self) -> bool {
        (self.size, self.modified, self.inode) == (other.size, other.modified, other.inode)
    }
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos().try_into().unwrap_or(i64::MAX))
}

#[cfg(unix)]
fn change_time_and_inode(_: &Path, metadata: &Metadata) -> Option<(i64, u64)> {
    use std::os::unix::fs::MetadataExt;

    let changed = metadata.ctime().saturating_mul(NANOSECONDS_PER_SECOND).saturating_add(metadata.ctime_nsec());
    Some((changed, metadata.ino()))
}

/// NTFS keeps both, but the standard library does not yet give them.
#[cfg(windows)]
fn change_time_and_inode(path: &Path, metadata: &Metadata) -> Option<(i64, u64)> {
    use std::os::windows::fs::OpenOptionsExt;
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Storage::FileSystem::{
        FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandleEx,
    };

    /// Windows counts from 1601.
    const TICKS_BEFORE_1970: i64 = 116_444_736_000_000_000;
    const NANOSECONDS_PER_TICK: i64 = 100;

    // Opened for its attributes alone, a file that another program is writing opens too.
    let mut options = std::fs::OpenOptions::new();
    let file = options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS).open(path).ok()?;
    let mut times = FILE_BASIC_INFO::default();
    let size = size_of_val(&times) as u32;
    #[expect(unsafe_code)]
    // SAFETY: the handle is open, and the buffer is the structure that this class fills, with its size.
    let succeeded =
        unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, (&raw mut times).cast(), size) };
    // FAT has no change time, and gives zero.
    let changed = match times.ChangeTime {
        0 => metadata.modified().map_or(0, nanoseconds),
        ticks => ticks.saturating_sub(TICKS_BEFORE_1970).saturating_mul(NANOSECONDS_PER_TICK),
    };
    let index = winapi_util::file::information(&file).ok()?.file_index();
    (succeeded != 0).then_some((changed, index))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_settles_one_step_of_its_clock_after_the_change() {
        let settled = |changed, milliseconds| {
            Stamp { size: 0, modified: 0, changed, inode: 0 }
                .settled_by(UNIX_EPOCH + Duration::from_millis(milliseconds))
        };
        assert!(!settled(10_000_000_001, 10_010) && settled(10_000_000_001, 10_030));
        assert!(!settled(10_000_000_000, 11_900) && settled(10_000_000_000, 12_100));
    }
}
