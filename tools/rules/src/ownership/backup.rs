//! Keeps a copy, in `.bake/kept`, of whatever is about to be replaced and was not written by a job.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use bakehouse_command::job::Replaced;
use bakehouse_files::writing::rename;

use super::owners::{Author, Authors};
use crate::paths;
use crate::plan::job::Job;
use crate::state::hashes::{Digest, FileHashes, StatMode};
use crate::state::record::{OutputFile, Record, Status};

/// Hexadecimal digits in the name of a copy's folder. People type it, and a number after it resolves collisions.
const FOLDER_HASH_DIGITS: usize = 8;

/// The copy of one file.
pub struct Backup {
    path: String,
    digest: Digest,
    /// The folder that holds the copy, and nothing else.
    folder: String,
    copy: String,
    /// False if an earlier bake made the copy, and has told the user where it is.
    is_new: bool,
}

impl Backup {
    /// Copies `file`, which holds what belongs at `path`. The same bytes from the same path are kept once.
    pub fn make(file: &Path, path: &str, digest: Digest, files: &FileHashes) -> Result<Self> {
        let below: Vec<&str> = path.split(['/', ':']).filter(|name| !matches!(*name, "" | "..")).collect();
        let tag = paths::short_hash(&format!("{path}\n{}", blake3::Hash::from(digest)));
        let candidate = |number: usize| {
            let folder = format!("{}/kept/{}-{number}", paths::STATE_FOLDER, &tag[..FOLDER_HASH_DIGITS]);
            let copy = format!("{folder}/{}", below.join("/"));
            let is_new = !Path::new(&folder).exists();
            // Someone may have gone on working in an earlier copy.
            let is_usable = is_new || files.digest(&copy, StatMode::Fresh) == Some(digest);
            is_usable.then(|| Self { path: path.to_owned(), digest, folder, copy, is_new })
        };
        let backup = (1..).find_map(candidate).expect("some number is free");
        if backup.is_new {
            backup
                .copy_from(file)
                .with_context(|| format!("{path}: no job wrote this, and it cannot be kept as {}", backup.copy))?;
        }
        Ok(backup)
    }

    fn copy_from(&self, file: &Path) -> io::Result<()> {
        // The name is not random, so that what a killed bake leaves is replaced by the next.
        let partial = format!("{}.part", self.folder);
        fs::create_dir_all(paths::split(&self.copy).0)?;
        let mut copy = File::create(&partial)?;
        io::copy(&mut File::open(file)?, &mut copy)?;
        copy.sync_all()?;
        rename(partial, &self.copy)
    }

    /// Tells the user where the copy is.
    pub fn notice(&self) -> String {
        format!("{} held bytes that no finished job wrote; they are kept as {}", self.path, self.copy)
    }

    /// The notice, unless the same bytes are at the path after all, in which case the copy is not needed.
    fn keep_if_replaced(self, files: &FileHashes) -> Option<String> {
        if files.digest(&self.path, StatMode::Fresh) != Some(self.digest) {
            return Some(self.notice());
        }
        if self.is_new {
            // A copy that stays only takes room.
            let _ = fs::remove_dir_all(&self.folder);
        }
        None
    }
}

/// What was at the paths that a job may write, before it ran or was fetched.
pub struct Overwrites<'a> {
    job: &'a Job<'a>,
    authors: &'a Authors<'a>,
    files: &'a FileHashes,
    before: Vec<(String, Option<(Digest, Author)>)>,
    backups: Vec<Backup>,
    notices: Vec<String>,
}

impl<'a> Overwrites<'a> {
    /// Backs up what people wrote at the job's outputs, at those of its `last` run, and at `more` paths.
    pub fn begin(
        job: &'a Job,
        last: Option<&Record>,
        more: &[String],
        authors: &'a Authors,
        files: &'a FileHashes,
    ) -> Result<Self> {
        let written: Vec<&String> = last.into_iter().flat_map(Record::files).map(|file| &file.path).collect();
        let mut paths: Vec<&String> =
            job.outputs.iter().chain(&job.depfile).chain(more).chain(written.clone()).collect();
        paths.sort_unstable();
        paths.dedup();
        let mut overwrites = Self { job, authors, files, before: Vec::new(), backups: Vec::new(), notices: Vec::new() };
        let was_killed = last.is_some_and(|record| record.status == Status::Started);
        for path in paths {
            let Some(found) = files.content(path)? else {
                overwrites.before.push((path.clone(), None));
                continue;
            };
            // A link that the job made changes with what it leads to, and replacing it loses nothing.
            let is_own_link = || !job.is_tool() && written.contains(&path) && Path::new(path).is_symlink();
            let author = match authors.of(path, found) {
                Author::Person if is_own_link() => Author::Job,
                author => author,
            };
            if author != Author::Job {
                overwrites.backups.push(Backup::make(Path::new(path), path, found, files)?);
            }
            overwrites.before.push((path.clone(), Some((found, author))));
        }
        if was_killed {
            for path in &job.outputs {
                overwrites.back_up(Path::new(&paths::set_aside_path(path)), path)?;
            }
        }
        Ok(overwrites)
    }

    /// Backs up `file`, which was at `path`, unless a job wrote it.
    fn back_up(&mut self, file: &Path, path: &str) -> Result<()> {
        let Some(found) = self.files.content(&file.to_string_lossy())? else { return Ok(()) };
        let is_kept = self.backups.iter().any(|backup| backup.path == path && backup.digest == found);
        if !is_kept && self.authors.of(path, found) != Author::Job {
            self.backups.push(Backup::make(file, path, found, self.files)?);
        }
        Ok(())
    }

    /// The paths where a killed job may leave anything. A baker replaces a file whole or not at all, so a person's
    /// file stays known as theirs.
    pub fn at_risk(&self) -> impl Iterator<Item = OutputFile> {
        let is_cleared = |path: &String| !self.job.is_tool() && self.job.claims().any(|claim| claim == path);
        let at_risk = self
            .before
            .iter()
            .filter(move |(path, found)| !matches!(found, Some((_, Author::Person))) || is_cleared(path));
        at_risk.map(|(path, _)| OutputFile { path: path.clone(), digest: None })
    }

    /// What changed during a run that failed, and is not `known` to be its work. A person may have saved it meanwhile,
    /// so it is kept before it counts as the job's.
    pub fn left_by_failure(&mut self, known: &[OutputFile]) -> Vec<OutputFile> {
        let mut left = Vec::new();
        for (path, before) in self.before.iter().filter(|(path, _)| known.iter().all(|file| file.path != *path)) {
            let Some(now) = self.files.digest(path, StatMode::Fresh) else { continue };
            if before.is_some_and(|(then, _)| then == now) {
                continue;
            }
            let mut digest = Some(now);
            if !self.job.option_outputs.contains(path) {
                match Backup::make(Path::new(path), path, now, self.files) {
                    Ok(backup) => self.notices.push(backup.notice()),
                    Err(_) => digest = None,
                }
            }
            left.push(OutputFile { path: path.clone(), digest });
        }
        left
    }

    /// Backs up what the job's baker replaced, and gives a notice for each copy that stays.
    pub fn end(mut self) -> Vec<String> {
        let mut notices = std::mem::take(&mut self.notices);
        if self.job.is_tool() {
            let folder = paths::replaced_folder(&self.job.name);
            let mut is_all_backed_up = true;
            for Replaced { path, copy } in Replaced::list(Path::new(&folder)) {
                if let Err(error) = self.back_up(&copy, &paths::normalize(&path)) {
                    notices.push(format!("{error:#}; it is at {}", copy.display()));
                    is_all_backed_up = false;
                }
            }
            if is_all_backed_up {
                // If this fails, the files are backed up by the job's next run.
                let _ = fs::remove_dir_all(folder);
            }
        }
        notices.extend(self.backups.into_iter().filter_map(|backup| backup.keep_if_replaced(self.files)));
        notices
    }
}
