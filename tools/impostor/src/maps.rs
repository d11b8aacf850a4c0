//! Encodes a page's texels as image files, with box-filtered mips that never reach out of a cell.

use std::convert::identity;

use anyhow::Result;
use bakehouse_texture::{Alpha, Depth, Encoding, Format, Image, Shape, Texels, Texture, decode, png, srgb};
use glam::{U8Vec4, U64Vec4, Vec3, Vec4};
use rayon::prelude::*;

use crate::settings::{PageFormat, Settings};
use crate::texels::{ALPHA_CUTOFF, Texel, TexelGrid};

/// A map is constant if no texel is further than this from the mean, in steps of 255.
const CONSTANT_TOLERANCE: u8 = 2;
/// The side of a colour or normal map that is constant: one block. Every page has those two, so that one shader draws all.
const CONSTANT_MAP_SIDE: usize = 4;
const FLAT_NORMAL: [u8; 3] = [128, 128, 255];

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum MapKind {
    Colour,
    Normal,
    Orm,
    Emissive,
    Depth,
}

/// The texture maps of one page.
pub struct PageMaps {
    pub files: Vec<(MapKind, Vec<u8>)>,
    pub has_holes: bool,
    /// Has the value of each map that is the same everywhere, for those that then have no file.
    pub constants: Texel,
}

struct EncodedMap {
    file: Vec<u8>,
    /// For a block-compressed colour map, its first level as a GPU will read it.
    decoded: Option<Image>,
}

impl MapKind {
    const ALL: [Self; 5] = [Self::Colour, Self::Normal, Self::Orm, Self::Emissive, Self::Depth];

    /// Its name in file names and extras.
    pub fn name(self) -> &'static str {
        match self {
            Self::Colour => "color",
            Self::Normal => "normal",
            Self::Orm => "orm",
            Self::Emissive => "emissive",
            Self::Depth => "depth",
        }
    }

    fn is_srgb(self) -> bool {
        matches!(self, Self::Colour | Self::Emissive)
    }

    fn rgba(self, texel: &Texel) -> [u8; 4] {
        let [r, g, b] = match self {
            Self::Colour => return texel.colour,
            Self::Normal => texel.normal,
            Self::Orm => texel.orm,
            Self::Emissive => texel.emission,
            Self::Depth => [texel.depth; 3],
        };
        [r, g, b, 255]
    }
}

impl PageMaps {
    /// Encodes the maps that a page needs, and replaces its colours with those that a GPU will read from them.
    pub fn encode(page: &mut TexelGrid, settings: &Settings) -> Result<Self> {
        let has_holes = page.texels.iter().any(Texel::is_hole);
        if !has_holes {
            for texel in &mut page.texels {
                texel.colour[3] = 255;
            }
        }
        let constants = mean_solid_texel(page);
        let is_octahedral = settings.octahedral_grid().is_some();
        let varies = |kind: MapKind| match kind {
            MapKind::Colour | MapKind::Normal | MapKind::Depth if is_octahedral => true,
            MapKind::Colour if has_holes => true,
            MapKind::Depth => false,
            _ => !is_constant(page, kind, &constants),
        };
        let to_image = |kind: MapKind| {
            let ([width, height], texels) = match kind {
                _ if varies(kind) => {
                    ([page.width, page.height], page.texels.iter().map(|texel| kind.rgba(texel)).collect())
                }
                MapKind::Colour | MapKind::Normal => {
                    ([CONSTANT_MAP_SIDE; 2], vec![kind.rgba(&constants); CONSTANT_MAP_SIDE.pow(2)])
                }
                _ => return None,
            };
            Some((kind, Image { width, height, texels: Texels::U8(texels) }))
        };
        let encode = |(kind, image)| Ok((kind, encode_map(image, kind, has_holes, settings)?));
        let maps: Vec<(MapKind, EncodedMap)> =
            MapKind::ALL.into_par_iter().filter_map(to_image).map(encode).collect::<Result<_>>()?;

        if let Some(Image { texels: Texels::U8(colours), .. }) = maps.iter().find_map(|(_, map)| map.decoded.as_ref()) {
            for (texel, &colour) in page.texels.iter_mut().zip(colours.iter().cycle()) {
                texel.colour = colour;
            }
        }
        let files = maps.into_iter().map(|(kind, map)| (kind, map.file)).collect();
        Ok(Self { files, has_holes, constants })
    }

    pub fn total_bytes(&self) -> usize {
        self.files.iter().map(|(_, file)| file.len()).sum()
    }
}

/// The mean of the texels that are drawn, without a normal and without occlusion, since glTF has no factor for those.
fn mean_solid_texel(page: &TexelGrid) -> Texel {
    let solid = || page.texels.iter().filter(|texel| !texel.is_hole());
    let count = solid().count().max(1) as u64;
    let mean = |kind: MapKind| {
        let sum: U64Vec4 = solid().map(|texel| U8Vec4::from(kind.rgba(texel)).as_u64vec4()).sum();
        ((sum + count / 2) / count).as_u8vec4()
    };
    let orm = mean(MapKind::Orm).truncate().with_x(u8::MAX).into();
    let emission = mean(MapKind::Emissive).truncate().into();
    Texel { colour: mean(MapKind::Colour).into(), normal: FLAT_NORMAL, orm, emission, depth: 0 }
}

fn is_constant(page: &TexelGrid, kind: MapKind, constants: &Texel) -> bool {
    let constant = kind.rgba(constants);
    let is_near =
        |texel: &Texel| kind.rgba(texel).iter().zip(constant).all(|(a, b)| a.abs_diff(b) <= CONSTANT_TOLERANCE);
    page.texels.iter().all(|texel| texel.is_hole() || is_near(texel))
}

fn encode_map(image: Image, kind: MapKind, has_holes: bool, settings: &Settings) -> Result<EncodedMap> {
    let Image { width, height, .. } = image;
    let Some(format) = block_format(settings, kind, has_holes) else {
        return Ok(EncodedMap { file: png(&image, kind.is_srgb())?, decoded: None });
    };

    let alpha = if has_holes && kind == MapKind::Colour { Alpha::Cutout(ALPHA_CUTOFF) } else { Alpha::Opaque };
    let normal_map = kind == MapKind::Normal;
    let encoding = Encoding { format, quality: settings.quality, srgb: kind.is_srgb(), alpha, normal_map, rdo: None };
    let whole_chain = width.max(height).ilog2() as usize + 1;
    // Godot loads no chain that stops short.
    let is_whole = settings.whole_chain || settings.is_for_godot();
    let level_count = if is_whole { whole_chain } else { settings.levels.min(whole_chain) };
    let mut levels = vec![image];
    while let [.., last] = &levels[..]
        && levels.len() < level_count
    {
        levels.push(downsample(last, kind));
    }

    let mut texture = Texture::encode(vec![&levels], Shape::default(), encoding)?;
    if settings.is_for_godot() {
        texture.tag_for_godot();
    }
    let file = if format.fits_dds() { texture.dds()? } else { texture.ktx2(format == Format::Uastc)? };
    let decoded = (kind == MapKind::Colour).then(|| decode(&file)).transpose()?;
    Ok(EncodedMap { file, decoded })
}

/// `None` for PNG.
fn block_format(settings: &Settings, kind: MapKind, has_holes: bool) -> Option<Format> {
    match (settings.texture, kind) {
        (PageFormat::Png, _) => None,
        (PageFormat::Uastc, _) => Some(Format::Uastc),
        (PageFormat::Astc, _) => Some(Format::Astc),
        (PageFormat::Bc1 | PageFormat::Bc7, MapKind::Depth) => Some(Format::Bc4),
        (PageFormat::Bc1, MapKind::Normal) => Some(Format::Bc5),
        // Godot draws BC1 without its alpha.
        (PageFormat::Bc1, MapKind::Colour) if has_holes && settings.is_for_godot() => Some(Format::Bc3),
        (PageFormat::Bc1, _) => Some(Format::Bc1),
        (PageFormat::Bc7, _) => Some(Format::Bc7),
    }
}

/// The next mip level. Each texel is the mean of those that it covers and no others: four, or more where a side is odd.
fn downsample(image: &Image, kind: MapKind) -> Image {
    let width = (image.width / 2).max(1);
    let height = (image.height / 2).max(1);
    Image::from_fn(width, height, Depth::U8, |x, y| {
        let columns = x * image.width / width..(x + 1) * image.width / width;
        let rows = y * image.height / height..(y + 1) * image.height / height;
        let mean = |decode: fn(Vec4) -> Vec4| {
            let texels = rows.clone().flat_map(|y| columns.clone().map(move |x| decode(image.get(x, y))));
            texels.sum::<Vec4>() / (columns.len() * rows.len()) as f32
        };
        match kind {
            MapKind::Colour | MapKind::Emissive => srgb::to_encoded(mean(srgb::to_linear)),
            MapKind::Normal => ((mean(identity).truncate() - 0.5).normalize_or(Vec3::Z) * 0.5 + 0.5).extend(1.0),
            MapKind::Orm | MapKind::Depth => mean(identity),
        }
    })
}
