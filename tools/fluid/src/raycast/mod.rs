//! Stage "drape": casts each frame's rays, which puts the grid's vertices on the water.

mod band;
mod fit;

use anyhow::Result;
use bakehouse_command::Stages;
use glam::Vec3;

use self::band::BandCaster;
use crate::layout::{Band, Layout};
use crate::projection::{Projection, RayBasis, RayCaster};
use crate::source::{Body, Source};

/// The grid on the water in every frame, with all else that is indexed by frame.
pub struct CastSurface<'a> {
    pub source: Source<'a>,
    pub projection: Projection,
    pub layouts: Vec<Layout>,
    /// The grid's vertices in each frame; `None` for a frame without water.
    pub positions: Vec<Option<Vec<Vec3>>>,
}

/// A vertex of the grid.
#[derive(Clone, Copy, Debug)]
struct CastVertex {
    /// In ray space.
    position: Vec3,
    /// Whether it lies on the water.
    is_wet: bool,
}

/// Reads every frame again, and casts its rays.
pub fn cast_frames<'a>(
    source: Source<'a>,
    projection: Projection,
    layouts: Vec<Layout>,
    stages: &Stages,
) -> Result<CastSurface<'a>> {
    let positions = stages.each("drape", layouts.len(), |frame| {
        Ok(cast_frame(&layouts[frame].bands, &source.read_bodies(frame)?, &projection.basis(frame), &source))
    })?;
    Ok(CastSurface { source, projection, layouts, positions })
}

/// The grid's vertices in one frame; `None` for a frame without water.
pub fn cast_frame(bands: &[Band], bodies: &[Body], basis: &RayBasis, source: &Source) -> Option<Vec<Vec3>> {
    let mut positions = Vec::new();
    for (index, band) in bands.iter().enumerate() {
        let band_positions = cast_band(band, bodies.get(band.body)?, basis, source);
        let rows = band.lattice.rows();
        let cap = |edge_column: &[Vec3]| vec![edge_column[0].midpoint(edge_column[rows - 1]); rows];
        if index > 0 {
            positions.extend(cap(&band_positions[..rows]));
        }
        positions.extend_from_slice(&band_positions);
        if index + 1 < bands.len() {
            positions.extend(cap(&band_positions[band_positions.len() - rows..]));
        }
    }
    (!positions.is_empty()).then_some(positions)
}

/// One band's vertices. If every ray misses, they are collapsed to the middle of the body.
fn cast_band(Band { lattice, .. }: &Band, body: &Body, basis: &RayBasis, source: &Source) -> Vec<Vec3> {
    let caster = RayCaster::new(&body.mesh, basis);
    let collapsed = CastVertex { position: basis.project(body.bounds.centre()), is_wet: false };
    let cast = BandCaster { caster: &caster, basis, source }.cast_lattice(lattice);
    let mut vertices = cast.unwrap_or_else(|| vec![collapsed; lattice.along.len()]);
    fit::fit_heights(&mut vertices, lattice.rows(), &caster);
    vertices.iter().map(|vertex| basis.unproject(vertex.position)).collect()
}
