//! Voxelises a tile's occluders and gates, and notes which way the solids face.

use super::TileInput;
use super::block::Block;
use super::merge::Cells;
use super::regions::Labels;
use super::voxels::{Row, SIDE, TOUCHING, Voxels, rasterise, runs};
use crate::level::Blocks;

/// More gates than this in one tile are left open, so that labels stay within 16 bits.
const MOST_GATES: usize = 10_000;

/// Some rows, each as its y, its z and its voxels.
type Rows = Vec<(usize, usize, Row)>;

#[derive(Default)]
pub struct Solids {
    pub solid: Voxels,
    /// Solid, or part of a gate.
    pub blocked: Voxels,
    /// Each gate's number and its rows. No two share a voxel, though some may be solid.
    pub gates: Vec<(u32, Rows)>,
    /// Where a surface's front looks toward -X, +X, -Y and so on.
    facing: [Voxels; 6],
    own: Voxels,
}

impl Solids {
    pub fn draw(&mut self, input: &TileInput) {
        [&mut self.solid].into_iter().chain(&mut self.facing).for_each(Voxels::clear);
        for triangle in input.triangles.iter().filter(|triangle| triangle.blocks == Blocks::Always) {
            let facings = triangle.facings();
            rasterise(triangle.corners, TOUCHING, |y, z, run| {
                *self.solid.row_mut(y, z) |= run;
                (0..6).filter(|way| facings >> way & 1 == 1).for_each(|way| *self.facing[way].row_mut(y, z) |= run);
            });
        }
        self.blocked.copy_from(&self.solid);
        self.draw_gates(input);
    }

    /// Real gates come before sheets, and keep the voxels that they share with them.
    fn draw_gates(&mut self, input: &TileInput) {
        let mut triangles: Vec<_> = input.triangles.iter().filter(|it| it.blocks > Blocks::Always).collect();
        triangles.sort_by_key(|triangle| triangle.blocks);
        self.gates.clear();
        let mut of_sheets = None::<Voxels>;
        for triangles in triangles.chunk_by(|a, b| a.blocks == b.blocks).take(MOST_GATES) {
            let (Blocks::Gate(number) | Blocks::Sheet(number)) = triangles[0].blocks else { continue };
            let mut rows = Vec::new();
            for triangle in triangles {
                rasterise(triangle.corners, TOUCHING, |y, z, run| {
                    rows.extend((self.own.row(y, z) == 0).then_some((y, z, 0)));
                    *self.own.row_mut(y, z) |= run;
                });
            }
            for (y, z, row) in &mut rows {
                let touched = std::mem::take(self.own.row_mut(*y, *z));
                *row = touched & !self.blocked.row(*y, *z);
                *self.blocked.row_mut(*y, *z) |= touched;
                if let Blocks::Sheet(_) = triangles[0].blocks {
                    // Where two sheets meet, the one that is open must not be a way through the other.
                    let of_sheets = of_sheets.get_or_insert_default().row_mut(*y, *z);
                    *self.solid.row_mut(*y, *z) |= touched & *of_sheets;
                    *of_sheets |= *row;
                }
            }
            self.gates.push((number, rows));
        }
    }

    /// For each cell, the share of the surfaces around it that show it their backs.
    pub fn back_shares(&self, labels: &Labels, cells: &Cells) -> Vec<f32> {
        let mut counts = vec![[0u32; 2]; cells.cells.len()];
        for (y, z) in Block::TILE.rows() {
            let empty = !self.blocked.row(y, z);
            for way in 0..6 {
                if beside(&self.solid, way, y, z) & empty == 0 {
                    continue;
                }
                let fronts = beside(&self.facing[way], way, y, z) & empty;
                let backs = beside(&self.facing[way ^ 1], way, y, z) & empty & !fronts;
                for (side, voxels) in [(0, fronts), (1, backs)] {
                    for (start, end) in runs(voxels) {
                        for same in labels.row(y, z)[start..end].chunk_by(|a, b| a == b) {
                            counts[usize::from(cells.cell_of[usize::from(same[0])])][side] += same.len() as u32;
                        }
                    }
                }
            }
        }
        counts.into_iter().map(|[fronts, backs]| backs as f32 / (fronts + backs).max(1) as f32).collect()
    }
}

/// The voxels that would look along `way` to see a row.
#[inline(always)]
fn beside(voxels: &Voxels, way: usize, y: usize, z: usize) -> Row {
    match way {
        0 => voxels.row(y, z) >> 1,
        1 => voxels.row(y, z) << 1,
        2 => voxels.row((y + 1).min(SIDE - 1), z),
        3 => voxels.row(y.saturating_sub(1), z),
        4 => voxels.row(y, (z + 1).min(SIDE - 1)),
        _ => voxels.row(y, z.saturating_sub(1)),
    }
}
