//! Merges faces into convex polygons, across the longest edges first (after Hertel and Mehlhorn, "Fast Triangulation of
//! Simple Polygons", 1983).

use std::cmp::Reverse;

use bakehouse_geometry::UnionFind;
use bakehouse_nav_query::plan::Plane;
use smallvec::{SmallVec, smallvec};

use super::{NO_FACE, Surface, turn};

pub struct MergeLimits {
    pub max_corners: usize,
    /// How far a corner may be above or below the polygon's plane.
    pub max_warp_m: f64,
}

pub struct Polygon<L> {
    /// It lies to the left of each edge.
    pub corners: SmallVec<[u32; 8]>,
    /// The faces that it was made from.
    pub faces: SmallVec<[u32; 4]>,
    pub label: L,
}

impl<L> Polygon<L> {
    pub fn edges(&self) -> impl Iterator<Item = [u32; 2]> {
        self.corners.iter().zip(self.corners.iter().cycle().skip(1)).map(|(&from, &to)| [from, to])
    }
}

impl<L: Copy + Eq> Surface<L> {
    pub fn convex_polygons(&self, limits: &MergeLimits) -> Vec<Polygon<L>> {
        let mut edges = Vec::new();
        for ((index, face), across) in (0_u32..).zip(&self.faces).zip(self.neighbours()) {
            for (ends, other) in face.edges().into_iter().zip(across) {
                if other != NO_FACE && index < other && face.label == self.faces[other as usize].label {
                    let length = (self.point(ends[0]) - self.point(ends[1])).as_i64vec2().length_squared();
                    edges.push((Reverse(length), [index, other], ends));
                }
            }
        }
        edges.sort_unstable();

        let alone = |(index, face): (u32, &super::Face<L>)| Polygon {
            corners: SmallVec::from_slice(&face.corners),
            faces: smallvec![index],
            label: face.label,
        };
        let mut polygons: Vec<Polygon<L>> = (0..).zip(&self.faces).map(alone).collect();
        let mut sets = UnionFind::new(polygons.len());
        for (_, faces, ends) in edges {
            let [one, other] = faces.map(|face| sets.root(face) as usize);
            if let Some(corners) = self.merged(&polygons[one].corners, &polygons[other].corners, ends, limits) {
                let faces = std::mem::take(&mut polygons[one.max(other)].faces);
                polygons[one.min(other)].faces.extend(faces);
                polygons[one.min(other)].corners = corners;
                sets.join(one as u32, other as u32);
            }
        }
        polygons.retain(|polygon| !polygon.faces.is_empty());
        polygons
    }

    /// The outline of two polygons, of which the first has the edge between them in this direction.
    fn merged(
        &self,
        one: &[u32],
        other: &[u32],
        [from, to]: [u32; 2],
        limits: &MergeLimits,
    ) -> Option<SmallVec<[u32; 8]>> {
        let count = one.len() + other.len() - 2;
        if count > limits.max_corners {
            return None;
        }
        let mut corners = SmallVec::with_capacity(count);
        for (ring, start) in [(one, to), (other, from)] {
            corners.extend(ring.iter().cycle().skip_while(|&&corner| corner != start).take(ring.len() - 1).copied());
        }
        let is_convex = |index: usize| {
            let [a, b, c] = [count - 1, 0, 1].map(|offset| self.point(corners[(index + offset) % count]));
            turn(a, b, c) > 0 || (turn(a, b, c) == 0 && (b - a).as_i64vec2().dot((c - b).as_i64vec2()) > 0)
        };
        if !is_convex(0) || !is_convex(one.len() - 1) {
            return None;
        }
        let points = corners.iter().map(|&corner| self.corner(corner));
        let plane = Plane::fit(points.clone());
        points
            .into_iter()
            .all(|(point, height)| (plane.at(point) - height).abs() <= limits.max_warp_m)
            .then_some(corners)
    }
}
