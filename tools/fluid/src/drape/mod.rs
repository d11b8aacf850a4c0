//! Stage "drape": casts a ray from each planned vertex along its normal, which puts the grid on the water.

mod fit;
mod gaps;
mod walls;

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_geometry::{Mesh, smoothstep};
use glam::Vec3;

use crate::layout::{Layout, PlannedVertex, ReadWater};
use crate::projection::{Coverage, Grid, Projection};
use crate::source::Source;
use crate::surface::{Surface, SurfacePoint, TracedSurface, sum_area_normals};

/// Rounds of fitting the cells to the water. The bulk needs fewer, since what it misses is added.
const FIT_ROUNDS: usize = 3;
const BULK_FIT_ROUNDS: usize = 2;
/// How far the water is searched for, in cells.
const REACH_CELLS: f32 = 3.0;
/// The bulk's sheet reaches only this far outward, and leaves the water beyond to the splash layer. An envelope reaches
/// only this far inward, since the two sides of a spire would pass through each other.
const SHORT_REACH_CELLS: f32 = 0.5;
/// A vertex that is less wet than the second of these lies on a side. Below the first, its ray no longer counts.
const SIDE_WETNESS: [f32; 2] = [0.6, 0.95];
/// How far outside a side the search for its closest point starts, in cells.
const SIDE_LIFT_CELLS: f32 = 0.3;
/// The first step finds the widest place of a rounded side, and each further one goes lower under it.
const SHORE_STEPS: usize = 3;

/// The grid on the water in one frame.
#[derive(Clone, Debug)]
pub struct Sheet {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub gaps: Gaps,
}

/// What the sheet does where there is no water.
#[derive(Clone, Debug, Default)]
pub struct Gaps {
    /// For each triangle, whether it lies away from the water: under the ground, across a gap, or without area.
    pub is_dry: Vec<bool>,
    /// Whether some columns are collapsed to points. They must then be played exactly, or their cells would open.
    pub is_pinched: bool,
    /// Where the grid has an airborne band: whether the bulk's band and that one are collapsed, having no water.
    pub empty_bands: [bool; 2],
    /// Those that lie across a gap with no ground to hide them, each with its area in square metres.
    pub exposed_triangles: Vec<([u32; 3], f32)>,
}

/// Puts the grid on one frame's water.
pub struct Draper<'a> {
    pub projection: &'a Projection,
    pub source: &'a Source<'a>,
    pub triangles: &'a [[u32; 3]],
    pub water: &'a TracedSurface,
}

/// Where a ray met the water.
struct Contact {
    point: SurfacePoint,
    /// Along the ray, in metres; above zero if the sheet is inside the water.
    offset: f32,
    /// How much it counts, from 1 down to 0 at the end of the ray's reach, so that no vertex jumps there.
    weight: f32,
}

impl Sheet {
    pub fn to_surface(&self, grid: &Grid) -> Surface {
        Surface {
            mesh: Mesh { positions: self.positions.clone(), triangles: grid.triangles() },
            normals: self.normals.clone(),
        }
    }
}

/// Reads every frame again, and casts its rays. A frame in which the sheet covers nothing has none.
pub fn drape_frames(
    layouts: Vec<Layout>,
    read_water: &ReadWater,
    projection: &mut Projection,
    source: &Source,
    stages: &Stages,
) -> Result<Vec<Option<Sheet>>> {
    projection.grid.choose_diagonals(layouts.iter().flatten().map(|layout| |vertex: usize| layout[vertex].position));
    let triangles = &projection.grid.triangles();
    let fit_rounds = if projection.coverage == Coverage::Bulk { BULK_FIT_ROUNDS } else { FIT_ROUNDS };
    stages.each("drape", layouts.len(), |frame| {
        let Some(layout) = &layouts[frame] else { return Ok(None) };
        let water = &read_water(frame)?.traced();
        Ok(Some(Draper { projection, source, triangles, water }.drape(layout, fit_rounds)))
    })
}

impl Draper<'_> {
    /// Each of `fit_rounds` brings the cells closer to the water, and costs three rays for each vertex.
    pub fn drape(&self, layout: &[PlannedVertex], fit_rounds: usize) -> Sheet {
        let mut positions: Vec<Vec3> = layout.iter().map(|vertex| vertex.position).collect();
        let mut grounds = gaps::find_grounds(layout, self);
        let normals = self.face_normals(&positions);
        for (vertex, position) in positions.iter_mut().enumerate() {
            *position = grounds[vertex].unwrap_or_else(|| self.project(vertex, layout, normals[vertex]));
        }
        gaps::sink_crossings(&mut positions, &mut grounds, layout, self);

        let mut normals = self.face_normals(&positions);
        let is_dry: Vec<bool> = (0..layout.len())
            .map(|vertex| grounds[vertex].is_some() || gaps::is_between_shores(vertex, layout, self.projection))
            .collect();
        for round in 0..fit_rounds {
            let samples = fit::sample_water(&positions, &normals, &is_dry, self);
            fit::fit_positions(&mut positions, &normals, &samples, &is_dry, self);
            fit::unfold(&mut positions, &is_dry, self);
            normals = self.face_normals(&positions);
            if round + 1 == fit_rounds {
                fit::fit_normals(&mut normals, &samples);
            }
        }
        walls::close_gaps(&mut positions, &normals, layout, self);
        let gaps = gaps::hide_gaps(&mut positions, layout, &grounds, self);
        Sheet { positions, normals, gaps }
    }

    /// The point on the water for a planned vertex.
    fn project(&self, vertex: usize, layout: &[PlannedVertex], normal: Vec3) -> Vec3 {
        let planned = &layout[vertex];
        if planned.is_dry() || self.projection.grid.is_on_edge(vertex) {
            return self
                .find_shore(gaps::find_foot_beside(vertex, layout, self.projection).unwrap_or(planned.position));
        }
        let offset = self.cast(planned.position, normal).map(|contact| contact.offset * contact.weight);
        let on_ray = planned.position + normal * offset.unwrap_or(0.0);
        if planned.wetness >= SIDE_WETNESS[1] {
            return on_ray;
        }
        // Rays from a ramp may cross or miss, while the closest points to places outside a rounded side keep their order.
        let lift = offset.unwrap_or(0.0).max(0.0) + self.projection.cell_side * SIDE_LIFT_CELLS;
        let outside = gaps::raise_to_ground(planned.position + normal * lift, self);
        let reach = if planned.wetness < SIDE_WETNESS[0] { f32::INFINITY } else { self.reach() };
        let on_side = self.find_closest(outside, reach).unwrap_or(on_ray);
        let ray_share = offset.map_or(0.0, |_| smoothstep(SIDE_WETNESS[0], SIDE_WETNESS[1], planned.wetness));
        on_side.lerp(on_ray, ray_share)
    }

    /// Where the side that is closest to the foot of a ramp meets the ground, or curves under.
    fn find_shore(&self, foot: Vec3) -> Vec3 {
        let step = |shore: Vec3, _| {
            let below = gaps::raise_to_ground(shore.with_y(foot.y), self);
            self.find_closest(below, f32::INFINITY).unwrap_or(below)
        };
        (0..SHORE_STEPS).fold(foot, step)
    }

    fn find_closest(&self, position: Vec3, max_distance: f32) -> Option<Vec3> {
        self.water.closest(position, max_distance).map(|(point, _)| self.water.surface.position_at(&point))
    }

    /// Looks for the water along a line through a point of the sheet.
    fn cast(&self, position: Vec3, normal: Vec3) -> Option<Contact> {
        let [outward, inward] = match self.projection.coverage {
            Coverage::Bulk => [SHORT_REACH_CELLS, REACH_CELLS],
            Coverage::Envelope => [REACH_CELLS, SHORT_REACH_CELLS],
            Coverage::Airborne => [REACH_CELLS, REACH_CELLS],
        }
        .map(|cells| cells * self.projection.cell_side);
        let (point, offset) = self.water.cross_along(position, normal, outward, inward)?;
        let reached = if offset > 0.0 { offset / outward } else { -offset / inward };
        Some(Contact { point, offset, weight: smoothstep(1.0, 0.5, reached) })
    }

    /// In metres.
    fn reach(&self) -> f32 {
        self.projection.cell_side * REACH_CELLS
    }

    fn face_normals(&self, positions: &[Vec3]) -> Vec<Vec3> {
        sum_area_normals(positions, self.triangles).into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect()
    }
}
