//! Drops the points that a line can do without.

/// Which of `count` points to keep (Douglas and Peucker 1973). `error(first, between, last)` is how far a point lies
/// from the chord of two others, as a share of the tolerance.
pub fn essential(count: usize, error: impl Fn(usize, usize, usize) -> f64) -> Vec<usize> {
    let mut kept = Vec::from_iter((count > 0).then_some(0));
    let mut pending = Vec::from_iter((count > 1).then(|| count - 1));
    while let (Some(&first), Some(&last)) = (kept.last(), pending.last()) {
        let errors = (first + 1..last).map(|between| (error(first, between, last), between));
        match errors.max_by(|a, b| a.0.total_cmp(&b.0)) {
            Some((worst, between)) if worst > 1.0 => pending.push(between),
            _ => kept.extend(pending.pop()),
        }
    }
    kept
}
