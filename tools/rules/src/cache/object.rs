//! How the cache's objects are named, encoded and checksummed.

use std::io::{Cursor, Read};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::store::{Store, StoreError};
use crate::state::hashes::Digest;
use crate::state::record::RunLog;

/// No more than this is read of an entry or a list, so that a damaged one cannot exhaust memory.
const MAX_OBJECT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub enum ObjectKind {
    File,
    Entry,
    List,
}

#[derive(Deserialize, Serialize)]
pub struct CacheEntry {
    pub discovered: Vec<String>,
    pub outputs: Vec<StoredFile>,
    pub attachments: Vec<StoredFile>,
    pub run_log: RunLog,
}

#[derive(Deserialize, Serialize)]
pub struct StoredFile {
    pub path: String,
    pub digest: Digest,
    pub bytes: u64,
    pub is_executable: bool,
}

impl ObjectKind {
    /// An object's name. The number rises with any change to its format, so that releases can share one cache.
    pub fn name(self, digest: &Digest) -> String {
        let extension = match self {
            Self::File => "file",
            Self::Entry => "entry2",
            Self::List => "list2",
        };
        format!("{}.{extension}", blake3::Hash::from(*digest).to_hex())
    }
}

impl StoredFile {
    /// None unless it is a plain file: a link would come back as a copy.
    pub fn of(path: &str, digest: Digest) -> Option<Self> {
        let metadata = std::fs::symlink_metadata(path).ok().filter(std::fs::Metadata::is_file)?;
        #[cfg(unix)]
        let is_executable = std::os::unix::fs::MetadataExt::mode(&metadata) & 0o100 != 0;
        #[cfg(not(unix))]
        let is_executable = false;
        Some(Self { path: path.to_owned(), digest, bytes: metadata.len(), is_executable })
    }
}

/// Covers the name too, so that an object under another's name counts as damaged.
fn checksum(name: &str, body: &[u8]) -> Digest {
    blake3::Hasher::new().update(name.as_bytes()).update(body).finalize().into()
}

pub fn read<T: DeserializeOwned>(
    store: &dyn Store,
    kind: ObjectKind,
    digest: &Digest,
) -> Result<Option<T>, StoreError> {
    let name = kind.name(digest);
    let mut bytes = Vec::new();
    let Some(reader) = store.get(&name, 0)? else { return Ok(None) };
    reader.take(MAX_OBJECT_BYTES).read_to_end(&mut bytes)?;
    let (_, body) = bytes
        .split_first_chunk()
        .filter(|(found, body)| **found == checksum(&name, body))
        .ok_or(StoreError::Damaged)?;
    postcard::from_bytes(body).map(Some).map_err(|_| StoreError::Damaged)
}

pub fn write(store: &dyn Store, kind: ObjectKind, digest: &Digest, value: &impl Serialize) -> Result<(), StoreError> {
    let name = kind.name(digest);
    let body = postcard::to_stdvec(value).map_err(|_| StoreError::Damaged)?;
    let bytes = [&checksum(&name, &body)[..], &body].concat();
    store.put(&name, &mut Cursor::new(&bytes), bytes.len() as u64)
}
