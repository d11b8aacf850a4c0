//! The star of a vertex: the faces around it, as the one or two polygons that its removal would leave.

use std::ops::Range;

use glam::DVec3;

use super::half_edge::{HalfEdgeMesh, next, previous};
use crate::adjacency::NONE;
use crate::mesh::Tag;

/// A vertex with more faces stays until some of its neighbours have been removed. Filling its hole can take time in
/// proportion to the cube of this.
const MAX_FACES: usize = 24;
/// A sector has one more ring point than faces, and there may be two sectors.
pub const MAX_RING_POINTS: usize = MAX_FACES + 2;

#[derive(Default)]
pub struct Star {
    /// The half-edges that leave the vertex: anticlockwise, from a border or the outline if there is one.
    pub spokes: Vec<u32>,
    pub sectors: Vec<Sector>,
    /// The vertex's one-ring, sector by sector. A point between two sectors is in both.
    pub ring: Vec<RingPoint>,
    /// The largest of the faces' errors.
    pub error_m: f64,
    /// Whether the faces go all the way round.
    is_closed: bool,
}

/// Consecutive faces of a star that have one tag.
pub struct Sector {
    pub tag: Tag,
    /// Indices into [`Star::ring`].
    pub ring: Range<usize>,
}

#[derive(Clone, Copy)]
pub struct RingPoint {
    pub point: u32,
    pub ground_triangle: u32,
    /// Relative to the star's vertex, in the local space of its sector's facing.
    pub position: DVec3,
    /// The twin of the edge to the next point.
    pub outer_twin: u32,
}

impl Star {
    /// Loads a vertex's star. It returns false if the vertex must stay: where it has too few faces or too many, three
    /// tags meet, or a border reaches the outline.
    pub fn gather(&mut self, mesh: &HalfEdgeMesh, vertex: u32) -> bool {
        self.spokes.clear();
        self.spokes.extend(mesh.fan(mesh.outgoing[vertex as usize]).take(MAX_FACES + 1));
        self.is_closed = mesh.twin(self.spokes[0]) != NONE;
        let count = self.spokes.len();
        let min_faces = if self.is_closed { 3 } else { 2 };
        if !(min_faces..=MAX_FACES).contains(&count) {
            return false;
        }

        let tag = |index: usize| mesh.face(self.spokes[index]).tag;
        let before = |index: usize| if index == 0 { count - 1 } else { index - 1 };
        let mut tag_changes = (0..count).filter(|&index| tag(index) != tag(before(index)));
        let first_sector_faces = match (tag_changes.next(), tag_changes.next(), tag_changes.next()) {
            (None, ..) => count,
            (Some(first), Some(second), None) if self.is_closed => {
                self.spokes.rotate_left(first);
                second - first
            }
            _ => return false,
        };

        self.error_m = self.spokes.iter().fold(0.0, |max, &spoke| mesh.face(spoke).error_m.max(max)).into();
        self.gather_sectors(mesh, vertex, first_sector_faces);
        true
    }

    #[inline]
    fn gather_sectors(&mut self, mesh: &HalfEdgeMesh, vertex: u32, first_sector_faces: usize) {
        self.sectors.clear();
        self.ring.clear();
        let centre = mesh.points[vertex as usize];
        let is_full_circle = self.is_closed && first_sector_faces == self.spokes.len();
        for spokes in [&self.spokes[..first_sector_faces], &self.spokes[first_sector_faces..]] {
            let Some(&last) = spokes.last() else { continue };
            let tag = mesh.face(last).tag;
            let start_of = |half_edge: u32| RingPoint {
                point: mesh.start(half_edge),
                ground_triangle: mesh.ground_triangle(half_edge),
                position: tag.facing.to_local(mesh.points[mesh.start(half_edge) as usize] - centre),
                outer_twin: mesh.twin(half_edge),
            };

            let first_point = self.ring.len();
            self.ring.extend(spokes.iter().map(|&spoke| start_of(next(spoke))));
            if !is_full_circle {
                self.ring.push(start_of(previous(last)));
            }
            self.sectors.push(Sector { tag, ring: first_point..self.ring.len() });
        }
    }

    #[inline]
    pub fn sector_ring(&self, sector: &Sector) -> &[RingPoint] {
        &self.ring[sector.ring.clone()]
    }

    /// The ends of the edge that would replace the vertex's two edges along a border or the outline, if it is on one.
    pub fn chord(&self) -> Option<[RingPoint; 2]> {
        (!self.is_closed || self.sectors.len() == 2).then(|| [self.ring[0], self.ring[self.sectors[0].ring.end - 1]])
    }
}
