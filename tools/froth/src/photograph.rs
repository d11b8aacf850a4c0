//! Finds foam in a photograph: the places that are most full of white detail.

use std::f32::consts::TAU;

use anyhow::{Result, ensure};
use bakehouse_geometry::{Bilinear, Wrap};
use bakehouse_texture::filter::{Kernel, Layout, resample};
use bakehouse_texture::{Depth, Image, srgb};
use fastrand::Rng;
use glam::{Vec2, Vec3, Vec4};

use crate::flipbook::MAX_RADIUS;
use crate::foam::{Foam, centred};

const MIN_SIDE: usize = 32;
/// The side of the square that a variation is cut from, over the photograph's shorter side.
const CROP_SIDE: f32 = 0.6;
/// Changes of light that are wider than this share of that square are taken out.
const LIGHTING_SCALE: f32 = 0.3;
/// Places that are tried for each variation, and the samples along each side by which one is judged.
const CANDIDATES: usize = 64;
const SCORE_SAMPLES: usize = 24;
/// The least mean detail that is more than grain, over the photograph's white.
const MIN_DETAIL: f32 = 0.008;
/// A place that coincides with an earlier one counts as this share of its worth.
const OVERLAP_PENALTY: f32 = 0.7;

pub struct Photograph {
    /// How white it is, reduced so that a crop has no more texels than a variation.
    whiteness: Image,
    lighting: Image,
    crop_texels: f32,
    /// The most that `whiteness` reaches.
    white: f32,
}

/// Where a variation is cut from.
#[derive(Clone, Copy)]
pub struct Crop {
    /// From (0, 0) at the photograph's top left to (1, 1).
    pub centre: Vec2,
    /// Its X axis, of unit length.
    axis: Vec2,
}

/// Foam is bright in every channel, where water, sky and sand are dark in one.
fn whiteness(image: &Image, x: usize, y: usize) -> Vec4 {
    let texel = image.get(x, y);
    let encoded =
        if image.depth().is_float() { srgb::to_encoded(texel / (1.0 + texel.truncate().max_element())) } else { texel };
    Vec3::splat(encoded.truncate().min_element().max(0.0) * texel.w.clamp(0.0, 1.0)).extend(1.0)
}

fn sample(image: &Image, uv: Vec2) -> f32 {
    let size = [image.width, image.height];
    Bilinear::at(uv * Vec2::from(size.map(|side| side as f32)) - 0.5)
        .sample(size, [Wrap::Mirror; 2], |x, y| image.get(x, y).x)
}

impl Photograph {
    pub fn new(image: &Image, cell_texels: usize) -> Result<Self> {
        let size = (image.width, image.height);
        let shorter = image.width.min(image.height);
        ensure!(shorter >= MIN_SIDE, "it is {} x {} texels, and needs {MIN_SIDE} each way", size.0, size.1);
        let scale = (cell_texels as f32 / (shorter as f32 * CROP_SIDE)).min(1.0);
        let scaled = |scale: f32| ((size.0 as f32 * scale).ceil() as usize, (size.1 as f32 * scale).ceil() as usize);
        let reduce = |from, source: &(dyn Fn(usize, usize) -> Vec4 + Sync), to| {
            resample(from, source, to, Kernel::Box, Layout::default(), Depth::F32)
        };
        let reduced = reduce(size, &|x, y| whiteness(image, x, y), scaled(scale));
        let lighting = reduce(
            scaled(scale),
            &|x, y| reduced.get(x, y),
            scaled(1.0 / (shorter as f32 * CROP_SIDE * LIGHTING_SCALE)),
        );
        let texels = (0..reduced.height).flat_map(|y| (0..reduced.width).map(move |x| (x, y)));
        let white = texels.map(|(x, y)| reduced.get(x, y).x).fold(f32::EPSILON, f32::max);
        Ok(Self { white, whiteness: reduced, lighting, crop_texels: shorter as f32 * scale * CROP_SIDE })
    }

    /// The side of a crop in the texels that are kept. It is less than a variation's if the photograph is small.
    pub fn crop_texels(&self) -> f32 {
        self.crop_texels
    }

    /// A crop's side, in UVs.
    pub fn crop_extent(&self) -> Vec2 {
        self.crop_texels / Vec2::new(self.whiteness.width as f32, self.whiteness.height as f32)
    }

    pub fn whiteness_at(&self, uv: Vec2) -> f32 {
        sample(&self.whiteness, uv)
    }

    fn uv(&self, crop: Crop, point: Vec2) -> Vec2 {
        crop.centre + crop.axis.rotate(point) * self.crop_extent()
    }

    fn detail(&self, uv: Vec2) -> f32 {
        self.whiteness_at(uv) - sample(&self.lighting, uv)
    }

    /// The mean change between points a little apart, in each quarter of a crop. A root keeps one strong edge, such as a
    /// horizon, from counting for much.
    fn detail_by_quarter(&self, crop: Crop) -> Vec4 {
        let step = Vec2::X / (2 * SCORE_SAMPLES) as f32;
        let points = (0..SCORE_SAMPLES.pow(2)).map(|index| centred(index, SCORE_SAMPLES));
        let mut sums = Vec4::ZERO;
        let mut count = 0.0;
        for point in points.filter(|point| point.length() < MAX_RADIUS) {
            let change = self.detail(self.uv(crop, point + step)) - self.detail(self.uv(crop, point));
            let upright = crop.axis.rotate(point);
            sums[upright.cmpgt(Vec2::ZERO).bitmask() as usize] += change.abs().sqrt();
            count += 0.25;
        }
        (sums / count) * (sums / count)
    }

    /// That of its poorest quarter, so that a crop does not lie across the foam's edge.
    fn score(&self, crop: Crop) -> f32 {
        self.detail_by_quarter(crop).min_element()
    }

    /// Places with much white detail, apart from each other, each turned its own way.
    pub fn choose_crops(&self, count: usize, random: &mut Rng) -> Result<Vec<Crop>> {
        let extent = self.crop_extent();
        let mut crops: Vec<Crop> = Vec::new();
        for _ in 0..count {
            let candidate = |_| Crop {
                centre: extent / 2.0 + Vec2::new(random.f32(), random.f32()) * (1.0 - extent),
                axis: Vec2::from_angle(TAU * random.f32()),
            };
            let worth = |crop: Crop| {
                let apart =
                    crops.iter().map(|other| ((other.centre - crop.centre) / extent).length()).fold(1.0, f32::min);
                let worth = self.score(crop) * sample(&self.lighting, crop.centre).sqrt();
                (crop, worth * (OVERLAP_PENALTY + (1.0 - OVERLAP_PENALTY) * apart))
            };
            let best = (0..CANDIDATES).map(candidate).map(worth).max_by(|a, b| a.1.total_cmp(&b.1));
            crops.extend(best.map(|(crop, _)| crop));
        }
        ensure!(
            crops.iter().any(|&crop| self.detail_by_quarter(crop).max_element() >= MIN_DETAIL * self.white),
            "it shows no foam: nothing in it is white and fine against a darker ground; crop it closer, or give no photograph"
        );
        Ok(crops)
    }

    pub fn cut(&self, crop: Crop, side: usize) -> Foam {
        Foam::from_fn(side, |point| self.detail(self.uv(crop, point)))
    }
}
