//! Looks at a source from where viewers stand: all round the horizon, and above it.

use std::f32::consts::TAU;

use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::{Bounds, View};
use glam::{BVec3, Mat3, Vec2, Vec3};
use rayon::prelude::*;

use super::outline::Outline;
use crate::source::Source;

const LEVEL_VIEWS: usize = 12;
const RAISED_VIEWS: usize = 30;
/// Pixels of nothing around the source, so that a proxy that is too large is seen to be.
const MARGIN: f32 = 4.0;
const GOLDEN_ANGLE: f32 = 2.399_963;

pub struct Survey {
    /// The side of a pixel, and of a voxel.
    pub pixel: f32,
    pub shots: Vec<Shot>,
}

pub struct Shot {
    pub view: View,
    /// Infinite where nothing is.
    pub depths: Vec<f32>,
    /// Meaningful where the depth is finite.
    pub triangles: Vec<u32>,
    pub outline: Outline,
}

impl Survey {
    pub fn new(source: &Source, pixel: f32) -> Self {
        let level = (0..LEVEL_VIEWS).map(|at| (at as f32 / LEVEL_VIEWS as f32 * TAU, 0.0));
        // Low views are the usual ones, so they lie closer together.
        let rise = |share: f32| share * (0.6 + 0.4 * share);
        let raised =
            (0..RAISED_VIEWS).map(|at| (at as f32 * GOLDEN_ANGLE + 0.3, rise((at + 1) as f32 / RAISED_VIEWS as f32)));
        let directions: Vec<Vec3> = level.chain(raised).map(|(turn, height)| facing(turn, height)).collect();
        Self { pixel, shots: directions.into_par_iter().map(|outward| Shot::new(source, outward, pixel)).collect() }
    }
}

/// The unit vector with this turn from +X, in radians, and this Y.
pub fn facing(turn: f32, height: f32) -> Vec3 {
    let reach = (1.0 - height * height).max(0.0).sqrt();
    Vec3::new(libm::cosf(turn) * reach, height, libm::sinf(turn) * reach)
}

/// Right, up and `outward`, for an upright viewer who stands that way.
pub fn frame_of(outward: Vec3) -> Mat3 {
    let right =
        if outward.y.abs() > 0.9999 { Vec3::X.reject_from(outward) } else { Vec3::Y.cross(outward) }.normalize();
    Mat3::from_cols(right, outward.cross(right), outward)
}

/// A view of all of a box.
pub fn view_of(bounds: Bounds, outward: Vec3, pixel: f32) -> View {
    let Mat3 { x_axis: right, y_axis: up, .. } = frame_of(outward);
    let extent = Vec2::new(right.abs().dot(bounds.size()), up.abs().dot(bounds.size()));
    let size = (extent / pixel + 2.0 * MARGIN).ceil();
    // Off centre, so that flat sides do not all fall at the same place between pixels.
    let shift = (right * (outward.x * 37.0).fract() + up * (outward.z * 53.0 + 0.3).fract()) * pixel * 0.5;
    View {
        origin: bounds.centre() + outward + shift,
        right,
        up,
        forward: -outward,
        half_extent: size * pixel * 0.5,
        perspective: false,
        width: size.x as usize,
        height: size.y as usize,
    }
}

impl Shot {
    fn new(source: &Source, outward: Vec3, pixel: f32) -> Self {
        let view = view_of(source.bounds, outward, pixel);
        let hit = |at: usize| {
            let (origin, direction) = view.ray(at % view.width, at / view.width);
            let hit = may_meet(source.bounds, origin, direction)
                .then(|| source.scene.nearest_two_sided(&Ray::new(origin, direction)));
            hit.flatten().map_or((f32::INFINITY, 0), |hit| (hit.distance, hit.triangle))
        };
        let (depths, triangles): (Vec<f32>, _) = (0..view.width * view.height).map(hit).unzip();
        Self { outline: Outline::of(&depths, view.width), view, depths, triangles }
    }
}

#[inline]
fn may_meet(bounds: Bounds, origin: Vec3, direction: Vec3) -> bool {
    let offset = (bounds.centre() - origin).cross(direction).abs();
    let (half, along) = (bounds.size() * 0.501, direction.abs());
    let reach = Vec3::new(
        half.y * along.z + half.z * along.y,
        half.z * along.x + half.x * along.z,
        half.x * along.y + half.y * along.x,
    );
    offset.cmple(reach + 1e-6) == BVec3::TRUE
}
