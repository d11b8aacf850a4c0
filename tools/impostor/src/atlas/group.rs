//! Groups of equal charts, and the cells that a group takes at some density.

use std::collections::BTreeMap;

use glam::Vec2;

use super::footprint::Footprint;
use super::layout::ChartId;
use crate::charts::ChartTransform;
use crate::probe::ChartContent;
use crate::prototype::Prototype;
use crate::settings::Settings;

/// Keeps a gutter's far edge just short of a cell's, in texels, so that rounding takes no further cell.
pub const CELL_EDGE_MARGIN: f32 = 0.01;
/// A chart is enlarged to fill the cells that it takes anyway, by at most this factor, so that densities stay even.
const MAX_CHART_GROWTH: f32 = 1.25;
/// The side of a flat chart, in texels. Any size that fits the smallest footprint would do.
const FLAT_CHART_TEXELS: f32 = 0.5;

/// Charts on one page that look the same, and share their texels.
#[derive(Default)]
pub struct ChartGroup {
    pub charts: Vec<ChartId>,
    /// The width and height in texels at the minimum density, or `None` if the charts are flat.
    pub size: Option<Vec2>,
    /// The same at the highest density that any of the charts needs.
    max_size: Vec2,
    /// The UVs of the triangles of all the charts.
    triangles: Vec<[Vec2; 3]>,
}

/// A group at one density and rotation, before it has a place on a page.
pub struct SizedChart {
    pub transform: ChartTransform,
    pub footprint: Footprint,
}

/// Groups the charts of the `chosen` prototypes by their canonical chart.
pub fn group_charts(prototypes: &[Prototype], canonical_charts: &[Vec<ChartId>], chosen: &[usize]) -> Vec<ChartGroup> {
    let mut groups: BTreeMap<ChartId, ChartGroup> = BTreeMap::new();
    for &prototype in chosen {
        for (id, &canonical) in ChartId::all_of(prototypes, prototype).zip(&canonical_charts[prototype]) {
            let group = groups.entry(canonical).or_default();
            group.charts.push(id);
            let lod = id.lod(prototypes);
            let chart = id.chart(prototypes);
            let request = id.request(prototypes);
            if !matches!(request.content, ChartContent::Flat(_)) {
                group.size = Some(group.size.unwrap_or_default().max(request.size * lod.min_density));
                group.max_size = group.max_size.max(request.size * lod.max_density);
                let uvs_of = |&triangle: &usize| lod.geometry.mesh.corners(triangle).map(|corner| chart.uv(corner));
                group.triangles.extend(chart.triangles.iter().map(uvs_of));
            }
        }
    }
    groups.into_values().collect()
}

/// The texels that the groups' upright footprints take at a density.
pub fn count_texels(groups: &[ChartGroup], density_scale: f32, settings: &Settings) -> usize {
    groups.iter().map(|group| group.rasterize(density_scale, 0, settings).footprint.texel_count()).sum()
}

impl ChartGroup {
    pub fn rasterize(&self, density_scale: f32, quarter_turns: u8, settings: &Settings) -> SizedChart {
        let cell_size = settings.cell_size();
        let gutter = settings.gutter();
        let offset = Vec2::splat(gutter);
        let Some(size) = self.size else {
            // A flat chart is never rotated, since its one normal was baked in the upright tangent frame.
            let transform = ChartTransform { offset, size: Vec2::splat(FLAT_CHART_TEXELS), quarter_turns: 0 };
            let diagonal = [Vec2::ZERO, Vec2::ONE, Vec2::ONE].map(|uv| transform.uv_to_texel(uv));
            return SizedChart { transform, footprint: Footprint::rasterize([diagonal], cell_size, gutter) };
        };

        let scaled = (size * density_scale).min(self.max_size).max(Vec2::ONE);
        let cells = ((scaled + 2.0 * gutter) / cell_size as f32).ceil();
        let available = cells * cell_size as f32 - 2.0 * gutter - CELL_EDGE_MARGIN;
        let transform = ChartTransform { offset, size: available.min(scaled * MAX_CHART_GROWTH), quarter_turns };
        let triangles = self.triangles.iter().map(|uvs| uvs.map(|uv| transform.uv_to_texel(uv)));
        SizedChart { transform, footprint: Footprint::rasterize(triangles, cell_size, gutter) }
    }
}
