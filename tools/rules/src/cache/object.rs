//! How the cache's objects are named and sealed.

use std::io::{Cursor, Read};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::store::{Fault, Store};
use crate::files::Digest;
use crate::record::Account;

/// Of an entry or a list.
const MOST_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy)]
pub enum Kind {
    File,
    Entry,
    List,
}

#[derive(Deserialize, Serialize)]
pub struct Entry {
    pub discovered: Vec<String>,
    pub outputs: Vec<Stored>,
    pub notes: Vec<Stored>,
    pub account: Account,
}

#[derive(Deserialize, Serialize)]
pub struct Stored {
    pub path: String,
    pub digest: Digest,
    pub bytes: u64,
    pub is_executable: bool,
}

impl Kind {
    /// The number rises with any change to what is stored, so that releases can share a cache without meeting.
    pub fn name(self, digest: &Digest) -> String {
        format!("{}.{}", blake3::Hash::from(*digest).to_hex(), ["file", "entry2", "list2"][self as usize])
    }
}

impl Stored {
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
fn seal(name: &str, body: &[u8]) -> Digest {
    blake3::Hasher::new().update(name.as_bytes()).update(body).finalize().into()
}

pub fn read<T: DeserializeOwned>(store: &dyn Store, kind: Kind, digest: &Digest) -> Result<Option<T>, Fault> {
    let (name, mut bytes) = (kind.name(digest), Vec::new());
    let Some(reader) = store.get(&name, 0)? else { return Ok(None) };
    reader.take(MOST_BYTES).read_to_end(&mut bytes)?;
    let (_, body) =
        bytes.split_first_chunk().filter(|(found, body)| **found == seal(&name, body)).ok_or(Fault::Damaged)?;
    postcard::from_bytes(body).map(Some).map_err(|_| Fault::Damaged)
}

pub fn write(store: &dyn Store, kind: Kind, digest: &Digest, value: &impl Serialize) -> Result<(), Fault> {
    let (name, body) = (kind.name(digest), postcard::to_stdvec(value).map_err(|_| Fault::Damaged)?);
    let bytes = [&seal(&name, &body)[..], &body].concat();
    store.put(&name, &mut Cursor::new(&bytes), bytes.len() as u64)
}
