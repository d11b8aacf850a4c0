//! Finds the borders in one triangle, by marching over a lattice of samples.

use glam::DVec3;

use crate::divide::MOST_STEPS;
use crate::paint::Probe;
use crate::surfaces::Surface;

/// Borders are found to this fraction of a side.
const FINEST: i32 = 4096;
/// A whole side, in the units of a [`Spot`]. The factor of three keeps the middle of three spots whole.
pub const SIDE: u16 = 3 * FINEST as u16;

/// A point in a triangle: how far toward its second corner and its third. In whole numbers, no border can cross
/// another or leave the triangle by rounding.
pub type Spot = [u16; 2];

/// The borders in one triangle.
#[derive(Default)]
pub struct Tracing {
    pub spots: Vec<Spot>,
    pub segments: Vec<Segment>,
    /// At the first corner.
    pub surface: Surface,
}

#[derive(Clone, Copy)]
pub struct Segment {
    /// Among the spots.
    pub ends: [u16; 2],
    pub left: Surface,
    pub right: Surface,
}

pub fn shares(spot: Spot) -> DVec3 {
    let [second, third] = spot.map(|part| f64::from(part) / f64::from(SIDE));
    DVec3::new(1.0 - second - third, second, third)
}

/// `steps` is a power of two, so that triangles that share a side sample it at the same points and agree on crossings.
pub fn march(probe: &mut Probe, steps: usize) -> Tracing {
    let stride = FINEST / steps as i32;
    let mut sample = |[u, v]: [i32; 2]| probe.at(shares([3 * u as u16, 3 * v as u16]));
    let mut lattice = [[0; MOST_STEPS + 1]; MOST_STEPS + 1];
    let nodes = |last: usize| (0..=last).flat_map(move |j| (0..=last - j).map(move |i| [i, j]));
    nodes(steps).for_each(|[i, j]| lattice[j][i] = sample([i as i32 * stride, j as i32 * stride]));

    let mut tracing = Tracing { surface: lattice[0][0], ..Tracing::default() };
    // By the sum of a lattice edge's ends: one more than its crossing's place among the spots.
    let mut known = [[0u16; 2 * MOST_STEPS + 1]; 2 * MOST_STEPS + 1];
    let cells = nodes(steps - 1).flat_map(|[i, j]| {
        let (up, down) = ([[i, j], [i + 1, j], [i, j + 1]], [[i + 1, j], [i + 1, j + 1], [i, j + 1]]);
        [up, down].into_iter().take(if i + j + 1 < steps { 2 } else { 1 })
    });
    for cell in cells {
        let surfaces = cell.map(|[i, j]| lattice[j][i]);
        if surfaces == [surfaces[0]; 3] {
            continue;
        }
        let crossings = [(0, 1), (1, 2), (2, 0)].map(|(from, to)| {
            let (left, right) = (surfaces[from], surfaces[to]);
            (left != right).then(|| {
                let entry = &mut known[cell[from][1] + cell[to][1]][cell[from][0] + cell[to][0]];
                if *entry == 0 {
                    // From the lower surface, whichever way the edge is walked.
                    let ends = if left < right { [cell[from], cell[to]] } else { [cell[to], cell[from]] };
                    tracing.spots.push(crossing(ends, stride, |at| sample(at) == left.min(right)));
                    *entry = tracing.spots.len() as u16;
                }
                Segment { ends: [*entry - 1; 2], left, right }
            })
        });
        tracing.connect(crossings);
    }
    tracing
}

/// Bisects a lattice edge for the last place that is `inside`. It gives an odd place, so never one of the ends.
fn crossing([from, to]: [[usize; 2]; 2], stride: i32, mut inside: impl FnMut([i32; 2]) -> bool) -> Spot {
    let place =
        |along: i32| [0, 1].map(|axis| from[axis] as i32 * stride + (to[axis] as i32 - from[axis] as i32) * along);
    let (mut along, mut half) = (0, stride / 2);
    while half > 1 {
        along += if inside(place(along + half)) { half } else { 0 };
        half /= 2;
    }
    place(along + 1).map(|part| 3 * part as u16)
}

impl Tracing {
    /// Two crossings are joined to each other, and three to their middle.
    fn connect(&mut self, crossings: [Option<Segment>; 3]) {
        let toward = |segment: Segment, end: u16| Segment { ends: [segment.ends[0], end], ..segment };
        match crossings {
            [Some(a), Some(b), Some(c)] => {
                let spots = [a, b, c].map(|segment| self.spots[usize::from(segment.ends[0])]);
                self.segments.extend([a, b, c].map(|segment| toward(segment, self.spots.len() as u16)));
                self.spots.push([0, 1].map(|axis| spots.iter().map(|spot| spot[axis] / 3).sum()));
            }
            [Some(a), Some(b), _] | [_, Some(a), Some(b)] | [Some(a), _, Some(b)] => {
                self.segments.push(toward(a, b.ends[0]))
            }
            _ => {}
        }
    }
}
