//! Cuts a tile into convex leaves that no occluder passes through: a BSP tree, after Fuchs, Kedem and Naylor, "On Visible
//! Surface Generation by A Priori Tree Structures" (1980).

use std::ops::Range;

use bakehouse_tome_query::Plane;
use bakehouse_tome_query::format::MAX_VIEW_TREE_DEPTH;
use glam::DVec3;

use super::TILE;
use super::occluders::Occluder;
use super::splitter::Splitter;
use crate::polygon::Polygon;

/// A fragment within this share of the tolerance from a plane is moved into it.
const THICKNESS_TOLERANCES: f64 = 0.5;
/// A face is not cut where it crosses a plane by no more than this many voxels.
const ROUNDING: f64 = 1e-9;
/// What is left this deep in the tree hides nothing.
const MAX_DEPTH: usize = 200;
const _: () = assert!(MAX_DEPTH < MAX_VIEW_TREE_DEPTH);
/// Triangles that cross each other can make leaves in the cube of their number. Past this many for each, and
const MAX_LEAVES_PER_OCCLUDER: usize = 12;
/// this many more, what is left hides nothing.
const MAX_EXTRA_LEAVES: usize = 50_000;

pub struct Bsp {
    /// In preorder, so a split's lower child is the next.
    pub nodes: Vec<Node>,
    /// For each leaf, the number of its block.
    pub blocks: Vec<u32>,
    /// The occluders that lie in the planes of splits.
    pub coplanar: Vec<u32>,
}

#[derive(Clone, Debug)]
pub enum Node {
    Split { plane: Plane, upper: u32, coplanar: Range<u32> },
    Leaf(u32),
}

/// The part of an occluder that lies within one node.
pub struct Fragment {
    pub polygon: Polygon,
    pub area: f64,
    pub occluder: u32,
}

impl Fragment {
    fn new(polygon: Polygon, occluder: u32) -> Self {
        Self { area: polygon.area(), polygon, occluder }
    }
}

/// `parts` has each occluder's part in the tile.
pub fn build_bsp(occluders: &[Occluder], parts: Vec<Polygon>, tolerance: f64) -> Bsp {
    let thickness = tolerance * THICKNESS_TOLERANCES;
    let mut builder = Builder {
        bsp: Bsp { nodes: Vec::new(), blocks: Vec::new(), coplanar: Vec::new() },
        splitter: Splitter::new(occluders, tolerance, thickness),
        thickness,
        max_leaves: occluders.len() * MAX_LEAVES_PER_OCCLUDER + MAX_EXTRA_LEAVES,
    };
    builder.add_subtree(
        TILE,
        parts.into_iter().zip(0..).map(|(part, index)| Fragment::new(part, index)).collect(),
        None,
        0,
    );
    builder.bsp
}

struct Builder<'a> {
    bsp: Bsp,
    splitter: Splitter<'a>,
    thickness: f64,
    max_leaves: usize,
}

impl Builder<'_> {
    /// A block has the number of its top node.
    fn add_subtree(&mut self, extent: [DVec3; 2], fragments: Vec<Fragment>, mut block: Option<u32>, depth: usize) {
        let index = self.bsp.nodes.len();
        let may_split = depth < MAX_DEPTH && self.bsp.blocks.len() < self.max_leaves;
        let mut plane =
            (may_split && block.is_none()).then(|| self.splitter.between_blocks(extent, &fragments)).flatten();
        if plane.is_none() {
            block.get_or_insert(index as u32);
            plane = may_split.then(|| self.splitter.within_block(&fragments)).flatten();
        }
        self.bsp.nodes.push(Node::Leaf(self.bsp.blocks.len() as u32));
        let Some(plane) = plane else { return self.bsp.blocks.extend(block) };

        let first_coplanar = self.bsp.coplanar.len() as u32;
        let [below, above] = self.partition(fragments, plane);
        let coplanar = first_coplanar..self.bsp.coplanar.len() as u32;
        self.add_subtree(plane.flipped().trim(extent), below, block, depth + 1);
        self.bsp.nodes[index] = Node::Split { plane, upper: self.bsp.nodes.len() as u32, coplanar };
        self.add_subtree(plane.trim(extent), above, block, depth + 1);
    }

    /// The fragments below and above a plane. Those in it are added to the tree.
    fn partition(&mut self, fragments: Vec<Fragment>, plane: Plane) -> [Vec<Fragment>; 2] {
        let [mut below, mut above] = [Vec::new(), Vec::new()];
        for fragment in fragments {
            let (lowest, highest) = plane.heights_of(fragment.polygon.corners());
            match (lowest < -self.thickness, highest > self.thickness) {
                (false, false) => self.bsp.coplanar.push(fragment.occluder),
                (true, false) => below.push(fragment),
                (false, true) => above.push(fragment),
                (true, true) => {
                    let [lower, upper] = fragment.polygon.split(plane, self.thickness);
                    below.push(Fragment::new(lower, fragment.occluder));
                    above.push(Fragment::new(upper, fragment.occluder));
                }
            }
        }
        [below, above]
    }
}

impl Bsp {
    /// Visits each leaf under a node with the part of a polygon that lies in it.
    pub fn distribute(&self, node: usize, polygon: &Polygon, visit: &mut impl FnMut(u32, &Polygon)) {
        let leaf_of = |node: usize| if let Node::Leaf(leaf) = self.nodes[node] { Some(leaf) } else { None };
        self.distribute_until(node, polygon, &leaf_of, visit);
    }

    /// As [`Self::distribute`], but it ends at each node that has a label, as every leaf must, and visits that.
    pub fn distribute_until<Label>(
        &self,
        mut node: usize,
        polygon: &Polygon,
        label_of: &impl Fn(usize) -> Option<Label>,
        visit: &mut impl FnMut(Label, &Polygon),
    ) {
        loop {
            if let Some(label) = label_of(node) {
                return visit(label, polygon);
            }
            let Node::Split { plane, upper, .. } = self.nodes[node] else { return };
            match plane.heights_of(polygon.corners()) {
                (lowest, _) if lowest >= -ROUNDING => node = upper as usize,
                (_, highest) if highest <= ROUNDING => node += 1,
                _ => {
                    let [below, above] = &polygon.split(plane, ROUNDING);
                    self.distribute_until(node + 1, below, label_of, visit);
                    return self.distribute_until(upper as usize, above, label_of, visit);
                }
            }
        }
    }
}
