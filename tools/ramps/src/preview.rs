//! The preview, from above: the true light, the product, their difference and the two ramps.

use anyhow::Result;
use bakehouse_preview::{Canvas, Colour};
use glam::{DVec2, DVec3};

use crate::gather::LightGrid;
use crate::ramps::Ramps;

/// Each picture is scaled to fit in this, and keeps the set's proportions unless a side would be under the minimum.
const MAX_PICTURE_PIXELS: DVec2 = DVec2::new(900.0, 320.0);
const MIN_SIDE_PIXELS: f64 = 48.0;
/// The difference is multiplied by this, so that an error of a few sRGB steps can be seen.
const ERROR_GAIN: f64 = 4.0;
/// Marks the texels that are wholly inside solids.
const SOLID_COLOUR: Colour = [70, 40, 70];

/// The preview's PNG. `reference` is the light that the ramps were fitted to, if they were.
pub fn draw(ramps: &Ramps, reference: Option<&LightGrid>) -> Result<Vec<u8>> {
    let size_m = ramps.mapping.size_m();
    let pixels_per_metre = (MAX_PICTURE_PIXELS / size_m).min_element();
    let pixels = (size_m * pixels_per_metre).round().max(DVec2::splat(MIN_SIDE_PIXELS));
    let [columns, rows] = pixels.to_array().map(|side| side as usize);
    let [length, width] = ramps.size();
    let draw_row = |label: &str, texel_colour: &dyn Fn(usize, usize) -> Colour| {
        let picture = Canvas::from_fn(columns, rows, |x, y| texel_colour(x * length / columns, y * width / rows));
        vec![(label.to_owned(), picture)]
    };

    let label = format!("product; {:.1} x {:.1} m, white is {:.3}", size_m.x, size_m.y, ramps.white);
    let mut pictures = vec![draw_row(&label, &|x, y| ramps.to_srgb_bytes(ramps.product(x, y)))];
    if let Some(reference) = reference {
        let open_lux = |x: usize, y: usize| {
            let texel = reference.texels[y * length + x];
            texel.is_open().then_some(texel.lux)
        };
        let true_colour = |x, y| open_lux(x, y).map_or(SOLID_COLOUR, |lux| ramps.to_srgb_bytes(lux));
        let error_colour =
            |x, y| open_lux(x, y).map_or(SOLID_COLOUR, |lux| difference_colour(ramps, lux, ramps.product(x, y)));
        pictures.insert(0, draw_row("true light; purple is solid", &true_colour));
        pictures.push(draw_row(&format!("difference x {ERROR_GAIN}"), &error_colour));
    }
    pictures.push(draw_row("along", &|x, _| ramps.to_srgb_bytes(ramps.along[x])));
    pictures.push(draw_row("across", &|_, y| ramps.to_srgb_bytes(ramps.across[y] * ramps.white)));
    Canvas::sheet(&pictures).png()
}

fn difference_colour(ramps: &Ramps, one: DVec3, other: DVec3) -> Colour {
    let difference = (ramps.to_srgb_steps(one) - ramps.to_srgb_steps(other)).abs();
    (difference * ERROR_GAIN).to_array().map(|steps| steps as u8)
}
