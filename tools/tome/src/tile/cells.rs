//! Merges a tile's leaves into cells, and makes portals of the faces between those.

use std::collections::BTreeMap;

use bakehouse_tome_query::format::FACING_TOLERANCE;
use glam::Vec3;

use super::cover::OPEN;
use super::faces::{Faces, InnerFace};
use super::occluders::Passage;
use crate::graph::merge::{Link, MergeRule, Merger};
use crate::graph::portals::{Opening, gather_portals};
use crate::graph::{Cell, MAX_TILE_CELLS, Portal};

/// Within a block, two parts merge if their opening is this share of the smaller one's boundary. The halves of a room
/// share some 15%, and two small rooms with a door 2%.
const MIN_OPEN_BOUNDARY_SHARE: f32 = 0.04;
pub const MERGE_RULE: MergeRule = MergeRule { min_openness: 0.7, tiny_voxels: 400.0 };
/// The `slack` of [`gather_portals`].
pub const PORTAL_SLACK: f32 = 0.5;

/// The cells, and the index among them of each leaf.
pub fn merge_leaves(faces: &Faces, blocks: &[u32]) -> (Vec<Cell>, Vec<u16>) {
    let link = |face: &InnerFace| Link {
        cells: face.leaves,
        areas: if face.passages == OPEN { face.normal.abs() * face.area } else { Vec3::ZERO },
        one_way_areas: face
            .passages
            .map(|passage| if face.passages == OPEN || passage == Passage::Blocked { 0.0 } else { face.area }),
    };
    let mut merger = Merger::new(faces.leaves.clone(), faces.inner.iter().map(link).collect());
    merger.merge_by(MIN_OPEN_BOUNDARY_SHARE, |[(first_leaf, first), (second_leaf, second)], areas| {
        let is_one_block = blocks[first_leaf as usize] == blocks[second_leaf as usize];
        let smaller_boundary = first.boundary_areas.element_sum().min(second.boundary_areas.element_sum());
        if is_one_block { areas.element_sum() / smaller_boundary.max(f32::MIN_POSITIVE) } else { 0.0 }
    });
    merger.merge_dead_ends(&faces.side_areas);
    merger.merge_open(MERGE_RULE);
    merger.merge_dead_ends(&faces.side_areas);
    merger.finish()
}

/// A sight line through a gate passes a cell of that gate's own, which is added to `cells`.
pub fn find_portals(faces: &[InnerFace], cell_of_leaf: &[u16], cells: &mut Vec<Cell>, tolerance: f32) -> Vec<Portal> {
    let mut gate_cells = BTreeMap::new();
    let mut openings = Vec::new();
    for &InnerFace { leaves, passages, bounds, normal, area } in faces {
        let [below, above] = leaves.map(|leaf| cell_of_leaf[leaf as usize]);
        if below == above {
            continue;
        }
        let open_areas = if passages == OPEN { normal.abs() * area } else { Vec3::ZERO };
        for (from, to, direction, passage) in
            [(below, above, normal, passages[0]), (above, below, -normal, passages[1])]
        {
            let portal = Portal { bounds, open_areas, from, to, side: 0, facing: facing_of(direction) };
            let mut add = |portal: Portal| openings.push(Opening { portal, area });
            match passage {
                Passage::Blocked => {}
                Passage::Gate(gate) if cells.len() < MAX_TILE_CELLS => {
                    let between = *gate_cells.entry((gate, to)).or_insert_with(|| {
                        cells.push(Cell { gate, ..Cell::EMPTY });
                        cells.len() as u16 - 1
                    });
                    let cell = &mut cells[usize::from(between)];
                    cell.bounds = cell.bounds.union(bounds);
                    add(Portal { to: between, ..portal });
                    add(Portal { from: between, ..portal });
                }
                Passage::Open | Passage::Gate(_) => add(portal),
            }
        }
    }
    gather_portals(openings, tolerance, PORTAL_SLACK)
}

/// The `facing` of a portal that sight lines cross toward the side that a unit normal points to.
fn facing_of(normal: Vec3) -> u16 {
    let limit = Vec3::splat(FACING_TOLERANCE);
    (normal.cmplt(-limit).bitmask() | normal.cmpgt(limit).bitmask() << 3) as u16
}
