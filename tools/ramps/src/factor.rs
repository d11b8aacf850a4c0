//! The two ramps whose product is nearest to the gathered light: a weighted rank-one factorisation of each channel.
//!
//! The fit is by least squares on the square root of light, which is about how bright it looks; on light itself, the
//! few texels beside a lamp would dominate it. The square of a product of ramps is still a product of ramps.

use glam::DVec3;

use crate::gather::LightGrid;
use crate::ramps::peak;

/// Ends a fit that converges slowly.
const MAX_ITERATIONS: usize = 200;
/// The fit has converged when no value of a ramp moves by more than this share of its largest.
const CONVERGENCE_SHARE: f64 = 1e-7;

/// The square root of one texel's light, and its weight in the fit.
#[derive(Clone, Copy)]
struct Observation {
    root: DVec3,
    weight: f64,
}

/// The ramps along and across, by alternating least squares.
pub fn factor_into_ramps(light: &LightGrid) -> [Vec<DVec3>; 2] {
    let [length, width] = light.size;
    let observations: Vec<Observation> = light
        .texels
        .iter()
        .map(|texel| Observation { root: texel.lux.map(f64::sqrt), weight: texel.open_share })
        .collect();

    let mut along = Vec::new();
    let mut across = vec![DVec3::ONE; width];
    for _ in 0..MAX_ITERATIONS {
        along = solve_ramp(length, &across, |x, y| observations[y * length + x]);
        let previous = across;
        across = solve_ramp(width, &along, |y, x| observations[y * length + x]);

        let max_change = peak(&across) * CONVERGENCE_SHARE;
        if previous.iter().zip(&across).all(|(old, new)| (old - new).abs().cmple(max_change).all()) {
            break;
        }
    }
    [along, across].map(|ramp| ramp.iter().map(|root| root * root).collect())
}

/// The best ramp of `count` values, with the other ramp held fixed. `observe` takes an index into each of the two.
fn solve_ramp(count: usize, other: &[DVec3], observe: impl Fn(usize, usize) -> Observation) -> Vec<DVec3> {
    let solve_value = |index: usize| {
        let mut numerator = DVec3::ZERO;
        let mut denominator = DVec3::ZERO;
        let mut has_weight = false;
        for (other_index, &factor) in other.iter().enumerate() {
            let Observation { root, weight } = observe(index, other_index);
            numerator += root * factor * weight;
            denominator += factor * factor * weight;
            has_weight |= weight > 0.0;
        }
        has_weight.then(|| numerator / denominator.max(DVec3::splat(f64::MIN_POSITIVE)))
    };
    let solved: Vec<(usize, DVec3)> = (0..count).filter_map(|index| Some((index, solve_value(index)?))).collect();

    // A value that is wholly inside a wall copies the nearest solved one, so that filtering draws no dark rim.
    let nearest_solved = |index: usize| {
        let after = solved.partition_point(|&(solved_index, _)| solved_index < index);
        let neighbours = solved[after.saturating_sub(1)..].iter().take(2);
        let nearest = neighbours.min_by_key(|(solved_index, _)| solved_index.abs_diff(index));
        nearest.map_or(DVec3::ZERO, |&(_, value)| value)
    };
    (0..count).map(nearest_solved).collect()
}
