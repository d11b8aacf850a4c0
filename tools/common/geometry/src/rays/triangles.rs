//! The triangle test of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013).
//!
//! Space is sheared so that the ray is the third axis. Two triangles that share an edge then work out the same
//! number for it with opposite signs, so no ray passes between them.

use glam::Vec3;

use super::lanes::{Instructions, Lanes, WIDTH};
use super::leaves::Leaf;
use super::{Hit, Ray};

/// A ray as a shear. Its axes are in an order that puts the direction's largest component last.
pub struct Shear<L> {
    axes: [usize; 3],
    origin: [L; 3],
    slopes: [L; 2],
    /// The distance along the ray for each unit along the last axis.
    stretch: f32,
    zero: L,
}

/// The triangles of a leaf that a ray's line may pass through.
pub struct Candidates {
    pub mask: u32,
    /// Twice the signed area opposite each corner.
    areas: [[f32; WIDTH]; 3],
    /// The corners' depths, weighted by those areas.
    depths: [f32; WIDTH],
}

impl<L: Lanes> Shear<L> {
    #[inline(always)]
    pub fn new(set: impl Instructions<Lanes = L>, ray: &Ray, inverse: [f32; 3]) -> Self {
        let (origin, direction, size) = (ray.origin.to_array(), ray.direction.to_array(), ray.direction.abs());
        let z = if size.z > size.x.max(size.y) { 2 } else { usize::from(size.y > size.x) };
        let (x, y) = ((z + 1) % 3, (z + 2) % 3);
        Self {
            axes: [x, y, z],
            origin: [set.splat(origin[x]), set.splat(origin[y]), set.splat(origin[z])],
            slopes: [set.splat(direction[x] * inverse[z]), set.splat(direction[y] * inverse[z])],
            stretch: inverse[z],
            zero: set.splat(0.0),
        }
    }

    #[inline(always)]
    fn corner(&self, set: impl Instructions<Lanes = L>, leaf: &Leaf, corner: usize) -> [L; 3] {
        let [x, y, z] = self.axes;
        let depth = set.load(&leaf.corners[z][corner]) - self.origin[2];
        [
            set.load(&leaf.corners[x][corner]) - self.origin[0] - self.slopes[0] * depth,
            set.load(&leaf.corners[y][corner]) - self.origin[1] - self.slopes[1] * depth,
            depth,
        ]
    }

    #[inline(always)]
    pub fn candidates(&self, set: impl Instructions<Lanes = L>, leaf: &Leaf) -> Option<Candidates> {
        let [a, b, c] = [self.corner(set, leaf, 0), self.corner(set, leaf, 1), self.corner(set, leaf, 2)];
        let (u, v, w) = (c[0] * b[1] - c[1] * b[0], a[0] * c[1] - a[1] * c[0], b[0] * a[1] - b[1] * a[0]);
        let mask = self.zero.at_most(u.min(v).min(w)) | u.max(v).max(w).at_most(self.zero);
        if mask == 0 {
            return None;
        }
        let depths = (u * a[2] + v * b[2] + w * c[2]).to_array();
        Some(Candidates { mask, areas: [u.to_array(), v.to_array(), w.to_array()], depths })
    }

    /// Where the ray's line meets one candidate, which may be outside the ray's range.
    #[inline(always)]
    pub fn hit(&self, set: impl Instructions<Lanes = L>, leaf: &Leaf, found: &Candidates, lane: usize) -> Option<Hit> {
        let mut areas = Vec3::new(found.areas[0][lane], found.areas[1][lane], found.areas[2][lane]);
        let mut depth = found.depths[lane];
        if areas.x * areas.y * areas.z == 0.0 {
            let mut corners = [[0.0; 3]; 3];
            for (corner, coordinates) in corners.iter_mut().enumerate() {
                let [x, y, z] = self.corner(set, leaf, corner);
                *coordinates = [x.to_array()[lane], y.to_array()[lane], z.to_array()[lane]];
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
#[cold]
fn on_an_edge(corners: [[f32; 3]; 3]) -> Option<(Vec3, f32)> {
    let [a, b, c] = corners.map(|corner| Vec3::from(corner).as_dvec3());
    let areas = glam::DVec3::new(c.x * b.y - c.y * b.x, a.x * c.y - a.y * c.x, b.x * a.y - b.y * a.x);
    let inside = (areas.min_element() < 0.0) != (areas.max_element() > 0.0);
    let areas = areas / areas.element_sum().abs();
    inside.then(|| (areas.as_vec3(), (areas.x * a.z + areas.y * b.z + areas.z * c.z) as f32))
}
