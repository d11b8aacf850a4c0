//! Moves a probe out of solids and off surfaces, and finds what it sees.

use bakehouse_geometry::fibonacci_sphere;
use bakehouse_geometry::rays::{ClosestPoint, Hit, Ray};
use bakehouse_irradiance::{DepthMap, Probe};
use bakehouse_world::Level;
use glam::Vec3;

/// A probe moves at most this far from its node along any axis, so that no two change places.
const MAX_OFFSET_CELLS: f32 = 0.45;
/// It keeps this far from surfaces where it can.
const CLEARANCE_CELLS: f32 = 0.125;
/// Nearer than this, it is dropped: rounding its place might put it on the other side.
pub const MIN_CLEARANCE_CELLS: f32 = 0.02;
const EXIT_RAYS: usize = 14;
/// Enough to leave the corner of a room, one wall at a time.
const PUSHES: usize = 3;
/// A depth map has each wall this much farther off, so that what touches the wall is seen.
const WALL_BIAS_M: f32 = 0.03;
/// A probe that sees the back of a surface may be inside a double-sided solid, so its view ends this much sooner.
const BACK_DEPTH_SHARE: f32 = 0.85;
/// Glass and cut-outs part two probes only where they stop this share of some colour.
const MIN_BLOCKING_SHARE: f32 = 0.3;

/// The level, as one grid's probes meet it. Offsets are in cells.
#[derive(Clone, Copy)]
pub struct Placer<'a> {
    pub level: &'a Level,
    pub cell_m: f32,
}

impl Placer<'_> {
    /// Where a node's probe goes, if there is air within reach.
    pub fn place(self, node: Vec3) -> Option<Vec3> {
        let reach_m = MAX_OFFSET_CELLS * self.cell_m;
        let limits = [Vec3::splat(-MAX_OFFSET_CELLS), Vec3::splat(MAX_OFFSET_CELLS)];
        let Some(nearest) = self.closest(node, reach_m) else {
            return (node.y > self.level.bounds.min.y && !self.level.is_inside_solid(node)).then_some(Vec3::ZERO);
        };
        let is_air = |offset: &Vec3| {
            let point = node + offset * self.cell_m;
            point.y > self.level.bounds.min.y && !self.level.is_inside_solid(point)
        };
        if let Some(offset) = self.push_clear(node, Vec3::ZERO, limits).filter(is_air) {
            return Some(offset);
        }

        // The shortest way out, then the ways along rays that meet a surface in time.
        let past = |surface: Vec3, direction: Vec3| (surface - node) / self.cell_m + direction * CLEARANCE_CELLS;
        let scene = &self.level.scene;
        let shortest = past(scene.point(nearest.triangle, nearest.barycentrics), scene.normal(nearest.triangle));
        let along_rays = fibonacci_sphere(EXIT_RAYS).filter_map(|direction| {
            let ray = Ray::new(node, direction).within(reach_m);
            let hit = scene.tracer.nearest_where(&ray, |hit| self.level.is_inner_side(hit))?;
            Some(past(ray.at(hit.distance), direction))
        });
        let ways = std::iter::once(shortest).chain(along_rays);
        ways.filter_map(|offset| self.push_clear(node, offset, limits)).find(is_air)
    }

    /// An offset near this one, within limits, that is clear of surfaces and that the file can hold.
    pub fn push_clear(self, node: Vec3, offset: Vec3, [min, max]: [Vec3; 2]) -> Option<Vec3> {
        let clearance_m = CLEARANCE_CELLS * self.cell_m;
        let mut best = None;
        let mut best_m = MIN_CLEARANCE_CELLS * self.cell_m;
        let mut offset = Probe::round_offset(offset.clamp(min, max));
        for _ in 0..=PUSHES {
            let point = node + offset * self.cell_m;
            let Some(nearest) = self.closest(point, clearance_m * 0.9) else { return Some(offset) };
            if nearest.distance > best_m {
                best = Some(offset);
                best_m = nearest.distance;
            }
            let scene = &self.level.scene;
            let is_on_it = nearest.distance < 1e-3 * self.cell_m;
            let from_surface = point - scene.point(nearest.triangle, nearest.barycentrics);
            let away = if is_on_it { scene.normal(nearest.triangle) } else { from_surface / nearest.distance };
            let pushed =
                Probe::round_offset((offset + away * (clearance_m - nearest.distance) / self.cell_m).clamp(min, max));
            // In a narrow gap, a push must not go through the far side.
            if !is_on_it && !self.is_clear(point, node + pushed * self.cell_m) {
                break;
            }
            offset = pushed;
        }
        best
    }

    pub fn closest(self, point: Vec3, reach_m: f32) -> Option<ClosestPoint> {
        self.level.scene.tracer.closest(point, reach_m)
    }

    #[inline]
    pub fn is_clear(self, from: Vec3, to: Vec3) -> bool {
        !self.level.scene.tracer.is_blocked_where(&Ray::between(from, to), |hit| self.blocks(hit))
    }

    #[inline]
    pub fn nearest_blocker(self, ray: &Ray) -> Option<Hit> {
        self.level.scene.tracer.nearest_where(ray, |hit| self.blocks(hit))
    }

    pub fn depth_map(self, point: Vec3) -> DepthMap {
        DepthMap::fit(|direction, far| {
            let hit = self.nearest_blocker(&Ray::new(point, direction * self.cell_m).within(far))?;
            let normal = self.level.scene.normal(hit.triangle) * if hit.front { -1.0 } else { 1.0 };
            let cells = normal.dot(direction) * hit.distance;
            Some(
                normal
                    / if hit.front {
                        cells + WALL_BIAS_M / self.cell_m
                    } else {
                        cells.max(f32::EPSILON) * BACK_DEPTH_SHARE
                    },
            )
        })
    }

    #[inline]
    fn blocks(self, hit: &Hit) -> bool {
        let scene = &self.level.scene;
        scene.is_opaque(hit.triangle) || scene.transmittance(hit).min_element() <= 1.0 - MIN_BLOCKING_SHARE
    }
}
