//! Ray-traces depth maps of a source from where viewers stand: all round the horizon, and above it.

use std::f32::consts::TAU;

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, View};
use glam::Vec3;
use rayon::prelude::*;

use super::silhouette::SilhouetteSdf;
use crate::source::Source;
use crate::views::{direction_from_azimuth, orthographic_view};

/// Views evenly spaced round the horizon. A multiple of four faces each wall of an aligned building squarely.
const HORIZON_VIEWS: usize = 12;
/// Views on a spiral from the horizon to the zenith. More carve more concavities, and slow every proxy stage.
const ELEVATED_VIEWS: usize = 30;
/// The azimuth between consecutive views of the spiral, in radians.
const GOLDEN_ANGLE: f32 = 2.399_963;
/// The azimuth of the spiral's first view, in radians, which keeps it apart from the horizon's first.
const SPIRAL_START_AZIMUTH: f32 = 0.3;
/// The linear and quadratic terms of the spiral's height. They sum to one, and put more views low, where viewers are.
const SPIRAL_HEIGHT_LINEAR: f32 = 0.6;
const SPIRAL_HEIGHT_QUADRATIC: f32 = 0.4;
/// The half size of the box that rays are culled against, as a fraction of the bounds. The excess absorbs rounding.
const CULLING_HALF_SIZE: f32 = 0.501;
/// Absorbs rounding where the bounds are flat, in diagonals.
const CULLING_TOLERANCE: f32 = 1e-6;

pub struct DepthMaps {
    /// The side of a pixel, and of a voxel, in diagonals.
    pub pixel_size: f32,
    pub maps: Vec<DepthMap>,
}

pub struct DepthMap {
    pub view: View,
    /// Infinite where the ray hits nothing.
    pub depths: Vec<f32>,
    /// The source's triangle at each pixel whose depth is finite.
    pub triangles: Vec<u32>,
    pub silhouette: SilhouetteSdf,
}

impl DepthMaps {
    pub fn render(source: &Source, pixel_size: f32) -> Self {
        let maps = view_directions().into_par_iter().map(|outward| DepthMap::render(source, outward, pixel_size));
        Self { pixel_size, maps: maps.collect() }
    }
}

fn view_directions() -> Vec<Vec3> {
    let on_horizon = |index: usize| direction_from_azimuth(index as f32 / HORIZON_VIEWS as f32 * TAU, 0.0);
    let on_spiral = |index: usize| {
        let progress = (index + 1) as f32 / ELEVATED_VIEWS as f32;
        let height = progress * (SPIRAL_HEIGHT_LINEAR + SPIRAL_HEIGHT_QUADRATIC * progress);
        direction_from_azimuth(index as f32 * GOLDEN_ANGLE + SPIRAL_START_AZIMUTH, height)
    };
    (0..HORIZON_VIEWS).map(on_horizon).chain((0..ELEVATED_VIEWS).map(on_spiral)).collect()
}

impl DepthMap {
    fn render(source: &Source, outward: Vec3, pixel_size: f32) -> Self {
        let view = orthographic_view(source.bounds, outward, pixel_size);
        let trace_pixel = |pixel: usize| {
            let (origin, direction) = view.ray(pixel % view.width, pixel / view.width);
            let hit = line_meets_box(source.bounds, origin, direction)
                .then(|| source.scene.nearest_two_sided(&Ray::new(origin, direction)));
            hit.flatten().map_or((f32::INFINITY, 0), |hit| (hit.distance, hit.triangle))
        };
        let (depths, triangles): (Vec<f32>, Vec<u32>) = (0..view.width * view.height).map(trace_pixel).unzip();
        let silhouette = SilhouetteSdf::from_depths(&depths, view.width);
        Self { view, depths, triangles, silhouette }
    }
}

/// A conservative separating axis test, which is cheaper than tracing a ray that misses.
#[inline]
fn line_meets_box(bounds: Bounds, origin: Vec3, direction: Vec3) -> bool {
    let offset = (bounds.centre() - origin).cross(direction).abs();
    let half = bounds.size() * CULLING_HALF_SIZE;
    let along = direction.abs();
    let projected_radius = Vec3::new(
        half.y * along.z + half.z * along.y,
        half.z * along.x + half.x * along.z,
        half.x * along.y + half.y * along.x,
    );
    offset.cmple(projected_radius + CULLING_TOLERANCE).all()
}
