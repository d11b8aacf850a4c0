//! Gives each free pixel its area and gates.

use anyhow::Result;
use glam::IVec2;

use super::BlockBaker;
use super::columns::{Columns, Kind, Triangle};
use super::erosion::GateMasks;
use super::floors::{Floors, Node, SAME_HEIGHT_M};
use crate::label::Label;
use crate::lattice::PIXELS_PER_CELL;
use crate::level::Volume;

const SIDE: usize = PIXELS_PER_CELL as usize;

/// A value for each pixel of a cell, by Z and then X.
type Pixels = [[u16; SIDE]; SIDE];

/// Labels are numbered from one, in the order of [`Paint::labels`].
enum NodePaint {
    Even(u16),
    Mixed(Box<Pixels>),
}

pub struct Paint {
    pub labels: Vec<Label>,
    nodes: Vec<NodePaint>,
}

impl Paint {
    pub fn new(
        baker: &BlockBaker,
        columns: &Columns,
        floors: &Floors,
        members: &[u32],
        gates: GateMasks,
    ) -> Result<Self> {
        let mut paint = Self { labels: Vec::new(), nodes: floors.nodes.iter().map(|_| NodePaint::Even(0)).collect() };
        let mut areas = columns.triangles.iter().filter_map(|triangle| match triangle.kind {
            Kind::Gentle(area) | Kind::Steep(area) => Some(Some(area)),
            Kind::Volume(_) => Some(None),
            _ => None,
        });
        let first_area = areas.next();
        let has_borders = areas.any(|area| Some(area) != first_area);
        for &index in members {
            let node = &floors.nodes[index as usize];
            paint.nodes[index as usize] =
                match has_borders.then(|| draw_areas(node, columns, baker.agent.climb_m)).flatten() {
                    Some(areas) => paint.number_pixels(|x, z| Ok(Label::of_area(areas[z][x])))?,
                    None => NodePaint::Even(paint.number(Label::of_area(node.area))),
                };
        }
        for ((index, gate), mask) in gates {
            if !matches!(paint.nodes[index as usize], NodePaint::Even(0)) {
                let before: [[Label; SIDE]; SIDE] = std::array::from_fn(|z| {
                    std::array::from_fn(|x| {
                        paint.labels[usize::from(paint.at(index, IVec2::new(x as i32, z as i32))) - 1]
                    })
                });
                let is_gated = |x: usize, z: usize| (mask[z] & floors.masks[index as usize][z]) >> x & 1 == 1;
                paint.nodes[index as usize] = paint.number_pixels(|x, z| {
                    if is_gated(x, z) { before[z][x].with_gate(gate) } else { Ok(before[z][x]) }
                })?;
            }
        }
        Ok(paint)
    }

    /// The number of a pixel's label. The pixel is counted from its cell's corner.
    #[inline]
    pub fn at(&self, node: u32, pixel: IVec2) -> u16 {
        match &self.nodes[node as usize] {
            NodePaint::Even(number) => *number,
            NodePaint::Mixed(numbers) => numbers[pixel.y as usize][pixel.x as usize],
        }
    }

    /// The number of a node's label, if it has just one.
    #[inline]
    pub fn even(&self, node: u32) -> Option<u16> {
        if let NodePaint::Even(number) = self.nodes[node as usize] { Some(number) } else { None }
    }

    #[inline]
    fn number(&mut self, label: Label) -> u16 {
        let index = self.labels.iter().position(|&known| known == label).unwrap_or_else(|| {
            self.labels.push(label);
            self.labels.len() - 1
        });
        index as u16 + 1
    }

    fn number_pixels(&mut self, label: impl Fn(usize, usize) -> Result<Label>) -> Result<NodePaint> {
        let mut numbers = [[0; SIDE]; SIDE];
        for (z, row) in numbers.iter_mut().enumerate() {
            for (x, number) in row.iter_mut().enumerate() {
                *number = self.number(label(x, z)?);
            }
        }
        let is_even = numbers == [[numbers[0][0]; SIDE]; SIDE];
        Ok(if is_even { NodePaint::Even(numbers[0][0]) } else { NodePaint::Mixed(Box::new(numbers)) })
    }
}

/// The area of each pixel of a node, unless they are sure to be the node's own. The highest ground wins, and volumes win
/// over that, the smallest last. Of two at one height the later area wins, so a marked puddle shows on plain ground.
fn draw_areas(node: &Node, columns: &Columns, climb_m: f32) -> Option<Pixels> {
    let reach = climb_m + node.gradient.abs().element_sum() + SAME_HEIGHT_M;
    let grounds = || {
        columns.between(node.cell, [node.height - reach, node.height + reach]).filter_map(|triangle| {
            match triangle.kind {
                Kind::Gentle(area) | Kind::Steep(area) => Some((triangle, area)),
                _ => None,
            }
        })
    };
    let volumes = || {
        let ranked = |(top, volume): (_, Volume)| Some((i32::MAX - volume.size_m2.to_bits() as i32, volume.area?, top));
        columns.volumes(node.cell, node.height).filter_map(ranked)
    };
    if grounds().map(|(_, area)| area).chain(volumes().map(|(_, area, _)| area)).all(|area| area == node.area) {
        return None;
    }

    let rank = |triangle: &Triangle| ((triangle.height_at(node.middle()) - node.height) / SAME_HEIGHT_M).round() as i32;
    let mut layers: Vec<_> = grounds().map(|(triangle, area)| (rank(triangle), area, triangle)).collect();
    layers.extend(volumes());
    layers.sort_by_key(|&(rank, area, _)| (rank, area));
    let mut areas = [[node.area; SIDE]; SIDE];
    for (_, area, triangle) in layers {
        for (row, pixels) in areas.iter_mut().enumerate() {
            let z = node.cell.y as f32 + (row as f32 + 0.5) / SIDE as f32;
            let [low, high] = triangle.span([z, z]).map(|x| (x - node.cell.x as f32) * SIDE as f32);
            // A little overlap leaves no pixel out where two triangles meet.
            let covered = (low + 0.49).max(0.0) as usize..((high + 0.51) as usize).min(SIDE);
            pixels.get_mut(covered).unwrap_or_default().fill(area);
        }
    }
    Some(areas)
}
