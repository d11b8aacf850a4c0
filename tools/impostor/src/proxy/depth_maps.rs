//! Ray-traces depth maps of a source from where viewers stand: all round the horizon, and above it.

use std::f32::consts::TAU;

use bakehouse_geometry::rays::{Hit, Ray};
use bakehouse_geometry::{Bounds, View};
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use super::partition::Partition;
use super::saliency::measure_saliency;
use super::silhouette::SilhouetteSdf;
use crate::source::Source;
use crate::views::{GOLDEN_ANGLE, direction_from_azimuth, orthographic_view};

/// Views evenly spaced round the horizon. A multiple of four faces each wall of an aligned building squarely.
const HORIZON_VIEWS: usize = 12;
/// Views on a spiral from the horizon to the zenith. More carve more concavities, and slow every proxy stage.
const ELEVATED_VIEWS: usize = 30;
/// The azimuth of the spiral's first view, in radians, which keeps it apart from the horizon's first.
const SPIRAL_START_AZIMUTH: f32 = 0.3;
/// The linear and quadratic terms of the spiral's height. They sum to one, and put more views low, where viewers are.
const SPIRAL_HEIGHT_LINEAR: f32 = 0.6;
const SPIRAL_HEIGHT_QUADRATIC: f32 = 0.4;
/// The half size of the box that rays are culled against, as a fraction of the bounds. The excess absorbs rounding.
const CULLING_HALF_SIZE: f32 = 0.501;
/// Absorbs rounding where the bounds are flat, in diagonals.
const CULLING_TOLERANCE: f32 = 1e-6;
/// Contrast is measured in only every so many views, where it counts that many times, since shading is slow.
const SALIENCY_VIEW_STRIDE: usize = 3;
/// What lies behind foliage counts this much, since gaps in the billboards may show it.
const EXPOSURE_BEHIND_FOLIAGE: f32 = 0.05;

pub struct DepthMaps {
    /// The side of a pixel, and of a voxel, in diagonals.
    pub pixel_size: f32,
    pub maps: Vec<DepthMap>,
}

#[derive(Clone)]
pub struct DepthMap {
    pub view: View,
    /// Infinite where the ray hits nothing.
    pub depths: Vec<f32>,
    /// What each pixel whose depth is finite shows, in their order.
    pub points: Vec<SeenPoint>,
    pub silhouette: SilhouetteSdf,
    /// How much each pixel shows of a change in depth there, where one is usual.
    pub saliency: Vec<f32>,
    /// How much of each pixel is seen: one, or less where foliage is in front.
    pub exposure: Vec<f32>,
}

#[derive(Clone, Copy)]
pub struct SeenPoint {
    pub pixel: u32,
    pub position: Vec3,
    /// The source's triangle, and its unit normal.
    pub triangle: u32,
    pub normal: Vec3,
}

impl DepthMaps {
    pub fn render(source: &Source, pixel_size: f32) -> Self {
        let render = |(index, outward): (usize, Vec3)| {
            DepthMap::render(
                source,
                orthographic_view(source.bounds, outward, pixel_size),
                index.is_multiple_of(SALIENCY_VIEW_STRIDE),
            )
        };
        Self { pixel_size, maps: view_directions().into_par_iter().enumerate().map(render).collect() }
    }

    /// The same views of only what `partition` leaves to the shell.
    pub fn of_shell(&self, source: &Source, partition: &Partition) -> Self {
        let maps = self.maps.par_iter().map(|map| map.of_shell(source, partition));
        Self { pixel_size: self.pixel_size, maps: maps.collect() }
    }

    /// For each of the source's triangles, the pixels of all views that show it.
    pub fn pixels_by_triangle(&self, triangle_count: usize) -> Vec<f32> {
        let mut pixels = vec![0.0; triangle_count];
        for point in self.maps.iter().flat_map(|map| &map.points) {
            pixels[point.triangle as usize] += 1.0;
        }
        pixels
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
    fn render(source: &Source, view: View, measures_contrast: bool) -> Self {
        let mut depths = vec![f32::INFINITY; view.width * view.height];
        let mut points = Vec::new();
        let mut hits = Vec::new();
        for (pixel, (x, y)) in (0..view.height).flat_map(|y| (0..view.width).map(move |x| (x, y))).enumerate() {
            let (origin, direction) = view.ray(x, y);
            let ray = Ray::new(origin, direction);
            let nearest = || source.scene.tracer.nearest_where(&ray, |hit| source.scene.is_solid(hit));
            if let Some(hit) = line_meets_box(source.bounds, origin, direction).then(nearest).flatten() {
                depths[pixel] = hit.distance;
                points.push(SeenPoint::new(source, pixel as u32, &ray, &hit));
                hits.extend(measures_contrast.then_some((pixel, hit)));
            }
        }
        let saliency = measure_saliency(source, &view, &hits, SALIENCY_VIEW_STRIDE as f32);
        let silhouette = SilhouetteSdf::from_depths(&depths, view.width);
        Self { view, exposure: vec![1.0; depths.len()], depths, points, silhouette, saliency }
    }

    /// Traces again only the pixels that showed something other than the shell.
    fn of_shell(&self, source: &Source, partition: &Partition) -> Self {
        let mut map = self.clone();
        map.points.retain_mut(|point| {
            if partition.is_shell(point.position, point.triangle) {
                return true;
            }
            let pixel = point.pixel as usize;
            if partition.billboard_of(point.triangle).is_some() {
                map.exposure[pixel] = EXPOSURE_BEHIND_FOLIAGE;
            }
            let (origin, direction) = self.view.ray(pixel % self.view.width, pixel / self.view.width);
            let ray = Ray::new(origin, direction);
            let hit = source
                .scene
                .tracer
                .nearest_where(&ray, |hit| partition.is_shell_hit(&ray, hit) && source.scene.is_solid(hit));
            map.depths[pixel] = hit.map_or(f32::INFINITY, |hit| hit.distance);
            hit.inspect(|hit| *point = SeenPoint::new(source, point.pixel, &ray, hit)).is_some()
        });
        if map.points.len() < self.points.len() {
            map.silhouette = SilhouetteSdf::from_depths(&map.depths, self.view.width);
        }
        map
    }

    /// At the pixel nearest to a position in the picture.
    #[inline]
    pub fn exposure_at(&self, position: Vec2) -> f32 {
        let x = ((position.x + 0.5) as usize).min(self.view.width - 1);
        let y = ((position.y + 0.5) as usize).min(self.view.height - 1);
        self.exposure[y * self.view.width + x]
    }

    /// The points that have the background beside them. Views have a margin, so each has four neighbours.
    pub fn outline_points(&self) -> impl Iterator<Item = &SeenPoint> {
        let width = self.view.width;
        self.points.iter().filter(move |point| {
            let pixel = point.pixel as usize;
            [pixel - 1, pixel + 1, pixel - width, pixel + width].iter().any(|&other| self.depths[other].is_infinite())
        })
    }
}

impl SeenPoint {
    #[inline]
    fn new(source: &Source, pixel: u32, ray: &Ray, hit: &Hit) -> Self {
        let normal = source.scene.mesh.area_normal(hit.triangle as usize).normalize_or_zero();
        Self { pixel, position: ray.at(hit.distance), triangle: hit.triangle, normal }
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
