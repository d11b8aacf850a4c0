//! Walks the tree for one ray, nearest box first.
//!
//! Everything here is inlined into its caller and avoids closures, so that it is compiled for the caller's
//! instruction set.

use arrayvec::ArrayVec;
use glam::Vec3A;

use super::lanes::{Instructions, Lanes, Portable, Row, WIDTH, take_lane};
use super::tree::{Child, MAX_DEPTH, Node, Tree};
use super::triangles::Shear;
use super::{Hit, Ray};

/// Boxes and rays end later by this factor, so that rounding never hides a triangle inside (Ize,
/// "Robust BVH Ray Traversal", 2013).
const SLACK: f32 = 1.0 + 16.0 * f32::EPSILON;
/// Stands in for the reciprocal of zero, since infinity times zero would be NaN.
const HUGE: f32 = 1e30;

type Stack = ArrayVec<Entered, { MAX_DEPTH * WIDTH }>;

/// A child under the bits of the distance at which the ray enters it, so that ordering two takes no branch.
#[derive(Clone, Copy)]
struct Entered(u64);

impl Entered {
    #[inline(always)]
    fn new(node: &Node, entries: &Row, lane: usize) -> Self {
        Self(u64::from(entries.0[lane].abs().to_bits()) << 32 | u64::from(node.children[lane].0))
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
    fn ordered(self, other: Self) -> (Self, Self) {
        (Self(self.0.min(other.0)), Self(self.0.max(other.0)))
    }
}

/// A ray that can hit something, laid out for vector loads.
pub struct Line {
    pub origin: Vec3A,
    pub direction: Vec3A,
    pub inverse: Vec3A,
    near: f32,
    far: f32,
}

impl Line {
    #[inline(always)]
    pub fn of(ray: &Ray) -> Option<Self> {
        let (origin, direction) = (Vec3A::from(ray.origin), Vec3A::from(ray.direction));
        let inverse = direction.recip().min(Vec3A::splat(HUGE)).max(Vec3A::splat(-HUGE));
        let line = Self { origin, direction, inverse, near: ray.near.max(0.0), far: ray.far.min(f32::MAX / 2.0) };
        ((origin + direction).is_finite() && direction != Vec3A::ZERO && ray.near <= ray.far).then_some(line)
    }
}

#[inline(never)]
pub fn portable<const ANY: bool>(tree: &Tree, ray: &Line, accept: impl FnMut(&Hit) -> bool) -> Option<Hit> {
    trace::<_, ANY>(Portable, tree, ray, accept)
}

/// The nearest accepted hit, or with `ANY` the first that is found.
#[inline(always)]
pub fn trace<I: Instructions, const ANY: bool>(
    set: I,
    tree: &Tree,
    ray: &Line,
    mut accept: impl FnMut(&Hit) -> bool,
) -> Option<Hit> {
    let (slabs, shear, near, mut far) = (Slabs::new(set, ray), Shear::new(ray), ray.near, ray.far);
    let (mut stack, mut child, mut best) = (Stack::new(), Child::ROOT, None::<Hit>);
    let mut far_lanes = set.splat(far * SLACK);
    loop {
        if !child.is_leaf() {
            let node = &tree.nodes[child.index()];
            let (entered, entries) = slabs.enter(set, node, far_lanes);
            if entered != 0 {
                child = choose::<I, ANY>(set, tree, node, entered, entries, &mut stack);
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
                        (best, far, far_lanes) = (Some(hit), hit.distance, set.splat(hit.distance * SLACK));
                    }
                }
            }
        }
        child = loop {
            match stack.pop() {
                Some(next) if ANY || next.distance() <= far * SLACK => break next.child(),
                Some(_) => {}
                None => return best,
            }
        };
    }
}

/// Takes the nearest of the children entered, and stacks the others with the nearest on top.
#[inline(always)]
fn choose<I: Instructions, const ANY: bool>(
    set: I,
    tree: &Tree,
    node: &Node,
    mut entered: u32,
    entries: I::Lanes,
    stack: &mut Stack,
) -> Child {
    let lane = take_lane(&mut entered);
    prefetch(set, tree, node.children[lane]);
    if entered == 0 {
        return node.children[lane];
    }
    let (entries, bottom) = (&entries.store(), stack.len());
    let mut nearest = Entered::new(node, entries, lane);
    while entered != 0 {
        let mut other = Entered::new(node, entries, take_lane(&mut entered));
        if !ANY {
            (nearest, other) = nearest.ordered(other);
            for stacked in &mut stack[bottom..] {
                (other, *stacked) = other.ordered(*stacked);
            }
        }
        stack.push(other);
    }
    nearest.child()
}

#[inline(always)]
fn prefetch(set: impl Instructions, tree: &Tree, child: Child) {
    if child.is_leaf() { set.prefetch(&tree.leaves, child.index()) } else { set.prefetch(&tree.nodes, child.index()) }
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
    inverse: L,
    /// For the plane where the ray leaves.
    slack_inverse: L,
}

impl<L: Lanes> Slabs<L> {
    #[inline(always)]
    fn new(set: impl Instructions<Lanes = L>, ray: &Line) -> Self {
        let (origin, [x, y, z], near) = (ray.origin, ray.inverse.to_array(), ray.near);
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
            inverse: set.splat(inverse),
            slack_inverse: set.splat(inverse * SLACK),
        }
    }

    #[inline(always)]
    fn span(&self, set: impl Instructions<Lanes = L>, node: &Node, axis: usize) -> (L, L) {
        let planes = &node.planes[axis];
        let (first, last) = (&planes[usize::from(self.falling)], &planes[usize::from(!self.falling)]);
        ((set.load(first) - self.origin) * self.inverse, (set.load(last) - self.origin) * self.slack_inverse)
    }
}
