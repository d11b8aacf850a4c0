//! Merges cells, which removes the portals that would hide little. Merging can only let more be seen, whereas deleting a
//! portal could hide something.

use bakehouse_geometry::{Bounds, UnionFind};
use glam::Vec3;

use super::dead_ends::Ways;
use super::{Cell, MAX_TILE_CELLS};

/// The faces between two cells that sight lines may pass.
#[derive(Clone, Copy)]
pub struct Link {
    pub cells: [u32; 2],
    /// Of those that they may pass both ways, as seen along each axis.
    pub areas: Vec3,
    /// Of those that lead only out of the first cell, and only out of the second.
    pub one_way_areas: [f32; 2],
}

/// When cells of a tile's size merge.
#[derive(Clone, Copy)]
pub struct MergeRule {
    /// They merge when this share of their cross-section is open. A lower share gives fewer cells, which hide less.
    pub min_openness: f32,
    /// A cell with fewer voxels than this merges however narrow its opening is.
    pub tiny_voxels: f32,
}

/// The clearest cases go first, so that a poor merge does not prevent a good one.
const EARLY_PASS_OPENNESS: [f32; 2] = [0.97, 0.85];
/// A cell is a sliver beside one that has this many times its volume.
const SLIVER_RATIO: f32 = 16.0;
/// A tiny cell may always merge if the box around the pair has no more than this many times a tiny volume.
const MAX_TINY_PAIR_VOLUMES: f32 = 4.0;
/// The weight of a tiny cell's own openness. It is enough to choose among neighbours, and too small for an earlier pass.
const TINY_OPENNESS_WEIGHT: f32 = 0.01;
/// The factor by which a sliver or a tiny cell may enlarge its neighbour's box.
const MAX_GROWTH: f32 = 1.15;
/// Two cells are layers of one shape if they share this much of the larger one's own cross-section.
const MIN_STACKING: f32 = 0.9;
/// Cells behind single-sided surfaces count as this many times as open, since few sight lines get there.
const INSIDE_OPENNESS_FACTOR: f32 = 3.0;
/// A box counts as no thinner than this many voxels, so that a flat one has a cross-section.
const MIN_BOX_SIDE: f32 = 1e-3;

/// Cells while they are being merged.
pub struct Merger {
    /// Each root of `sets` is the union of its set.
    cells: Vec<Cell>,
    links: Vec<Link>,
    sets: UnionFind,
}

impl Merger {
    pub fn new(cells: Vec<Cell>, links: Vec<Link>) -> Self {
        Self { sets: UnionFind::new(cells.len()), cells, links }
    }

    /// Merges linked cells, best first, until no pair has `min_score`. `score` gets each cell by its lowest member.
    pub fn merge_by(&mut self, min_score: f32, score: impl Fn([(u32, &Cell); 2], Vec3) -> f32) {
        let score =
            |cells: &[Cell], pair: [u32; 2], areas| score(pair.map(|cell| (cell, &cells[cell as usize])), areas);
        loop {
            self.sum_links();
            let open_links = self.links.iter().filter(|link| link.areas != Vec3::ZERO);
            let scored = open_links.map(|&link| (score(&self.cells, link.cells, link.areas), link));
            let mut candidates: Vec<(f32, Link)> = scored.filter(|&(score, _)| score >= min_score).collect();
            if candidates.is_empty() {
                return;
            }
            candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
            for (_, Link { cells, areas, .. }) in candidates {
                // A cell that has grown in this round may share more by now, and then merges in the next.
                if let Some(roots) = self.distinct_roots(cells)
                    && score(&self.cells, roots, areas) >= min_score
                {
                    self.merge_roots(roots, areas);
                }
            }
        }
    }

    /// Merges the cells whose opening is most of their cross-section, and tiny ones.
    pub fn merge_open(&mut self, rule: MergeRule) {
        for min_openness in EARLY_PASS_OPENNESS.into_iter().chain([rule.min_openness]) {
            self.merge_by(min_openness, |[(_, first), (_, second)], areas| openness(first, second, areas, rule));
        }
    }

    /// Merges each small cell that sight lines can only leave into one neighbour, or only enter from one, with that. The
    /// inside of a crate or a vase so joins the space around it, which it hid little of. `side_areas` has each first
    /// cell's open area on the sides of the tile.
    pub fn merge_dead_ends(&mut self, side_areas: &[f32]) {
        loop {
            self.sum_links();
            let mut ways = vec![Ways::default(); self.cells.len()];
            for (cell, area) in (0..).zip(side_areas) {
                ways[self.sets.root(cell) as usize].open_area += area;
            }
            for &Link { cells, areas, one_way_areas } in &self.links {
                for (own, other) in [(0, 1), (1, 0)] {
                    ways[cells[own] as usize].add(
                        cells[other],
                        areas.element_sum(),
                        one_way_areas[own],
                        one_way_areas[other],
                    );
                }
            }

            // The ways of a cell that has grown are known only in the next round.
            let mut has_grown = vec![false; self.cells.len()];
            for (cell, ways) in ways.iter().enumerate() {
                if let Some(neighbour) = ways.only_neighbour(&self.cells[cell]).filter(|_| !has_grown[cell])
                    && let Some(roots) = self.distinct_roots([cell as u32, neighbour])
                {
                    has_grown[neighbour as usize] = true;
                    self.merge_roots(roots, Vec3::ZERO);
                }
            }
            if !has_grown.contains(&true) {
                return;
            }
        }
    }

    /// Merges some cells, whether or not they are linked.
    pub fn merge_all(&mut self, cells: &[u32]) {
        for &pair in cells.array_windows() {
            if let Some(roots) = self.distinct_roots(pair) {
                self.merge_roots(roots, Vec3::ZERO);
            }
        }
    }

    /// `None` if the two are one cell already.
    fn distinct_roots(&mut self, cells: [u32; 2]) -> Option<[u32; 2]> {
        Some(cells.map(|cell| self.sets.root(cell))).filter(|[first, second]| first != second)
    }

    fn merge_roots(&mut self, [first, second]: [u32; 2], shared_areas: Vec3) {
        let removed = self.cells[first.max(second) as usize];
        self.cells[first.min(second) as usize].absorb(&removed, shared_areas);
        self.sets.join(first, second);
    }

    /// The merged cells, and the index among them of each first one.
    pub fn finish(self) -> (Vec<Cell>, Vec<u16>) {
        let mut merged: Vec<Cell> = Vec::new();
        let mut indices = Vec::with_capacity(self.cells.len());
        for (cell, root) in self.sets.into_roots().into_iter().enumerate() {
            if root as usize != cell {
                indices.push(indices[root as usize]);
                continue;
            }
            match merged.get_mut(MAX_TILE_CELLS - 1) {
                Some(last) => last.absorb(&self.cells[cell], Vec3::ZERO),
                None => merged.push(self.cells[cell]),
            }
            indices.push(merged.len() as u16 - 1);
        }
        (merged, indices)
    }

    /// Leaves one link for each pair of merged cells.
    fn sum_links(&mut self) {
        self.links.retain_mut(|link| {
            let [first, second] = link.cells.map(|cell| self.sets.root(cell));
            if first > second {
                link.one_way_areas.reverse();
            }
            link.cells = [first.min(second), first.max(second)];
            first != second
        });
        self.links.sort_by_key(|link| u64::from(link.cells[0]) << 32 | u64::from(link.cells[1]));
        self.links.dedup_by(|link, kept| {
            let is_same = link.cells == kept.cells;
            if is_same {
                kept.areas += link.areas;
                kept.one_way_areas = [0, 1].map(|way| kept.one_way_areas[way] + link.one_way_areas[way]);
            }
            is_same
        });
    }
}

/// A box's area as seen along each axis.
pub fn cross_sections(bounds: Bounds) -> Vec3 {
    let Vec3 { x, y, z } = bounds.size().max(Vec3::splat(MIN_BOX_SIDE));
    Vec3::new(y * z, x * z, x * y)
}

/// The share of the pair's cross-section that is open. A sliver, such as a doorway's own space, is measured against its
/// own cross-section as long as it hardly enlarges its neighbour's box.
fn openness(first: &Cell, second: &Cell, shared_areas: Vec3, rule: MergeRule) -> f32 {
    let [small, large] = if first.volume < second.volume { [first, second] } else { [second, first] };
    let pair = first.bounds.union(second.bounds);
    let open_share = |bounds: Bounds| (shared_areas / cross_sections(bounds)).max_element().min(1.0);

    let pair_volume = pair.size().element_product();
    let max_pair_volume = large.bounds.size().element_product() * MAX_GROWTH;
    let is_tiny = small.volume < rule.tiny_voxels;
    let small_openness = if is_tiny && pair_volume <= max_pair_volume.max(MAX_TINY_PAIR_VOLUMES * rule.tiny_voxels) {
        // Tiny cells merge in the last pass, each with the neighbour that it is most open to.
        rule.min_openness + TINY_OPENNESS_WEIGHT * open_share(small.bounds)
    } else if small.volume * SLIVER_RATIO <= large.volume && pair_volume <= max_pair_volume {
        // Slivers merge in the last pass too.
        open_share(small.bounds).min(EARLY_PASS_OPENNESS[1].next_down())
    } else {
        0.0
    };
    // Layers of one shape, stacked along an axis, hide nothing of each other, whatever their boxes are.
    let stacking = (2.0 * shared_areas / first.boundary_areas.max(second.boundary_areas).max(Vec3::ONE)).max_element();
    let is_inside_solids = first.has_mostly_backs() && second.has_mostly_backs();
    let pair_openness = open_share(pair) * if is_inside_solids { INSIDE_OPENNESS_FACTOR } else { 1.0 };
    pair_openness.max(small_openness).max(if stacking > MIN_STACKING { stacking.min(1.0) } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_halves_of_a_room_merge_but_not_through_a_door() {
        let room = |x: f32| {
            let bounds = Bounds { min: Vec3::X * x, max: Vec3::new(x + 10.0, 10.0, 10.0) };
            Cell { bounds, volume: 1000.0, boundary_areas: Vec3::splat(200.0), ..Cell::EMPTY }
        };
        let opening = |cells, area: f32| Link { cells, areas: Vec3::X * area, one_way_areas: [0.0; 2] };
        let links = vec![opening([0, 1], 60.0), opening([1, 0], 40.0), opening([1, 2], 12.0)];
        let mut merger = Merger::new(vec![room(0.0), room(10.0), room(20.0)], links);
        merger.merge_open(MergeRule { min_openness: 0.7, tiny_voxels: 400.0 });
        let (cells, indices) = merger.finish();
        assert_eq!(indices, [0, 0, 1]);
        assert_eq!(cells[0].bounds.max.x, 20.0);
    }
}
