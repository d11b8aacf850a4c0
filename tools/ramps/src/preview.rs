//! The set from above: the true light, the product, their difference and the two ramps.

use anyhow::Result;
use bakehouse_preview::{Canvas, Colour};
use glam::{DVec2, DVec3};

use crate::{Gathered, Ramps};

/// The most that a picture takes, unless that leaves it thinner than `THINNEST_PIXELS`.
const ROOM_PIXELS: DVec2 = DVec2::new(900.0, 320.0);
const THINNEST_PIXELS: f64 = 48.0;
const ERROR_GAIN: f64 = 4.0;
const SOLID: Colour = [70, 40, 70];

/// The preview's PNG.
pub fn draw(ramps: &Ramps, truth: Option<&Gathered>) -> Result<Vec<u8>> {
    let (size_m, [length, width]) = (ramps.mapping.size_m(), ramps.size());
    let pixels = (size_m * (ROOM_PIXELS / size_m).min_element()).round().max(DVec2::splat(THINNEST_PIXELS));
    let (right, bottom) = (pixels.x as usize, pixels.y as usize);
    let row = |label: &str, colour: &dyn Fn(usize, usize) -> Colour| {
        vec![(label.to_owned(), Canvas::from_fn(right, bottom, |x, y| colour(x * length / right, y * width / bottom)))]
    };
    let label = format!("product; {:.1} x {:.1} m, white is {:.3}", size_m.x, size_m.y, ramps.white);
    let mut rows = vec![row(&label, &|x, y| ramps.bytes(ramps.light(x, y)))];
    if let Some(truth) = truth {
        let in_air = |x: usize, y: usize, colour: &dyn Fn(DVec3) -> Colour| {
            let column = truth.columns[y * length + x];
            if column.open > 0.0 { colour(column.lux) } else { SOLID }
        };
        let error = |x, y, lux| ((ramps.steps(lux) - ramps.steps(ramps.light(x, y))) * ERROR_GAIN).abs();
        rows.insert(0, row("true light; purple is solid", &|x, y| in_air(x, y, &|lux| ramps.bytes(lux))));
        rows.push(row(&format!("difference x {ERROR_GAIN}"), &|x, y| {
            in_air(x, y, &|lux| error(x, y, lux).to_array().map(|step| step as u8))
        }));
    }
    rows.push(row("along", &|x, _| ramps.bytes(ramps.along[x])));
    rows.push(row("across", &|_, y| ramps.bytes(ramps.across[y] * ramps.white)));
    Canvas::sheet(&rows).png()
}
