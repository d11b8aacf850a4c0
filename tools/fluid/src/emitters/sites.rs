//! Scores each vertex of a frame for the spray that it would throw.

use bakehouse_geometry::rays::Ray;
use glam::Vec3;

use crate::pose::PosedSurface;
use crate::source::Source;
use crate::surface::TracedSurface;

/// The kinds of spray, in the order of a site's scores.
pub const KINDS: [&str; 3] = ["front", "crest", "impact"];
/// Water strikes the set if it is this near to it, as a fraction of the flood's size.
const IMPACT_DISTANCE_FRACTION: f32 = 0.025;
/// A vertex that is further than this from the water, as a fraction of the flood's size, is hidden and has no spray.
const ON_WATER_FRACTION: f32 = 0.01;
/// Convexity is measured against the vertices this many steps away, so that the noise of one cell does not count.
const NEIGHBOUR_STEPS: usize = 2;
/// How much of +Y is added to the unit normal for the direction of spray, so that a steep front throws it upward.
const UPWARD_BIAS: f32 = 0.5;
/// Keeps velocities finite in a frame that has no wet neighbour.
const MIN_INTERVAL_SECONDS: f64 = 1e-6;

/// A point on the water, and how much it would spray.
#[derive(Clone, Copy, Default)]
pub struct SpraySite {
    pub position: Vec3,
    pub direction: Vec3,
    /// One for each of [`KINDS`]. They are in metres a second, until they are normalised.
    pub scores: Vec3,
    /// In proportion to the surface that it stands for, in square metres.
    pub area: f32,
}

/// A site for each vertex of one frame that lies on the simulated water.
pub fn find_sites(frame: usize, simulated: &TracedSurface, surface: &PosedSurface) -> Vec<SpraySite> {
    let PosedSurface { source, projection, poses, .. } = surface;
    let pose = &poses[frame];
    if pose.is_dry() {
        return Vec::new();
    }
    let is_on_water = |position: Vec3| simulated.closest(position, ON_WATER_FRACTION * source.size).is_some();

    let wet_or_current = |other: usize| if poses[other].is_dry() { frame } else { other };
    let before = wet_or_current(frame.saturating_sub(1));
    let after = wet_or_current((frame + 1).min(poses.len() - 1));
    let seconds = (source.frames()[after].seconds - source.frames()[before].seconds).max(MIN_INTERVAL_SECONDS) as f32;

    let score_vertex = |vertex: usize| {
        let position = pose.positions[vertex];
        let normal = pose.orientations[vertex] * Vec3::Z;
        // Vertices slide over the water, so only their speed along the normal is the water's own.
        let speed = (poses[after].positions[vertex] - poses[before].positions[vertex]).dot(normal) / seconds;
        let neighbours = projection.grid.neighbours(vertex, NEIGHBOUR_STEPS);
        let offsets: Vec<Vec3> = neighbours.map(|neighbour| pose.positions[neighbour] - position).collect();
        score_site(position, normal, speed, &offsets, source)
    };
    (0..pose.positions.len()).filter(|&vertex| is_on_water(pose.positions[vertex])).map(score_vertex).collect()
}

/// `speed` is along the normal, and `offsets` lead to the neighbouring vertices.
fn score_site(position: Vec3, normal: Vec3, speed: f32, offsets: &[Vec3], source: &Source) -> SpraySite {
    let count = offsets.len().max(1) as f32;
    let convexity = offsets.iter().map(|offset| -offset.normalize_or_zero().dot(normal)).sum::<f32>() / count;
    let area = offsets.iter().map(|offset| offset.length_squared()).sum::<f32>() / count;

    let horizontal = normal.with_y(0.0);
    let forward = horizontal.normalize_or_zero();
    let has_wall = |direction: Vec3| {
        let ray = Ray { far: IMPACT_DISTANCE_FRACTION * source.size, ..Ray::new(position, direction) };
        source.set_tracer.is_blocked(&ray)
    };
    let strikes_set = speed > 0.0 && (has_wall(forward) || has_wall(-forward));

    let front = speed * horizontal.length();
    let crest = speed.abs() * convexity * normal.y;
    let impact = speed * normal.y * f32::from(strikes_set);
    SpraySite {
        position,
        direction: (normal + Vec3::Y * UPWARD_BIAS).normalize_or(Vec3::Y),
        scores: Vec3::new(front, crest, impact).max(Vec3::ZERO),
        area,
    }
}
