//! Blosc 1 buffers, as OpenVDB writes them: LZ4 over shuffled bytes.

use anyhow::{Context, Result, bail, ensure};

use crate::cursor::{CUT_SHORT, Cursor};

/// The flags in a buffer's header.
const SHUFFLED: u8 = 0x01;
const STORED: u8 = 0x02;
const BITS_SHUFFLED: u8 = 0x04;
const NOT_SPLIT: u8 = 0x10;
/// The top three bits of the flags are the codec.
const CODEC_SHIFT: u8 = 5;
const LZ4: u8 = 1;
/// A block is split into a stream for each byte of its items, if they are this small and this many.
const MAX_SPLIT_ITEM_BYTES: usize = 16;
const MIN_SPLIT_ITEMS: usize = 128;

/// Unpacks a buffer that must hold exactly `bytes`.
pub fn unpack(buffer: &[u8], bytes: usize) -> Result<Vec<u8>> {
    let mut header = Cursor(buffer);
    let [_, _, flags, item_bytes] = header.numbers(u8::from_le_bytes)?;
    let [stated_bytes, block_bytes, _] = header.numbers(u32::from_le_bytes)?.map(|count| count as usize);
    ensure!(stated_bytes == bytes, CUT_SHORT);
    if flags & STORED != 0 || bytes == 0 {
        return Ok(header.take(bytes)?.to_vec());
    }
    if flags >> CODEC_SHIFT != LZ4 || flags & BITS_SHUFFLED != 0 {
        bail!("Blosc compression other than LZ4 is not read; export with Zip compression");
    }
    let item_bytes = usize::from(item_bytes);
    ensure!(block_bytes > 0 && item_bytes > 0, CUT_SHORT);
    let may_split =
        flags & NOT_SPLIT == 0 && item_bytes <= MAX_SPLIT_ITEM_BYTES && block_bytes / item_bytes >= MIN_SPLIT_ITEMS;
    let mut unpacked = vec![0; bytes];
    for block in unpacked.chunks_mut(block_bytes) {
        let mut streams = Cursor(buffer.get(header.count()?..).context(CUT_SHORT)?);
        let stream_bytes = if may_split && block.len() == block_bytes { block_bytes / item_bytes } else { block.len() };
        for stream in block.chunks_mut(stream_bytes) {
            match streams.take_counted()? {
                stored if stored.len() == stream.len() => stream.copy_from_slice(stored),
                packed => {
                    ensure!(lz4_flex::block::decompress_into(packed, stream).ok() == Some(stream.len()), CUT_SHORT)
                }
            }
        }
        if flags & SHUFFLED != 0 {
            unshuffle(block, item_bytes);
        }
    }
    Ok(unpacked)
}

/// A shuffled block has every item's first byte, then every second byte, and so on.
fn unshuffle(block: &mut [u8], item_bytes: usize) {
    let shuffled = block.to_vec();
    let items = block.len() / item_bytes;
    for (item, bytes) in block.chunks_exact_mut(item_bytes).enumerate() {
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte = shuffled[index * items + item];
        }
    }
}
