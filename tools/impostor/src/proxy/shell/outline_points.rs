//! Points of the source that lie on its outline in some view, and how near to them a shell must stay.
//!
//! A quadric weighs error by area, so on its own it gives up a chimney or the corner of a roof to gain a little on a
//! wall. These points add a cost that depends only on how far the outline recedes.

use bakehouse_geometry::rays::{Tracer, closest_to_origin};
use bakehouse_geometry::{Mesh, Quadric};
use foldhash::{HashMap, HashMapExt};
use glam::{IVec3, Vec3, Vec3A};

use crate::proxy::depth_maps::{DepthMap, DepthMaps, SeenPoint};
use crate::proxy::partition::Partition;
use crate::source::Source;

/// What shows in fewer pixels of all the outlines, within one voxel, is too faint to keep.
const MIN_PIXELS_PER_POINT: u32 = 2;
/// The outline may recede by this many diagonals, over the root of the triangle count, at no cost.
const TOLERANCE: f32 = 0.14;
/// The cost of each square pixel beyond that, times the triangle count.
const COST: f32 = 1e6;
/// Points further than this many tolerances from the shell are given up.
const MAX_DISTANCE_TOLERANCES: f32 = 8.0;
/// In the fit, the weight of a point for each pixel by which it is too far.
const PULL_WEIGHT: f32 = 100.0;

#[derive(Clone, Copy)]
pub struct OutlinePoint {
    pub position: Vec3,
    /// Its distance counts this many times.
    pub importance: f32,
}

pub struct OutlinePoints<'a> {
    points: &'a [OutlinePoint],
    /// In diagonals.
    tolerance: f32,
    pixel_size: f32,
    cost: f32,
}

/// A point with its distance from the triangle that it is attached to.
#[derive(Clone, Copy)]
pub struct AttachedPoint {
    pub point: OutlinePoint,
    pub distance: f32,
}

/// One point for each voxel in which enough pixels of the outlines lie, except for foliage.
pub fn find_outline_points(source: &Source, partition: &Partition, depth_maps: &DepthMaps) -> Vec<OutlinePoint> {
    let mut counts: HashMap<IVec3, u32> = HashMap::new();
    let mut points = Vec::new();
    for &SeenPoint { position, triangle, .. } in depth_maps.maps.iter().flat_map(DepthMap::outline_points) {
        let count = counts.entry((position / depth_maps.pixel_size).floor().as_ivec3()).or_default();
        *count += 1;
        if *count == MIN_PIXELS_PER_POINT && partition.billboard_of(triangle).is_none() {
            points.push(OutlinePoint { position, importance: source.importance_near(position) });
        }
    }
    points
}

impl<'a> OutlinePoints<'a> {
    /// For a shell that will have `triangles` triangles.
    pub fn new(points: &'a [OutlinePoint], triangles: usize, pixel_size: f32) -> Self {
        let triangles = triangles.max(1) as f32;
        Self { points, tolerance: TOLERANCE / triangles.sqrt(), pixel_size, cost: COST / triangles }
    }

    /// For each triangle, the points that are closest to it.
    pub fn attach(&self, mesh: &Mesh) -> Vec<Vec<AttachedPoint>> {
        let tracer = Tracer::new(mesh);
        let mut attached = vec![Vec::new(); mesh.triangles.len()];
        for &point in self.points {
            if let Some(closest) = tracer.closest(point.position, self.max_distance()) {
                attached[closest.triangle as usize].push(AttachedPoint { point, distance: closest.distance });
            }
        }
        attached
    }

    /// How much the cost of the worst of some points rises if they have only these triangles, in the simplifier's units.
    pub fn added_cost<'b>(
        &self,
        points: impl Iterator<Item = &'b AttachedPoint>,
        mut triangles: Vec<[Vec3; 3]>,
    ) -> f64 {
        let cost = |point: &OutlinePoint, distance: f32| {
            self.excess_pixels(point, distance).powi(2) * point.importance * self.cost
        };
        let mut before: f32 = 0.0;
        let mut after: f32 = 0.0;
        for AttachedPoint { point, distance } in points {
            before = before.max(cost(point, *distance));
            let mut nearest = f32::INFINITY;
            let near_enough = triangles.iter().position(|&corners| {
                nearest = nearest.min(distance_to_triangle(point.position, corners));
                nearest <= self.tolerance(point)
            });
            match near_enough {
                // The next point is likely to be near the same triangle.
                Some(triangle) => triangles.swap(0, triangle),
                None => after = after.max(cost(point, nearest)),
            }
        }
        f64::from((after - before).max(0.0))
    }

    /// Adds planes that pull the triangles that are too far from a point toward it.
    pub fn add_pulls(&self, mesh: &Mesh, quadrics: &mut [Quadric]) {
        let tracer = Tracer::new(mesh);
        for point in self.points {
            let Some(closest) = tracer.closest(point.position, self.max_distance()) else { continue };
            let excess = self.excess_pixels(point, closest.distance);
            if excess == 0.0 {
                continue;
            }
            let [a, b, c] = mesh.corners(closest.triangle as usize);
            let weights = closest.barycentrics;
            let direction = (point.position - (a * weights.x + b * weights.y + c * weights.z)).normalize_or_zero();
            for (&vertex, weight) in mesh.triangles[closest.triangle as usize].iter().zip(weights.to_array()) {
                let target = mesh.positions[vertex as usize] + direction * excess * self.pixel_size;
                let weight = weight * excess.min(1.0) * point.importance * PULL_WEIGHT;
                quadrics[vertex as usize] += Quadric::from_plane(direction, target, weight);
            }
        }
    }

    /// The distance within which a point costs nothing.
    #[inline]
    fn tolerance(&self, point: &OutlinePoint) -> f32 {
        self.tolerance / point.importance.sqrt()
    }

    #[inline]
    fn excess_pixels(&self, point: &OutlinePoint, distance: f32) -> f32 {
        (distance.min(self.max_distance()) - self.tolerance(point)).max(0.0) / self.pixel_size
    }

    fn max_distance(&self) -> f32 {
        self.tolerance * MAX_DISTANCE_TOLERANCES
    }
}

#[inline]
pub fn distance_to_triangle(point: Vec3, corners: [Vec3; 3]) -> f32 {
    let [a, b, c] = corners.map(|corner| Vec3A::from(corner - point));
    let weights = closest_to_origin(a, b, c);
    (a * weights.x + b * weights.y + c * weights.z).length()
}
