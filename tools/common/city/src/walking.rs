//! The lines that walkers follow along sidewalks.

use glam::DVec2;
use rayon::prelude::*;

use crate::plane::{self, BoxIndex, Rect, Shape, ShapeIndex};
use crate::{AreaKind, Effect, FaceIndex, FaceKind, Layout, Line};

/// A walkway keeps to the middle of its block's narrowest sidewalk, within these distances from the curb.
const MIN_INSET_M: f64 = 0.35;
const MAX_INSET_M: f64 = 2.5;
/// It passes an obstacle at this distance.
const DETOUR_M: f64 = 0.55;
/// The ground under a line is tried this often.
const STEP_M: f64 = 1.5;
const MIN_LENGTH_M: f64 = 1.0;
const TOLERANCE_M: f64 = 0.02;

/// The stretches of a line that are on some ground. A ring's may run past its start.
pub fn stretches(places: &[DVec2], is_on: impl Fn(DVec2) -> bool) -> Vec<Line> {
    let between = |&segment| plane::points_along(segment, STEP_M).skip(1);
    let tried: Vec<(DVec2, bool)> = [places[0]]
        .into_iter()
        .chain(places.array_windows().flat_map(between))
        .map(|place| (place, is_on(place)))
        .collect();
    let edge = |on: DVec2, off: DVec2| {
        (0..5).fold(
            [on, off],
            |[on, off], _| if is_on(on.midpoint(off)) { [on.midpoint(off), off] } else { [on, on.midpoint(off)] },
        )[0]
    };
    let mut runs: Vec<Vec<DVec2>> = Vec::from_iter(tried[0].1.then(|| vec![tried[0].0]));
    for &[(from, was_on), (to, is_now_on)] in tried.array_windows() {
        match (was_on, is_now_on, runs.last_mut()) {
            (false, true, _) => runs.push(vec![edge(to, from), to]),
            (true, _, Some(run)) => run.push(if is_now_on { to } else { edge(from, to) }),
            _ => {}
        }
    }
    if runs.len() > 1 && tried[0].1 && places[0] == places[places.len() - 1] {
        let first = runs.remove(0);
        runs.last_mut().into_iter().for_each(|last| last.extend(&first));
    }
    let lines = runs.iter().filter_map(|run| Line::flat(plane::simplified(run, TOLERANCE_M)));
    lines.filter(|line| line.length() >= MIN_LENGTH_M).collect()
}

/// The ground inside a walkway, changed so that its outline passes each obstacle on the side where most room is.
fn detoured(inside: Vec<Shape>, obstacles: &[Shape]) -> Vec<Shape> {
    if obstacles.is_empty() {
        return inside;
    }
    let index = ShapeIndex::new([&inside[..]]);
    let widened = |is_inside: bool| {
        let own = obstacles.iter().filter(|obstacle| index.contains(plane::centroid(&obstacle[0])) == is_inside);
        plane::offset_rounded(&plane::union(&own.cloned().collect::<Vec<_>>()), DETOUR_M)
    };
    plane::difference(&[inside, widened(true)].concat(), &widened(false))
}

/// Round each piece of land between the roads, wherever there is sidewalk. They step aside for holes and obstacles.
pub fn sidewalks(layout: &Layout, faces: &FaceIndex, level: i32) -> Vec<Line> {
    let with_effect = |wanted: Effect| -> Vec<Shape> {
        let modifiers = layout.areas.iter().filter(|area| area.kind == AreaKind::Modifier);
        let own = modifiers.filter(|area| area.level().is_ok_and(|own| own == level));
        own.filter(|area| area.effect().is_ok_and(|effect| effect == wanted))
            .flat_map(|area| area.shapes.clone())
            .collect()
    };
    let obstacles = with_effect(Effect::Obstacle);
    let near_obstacles = BoxIndex::new(obstacles.chunks(1).map(Rect::of_shapes));
    // A hole that lies in an obstacle, as a subway's stairs do between their railings, is passed with it.
    let holes = plane::difference(&with_effect(Effect::Hole), &plane::offset(&plane::union(&obstacles), TOLERANCE_M));
    let near_holes = plane::offset(&plane::union(&holes), MAX_INSET_M + STEP_M);
    let near_holes = ShapeIndex::new(near_holes.chunks(1));
    let barred = [layout.joined(level, FaceKind::is_paved), holes].concat();
    let islands = plane::difference(&[vec![layout.bounds().grown(4.0 * MAX_INSET_M).ring()]], &barred);

    let round = |island: &[Shape]| {
        let width_m = |[a, b]: [DVec2; 2]| {
            let face =
                &layout.faces[faces.find(a.midpoint(b) + (b - a).normalize_or_zero().perp() * MIN_INSET_M, level)?];
            let road = layout.road(face.road.as_ref().filter(|_| face.kind == FaceKind::Sidewalk)?);
            road.profile.sidewalks_m.into_iter().filter(|&width_m| width_m > 0.0).reduce(f64::min)
        };
        let inset_m = (plane::shape_edges(island).filter_map(width_m).reduce(f64::min).unwrap_or(0.0) / 2.0)
            .clamp(MIN_INSET_M, MAX_INSET_M);
        let is_on = |place| match faces.kind(place, level) {
            Some(FaceKind::Block) => near_holes.contains(place),
            kind => kind == Some(FaceKind::Sidewalk),
        };
        let is_own = ShapeIndex::new([island]);
        let own = near_obstacles.sorted(Rect::of_shapes(island)).into_iter().map(|obstacle| &obstacles[obstacle]);
        let own: Vec<Shape> = own.filter(|obstacle| is_own.contains(plane::centroid(&obstacle[0]))).cloned().collect();
        let rings = detoured(plane::offset_rounded(island, -inset_m), &own).into_iter().flatten();
        let lines = rings.flat_map(|ring| stretches(&[&ring[..], &ring[..1]].concat(), is_on));
        // One that only goes round a hole in a block leads nowhere.
        lines
            .filter(|line| line.places().any(|place| faces.kind(place, level) == Some(FaceKind::Sidewalk)))
            .collect::<Vec<_>>()
    };
    islands.par_chunks(1).flat_map_iter(round).collect()
}
