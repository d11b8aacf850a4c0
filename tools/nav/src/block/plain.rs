//! Open, even ground needs no cells, which makes a wide plain cost next to nothing.

use bakehouse_geometry::clip::{Clipped, keep_between};
use glam::{IVec2, Vec2, Vec3, Vec3Swizzles};

use super::BlockBaker;
use super::columns::{Kind, Triangle};
use super::floors::SAME_HEIGHT_M;
use crate::label::Label;
use crate::lattice::UNITS_PER_CELL;
use crate::surface::{Face, Surface, Vertex};

/// A square with more triangles than this is hardly ever plain.
const MAX_TRIANGLES: usize = 256;

impl BlockBaker<'_> {
    /// A square's ground, if it has none, or if one gentle plane covers it and its margin with nothing above.
    pub fn bake_plain(&self, start: IVec2, side_units: i32, indices: &[u32]) -> Option<Surface<Label>> {
        if indices.len() > MAX_TRIANGLES {
            return None;
        }
        let side_cells = side_units / UNITS_PER_CELL;
        let range = [-self.margin_cells as f32, (side_cells + self.margin_cells) as f32];
        let within = |corners: &[Vec3]| {
            let mut part = Clipped::from_iter(corners.iter().copied());
            keep_between(&mut part, range, |corner| corner.x);
            keep_between(&mut part, range, |corner| corner.z);
            part
        };
        let triangles = indices.iter().map(|&index| Triangle::new(self, index, start, side_cells));
        let parts = triangles.map(|triangle| (within(&triangle.corners), triangle));
        let parts: Vec<_> = parts.filter(|(part, _)| !part.is_empty()).collect();
        let Some((plane, area)) = parts.iter().find_map(|(_, triangle)| match triangle.kind {
            Kind::Gentle(area) => Some((triangle, area)),
            _ => None,
        }) else {
            return Some(Surface::default());
        };

        let mut edges = Vec::new();
        for (part, triangle) in &parts {
            let mut rises = part.iter().map(|corner| corner.y - plane.height_at(corner.xz()));
            if triangle.kind == plane.kind && rises.clone().all(|rise| rise.abs() <= SAME_HEIGHT_M) {
                let [a, b, c] = triangle.corners;
                edges.extend([[a, b], [b, c], [c, a]].into_iter().filter(|ends| !within(ends).is_empty()));
            } else if !matches!(triangle.kind, Kind::Wall | Kind::Ceiling) || rises.any(|rise| rise > SAME_HEIGHT_M) {
                return None;
            }
        }
        // If every edge that crosses the square is met by one that runs the other way, there is no hole.
        let count = |ends: [Vec3; 2]| edges.iter().filter(|&&edge| edge == ends).count();
        if edges.iter().any(|&[from, to]| count([from, to]) != count([to, from])) {
            return None;
        }

        let vertex = |corner: IVec2| Vertex {
            point: start + corner * side_units,
            height: plane.height_at(corner.as_vec2() * Vec2::splat(side_cells as f32)),
            tolerance: self.tolerance_m(),
        };
        Some(Surface {
            vertices: [IVec2::ZERO, IVec2::X, IVec2::ONE, IVec2::Y].map(vertex).into(),
            faces: [[0, 1, 2], [0, 2, 3]].map(|corners| Face { corners, label: Label::of_area(area) }).into(),
        })
    }
}
