//! The variations, from a seed and from a photograph.

use image::{DynamicImage, RgbaImage, imageops};

use super::{read, surf};
use crate::support::Project;

const SIDE: u32 = 96;

fn cells(project: &Project, options: &str) -> Vec<RgbaImage> {
    project.line(&format!("bake-froth -o froth.png --cell-texels {SIDE} {options}")).succeeds();
    let sheet = read(project, "froth.png");
    let corners = (0..sheet.height() / SIDE).flat_map(|row| (0..sheet.width() / SIDE).map(move |column| [column, row]));
    corners.map(|[column, row]| imageops::crop_imm(&sheet, column * SIDE, row * SIDE, SIDE, SIDE).to_image()).collect()
}

fn mean(values: impl Iterator<Item = u8>) -> f64 {
    values.map(f64::from).sum::<f64>() / f64::from(SIDE * SIDE * 255)
}

fn difference(one: &RgbaImage, other: &RgbaImage) -> f64 {
    mean(one.pixels().zip(other.pixels()).map(|(a, b)| a[3].abs_diff(b[3])))
}

/// The spread of how far the froth reaches in each direction, over its mean.
fn raggedness(cell: &RgbaImage) -> f64 {
    let mut masses = [0.0; 12];
    for (x, y, texel) in cell.enumerate_pixels() {
        let angle = (f64::from(y) - 47.4).atan2(f64::from(x) - 47.4) / std::f64::consts::TAU + 0.5;
        masses[(angle * 12.0) as usize] += f64::from(u8::from(texel[3] > 8));
    }
    let mean = masses.iter().sum::<f64>() / 12.0;
    masses.iter().map(|mass| (mass - mean).abs()).sum::<f64>() / 12.0 / mean
}

#[test]
fn variations_differ_and_are_soft_inside_a_clear_border() {
    let project = Project::new();
    surf(400, 300, 1.0).save(project.path("surf.png")).unwrap();
    for options in ["--cells 3x2", "surf.png --cells 3x2", "--cells 3x2 --density 1 --ragged 0"] {
        let cells = cells(&project, options);
        assert_eq!(cells.len(), 6);
        for (index, cell) in cells.iter().enumerate() {
            assert!(cells[..index].iter().all(|other| difference(cell, other) > 0.03), "{options}");
            let is_border = |texel: u32| !(5..SIDE - 5).contains(&texel);
            assert!(cell.enumerate_pixels().all(|(x, y, texel)| texel[3] == 0 || !(is_border(x) || is_border(y))));
            let count =
                |range: std::ops::RangeInclusive<u8>| cell.pixels().filter(|texel| range.contains(&texel[3])).count();
            assert!(count(1..=229) > count(1..=255) / 3 && count(230..=255) > 50, "{options}");
        }
    }
}

#[test]
fn density_and_ragged_do_what_they_say() {
    let project = Project::new();
    let total =
        |options: &str, measure: fn(&RgbaImage) -> f64| cells(&project, options).iter().map(measure).sum::<f64>();
    let opacity = |cell: &RgbaImage| mean(cell.pixels().map(|texel| texel[3]));
    assert!(total("--density 0.9", opacity) > 2.0 * total("--density 0.1", opacity));
    assert!(total("--ragged 1", raggedness) > 2.0 * total("--ragged 0", raggedness));
}

#[test]
fn foam_is_taken_from_the_part_of_a_photograph_that_has_it() {
    let project = Project::new();
    surf(900, 200, 0.35).save(project.path("shore.png")).unwrap();
    for cell in cells(&project, "shore.png") {
        let middle: Vec<u8> = (30..66).map(|x| cell.get_pixel(x, 48)[3]).collect();
        assert!(middle.array_windows().map(|[a, b]| u32::from(a.abs_diff(*b))).sum::<u32>() > 400, "{middle:?}");
    }
}

#[test]
fn a_photograph_gives_the_same_froth_however_it_is_saved() {
    let project = Project::new();
    let photograph = DynamicImage::from(surf(400, 300, 1.0));
    photograph.save(project.path("rgba.png")).unwrap();
    photograph.to_rgb8().save(project.path("rgb.png")).unwrap();
    photograph.to_rgb16().save(project.path("deep.png")).unwrap();
    let expected = cells(&project, "rgba.png");
    for name in ["rgb.png -j 1", "deep.png"] {
        assert!(cells(&project, name).iter().zip(&expected).all(|(a, b)| difference(a, b) < 1e-3), "{name}");
    }
    let mut dark = photograph.to_rgb16();
    dark.iter_mut().for_each(|sample| *sample /= 50);
    dark.save(project.path("dark.png")).unwrap();
    assert!(difference(&cells(&project, "dark.png")[0], &expected[0]) < 0.01);
    assert!(difference(&cells(&project, "rgb.png --seed 2")[0], &expected[0]) > 0.03);
}

#[test]
fn a_photograph_without_foam_is_refused_and_a_small_one_gets_a_warning() {
    let project = Project::new();
    surf(300, 200, 0.0).save(project.path("sky.png")).unwrap();
    surf(20, 200, 1.0).save(project.path("strip.png")).unwrap();
    surf(100, 100, 1.0).save(project.path("small.png")).unwrap();
    project.line("bake-froth sky.png -o out/froth.png").fails(2, &["sky.png: it shows no foam"]);
    project.line("bake-froth strip.png -o out/froth.png").fails(2, &["strip.png: it is 20 x 200 texels"]);
    assert!(!project.exists("out"));
    assert!(project.line("bake-froth small.png -o froth.png").succeeds().stderr.contains("enlarged 4.3 times"));
}

#[test]
fn no_output_replaces_the_photograph_or_another_output() {
    let project = Project::new();
    surf(200, 200, 1.0).save(project.path("surf-noise.png")).unwrap();
    let before = project.read("surf-noise.png");
    project.line("bake-froth surf-noise.png -o surf.png --cell-texels 32").fails(2, &["surf-noise.png"]);
    project.line("bake-froth -o a.png --noise-output a.png --cell-texels 32").fails(2, &["a.png"]);
    assert!(project.read("surf-noise.png") == before && !project.exists("surf.png") && !project.exists("a.png"));
}
