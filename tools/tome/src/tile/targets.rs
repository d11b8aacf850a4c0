//! Lists each target in every cell that it touches.

use bakehouse_geometry::Bounds;
use bakehouse_tome_query::Plane;
use bakehouse_tome_query::format::MARGIN_TOLERANCES;
use glam::DVec3;

use super::TILE;
use super::cell_tree::{CellTree, Step};
use super::input::{NO_TARGET, TileInput};
use crate::graph::Target;
use crate::polygon::Polygon;

/// A target is listed in the cells that are within a margin of it, and so on both sides of its own surface.
pub fn assign_targets(input: &TileInput, tree: &CellTree, cell_count: usize) -> Vec<Target> {
    let margin = input.tolerance * MARGIN_TOLERANCES;
    let grown_tile = [TILE[0] - margin, TILE[1] + margin];
    let mut finder = CellFinder { tree, margin, found: vec![Bounds::EMPTY; cell_count], touched_cells: Vec::new() };
    let mut targets = Vec::new();
    for triangles in input.triangles.chunk_by(|a, b| a.target == b.target) {
        if triangles[0].target != NO_TARGET {
            let clip = |corners| Polygon::from_iter(corners).above_all(Plane::around(grown_tile));
            for part in triangles.iter().filter_map(|triangle| clip(triangle.corners)) {
                finder.add_polygon(0, &part);
            }
            targets.extend(finder.take_targets(triangles[0].target));
        }
    }
    for tile_box in &input.boxes {
        let Bounds { min, max } = tile_box.bounds;
        finder.add_box(0, [min.as_dvec3().max(grown_tile[0]), max.as_dvec3().min(grown_tile[1])]);
        targets.extend(finder.take_targets(tile_box.target));
    }
    targets
}

struct CellFinder<'a> {
    tree: &'a CellTree<'a>,
    margin: f64,
    /// For each cell, the box around the current target's part in it.
    found: Vec<Bounds>,
    touched_cells: Vec<u16>,
}

impl CellFinder<'_> {
    fn add_polygon(&mut self, node: usize, polygon: &Polygon) {
        let (plane, upper) = match self.tree.step(node) {
            Step::Split(plane, upper) => (plane, upper),
            Step::Cell(cell) => return self.add_to_cell(cell, polygon.bounds()),
        };
        let (lowest, highest) = plane.heights_of(polygon.corners());
        for (child, side, least, most) in
            [(node + 1, plane.flipped(), -highest, -lowest), (upper, plane, lowest, highest)]
        {
            if least >= -self.margin {
                self.add_polygon(child, polygon);
            } else if most > -self.margin {
                self.add_polygon(child, &polygon.split(side.lowered(self.margin), 0.0)[1]);
            }
        }
    }

    fn add_box(&mut self, node: usize, extent @ [min, max]: [DVec3; 2]) {
        match self.tree.step(node) {
            _ if !min.cmple(max).all() => {}
            Step::Cell(cell) => self.add_to_cell(cell, Bounds { min: min.as_vec3(), max: max.as_vec3() }),
            Step::Split(plane, upper) => {
                self.add_box(node + 1, plane.flipped().lowered(self.margin).trim(extent));
                self.add_box(upper, plane.lowered(self.margin).trim(extent));
            }
        }
    }

    fn add_to_cell(&mut self, cell: u16, bounds: Bounds) {
        let found = &mut self.found[usize::from(cell)];
        if found.is_empty() {
            self.touched_cells.push(cell);
        }
        *found = found.union(bounds);
    }

    /// What was added since the last call.
    fn take_targets(&mut self, object: u32) -> impl Iterator<Item = Target> {
        let found = &mut self.found;
        self.touched_cells.drain(..).map(move |cell| {
            let bounds = std::mem::replace(&mut found[usize::from(cell)], Bounds::EMPTY);
            Target { bounds, cell: cell.into(), object }
        })
    }
}
