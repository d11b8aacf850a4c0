//! The shared cache: what a job made, found by everything that it was made from.
//!
//! There are three kinds of object, each named by a hash. A *file* is an output's content. An *entry* lists the
//! outputs for one key. A job that discovers inputs cannot know its key beforehand, so a *list*, named by the part
//! that is known, holds the sets of inputs that such jobs have gone on to read.
//!
//! Nothing that is read is trusted, and nothing that goes wrong here fails a bake.

mod folder;
mod hit;
mod http;
mod location;
mod object;
mod store;

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail, ensure};

use self::folder::FolderStore;
pub use self::hit::CacheHit;
use self::http::HttpStore;
use self::location::Location;
use self::object::{CacheEntry, ObjectKind, StoredFile};
use self::store::{Store, StoreError};
use crate::console::Console;
use crate::execute::attachments::Attachment;
use crate::freshness::inputs::snapshot_inputs;
use crate::paths;
use crate::plan::Plan;
use crate::plan::job::Job;
use crate::request::CacheOptions;
use crate::rule_file::environment::S3_VARIABLES;
use crate::state::hashes::{Digest, FileHashes, StatMode};
use crate::state::record::{JobKey, Record, RunLog, Status};

/// A list keeps the newest so many sets of inputs. Each may cost a request when a job is looked up.
const MAX_INPUT_SETS: usize = 16;

pub struct Cache<'a> {
    store: Box<dyn Store>,
    plan: &'a Plan<'a>,
    files: &'a FileHashes,
    console: &'a Console,
    is_read_only: bool,
    faults: &'a StoreFaults,
}

/// What has gone wrong with the store. It is remembered for the whole bake, however often the cache is opened.
#[derive(Default)]
pub struct StoreFaults {
    is_unreadable: AtomicBool,
    is_unwritable: AtomicBool,
    has_warned: AtomicBool,
}

impl<'a> Cache<'a> {
    /// None if the options name no cache. Fails only if they make no sense.
    pub fn open(
        options: &CacheOptions,
        plan: &'a Plan,
        files: &'a FileHashes,
        console: &'a Console,
        faults: &'a StoreFaults,
    ) -> Result<Option<Self>> {
        let Some(location) = &options.location else { return Ok(None) };
        if location.split_once(':').is_some_and(|(scheme, _)| scheme.eq_ignore_ascii_case("s3")) {
            refuse_sharing_credentials(plan)?;
        }
        Ok(Some(Self {
            store: open_store(location, options)?,
            plan,
            files,
            console,
            is_read_only: options.read_only,
            faults,
        }))
    }

    /// What jobs like this one have gone on to read, the newest first. `now` is its key with what it read last time.
    pub fn discovered_sets(&self, job: &Job, last: Option<&Record>, now: &JobKey) -> Vec<Vec<String>> {
        if !job.discovers_inputs() {
            return vec![Vec::new()];
        }
        self.read(|| {
            self.key_with(job, last, now, &[]).map_or(Ok(Vec::new()), |stated| self.read_input_sets(&stated.digest()))
        })
    }

    /// A job's outputs for one of those `sets`, verified and ready to be put in place.
    pub fn fetch(&self, job: &Job, last: Option<&Record>, now: &JobKey, sets: Vec<Vec<String>>) -> Option<CacheHit> {
        self.read(|| self.find(job, last, now, sets))
    }

    fn read<T: Default>(&self, read: impl FnOnce() -> Result<T, StoreError>) -> T {
        if self.faults.is_unreadable.load(Ordering::Relaxed) {
            return T::default();
        }
        read()
            .inspect_err(|error| self.handle_error(error, &[&self.faults.is_unreadable, &self.faults.is_unwritable]))
            .unwrap_or_default()
    }

    /// Stores a job that has just run, unless an input changed meanwhile.
    pub fn store(&self, job: &Job, record: &Record) {
        if let Status::Built(key) = &record.status
            && !self.is_read_only
            && !self.faults.is_unwritable.load(Ordering::Relaxed)
            && let Err(error) = self.upload(job, record, key)
        {
            self.handle_error(&error, &[&self.faults.is_unwritable]);
        }
    }

    /// Keeps a folder within its limit.
    pub fn close(&self) {
        self.store.trim();
    }

    /// Warns once, and notes these `faults` if the store failed. A damaged object is written anew once its job
    /// has run.
    fn handle_error(&self, error: &StoreError, faults: &[&AtomicBool]) {
        let consequence = match error {
            StoreError::Damaged => "holds a damaged entry, which is baked again".to_owned(),
            StoreError::Unusable(cause) => {
                for fault in faults {
                    fault.store(true, Ordering::Relaxed);
                }
                let verb = if self.faults.is_unreadable.load(Ordering::Relaxed) { "read" } else { "written" };
                format!("cannot be {verb} ({cause}); the bake goes on without that")
            }
        };
        if !self.faults.has_warned.swap(true, Ordering::Relaxed) {
            self.console.warn(&format!("the cache {} {consequence}", self.store.name()));
        }
    }

    /// `key` as it would be with these `discovered` inputs. None if an input cannot be read.
    fn key_with(&self, job: &Job, record: Option<&Record>, key: &JobKey, discovered: &[String]) -> Option<JobKey> {
        let wrote: Vec<&str> = record.into_iter().flat_map(Record::files).map(|file| file.path.as_str()).collect();
        let inputs = snapshot_inputs(job, discovered, &wrote, self.files, StatMode::Cached).ok()?;
        Some(JobKey { program: key.program, command: key.command, inputs })
    }

    fn find(
        &self,
        job: &Job,
        last: Option<&Record>,
        now: &JobKey,
        sets: Vec<Vec<String>>,
    ) -> Result<Option<CacheHit>, StoreError> {
        for discovered in sets {
            let Some(key) = self.key_with(job, last, now, &discovered) else { continue };
            let Some(entry) = object::read::<CacheEntry>(&*self.store, ObjectKind::Entry, &key.digest())? else {
                continue;
            };
            // Where a file that one set names is missing, another set may give the same key.
            if entry.discovered != discovered {
                continue;
            } else if !self.is_valid_for_job(job, &entry) {
                return Err(StoreError::Damaged);
            }
            return CacheHit::download(&*self.store, job, key, entry, self.files);
        }
        Ok(None)
    }

    fn read_input_sets(&self, stated: &Digest) -> Result<Vec<Vec<String>>, StoreError> {
        Ok(object::read(&*self.store, ObjectKind::List, stated)?.unwrap_or_default())
    }

    /// An entry must hold what the job promises, and may add only files beside or below those, that are nobody else's.
    fn is_valid_for_job(&self, job: &Job, entry: &CacheEntry) -> bool {
        let holds = |path: &String| entry.outputs.iter().any(|output| output.path == *path);
        let is_extra = |path: &String| {
            let is_plain = |rest: &str| rest.split('/').all(|name| !name.starts_with('.') && !name.contains(':'));
            job.discovers_inputs()
                && *path == paths::normalize(path)
                && job.all_outputs().any(|output| paths::below(paths::split(output).0, path).is_some_and(is_plain))
                && self.plan.claimant(path).is_none_or(|_| job.found_outputs.contains(path))
                && !job.inputs.contains(path)
                && !entry.discovered.contains(path)
        };
        !entry.outputs.is_empty()
            && job.outputs.iter().skip(usize::from(job.may_rename_output())).all(holds)
            && entry.outputs.iter().all(|output| job.outputs.contains(&output.path) || is_extra(&output.path))
    }

    /// Files go first and the list last, so that whatever can be found is whole.
    fn upload(&self, job: &Job, record: &Record, key: &JobKey) -> Result<(), StoreError> {
        let describe = |path: &str, digest: Option<Digest>| StoredFile::of(path, digest?);
        let outputs = record.outputs.iter().map(|output| describe(&output.path, output.digest)).collect();
        let Some(outputs) = outputs else { return Ok(()) };
        let attachments = Attachment::ALL
            .into_iter()
            .filter_map(|attachment| attachment.state_path(job).filter(|path| Path::new(path).exists()));
        let attachments =
            attachments.filter_map(|path| describe(&path, self.files.digest(&path, StatMode::Fresh))).collect();
        // A log may hold anything that its program was told, so only a baker's warnings are shared.
        let warnings = record.run_log.text.lines().filter(|line| job.is_tool() && line.starts_with("warning: "));
        let run_log = RunLog { seconds: record.run_log.seconds, text: Vec::from_iter(warnings).join("\n") };
        let entry = CacheEntry { discovered: record.discovered.clone(), outputs, attachments, run_log };
        if !self.is_valid_for_job(job, &entry) {
            return Ok(());
        }
        for stored in entry.outputs.iter().chain(&entry.attachments) {
            let Ok(mut file) = File::open(&stored.path) else { return Ok(()) };
            self.store.put(&ObjectKind::File.name(&stored.digest), &mut file, stored.bytes)?;
        }
        object::write(&*self.store, ObjectKind::Entry, &key.digest(), &entry)?;
        if job.discovers_inputs()
            && let Some(stated) = self.key_with(job, Some(record), key, &[])
        {
            self.add_input_set(&stated, entry.discovered)?;
        }
        Ok(())
    }

    /// Puts a set first in the list of the key that has only the `stated` inputs.
    fn add_input_set(&self, stated: &JobKey, discovered: Vec<String>) -> Result<(), StoreError> {
        let mut sets = match self.read_input_sets(&stated.digest()) {
            Err(StoreError::Damaged) => Vec::new(),
            sets => sets?,
        };
        // Of two machines that do this at once, one may lose its set. That costs a later miss and no more.
        sets.retain(|set| *set != discovered);
        sets.insert(0, discovered);
        sets.truncate(MAX_INPUT_SETS);
        object::write(&*self.store, ObjectKind::List, &stated.digest(), &sets)
    }
}

fn refuse_sharing_credentials(plan: &Plan) -> Result<()> {
    for rule in plan.jobs.iter().map(|job| job.rule) {
        if let Some(name) = rule.environment.first_of(&S3_VARIABLES) {
            bail!("{}: no job gets {name}, which is the cache's; give this one its own, with AWS_PROFILE", rule.place);
        }
    }
    Ok(())
}

fn open_store(location: &str, options: &CacheOptions) -> Result<Box<dyn Store>> {
    let Location::Url(url) = Location::parse(location)? else {
        return Ok(Box::new(FolderStore::new(location, options)));
    };
    ensure!(options.limit_bytes.is_none(), "--cache-limit is for a folder; give a server its own rule for expiry");
    Ok(Box::new(HttpStore::new(url)?))
}
