//! Removes one vertex, if the borders and the heights allow it.

use glam::{DVec2, DVec3};

use super::fill::{Filler, Piece};
use super::net::{Face, Net};
use super::star::{RimPoint, Side, Star};
use crate::Ground;
use crate::facets::NONE;

/// The outline, tiles' edges and creases only lose points that are in line, to within the rounding of 32-bit floats.
const IN_LINE_M: f64 = 2e-4;

pub struct Remover<'a> {
    ground: &'a Ground,
    star: Star,
    filler: Filler<'a>,
    /// Of every side, each after the pieces that it adjoins.
    pieces: Vec<Piece>,
}

impl<'a> Remover<'a> {
    pub fn new(ground: &'a Ground, tolerance_m: f64) -> Self {
        Self { ground, star: Star::default(), filler: Filler::new(ground, tolerance_m), pieces: Vec::new() }
    }

    /// Of the vertex that was last removed.
    pub fn neighbours(&self) -> impl Iterator<Item = u32> {
        self.star.rim.iter().map(|it| it.point)
    }

    pub fn try_remove(&mut self, net: &mut Net, vertex: u32, allowance_m: f64) -> bool {
        if !net.is_free(vertex) || !self.star.gather(net, vertex) {
            return false;
        }
        let chord = self.star.chord();
        if chord.is_some_and(|chord| !self.keeps_regions(net) || !self.keeps_border(net, vertex, chord, allowance_m)) {
            return false;
        }
        self.pieces.clear();
        let centre = net.points[vertex as usize];
        if !self.star.sides.iter().all(|side| self.filler.fill(&self.star, side, centre, allowance_m, &mut self.pieces))
        {
            return false;
        }
        if let Some([from, to]) = chord {
            let [one, other] =
                [from, to].map(|end| net.trails.remove(&net.trail_key(vertex, end.point)).unwrap_or_default());
            let (mut trail, shorter) = if one.len() > other.len() { (one, other) } else { (other, one) };
            trail.extend(shorter.into_iter().chain([centre]));
            net.trails.insert(net.trail_key(from.point, to.point), trail);
        }
        net.spokes[vertex as usize] = NONE;
        self.stitch(net);
        true
    }

    fn is_crease(&self) -> bool {
        matches!(&self.star.sides[..], [one, other] if one.region.facing != other.region.facing)
    }

    fn keeps_regions(&self, net: &Net) -> bool {
        let rim = |side: &Side| &self.star.rim[side.rim.clone()];
        // A side of one face goes with the vertex, so its region must go on beyond it.
        let survives = |side: &Side| match rim(side) {
            [RimPoint { outside, .. }, _] => *outside != NONE && net.face(*outside).region == side.region,
            _ => true,
        };
        // The top and the underside of a thin shell must not meet.
        let sides_meet = || {
            let [one, other] = [0, 1].map(|side| rim(&self.star.sides[side]));
            one[1..one.len() - 1].iter().any(|it| other.iter().any(|other| other.point == it.point))
        };
        self.star.sides.iter().all(survives) && !(self.is_crease() && sides_meet())
    }

    fn keeps_border(&self, net: &Net, vertex: u32, [from, to]: [RimPoint; 2], allowance_m: f64) -> bool {
        let (sides, centre) = (&self.star.sides, net.points[vertex as usize]);
        let (facing, along) = (sides[0].region.facing, to.place - from.place);
        let trails = [from, to].into_iter().filter_map(|end| net.trails.get(&net.trail_key(vertex, end.point)));
        let marks = std::iter::once(DVec3::ZERO).chain(trails.flatten().map(|&mark| facing.turn(mark - centre)));
        let reach = along.truncate().length_squared().recip();
        let share = |place: DVec3| (place - from.place).truncate().dot(along.truncate()) * reach;
        let mut offsets = marks.map(|mark| mark - from.place - along * share(mark).clamp(0.0, 1.0));
        if self.is_crease() {
            return offsets.all(|offset| offset.length() <= IN_LINE_M);
        }
        if sides.len() == 1 || sides[0].region.tile != sides[1].region.tile {
            return offsets.all(|offset| offset.truncate().length() <= IN_LINE_M);
        }

        // A border moves along the ground, which on a slope is farther than in plan.
        let spoke = self.star.spokes[0];
        let normal = facing.turn(self.ground.normal(net.face(spoke).homes[spoke as usize % 3]));
        let gradient = normal.truncate() / normal.z;
        let moved_squared = |offset: DVec2| offset.length_squared() + offset.dot(gradient) * offset.dot(gradient);
        let mut most_squared = 0.0f64;
        let is_near = offsets.all(|offset| {
            most_squared = most_squared.max(offset.truncate().length_squared());
            moved_squared(offset.truncate()) <= allowance_m * allowance_m
        });
        // Beside another border it moves only by a part of the gap, so that a narrow path keeps its width.
        let is_pinched = |other: &RimPoint| {
            let gap = along.truncate().perp_dot((other.place - from.place).truncate());
            net.is_on_border[other.point as usize]
                && ![from.point, to.point].contains(&other.point)
                && (0.0..=1.0).contains(&share(other.place))
                && gap * gap * reach < 4.0 * most_squared
        };
        is_near && !self.star.rim.iter().any(is_pinched)
    }

    /// Puts the pieces in the places of the star's faces.
    fn stitch(&self, net: &mut Net) {
        let star = &self.star;
        star.spokes.iter().for_each(|&spoke| net.faces[spoke as usize / 3].corners = [NONE; 3]);
        let (mut pieces, mut bases) = (self.pieces.iter().zip(&star.spokes), [NONE; 2]);
        for (side, base) in star.sides.iter().zip(&mut bases) {
            // For each rim point: the half-edge that ends there, on the outside of what is still to be filled.
            let mut outside = [NONE; super::star::MOST_FACES + 2];
            side.rim.clone().for_each(|at| outside[at] = star.rim[at].outside);
            for (piece, spoke) in pieces.by_ref().take(side.rim.len() - 2) {
                let (first, corners) = (spoke - spoke % 3, piece.corners.map(|at| star.rim[at]));
                net.faces[first as usize / 3] = Face {
                    corners: corners.map(|it| it.point),
                    homes: corners.map(|it| it.home),
                    region: side.region,
                    error_m: piece.error_m as f32,
                };
                net.link(first, outside[piece.corners[0]]);
                net.link(first + 1, outside[piece.corners[1]]);
                outside[piece.corners[0]] = first + 2;
                for (half_edge, corner) in (first..).zip(corners) {
                    if net.is_free(corner.point) {
                        net.spokes[corner.point as usize] = half_edge;
                    }
                }
            }
            *base = outside[side.rim.start];
        }
        if let (None, Some(last)) = (star.chord(), star.rim.last()) {
            bases[1] = last.outside;
        }
        net.link(bases[0], bases[1]);
    }
}
