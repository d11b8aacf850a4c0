//! Lists each target in every cell that has a voxel next to one that the target touches.

use bakehouse_tome_query::format::SmallBox;

use super::input::TileInput;
use super::merge::Cells;
use super::regions::{Labels, SOLID};
use super::voxel_box::VoxelBox;
use super::voxels::{NEAR_HALF_SIDE, Voxels, runs};

/// For each cell, the tile's numbers for its targets, each with a box around the part that is near the cell.
/// `near_target` is scratch memory, which is empty before and after.
pub fn assign_targets(
    input: &TileInput,
    solid: &Voxels,
    labels: &Labels,
    cells: &Cells,
    near_target: &mut Voxels,
) -> Vec<Vec<(u32, SmallBox)>> {
    let mut targets = vec![Vec::new(); cells.all.len()];
    // For each cell, the box around its voxels that are near the current target.
    let mut near_bounds = vec![VoxelBox::EMPTY; cells.all.len()];
    let mut touched_rows = Vec::new();
    let mut touched_cells = Vec::new();
    for triangles in input.triangles.chunk_by(|a, b| a.target == b.target) {
        let Some(target) = triangles[0].target else { continue };
        for triangle in triangles {
            if !near_target.covers(triangle.corners, NEAR_HALF_SIDE) {
                near_target.add_triangle(triangle.corners, NEAR_HALF_SIDE, &mut touched_rows);
            }
        }

        for (y, z) in touched_rows.drain(..) {
            for (mut start, end) in runs(std::mem::take(near_target.row_mut(y, z)) & !solid.row(y, z)) {
                for run in labels.row(y, z)[start..end].chunk_by(|a, b| a == b) {
                    if run[0] != SOLID {
                        let cell = usize::from(cells.cell_of(run[0]));
                        if near_bounds[cell] == VoxelBox::EMPTY {
                            touched_cells.push(cell);
                        }
                        near_bounds[cell] = near_bounds[cell].union(VoxelBox::of_run(start..start + run.len(), y, z));
                    }
                    start += run.len();
                }
            }
        }

        let target_bounds = VoxelBox::around(triangles.iter().flat_map(|triangle| triangle.corners));
        for cell in touched_cells.drain(..) {
            let reach = std::mem::replace(&mut near_bounds[cell], VoxelBox::EMPTY).grown(1);
            let VoxelBox { min, max } = target_bounds.clamped(reach);
            // The box may reach a voxel outside the tile, so the format adds one to each plane.
            targets[cell].push((target, VoxelBox { min: min + 1, max: max + 1 }.to_small_box()));
        }
    }
    targets
}
