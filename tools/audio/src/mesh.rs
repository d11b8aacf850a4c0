//! The mesh that passes from tracing to export: triangles that are tagged with their surface, facing and tile.

use bakehouse_paint::SurfaceIndex;
use glam::DVec3;

use crate::adjacency::find_twins;

/// A triangle whose unit normal has a smaller Y than this, so steeper than about 89 degrees, is a wall. Its height
/// along Y would be ill-conditioned, so it is measured along X or Z.
const MIN_GROUND_NORMAL_Y: f64 = 0.02;

/// Triangles that cover the ground once.
pub struct TaggedMesh {
    /// Relative to the ground's origin.
    pub points: Vec<DVec3>,
    pub triangles: Vec<TaggedTriangle>,
}

#[derive(Clone, Copy, Debug)]
pub struct TaggedTriangle {
    pub corners: [u32; 3],
    /// The ground's triangle under its first corner. Before simplification, that is under all of it.
    pub ground_triangle: u32,
    pub tag: Tag,
}

/// Simplification merges only triangles that have the same tag.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub struct Tag {
    pub surface: SurfaceIndex,
    pub facing: Facing,
    /// The tile's index along X and Z.
    pub tile: [i16; 2],
}

/// The direction from which a piece of ground is a height field: up, unless it is a wall or an underside.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Facing {
    Up,
    Down,
    East,
    West,
    South,
    North,
}

impl Facing {
    /// The normal must have unit length.
    pub fn from_normal(normal: DVec3) -> Self {
        let by_sign = |component: f64, positive, negative| if component > 0.0 { positive } else { negative };
        if normal.y.abs() >= MIN_GROUND_NORMAL_Y {
            by_sign(normal.y, Self::Up, Self::Down)
        } else if normal.x.abs() >= normal.z.abs() {
            by_sign(normal.x, Self::East, Self::West)
        } else {
            by_sign(normal.z, Self::South, Self::North)
        }
    }

    /// Rotates a vector into this facing's local space, in which `x` and `y` are the plan and `z` is the height.
    #[inline]
    pub fn to_local(self, DVec3 { x, y, z }: DVec3) -> DVec3 {
        match self {
            Self::Up => DVec3::new(z, x, y),
            Self::Down => DVec3::new(x, z, -y),
            Self::East => DVec3::new(y, z, x),
            Self::West => DVec3::new(z, y, -x),
            Self::South => DVec3::new(x, y, z),
            Self::North => DVec3::new(y, x, -z),
        }
    }

    /// The direction in which heights rise.
    pub fn axis(self) -> DVec3 {
        DVec3::from_array(DVec3::AXES.map(|axis| self.to_local(axis).z))
    }
}

impl TaggedMesh {
    #[inline]
    pub fn corners(&self, triangle: &TaggedTriangle) -> [DVec3; 3] {
        triangle.corners.map(|corner| self.points[corner as usize])
    }

    pub fn area_m2(&self, triangle: &TaggedTriangle) -> f64 {
        area_normal(self.corners(triangle)).length() * 0.5
    }

    /// The twin of each half-edge, as [`find_twins`] gives it.
    pub fn find_twins(&self) -> Vec<u32> {
        find_twins(&self.triangles, |triangle| triangle.corners, self.points.len())
    }
}

/// A triangle's normal, as long as twice its area.
#[inline]
pub fn area_normal([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_local_space_is_right_handed_and_has_the_facing_along_z() {
        for normal in DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let facing = Facing::from_normal(normal);
            assert_eq!(facing.to_local(normal), DVec3::Z);
            assert_eq!(facing.axis(), normal);

            let [x, y, z] = DVec3::AXES.map(|axis| facing.to_local(axis));
            assert_eq!(x.cross(y), z);
        }
    }
}
