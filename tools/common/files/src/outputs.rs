//! Safe writes: each file is written beside its target, and all are renamed together at the end.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Cursor, Seek, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail};
use file_id::get_file_id;
use tempfile::TempPath;

use crate::writing::{rename, unwritable};

/// Files that are written but not yet in place. Dropping this leaves the old files as they were.
#[derive(Debug, Default)]
pub struct Outputs {
    staged: Vec<Staged>,
}

/// A file that is being written.
pub trait WriteSeek: Write + Seek {}
impl<T: Write + Seek> WriteSeek for T {}

/// For a file that is written in small pieces.
pub const WRITE_BUFFER_BYTES: usize = 1 << 18;

/// Writes all of a file.
pub type FillFile<'a> = &'a dyn Fn(&mut dyn WriteSeek) -> Result<()>;

/// One file that is written but not yet in place.
#[derive(Debug)]
pub struct Staged {
    /// The path as the user gave it.
    target: PathBuf,
    /// The same with links followed, so that a link stays a link.
    resolved: PathBuf,
    /// None for a device or pipe, which is written directly and must never be replaced.
    temporary: Option<TempPath>,
    bytes: u64,
}

impl Outputs {
    /// Writes `bytes` beside `target`, making its folder.
    pub fn stage(&mut self, target: &Path, bytes: &[u8]) -> Result<()> {
        self.add(Staged::write(target, &|file| Ok(file.write_all(bytes)?))?)
    }

    /// Takes a file that was staged on its own, as those that are written at the same time are.
    pub fn add(&mut self, staged: Staged) -> Result<()> {
        if staged.temporary.is_some() && self.staged.iter().any(|other| other.resolved == staged.resolved) {
            bail!("{}: two outputs have this path; give each its own", staged.target.display());
        }
        self.staged.push(staged);
        Ok(())
    }

    /// The staged files and their sizes in bytes.
    pub fn files(&self) -> impl Iterator<Item = (&Path, u64)> {
        self.staged.iter().map(|staged| (staged.target.as_path(), staged.bytes))
    }

    /// Puts every file in place, unless one of them is among `inputs`, by whatever name.
    pub fn commit(mut self, inputs: &[PathBuf]) -> Result<()> {
        let inputs: HashSet<_> = inputs.iter().filter_map(|input| get_file_id(input).ok()).collect();
        let is_input = |path: &Path| get_file_id(path).is_ok_and(|id| inputs.contains(&id));
        if let Some(staged) = self.staged.iter().find(|it| it.temporary.is_some() && is_input(&it.resolved)) {
            bail!("{}: this is an input, and is never overwritten; choose another output", staged.target.display());
        }
        for staged in &mut self.staged {
            if let Some(temporary) = &mut staged.temporary {
                rename(&temporary, &staged.resolved).map_err(|error| unwritable(&staged.target, &error))?;
                temporary.disable_cleanup(true);
            }
        }
        Ok(())
    }
}

/// One of several files that stand for `output`: `flood_2.glb` for `flood.glb`.
pub fn numbered(output: &Path, number: usize) -> PathBuf {
    let mut name = output.file_stem().unwrap_or_default().to_owned();
    name.push(format!("_{number}."));
    name.push(output.extension().unwrap_or_default());
    output.with_file_name(name)
}

/// Replaces one file, whole or not at all.
pub fn write_atomically(target: &Path, bytes: &[u8]) -> Result<()> {
    let mut outputs = Outputs::default();
    outputs.stage(target, bytes)?;
    outputs.commit(&[])
}

impl Staged {
    /// Has `fill` write the file that will replace `target`, and makes its folder.
    pub fn write(target: &Path, fill: FillFile) -> Result<Self> {
        if target.is_dir() {
            bail!("{}: this is a folder; name the file to write", target.display());
        }
        write_beside(target, fill).map_err(|error| match error.downcast_ref() {
            Some(error) => unwritable(target, error),
            None => error,
        })
    }
}

fn write_beside(target: &Path, fill: FillFile) -> Result<Staged> {
    let mut staged = Staged { target: target.to_owned(), resolved: target.to_owned(), temporary: None, bytes: 0 };
    if target.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        // A device or a pipe cannot seek.
        let mut bytes = Cursor::new(Vec::new());
        fill(&mut bytes)?;
        fs::write(target, bytes.get_ref())?;
        return Ok(Staged { bytes: bytes.get_ref().len() as u64, ..staged });
    }
    let absolute = path::absolute(target)?;
    let (Some(folder), Some(name)) = (absolute.parent(), absolute.file_name()) else {
        bail!(io::Error::other("the path has no file name"));
    };
    fs::create_dir_all(folder)?;
    staged.resolved = target.canonicalize().or_else(|_| folder.canonicalize().map(|folder| folder.join(name)))?;
    // `File::create_new` gives the usual permissions, where a temporary file would be private to its owner.
    let file = tempfile::Builder::new()
        .prefix(".bake-")
        .suffix(".tmp")
        .make_in(staged.resolved.parent().unwrap_or(folder), |path| File::create_new(path))?;
    let (mut file, temporary) = file.into_parts();
    staged.temporary = Some(temporary);
    fill(&mut file)?;
    staged.bytes = file.metadata()?.len();
    // Some file systems only report a full disk here.
    file.sync_data()?;
    Ok(staged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_changes_until_the_commit() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("new/a");
        write_atomically(&path, b"old").unwrap();
        Outputs::default().stage(&path, b"abandoned").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path().join("new")).unwrap().count(), 1);
    }

    #[test]
    fn an_output_has_the_permissions_of_any_new_file() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("plain"), "").unwrap();
        write_atomically(&folder.path().join("baked"), b"").unwrap();
        let permissions = |name| folder.path().join(name).metadata().unwrap().permissions();
        assert_eq!(permissions("baked"), permissions("plain"));
    }

    #[test]
    fn an_input_is_kept_under_any_spelling() {
        let folder = tempfile::tempdir().unwrap();
        let input = folder.path().join("a");
        fs::write(&input, "source").unwrap();
        fs::hard_link(&input, folder.path().join("link")).unwrap();
        for spelling in ["b/../a", "link"] {
            let mut outputs = Outputs::default();
            outputs.stage(&folder.path().join(spelling), b"baked").unwrap();
            let error = outputs.commit(std::slice::from_ref(&input)).unwrap_err();
            assert!(error.to_string().contains("never overwritten"));
        }
        assert_eq!(fs::read(&input).unwrap(), b"source");
    }
}
