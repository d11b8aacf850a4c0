//! Voxelises a tile's occluders and gates, and records which way the solid surfaces face.

use super::input::{DIRECTIONS, TileInput, TileTriangle};
use super::voxels::{Row, SIDE, SOLID_HALF_SIDE, Voxels, rasterise};
use crate::level::Occlusion;

/// More gates and sheets than this in one tile are left open, so that labels stay within 16 bits.
const MAX_GATES: usize = 10_000;

#[derive(Default)]
pub struct OccluderVoxels {
    pub solid: Voxels,
    /// Solid, or part of a gate or sheet.
    pub blocked: Voxels,
    /// The gates, and then the sheets. No two share a voxel, though some of their voxels may also be solid.
    pub gates: Vec<GateVoxels>,
    /// For each direction, the solid voxels with a surface whose front faces it.
    facing: [Voxels; DIRECTIONS],
    /// The gate that is being voxelised. It is empty between gates.
    current_gate: Voxels,
}

pub struct GateVoxels {
    /// The tile's own number for the gate or sheet.
    pub number: u32,
    /// The y, the z and the voxels of each row that it touches.
    pub rows: Vec<(usize, usize, Row)>,
}

impl OccluderVoxels {
    /// Replaces what an earlier tile left.
    pub fn voxelise(&mut self, input: &TileInput) {
        self.voxelise_solids(input);
        self.blocked.copy_from(&self.solid);
        self.voxelise_gates(input);
    }

    fn voxelise_solids(&mut self, input: &TileInput) {
        self.solid.clear();
        for facing in &mut self.facing {
            facing.clear();
        }
        for triangle in input.triangles.iter().filter(|triangle| triangle.occlusion == Occlusion::Always) {
            let facing_mask = triangle.facing_mask();
            rasterise(triangle.corners, SOLID_HALF_SIDE, |y, z, run| {
                *self.solid.row_mut(y, z) |= run;
                for direction in 0..DIRECTIONS {
                    if facing_mask >> direction & 1 == 1 {
                        *self.facing[direction].row_mut(y, z) |= run;
                    }
                }
            });
        }
    }

    /// Gates sort before sheets, and so keep the voxels that they share with them.
    fn voxelise_gates(&mut self, input: &TileInput) {
        let is_switchable =
            |triangle: &&TileTriangle| matches!(triangle.occlusion, Occlusion::Gate(_) | Occlusion::Sheet(_));
        let mut triangles: Vec<_> = input.triangles.iter().filter(is_switchable).collect();
        triangles.sort_by_key(|triangle| triangle.occlusion);

        self.gates.clear();
        let mut earlier_sheets = None::<Voxels>;
        for gate in triangles.chunk_by(|a, b| a.occlusion == b.occlusion).take(MAX_GATES) {
            let occlusion = gate[0].occlusion;
            let (Occlusion::Gate(number) | Occlusion::Sheet(number)) = occlusion else { continue };
            let mut touched_rows = Vec::new();
            for triangle in gate {
                self.current_gate.add_triangle(triangle.corners, SOLID_HALF_SIDE, &mut touched_rows);
            }

            let mut rows = Vec::with_capacity(touched_rows.len());
            for (y, z) in touched_rows {
                let touched = std::mem::take(self.current_gate.row_mut(y, z));
                let owned = touched & !self.blocked.row(y, z);
                *self.blocked.row_mut(y, z) |= touched;
                rows.push((y, z, owned));
                if let Occlusion::Sheet(_) = occlusion {
                    // Voxels where two sheets meet are solid, or the one that is open would be a hole in the other.
                    let earlier_sheets = earlier_sheets.get_or_insert_default().row_mut(y, z);
                    *self.solid.row_mut(y, z) |= touched & *earlier_sheets;
                    *earlier_sheets |= owned;
                }
            }
            self.gates.push(GateVoxels { number, rows });
        }
    }

    /// Of a row's empty voxels that lie one step in `direction` from a solid one, those that see a front face there, and
    /// those that see only a back face. `None` if there are no such voxels.
    #[inline(always)]
    pub fn fronts_and_backs(&self, direction: usize, y: usize, z: usize) -> Option<[Row; 2]> {
        let empty = !self.blocked.row(y, z);
        if shifted_row(&self.solid, direction, y, z) & empty == 0 {
            return None;
        }
        let opposite = direction ^ 1;
        let fronts = shifted_row(&self.facing[direction], direction, y, z) & empty;
        let backs = shifted_row(&self.facing[opposite], direction, y, z) & empty & !fronts;
        Some([fronts, backs])
    }
}

/// A row as it would be if all voxels moved one step in `direction`.
#[inline(always)]
fn shifted_row(voxels: &Voxels, direction: usize, y: usize, z: usize) -> Row {
    match direction {
        0 => voxels.row(y, z) >> 1,
        1 => voxels.row(y, z) << 1,
        2 => voxels.row((y + 1).min(SIDE - 1), z),
        3 => voxels.row(y.saturating_sub(1), z),
        4 => voxels.row(y, (z + 1).min(SIDE - 1)),
        _ => voxels.row(y, z.saturating_sub(1)),
    }
}
