//! A file or some bytes, of which readers take only the parts that they need.

use std::io::{self, BufRead, Read, Seek, SeekFrom};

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

/// A stream in which some bytes read as others.
pub struct Patched<S> {
    pub stream: S,
    /// Offsets, and the bytes there.
    pub patches: Vec<(u64, u8)>,
}

impl<S: Read + Seek> Read for Patched<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.patches.is_empty() {
            return self.stream.read(buffer);
        }
        let start = self.stream.stream_position()?;
        let count = self.stream.read(buffer)?;
        for &(offset, byte) in self.patches.iter().filter(|(offset, _)| (start..start + count as u64).contains(offset))
        {
            buffer[(offset - start) as usize] = byte;
        }
        Ok(count)
    }
}

impl<S: Seek> Seek for Patched<S> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.stream.seek(position)
    }
}
