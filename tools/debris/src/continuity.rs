//! The flow of a cache that states none, from how its depths change.
//!
//! Water that leaves one column enters another: `div(depth * velocity) = -d depth / dt`. Of the flows that do so, this
//! finds the one with the least energy, which is the gradient of a potential. It has no eddies, and none where the
//! surface stands still.

use bakehouse_geometry::UnionFind;
use glam::{Vec2, Vec3};

use crate::flow::{Flow, Profile};
use crate::water::Interval;

/// The share of the first error at which the solver stops.
const TOLERANCE: f64 = 1e-3;
const MOST_ITERATIONS: usize = 4000;
/// A surface meshed afresh in each frame jitters, which shallow cells would otherwise turn into great speeds.
const SMOOTHING_PASSES: usize = 6;
/// In metres a second. At a front the depth falls to nothing, and the lift that it implies has no bound.
const FASTEST_RISE: f32 = 2.0;

/// Two neighbouring cells that water can pass between.
struct Link {
    cells: [usize; 2],
    /// From the first to the second, in X and Z.
    direction: Vec2,
    /// In metres.
    depth: f64,
}

pub fn estimate(interval: &Interval) -> Flow {
    let (grid, [before, after]) = (interval.grid, interval.columns);
    let cells = 0..grid.count();
    let mut depths: Vec<f32> = cells.clone().map(|cell| (before.depth(cell) + after.depth(cell)) * 0.5).collect();
    let mut gains: Vec<f64> =
        cells.clone().map(|cell| f64::from((after.depth(cell) - before.depth(cell)) / interval.seconds)).collect();
    let links = links(interval, &depths);
    let swelling = remove_sources(&links, &depths, &mut gains);
    let potential = solve(&links, &gains);

    // In square metres a second. A cell has the mean of its two sides along each axis.
    let mut discharges = vec![Vec2::ZERO; grid.count()];
    for Link { cells: [from, to], direction, depth } in &links {
        let half = direction * (depth * (potential[*to] - potential[*from])) as f32 * (grid.cell * 0.5);
        discharges[*from] += half;
        discharges[*to] += half;
    }
    smooth(&links, &mut discharges);
    smooth(&links, &mut depths);
    let velocity = |cell: usize| discharges[cell] / depths[cell];

    // Water that is squeezed from the sides rises: this is its speed for each metre above the bottom.
    let mut stretches = swelling;
    for Link { cells: [from, to], direction, .. } in &links {
        let half = (velocity(*from) - velocity(*to)).dot(*direction) / grid.cell * 0.5;
        stretches[*from] += half;
        stretches[*to] += half;
    }
    let profile = |cell: usize| {
        let (extent, level) = (interval.extent(cell)?, velocity(cell));
        let rise = |above: f32| (stretches[cell] * above).clamp(-FASTEST_RISE, FASTEST_RISE);
        Some(Profile::new(extent, |above| Vec3::new(level.x, rise(above), level.y)))
    };
    Flow(cells.map(profile).collect())
}

fn links(interval: &Interval, depths: &[f32]) -> Vec<Link> {
    let Interval { grid, set, .. } = interval;
    let link = |from: usize, direction: Vec2| {
        let to = grid.beside(from, direction)?;
        let (first, second) = (interval.extent(from)?, interval.extent(to)?);
        let shared = first.top.min(second.top) - first.bottom.max(second.bottom);
        let heights = [0.125, 0.375, 0.625, 0.875].map(|share| first.top.min(second.top) - shared * share);
        let open = heights.iter().filter(|&&it| !set.separates(grid.point(from, it), grid.point(to, it))).count();
        let depth = f64::from(depths[from].min(depths[to])) * open as f64 / heights.len() as f64;
        (open > 0).then_some(Link { cells: [from, to], direction, depth })
    };
    (0..grid.count()).flat_map(|cell| [link(cell, Vec2::X), link(cell, Vec2::Y)]).flatten().collect()
}

/// A body of water may grow, by an inflow or by its solver's error, and no flow within it explains that. This takes
/// the growth to be spread through its volume, leaves in `gains` what must be carried, and gives each cell's growth
/// as a share a second.
fn remove_sources(links: &[Link], depths: &[f32], gains: &mut [f64]) -> Vec<f32> {
    let mut bodies = UnionFind::new(depths.len());
    for Link { cells: [from, to], .. } in links {
        bodies.join(*from as u32, *to as u32);
    }
    let bodies: Vec<usize> = bodies.into_roots().into_iter().map(|root| root as usize).collect();
    let mut totals = vec![(0.0, 0.0); depths.len()];
    for (cell, &body) in bodies.iter().enumerate() {
        totals[body] = (totals[body].0 + gains[cell], totals[body].1 + f64::from(depths[cell]));
    }
    let growth = |(cell, &body): (usize, &usize)| {
        let (gain, depth) = totals[body];
        let growth = if depth > 0.0 { gain / depth } else { 0.0 };
        gains[cell] -= growth * f64::from(depths[cell]);
        growth as f32
    };
    bodies.iter().enumerate().map(growth).collect()
}

/// The potential whose differences along the links bring each cell its gain, by conjugate gradients.
fn solve(links: &[Link], gains: &[f64]) -> Vec<f64> {
    let mut diagonal = vec![0.0; gains.len()];
    links.iter().for_each(|link| link.cells.iter().for_each(|&cell| diagonal[cell] += link.depth));
    let linked: Vec<usize> = (0..gains.len()).filter(|&cell| diagonal[cell] > 0.0).collect();
    let measure = |residual: &[f64]| linked.iter().map(|&it| residual[it] * residual[it] / diagonal[it]).sum::<f64>();

    let [mut potential, mut search, mut inflow] = std::array::from_fn(|_| vec![0.0; gains.len()]);
    let mut residual = gains.to_vec();
    let (mut error, mut carried) = (measure(&residual), 0.0);
    // The floor keeps it from chasing rounding where the water only swells.
    let goal = (error * TOLERANCE * TOLERANCE).max(1e-12);
    for _ in 0..MOST_ITERATIONS {
        if error <= goal {
            break;
        }
        for &cell in &linked {
            (search[cell], inflow[cell]) = (residual[cell] / diagonal[cell] + carried * search[cell], 0.0);
        }
        for &Link { cells: [from, to], depth, .. } in links {
            let passed = depth * (search[to] - search[from]);
            inflow[to] += passed;
            inflow[from] -= passed;
        }
        let step = error / linked.iter().map(|&cell| search[cell] * inflow[cell]).sum::<f64>();
        for &cell in &linked {
            potential[cell] += step * search[cell];
            residual[cell] -= step * inflow[cell];
        }
        let left = measure(&residual);
        (error, carried) = (left, left / error);
    }
    potential
}

fn smooth<T>(links: &[Link], values: &mut [T])
where
    T: Copy + std::ops::AddAssign + std::ops::Sub<Output = T> + std::ops::Mul<f32, Output = T>,
{
    for _ in 0..SMOOTHING_PASSES {
        let old = values.to_vec();
        for &Link { cells: [from, to], .. } in links {
            values[from] += (old[to] - old[from]) * 0.2;
            values[to] += (old[from] - old[to]) * 0.2;
        }
    }
}
