//! What the runner tells a command that it starts as a job, through environment variables.

use std::env;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use bakehouse_files::Outputs;
use bakehouse_files::writing::unwritable;

/// The project's root. Only a job has it.
pub const ROOT_VARIABLE: &str = "BAKE_LOCKED_ROOT";
/// Stands in for `-j`.
pub const THREADS_VARIABLE: &str = "BAKE_THREADS";
/// A folder in which a baker leaves the files that it replaces. The runner cannot know all their names beforehand.
pub const REPLACED_VARIABLE: &str = "BAKE_REPLACED";

/// Whether the runner started this process, or one of its parents.
pub fn is_job() -> bool {
    env::var_os(ROOT_VARIABLE).is_some()
}

/// A file that a baker has replaced.
pub struct Replaced {
    /// Where it was.
    pub path: String,
    /// Where its bytes are now.
    pub copy: PathBuf,
}

impl Replaced {
    /// Leaves in `folder` each file that `outputs` will replace.
    pub(crate) fn leave_all(folder: &Path, outputs: &Outputs) -> anyhow::Result<()> {
        for (path, _) in outputs.files().filter(|(path, _)| path.is_file()) {
            Self::leave(folder, path).map_err(|error| unwritable(folder, &error))?;
        }
        Ok(())
    }

    /// Leaves the file at `path` in `folder` under a new name, with its path in `NAME.path`.
    fn leave(folder: &Path, path: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        let write = |note: &Path| File::create_new(note)?.write_all(path.as_os_str().as_encoded_bytes());
        let ((), note) = tempfile::Builder::new().prefix("").suffix(".path").make_in(folder, write)?.keep()?;
        let copy = note.with_extension("");
        // A link costs nothing, but cannot cross from one disk to another.
        fs::hard_link(path.canonicalize()?, &copy).or_else(|_| fs::copy(path, &copy).map(drop))
    }

    /// All that bakers have left in `folder`.
    pub fn list(folder: &Path) -> Vec<Self> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let read = |copy: PathBuf| {
            let path = fs::read(copy.with_extension("path")).ok()?;
            Some(Self { path: String::from_utf8_lossy(&path).into_owned(), copy })
        };
        entries.filter(|entry| entry.extension().is_none()).filter_map(read).collect()
    }
}
