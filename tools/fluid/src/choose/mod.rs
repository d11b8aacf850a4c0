//! Stage "choose": picks heading, tilt and elongation, by baking the sampled frames and measuring them from the camera.

mod candidates;
mod heading;
mod search;
mod trial;

use anyhow::Result;
use bakehouse_geometry::Mesh;
use rayon::prelude::*;

use self::candidates::Candidates;
use self::trial::{TrialFrame, sum_in_order};
use crate::airborne::{self, AirbornePiece};
use crate::drape::Sheet;
use crate::projection::{Coverage, Grid, Projection};
use crate::settings::Settings;
use crate::source::Source;
use crate::surface::{Surface, TracedSurface};
use crate::survey::SampleFrame;

/// An airborne band is tried only if one sheet's mean cost in a frame is above this, which is about 2% of wrong pixels.
const MIN_COST_FOR_BAND: f32 = 0.04;
/// It is used only if it brings the cost below this fraction, since its join with the bulk has a crease.
const MAX_BAND_COST_RATIO: f32 = 0.85;
/// It covers one piece, so in no sampled frame may the others together have more than this fraction of that one's area.
const MAX_OTHER_PIECES: f32 = 0.35;
/// The shape of a grid that has a band.
const BANDED_COLUMNS_OVER_ROWS: f32 = 1.5;

/// How the grid is laid on the water.
pub struct Choice {
    /// Of the whole grid, or else of the bulk's band.
    pub projection: Projection,
    /// That of the airborne band's front, and the grid that the two bands make up.
    pub airborne: Option<(Projection, Grid)>,
}

/// The sampled frames, and what is tried on them.
struct Chooser<'a> {
    frames: Vec<TrialFrame>,
    headings: Vec<f32>,
    settings: &'a Settings,
    source: &'a Source<'a>,
}

/// Searches over whichever of heading, tilt and elongation the settings leave open.
pub fn choose_projection(samples: Vec<SampleFrame>, settings: &Settings, source: &Source) -> Result<Choice> {
    let headings = heading::list_candidates(&samples, settings.heading, source);
    let frames = samples.into_par_iter().map(|sample| TrialFrame::new(sample, settings, source)).collect();
    let chooser = Chooser { frames, headings, settings, source };
    let search = |coverage: Coverage| chooser.search_sheet(chooser.list_candidates(coverage, chooser.waters()));
    let (projection, cost) = search(settings.coverage())?;
    if projection.coverage == Coverage::Bulk && !chooser.finds_water(&projection) {
        // Water that has no bulk, such as a waterfall on its own, is covered as the rays meet it.
        return Ok(Choice { projection: search(Coverage::Envelope)?.0, airborne: None });
    }

    // Shared joints would tie the two bands together.
    let may_have_band = settings.coverage() == Coverage::Envelope && !settings.shares_joints();
    let banded =
        (may_have_band && cost > MIN_COST_FOR_BAND * chooser.frames.len() as f32).then(|| chooser.search_bands());
    let better = banded.flatten().filter(|(_, banded_cost)| *banded_cost < cost * MAX_BAND_COST_RATIO);
    Ok(better.map_or(Choice { projection, airborne: None }, |(choice, _)| choice))
}

impl Chooser<'_> {
    /// The best projection of the whole grid, and its cost.
    fn search_sheet(&self, candidates: Candidates) -> Result<(Projection, f32)> {
        self.search(&candidates, |index, projection| {
            let frame = &self.frames[index];
            to_surface(frame.drape(&frame.water, projection, self.source).as_ref(), &projection.grid)
        })
    }

    /// The best two bands, and their cost. `None` if the water that stands out from the bulk is not one piece.
    fn search_bands(&self) -> Option<(Choice, f32)> {
        let (whole, _) = self.search_sheet(self.list_bulk_candidates()?).ok()?;
        let [bulk_grid, front_grid] = whole.grid.split_into_bands()?;
        let band_grid = Grid::in_one_patch(front_grid.columns, bulk_grid.rows);
        let whole_grid = whole.grid;
        let bulk = Projection { grid: bulk_grid, ..whole };

        let divide = |frame: &TrialFrame| {
            let sheet = frame.drape(&frame.water, &bulk, self.source);
            let piece = AirbornePiece::find(&frame.water.surface, sheet.as_ref(), frame.index, &bulk, self.source);
            let is_alone = piece.other_area <= piece.area * MAX_OTHER_PIECES;
            is_alone.then(|| (sheet, piece.surface.traced()))
        };
        let divided: Vec<(Option<Sheet>, TracedSurface)> = self.frames.par_iter().map(divide).collect::<Option<_>>()?;
        let pieces = divided.iter().map(|(_, piece)| &piece.surface.mesh).filter(|mesh| !mesh.triangles.is_empty());
        let pieces = Some(pieces.collect::<Vec<_>>()).filter(|pieces| !pieces.is_empty())?;

        let candidates = self.list_candidates(Coverage::Airborne, pieces).with_grid(front_grid);
        let bake = |index: usize, projection: &Projection| {
            let (bulk_sheet, piece) = &divided[index];
            let front = self.frames[index].drape(piece, projection, self.source);
            let band = front.map(|front| airborne::close_band(front, piece, bulk_sheet.as_ref(), [&bulk, projection]));
            let mut surface = to_surface(band.as_ref(), &band_grid);
            surface.append(&to_surface(bulk_sheet.as_ref(), &bulk.grid));
            surface
        };
        let (airborne, cost) = self.search(&candidates, bake).ok()?;
        Some((Choice { projection: bulk, airborne: Some((airborne, whole_grid)) }, cost))
    }

    fn finds_water(&self, projection: &Projection) -> bool {
        self.frames.iter().any(|frame| frame.drape(&frame.water, projection, self.source).is_some())
    }

    fn waters(&self) -> Vec<&Mesh> {
        self.frames.iter().map(|frame| &frame.water.surface.mesh).collect()
    }

    /// Those for the bulk beside a band, which has the same rows and so needs a grid of a moderate shape.
    fn list_bulk_candidates(&self) -> Option<Candidates<'_>> {
        let settings = self.settings;
        let candidates = self.list_candidates(Coverage::Bulk, self.waters());
        if settings.elongation.is_some() {
            return Some(candidates);
        }
        Some(candidates.with_grid(
            Grid::fit(settings.patch_count(), settings.vertices_per_patch(), BANDED_COLUMNS_OVER_ROWS).ok()?,
        ))
    }

    fn list_candidates<'a>(&'a self, coverage: Coverage, waters: Vec<&'a Mesh>) -> Candidates<'a> {
        Candidates::new(coverage, waters, &self.headings, self.settings, self.source)
    }

    /// `bake` gives what a projection makes of one of the sampled frames.
    fn search(
        &self,
        candidates: &Candidates,
        bake: impl Fn(usize, &Projection) -> Surface + Sync,
    ) -> Result<(Projection, f32)> {
        let (best, cost) = search::find_minimum(candidates.first_trial(self.source), candidates.counts(), |trial| {
            let Ok(projection) = candidates.build_projection(trial) else { return f32::INFINITY };
            sum_in_order(
                self.frames
                    .par_iter()
                    .enumerate()
                    .map(|(index, frame)| frame.measure_cost(&bake(index, &projection), projection.coverage)),
            )
        });
        Ok((candidates.build_projection(best)?, cost))
    }
}

fn to_surface(sheet: Option<&Sheet>, grid: &Grid) -> Surface {
    sheet.map(|sheet| sheet.to_surface(grid)).unwrap_or_default()
}
