//! Chooses heading, tilt and elongation by baking the surveyed frames and measuring them from the camera.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_geometry::{Bounds, Mesh};
use glam::Vec2;
use rayon::prelude::*;

use crate::aim::{self, Aim};
use crate::attention::Watchers;
use crate::grid::Grid;
use crate::measure::Sight;
use crate::settings::Settings;
use crate::source::Source;
use crate::survey::Sample;
use crate::{drape, layout, plan};

const TILTS_DEGREES: [f32; 9] = [0.0, 15.0, 30.0, 40.0, 50.0, 60.0, 67.0, 74.0, 80.0];
const ELONGATIONS: [f32; 11] = [0.2, 0.3, 0.45, 0.67, 1.0, 1.5, 2.2, 3.3, 5.0, 7.5, 11.0];
const SQUARE_CELLS: usize = 4;
/// Pixels in a trial picture, for each vertex of the grid.
const PIXELS_A_VERTEX: usize = 10;

/// How the grid is laid on the water.
pub struct Choice {
    /// For each frame, in radians.
    pub headings: Vec<f32>,
    pub tilt_degrees: f32,
    pub elongation: f32,
    pub grid: Grid,
}

impl Choice {
    /// Leaves out so many frames, and gives the last the heading of the first.
    pub fn start_loop(&mut self, overlap: usize) {
        self.headings.drain(..overlap);
        self.headings.pop();
        self.headings.push(self.headings[0]);
    }

    pub fn aim(&self, frame: usize) -> Aim {
        Aim::new(self.headings[frame], self.tilt_degrees.to_radians())
    }
}

/// What may be tried. A trial is a place in each list.
struct Options<'a> {
    headings: Vec<Vec<f32>>,
    /// For each heading: the water's width and length, summed over the samples.
    ground_sizes: Vec<Vec2>,
    tilts: Vec<f32>,
    elongations: Vec<f32>,
    settings: &'a Settings,
}

pub fn choose(samples: &[Sample], settings: &Settings, source: &Source) -> Result<Choice> {
    let cameras: Vec<_> = samples.iter().filter_map(|sample| source.camera(sample.index)).collect();
    let default_tilts = if cameras.is_empty() { &TILTS_DEGREES[..1] } else { &TILTS_DEGREES[..] };
    let headings = headings(samples, settings, source);
    let options = Options {
        ground_sizes: headings.iter().map(|headings| ground_size(samples, headings)).collect(),
        headings,
        tilts: settings.tilt.map_or(default_tilts.to_vec(), |tilt| vec![tilt]),
        elongations: settings.elongation.map_or(ELONGATIONS.to_vec(), |elongation| vec![elongation]),
        settings,
    };
    // Rays a little steeper than the camera's own are usually best.
    let camera_tilts = cameras.iter().map(|camera| libm::acosf((-camera.forward.y).clamp(-1.0, 1.0)).to_degrees());
    let likely_tilt = camera_tilts.sum::<f32>() / cameras.len().max(1) as f32 - 12.0;
    let start = [
        0,
        options.tilts.partition_point(|&tilt| tilt <= likely_tilt).saturating_sub(1),
        (SQUARE_CELLS + usize::from(!cameras.is_empty())).min(options.elongations.len() - 1),
    ];
    let counts = [options.headings.len(), options.tilts.len(), options.elongations.len()];
    if counts == [1; 3] {
        return options.choice(start);
    }
    let pixels = (settings.patches() * (settings.vertices_each() + 1) * PIXELS_A_VERTEX).clamp(128 * 72, 640 * 360);
    let sights: Vec<_> = samples.par_iter().map(|sample| sights(sample, pixels, source)).collect();
    let best = descend(start, counts, |trial| {
        let Ok(choice) = options.choice(trial) else { return f32::INFINITY };
        let scores = samples.par_iter().zip(&sights).map(|(sample, sights)| score(&choice, sample, sights, source));
        scores.collect::<Vec<f32>>().iter().sum()
    });
    options.choice(best)
}

impl Options<'_> {
    fn choice(&self, [heading, tilt, elongation]: [usize; 3]) -> Result<Choice> {
        let (headings, elongation) = (self.headings[heading].clone(), self.elongations[elongation]);
        let size = self.ground_sizes[heading];
        let columns_over_rows = elongation * size.x.max(size.y * 1e-3) / size.y.max(size.x * 1e-3);
        let grid = Grid::fit(self.settings.patches(), self.settings.vertices_each(), columns_over_rows)?;
        Ok(Choice { headings, tilt_degrees: self.tilts[tilt], elongation, grid })
    }
}

fn ground_size(samples: &[Sample], headings: &[f32]) -> Vec2 {
    let size = |sample: &Sample| {
        let aim = Aim::new(headings[sample.index], 0.0);
        let positions = sample.bodies.iter().flat_map(|body| &body.mesh.positions);
        let size = Bounds::around(positions.map(|&position| aim.aimed(position))).size();
        // A waterfall is long though it covers little ground.
        Vec2::new(size.x, size.y.max(size.z))
    };
    samples.iter().map(size).sum()
}

/// Along the water's straight sides, and, where that differs, facing the camera.
fn headings(samples: &[Sample], settings: &Settings, source: &Source) -> Vec<Vec<f32>> {
    if let Some(heading) = settings.heading {
        return vec![vec![heading.to_radians(); source.frames().len()]];
    }
    let cameras = aim::camera_headings(source);
    let facing = samples.iter().filter_map(|sample| cameras.get(sample.index)).sum::<f32>() / samples.len() as f32;
    let walls = aim::wall_heading(samples, facing);
    let differs = !cameras.is_empty() && (walls - facing).abs() > 2f32.to_radians();
    [walls, facing][..1 + usize::from(differs)].iter().map(|&heading| aim::follow(heading, &cameras, source)).collect()
}

/// The views that a trial is measured in, and how much each counts.
fn sights(sample: &Sample, pixels: usize, source: &Source) -> Vec<(Sight, f32)> {
    let water = plan::bounds(&sample.bodies);
    let sight = |camera, pixels| Sight::new(camera, water, &sample.surface, pixels, source);
    let Some(camera) = source.camera(sample.index) else { return vec![(sight(None, pixels), 1.0)] };
    let cameras = Watchers::around(camera, water, source).cameras.into_par_iter().zip(Watchers::SHARES);
    cameras
        .map(|(camera, share)| (sight(Some(camera), (pixels as f32 * share / Watchers::SHARES[0]) as usize), share))
        .collect()
}

/// Lower is better. Being a thousandth of the distance out in depth counts as much as a hundredth of the silhouette.
fn score(choice: &Choice, sample: &Sample, sights: &[(Sight, f32)], source: &Source) -> f32 {
    let aim = choice.aim(sample.index);
    let plan = plan::frame(sample.index, &sample.bodies, &aim, &choice.grid, source);
    let layouts = layout::arrange(vec![plan], &source.frames()[sample.index..], choice.grid.columns);
    let baked = drape::frame(&layouts[0].bands, &sample.bodies, &aim, source);
    let baked = baked.map(|positions| Mesh { positions, triangles: choice.grid.triangles() }).unwrap_or_default();
    let weighted = |(sight, share): &(Sight, f32)| {
        let difference = sight.compare(&sight.draw(&baked));
        (1.0 - difference.overlap() + 10.0 * difference.relative_depth_error) * share
    };
    // Few samples do not share out evenly among threads, and these smaller steps fill the gaps.
    sights.par_iter().map(weighted).collect::<Vec<f32>>().iter().sum()
}

/// Steps along one axis after another for as long as the score falls. No trial is scored twice.
fn descend(start: [usize; 3], counts: [usize; 3], score: impl Fn([usize; 3]) -> f32) -> [usize; 3] {
    let mut scores = BTreeMap::new();
    let mut score = |trial| *scores.entry(trial).or_insert_with(|| score(trial));
    let mut best = start;
    loop {
        let before = best;
        for (axis, step) in (0..3).flat_map(|axis| [(axis, 1), (axis, -1)]) {
            while let Some(place) = best[axis].checked_add_signed(step).filter(|&place| place < counts[axis]) {
                let mut trial = best;
                trial[axis] = place;
                // A gain within the noise of a few frames is no reason to move.
                let is_better = score(trial) < score(best) * 0.99;
                if !is_better {
                    break;
                }
                best = trial;
            }
        }
        if best == before {
            return best;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_finds_the_bottom_of_a_bowl() {
        let bowl = |[a, b, c]: [usize; 3]| 1.0 + (a.abs_diff(1) + b.abs_diff(7) + c.abs_diff(0)) as f32;
        assert_eq!(descend([0, 2, 5], [2, 9, 11], bowl), [1, 7, 0]);
    }

    #[test]
    fn the_search_stays_where_scores_are_not_numbers() {
        assert_eq!(descend([1, 2, 5], [2, 9, 11], |_| f32::NAN), [1, 2, 5]);
    }
}
