//! Clears the pixels within the agent's radius of each barrier, on that barrier's own storey.

use std::collections::BTreeMap;

use glam::{IVec2, Vec2};

use super::barriers::{BarrierFinder, Barriers};
use super::columns::Columns;
use super::floors::{EMPTY, Floors, Mask};
use super::{BlockBaker, CRACK_PIXELS};
use crate::lattice::PIXELS_PER_CELL;

/// The pixels that each gate blocks when it is shut, by node and gate.
pub type GateMasks = BTreeMap<(u32, u16), Mask>;

pub struct Discs {
    wall: Disc,
    drop: Disc,
}

impl Discs {
    pub fn new(radius_pixels: f32) -> Self {
        Self { wall: Disc::new(radius_pixels), drop: Disc::new(radius_pixels + CRACK_PIXELS) }
    }
}

/// A disc, drawn beforehand for every place that a cell can have beside its middle.
struct Disc {
    /// No pixel farther than this along an axis belongs to it.
    reach: i32,
    /// For each offset of a cell along X, the rows at each offset along Z. Sixteen in a row are that cell's mask.
    rows: Vec<u16>,
}

impl Disc {
    fn new(radius: f32) -> Self {
        let reach = radius.ceil() as i32;
        let offsets = || -reach - PIXELS_PER_CELL..reach + PIXELS_PER_CELL;
        let row = |x: i32, z: i32| {
            let is_inside = |bit: &i32| (IVec2::new(x + bit, z).length_squared() as f32) < radius * radius;
            (0..PIXELS_PER_CELL).filter(is_inside).fold(0, |row, bit| row | 1 << bit)
        };
        Self { reach, rows: offsets().flat_map(|x| offsets().map(move |z| row(x, z))).collect() }
    }

    /// Adds the pixels of a cell whose lowest corner lies at an offset from the middle.
    #[inline]
    fn add_to(&self, mask: &mut Mask, offset: IVec2) {
        let place = offset + self.reach + PIXELS_PER_CELL;
        if place.min_element() > 0 && offset.max_element() <= self.reach {
            let start = (place.x * 2 * (self.reach + PIXELS_PER_CELL) + place.y) as usize;
            mask.iter_mut()
                .zip(&self.rows[start..start + PIXELS_PER_CELL as usize])
                .for_each(|(row, disc)| *row |= disc);
        }
    }
}

pub fn erode(baker: &BlockBaker, columns: &Columns, floors: &mut Floors) -> GateMasks {
    let mut masks = std::mem::take(&mut floors.masks);
    let finder = BarrierFinder { agent: baker.agent, columns, floors };
    let mut stamper = Stamper { floors, visits: vec![0; masks.len()], visit: 0, queue: Vec::new(), pixels: Vec::new() };
    let mut barriers = Barriers::default();
    let mut gates = GateMasks::new();
    for (index, node) in floors.nodes.iter().enumerate().filter(|(_, node)| !node.is_removed) {
        finder.find(node, &mut barriers);
        for (points, disc) in [(&barriers.walls, &baker.discs.wall), (&barriers.drops, &baker.discs.drop)] {
            if !points.is_empty() {
                stamper.stamp(index, points, disc, |node, covered| {
                    let mask = &mut masks[node as usize];
                    if *mask != EMPTY {
                        mask.iter_mut().zip(covered()).for_each(|(row, covered)| *row &= !covered);
                    }
                });
            }
        }
        for (gate, points) in &barriers.gates {
            stamper.stamp(index, points, &baker.discs.wall, |node, covered| {
                let mask = gates.entry((node, *gate)).or_insert(EMPTY);
                mask.iter_mut().zip(covered()).for_each(|(row, covered)| *row |= covered);
            });
        }
    }
    floors.masks = masks;
    gates
}

struct Stamper<'a> {
    floors: &'a Floors,
    /// For each node, the last visit that came to it.
    visits: Vec<u32>,
    visit: u32,
    queue: Vec<u32>,
    pixels: Vec<IVec2>,
}

impl Stamper<'_> {
    /// Follows links from a node to all that discs round some points may touch. `apply` may ask which pixels they do.
    #[inline]
    fn stamp(&mut self, source: usize, points: &[Vec2], disc: &Disc, mut apply: impl FnMut(u32, &dyn Fn() -> Mask)) {
        let Self { floors, visits, visit, queue, pixels } = self;
        pixels.clear();
        for pixel in points.iter().map(|&point| (point * PIXELS_PER_CELL as f32).floor().as_ivec2()) {
            if !pixels.contains(&pixel) {
                pixels.push(pixel);
            }
        }
        let low = pixels.iter().fold(IVec2::MAX, |low, &pixel| low.min(pixel));
        let high = pixels.iter().fold(IVec2::MIN, |high, &pixel| high.max(pixel));

        *visit += 1;
        visits[source] = *visit;
        queue.push(source as u32);
        while let Some(index) = queue.pop() {
            let node = &floors.nodes[index as usize];
            let corner = node.cell * PIXELS_PER_CELL;
            let gap = (low - (corner + PIXELS_PER_CELL - 1)).max(corner - high).max(IVec2::ZERO);
            if gap.length_squared() >= disc.reach * disc.reach {
                continue;
            }
            apply(index, &|| {
                let mut covered = EMPTY;
                pixels.iter().for_each(|&pixel| disc.add_to(&mut covered, corner - pixel));
                covered
            });
            for next in node.links {
                if let Some(last_visit) = visits.get_mut(next as usize).filter(|last_visit| **last_visit != *visit) {
                    *last_visit = *visit;
                    queue.push(next);
                }
            }
        }
    }
}
