//! Somewhere that keeps bytes under names.

use std::io::{self, Read, Seek};

/// What is stored. It is rewound for a retry or a redirect.
pub trait Content: Read + Seek {}
impl<T: Read + Seek> Content for T {}

pub enum StoreError {
    /// One object is not what its name says.
    Damaged,
    /// The store failed, for this cause. It holds no credentials.
    Unusable(String),
}

impl From<io::Error> for StoreError {
    /// Only the kind is told, since a message may quote a signed URL.
    fn from(error: io::Error) -> Self {
        Self::Unusable(error.kind().to_string())
    }
}

pub trait Store: Sync {
    /// For messages; without credentials.
    fn name(&self) -> &str;
    /// None if there is no such object. `expected_bytes` sets the time limit.
    fn get(&self, name: &str, expected_bytes: u64) -> Result<Option<Box<dyn Read>>, StoreError>;
    /// Stores an object atomically.
    fn put(&self, name: &str, content: &mut dyn Content, bytes: u64) -> Result<(), StoreError>;
    /// Removes what was used longest ago, if it has a limit.
    fn trim(&self) {}
}
