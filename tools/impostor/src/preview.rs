//! Draws the preview: each building beside its impostor, and the pages.

use anyhow::Result;
use bakehouse_files::text;
use bakehouse_geometry::{DepthImage, View};
use bakehouse_preview::{Canvas, Colour, shade};

use crate::charted_mesh::ChartedMesh;
use crate::measure::BakedLod;
use crate::page::{BakedImpostor, Page};
use crate::proxy::BILLBOARD_TRIANGLES;
use crate::render::{Render, render_lit};
use crate::screen::Screen;
use crate::source::Source;
use crate::textured_mesh::TexturedMesh;
use crate::views::direction_from_azimuth;

/// The azimuth in radians and the sine of the elevation of the close views: two nearly opposite corners.
const CLOSE_DIRECTIONS: [(f32, f32); 2] = [(1.0, 0.3), (3.7, 0.55)];
/// The same for the view at the switch distance, which is from near the ground.
const FAR_DIRECTION: (f32, f32) = (2.2, 0.08);
/// Pixels along the building's diagonal in a close view, and the bounds of those at the switch distance.
const CLOSE_RESOLUTION: f32 = 480.0;
const MIN_FAR_RESOLUTION: f32 = 4.0;
const MAX_FAR_RESOLUTION: f32 = 640.0;
/// More pages than this are left out, to bound the image's height.
const MAX_PREVIEWED_PAGES: usize = 8;
const PAGES_PER_ROW: usize = 4;
/// A longer name would run into the next cell's label.
const MAX_NAME_CHARACTERS: usize = 32;
const WIREFRAME_EDGE: Colour = [20, 20, 24];
const WIREFRAME_FACE: Colour = [210, 215, 225];
/// The renders' background, in sRGB.
const WIREFRAME_BACKGROUND: Colour = [124; 3];

/// A row of pictures, each with its label.
type Row = Vec<(String, Canvas)>;

/// Returns a PNG file.
pub fn draw_preview(pages: &[Page]) -> Result<Vec<u8>> {
    let mut impostors: Vec<&BakedImpostor> = pages.iter().flat_map(|page| &page.impostors).collect();
    impostors.sort_by_key(|impostor| impostor.prototype);
    let rows = impostors.iter().flat_map(|impostor| &impostor.lods).map(|lod| lod.preview_row.clone());
    let building_rows: Vec<Row> = rows.filter(|row| !row.is_empty()).collect();
    let previewed_pages = pages.iter().enumerate().take(MAX_PREVIEWED_PAGES);
    let pages: Row = previewed_pages.filter_map(|(index, page)| draw_page(index, page)).collect();

    let buildings = Canvas::sheet(&building_rows);
    let atlas = Canvas::sheet_in_columns(&pages, PAGES_PER_ROW);
    let (buildings_width, buildings_height) = buildings.size();
    let (atlas_width, atlas_height) = atlas.size();
    let mut preview = Canvas::new(buildings_width.max(atlas_width), buildings_height + atlas_height);
    preview.paste(0, 0, &buildings);
    preview.paste(0, buildings_height, &atlas);
    preview.png()
}

/// The source and one level of its impostor: from two sides, as large as they are at the switch distance, and the
/// proxy's wireframe.
pub fn draw_lod_row(name: &str, source: &Source, impostor: &TexturedMesh, baked: &BakedLod, screen: Screen) -> Row {
    let render =
        |(azimuth, height), resolution| render_lit(source, direction_from_azimuth(azimuth, height), resolution);
    let [front, back] = CLOSE_DIRECTIONS.map(|direction| render(direction, CLOSE_RESOLUTION));
    let pixels = (screen.focal_length_pixels / baked.switch_distance) as f32;
    let far_resolution = pixels.clamp(MIN_FAR_RESOLUTION, MAX_FAR_RESOLUTION);
    let far = render(FAR_DIRECTION, far_resolution);
    let far_distance_m = screen.focal_length_pixels / f64::from(far_resolution) * source.diagonal_m();

    let fidelity = format!("IoU {:.3}, {:.1} dB", baked.fidelity.silhouette_iou, baked.fidelity.colour_psnr_db);
    let triangles = |count: usize| text::counted(count, "triangle", "triangles");
    let labels = [
        [name.chars().take(MAX_NAME_CHARACTERS).collect(), "impostor".to_owned()],
        [triangles(source.scene.mesh.triangles.len()), fidelity],
        [format!("source at {far_distance_m:.1} m"), "impostor there".to_owned()],
    ];
    let mut row = Row::new();
    for (render, labels) in [&front, &back, &far].into_iter().zip(labels) {
        row.extend(labels.into_iter().zip([render.to_canvas(), impostor.render_like(render).to_canvas()]));
    }
    if impostor.geometry.octahedral.is_none() {
        row.push((triangles(impostor.geometry.triangle_count()), draw_wireframe(impostor.geometry, &front)));
    }
    row
}

fn draw_page(index: usize, page: &Page) -> Option<(String, Canvas)> {
    let size = page.layout.size;
    let label = format!("page {index}: {} x {}, {:.0}% full", size.x, size.y, page.layout.fill() * 100.0);
    Some((label, page.thumbnail.clone()?))
}

/// Draws a mesh in the view of a render, with a line wherever the visible triangle changes.
fn draw_wireframe(geometry: &ChartedMesh, render: &Render) -> Canvas {
    let mesh = &geometry.mesh;
    let (width, height) = render.size();
    let view = View { width, height, ..render.view };
    // The billboards come last.
    let first_billboard = mesh.triangles.len() - geometry.billboard_count() * BILLBOARD_TRIANGLES;
    let is_drawn = |triangle: usize| triangle >= first_billboard || mesh.area_normal(triangle).dot(view.forward) < 0.0;
    let image = DepthImage::draw_where(mesh, &view, is_drawn);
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
