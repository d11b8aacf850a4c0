//! A TIFF's samples as red, green, blue and alpha.

use anyhow::{Result, bail, ensure};
use glam::{Vec3, Vec4};
use tiff::tags::{CompressionMethod, ExtraSamples, PhotometricInterpretation as Photometric, SampleFormat, Tag};

use super::picture::Picture;
use super::tags::{INK_SET, LUMA_COEFFICIENTS, REFERENCE_BLACK_WHITE, Tags};
use crate::read::unreadable_error;

/// The `InkSet` of cyan, magenta, yellow and black.
const CMYK_INKS: u16 = 1;
/// YCbCr as JPEG has it, which is TIFF's default: BT.601 over the whole range.
const DEFAULT_LUMA_COEFFICIENTS: [f64; 3] = [0.299, 0.587, 0.114];
const DEFAULT_REFERENCE_BLACK_WHITE: [f64; 6] = [0.0, 255.0, 128.0, 255.0, 128.0, 255.0];
/// Allows for the rounding of those as fractions.
const MAX_YCBCR_DIFFERENCE: f64 = 1e-3;

enum Space {
    Grey,
    InvertedGrey,
    Rgb,
    Cmyk,
    YCbCr,
    Palette(Vec<Vec3>),
}

pub struct ColourModel {
    space: Space,
    /// The sample that holds it.
    alpha: Option<usize>,
    /// The stored value of full intensity.
    white: f32,
    pub is_premultiplied: bool,
    /// Whether the samples are just grey or RGB and perhaps alpha, as the `tiff` crate also takes them.
    pub is_plain: bool,
}

impl Space {
    fn samples(&self) -> usize {
        match self {
            Self::Grey | Self::InvertedGrey | Self::Palette(_) => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk => 4,
        }
    }
}

impl ColourModel {
    pub fn new(tags: &Tags, picture: &Picture) -> Result<Self> {
        let samples = picture.samples;
        let extras = tags.numbers(Tag::ExtraSamples);
        let [associated, unassociated] =
            [ExtraSamples::AssociatedAlpha, ExtraSamples::UnassociatedAlpha].map(|kind| u64::from(kind.to_u16()));
        let declared_extra = extras.iter().position(|&kind| kind == associated || kind == unassociated);
        let declared_alpha = declared_extra.and_then(|extra| (samples + extra).checked_sub(extras.len()));

        let space = match tags.code(Tag::PhotometricInterpretation).and_then(Photometric::from_u16) {
            // GIS tools save colour as grey with further bands.
            Some(Photometric::BlackIsZero) if declared_alpha.unwrap_or(samples) >= 3 => Space::Rgb,
            Some(Photometric::BlackIsZero) => Space::Grey,
            Some(Photometric::WhiteIsZero) => Space::InvertedGrey,
            Some(Photometric::RGB) => Space::Rgb,
            Some(Photometric::RGBPalette) => Space::Palette(read_palette(tags, picture)?),
            Some(Photometric::CMYK) if tags.code(INK_SET).is_none_or(|inks| inks == CMYK_INKS) => Space::Cmyk,
            Some(Photometric::CMYK) => bail!("this TIFF has inks other than CMYK; save it as RGB"),
            Some(Photometric::YCbCr) => check_ycbcr(tags, picture).map(|()| Space::YCbCr)?,
            Some(Photometric::CIELab | Photometric::IccLab | Photometric::ItuLab) => {
                bail!("this TIFF is in Lab colour; save it as RGB")
            }
            _ => bail!("this TIFF is neither grey nor colour; save it as RGB"),
        };
        let colours = space.samples();
        ensure!(declared_alpha.unwrap_or(samples) >= colours, unreadable_error("TIFF", "its colour lacks channels"));

        // Paint programs save an alpha channel as unspecified.
        let alpha = declared_alpha.or((samples > colours).then_some(colours));
        let has_known_extras = samples == colours + usize::from(declared_alpha.is_some());
        Ok(Self {
            is_plain: matches!(space, Space::Grey | Space::Rgb)
                && has_known_extras
                && extras.len() == samples - colours,
            space,
            alpha,
            white: if picture.format == SampleFormat::Uint { ((1u64 << picture.bits) - 1) as f32 } else { 1.0 },
            is_premultiplied: declared_extra.is_some_and(|extra| extras[extra] == associated),
        })
    }

    pub fn has_palette(&self) -> bool {
        matches!(self.space, Space::Palette(_))
    }

    /// A texel's samples without its extra ones.
    pub fn colour_samples<'a>(&self, samples: &'a [f64]) -> &'a [f64] {
        &samples[..self.space.samples()]
    }

    #[inline]
    pub fn to_rgba(&self, samples: &[f64]) -> Vec4 {
        let channel = |index: usize| samples[index] as f32 / self.white;
        let first_three = || Vec3::new(channel(0), channel(1), channel(2));
        let colour = match &self.space {
            Space::Grey => Vec3::splat(channel(0)),
            Space::InvertedGrey => Vec3::splat(1.0 - channel(0)),
            Space::Rgb => first_three(),
            Space::Cmyk => (1.0 - first_three()) * (1.0 - channel(3)),
            Space::YCbCr => {
                let [luma, blue, red] = (first_three() - Vec3::new(0.0, 128.0, 128.0) / 255.0).to_array();
                Vec3::new(luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue)
            }
            Space::Palette(colours) => colours.get(samples[0] as usize).copied().unwrap_or_default(),
        };
        colour.extend(self.alpha.map_or(1.0, channel))
    }
}

/// A palette lists every red, then every green, then every blue. Some programs write 8 bits of each, not 16.
fn read_palette(tags: &Tags, picture: &Picture) -> Result<Vec<Vec3>> {
    let values = tags.numbers(Tag::ColorMap);
    let count = values.len() / 3;
    ensure!(count as u64 >> picture.bits.min(32) > 0, unreadable_error("TIFF", "its palette is too short"));
    let shift = if values.iter().all(|&value| value <= u8::MAX.into()) { 0 } else { 8 };
    let colour = |index: usize| [0, 1, 2].map(|channel| (values[channel * count + index] >> shift) as f32 / 255.0);
    Ok((0..count).map(|index| colour(index).into()).collect())
}

fn check_ycbcr(tags: &Tags, picture: &Picture) -> Result<()> {
    let is_default = |tag, defaults: &[f64]| {
        let stated = tags.fractions(tag);
        stated.iter().zip(defaults).all(|(stated, default)| (stated - default).abs() < MAX_YCBCR_DIFFERENCE)
    };
    let is_jpeg = picture.compression == CompressionMethod::ModernJPEG;
    let has_all_chroma = is_jpeg || tags.numbers(Tag::ChromaSubsampling) == [1, 1];
    let has_usual_range = is_jpeg || is_default(REFERENCE_BLACK_WHITE, &DEFAULT_REFERENCE_BLACK_WHITE);
    ensure!(
        picture.bits == 8
            && has_all_chroma
            && has_usual_range
            && is_default(LUMA_COEFFICIENTS, &DEFAULT_LUMA_COEFFICIENTS),
        "this TIFF's YCbCr is subsampled or has a range or matrix of its own; save it as RGB"
    );
    Ok(())
}
