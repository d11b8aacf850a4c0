//! Traces the pixels of a patch: its walls, its seams with other patches, and the borders between its labels.

use foldhash::{HashMap, HashMapExt};
use glam::IVec2;

use super::floors::{EMPTY, FULL, Floors, Mask};
use super::paint::Paint;
use super::patches::Patch;
use crate::lattice::{DIRECTIONS, PIXELS_PER_CELL, UNITS_PER_PIXEL};

/// In place of a label's number: no ground.
const BLOCKED: u16 = 0;
/// The corner of a pixel at which its edge starts, for each direction of travel with the pixel on the left.
const EDGE_STARTS: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y];

/// What lies to the right of a line.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Beyond {
    Wall,
    /// Another patch, block or tile.
    Seam,
    /// The label of this number.
    Label(u16),
}

/// A stretch of outline with the same on each side all along.
pub struct Chain {
    /// The number of the label on its left.
    pub label: u16,
    pub beyond: Beyond,
    /// In units, each with its node. The ends are corners of pixels, and the rest are middles of their edges.
    pub points: Vec<(IVec2, u32)>,
}

#[derive(Clone, Copy)]
struct Edge {
    pixel: IVec2,
    direction: usize,
    node: u32,
    beyond: Beyond,
}

struct Tracer<'a> {
    patch: &'a Patch,
    floors: &'a Floors,
    paint: &'a Paint,
}

/// A border between two labels is listed once.
pub fn trace(patch: &Patch, floors: &Floors, paint: &Paint) -> Vec<Chain> {
    let tracer = Tracer { patch, floors, paint };
    let mut chains = Vec::new();
    let mut edges = Vec::new();
    // Every loop runs along +X somewhere, so only those edges start one, and only they are ticked off.
    let mut traced: HashMap<u32, Mask> = HashMap::new();
    for &node in &patch.members {
        let starts = tracer.starts(node);
        if starts == EMPTY {
            continue;
        }
        for (z, row) in starts.into_iter().enumerate().filter(|&(_, row)| row != 0) {
            loop {
                let waiting = row & !traced.get(&node).map_or(0, |mask| mask[z]);
                if waiting == 0 {
                    break;
                }
                let corner = floors.nodes[node as usize].cell * PIXELS_PER_CELL;
                let label = tracer.follow(corner + IVec2::new(waiting.trailing_zeros() as i32, z as i32), &mut edges);
                for edge in edges.iter().filter(|edge| edge.direction == 0) {
                    let place = in_cell(edge.pixel);
                    traced.entry(edge.node).or_insert(EMPTY)[place.y as usize] |= 1 << place.x;
                }
                tracer.cut_into_chains(label, &mut edges, &mut chains);
            }
        }
    }
    chains
}

#[inline]
fn cell_of(pixel: IVec2) -> IVec2 {
    pixel >> PIXELS_PER_CELL.ilog2()
}

#[inline]
fn in_cell(pixel: IVec2) -> IVec2 {
    pixel & (PIXELS_PER_CELL - 1)
}

impl Edge {
    fn start(&self) -> IVec2 {
        self.pixel + EDGE_STARTS[self.direction]
    }
}

impl Tracer<'_> {
    #[inline]
    fn is_free(&self, node: u32, pixel: IVec2) -> bool {
        let place = in_cell(pixel);
        self.floors.masks.get(node as usize).is_some_and(|mask| mask[place.y as usize] >> place.x & 1 == 1)
    }

    /// The number of a pixel's label, and its node.
    #[inline]
    fn look(&self, pixel: IVec2) -> (u16, u32) {
        match self.patch.at(cell_of(pixel)) {
            Some(node) if self.is_free(node, pixel) => (self.paint.at(node, in_cell(pixel)), node),
            _ => (BLOCKED, 0),
        }
    }

    /// The free pixels of a node that differ from the one before them along Z.
    #[inline]
    fn starts(&self, node: u32) -> Mask {
        let cell = self.floors.nodes[node as usize].cell;
        let mask = &self.floors.masks[node as usize];
        let before = self.patch.at(cell - IVec2::Y);
        let label = self.paint.even(node);
        if label.is_some() && before.is_none_or(|before| self.paint.even(before) == label) {
            let last_row = before.map_or(0, |before| self.floors.masks[before as usize][mask.len() - 1]);
            if *mask == FULL && last_row == u16::MAX {
                return EMPTY;
            }
            return std::array::from_fn(|z| mask[z] & !if z == 0 { last_row } else { mask[z - 1] });
        }
        std::array::from_fn(|z| {
            let differs = |&x: &i32| {
                let pixel = cell * PIXELS_PER_CELL + IVec2::new(x, z as i32);
                self.look(pixel).0 != self.look(pixel - IVec2::Y).0
            };
            mask[z] & (0..PIXELS_PER_CELL).filter(differs).fold(0, |row, x| row | 1 << x)
        })
    }

    /// Goes round the pixels that have the label of the first, and returns that. Those that only touch at a corner
    /// are apart.
    fn follow(&self, first: IVec2, edges: &mut Vec<Edge>) -> u16 {
        edges.clear();
        let (label, mut node) = self.look(first);
        let mut pixel = first;
        let mut direction = 0;
        loop {
            let right = (direction + 3) % 4;
            let outside = pixel + DIRECTIONS[right];
            let leaves_cell = cell_of(outside) != cell_of(pixel);
            let beyond = match self.look(outside).0 {
                BLOCKED if leaves_cell && self.is_free(self.floors.nodes[node as usize].links[right], outside) => {
                    Beyond::Seam
                }
                BLOCKED => Beyond::Wall,
                other => Beyond::Label(other),
            };
            edges.push(Edge { pixel, direction, node, beyond });

            let ahead = self.look(pixel + DIRECTIONS[direction]);
            if ahead.0 == label {
                pixel += DIRECTIONS[direction];
                node = ahead.1;
                let aside = self.look(pixel + DIRECTIONS[right]);
                if aside.0 == label {
                    pixel += DIRECTIONS[right];
                    node = aside.1;
                    direction = right;
                }
            } else {
                direction = (direction + 1) % 4;
            }
            if pixel == first && direction == 0 {
                return label;
            }
        }
    }

    fn is_break(&self, before: &Edge, edge: &Edge) -> bool {
        before.beyond != edge.beyond
            || match edge.beyond {
                Beyond::Wall => false,
                Beyond::Seam => before.direction != edge.direction,
                Beyond::Label(other) => {
                    let own = self.look(edge.pixel).0;
                    EDGE_STARTS.iter().any(|&offset| ![own, other].contains(&self.look(edge.start() - offset).0))
                }
            }
    }

    fn cut_into_chains(&self, label: u16, edges: &mut [Edge], chains: &mut Vec<Chain>) {
        let count = edges.len();
        let first_break = (0..count).find(|&index| self.is_break(&edges[(index + count - 1) % count], &edges[index]));
        let outermost = || (0..count).min_by_key(|&index| edges[index].start().dot(IVec2::new(8, 7))).unwrap_or(0);
        let first = first_break.unwrap_or_else(outermost);
        edges.rotate_left(first);
        for run in edges.chunk_by(|before, edge| !self.is_break(before, edge)) {
            let [first, last] = [run[0], run[run.len() - 1]];
            if matches!(first.beyond, Beyond::Label(other) if other < label) {
                continue;
            }
            let along = |edge: &Edge, units: i32| {
                (edge.start() * UNITS_PER_PIXEL + DIRECTIONS[edge.direction] * units, edge.node)
            };
            let mut points = Vec::with_capacity(run.len() + 2);
            points.push(along(&first, 0));
            points.extend(run.iter().map(|edge| along(edge, UNITS_PER_PIXEL / 2)));
            points.push(along(&last, UNITS_PER_PIXEL));
            chains.push(Chain { label, beyond: first.beyond, points });
        }
    }
}
