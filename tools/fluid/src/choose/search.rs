//! Coordinate descent over three lists of candidates.

use std::collections::BTreeMap;

/// A step must bring the cost below this fraction of the best so far. A smaller gain is noise from the few samples.
const MAX_COST_RATIO: f32 = 0.99;
/// Through all three lists. Later rounds gain too little for their time.
const MAX_ROUNDS: usize = 2;

/// Steps along one axis after another for as long as the cost falls. A trial is an index below each of `counts`, and
/// none is evaluated twice. Returns the best, and its cost.
pub fn find_minimum(start: [usize; 3], counts: [usize; 3], evaluate: impl Fn([usize; 3]) -> f32) -> ([usize; 3], f32) {
    let mut costs = BTreeMap::new();
    let mut cost = |trial| *costs.entry(trial).or_insert_with(|| evaluate(trial));
    let mut best = start;
    for round in 0..MAX_ROUNDS {
        let previous_best = best;
        // Headings have no order, so each is tried. Only another tilt is likely to change which is best.
        for heading in (0..counts[0]).filter(|_| round == 0 || previous_best[1] != start[1]) {
            let trial = [heading, best[1], best[2]];
            if cost(trial) < cost(best) * MAX_COST_RATIO {
                best = trial;
            }
        }
        for (axis, step) in (1..3).flat_map(|axis| [(axis, 1), (axis, -1)]) {
            while let Some(index) = best[axis].checked_add_signed(step).filter(|&index| index < counts[axis]) {
                let mut trial = best;
                trial[axis] = index;
                let is_better = cost(trial) < cost(best) * MAX_COST_RATIO;
                if !is_better {
                    break;
                }
                best = trial;
            }
        }
        if best == previous_best {
            break;
        }
    }
    (best, cost(best))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_search_finds_the_bottom_of_a_bowl() {
        let bowl = |[a, b, c]: [usize; 3]| 1.0 + (a.abs_diff(1) + b.abs_diff(7) + c.abs_diff(0)) as f32;
        assert_eq!(find_minimum([0, 2, 5], [2, 9, 11], bowl), ([1, 7, 0], 1.0));
    }

    #[test]
    fn the_search_stays_where_costs_are_not_numbers() {
        assert_eq!(find_minimum([1, 2, 5], [2, 9, 11], |_| f32::NAN).0, [1, 2, 5]);
    }
}
