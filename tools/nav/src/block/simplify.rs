//! Replaces a chain's pixel steps by few straight lines.

use bakehouse_nav_query::plan::nearest_share;
use glam::{IVec2, Vec2};

use super::floors::Floors;
use super::heights::Target;
use super::outline::{Beyond, Chain};
use crate::lattice::UNITS_PER_PIXEL;
use crate::surface::Vertex;

/// A line may take this many pixels from the ground. A straight wall's own steps need one.
const MAX_INWARD_PIXELS: f32 = 1.1;
/// It may add this many. That cuts a round corner, which paths hug, into three or four lines.
const MAX_OUTWARD_PIXELS: f32 = 1.8;
/// Heights along a line are checked at every so many points.
const HEIGHT_STRIDE: usize = 8;

/// The indices of the points to keep. Each line goes as far as the directions that pass all points so far allow (Zhao and
/// Saalfeld, "Linear-Time Sleeve-Fitting Polyline Simplification Algorithms", 1997).
pub fn find_corners(chain: &Chain) -> Vec<usize> {
    let last = chain.points.len() - 1;
    let [to_right, to_left] = match chain.beyond {
        Beyond::Seam => return vec![0, last],
        Beyond::Wall => [MAX_OUTWARD_PIXELS, MAX_INWARD_PIXELS],
        Beyond::Label(_) => [MAX_INWARD_PIXELS; 2],
    }
    .map(|pixels| pixels * UNITS_PER_PIXEL as f32);

    let mut corners = vec![0];
    let mut anchor = 0;
    while anchor < last {
        let mut reached = anchor + 1;
        let mut farthest = 0.0_f32;
        let [mut right, mut left] = [Vec2::ZERO; 2];
        for index in anchor + 1..=last {
            let offset = (chain.points[index].0 - chain.points[anchor].0).as_vec2();
            let distance = offset.length();
            if distance < farthest - to_left || distance == 0.0 {
                break;
            }
            farthest = farthest.max(distance);
            if right.perp_dot(offset) >= 0.0 && offset.perp_dot(left) >= 0.0 {
                reached = index;
            }
            if distance > to_right {
                let limit = |aside: f32| offset * (distance * distance - aside * aside).sqrt() + offset.perp() * aside;
                if right.perp_dot(limit(-to_right)) >= 0.0 {
                    right = limit(-to_right);
                }
                if limit(to_left).perp_dot(left) >= 0.0 {
                    left = limit(to_left);
                }
                if right.perp_dot(left) < 0.0 {
                    break;
                }
            }
        }
        corners.push(reached);
        anchor = reached;
    }
    corners
}

/// Gives a chain's lines their heights.
pub struct Profile<'a> {
    pub chain: &'a Chain,
    pub floors: &'a Floors,
    pub targets: &'a [Target],
}

impl Profile<'_> {
    /// The vertices of the line between two of the chain's points, with more between them where the ground bends.
    pub fn line(&self, ends: [usize; 2]) -> Vec<Vertex> {
        let [from, to] = ends.map(|index| self.vertex(index, self.chain.points[index].0));
        let mut vertices = vec![from];
        self.add_bends(ends, [from, to], [from.point, to.point], &mut vertices);
        vertices.push(to);
        vertices
    }

    fn vertex(&self, index: usize, point: IVec2) -> Vertex {
        let node = self.chain.points[index].1 as usize;
        self.targets[node].vertex(&self.floors.nodes[node], point)
    }

    /// By Douglas and Peucker's method. The new vertices are put on `line`, so the outline stays straight from above.
    fn add_bends(
        &self,
        [first, last]: [usize; 2],
        [from, to]: [Vertex; 2],
        line: [IVec2; 2],
        vertices: &mut Vec<Vertex>,
    ) {
        let excess = |index: usize| {
            let ground = self.vertex(index, self.chain.points[index].0);
            let share = nearest_share(from.point.as_dvec2(), to.point.as_dvec2(), ground.point.as_dvec2()) as f32;
            ((from.height + (to.height - from.height) * share - ground.height).abs() - ground.tolerance, index)
        };
        let tried =
            (first + HEIGHT_STRIDE..(last + 1).saturating_sub(HEIGHT_STRIDE)).step_by(HEIGHT_STRIDE).map(excess);
        let Some((_, worst)) = tried.filter(|&(excess, _)| excess > 0.0).max_by(|one, other| one.0.total_cmp(&other.0))
        else {
            return;
        };
        let [start, end] = line.map(|point| point.as_dvec2());
        let on_line = start + (end - start) * nearest_share(start, end, self.chain.points[worst].0.as_dvec2());
        let bend = self.vertex(worst, on_line.round().as_ivec2());
        self.add_bends([first, worst], [from, bend], line, vertices);
        vertices.push(bend);
        self.add_bends([worst, last], [bend, to], line, vertices);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corners(points: impl Iterator<Item = [i32; 2]>) -> Vec<usize> {
        let points = points.map(|pixel| (IVec2::from(pixel) * UNITS_PER_PIXEL, 0)).collect();
        find_corners(&Chain { label: 1, beyond: Beyond::Wall, points })
    }

    #[test]
    fn the_steps_of_a_slanting_wall_are_one_line_and_a_corner_stays() {
        assert_eq!(corners((0..=300).map(|x| [x, x / 3])), [0, 300]);
        let bent = corners((0..=200).map(|step| [step.min(100), (step - 100).max(0)]));
        assert!(bent.len() == 3 && bent[1].abs_diff(100) <= 1, "{bent:?}");
    }
}
