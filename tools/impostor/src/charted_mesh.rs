//! The geometry that an impostor's texels are projected onto.

use bakehouse_geometry::{Bounds, Mesh};

use crate::charts::Chart;
use crate::octahedral::OctahedralGrid;
use crate::source::Source;

/// A proxy, or a card for each octahedral frame, with its charts, in the source's normalised space.
pub struct ChartedMesh {
    pub mesh: Mesh,
    pub charts: Vec<Chart>,
    /// Set if the charts are the frames of an octahedral impostor.
    pub octahedral: Option<OctahedralGrid>,
    pub source_bounds: Bounds,
    /// The radius of the source's bounding sphere about the centre of `source_bounds`.
    pub source_radius: f32,
}

impl ChartedMesh {
    pub fn new(source: &Source, mesh: Mesh, charts: Vec<Chart>, octahedral: Option<OctahedralGrid>) -> Self {
        let centre = source.bounds.centre();
        let distances = source.scene.mesh.positions.iter().map(|position| position.distance(centre));
        Self { mesh, charts, octahedral, source_bounds: source.bounds, source_radius: distances.fold(0.0, f32::max) }
    }
}
