//! Overlaps work that all threads can share with work that one must do in order, such as writing a file.

use rayon::prelude::*;

/// Gives `take` the result of `make` for each index in turn. While it takes one batch, the other threads make the next.
pub fn pipelined<T: Send, E>(
    count: usize,
    batch_size: usize,
    make: impl Fn(usize) -> T + Sync,
    mut take: impl FnMut(T) -> Result<(), E>,
) -> Result<(), E> {
    if count <= batch_size {
        return (0..count).map(make).try_for_each(take);
    }
    let mut ready = Vec::new();
    for start in (0..count).step_by(batch_size) {
        let taken = std::mem::take(&mut ready);
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| ready = (start..count.min(start + batch_size)).into_par_iter().map(&make).collect());
            taken.into_iter().try_for_each(&mut take)
        })?;
    }
    ready.into_iter().try_for_each(take)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_until_one_is_refused() {
        for count in [0, 3, 4, 9, 50] {
            let mut taken = Vec::new();
            let take = |number| (number != 40).then(|| taken.push(number)).ok_or(());
            assert_eq!(pipelined(count, 4, |index| 2 * index, take).is_ok(), count <= 20);
            assert_eq!(taken, Vec::from_iter((0..count.min(20)).map(|index| 2 * index)));
        }
    }
}
