//! Measures how far an impostor's outline is from its source's, at the worst point of each of many views. The edges of
//! holes count as outline.

mod mask;

use bakehouse_geometry::View;
use bakehouse_model::{AlphaMode, Material};
use glam::Mat3;
use rayon::prelude::*;

pub use self::mask::{Fill, Mask};
use crate::source::Source;
use crate::views::{GOLDEN_ANGLE, direction_from_azimuth, upright_frame, view_in_frame};

/// The views lie on a spiral that no depth map and no octahedral frame lies on.
const VIEWS: u8 = 24;
const START_AZIMUTH: f32 = 1.13;
/// The sines of its elevations run from 1 to 58 degrees, and are closer together near the horizon.
const START_HEIGHT: f32 = 0.02;
const HEIGHT_LINEAR: f32 = 0.4;
const HEIGHT_QUADRATIC: f32 = 0.43;
/// Views are rolled by this many radians. Upright, a pole could fall between two columns of samples all the way up.
const ROLL: f32 = 0.19;
/// Samples along one side of a pixel on screen.
const SAMPLES_PER_PIXEL: f32 = 3.0;
/// The samples along the diagonal are kept within these bounds, for precision and for time.
const MIN_RESOLUTION: f32 = 384.0;
const MAX_RESOLUTION: f32 = 2048.0;
/// The margin round the source's box in which an impostor's outline is still seen, in diagonals.
const MARGIN: f32 = 0.03;

/// A source's silhouettes.
pub struct Silhouettes {
    views: Vec<(View, Mask)>,
    /// In diagonals.
    sample_size: f32,
}

impl Silhouettes {
    /// Draws a source finely enough for a diagonal that is `pixels` long on screen, in every so many of the views.
    pub fn draw(source: &Source, pixels: f32, view_stride: usize) -> Self {
        let sample_size = 1.0 / (pixels * SAMPLES_PER_PIXEL).clamp(MIN_RESOLUTION, MAX_RESOLUTION);
        let fills: Vec<[Fill; 2]> = (0..source.scene.mesh.triangles.len() as u32)
            .map(|triangle| fills_of(source.scene.material(triangle)))
            .collect();
        let draw_view = |index: u8| {
            let view = measuring_view(source, index, sample_size);
            (view, draw_source(source, &fills, &view))
        };
        Self { views: (0..VIEWS).into_par_iter().step_by(view_stride).map(draw_view).collect(), sample_size }
    }

    /// The widest gap, in diagonals, between these silhouettes and those that `draw` makes in the same views. Of
    /// all the views the worst is passed over, since one may happen to see a sheet exactly edge on.
    pub fn outline_error(&self, draw: impl Fn(&View) -> Mask + Sync) -> f32 {
        let gap = |(view, source): &(View, Mask)| {
            let impostor = draw(view);
            source.reach_beyond(&impostor).max(impostor.reach_beyond(source))
        };
        let mut gaps: Vec<f32> = self.views.par_iter().map(gap).collect();
        gaps.sort_by(|a, b| b.total_cmp(a));
        (gaps[gaps.len() / usize::from(VIEWS)] * self.sample_size).min(1.0)
    }
}

fn measuring_view(source: &Source, index: u8, sample_size: f32) -> View {
    let progress = f32::from(index) / f32::from(VIEWS - 1);
    let height = START_HEIGHT + progress * (HEIGHT_LINEAR + HEIGHT_QUADRATIC * progress);
    let outward = direction_from_azimuth(START_AZIMUTH + f32::from(index) * GOLDEN_ANGLE, height);
    let frame = upright_frame(outward) * Mat3::from_rotation_z(ROLL);
    view_in_frame(source.bounds.grown(MARGIN), frame, sample_size)
}

/// How the back and the front of a triangle are drawn.
fn fills_of(material: &Material) -> [Fill; 2] {
    let front = if material.alpha_mode == AlphaMode::Opaque { Fill::Solid } else { Fill::Tested };
    [if material.double_sided { front } else { Fill::None }, front]
}

fn draw_source(source: &Source, fills: &[[Fill; 2]], view: &View) -> Mask {
    let fill_of = |triangle: usize, is_front: bool| fills[triangle][usize::from(is_front)];
    Mask::draw(&source.scene.mesh, view, fill_of, |triangle, weights| source.is_solid_at(triangle as u32, weights))
}
