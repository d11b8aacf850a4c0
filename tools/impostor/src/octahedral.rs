//! Octahedral impostors: a grid of frames, each a picture from one direction, mapped octahedrally over a sphere or a
//! hemisphere. The reference shader, `shaders/octahedral.js`, uses the same mapping.

use bakehouse_geometry::Mesh;
use clap::ValueEnum;
use glam::{Vec2, Vec3};
use serde::Serialize;

use crate::oriented_box::OrientedBox;
use crate::planar::bounding_box;
use crate::views::upright_frame;

/// On a hemisphere, a view from below the horizon is raised to this Y, so that one from straight below is defined.
const MIN_HEMISPHERE_Y: f32 = 1e-4;
/// The shortest side of a card, in diagonals, for a flat source that is seen edge on.
const MIN_CARD_SIZE: f32 = 1e-3;

/// The directions that an octahedral impostor can be seen from.
#[derive(Clone, Copy, Debug, Eq, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Dome {
    /// All directions
    Sphere,
    /// The horizon and above, where the pictures then lie twice as densely
    Hemisphere,
}

/// The frames of an octahedral impostor, numbered row by row.
#[derive(Clone, Copy, Debug)]
pub struct OctahedralGrid {
    pub dome: Dome,
    pub frames_per_side: usize,
}

impl OctahedralGrid {
    /// The direction toward a frame's viewer.
    fn frame_direction(self, frame: usize) -> Vec3 {
        let grid_point = Vec2::new((frame % self.frames_per_side) as f32, (frame / self.frames_per_side) as f32);
        let square = grid_point / (self.frames_per_side - 1) as f32 * 2.0 - 1.0;
        let horizontal = match self.dome {
            Dome::Hemisphere => Vec2::new(square.x - square.y, square.x + square.y) * 0.5,
            Dome::Sphere => square,
        };
        let height = 1.0 - horizontal.abs().element_sum();
        let is_below = height < 0.0 && self.dome == Dome::Sphere;
        let horizontal = if is_below { fold_lower_half(horizontal) } else { horizontal };
        Vec3::new(horizontal.x, height, horizontal.y).normalize()
    }

    /// The three frames around the direction toward a viewer, with their barycentric weights.
    pub fn blend_weights(self, outward: Vec3) -> [(usize, f32); 3] {
        let outward = match self.dome {
            Dome::Hemisphere => outward.with_y(outward.y.max(MIN_HEMISPHERE_Y)),
            Dome::Sphere => outward,
        };
        let horizontal = Vec2::new(outward.x, outward.z) / outward.abs().element_sum();
        let square = match self.dome {
            Dome::Hemisphere => Vec2::new(horizontal.x + horizontal.y, horizontal.y - horizontal.x),
            Dome::Sphere if outward.y < 0.0 => fold_lower_half(horizontal),
            Dome::Sphere => horizontal,
        };

        let side = self.frames_per_side;
        let grid_point = (square * 0.5 + 0.5) * (side - 1) as f32;
        let cell = grid_point.floor().clamp(Vec2::ZERO, Vec2::splat((side - 2) as f32));
        let Vec2 { x, y } = grid_point - cell;
        let first = cell.y as usize * side + cell.x as usize;
        let middle = first + if x > y { 1 } else { side };
        [(first, 1.0 - x.max(y)), (middle, (x - y).abs()), (first + side + 1, x.min(y))]
    }

    /// For each frame, a card through `centre` that just covers the source's `positions`.
    pub fn cards(self, positions: &[Vec3], centre: Vec3) -> impl Iterator<Item = OrientedBox> {
        (0..self.frames_per_side * self.frames_per_side).map(move |index| {
            let frame = upright_frame(self.frame_direction(index));
            let on_card = positions.iter().map(|&position| frame.mul_transpose_vec3(position - centre).truncate());
            let (min, max) = bounding_box(on_card);
            let size = (max - min).max(Vec2::splat(MIN_CARD_SIZE));
            OrientedBox {
                centre: centre + frame * min.midpoint(max).extend(0.0),
                frame,
                half_size: size.extend(0.0) * 0.5,
            }
        })
    }
}

/// The top left and the bottom right of a frame's card, in a mesh of the cards of all frames.
pub fn card_corners(cards: &Mesh, frame: usize) -> [Vec3; 2] {
    [cards.positions[frame * 4], cards.positions[frame * 4 + 3]]
}

/// Maps the octahedron's lower half to the square's corners, or back.
fn fold_lower_half(point: Vec2) -> Vec2 {
    (1.0 - Vec2::new(point.y, point.x).abs()) * Vec2::select(point.cmpge(Vec2::ZERO), Vec2::ONE, Vec2::NEG_ONE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frames_own_direction_gives_all_the_weight_to_frames_from_there() {
        for grid in [Dome::Sphere, Dome::Hemisphere].map(|dome| OctahedralGrid { dome, frames_per_side: 7 }) {
            for outward in (0..49).map(|frame| grid.frame_direction(frame)) {
                let weighted = grid.blend_weights(outward).map(|(frame, weight)| grid.frame_direction(frame) * weight);
                let blended: Vec3 = weighted.iter().sum();
                assert!(blended.abs_diff_eq(outward, 1e-3), "{grid:?} {outward} {blended}");
            }
        }
    }
}
