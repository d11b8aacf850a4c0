//! The id grid: the surface under each cell, for games that look it up and cast no ray.

use anyhow::{Result, ensure};
use bakehouse_command::values;
use bakehouse_geometry::rays::Hit;
use bakehouse_paint::Paint;
use bakehouse_texture::{MAX_SIDE, Png, PngChannels};
use clap::Args;
use glam::Vec3Swizzles;
use rayon::prelude::*;
use serde::Serialize;

use crate::Collision;
use crate::ground::Ground;
use crate::mesh::Facing;
use crate::plan_grid::PlanGrid;
use crate::settings::Settings;

/// The keyword of the text chunk that places the grid in the world.
const TEXT_KEYWORD: &str = "bakehouse-grid";
/// Rises only when a field is removed or changes its meaning.
const FORMAT_VERSION: u32 = 1;
/// The default side of a cell, in tolerances. Along either axis, a point is then within one tolerance of the place at
/// which its cell was sampled.
const DEFAULT_CELL_TOLERANCES: f64 = 2.0;

/// How fine the id grid is.
#[derive(Args, Clone, Copy, Debug)]
pub struct GridSettings {
    /// The side of that grid's cells, 0.001 to 100000 [default: twice the border tolerance]
    #[arg(long, value_name = "METRES", value_parser = values::between(0.001, 1e5))]
    pub cell_size: Option<f64>,
}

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
    cells: PlanGrid,
}

impl IdGrid {
    /// Lays cells over the ground, unless there would be too many. It needs no bake, so it can refuse before one.
    pub fn new(ground: &Ground, paint: &Paint, grid_settings: &GridSettings, settings: &Settings) -> Result<Self> {
        let cell_m = grid_settings.cell_size.unwrap_or(DEFAULT_CELL_TOLERANCES * settings.tolerances().border_m);
        let cells = PlanGrid::new(ground, cell_m);
        let [columns, rows] = cells.size;
        ensure!(
            columns.max(rows) <= MAX_SIDE,
            "the id grid would have {columns}x{rows} cells, and the most is {MAX_SIDE} a side; raise --cell-size from \
             {cell_m}"
        );

        let fits_bytes = paint.surfaces.list.iter().all(|surface| u8::try_from(surface.id).is_ok());
        let bits = if fits_bytes { 8 } else { 16 };
        let corner = (cells.corner + ground.origin.xz()).into();
        Ok(Self { version: FORMAT_VERSION, corner, cell_m, columns, rows, bits, cells })
    }

    /// A grey PNG of the highest surface's id in each cell, or 0 where there is no ground.
    pub fn png(&self, Collision { mesh, paint, .. }: &Collision) -> Result<Vec<u8>> {
        let tracer = mesh.tracer();
        let is_walkable = |hit: &Hit| {
            let tag = mesh.hit_triangle(hit).tag;
            tag.facing == Facing::Up && Some(tag.surface) != paint.surfaces.hole
        };
        let id_under = |cell: usize| {
            let hit = self.cells.cast_down(tracer, [cell % self.columns, cell / self.columns], is_walkable);
            hit.map_or(0, |hit| paint.surfaces.get(mesh.hit_triangle(&hit).tag.surface).id)
        };
        let ids = (0..self.columns * self.rows).into_par_iter().map(id_under);

        let header = serde_json::to_string(self)?;
        let png = Png { text: Some((TEXT_KEYWORD, &header)), ..Png::new(self.columns, self.rows, PngChannels::Grey) };
        match self.bits {
            8 => png.encode_u8(&ids.map(|id| id as u8).collect::<Vec<_>>()),
            _ => png.encode_u16(&ids.collect::<Vec<_>>()),
        }
    }
}
