//! Bakes each page of a layout: projects its charts, encodes its maps, and measures its impostors as they were encoded.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use bakehouse_command::Stages;
use bakehouse_preview::Canvas;
use glam::{Vec2, Vec3};
use rayon::prelude::*;

use crate::atlas::{Allocation, AtlasLayout, ChartId, PageLayout};
use crate::charts::ChartTransform;
use crate::district::District;
use crate::maps::PageMaps;
use crate::project::Projector;
use crate::prototype::{ChartContent, Prototype};
use crate::render::{Fidelity, Render, compare_renders};
use crate::texels::{Texel, TexelGrid, encode_srgb};
use crate::textured_mesh::TexturedMesh;

/// The longer side of a page's thumbnail, in pixels.
const THUMBNAIL_PIXELS: usize = 600;
/// The side in pixels of the squares that show through a thumbnail's holes, and their two greys in linear light.
const CHECKER_PIXELS: usize = 4;
const CHECKER_GREYS: [f32; 2] = [0.02, 0.08];

pub struct Page {
    pub layout: PageLayout,
    pub maps: PageMaps,
    /// One for each of the layout's prototypes.
    pub impostors: Vec<BakedImpostor>,
    /// The colour map at a size for the preview, which is kept in place of the texels.
    pub thumbnail: Option<Canvas>,
}

/// A prototype on its page.
pub struct BakedImpostor {
    pub prototype: usize,
    /// Where each of its charts lies on the page.
    pub chart_transforms: Vec<ChartTransform>,
    pub fidelity: Fidelity,
    /// One for each of the prototype's preview renders.
    pub preview_renders: Vec<Render>,
}

/// Bakes one page at a time, so that only one page's texels are in memory.
pub fn bake_pages(layout: AtlasLayout, district: &District, stages: &Stages) -> Result<Vec<Page>> {
    layout.pages.into_iter().map(|page| bake_page(page, district, stages)).collect()
}

fn bake_page(layout: PageLayout, district: &District, stages: &Stages) -> Result<Page> {
    let mut texels = project_page(&layout, district, stages)?;
    let maps = stages.run("encode", || PageMaps::encode(&mut texels, district.settings))?;
    let impostors = measure_impostors(&layout, &texels, district, stages)?;
    let thumbnail = district.has_preview.then(|| draw_thumbnail(&texels));
    Ok(Page { layout, maps, impostors, thumbnail })
}

fn project_page(layout: &PageLayout, district: &District, stages: &Stages) -> Result<TexelGrid> {
    let width = layout.size.x as usize;
    let height = layout.size.y as usize;
    let page = Mutex::new(vec![None; width * height]);
    stages.each("project", layout.prototypes.len(), |step| {
        let index = layout.prototypes[step];
        let prototype = &district.prototypes[index];
        let source = district.load_source(index)?;
        let projector = Projector::new(&source, &prototype.geometry);
        let allocations = layout.allocations.par_iter().filter(|allocation| allocation.charts[0].prototype == index);
        allocations.for_each(|allocation| {
            let chart = project_allocation(allocation, prototype, &projector);
            copy_footprint(&chart, allocation, &mut page.lock().unwrap_or_else(PoisonError::into_inner), width);
        });
        Ok(())
    })?;
    let texels = fill_unused_texels(page.into_inner().unwrap_or_else(PoisonError::into_inner));
    Ok(TexelGrid { width, height, texels })
}

/// The texels of an allocation's bounding box.
fn project_allocation(allocation: &Allocation, prototype: &Prototype, projector: &Projector) -> TexelGrid {
    let chart = allocation.charts[0].chart;
    let [width, height] = allocation.footprint.size().to_array().map(|side| side as usize);
    match prototype.chart_requests[chart].content {
        ChartContent::Flat(texel) => TexelGrid { width, height, texels: vec![texel; width * height] },
        _ => projector.project_chart(&prototype.geometry.charts[chart], allocation.transform, width, height).grid,
    }
}

/// Copies only the footprint, since other charts may lie in the rest of its bounding box.
fn copy_footprint(chart: &TexelGrid, allocation: &Allocation, page: &mut [Option<Texel>], page_width: usize) {
    for (y, columns) in allocation.footprint.texel_rows().enumerate() {
        let row_start = (allocation.origin.y as usize + y) * page_width + allocation.origin.x as usize;
        for x in columns {
            page[row_start + x] = Some(chart.texels[y * chart.width + x]);
        }
    }
}

/// Each unused texel repeats the one before it, which compresses well and keeps a uniform map uniform.
fn fill_unused_texels(texels: Vec<Option<Texel>>) -> Vec<Texel> {
    let mut previous = texels.iter().flatten().next().copied().unwrap_or_default();
    let fill = |texel: Option<Texel>| {
        previous = texel.unwrap_or(previous);
        previous
    };
    texels.into_iter().map(fill).collect()
}

fn measure_impostors(
    layout: &PageLayout,
    texels: &TexelGrid,
    district: &District,
    stages: &Stages,
) -> Result<Vec<BakedImpostor>> {
    let mut transforms: BTreeMap<ChartId, ChartTransform> = BTreeMap::new();
    for allocation in &layout.allocations {
        transforms.extend(allocation.charts.iter().map(|&id| (id, allocation.page_transform())));
    }
    stages.each("measure", layout.prototypes.len(), |step| {
        let prototype = layout.prototypes[step];
        let Prototype { geometry, reference_renders, preview_renders, .. } = &district.prototypes[prototype];
        let chart_transforms: Vec<ChartTransform> =
            (0..geometry.charts.len()).map(|chart| transforms[&ChartId { prototype, chart }]).collect();

        let impostor = TexturedMesh::new(geometry, &chart_transforms, texels);
        let fidelity = compare_renders(reference_renders, &impostor.render_matching(reference_renders));
        let preview_renders = impostor.render_matching(preview_renders);
        Ok(BakedImpostor { prototype, chart_transforms, fidelity, preview_renders })
    })
}

fn draw_thumbnail(page: &TexelGrid) -> Canvas {
    let texels_per_pixel = page.width.max(page.height) as f32 / THUMBNAIL_PIXELS as f32;
    let pixels = |texels: usize| ((texels as f32 / texels_per_pixel) as usize).max(1);
    Canvas::from_fn(pixels(page.width), pixels(page.height), |x, y| {
        let centre = (Vec2::new(x as f32, y as f32) + 0.5) * texels_per_pixel;
        let colour = page.sample_bilinear(centre, Texel::linear_colour);
        let checker = Vec3::splat(CHECKER_GREYS[(x / CHECKER_PIXELS + y / CHECKER_PIXELS) % 2]);
        encode_srgb(checker.lerp(colour.truncate(), colour.w))
    })
}
