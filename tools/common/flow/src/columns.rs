//! One frame's water, as the wet spans of a vertical line through each cell.

use bakehouse_geometry::{Mesh, barycentrics};
use glam::{Vec2, Vec3};

use crate::grid::{Grid, NEIGHBOUR_STEPS};
use crate::static_geometry::StaticGeometry;

/// Crossings that are nearer than this are one surface, met on the edge between two triangles.
const SAME_HEIGHT_M: f32 = 1e-4;

/// Water between two heights, in metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub bottom: f32,
    pub top: f32,
}

impl Span {
    pub fn depth(self) -> f32 {
        self.top - self.bottom
    }

    pub fn middle(self) -> f32 {
        (self.top + self.bottom) * 0.5
    }

    /// The heights that both cover. Its depth is negative if they are apart.
    pub fn intersection(self, other: Self) -> Self {
        Self { bottom: self.bottom.max(other.bottom), top: self.top.min(other.top) }
    }
}

/// For each cell, its spans from the top down.
pub struct Columns(Vec<Vec<Span>>);

/// Where a cell's line passes through the surface.
#[derive(Clone, Copy)]
struct Crossing {
    height: f32,
    faces_up: bool,
}

impl Columns {
    /// Water that stops within `gap` metres of a floor or wall is taken to reach it.
    pub fn measure(surface: &Mesh, grid: &Grid, set: &StaticGeometry, gap: f32) -> Self {
        let measure_cell = |(cell, crossings): (usize, Vec<Crossing>)| {
            let floor_under = |height: f32, max_distance: f32| {
                Some(height - set.cast_ray(grid.cell_centre(cell, height), Vec3::NEG_Y, max_distance)?)
            };
            let (mut spans, open_top) = pair_crossings(crossings);
            if let Some(top) = open_top {
                // A sheet has no underside, so its water goes down to the set. Under the ground there is none.
                spans.extend(floor_under(top, f32::INFINITY).map(|bottom| Span { bottom, top }));
            } else if let Some(lowest) = spans.last_mut() {
                lowest.bottom = floor_under(lowest.bottom, gap).unwrap_or(lowest.bottom);
            }
            spans.retain(|span| span.depth() > SAME_HEIGHT_M);
            spans
        };
        let mut columns = Self(rasterise_crossings(surface, grid).into_iter().enumerate().map(measure_cell).collect());
        columns.extend_to_walls(grid, set, gap);
        columns
    }

    pub fn spans(&self, cell: usize) -> &[Span] {
        &self.0[cell]
    }

    /// Metres of water in a cell.
    pub fn depth(&self, cell: usize) -> f32 {
        self.0[cell].iter().map(|span| span.depth()).sum()
    }

    /// The fraction of `range` that is under water.
    pub fn wet_fraction(&self, cell: usize, range: Span) -> f32 {
        self.0[cell].iter().map(|span| span.intersection(range).depth().max(0.0)).sum::<f32>() / range.depth()
    }

    /// Copies each cell's lowest span into the dry cells between it and a wall that is near.
    fn extend_to_walls(&mut self, grid: &Grid, set: &StaticGeometry, gap: f32) {
        // The water's edge is half a cell beyond its last cell's centre, on average.
        let max_distance = gap + grid.cell_size * 0.5;
        let mut filled = Vec::new();
        for (cell, spans) in self.0.iter().enumerate() {
            let Some(&lowest) = spans.last() else { continue };
            let start = grid.cell_centre(cell, lowest.middle());
            for step in NEIGHBOUR_STEPS {
                let dry_neighbour = |steps: usize| {
                    grid.neighbour(cell, step * steps as f32).filter(|&neighbour| self.0[neighbour].is_empty())
                };
                if dry_neighbour(1).is_some()
                    && let Some(wall_distance) = set.cast_ray(start, Vec3::new(step.x, 0.0, step.y), max_distance)
                {
                    let dry_cells = (1..=(wall_distance / grid.cell_size) as usize).map_while(dry_neighbour);
                    filled.extend(dry_cells.map(|dry_cell| (dry_cell, lowest)));
                }
            }
        }
        for (cell, span) in filled {
            self.0[cell] = vec![span];
        }
    }
}

/// For each cell, every crossing of its line with the surface.
fn rasterise_crossings(surface: &Mesh, grid: &Grid) -> Vec<Vec<Crossing>> {
    let mut crossings = vec![Vec::new(); grid.cell_count()];
    let last = Vec2::new(grid.columns as f32, grid.rows as f32) - 1.0;
    for triangle in 0..surface.triangles.len() {
        let corners = surface.corners(triangle);
        let heights = Vec3::from(corners.map(|corner| corner.y));
        let faces_up = surface.area_normal(triangle).y > 0.0;

        let [a, b, c] = corners.map(|corner| grid.coordinates_of(corner));
        let min = a.min(b).min(c).ceil().max(Vec2::ZERO);
        let max = a.max(b).max(c).floor().min(last);
        for row in min.y as usize..=max.y as usize {
            for column in min.x as usize..=max.x as usize {
                if let Some(weights) = barycentrics([a, b, c], Vec2::new(column as f32, row as f32)) {
                    crossings[row * grid.columns + column].push(Crossing { height: weights.dot(heights), faces_up });
                }
            }
        }
    }
    crossings
}

/// Pairs crossings by the non-zero winding rule. Returns the closed spans, and the top of a last one that stays open.
fn pair_crossings(mut crossings: Vec<Crossing>) -> (Vec<Span>, Option<f32>) {
    crossings.sort_by(|a, b| b.height.total_cmp(&a.height));
    crossings.dedup_by(|a, b| a.faces_up == b.faces_up && b.height - a.height < SAME_HEIGHT_M);

    let mut spans = Vec::new();
    let mut entry: Option<Crossing> = None;
    let mut winding = 0;
    for crossing in crossings {
        // Coming from the air, a crossing enters the water whichever way the mesh is wound.
        let top = *entry.get_or_insert(crossing);
        winding += if crossing.faces_up == top.faces_up { 1 } else { -1 };
        if winding == 0 {
            spans.push(Span { bottom: crossing.height, top: top.height });
            entry = None;
        }
    }
    (spans, entry.map(|top| top.height))
}

#[cfg(test)]
mod tests {
    use bakehouse_geometry::Bounds;

    use super::*;

    #[test]
    fn a_column_keeps_the_air_under_a_breaking_wave_and_reaches_a_wall_that_is_near() {
        let mut water = Mesh::cuboid(Vec3::ZERO, Vec3::ONE);
        water.append(&Mesh::cuboid(Vec3::new(0.0, 2.0, 0.0), Vec3::new(1.0, 2.5, 1.0)));
        let set = StaticGeometry::new(Mesh::cuboid(Vec3::new(1.08, 0.0, 0.0), Vec3::new(2.0, 3.0, 1.0)));
        let grid = Grid::over(Bounds { min: Vec3::NEG_ONE, max: Vec3::splat(2.0) }, 1.0, Some(0.125)).unwrap();
        let columns = Columns::measure(&water, &grid, &set, 0.1);

        let spans = |x: f32| columns.spans(grid.cell_at(grid.coordinates_of(Vec3::new(x, 0.0, 0.55)).round()).unwrap());
        let pool = Span { bottom: 0.0, top: 1.0 };
        assert_eq!(spans(0.55), [Span { bottom: 2.0, top: 2.5 }, pool]);
        assert_eq!(spans(1.05), [pool]);
        assert_eq!(spans(-0.05), []);
    }
}
