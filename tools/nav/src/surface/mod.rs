//! Triangles on the lattice, which may lie over each other on different storeys.

mod convex;
mod decimate;
mod place;
mod stitch;
#[cfg(test)]
mod tests;

use bakehouse_geometry::renumber_used_vertices;
use bytemuck::{Pod, Zeroable};
use foldhash::{HashMap, HashMapExt};
use glam::{DVec2, IVec2};

pub use self::convex::{MergeLimits, Polygon};
pub use self::decimate::DecimationLimits;

pub const NO_FACE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    /// In units.
    pub point: IVec2,
    /// In metres.
    pub height: f32,
    /// How far the mesh may stray from that height.
    pub tolerance: f32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Face<L> {
    /// The face lies to the left of each edge.
    pub corners: [u32; 3],
    pub label: L,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Surface<L> {
    pub vertices: Vec<Vertex>,
    pub faces: Vec<Face<L>>,
}

impl<L> Default for Surface<L> {
    fn default() -> Self {
        Self { vertices: Vec::new(), faces: Vec::new() }
    }
}

impl<L> Face<L> {
    pub fn edges(&self) -> [[u32; 2]; 3] {
        let [a, b, c] = self.corners;
        [[a, b], [b, c], [c, a]]
    }
}

/// Twice a triangle's area, which is positive if its corners turn left.
#[inline]
pub fn turn(a: IVec2, b: IVec2, c: IVec2) -> i64 {
    (b - a).as_i64vec2().perp_dot((c - a).as_i64vec2())
}

impl<L: Copy> Surface<L> {
    pub fn append(&mut self, other: Self) {
        let first = self.vertices.len() as u32;
        self.vertices.extend(other.vertices);
        let moved = |face: Face<L>| Face { corners: face.corners.map(|corner| corner + first), ..face };
        self.faces.extend(other.faces.into_iter().map(moved));
    }

    /// The same faces, each labelled by its index and its old label.
    pub fn relabel<M>(self, mut label: impl FnMut(usize, L) -> M) -> Surface<M> {
        let faces = self.faces.into_iter().enumerate();
        let faces =
            faces.map(|(index, face)| Face { corners: face.corners, label: label(index, face.label) }).collect();
        Surface { vertices: self.vertices, faces }
    }

    #[inline]
    pub fn point(&self, vertex: u32) -> IVec2 {
        self.vertices[vertex as usize].point
    }

    /// A vertex as a point and a height, in doubles.
    pub fn corner(&self, vertex: u32) -> (DVec2, f64) {
        (self.point(vertex).as_dvec2(), self.vertices[vertex as usize].height.into())
    }

    /// In square units, as seen from above.
    pub fn area(&self, face: &Face<L>) -> f64 {
        let [a, b, c] = face.corners.map(|corner| self.point(corner));
        turn(a, b, c) as f64 / 2.0
    }

    pub fn drop_unused_vertices(&mut self) {
        let mut triangles: Vec<[u32; 3]> = self.faces.iter().map(|face| face.corners).collect();
        let used = renumber_used_vertices(&mut triangles, self.vertices.len());
        self.vertices = used.into_iter().map(|old| self.vertices[old]).collect();
        self.faces.iter_mut().zip(triangles).for_each(|(face, corners)| face.corners = corners);
    }

    /// Some of the faces, with only their own vertices.
    pub fn part(&self, indices: impl Iterator<Item = usize>) -> Self {
        let faces: Vec<&Face<L>> = indices.map(|index| &self.faces[index]).collect();
        let mut used: Vec<u32> = faces.iter().flat_map(|face| face.corners).collect();
        used.sort_unstable();
        used.dedup();
        let renumber = |face: &Face<L>| Face {
            corners: face.corners.map(|corner| used.partition_point(|&other| other < corner) as u32),
            ..*face
        };
        Self {
            faces: faces.into_iter().map(renumber).collect(),
            vertices: used.iter().map(|&old| self.vertices[old as usize]).collect(),
        }
    }

    /// Keeps the faces whose indices `is_kept` agrees to.
    pub fn retain(&mut self, is_kept: impl Fn(usize) -> bool) {
        let mut indices = 0..;
        self.faces.retain(|_| indices.next().is_some_and(&is_kept));
        self.drop_unused_vertices();
    }

    /// For each edge of each face, the face across it.
    pub fn neighbours(&self) -> Vec<[u32; 3]> {
        let mut neighbours = vec![[NO_FACE; 3]; self.faces.len()];
        let mut waiting = HashMap::new();
        for (index, face) in self.faces.iter().enumerate() {
            for (edge, [from, to]) in face.edges().into_iter().enumerate() {
                match waiting.remove(&[to, from]) {
                    Some((other, other_edge)) => {
                        neighbours[index][edge] = other as u32;
                        let across: &mut [u32; 3] = &mut neighbours[other];
                        across[other_edge] = index as u32;
                    }
                    None => drop(waiting.insert([from, to], (index, edge))),
                }
            }
        }
        neighbours
    }

    /// Numbers the sets of faces that edges join, where `joins` agrees. Returns each face's number, and how many there are.
    pub fn components(&self, neighbours: &[[u32; 3]], joins: impl Fn(L, L) -> bool) -> (Vec<u32>, usize) {
        let mut numbers = vec![u32::MAX; self.faces.len()];
        let mut count = 0;
        let mut pending = Vec::new();
        for seed in 0..self.faces.len() {
            if numbers[seed] != u32::MAX {
                continue;
            }
            numbers[seed] = count;
            pending.push(seed);
            while let Some(face) = pending.pop() {
                for next in neighbours[face].into_iter().filter(|&next| next != NO_FACE).map(|next| next as usize) {
                    if numbers[next] == u32::MAX && joins(self.faces[face].label, self.faces[next].label) {
                        numbers[next] = count;
                        pending.push(next);
                    }
                }
            }
            count += 1;
        }
        (numbers, count as usize)
    }
}
