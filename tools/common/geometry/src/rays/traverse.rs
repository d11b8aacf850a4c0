//! Walks the tree for one ray, nearest box first.
//!
//! Everything here is inlined into its caller and avoids closures, so that it is compiled for the caller's
//! instruction set.

use arrayvec::ArrayVec;
use glam::Vec3A;

use super::lanes::{InstructionSet, LaneArray, Lanes, Portable, WIDTH, take_lane};
use super::tree::{Bvh, Child, MAX_DEPTH, Node};
use super::triangles::Shear;
use super::{Hit, Ray};

/// Exit distances and the end of the ray are multiplied by this, so that rounding never hides a triangle inside (Ize,
/// "Robust BVH Ray Traversal", 2013).
const FAR_SCALE: f32 = 1.0 + 16.0 * f32::EPSILON;
/// Stands in for the reciprocal of zero, since infinity times zero would be NaN.
const MAX_RECIPROCAL: f32 = 1e30;
/// Rays end no later than this, so that multiplying by [`FAR_SCALE`] cannot overflow.
const MAX_DISTANCE: f32 = f32::MAX / 2.0;

type Stack = ArrayVec<StackEntry, { MAX_DEPTH * WIDTH }>;

/// A child in the low half, and the bits of the distance at which the ray enters it in the high half, so that two are
/// ordered without a branch.
#[derive(Clone, Copy)]
struct StackEntry(u64);

impl StackEntry {
    #[inline(always)]
    fn new(node: &Node, entry_distances: &LaneArray, lane: usize) -> Self {
        Self(u64::from(entry_distances.0[lane].abs().to_bits()) << 32 | u64::from(node.children[lane].0))
    }

    #[inline(always)]
    fn child(self) -> Child {
        Child(self.0 as u32)
    }

    #[inline(always)]
    fn distance(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    /// The nearer, then the farther.
    #[inline(always)]
    fn sorted_pair(self, other: Self) -> (Self, Self) {
        (Self(self.0.min(other.0)), Self(self.0.max(other.0)))
    }
}

/// A ray that can hit something, laid out for vector loads.
pub struct PreparedRay {
    pub origin: Vec3A,
    pub direction: Vec3A,
    pub inverse: Vec3A,
    near: f32,
    far: f32,
}

impl PreparedRay {
    #[inline(always)]
    pub fn new(ray: &Ray) -> Option<Self> {
        let origin = Vec3A::from(ray.origin);
        let direction = Vec3A::from(ray.direction);
        let inverse = direction.recip().min(Vec3A::splat(MAX_RECIPROCAL)).max(Vec3A::splat(-MAX_RECIPROCAL));
        let prepared = Self { origin, direction, inverse, near: ray.near.max(0.0), far: ray.far.min(MAX_DISTANCE) };
        ((origin + direction).is_finite() && direction != Vec3A::ZERO && ray.near <= ray.far).then_some(prepared)
    }
}

#[inline(never)]
pub fn trace_portable<const ANY_HIT: bool>(
    tree: &Bvh,
    ray: &PreparedRay,
    accept: impl FnMut(&Hit) -> bool,
) -> Option<Hit> {
    trace::<_, ANY_HIT>(Portable, tree, ray, accept)
}

/// The nearest accepted hit, or with `ANY_HIT` the first that is found.
#[inline(always)]
pub fn trace<I: InstructionSet, const ANY_HIT: bool>(
    simd: I,
    tree: &Bvh,
    ray: &PreparedRay,
    mut accept: impl FnMut(&Hit) -> bool,
) -> Option<Hit> {
    let slabs = Slabs::new(simd, ray);
    let shear = Shear::new(ray);
    let near = ray.near;
    let mut far = ray.far;
    let mut stack = Stack::new();
    let mut child = Child::ROOT;
    let mut best: Option<Hit> = None;
    let mut far_lanes = simd.splat(far * FAR_SCALE);

    loop {
        if !child.is_leaf() {
            let node = &tree.nodes[child.index()];
            let (hit_mask, entry_distances) = slabs.intersect(simd, node, far_lanes);
            if hit_mask != 0 {
                child = push_children::<I, ANY_HIT>(simd, tree, node, hit_mask, entry_distances, &mut stack);
                continue;
            }
        } else {
            let leaf = &tree.leaves[child.index()];
            if let Some(mut candidates) = shear.candidates(simd, leaf) {
                while candidates.mask != 0 {
                    let lane = take_lane(&mut candidates.mask);
                    if let Some(hit) = shear.hit(simd, leaf, &candidates, lane)
                        && (near..=far).contains(&hit.distance)
                        && (hit.distance < far || best.is_none_or(|best| hit.triangle < best.triangle))
                        && accept(&hit)
                    {
                        if ANY_HIT {
                            return Some(hit);
                        }
                        best = Some(hit);
                        far = hit.distance;
                        far_lanes = simd.splat(hit.distance * FAR_SCALE);
                    }
                }
            }
        }
        child = loop {
            match stack.pop() {
                Some(next) if ANY_HIT || next.distance() <= far * FAR_SCALE => break next.child(),
                Some(_) => {}
                None => return best,
            }
        };
    }
}

/// Returns the nearest of the children that the ray enters, and pushes the others with the nearest on top.
#[inline(always)]
fn push_children<I: InstructionSet, const ANY_HIT: bool>(
    simd: I,
    tree: &Bvh,
    node: &Node,
    mut hit_mask: u32,
    entry_distances: I::Lanes,
    stack: &mut Stack,
) -> Child {
    let lane = take_lane(&mut hit_mask);
    prefetch(simd, tree, node.children[lane]);
    if hit_mask == 0 {
        return node.children[lane];
    }
    let entry_distances = &entry_distances.store();
    let bottom = stack.len();
    let mut nearest = StackEntry::new(node, entry_distances, lane);
    while hit_mask != 0 {
        let mut other = StackEntry::new(node, entry_distances, take_lane(&mut hit_mask));
        if !ANY_HIT {
            (nearest, other) = nearest.sorted_pair(other);
            for stacked in &mut stack[bottom..] {
                (other, *stacked) = other.sorted_pair(*stacked);
            }
        }
        stack.push(other);
    }
    nearest.child()
}

#[inline(always)]
fn prefetch(simd: impl InstructionSet, tree: &Bvh, child: Child) {
    if child.is_leaf() { simd.prefetch(&tree.leaves, child.index()) } else { simd.prefetch(&tree.nodes, child.index()) }
}

/// A ray prepared for the slab test against eight boxes.
struct Slabs<L> {
    axes: [Slab<L>; 3],
    near: L,
}

struct Slab<L> {
    /// Whether the ray meets the upper plane first.
    is_negative: bool,
    origin: L,
    inverse: L,
    /// `inverse` times [`FAR_SCALE`], for the plane where the ray leaves.
    far_inverse: L,
}

impl<L: Lanes> Slabs<L> {
    #[inline(always)]
    fn new(simd: impl InstructionSet<Lanes = L>, ray: &PreparedRay) -> Self {
        let origin = ray.origin;
        let [x, y, z] = ray.inverse.to_array();
        let near = ray.near;
        let axes = [Slab::new(simd, origin.x, x), Slab::new(simd, origin.y, y), Slab::new(simd, origin.z, z)];
        Self { axes, near: simd.splat(near) }
    }

    /// The children whose boxes the ray enters, and the distances at which it does.
    #[inline(always)]
    fn intersect(&self, simd: impl InstructionSet<Lanes = L>, node: &Node, far: L) -> (u32, L) {
        let [x, y, z] = &self.axes;
        let (enter_x, exit_x) = x.span(simd, node, 0);
        let (enter_y, exit_y) = y.span(simd, node, 1);
        let (enter_z, exit_z) = z.span(simd, node, 2);
        let entry_distances = enter_x.max(enter_y).max(enter_z.max(self.near));
        let exit_distances = exit_x.min(exit_y).min(exit_z.min(far));
        (entry_distances.le_mask(exit_distances), entry_distances)
    }
}

impl<L: Lanes> Slab<L> {
    #[inline(always)]
    fn new(simd: impl InstructionSet<Lanes = L>, origin: f32, inverse: f32) -> Self {
        Self {
            is_negative: inverse < 0.0,
            origin: simd.splat(origin),
            inverse: simd.splat(inverse),
            far_inverse: simd.splat(inverse * FAR_SCALE),
        }
    }

    /// The distances at which the ray enters and leaves each child's slab along one axis.
    #[inline(always)]
    fn span(&self, simd: impl InstructionSet<Lanes = L>, node: &Node, axis: usize) -> (L, L) {
        let planes = &node.planes[axis];
        let first = &planes[usize::from(self.is_negative)];
        let last = &planes[usize::from(!self.is_negative)];
        ((simd.load(first) - self.origin) * self.inverse, (simd.load(last) - self.origin) * self.far_inverse)
    }
}
