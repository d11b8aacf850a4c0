//! A file or some bytes, of which readers take only the parts that they need.

use std::io::{BufRead, Cursor, Seek, SeekFrom};

use anyhow::Result;

use super::{truncated_error, unreadable_error};

pub trait Stream: BufRead + Seek + Send {}
impl<T: BufRead + Seek + Send> Stream for T {}

pub struct Source<'a> {
    stream: Box<dyn Stream + 'a>,
    /// In bytes.
    pub length: u64,
    /// Its kind, for errors.
    pub name: &'static str,
}

impl<'a> Source<'a> {
    pub fn new(stream: impl Stream + 'a, length: u64) -> Self {
        Self { stream: Box::new(stream), length, name: "file" }
    }

    pub fn from_bytes(bytes: &'a [u8], name: &'static str) -> Self {
        Self { name, ..Self::new(Cursor::new(bytes), bytes.len() as u64) }
    }

    /// The stream, from this offset on.
    pub fn from(&mut self, offset: u64) -> Result<&mut (dyn Stream + 'a)> {
        self.stream.seek(SeekFrom::Start(offset)).map_err(|error| self.error(error))?;
        Ok(&mut *self.stream)
    }

    /// Fails unless the file holds these bytes.
    pub fn check_range(&self, offset: u64, length: u64) -> Result<()> {
        if offset.saturating_add(length) > self.length { Err(truncated_error(self.name)) } else { Ok(()) }
    }

    pub fn bytes(&mut self, offset: u64, length: u64) -> Result<Vec<u8>> {
        self.check_range(offset, length)?;
        let mut bytes = vec![0; length as usize];
        self.from(offset)?.read_exact(&mut bytes).map_err(|error| self.error(error))?;
        Ok(bytes)
    }

    pub fn array<const N: usize>(&mut self, offset: u64) -> Result<[u8; N]> {
        Ok(self.bytes(offset, N as u64)?[..].try_into()?)
    }

    pub fn all(&mut self) -> Result<Vec<u8>> {
        self.bytes(0, self.length)
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> anyhow::Error {
        unreadable_error(self.name, cause)
    }
}
