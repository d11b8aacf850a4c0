//! Stage "foam": a texture of the foam and the water's depth at each vertex and frame.

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_frames::Frame;
use bakehouse_geometry::rays::Ray;
use bakehouse_geometry::smoothstep;
use bakehouse_texture::{Png, PngChannels};
use glam::Vec3;
use nalgebra::{SMatrix, SVector};

use crate::playback::BakedSheet;
use crate::source::Source;
use crate::surface::TracedSurface;

/// The radius of the surface that is sampled around a vertex, as a fraction of the flood's size.
const RADIUS_FRACTION: f32 = 0.01;
/// Crossings that are within this many radii of each other differ only by rounding.
const SAME_SURFACE_RADII: f32 = 1e-4;
/// A vertex may lie a little above the surface, so a crossing within this many radii below it is not the underside.
const MIN_UNDERSIDE_RADII: f32 = 0.2;
/// The surface is searched for this many radii to either side of the sheet.
const SEARCH_RADII: f32 = 3.0;
/// Any three points lie in a plane, so fewer hits than this tell nothing of roughness.
const MIN_PLANE_POINTS: usize = 4;
/// The precision of the plane fit's eigenvalues, near the best that 32 bits reach.
const EIGEN_TOLERANCE: f32 = 1e-6;
/// A fit that has not converged by then gives no foam.
const MAX_EIGEN_ITERATIONS: usize = 64;
/// Foam for each radius of roughness: ripples a tenth of the radius high give about full foam.
const ROUGHNESS_GAIN: f32 = 10.0;
/// The foam on a smooth vertical face.
const STEEPNESS_GAIN: f32 = 0.6;
/// Taken off all foam, so that gentle swells have none.
const FOAM_THRESHOLD: f32 = 0.1;
/// A shore foams fully when it moves this fraction of the flood's size in a second.
const FOAMING_SHORE_SPEED: f32 = 0.1;
/// How quickly foam fades once the water is calm.
const HALF_LIFE_SECONDS: f64 = 0.3;
/// Keeps the division by the depth range finite when all depths are zero.
const MIN_DEPTH_RANGE_M: f32 = 1e-6;

/// The water at one vertex in one frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct FoamSample {
    /// The foam that is made here: from 0 on calm water to 1 on a breaking crest.
    emission: f32,
    /// Straight down to the ground or the water's underside.
    depth_m: f32,
}

/// A texel for each vertex (across) and frame (down): foam in red, depth in green.
pub struct FoamTexture {
    /// 16 bits a channel, linear.
    pub png: Vec<u8>,
    /// The depth that full green stands for.
    pub depth_range_m: f32,
}

/// Samples the simulation at each vertex of one baked frame.
pub fn sample_vertices(
    baked: &BakedSheet,
    frame: usize,
    simulated: &TracedSurface,
    source: &Source,
) -> Vec<FoamSample> {
    let radius = source.size * RADIUS_FRACTION;
    let sheet = baked.play_frame(frame);
    let sample = |((&position, &normal), velocity): ((&Vec3, &Vec3), Vec3)| {
        // The rounded edge of a pool is steep and curved, but makes foam only where it moves.
        let speed = velocity.dot(normal).abs() / source.size;
        let share =
            if is_near_shore(simulated, position, radius) { smoothstep(0.0, FOAMING_SHORE_SPEED, speed) } else { 1.0 };
        let mut crossing_depths = Vec::new();
        simulated.tracer.nearest_where(&Ray::new(position + Vec3::Y * radius, Vec3::NEG_Y), |hit| {
            crossing_depths.push(hit.distance - radius);
            false
        });
        FoamSample {
            emission: share * measure_emission(simulated, position, normal, radius),
            depth_m: measure_depth(position, &crossing_depths, radius, source),
        }
    };
    sheet
        .mesh
        .positions
        .iter()
        .zip(&sheet.normals)
        .zip(baked.velocities_in(frame, source.frames()))
        .map(sample)
        .collect()
}

/// Whether there is no water under some place near a point.
fn is_near_shore(simulated: &TracedSurface, position: Vec3, radius: f32) -> bool {
    let is_wet = |side: Vec3| {
        simulated.tracer.is_blocked(&Ray::new(position + (side + Vec3::Y) * radius * SEARCH_RADII, Vec3::NEG_Y))
    };
    ![Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].into_iter().all(is_wet)
}

/// The water's depth under a vertex, given how far below it the vertical line crosses the surface.
fn measure_depth(position: Vec3, crossing_depths: &[f32], radius: f32, source: &Source) -> f32 {
    let below_surface = crossing_depths.iter().copied().filter(|&depth| depth > radius * MIN_UNDERSIDE_RADII);
    let underside = below_surface.reduce(f32::min).unwrap_or(0.0);

    // An open sheet has water down to the ground. On an edge between its triangles, it is crossed in each of them.
    let is_at_first_crossing = |depth: &f32| (depth - crossing_depths[0]).abs() <= radius * SAME_SURFACE_RADII;
    let is_open_sheet = !crossing_depths.is_empty() && crossing_depths.iter().all(is_at_first_crossing);

    let ray = Ray { far: if is_open_sheet { f32::MAX } else { underside }, ..Ray::new(position, Vec3::NEG_Y) };
    source.set_tracer.nearest(&ray).map_or(underside, |ground| ground.distance)
}

/// Water foams where it is steep, and where it is rough. Both come from the least-squares plane through 3 x 3 rays.
fn measure_emission(simulated: &TracedSurface, position: Vec3, normal: Vec3, radius: f32) -> f32 {
    let (right, up) = normal.any_orthonormal_pair();
    let cast = |index: i32| {
        let offset = (right * (index % 3 - 1) as f32 + up * (index / 3 - 1) as f32) * 0.5;
        let reach = radius * SEARCH_RADII;
        let (_, height) = simulated.cross_along(position + offset * radius, normal, reach, reach)?;
        Some((offset + normal * height / radius).to_array().into())
    };
    let points: Vec<SVector<f32, 3>> = (0..9).filter_map(cast).collect();
    if points.len() < MIN_PLANE_POINTS {
        return 0.0;
    }

    let mean = points.iter().sum::<SVector<f32, 3>>() / points.len() as f32;
    let scatter: SMatrix<f32, 3, 3> = points.iter().map(|point| (point - mean) * (point - mean).transpose()).sum();
    let Some(eigen) = scatter.try_symmetric_eigen(EIGEN_TOLERANCE, MAX_EIGEN_ITERATIONS) else { return 0.0 };
    let (normal_axis, squared_residuals) = eigen.eigenvalues.argmin();

    let roughness = (squared_residuals.max(0.0) / points.len() as f32).sqrt();
    let steepness = 1.0 - eigen.eigenvectors.column(normal_axis).y.abs();
    (roughness * ROUGHNESS_GAIN + steepness * STEEPNESS_GAIN - FOAM_THRESHOLD).clamp(0.0, 1.0)
}

/// The texture of these samples, by frame and then vertex, if any were taken.
pub fn bake_texture(
    samples: Option<Vec<Vec<FoamSample>>>,
    frames: &[Frame],
    stages: &Stages,
) -> Result<Option<FoamTexture>> {
    samples.map(|samples| stages.run("foam", || encode_texture(&samples, frames))).transpose()
}

/// Foam stays on its vertex, and decays exponentially.
fn encode_texture(samples: &[Vec<FoamSample>], frames: &[Frame]) -> Result<FoamTexture> {
    let depth_range_m = samples.iter().flatten().map(|sample| sample.depth_m).fold(MIN_DEPTH_RANGE_M, f32::max);
    let vertex_count = samples[0].len();
    let mut channels = Vec::with_capacity(3 * vertex_count * samples.len());
    let mut vertex_foam = vec![0.0f32; vertex_count];
    for (frame, row) in samples.iter().enumerate() {
        let elapsed = frames[frame].seconds - frames[frame.saturating_sub(1)].seconds;
        let decay = libm::exp2(-elapsed / HALF_LIFE_SECONDS) as f32;
        for (foam, sample) in vertex_foam.iter_mut().zip(row) {
            *foam = sample.emission.max(*foam * decay);
            let texel = [*foam, sample.depth_m / depth_range_m, 0.0];
            channels.extend(texel.map(|value| (value * f32::from(u16::MAX)).round() as u16));
        }
    }
    let png = Png::new(vertex_count, samples.len(), PngChannels::Rgb).encode_u16(&channels)?;
    Ok(FoamTexture { png, depth_range_m })
}
