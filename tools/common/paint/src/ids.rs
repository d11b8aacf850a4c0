//! Id maps: each texel names one layer, by a number or by a colour.

use anyhow::{Result, anyhow, ensure};
use bakehouse_texture::{Depth, Image, Texels};
use glam::Vec3;
use rayon::prelude::*;
use toml::Spanned;

use crate::spec::{Ids, Name, Spec};

/// The default of `max-distance`, in 8-bit steps of RGB. It allows for a JPEG's noise.
const DEFAULT_MAX_DISTANCE: f64 = 40.0;
/// The distance from black to white in 8-bit steps, rounded up.
const BLACK_TO_WHITE_DISTANCE: f64 = 442.0;
/// A colour within this many 8-bit steps of an entry is that entry, and is not tested for being a blend.
const EXACT_MATCH_DISTANCE: f32 = 1.0;
/// An entry is stored in a byte, in which 0 means none.
const MAX_ENTRIES: usize = 255;
/// In a palette map, a texel with less alpha than this has no layer.
const MIN_ALPHA: f32 = 0.5;
/// How far the soft edge of a brush may be from the two colours that it blends.
const BLEND_RADIUS_TEXELS: usize = 3;
/// A neighbour can be one end of a blend only if its distance from the palette is at most this share of the blended
/// texel's. That rules out the other texels of the same soft edge.
const MAX_BLEND_END_DISTANCE_SHARE: f32 = 0.5;

/// The values that the texels of an id map may have, in the order of [`Ids::names`].
pub enum Legend {
    Indices { indices: Vec<i64>, channel: usize },
    Palette { colours: Vec<Vec3>, max_distance: f32 },
}

/// An entry of a palette, and a colour's distance from it in 8-bit steps.
#[derive(Clone, Copy, Default)]
struct PaletteMatch {
    entry: usize,
    distance: f32,
}

impl Legend {
    pub fn new(written: &Spanned<Ids>, spec: &Spec) -> Result<Self> {
        check_keys(written.get_ref()).map_err(|cause| spec.error(written.span(), cause))?;
        let Ids { index, palette, channel, max_distance, .. } = written.get_ref();
        let bad_key = |key: &Name, form: &str| spec.error(key.span(), format!("`{key}` is not {form}"));

        if palette.is_empty() {
            let parse_index = |key: &Name| key.get_ref().parse().map_err(|_| bad_key(key, "a whole number"));
            let indices = index.keys().map(parse_index).collect::<Result<_>>()?;
            return Ok(Self::Indices { indices, channel: channel.unwrap_or_default() as usize });
        }
        let parse_colour = |key: &Name| match bakehouse_texture::srgb::parse_hex(key.get_ref()) {
            Some(colour) => Ok(Vec3::from(colour.map(f32::from))),
            None => Err(bad_key(key, "a colour; write \"#rrggbb\"")),
        };
        let colours = palette.keys().map(parse_colour).collect::<Result<_>>()?;
        Ok(Self::Palette { colours, max_distance: max_distance.unwrap_or(DEFAULT_MAX_DISTANCE) as f32 })
    }

    /// Decodes a file to an image whose red byte is one more than each texel's index in the legend, or zero where the
    /// file is clear.
    pub fn decode(&self, file: &[u8]) -> Result<Image> {
        let image = match self {
            Self::Indices { .. } => bakehouse_texture::decode_indices(file)?,
            Self::Palette { .. } => bakehouse_texture::decode(file)?,
        };
        let Image { width, height, .. } = image;
        let rows: Vec<_> = (0..height).into_par_iter().map(|y| self.classify_row(&image, y)).collect();
        drop(image);

        let mut texels = Vec::with_capacity(width * height);
        for row in rows {
            texels.extend(row?);
        }
        Ok(Image { width, height, texels: Texels::U8(texels) })
    }

    /// A run of equal texels is classified once.
    fn classify_row(&self, image: &Image, y: usize) -> Result<Vec<[u8; 4]>> {
        let mut row = Vec::with_capacity(image.width);
        let mut previous = None;
        for x in 0..image.width {
            let texel = image.get(x, y);
            let byte = match previous {
                Some((previous_texel, byte)) if previous_texel == texel => byte,
                _ => self.classify_texel(image, x, y)?,
            };
            previous = Some((texel, byte));
            row.push([byte, 0, 0, 0]);
        }
        Ok(row)
    }

    fn classify_texel(&self, image: &Image, x: usize, y: usize) -> Result<u8> {
        let texel = image.get(x, y);
        let entry = match self {
            Self::Indices { indices, channel } => {
                let scale = match image.depth() {
                    Depth::U8 => 255.0,
                    Depth::U16 => 65_535.0,
                    Depth::F16 | Depth::F32 => 1.0,
                };
                let index = (texel[*channel] * scale).round() as i64;
                let unlisted = || anyhow!("layer {index}, first at x {x}, y {y}, has no surface; add it to `index`");
                indices.iter().position(|&listed| listed == index).ok_or_else(unlisted)?
            }
            Self::Palette { .. } if texel.w < MIN_ALPHA => return Ok(0),
            Self::Palette { colours, max_distance } => match_palette(image, [x, y], colours, *max_distance)?,
        };
        Ok(entry as u8 + 1)
    }
}

fn check_keys(Ids { index, palette, channel, max_distance, .. }: &Ids) -> Result<()> {
    ensure!(index.is_empty() != palette.is_empty(), "give either `index` or `palette`");
    ensure!(index.is_empty() || max_distance.is_none(), "`max-distance` is for a palette; remove it");
    ensure!(palette.is_empty() || channel.is_none(), "`channel` is for an index; remove it");
    ensure!(
        max_distance.is_none_or(|distance| (0.0..=BLACK_TO_WHITE_DISTANCE).contains(&distance)),
        "`max-distance` must be from 0 to {BLACK_TO_WHITE_DISTANCE}"
    );
    ensure!(index.len().max(palette.len()) <= MAX_ENTRIES, "an id map may have at most {MAX_ENTRIES} entries");
    Ok(())
}

/// The palette's entry for a texel. A texel on the soft edge between two colours gets one of those, even if it is
/// nearer to a third or far from all.
fn match_palette(image: &Image, [x, y]: [usize; 2], palette: &[Vec3], max_distance: f32) -> Result<usize> {
    let colour = colour_at(image, x, y);
    let nearest = find_nearest_entry(palette, colour);
    if nearest.distance <= max_distance.min(EXACT_MATCH_DISTANCE) {
        return Ok(nearest.entry);
    }

    let max_end_distance = max_distance.min(nearest.distance * MAX_BLEND_END_DISTANCE_SHARE);
    let nearby = find_nearby_entries(image, [x, y], palette, max_end_distance);
    let mut best = nearest;
    for (index, &one) in nearby.iter().enumerate() {
        for &other in &nearby[index + 1..] {
            let blend = match_blend(palette, [one, other], colour);
            if blend.distance < best.distance {
                best = blend;
            }
        }
    }

    let hex = |colour: Vec3| colour.to_array().map(|channel| format!("{:02x}", channel.round() as u8)).concat();
    ensure!(
        best.distance <= max_distance,
        "the colour #{} at x {x}, y {y} is {:.0} from the nearest in the palette, #{}; add it, repaint it, or raise \
         `max-distance` from {max_distance}",
        hex(colour),
        nearest.distance,
        hex(palette[nearest.entry])
    );
    Ok(best.entry)
}

/// In 8-bit steps.
fn colour_at(image: &Image, x: usize, y: usize) -> Vec3 {
    image.get(x, y).truncate() * 255.0
}

fn find_nearest_entry(palette: &[Vec3], colour: Vec3) -> PaletteMatch {
    let matches = (0..palette.len()).map(|entry| PaletteMatch { entry, distance: palette[entry].distance(colour) });
    matches.min_by(|a, b| a.distance.total_cmp(&b.distance)).unwrap_or_default()
}

/// The entries that texels around this one match to within `max_distance`, in rising order.
fn find_nearby_entries(image: &Image, [x, y]: [usize; 2], palette: &[Vec3], max_distance: f32) -> Vec<usize> {
    let window = |centre: usize, side: usize| {
        centre.saturating_sub(BLEND_RADIUS_TEXELS)..(centre + BLEND_RADIUS_TEXELS + 1).min(side)
    };
    let mut entries = Vec::new();
    for row in window(y, image.height) {
        for column in window(x, image.width) {
            let nearest = find_nearest_entry(palette, colour_at(image, column, row));
            if nearest.distance <= max_distance {
                entries.push(nearest.entry);
            }
        }
    }
    entries.sort_unstable();
    entries.dedup();
    entries
}

/// The nearer of two entries, with the colour's distance from the line segment between them.
fn match_blend(palette: &[Vec3], ends: [usize; 2], colour: Vec3) -> PaletteMatch {
    let [from, to] = ends.map(|entry| palette[entry]);
    let fraction = ((colour - from).dot(to - from) / from.distance_squared(to).max(1.0)).clamp(0.0, 1.0);
    PaletteMatch { entry: ends[usize::from(fraction > 0.5)], distance: from.lerp(to, fraction).distance(colour) }
}
