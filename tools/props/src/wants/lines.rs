//! Props along a run. The spacing is measured where they stand, so it holds round a bend, and it stretches so that a run
//! starts and ends on its pattern's first prop.

use std::sync::Arc;

use anyhow::Result;
use bakehouse_city::plane::{self, Rect};
use bakehouse_city::{Line, make_unique};
use rayon::prelude::*;

use super::{IsTaken, Spots, Want, check_count, id_at, random_variant};
use crate::legality::{self, Chooser, Spot, Support};
use crate::rules::{Rule, Surface, Variant};
use crate::site::{Run, Site};

/// From the edge to the prop's outline, unless the rule has an `offset`.
const CURB_GAP_M: f64 = 0.25;
const WALL_GAP_M: f64 = 0.12;
/// A prop that does not fit is tried so much further in, for a bend or a sill, and so much less, for a narrow sidewalk.
const GAP_CHANGES_M: [f64; 4] = [0.0, 0.15, -0.2, 0.35];
const MIN_GAP_M: f64 = 0.03;
const MAX_GAP_M: f64 = 0.95;
/// It slides along its run by so many steps each way, up to a share of the spacing.
const SLIDE_STEPS: usize = 8;
const MAX_SLIDE_SHARE: f64 = 0.3;
const MAX_SLIDE_M: f64 = 4.0;
pub const ATTEMPTS: usize = (2 * SLIDE_STEPS + 1) * GAP_CHANGES_M.len();
/// From its side to the middle of a prop in another row.
const ELBOW_ROOM_M: f64 = 1.2;
/// A run starts at the first legal place within this of its end, as it must beyond a crossing.
const MAX_TRIM_M: f64 = 12.0;
const TRIM_STEP_M: f64 = 0.5;

/// The line on which a rule's first model stands.
struct Track<'a> {
    run: &'a Run<'a>,
    line: Line,
    left_m: f64,
    slide_m: f64,
}

pub struct Station<'a> {
    track: Arc<Track<'a>>,
    along_m: f64,
}

/// How far to the left of its run a prop's origin is.
fn left_m(rule: &Rule, variant: &Variant, change_m: f64) -> f64 {
    let gap_m = |usual_m: f64| {
        let wanted_m = rule.offset_m.unwrap_or(usual_m);
        (wanted_m + change_m).clamp(MIN_GAP_M, wanted_m.max(MAX_GAP_M))
    };
    // A tree stands back from the curb, so that a lorry clears its crown.
    let overhang_m = variant.extent().min.y - Rect::around(variant.reach.iter().copied()).min.y;
    match rule.on {
        Surface::Road => rule.offset_m.unwrap_or(0.0),
        Surface::Curb => gap_m(overhang_m.clamp(CURB_GAP_M, MAX_GAP_M)) - variant.extent().min.y,
        _ => gap_m(WALL_GAP_M) + variant.extent().max.y,
    }
}

impl Track<'_> {
    fn spot(&self, rule: &Rule, variant: &Variant, along_m: f64, change_m: f64) -> Spot {
        // A prop lies along the chord under it, which on a straight run is the run itself.
        let half_m = (variant.extent().size().x / 2.0).max(0.05);
        let along = (self.line.beside(along_m + half_m, 0.0) - self.line.beside(along_m - half_m, 0.0))
            .normalize_or(self.line.tangent(along_m));
        let facing = match rule.on {
            Surface::Curb => -along.perp(),
            Surface::Road => along,
            _ => along.perp(),
        };
        let at = self.line.beside(along_m, 0.0) + along.perp() * (left_m(rule, variant, change_m) - self.left_m);
        Spot { at, facing, support: Support::Ground(self.run.owner.level) }
    }

    /// Every rule wants the ends of a run, where a lamp, a hydrant and a bollard would otherwise stand in a heap.
    fn away_from_others(&self, rule: &Rule, along_m: f64, [first_m, last_m]: [f64; 2], is_taken: IsTaken) -> f64 {
        let within_m = rule.variants[0].extent().size().x / 2.0 + ELBOW_ROOM_M;
        let mut stations = (0..=2 * SLIDE_STEPS).map(|step| along_m + self.slid_m(step));
        let is_free =
            |own_m: &f64| (first_m..=last_m).contains(own_m) && !is_taken(self.line.beside(*own_m, 0.0), within_m);
        stations.find(is_free).unwrap_or(along_m)
    }

    /// No way at first, and then further, each way in turn.
    fn slid_m(&self, step: usize) -> f64 {
        step.div_ceil(2) as f64 * if step.is_multiple_of(2) { -1.0 } else { 1.0 } * self.slide_m / SLIDE_STEPS as f64
    }

    /// The stations of its first and last prop.
    fn span(&self, site: &Site, rule: &Rule) -> [f64; 2] {
        let variant = &rule.variants[0];
        let length_m = self.line.length();
        let margin_m = (variant.extent().size().x / 2.0 + TRIM_STEP_M).min(length_m / 2.0);
        let is_legal = |along_m| {
            legality::check(site, rule, variant, self.spot(rule, variant, along_m, 0.0), Chooser::Rule).is_ok()
        };
        let trims_m = || plane::steps(margin_m, (margin_m + MAX_TRIM_M).min(length_m / 2.0), TRIM_STEP_M);
        let first_m = trims_m().find(|&trim_m| is_legal(trim_m)).unwrap_or(margin_m);
        [first_m, length_m - trims_m().find(|&trim_m| is_legal(length_m - trim_m)).unwrap_or(margin_m)]
    }
}

impl Station<'_> {
    pub fn spot(&self, rule: &Rule, variant: &Variant, attempt: usize) -> Spot {
        let slide_m = self.track.slid_m(attempt / GAP_CHANGES_M.len());
        let along_m = (self.along_m + slide_m).clamp(0.0, self.track.line.length());
        self.track.spot(rule, variant, along_m, GAP_CHANGES_M[attempt % GAP_CHANGES_M.len()])
    }
}

/// The gaps along a length: whole patterns, stretched least. A length too short for one has the first prop alone.
fn gap_count(length_m: f64, spacing_m: f64, period: usize) -> (usize, usize) {
    let patterns = length_m / spacing_m / period as f64;
    let fewer = patterns.floor();
    match if patterns * patterns > fewer * (fewer + 1.0) && patterns >= 0.6 { fewer + 1.0 } else { fewer } as usize {
        0 => (usize::from(length_m >= spacing_m * 0.6), 1),
        patterns => (patterns * period, period),
    }
}

fn along<'a>(site: &Site, rule: &Rule, run: &'a Run<'a>, spacing_m: f64, is_taken: IsTaken) -> Vec<Want<'a>> {
    let left_m = left_m(rule, &rule.variants[0], 0.0);
    let Some(line) = Line::flat(run.line.parallel(0.0, run.line.length(), left_m)) else { return Vec::new() };
    let track = Arc::new(Track { run, line, left_m, slide_m: (spacing_m * MAX_SLIDE_SHARE).min(MAX_SLIDE_M) });
    let period = if rule.is_pattern { rule.variants.len() } else { 1 };
    let length_m = track.line.length();
    let (stations, period): (Vec<f64>, usize) = if run.is_link {
        let (count, period) = gap_count(length_m, spacing_m, period);
        let count = if length_m < spacing_m { 0 } else { count };
        ((0..count).map(|number| (number as f64 + 0.5) * length_m / count as f64).collect(), period)
    } else {
        let [first_m, last_m] = track.span(site, rule);
        match gap_count(last_m - first_m, spacing_m, period) {
            (0, _) if length_m < rule.variants[0].extent().size().x + 2.0 * TRIM_STEP_M => (Vec::new(), 1),
            (0, _) => (vec![first_m.midpoint(last_m)], 1),
            (gaps, period) => {
                ((0..=gaps).map(|number| first_m + (last_m - first_m) * number as f64 / gaps as f64).collect(), period)
            }
        }
    };
    let span_m = if let [first_m, .., last_m] = stations[..] { [first_m, last_m] } else { [0.0, length_m] };
    // A junction's id lists its streets, and would make a longer name than Blender keeps.
    let owner = if run.is_link { "corner" } else { &run.id };
    let want = |(number, along_m): (usize, f64)| {
        let id = id_at(rule, owner, track.line.beside(along_m, 0.0), spacing_m / 4.0);
        let along_m = track.away_from_others(rule, along_m, span_m, is_taken);
        let variant = if rule.is_pattern { number % period } else { random_variant(site, rule, &id) };
        let at = track.line.beside(along_m, 0.0);
        Want { id, owner: run.owner, at, variant, spots: Spots::Along(Station { track: track.clone(), along_m }) }
    };
    stations.into_iter().enumerate().map(want).collect()
}

pub fn wants<'a>(site: &'a Site<'a>, rule: &Rule, spacing_m: f64, is_taken: IsTaken) -> Result<Vec<Want<'a>>> {
    // A bus stop or a hydrant does not belong on the curve of a corner.
    let is_single = rule.count.is_some();
    let runs: Vec<&Run> = site.runs.iter().filter(|run| run.on == rule.on && !(is_single && run.is_link)).collect();
    check_count(rule, runs.iter().map(|run| run.line.length()).sum::<f64>() / spacing_m)?;
    let mut wants: Vec<Want> =
        runs.into_par_iter().flat_map_iter(|run| along(site, rule, run, spacing_m, is_taken)).collect();
    make_unique(wants.iter_mut().map(|want| &mut want.id));
    Ok(wants)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_run_has_whole_patterns_or_the_first_prop_alone() {
        let counts = [(100.0, 1), (29.0, 1), (27.0, 1), (100.0, 3), (30.0, 3), (5.0, 3)]
            .map(|(length_m, period)| super::gap_count(length_m, 20.0, period));
        assert_eq!(counts, [(5, 1), (2, 1), (1, 1), (6, 3), (1, 1), (0, 1)]);
    }
}
