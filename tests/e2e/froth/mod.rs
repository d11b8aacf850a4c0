//! `bake-froth`.

mod flipbook;
mod promises;
mod tiles;

use image::RgbaImage;

use crate::support::Project;

fn read(project: &Project, name: &str) -> RgbaImage {
    image::load_from_memory(&project.read(name)).unwrap().to_rgba8()
}

/// Streaks of white on blue water, in its left `share`. The rest is a smooth, bright sky.
fn surf(width: u32, height: u32, share: f32) -> RgbaImage {
    RgbaImage::from_fn(width, height, |x, y| {
        let [u, v] = [x, y].map(|texel| texel as f32 / height as f32);
        let foam = ((u * 90.0 + (v * 23.0).sin() * 3.0).sin() * (v * 71.0 + (u * 17.0).sin() * 4.0).sin()).max(0.0);
        let white = if (x as f32) < width as f32 * share { foam } else { 0.7 + 0.2 * v };
        image::Rgba([(20.0 + 235.0 * white) as u8, (90.0 + 165.0 * white) as u8, (150.0 + 105.0 * white) as u8, 255])
    })
}
