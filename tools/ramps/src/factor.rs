//! The two ramps whose product is nearest to a light, for each colour channel.
//!
//! The fit is by least squares on the square root of light, which is about how bright it looks; on light itself, the
//! few texels beside a lamp would decide everything. The square of a product of ramps is still a product of ramps.

use glam::DVec3;

use crate::Gathered;

const MOST_ROUNDS: usize = 200;
/// The fit has settled when no value of a ramp moves by more than this share of its largest.
const SETTLED: f64 = 1e-7;

/// Along and across, by alternating least squares.
pub fn factor(light: &Gathered) -> [Vec<DVec3>; 2] {
    let [length, width] = light.size;
    let roots: Vec<(DVec3, f64)> =
        light.columns.iter().map(|column| (column.lux.map(f64::sqrt), column.open)).collect();
    let (mut along, mut across) = (Vec::new(), vec![DVec3::ONE; width]);
    for _ in 0..MOST_ROUNDS {
        along = best_ramp(length, &across, |x, y| roots[y * length + x]);
        let before = std::mem::replace(&mut across, best_ramp(width, &along, |y, x| roots[y * length + x]));
        let slack = across.iter().copied().fold(DVec3::ZERO, DVec3::max) * SETTLED;
        if before.iter().zip(&across).all(|(old, new)| (old - new).abs().cmple(slack).all()) {
            break;
        }
    }
    [along, across].map(|ramp| ramp.iter().map(|root| root * root).collect())
}

/// The best ramp, given the other. `sample` takes a place on this one and on the other, and gives a value and a weight.
fn best_ramp(count: usize, other: &[DVec3], sample: impl Fn(usize, usize) -> (DVec3, f64)) -> Vec<DVec3> {
    let best = |at: usize| {
        let (mut agreement, mut power, mut open) = (DVec3::ZERO, DVec3::ZERO, false);
        for (crossing, &factor) in other.iter().enumerate() {
            let (value, weight) = sample(at, crossing);
            agreement += value * factor * weight;
            power += factor * factor * weight;
            open |= weight > 0.0;
        }
        open.then(|| agreement / power.max(DVec3::splat(f64::MIN_POSITIVE)))
    };
    let known: Vec<(usize, DVec3)> = (0..count).filter_map(|at| Some((at, best(at)?))).collect();
    // Inside a wall the ramp goes on as beside it, so that filtering draws no dark rim.
    let nearest = |at: usize| {
        let after = known.partition_point(|&(place, _)| place < at);
        let neighbours = known[after.saturating_sub(1)..].iter().take(2);
        neighbours.min_by_key(|(place, _)| place.abs_diff(at)).map_or(DVec3::ZERO, |&(_, value)| value)
    };
    (0..count).map(nearest).collect()
}
