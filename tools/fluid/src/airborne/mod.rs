//! Stage "airborne": without a splash layer, gives one jet or lip a band of the grid's columns to itself.
//!
//! A single sheet over both a jet and the pool under it hangs a curtain between them. With a band, the other columns
//! cover the bulk, and the cells between the two are left out.

mod closing;
mod piece;

use glam::Vec3;
use rayon::prelude::*;

pub use self::closing::close_band;
pub use self::piece::{AirbornePiece, find_pieces};
use crate::drape::{Gaps, Sheet};
use crate::projection::{Grid, Projection};
use crate::surface::Surface;

/// Joins each frame's bulk and band into one sheet, and returns those with their grid. `projections` are the bulk's and
/// that of the band's front.
pub fn add_band(
    bulk: Vec<Option<Sheet>>,
    fronts: Vec<Option<Sheet>>,
    pieces: Vec<Surface>,
    projections: [&Projection; 2],
    whole_grid: Grid,
) -> (Grid, Vec<Option<Sheet>>) {
    let close = |((front, piece), bulk): ((Option<Sheet>, Surface), &Option<Sheet>)| {
        Some(close_band(front?, &piece.traced(), bulk.as_ref(), projections))
    };
    let bands: Vec<Option<Sheet>> = fronts.into_par_iter().zip(pieces).zip(&bulk).map(close).collect();
    let mut band_grid = Grid::in_one_patch(projections[1].grid.columns, whole_grid.rows);
    band_grid.choose_diagonals(bands.iter().flatten().map(|band| |vertex: usize| band.positions[vertex]));

    let grids = [&projections[0].grid, &band_grid];
    (whole_grid.with_bands(grids), bulk.into_iter().zip(bands).map(|sheets| join_bands(sheets.into(), grids)).collect())
}

/// One frame's sheet for the whole grid. A band that has no water is collapsed to a point of the other.
fn join_bands(sheets: [Option<Sheet>; 2], grids: [&Grid; 2]) -> Option<Sheet> {
    let point = sheets.iter().flatten().next()?.positions[0];
    let gaps = Gaps { empty_bands: [0, 1].map(|band| sheets[band].is_none()), ..Gaps::default() };
    let mut joined = Sheet { positions: Vec::new(), normals: Vec::new(), gaps };
    for (sheet, grid) in sheets.into_iter().zip(grids) {
        let Sheet { positions, normals, gaps } = sheet.unwrap_or_else(|| collapse(point, grid));
        let is_bulk = joined.positions.is_empty();
        let cut_triangles = if is_bulk { 0 } else { 2 * (grid.rows - 1) };
        joined.gaps.is_dry.extend(std::iter::repeat_n(true, cut_triangles).chain(gaps.is_dry));
        joined.gaps.is_pinched |= gaps.is_pinched;
        joined.gaps.exposed_triangles.extend(gaps.exposed_triangles);
        joined.positions.extend(positions);
        joined.normals.extend(normals);
    }
    Some(joined)
}

fn collapse(point: Vec3, grid: &Grid) -> Sheet {
    let gaps = Gaps { is_dry: vec![true; grid.triangle_count()], is_pinched: true, ..Gaps::default() };
    Sheet { positions: vec![point; grid.vertex_count()], normals: vec![Vec3::Y; grid.vertex_count()], gaps }
}
