//! The faces around a vertex, as the one or two polygons that its removal would leave.

use glam::DVec3;

use super::net::{Net, next, previous};
use crate::facets::{NONE, Region};

/// A vertex with more faces waits until some of its neighbours have gone.
pub const MOST_FACES: usize = 24;

#[derive(Default)]
pub struct Star {
    /// Anticlockwise, from a border or the outline if there is one.
    pub spokes: Vec<u32>,
    pub sides: Vec<Side>,
    /// Of every side, one after another.
    pub rim: Vec<RimPoint>,
    /// Whether the faces go all the way round.
    pub is_closed: bool,
    /// The largest of the faces' errors.
    pub error_m: f64,
}

/// A polygon of one region.
#[derive(Clone)]
pub struct Side {
    pub region: Region,
    pub rim: std::ops::Range<usize>,
}

#[derive(Clone, Copy)]
pub struct RimPoint {
    pub point: u32,
    pub home: u32,
    /// Turned to its side's facing, and measured from the star's centre.
    pub place: DVec3,
    /// The twin of the edge to the next point.
    pub outside: u32,
}

impl Star {
    /// Fails where three regions meet, or a border reaches the outline: such a vertex must stay.
    pub fn gather(&mut self, net: &Net, centre: u32) -> bool {
        self.spokes.clear();
        self.spokes.extend(net.fan(net.spokes[centre as usize]).take(MOST_FACES + 1));
        let count = self.spokes.len();
        self.is_closed = net.twin(self.spokes[0]) != NONE;
        if count > MOST_FACES || count < 2 + usize::from(self.is_closed) {
            return false;
        }
        let region = |at: usize| net.face(self.spokes[at]).region;
        let mut changes = (0..count).filter(|&at| region(at) != region(if at == 0 { count } else { at } - 1));
        let split = match (changes.next(), changes.next(), changes.next()) {
            (None, ..) => count,
            (Some(first), Some(second), None) if self.is_closed => {
                self.spokes.rotate_left(first);
                second - first
            }
            _ => return false,
        };

        self.sides.clear();
        self.rim.clear();
        self.error_m = self.spokes.iter().fold(0.0, |most, &spoke| net.face(spoke).error_m.max(most)).into();
        for spokes in [&self.spokes[..split], &self.spokes[split..]] {
            let Some(&last) = spokes.last() else { continue };
            let (region, start) = (net.face(last).region, self.rim.len());
            let leaving = |half_edge: u32| RimPoint {
                point: net.start(half_edge),
                home: net.face(half_edge).homes[half_edge as usize % 3],
                place: region.facing.turn(net.points[net.start(half_edge) as usize] - net.points[centre as usize]),
                outside: net.twin(half_edge),
            };
            self.rim.extend(spokes.iter().map(|&spoke| leaving(next(spoke))));
            if !self.is_closed || split < count {
                self.rim.push(leaving(previous(last)));
            }
            self.sides.push(Side { region, rim: start..self.rim.len() });
        }
        true
    }

    /// The ends of the edge that would replace two of a border or of the outline.
    pub fn chord(&self) -> Option<[RimPoint; 2]> {
        (!self.is_closed || self.sides.len() == 2).then(|| [self.rim[0], self.rim[self.sides[0].rim.end - 1]])
    }
}
