//! The light that comes from wherever a ray hits nothing.

use std::f32::consts::{PI, TAU};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use bakehouse_command::values;
use bakehouse_files::Inputs;
use bakehouse_irradiance::Harmonics;
use bakehouse_texture::{Image, srgb};
use fastrand::Rng;
use glam::{Vec2, Vec3, Vec3A};

use super::luminance;
use crate::Settings;

/// A wider panorama is averaged down to this, where a texel is about as wide as the sun.
const MAX_COLUMNS: usize = 1024;
/// Sums of many samples must stay finite.
const MAX_RADIANCE: f32 = 1e12;
/// Only texels this many times as bright as the mean are aimed at. Bounces find the rest by themselves.
const MIN_AIMED_BRIGHTNESS: f32 = 4.0;

/// An equirectangular panorama with +X in its middle, and +Z to the right of that. An even sky has one texel.
pub struct Sky {
    columns: usize,
    rows: usize,
    texels: Vec<Vec3A>,
    /// The index of each bright texel, with the share of their power that it and those before it have.
    bright: Vec<(usize, f32)>,
    min_bright_luminance: f32,
    bright_power: f32,
}

impl Sky {
    /// From the value of `--sky`.
    pub fn read(settings: &Settings, inputs: &Inputs) -> Result<Self> {
        let Some(path) = &settings.sky else { return Ok(Self::even(Vec3A::ONE)) };
        let name = path.to_string_lossy();
        if bakehouse_texture::is_image_name(path) {
            return Self::from_image(&bakehouse_texture::read(path, inputs)?, path);
        }
        match values::numbers::<3>(&name).map(|colour| Vec3A::from(colour.map(|channel| channel as f32))) {
            Some(colour) if colour.min_element() >= 0.0 && colour.max_element() <= MAX_RADIANCE => {
                Ok(Self::even(colour))
            }
            _ => bail!("--sky {name}: give three numbers from 0 to {MAX_RADIANCE:e}, such as 0.4,0.5,0.8, or an image"),
        }
    }

    fn even(radiance: Vec3A) -> Self {
        Self::new(1, vec![radiance])
    }

    fn from_image(image: &Image, path: &Path) -> Result<Self> {
        let Image { width, height, .. } = *image;
        ensure!(
            width.abs_diff(2 * height) <= 1,
            "{}: it has {width}x{height} texels; a sky is an equirectangular panorama, twice as wide as it is high",
            path.display()
        );
        let columns = width.min(MAX_COLUMNS);
        let rows = height.min(MAX_COLUMNS / 2);
        let mut sums = vec![(Vec3A::ZERO, 0.0); columns * rows];
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            let texel = if image.depth().is_float() { image.get(x, y) } else { srgb::to_linear(image.get(x, y)) };
            let (sum, count) = &mut sums[y * rows / height * columns + x * columns / width];
            *sum += Vec3A::from_vec4(texel).clamp(Vec3A::ZERO, Vec3A::splat(MAX_RADIANCE));
            *count += 1.0;
        }
        Ok(Self::new(columns, sums.into_iter().map(|(sum, count)| sum / count).collect()))
    }

    fn new(columns: usize, texels: Vec<Vec3A>) -> Self {
        let rows = texels.len() / columns;
        let mut sky = Self { columns, rows, texels, bright: Vec::new(), min_bright_luminance: 0.0, bright_power: 0.0 };
        sky.min_bright_luminance = MIN_AIMED_BRIGHTNESS * luminance(sky.harmonics().0[0]);
        for (index, brightness) in sky.texels.iter().copied().map(luminance).enumerate() {
            if brightness > sky.min_bright_luminance {
                sky.bright_power += brightness * sky.solid_angle(index);
                sky.bright.push((index, sky.bright_power));
            }
        }
        sky
    }

    pub(crate) fn harmonics(&self) -> Harmonics {
        let mut sum = Harmonics::default();
        if let [even] = self.texels[..] {
            sum.0[0] = even;
            return sum;
        }
        for (row, texels) in self.texels.chunks(self.columns).enumerate() {
            let mut row_sum = Harmonics::default();
            let first = row * self.columns;
            (first..)
                .zip(texels)
                .for_each(|(index, &texel)| row_sum.add(self.direction(index, Vec2::splat(0.5)), texel));
            sum.add_scaled(&row_sum, self.solid_angle(first) / (4.0 * PI));
        }
        sum
    }

    /// The radiance from a direction, and the density over solid angle with which [`Self::sample`] chooses it.
    #[inline]
    pub(crate) fn look(&self, direction: Vec3) -> (Vec3A, f32) {
        if let [even] = self.texels[..] {
            return (even, 0.0);
        }
        let column = ((libm::atan2f(direction.z, direction.x) / TAU + 0.5) * self.columns as f32) as usize;
        let row = (libm::acosf(direction.y.clamp(-1.0, 1.0)) / PI * self.rows as f32) as usize;
        self.texel(row.min(self.rows - 1) * self.columns + column.min(self.columns - 1))
    }

    /// A direction toward one of the brightest texels, if any stands out, with what [`Self::look`] gives for it.
    #[inline]
    pub(crate) fn sample(&self, random: &mut Rng) -> Option<(Vec3, Vec3A, f32)> {
        let last = self.bright.len().checked_sub(1)?;
        let power = random.f32() * self.bright_power;
        let (index, _) = self.bright[self.bright.partition_point(|&(_, sum)| sum <= power).min(last)];
        let (radiance, density) = self.texel(index);
        Some((self.direction(index, Vec2::new(random.f32(), random.f32())), radiance, density))
    }

    fn texel(&self, index: usize) -> (Vec3A, f32) {
        let brightness = luminance(self.texels[index]);
        (self.texels[index], if brightness > self.min_bright_luminance { brightness / self.bright_power } else { 0.0 })
    }

    /// The heights of the top and the bottom of a texel, on the unit sphere.
    fn heights(&self, index: usize) -> [f32; 2] {
        [0, 1].map(|step| libm::cosf(PI * (index / self.columns + step) as f32 / self.rows as f32))
    }

    fn solid_angle(&self, index: usize) -> f32 {
        let [top, bottom] = self.heights(index);
        (top - bottom) * TAU / self.columns as f32
    }

    fn direction(&self, index: usize, within: Vec2) -> Vec3 {
        let [top, bottom] = self.heights(index);
        let y = top + (bottom - top) * within.y;
        let azimuth = TAU * (((index % self.columns) as f32 + within.x) / self.columns as f32 - 0.5);
        let level = Vec2::from_angle(azimuth) * (1.0 - y * y).max(0.0).sqrt();
        Vec3::new(level.x, y, level.y)
    }
}
