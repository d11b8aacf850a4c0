//! The chamfer distance transform (Borgefors, "Distance transformations in digital images", 1986).

use std::f32::consts::SQRT_2;

/// How steps between cells are counted.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Metric {
    /// Along rows and columns only.
    Manhattan,
    /// Along diagonals too, which is at most 8% over the straight line.
    Octile,
}

/// Replaces each cell by the minimum, over all cells, of that cell's value plus the distance to it, in cells. Start
/// seeds at their own distance, and the other cells at infinity.
pub fn distance_transform(distances: &mut [f32], columns: usize, metric: Metric) {
    for _ in 0..2 {
        sweep(distances, columns, metric);
        distances.reverse();
    }
}

/// Carries distances down and to the right.
fn sweep(distances: &mut [f32], columns: usize, metric: Metric) {
    let mut above: &[f32] = &[];
    for row in distances.chunks_mut(columns) {
        relax(row, above, 1.0);
        if metric == Metric::Octile && !above.is_empty() {
            relax(&mut row[1..], above, SQRT_2);
            relax(row, &above[1..], SQRT_2);
        }
        let mut left = f32::INFINITY;
        for cell in row.iter_mut() {
            left = min(*cell, left + 1.0);
            *cell = left;
        }
        above = row;
    }
}

fn relax(cells: &mut [f32], neighbours: &[f32], step: f32) {
    for (cell, neighbour) in cells.iter_mut().zip(neighbours) {
        *cell = min(*cell, neighbour + step);
    }
}

/// One instruction, where `f32::min` takes several to handle NaN.
#[inline]
fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cell_gets_its_distance_to_the_nearest_seed() {
        let mut random = fastrand::Rng::with_seed(1);
        for metric in [Metric::Manhattan, Metric::Octile].repeat(20) {
            let columns = random.usize(1..9);
            let count = columns * random.usize(1..9);
            let seeds = [random.usize(..count), random.usize(..count)];
            let mut distances = vec![f32::INFINITY; count];
            for seed in seeds {
                distances[seed] = 0.0;
            }
            distance_transform(&mut distances, columns, metric);

            let diagonal = if metric == Metric::Octile { SQRT_2 } else { 2.0 };
            for (cell, distance) in distances.into_iter().enumerate() {
                let expected = seeds.map(|seed| {
                    let across = (seed % columns).abs_diff(cell % columns) as f32;
                    let down = (seed / columns).abs_diff(cell / columns) as f32;
                    (across - down).abs() + diagonal * across.min(down)
                });
                assert!((distance - expected[0].min(expected[1])).abs() < 1e-5, "{metric:?}, cell {cell}");
            }
        }
    }
}
