//! The state in `.bake`: a log that is only appended to, and replaced whole when much of it is out of date.
//!
//! After the header come frames: a length and a CRC-32, each four bytes little-endian, then entries in postcard's
//! encoding. Reading stops at the first frame that is cut or damaged. That is safe because a record only ever says
//! that certain inputs gave certain outputs, and both are checked against the disk.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;

use anyhow::{Context, Result};
use bakehouse_command::write_atomically;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::console::Console;
use crate::files::{Files, Hashed, KnownFiles, lock};
use crate::project_lock::ProjectLock;
use crate::record::{Record, Records, Status};
use crate::{Action, Request, paths};

pub const FOLDER: &str = ".bake";
const HEADER: &[u8] = b"bakehouse state 2\n";
const ENTRIES_A_FRAME: usize = 1024;

#[derive(Debug, Deserialize, Serialize)]
enum Entry<'a> {
    File(Cow<'a, str>, Hashed),
    Job(Cow<'a, str>, Cow<'a, Record>),
    Forget(Cow<'a, str>),
}

#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    /// None in a dry run, which writes nothing.
    writer: Option<Mutex<Writer>>,
}

#[derive(Debug)]
struct Writer {
    log: File,
    entries: usize,
    project_lock: ProjectLock,
}

#[derive(Debug, Default)]
struct Contents {
    records: Records,
    files: KnownFiles,
    entries: usize,
    sound_bytes: usize,
}

impl Journal {
    /// Opens the state of one rule file and profile. Each has its own, so that none takes another's outputs for orphans.
    pub fn open(request: &Request, console: &Console) -> Result<(Self, Records, KnownFiles)> {
        let owner = paths::normalize(&request.rule_file.to_string_lossy())
            + "\n"
            + request.profile.as_deref().unwrap_or_default();
        let (path, read_only) =
            (Path::new(FOLDER).join(paths::tag(&owner) + ".state"), request.dry_run || request.action == Action::Graph);
        let unwritable = || format!("{FOLDER}: the state cannot be written; check this folder's permissions");
        let project_lock = (!read_only).then(|| ProjectLock::take(console)).transpose()?;
        let bytes = fs::read(&path).unwrap_or_default();
        let contents = decode(&bytes);
        let mut writer = None;
        if let Some(project_lock) = project_lock {
            if contents.sound_bytes == 0 || contents.sound_bytes < bytes.len() {
                let sound = if contents.sound_bytes == 0 { HEADER } else { &bytes[..contents.sound_bytes] };
                write_atomically(&path, sound).with_context(unwritable)?;
            }
            let log = File::options().append(true).open(&path).with_context(unwritable)?;
            writer = Some(Mutex::new(Writer { log, entries: contents.entries, project_lock }));
        }
        Ok((Self { path, writer }, contents.records, contents.files))
    }

    /// The standard input for a job.
    pub fn job_input(&self) -> Stdio {
        self.writer.as_ref().map_or_else(Stdio::null, |writer| lock(writer).project_lock.job_input())
    }

    /// Stores a job's record, and the hashes taken since the last.
    pub fn write(&self, name: &str, record: &Record, files: &Files) -> Result<()> {
        let job = Entry::Job(name.into(), Cow::Borrowed(record));
        self.append(&file_entries(files.take_unsaved()).chain([job]).collect::<Vec<_>>())
    }

    /// Replaces or drops a job's record.
    pub fn amend(&self, name: &str, record: Option<&Record>) -> Result<()> {
        self.append(&[record.map_or(Entry::Forget(name.into()), |it| Entry::Job(name.into(), Cow::Borrowed(it)))])
    }

    fn append(&self, entries: &[Entry]) -> Result<()> {
        let Some(writer) = self.writer.as_ref().filter(|_| !entries.is_empty()) else { return Ok(()) };
        let bytes = encode(entries)?;
        let mut writer = lock(writer);
        writer.entries += entries.len();
        writer.log.write_all(&bytes).with_context(|| format!("{}: cannot be written", self.path.display()))
    }

    /// Stores the last hashes, and rewrites the log if it has grown well past what it says.
    pub fn close(self, records: &Records, files: &Files) -> Result<()> {
        self.append(&file_entries(files.take_unsaved()).collect::<Vec<_>>())?;
        let Some(writer) = self.writer else { return Ok(()) };
        let Writer { log, entries, project_lock: _held } =
            writer.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
        drop(log);
        let live = records.len() + files.len();
        if entries <= live + live / 8 + 64 {
            return Ok(());
        }
        let mut in_use = HashSet::default();
        for record in records.values() {
            in_use.extend(record.files().map(|file| file.path.as_str()));
            if let Status::Built(key) = &record.status {
                in_use.extend(key.inputs.0.iter().map(|(path, _)| path.as_str()));
            }
        }
        let jobs = records.iter().map(|(name, record)| Entry::Job(name.into(), Cow::Borrowed(record)));
        let entries: Vec<_> = file_entries(files.worth_keeping(|path| in_use.contains(path))).chain(jobs).collect();
        write_atomically(&self.path, &[HEADER, &encode(&entries)?].concat())
    }
}

fn file_entries<'a>(hashes: Vec<(String, Hashed)>) -> impl Iterator<Item = Entry<'a>> {
    hashes.into_iter().map(|(path, hashed)| Entry::File(path.into(), hashed))
}

fn encode(entries: &[Entry]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for frame in entries.chunks(ENTRIES_A_FRAME) {
        let body = postcard::to_stdvec(frame)?;
        bytes.extend(u32::try_from(body.len())?.to_le_bytes());
        bytes.extend(crc32fast::hash(&body).to_le_bytes());
        bytes.extend(body);
    }
    Ok(bytes)
}

fn decode(bytes: &[u8]) -> Contents {
    let mut contents = Contents::default();
    let Some(mut rest) = bytes.strip_prefix(HEADER) else { return contents };
    while let Some((entries, after)) = decode_frame(rest) {
        rest = after;
        contents.entries += entries.len();
        for entry in entries {
            match entry {
                Entry::File(path, hashed) => drop(contents.files.insert(path.into_owned(), hashed.into())),
                Entry::Job(name, record) => drop(contents.records.insert(name.into_owned(), record.into_owned())),
                Entry::Forget(name) => drop(contents.records.remove(&*name)),
            }
        }
    }
    Contents { sound_bytes: bytes.len() - rest.len(), ..contents }
}

fn decode_frame(bytes: &[u8]) -> Option<(Vec<Entry<'static>>, &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (checksum, rest) = rest.split_first_chunk()?;
    let (body, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    (crc32fast::hash(body) == u32::from_le_bytes(*checksum)).then_some(())?;
    Some((postcard::from_bytes(body).ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_or_damaged_log_keeps_exactly_the_frames_before_the_damage() {
        let (rule, status) = ("rule".to_owned(), Status::Overtaken("é".to_owned()));
        let record = Record {
            rule,
            status,
            discovered: vec!["a".to_owned()],
            outputs: vec![],
            abandoned: vec![],
            account: Default::default(),
        };
        let (mut bytes, mut ends) = (HEADER.to_vec(), Vec::new());
        for name in ["a", "b", "c"] {
            bytes.extend(encode(&[Entry::Job(name.into(), Cow::Borrowed(&record))]).unwrap());
            ends.push(bytes.len());
        }
        assert_eq!(decode(&bytes).records["c"], record);
        let mut random = fastrand::Rng::with_seed(1);
        for at in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[at] ^= random.u8(1..);
            let whole = ends.iter().filter(|&&end| end <= at).count();
            assert_eq!((decode(&bytes[..at]).records.len(), decode(&damaged).records.len()), (whole, whole));
        }
    }
}
