//! The polygon of least area and few corners that encloses a convex hull, and stays within the cell.
//!
//! Every side of the best polygon touches the hull, so a side is known by its direction alone, and the area is a sum
//! over pairs of neighbouring sides. That makes it a shortest cycle through directions: first among the hull's own
//! and an even fan of others, then among ever finer ones around the best. The search divides its ranges as in
//! Aggarwal, Chang and Yap, "Minimum area circumscribing polygons", 1985.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use glam::DVec2;

use crate::polygon::Polygon;

/// The evenly spaced directions of the first search. It is a multiple of four, so that the axis-aligned rectangle,
/// which always fits the cell, is among the candidates.
const FAN_DIRECTIONS: usize = 512;
/// The passes that turn each side by small steps. They bring the step from that of the fan to about 1e-8 radians.
const REFINEMENTS: usize = 40;
/// The factor on the step after each pass. A lower one needs fewer passes, but lets a side turn less far in all.
const STEP_DECAY: f64 = 0.7;
/// The steps that a pass tries in each direction.
const STEPS_EACH_WAY: i32 = 4;
/// Sides that are nearer to parallel than this have an ill-conditioned intersection.
const MIN_TURN_RADIANS: f64 = 1e-6;
/// How far outside the cell rounding may put a corner, as a share of the cell's side.
const CELL_EPSILON: f64 = 1e-9;

/// A line that touches the hull, and is a candidate for a side of the polygon.
#[derive(Clone, Copy)]
struct SupportLine {
    /// The normal's angle in radians. It keeps rising around a polygon, even past a whole turn.
    angle: f64,
    normal: DVec2,
    /// From the cell's origin, along the normal.
    distance: f64,
}

/// The end of the path of least area from a cycle's first side to this one.
struct PathNode {
    side: SupportLine,
    area: f64,
    /// The index of the node before it.
    previous: usize,
}

/// The sides of a polygon, in order.
struct Cycle {
    sides: Vec<SupportLine>,
    area: f64,
}

/// The smallest polygon of at most `max_corners` corners, which must be four or more.
pub fn find_smallest_polygon(hull: &Polygon, max_corners: usize) -> Polygon {
    if hull.corners.len() <= max_corners {
        return hull.clone();
    }
    let sides = refine_sides(hull, search_all_directions(hull, max_corners));
    let corners = sides.iter().zip(sides.iter().cycle().skip(1)).map(|(side, next)| side.intersect(next));
    Polygon::convex_hull(corners.map(|corner| corner.clamp(DVec2::ZERO, DVec2::ONE)).collect())
}

/// The best sides among the fan's directions and those of the hull's own edges.
fn search_all_directions(hull: &Polygon, side_count: usize) -> Vec<SupportLine> {
    let edge_angles = hull.edges().map(|(from, to)| libm::atan2(from.x - to.x, to.y - from.y).rem_euclid(TAU));
    let fan_angles = (0..FAN_DIRECTIONS).map(|index| index as f64 * TAU / FAN_DIRECTIONS as f64);
    let mut lines: Vec<SupportLine> =
        fan_angles.chain(edge_angles).map(|angle| SupportLine::new(hull, angle)).collect();
    lines.sort_by(|a, b| a.angle.total_cmp(&b.angle));

    // First, the best polygon that has a side at angle zero.
    let mut candidates = vec![&lines[..]; side_count];
    candidates[0] = &lines[..1];
    let anchored = choose_sides(&candidates).expect("the axis-aligned rectangle fits, and more sides only trim it");

    // The best polygon of all has a side between each two neighbouring sides of that one.
    lines.push(SupportLine { angle: TAU, ..lines[0] });
    let lines_after = |side: usize| {
        let min_angle = anchored[side].angle;
        let max_angle = anchored.get(side + 1).map_or(TAU, |next| next.angle);
        let start = lines.partition_point(|line| line.angle < min_angle);
        let end = lines.partition_point(|line| line.angle <= max_angle);
        &lines[start..end]
    };
    let candidates: Vec<_> = (0..side_count).map(lines_after).collect();
    choose_sides(&candidates).unwrap_or(anchored)
}

/// Turns the sides by ever smaller steps, where that lowers the area.
fn refine_sides(hull: &Polygon, mut sides: Vec<SupportLine>) -> Vec<SupportLine> {
    let mut step_radians = TAU / FAN_DIRECTIONS as f64;
    for _ in 0..REFINEMENTS {
        let lines_near = |side: &SupportLine| -> Vec<SupportLine> {
            let turn = |steps| match steps {
                0 => *side,
                _ => SupportLine::new(hull, side.angle + f64::from(steps) * step_radians),
            };
            (-STEPS_EACH_WAY..=STEPS_EACH_WAY).map(turn).collect()
        };
        let candidates: Vec<Vec<SupportLine>> = sides.iter().map(lines_near).collect();
        sides = choose_sides(&candidates.iter().map(Vec::as_slice).collect::<Vec<_>>()).unwrap_or(sides);
        step_radians *= STEP_DECAY;
    }
    sides
}

/// One side out of each list of candidates, such that the area is least; none if no such polygon fits the cell.
fn choose_sides(candidates: &[&[SupportLine]]) -> Option<Vec<SupportLine>> {
    let mut nodes = Vec::with_capacity(candidates.iter().map(|lines| lines.len()).sum());
    find_best_cycle(candidates[0], &candidates[1..], &mut nodes).map(|cycle| cycle.sides)
}

/// The best cycle that starts with one of `firsts`. The best cycles from different starts never cross, so the one from
/// the middle start divides every list of candidates for the others. `nodes` is scratch space.
fn find_best_cycle(firsts: &[SupportLine], candidates: &[&[SupportLine]], nodes: &mut Vec<PathNode>) -> Option<Cycle> {
    let (earlier, rest) = firsts.split_at(firsts.len() / 2);
    let (first, later) = rest.split_first()?;
    let middle = find_cycle_from(first, candidates, nodes);

    let mut before = candidates.to_vec();
    let mut after = candidates.to_vec();
    for (index, chosen) in middle.iter().flat_map(|cycle| &cycle.sides[1..]).enumerate() {
        let lines = candidates[index];
        before[index] = &lines[..lines.partition_point(|line| line.angle <= chosen.angle)];
        after[index] = &lines[lines.partition_point(|line| line.angle < chosen.angle)..];
    }

    let cycles = [find_best_cycle(earlier, &before, nodes), middle, find_best_cycle(later, &after, nodes)];
    cycles.into_iter().flatten().min_by(|a, b| a.area.total_cmp(&b.area))
}

/// The best cycle from `first` back to itself, by dynamic programming. `nodes` is scratch space.
fn find_cycle_from(first: &SupportLine, candidates: &[&[SupportLine]], nodes: &mut Vec<PathNode>) -> Option<Cycle> {
    nodes.clear();
    nodes.push(PathNode { side: *first, area: 0.0, previous: 0 });
    let closing = [SupportLine { angle: first.angle + TAU, ..*first }];
    let mut layer_start = 0;
    for lines in candidates.iter().copied().chain([&closing[..]]) {
        let layer_end = nodes.len();
        extend_paths(nodes, layer_start..layer_end, lines);
        layer_start = layer_end;
    }

    let last = nodes.get(layer_start)?;
    let path = std::iter::successors(Some(last.previous), |&node| (node > 0).then(|| nodes[node].previous));
    let mut sides = Vec::with_capacity(candidates.len() + 1);
    sides.extend(path.map(|node| nodes[node].side));
    sides.reverse();
    Some(Cycle { sides, area: last.area })
}

/// Adds a node for each of `lines` that can follow one of the `predecessors`. The best paths never cross, so the
/// predecessor of the middle line divides those that the others need to try.
fn extend_paths(nodes: &mut Vec<PathNode>, predecessors: Range<usize>, lines: &[SupportLine]) {
    let (earlier, rest) = lines.split_at(lines.len() / 2);
    let Some((line, later)) = rest.split_first() else { return };
    let extend_from = |previous: usize| {
        let area = nodes[previous].area + nodes[previous].side.wedge_area(line)?;
        Some(PathNode { side: *line, area, previous })
    };
    let best = predecessors.clone().filter_map(extend_from).min_by(|a, b| a.area.total_cmp(&b.area));

    let earlier_end = best.as_ref().map_or(predecessors.end, |node| node.previous + 1);
    let later_start = best.as_ref().map_or(predecessors.start, |node| node.previous);
    extend_paths(nodes, predecessors.start..earlier_end, earlier);
    nodes.extend(best);
    extend_paths(nodes, later_start..predecessors.end, later);
}

impl SupportLine {
    fn new(hull: &Polygon, angle: f64) -> Self {
        let normal = DVec2::new(libm::cos(angle), libm::sin(angle));
        let distance = hull.corners.iter().map(|corner| corner.dot(normal)).fold(f64::MIN, f64::max);
        Self { angle, normal, distance }
    }

    fn intersect(&self, next: &Self) -> DVec2 {
        (self.normal * next.distance - next.normal * self.distance).perp() / self.normal.perp_dot(next.normal)
    }

    /// The signed area between the origin, its projection onto each line, and their intersection. It is none unless
    /// they make a convex corner within the cell.
    fn wedge_area(&self, next: &Self) -> Option<f64> {
        if !(MIN_TURN_RADIANS..PI - MIN_TURN_RADIANS).contains(&(next.angle - self.angle)) {
            return None;
        }
        let corner = self.intersect(next);
        let is_in_cell = corner.min_element() >= -CELL_EPSILON && corner.max_element() <= 1.0 + CELL_EPSILON;
        is_in_cell.then(|| (self.normal * self.distance - next.normal * next.distance).perp_dot(corner) / 2.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The least area over every rising choice of `remaining` more sides.
    fn brute_force_area(lines: &[SupportLine], chosen: &mut Vec<SupportLine>, remaining: usize) -> f64 {
        let meet_in_cell = |a: &SupportLine, b: &SupportLine| {
            a.normal.perp_dot(b.normal) > MIN_TURN_RADIANS
                && (a.intersect(b) - 0.5).abs().max_element() <= 0.5 + CELL_EPSILON
        };
        if remaining == 0 {
            let corners = chosen.iter().zip(chosen.iter().cycle().skip(1)).map(|(a, b)| a.intersect(b)).collect();
            let closes = meet_in_cell(&chosen[chosen.len() - 1], &chosen[0]);
            return if closes { Polygon { corners }.area() } else { f64::MAX };
        }

        let mut min_area = f64::MAX;
        for (index, line) in lines.iter().enumerate() {
            if chosen.last().is_none_or(|last| meet_in_cell(last, line)) {
                chosen.push(*line);
                min_area = min_area.min(brute_force_area(&lines[index + 1..], chosen, remaining - 1));
                chosen.pop();
            }
        }
        min_area
    }

    #[test]
    fn no_choice_of_sides_is_smaller() {
        let mut random = fastrand::Rng::with_seed(6);
        for case in 0..45 {
            let (corners, fan) = [(4, 100), (5, 44), (6, 28)][case % 3];
            // The larger clouds of points are clamped to the cell's edges.
            let spread = 0.4 + random.f64() * 0.8;
            let mut coordinate = || (0.5 + (random.f64() - 0.5) * spread).clamp(0.0, 1.0);
            let hull = Polygon::convex_hull((0..18).map(|_| DVec2::new(coordinate(), coordinate())).collect());

            let edge_angles = hull.edges().map(|(from, to)| (from - to).perp().to_angle().rem_euclid(TAU));
            let angles = (0..fan).map(|index| f64::from(index) * TAU / f64::from(fan)).chain(edge_angles);
            let mut lines: Vec<SupportLine> = angles.map(|angle| SupportLine::new(&hull, angle)).collect();
            lines.sort_by(|a, b| a.angle.total_cmp(&b.angle));
            let min_area = brute_force_area(&lines, &mut Vec::new(), corners);

            let found = find_smallest_polygon(&hull, corners);
            assert!(found.corners.len() <= corners && found.area() >= hull.area() - 1e-9);
            assert!(min_area <= 1.0 + 1e-9, "{case}: the brute force found no polygon");
            assert!(found.area() <= min_area * 1.000_01, "{case}: {} > {min_area}", found.area());
        }
    }

    #[test]
    fn a_circle_gets_the_area_of_a_regular_polygon() {
        let radius = 0.3;
        let points = (0..720).map(|index| DVec2::from_angle(f64::from(index) * TAU / 720.0) * radius + 0.5);
        let circle = Polygon::convex_hull(points.collect());
        for corners in [4, 5, 7, 8, 13, 32] {
            let regular_area = corners as f64 * radius * radius * libm::tan(PI / corners as f64);
            assert!((find_smallest_polygon(&circle, corners).area() / regular_area - 1.0).abs() < 1e-4, "{corners}");
        }
    }
}
