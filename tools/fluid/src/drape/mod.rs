//! Stage "drape": casts a ray from each planned vertex along its normal, which puts the grid on the water.

mod fit;
mod gaps;

use anyhow::Result;
use bakehouse_command::Stages;
use glam::Vec3;

use crate::layout::{Layout, PlannedVertex};
use crate::projection::{Coverage, Projection};
use crate::smoothing::smoothstep;
use crate::source::Source;
use crate::surface::{Surface, SurfacePoint, TracedSurface, sum_area_normals};

/// How far the water is searched for, in cells.
const REACH_CELLS: f32 = 3.0;
/// How far the sheet of the bulk reaches outward, in cells. Water beyond that is left to the splash layer.
const BULK_REACH_CELLS: f32 = 0.8;
/// A vertex that is less wet than this lies on a side. If its ray misses, it goes to the closest water.
const MAX_SIDE_WETNESS: f32 = 0.95;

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

/// Reads every frame again, and casts its rays. A frame in which the sheet covers nothing has none.
pub fn drape_frames(
    layouts: Vec<Layout>,
    projection: &mut Projection,
    source: &Source,
    stages: &Stages,
) -> Result<Vec<Option<Sheet>>> {
    projection.grid.choose_diagonals(layouts.iter().flatten().map(|layout| |vertex: usize| layout[vertex].position));
    let triangles = &projection.grid.triangles();
    stages.each("drape", layouts.len(), |frame| {
        let Some(layout) = &layouts[frame] else { return Ok(None) };
        let water = &Surface::smooth(source.read_water(frame)?.mesh).traced();
        Ok(Some(Draper { projection, source, triangles, water }.drape(layout, crate::tune("ROUNDS", fit::ROUNDS as f32) as usize)))
    })
}

impl Draper<'_> {
    /// Each of `fit_rounds` brings the cells closer to the water, and costs three rays for each vertex.
    pub fn drape(&self, layout: &[PlannedVertex], fit_rounds: usize) -> Sheet {
        let mut positions: Vec<Vec3> = layout.iter().map(|vertex| vertex.position).collect();
        let grounds = gaps::find_grounds(layout, self);
        let normals = self.face_normals(&positions);
        for (vertex, position) in positions.iter_mut().enumerate() {
            let planned = &layout[vertex];
            *position = grounds[vertex].unwrap_or_else(|| {
                position.lerp(self.project(planned, normals[vertex], vertex), 1.0 - planned.extension.min(1.0))
            });
        }

        let mut normals = self.face_normals(&positions);
        for round in 0..fit_rounds {
            let samples = fit::sample_water(&positions, &normals, layout, &grounds, self);
            fit::fit_positions(&mut positions, &samples, &grounds, self);
            normals = self.face_normals(&positions);
            if round + 1 == fit_rounds {
                fit::fit_normals(&mut normals, &samples);
            }
        }
        let gaps = gaps::hide_gaps(&mut positions, layout, &grounds, self);
        Sheet { positions, normals, gaps }
    }

    /// The point on the water for a planned vertex.
    fn project(&self, planned: &PlannedVertex, normal: Vec3, vertex: usize) -> Vec3 {
        let is_on_shore = planned.is_dry() || self.projection.grid.is_on_edge(vertex);
        if !is_on_shore && let Some(contact) = self.cast(planned.position, normal) {
            return planned.position + normal * contact.offset * contact.weight;
        }
        let reach = if is_on_shore { f32::INFINITY } else { self.reach() };
        let closest = (is_on_shore || planned.wetness < MAX_SIDE_WETNESS).then(|| self.water.closest(planned.position, reach));
        closest.flatten().map_or(planned.position, |(point, _)| self.water.surface.position_at(&point))
    }

    /// Looks for the water along a line through a point of the sheet.
    fn cast(&self, position: Vec3, normal: Vec3) -> Option<Contact> {
        let inward = self.reach();
        let outward = match self.projection.coverage {
            Coverage::Bulk => self.projection.cell_side * crate::tune("OUT", BULK_REACH_CELLS),
            Coverage::Envelope => inward,
        };
        let (point, offset) = self.water.cross_along(position, normal, outward, inward)?;
        let reached = if offset > 0.0 { offset / outward } else { -offset / inward };
        Some(Contact { point, offset, weight: smoothstep(1.0, 0.5, reached) })
    }

    /// In metres.
    fn reach(&self) -> f32 {
        self.projection.cell_side * crate::tune("REACH", REACH_CELLS)
    }

    fn face_normals(&self, positions: &[Vec3]) -> Vec<Vec3> {
        sum_area_normals(positions, self.triangles).into_iter().map(|normal| normal.normalize_or(Vec3::Y)).collect()
    }
}
