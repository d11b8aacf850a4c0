//! Leaves the bulk of the water for the sheet: what is thick, and lies on the ground.

use bakehouse_geometry::UnionFind;
use glam::{IVec2, Vec3};

use super::heightfield::Spans;
use crate::projection::Projection;

/// Water is thin if it is narrower than this many cells, since the grid would draw it as a row of spikes.
const MIN_WIDTH_CELLS: f32 = 2.5;
/// A coarse grid must still get the pool, so no water that is wider than this fraction of the square root of its
/// area from above is thin.
const MAX_THIN_FRACTION: f32 = 0.1;
/// Water is in the air if its underside is further above the ground than this fraction of the flood's size.
const MAX_CLEARANCE_FRACTION: f32 = 0.015;
/// One sample in this many is tested for the ground under it.
const GROUND_TEST_STRIDE: usize = 7;
/// Where no ground is known, a piece with less than this fraction of the largest one's area is taken for a splash.
const MIN_AREA_WITHOUT_GROUND: f32 = 0.1;

/// A connected part of the water's outline.
#[derive(Clone, Copy, Default)]
struct Piece {
    samples: usize,
    /// Whether the set lies anywhere under it.
    is_over_ground: bool,
    touches_ground: bool,
}

/// Dries the rays that meet only jets, sheets and drops, and cuts the spikes off the others.
pub(super) fn remove_thin_water(spans: &mut Spans, projection: &Projection) {
    let wet_area = spans.tops.iter().filter(|top| top.is_finite()).count() as f32 * spans.window.step.element_product();
    let min_width = (projection.cell_side * MIN_WIDTH_CELLS).min(wet_area.sqrt() * MAX_THIN_FRACTION);
    open(spans, (min_width * 0.5 / spans.window.step).round().as_ivec2());
    remove_airborne_pieces(spans);
}

/// The morphological opening of the outline and of the heights, by a rectangle. It leaves slopes and cliffs as they
/// are, and flattens whatever the rectangle does not fit under.
fn open(Spans { window, tops, bottoms, .. }: &mut Spans, radius: IVec2) {
    let mut outline: Vec<f32> = tops.iter().map(|top| f32::from(top.is_finite())).collect();
    window.erode(&mut outline, radius);
    window.dilate(&mut outline, radius);

    // Dry samples take no part, so that water which slopes up to its edge is not taken for a spike.
    let set_dry = |tops: &mut [f32], height: f32| {
        for (top, _) in tops.iter_mut().zip(&outline).filter(|(_, wetness)| **wetness == 0.0) {
            *top = height;
        }
    };
    set_dry(tops, f32::INFINITY);
    window.erode(tops, radius);
    set_dry(tops, f32::NEG_INFINITY);
    window.dilate(tops, radius);
    set_dry(tops, f32::NEG_INFINITY);
    set_dry(bottoms, f32::INFINITY);
}

fn remove_airborne_pieces(spans: &mut Spans) {
    let labels = label_pieces(spans);
    let max_clearance = spans.source.size * MAX_CLEARANCE_FRACTION;
    let mut pieces = vec![Piece::default(); labels.len()];
    for (index, &top) in spans.tops.iter().enumerate().filter(|(_, top)| top.is_finite()) {
        let piece = &mut pieces[labels[index] as usize];
        if !piece.touches_ground && piece.samples.is_multiple_of(GROUND_TEST_STRIDE) {
            let ground = spans.source.distance_to_set(spans.point(index, top), Vec3::NEG_Y, f32::INFINITY);
            piece.is_over_ground |= ground.is_some();
            // Water without an underside goes down to the ground.
            let depth = if spans.bottoms[index] < top { top - spans.bottoms[index] } else { f32::INFINITY };
            piece.touches_ground = ground.is_some_and(|ground| ground - depth <= max_clearance);
        }
        piece.samples += 1;
    }

    // The largest piece always stays: it may lie in a glass, or on something that the shot leaves out.
    let max_samples = pieces.iter().map(|piece| piece.samples).max().unwrap_or(0);
    let any_touches_ground = pieces.iter().any(|piece| piece.touches_ground);
    let is_kept = |piece: &Piece| {
        let is_large = piece.samples as f32 >= max_samples as f32 * MIN_AREA_WITHOUT_GROUND;
        piece.touches_ground
            || piece.samples == max_samples
            || (is_large && !(piece.is_over_ground && any_touches_ground))
    };
    for (index, _) in labels.iter().enumerate().filter(|(_, label)| !is_kept(&pieces[**label as usize])) {
        spans.tops[index] = f32::NEG_INFINITY;
        spans.bottoms[index] = f32::INFINITY;
    }
}

/// For each sample, a number that it shares with those that it is joined to through water.
fn label_pieces(Spans { window, tops, bottoms, .. }: &Spans) -> Vec<u32> {
    // Water that hangs beside other water without touching it is a piece of its own.
    let reaches = |one: usize, other: usize| bottoms[one] >= tops[one] || bottoms[one] <= tops[other];
    let mut pieces = UnionFind::new(window.len());
    // The window's rim is dry, so a wet sample has both these neighbours.
    for one in (0..window.len()).filter(|&one| tops[one].is_finite()) {
        for other in [one - 1, one - window.slice_length] {
            if tops[other].is_finite() && reaches(one, other) && reaches(other, one) {
                pieces.join(other as u32, one as u32);
            }
        }
    }
    pieces.into_roots()
}
