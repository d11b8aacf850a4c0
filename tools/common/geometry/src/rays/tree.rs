//! Arranges leaves under eight-way nodes by the binned surface area heuristic (Wald, "On fast Construction of
//! SAH-based Bounding Volume Hierarchies", 2007).

use arrayvec::ArrayVec;
use glam::Vec3A;
use rayon::prelude::*;

use super::PARALLEL_TRIANGLES;
use super::boxes::Aabb;
use super::lanes::{Row, WIDTH};
use super::leaves::{Leaf, Leaves};

const BINS: usize = 16;
/// Below this depth parts are cut into equal halves, which bounds the depth of any tree.
const HEURISTIC_DEPTH: usize = 20;
/// Even eight-way cuts bring 2^31 leaves down to one in eleven levels.
pub const MAX_DEPTH: usize = HEURISTIC_DEPTH + 11;

/// The root is the first node.
pub struct Tree {
    pub nodes: Vec<Node>,
    pub leaves: Vec<Leaf>,
}

/// Up to eight children. Spare lanes hold empty boxes, which no ray enters.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(64))]
pub struct Node {
    /// By axis: the children's lower planes, then their upper ones.
    pub planes: [[Row; 2]; 3],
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
        planes: [[Row([f32::INFINITY; WIDTH]), Row([f32::NEG_INFINITY; WIDTH])]; 3],
        children: [Child(u32::MAX); WIDTH],
    };

    #[inline]
    fn set(&mut self, lane: usize, around: Aabb, child: Child) {
        for (axis, [lower, upper]) in self.planes.iter_mut().enumerate() {
            (lower.0[lane], upper.0[lane]) = (around.min[axis], around.max[axis]);
        }
        self.children[lane] = child;
    }
}

impl Tree {
    pub fn over(Leaves { leaves, boxes }: Leaves) -> Self {
        let mut order: Vec<u32> = (0..leaves.len() as u32).collect();
        let mut nodes = Vec::with_capacity(leaves.len() / 3 + 1);
        add_node(&boxes, Part::new(&boxes, &mut order), 0, &mut nodes);
        nodes.shrink_to_fit();
        Self { nodes, leaves }
    }
}

/// Some leaves that will share a subtree.
struct Part<'a> {
    leaves: &'a mut [u32],
    around: Aabb,
    centres: Aabb,
}

/// Adds the subtree over a part, its root first.
fn add_node(boxes: &[Aabb], part: Part, depth: usize, nodes: &mut Vec<Node>) -> Child {
    let index = nodes.len();
    nodes.push(Node::EMPTY);
    if part.leaves.len() <= WIDTH {
        for (lane, &leaf) in part.leaves.iter().enumerate() {
            nodes[index].set(lane, boxes[leaf as usize], Child(leaf | Child::LEAF));
        }
    } else if part.leaves.len() * WIDTH < PARALLEL_TRIANGLES * 2 {
        for (lane, part) in cut_in_eight(boxes, part, depth).into_iter().enumerate() {
            let around = part.around;
            let child = match *part.leaves {
                [leaf] => Child(leaf | Child::LEAF),
                _ => add_node(boxes, part, depth + 1, nodes),
            };
            nodes[index].set(lane, around, child);
        }
    } else {
        let subtree = |part: Part| {
            let (around, mut nodes) = (part.around, Vec::new());
            add_node(boxes, part, depth + 1, &mut nodes);
            (around, nodes)
        };
        let subtrees: Vec<_> = Vec::from_iter(cut_in_eight(boxes, part, depth)).into_par_iter().map(subtree).collect();
        for (lane, (around, subtree)) in subtrees.into_iter().enumerate() {
            let root = append(nodes, &subtree);
            nodes[index].set(lane, around, root);
        }
    }
    Child(index as u32)
}

fn append(nodes: &mut Vec<Node>, subtree: &[Node]) -> Child {
    let root = nodes.len() as u32;
    let moved = |child: Child| if child.is_leaf() { child } else { Child(child.0 + root) };
    nodes.extend(subtree.iter().map(|node| Node { children: node.children.map(moved), ..*node }));
    Child(root)
}

/// Halves the largest piece until there are eight, or until each fits one node.
fn cut_in_eight<'a>(boxes: &[Aabb], part: Part<'a>, depth: usize) -> ArrayVec<Part<'a>, WIDTH> {
    let evenly = depth >= HEURISTIC_DEPTH;
    let size = |part: &Part| if evenly { part.leaves.len() as f32 } else { part.around.half_area() };
    let mut parts = ArrayVec::from_iter([part]);
    while !parts.is_full() {
        let too_many = (0..parts.len()).filter(|&index| parts[index].leaves.len() > WIDTH);
        let Some(largest) = too_many.max_by(|&a, &b| size(&parts[a]).total_cmp(&size(&parts[b]))) else { break };
        let part = parts.swap_remove(largest);
        parts.extend(part.halve(boxes, evenly));
    }
    parts
}

impl<'a> Part<'a> {
    fn new(boxes: &[Aabb], leaves: &'a mut [u32]) -> Self {
        let (mut around, mut centres) = (Aabb::EMPTY, Aabb::EMPTY);
        for &leaf in &*leaves {
            around = around.union(boxes[leaf as usize]);
            centres = centres.with_point(boxes[leaf as usize].centre());
        }
        Self { leaves, around, centres }
    }

    fn halve(self, boxes: &[Aabb], evenly: bool) -> [Self; 2] {
        let bins = Bins::across(&self);
        let plane = if evenly { None } else { cheapest_plane(boxes, self.leaves, &bins) };
        let middle = plane.map_or(self.leaves.len() / 2, |(axis, first_above)| {
            let mut below = 0;
            for index in 0..self.leaves.len() {
                let is_below = bins.of(boxes[self.leaves[index] as usize])[axis] < first_above;
                self.leaves.swap(below, index);
                below += usize::from(is_below);
            }
            below
        });
        let (low, high) = self.leaves.split_at_mut(middle);
        [Self::new(boxes, low), Self::new(boxes, high)]
    }
}

/// Equal slices of the box around a part's centres, along each axis.
struct Bins {
    count: usize,
    start: Vec3A,
    scale: Vec3A,
}

impl Bins {
    fn across(part: &Part) -> Self {
        let count = BINS.min(4 + part.leaves.len() / 8);
        let scale = (count as f32 - 0.01) / part.centres.size().max(Vec3A::splat(1e-30));
        Self { count, start: part.centres.min, scale }
    }

    #[inline(always)]
    fn of(&self, around: Aabb) -> [usize; 3] {
        // Adding 2^23 leaves the nearest whole number in the low bits, for all three axes in one instruction.
        let rounded = (around.centre() - self.start) * self.scale - 0.499 + 8_388_608.0;
        let bin = |value: f32| value.max(8_388_608.0).to_bits() as usize % BINS;
        [bin(rounded.x), bin(rounded.y), bin(rounded.z)]
    }
}

/// The axis and the first bin above the best cut that leaves something on both sides.
fn cheapest_plane(boxes: &[Aabb], leaves: &[u32], bins: &Bins) -> Option<(usize, usize)> {
    let (mut arounds, mut counts) = ([[Aabb::EMPTY; BINS]; 3], [[0u32; BINS]; 3]);
    for &leaf in leaves {
        let around = boxes[leaf as usize];
        for (axis, bin) in bins.of(around).into_iter().enumerate() {
            arounds[axis][bin] = arounds[axis][bin].union(around);
            counts[axis][bin] += 1;
        }
    }
    let (mut least, mut best) = (f32::INFINITY, None);
    for (axis, (arounds, counts)) in arounds.iter().zip(&counts).enumerate() {
        let (mut around, mut count, mut cost_above) = (Aabb::EMPTY, 0, [0.0; BINS]);
        for bin in (1..bins.count).rev() {
            (around, count) = (around.union(arounds[bin]), count + counts[bin]);
            cost_above[bin] = around.half_area() * count as f32;
        }
        (around, count) = (Aabb::EMPTY, 0);
        for bin in 1..bins.count {
            (around, count) = (around.union(arounds[bin - 1]), count + counts[bin - 1]);
            // An empty side costs infinity times zero, and NaN is never less.
            let cost = around.half_area() * count as f32 + cost_above[bin];
            if cost < least {
                (least, best) = (cost, Some((axis, bin)));
            }
        }
    }
    best
}
