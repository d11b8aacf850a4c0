//! Convex polygons, in voxels.

use bakehouse_geometry::Bounds;
use bakehouse_tome_query::Plane;
use glam::DVec3;
use smallvec::SmallVec;

/// Few polygons have more corners than this, so few allocate.
const INLINE_CORNERS: usize = 6;

/// A flat convex polygon.
#[derive(Clone, Debug, Default)]
pub struct Polygon(SmallVec<[DVec3; INLINE_CORNERS]>);

impl FromIterator<DVec3> for Polygon {
    fn from_iter<Corners: IntoIterator<Item = DVec3>>(corners: Corners) -> Self {
        Self(corners.into_iter().collect())
    }
}

impl Polygon {
    /// A part of a plane that holds all of its cut through a box.
    pub fn across(plane: Plane, [min, max]: [DVec3; 2]) -> Self {
        let axis = plane.normal.abs().max_position();
        let right = (axis + 1) % 3;
        let up = (axis + 2) % 3;
        let corner = |(for_right, for_up): (DVec3, DVec3)| {
            let mut point = DVec3::ZERO;
            point[right] = for_right[right];
            point[up] = for_up[up];
            point[axis] = -plane.height_of(point) / plane.normal[axis];
            point
        };
        [(min, min), (max, min), (max, max), (min, max)].map(corner).into_iter().collect()
    }

    #[inline]
    pub fn corners(&self) -> &[DVec3] {
        &self.0
    }

    pub fn area(&self) -> f64 {
        let Some((&first, others)) = self.0.split_first() else { return 0.0 };
        others.windows(2).map(|edge| (edge[0] - first).cross(edge[1] - first)).sum::<DVec3>().length() / 2.0
    }

    /// The mean of its corners.
    pub fn centre(&self) -> DVec3 {
        self.0.iter().sum::<DVec3>() / self.0.len() as f64
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.0.iter().map(|corner| corner.as_vec3()))
    }

    /// Its parts below and above a plane that cuts it. A corner within `thickness` of the plane belongs to both. This is
    /// the clipping of Sutherland and Hodgman (1974).
    pub fn split(&self, plane: Plane, thickness: f64) -> [Self; 2] {
        let [mut below, mut above] = [Self::default(), Self::default()];
        let mut from = self.0[self.0.len() - 1];
        let mut start = plane.height_of(from);
        for &to in &self.0 {
            let end = plane.height_of(to);
            if (start > thickness && end < -thickness) || (start < -thickness && end > thickness) {
                let crossing = from + (to - from) * (start / (start - end));
                below.0.push(crossing);
                above.0.push(crossing);
            }
            if end <= thickness {
                below.0.push(to);
            }
            if end >= -thickness {
                above.0.push(to);
            }
            (from, start) = (to, end);
        }
        [below, above]
    }

    /// Its part on or above all of some planes, if there is one.
    pub fn above_all(mut self, planes: impl IntoIterator<Item = Plane>) -> Option<Self> {
        for plane in planes {
            match plane.heights_of(&self.0) {
                (0.0.., _) => {}
                (_, ..=0.0) => return None,
                _ => [_, self] = self.split(plane, 0.0),
            }
        }
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diagonal_plane_cuts_a_cube_in_a_hexagon_and_trims_its_corner() {
        let cube = [DVec3::ZERO, DVec3::ONE];
        let diagonal = |through: f64| Plane::through(DVec3::splat(through), DVec3::ONE.normalize());
        let hexagon = Polygon::across(diagonal(0.5), cube).above_all(Plane::around(cube)).unwrap();
        assert!((hexagon.area() - 0.75 * 3f64.sqrt()).abs() < 1e-12);

        let halves = hexagon.split(Plane::across(0, 0.5), 0.0);
        assert!(halves.iter().all(|half| (half.area() - hexagon.area() / 2.0).abs() < 1e-12));
        assert!(diagonal(0.9).trim(cube)[0].abs_diff_eq(DVec3::splat(0.7), 1e-12));
    }
}
