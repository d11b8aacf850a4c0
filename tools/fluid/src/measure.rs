//! Stage "measure": reads the simulation a last time, to compare the bake with it and to sample its spray and foam.

use anyhow::Result;
use bakehouse_command::Stages;
use glam::Vec3;
use serde::Serialize;

use crate::camera::{ImageDifference, ReferenceView, WaterImage, cameras_aside};
use crate::emitters::{self, SpraySite};
use crate::foam::{self, FoamSample};
use crate::pose::PosedSurface;
use crate::settings::Settings;
use crate::source::{Source, Water};
use crate::surface::Surface;
use crate::water_clip::WaterClip;

/// The size of the images that errors are measured in. It is fixed, so that reports can be compared.
const PIXELS: usize = 320 * 180;
/// Wrong pixels are a fraction of at least this many, so that a speck of water cannot fail a bake.
const MIN_COUNTED_PIXELS: usize = PIXELS / 100;
/// The share of the water's pixels whose jolts are smaller than the one that is reported.
const JOLT_QUANTILE: f32 = 0.75;

/// What was found in each frame.
pub struct Measurements {
    pub errors: Vec<FrameError>,
    /// Only with `--emitters`.
    pub spray_sites: Option<Vec<Vec<SpraySite>>>,
    /// Only with `--foam-texture`: one for each vertex.
    pub foam_samples: Option<Vec<Vec<FoamSample>>>,
}

/// How one frame differs from the simulation, spray included, seen from the camera or else from above.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct FrameError {
    /// The frame's number.
    pub frame: i64,
    /// When it plays.
    pub seconds: f64,
    /// Separate bodies of water that were baked.
    pub pieces: usize,
    /// Whether it is part of a loop's cross-fade, and so is not meant to match the simulation.
    pub faded: bool,
    /// The triangles of the frame's own mesh.
    pub mesh_triangles: usize,
    /// Whether the simulation or the bake shows any water.
    pub in_view: bool,
    /// Pixels with water in both, over those with water in either.
    pub silhouette_iou: f32,
    /// The mean distance between the two along the sight lines, where both show water.
    pub depth_error_m: f32,
    /// The mean over all pixels with water. One with water in only one picture counts its distance to the other.
    pub error_m: f32,
    #[serde(flatten)]
    pub flaws: Flaws,
    /// The worse of two views to either side. They are drawn only if a report or a limit needs them.
    pub aside: Option<Flaws>,
}

/// What a viewer would notice.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Flaws {
    /// The fraction of the pixels with water that are wet in only one picture, or shaded 30 degrees wrong.
    pub wrong_pixels: f32,
    /// Pixels well inside the water where the bake shows nothing, a back face, or something far behind.
    pub hole_pixels: usize,
    /// The upper quartile of the visible water's jolts, as a fraction of the flood's size.
    pub jolt: f32,
}

/// What is measured, and against what.
pub struct Measurer<'a> {
    pub water: &'a WaterClip,
    pub posed: Option<&'a PosedSurface<'a>>,
    pub source: &'a Source<'a>,
    pub settings: &'a Settings,
    pub looks_aside: bool,
}

impl FrameError {
    /// The frame as limits, warnings and the clip's figures take it: in a cross-fade, only its jolts count.
    pub fn counted(self) -> Self {
        if !self.faded {
            return self;
        }
        let jolt_only = |flaws: Flaws| Flaws { jolt: flaws.jolt, ..Flaws::default() };
        let aside = self.aside.map(jolt_only);
        Self {
            in_view: false,
            silhouette_iou: 1.0,
            depth_error_m: 0.0,
            error_m: 0.0,
            flaws: jolt_only(self.flaws),
            aside,
            ..self
        }
    }
}

impl Flaws {
    /// The worse of each figure.
    pub fn max(self, other: Self) -> Self {
        Self {
            wrong_pixels: self.wrong_pixels.max(other.wrong_pixels),
            hole_pixels: self.hole_pixels.max(other.hole_pixels),
            jolt: self.jolt.max(other.jolt),
        }
    }
}

impl Measurer<'_> {
    /// Does all that needs the simulation again, so that each frame is read only once for it.
    pub fn measure_frames(&self, stages: &Stages) -> Result<Measurements> {
        let Self { water, posed, source, settings, .. } = *self;
        let measured = stages.each("measure", source.frames().len(), |frame| {
            let simulated = source.read_all_water(frame)?;
            let error = self.measure_error(frame, &simulated);

            let has_effects = settings.emitters.is_some() || settings.foam_texture;
            let Some((sheet, posed)) = water.sheet.as_ref().zip(posed).filter(|_| has_effects) else {
                return Ok((error, None, None));
            };
            let simulated = simulated.surface.clone().traced();
            let sites = settings.emitters.map(|_| emitters::find_sites(frame, &simulated, posed));
            let foam = settings.foam_texture.then(|| foam::sample_vertices(sheet, frame, &simulated, source));
            Ok((error, sites, foam))
        })?;

        let (errors, sites, foam): (Vec<_>, Vec<_>, Vec<_>) = measured.into_iter().collect();
        Ok(Measurements { errors, spray_sites: sites.into_iter().collect(), foam_samples: foam.into_iter().collect() })
    }

    fn measure_error(&self, frame: usize, water: &Water) -> FrameError {
        let source = self.source;
        let simulated = &water.surface;
        let baked = self.water.play(frame, 0.0);
        let jolts = self.water.jolts(frame);
        // The whole clip's bounds keep a view from above steady.
        let bounds = self.water.main_bounds.union(water.main_bounds());
        let look = |camera| {
            let reference = ReferenceView::new(camera, bounds, simulated, PIXELS, source);
            let image = reference.draw(&baked);
            let difference = reference.compare(&image);
            let flaws = find_flaws(&image, &difference, &baked, &jolts);
            (reference, image, difference, Flaws { jolt: flaws.jolt / source.size, ..flaws })
        };

        let (reference, image, difference, flaws) = look(source.camera(frame));
        let error_sum: f64 =
            reference.pixel_errors(&image).into_iter().flatten().map(f64::from).fold(0.0, |sum, error| sum + error);
        let aside = self.looks_aside.then(|| {
            let seen = Some(water.main_bounds()).filter(|bounds| !bounds.is_empty()).unwrap_or(bounds);
            let [left, right] = cameras_aside(source.camera(frame), seen, source).map(|camera| look(Some(camera)).3);
            left.max(right)
        });
        FrameError {
            frame: source.frames()[frame].number,
            seconds: source.frames()[frame].seconds,
            pieces: water.count_bodies(source.spray_size),
            faded: frame + source.first_frame() >= source.frames().len(),
            mesh_triangles: self.water.meshes.frames.get(frame).map_or(0, |mesh| mesh.surface.mesh.triangles.len()),
            in_view: difference.covered_pixels > 0,
            silhouette_iou: difference.silhouette_iou(),
            depth_error_m: difference.depth_error_m,
            error_m: (error_sum / difference.covered_pixels.max(1) as f64) as f32,
            flaws,
            aside,
        }
    }
}

/// The jolt is in metres. `jolts` has one for each vertex of `baked`.
fn find_flaws(image: &WaterImage, difference: &ImageDifference, baked: &Surface, jolts: &[Vec3]) -> Flaws {
    let pixels = 0..image.depths.len();
    let mut seen_jolts: Vec<f32> =
        pixels.filter_map(|pixel| Some(image.point(pixel, baked)?.blend(jolts).length())).collect();
    let rank = (seen_jolts.len() as f32 * JOLT_QUANTILE) as usize;
    Flaws {
        wrong_pixels: difference.wrong_pixels as f32 / difference.covered_pixels.max(MIN_COUNTED_PIXELS) as f32,
        hole_pixels: difference.hole_pixels,
        jolt: if seen_jolts.is_empty() { 0.0 } else { *seen_jolts.select_nth_unstable_by(rank, f32::total_cmp).1 },
    }
}
