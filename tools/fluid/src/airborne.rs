//! Stage "airborne": without a splash layer, gives one jet or lip a band of the grid's columns to itself.
//!
//! A single sheet over both a jet and the pool under it hangs a curtain between them. With a band, the other columns
//! cover the bulk, and the cells between the two are left out.

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_geometry::rays::Ray;
use glam::Vec3;
use rayon::prelude::*;

use crate::drape::{Gaps, Sheet};
use crate::meshes::{self, SheetFrame};
use crate::projection::{Grid, Projection};
use crate::smoothing::smoothstep;
use crate::source::{Source, label_bodies};
use crate::surface::{Surface, TracedSurface};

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
/// Where the piece has no far side, the band's back goes to the bulk if that is within this many cells.
const MAX_BULK_DEPTH_CELLS: f32 = 8.0;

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

/// Makes the whole band from its front, which has half its rows. The other half comes back over the far side of the
/// piece, so that the band is closed and shows no back face from anywhere.
pub fn close_band(
    mut front: Sheet,
    piece: &TracedSurface,
    bulk: Option<&Sheet>,
    [bulk_projection, projection]: [&Projection; 2],
) -> Sheet {
    let bulk = bulk.map(|sheet| SheetFrame::draped(sheet, bulk_projection).traced);
    let cell_side = bulk_projection.cell_side;
    let grid = &projection.grid;
    if let Some(bulk) = &bulk {
        for (_, position) in front.positions.iter_mut().enumerate().filter(|(vertex, _)| grid.is_on_edge(*vertex)) {
            *position = tuck_under(*position, bulk, cell_side);
        }
    }

    let forward = -projection.basis().backward();
    let find_back = |vertex: usize| {
        let position = front.positions[vertex];
        let normal = front.normals[vertex];
        let ray = Ray::new(position - forward * cell_side * SEAL_DEPTH_CELLS, forward);
        let exit = piece
            .tracer
            .nearest_where(&ray, |hit| !hit.front)
            .map(|hit| piece.surface.point(hit.triangle, hit.barycentrics));
        // Where the piece grows out of the bulk, it has no far side.
        let in_bulk = || Some(ray.at(bulk.as_ref()?.tracer.nearest(&ray)?.distance + cell_side * SEAL_DEPTH_CELLS));
        match exit {
            _ if grid.is_on_edge(vertex) => (position, normal),
            // The front has come round to the far side here, and would flicker against a back that lay on it.
            _ if normal.dot(forward) > 0.0 => (position - normal * cell_side * SEAL_DEPTH_CELLS, normal),
            Some(exit) => (piece.surface.position_at(&exit), piece.surface.normal_at(&exit)),
            None => (
                in_bulk()
                    .filter(|inside| inside.distance(position) < cell_side * MAX_BULK_DEPTH_CELLS)
                    .unwrap_or(position),
                forward,
            ),
        }
    };
    let rows = bulk_projection.grid.rows;
    let place = |vertex: usize| {
        let first = vertex / rows * grid.rows;
        match vertex % rows {
            row if row < grid.rows => (front.positions[first + row], front.normals[first + row]),
            row => find_back(first + rows - 1 - row),
        }
    };
    let (positions, normals) = (0..grid.columns * rows).map(place).unzip();
    let gaps = Gaps {
        is_dry: vec![false; 2 * (grid.columns - 1) * (rows - 1)],
        is_pinched: front.gaps.is_pinched,
        ..Gaps::default()
    };
    Sheet { positions, normals, gaps }
}

/// Draws a point of the band's edge under the bulk if it is near, so that no slit shows between them.
fn tuck_under(position: Vec3, bulk: &TracedSurface, cell_side: f32) -> Vec3 {
    let [near, far] = SEAL_CELLS.map(|cells| cells * cell_side);
    let Some((point, distance)) = bulk.closest(position, far) else { return position };
    let under = bulk.surface.position_at(&point) - bulk.surface.normal_at(&point) * cell_side * SEAL_DEPTH_CELLS;
    position.lerp(under, smoothstep(far, near, distance))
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
