//! The triangles that hide something in a tile, and what they do to a sight line.

use bakehouse_geometry::Bounds;
use bakehouse_tome_query::Plane;
use bakehouse_tome_query::format::NO_GATE;
use glam::DVec3;
use smallvec::SmallVec;

use super::TILE;
use super::input::{TileInput, TileTriangle};
use super::simplify::simplify_occluders;
use crate::polygon::Polygon;

/// Past this many occluders in a tile the smallest hide nothing, which bounds its time and memory.
const MAX_OCCLUDERS: usize = 300_000;
/// A triangle is parallel to a face if their normals have a greater cosine than this. Any other covers only a seam of it.
const MIN_PARALLEL_COSINE: f64 = 0.5;
/// A corner is cut off if its angle has a greater cosine than this, or growing the edges would draw it out to a spike.
const MAX_MITRE_COSINE: f64 = 0.8;

pub struct Occluder {
    pub corners: [DVec3; 3],
    /// Its front faces up.
    pub plane: Plane,
    /// Around its part in the tile, grown by the tolerance.
    pub bounds: Bounds,
    /// As [`find_prism`] gives it.
    pub prism: SmallVec<[Plane; 7]>,
    /// What becomes of a sight line that meets its front, and one that meets its back.
    passages: [Passage; 2],
}

/// What becomes of a sight line at a face, in rising order of what is hidden.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub enum Passage {
    Open,
    /// It passes while the gate of this number is open.
    Gate(u32),
    Blocked,
}

/// The occluders, each with its part in the tile.
pub fn find_occluders(input: &TileInput) -> (Vec<Occluder>, Vec<Polygon>) {
    let hiding = input.triangles.iter().copied().filter(|triangle| triangle.hiding_sides > 0);
    let simplified = simplify_occluders(hiding, input.tolerance);
    let mut found: Vec<_> = simplified.iter().filter_map(|triangle| Occluder::new(triangle, input.tolerance)).collect();
    if found.len() > MAX_OCCLUDERS {
        found.sort_by_cached_key(|(_, part)| std::cmp::Reverse(part.area().to_bits()));
        found.truncate(MAX_OCCLUDERS);
    }
    found.into_iter().unzip()
}

impl Occluder {
    fn new(triangle: &TileTriangle, tolerance: f64) -> Option<(Self, Polygon)> {
        let corners @ [a, b, c] = triangle.corners;
        let plane = Plane::through(a, (b - a).cross(c - a).try_normalize()?);
        let part = Polygon::from_iter(corners).above_all(Plane::around(TILE))?;
        let front = if triangle.gate == NO_GATE { Passage::Blocked } else { Passage::Gate(triangle.gate) };
        let back = if triangle.hiding_sides == 2 { front } else { Passage::Open };
        Some((
            Self {
                corners,
                plane,
                prism: find_prism(corners, plane, tolerance),
                bounds: part.bounds().grown(tolerance as f32),
                passages: [front, back],
            },
            part,
        ))
    }

    /// What it does to sight lines that cross a face along its normal, and against it.
    pub fn passages_across(&self, normal: DVec3) -> [Passage; 2] {
        let [front, back] = self.passages;
        match self.plane.normal.dot(normal) {
            cosine if cosine > MIN_PARALLEL_COSINE => [back, front],
            cosine if cosine < -MIN_PARALLEL_COSINE => [front, back],
            _ => [front, front],
        }
    }
}

/// The planes around the points that are within about `tolerance` of a triangle, which lie above each. Its longest edge comes
/// late, since that is most often the diagonal of a quad, and the other cuts leave squarer parts.
fn find_prism(corners: [DVec3; 3], plane: Plane, tolerance: f64) -> SmallVec<[Plane; 7]> {
    let edge = |index: usize| corners[(index + 1) % 3] - corners[index % 3];
    let longest = DVec3::from([0, 1, 2].map(|index| edge(index).length_squared())).max_position();
    let starts = [1, 2, 0].map(|step| corners[(longest + step) % 3]);
    let along = [1, 2, 0].map(|step| edge(longest + step).normalize());

    let mut planes = SmallVec::<[Plane; 7]>::from_slice(&[plane, plane.flipped()]);
    planes.extend([0, 1, 2].map(|edge| Plane::through(starts[edge], plane.normal.cross(along[edge]))));
    if -along[2].dot(along[1]) > MAX_MITRE_COSINE {
        planes.push(Plane::through(starts[2], along[2]));
    }
    if -along[2].dot(along[0]) > MAX_MITRE_COSINE {
        planes.push(Plane::through(starts[0], -along[2]));
    }
    for plane in &mut planes {
        *plane = plane.lowered(tolerance);
    }
    planes
}
