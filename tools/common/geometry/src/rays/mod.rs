//! Rays against triangles: two-sided, watertight, and with the same answers on every processor.
//!
//! Triangles are grouped into [`leaves`] of eight under a [`tree`] (a BVH) of eight-way nodes, so that every step of
//! [`traverse`] is one operation on eight [`lanes`].

mod aabb;
#[cfg(target_arch = "x86_64")]
mod avx2;
mod closest;
mod lanes;
mod leaves;
mod overlap;
#[cfg(test)]
mod tests;
mod traverse;
mod tree;
mod triangles;

use std::sync::LazyLock;

use glam::Vec3;

pub use self::closest::{ClosestPoint, closest_to_origin};
use self::tree::Bvh;
use crate::Mesh;

/// Set to anything but `0`, this environment variable turns AVX2 off. Results do not change.
const PORTABLE_VARIABLE: &str = "BAKEHOUSE_PORTABLE";

/// Work on fewer triangles than this is not shared between threads.
const MIN_PARALLEL_TRIANGLES: usize = 1 << 17;

/// The points `origin + direction * distance`, for distances from `near` to `far` inclusive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Distances are in multiples of its length. A ray whose direction is zero or not finite hits nothing.
    pub direction: Vec3,
    /// The minimum distance. Below zero counts as zero.
    pub near: f32,
    /// The maximum distance.
    pub far: f32,
}

impl Ray {
    /// A ray without an end.
    #[inline]
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, direction, near: 0.0, far: f32::INFINITY }
    }

    /// The straight line between two points, along which distances run from 0 to 1.
    #[inline]
    pub fn between(from: Vec3, to: Vec3) -> Self {
        Self::new(from, to - from).within(1.0)
    }

    /// The same ray, with an end.
    #[inline]
    pub fn within(self, far: f32) -> Self {
        Self { far, ..self }
    }

    /// The point at a distance.
    #[inline]
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }
}

/// Where a ray meets a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// In multiples of the ray's direction.
    pub distance: f32,
    /// Its index in the mesh. A triangle without area may be hit where it closes a crack between others.
    pub triangle: u32,
    /// The weights of the triangle's three corners. They sum to one.
    pub barycentrics: Vec3,
    /// Whether the corners run anticlockwise as the ray sees them.
    pub front: bool,
}

impl Hit {
    /// A point of a triangle that no ray has found.
    pub fn on(triangle: u32, barycentrics: Vec3, front: bool) -> Self {
        Self { distance: 0.0, triangle, barycentrics, front }
    }
}

/// A mesh prepared for rays. It keeps its own copy of the triangles, and threads may share it.
pub struct Tracer {
    tree: Bvh,
    #[cfg(target_arch = "x86_64")]
    avx2: Option<avx2::Avx2>,
}

impl Tracer {
    /// Builds the tree, which is the same at any thread count.
    pub fn new(mesh: &Mesh) -> Self {
        static PORTABLE: LazyLock<bool> =
            LazyLock::new(|| std::env::var_os(PORTABLE_VARIABLE).is_some_and(|value| value != "0"));
        Self::with_instruction_set(mesh, *PORTABLE)
    }

    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    fn with_instruction_set(mesh: &Mesh, portable: bool) -> Self {
        Self {
            tree: Bvh::build(leaves::build_leaves(mesh)),
            #[cfg(target_arch = "x86_64")]
            avx2: avx2::Avx2::detect().filter(|_| !portable),
        }
    }

    /// The first hit. Of several at one distance, it is the one with the lowest triangle index.
    pub fn nearest(&self, ray: &Ray) -> Option<Hit> {
        self.nearest_where(ray, |_| true)
    }

    /// Whether the ray hits anything, which is quicker to find than what it hits first.
    pub fn is_blocked(&self, ray: &Ray) -> bool {
        self.is_blocked_where(ray, |_| true)
    }

    /// The first hit for which `accept` returns true. It is called for hits in no set order, at most once for each;
    /// one that always returns false sees every hit.
    #[inline]
    pub fn nearest_where(&self, ray: &Ray, accept: impl FnMut(&Hit) -> bool) -> Option<Hit> {
        self.trace::<false>(ray, accept)
    }

    /// Whether there is any hit for which `accept` returns true.
    #[inline]
    pub fn is_blocked_where(&self, ray: &Ray, accept: impl FnMut(&Hit) -> bool) -> bool {
        self.trace::<true>(ray, accept).is_some()
    }

    #[inline]
    fn trace<const ANY_HIT: bool>(&self, ray: &Ray, accept: impl FnMut(&Hit) -> bool) -> Option<Hit> {
        let ray = &traverse::PreparedRay::new(ray)?;
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.avx2 {
            return avx2.trace::<ANY_HIT>(&self.tree, ray, accept);
        }
        traverse::trace_portable::<ANY_HIT>(&self.tree, ray, accept)
    }
}
