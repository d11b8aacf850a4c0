//! Each building beside its impostor, and the pages.

use anyhow::Result;
use bakehouse_geometry::DepthImage;
use bakehouse_preview::Canvas;
use glam::{Vec2, Vec3};

use crate::District;
use crate::draft::Shape;
use crate::page::Page;
use crate::patch::{Patch, Texel, srgb_bytes};
use crate::picture::Picture;

pub const MOST_BUILDINGS: usize = 12;
const MOST_PAGES: usize = 8;
const PAGE_PIXELS: usize = 600;

pub fn thumbnail(page: &Patch) -> Canvas {
    let step = page.width.max(page.height) as f32 / PAGE_PIXELS as f32;
    let size = |texels: usize| ((texels as f32 / step) as usize).max(1);
    Canvas::from_fn(size(page.width), size(page.height), |x, y| {
        let colour = page.bilinear((Vec2::new(x as f32, y as f32) + 0.5) * step, Texel::linear_colour);
        let checker = Vec3::splat(if (x / 4 + y / 4) % 2 == 0 { 0.02 } else { 0.08 });
        srgb_bytes(checker.lerp(colour.truncate(), colour.w))
    })
}

pub fn draw(district: &District, pages: &[Page]) -> Result<Vec<u8>> {
    let mut results: Vec<_> = pages.iter().flat_map(|page| page.plan.drafts.iter().zip(&page.results)).collect();
    results.sort_by_key(|&(draft, _)| draft);
    let row = |&(&number, result): &(&usize, &crate::page::Painted)| {
        let (draft, name) =
            (&district.drafts[number], &district.census.entries[district.census.originals[number]].name);
        let figures = format!("IoU {:.3}, {:.1} dB", result.silhouette_iou, result.color_psnr_db);
        let mut cells = vec![
            (name.chars().take(26).collect(), draft.portraits[0].canvas()),
            ("impostor".to_owned(), result.portraits[0].canvas()),
            (format!("{} triangles", draft.source_triangles), draft.portraits[1].canvas()),
            (figures, result.portraits[1].canvas()),
        ];
        if draft.shape.octahedral.is_none() {
            cells.push((
                format!("{} triangles", draft.shape.mesh.triangles.len()),
                wireframe(&draft.shape, &result.portraits[0]),
            ));
        }
        cells
    };
    let buildings = Canvas::sheet(&results.iter().take(MOST_BUILDINGS).map(row).collect::<Vec<_>>());
    let cell = |(number, page): (usize, &Page)| {
        let label = format!(
            "page {number}: {} x {}, {:.0}% full",
            page.plan.size.x,
            page.plan.size.y,
            page.plan.fill() * 100.0
        );
        Some(vec![(label, page.thumbnail.clone()?)])
    };
    let atlas = Canvas::sheet(&pages.iter().enumerate().take(MOST_PAGES).filter_map(cell).collect::<Vec<_>>());
    let mut whole = Canvas::new(buildings.size().0 + atlas.size().0, buildings.size().1.max(atlas.size().1));
    whole.paste(0, 0, &buildings);
    whole.paste(buildings.size().0, 0, &atlas);
    whole.png()
}

/// The proxy, with a line wherever one triangle ends.
fn wireframe(shape: &Shape, portrait: &Picture) -> Canvas {
    let ((width, height), mesh) = (portrait.canvas().size(), &shape.mesh);
    let view = bakehouse_geometry::View { width, height, ..portrait.view };
    let image = DepthImage::draw_some(mesh, &view, |triangle| mesh.area_normal(triangle).dot(view.forward) < 0.0);
    let at =
        |x: usize, y: usize| image.depths[y * width + x].is_finite().then(|| image.triangles[y * width + x] as usize);
    Canvas::from_fn(width, height, |x, y| match at(x, y) {
        here if here != at(x.saturating_sub(1), y) || here != at(x, y.saturating_sub(1)) => [20, 20, 24],
        Some(triangle) => bakehouse_preview::shade([210, 215, 225], mesh.area_normal(triangle), view.forward),
        None => [124; 3],
    })
}
