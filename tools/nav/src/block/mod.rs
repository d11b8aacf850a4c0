//! Bakes one square of a level, on all its storeys.
//!
//! 1. [`columns`] lists the triangles that touch each cell.
//! 2. [`floors`] finds the ground at each cell's middle, and links what is a step apart.
//! 3. [`barriers`] takes the exact places of walls and drops from the triangles, and [`erosion`] clears the pixels within
//!    the agent's radius of them.
//! 4. [`paint`] gives the pixels their areas and gates.
//! 5. [`patches`] cuts the ground into pieces that do not lie over themselves, [`outline`] traces each, [`simplify`]
//!    straightens that, and [`triangulate`] fills it, with vertices only where the [`heights`] need them.

mod barriers;
mod columns;
mod erosion;
mod floors;
mod heights;
mod outline;
mod paint;
mod patches;
mod plain;
mod simplify;
mod triangulate;

use anyhow::Result;
use glam::IVec2;

use self::columns::Columns;
use self::erosion::Discs;
use self::floors::Floors;
use crate::agent::Agent;
use crate::label::Label;
use crate::lattice::{CELLS_PER_BLOCK, Lattice, PIXELS_PER_CELL, UNITS_PER_CELL};
use crate::level::Level;
use crate::surface::Surface;

/// Ground reaches this many pixels past its triangles, so cracks of twice that are closed. Drops are kept that much
/// farther off, which gives the ground its own outline back.
const CRACK_PIXELS: f32 = 4.0;
const CRACK_CELLS: f32 = CRACK_PIXELS / PIXELS_PER_CELL as f32;
/// Beyond the agent's radius, a barrier's own cell and those that decide whether it is one.
const EXTRA_MARGIN_CELLS: i32 = 4;

/// What all blocks of one agent share.
pub struct BlockBaker<'a> {
    pub level: &'a Level,
    pub agent: &'a Agent,
    pub lattice: Lattice,
    /// Triangles this many cells outside a block can change it.
    pub margin_cells: i32,
    /// The cosine of the steepest slope.
    min_up: f64,
    discs: Discs,
}

impl<'a> BlockBaker<'a> {
    pub fn new(level: &'a Level, agent: &'a Agent, lattice: Lattice) -> Self {
        let radius_pixels = agent.radius_m / lattice.pixel_m();
        let margin_cells = ((radius_pixels + CRACK_PIXELS) / PIXELS_PER_CELL as f32).ceil() as i32 + EXTRA_MARGIN_CELLS;
        Self { level, agent, lattice, margin_cells, min_up: agent.min_up(), discs: Discs::new(radius_pixels) }
    }

    /// The ground of the block that has its lowest corner at `start`, in units. Its patches are not yet joined.
    pub fn bake(&self, start: IVec2, triangles: &[u32]) -> Result<Surface<Label>> {
        if let Some(plain) = self.bake_plain(start, CELLS_PER_BLOCK * UNITS_PER_CELL, triangles) {
            return Ok(plain);
        }
        let grid_start = start - self.margin_cells * UNITS_PER_CELL;
        let columns = Columns::new(self, grid_start, triangles);
        let mut floors = Floors::new(self, &columns);
        let gates = erosion::erode(self, &columns, &mut floors);
        let core = [self.margin_cells, self.margin_cells + CELLS_PER_BLOCK];
        let members = floors.free_nodes_within(core);
        let paint = paint::Paint::new(self, &columns, &floors, &members, gates)?;
        let heights = heights::smooth_steps(self, &floors, &members);

        let mut surface = Surface::default();
        patches::for_each_patch(&floors, members, self.agent.height_m, |patch| {
            let chains = outline::trace(patch, &floors, &paint);
            surface.append(triangulate::fill(patch, &chains, &floors, &heights, &paint.labels)?);
            Ok(())
        })?;
        surface.vertices.iter_mut().for_each(|vertex| vertex.point += grid_start);
        Ok(surface)
    }
}
