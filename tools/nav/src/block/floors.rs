//! Finds the ground at the middle of each cell, on every storey, and links what is within a step.

use std::ops::{Range, RangeInclusive};

use glam::{IVec2, Vec2};

use super::columns::{Columns, Kind};
use super::{BlockBaker, CRACK_CELLS};
use crate::lattice::{DIRECTIONS, PIXELS_PER_CELL, opposite};
use crate::level::Volume;

pub const NO_NODE: u32 = u32::MAX;
/// Heights that differ by less are the same, so a step of just the agent's climb is taken.
pub const SAME_HEIGHT_M: f32 = 1e-3;
/// Steep ground up to this many cells wide, such as a kerb's bevel, is a step if there is gentle ground on both sides.
const MAX_STEEP_CELLS: usize = 2;
/// However steep a ramp, a step of these shares of the climb or of the ramp's rise is taken, or rough ground would break up.
const MIN_STEP_CLIMBS: f32 = 0.25;
const MIN_STEP_RAMPS: f32 = 0.25;
/// A tread is measured at this many points for each cell.
const TREAD_SAMPLES: i32 = 8;
/// It must be this deep to give a foothold, or a cell if that is less.
const MIN_TREAD_M: f64 = 0.16;

/// A cell's pixels: a row for each Z, and in that a bit for each X.
pub type Mask = [u16; PIXELS_PER_CELL as usize];
pub const FULL: Mask = [u16::MAX; PIXELS_PER_CELL as usize];
pub const EMPTY: Mask = [0; PIXELS_PER_CELL as usize];

/// The ground of one storey in one cell.
#[derive(Clone, Copy)]
pub struct Node {
    pub cell: IVec2,
    /// At the cell's middle.
    pub height: f32,
    /// In metres for each cell.
    pub gradient: Vec2,
    /// The node in each of the four directions.
    pub links: [u32; 4],
    pub area: u16,
    is_steep: bool,
    pub is_removed: bool,
}

impl Node {
    #[inline]
    pub fn middle(&self) -> Vec2 {
        self.cell.as_vec2() + 0.5
    }

    /// The height of its plane at a point, which is in cells.
    #[inline]
    pub fn height_at(&self, point: Vec2) -> f32 {
        self.height + self.gradient.dot(point - self.middle())
    }

    /// How much higher a neighbour is than the slopes of the two account for.
    #[inline]
    pub fn step_to(&self, other: &Self) -> f32 {
        let rise = other.height - self.height;
        let [one, other] = self.ramps_to(other);
        rise - rise.clamp(one.min(other).min(0.0), one.max(other).max(0.0))
    }

    /// How much the slope of each of the two would rise on the way.
    #[inline]
    fn ramps_to(&self, other: &Self) -> [f32; 2] {
        [self, other].map(|node| node.gradient.dot((other.cell - self.cell).as_vec2()))
    }

    /// A foot is put down a cell before a step, so one at the top of a ramp counts with that much of the ramp's rise.
    #[inline]
    fn reaches(&self, other: &Self, climb: f32) -> bool {
        let [one, another] = self.ramps_to(other).map(f32::abs);
        let least = (MIN_STEP_CLIMBS * climb).max(MIN_STEP_RAMPS * one.max(another));
        (other.height - self.height).abs() <= climb || self.step_to(other).abs() <= least
    }
}

pub struct Floors {
    pub nodes: Vec<Node>,
    /// For each node, the pixels that the agent's middle may be over.
    pub masks: Vec<Mask>,
}

/// Where a cell's middle meets a triangle.
#[derive(Clone, Copy)]
struct Hit {
    height: f32,
    gradient: Vec2,
    kind: Kind,
}

#[derive(Default)]
struct Hits {
    /// What faces up, from the lowest.
    solids: Vec<Hit>,
    /// The heights of the volumes that are not walked in.
    forbidden: Vec<RangeInclusive<f32>>,
}

impl Floors {
    pub fn new(baker: &BlockBaker, columns: &Columns) -> Self {
        let side = columns.side;
        let climb = baker.agent.climb_m + SAME_HEIGHT_M;
        let mut floors = Self { nodes: Vec::with_capacity((side * side) as usize), masks: Vec::new() };
        let mut starts = Vec::with_capacity((side * side) as usize + 1);
        let mut hits = Hits::default();
        let max_slope = (1.0 - baker.min_up * baker.min_up).sqrt() / baker.min_up;
        let max_rise = climb + (1.0 + MIN_STEP_RAMPS) * (max_slope * baker.lattice.cell_m()) as f32;
        starts.push(0);
        for cell in (0..side).flat_map(|z| (0..side).map(move |x| IVec2::new(x, z))) {
            let first = floors.nodes.len();
            find_hits(columns, cell, climb, &mut hits);
            floors.add_nodes(cell, &hits, baker.agent.height_m - SAME_HEIGHT_M);
            starts.push(floors.nodes.len());
            let index = starts.len() - 2;
            for (direction, back) in [(2, 1), (3, side as usize)] {
                if first < floors.nodes.len() && columns.contains(cell + DIRECTIONS[direction]) {
                    floors.link(
                        first..floors.nodes.len(),
                        starts[index - back]..starts[index - back + 1],
                        direction,
                        [climb, max_rise],
                    );
                }
            }
        }

        let tread_samples =
            ((MIN_TREAD_M / baker.lattice.cell_m()).min(1.0) * f64::from(TREAD_SAMPLES)).round() as usize;
        let doomed: Vec<usize> = (0..floors.nodes.len())
            .filter(|&index| !floors.gives_foothold(&floors.nodes[index], columns, climb, tread_samples))
            .collect();
        doomed.into_iter().for_each(|index| floors.remove(index));
        floors.limit_gradients();
        floors.masks = floors.nodes.iter().map(|node| if node.is_removed { EMPTY } else { FULL }).collect();
        floors
    }

    #[inline]
    pub fn neighbour(&self, node: &Node, direction: usize) -> Option<&Node> {
        self.nodes.get(node.links[direction] as usize)
    }

    /// The nodes with some free pixel whose cells lie in a square.
    pub fn free_nodes_within(&self, [low, high]: [i32; 2]) -> Vec<u32> {
        let is_within = |cell: IVec2| cell.min_element() >= low && cell.max_element() < high;
        let is_member =
            |&index: &u32| is_within(self.nodes[index as usize].cell) && self.masks[index as usize] != EMPTY;
        (0..self.nodes.len() as u32).filter(is_member).collect()
    }

    /// Ground is the highest of what faces up within a step, and has nothing else above it as far as the agent's head.
    /// The underside of a step or a rug lies at the floor, so ceilings are left to the barriers.
    #[inline]
    fn add_nodes(&mut self, cell: IVec2, Hits { solids, forbidden }: &Hits, height_m: f32) {
        for (index, hit) in solids.iter().enumerate() {
            let (Kind::Gentle(area) | Kind::Steep(area)) = hit.kind else { continue };
            let rank = |hit: &Hit| (hit.kind == Kind::Barred, matches!(hit.kind, Kind::Gentle(_)));
            let mut below = solids[..index].iter().rev().take_while(|other| hit.height - other.height <= SAME_HEIGHT_M);
            let mut above = solids[index + 1..].iter().take_while(|other| other.height - hit.height < height_m);
            let is_covered = below.any(|other| rank(other) > rank(hit))
                || above.any(|other| other.height - hit.height > SAME_HEIGHT_M || rank(other) >= rank(hit))
                || forbidden.iter().any(|heights| heights.contains(&hit.height));
            if !is_covered {
                let is_steep = matches!(hit.kind, Kind::Steep(_));
                let gradient = if is_steep { Vec2::ZERO } else { hit.gradient };
                let links = [NO_NODE; 4];
                self.nodes.push(Node { cell, height: hit.height, gradient, links, area, is_steep, is_removed: false });
            }
        }
    }

    /// The nodes of both cells are in order of height, and none that differ by more than `max_rise` can be linked. The
    /// highest go first, since a walker steps onto the next tread rather than under it.
    #[inline]
    fn link(&mut self, own: Range<usize>, mut others: Range<usize>, direction: usize, [climb, max_rise]: [f32; 2]) {
        for index in own.rev() {
            let node = &self.nodes[index];
            let from_top = || others.clone().zip(&self.nodes[others.clone()]).rev();
            let too_high = from_top().take_while(|(_, other)| other.height > node.height + max_rise).count();
            let mut near = from_top().skip(too_high).take_while(|(_, other)| other.height >= node.height - max_rise);
            match near.find(|(_, other)| other.height == node.height || node.reaches(other, climb)) {
                Some((other, _)) => {
                    others.end = other;
                    self.nodes[other].links[opposite(direction)] = index as u32;
                    self.nodes[index].links[direction] = other as u32;
                }
                None => others.end -= too_high,
            }
        }
    }

    /// Neither a steep face nor a narrow moulding is a way up more than one step.
    #[inline]
    fn gives_foothold(&self, node: &Node, columns: &Columns, climb: f32, tread_samples: usize) -> bool {
        if node.is_steep {
            return (0..2).any(|axis| self.is_steep_step(node, axis, climb));
        }
        (0..2).all(|axis| {
            let [Some(ahead), Some(behind)] = [axis, opposite(axis)].map(|way| self.neighbour(node, way)) else {
                return true;
            };
            let steps = [node.step_to(ahead), behind.step_to(node)];
            (steps[0] + steps[1]).abs() <= climb
                || tread_depth(node, axis, steps[0].abs().min(steps[1].abs()), columns, climb) >= tread_samples
        })
    }

    fn is_steep_step(&self, node: &Node, axis: usize, climb: f32) -> bool {
        let mut heights = [node.height; 2];
        let mut steep_count = 1;
        for direction in [axis, opposite(axis)] {
            let mut at = node;
            while at.is_steep {
                let Some(next) = self.neighbour(at, direction).filter(|_| steep_count <= MAX_STEEP_CELLS) else {
                    return false;
                };
                heights = [heights[0].min(next.height), heights[1].max(next.height)];
                steep_count += usize::from(next.is_steep);
                at = next;
            }
        }
        heights[1] - heights[0] <= climb
    }

    fn remove(&mut self, index: usize) {
        self.nodes[index].is_removed = true;
        for (direction, other) in std::mem::replace(&mut self.nodes[index].links, [NO_NODE; 4]).into_iter().enumerate()
        {
            if let Some(other) = self.nodes.get_mut(other as usize) {
                other.links[opposite(direction)] = NO_NODE;
            }
        }
    }

    /// A pebble's facet says nothing of the cell's slope, so only as much is kept as both neighbours bear out (minmod).
    fn limit_gradients(&mut self) {
        for index in 0..self.nodes.len() {
            let node = self.nodes[index];
            if node.gradient == Vec2::ZERO {
                continue;
            }
            for (direction, way) in DIRECTIONS.into_iter().enumerate() {
                if let Some(other) = self.neighbour(&node, direction) {
                    let slope = (other.height - node.height) * way.element_sum() as f32;
                    let own = &mut self.nodes[index].gradient[direction % 2];
                    *own = own.clamp(slope.min(0.0), slope.max(0.0));
                }
            }
        }
    }
}

#[inline]
fn find_hits(columns: &Columns, cell: IVec2, climb: f32, Hits { solids, forbidden }: &mut Hits) {
    solids.clear();
    forbidden.clear();
    let middle = cell.as_vec2() + 0.5;
    let fragments = columns.at(cell);
    let mut has_cracks = false;
    for fragment in fragments.iter().filter(|fragment| fragment.faces_up) {
        let triangle = columns.triangle(fragment);
        match triangle.kind {
            _ if !fragment.covers_middle => has_cracks = true,
            Kind::Volume(Volume { area, low, high, .. }) => forbidden.extend(area.is_none().then_some(low..=high)),
            kind => {
                let height = triangle.height_at(middle).max(fragment.low).min(fragment.high);
                solids.push(Hit { height, gradient: triangle.gradient, kind });
            }
        }
    }
    for fragment in fragments.iter().filter(|fragment| has_cracks && fragment.faces_up && !fragment.covers_middle) {
        let triangle = columns.triangle(fragment);
        let reach = climb + triangle.gradient.abs().element_sum() * CRACK_CELLS;
        let stands_for_it = |hit: &Hit| hit.height >= fragment.low - reach && hit.height <= fragment.high + reach;
        if matches!(triangle.kind, Kind::Gentle(_))
            && !solids.iter().any(stands_for_it)
            && let Some(height) = triangle.height_across_crack(middle)
        {
            solids.push(Hit { height, gradient: triangle.gradient, kind: triangle.kind });
        }
    }
    if !solids.is_sorted_by(|one, other| one.height <= other.height) {
        solids.sort_by(|one, other| one.height.total_cmp(&other.height));
    }
}

/// How many samples deep the ground between a step up and a step down is.
fn tread_depth(node: &Node, axis: usize, smaller_step: f32, columns: &Columns, climb: f32) -> usize {
    let is_on_tread = |sample: i32| {
        let point = node.middle() + DIRECTIONS[axis].as_vec2() * (sample as f32 / TREAD_SAMPLES as f32);
        let expected = node.height_at(point);
        let near = columns.between(point.floor().as_ivec2(), [expected - climb, expected + climb]);
        let grounds =
            near.filter(|triangle| triangle.kind.is_solid() && triangle.kind != Kind::Wall && triangle.covers(point));
        let top =
            grounds.map(|triangle| triangle.height_at(point) - expected).filter(|&rise| rise <= climb).reduce(f32::max);
        top.is_some_and(|rise| rise.abs() <= smaller_step / 2.0)
    };
    let depth = |sense: i32| (1..=TREAD_SAMPLES).take_while(|&sample| is_on_tread(sample * sense)).count();
    1 + depth(1) + depth(-1)
}
