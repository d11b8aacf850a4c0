//! The state in `.bake`: a log that is only appended to, and replaced whole when much of it is out of date.
//!
//! After the header come frames: a length and a CRC-32, each four bytes little-endian, then entries in postcard's
//! encoding. Reading stops at the first frame that is cut or damaged. That is safe because a record only ever says
//! that certain inputs gave certain outputs, and both are checked against the disk.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use bakehouse_files::write_atomically;
use bakehouse_files::writing::unwritable;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use super::hashes::{CachedHashes, FileHashes, StampedDigest};
use super::project_lock::ProjectLock;
use super::record::{Record, Records};
use crate::console::Console;
use crate::paths;
use crate::rule_file::configuration::Configuration;
use crate::sync::lock;

const HEADER: &[u8] = b"bakehouse state 2\n";
/// Bounds what one damaged byte loses, and what is decoded at once.
const MAX_FRAME_ENTRIES: usize = 1024;
/// The log is rewritten once its outdated entries exceed one for this many live ones, plus `COMPACTION_SLACK`.
const LIVE_ENTRIES_PER_OUTDATED: usize = 8;
/// In entries. It keeps a small project's log from being rewritten by every bake.
const COMPACTION_SLACK: usize = 64;

#[derive(Debug, Deserialize, Serialize)]
enum LogEntry<'a> {
    File(Cow<'a, str>, StampedDigest),
    Job(Cow<'a, str>, Cow<'a, Record>),
    Forget(Cow<'a, str>),
    Configuration(Cow<'a, Configuration>),
}

/// What one configuration's journal says.
#[derive(Debug)]
pub struct State {
    /// None until this release has baked it.
    pub configuration: Option<Configuration>,
    pub records: Records,
}

#[derive(Debug)]
pub struct Journal {
    path: PathBuf,
    configuration: Configuration,
    /// None in a dry run, which writes nothing.
    writer: Option<Mutex<Writer>>,
}

#[derive(Debug)]
struct Writer {
    log: Log,
    entries: usize,
    project_lock: ProjectLock,
}

/// The file, and where its last whole frame ends.
#[derive(Debug)]
struct Log {
    file: File,
    valid_bytes: u64,
}

#[derive(Debug, Default)]
struct Contents {
    configuration: Option<Configuration>,
    records: Records,
    files: CachedHashes,
    entries: usize,
    valid_bytes: usize,
}

impl Journal {
    pub fn open(
        configuration: &Configuration,
        read_only: bool,
        console: &Console,
    ) -> Result<(Self, Records, CachedHashes)> {
        let path = path_of(configuration);
        ensure!(path.is_file() || !path.exists(), "{}: this is not a file; delete it", path.display());
        let project_lock = (!read_only).then(|| ProjectLock::take(console)).transpose()?;
        let contents = decode(&fs::read(&path).unwrap_or_default());
        let mut writer = None;
        if let Some(project_lock) = project_lock {
            let log = Log::open(&path, contents.valid_bytes as u64).map_err(|error| unwritable(&path, &error))?;
            writer = Some(Mutex::new(Writer { log, entries: contents.entries, project_lock }));
        }
        let journal = Self { path, configuration: configuration.clone(), writer };
        if contents.configuration.is_some() {
            return Ok((journal, contents.records, contents.files));
        }
        // A full disk must not stop `--clean`, and the next bake tries again.
        let _ = journal.append(&[LogEntry::Configuration(Cow::Borrowed(configuration))]);
        Ok((journal, contents.records, CachedHashes::default()))
    }

    /// The standard input for a job.
    pub fn job_input(&self) -> Stdio {
        self.writer.as_ref().map_or_else(Stdio::null, |writer| lock(writer).project_lock.job_input())
    }

    /// Stores a job's record, and the hashes taken since the last.
    pub fn write(&self, name: &str, record: &Record, files: &FileHashes) -> Result<()> {
        let job = LogEntry::Job(name.into(), Cow::Borrowed(record));
        self.append(&file_entries(files.take_unsaved()).chain([job]).collect::<Vec<_>>())
    }

    /// Replaces or drops a job's record, to forget files. If that cannot be stored, the next bake works it out again;
    /// so a full disk does not stop `--clean`.
    pub fn amend(&self, name: &str, record: Option<&Record>) {
        let entry =
            record.map_or(LogEntry::Forget(name.into()), |record| LogEntry::Job(name.into(), Cow::Borrowed(record)));
        let _ = self.append(&[entry]);
    }

    fn append(&self, entries: &[LogEntry]) -> Result<()> {
        let Some(writer) = self.writer.as_ref().filter(|_| !entries.is_empty()) else { return Ok(()) };
        let bytes = encode(entries)?;
        let mut writer = lock(writer);
        writer.entries += entries.len();
        writer.log.append(&bytes).map_err(|error| unwritable(&self.path, &error))
    }

    /// Stores the last hashes, and rewrites the log if it holds many outdated entries.
    pub fn close(self, records: &Records, files: &FileHashes) -> Result<()> {
        self.append(&file_entries(files.take_unsaved()).collect::<Vec<_>>())?;
        let Some(writer) = self.writer else { return Ok(()) };
        let Writer { log, entries, project_lock: _held } =
            writer.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
        drop(log);
        let live = records.len() + files.len();
        if entries <= live + live / LIVE_ENTRIES_PER_OUTDATED + COMPACTION_SLACK {
            return Ok(());
        }
        let mut in_use = HashSet::default();
        for record in records.values() {
            in_use.extend(record.files().map(|file| file.path.as_str()));
            in_use.extend(record.inputs().map(String::as_str));
        }
        let jobs = records.iter().map(|(name, record)| LogEntry::Job(name.into(), Cow::Borrowed(record)));
        let mut entries = vec![LogEntry::Configuration(Cow::Borrowed(&self.configuration))];
        entries.extend(file_entries(files.live_hashes(|path| in_use.contains(path))).chain(jobs));
        write_atomically(&self.path, &[HEADER, &encode(&entries)?].concat())
    }
}

impl State {
    pub fn of(configuration: &Configuration) -> Self {
        Self { configuration: Some(configuration.clone()), ..Self::read(&path_of(configuration)) }
    }

    /// The state of every other configuration that has been baked in this project.
    pub fn others(own: &Configuration) -> Vec<Self> {
        let own = path_of(own);
        let entries = fs::read_dir(paths::STATE_FOLDER).into_iter().flatten().flatten().map(|entry| entry.path());
        let is_other = |path: &PathBuf| {
            *path != own && path.extension().is_some_and(|extension| extension == "state") && path.is_file()
        };
        let mut paths: Vec<PathBuf> = entries.filter(is_other).collect();
        paths.sort();
        paths.iter().map(|path| Self::read(path)).collect()
    }

    fn read(path: &Path) -> Self {
        let Contents { configuration, records, .. } = decode(&fs::read(path).unwrap_or_default());
        Self { configuration, records }
    }
}

fn path_of(configuration: &Configuration) -> PathBuf {
    Path::new(paths::STATE_FOLDER).join(configuration.short_hash() + ".state")
}

impl Log {
    /// Cuts off what is damaged, which needs no room on the disk.
    fn open(path: &Path, valid_bytes: u64) -> io::Result<Self> {
        let file = File::options().write(true).create(true).truncate(false).open(path)?;
        if file.metadata()?.len() > valid_bytes {
            file.set_len(valid_bytes)?;
        }
        Ok(Self { file, valid_bytes })
    }

    /// Writes over any frame that a full disk cut short, which would hide all that came after it.
    fn append(&mut self, frames: &[u8]) -> io::Result<()> {
        let header = if self.valid_bytes == 0 { HEADER } else { &[] };
        self.file.seek(SeekFrom::Start(self.valid_bytes))?;
        self.file.write_all(header)?;
        self.file.write_all(frames)?;
        self.valid_bytes += (header.len() + frames.len()) as u64;
        Ok(())
    }
}

fn file_entries<'a>(hashes: Vec<(String, StampedDigest)>) -> impl Iterator<Item = LogEntry<'a>> {
    hashes.into_iter().map(|(path, hashed)| LogEntry::File(path.into(), hashed))
}

fn encode(entries: &[LogEntry]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for frame in entries.chunks(MAX_FRAME_ENTRIES) {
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
                LogEntry::File(path, hashed) => drop(contents.files.insert(path.into_owned(), hashed.into())),
                LogEntry::Job(name, record) => drop(contents.records.insert(name.into_owned(), record.into_owned())),
                LogEntry::Forget(name) => drop(contents.records.remove(&*name)),
                LogEntry::Configuration(configuration) => {
                    contents.configuration = Some(configuration.into_owned());
                    // Hashes before it are release 0.1.0's, which did not look for Git LFS pointers.
                    contents.files.clear();
                }
            }
        }
    }
    Contents { valid_bytes: bytes.len() - rest.len(), ..contents }
}

fn decode_frame(bytes: &[u8]) -> Option<(Vec<LogEntry<'static>>, &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    let (checksum, rest) = rest.split_first_chunk()?;
    let (body, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize)?;
    (crc32fast::hash(body) == u32::from_le_bytes(*checksum)).then_some(())?;
    Some((postcard::from_bytes(body).ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::record::Status;

    #[test]
    fn a_frame_that_was_cut_short_hides_no_later_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("state");
        let frame = |name: &str| encode(&[LogEntry::Forget(name.into())]).unwrap();
        let mut log = Log::open(&path, 0).unwrap();
        log.append(&frame("a")).unwrap();
        log.file.write_all(&frame("a name that is cut short")[..25]).unwrap();
        log.append(&frame("b")).unwrap();
        let contents = decode(&fs::read(&path).unwrap());
        assert_eq!(contents.entries, 2);
        Log::open(&path, contents.valid_bytes as u64).unwrap();
        assert_eq!(fs::read(&path).unwrap(), [HEADER, &frame("a"), &frame("b")].concat());
    }

    #[test]
    fn a_count_that_a_frame_cannot_back_is_damage() {
        let body = [0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0x7F];
        let bytes = [HEADER, &8u32.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat();
        assert_eq!(decode(&bytes).valid_bytes, HEADER.len());
    }

    #[test]
    fn a_cut_or_damaged_log_keeps_exactly_the_frames_before_the_damage() {
        let record = Record {
            rule: "rule".to_owned(),
            status: Status::InputChangedMidRun("é".to_owned()),
            discovered: vec!["a".to_owned()],
            outputs: vec![],
            abandoned: vec![],
            run_log: Default::default(),
        };
        let mut bytes = HEADER.to_vec();
        let mut ends = Vec::new();
        for name in ["a", "b", "c"] {
            bytes.extend(encode(&[LogEntry::Job(name.into(), Cow::Borrowed(&record))]).unwrap());
            ends.push(bytes.len());
        }
        assert_eq!(decode(&bytes).records["c"], record);
        let mut random = fastrand::Rng::with_seed(1);
        for offset in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[offset] ^= random.u8(1..);
            let whole = ends.iter().filter(|&&end| end <= offset).count();
            assert_eq!((decode(&bytes[..offset]).records.len(), decode(&damaged).records.len()), (whole, whole));
        }
    }
}
