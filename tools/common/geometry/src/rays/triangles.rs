//! The triangle test of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013).
//!
//! Space is sheared so that the ray is the third axis. Two triangles that share an edge then work out the same
//! number for it with opposite signs, so no ray passes between them.

use glam::{DVec3, Vec3};

use super::Hit;
use super::lanes::{Instructions, Lanes, Row};
use super::leaves::Leaf;
use super::traverse::Line;

/// A ray as a shear. Its axes are in an order that puts the direction's largest component last.
pub struct Shear {
    axes: [usize; 3],
    origin: [f32; 3],
    slopes: [f32; 2],
    /// The distance along the ray for each unit along the last axis.
    stretch: f32,
}

/// The triangles of a leaf that a ray's line may pass through.
pub struct Candidates {
    pub mask: u32,
    /// Twice the signed area opposite each corner.
    areas: [Row; 3],
    /// The corners' depths, weighted by those areas.
    depths: Row,
}

impl Shear {
    #[inline(always)]
    pub fn new(ray: &Line) -> Self {
        let [origin, direction, inverse]: [&[f32; 3]; 3] =
            [ray.origin.as_ref(), ray.direction.as_ref(), ray.inverse.as_ref()];
        let size = ray.direction.abs();
        let [x, y, z] = match (size.z > size.x && size.z > size.y, size.y > size.x) {
            (true, _) => [0, 1, 2],
            (false, true) => [2, 0, 1],
            (false, false) => [1, 2, 0],
        };
        Self {
            axes: [x, y, z],
            origin: [origin[x], origin[y], origin[z]],
            slopes: [direction[x] * inverse[z], direction[y] * inverse[z]],
            stretch: inverse[z],
        }
    }

    #[inline(always)]
    fn corner<I: Instructions>(&self, set: I, leaf: &Leaf, corner: usize) -> [I::Lanes; 3] {
        let [x, y, z] = self.axes;
        let depth = set.load(&leaf.corners[z][corner]) - set.splat(self.origin[2]);
        [
            set.load(&leaf.corners[x][corner]) - set.splat(self.origin[0]) - set.splat(self.slopes[0]) * depth,
            set.load(&leaf.corners[y][corner]) - set.splat(self.origin[1]) - set.splat(self.slopes[1]) * depth,
            depth,
        ]
    }

    #[inline(always)]
    pub fn candidates(&self, set: impl Instructions, leaf: &Leaf) -> Option<Candidates> {
        let [a, b, c] = [self.corner(set, leaf, 0), self.corner(set, leaf, 1), self.corner(set, leaf, 2)];
        let (u, v, w) = (c[0] * b[1] - c[1] * b[0], a[0] * c[1] - a[1] * c[0], b[0] * a[1] - b[1] * a[0]);
        let zero = set.splat(0.0);
        let mask = zero.at_most(u.min(v).min(w)) | u.max(v).max(w).at_most(zero);
        if mask == 0 {
            return None;
        }
        let depths = (u * a[2] + v * b[2] + w * c[2]).store();
        Some(Candidates { mask, areas: [u.store(), v.store(), w.store()], depths })
    }

    /// Where the ray's line meets one candidate, which may be outside the ray's range.
    #[inline(always)]
    pub fn hit(&self, set: impl Instructions, leaf: &Leaf, found: &Candidates, lane: usize) -> Option<Hit> {
        let mut areas = Vec3::new(found.areas[0].0[lane], found.areas[1].0[lane], found.areas[2].0[lane]);
        let mut depth = found.depths.0[lane];
        if areas.x * areas.y * areas.z == 0.0 {
            std::hint::cold_path();
            let mut corners = [DVec3::ZERO; 3];
            for (corner, position) in corners.iter_mut().enumerate() {
                let [x, y, z] = self.corner(set, leaf, corner);
                *position = Vec3::new(x.store().0[lane], y.store().0[lane], z.store().0[lane]).as_dvec3();
            }
            (areas, depth) = on_an_edge(corners)?;
        }
        let area = areas.x + areas.y + areas.z;
        Some(Hit {
            distance: depth / area * self.stretch,
            triangle: leaf.triangles[lane],
            barycentrics: areas / area,
            front: (area > 0.0) == (self.stretch > 0.0),
        })
    }
}

/// Settles a candidate for which rounding may have made an area zero. In double precision the signs are exact.
#[inline(always)]
fn on_an_edge([a, b, c]: [DVec3; 3]) -> Option<(Vec3, f32)> {
    let areas = DVec3::new(c.x * b.y - c.y * b.x, a.x * c.y - a.y * c.x, b.x * a.y - b.y * a.x);
    let inside = (areas.min_element() < 0.0) != (areas.max_element() > 0.0);
    let areas = areas / areas.element_sum().abs();
    inside.then(|| (areas.as_vec3(), (areas.x * a.z + areas.y * b.z + areas.z * c.z) as f32))
}
