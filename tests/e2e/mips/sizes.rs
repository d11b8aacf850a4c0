//! How `bake-mips` resizes an image.

use crate::support::Project;
use crate::support::pictures::{half_float_reds, levels, with_image};

fn baked_size(project: &Project, options: &str) -> (u32, u32) {
    project.line(&format!("bake-mips in.png -o out.ktx2 {options}")).succeeds();
    let header = ktx2::Reader::new(project.read("out.ktx2")).unwrap().header();
    (header.pixel_width, header.pixel_height)
}

#[test]
fn each_option_gives_its_size() {
    let project = with_image(90, 41, |_, _| [9, 9, 9, 255]);
    for (options, size) in [
        ("", (90, 41)),
        ("--max-size 4096", (90, 41)),
        ("--max-size 30", (30, 14)),
        ("--power-of-two nearest", (64, 32)),
        ("--power-of-two up", (128, 64)),
        ("--power-of-two up --max-size 64", (64, 32)),
        ("--format astc8x8", (90, 41)),
        ("--format astc8x8 --whole-blocks", (96, 48)),
    ] {
        assert_eq!(baked_size(&project, options), size, "{options}");
    }
}

#[test]
fn no_file_has_a_size_that_direct3d_refuses() {
    let project = with_image(45, 2, |_, _| [9, 9, 9, 255]);
    for format in ["bc1", "bc3", "bc4", "bc5", "bc6h", "bc7", "uastc", "etc1s"] {
        for options in ["", "--max-size 30", "--power-of-two down", "--cells 5x1"] {
            let (width, height) = baked_size(&project, &format!("--format {format} --quality fast {options}"));
            assert!(width % 4 == 0 && height % 4 == 0, "{format} {options}: {width} x {height}");
        }
    }
    let warning = project.line("bake-mips in.png -o out.dds --format bc1").succeeds().stderr;
    assert!(warning.contains("stretched to 48 x 4"), "{warning}");
}

#[test]
fn a_shrunk_image_is_filtered_in_linear_light_and_keeps_its_cells_apart() {
    let checker = with_image(96, 96, |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    assert!(levels(&checker, "--max-size 24 --wrap repeat")[0].pixels().all(|texel| texel[0].abs_diff(188) <= 1));

    let halves = with_image(100, 50, |x, _| if x < 50 { [255, 0, 0, 255] } else { [0, 0, 255, 255] });
    let first = &levels(&halves, "--max-size 30 --cells 2x1")[0];
    assert!(first.enumerate_pixels().all(|(x, _, texel)| texel[0] == if x < 15 { 255 } else { 0 }));
}

#[test]
fn a_sun_keeps_its_light_at_any_size() {
    let project = Project::new();
    let sky = image::Rgb32FImage::from_fn(50, 42, |x, y| [if (x, y) == (17, 9) { 4200.0 } else { 0.0 }; 3].into());
    sky.save(project.path("in.exr")).unwrap();
    for options in ["--whole-blocks", "--power-of-two up", "--power-of-two nearest", "--max-size 31"] {
        project.line(&format!("bake-mips in.exr -o out.ktx2 {options}")).succeeds();
        let reds = &half_float_reds(&project.read("out.ktx2"))[0];
        let mean = reds.iter().sum::<f32>() / reds.len() as f32;
        assert!((mean - 2.0).abs() < 0.005, "{options}: {mean}");
    }
}
