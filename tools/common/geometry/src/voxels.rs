//! The cells of a grid that a triangle passes through.

use glam::{IVec3, Vec3};

use crate::Bounds;
use crate::clip::{Clipped, keep_between};

/// Visits each unit cell that a triangle touches, once. The time grows with those cells, not with its box.
pub fn for_each_voxel(corners: [Vec3; 3], mut visit: impl FnMut(IVec3)) {
    let cells = |polygon: &[Vec3], axis: usize| {
        let bounds = Bounds::around(polygon.iter().copied());
        bounds.min[axis].floor() as i32..=bounds.max[axis].floor() as i32
    };
    let slice = |polygon: &Clipped, axis: usize, cell: i32| {
        let mut part = polygon.clone();
        keep_between(&mut part, [cell as f32, cell as f32 + 1.0], |corner| corner[axis]);
        part
    };
    let triangle = Clipped::from_iter(corners);
    for x in cells(&triangle, 0) {
        let strip = slice(&triangle, 0, x);
        for z in cells(&strip, 2) {
            cells(&slice(&strip, 2, z), 1).for_each(|y| visit(IVec3::new(x, y, z)));
        }
    }
}

/// The cells of a cube with so many along each side, from zero.
pub fn cube_of_cells(side: i32) -> impl Iterator<Item = IVec3> + Clone {
    (0..side.pow(3)).map(move |index| IVec3::new(index, index / side, index / (side * side)) % side)
}

/// A cell and the 26 around it.
pub fn neighbourhood(cell: IVec3) -> impl Iterator<Item = IVec3> {
    cube_of_cells(3).map(move |step| cell + step - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sliver_along_a_diagonal_touches_only_the_cells_beside_it() {
        let mut cells = Vec::new();
        let corners = [Vec3::new(-1.5, 0.5, -1.7), Vec3::new(1.5, 0.5, 1.3), Vec3::new(1.5, 0.6, 1.3)];
        for_each_voxel(corners, |cell| cells.push([cell.x, cell.z]));
        assert_eq!(cells, [[-2, -2], [-1, -2], [-1, -1], [0, -1], [0, 0], [1, 0], [1, 1]]);
    }
}
