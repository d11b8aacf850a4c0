//! Each frame under its polygon, beside the texels that count as visible.

use anyhow::Result;
use bakehouse_preview::{Canvas, Colour};
use bakehouse_texture::{Depth, srgb};
use glam::{DVec2, Vec3};

use crate::polygon::Polygon;
use crate::{Cutouts, Visible};

const MOST_FRAMES: usize = 64;
const SAVED: Colour = [44, 62, 84];
const OUTLINE: Colour = [90, 255, 120];
const HULL: Colour = [255, 150, 40];

/// The preview's PNG.
pub fn draw(cutouts: &Cutouts) -> Result<Vec<u8>> {
    let sheet = &cutouts.sheet;
    let frames = sheet.frames().min(MOST_FRAMES);
    let (frames_across, longest_pixels) = match frames {
        1 => (1, 512.0),
        2..=8 => (2, 320.0),
        _ => (4, 192.0),
    };
    let cell_texels = sheet.uv(0, DVec2::ONE) * DVec2::new(sheet.image.width as f64, sheet.image.height as f64);
    let pixels = (cell_texels * longest_pixels / cell_texels.max_element()).round().max(DVec2::splat(16.0));
    let pictures: Vec<_> = (0..frames).flat_map(|frame| pair(cutouts, frame, pixels)).collect();
    Canvas::sheet(&pictures.chunks(2 * frames_across).map(<[_]>::to_vec).collect::<Vec<_>>()).png()
}

fn pair(cutouts: &Cutouts, frame: usize, pixels: DVec2) -> [(String, Canvas); 2] {
    let (sheet, outline, image) = (&cutouts.sheet, cutouts.outline(frame), cutouts.sheet.image);
    let texel = |point: DVec2| {
        let uv = sheet.uv(frame, point);
        (
            ((uv.x * image.width as f64) as usize).min(image.width - 1),
            ((uv.y * image.height as f64) as usize).min(image.height - 1),
        )
    };
    let draw = |colour: &dyn Fn(DVec2) -> Colour| {
        Canvas::from_fn(pixels.x as usize, pixels.y as usize, |x, y| {
            let point = (DVec2::new(x as f64, y as f64) + 0.5) / pixels;
            if outline.contains(point) { colour(point) } else { SAVED }
        })
    };
    let mut sprite = draw(&|point| {
        let (x, y) = texel(point);
        let stored = if image.depth() == Depth::F32 { srgb::to_encoded(image.get(x, y)) } else { image.get(x, y) };
        let over_black: Vec3 = stored.truncate() * if sheet.visible == Visible::Alpha { stored.w } else { 1.0 };
        (over_black * 255.0).to_array().map(|channel| channel as u8)
    });
    // Every texel under a pixel counts, or a lone speck that holds the polygon open could go unseen.
    let mut mask = draw(&|point| {
        let ((left, top), (right, bottom)) = (texel(point - 0.499 / pixels), texel(point + 0.499 / pixels));
        if (top..=bottom).any(|y| (left..=right).any(|x| sheet.shows(x, y))) { Canvas::INK } else { [0; 3] }
    });
    let stroke = |canvas: &mut Canvas, polygon: &Polygon, colour| {
        let pixel = |point: DVec2| (point * (pixels - 1.0)).as_vec2();
        polygon.edges().for_each(|(from, to)| canvas.line(pixel(from), pixel(to), colour));
    };
    stroke(&mut sprite, outline, OUTLINE);
    stroke(&mut mask, &cutouts.hulls[frame], HULL);
    let saved = format!("{frame}: {:.1}% saved", (1.0 - outline.area()) * 100.0);
    [(saved, sprite), (format!("visible; mip {} reach", sheet.settings.levels - 1), mask)]
}
