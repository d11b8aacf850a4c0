//! Carries the water on to the walls that hold it, and through the pillars that stand in it.
//!
//! A solver rounds its water off at a wall, a little inside it or a little before it. A sheet that followed the water
//! down there would leave a gap or a row of teeth, so it goes on level into the wall.

use bakehouse_geometry::rays::Ray;
use glam::Vec3;

use super::heightfield::Spans;
use super::window::Axis;
use crate::source::Source;

/// The widest gap between water and a wall that is closed, as a fraction of the flood's size.
const MAX_GAP_FRACTION: f32 = 0.008;
/// The search for a wall starts this many gaps back from the shore, behind the rounded edge and outside the wall.
const SEARCH_START_GAPS: f32 = 1.5;
/// A surface is a wall if its normal rises by less than this. The water runs up anything flatter.
const MAX_WALL_NORMAL_Y: f32 = 0.5;
/// The samples that water is carried into a wall with no water behind it, so that the blur does not reach out of it.
const OVERLAP_SAMPLES: usize = 1;

/// The heights that are offered for one sample, each weighted by its nearness to its shore.
#[derive(Clone, Copy, Default)]
struct Offer {
    weighted_height: f32,
    weight: f32,
}

/// In metres.
pub(super) fn max_gap(source: &Source) -> f32 {
    source.size * MAX_GAP_FRACTION
}

/// Returns 1 for each sample that it has set, and 0 for the others.
pub(super) fn extend_to_walls(spans: &mut Spans) -> Vec<f32> {
    let Spans { window, basis, .. } = *spans;
    let mut offers = vec![Offer::default(); window.len()];
    for (axis, direction, step) in [(Axis::Across, basis.across, window.step.x), (Axis::Along, basis.away, window.step.y)] {
        for line in window.lines(axis).filter(|_| !spans.source.set.triangles.is_empty()) {
            let mut line: Vec<usize> = line.collect();
            extend_line(&mut offers, &line, direction * step, spans);
            line.reverse();
            extend_line(&mut offers, &line, -direction * step, spans);
        }
    }
    for (top, offer) in spans.tops.iter_mut().zip(&offers).filter(|(_, offer)| offer.weight > 0.0) {
        *top = offer.weighted_height / offer.weight;
    }
    offers.iter().map(|offer| f32::from(offer.weight > 0.0)).collect()
}

/// Looks for a wall at each place where a line of samples leaves the water. `step` leads from one sample to the next.
fn extend_line(offers: &mut [Offer], line: &[usize], step: Vec3, spans: &Spans) {
    let top = |place: usize| spans.tops[line[place]];
    let is_wet = |place: &usize| top(*place).is_finite();
    let gap_samples = max_gap(spans.source) / step.length();
    for shore in (0..line.len() - 1).filter(|place| is_wet(place) && !is_wet(&(place + 1))) {
        let earliest = shore.saturating_sub((gap_samples * SEARCH_START_GAPS).ceil() as usize);
        let start = (earliest..=shore).rev().take_while(is_wet).last().unwrap_or(shore);
        let from = spans.point(line[start], top(start));
        let Some(distance) = find_wall(from, step, (shore - start) as f32 + gap_samples + 0.5, spans.source) else {
            continue;
        };

        let wall = start + distance.round() as usize;
        let highest = || (start..=shore).max_by(|&a, &b| top(a).total_cmp(&top(b))).unwrap_or(shore);
        let last_kept = if wall < shore { wall } else { highest() };

        // A pillar is filled to its middle from each side.
        let has_water_behind = (shore + 1..line.len()).any(|place| is_wet(&place));
        let inside = from + step * (distance + 0.5);
        let thickness = find_wall(inside, step, line.len() as f32, spans.source).filter(|_| has_water_behind);
        let end = wall + thickness.map_or(OVERLAP_SAMPLES, |thickness| (thickness * 0.5).round() as usize);
        let filled = (last_kept + 1..line.len()).take_while(|place| *place <= shore || (*place <= end && !is_wet(place)));
        for place in filled {
            let offer = &mut offers[line[place]];
            let weight = ((place - last_kept).pow(2) as f32).recip();
            offer.weighted_height += top(last_kept) * weight;
            offer.weight += weight;
        }
    }
}

/// The steps to the set, if it is a wall there.
fn find_wall(from: Vec3, step: Vec3, max_steps: f32, source: &Source) -> Option<f32> {
    let hit = source.set_tracer.nearest(&Ray { far: max_steps, ..Ray::new(from, step) })?;
    let normal = source.set.area_normal(hit.triangle as usize).normalize_or_zero();
    (normal.y.abs() < MAX_WALL_NORMAL_Y).then_some(hit.distance)
}
