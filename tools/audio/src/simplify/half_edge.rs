//! A half-edge mesh over some of the whole mesh's triangles, with its own points numbered from zero.

use foldhash::{HashMap, HashMapExt};
use glam::DVec3;

use crate::adjacency::{EdgeKey, NONE, edge_key, find_twins};
use crate::mesh::{Tag, TaggedTriangle};

/// For each edge of a border, by [`HalfEdgeMesh::global_edge_key`]: the traced points that the edge has replaced. Later
/// edges are measured against them, so that errors do not add up.
pub type RemovedBorderPoints = HashMap<EdgeKey, Vec<DVec3>>;

#[derive(Clone, Copy, Debug)]
pub struct Face {
    /// All [`NONE`] once the face is removed.
    pub corners: [u32; 3],
    /// The ground's triangle under each corner.
    pub ground_triangles: [u32; 3],
    pub tag: Tag,
    /// The face is nowhere farther than this above or below the ground.
    pub error_m: f32,
}

impl From<&TaggedTriangle> for Face {
    fn from(&TaggedTriangle { corners, ground_triangle, tag }: &TaggedTriangle) -> Self {
        Self { corners, ground_triangles: [ground_triangle; 3], tag, error_m: 0.0 }
    }
}

impl From<&Face> for TaggedTriangle {
    fn from(face: &Face) -> Self {
        Self { corners: face.corners, ground_triangle: face.ground_triangles[0], tag: face.tag }
    }
}

pub struct HalfEdgeMesh {
    pub points: Vec<DVec3>,
    /// Each point's index in the whole mesh.
    pub global_indices: Vec<u32>,
    pub faces: Vec<Face>,
    /// A half-edge that leaves each point, or [`NONE`] if the point is pinned or removed.
    pub outgoing: Vec<u32>,
    /// Whether two surfaces meet at each point.
    pub is_on_border: Vec<bool>,
    pub removed_border_points: RemovedBorderPoints,
    twins: Vec<u32>,
    /// How many faces each point had at the start.
    face_counts: Vec<u32>,
}

/// The next half-edge of the same face.
#[inline]
pub fn next(half_edge: u32) -> u32 {
    if half_edge % 3 == 2 { half_edge - 2 } else { half_edge + 1 }
}

/// The previous half-edge of the same face.
#[inline]
pub fn previous(half_edge: u32) -> u32 {
    if half_edge.is_multiple_of(3) { half_edge + 2 } else { half_edge - 1 }
}

impl HalfEdgeMesh {
    /// The faces' corners are indices into `all_points`.
    pub fn new(all_points: &[DVec3], mut faces: Vec<Face>, removed_border_points: RemovedBorderPoints) -> Self {
        let mut local_indices = HashMap::with_capacity(faces.len());
        let mut global_indices = Vec::new();
        for corner in faces.iter_mut().flat_map(|face| &mut face.corners) {
            *corner = *local_indices.entry(*corner).or_insert_with(|| {
                global_indices.push(*corner);
                global_indices.len() as u32 - 1
            });
        }

        let point_count = global_indices.len();
        let mut mesh = Self {
            points: global_indices.iter().map(|&index| all_points[index as usize]).collect(),
            twins: find_twins(&faces, |face| face.corners, point_count),
            outgoing: vec![NONE; point_count],
            is_on_border: vec![false; point_count],
            face_counts: vec![0; point_count],
            global_indices,
            faces,
            removed_border_points,
        };
        for half_edge in 0..mesh.twins.len() as u32 {
            let point = mesh.start(half_edge) as usize;
            let earlier = mesh.outgoing[point];
            mesh.is_on_border[point] |=
                earlier != NONE && mesh.face(earlier).tag.surface != mesh.face(half_edge).tag.surface;
            mesh.outgoing[point] = half_edge;
            mesh.face_counts[point] += 1;
        }

        // A non-manifold point is pinned, since no walk around it finds all of its faces.
        for point in 0..point_count {
            if mesh.fan(mesh.outgoing[point]).count() != mesh.face_counts[point] as usize {
                mesh.outgoing[point] = NONE;
            }
        }
        mesh
    }

    /// Pins each point that has more faces in the whole mesh than in this one, and returns their global indices.
    pub fn pin_shared_points(&mut self, global_face_counts: &[u32]) -> Vec<u32> {
        let mut pinned = Vec::new();
        for (point, &global) in self.global_indices.iter().enumerate() {
            if self.face_counts[point] != global_face_counts[global as usize] {
                self.outgoing[point] = NONE;
                pinned.push(global);
            }
        }
        pinned
    }

    /// Whether a point is neither pinned nor removed already.
    #[inline]
    pub fn is_removable(&self, point: u32) -> bool {
        self.outgoing[point as usize] != NONE
    }

    #[inline]
    pub fn face(&self, half_edge: u32) -> &Face {
        &self.faces[half_edge as usize / 3]
    }

    /// The point that a half-edge leaves.
    #[inline]
    pub fn start(&self, half_edge: u32) -> u32 {
        self.face(half_edge).corners[half_edge as usize % 3]
    }

    /// The ground's triangle under the point that a half-edge leaves.
    #[inline]
    pub fn ground_triangle(&self, half_edge: u32) -> u32 {
        self.face(half_edge).ground_triangles[half_edge as usize % 3]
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
        std::iter::successors(Some(first), move |&current| {
            let following = self.twin(previous(current));
            (following != NONE && following != first).then_some(following)
        })
    }

    /// Makes two half-edges each other's twin. Either may be [`NONE`].
    #[inline]
    pub fn link_twins(&mut self, one: u32, other: u32) {
        if one != NONE {
            self.twins[one as usize] = other;
        }
        if other != NONE {
            self.twins[other as usize] = one;
        }
    }

    /// The key of the edge between two points, in the whole mesh's indices.
    #[inline]
    pub fn global_edge_key(&self, one: u32, other: u32) -> EdgeKey {
        edge_key(self.global_indices[one as usize], self.global_indices[other as usize])
    }

    /// The faces that are left, with the whole mesh's indices.
    pub fn global_faces(&self) -> Vec<Face> {
        let to_global = |corner: u32| self.global_indices[corner as usize];
        self.remaining_faces().map(|face| Face { corners: face.corners.map(to_global), ..*face }).collect()
    }

    pub fn remaining_faces(&self) -> impl Iterator<Item = &Face> {
        self.faces.iter().filter(|face| face.corners[0] != NONE)
    }
}
