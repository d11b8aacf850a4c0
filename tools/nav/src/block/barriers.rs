//! Finds points on the walls, drops and gates beside a node, from the triangles themselves.

use bakehouse_geometry::clip::{Clipped, keep_between};
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use super::columns::{Columns, Kind, Triangle};
use super::floors::{Floors, NO_NODE, Node, SAME_HEIGHT_M};
use crate::agent::Agent;
use crate::lattice::DIRECTIONS;
use crate::level::Volume;

/// Between points this many cells apart, discs leave notches of a fifth of a pixel.
const MAX_SPACING_CELLS: f32 = 0.5;
/// A gate is not stepped over, unless it is no higher than this, as the top of a door on the storey below may be.
const MIN_GATE_HEIGHT_M: f32 = 0.02;
/// An edge of the ground is found to half a pixel.
const HALVINGS: usize = 4;
/// What is in a cell is known by how far it reaches each way along these.
const AXES: [Vec2; 8] = {
    const fn axis(x: f32, z: f32) -> Vec2 {
        Vec2::new(x, z)
    }
    [axis(1., 0.), axis(5., 2.), axis(1., 1.), axis(2., 5.), axis(0., 1.), axis(-2., 5.), axis(-1., 1.), axis(-5., 2.)]
};

/// Points in cells, which the agent's middle keeps its radius from.
#[derive(Default)]
pub struct Barriers {
    pub walls: Vec<Vec2>,
    /// These lie a crack's reach beyond the true edge.
    pub drops: Vec<Vec2>,
    pub gates: Vec<(u16, Vec<Vec2>)>,
}

pub struct BarrierFinder<'a> {
    pub agent: &'a Agent,
    pub columns: &'a Columns,
    pub floors: &'a Floors,
}

#[derive(Clone, Copy, Eq, PartialEq)]
enum Footing {
    Firm,
    /// Something that cannot be stood on lies over the ground.
    Covered,
    Missing,
}

impl BarrierFinder<'_> {
    /// Those in a node's own cell, and in each cell beside it that it has no link to.
    #[inline]
    pub fn find(&self, node: &Node, found: &mut Barriers) {
        found.walls.clear();
        found.drops.clear();
        found.gates.clear();
        let rise = |way: usize| {
            self.floors.neighbour(node, way).map_or(0.0, |other| other.height - node.height_at(other.middle()))
        };
        let highest = (0..4).map(rise).fold(0.0, f32::max);
        let body = [highest + self.agent.climb_m + SAME_HEIGHT_M, highest + self.agent.height_m - SAME_HEIGHT_M];
        self.add_obstacles(node, node.cell, body, found);

        for direction in (0..4).filter(|&direction| self.is_cut(node, direction)) {
            let count = found.walls.len() + found.drops.len();
            self.add_obstacles(node, node.cell + DIRECTIONS[direction], body, found);
            // The next node along the edge searches the line between the two, if it is cut in the same way.
            let right = self.floors.neighbour(node, (direction + 3) % 4);
            let is_shared = right.is_some_and(|other| self.is_cut(other, direction));
            for &aside in &[0.0, 0.5, -0.5][..if is_shared { 2 } else { 3 }] {
                self.add_edge_of_ground(node, DIRECTIONS[direction].as_vec2(), aside, found);
            }
            if found.walls.len() + found.drops.len() == count {
                found.walls.push(node.middle() + DIRECTIONS[direction].as_vec2() / 2.0);
            }
        }
    }

    #[inline]
    fn is_cut(&self, node: &Node, direction: usize) -> bool {
        node.links[direction] == NO_NODE && self.columns.contains(node.cell + DIRECTIONS[direction])
    }

    /// Outlines what is in a cell between the agent's knee and its head, which are given from the node's plane.
    #[inline]
    fn add_obstacles(&self, node: &Node, cell: IVec2, body: [f32; 2], found: &mut Barriers) {
        let low = cell.as_vec2();
        let ground = node.height_at(low + 0.5);
        let spread = node.gradient.abs().element_sum() / 2.0;
        let mut solid = None;
        let mut gates: Vec<(u16, Hull)> = Vec::new();
        let ankle = (body[0] - self.agent.climb_m + MIN_GATE_HEIGHT_M).min(body[0]);
        let lowest = if self.columns.has_gates { ankle } else { body[0] };
        for triangle in self.columns.between(cell, [ground + lowest - spread, ground + body[1] + spread]) {
            let low_end = match triangle.kind {
                Kind::Volume(_) => continue,
                Kind::Gate(_) => ankle,
                // Where the slope changes within a cell, the ground itself rises this far over the node's plane.
                Kind::Gentle(_) => body[0] + (triangle.gradient - node.gradient).abs().element_sum(),
                _ => body[0],
            };
            let mut part = Clipped::from_iter(triangle.corners);
            keep_between(&mut part, [low_end, body[1]], |corner| corner.y - node.height_at(corner.xz()));
            keep_between(&mut part, [low.x, low.x + 1.0], |corner| corner.x);
            keep_between(&mut part, [low.y, low.y + 1.0], |corner| corner.z);
            match triangle.kind {
                _ if part.is_empty() => {}
                Kind::Gate(gate) => match gates.iter_mut().find(|(known, _)| *known == gate) {
                    Some((_, hull)) => hull.add(&part, low),
                    None => gates.push((gate, Hull::around(&part, low))),
                },
                _ => solid.get_or_insert(Hull::EMPTY).add(&part, low),
            }
        }
        if let Some(hull) = solid {
            hull.outline(low, &mut found.walls);
        }
        for (gate, hull) in gates {
            let mut points = Vec::new();
            hull.outline(low, &mut points);
            found.gates.push((gate, points));
        }
    }

    /// Searches a line that leaves a node, some way to the left of its middle, for where the ground ends.
    fn add_edge_of_ground(&self, node: &Node, direction: Vec2, aside: f32, found: &mut Barriers) {
        let point = |cells: f32| node.middle() + direction.perp() * aside + direction * cells;
        let footing = |cells: f32| self.footing(node, point(cells));
        let mut last = (0.0, footing(0.0));
        let starts_firm = last.1 == Footing::Firm;
        let change = [0.5, 1.0].into_iter().find_map(|cells| {
            let cells = if starts_firm { cells } else { -cells };
            let before = std::mem::replace(&mut last, (cells, footing(cells)));
            ((last.1 == Footing::Firm) != starts_firm).then_some(if starts_firm {
                (before.0, last)
            } else {
                (cells, before)
            })
        });
        let Some((mut firm, (mut infirm, mut cause))) = change else { return };
        for _ in 0..HALVINGS {
            let middle = (firm + infirm) / 2.0;
            match footing(middle) {
                Footing::Firm => firm = middle,
                other => {
                    infirm = middle;
                    cause = other;
                }
            }
        }
        let points = if cause == Footing::Missing { &mut found.drops } else { &mut found.walls };
        points.push(point((firm + infirm) / 2.0));
    }

    fn footing(&self, node: &Node, point: Vec2) -> Footing {
        let cell = point.floor().as_ivec2();
        let climb = self.agent.climb_m + SAME_HEIGHT_M;
        let expected = node.height_at(point);
        let is_in_reach = |height: &f32| (height - expected).abs() <= climb;
        let mut gentle = f32::NEG_INFINITY;
        let mut other = f32::NEG_INFINITY;
        let near = || self.columns.between(cell, [expected - climb, expected + climb]);
        for triangle in near() {
            let (top, bias) = match triangle.kind {
                Kind::Gentle(_) => (&mut gentle, 0.0),
                Kind::Steep(_) => (&mut other, -SAME_HEIGHT_M),
                Kind::Barred => (&mut other, SAME_HEIGHT_M),
                _ => continue,
            };
            let height = triangle.covers(point).then(|| triangle.height_at(point) + bias);
            *top = height.filter(is_in_reach).map_or(*top, |height| top.max(height));
        }
        if other > gentle {
            return Footing::Covered;
        }
        let across_crack = || {
            let grounds = near().filter(|triangle| matches!(triangle.kind, Kind::Gentle(_)));
            grounds.filter_map(|triangle| triangle.height_across_crack(point)).find(is_in_reach)
        };
        let forbids = |(top, volume): (&Triangle, Volume)| volume.area.is_none() && top.covers(point);
        match Some(gentle).filter(|height| height.is_finite()).or_else(across_crack) {
            None => Footing::Missing,
            Some(height) if self.columns.volumes(cell, height).any(forbids) => Footing::Covered,
            Some(_) => Footing::Firm,
        }
    }
}

/// A convex outline, by its farthest point in each of sixteen directions. However dense the triangles, it has few points.
struct Hull {
    reaches: [f32; 2 * AXES.len()],
    points: [Vec2; 2 * AXES.len()],
}

impl Hull {
    const EMPTY: Self = Self { reaches: [f32::NEG_INFINITY; 2 * AXES.len()], points: [Vec2::ZERO; 2 * AXES.len()] };

    fn around(corners: &[Vec3], origin: Vec2) -> Self {
        let mut hull = Self::EMPTY;
        hull.add(corners, origin);
        hull
    }

    #[inline]
    fn add(&mut self, corners: &[Vec3], origin: Vec2) {
        for point in corners.iter().map(|corner| corner.xz() - origin) {
            for (index, axis) in AXES.iter().enumerate() {
                let reach = axis.dot(point);
                for (index, reach) in [(index, reach), (index + AXES.len(), -reach)] {
                    if reach > self.reaches[index] {
                        self.reaches[index] = reach;
                        self.points[index] = point;
                    }
                }
            }
        }
    }

    fn outline(&self, origin: Vec2, points: &mut Vec<Vec2>) {
        let mut from = self.points[self.points.len() - 1];
        points.push(origin + from);
        for to in self.points {
            if to != from {
                let parts = (from.distance(to) / MAX_SPACING_CELLS).ceil();
                points.extend((1..=parts as u32).map(|part| origin + from + (to - from) * (part as f32 / parts)));
            }
            from = to;
        }
    }
}
