//! The three textures that tile.

use image::RgbaImage;

use super::read;
use crate::support::Project;
use crate::support::samples::BAKED;

fn bake(options: &str) -> Project {
    let project = Project::new();
    project.line(&format!("bake-froth -o froth.png --cell-texels 32 --report report.json {options}")).succeeds();
    project
}

/// For each column, the largest second difference across it, with the image repeated. A seam is a step or a crease.
fn bends(image: &RgbaImage, channel: usize) -> Vec<i32> {
    let side = image.width();
    let at = |x: u32, y: u32| i32::from(image.get_pixel(x % side, y)[channel]);
    (0..side)
        .map(|x| (0..side).map(|y| (at(x + side - 1, y) - 2 * at(x, y) + at(x + 1, y)).abs()).max().unwrap())
        .collect()
}

fn dots(image: &RgbaImage) -> Vec<[u32; 2]> {
    assert!(image.pixels().all(|texel| [0, 255].contains(&texel[0])));
    image.enumerate_pixels().filter(|(_, _, texel)| texel[0] == 255).map(|(x, y, _)| [x, y]).collect()
}

/// Between any two, in texels, with the image repeated.
fn least_distance(dots: &[[u32; 2]], side: u32) -> f64 {
    let distance = |a: &[u32; 2], b: &[u32; 2]| {
        let [x, y] = [0, 1].map(|axis| f64::from(a[axis].abs_diff(b[axis]).min(side - a[axis].abs_diff(b[axis]))));
        x.hypot(y)
    };
    dots.iter().flat_map(|a| dots.iter().filter(move |b| a != *b).map(move |b| distance(a, b))).fold(f64::MAX, f64::min)
}

#[test]
fn the_distortion_and_the_noise_are_no_rougher_at_their_seams_than_inside() {
    for (seed, side) in [(1, 128), (2, 128), (3, 100), (4, 256)] {
        let project = bake(&format!("--seed {seed} --tile-texels {side}"));
        for (name, channel) in [("distortion", 0), ("distortion", 1), ("noise", 0)] {
            let image = read(&project, &format!("froth-{name}.png"));
            for turned in [image::imageops::rotate90(&image), image] {
                let bends = bends(&turned, channel);
                let inside = bends[1..side - 1].iter().max().unwrap();
                assert!(
                    bends[0].max(bends[side - 1]) <= inside + 2 && *inside < 48,
                    "{name} of seed {seed}: {bends:?}"
                );
            }
        }
    }
}

#[test]
fn the_distortion_pushes_every_way_alike_and_the_noise_has_every_grey_alike() {
    let project = bake("");
    let distortion = read(&project, "froth-distortion.png");
    for channel in 0..2 {
        let offsets: Vec<f64> = distortion.pixels().map(|texel| f64::from(texel[channel]) - 128.0).collect();
        assert!(
            (offsets.iter().sum::<f64>() / 16384.0).abs() < 0.1 && offsets.iter().any(|offset| offset.abs() > 70.0)
        );
    }
    let lit = read(&project, "froth-noise.png").pixels().filter(|texel| texel[0] > 178).count();
    assert!((lit as f64 / 16384.0 - 0.3).abs() < 0.005);
}

#[test]
fn sparkles_are_spaced_as_blue_noise_across_the_seams_too() {
    for (seed, count) in [(1, 24), (2, 24), (3, 7), (4, 300)] {
        let project = bake(&format!("--seed {seed} --sparkles {count}"));
        let dots = dots(&read(&project, "froth-sparkles.png"));
        let spacing = least_distance(&dots, 128) / 128.0 / (2.0 / (3.0_f64.sqrt() * count as f64)).sqrt();
        assert!(dots.len() == count && spacing > 0.72, "{spacing}");
        assert!((project.json("report.json")["sparkle_spacing"].as_f64().unwrap() - spacing).abs() < 1e-3);
    }
}

#[test]
fn sparkles_keep_their_count_and_brightness_in_smaller_levels() {
    for seed in 1..=12 {
        let project = bake(&format!("--seed {seed}"));
        assert_eq!(project.json("report.json")["sparkles_apart_texels"], 16, "seed {seed}");
        project.line("bake-mips froth-sparkles.png -o level.png --role data --wrap repeat --filter max").succeeds();
        for level in 0..4 {
            let dots = dots(&read(&project, &format!("level_{level}.png")));
            assert!(dots.len() == 24 && least_distance(&dots, 128 >> level) >= 2.0, "seed {seed}, level {level}");
        }
    }
}

#[test]
fn the_samples_rules_keep_them_too() {
    let file = BAKED.read("baked/spray/sparkles.ktx2");
    let reader = ktx2::Reader::new(&file[..]).unwrap();
    let counts = reader.levels().map(|level| level.data.iter().step_by(4).filter(|&&red| red == 255).count());
    assert_eq!(counts.take(4).collect::<Vec<_>>(), [24; 4]);
}
