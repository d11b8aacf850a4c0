//! The faces that two regions share.

use std::collections::BTreeMap;

use glam::IVec3;

use super::block::Block;
use super::regions::{Labels, SOLID};

/// Two boxes become one if that is no more than this much larger on screen than both.
const UNION_SLACK: f32 = 1.05;

/// Everything between two regions.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    /// Faces that look along each axis.
    pub areas: IVec3,
    /// Around all the faces.
    pub portals: Vec<Block>,
}

/// By the two labels.
pub type Openings = BTreeMap<(u16, u16), Opening>;

impl Opening {
    pub fn absorb(&mut self, other: &Self) {
        self.areas += other.areas;
        other.portals.iter().for_each(|&portal| self.cover(portal));
    }

    fn cover(&mut self, mut portal: Block) {
        // Queries grow portals by a voxel, which hides narrow gaps between them anyway.
        let on_screen = |block: Block| block.grown(1).sections().element_sum() as f32;
        let joins = |a: Block, b: Block| on_screen(a.union(b)) <= (on_screen(a) + on_screen(b)) * UNION_SLACK;
        while let Some(other) = self.portals.iter().rposition(|&other| joins(portal, other)) {
            portal = portal.union(self.portals.swap_remove(other));
        }
        self.portals.push(portal);
    }
}

/// The two axes along a face that looks along `axis`: the one that its lines run along, then the other.
pub fn axes_along(axis: usize) -> (usize, usize) {
    [(1, 2), (0, 2), (0, 1)][axis]
}

/// Adds the faces of the flat block `face`, which looks along `axis`. `read_line` gives the labels on either side of
/// one line of it, and `wanted` says how a pair of them is listed, if at all.
pub fn scan(
    face: Block,
    axis: usize,
    openings: &mut Openings,
    read_line: &dyn Fn(usize, [&mut Vec<u16>; 2]),
    wanted: &dyn Fn(u16, u16) -> Option<(u16, u16)>,
) {
    let (inner, outer) = axes_along(axis);
    let mut add_runs = |[near, far]: &[Vec<u16>; 2], from: i32, to: i32| {
        let mut start = 0;
        for end in
            (1..=near.len()).filter(|&end| end == near.len() || (near[end], far[end]) != (near[end - 1], far[end - 1]))
        {
            if let Some(pair) = wanted(near[start], far[start]).filter(|pair| pair.0 != SOLID && pair.1 != SOLID) {
                let mut block = face;
                (block.low[inner], block.high[inner]) = (face.low[inner] + start as i32, face.low[inner] + end as i32);
                (block.low[outer], block.high[outer]) = (from, to);
                let opening = openings.entry(pair).or_default();
                opening.areas[axis] += block.sections()[axis];
                opening.cover(block);
            }
            start = end;
        }
    };
    // Most lines repeat the one before, and only make its runs taller.
    let (mut line, mut last, mut since) = (<[Vec<u16>; 2]>::default(), <[Vec<u16>; 2]>::default(), face.low[outer]);
    for across in face.low[outer]..face.high[outer] {
        line.iter_mut().for_each(Vec::clear);
        read_line(across as usize, line.each_mut());
        if line != last {
            add_runs(&last, since, across);
            (since, (line, last)) = (across, (last, line));
        }
    }
    add_runs(&last, since, face.high[outer]);
}

/// Adds the faces on one plane within a block, between regions that `wanted` accepts.
pub fn scan_plane(
    block: Block,
    axis: usize,
    plane: i32,
    labels: &Labels,
    openings: &mut Openings,
    wanted: impl Fn(u16, u16) -> bool,
) {
    let mut face = block;
    (face.low[axis], face.high[axis]) = (plane, plane);
    let read_line = |across: usize, [below, above]: [&mut Vec<u16>; 2]| {
        labels.read_line(face, axis, plane as usize - 1, across, below);
        labels.read_line(face, axis, plane as usize, across, above);
    };
    scan(face, axis, openings, &read_line, &|a, b| wanted(a, b).then_some((a.min(b), a.max(b))));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_doors_in_a_wall_are_two_portals() {
        let (wall, mut openings) = (Block { low: IVec3::new(0, 0, 9), high: IVec3::new(100, 30, 9) }, Openings::new());
        let read_line = |y: usize, [near, far]: [&mut Vec<u16>; 2]| {
            near.resize(100, 0);
            far.extend((0..100).map(|x| if x % 80 < 10 && y < 20 { 1 } else { SOLID }));
        };
        scan(wall, 2, &mut openings, &read_line, &|a, b| Some((a, b)));
        let doors = [0, 80].map(|x| Block { low: IVec3::new(x, 0, 9), high: IVec3::new(x + 10, 20, 9) });
        assert_eq!(
            (openings.len(), openings[&(0, 1)].areas, &openings[&(0, 1)].portals[..]),
            (1, IVec3::Z * 400, &doors[..])
        );
    }
}
