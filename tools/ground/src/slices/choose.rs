//! The combination of slices that fills a length with the least stretch.

use bakehouse_city::{Random, Road};

use super::Slice;

pub const MIN_LENGTH_M: f64 = 0.5;
/// Where no combination fits within this, the last slice is cut short instead.
const MAX_STRETCH: f64 = 1.15;
/// Lengths are added up in such steps.
const STEP_M: f64 = 0.05;
/// Fewer slices are worth this much stretch each.
const STRETCH_PER_SLICE: f64 = 0.001;

pub struct Placed<'a> {
    pub slice: &'a Slice,
    /// The stations of its two ends, and of the part that is drawn.
    pub extent: [f64; 2],
    pub shown: [f64; 2],
}

pub fn by_weight<'a>(slices: &[&'a Slice], random: &mut Random) -> &'a Slice {
    let mut left = random.between(0.0, slices.iter().map(|slice| slice.weight).sum());
    let chosen = slices.iter().find(|slice| {
        left -= slice.weight;
        left < 0.0
    });
    chosen.unwrap_or(&slices[0])
}

/// The lengths, in steps, whose sum is nearest to `wanted`, or else the least that passes it: an unbounded knapsack.
fn combination(lengths: &[usize], wanted: f64) -> Vec<usize> {
    let shortest = lengths.iter().copied().min().unwrap_or(1);
    if shortest as f64 > wanted {
        return vec![shortest];
    }
    // For each sum, the fewest slices that make it, and the last of them.
    let mut best: Vec<Option<(usize, usize)>> = vec![Some((0, 0))];
    for sum in 1..=(wanted * MAX_STRETCH) as usize + shortest {
        best.push(lengths.iter().filter_map(|&length| Some((best[sum.checked_sub(length)?]?.0 + 1, length))).min());
    }
    let stretch = |sum: usize| (sum as f64 / wanted).max(wanted / sum as f64);
    let sums = || best.iter().enumerate().skip(1).filter_map(|(sum, found)| Some((sum, found.as_ref()?.0)));
    let cost = |&(sum, count): &(usize, usize)| stretch(sum) + STRETCH_PER_SLICE * count as f64;
    let fitting = sums().filter(|&(sum, _)| stretch(sum) <= MAX_STRETCH).min_by(|a, b| cost(a).total_cmp(&cost(b)));
    let total = fitting.or_else(|| sums().find(|&(sum, _)| sum as f64 >= wanted)).map_or(0, |(sum, _)| sum);
    let last = |sum: usize| best[sum].map(|(_, length)| length).filter(|_| sum > 0);
    std::iter::successors(Some(total), |&sum| Some(sum - last(sum)?)).filter_map(last).collect()
}

pub fn fill<'a>(slices: &[&'a Slice], road: &Road, [from, to]: [f64; 2], random: &mut Random) -> Vec<Placed<'a>> {
    if slices.is_empty() || to - from < STEP_M / 10.0 {
        return Vec::new();
    }
    let steps = |slice: &&Slice| (slice.length_m(road) / STEP_M).round() as usize;
    let mut lengths = combination(&slices.iter().map(steps).collect::<Vec<_>>(), (to - from) / STEP_M);
    (1..lengths.len()).rev().for_each(|last| lengths.swap(last, random.index(last + 1)));
    let of_length = |length: usize| {
        by_weight(&slices.iter().copied().filter(|slice| steps(slice) == length).collect::<Vec<_>>(), random)
    };
    let chosen: Vec<&Slice> = lengths.into_iter().map(of_length).collect();

    let stretch = (to - from) / chosen.iter().map(|slice| slice.length_m(road)).sum::<f64>();
    let stretch = stretch.max(1.0 / MAX_STRETCH);
    let mut start = from;
    let mut placed = Vec::new();
    for slice in chosen {
        let end = start + slice.length_m(road) * stretch;
        let extent = [start, if (end - to).abs() < STEP_M / 100.0 { to } else { end }];
        placed.extend((start < to).then_some(Placed { slice, extent, shown: [start, extent[1].min(to)] }));
        start = extent[1];
    }
    placed
}

#[cfg(test)]
mod tests {
    use super::combination;

    #[test]
    fn the_combination_with_the_least_stretch_and_then_the_fewest_slices_wins() {
        let sorted = |wanted| {
            let mut lengths = combination(&[100, 70, 30], wanted);
            lengths.sort_unstable();
            lengths
        };
        assert_eq!(sorted(240.0), [70, 70, 100]);
        assert_eq!(sorted(203.0), [100, 100]);
        assert_eq!(sorted(45.0), [30, 30]);
        assert_eq!(sorted(10.0), [30]);
    }
}
