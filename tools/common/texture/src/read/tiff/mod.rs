//! TIFF in: the first full-size picture of a file, with its mask.

mod colour;
mod elevation;
mod picture;
mod tags;

use anyhow::{Context, Result, ensure};
use glam::Vec4;
use image::metadata::Orientation;
use tiff::TiffError;
use tiff::tags::{SampleFormat, Tag};

use self::colour::ColourModel;
use self::elevation::Elevation;
use self::picture::Picture;
use self::tags::Tags;
use super::orientation::{turn_upright, upright_size};
use super::source::Source;
use super::{Description, sanitize, unreadable_error};
use crate::heights::Conversion;
use crate::{Depth, HeightNotes, HeightUnit, Image};

/// Bits of `NewSubfileType`.
const REDUCED_COPY: u64 = 1;
const MASK: u64 = 4;
/// The pictures that are looked at. A mask follows its picture, or else the picture's reduced copies.
const MAX_DIRECTORIES: usize = 32;

/// What a file's tags say.
pub struct TiffReader {
    picture: Picture,
    mask: Option<Picture>,
    colour: ColourModel,
    orientation: Orientation,
    elevation: Elevation,
}

pub fn open(source: &mut Source) -> Result<(Description, TiffReader)> {
    source.name = "TIFF";
    let mut directories = Tags::read_all(source, MAX_DIRECTORIES)?.into_iter();
    let kind = |tags: &Tags| tags.number(Tag::NewSubfileType).unwrap_or(0) & (REDUCED_COPY | MASK);
    let tags = directories.find(|tags| kind(tags) == 0);
    let tags = tags.context("this TIFF lists only previews, as a camera's raw file does; export the picture itself")?;
    let mask = directories.find(|tags| kind(tags) & REDUCED_COPY == 0).filter(|tags| kind(tags) == MASK);

    let picture = Picture::new(&tags, source.length)?;
    let mask = mask.map(|tags| Picture::new(&tags, source.length)).transpose()?;
    ensure!(mask.as_ref().is_none_or(|mask| mask.size == picture.size), source.error("its mask has another size"));
    let orientation = tags.code(Tag::Orientation).and_then(|code| Orientation::from_exif(code.try_into().ok()?));
    let reader = TiffReader {
        colour: ColourModel::new(&tags, &picture)?,
        orientation: orientation.unwrap_or(Orientation::NoTransforms),
        elevation: Elevation::new(&tags, &picture),
        picture,
        mask,
    };
    let [width, height] = upright_size(reader.picture.size, reader.orientation);
    Ok((Description::for_plain_image("tiff", width, height, reader.depth(Depth::F32))?, reader))
}

impl TiffReader {
    fn depth(&self, floats: Depth) -> Depth {
        match (self.picture.format, self.picture.bits) {
            _ if self.colour.has_palette() => Depth::U8,
            (SampleFormat::Uint, ..=8) => Depth::U8,
            (SampleFormat::Uint, ..=16) => Depth::U16,
            _ => floats,
        }
    }

    /// Where signed or float samples have no data, the image is clear.
    pub fn decode(&self, source: &mut Source, floats: Depth) -> Result<Image> {
        let depth = self.depth(floats);
        let has_voids = self.elevation.has_no_data() && self.picture.format != SampleFormat::Uint;
        let mut image = match self.colour.is_plain && !has_voids && self.picture.decodes_in_place(depth) {
            true => self.picture.decode_in_place(source, depth)?,
            false => self.picture.decode(source, depth, |samples| match samples {
                _ if has_voids
                    && self.colour.colour_samples(samples).iter().all(|&value| self.elevation.is_void(value)) =>
                {
                    Vec4::ZERO
                }
                _ => self.colour.to_rgba(samples),
            })?,
        };
        if self.colour.is_premultiplied {
            sanitize::unpremultiply(&mut image, false);
        }
        self.mask_and_turn(source, image, |texel| texel.with_w(0.0))
    }

    /// The stored numbers as grey, if they index a palette or have fewer than 8 bits.
    pub fn decode_indices(&self, source: &mut Source) -> Result<Option<Image>> {
        if !self.colour.has_palette() && self.picture.bits >= 8 {
            return Ok(None);
        }
        let (depth, white) = if self.picture.bits > 8 { (Depth::U16, 65_535.0) } else { (Depth::U8, 255.0) };
        let to_grey = |samples: &[f64]| Vec4::splat(samples[0] as f32 / white).with_w(self.colour.to_rgba(samples).w);
        let image = self.picture.decode(source, depth, to_grey)?;
        self.mask_and_turn(source, image, |texel| texel.with_w(0.0)).map(Some)
    }

    /// As [`super::ImageFile::decode_heights`].
    pub fn decode_heights(
        &self,
        source: &mut Source,
        notes: HeightNotes,
    ) -> Result<(Image, HeightUnit, Option<Conversion>)> {
        let elevation = self.elevation.with_side_file(notes.side_file)?;
        let conversion = if notes.ignores_unit { None } else { elevation.conversion()? };
        let image = self.picture.decode(source, Depth::F32, |samples| {
            let colour = self.colour.to_rgba(samples);
            let is_void = elevation.is_void(samples[0]) || elevation.is_georeferenced() && colour.w == 0.0;
            let height = if conversion.is_some() { samples[0] as f32 } else { colour.x };
            Vec4::splat(if is_void { f32::NAN } else { height })
        })?;
        let unit = match (conversion, self.picture.format) {
            (Some(_), _) | (None, SampleFormat::Int) => HeightUnit::Metres,
            (None, SampleFormat::Uint) => HeightUnit::Fraction,
            (None, _) => HeightUnit::Unstated,
        };
        Ok((self.mask_and_turn(source, image, |_| Vec4::NAN)?, unit, conversion))
    }

    fn mask_and_turn(&self, source: &mut Source, mut image: Image, hide: fn(Vec4) -> Vec4) -> Result<Image> {
        if let Some(mask) = &self.mask {
            mask.for_each_texel(source, |x, y, samples| {
                if samples[0] == 0.0 {
                    image.set(x, y, hide(image.get(x, y)));
                }
            })?;
        }
        Ok(turn_upright(image, self.orientation))
    }
}

fn damaged_error(error: TiffError) -> anyhow::Error {
    unreadable_error("TIFF", error)
}
