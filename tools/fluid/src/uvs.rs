//! Lays a texture over the sheet evenly, however its vertices are spaced.

use glam::{Vec2, Vec3};

use crate::pose::Pose;
use crate::projection::Projection;

/// Keeps the division by a side of the layout finite.
pub const MIN_UV_SIZE_M: f32 = 1e-9;

/// The UVs of the grid's vertices.
#[derive(Clone, Debug)]
pub struct TextureLayout {
    /// Each runs from 0 to 1 over the whole grid.
    pub uvs: Vec<Vec2>,
    /// The metres of water that U and V span.
    pub size_m: Vec2,
}

impl TextureLayout {
    /// Takes the sheet's mean shape as it is seen from above, with its slopes and sides folded out flat.
    pub fn unfold(poses: &[Pose], projection: &Projection) -> Self {
        let grid = &projection.grid;
        let wet_poses: Vec<&Pose> = poses.iter().filter(|pose| !pose.is_dry()).collect();
        let mean =
            |vertex: usize| wet_poses.iter().map(|pose| pose.positions[vertex]).sum::<Vec3>() / wet_poses.len() as f32;
        let basis = projection.basis();
        let to_plan = |position: Vec3| Vec3::new(position.dot(basis.across), position.dot(basis.away), position.y);
        let means: Vec<Vec3> = (0..grid.vertex_count()).map(mean).map(to_plan).collect();

        let mut places: Vec<Vec2> = means.iter().map(|mean| mean.truncate()).collect();
        for row in 0..grid.rows {
            let line: Vec<usize> = (row..means.len()).step_by(grid.rows).collect();
            for band in <[_; 2]>::from(line.split_at(grid.first_airborne_column)) {
                unfold_line(&mut places, band, &means, 0);
            }
        }
        for column in 0..grid.columns {
            unfold_line(&mut places, &Vec::from_iter(column * grid.rows..(column + 1) * grid.rows), &means, 1);
        }
        Self::fit(places.into_iter().map(|place| Vec2::new(place.x, -place.y)).collect())
    }

    /// Scales places that are in metres to run from 0 to 1.
    fn fit(places: Vec<Vec2>) -> Self {
        let min = places.iter().copied().fold(Vec2::MAX, Vec2::min);
        let size_m = (places.iter().copied().fold(Vec2::MIN, Vec2::max) - min).max(Vec2::splat(MIN_UV_SIZE_M));
        Self { uvs: places.into_iter().map(|place| (place - min) / size_m).collect(), size_m }
    }
}

/// Moves a line's vertices out from its middle along one axis, by the length that a view from above hides.
fn unfold_line(places: &mut [Vec2], line: &[usize], means: &[Vec3], axis: usize) {
    let hidden_length = |pair: &[usize]| {
        let step = means[pair[1]] - means[pair[0]];
        // Under an overhang the line runs backward, and that is undone too.
        step.length() - step.truncate().length() + 2.0 * (-step[axis]).max(0.0)
    };
    let mut shifts = vec![0.0];
    for length in line.windows(2).map(hidden_length) {
        shifts.push(shifts[shifts.len() - 1] + length);
    }
    let middle = shifts[line.len() / 2];
    for (&vertex, shift) in line.iter().zip(shifts) {
        places[vertex][axis] += shift - middle;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sides_of_a_slab_are_folded_out_to_their_height() {
        let profile = [(0.0, 0.0), (0.0, 1.0), (2.0, 1.0), (4.0, 1.0), (4.0, 0.5)];
        let means = profile.map(|(x, height)| Vec3::new(x, 7.0, height));
        let mut places = means.map(Vec3::truncate);
        unfold_line(&mut places, &[0, 1, 2, 3, 4], &means, 0);
        assert_eq!(places.map(|place| place.x), [-1.0, 0.0, 2.0, 4.0, 4.5]);
    }
}
