//! The preview: each frame under its polygon, beside the texels that count as visible.

use anyhow::Result;
use bakehouse_preview::{Canvas, Colour};
use bakehouse_texture::{Depth, srgb};
use glam::DVec2;

use crate::Cutouts;
use crate::polygon::Polygon;
use crate::settings::Visible;
use crate::sprite_sheet::SpriteSheet;

/// Later frames are left out, to keep the picture small.
const MAX_FRAMES: usize = 64;
/// The more frames there are, the smaller each is drawn.
const ONE_FRAME_LAYOUT: Layout = Layout { frames_per_row: 1, longer_side_pixels: 512.0 };
const FEW_FRAMES_LAYOUT: Layout = Layout { frames_per_row: 2, longer_side_pixels: 320.0 };
const MANY_FRAMES_LAYOUT: Layout = Layout { frames_per_row: 4, longer_side_pixels: 192.0 };
const MAX_FEW_FRAMES: usize = 8;
/// A very thin cell is widened to this, so that it can be seen.
const MIN_SIDE_PIXELS: f64 = 16.0;
/// Just under a half, so that a pixel does not include the texels that only touch its edge.
const PIXEL_RADIUS: f64 = 0.499;
/// The part of the quad that is no longer drawn.
const SAVED_COLOUR: Colour = [44, 62, 84];
const OUTLINE_COLOUR: Colour = [90, 255, 120];
const HULL_COLOUR: Colour = [255, 150, 40];

struct Layout {
    frames_per_row: usize,
    longer_side_pixels: f64,
}

/// The preview's PNG.
pub fn draw(cutouts: &Cutouts) -> Result<Vec<u8>> {
    let sheet = &cutouts.sheet;
    let frames = sheet.frame_count().min(MAX_FRAMES);
    let layout = match frames {
        1 => ONE_FRAME_LAYOUT,
        2..=MAX_FEW_FRAMES => FEW_FRAMES_LAYOUT,
        _ => MANY_FRAMES_LAYOUT,
    };
    let image_texels = DVec2::new(sheet.image.width as f64, sheet.image.height as f64);
    let cell_texels = sheet.cell_to_uv(0, DVec2::ONE) * image_texels;
    let pixels = (cell_texels * layout.longer_side_pixels / cell_texels.max_element()).round();
    let pixels = pixels.max(DVec2::splat(MIN_SIDE_PIXELS));

    let pictures: Vec<_> = (0..frames).flat_map(|frame| draw_frame(cutouts, frame, pixels)).collect();
    Canvas::sheet_in_columns(&pictures, 2 * layout.frames_per_row).png()
}

/// Two labelled pictures of this size: the frame itself, and the mask of its visible texels.
fn draw_frame(cutouts: &Cutouts, frame: usize, pixels: DVec2) -> [(String, Canvas); 2] {
    let sheet = &cutouts.sheet;
    let outline = cutouts.outline(frame);
    let fill_outline = |colour_at: &dyn Fn(DVec2) -> Colour| {
        Canvas::from_fn(pixels.x as usize, pixels.y as usize, |x, y| {
            let point = (DVec2::new(x as f64, y as f64) + 0.5) / pixels;
            if outline.contains(point) { colour_at(point) } else { SAVED_COLOUR }
        })
    };

    let mut sprite = fill_outline(&|point| colour_over_black(sheet, texel_at(sheet, frame, point)));
    stroke_polygon(&mut sprite, outline, pixels, OUTLINE_COLOUR);

    // Every texel under a pixel counts, or a lone texel that enlarges the polygon could go unseen.
    let mut mask = fill_outline(&|point| {
        let [left, top] = texel_at(sheet, frame, point - PIXEL_RADIUS / pixels);
        let [right, bottom] = texel_at(sheet, frame, point + PIXEL_RADIUS / pixels);
        let is_visible = (top..=bottom).any(|y| (left..=right).any(|x| sheet.is_visible(x, y)));
        if is_visible { Canvas::TEXT_COLOUR } else { [0; 3] }
    });
    stroke_polygon(&mut mask, &cutouts.hulls[frame], pixels, HULL_COLOUR);

    let sprite_label = format!("{frame}: {:.1}% saved", (1.0 - outline.area()) * 100.0);
    let mask_label = format!("visible; mip {} reach", sheet.settings.levels - 1);
    [(sprite_label, sprite), (mask_label, mask)]
}

/// The column and row of the texel under a point of a frame's cell.
fn texel_at(sheet: &SpriteSheet, frame: usize, point: DVec2) -> [usize; 2] {
    let uv = sheet.cell_to_uv(frame, point);
    let index = |coordinate: f64, side: usize| ((coordinate * side as f64) as usize).min(side - 1);
    [index(uv.x, sheet.image.width), index(uv.y, sheet.image.height)]
}

fn colour_over_black(sheet: &SpriteSheet, [x, y]: [usize; 2]) -> Colour {
    let stored = sheet.image.get(x, y);
    let encoded = if sheet.image.depth() == Depth::F32 { srgb::to_encoded(stored) } else { stored };
    let opacity = if sheet.visible == Visible::Alpha { encoded.w } else { 1.0 };
    (encoded.truncate() * opacity * 255.0).to_array().map(|channel| channel as u8)
}

fn stroke_polygon(canvas: &mut Canvas, polygon: &Polygon, pixels: DVec2, colour: Colour) {
    let to_pixel = |point: DVec2| (point * (pixels - 1.0)).as_vec2();
    for (from, to) in polygon.edges() {
        canvas.line(to_pixel(from), to_pixel(to), colour);
    }
}
