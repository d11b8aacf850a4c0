//! Cuts a relief into pieces that a rectangle of the grid can cover without a visible sheet over dry ground.

use bakehouse_geometry::rays::Ray;
use glam::Vec3;

use crate::aim::Aim;
use crate::relief::Relief;
use crate::source::Source;

/// How far dry vertices lie below the ground, over the flood's size.
const BURIAL_SHARE: f32 = 0.002;

/// The samples of one slice from `first` to `last`, both wet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub first: usize,
    pub last: usize,
}

/// One run in each of some neighbouring slices.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub first_slice: usize,
    pub runs: Vec<Run>,
}

/// A run goes on over a gap of at most `small_gap` samples, and over one where the set's ground can hide it.
pub fn find(relief: &Relief, small_gap: usize, aim: &Aim, source: &Source) -> Vec<Piece> {
    let runs = |slice: usize| {
        let mut runs: Vec<Run> = Vec::new();
        let has_ground = |from: usize, to: usize| {
            let shores = relief.point(slice, from).zip(relief.point(slice, to));
            shores.is_some_and(|(near, far)| buried(near.midpoint(far), near.distance(far), aim, source).is_some())
        };
        for sample in (0..relief.map.columns).filter(|&sample| relief.map.row(slice)[sample].is_finite()) {
            match runs.last_mut() {
                Some(run) if sample - run.last <= small_gap + 1 || has_ground(run.last, sample) => run.last = sample,
                _ => runs.push(Run { first: sample, last: sample }),
            }
        }
        runs
    };
    chain((0..relief.map.rows()).map(runs))
}

/// Where to hide a vertex that would hang at `point`, over a dry gap: just under the ground on the same ray. Both
/// points are in aimed coordinates.
pub fn buried(point: Vec3, gap_length: f32, aim: &Aim, source: &Source) -> Option<Vec3> {
    let burial = source.size * BURIAL_SHARE;
    // Simulations reach a little into the ground, so the shores may lie below it.
    let start = point + Vec3::Z * burial * 5.0;
    let ray = Ray { far: gap_length + burial * 25.0, ..Ray::new(aim.placed(start), -aim.height) };
    source.set_tracer.nearest(&ray).map(|hit| start - Vec3::Z * (hit.distance + burial))
}

/// Each piece goes on through the run that it overlaps most; a run that none takes starts a piece.
fn chain(slices: impl Iterator<Item = Vec<Run>>) -> Vec<Piece> {
    let (mut pieces, mut open): (Vec<Piece>, Vec<(usize, Run)>) = (Vec::new(), Vec::new());
    for (slice, runs) in slices.enumerate() {
        let mut links = Vec::new();
        for (place, run) in runs.iter().enumerate() {
            let overlap = |before: Run| (run.last.min(before.last) + 1).checked_sub(run.first.max(before.first));
            links.extend(open.iter().filter_map(|&(piece, before)| Some((overlap(before)?, piece, place))));
        }
        links.sort_by(|a, b| b.cmp(a));
        let mut owners = vec![None; runs.len()];
        for (_, piece, place) in links {
            if owners[place].is_none() && !owners.contains(&Some(piece)) {
                owners[place] = Some(piece);
            }
        }
        open.clear();
        for (run, owner) in runs.into_iter().zip(owners) {
            let piece = owner.unwrap_or_else(|| {
                pieces.push(Piece { first_slice: slice, runs: Vec::new() });
                pieces.len() - 1
            });
            pieces[piece].runs.push(run);
            open.push((piece, run));
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fork_keeps_its_thicker_arm_and_the_other_becomes_a_piece() {
        let (trunk, thin, thick) = (Run { first: 0, last: 9 }, Run { first: 0, last: 1 }, Run { first: 5, last: 9 });
        let pieces = chain([vec![], vec![trunk], vec![thin, thick], vec![thin, thick]].into_iter());
        let arm = Piece { first_slice: 2, runs: vec![thin, thin] };
        assert_eq!(pieces, [Piece { first_slice: 1, runs: vec![trunk, thick, thick] }, arm]);
    }
}
