//! The cells that segments enclose. They are traced by half-edges and not by one triangulation, so that threads share the work.

use bakehouse_city::plane::{self, Ring, Shape, ShapeIndex, Triangulation};
use glam::{DVec2, I64Vec2};
use rayon::prelude::*;

/// Half-edges `2n` and `2n + 1` are the two ways along one edge. Each has its cell on the left.
pub struct Arrangement {
    pub points: Vec<DVec2>,
    /// For each half-edge, the point that it starts at.
    starts: Vec<u32>,
    /// For each half-edge; none for the outside of everything.
    pub cell_of: Vec<Option<u32>>,
    /// For each cell, the half-edges of its outline and then of each hole.
    pub cells: Vec<Vec<Vec<u32>>>,
}

/// The distinct points, and the start of each half-edge.
fn half_edges(segments: &[[I64Vec2; 2]]) -> (Vec<[i64; 2]>, Vec<u32>) {
    let mut ends: Vec<([i64; 2], u32)> = segments.as_flattened().iter().map(|end| end.to_array()).zip(0..).collect();
    ends.par_sort_unstable();
    let mut points = Vec::new();
    let mut edges = vec![[0; 2]; segments.len()];
    for alike in ends.chunk_by(|a, b| a.0 == b.0) {
        alike.iter().for_each(|&(_, end)| edges.as_flattened_mut()[end as usize] = points.len() as u32);
        points.push(alike[0].0);
    }
    edges.iter_mut().for_each(|ends| ends.sort_unstable());
    edges.par_sort_unstable();
    edges.dedup();
    (points, edges.into_flattened())
}

/// For each half-edge, the one that leaves its end by the sharpest turn to the left.
fn successors(points: &[[i64; 2]], starts: &[u32]) -> Vec<u32> {
    let start = |half: u32| starts[half as usize];
    let run = |half: u32| I64Vec2::from(points[start(half ^ 1) as usize]) - I64Vec2::from(points[start(half) as usize]);
    let is_southward = |run: I64Vec2| (run.y, run.x) < (0, 0);
    let anticlockwise = |a: I64Vec2, b: I64Vec2| is_southward(a).cmp(&is_southward(b)).then(0.cmp(&a.perp_dot(b)));
    let mut order: Vec<u32> = (0..starts.len() as u32).collect();
    order.par_sort_unstable_by(|&a, &b| start(a).cmp(&start(b)).then_with(|| anticlockwise(run(a), run(b))));
    let mut next = vec![0; starts.len()];
    for fan in order.chunk_by(|&a, &b| start(a) == start(b)) {
        for (index, &half) in fan.iter().enumerate() {
            next[fan[(index + 1) % fan.len()] as usize ^ 1] = half;
        }
    }
    next
}

fn cycles(mut next: Vec<u32>) -> Vec<Vec<u32>> {
    const VISITED: u32 = u32::MAX;
    let mut all = Vec::new();
    for mut half in 0..next.len() as u32 {
        let mut cycle = Vec::new();
        while next[half as usize] != VISITED {
            cycle.push(half);
            half = std::mem::replace(&mut next[half as usize], VISITED);
        }
        all.extend((!cycle.is_empty()).then_some(cycle));
    }
    all
}

impl Arrangement {
    /// The segments have length and do not cross, as [`plane::snap_round`] leaves them.
    pub fn new(segments: &[[I64Vec2; 2]]) -> Self {
        let (grid_points, starts) = half_edges(segments);
        let corner = |half: u32| I64Vec2::from(grid_points[starts[half as usize] as usize]);
        let twice_area = |cycle: &[u32]| -> i128 {
            let from_first = |half| corner(half) - corner(cycle[0]);
            cycle.iter().map(|&half| i128::from(from_first(half).perp_dot(from_first(half ^ 1)))).sum()
        };
        let measured =
            cycles(successors(&grid_points, &starts)).into_par_iter().map(|cycle| (twice_area(&cycle), cycle));
        let (outlines, holes): (Vec<_>, Vec<_>) = measured.partition(|&(area, _)| area > 0);

        let ring = |cycle: &[u32]| -> Ring { cycle.iter().map(|&half| plane::from_grid(corner(half))).collect() };
        let shapes: Vec<Shape> = outlines.par_iter().map(|(_, cycle)| vec![ring(cycle)]).collect();
        let index = ShapeIndex::new(shapes.chunks(1));
        let find_owner = |(_, hole): &(i128, Vec<u32>)| {
            // No other segment comes within half a step of a vertex.
            let westmost = hole.iter().map(|&half| corner(half).to_array()).min()?;
            let beside = plane::from_grid(westmost.into()) - DVec2::new(0.25, 0.125) / plane::UNITS_PER_M;
            index.at(beside).min_by_key(|&outline| outlines[outline].0)
        };
        let owners: Vec<Option<usize>> = holes.par_iter().map(find_owner).collect();

        let mut cells: Vec<Vec<Vec<u32>>> = outlines.into_iter().map(|(_, outline)| vec![outline]).collect();
        for ((_, hole), owner) in holes.into_iter().zip(owners) {
            if let Some(owner) = owner {
                cells[owner].push(hole);
            }
        }
        let mut cell_of = vec![None; starts.len()];
        for (cell, cycles) in (0..).zip(&cells) {
            cycles.iter().flatten().for_each(|&half| cell_of[half as usize] = Some(cell));
        }
        Self {
            points: grid_points.par_iter().map(|&point| plane::from_grid(point.into())).collect(),
            starts,
            cell_of,
            cells,
        }
    }

    /// The numbers of a half-edge's two points.
    pub fn ends(&self, half: u32) -> [u32; 2] {
        [half, half ^ 1].map(|half| self.starts[half as usize])
    }

    pub fn segment(&self, half: u32) -> [DVec2; 2] {
        self.ends(half).map(|end| self.points[end as usize])
    }

    pub fn area_m2(&self, cell: usize) -> f64 {
        let ring = |cycle: &Vec<u32>| Vec::from_iter(cycle.iter().map(|&half| self.segment(half)[0]));
        self.cells[cell].iter().map(|cycle| plane::signed_area(&ring(cycle))).sum()
    }

    /// A point well inside a cell.
    pub fn inside(&self, cell: usize) -> DVec2 {
        let sides: Vec<[DVec2; 2]> = self.cells[cell].iter().flatten().map(|&half| self.segment(half)).collect();
        let mesh = Triangulation::new(&plane::constrained(&sides));
        let has_first_side = |&triangle: &usize| plane::edges(&mesh.corners(triangle)).any(|side| side == sides[0]);
        let beside = (0..mesh.triangles.len()).find(has_first_side);
        // A side is cut where a vertex lies on it, which snapping has ruled out.
        mesh.insides[mesh.cells[beside.expect("each side is a triangle's")] as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_island_is_a_hole_of_the_smallest_cell_round_it_and_a_loose_line_is_no_cell() {
        let square = |low: f64, high: f64| plane::Rect { min: DVec2::splat(low), max: DVec2::splat(high) }.ring();
        let rings = [square(0.0, 10.0), square(1.0, 9.0), square(2.0, 3.0), vec![DVec2::splat(5.0), DVec2::splat(6.0)]];
        let sides = rings.iter().flat_map(|ring| plane::edges(ring)).map(|side| side.map(plane::to_grid));
        let arrangement = Arrangement::new(&Vec::from_iter(sides));
        assert_eq!([0, 1, 2].map(|cell| arrangement.area_m2(cell)), [36.0, 63.0, 1.0]);
        assert_eq!(Vec::from_iter(arrangement.cells.iter().map(Vec::len)), [2, 3, 1]);
        let squares: Vec<Shape> = rings[..3].iter().map(|ring| vec![ring.clone()]).collect();
        let depth = |cell| ShapeIndex::new(squares.chunks(1)).at(arrangement.inside(cell)).count();
        assert_eq!([0, 1, 2].map(depth), [1, 2, 3]);
    }
}
