//! The shared cache: what a job made, found by everything that it was made from.
//!
//! There are three kinds of object, each named by a hash. A *file* is an output's content. An *entry* lists the
//! outputs for one key. A job that discovers inputs cannot know its key beforehand, so a *list*, named by the part
//! that is known, holds the sets of inputs that such jobs have gone on to read.
//!
//! Nothing that is read is trusted, and nothing that goes wrong here fails a bake.

mod folder;
mod hit;
mod object;
mod place;
mod store;
mod web;

use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, bail};

pub use self::hit::Hit;
use self::object::{Entry, Kind, Stored};
use self::store::{Fault, Store};
use crate::console::Console;
use crate::environment::S3_VARIABLES;
use crate::files::{Digest, Files, Look};
use crate::job::Job;
use crate::notes::Note;
use crate::paths;
use crate::plan::Plan;
use crate::record::{Account, Key, Record, Status};
use crate::snapshot::Snapshot;

/// A list keeps the newest so many sets.
const MOST_SETS: usize = 16;

/// Which cache, and how it is used.
#[derive(Clone)]
pub struct CacheSettings {
    /// A folder or a URL, which may hold a password.
    pub place: String,
    /// Whether nothing is stored.
    pub read_only: bool,
    /// What a folder is cut down to after a bake.
    pub limit_bytes: Option<u64>,
}

pub struct Cache<'a> {
    store: Box<dyn Store>,
    plan: &'a Plan<'a>,
    files: &'a Files,
    console: &'a Console,
    is_readable: AtomicBool,
    is_writable: AtomicBool,
    has_warned: AtomicBool,
}

impl<'a> Cache<'a> {
    /// Fails only if the settings make no sense.
    pub fn open(settings: &CacheSettings, plan: &'a Plan, files: &'a Files, console: &'a Console) -> Result<Self> {
        let wants_credentials = |job: &'a Job| Some((job.rule, job.rule.environment.first_of(&S3_VARIABLES)?));
        let is_on_s3 = settings.place.get(..3).is_some_and(|scheme| scheme.eq_ignore_ascii_case("s3:"));
        if let Some((rule, name)) = plan.jobs.iter().take_while(|_| is_on_s3).find_map(wants_credentials) {
            bail!("{}: no job gets {name}, which is the cache's; give this one its own, with AWS_PROFILE", rule.place);
        }
        let (is_readable, is_writable, has_warned) = (true.into(), (!settings.read_only).into(), false.into());
        Ok(Self { store: store::open(settings)?, plan, files, console, is_readable, is_writable, has_warned })
    }

    /// What jobs like this one have gone on to read, the newest first. `now` is its key with what it read last time.
    pub fn discovered_sets(&self, job: &Job, last: Option<&Record>, now: &Key) -> Vec<Vec<String>> {
        if !job.discovers_inputs() {
            return vec![Vec::new()];
        }
        self.read(|| self.key_with(job, last, now, &[]).map_or(Ok(Vec::new()), |stated| self.sets(&stated.digest())))
    }

    /// A job's outputs for one of those `sets`, verified and ready to be put in place.
    pub fn fetch(&self, job: &Job, last: Option<&Record>, now: &Key, sets: Vec<Vec<String>>) -> Option<Hit> {
        self.read(|| self.find(job, last, now, sets))
    }

    fn read<T: Default>(&self, read: impl FnOnce() -> Result<T, Fault>) -> T {
        let found = self.is_readable.load(Ordering::Relaxed).then(read).transpose();
        found
            .inspect_err(|fault| self.suffer(fault, &[&self.is_readable, &self.is_writable]))
            .ok()
            .flatten()
            .unwrap_or_default()
    }

    /// Stores a job that has just run, unless an input changed meanwhile.
    pub fn store(&self, job: &Job, record: &Record) {
        if let (Status::Built(key), true) = (&record.status, self.is_writable.load(Ordering::Relaxed))
            && let Err(fault) = self.send(job, record, key)
        {
            self.suffer(&fault, &[&self.is_writable]);
        }
    }

    /// Keeps a folder within its limit.
    pub fn close(&self) {
        self.store.trim();
    }

    /// A store that fails is left alone from then on. A damaged object is written anew once its job has run.
    fn suffer(&self, fault: &Fault, abilities: &[&AtomicBool]) {
        let consequence = match fault {
            Fault::Damaged => "holds a damaged entry, which is baked again".to_owned(),
            Fault::Unusable(cause) => {
                abilities.iter().for_each(|ability| ability.store(false, Ordering::Relaxed));
                let verb = if self.is_readable.load(Ordering::Relaxed) { "written" } else { "read" };
                format!("cannot be {verb} ({cause}); the bake goes on without that")
            }
        };
        if !self.has_warned.swap(true, Ordering::Relaxed) {
            self.console.warn(&format!("the cache {} {consequence}", self.store.name()));
        }
    }

    fn key_with(&self, job: &Job, record: Option<&Record>, key: &Key, discovered: &[String]) -> Option<Key> {
        let wrote: Vec<&str> = record.into_iter().flat_map(Record::files).map(|file| file.path.as_str()).collect();
        let inputs = Snapshot::take(job, discovered, &wrote, self.files, Look::Once).ok()?;
        Some(Key { program: key.program, command: key.command, inputs })
    }

    fn find(&self, job: &Job, last: Option<&Record>, now: &Key, sets: Vec<Vec<String>>) -> Result<Option<Hit>, Fault> {
        for discovered in sets {
            let Some(key) = self.key_with(job, last, now, &discovered) else { continue };
            let Some(entry) = object::read::<Entry>(&*self.store, Kind::Entry, &key.digest())? else { continue };
            // Where a file that one set names is missing, another set may give the same key.
            if entry.discovered != discovered {
                continue;
            } else if !self.is_job_s_own(job, &entry) {
                return Err(Fault::Damaged);
            }
            return Hit::download(&*self.store, job, key, entry, self.files);
        }
        Ok(None)
    }

    fn sets(&self, stated: &Digest) -> Result<Vec<Vec<String>>, Fault> {
        Ok(object::read(&*self.store, Kind::List, stated)?.unwrap_or_default())
    }

    /// An entry must hold what the job promises, and may add only files beside or below those, that are nobody else's.
    fn is_job_s_own(&self, job: &Job, entry: &Entry) -> bool {
        let holds = |path: &String| entry.outputs.iter().any(|output| output.path == *path);
        let is_extra = |path: &String| {
            let is_plain = |rest: &str| rest.split('/').all(|name| !name.starts_with('.') && !name.contains(':'));
            job.discovers_inputs()
                && *path == paths::normalize(path)
                && job.outputs.iter().any(|output| paths::below(paths::split(output).0, path).is_some_and(is_plain))
                && self.plan.claimant(path).is_none()
                && !job.inputs.contains(path)
                && !entry.discovered.contains(path)
        };
        !entry.outputs.is_empty()
            && job.outputs.iter().skip(usize::from(job.may_rename_output())).all(holds)
            && entry.outputs.iter().all(|output| job.outputs.contains(&output.path) || is_extra(&output.path))
    }

    /// Files go first and the list last, so that whatever can be found is whole.
    fn send(&self, job: &Job, record: &Record, key: &Key) -> Result<(), Fault> {
        let describe = |path: &str, digest: Option<Digest>| Stored::of(path, digest?);
        let outputs = record.outputs.iter().map(|output| describe(&output.path, output.digest)).collect();
        let Some(outputs) = outputs else { return Ok(()) };
        let notes = Note::ALL.into_iter().filter_map(|note| note.kept(job).filter(|path| Path::new(path).exists()));
        let notes = notes.filter_map(|path| describe(&path, self.files.digest(&path, Look::Again))).collect();
        // A log may hold anything that its program was told, so only a baker's warnings are shared.
        let warnings = record.account.log.lines().filter(|line| job.is_tool() && line.starts_with("warning: "));
        let account = Account { seconds: record.account.seconds, log: Vec::from_iter(warnings).join("\n") };
        let entry = Entry { discovered: record.discovered.clone(), outputs, notes, account };
        if !self.is_job_s_own(job, &entry) {
            return Ok(());
        }
        for stored in entry.outputs.iter().chain(&entry.notes) {
            let Ok(mut file) = File::open(&stored.path) else { return Ok(()) };
            self.store.put(&Kind::File.name(&stored.digest), &mut file, stored.bytes)?;
        }
        object::write(&*self.store, Kind::Entry, &key.digest(), &entry)?;
        let Some(stated) = job.discovers_inputs().then(|| self.key_with(job, Some(record), key, &[])).flatten() else {
            return Ok(());
        };
        let mut sets = match self.sets(&stated.digest()) {
            Err(Fault::Damaged) => Vec::new(),
            sets => sets?,
        };
        // Of two machines that do this at once, one may lose its set. That costs a later miss and no more.
        sets.retain(|set| *set != entry.discovered);
        sets.insert(0, entry.discovered);
        sets.truncate(MOST_SETS);
        object::write(&*self.store, Kind::List, &stated.digest(), &sets)
    }
}
