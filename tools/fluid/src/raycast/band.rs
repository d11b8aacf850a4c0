//! Casts the rays of one band: moves its edges to the shores, and hides the vertices that miss the water.

use bakehouse_geometry::rays::Ray;
use glam::{Vec2, Vec3};

use super::CastVertex;
use crate::plan::{Lattice, sink_below_ground};
use crate::projection::{RayBasis, RayCaster};
use crate::smoothing::pin_ends;
use crate::source::Source;

/// How far beyond the planned edge a shore is searched for, as a fraction of the piece's size in that direction.
const SHORE_SEARCH_FRACTION: f32 = 0.08;
/// Even steps toward the shore before bisecting, so that the first shore is found and not one beyond it.
const SHORE_MARCH_STEPS: usize = 6;
/// Each costs a ray, and halves the error in the shore's position.
const SHORE_BISECTIONS: usize = 9;
/// A wall stops an edge if the shore is less than this fraction of the search distance behind it.
const MAX_WALL_PENETRATION: f32 = 0.5;
/// The edge goes this fraction of the way from the wall to the shore behind it, so that no gap shows at the wall.
const WALL_OVERLAP: f32 = 0.1;

/// Casts rays at one body of water. All points are in ray space.
pub(super) struct BandCaster<'a> {
    pub caster: &'a RayCaster,
    pub basis: &'a RayBasis,
    pub source: &'a Source<'a>,
}

impl BandCaster<'_> {
    /// The band's vertices, column by column; `None` if every column misses.
    pub fn cast_lattice(&self, lattice: &Lattice) -> Option<Vec<CastVertex>> {
        let last = lattice.across.len() - 1;
        let inner_columns: Vec<Option<Vec<CastVertex>>> =
            (1..last).map(|column| self.cast_column(lattice.across[column], lattice.column(column))).collect();
        let search_distance = (lattice.across[last] - lattice.across[0]) * SHORE_SEARCH_FRACTION;

        // A dry column repeats the wet one before it, or else the first wet one, so that its cells have no area.
        let mut wet_column = inner_columns.iter().flatten().next()?;
        let mut vertices = self.cast_edge_column(wet_column, lattice.across[0], -search_distance);
        for column in &inner_columns {
            wet_column = column.as_ref().unwrap_or(wet_column);
            vertices.extend_from_slice(wet_column);
        }
        vertices.extend(self.cast_edge_column(wet_column, lattice.across[last], search_distance));
        Some(vertices)
    }

    /// A column stretched from shore to shore; `None` if it misses the water.
    fn cast_column(&self, x: f32, planned_ys: &[f32]) -> Option<Vec<CastVertex>> {
        let search_distance = (planned_ys[planned_ys.len() - 1] - planned_ys[0]) * SHORE_SEARCH_FRACTION;
        let first = self.find_column_end(x, planned_ys.iter().copied(), -search_distance)?;
        let last = self.find_column_end(x, planned_ys.iter().copied().rev(), search_distance)?;
        let mut ys = planned_ys.to_vec();
        pin_ends(&mut ys, first.y, last.y);

        let hits: Vec<Option<Vec3>> = ys.iter().map(|&y| self.caster.cast(Vec2::new(x, y))).collect();
        let mut vertices = Vec::with_capacity(hits.len());
        let mut previous_hit = first;
        for (row, hit) in hits.iter().enumerate() {
            previous_hit = hit.unwrap_or(previous_hit);
            let position = hit.unwrap_or_else(|| {
                let next_hit = hits[row..].iter().flatten().next().unwrap_or(&last);
                self.bridge_gap(previous_hit, *next_hit, ys[row])
            });
            vertices.push(CastVertex { position, is_wet: hit.is_some() });
        }
        Some(vertices)
    }

    /// The shore at one end of a column, whose rows `inward_ys` lists from that end. If the end's own ray hits, the
    /// shore is searched for up to the signed `search_distance` beyond it.
    fn find_column_end(&self, x: f32, mut inward_ys: impl Iterator<Item = f32>, search_distance: f32) -> Option<Vec3> {
        let mut outer_y = inward_ys.next()?;
        if let Some(hit) = self.caster.cast(Vec2::new(x, outer_y)) {
            return Some(self.find_shore(hit, Vec2::new(x, outer_y + search_distance)).unwrap_or(hit));
        }
        for y in inward_ys {
            match self.caster.cast(Vec2::new(x, y)) {
                Some(hit) => return Some(self.find_shore(hit, Vec2::new(x, outer_y)).unwrap_or(hit)),
                None => outer_y = y,
            }
        }
        None
    }

    /// A dry vertex at `y` between two wet ones: under the ground if there is any, else on the line between them.
    fn bridge_gap(&self, before: Vec3, after: Vec3, y: f32) -> Vec3 {
        let on_line = before.lerp(after, (y - before.y) / (after.y - before.y).max(f32::MIN_POSITIVE));
        sink_below_ground(on_line, before.distance(after), self.basis, self.source).unwrap_or(on_line)
    }

    /// The outermost column: its neighbour's vertices, each slid sideways to the shore near `planned_x`.
    fn cast_edge_column(&self, neighbour: &[CastVertex], planned_x: f32, search_distance: f32) -> Vec<CastVertex> {
        let slide_to_shore = |&vertex: &CastVertex| {
            if !vertex.is_wet {
                return vertex;
            }
            let start = vertex.position;
            let shore = self.find_shore(start, Vec2::new(planned_x + search_distance, start.y));
            // Water that goes on belongs to another piece, so this one ends at its planned edge.
            let edge = shore.or_else(|| self.caster.cast(Vec2::new(planned_x, start.y))).unwrap_or(start);
            CastVertex { position: self.stop_at_wall(start, edge, search_distance.abs()).unwrap_or(edge), ..vertex }
        };
        neighbour.iter().map(slide_to_shore).collect()
    }

    /// The water just inside a wall that stands shortly before `shore`, if there is one. A simulation's edge is rounded
    /// off inside the walls that hold it, and following it there would pull the waterline down.
    fn stop_at_wall(&self, start: Vec3, shore: Vec3, search_distance: f32) -> Option<Vec3> {
        let side = (shore.x - start.x).signum();
        let shore_distance = (shore.x - start.x).abs();
        let ray = Ray { far: shore_distance, ..Ray::new(self.basis.unproject(start), self.basis.across * side) };
        let wall_distance = self.source.set_tracer.nearest(&ray)?.distance;

        let penetration = shore_distance - wall_distance;
        if penetration >= search_distance * MAX_WALL_PENETRATION {
            return None;
        }
        self.caster.cast(start.truncate() + Vec2::X * side * (wall_distance + penetration * WALL_OVERLAP))
    }

    /// The last wet point on the way from `wet` to `target`; `None` if the water goes all the way.
    fn find_shore(&self, mut wet: Vec3, target: Vec2) -> Option<Vec3> {
        let start = wet.truncate();
        for step in 1..=SHORE_MARCH_STEPS {
            let point = start.lerp(target, step as f32 / SHORE_MARCH_STEPS as f32);
            match self.caster.cast(point) {
                Some(hit) => wet = hit,
                None => return Some(self.bisect_shore(wet, point)),
            }
        }
        None
    }

    fn bisect_shore(&self, mut wet: Vec3, mut dry: Vec2) -> Vec3 {
        for _ in 0..SHORE_BISECTIONS {
            let middle = wet.truncate().midpoint(dry);
            match self.caster.cast(middle) {
                Some(hit) => wet = hit,
                None => dry = middle,
            }
        }
        wet
    }
}
