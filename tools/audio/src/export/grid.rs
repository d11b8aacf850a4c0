//! The id grid: the surface under each cell, for games that look it up and cast no ray.

use anyhow::{Result, ensure};
use bakehouse_geometry::rays::Hit;
use bakehouse_texture::{MAX_SIDE, Png, PngChannels};
use glam::Vec3Swizzles;
use rayon::prelude::*;
use serde::Serialize;

use crate::facets::Facing;
use crate::overhead::Overhead;
use crate::{Collision, Ground, Paint};

/// The keyword of the text chunk that places the grid in the world.
const KEYWORD: &str = "bakehouse-grid";

/// Where an id grid lies, and how it is stored.
#[derive(Clone, Debug, Serialize)]
pub struct IdGrid {
    version: u32,
    /// The world's X and Z of the first cell's outer corner.
    corner: [f64; 2],
    cell_m: f64,
    columns: usize,
    rows: usize,
    bits: u8,
    #[serde(skip)]
    view: Overhead,
}

impl IdGrid {
    /// Lays cells over the ground, unless there would be too many.
    pub fn new(ground: &Ground, paint: &Paint, cell_m: f64) -> Result<Self> {
        let view = Overhead::new(ground, cell_m);
        let [columns, rows] = view.size;
        ensure!(
            columns.max(rows) <= MAX_SIDE,
            "the id grid would have {columns}x{rows} cells, and the most is {MAX_SIDE} a side; raise --cell-size from {cell_m}"
        );
        let bits = if paint.surfaces.list.iter().all(|surface| surface.id < 256) { 8 } else { 16 };
        Ok(Self { version: 1, corner: (view.corner + ground.origin.xz()).into(), cell_m, columns, rows, bits, view })
    }

    /// A grey PNG of the highest surface's id in each cell, or 0 where there is no ground.
    pub fn png(&self, Collision { floor, paint, .. }: &Collision) -> Result<Vec<u8>> {
        let tracer = floor.tracer();
        let region = |hit: &Hit| floor.facets.list[hit.triangle as usize].region;
        let is_floor = |hit: &Hit| region(hit).facing == Facing::Up && Some(region(hit).surface) != paint.surfaces.hole;
        let id_under = |cell: usize| {
            let hit = self.view.look(tracer, [cell % self.columns, cell / self.columns], is_floor);
            hit.map_or(0, |hit| paint.surfaces.list[usize::from(region(&hit).surface)].id)
        };
        let ids = (0..self.columns * self.rows).into_par_iter().map(id_under);

        let header = serde_json::to_string(self)?;
        let png = Png { text: Some((KEYWORD, &header)), ..Png::new(self.columns, self.rows, PngChannels::Grey) };
        match self.bits {
            8 => png.encode_u8(&ids.map(|id| id as u8).collect::<Vec<_>>()),
            _ => png.encode_u16(&ids.collect::<Vec<_>>()),
        }
    }
}
