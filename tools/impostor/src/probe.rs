//! Bakes each chart at a low resolution before the atlas is packed, to learn what it needs.

use glam::Vec2;
use rayon::prelude::*;

use crate::charted_mesh::ChartedMesh;
use crate::charts::{Chart, ChartKind, ChartTransform};
use crate::project::{ChartImage, Projector};
use crate::source::Source;
use crate::texels::Texel;

/// The visibility of a wall that nothing hides. Charts with less get fewer texels.
const WALL_VISIBILITY: f32 = 0.2;
/// The fractions of the full density that a partly hidden chart is rounded up to. With few steps, equal walls get equal
/// sizes though the views fall differently on them.
const DENSITY_STEPS: [f32; 3] = [0.3, 0.5, 0.75];
/// A lattice gets this multiple of the density, since its bars are thinner than a pixel.
const LATTICE_DENSITY: f32 = 2.0;
/// A probe's shortest side, so that it can show a change along either axis.
const MIN_PROBE_TEXELS: f32 = 2.0;

/// What the atlas needs to know about a chart.
pub struct ChartRequest {
    /// Its width and height in texels, with one texel along the building's diagonal.
    pub size: Vec2,
    pub content: ChartContent,
}

pub enum ChartContent {
    /// The same texel all over.
    Flat(Texel),
    /// A low-resolution bake, by which duplicates are found.
    Probed(ChartImage),
    /// Never shared.
    Unique,
}

pub struct Probe {
    /// As [`ChartRequest::size`].
    size: Vec2,
    pub transform: ChartTransform,
    pub image: ChartImage,
}

/// Probes every chart. `visibility` has a value for each of the shell's triangles. Cards, whose outline is all in their
/// texels, get `card_density`.
pub fn probe_charts(
    source: &Source,
    geometry: &ChartedMesh,
    visibility: &[f32],
    density: f32,
    card_density: f32,
) -> Vec<Probe> {
    let projector = Projector::new(source, geometry);
    let probe = |chart: &Chart| {
        let size = chart.size * density_factor(source, geometry, chart, visibility);
        let density = if chart.kind.is_card() { card_density } else { density };
        let probe_size = (size * density).round().max(Vec2::splat(MIN_PROBE_TEXELS));
        let transform = ChartTransform { offset: Vec2::ZERO, size: probe_size, quarter_turns: 0 };
        let image = projector.project_chart(chart, transform, probe_size.x as usize, probe_size.y as usize);
        Probe { size, transform, image }
    };
    geometry.charts.par_iter().map(probe).collect()
}

/// The multiple of the building's density that a chart gets, from its kind, its visibility and its importance.
fn density_factor(source: &Source, geometry: &ChartedMesh, chart: &Chart, visibility: &[f32]) -> f32 {
    let mesh = &geometry.mesh;
    let area = |triangle: usize| mesh.area_normal(triangle).length();
    let mean = |value: &dyn Fn(usize) -> f32| {
        let weighted: f32 = chart.triangles.iter().map(|&triangle| value(triangle) * area(triangle)).sum();
        weighted / chart.triangles.iter().map(|&triangle| area(triangle)).sum::<f32>()
    };
    let factor = match chart.kind {
        ChartKind::Frame => return 1.0,
        ChartKind::Shell => {
            let factor = (mean(&|triangle| visibility[triangle]) / WALL_VISIBILITY).sqrt();
            DENSITY_STEPS.into_iter().find(|&step| factor <= step).unwrap_or(1.0)
        }
        ChartKind::Lattice { .. } => LATTICE_DENSITY,
        ChartKind::Prism | ChartKind::Billboard { .. } => 1.0,
    };
    factor * mean(&|triangle| source.importance_near(mesh.centroid(triangle))).sqrt()
}

impl Probe {
    pub fn into_request(self, kind: ChartKind) -> ChartRequest {
        let texels = &self.image.grid.texels;
        let middle = texels[texels.len() / 2];
        let content = match kind {
            _ if kind.is_card() => ChartContent::Unique,
            _ if texels.iter().all(|texel| texel.matches(&middle)) => ChartContent::Flat(middle),
            _ => ChartContent::Probed(self.image),
        };
        ChartRequest { size: self.size, content }
    }
}
