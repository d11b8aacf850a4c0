//! An entry's files on their way into the project.

use std::fs::{self, File};
use std::io::{self, Read, Seek};

use anyhow::Result;
use bakehouse_files::writing::{is_out_of_room, rename, unwritable};

use super::object::{Entry, Kind, Stored};
use super::store::{Fault, Store};
use crate::execute::{self, Product};
use crate::files::{Files, Look};
use crate::job::Job;
use crate::notes::Note;
use crate::paths;
use crate::record::{Key, Written};

/// Verified files that wait beside their paths. Dropping it removes them.
pub struct Hit {
    key: Key,
    entry: Entry,
    waiting: Vec<String>,
}

/// The name is always the same, so that what a killed bake leaves is replaced by the next.
fn beside(path: &str) -> String {
    paths::join(paths::split(path).0, &format!(".bake-{}.new", paths::tag(path)))
}

impl Hit {
    /// None if a file has been evicted, or cannot be written here; running the job will tell why.
    pub(super) fn download(
        store: &dyn Store,
        job: &Job,
        key: Key,
        mut entry: Entry,
        files: &Files,
    ) -> Result<Option<Self>, Fault> {
        entry.notes.retain(|stored| Note::ALL.iter().any(|note| note.kept(job).as_ref() == Some(&stored.path)));
        let mut hit = Self { key, entry, waiting: Vec::new() };
        let outputs =
            hit.entry.outputs.iter().filter(|stored| files.digest(&stored.path, Look::Again) != Some(stored.digest));
        for stored in outputs.chain(&hit.entry.notes) {
            let Some(reader) = store.get(&Kind::File.name(&stored.digest), stored.bytes)? else { return Ok(None) };
            hit.waiting.push(stored.path.clone());
            let Ok(mut file) = create(stored) else { return Ok(None) };
            match io::copy(&mut reader.take(stored.bytes.saturating_add(1)), &mut file) {
                Err(error) if is_out_of_room(&error) => return Ok(None),
                copied => copied?,
            };
            file.rewind()?;
            if *blake3::Hasher::new().update_reader(file)?.finalize().as_bytes() != stored.digest {
                return Err(Fault::Damaged);
            }
        }
        Ok(Some(hit))
    }

    /// The files that it will put in place, without the notes.
    pub fn outputs(&self) -> Vec<String> {
        self.entry.outputs.iter().map(|stored| stored.path.clone()).collect()
    }

    pub fn put_in_place(mut self, job: &Job, files: &Files) -> Result<(Key, Product)> {
        Note::forget(job);
        for path in &self.waiting {
            rename(beside(path), path).map_err(|error| unwritable(path, &error))?;
        }
        self.waiting.clear();
        let written = |Stored { path, digest, .. }: &Stored| {
            // A killed run may have left the old file aside.
            let _ = fs::remove_file(execute::aside(path));
            // Later jobs must not see what this bake knew of the old file.
            files.digest(path, Look::Again);
            Written { path: path.clone(), digest: Some(*digest) }
        };
        let Entry { outputs, discovered, account, .. } = &self.entry;
        let product = Product {
            outputs: outputs.iter().map(written).collect(),
            discovered: discovered.clone(),
            appeared: None,
            account: account.clone(),
        };
        Ok((self.key.clone(), product))
    }
}

fn create(stored: &Stored) -> io::Result<File> {
    fs::create_dir_all(paths::split(&stored.path).0)?;
    let (mut options, path) = (File::options(), beside(&stored.path));
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if stored.is_executable { 0o777 } else { 0o666 });
    let _ = fs::remove_file(&path);
    options.read(true).write(true).create_new(true).open(path)
}

impl Drop for Hit {
    fn drop(&mut self) {
        self.waiting.iter().for_each(|path| drop(fs::remove_file(beside(path))));
    }
}
