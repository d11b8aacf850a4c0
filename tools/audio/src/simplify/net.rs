//! Triangles that know their neighbours, with vertices numbered from zero.

use foldhash::{HashMap, HashMapExt};
use glam::DVec3;

use crate::facets::{self, Facet, Facets, NONE, Region, edge};

/// For a border's edge, by its ends' [`Net::numbers`]: the traced points that it has replaced.
pub type Trails = HashMap<[u32; 2], Vec<DVec3>>;

#[derive(Clone, Copy, Debug)]
pub struct Face {
    /// [`NONE`] once it is gone.
    pub corners: [u32; 3],
    /// The ground's triangle under each corner.
    pub homes: [u32; 3],
    pub region: Region,
    /// It is nowhere farther than this above or below the ground.
    pub error_m: f32,
}

impl From<&Facet> for Face {
    fn from(facet: &Facet) -> Self {
        Self { corners: facet.corners, homes: [facet.home; 3], region: facet.region, error_m: 0.0 }
    }
}

pub struct Net {
    pub points: Vec<DVec3>,
    /// Of each point in the whole mesh.
    pub numbers: Vec<u32>,
    pub faces: Vec<Face>,
    pub twins: Vec<u32>,
    /// A half-edge that leaves each point; [`NONE`] if the point is pinned or gone.
    pub spokes: Vec<u32>,
    /// Whether two surfaces meet at each point.
    pub is_on_border: Vec<bool>,
    pub trails: Trails,
    degrees: Vec<u32>,
}

#[inline]
pub fn next(half_edge: u32) -> u32 {
    if half_edge % 3 == 2 { half_edge - 2 } else { half_edge + 1 }
}

#[inline]
pub fn previous(half_edge: u32) -> u32 {
    if half_edge.is_multiple_of(3) { half_edge + 2 } else { half_edge - 1 }
}

impl Net {
    /// From faces whose corners are among `all_points`.
    pub fn new(all_points: &[DVec3], mut faces: Vec<Face>, trails: Trails) -> Self {
        let (mut known, mut numbers) = (HashMap::with_capacity(faces.len()), Vec::new());
        for corner in faces.iter_mut().flat_map(|face| &mut face.corners) {
            *corner = *known.entry(*corner).or_insert_with(|| {
                numbers.push(*corner);
                numbers.len() as u32 - 1
            });
        }
        let mut net = Self {
            points: numbers.iter().map(|&number| all_points[number as usize]).collect(),
            twins: facets::twins(&faces, |face| face.corners, numbers.len()),
            spokes: vec![NONE; numbers.len()],
            is_on_border: vec![false; numbers.len()],
            degrees: vec![0; numbers.len()],
            numbers,
            faces,
            trails,
        };
        for half_edge in 0..net.twins.len() as u32 {
            let (point, last) = (net.start(half_edge) as usize, net.spokes[net.start(half_edge) as usize]);
            net.is_on_border[point] |=
                last != NONE && net.face(last).region.surface != net.face(half_edge).region.surface;
            net.spokes[point] = half_edge;
            net.degrees[point] += 1;
        }
        // Where sheets only touch, no walk around the point sees all that uses it.
        for point in 0..net.points.len() {
            if net.fan(net.spokes[point]).count() != net.degrees[point] as usize {
                net.spokes[point] = NONE;
            }
        }
        net
    }

    /// Pins each point for whose number and count of faces `must_stay` holds, and gives their numbers.
    pub fn pin(&mut self, must_stay: impl Fn(u32, u32) -> bool) -> Vec<u32> {
        let pinned = (0..self.points.len()).filter(|&point| must_stay(self.numbers[point], self.degrees[point]));
        pinned.inspect(|&point| self.spokes[point] = NONE).map(|point| self.numbers[point]).collect()
    }

    #[inline]
    pub fn is_free(&self, point: u32) -> bool {
        self.spokes[point as usize] != NONE
    }

    #[inline]
    pub fn face(&self, half_edge: u32) -> &Face {
        &self.faces[half_edge as usize / 3]
    }

    #[inline]
    pub fn start(&self, half_edge: u32) -> u32 {
        self.face(half_edge).corners[half_edge as usize % 3]
    }

    #[inline]
    pub fn twin(&self, half_edge: u32) -> u32 {
        self.twins[half_edge as usize]
    }

    /// The half-edges that leave the same point as `spoke`, anticlockwise, and from the outline if the point is on it.
    #[inline]
    pub fn fan(&self, spoke: u32) -> impl Iterator<Item = u32> {
        let mut first = spoke;
        while self.twin(first) != NONE && next(self.twin(first)) != spoke {
            first = next(self.twin(first));
        }
        std::iter::successors(Some(first), move |&it| {
            Some(self.twin(previous(it))).filter(|&it| it != NONE && it != first)
        })
    }

    #[inline]
    pub fn link(&mut self, one: u32, other: u32) {
        for (from, to) in [(one, other), (other, one)].into_iter().filter(|(from, _)| *from != NONE) {
            self.twins[from as usize] = to;
        }
    }

    /// The key of an edge's trail.
    #[inline]
    pub fn trail_key(&self, one: u32, other: u32) -> [u32; 2] {
        edge(self.numbers[one as usize], self.numbers[other as usize])
    }

    /// The faces that are left, with the whole mesh's numbers.
    pub fn into_parts(self) -> (Vec<Face>, Trails) {
        let left = self.faces.iter().filter(|face| face.corners[0] != NONE);
        (
            left.map(|face| Face { corners: face.corners.map(|it| self.numbers[it as usize]), ..*face }).collect(),
            self.trails,
        )
    }

    pub fn into_facets(self) -> Facets {
        let left = self.faces.iter().filter(|face| face.corners[0] != NONE);
        let list = left.map(|face| Facet { corners: face.corners, home: face.homes[0], region: face.region }).collect();
        Facets { points: self.points, list }
    }
}
