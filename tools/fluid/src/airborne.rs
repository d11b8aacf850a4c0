//! Stage "airborne": without a splash layer, gives one jet or lip a band of the grid's columns to itself.
//!
//! A single sheet over both a jet and the pool under it hangs a curtain between them. With a band, the other columns
//! cover the bulk, and the cells between the two are left out.

use anyhow::Result;
use bakehouse_command::Stages;
use glam::Vec3;

use crate::drape::{Gaps, Sheet};
use crate::meshes::{self, SheetFrame};
use crate::projection::{Grid, Projection};
use crate::smoothing::smoothstep;
use crate::source::{Source, label_bodies};
use crate::surface::Surface;

/// Every frame's piece is held in memory, in at most this many triangles.
const MAX_PIECE_TRIANGLES: usize = 2000;
/// Only the area that is more than this many of the bulk's cells clear of it counts, so that bumps do not.
const MIN_CLEARANCE_CELLS: f32 = 0.7;
/// A piece with less such area than this many cells is left out.
const MIN_PIECE_CELLS: f32 = 4.0;
/// The band's edge is joined to the bulk within the first of these many cells, and is free beyond the second.
const SEAL_CELLS: [f32; 2] = [0.7, 1.4];
/// How far under the bulk it then lies, in cells.
const SEAL_DEPTH_CELLS: f32 = 0.2;

/// The largest piece of the water that stands out from the bulk's sheet.
#[derive(Default)]
pub struct AirbornePiece {
    /// Empty if there is none.
    pub surface: Surface,
    /// Its area, and that of all the smaller pieces, in square metres.
    pub area: f32,
    pub other_area: f32,
}

impl AirbornePiece {
    pub fn find(water: &Surface, bulk: Option<&Sheet>, frame: usize, projection: &Projection, source: &Source) -> Self {
        let bulk = bulk.map(|sheet| SheetFrame::draped(sheet, projection));
        let mut splash = meshes::find_uncovered_water(water, bulk.as_ref(), frame, source);
        let (labels, count) = label_bodies(&splash.mesh.triangles, splash.normals.len());
        let mut areas = vec![0.0; count];
        let is_clear = |corner: u32| {
            let position = splash.mesh.positions[corner as usize];
            bulk.as_ref()
                .is_none_or(|bulk| bulk.traced.closest(position, projection.cell_side * MIN_CLEARANCE_CELLS).is_none())
        };
        for (index, triangle) in splash.mesh.triangles.iter().enumerate().filter(|(_, triangle)| is_clear(triangle[0]))
        {
            areas[labels[triangle[0] as usize] as usize] += splash.mesh.area_normal(index).length() * 0.5;
        }
        let min_area = projection.cell_side.powi(2) * MIN_PIECE_CELLS;
        let pieces = || (0..).zip(areas.iter().copied()).filter(|&(_, area)| area > min_area);
        let Some((largest, area)) = pieces().max_by(|a, b| a.1.total_cmp(&b.1)) else { return Self::default() };

        splash.mesh.triangles.retain(|triangle| labels[triangle[0] as usize] == largest);
        let other_area = pieces().map(|(_, area)| area).sum::<f32>() - area;
        Self { surface: meshes::simplify(splash, MAX_PIECE_TRIANGLES, 0.0, source.size), area, other_area }
    }
}

/// Reads every frame again, for its airborne piece.
pub fn find_pieces(
    bulk: &[Option<Sheet>],
    projection: &Projection,
    source: &Source,
    stages: &Stages,
) -> Result<Vec<Surface>> {
    let mut pieces = stages.each("airborne", bulk.len(), |frame| {
        Ok(AirbornePiece::find(&source.read_water(frame)?.surface, bulk[frame].as_ref(), frame, projection, source)
            .surface)
    })?;
    // Where another piece takes over, the band is empty for a frame, so that it is not dragged through the air.
    for frame in 1..pieces.len() {
        let [earlier, later] = [frame - 1, frame].map(|frame| pieces[frame].mesh.bounds());
        let gap = (earlier.min - later.max).max(later.min - earlier.max).max_element();
        if !earlier.is_empty() && gap > later.size().length() {
            pieces[frame - 1] = Surface::default();
        }
    }
    Ok(pieces)
}

/// Draws the band's edge under the bulk wherever it comes near, so that no slit shows between them.
pub fn seal(band: &mut Sheet, band_grid: &Grid, bulk: &Sheet, projection: &Projection) {
    let bulk = SheetFrame::draped(bulk, projection).traced;
    let [near, far] = SEAL_CELLS.map(|cells| cells * projection.cell_side);
    for (_, position) in band.positions.iter_mut().enumerate().filter(|(vertex, _)| band_grid.is_on_edge(*vertex)) {
        let Some((point, distance)) = bulk.closest(*position, far) else { continue };
        let under =
            bulk.surface.position_at(&point) - bulk.surface.normal_at(&point) * projection.cell_side * SEAL_DEPTH_CELLS;
        *position = position.lerp(under, smoothstep(far, near, distance));
    }
}

/// One frame's sheet for the whole grid. A band that has no water is collapsed to a point of the other.
pub fn join_bands(mut sheets: [Option<Sheet>; 2], projections: [&Projection; 2]) -> Option<Sheet> {
    let grids = projections.map(|projection| &projection.grid);
    if let [Some(bulk), Some(band)] = &mut sheets {
        seal(band, grids[1], bulk, projections[0]);
    }
    let point = sheets.iter().flatten().next()?.positions[0];
    let gaps = Gaps { empty_bands: [0, 1].map(|band| sheets[band].is_none()), ..Gaps::default() };
    let mut joined = Sheet { positions: Vec::new(), normals: Vec::new(), gaps };
    for (sheet, grid) in sheets.into_iter().zip(grids) {
        let Sheet { positions, normals, gaps } = sheet.unwrap_or_else(|| collapse(point, grid));
        let is_bulk = joined.positions.is_empty();
        let cut_triangles = if is_bulk { 0 } else { 2 * (grid.rows - 1) };
        joined.gaps.is_dry.extend(std::iter::repeat_n(true, cut_triangles).chain(gaps.is_dry));
        joined.gaps.is_pinched |= gaps.is_pinched;
        // No ground could hide the airborne band, so only the bulk's gaps are worth a warning.
        joined.gaps.exposed_triangles.extend(gaps.exposed_triangles.into_iter().filter(|_| is_bulk));
        joined.positions.extend(positions);
        joined.normals.extend(normals);
    }
    Some(joined)
}

fn collapse(point: Vec3, grid: &Grid) -> Sheet {
    let gaps = Gaps { is_dry: vec![true; grid.triangle_count()], is_pinched: true, ..Gaps::default() };
    Sheet { positions: vec![point; grid.vertex_count()], normals: vec![Vec3::Y; grid.vertex_count()], gaps }
}
