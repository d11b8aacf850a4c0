//! Turns faces whose attributes are stored at each corner, as in FBX and OBJ, into faces over shared vertices.

use std::collections::HashMap;
use std::ops::Range;

use bakehouse_geometry::polygons::Polygons;
use glam::DVec3;

/// In the file's units. Further from the origin, as in surveyed coordinates, f32 would visibly move vertices.
const MAX_UNSHIFTED_COORDINATE: f64 = 65536.0;
/// How many vertices at one position are compared before a corner gets a new one. This bounds the time at a cone's tip.
const MAX_WELD_CANDIDATES: usize = 32;

/// Faces over shared vertices.
pub struct Welded {
    pub polygons: Polygons,
    /// For each vertex, the first corner that uses it.
    first_corners: Vec<usize>,
}

impl Welded {
    /// An attribute for each vertex, given its value at a corner.
    pub fn gather<T>(&self, value_at_corner: impl Fn(usize) -> T) -> Vec<T> {
        self.first_corners.iter().copied().map(value_at_corner).collect()
    }
}

/// Merges the corners that have the same position index and equal attributes. Vertices are numbered by first use.
pub fn weld_corners(
    faces: impl Iterator<Item = Range<usize>>,
    position_index: impl Fn(usize) -> u32,
    have_equal_attributes: impl Fn(usize, usize) -> bool,
) -> Welded {
    let mut polygons = Polygons::default();
    let mut first_corners = Vec::new();
    let mut face_vertices = Vec::new();
    // The vertices at one position form a linked list, newest first.
    let mut newest_at_position = HashMap::<u32, u32>::new();
    let mut older_at_position = Vec::<Option<u32>>::new();

    for face in faces.filter(|face| face.len() >= 3) {
        face_vertices.clear();
        for corner in face {
            let position = position_index(corner);
            let newest = newest_at_position.get(&position).copied();
            let known = std::iter::successors(newest, |&vertex| older_at_position[vertex as usize])
                .take(MAX_WELD_CANDIDATES)
                .find(|&vertex| have_equal_attributes(first_corners[vertex as usize], corner));
            face_vertices.push(known.unwrap_or_else(|| {
                let vertex = first_corners.len() as u32;
                first_corners.push(corner);
                older_at_position.push(newest_at_position.insert(position, vertex));
                vertex
            }));
        }
        polygons.push(&face_vertices);
    }
    Welded { polygons, first_corners }
}

/// The point to subtract from a mesh's positions before they are rounded to f32, given one of them.
pub fn mesh_offset(position: DVec3) -> DVec3 {
    if position.abs().max_element() > MAX_UNSHIFTED_COORDINATE { position.round() } else { DVec3::ZERO }
}
