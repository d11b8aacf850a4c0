//! Arranges leaves under eight-way nodes by the binned surface area heuristic (Wald, "On fast Construction of
//! SAH-based Bounding Volume Hierarchies", 2007).

use arrayvec::ArrayVec;
use glam::Vec3A;
use rayon::prelude::*;

use super::MIN_PARALLEL_TRIANGLES;
use super::aabb::{Aabb, MIN_EXTENT};
use super::lanes::{LaneArray, WIDTH};
use super::leaves::{Leaf, Leaves};

/// Along each axis. More bins find slightly better splits, and take longer to sweep.
const MAX_BINS: usize = 16;
/// A range has this many bins, and one more for every [`LEAVES_PER_BIN`], so that small ranges are quick to split.
const MIN_BINS: usize = 4;
const LEAVES_PER_BIN: usize = 8;
/// In bins. It keeps the highest centre inside the last bin.
const LAST_BIN_MARGIN: f32 = 0.01;
/// Just under a half, so that subtracting it turns rounding to the nearest bin into rounding down.
const FLOOR_BIAS: f32 = 0.499;
/// Adding 2^23 to a float leaves the nearest whole number in its low bits.
const ROUNDING_OFFSET: f32 = 8_388_608.0;
/// Subtrees over fewer leaves than this are built on one thread. It counts a leaf as half full.
const MIN_PARALLEL_LEAVES: usize = MIN_PARALLEL_TRIANGLES * 2 / WIDTH;
/// A low estimate of the leaves for each node, for reserving memory.
const LEAVES_PER_NODE: usize = 3;
/// Deeper than this, ranges are split into equal halves, which bounds the depth of any tree.
const MAX_SAH_DEPTH: usize = 20;
/// Equal eight-way splits bring 2^31 leaves down to one in eleven levels.
pub const MAX_DEPTH: usize = MAX_SAH_DEPTH + 11;

/// A bounding volume hierarchy. The root is the first node.
pub struct Bvh {
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
}

/// Up to eight children. Spare lanes hold empty boxes, which no ray enters.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub struct Node {
    /// By axis: the children's lower planes, then their upper ones.
    pub planes: [[LaneArray; 2]; 3],
    pub children: [Child; WIDTH],
}

/// The index of a node or of a leaf.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Child(pub u32);

impl Child {
    pub const ROOT: Self = Self(0);
    const LEAF: u32 = 1 << 31;

    #[inline(always)]
    pub fn is_leaf(self) -> bool {
        self.0 & Self::LEAF != 0
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 & !Self::LEAF) as usize
    }
}

impl Node {
    const EMPTY: Self = Self {
        planes: [[LaneArray([f32::INFINITY; WIDTH]), LaneArray([f32::NEG_INFINITY; WIDTH])]; 3],
        children: [Child(u32::MAX); WIDTH],
    };

    #[inline]
    fn set(&mut self, lane: usize, bounds: Aabb, child: Child) {
        for (axis, [lower, upper]) in self.planes.iter_mut().enumerate() {
            lower.0[lane] = bounds.min[axis];
            upper.0[lane] = bounds.max[axis];
        }
        self.children[lane] = child;
    }
}

impl Bvh {
    pub fn build(Leaves { leaves, boxes }: Leaves) -> Self {
        let mut order: Vec<u32> = (0..leaves.len() as u32).collect();
        let mut nodes = Vec::with_capacity(leaves.len() / LEAVES_PER_NODE + 1);
        add_node(&boxes, LeafRange::new(&boxes, &mut order), 0, &mut nodes);
        nodes.shrink_to_fit();
        Self { nodes, leaves }
    }
}

/// Some leaves that will share a subtree.
struct LeafRange<'a> {
    leaves: &'a mut [u32],
    bounds: Aabb,
    centre_bounds: Aabb,
}

/// Adds the subtree over a range, its root first.
fn add_node(boxes: &[Aabb], range: LeafRange, depth: usize, nodes: &mut Vec<Node>) -> Child {
    let index = nodes.len();
    nodes.push(Node::EMPTY);
    if range.leaves.len() <= WIDTH {
        for (lane, &leaf) in range.leaves.iter().enumerate() {
            nodes[index].set(lane, boxes[leaf as usize], Child(leaf | Child::LEAF));
        }
    } else if range.leaves.len() < MIN_PARALLEL_LEAVES {
        for (lane, range) in split_in_eight(boxes, range, depth).into_iter().enumerate() {
            let bounds = range.bounds;
            let child = match *range.leaves {
                [leaf] => Child(leaf | Child::LEAF),
                _ => add_node(boxes, range, depth + 1, nodes),
            };
            nodes[index].set(lane, bounds, child);
        }
    } else {
        let subtree = |range: LeafRange| {
            let bounds = range.bounds;
            let mut nodes = Vec::new();
            add_node(boxes, range, depth + 1, &mut nodes);
            (bounds, nodes)
        };
        let subtrees: Vec<_> =
            Vec::from_iter(split_in_eight(boxes, range, depth)).into_par_iter().map(subtree).collect();
        for (lane, (bounds, subtree)) in subtrees.into_iter().enumerate() {
            let root = append_subtree(nodes, &subtree);
            nodes[index].set(lane, bounds, root);
        }
    }
    Child(index as u32)
}

fn append_subtree(nodes: &mut Vec<Node>, subtree: &[Node]) -> Child {
    let root = nodes.len() as u32;
    let moved = |child: Child| if child.is_leaf() { child } else { Child(child.0 + root) };
    nodes.extend(subtree.iter().map(|node| Node { children: node.children.map(moved), ..*node }));
    Child(root)
}

/// Splits the largest range in two until there are eight, or until each fits one node.
fn split_in_eight<'a>(boxes: &[Aabb], range: LeafRange<'a>, depth: usize) -> ArrayVec<LeafRange<'a>, WIDTH> {
    let by_count = depth >= MAX_SAH_DEPTH;
    let size = |range: &LeafRange| if by_count { range.leaves.len() as f32 } else { range.bounds.half_area() };
    let mut ranges = ArrayVec::from_iter([range]);
    while !ranges.is_full() {
        let splittable = (0..ranges.len()).filter(|&index| ranges[index].leaves.len() > WIDTH);
        let Some(largest) = splittable.max_by(|&a, &b| size(&ranges[a]).total_cmp(&size(&ranges[b]))) else { break };
        let range = ranges.swap_remove(largest);
        ranges.extend(range.split(boxes, by_count));
    }
    ranges
}

impl<'a> LeafRange<'a> {
    fn new(boxes: &[Aabb], leaves: &'a mut [u32]) -> Self {
        let mut bounds = Aabb::EMPTY;
        let mut centre_bounds = Aabb::EMPTY;
        for &leaf in &*leaves {
            bounds = bounds.union(boxes[leaf as usize]);
            centre_bounds = centre_bounds.with_point(boxes[leaf as usize].centre());
        }
        Self { leaves, bounds, centre_bounds }
    }

    fn split(self, boxes: &[Aabb], by_count: bool) -> [Self; 2] {
        let bins = Bins::new(&self);
        let plane = if by_count { None } else { find_best_split(boxes, self.leaves, &bins) };
        let middle = plane.map_or(self.leaves.len() / 2, |(axis, first_above)| {
            let mut below = 0;
            for index in 0..self.leaves.len() {
                let is_below = bins.indices(boxes[self.leaves[index] as usize])[axis] < first_above;
                self.leaves.swap(below, index);
                below += usize::from(is_below);
            }
            below
        });
        let (low, high) = self.leaves.split_at_mut(middle);
        [Self::new(boxes, low), Self::new(boxes, high)]
    }
}

/// Equal slices of the box around a range's centres, along each axis.
struct Bins {
    count: usize,
    start: Vec3A,
    scale: Vec3A,
}

impl Bins {
    fn new(range: &LeafRange) -> Self {
        let count = MAX_BINS.min(MIN_BINS + range.leaves.len() / LEAVES_PER_BIN);
        let scale = (count as f32 - LAST_BIN_MARGIN) / range.centre_bounds.size().max(Vec3A::splat(MIN_EXTENT));
        Self { count, start: range.centre_bounds.min, scale }
    }

    #[inline(always)]
    fn indices(&self, bounds: Aabb) -> [usize; 3] {
        // This rounds all three axes in one instruction, where casts would take several.
        let rounded = (bounds.centre() - self.start) * self.scale - FLOOR_BIAS + ROUNDING_OFFSET;
        let bin = |value: f32| value.max(ROUNDING_OFFSET).to_bits() as usize % MAX_BINS;
        [bin(rounded.x), bin(rounded.y), bin(rounded.z)]
    }
}

/// The axis and the first bin above the cheapest split that leaves something on both sides.
fn find_best_split(boxes: &[Aabb], leaves: &[u32], bins: &Bins) -> Option<(usize, usize)> {
    let mut bin_bounds = [[Aabb::EMPTY; MAX_BINS]; 3];
    let mut counts = [[0u32; MAX_BINS]; 3];
    for &leaf in leaves {
        let bounds = boxes[leaf as usize];
        for (axis, bin) in bins.indices(bounds).into_iter().enumerate() {
            bin_bounds[axis][bin] = bin_bounds[axis][bin].union(bounds);
            counts[axis][bin] += 1;
        }
    }

    let mut min_cost = f32::INFINITY;
    let mut best = None;
    for (axis, (bin_bounds, counts)) in bin_bounds.iter().zip(&counts).enumerate() {
        let mut bounds = Aabb::EMPTY;
        let mut count = 0;
        let mut cost_above = [0.0; MAX_BINS];
        for bin in (1..bins.count).rev() {
            bounds = bounds.union(bin_bounds[bin]);
            count += counts[bin];
            cost_above[bin] = bounds.half_area() * count as f32;
        }

        bounds = Aabb::EMPTY;
        count = 0;
        for bin in 1..bins.count {
            bounds = bounds.union(bin_bounds[bin - 1]);
            count += counts[bin - 1];
            // An empty side costs infinity times zero, and NaN is never less.
            let cost = bounds.half_area() * count as f32 + cost_above[bin];
            if cost < min_cost {
                min_cost = cost;
                best = Some((axis, bin));
            }
        }
    }
    best
}
