//! Reads binary files front to back. A read past the end is an error.

use anyhow::{Context, Result};

pub const CUT_SHORT: &str = "the file is cut short or damaged; copy or export it again";

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    pub fn take(&mut self, bytes: usize) -> Result<&'a [u8]> {
        self.0.split_off(..bytes).context(CUT_SHORT)
    }

    /// The bytes of `count` items of one size.
    pub fn items(&mut self, count: usize, item_bytes: usize) -> Result<&'a [u8]> {
        self.take(count.saturating_mul(item_bytes))
    }

    /// One number, such as `cursor.number(f32::from_le_bytes)`.
    pub fn number<const BYTES: usize, T>(&mut self, decode: fn([u8; BYTES]) -> T) -> Result<T> {
        let (&bytes, rest) = self.0.split_first_chunk().context(CUT_SHORT)?;
        self.0 = rest;
        Ok(decode(bytes))
    }

    /// Several numbers of one type.
    pub fn numbers<const COUNT: usize, const BYTES: usize, T>(
        &mut self,
        decode: fn([u8; BYTES]) -> T,
    ) -> Result<[T; COUNT]> {
        let (words, _) = self.items(COUNT, BYTES)?.as_chunks();
        Ok(std::array::from_fn(|index| decode(words[index])))
    }

    /// A little-endian count of 32 bits.
    pub fn count(&mut self) -> Result<usize> {
        Ok(self.number(u32::from_le_bytes)? as usize)
    }

    /// The bytes that follow a 32-bit count of them.
    pub fn take_counted(&mut self) -> Result<&'a [u8]> {
        let bytes = self.count()?;
        self.take(bytes)
    }
}
