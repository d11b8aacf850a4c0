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
use crate::lod::{Lod, lod_name};
use crate::maps::PageMaps;
use crate::measure::{BakedLod, Measurer};
use crate::probe::ChartContent;
use crate::project::Projector;
use crate::prototype::Prototype;
use crate::texels::{Texel, TexelGrid, encode_srgb};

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
    /// One for each of its levels of detail.
    pub lods: Vec<BakedLod>,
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
        let source = district.load_source(index)?;
        let lods = &district.prototypes[index].lods;
        let projectors: Vec<Projector> = lods.iter().map(|lod| Projector::new(&source, &lod.geometry)).collect();
        let allocations = layout.allocations.par_iter().filter(|allocation| allocation.charts[0].prototype == index);
        allocations.for_each(|allocation| {
            let chart = project_allocation(allocation, &district.prototypes, &projectors);
            copy_footprint(&chart, allocation, &mut page.lock().unwrap_or_else(PoisonError::into_inner), width);
        });
        Ok(())
    })?;
    let texels = fill_unused_texels(page.into_inner().unwrap_or_else(PoisonError::into_inner));
    Ok(TexelGrid { width, height, texels })
}

/// The texels of an allocation's bounding box.
fn project_allocation(allocation: &Allocation, prototypes: &[Prototype], projectors: &[Projector]) -> TexelGrid {
    let id = allocation.charts[0];
    let [width, height] = allocation.footprint.size().to_array().map(|side| side as usize);
    if let ChartContent::Flat(texel) = id.request(prototypes).content {
        return TexelGrid { width, height, texels: vec![texel; width * height] };
    }
    projectors[id.lod].project_chart(id.chart(prototypes), allocation.transform, width, height).grid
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
        let source = district.load_source(prototype)?;
        let mut measurer = Measurer::new(&source, texels, district.settings.screen());
        let levels = &district.prototypes[prototype].lods;
        let measure = |(lod, level): (usize, &Lod)| {
            let ids = (0..level.geometry.charts.len()).map(|chart| ChartId { prototype, lod, chart });
            let label = district.previewed_name(prototype).map(|name| lod_name(name, lod, levels.len()));
            let density = level.density_at(layout.density_scale);
            measurer.measure(level, ids.map(|id| transforms[&id]).collect(), density, label.as_deref())
        };
        Ok(BakedImpostor { prototype, lods: levels.iter().enumerate().map(measure).collect() })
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
