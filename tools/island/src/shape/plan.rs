//! The top as seen from above: a grid of distances to its outline.

use anyhow::{Result, ensure};
use bakehouse_geometry::{Bilinear, Bounds, Metric, UnionFind, Wrap, distance_transform, for_each_span, steps};
use glam::{Vec2, Vec3Swizzles};

use super::lsystem::Branch;
use super::random::Noise;
use crate::spec::{Outline, Region};

/// Cells along each side of the grid.
const SIDE: usize = 448;
/// The grid's side over that of what is drawn on it.
const OUTLINE_ROOM: f32 = 1.1;
const SKELETON_ROOM: f32 = 1.7;
/// Bays narrower than about this are filled in, over the spread.
const CLOSING_RADIUS: f32 = 0.7;
/// The wavelength of a ragged edge, and how far it moves at most, over the spread.
const RAGGED_WAVELENGTH: f32 = 2.2;
const RAGGED_REACH: f32 = 0.9;
/// The share of a drawing that may lie in stray specks.
const MAX_STRAY_SHARE: f32 = 0.01;
/// More than a line across the grid covers.
const MIN_AREA_CELLS: f32 = 2.0 * SIDE as f32;

pub struct Plan {
    /// Negative inside, in cells.
    distances: Vec<f32>,
    /// Where the first cell's centre lies.
    corner: Vec2,
    cell_size: f32,
}

/// Scales about the origin, and then moves.
#[derive(Clone, Copy)]
pub struct Fit {
    pub scale: f32,
    pub offset: Vec2,
}

impl Plan {
    fn blank(bounds: Bounds, room: f32) -> Self {
        let side = bounds.size().max_element() * room;
        Self { distances: Vec::new(), corner: bounds.centre().xy() - side / 2.0, cell_size: side / SIDE as f32 }
    }

    /// The ground within a distance of a skeleton, whose longer side is about one.
    pub fn around_skeleton<'a>(branches: impl Iterator<Item = &'a Branch> + Clone, top: Margin, noise: &Noise) -> Self {
        let ends = branches.clone().flat_map(|branch| [branch.from, branch.to]);
        let mut plan =
            Self::blank(Bounds::around(ends.map(|end| end.xz().extend(0.0))).grown(top.spread), SKELETON_ROOM);
        let mut distances = vec![f32::INFINITY; SIDE * SIDE];
        for branch in branches {
            let [from, to] = [branch.from, branch.to].map(|end| (end.xz() - plan.corner) / plan.cell_size);
            for share in steps(0.0, 1.0, f64::from(from.distance(to)).recip()) {
                let cell = from.lerp(to, share as f32).round();
                distances[cell.y as usize * SIDE + cell.x as usize] = 0.0;
            }
        }
        distance_transform(&mut distances, SIDE, Metric::Octile);

        let spread = top.spread / plan.cell_size;
        let closing = spread * CLOSING_RADIUS;
        let dilated =
            signed_distances(&distances.iter().map(|&distance| distance < spread + closing).collect::<Vec<_>>());
        let is_inside = |(index, distance): (usize, &f32)| {
            let ragged = noise.fractal(cell_at(index) / (spread * RAGGED_WAVELENGTH)) * top.ragged * RAGGED_REACH;
            distance + closing + ragged * spread < 0.0
        };
        let inside = largest_region(&dilated.iter().enumerate().map(is_inside).collect::<Vec<_>>());
        let outside = largest_region(&inside.iter().map(|is_inside| !is_inside).collect::<Vec<_>>());
        plan.distances = signed_distances(&outside.iter().map(|is_outside| !is_outside).collect::<Vec<_>>());
        plan
    }

    pub fn inside_outline(outline: &Outline) -> Result<Self> {
        let mut plan = Self::blank(outline.bounds(), OUTLINE_ROOM);
        let mut drawn = vec![false; SIDE * SIDE];
        plan.fill(&outline.regions, &mut drawn);
        let inside = largest_region(&drawn);
        let [drawn_area, area] = [&drawn, &inside].map(|cells| cells.iter().filter(|&&cell| cell).count() as f32);
        ensure!(
            drawn_area > MIN_AREA_CELLS,
            "the outline encloses nothing; it needs three points that are not in line"
        );
        ensure!(
            area >= drawn_area * (1.0 - MAX_STRAY_SHARE),
            "the outline is in several pieces, or crosses itself; an island is one piece, so join them, or hide labels and other shapes"
        );
        plan.distances = signed_distances(&inside);
        Ok(plan)
    }

    /// Sets the cells that lie in any of the regions.
    fn fill(&self, regions: &[Region], cells: &mut [bool]) {
        for region in regions {
            match region {
                Region::Filled { rings, is_even_odd } => self.fill_rings(rings, *is_even_odd, cells),
                Region::Clipped(parts) => {
                    let mut masks = [(); 2].map(|()| vec![false; cells.len()]);
                    parts.iter().zip(&mut masks).for_each(|(part, mask)| self.fill(part, mask));
                    (0..cells.len()).for_each(|index| cells[index] |= masks[0][index] && masks[1][index]);
                }
            }
        }
    }

    fn fill_rings(&self, rings: &[Vec<Vec2>], is_even_odd: bool, cells: &mut [bool]) {
        let edges = rings.iter().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)));
        let edges = edges.map(|(from, to)| [from, to].map(|point| (*point - self.corner) / self.cell_size + 0.5));
        let is_inside = |winding: i32| !is_even_odd || winding % 2 != 0;
        for_each_span(edges, [SIDE; 2], is_inside, |row, span| cells[row * SIDE..][span].fill(true));
    }

    /// Scales it to a width, and puts its centroid on the origin.
    pub fn fit(&mut self, width_m: f32) -> Fit {
        let scale = width_m / self.bounds().size().max_element();
        let centroid = self.points().map(|point| point.as_dvec2()).sum::<glam::DVec2>() / self.points().count() as f64;
        let offset = -centroid.as_vec2() * scale;
        self.corner = self.corner * scale + offset;
        self.cell_size *= scale;
        Fit { scale, offset }
    }

    /// The centres of the cells that are inside.
    pub fn points(&self) -> impl Iterator<Item = Vec2> {
        let inside = (0..SIDE * SIDE).filter(|&index| self.distances[index] < 0.0);
        inside.map(|index| self.corner + cell_at(index) * self.cell_size)
    }

    /// At a height of zero.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.points().map(|point| point.extend(0.0).xzy()))
    }

    /// The side of a square of the same area.
    pub fn size(&self) -> f32 {
        (self.points().count() as f32).sqrt() * self.cell_size
    }

    /// How far a point lies inside the outline; negative outside.
    #[inline]
    pub fn inset(&self, point: Vec2) -> f32 {
        let cell = (point - self.corner) / self.cell_size;
        let within = cell.clamp(Vec2::ZERO, Vec2::splat((SIDE - 1) as f32));
        let distance = Bilinear::at(within).sample([SIDE; 2], [Wrap::Clamp; 2], |x, y| self.distances[y * SIDE + x]);
        -(distance + cell.distance(within)) * self.cell_size
    }
}

/// How far the top reaches from its skeleton, and how unevenly.
#[derive(Clone, Copy)]
pub struct Margin {
    pub spread: f32,
    pub ragged: f32,
}

fn cell_at(index: usize) -> Vec2 {
    Vec2::new((index % SIDE) as f32, (index / SIDE) as f32)
}

fn signed_distances(inside: &[bool]) -> Vec<f32> {
    let [to_inside, to_outside] = [true, false].map(|side| {
        let mut distances: Vec<f32> =
            inside.iter().map(|&cell| if cell == side { 0.0 } else { f32::INFINITY }).collect();
        distance_transform(&mut distances, SIDE, Metric::Octile);
        distances
    });
    // The outline runs half a cell from the centres on either side of it.
    to_inside.iter().zip(to_outside).map(|(out, within)| (out - within) - 0.5 * (out - within).signum()).collect()
}

fn largest_region(cells: &[bool]) -> Vec<bool> {
    let mut regions = UnionFind::new(cells.len());
    for index in (0..cells.len()).filter(|&index| cells[index]) {
        let before = [(index % SIDE > 0).then(|| index - 1), index.checked_sub(SIDE)];
        for neighbour in before.into_iter().flatten().filter(|&neighbour| cells[neighbour]) {
            regions.join(index as u32, neighbour as u32);
        }
    }
    let roots = regions.into_roots();
    let mut areas = vec![0_u32; cells.len()];
    roots.iter().zip(cells).for_each(|(&root, &cell)| areas[root as usize] += u32::from(cell));
    let largest = (0..cells.len() as u32).max_by_key(|&root| areas[root as usize]);
    roots.iter().zip(cells).map(|(&root, &cell)| cell && Some(root) == largest).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn square(corner: f32, side: f32) -> Vec<Vec2> {
        [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|point| corner + point * side).to_vec()
    }

    #[test]
    fn a_ring_inside_another_cuts_a_gap_and_separate_shapes_are_refused() {
        let plan = |shapes: Vec<_>| {
            let regions = shapes.into_iter().map(|rings| Region::Filled { rings, is_even_odd: true }).collect();
            Plan::inside_outline(&Outline { regions, is_placed: true })
        };
        let frame = plan(vec![vec![square(0.0, 10.0), square(4.0, 2.0)]]).unwrap();
        for (x, inset) in [(-3.0, -3.0), (2.0, 2.0), (5.0, -1.0), (9.5, 0.5)] {
            assert!((frame.inset(Vec2::new(x, 5.0)) - inset).abs() < 0.03, "{x}");
        }
        assert!(plan(vec![vec![square(0.0, 10.0)], vec![square(9.0, 5.0)]]).is_ok());
        assert!(plan(vec![vec![square(0.0, 10.0)], vec![square(11.0, 5.0)]]).is_err());
    }
}
