//! Ogawa, the container under Alembic: a tree of groups whose leaves are blocks of bytes.

use std::fs::File;
use std::io;

use anyhow::{Error, Result, anyhow, bail};

const HEADER_BYTES: u64 = 16;
const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// The byte after the signature, once the writer has closed the file.
const FINISHED: u8 = 0xFF;

/// An open file. Each read gives its own offset, so threads can share it, and is checked against its length.
pub struct Ogawa {
    file: File,
    length: u64,
}

/// Where a group or a block is. Offset zero stands for an empty one.
#[derive(Clone, Copy, Debug)]
pub struct Link(u64);

impl Link {
    const BLOCK: u64 = 1 << 63;

    pub fn offset(self) -> u64 {
        self.0 & !Self::BLOCK
    }

    pub fn is_block(self) -> bool {
        self.0 & Self::BLOCK != 0
    }
}

/// The error for a structure that no writer makes.
pub fn damaged(offset: u64, cause: &str) -> Error {
    anyhow!("the file is damaged near byte {offset}: {cause}; copy or export it again")
}

impl Ogawa {
    /// The file and its root group.
    pub fn open(file: File) -> Result<(Self, Link)> {
        let ogawa = Self { length: file.metadata()?.len(), file };
        let header = ogawa.read(0, ogawa.length.min(HEADER_BYTES))?;
        match header[..] {
            [] => bail!("the file is empty, as when an export is stopped; export it again"),
            _ if header.starts_with(HDF5_SIGNATURE) => bail!(
                "this is Alembic in the old HDF5 format, which is not read; export it with the format set to Ogawa, \
                 or convert it with `abcconvert -toOgawa`"
            ),
            [b'O', b'g', b'a', b'w', b'a', FINISHED, 0, 1, ..] => {
                let root = Link(ogawa.read_u64(8)?);
                Ok((ogawa, root))
            }
            [b'O', b'g', b'a', b'w', b'a', 0, ..] => {
                bail!("the export was stopped or is still running; let it finish, or export the file again")
            }
            [b'O', b'g', b'a', b'w', b'a', FINISHED, high, low, ..] => {
                bail!("Ogawa version {} is not read; export with Alembic 1.x", u16::from_be_bytes([high, low]))
            }
            _ if b"Ogawa\xFF\0".starts_with(&header) => bail!("the file is cut short; copy or export it again"),
            _ => bail!("this is not an Alembic file; export it again as Alembic (Ogawa)"),
        }
    }

    /// The file's size in bytes.
    pub fn length(&self) -> u64 {
        self.length
    }

    /// A group's children.
    pub fn group(&self, link: Link) -> Result<Vec<Link>> {
        if link.is_block() {
            return Err(damaged(link.offset(), "data stands where a group should"));
        }
        let bytes = self.read_counted(link, 8, 0)?;
        Ok(bytes.as_chunks().0.iter().map(|&child| Link(u64::from_le_bytes(child))).collect())
    }

    /// A block's bytes.
    pub fn block(&self, link: Link) -> Result<Vec<u8>> {
        self.block_after(link, 0)
    }

    /// A block's bytes without the first few.
    pub fn block_after(&self, link: Link, skipped: u64) -> Result<Vec<u8>> {
        if !link.is_block() {
            return Err(damaged(link.offset(), "a group stands where data should"));
        }
        self.read_counted(link, 1, skipped)
    }

    /// The items that follow a count of them.
    fn read_counted(&self, link: Link, item_bytes: u64, skipped: u64) -> Result<Vec<u8>> {
        let bytes = if link.offset() == 0 { 0 } else { self.read_u64(link.offset())?.saturating_mul(item_bytes) };
        match bytes.checked_sub(skipped) {
            Some(rest) => self.read(link.offset() + 8 + skipped, rest),
            None if bytes == 0 => Ok(Vec::new()),
            None => Err(damaged(link.offset(), "a sample is too short")),
        }
    }

    fn read_u64(&self, offset: u64) -> Result<u64> {
        Ok(u64::from_le(bytemuck::pod_read_unaligned(&self.read(offset, 8)?)))
    }

    fn read(&self, offset: u64, count: u64) -> Result<Vec<u8>> {
        if count > 0 && offset.saturating_add(count) > self.length {
            bail!(
                "the file is cut short or damaged: it has {} bytes, and refers to {count} more at byte {offset}; copy \
                 or export it again",
                self.length
            );
        }
        let mut bytes = vec![0; usize::try_from(count)?];
        read_at(&self.file, &mut bytes, offset).map_err(|error| anyhow!("byte {offset} cannot be read: {error}"))?;
        Ok(bytes)
    }
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(windows)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let mut done = 0;
    while done < bytes.len() {
        match std::os::windows::fs::FileExt::seek_read(file, &mut bytes[done..], offset + done as u64)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}

/// The unread part of a block of little-endian fields.
pub struct Fields<'a> {
    rest: &'a [u8],
    block: Link,
}

impl<'a> Fields<'a> {
    pub fn new(bytes: &'a [u8], block: Link) -> Self {
        Self { rest: bytes, block }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn damaged(&self, cause: &str) -> Error {
        damaged(self.block.offset(), cause)
    }

    pub fn bytes(&mut self, count: usize) -> Result<&'a [u8]> {
        self.rest.split_off(..count).ok_or_else(|| self.damaged("a header ends early"))
    }

    /// An unsigned number of up to four bytes.
    pub fn count(&mut self, width: usize) -> Result<usize> {
        Ok(self.bytes(width)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    pub fn float(&mut self) -> Result<f64> {
        Ok(f64::from_le_bytes(self.bytes(8)?.try_into()?))
    }

    /// Text that follows its length.
    pub fn text(&mut self, width: usize) -> Result<String> {
        let length = self.count(width)?;
        Ok(bakehouse_files::text::decode(self.bytes(length)?).into_owned())
    }
}
