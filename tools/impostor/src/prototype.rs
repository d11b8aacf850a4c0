//! The work on one original building that needs no atlas: its geometry, a low-resolution probe of each chart, and
//! renders of the source to compare the impostor with.

use anyhow::{Result, ensure};
use bakehouse_geometry::Mesh;
use glam::{DAffine3, Vec2};
use rayon::prelude::*;

use crate::charted_mesh::ChartedMesh;
use crate::charts::{Chart, ChartTransform, build_charts};
use crate::octahedral::OctahedralGrid;
use crate::project::{ChartImage, Projector};
use crate::proxy::{Proxy, build_proxy};
use crate::render::{Render, render_preview_views, render_reference_views};
use crate::settings::Settings;
use crate::source::Source;
use crate::texels::Texel;

/// The visibility of a wall that nothing hides. Charts with less get fewer texels.
const WALL_VISIBILITY: f32 = 0.2;
/// The fractions of the full density that a partly hidden chart is rounded up to. With few steps, equal walls get equal
/// sizes though the views fall differently on them.
const DENSITY_STEPS: [f32; 3] = [0.3, 0.5, 0.75];
/// A probe's density as a fraction of its chart's. A probe texel averages several rays, so small details still show.
const PROBE_DENSITY: f32 = 0.5;
/// A probe's shortest side, so that it can show a change along either axis.
const MIN_PROBE_TEXELS: f32 = 2.0;

/// An impostor before it has texels. A building and its copies share one.
pub struct Prototype {
    pub geometry: ChartedMesh,
    /// One for each chart.
    pub chart_requests: Vec<ChartRequest>,
    /// The minimum texels along the diagonal, from the settings.
    pub min_density: f32,
    /// The proxy's silhouette error in diagonals, or zero for an octahedral impostor.
    pub silhouette_error: f32,
    /// From the source's normalised space.
    pub to_world: DAffine3,
    /// The metres in one unit of that space.
    pub diagonal_m: f64,
    pub source_triangles: usize,
    pub is_unlit: bool,
    /// Renders of the source that the impostor's quality is measured against.
    pub reference_renders: Vec<Render>,
    /// Renders of the source for the preview. Empty if the building is not in one.
    pub preview_renders: Vec<Render>,
}

/// What the atlas needs to know about a chart.
pub struct ChartRequest {
    /// Its width and height in texels, at the minimum density.
    pub size: Vec2,
    pub content: ChartContent,
}

pub enum ChartContent {
    /// The same texel all over.
    Flat(Texel),
    /// A low-resolution bake, by which duplicates are found.
    Probed(ChartImage),
    /// Not probed, and never shared.
    Unique,
}

impl Prototype {
    pub fn build(source: &Source, settings: &Settings, is_previewed: bool) -> Result<Self> {
        let min_density = settings.min_density(source.diagonal_m());
        let (geometry, chart_requests, silhouette_error) = match settings.octahedral_grid() {
            Some(grid) => chart_cards(source, grid, min_density),
            None => chart_proxy(source, build_proxy(source, settings), min_density)?,
        };
        Ok(Self {
            geometry,
            chart_requests,
            min_density,
            silhouette_error,
            to_world: source.to_world,
            diagonal_m: source.diagonal_m(),
            source_triangles: source.scene.mesh.triangles.len(),
            is_unlit: source.is_unlit,
            reference_renders: render_reference_views(source),
            preview_renders: if is_previewed { render_preview_views(source) } else { Vec::new() },
        })
    }
}

/// The cards of an octahedral impostor, their requests, and a silhouette error of zero.
fn chart_cards(source: &Source, grid: OctahedralGrid, density: f32) -> (ChartedMesh, Vec<ChartRequest>, f32) {
    let (mesh, charts) = grid.build_cards(&source.scene.mesh.positions, source.bounds.centre());
    let request = |chart: &Chart| ChartRequest { size: chart.size * density, content: ChartContent::Unique };
    let requests = charts.iter().map(request).collect();
    (ChartedMesh::new(source, mesh, charts, Some(grid)), requests, 0.0)
}

/// A proxy with its charts, their requests, and its silhouette error.
fn chart_proxy(source: &Source, proxy: Proxy, density: f32) -> Result<(ChartedMesh, Vec<ChartRequest>, f32)> {
    let Proxy { mesh, visibility, silhouette_error } = proxy;
    ensure!(!mesh.triangles.is_empty(), "nothing of it is large enough to see; leave out stray pieces far from it");
    let charts = build_charts(&mesh);
    let geometry = ChartedMesh::new(source, mesh, charts, None);

    let projector = Projector::new(source, &geometry);
    let request = |chart: &Chart| {
        let chart_density = density * density_factor(&geometry.mesh, chart, &visibility);
        probe_chart(&projector, chart, chart_density)
    };
    let requests = geometry.charts.par_iter().map(request).collect();
    Ok((geometry, requests, silhouette_error))
}

/// The fraction of the full density that a chart gets, from the mean visibility of its triangles.
fn density_factor(mesh: &Mesh, chart: &Chart, visibility: &[f32]) -> f32 {
    let area = |triangle: usize| mesh.area_normal(triangle).length();
    let visible_area: f32 = chart.triangles.iter().map(|&triangle| visibility[triangle] * area(triangle)).sum();
    let total_area: f32 = chart.triangles.iter().map(|&triangle| area(triangle)).sum();
    let factor = (visible_area / total_area / WALL_VISIBILITY).sqrt();
    DENSITY_STEPS.into_iter().find(|&step| factor <= step).unwrap_or(1.0)
}

fn probe_chart(projector: &Projector, chart: &Chart, density: f32) -> ChartRequest {
    let size = chart.size * density;
    let probe_size = (size * PROBE_DENSITY).round().max(Vec2::splat(MIN_PROBE_TEXELS));
    let transform = ChartTransform { offset: Vec2::ZERO, size: probe_size, quarter_turns: 0 };
    let probe = projector.project_chart(chart, transform, probe_size.x as usize, probe_size.y as usize);

    let texels = &probe.grid.texels;
    let middle = texels[texels.len() / 2];
    let is_flat = texels.iter().all(|texel| texel.matches(&middle));
    ChartRequest { size, content: if is_flat { ChartContent::Flat(middle) } else { ChartContent::Probed(probe) } }
}
