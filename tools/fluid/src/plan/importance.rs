//! How much each part of the water matters: its size on screen, unless the set or a nearer wave occludes it.

use bakehouse_geometry::Camera;
use bakehouse_geometry::rays::Ray;
use glam::Vec3;

use super::heightfield::{Heightfield, SHORE_WETNESS};
use super::window::Window;
use crate::camera::Viewpoints;
use crate::projection::RayBasis;
use crate::source::Source;

/// Visibility is tested once in each block of this many samples a side, since every test traces rays.
const BLOCK_SIDE: usize = 3;
/// The weight of water that no camera sees, beside 1 for water that all see. A player may go anywhere.
const HIDDEN_WEIGHT: f32 = 0.06;
/// The frustum is widened by this factor, so that water just outside the picture is already detailed as it enters.
const FRUSTUM_MARGIN: f32 = 1.3;
/// A sight line with a lower slope, as rise over run, looks down too steeply for a wave to block it.
const STEEP_SLOPE: f32 = -1.0;
/// Water whose slope from the camera is this little below the horizon of nearer waves still counts as visible.
const HORIZON_TOLERANCE: f32 = 0.005;
/// The fraction of a sight line that is tested, so that the ground under shallow water does not block it.
const SIGHT_LINE_FRACTION: f32 = 0.999;
/// The smallest squared distance that counts, as a fraction of the camera's from the water. It limits the weight of
/// water at the lens to 25.
const MIN_SQUARED_DISTANCE_FRACTION: f32 = 0.04;

/// A weight for each sample of the heightfield; about one for water in plain view at the viewpoints' distance.
pub fn weigh_samples(
    heightfield: &Heightfield,
    points: &[Vec3],
    basis: &RayBasis,
    viewpoints: Option<&Viewpoints>,
    source: &Source,
) -> Vec<f32> {
    let Window { slice_count, slice_length, .. } = heightfield.window;
    let Some(viewpoints) = viewpoints else { return vec![1.0; points.len()] };

    let blocks_across = slice_count.div_ceil(BLOCK_SIDE);
    let blocks_along = slice_length.div_ceil(BLOCK_SIDE);
    let block_centre = |block: usize, count: usize| (block * BLOCK_SIDE + BLOCK_SIDE / 2).min(count - 1);
    let mut block_weights = Vec::with_capacity(blocks_across * blocks_along);
    for slice in (0..blocks_across).map(|block| block_centre(block, slice_count)) {
        let point = |block: usize| {
            let index = slice * slice_length + block_centre(block, slice_length);
            (heightfield.wetness[index] > SHORE_WETNESS).then_some(points[index])
        };
        let points: Vec<_> = (0..blocks_along).map(point).collect();
        block_weights.extend(weigh_slice(&points, basis, viewpoints, source));
    }

    // A silhouette may lie between a visible sample and a hidden one, and it matters most.
    let block_weights = dilate(&block_weights, blocks_across, blocks_along);
    let mut weights = Vec::with_capacity(slice_count * slice_length);
    for slice in 0..slice_count {
        let blocks = &block_weights[slice / BLOCK_SIDE * blocks_along..];
        weights.extend((0..slice_length).map(|sample| blocks[sample / BLOCK_SIDE]));
    }
    weights
}

/// Visibility times size on screen, for points that run away from the camera. Dry points get zero.
fn weigh_slice(points: &[Option<Vec3>], basis: &RayBasis, viewpoints: &Viewpoints, source: &Source) -> Vec<f32> {
    let mut visibilities = vec![HIDDEN_WEIGHT; points.len()];
    for (camera, weight) in viewpoints.cameras.iter().zip(Viewpoints::WEIGHTS) {
        add_visibility(&mut visibilities, points, camera, weight, basis, source);
    }

    let eye = viewpoints.cameras[0].eye;
    let typical_squared = viewpoints.distance * viewpoints.distance;
    let min_squared = typical_squared * MIN_SQUARED_DISTANCE_FRACTION;
    let screen_area = |point: Vec3| typical_squared / point.distance_squared(eye).max(min_squared);
    let weigh = |(point, visibility): (&Option<Vec3>, f32)| point.map_or(0.0, |point| visibility * screen_area(point));
    points.iter().zip(visibilities).map(weigh).collect()
}

/// Adds `weight` for each point that a camera sees. Occlusion by water is a horizon test along the slice.
fn add_visibility(
    visibilities: &mut [f32],
    points: &[Option<Vec3>],
    camera: &Camera,
    weight: f32,
    basis: &RayBasis,
    source: &Source,
) {
    let right = camera.right();
    let half_extent = camera.half_extent() * FRUSTUM_MARGIN;
    let mut horizon = f32::NEG_INFINITY;
    for (point, visibility) in points.iter().zip(visibilities) {
        let Some(offset) = point.map(|point| point - camera.eye) else { continue };

        // Only water ahead of the camera can be hidden by earlier water in its slice.
        let run = offset.dot(basis.away);
        let slope = if run > 0.0 { offset.y / run } else { f32::NEG_INFINITY };
        horizon = horizon.max(slope);
        let is_along_slice = run > offset.dot(basis.across).abs();
        let clears_waves = !is_along_slice || slope < STEEP_SLOPE || slope >= horizon - HORIZON_TOLERANCE;

        let depth = offset.dot(camera.forward);
        let is_in_frustum =
            offset.dot(right).abs() <= half_extent.x * depth && offset.dot(camera.up).abs() <= half_extent.y * depth;

        let sight_line = Ray { far: SIGHT_LINE_FRACTION, ..Ray::new(camera.eye, offset) };
        if is_in_frustum && clears_waves && !source.set_tracer.is_blocked(&sight_line) {
            *visibility += weight;
        }
    }
}

/// Raises each weight halfway to the largest in its 3 x 3 neighbourhood.
fn dilate(weights: &[f32], across: usize, along: usize) -> Vec<f32> {
    let neighbours = |index: usize, count: usize| index.saturating_sub(1)..(index + 2).min(count);
    let dilated = |index: usize| {
        let mut max = 0.0f32;
        for x in neighbours(index / along, across) {
            for y in neighbours(index % along, along) {
                max = max.max(weights[x * along + y]);
            }
        }
        max.midpoint(weights[index])
    };
    (0..weights.len()).map(dilated).collect()
}
