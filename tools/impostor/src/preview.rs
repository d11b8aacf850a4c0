//! Draws the preview: each building beside its impostor, and the pages.

use anyhow::Result;
use bakehouse_geometry::{DepthImage, Mesh, View};
use bakehouse_preview::{Canvas, Colour, shade};

use crate::district::{District, MAX_PREVIEWED_PROTOTYPES};
use crate::page::{BakedImpostor, Page};
use crate::render::Render;

/// More pages than this are left out, to bound the image's height.
const MAX_PREVIEWED_PAGES: usize = 8;
/// A longer name would run into the next cell's label.
const MAX_NAME_CHARACTERS: usize = 26;
const WIREFRAME_EDGE: Colour = [20, 20, 24];
const WIREFRAME_FACE: Colour = [210, 215, 225];
/// The renders' background, in sRGB.
const WIREFRAME_BACKGROUND: Colour = [124; 3];

/// A row of pictures, each with its label.
type Row = Vec<(String, Canvas)>;

/// Returns a PNG file.
pub fn draw_preview(district: &District, pages: &[Page]) -> Result<Vec<u8>> {
    let mut impostors: Vec<&BakedImpostor> = pages.iter().flat_map(|page| &page.impostors).collect();
    impostors.sort_by_key(|impostor| impostor.prototype);
    impostors.truncate(MAX_PREVIEWED_PROTOTYPES);
    let building_rows: Vec<Row> = impostors.iter().map(|impostor| draw_building_row(district, impostor)).collect();
    let previewed_pages = pages.iter().enumerate().take(MAX_PREVIEWED_PAGES);
    let page_rows: Vec<Row> = previewed_pages.filter_map(|(index, page)| draw_page_row(index, page)).collect();

    let buildings = Canvas::sheet(&building_rows);
    let atlas = Canvas::sheet(&page_rows);
    let (buildings_width, buildings_height) = buildings.size();
    let (atlas_width, atlas_height) = atlas.size();
    let mut preview = Canvas::new(buildings_width + atlas_width, buildings_height.max(atlas_height));
    preview.paste(0, 0, &buildings);
    preview.paste(buildings_width, 0, &atlas);
    preview.png()
}

/// The source and the impostor from two sides, and the proxy's wireframe.
fn draw_building_row(district: &District, impostor: &BakedImpostor) -> Row {
    let prototype = &district.prototypes[impostor.prototype];
    let name = &district.table.entries[district.table.originals[impostor.prototype]].name;
    let fidelity = format!("IoU {:.3}, {:.1} dB", impostor.fidelity.silhouette_iou, impostor.fidelity.colour_psnr_db);
    let mut row = vec![
        (name.chars().take(MAX_NAME_CHARACTERS).collect(), prototype.preview_renders[0].to_canvas()),
        ("impostor".to_owned(), impostor.preview_renders[0].to_canvas()),
        (format!("{} triangles", prototype.source_triangles), prototype.preview_renders[1].to_canvas()),
        (fidelity, impostor.preview_renders[1].to_canvas()),
    ];
    if prototype.geometry.octahedral.is_none() {
        let proxy = &prototype.geometry.mesh;
        row.push((format!("{} triangles", proxy.triangles.len()), draw_wireframe(proxy, &impostor.preview_renders[0])));
    }
    row
}

fn draw_page_row(index: usize, page: &Page) -> Option<Row> {
    let size = page.layout.size;
    let label = format!("page {index}: {} x {}, {:.0}% full", size.x, size.y, page.layout.fill() * 100.0);
    Some(vec![(label, page.thumbnail.clone()?)])
}

/// Draws a mesh in the view of a render, with a line wherever the visible triangle changes.
fn draw_wireframe(mesh: &Mesh, render: &Render) -> Canvas {
    let (width, height) = render.size();
    let view = View { width, height, ..render.view };
    let image = DepthImage::draw_where(mesh, &view, |triangle| mesh.area_normal(triangle).dot(view.forward) < 0.0);
    let triangle_at = |x: usize, y: usize| {
        let pixel = y * width + x;
        image.depths[pixel].is_finite().then(|| image.triangles[pixel] as usize)
    };
    Canvas::from_fn(width, height, |x, y| {
        let visible = triangle_at(x, y);
        let is_edge = visible != triangle_at(x.saturating_sub(1), y) || visible != triangle_at(x, y.saturating_sub(1));
        match visible {
            _ if is_edge => WIREFRAME_EDGE,
            Some(triangle) => shade(WIREFRAME_FACE, mesh.area_normal(triangle), view.forward),
            None => WIREFRAME_BACKGROUND,
        }
    })
}
