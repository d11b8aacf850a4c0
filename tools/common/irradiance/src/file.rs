//! The `.probes` file: a JSON header and four textures, in one zlib stream.

use anyhow::{Context, Result, anyhow, ensure};
use bytemuck::Pod;
use miniz_oxide::deflate::core::{CompressorOxide, TDEFLFlush, compress_to_output};
use serde::{Deserialize, Serialize};

use crate::records::{MAX_TEXTURE_SIDE, Texel};
use crate::{LEVELS, Volume};

const MAGIC: [u8; 8] = *b"BKPROBES";
const FORMAT_VERSION: u32 = 1;
/// A quick one, since noise does not compress.
const ZLIB_LEVEL: u8 = 2;
const DAMAGED: &str = "the file is damaged or cut short; bake it again";

/// All that a file holds beside its textures.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Header {
    /// Where the first node of every level is.
    pub origin: [f64; 3],
    /// The side of the finest cells.
    pub spacing_m: f32,
    /// How many bricks each level has room for, along each axis.
    pub pages: [[i32; 3]; LEVELS],
    /// How many there are.
    pub bricks: usize,
    /// How many there are.
    pub probes: usize,
    /// How many there are.
    pub depth_maps: usize,
    /// The harmonics of the light far from the level.
    pub sky: [[f32; 3]; 9],
    /// Where an engine should capture reflections.
    pub reflection_probes: Vec<ReflectionProbe>,
}

/// A place to capture reflections from, and the box that they are projected on.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct ReflectionProbe {
    /// In the world.
    pub at: [f64; 3],
    /// Of the box, in the world.
    pub centre: [f64; 3],
    /// Along the box's own axes.
    pub size_m: [f64; 3],
    /// The box's turn about +Y, anticlockwise from above.
    pub turn_degrees: f32,
    /// Whether it has a ceiling.
    pub interior: bool,
}

/// A 3D texture of four bytes a texel, without mips.
pub struct Texture<'a> {
    /// What the shaders call it.
    pub name: &'static str,
    /// Width, height and depth.
    pub size: [usize; 3],
    /// Row by row and slice by slice. Zeros follow, to fill the last slice.
    pub bytes: &'a [u8],
}

impl Texture<'_> {
    /// Those zeros.
    pub fn padding(&self) -> Vec<u8> {
        vec![0; self.size.iter().product::<usize>() * size_of::<Texel>() - self.bytes.len()]
    }
}

/// A record is a row.
fn size_for<Record>(count: usize) -> [usize; 3] {
    [
        size_of::<Record>() / size_of::<Texel>(),
        count.clamp(1, MAX_TEXTURE_SIDE),
        count.div_ceil(MAX_TEXTURE_SIDE).max(1),
    ]
}

fn texture_of<'a, Record: Pod>(name: &'static str, records: &'a [Record]) -> Texture<'a> {
    Texture { name, size: size_for::<Record>(records.len()), bytes: bytemuck::cast_slice(records) }
}

fn take_records<Record: Pod>(rest: &mut &[u8], size: [usize; 3], count: usize) -> Option<Vec<Record>> {
    let bytes = rest.split_off(..size.iter().product::<usize>() * size_of::<Texel>())?;
    Some(bytemuck::cast_slice(&bytes[..count * size_of::<Record>()]).to_vec())
}

fn take_texture<Record: Pod>(rest: &mut &[u8], count: usize) -> Option<Vec<Record>> {
    take_records(rest, size_for::<Record>(count), count)
}

fn take_number(rest: &mut &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?))
}

impl Volume {
    /// In the order of the file.
    pub fn textures(&self) -> Result<[Texture<'_>; 4]> {
        Ok([
            Texture { name: "pages", size: self.header.page_texture_size()?, bytes: self.pages.as_flattened() },
            texture_of("bricks", &self.bricks),
            texture_of("probes", &self.probes),
            texture_of("depths", &self.depth_maps),
        ])
    }

    /// What the textures take, without the padding of their last slices.
    pub fn gpu_bytes(&self) -> usize {
        size_of_val(&*self.pages)
            + size_of_val(&*self.bricks)
            + size_of_val(&*self.probes)
            + size_of_val(&*self.depth_maps)
    }

    /// The file.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let header = serde_json::to_vec(&self.header)?;
        let header_length = u32::try_from(header.len())?.to_le_bytes();
        let textures = self.textures()?;
        let paddings = textures.each_ref().map(Texture::padding);
        let texture_parts = textures.iter().zip(&paddings).flat_map(|(texture, padding)| [texture.bytes, padding]);
        let parts: Vec<&[u8]> = [&header_length[..], &header].into_iter().chain(texture_parts).collect();

        let numbers =
            [FORMAT_VERSION, parts.iter().map(|part| part.len()).sum::<usize>().try_into()?].map(u32::to_le_bytes);
        let mut file = [&MAGIC, numbers.as_flattened()].concat();
        let mut compressor = CompressorOxide::default();
        compressor.set_compression_level_raw(ZLIB_LEVEL);
        for (part, flush) in
            parts.into_iter().map(|part| (part, TDEFLFlush::None)).chain([(&[][..], TDEFLFlush::Finish)])
        {
            compress_to_output(&mut compressor, part, flush, |bytes| {
                file.extend_from_slice(bytes);
                true
            });
        }
        Ok(file)
    }

    /// Reads a file and checks all of it.
    pub fn decode(file: &[u8]) -> Result<Self> {
        let mut rest = file.strip_prefix(&MAGIC).context("this is not a file of probes; make one with bake-probes")?;
        let version = take_number(&mut rest).context(DAMAGED)?;
        ensure!(
            version == FORMAT_VERSION,
            "it has format version {version}, and this release reads {FORMAT_VERSION}; bake it again, or upgrade Bakehouse"
        );
        let length = take_number(&mut rest).context(DAMAGED)? as usize;
        let body =
            miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(rest, length).map_err(|_| anyhow!(DAMAGED))?;
        let volume = Self::from_body(&body).filter(|volume| body.len() == length && volume.is_consistent());
        volume.context(DAMAGED)
    }

    fn from_body(mut rest: &[u8]) -> Option<Self> {
        let header_length = take_number(&mut rest)? as usize;
        let header: Header = serde_json::from_slice(rest.split_off(..header_length)?).ok()?;
        let size =
            header.page_texture_size().ok().filter(|_| header.spacing_m.is_normal() && header.spacing_m > 0.0)?;
        let volume = Self {
            pages: take_records(&mut rest, size, size.iter().product())?,
            bricks: take_texture(&mut rest, header.bricks)?,
            probes: take_texture(&mut rest, header.probes)?,
            depth_maps: take_texture(&mut rest, header.depth_maps)?,
            header,
        };
        rest.is_empty().then_some(volume)
    }
}
