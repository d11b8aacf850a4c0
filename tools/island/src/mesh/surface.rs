//! The surface of a distance field, as a surface net (Gibson, "Constrained Elastic Surface Nets", 1998).
//!
//! A net is not manifold where solids meet only at an edge or a corner of a cell. So the grid is first made well-composed
//! (Latecki, "3D Well-Composed Pictures", 1997), and only by carving, which keeps holes clear.

use bakehouse_geometry::{Mesh, UnionFind, cube_of_cells, renumber_used_vertices};
use glam::Vec3;
use rayon::prelude::*;

use super::grid::Grid;

/// What a carved point is set to, in voxels.
const CARVED_DISTANCE: f32 = 0.05;
/// Keeps the vertices of neighbouring cells apart. A share of an edge.
const CORNER_CLEARANCE: f32 = 0.01;

/// The cells of a grid, each named by the index of its lowest corner. Bits 0, 1 and 2 of a corner step along X, Y and Z.
struct Cells {
    grid: Grid,
    corner_steps: [usize; 8],
}

/// A closed, manifold mesh that faces outward. The grid's border must be outside.
pub fn extract(grid: Grid) -> Mesh {
    let corner_steps = std::array::from_fn(|corner| grid.lattice.index(corner_offset(corner)));
    let mut cells = Cells { grid, corner_steps };
    cells.make_well_composed();
    let crossed = cells.find(|inside| inside != 0 && inside != u8::MAX);
    let positions = crossed.par_iter().map(|&cell| cells.vertex(cell)).collect();
    let mut mesh = Mesh { positions, triangles: Vec::new() };
    mesh.triangles =
        crossed.par_iter().flat_map_iter(|&cell| cells.triangles(cell, &crossed, &mesh.positions)).collect();
    mesh
}

fn corner_offset(corner: usize) -> glam::IVec3 {
    glam::IVec3::from([0, 1, 2].map(|axis| (corner >> axis & 1) as i32))
}

/// Whether the corners in a set are joined by edges of the cell.
fn is_connected(corners: u8) -> bool {
    let mut reached = corners & corners.wrapping_neg();
    for _ in 0..8 {
        let is_beside = |corner: u8| [1, 2, 4].iter().any(|axis| reached >> (corner ^ axis) & 1 == 1);
        reached |= corners & (0..8).filter(|&corner| is_beside(corner)).fold(0, |set, corner| set | 1 << corner);
    }
    reached == corners
}

impl Cells {
    /// A bit for each corner that is inside.
    #[inline]
    fn inside(&self, cell: usize) -> u8 {
        let values = &self.grid.values[cell..=cell + self.corner_steps[7]];
        (0..8).fold(0, |set, corner| set | u8::from(values[self.corner_steps[corner]] < 0.0) << corner)
    }

    /// In order. Those that wrap round a side of the grid have no corner inside.
    fn find(&self, is_wanted: impl Fn(u8) -> bool + Sync) -> Vec<usize> {
        let count = self.grid.values.len() - self.corner_steps[7];
        (0..count).into_par_iter().with_min_len(1 << 16).filter(|&cell| is_wanted(self.inside(cell))).collect()
    }

    fn make_well_composed(&mut self) {
        let is_critical: [bool; 256] =
            std::array::from_fn(|set| !is_connected(set as u8) || !is_connected(!(set as u8)));
        let mut pending = self.find(|inside| is_critical[usize::from(inside)]);
        while let Some(cell) = pending.pop() {
            if !is_critical[usize::from(self.inside(cell))] {
                continue;
            }
            let values = &mut self.grid.values;
            let inside = self.corner_steps.iter().map(|step| cell + step).filter(|&point| values[point] < 0.0);
            let Some(shallowest) = inside.max_by(|&a, &b| values[a].total_cmp(&values[b])) else { continue };
            values[shallowest] = CARVED_DISTANCE * self.grid.lattice.spacing_m;
            pending.extend(self.corner_steps.map(|step| shallowest - step));
        }
    }

    /// The mean of the points where the surface crosses the cell's edges.
    fn vertex(&self, cell: usize) -> Vec3 {
        let values = self.corner_steps.map(|step| self.grid.values[cell + step]);
        let mut sum = Vec3::ZERO;
        let mut count = 0.0;
        for (corner, offset) in cube_of_cells(2).enumerate() {
            for axis in (0..3).filter(|&axis| offset[axis] == 0) {
                let [from, to] = [corner, corner | 1 << axis].map(|end| values[end]);
                if (from < 0.0) != (to < 0.0) {
                    let share = (from / (from - to)).clamp(CORNER_CLEARANCE, 1.0 - CORNER_CLEARANCE);
                    sum += offset.as_vec3() + Vec3::AXES[axis] * share;
                    count += 1.0;
                }
            }
        }
        let lattice = &self.grid.lattice;
        lattice.position(lattice.point(cell)) + sum / count * lattice.spacing_m
    }

    /// Two for each crossed edge that starts at the cell's lowest corner.
    fn triangles(&self, cell: usize, crossed: &[usize], positions: &[Vec3]) -> impl Iterator<Item = [u32; 3]> {
        let strides = self.grid.lattice.strides();
        let is_inside = self.grid.values[cell] < 0.0;
        let axes = (0..3).filter(move |&axis| (self.grid.values[cell + strides[axis]] < 0.0) != is_inside);
        axes.flat_map(move |axis| {
            let [across, along] = [1, 2].map(|turn| strides[(axis + turn) % 3]);
            let around = [cell, cell - across, cell - across - along, cell - along];
            let [a, b, c, d] = around.map(|cell| crossed.partition_point(|&other| other < cell) as u32);
            let [b, d] = if is_inside { [b, d] } else { [d, b] };
            let length = |from: u32, to: u32| positions[from as usize].distance_squared(positions[to as usize]);
            if length(a, c) < length(b, d) { [[a, b, c], [a, c, d]] } else { [[a, b, d], [b, c, d]] }
        })
    }
}

/// Drops loose pieces and sealed cavities, and returns the loose pieces' share of the volume.
pub fn keep_largest_piece(mesh: &mut Mesh) -> f32 {
    let mut pieces = UnionFind::new(mesh.positions.len());
    for &[a, b, c] in &mesh.triangles {
        pieces.join(a, b);
        pieces.join(a, c);
    }
    let pieces = pieces.into_roots();
    let mut volumes = vec![0.0; mesh.positions.len()];
    for triangle in &mesh.triangles {
        let piece = pieces[triangle[0] as usize] as usize;
        let [a, b, c] = triangle.map(|vertex| (mesh.positions[vertex as usize] - mesh.positions[piece]).as_dvec3());
        volumes[piece] += a.dot(b.cross(c));
    }
    let Some(largest) = (0..volumes.len()).max_by(|&a, &b| volumes[a].total_cmp(&volumes[b])) else { return 1.0 };
    mesh.triangles.retain(|triangle| pieces[triangle[0] as usize] as usize == largest);
    let used = renumber_used_vertices(&mut mesh.triangles, mesh.positions.len());
    mesh.positions = used.into_iter().map(|vertex| mesh.positions[vertex]).collect();
    (1.0 - volumes[largest] / volumes.iter().map(|volume| volume.max(0.0)).sum::<f64>()) as f32
}
