//! Walks the tree for one ray, nearest box first.
//!
//! Everything here is inlined into its caller and avoids closures, so that it is compiled for the caller's
//! instruction set.

use arrayvec::ArrayVec;
use glam::Vec3A;

use super::lanes::{Instructions, Lanes, Portable, WIDTH, take_lane};
use super::tree::{Child, MAX_DEPTH, Node, Tree};
use super::triangles::Shear;
use super::{Hit, Ray};

/// Boxes begin this much sooner and end this much later, so that rounding never hides a triangle inside (Ize,
/// "Robust BVH Ray Traversal", 2013).
const SLACK: f32 = 8.0 * f32::EPSILON;
/// Stands in for the reciprocal of zero, since infinity times zero would be NaN.
const HUGE: f32 = 1e30;

/// Boxes put off for later, with the distance at which the ray enters each.
type Stack = ArrayVec<(Child, f32), { MAX_DEPTH * WIDTH }>;

#[inline(never)]
pub fn portable<const ANY: bool>(tree: &Tree, ray: &Ray, accept: impl FnMut(&Hit) -> bool) -> Option<Hit> {
    trace::<_, ANY>(Portable, tree, ray, accept)
}

/// The nearest accepted hit, or with `ANY` the first that is found.
#[inline(always)]
pub fn trace<I: Instructions, const ANY: bool>(
    set: I,
    tree: &Tree,
    ray: &Ray,
    mut accept: impl FnMut(&Hit) -> bool,
) -> Option<Hit> {
    let (origin, direction) = (Vec3A::from(ray.origin), Vec3A::from(ray.direction));
    let (near, mut far) = (ray.near.max(0.0), ray.far.min(f32::MAX));
    if !((origin + direction).is_finite() && direction != Vec3A::ZERO && ray.near <= ray.far) {
        return None;
    }
    let inverse = direction.recip().min(Vec3A::splat(HUGE)).max(Vec3A::splat(-HUGE)).to_array();
    let (slabs, shear) = (Slabs::new(set, ray, inverse, near), Shear::new(set, ray, inverse));
    let (mut stack, mut child, mut best) = (Stack::new(), Child::ROOT, None::<Hit>);
    let mut far_lanes = set.splat(far);
    loop {
        if !child.is_leaf() {
            let node = &tree.nodes[child.index()];
            let (entered, entries) = slabs.enter(set, node, far_lanes);
            if entered != 0 {
                child = choose::<ANY>(node, entered, entries, &mut stack);
                continue;
            }
        } else {
            let leaf = &tree.leaves[child.index()];
            if let Some(mut candidates) = shear.candidates(set, leaf) {
                while candidates.mask != 0 {
                    let lane = take_lane(&mut candidates.mask);
                    if let Some(hit) = shear.hit(set, leaf, &candidates, lane)
                        && (near..=far).contains(&hit.distance)
                        && (hit.distance < far || best.is_none_or(|best| hit.triangle < best.triangle))
                        && accept(&hit)
                    {
                        if ANY {
                            return Some(hit);
                        }
                        (best, far, far_lanes) = (Some(hit), hit.distance, set.splat(hit.distance));
                    }
                }
            }
        }
        child = loop {
            match stack.pop() {
                Some((child, entry)) if ANY || entry <= far => break child,
                Some(_) => {}
                None => return best,
            }
        };
    }
}

/// Takes the nearest of the children entered, and stacks the others with the nearest on top.
#[inline(always)]
fn choose<const ANY: bool>(node: &Node, mut entered: u32, entries: impl Lanes, stack: &mut Stack) -> Child {
    let lane = take_lane(&mut entered);
    if entered == 0 {
        return node.children[lane];
    }
    let (entries, bottom) = (entries.to_array(), stack.len());
    let mut nearest = (node.children[lane], entries[lane]);
    while entered != 0 {
        let lane = take_lane(&mut entered);
        let mut other = (node.children[lane], entries[lane]);
        if !ANY && other.1 < nearest.1 {
            std::mem::swap(&mut other, &mut nearest);
        }
        let mut place = stack.len();
        stack.push(other);
        while !ANY && place > bottom && stack[place - 1].1 < other.1 {
            (stack[place], stack[place - 1]) = (stack[place - 1], other);
            place -= 1;
        }
    }
    nearest.0
}

/// A ray as boxes see it.
struct Slabs<L> {
    axes: [Slab<L>; 3],
    near: L,
}

struct Slab<L> {
    /// Whether the ray meets the upper plane first.
    falling: bool,
    origin: L,
    to_entry: L,
    to_exit: L,
}

impl<L: Lanes> Slabs<L> {
    #[inline(always)]
    fn new(set: impl Instructions<Lanes = L>, ray: &Ray, [x, y, z]: [f32; 3], near: f32) -> Self {
        let origin = ray.origin;
        let axes = [Slab::new(set, origin.x, x), Slab::new(set, origin.y, y), Slab::new(set, origin.z, z)];
        Self { axes, near: set.splat(near) }
    }

    /// The children whose boxes the ray enters, and the distances at which it does.
    #[inline(always)]
    fn enter(&self, set: impl Instructions<Lanes = L>, node: &Node, far: L) -> (u32, L) {
        let [x, y, z] = &self.axes;
        let (x, y, z) = (x.span(set, node, 0), y.span(set, node, 1), z.span(set, node, 2));
        let entries = x.0.max(y.0).max(z.0.max(self.near));
        (entries.at_most(x.1.min(y.1).min(z.1.min(far))), entries)
    }
}

impl<L: Lanes> Slab<L> {
    #[inline(always)]
    fn new(set: impl Instructions<Lanes = L>, origin: f32, inverse: f32) -> Self {
        Self {
            falling: inverse < 0.0,
            origin: set.splat(origin),
            to_entry: set.splat(inverse * (1.0 - SLACK)),
            to_exit: set.splat(inverse * (1.0 + SLACK)),
        }
    }

    #[inline(always)]
    fn span(&self, set: impl Instructions<Lanes = L>, node: &Node, axis: usize) -> (L, L) {
        let planes = &node.planes[axis];
        let (first, last) = (&planes[usize::from(self.falling)], &planes[usize::from(!self.falling)]);
        ((set.load(first) - self.origin) * self.to_entry, (set.load(last) - self.origin) * self.to_exit)
    }
}
