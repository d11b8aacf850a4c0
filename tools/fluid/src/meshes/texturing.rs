//! Carries the sheet's texture on over a splash, and from each frame's mesh to the next.
//!
//! A morph target moves a vertex with its UV. So each vertex takes the UV that arrives at its place, and the texture does
//! not jump when its mesh takes over. Where that would stretch or tear the texture, the UVs are eased back.

use glam::{Vec2, Vec3};

use super::FrameMesh;
use super::junction::SheetFrame;
use crate::playback::BakedSheet;
use crate::projection::RayBasis;
use crate::surface::{Surface, SurfacePoint};

/// Along an edge, the texture may differ from a projection from above by this many times the edge's length. An upright
/// face that is textured evenly differs by one.
const MAX_DISTORTION: f32 = 1.2;
/// Over all edges, in each frame. More heal a seam sooner, and move the texture more at once.
const EASING_PASSES: usize = 3;

/// What the sheet offers each vertex of one frame's splash.
#[derive(Clone, Debug, Default)]
pub struct SheetTexture {
    /// The UV of the closest point, carried on level.
    uvs: Vec<Vec2>,
    /// How firmly the vertex is joined to the sheet, from 0 to 1.
    firmness: Vec<f32>,
    /// The grid's nearest vertex.
    grid_vertices: Vec<u32>,
}

/// Textures a splash layer.
pub struct Texturer<'a> {
    pub baked: &'a BakedSheet,
    pub basis: RayBasis,
}

impl Texturer<'_> {
    pub fn sample_sheet(&self, splash: &Surface, sheet: Option<&SheetFrame>) -> SheetTexture {
        let beside_sheet = |position: Vec3| {
            let (closest, _) = sheet?.traced.closest(position, f32::INFINITY)?;
            let offset = position - sheet?.traced.surface.position_at(&closest);
            let firmness = sheet?.find_attachment(position).map_or(0.0, |(_, firmness)| firmness);
            Some((closest.blend(&self.baked.uvs.uvs) + self.project(offset), firmness, closest.nearest_vertex()))
        };
        // Before the sheet shows, the splash is textured as if it lay round the sheet's centre.
        let alone = |position: Vec3| (self.project(position - self.baked.bounds.centre()) + 0.5, 0.0, 0);
        let sample = |&position: &Vec3| beside_sheet(position).unwrap_or_else(|| alone(position));
        let (uvs, firmness, grid_vertices) = splash.mesh.positions.iter().map(sample).collect();
        SheetTexture { uvs, firmness, grid_vertices }
    }

    /// Gives a mesh its UVs. `origins` has, for each vertex, the place on the mesh before that arrives nearest to it.
    pub fn texture(
        &self,
        mesh: &mut FrameMesh,
        sheet: SheetTexture,
        origins: &[Option<SurfacePoint>],
        earlier_uvs: &[Vec2],
    ) {
        let SheetTexture { mut uvs, firmness, grid_vertices } = sheet;
        for ((uv, origin), &firmness) in uvs.iter_mut().zip(origins).zip(&firmness) {
            *uv = origin.map_or(*uv, |origin| origin.blend(earlier_uvs).lerp(*uv, firmness));
        }
        for _ in 0..EASING_PASSES {
            self.ease(&mut uvs, &mesh.surface, &firmness);
        }
        mesh.uvs = uvs.into_iter().map(|uv| uv.clamp(Vec2::ZERO, Vec2::ONE)).collect();
        mesh.grid_vertices = grid_vertices;
    }

    /// Takes the excess distortion out of each edge in turn, by moving whichever of its ends are free.
    fn ease(&self, uvs: &mut [Vec2], Surface { mesh, .. }: &Surface, firmness: &[f32]) {
        let size_m = self.baked.uvs.size_m;
        for [from, to] in mesh
            .triangles
            .iter()
            .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]])
            .map(|ends| ends.map(|end| end as usize))
        {
            let edge = mesh.positions[to] - mesh.positions[from];
            let distortion = (uvs[to] - uvs[from] - self.project(edge)) * size_m;
            let excess = (distortion - distortion.clamp_length_max(edge.length() * MAX_DISTORTION)) / size_m;
            uvs[from] += excess * 0.5 * (1.0 - firmness[from]);
            uvs[to] -= excess * 0.5 * (1.0 - firmness[to]);
        }
    }

    /// The change in UV for a step on level water.
    fn project(&self, step: Vec3) -> Vec2 {
        let basis = &self.basis;
        Vec2::new(step.dot(basis.across), -step.dot(basis.away)) / self.baked.uvs.size_m
    }
}
