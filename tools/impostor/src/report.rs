//! The report of a bake, and the warnings and summary that follow from it.

use std::collections::BTreeSet;

use bakehouse_files::text;
use serde::Serialize;

use crate::atlas::{Allocation, ChartId};
use crate::district::District;
use crate::lod::{Lod, lod_name};
use crate::measure::BakedLod;
use crate::page::Page;
use crate::probe::ChartContent;
use crate::prototype::Prototype;
use crate::screen::density_for;
use crate::settings::Settings;
use crate::source::MIN_GLASS_OPACITY;

/// Below this intersection over union, an impostor's silhouette is visibly wrong, and gets a warning.
const MIN_SILHOUETTE_IOU: f64 = 0.85;
/// The tallest towers are under half of this.
const MAX_LIKELY_SIZE_M: f64 = 2000.0;
/// The same for foliage, whose leaves may each be a little out of place without that showing.
const MIN_FOLIAGE_IOU: f64 = 0.7;
/// A switch distance may exceed `--distance` by this factor through rounding alone.
const MAX_DISTANCE_ROUNDING: f64 = 1.0001;

#[derive(Debug, Serialize)]
pub struct Report {
    /// In the order of the nodes.
    buildings: Vec<BuildingReport>,
    /// The mean over the buildings.
    silhouette_iou: f64,
    /// The mean over the buildings.
    color_psnr_db: f64,
    atlas: AtlasReport,
}

#[derive(Clone, Debug, Default, Serialize)]
struct BuildingReport {
    name: String,
    copy_of: Option<String>,
    source_triangles: usize,
    page: usize,
    /// The texels that all its levels added to its page, with their gutters.
    texels: usize,
    #[serde(flatten)]
    finest: LodReport,
    /// From the finest.
    lods: Vec<LodReport>,
    /// The multiple of its minimum density that its page has room for.
    #[serde(skip)]
    density_scale: f32,
}

#[derive(Clone, Debug, Default, Serialize)]
struct LodReport {
    node: String,
    triangles: usize,
    /// The prisms and the cards of lattices.
    thin_parts: usize,
    billboards: usize,
    charts: usize,
    /// The side of a texel on a wall in full view.
    texel_m: f64,
    silhouette_iou: f64,
    color_psnr_db: f64,
    outline_error_m: f64,
    switch_distance_m: f64,
    /// Whether the outline sets that distance, and not the texels.
    #[serde(skip)]
    is_limited_by_outline: bool,
}

#[derive(Debug, Default, Serialize)]
struct AtlasReport {
    /// The width and height of each page.
    pages: Vec<[u32; 2]>,
    texels: usize,
    /// The fraction of the texels that charts and their gutters take.
    fill: f64,
    /// The fraction of the texels that triangles cover.
    covered: f64,
    bytes: usize,
    flat_charts: usize,
    shared_charts: usize,
    /// The texels that flat charts, shared charts and copies would otherwise have taken.
    texels_saved: usize,
    bytes_saved: usize,
}

impl Report {
    pub fn new(district: &District, pages: &[Page]) -> Self {
        let prototypes = report_prototypes(district, pages);
        let buildings: Vec<BuildingReport> = (0..district.table.entries.len())
            .map(|building| report_building(district, &prototypes, building))
            .collect();

        let drawn_texels: usize = district.table.entries.iter().map(|entry| prototypes[entry.prototype].texels).sum();
        let stored_texels: usize = prototypes.iter().map(|prototype| prototype.texels).sum();
        let atlas = report_atlas(district, pages, drawn_texels - stored_texels);

        let mean =
            |field: fn(&BuildingReport) -> f64| buildings.iter().map(field).sum::<f64>() / buildings.len() as f64;
        let silhouette_iou = mean(|building| building.finest.silhouette_iou);
        let color_psnr_db = mean(|building| building.finest.color_psnr_db);
        Self { buildings, silhouette_iou, color_psnr_db, atlas }
    }

    pub fn summary(&self) -> String {
        let max_triangles = self.buildings.iter().map(|building| building.finest.triangles).max().unwrap_or(0);
        format!(
            "{} of at most {} on {}, {:.0}% full; silhouette {:.3}, colour {:.1} dB",
            text::counted(self.buildings.len(), "impostor", "impostors"),
            text::counted(max_triangles, "triangle", "triangles"),
            text::counted(self.atlas.pages.len(), "page", "pages"),
            self.atlas.fill * 100.0,
            self.silhouette_iou,
            self.color_psnr_db,
        )
    }

    pub fn warnings(&self, district: &District) -> Vec<String> {
        let District { settings, table, prototypes, .. } = district;
        let of_prototype = |(&building, prototype): (&usize, &Prototype)| {
            self.buildings[building].warnings(settings, prototype.has_given_proxy)
        };
        let mut warnings: Vec<String> = table.largest_copies.iter().zip(prototypes).flat_map(of_prototype).collect();
        let mut sizes_m = table.largest_copies.iter().zip(&table.diagonals_m);
        if let Some((&building, size_m)) = sizes_m.find(|(_, size_m)| **size_m > MAX_LIKELY_SIZE_M) {
            let name = &self.buildings[building].name;
            warnings.push(format!("`{name}` is {size_m:.0} m across, so its impostor may never show; check its units"));
        }
        for name in prototypes.iter().flat_map(|prototype| &prototype.clear_materials).collect::<BTreeSet<_>>() {
            warnings.push(format!("material `{name}` is left out, since its opacity is under {MIN_GLASS_OPACITY}"));
        }
        if table.emissive_strength < table.max_emission {
            warnings.push(format!(
                "an emission of {} is dimmed to {}, so that the fainter ones keep their colour",
                table.max_emission, table.emissive_strength
            ));
        }
        warnings
    }
}

impl BuildingReport {
    fn warnings(&self, settings: &Settings, has_given_proxy: bool) -> Vec<String> {
        let name = &self.name;
        let mut warnings = Vec::new();
        let silhouette_iou = self.finest.silhouette_iou;
        let min_iou = if self.finest.billboards > 0 { MIN_FOLIAGE_IOU } else { MIN_SILHOUETTE_IOU };
        if silhouette_iou < min_iou {
            let remedy = match settings.octahedral_grid() {
                Some(_) => "raise --frames",
                None if has_given_proxy => "check that its proxy is in its place, and faces out",
                None => "raise --triangles, or try --octahedral",
            };
            warnings.push(format!("`{name}` matches only {:.0}% of its outline; {remedy}", silhouette_iou * 100.0));
        }
        if self.density_scale < 1.0 && settings.max_bytes.is_none() {
            warnings.push(format!(
                "`{name}` has only {:.0}% of the density asked for on a page of its own; raise --atlas",
                self.density_scale * 100.0
            ));
        }
        for (lod, goal) in self.lods.iter().zip(settings.lod_goals(false)) {
            if let Some(distance_m) =
                goal.distance_m.filter(|&distance_m| lod.switch_distance_m > distance_m * MAX_DISTANCE_ROUNDING)
            {
                let remedy = match settings.max_bytes {
                    _ if lod.is_limited_by_outline => "raise --triangles",
                    Some(_) => "raise --max-bytes",
                    None => "raise --pixels or --atlas",
                };
                warnings.push(format!(
                    "`{}` keeps within --pixel-error only from {:.0} m, not {distance_m} m; {remedy}",
                    lod.node, lod.switch_distance_m
                ));
            }
        }
        warnings
    }
}

/// For each prototype, the figures that its buildings start from.
fn report_prototypes(district: &District, pages: &[Page]) -> Vec<BuildingReport> {
    let mut reports = vec![BuildingReport::default(); district.prototypes.len()];
    for (page_index, page) in pages.iter().enumerate() {
        for impostor in &page.impostors {
            let prototype = &district.prototypes[impostor.prototype];
            let lods = prototype.lods.iter().zip(&impostor.lods);
            reports[impostor.prototype] = BuildingReport {
                source_triangles: prototype.source_triangles,
                page: page_index,
                lods: lods.map(|(lod, baked)| report_lod(lod, baked, prototype.diagonal_m)).collect(),
                density_scale: page.layout.density_scale,
                ..BuildingReport::default()
            };
        }
        for allocation in &page.layout.allocations {
            reports[allocation.charts[0].prototype].texels += allocation.footprint.texel_count();
        }
    }
    reports
}

fn report_lod(Lod { geometry, .. }: &Lod, baked: &BakedLod, diagonal_m: f64) -> LodReport {
    LodReport {
        node: String::new(),
        triangles: geometry.triangle_count(),
        thin_parts: geometry.partition.thin_volumes.len(),
        billboards: geometry.billboard_count(),
        charts: geometry.charts.len(),
        texel_m: diagonal_m / f64::from(baked.density),
        silhouette_iou: baked.fidelity.silhouette_iou,
        color_psnr_db: baked.fidelity.colour_psnr_db,
        outline_error_m: f64::from(baked.outline_error) * diagonal_m,
        switch_distance_m: baked.switch_distance * diagonal_m,
        is_limited_by_outline: density_for(baked.outline_error) < baked.density,
    }
}

fn report_building(district: &District, prototypes: &[BuildingReport], building: usize) -> BuildingReport {
    let table = &district.table;
    let entry = &table.entries[building];
    let mut report = BuildingReport { name: entry.name.clone(), ..prototypes[entry.prototype].clone() };

    let original = table.originals[entry.prototype];
    if original != building {
        report.copy_of = Some(table.entries[original].name.clone());
        report.texels = 0;
    }
    let lod_count = report.lods.len();
    for (index, lod) in report.lods.iter_mut().enumerate() {
        lod.node = lod_name(&entry.name, index, lod_count);
        for length_m in [&mut lod.texel_m, &mut lod.outline_error_m, &mut lod.switch_distance_m] {
            *length_m *= entry.from_original.scale;
        }
    }
    report.finest = report.lods[0].clone();
    report
}

fn report_atlas(district: &District, pages: &[Page], texels_saved_by_copies: usize) -> AtlasReport {
    let mut report = AtlasReport { texels_saved: texels_saved_by_copies, ..AtlasReport::default() };
    let mut allocated_texels = 0;
    let mut covered_texels = 0.0;
    for page in pages {
        report.pages.push(page.layout.size.to_array());
        report.texels += page.layout.size.element_product() as usize;
        report.bytes += page.maps.total_bytes();
        for allocation in &page.layout.allocations {
            let box_texels = allocation.transform.size.element_product();
            allocated_texels += allocation.footprint.texel_count();
            covered_texels += f64::from(box_coverage(district, allocation.charts[0]) * box_texels);
            report.add_savings(district, allocation, page.layout.density_scale);
        }
    }
    report.fill = allocated_texels as f64 / report.texels as f64;
    report.covered = covered_texels / report.texels as f64;
    report.bytes_saved = (report.texels_saved as f64 * report.bytes as f64 / report.texels as f64) as usize;
    report
}

impl AtlasReport {
    /// Counts an allocation's flat or shared charts, and the texels that they would take at full size on their own.
    fn add_savings(&mut self, district: &District, allocation: &Allocation, density_scale: f32) {
        let request = |id: ChartId| id.request(&district.prototypes);
        let texels = allocation.footprint.texel_count();
        if matches!(request(allocation.charts[0]).content, ChartContent::Flat(_)) {
            let full_size_texels = |&id: &ChartId| {
                let box_texels =
                    (request(id).size * id.lod(&district.prototypes).density_at(density_scale)).element_product();
                ((box_coverage(district, id) * box_texels) as usize).max(texels)
            };
            self.flat_charts += allocation.charts.len();
            self.texels_saved += allocation.charts.iter().map(full_size_texels).sum::<usize>() - texels;
        } else {
            self.shared_charts += allocation.charts.len() - 1;
            self.texels_saved += (allocation.charts.len() - 1) * texels;
        }
    }
}

/// The fraction of a chart's bounding box that its triangles cover.
fn box_coverage(district: &District, id: ChartId) -> f32 {
    let geometry = &id.lod(&district.prototypes).geometry;
    let chart = id.chart(&district.prototypes);
    let projected_area = |&triangle: &usize| geometry.mesh.area_normal(triangle).dot(chart.frame.z_axis) * 0.5;
    chart.triangles.iter().map(projected_area).sum::<f32>() / chart.size.element_product()
}
