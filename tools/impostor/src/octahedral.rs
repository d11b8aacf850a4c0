//! Pictures from a grid of directions, folded over a sphere or a dome as an octahedron is. The reference shader,
//! `shaders/octahedral.js`, does what [`look`] does here.

use bakehouse_geometry::Mesh;
use glam::{Vec2, Vec3, Vec4};

use crate::charts::{Chart, extent};
use crate::page::Sheet;
use crate::patch::Texel;
use crate::proxy::frame_of;
use crate::source::Source;
use crate::{Dome, Octahedral};

impl Octahedral {
    /// Toward the viewer of a picture. Pictures are numbered row by row.
    fn direction(self, picture: usize) -> Vec3 {
        let place = Vec2::new((picture % self.frames) as f32, (picture / self.frames) as f32);
        let Vec2 { x: a, y: b } = place / (self.frames - 1) as f32 * 2.0 - 1.0;
        let flat = if self.dome == Dome::Hemisphere { Vec2::new(a - b, a + b) * 0.5 } else { Vec2::new(a, b) };
        let height = 1.0 - flat.abs().element_sum();
        let flat = if height < 0.0 && self.dome == Dome::Sphere { folded(flat) } else { flat };
        Vec3::new(flat.x, height, flat.y).normalize()
    }

    /// The three pictures around a direction, with their shares.
    fn around(self, outward: Vec3) -> [(usize, f32); 3] {
        let outward = if self.dome == Dome::Hemisphere { outward.with_y(outward.y.max(1e-4)) } else { outward };
        let flat = Vec2::new(outward.x, outward.z) / outward.abs().element_sum();
        let square = match self.dome {
            Dome::Hemisphere => Vec2::new(flat.x + flat.y, flat.y - flat.x),
            Dome::Sphere if outward.y < 0.0 => folded(flat),
            Dome::Sphere => flat,
        };
        let place = (square * 0.5 + 0.5) * (self.frames - 1) as f32;
        let cell = place.floor().clamp(Vec2::ZERO, Vec2::splat((self.frames - 2) as f32));
        let (first, Vec2 { x, y }) = (cell.y as usize * self.frames + cell.x as usize, place - cell);
        let between = first + if x > y { 1 } else { self.frames };
        [(first, 1.0 - x.max(y)), (between, (x - y).abs()), (first + self.frames + 1, x.min(y))]
    }
}

/// Swaps the octahedron's lower half with the square's corners.
fn folded(flat: Vec2) -> Vec2 {
    (1.0 - Vec2::new(flat.y, flat.x).abs()) * Vec2::select(flat.cmpge(Vec2::ZERO), Vec2::ONE, Vec2::NEG_ONE)
}

/// For each picture, a card through the source's centre that just holds it. Its corners are top left, top right,
/// bottom left and bottom right.
pub fn cards(source: &Source, grid: Octahedral) -> (Mesh, Vec<Chart>) {
    let (mut mesh, mut charts, centre) = (Mesh::default(), Vec::new(), source.bounds.centre());
    for picture in 0..grid.frames * grid.frames {
        let frame = frame_of(grid.direction(picture));
        let (low, high) =
            extent(source.scene.mesh.positions.iter().map(|&it| (frame.transpose() * (it - centre)).truncate()));
        let high = high.max(low + 1e-3);
        let corners = [(low.x, high.y), (high.x, high.y), (low.x, low.y), (high.x, low.y)];
        let positions = corners.map(|(right, up)| centre + frame * Vec3::new(right, up, 0.0)).to_vec();
        mesh.append(&Mesh { positions, triangles: vec![[0, 2, 1], [1, 2, 3]] });
        charts.push(Chart::new(&mesh, vec![picture * 2, picture * 2 + 1], frame));
    }
    (mesh, charts)
}

/// The colour and normal that a ray sees.
pub fn look(sheet: &Sheet, grid: Octahedral, origin: Vec3, direction: Vec3) -> Option<(Vec3, Vec3)> {
    let shape = &sheet.draft.shape;
    let (mut colour, mut normal) = (Vec4::ZERO, Vec3::ZERO);
    for (picture, share) in grid.around(-direction) {
        let chart = &shape.charts[picture];
        let outward = chart.frame.z_axis;
        let at_height = |height: f32| {
            let distance = ((shape.bounds.centre() - origin).dot(outward) + height) / direction.dot(outward);
            chart.shares(origin + direction * distance)
        };
        let height_at = |shares: Vec2| {
            let depth = |texel: &Texel| Vec4::splat(f32::from(texel.depth) / 127.5 - 1.0);
            sheet.sample(picture, shares.clamp(Vec2::ZERO, Vec2::ONE), depth).x * shape.radius
        };
        let shares = at_height(height_at(at_height(height_at(at_height(0.0)))));
        if shares.min_element() >= 0.0 && shares.max_element() <= 1.0 {
            let (texel, bent) = sheet.colour_and_normal(picture, shares);
            colour += texel.with_w(1.0) * texel.w * share;
            normal += bent * texel.w * share;
        }
    }
    (colour.w >= 0.5).then(|| (colour.truncate() / colour.w, normal))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pictures_own_direction_gives_all_the_weight_to_pictures_from_there() {
        for grid in [Dome::Sphere, Dome::Hemisphere].map(|dome| Octahedral { dome, frames: 7 }) {
            for outward in (0..49).map(|picture| grid.direction(picture)) {
                let blended: Vec3 =
                    grid.around(outward).map(|(picture, share)| grid.direction(picture) * share).iter().sum();
                assert!(blended.abs_diff_eq(outward, 1e-3), "{grid:?} {outward} {blended}");
            }
        }
    }
}
