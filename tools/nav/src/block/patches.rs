//! Cuts linked nodes into patches that do not lie over themselves, so that each can be drawn flat.

use anyhow::Result;
use glam::IVec2;

use super::floors::{Floors, NO_NODE};
use crate::lattice::DIRECTIONS;

/// Linked nodes, of which each cell has one at most.
pub struct Patch {
    pub members: Vec<u32>,
    /// The lowest cell of the box round them, and its size.
    pub start: IVec2,
    pub size: IVec2,
    grid: Vec<u32>,
}

impl Patch {
    #[inline]
    pub fn at(&self, cell: IVec2) -> Option<u32> {
        let place = cell - self.start;
        let is_inside = place.min_element() >= 0 && place.cmplt(self.size).all();
        is_inside.then(|| self.grid[(place.y * self.size.x + place.x) as usize]).filter(|&node| node != NO_NODE)
    }

    fn around(floors: &Floors, members: Vec<u32>) -> Self {
        let cells = || members.iter().map(|&index| floors.nodes[index as usize].cell);
        let start = cells().fold(IVec2::MAX, IVec2::min);
        let size = cells().fold(IVec2::MIN, IVec2::max) - start + 1;
        let mut grid = vec![NO_NODE; size.element_product() as usize];
        for (&index, place) in members.iter().zip(cells().map(|cell| cell - start)) {
            grid[(place.y * size.x + place.x) as usize] = index;
        }
        Self { members, start, size, grid }
    }

    /// Whether nodes that touch, as seen from above, are all on one storey.
    fn is_flat(&self, floors: &Floors, height_m: f32) -> bool {
        self.members.iter().all(|&index| {
            let node = &floors.nodes[index as usize];
            let is_linked =
                |way: usize| self.at(node.cell + DIRECTIONS[way]).is_none_or(|other| other == node.links[way]);
            let is_level = |offset: IVec2| {
                let other = self.at(node.cell + offset).map(|other| &floors.nodes[other as usize]);
                other.is_none_or(|other| (other.height - node.height).abs() < height_m / 2.0)
            };
            // Where both sides are linked, so is the corner between them.
            let is_enclosed = node.links.iter().all(|&link| link != NO_NODE) && self.at(node.cell + IVec2::Y).is_some();
            self.at(node.cell) == Some(index)
                && is_linked(0)
                && is_linked(1)
                && (is_enclosed || (is_level(IVec2::ONE) && is_level(IVec2::new(-1, 1))))
        })
    }
}

/// Halves any linked set that overlaps itself, such as a spiral, until none does.
pub fn for_each_patch(
    floors: &Floors,
    members: Vec<u32>,
    height_m: f32,
    mut visit: impl FnMut(&Patch) -> Result<()>,
) -> Result<()> {
    let mut is_waiting = vec![false; floors.nodes.len()];
    let mut pending = vec![members];
    while let Some(group) = pending.pop() {
        group.iter().for_each(|&index| is_waiting[index as usize] = true);
        for seed in group {
            if !std::mem::take(&mut is_waiting[seed as usize]) {
                continue;
            }
            let mut linked = vec![seed];
            let mut next = 0;
            while let Some(&index) = linked.get(next) {
                next += 1;
                let links = floors.nodes[index as usize].links.into_iter();
                linked.extend(links.filter(|&link| is_waiting.get_mut(link as usize).is_some_and(std::mem::take)));
            }
            let patch = Patch::around(floors, linked);
            if patch.is_flat(floors, height_m) {
                visit(&patch)?;
            } else {
                let axis = patch.size.max_position();
                let middle = patch.start[axis] + patch.size[axis] / 2;
                let (low, high) =
                    patch.members.iter().partition(|&&index| floors.nodes[index as usize].cell[axis] < middle);
                pending.extend([low, high]);
            }
        }
    }
    Ok(())
}
