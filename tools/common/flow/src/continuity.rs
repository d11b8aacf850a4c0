//! The flow of a cache that states no velocities, from the continuity equation.
//!
//! Water that leaves one column enters another: `div(depth * velocity) = -d depth / dt`. Of the flows that do so, this
//! finds the one with the least energy, which is the gradient of a potential. It has no eddies, and is zero where the
//! surface stands still.

use std::ops::{AddAssign, Mul, Sub};

use bakehouse_geometry::UnionFind;
use glam::{Vec2, Vec3};

use crate::field::{Flow, VelocityProfile};
use crate::interval::Interval;

/// The solver stops when the residual is this fraction of its first size, which is far below the depths' own noise.
const RELATIVE_TOLERANCE: f64 = 1e-3;
/// It also stops at this squared residual, so that it does not chase rounding where the water only swells.
const MIN_SQUARED_RESIDUAL: f64 = 1e-12;
/// It needs about as many as the grid has cells along a side, so this bounds only the longest channels.
const MAX_ITERATIONS: usize = 4000;
/// A surface meshed afresh in each frame jitters, which shallow cells would otherwise turn into great speeds.
const SMOOTHING_PASSES: usize = 6;
/// The fraction of a difference that one pass moves along a link. With four links a cell, over a quarter is unstable.
const SMOOTHING_RATE: f32 = 0.2;
/// In metres a second. At a front the depth falls to nothing, and the vertical speed that it implies has no bound.
const MAX_VERTICAL_SPEED: f32 = 2.0;
/// The depths, as fractions of the water that two cells share, at which rays test for a wall between them.
const WALL_TEST_DEPTHS: [f32; 4] = [0.125, 0.375, 0.625, 0.875];

/// Two neighbouring cells that water can pass between.
struct Link {
    cells: [usize; 2],
    /// From the first to the second, in X and Z.
    direction: Vec2,
    /// The depth that is open between them, in metres.
    depth: f64,
}

/// Estimates the flow from how the depths change over an interval.
pub fn estimate_flow(interval: &Interval) -> Flow {
    let grid = interval.grid;
    let [before, after] = interval.columns;
    let cells = 0..grid.cell_count();
    let mut depths: Vec<f32> = cells.clone().map(|cell| (before.depth(cell) + after.depth(cell)) * 0.5).collect();
    let mut depth_rates: Vec<f64> =
        cells.clone().map(|cell| f64::from((after.depth(cell) - before.depth(cell)) / interval.seconds)).collect();

    let links = find_links(interval, &depths);
    let growth_rates = remove_sources(&links, &depths, &mut depth_rates);
    let potential = solve_potential(&links, &depth_rates);

    let mut discharges = find_discharges(&links, &potential, grid.cell_size);
    smooth(&links, &mut discharges);
    smooth(&links, &mut depths);
    let velocity = |cell: usize| discharges[cell] / depths[cell];

    // Water that is squeezed from the sides rises. This is its speed for each metre above the bottom.
    let mut strain_rates = growth_rates;
    for &Link { cells: [from, to], direction, .. } in &links {
        let half_convergence = (velocity(from) - velocity(to)).dot(direction) / grid.cell_size * 0.5;
        strain_rates[from] += half_convergence;
        strain_rates[to] += half_convergence;
    }

    let to_profile = |cell: usize| {
        let extent = interval.extent(cell)?;
        let horizontal = velocity(cell);
        let vertical = |height: f32| (strain_rates[cell] * height).clamp(-MAX_VERTICAL_SPEED, MAX_VERTICAL_SPEED);
        Some(VelocityProfile::from_fn(extent, |height| Vec3::new(horizontal.x, vertical(height), horizontal.y)))
    };
    Flow(cells.map(to_profile).collect())
}

/// Links each two wet neighbours that no wall fully separates.
fn find_links(interval: &Interval, depths: &[f32]) -> Vec<Link> {
    let Interval { grid, set, .. } = interval;
    let link = |from: usize, direction: Vec2| {
        let to = grid.neighbour(from, direction)?;
        let shared = interval.extent(from)?.intersection(interval.extent(to)?);
        let heights = WALL_TEST_DEPTHS.map(|fraction| shared.top - shared.depth() * fraction);
        let is_open = |&height: &f32| !set.blocks_segment(grid.cell_centre(from, height), grid.cell_centre(to, height));
        let open_count = heights.into_iter().filter(is_open).count();
        let depth = f64::from(depths[from].min(depths[to])) * open_count as f64 / heights.len() as f64;
        (open_count > 0).then_some(Link { cells: [from, to], direction, depth })
    };
    (0..grid.cell_count()).flat_map(|cell| [link(cell, Vec2::X), link(cell, Vec2::Y)]).flatten().collect()
}

/// A body of water may grow, by an inflow or by its solver's error, and no flow within it explains that. This takes
/// the growth to be spread through its volume, and subtracts it from `depth_rates`. Returns each cell's growth as a
/// fraction a second.
fn remove_sources(links: &[Link], depths: &[f32], depth_rates: &mut [f64]) -> Vec<f32> {
    let mut bodies = UnionFind::new(depths.len());
    for &Link { cells: [from, to], .. } in links {
        bodies.join(from as u32, to as u32);
    }
    let bodies: Vec<usize> = bodies.into_roots().into_iter().map(|root| root as usize).collect();

    let mut rate_sums = vec![0.0; depths.len()];
    let mut depth_sums = vec![0.0; depths.len()];
    for (cell, &body) in bodies.iter().enumerate() {
        rate_sums[body] += depth_rates[cell];
        depth_sums[body] += f64::from(depths[cell]);
    }

    let mut growth_rates = Vec::with_capacity(depths.len());
    for (cell, &body) in bodies.iter().enumerate() {
        let growth_rate = if depth_sums[body] > 0.0 { rate_sums[body] / depth_sums[body] } else { 0.0 };
        depth_rates[cell] -= growth_rate * f64::from(depths[cell]);
        growth_rates.push(growth_rate as f32);
    }
    growth_rates
}

/// The potential whose differences along the links give each cell its rate of depth. This Poisson equation is solved
/// by conjugate gradients with a Jacobi preconditioner.
fn solve_potential(links: &[Link], depth_rates: &[f64]) -> Vec<f64> {
    let cell_count = depth_rates.len();
    let mut diagonal = vec![0.0; cell_count];
    for &Link { cells: [from, to], depth, .. } in links {
        diagonal[from] += depth;
        diagonal[to] += depth;
    }
    let linked_cells: Vec<usize> = (0..cell_count).filter(|&cell| diagonal[cell] > 0.0).collect();
    let squared_norm = |residual: &[f64]| {
        linked_cells.iter().map(|&cell| residual[cell] * residual[cell] / diagonal[cell]).sum::<f64>()
    };

    let mut potential = vec![0.0; cell_count];
    let mut direction = vec![0.0; cell_count];
    // The matrix times the direction.
    let mut inflow = vec![0.0; cell_count];
    let mut residual = depth_rates.to_vec();
    let mut error = squared_norm(&residual);
    let mut beta = 0.0;
    let max_error = (error * RELATIVE_TOLERANCE * RELATIVE_TOLERANCE).max(MIN_SQUARED_RESIDUAL);
    for _ in 0..MAX_ITERATIONS {
        if error <= max_error {
            break;
        }
        for &cell in &linked_cells {
            direction[cell] = residual[cell] / diagonal[cell] + beta * direction[cell];
            inflow[cell] = 0.0;
        }
        for &Link { cells: [from, to], depth, .. } in links {
            let flux = depth * (direction[to] - direction[from]);
            inflow[to] += flux;
            inflow[from] -= flux;
        }

        let alpha = error / linked_cells.iter().map(|&cell| direction[cell] * inflow[cell]).sum::<f64>();
        for &cell in &linked_cells {
            potential[cell] += alpha * direction[cell];
            residual[cell] -= alpha * inflow[cell];
        }

        let next_error = squared_norm(&residual);
        beta = next_error / error;
        error = next_error;
    }
    potential
}

/// Depth times velocity, in square metres a second. A cell has the mean of its two sides along each axis.
fn find_discharges(links: &[Link], potential: &[f64], cell_size: f32) -> Vec<Vec2> {
    let mut discharges = vec![Vec2::ZERO; potential.len()];
    for &Link { cells: [from, to], direction, depth } in links {
        let half_discharge = direction * (depth * (potential[to] - potential[from])) as f32 * (cell_size * 0.5);
        discharges[from] += half_discharge;
        discharges[to] += half_discharge;
    }
    discharges
}

/// Laplacian smoothing along the links, so that nothing passes through a wall.
fn smooth<T: Copy + AddAssign + Sub<Output = T> + Mul<f32, Output = T>>(links: &[Link], values: &mut [T]) {
    for _ in 0..SMOOTHING_PASSES {
        let old = values.to_vec();
        for &Link { cells: [from, to], .. } in links {
            values[from] += (old[to] - old[from]) * SMOOTHING_RATE;
            values[to] += (old[from] - old[to]) * SMOOTHING_RATE;
        }
    }
}
