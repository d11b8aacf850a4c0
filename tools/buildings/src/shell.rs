//! Geometry that is generated for one building.

use bakehouse_city::plane;
use bakehouse_geometry::Mesh;
use bakehouse_model::{Part, Primitive};
use glam::{Vec2, Vec3};

use crate::kit::swatch::{self, Swatch};

/// Smaller faces are left out.
const MIN_AREA_M2: f32 = 1e-5;
/// A tile's border is not cut where it is this near to a face's own.
const TILE_SLACK_M: f32 = 0.002;

pub struct Shell {
    part: Part,
    /// What the texture of a level face runs along.
    pub grain: Vec3,
}

impl Default for Shell {
    fn default() -> Self {
        Self { part: Part::default(), grain: Vec3::X }
    }
}

fn area_normal(corners: &[Vec3]) -> Vec3 {
    corners.array_windows().map(|[a, b]| (a - corners[0]).cross(b - corners[0])).sum::<Vec3>() / 2.0
}

/// The pieces of a convex polygon in each tile along an axis, with where that tile starts.
fn tiles(corners: Vec<Vec3>, axis: Vec3, tile_m: f32) -> Vec<(f32, Vec<Vec3>)> {
    let along = || corners.iter().map(|corner| corner.dot(axis));
    let low_m = along().fold(f32::INFINITY, f32::min);
    if !tile_m.is_finite() {
        return vec![(0.0, corners)];
    }
    let first = ((low_m + TILE_SLACK_M) / tile_m).floor() as i32;
    let last = (((along().fold(low_m, f32::max) - TILE_SLACK_M) / tile_m).floor() as i32).max(first);
    let clip = |corners: &[Vec3], border_m: f32, sign: f32| {
        let depth = |corner: Vec3| f64::from((corner.dot(axis) - border_m) * sign);
        plane::clip(corners, depth, |from, to, share| from.lerp(to, share as f32))
    };
    let piece = |tile: i32| {
        let start_m = tile as f32 * tile_m;
        let piece = if tile > first { clip(&corners, start_m, 1.0) } else { corners.clone() };
        (start_m, if tile < last { clip(&piece, start_m + tile_m, -1.0) } else { piece })
    };
    (first..=last).map(piece).collect()
}

impl Shell {
    /// A flat, convex face, anticlockwise from its front.
    pub fn polygon(&mut self, swatch: &Swatch, corners: &[Vec3]) {
        let area = area_normal(corners);
        if area.length() < MIN_AREA_M2 {
            return;
        }
        let normal = area.normalize();
        let [along, up] = swatch::axes(normal, self.grain);
        for (left_m, column) in tiles(corners.to_vec(), along, swatch.tile_m.x) {
            for (foot_m, piece) in tiles(column, up, swatch.tile_m.y) {
                let flat = |corner: &Vec3| Vec2::new(corner.dot(along) - left_m, corner.dot(up) - foot_m);
                let uvs = swatch.uvs.map(|uvs| piece.iter().map(|corner| uvs.transform_point2(flat(corner))).collect());
                self.fan(swatch, piece, normal, uvs);
            }
        }
    }

    fn fan(&mut self, swatch: &Swatch, positions: Vec<Vec3>, normal: Vec3, uvs: Option<Vec<Vec2>>) {
        let has_area = |corners: &[u32; 3]| {
            area_normal(&corners.map(|it| positions[it as usize])).dot(normal) > MIN_AREA_M2 / 10.0
        };
        let triangles = (2..positions.len() as u32).map(|last| [0, last - 1, last]).filter(has_area).collect();
        self.part.add(Primitive {
            normals: Some(vec![normal; positions.len()]),
            uv_sets: Vec::from_iter(uvs),
            colour_sets: Vec::from_iter(swatch.colour.map(|colour| vec![colour; positions.len()])),
            material: swatch.material,
            mesh: Mesh { positions, triangles },
            ..Primitive::default()
        });
    }

    /// A box along the axes, without its underside.
    pub fn cuboid(&mut self, swatch: &Swatch, low: Vec3, high: Vec3) {
        let foot =
            [[low.x, high.z], [high.x, high.z], [high.x, low.z], [low.x, low.z]].map(|[x, z]| Vec3::new(x, low.y, z));
        let top = foot.map(|corner| corner.with_y(high.y));
        (0..4)
            .for_each(|side| self.polygon(swatch, &[foot[side], foot[(side + 1) % 4], top[(side + 1) % 4], top[side]]));
        self.polygon(swatch, &top);
    }

    pub fn add(&mut self, primitive: Primitive) {
        self.part.add(primitive);
    }

    pub fn into_part(self) -> Part {
        self.part
    }
}

#[cfg(test)]
mod tests {
    use glam::Affine2;

    use super::*;

    #[test]
    fn a_swatch_from_an_atlas_is_repeated_and_never_leaves_its_piece() {
        let uvs = Some(Affine2::from_scale(Vec2::splat(0.125)));
        let mut shell = Shell::default();
        let corners = [[0.0, 0.0], [5.0, 0.0], [5.0, 4.0], [0.0, 4.0]].map(|[x, y]| Vec3::new(x, y, 0.0));
        shell.polygon(&Swatch { material: 0, uvs, tile_m: Vec2::splat(2.0), colour: None }, &corners);
        let wall = &shell.into_part().primitives[0];
        assert_eq!(wall.mesh.triangles.len(), 12);
        assert!(wall.uv_sets[0].iter().all(|uv| (uv - 0.125).abs().max_element() <= 0.125 + 1e-6));
    }
}
