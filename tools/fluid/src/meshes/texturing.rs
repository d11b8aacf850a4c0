//! Carries the sheet's texture on over a splash.

use bakehouse_geometry::rays::Ray;
use glam::{Vec2, Vec3};

use super::junction::SheetFrame;
use crate::playback::BakedSheet;
use crate::projection::Projection;
use crate::smoothing::smoothstep;
use crate::surface::Surface;

/// Within this many cells of the sheet, a splash passes from the UVs of the closest point to those of the point below.
const BLEND_CELLS: f32 = 2.0;

/// What each vertex of a frame's mesh needs to be textured.
#[derive(Clone, Debug, Default)]
pub struct Texturing {
    pub uvs: Vec<Vec2>,
    /// The grid's nearest vertex, whose foam it shows. Empty without a sheet.
    pub grid_vertices: Vec<u32>,
}

impl Texturing {
    /// At the join a vertex takes the UV of the sheet beside it. Further out it takes that of the sheet on its ray, which
    /// does not jump from one part of the sheet to another as the closest point does.
    pub fn from_sheet(splash: &Surface, sheet: Option<&SheetFrame>, baked: &BakedSheet, projection: &Projection) -> Self {
        let uvs = &baked.uvs.uvs;
        let texture = |&position: &Vec3| {
            let SheetFrame { traced, backward, .. } = sheet?;
            let (closest, distance) = traced.closest(position, f32::INFINITY)?;
            let below = traced.tracer.nearest(&Ray::new(position, -backward));
            let below = below.map_or(closest, |hit| traced.surface.point(hit.triangle, hit.barycentrics));
            let uv = closest.blend(uvs).lerp(below.blend(uvs), smoothstep(0.0, projection.cell_side * BLEND_CELLS, distance));
            Some((uv, closest.nearest_vertex()))
        };
        // Before the sheet shows, the splash is textured as if it lay round the sheet's centre.
        let alone = |position: &Vec3| {
            let offset = position - baked.bounds.centre();
            let basis = projection.basis();
            let place = Vec2::new(offset.dot(basis.across), -offset.dot(basis.away));
            ((place / baked.uvs.size_m + 0.5).clamp(Vec2::ZERO, Vec2::ONE), 0)
        };
        let (uvs, grid_vertices) = splash.mesh.positions.iter().map(|position| texture(position).unwrap_or_else(|| alone(position))).unzip();
        Self { uvs, grid_vertices }
    }
}
