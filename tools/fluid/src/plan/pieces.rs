//! Cuts a heightfield into monotone pieces, each of which a rectangle of the grid can cover without a visible sheet
//! over dry ground.

use bakehouse_geometry::rays::Ray;
use glam::Vec3;

use super::heightfield::Heightfield;
use crate::projection::RayBasis;
use crate::source::Source;

/// How far dry vertices lie below the ground, as a fraction of the flood's size.
const SINK_DEPTH_FRACTION: f32 = 0.002;
/// The search for the ground starts this many sink depths above a vertex. Simulations reach a little into the ground,
/// so the shores may lie below it.
const GROUND_SEARCH_START: f32 = 5.0;
/// The search goes this many sink depths further than the gap is long, so that a short gap still finds its ground.
const GROUND_SEARCH_MARGIN: f32 = 25.0;

/// The samples of one slice from `first` to `last`, both of which are wet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    pub first: usize,
    pub last: usize,
}

/// One span in each of some neighbouring slices.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub first_slice: usize,
    pub spans: Vec<Span>,
}

impl Span {
    pub fn sample_count(self) -> usize {
        self.last + 1 - self.first
    }

    /// The samples that both have: zero if they only touch, and `None` if they are apart.
    fn overlap(self, other: Self) -> Option<usize> {
        (self.last.min(other.last) + 1).checked_sub(self.first.max(other.first))
    }
}

/// A span bridges a dry gap of at most `max_gap` samples, and any gap where the set's ground can hide the vertices.
pub fn find_pieces(heightfield: &Heightfield, max_gap: usize, basis: &RayBasis, source: &Source) -> Vec<Piece> {
    link_spans((0..heightfield.slice_count()).map(|slice| find_spans(heightfield, slice, max_gap, basis, source)))
}

fn find_spans(heightfield: &Heightfield, slice: usize, max_gap: usize, basis: &RayBasis, source: &Source) -> Vec<Span> {
    let has_ground = |from: usize, to: usize| {
        let shores = heightfield.point(slice, from).zip(heightfield.point(slice, to));
        shores
            .and_then(|(near, far)| sink_below_ground(near.midpoint(far), near.distance(far), basis, source))
            .is_some()
    };
    let heights = heightfield.slice(slice);
    let mut spans: Vec<Span> = Vec::new();
    for sample in (0..heights.len()).filter(|&sample| heights[sample].is_finite()) {
        match spans.last_mut() {
            Some(span) if sample - span.last <= max_gap + 1 || has_ground(span.last, sample) => span.last = sample,
            _ => spans.push(Span { first: sample, last: sample }),
        }
    }
    spans
}

/// Where to hide a vertex that would hang at `point`, over a dry gap: just under the ground on the same ray. Both
/// points are in ray space. `None` if no ground is near.
pub fn sink_below_ground(point: Vec3, gap_length: f32, basis: &RayBasis, source: &Source) -> Option<Vec3> {
    let sink_depth = source.size * SINK_DEPTH_FRACTION;
    let start = point + Vec3::Z * sink_depth * GROUND_SEARCH_START;
    let far = gap_length + sink_depth * GROUND_SEARCH_MARGIN;
    let ground = source.set_tracer.nearest(&Ray { far, ..Ray::new(basis.unproject(start), -basis.height) })?;
    Some(start - Vec3::Z * (ground.distance + sink_depth))
}

/// Extends each piece with the span of the next slice that it overlaps most. Every other span starts a new piece.
fn link_spans(slices: impl Iterator<Item = Vec<Span>>) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut open_pieces = Vec::new();
    for (slice, spans) in slices.enumerate() {
        let owners = match_spans(&spans, &open_pieces);
        open_pieces.clear();
        for (span, owner) in spans.into_iter().zip(owners) {
            let piece = owner.unwrap_or(pieces.len());
            if owner.is_none() {
                pieces.push(Piece { first_slice: slice, spans: Vec::new() });
            }
            pieces[piece].spans.push(span);
            open_pieces.push((piece, span));
        }
    }
    pieces
}

/// For each span, the piece that it extends, matched greedily by overlap. `open_pieces` has each piece that reaches
/// the slice before, with its span there.
fn match_spans(spans: &[Span], open_pieces: &[(usize, Span)]) -> Vec<Option<usize>> {
    let mut links = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        links.extend(open_pieces.iter().filter_map(|&(piece, previous)| Some((span.overlap(previous)?, piece, index))));
    }
    links.sort_by(|a, b| b.cmp(a));

    let mut owners = vec![None; spans.len()];
    for (_, piece, index) in links {
        if owners[index].is_none() && !owners.contains(&Some(piece)) {
            owners[index] = Some(piece);
        }
    }
    owners
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fork_keeps_its_thicker_arm_and_the_other_becomes_a_piece() {
        let trunk = Span { first: 0, last: 9 };
        let thin = Span { first: 0, last: 1 };
        let thick = Span { first: 5, last: 9 };
        let pieces = link_spans([vec![], vec![trunk], vec![thin, thick], vec![thin, thick]].into_iter());
        let arm = Piece { first_slice: 2, spans: vec![thin, thin] };
        assert_eq!(pieces, [Piece { first_slice: 1, spans: vec![trunk, thick, thick] }, arm]);
    }
}
