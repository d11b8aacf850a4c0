//! A box at any angle: the space that a thin part takes, or a card with the slab that is projected onto it.

use std::f32::consts::FRAC_PI_2;

use bakehouse_geometry::Mesh;
use glam::{Mat3, Vec2, Vec3};

use crate::planar::bounding_box;
use crate::views::upright_frame;

/// The angles within a quarter turn at which a rectangle is tried round some points.
const RECTANGLE_ANGLES: u8 = 18;

#[derive(Clone, Copy, Debug)]
pub struct OrientedBox {
    pub centre: Vec3,
    /// The axes right, up and outward.
    pub frame: Mat3,
    /// Along those axes.
    pub half_size: Vec3,
}

impl OrientedBox {
    /// A box round `points`, `margin` larger each way, whose middle is the plane through `origin` with this normal.
    pub fn around(points: &[Vec3], origin: Vec3, normal: Vec3, margin: f32) -> Self {
        let rectangle_at = |step: u8| {
            let angle = f32::from(step) / f32::from(RECTANGLE_ANGLES) * FRAC_PI_2;
            let frame = upright_frame(normal) * Mat3::from_rotation_z(angle);
            let to_box = frame.transpose();
            (frame, bounding_box(points.iter().map(|&point| (to_box * (point - origin)).truncate())))
        };
        let area = |(min, max): (Vec2, Vec2)| (max - min + 2.0 * margin).element_product();
        let smaller = |best: (Mat3, _), next: (Mat3, _)| if area(next.1) < area(best.1) { next } else { best };
        let (frame, (min, max)) = (1..RECTANGLE_ANGLES).map(rectangle_at).fold(rectangle_at(0), smaller);
        let half_depth = points.iter().map(|&point| (point - origin).dot(normal).abs()).fold(0.0, f32::max);
        let centre = origin + frame * min.midpoint(max).extend(0.0);
        Self { centre, frame, half_size: ((max - min) * 0.5).extend(half_depth) + margin }
    }

    #[inline]
    pub fn contains(&self, point: Vec3) -> bool {
        self.frame.mul_transpose_vec3(point - self.centre).abs().cmple(self.half_size).all()
    }

    pub fn grown(self, margin: f32) -> Self {
        Self { half_size: self.half_size + margin, ..self }
    }

    /// The same box in units that are this many times as small.
    pub fn scaled(self, factor: f32) -> Self {
        Self { centre: self.centre * factor, frame: self.frame, half_size: self.half_size * factor }
    }

    /// The same box, facing the other way.
    pub fn reversed(self) -> Self {
        Self { frame: Mat3::from_cols(-self.frame.x_axis, self.frame.y_axis, -self.frame.z_axis), ..self }
    }

    /// The rectangle through its middle, facing outward. The first corner is the top left, and the last the bottom
    /// right. Those two lie back, and the fold between the others stands out, by `fold` times the half depth.
    pub fn card(&self, fold: f32) -> Mesh {
        let corners = [(-1.0, 1.0, -fold), (1.0, 1.0, fold), (-1.0, -1.0, fold), (1.0, -1.0, -fold)];
        let positions = corners.map(|corner| self.centre + self.frame * (self.half_size * Vec3::from(corner)));
        Mesh { positions: positions.to_vec(), triangles: vec![[0, 2, 1], [1, 2, 3]] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slanting_strip_gets_a_narrow_box_that_holds_it() {
        let points = [Vec3::ZERO, Vec3::new(10.0, 10.0, 0.5), Vec3::new(11.0, 9.0, 0.0), Vec3::new(1.0, -1.0, 0.0)];
        let fitted = OrientedBox::around(&points, Vec3::ZERO, Vec3::Z, 0.01);
        assert!(points.iter().all(|&point| fitted.contains(point)));
        assert!((fitted.half_size.x * fitted.half_size.y * 4.0 - 20.0).abs() < 0.5, "{fitted:?}");
        assert!(fitted.card(0.0).area_normal(0).z > 0.0 && fitted.reversed().card(0.0).area_normal(1).z < 0.0);
    }
}
