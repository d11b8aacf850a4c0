//! The convex polygons on which sight lines start.

use glam::DVec3;

use crate::Plane;
use crate::aabb::Aabb;

/// A polygon that would have more corners than this is left uncut, which only lets more be seen.
const MAX_CORNERS: usize = 16;

#[derive(Clone, Debug)]
pub struct Polygon {
    corners: [DVec3; MAX_CORNERS],
    count: usize,
}

impl Polygon {
    const EMPTY: Self = Self { corners: [DVec3::ZERO; MAX_CORNERS], count: 0 };

    pub fn quad(corners: [DVec3; 4]) -> Self {
        let mut polygon = Self { count: corners.len(), ..Self::EMPTY };
        polygon.corners[..corners.len()].copy_from_slice(&corners);
        polygon
    }

    /// A part of a plane that holds all of its cut through a box.
    pub fn across(plane: Plane, bounds: Aabb) -> Self {
        let centre = bounds.min.midpoint(bounds.max).as_dvec3();
        let radius = centre.distance(bounds.max.as_dvec3());
        let centre = centre - plane.normal * plane.height_of(centre);
        let (right, up) = plane.normal.any_orthonormal_pair();
        Self::quad([right + up, right - up, -right - up, up - right].map(|corner| centre + corner * radius))
    }

    fn corners(&self) -> &[DVec3] {
        &self.corners[..self.count]
    }

    /// The lowest and the highest corner of its box.
    pub fn extent(&self) -> [DVec3; 2] {
        let widen = |[min, max]: [DVec3; 2], &corner| [min.min(corner), max.max(corner)];
        self.corners().iter().fold([DVec3::INFINITY, DVec3::NEG_INFINITY], widen)
    }

    /// The least and the greatest height of its corners above a plane.
    pub fn heights(&self, plane: Plane) -> (f64, f64) {
        plane.heights_of(self.corners())
    }

    /// Its part on or above a plane, if there is one. This is the clipping of Sutherland and Hodgman (1974).
    pub fn above(&self, plane: Plane) -> Option<Self> {
        let mut part = Self::EMPTY;
        let mut from = *self.corners().last()?;
        for &to in self.corners() {
            let [start, end] = [from, to].map(|corner| plane.height_of(corner));
            let crossing = ((start < 0.0) != (end < 0.0)).then(|| from.lerp(to, start / (start - end)));
            for corner in crossing.into_iter().chain((end >= 0.0).then_some(to)) {
                let Some(place) = part.corners.get_mut(part.count) else { return Some(self.clone()) };
                *place = corner;
                part.count += 1;
            }
            from = to;
        }
        (part.count > 0).then_some(part)
    }

    /// Its part above all of some planes, if there is one.
    pub fn above_all(self, planes: impl IntoIterator<Item = Plane>) -> Option<Self> {
        let clip = |part: Self, plane| if part.heights(plane).0 >= 0.0 { Some(part) } else { part.above(plane) };
        planes.into_iter().try_fold(self, clip)
    }

    /// Its part within a box, if there is one.
    pub fn within(self, min: DVec3, max: DVec3) -> Option<Self> {
        self.above_all(Plane::around([min, max]))
    }
}
