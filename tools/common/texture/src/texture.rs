//! Mip chains in a GPU format: one, or those of an array's layers and a cube's faces.

use std::io::{self, Cursor, Write};
use std::ops::Range;

use anyhow::Result;
use bakehouse_files::WriteSeek;

use crate::decode_level::transcode;
use crate::storage::{Storage, strips};
use crate::write::ktx2::Ktx2Writer;
use crate::{Alpha, Encoding, Format, Image, Shape, Texels};

/// Higher levels take several times as long over block data, to save a percent or two.
const ZSTD_LEVEL: i32 = 9;
/// Only the highest levels look for the matches of three and four bytes that optimised blocks have.
const RDO_ZSTD_LEVEL: i32 = 19;

/// Chains of one size, encoded.
pub struct Texture<'a> {
    /// How they were encoded.
    pub encoding: Encoding,
    /// Whether its pictures have their bottom row first, which a KTX2 file then says.
    pub is_bottom_up: bool,
    /// Whether a KTX2 file says that it is sRGB.
    pub(crate) is_tagged_srgb: bool,
    pub(crate) shape: Shape,
    /// The levels of each layer, the largest first.
    pub(crate) layers: Vec<&'a [Image]>,
    /// The bytes of each layer of each level. An uncompressed format has none: it is converted as it is written.
    pub(crate) blocks: Vec<Vec<Vec<u8>>>,
    /// For ETC1S, KTX2's global data: its code books, and where each layer lies in its level.
    pub(crate) global_data: Vec<u8>,
}

impl Texture<'_> {
    /// Its size once it is loaded.
    pub fn gpu_bytes(&self) -> usize {
        let storage = self.encoding.storage();
        self.layers.iter().copied().flatten().map(|level| storage.bytes(level.width, level.height)).sum()
    }

    /// Has a KTX2 file carry the one tag under which Godot loads its format unchanged: sRGB for ASTC, and linear for
    /// the others. There it is the shader that says whether texels are sRGB. See godotengine/godot#99589.
    pub fn tag_for_godot(&mut self) {
        self.is_tagged_srgb = matches!(self.encoding.storage(), Storage::Astc(..));
    }

    /// Writes a KTX2 file, each level compressed with Zstandard if `zstd`. ETC1S has a compression of its own.
    pub fn write_ktx2(&self, zstd: bool, out: &mut dyn WriteSeek) -> Result<()> {
        let encoding = self.encoding;
        let is_light = encoding.format.is_float() && !encoding.normal_map && encoding.alpha != Alpha::Data;
        let zstd_level = if encoding.rdo.is_some() { RDO_ZSTD_LEVEL } else { ZSTD_LEVEL };
        let writer = Ktx2Writer {
            shape: self.shape,
            layers: self.layers.len(),
            srgb: self.is_tagged_srgb,
            has_primaries: self.is_tagged_srgb || is_light,
            premultiplied: encoding.alpha == Alpha::Premultiplied && encoding.keeps_alpha(),
            is_bottom_up: self.is_bottom_up,
            zstd_level: (zstd && encoding.format != Format::Etc1s).then_some(zstd_level),
            global_data: &self.global_data,
            ..Ktx2Writer::new(encoding.storage(), self.base().width, self.base().height)
        };
        let level_bytes: Vec<usize> = (0..self.level_count()).map(|level| self.level_bytes(level)).collect();
        let write_level = |level: usize, out: &mut dyn Write| {
            (0..self.layers.len()).try_for_each(|layer| self.write_picture(layer, level, out))
        };
        writer.write(&level_bytes, &write_level, out)
    }

    /// The same file, in memory.
    pub fn ktx2(&self, zstd: bool) -> Result<Vec<u8>> {
        let mut file = Cursor::new(Vec::new());
        self.write_ktx2(zstd, &mut file)?;
        Ok(file.into_inner())
    }

    pub(crate) fn base(&self) -> &Image {
        &self.layers[0][0]
    }

    pub(crate) fn level_count(&self) -> usize {
        self.layers[0].len()
    }

    /// The bytes that [`Self::write_picture`] writes for all layers of a level.
    fn level_bytes(&self, level: usize) -> usize {
        let Image { width, height, .. } = self.layers[0][level];
        match self.blocks.get(level) {
            Some(layers) => layers.iter().map(Vec::len).sum(),
            None => self.encoding.storage().bytes(width, height) * self.layers.len(),
        }
    }

    /// Writes one level of one layer.
    pub(crate) fn write_picture(&self, layer: usize, level: usize, out: &mut dyn Write) -> io::Result<()> {
        let image = &self.layers[layer][level];
        match self.blocks.get(level) {
            Some(layers) => out.write_all(&layers[layer]),
            None => strips(image.height).try_for_each(|rows| out.write_all(&self.encoding.encode_plain(image, rows))),
        }
    }

    /// Calls `visit` with the layer, the first row and the texels of each strip of one level of some layers, as a GPU
    /// reads it.
    pub fn for_each_decoded_strip(
        &self,
        layers: Range<usize>,
        level: usize,
        mut visit: impl FnMut(usize, usize, &Image),
    ) -> Result<()> {
        let Image { width, height, .. } = self.layers[0][level];
        if self.encoding.format == Format::Etc1s {
            for (layer, texels) in layers.clone().zip(transcode(&self.ktx2(false)?, layers, level, width * height)?) {
                visit(layer, 0, &Image { width, height, texels: Texels::U8(texels) });
            }
            return Ok(());
        }
        let storage = self.encoding.storage();
        for (layer, rows) in layers.flat_map(|layer| strips(height).map(move |rows| (layer, rows))) {
            let decode = |bytes: &[u8]| self.encoding.decode(bytes, width, rows.len());
            let strip = match self.blocks.get(level) {
                Some(layers) => {
                    decode(&layers[layer][storage.bytes(width, rows.start)..storage.bytes(width, rows.end)])?
                }
                None => decode(&self.encoding.encode_plain(&self.layers[layer][level], rows.clone()))?,
            };
            visit(layer, rows.start, &strip);
        }
        Ok(())
    }
}
