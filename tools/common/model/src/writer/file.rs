//! The container: a header, the JSON chunk and the binary chunk.

use std::io::{self, BufWriter, Cursor, Seek, Write};

use anyhow::{Result, bail};
use bakehouse_files::{WRITE_BUFFER_BYTES, WriteSeek};

use super::document::Document;

const GLB_VERSION: u32 = 2;
/// The file's own, and that of its JSON chunk.
const HEADER_BYTES: u64 = 20;
const CHUNK_HEADER_BYTES: u64 = 8;

/// A finished GLB. A city's is large, so it is written without being joined in memory.
pub struct GlbFile {
    pub(super) document: Document,
    /// The pieces of the binary chunk, each padded to four bytes.
    pub(super) binary: Vec<Vec<u8>>,
}

impl GlbFile {
    /// Writes it to an empty file.
    pub fn write(&self, file: &mut dyn WriteSeek) -> Result<()> {
        let mut file = BufWriter::with_capacity(WRITE_BUFFER_BYTES, file);
        file.write_all(&[0; HEADER_BYTES as usize])?;
        serde_json::to_writer(&mut file, &self.document).map_err(io::Error::from)?;
        let written = file.stream_position()?;
        let json_end = written.next_multiple_of(4);
        file.write_all(&b"   "[..(json_end - written) as usize])?;

        let binary_length: u64 = self.binary.iter().map(|piece| piece.len() as u64).sum();
        let Ok(length) =
            u32::try_from(json_end + if binary_length > 0 { CHUNK_HEADER_BYTES + binary_length } else { 0 })
        else {
            bail!("the output would pass the 4 GiB that a GLB can hold")
        };
        if binary_length > 0 {
            file.write_all([(binary_length as u32).to_le_bytes(), *b"BIN\0"].as_flattened())?;
            self.binary.iter().try_for_each(|piece| file.write_all(piece))?;
        }
        let json_length = (json_end - HEADER_BYTES) as u32;
        let header = [*b"glTF", GLB_VERSION.to_le_bytes(), length.to_le_bytes(), json_length.to_le_bytes(), *b"JSON"];
        file.rewind()?;
        file.write_all(header.as_flattened())?;
        Ok(file.flush()?)
    }

    /// The whole file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = Cursor::new(Vec::new());
        self.write(&mut bytes)?;
        Ok(bytes.into_inner())
    }
}
