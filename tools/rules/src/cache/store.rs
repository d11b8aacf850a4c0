//! Somewhere that keeps bytes under names.

use std::io::{self, Read, Seek};

use anyhow::{Result, ensure};

use super::CacheSettings;
use super::folder::Folder;
use super::place::Place;
use super::web::Web;

pub trait Content: Read + Seek {}
impl<T: Read + Seek> Content for T {}

pub enum Fault {
    /// One object is not what its name says.
    Damaged,
    /// The store failed, for this cause. It holds no credentials.
    Unusable(String),
}

impl From<io::Error> for Fault {
    /// Only the kind is told, since a message may quote a signed URL.
    fn from(error: io::Error) -> Self {
        Self::Unusable(error.kind().to_string())
    }
}

pub trait Store: Sync {
    /// For messages; without credentials.
    fn name(&self) -> &str;
    /// The size that is expected sets how long it may take.
    fn get(&self, name: &str, expected_bytes: u64) -> Result<Option<Box<dyn Read>>, Fault>;
    /// Others see all of it or none.
    fn put(&self, name: &str, content: &mut dyn Content, bytes: u64) -> Result<(), Fault>;
    /// Removes what was used longest ago, if it has a limit.
    fn trim(&self) {}
}

pub fn open(settings: &CacheSettings) -> Result<Box<dyn Store>> {
    let Place::Url(url) = Place::parse(&settings.place)? else { return Ok(Box::new(Folder::new(settings))) };
    ensure!(settings.limit_bytes.is_none(), "--cache-limit is for a folder; give a server its own rule for expiry");
    Ok(Box::new(Web::new(url)?))
}
