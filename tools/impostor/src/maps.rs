//! A page's texels as image files, with mips that never reach out of a cell.

use std::convert::identity;

use anyhow::Result;
use bakehouse_texture::{Alpha, Depth, Encoding, Format, Image, Texels, Texture, png, srgb};
use glam::{Vec3, Vec4};
use rayon::prelude::*;

use crate::patch::{Patch, Texel};
use crate::{Settings, TextureKind};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Map {
    Colour,
    Normal,
    Orm,
    Emissive,
    Depth,
}

pub struct Maps {
    pub files: Vec<(Map, Vec<u8>)>,
    pub has_holes: bool,
    /// Roughness and metalness, where they are the same everywhere and have no map.
    pub even_finish: Option<[f32; 2]>,
}

impl Map {
    /// As file names and extras spell it.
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

    fn of(self, texel: &Texel) -> [u8; 4] {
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

impl Maps {
    /// Leaves the page with the colours that a GPU will read.
    pub fn store(page: &mut Patch, settings: &Settings) -> Result<Self> {
        let has_holes = page.texels.iter().any(|texel| texel.colour[3] < 128);
        if !has_holes {
            page.texels.iter_mut().for_each(|texel| texel.colour[3] = 255);
        }
        let orm = page.texels[0].orm;
        let is_even = orm[0] == 255 && page.texels.iter().all(|texel| texel.orm == orm);
        let wanted = [
            (Map::Colour, true),
            (Map::Normal, true),
            (Map::Orm, !is_even),
            (Map::Emissive, page.texels.iter().any(|texel| texel.emission != [0; 3])),
            (Map::Depth, settings.octahedral().is_some()),
        ];
        let wanted: Vec<Map> = wanted.into_iter().filter_map(|(map, is_wanted)| is_wanted.then_some(map)).collect();
        let stored = wanted.par_iter().map(|&map| store(page, map, has_holes, settings)).collect::<Result<Vec<_>>>()?;
        if let Some(Image { texels: Texels::U8(colours), .. }) = &stored[0].1 {
            page.texels.iter_mut().zip(colours).for_each(|(texel, colour)| texel.colour = *colour);
        }
        let files = wanted.into_iter().zip(stored).map(|(map, (file, _))| (map, file)).collect();
        Ok(Self { files, has_holes, even_finish: is_even.then(|| [orm[1], orm[2]].map(|it| f32::from(it) / 255.0)) })
    }
}

/// The file, and for colour that lost something, what is left of it.
fn store(page: &Patch, map: Map, has_holes: bool, settings: &Settings) -> Result<(Vec<u8>, Option<Image>)> {
    let (width, height) = (page.width, page.height);
    let mut image =
        Image { width, height, texels: Texels::U8(page.texels.iter().map(|texel| map.of(texel)).collect()) };
    let format = match (settings.texture, map) {
        (TextureKind::Png, _) => return Ok((png(&image, map.is_srgb())?, None)),
        (TextureKind::Uastc, _) => Format::Uastc,
        (TextureKind::Astc, _) => Format::Astc,
        (TextureKind::Bc1 | TextureKind::Bc7, Map::Depth) => Format::Bc4,
        (TextureKind::Bc1, Map::Normal) => Format::Bc5,
        (TextureKind::Bc1, _) => Format::Bc1,
        (TextureKind::Bc7, _) => Format::Bc7,
    };
    let alpha = if has_holes && map == Map::Colour { Alpha::Cutout(0.5) } else { Alpha::Opaque };
    let encoding =
        Encoding { format, quality: settings.quality, srgb: map.is_srgb(), alpha, normal_map: map == Map::Normal };
    let mut levels = vec![encoding.encode(&image)?];
    let count = if settings.whole_chain { width.max(height).ilog2() as usize + 1 } else { settings.levels };
    while levels.len() < count {
        image = halved(&image, map);
        levels.push(encoding.encode(&image)?);
    }
    let decoded = (map == Map::Colour).then(|| encoding.decode(&levels[0], width, height)).transpose()?;
    let texture = Texture { width, height, encoding, levels };
    Ok((if format.fits_dds() { texture.dds()? } else { texture.ktx2(format == Format::Uastc)? }, decoded))
}

/// Each texel is the mean of those above it and no others: four, or more where a side is odd.
fn halved(image: &Image, map: Map) -> Image {
    let (width, height) = ((image.width / 2).max(1), (image.height / 2).max(1));
    Image::from_fn(width, height, Depth::U8, |x, y| {
        let above = |at: usize, from: usize, to: usize| at * from / to..(at + 1) * from / to;
        let (columns, rows) = (above(x, image.width, width), above(y, image.height, height));
        let mean = |decode: fn(Vec4) -> Vec4| {
            let texels = rows.clone().flat_map(|y| columns.clone().map(move |x| decode(image.get(x, y))));
            texels.sum::<Vec4>() / (columns.len() * rows.len()) as f32
        };
        match map {
            Map::Colour | Map::Emissive => srgb::to_encoded(mean(srgb::to_linear)),
            Map::Normal => ((mean(identity).truncate() - 0.5).normalize_or(Vec3::Z) * 0.5 + 0.5).extend(1.0),
            Map::Orm | Map::Depth => mean(identity),
        }
    })
}
