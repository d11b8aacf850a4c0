//! The figures of a bake.

use anyhow::Result;
use bakehouse_command::Baked;
use bakehouse_files::text;
use serde::Serialize;

use crate::draft::Content;
use crate::page::Page;
use crate::{District, Impostors, Settings, preview};

/// Below this, an impostor's outline is plainly not its building's.
const POOR_IOU: f64 = 0.85;

/// The figures of a bake.
#[derive(Debug, Serialize)]
pub struct Report {
    /// In the order of the nodes.
    pub buildings: Vec<BuildingFigures>,
    /// The mean of the buildings'.
    pub silhouette_iou: f64,
    /// The mean of the buildings'.
    pub color_psnr_db: f64,
    /// The pages.
    pub atlas: AtlasFigures,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct BuildingFigures {
    pub name: String,
    pub copy_of: Option<String>,
    pub source_triangles: usize,
    pub triangles: usize,
    pub page: usize,
    pub charts: usize,
    /// Those that it added to its page, with their gutters.
    pub texels: usize,
    /// The side of one on a wall in full view.
    pub texel_m: f64,
    pub silhouette_iou: f64,
    pub color_psnr_db: f64,
    pub outline_error_m: f64,
    pub switch_distance_m: f64,
    #[serde(skip)]
    density_reached: f32,
}

#[derive(Debug, Default, Serialize)]
pub struct AtlasFigures {
    /// Width and height.
    pub pages: Vec<[u32; 2]>,
    pub texels: usize,
    /// The share that charts and their gutters take.
    pub fill: f64,
    /// The share that triangles cover.
    pub covered: f64,
    pub bytes: usize,
    pub flat_charts: usize,
    pub shared_charts: usize,
    pub texels_saved: usize,
    pub bytes_saved: usize,
}

impl Baked for Impostors<'_> {
    fn report(&self) -> impl Serialize {
        &self.report
    }

    fn warnings(&self) -> Vec<String> {
        self.report.warnings(self.district.settings)
    }

    fn preview(&self) -> Result<Vec<u8>> {
        preview::draw(&self.district, &self.pages)
    }

    fn summary(&self) -> String {
        let report = &self.report;
        format!(
            "{} of at most {} triangles on {}, {:.0}% full; silhouette {:.3}, colour {:.1} dB",
            text::counted(report.buildings.len(), "impostor", "impostors"),
            report.buildings.iter().map(|building| building.triangles).max().unwrap_or(0),
            text::counted(report.atlas.pages.len(), "page", "pages"),
            report.atlas.fill * 100.0,
            report.silhouette_iou,
            report.color_psnr_db,
        )
    }
}

impl Report {
    pub(crate) fn new(district: &District, pages: &[Page]) -> Self {
        let (mut originals, mut atlas) =
            (vec![BuildingFigures::default(); district.drafts.len()], AtlasFigures::default());
        for (index, page) in pages.iter().enumerate() {
            for (&number, result) in page.plan.drafts.iter().zip(&page.results) {
                let draft = &district.drafts[number];
                originals[number] = BuildingFigures {
                    source_triangles: draft.source_triangles,
                    triangles: if draft.shape.octahedral.is_some() { 2 } else { draft.shape.mesh.triangles.len() },
                    page: index,
                    charts: draft.shape.charts.len(),
                    texel_m: draft.diagonal_m() / f64::from(draft.density * page.plan.scale),
                    silhouette_iou: result.silhouette_iou,
                    color_psnr_db: result.color_psnr_db,
                    outline_error_m: f64::from(draft.error) * draft.diagonal_m(),
                    density_reached: page.plan.scale,
                    ..BuildingFigures::default()
                };
            }
            atlas.add(district, page, &mut originals);
        }

        let (census, settings) = (&district.census, district.settings);
        let mut buildings = Vec::new();
        for (index, entry) in census.entries.iter().enumerate() {
            let (mut figures, original) = (originals[entry.draft].clone(), census.originals[entry.draft]);
            figures.name.clone_from(&entry.name);
            if original != index {
                figures.copy_of = Some(census.entries[original].name.clone());
                atlas.texels_saved += std::mem::take(&mut figures.texels);
                figures.texel_m *= entry.from_original.scale;
                figures.outline_error_m *= entry.from_original.scale;
            }
            figures.switch_distance_m =
                figures.outline_error_m.max(figures.texel_m) / settings.pixel_error * settings.focal_pixels();
            buildings.push(figures);
        }
        (atlas.fill, atlas.covered) = (atlas.fill / atlas.texels as f64, atlas.covered / atlas.texels as f64);
        atlas.bytes_saved = (atlas.texels_saved as f64 * atlas.bytes as f64 / atlas.texels as f64) as usize;
        let mean =
            |figure: fn(&BuildingFigures) -> f64| buildings.iter().map(figure).sum::<f64>() / buildings.len() as f64;
        Self {
            silhouette_iou: mean(|it| it.silhouette_iou),
            color_psnr_db: mean(|it| it.color_psnr_db),
            buildings,
            atlas,
        }
    }

    pub(crate) fn warnings(&self, settings: &Settings) -> Vec<String> {
        let mut warnings = Vec::new();
        for it in self.buildings.iter().filter(|it| it.copy_of.is_none()) {
            let name = &it.name;
            if it.silhouette_iou < POOR_IOU {
                let way_out = if settings.octahedral().is_some() {
                    "raise --frames"
                } else {
                    "raise --triangles, or try --octahedral"
                };
                warnings
                    .push(format!("`{name}` matches only {:.0}% of its outline; {way_out}", it.silhouette_iou * 100.0));
            }
            if it.density_reached < 1.0 && settings.max_bytes.is_none() {
                warnings.push(format!(
                    "`{name}` has only {:.0}% of the density asked for on a page of its own; raise --atlas",
                    it.density_reached * 100.0
                ));
            }
            if let Some(distance) = settings.distance_m.filter(|&distance| it.switch_distance_m > distance) {
                let way_out = if it.outline_error_m > it.texel_m { "raise --triangles" } else { "raise --pixels" };
                warnings.push(format!(
                    "`{name}` keeps within --pixel-error only from {:.0} m, not {distance} m; {way_out}",
                    it.switch_distance_m
                ));
            }
        }
        warnings
    }
}

impl AtlasFigures {
    /// Leaves `fill` and `covered` as numbers of texels.
    fn add(&mut self, district: &District, page: &Page, originals: &mut [BuildingFigures]) {
        self.pages.push(page.plan.size.to_array());
        self.texels += page.plan.size.element_product() as usize;
        self.bytes += page.maps.files.iter().map(|(_, file)| file.len()).sum::<usize>();
        for slot in &page.plan.slots {
            // Of the chart's box, the share that its triangles cover.
            let share = |&(draft, chart): &(usize, usize)| {
                let (mesh, chart) = (&district.drafts[draft].shape.mesh, &district.drafts[draft].shape.charts[chart]);
                let area: f32 =
                    chart.triangles.iter().map(|&it| mesh.area_normal(it).dot(chart.frame.z_axis) * 0.5).sum();
                area / chart.size.element_product()
            };
            let need = |&(draft, chart): &(usize, usize)| &district.drafts[draft].needs[chart];
            let texels = slot.footprint.texels();
            originals[slot.charts[0].0].texels += texels;
            self.fill += texels as f64;
            self.covered += f64::from(share(&slot.charts[0]) * slot.placement.size.element_product());
            if matches!(need(&slot.charts[0]).content, Content::Flat(_)) {
                let unshrunk = |id| (share(id) * (need(id).texels * page.plan.scale).element_product()) as usize;
                self.flat_charts += slot.charts.len();
                self.texels_saved += slot.charts.iter().map(|id| unshrunk(id).max(texels)).sum::<usize>() - texels;
            } else {
                self.shared_charts += slot.charts.len() - 1;
                self.texels_saved += (slot.charts.len() - 1) * texels;
            }
        }
    }
}
