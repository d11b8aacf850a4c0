//! Downloads an entry's files, verifies them, and moves them into the project.

use std::fs::{self, File};
use std::io::{self, Read, Seek};

use anyhow::Result;
use bakehouse_files::writing::{is_out_of_room, rename, unwritable};

use super::object::{CacheEntry, ObjectKind, StoredFile};
use super::store::{Store, StoreError};
use crate::execute::attachments::Attachment;
use crate::execute::attempt::JobResult;
use crate::paths;
use crate::plan::job::Job;
use crate::state::hashes::{FileHashes, StatMode};
use crate::state::record::{JobKey, OutputFile};

/// Verified files that wait beside their paths. Dropping it removes them.
pub struct CacheHit {
    key: JobKey,
    entry: CacheEntry,
    staged: Vec<String>,
}

/// Where a download is staged. The name is not random, so that what a killed bake leaves is replaced by the next.
fn staging_path(path: &str) -> String {
    paths::join(paths::split(path).0, &format!(".bake-{}.new", paths::short_hash(path)))
}

impl CacheHit {
    /// None if a file has been evicted, or cannot be written here; running the job will tell why.
    pub(super) fn download(
        store: &dyn Store,
        job: &Job,
        key: JobKey,
        mut entry: CacheEntry,
        files: &FileHashes,
    ) -> Result<Option<Self>, StoreError> {
        entry.attachments.retain(|stored| {
            Attachment::ALL.iter().any(|attachment| attachment.state_path(job).as_ref() == Some(&stored.path))
        });
        let mut hit = Self { key, entry, staged: Vec::new() };
        let outputs = hit
            .entry
            .outputs
            .iter()
            .filter(|stored| files.digest(&stored.path, StatMode::Fresh) != Some(stored.digest));
        for stored in outputs.chain(&hit.entry.attachments) {
            let Some(reader) = store.get(&ObjectKind::File.name(&stored.digest), stored.bytes)? else {
                return Ok(None);
            };
            hit.staged.push(stored.path.clone());
            let Ok(mut file) = create_staging_file(stored) else { return Ok(None) };
            match io::copy(&mut reader.take(stored.bytes.saturating_add(1)), &mut file) {
                Err(error) if is_out_of_room(&error) => return Ok(None),
                copied => copied?,
            };
            file.rewind()?;
            if *blake3::Hasher::new().update_reader(file)?.finalize().as_bytes() != stored.digest {
                return Err(StoreError::Damaged);
            }
        }
        Ok(Some(hit))
    }

    /// The files that it will put in place, without the attachments.
    pub fn outputs(&self) -> Vec<String> {
        self.entry.outputs.iter().map(|stored| stored.path.clone()).collect()
    }

    pub fn put_in_place(mut self, job: &Job, files: &FileHashes) -> Result<(JobKey, JobResult)> {
        Attachment::forget(job);
        for path in &self.staged {
            rename(staging_path(path), path).map_err(|error| unwritable(path, &error))?;
        }
        self.staged.clear();
        let written = |StoredFile { path, digest, .. }: &StoredFile| {
            // A killed run may have left the old file aside.
            let _ = fs::remove_file(paths::set_aside_path(path));
            // Later jobs must not see what this bake knew of the old file.
            files.digest(path, StatMode::Fresh);
            OutputFile { path: path.clone(), digest: Some(*digest) }
        };
        let CacheEntry { outputs, discovered, run_log, .. } = &self.entry;
        let result = JobResult {
            outputs: outputs.iter().map(written).collect(),
            discovered: discovered.clone(),
            appeared: None,
            run_log: run_log.clone(),
        };
        Ok((self.key.clone(), result))
    }
}

fn create_staging_file(stored: &StoredFile) -> io::Result<File> {
    fs::create_dir_all(paths::split(&stored.path).0)?;
    let mut options = File::options();
    let path = staging_path(&stored.path);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if stored.is_executable { 0o777 } else { 0o666 });
    let _ = fs::remove_file(&path);
    options.read(true).write(true).create_new(true).open(path)
}

impl Drop for CacheHit {
    fn drop(&mut self) {
        for path in &self.staged {
            let _ = fs::remove_file(staging_path(path));
        }
    }
}
