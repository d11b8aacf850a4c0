//! Points on a surface, in the level's own space.

use bakehouse_nav_query::box_tree::{self, BoxNode, visit_near};
use bakehouse_nav_query::plan::nearest_on_triangle;
use glam::{DVec2, Vec3};

use super::{Face, Surface};
use crate::lattice::Lattice;

/// Steps of Roberts's R2 sequence, which spreads any number of points evenly over a square.
const R2_STEPS: DVec2 = DVec2::new(0.754_877_666_246_692_7, 0.569_840_290_998_053_2);

/// Finds the face that is nearest to a position.
pub struct Locator<'a, L> {
    surface: &'a Surface<L>,
    lattice: Lattice,
    tree: Vec<BoxNode>,
}

impl<L: Copy> Surface<L> {
    pub fn position(&self, vertex: u32, lattice: Lattice) -> Vec3 {
        let (point, height) = self.corner(vertex);
        lattice.to_level(point, height as f32)
    }

    /// Anticlockwise from above, as glTF has them.
    pub fn positions(&self, face: &Face<L>, lattice: Lattice) -> [Vec3; 3] {
        let [a, b, c] = face.corners;
        [a, c, b].map(|corner| self.position(corner, lattice))
    }

    /// Points spread evenly over some faces, as seen from above.
    pub fn spread_points(&self, faces: &[u32], count: usize, lattice: Lattice) -> Vec<Vec3> {
        let face = |index: &u32| &self.faces[*index as usize];
        let share = faces.iter().map(|index| self.area(face(index))).sum::<f64>() / count as f64;
        let mut points = Vec::with_capacity(count);
        let mut passed = 0.0;
        for face in faces.iter().map(face) {
            passed += self.area(face);
            while (points.len() as f64 + 0.5) * share < passed {
                let [a, b, c] = self.positions(face, lattice);
                let square = (R2_STEPS * (points.len() + 1) as f64).fract().as_vec2();
                let weights = if square.element_sum() > 1.0 { 1.0 - square } else { square };
                points.push(a + (b - a) * weights.x + (c - a) * weights.y);
            }
        }
        points
    }

    pub fn locator(&self, lattice: Lattice) -> Locator<'_, L> {
        Locator {
            surface: self,
            lattice,
            tree: box_tree::build(self.faces.iter().map(|face| self.positions(face, lattice))),
        }
    }
}

impl<L: Copy> Locator<'_, L> {
    /// The face's index, and its nearest point.
    pub fn nearest(&self, position: Vec3, reach_m: f32) -> Option<(usize, Vec3)> {
        self.nearest_where(position, reach_m, |_, _| true)
    }

    /// The same, of those that `accepts` agrees to.
    pub fn nearest_where(
        &self,
        position: Vec3,
        reach_m: f32,
        accepts: impl Fn(usize, Vec3) -> bool,
    ) -> Option<(usize, Vec3)> {
        let mut best = None;
        visit_near(&self.tree, position, Vec3::splat(reach_m), |face, reach| {
            let corners = self.surface.faces[face].corners.map(|corner| self.surface.corner(corner));
            let (point, height) = nearest_on_triangle(
                corners.map(|corner| corner.0),
                corners.map(|corner| corner.1),
                self.lattice.to_units(position),
            );
            let nearest = self.lattice.to_level(point, height as f32);
            if nearest.distance(position) <= reach.x && accepts(face, nearest) {
                best = Some((face, nearest));
                *reach = Vec3::splat(nearest.distance(position));
            }
        });
        best
    }
}
