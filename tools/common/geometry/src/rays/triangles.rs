//! The triangle test of Woop, Benthin and Wald, "Watertight Ray/Triangle Intersection" (2013).
//!
//! Space is sheared so that the ray is the third axis. Two triangles that share an edge then compute the same
//! edge function for it with opposite signs, so no ray passes between them.

use glam::{DVec3, Vec3};

use super::Hit;
use super::lanes::{InstructionSet, LaneArray, Lanes};
use super::leaves::Leaf;
use super::traverse::PreparedRay;

/// The shear that maps a ray onto the last axis. Its axes are in an order that puts the direction's largest component
/// last.
pub struct Shear {
    axes: [usize; 3],
    origin: [f32; 3],
    slopes: [f32; 2],
    /// The distance along the ray for each unit along the last axis.
    depth_scale: f32,
}

/// The triangles of a leaf that a ray's line may pass through.
pub struct Candidates {
    pub mask: u32,
    /// Twice the signed area opposite each corner.
    areas: [LaneArray; 3],
    /// The corners' depths, weighted by those areas.
    depths: LaneArray,
}

impl Shear {
    #[inline(always)]
    pub fn new(ray: &PreparedRay) -> Self {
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
            depth_scale: inverse[z],
        }
    }

    #[inline(always)]
    fn corner<I: InstructionSet>(&self, simd: I, leaf: &Leaf, corner: usize) -> [I::Lanes; 3] {
        let [x, y, z] = self.axes;
        let depth = simd.load(&leaf.corners[z][corner]) - simd.splat(self.origin[2]);
        [
            simd.load(&leaf.corners[x][corner]) - simd.splat(self.origin[0]) - simd.splat(self.slopes[0]) * depth,
            simd.load(&leaf.corners[y][corner]) - simd.splat(self.origin[1]) - simd.splat(self.slopes[1]) * depth,
            depth,
        ]
    }

    #[inline(always)]
    pub fn candidates(&self, simd: impl InstructionSet, leaf: &Leaf) -> Option<Candidates> {
        let [a, b, c] = [self.corner(simd, leaf, 0), self.corner(simd, leaf, 1), self.corner(simd, leaf, 2)];
        let u = c[0] * b[1] - c[1] * b[0];
        let v = a[0] * c[1] - a[1] * c[0];
        let w = b[0] * a[1] - b[1] * a[0];
        let zero = simd.splat(0.0);
        let mask = zero.le_mask(u.min(v).min(w)) | u.max(v).max(w).le_mask(zero);
        if mask == 0 {
            return None;
        }
        let depths = (u * a[2] + v * b[2] + w * c[2]).store();
        Some(Candidates { mask, areas: [u.store(), v.store(), w.store()], depths })
    }

    /// Where the ray's line meets one candidate, which may be outside the ray's range.
    #[inline(always)]
    pub fn hit(&self, simd: impl InstructionSet, leaf: &Leaf, candidates: &Candidates, lane: usize) -> Option<Hit> {
        let mut areas =
            Vec3::new(candidates.areas[0].0[lane], candidates.areas[1].0[lane], candidates.areas[2].0[lane]);
        let mut depth = candidates.depths.0[lane];
        if areas.x * areas.y * areas.z == 0.0 {
            std::hint::cold_path();
            let mut corners = [DVec3::ZERO; 3];
            for (corner, position) in corners.iter_mut().enumerate() {
                let [x, y, z] = self.corner(simd, leaf, corner);
                *position = Vec3::new(x.store().0[lane], y.store().0[lane], z.store().0[lane]).as_dvec3();
            }
            (areas, depth) = intersect_in_double_precision(corners)?;
        }
        let area = areas.x + areas.y + areas.z;
        Some(Hit {
            distance: depth / area * self.depth_scale,
            triangle: leaf.triangles[lane],
            barycentrics: areas / area,
            front: (area > 0.0) == (self.depth_scale > 0.0),
        })
    }
}

/// Tests again a candidate for which rounding may have made an area zero. In double precision the signs are exact.
#[inline(always)]
fn intersect_in_double_precision([a, b, c]: [DVec3; 3]) -> Option<(Vec3, f32)> {
    let areas = DVec3::new(c.x * b.y - c.y * b.x, a.x * c.y - a.y * c.x, b.x * a.y - b.y * a.x);
    let inside = (areas.min_element() < 0.0) != (areas.max_element() > 0.0);
    let areas = areas / areas.element_sum().abs();
    inside.then(|| (areas.as_vec3(), (areas.x * a.z + areas.y * b.z + areas.z * c.z) as f32))
}
