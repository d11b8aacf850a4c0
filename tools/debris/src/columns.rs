//! One frame's water, as the wet stretches of an upright line through each cell.

use bakehouse_geometry::{Mesh, barycentrics};
use glam::{Vec2, Vec3};

use crate::grid::Grid;
use crate::set::Set;

/// Crossings nearer than this, in metres, are one surface met on the edge between two triangles.
const SAME_HEIGHT: f32 = 1e-4;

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
    pub fn measure(surface: &Mesh, grid: &Grid, set: &Set, gap: f32) -> Self {
        let spans = crossings(surface, grid).into_iter().enumerate().map(|(cell, crossings)| {
            let floor_under = |height: f32, reach: f32| {
                set.distance(grid.point(cell, height), Vec3::NEG_Y, reach).map(|distance| height - distance)
            };
            let (mut spans, open_top) = pair_up(crossings);
            if let Some(top) = open_top {
                // A sheet has no underside, so its water goes down to the set. Under the ground there is none.
                spans.extend(floor_under(top, f32::INFINITY).map(|bottom| Span { bottom, top }));
            } else if let Some(lowest) = spans.last_mut() {
                lowest.bottom = floor_under(lowest.bottom, gap).unwrap_or(lowest.bottom);
            }
            spans.retain(|span| span.depth() > SAME_HEIGHT);
            spans
        });
        let mut columns = Self(spans.collect());
        columns.reach_walls(grid, set, gap);
        columns
    }

    pub fn spans(&self, cell: usize) -> &[Span] {
        &self.0[cell]
    }

    /// Metres of water in a cell.
    pub fn depth(&self, cell: usize) -> f32 {
        self.0[cell].iter().map(|span| span.depth()).sum()
    }

    /// The share of `range` that is under water.
    pub fn wet_share(&self, cell: usize, range: Span) -> f32 {
        let overlap = |span: &Span| (span.top.min(range.top) - span.bottom.max(range.bottom)).max(0.0);
        self.0[cell].iter().map(overlap).sum::<f32>() / range.depth()
    }

    fn reach_walls(&mut self, grid: &Grid, set: &Set, gap: f32) {
        let mut filled = Vec::new();
        for (cell, spans) in self.0.iter().enumerate() {
            let Some(lowest) = spans.last() else { continue };
            for step in [Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y] {
                let dry = |steps: usize| grid.beside(cell, step * steps as f32).filter(|&it| self.0[it].is_empty());
                let (start, direction) = (grid.point(cell, lowest.middle()), Vec3::new(step.x, 0.0, step.y));
                // The water's edge is half a cell beyond its last cell's middle, on average.
                if let Some(wall) = dry(1).and_then(|_| set.distance(start, direction, gap + grid.cell * 0.5)) {
                    filled.extend((1..=(wall / grid.cell) as usize).map_while(dry).map(|to| (to, *lowest)));
                }
            }
        }
        filled.into_iter().for_each(|(cell, span)| self.0[cell] = vec![span]);
    }
}

fn crossings(surface: &Mesh, grid: &Grid) -> Vec<Vec<Crossing>> {
    let mut crossings = vec![Vec::new(); grid.count()];
    let last = Vec2::new(grid.columns as f32, grid.rows as f32) - 1.0;
    for triangle in 0..surface.triangles.len() {
        let corners = surface.corners(triangle);
        let places @ [a, b, c] = corners.map(|corner| grid.place(corner));
        let (low, high) = (a.min(b).min(c).ceil().max(Vec2::ZERO), a.max(b).max(c).floor().min(last));
        let (heights, faces_up) = (Vec3::from(corners.map(|corner| corner.y)), surface.area_normal(triangle).y > 0.0);
        for row in low.y as usize..=high.y as usize {
            for column in low.x as usize..=high.x as usize {
                if let Some(weights) = barycentrics(places, Vec2::new(column as f32, row as f32)) {
                    crossings[row * grid.columns + column].push(Crossing { height: weights.dot(heights), faces_up });
                }
            }
        }
    }
    crossings
}

/// The closed spans, and the top of a last one that nothing closes.
fn pair_up(mut crossings: Vec<Crossing>) -> (Vec<Span>, Option<f32>) {
    crossings.sort_by(|a, b| b.height.total_cmp(&a.height));
    crossings.dedup_by(|a, b| a.faces_up == b.faces_up && b.height - a.height < SAME_HEIGHT);
    let (mut spans, mut entry, mut layers) = (Vec::new(), None::<Crossing>, 0);
    for crossing in crossings {
        // Coming from the air, a crossing enters the water whichever way the mesh is wound.
        let top = *entry.get_or_insert(crossing);
        layers += if crossing.faces_up == top.faces_up { 1 } else { -1 };
        if layers == 0 {
            spans.push(Span { bottom: crossing.height, top: top.height });
            entry = None;
        }
    }
    (spans, entry.map(|top| top.height))
}
