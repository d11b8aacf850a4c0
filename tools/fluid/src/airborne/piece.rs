//! Finds the jet or lip that gets the band.

use anyhow::Result;
use bakehouse_command::Stages;

use crate::drape::Sheet;
use crate::meshes::{self, SheetFrame};
use crate::projection::Projection;
use crate::source::{Source, label_bodies};
use crate::surface::Surface;

/// Every frame's piece is held in memory, in at most this many triangles.
const MAX_PIECE_TRIANGLES: usize = 2000;
/// Only the area that is more than this many of the bulk's cells clear of it counts, so that bumps do not.
const MIN_CLEARANCE_CELLS: f32 = 0.7;
/// A piece with less such area than this many cells is left out.
const MIN_PIECE_CELLS: f32 = 4.0;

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
        let water = source.read_water(frame)?.main_bodies();
        Ok(AirbornePiece::find(&water, bulk[frame].as_ref(), frame, projection, source).surface)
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
