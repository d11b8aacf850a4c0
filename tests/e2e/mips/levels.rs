//! What `bake-mips` puts in each level, read back from PNG files by the `image` crate.

use image::{Rgba32FImage, RgbaImage};

use crate::support::pictures::{FILTERS, half_float_reds, levels, with_image};
use crate::support::{Project, repository_file};

const RED: [u8; 4] = [255, 0, 0, 255];

/// The column and row of the cell that holds a texel's centre, in a flipbook of 5 x 3 cells.
fn cell_of(x: u32, y: u32, (width, height): (u32, u32)) -> (u32, u32) {
    ((2 * x + 1) * 5 / (2 * width), (2 * y + 1) * 3 / (2 * height))
}

/// The share of a level's texels that pass a test.
fn share(level: &RgbaImage, test: impl Fn([u8; 4]) -> bool) -> f32 {
    level.pixels().filter(|texel| test(texel.0)).count() as f32 / level.pixels().len() as f32
}

#[test]
fn a_checker_averages_to_188_as_colour_and_128_as_data() {
    let project = with_image(8, 8, |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    for (role, grey) in [("color", 188), ("data", 128)] {
        let levels = levels(&project, &format!("--filter box --role {role}"));
        assert!(levels[1..].iter().flat_map(RgbaImage::pixels).all(|texel| texel.0 == [grey, grey, grey, 255]));
    }
}

#[test]
fn foliage_keeps_its_coverage_down_to_16_texels_where_a_plain_average_loses_it() {
    let project = Project::new();
    project.write("in.png", std::fs::read(repository_file("assets-src/foliage/fern.png")).unwrap());
    let max_error = |options: &str, cutoff: u8| {
        let shares: Vec<f32> =
            levels(&project, options).iter().map(|level| share(level, |texel| texel[3] >= cutoff)).collect();
        shares[1..=4].iter().map(|share| (share - shares[0]).abs()).fold(0.0, f32::max)
    };
    assert!(max_error("--role cutout", 128) <= 0.005);
    assert!(max_error("--role cutout --filter box --cutoff 0.8", 204) <= 0.005);
    assert!(max_error("--filter box", 204) > 0.05);
}

#[test]
fn colour_under_clear_texels_makes_no_fringe_but_survives_as_data() {
    let project = with_image(16, 16, |x, y| if (3..10).contains(&x) && y > 4 { RED } else { [0, 255, 0, 0] });
    for filter in FILTERS {
        let all = levels(&project, &format!("--filter {filter}"));
        assert!(all.iter().flat_map(RgbaImage::pixels).all(|texel| texel.0[..3] == RED[..3]), "{filter}");
    }
    let kept = levels(&project, "--filter lanczos --keep-hidden-color");
    assert_eq!(kept[0][(0, 0)].0, [0, 255, 0, 0]);
    assert!(kept.iter().flat_map(RgbaImage::pixels).all(|texel| texel[3] < 8 || texel[1] < 8));
    assert!(levels(&project, "--role data --filter box")[..2].iter().all(|level| level[(0, 0)].0 == [0, 255, 0, 0]));
}

#[test]
fn any_size_ends_at_one_texel_and_the_last_row_and_column_count() {
    for (width, height, count) in [(2048, 1024, 12), (5, 3, 3), (1, 7, 3), (1, 1, 1)] {
        let project =
            with_image(width, height, |x, y| [u8::from(x + 1 == width) * 255, u8::from(y + 1 == height) * 255, 0, 255]);
        let levels = levels(&project, "--role data --filter box");
        assert_eq!((levels.len(), levels[count - 1].dimensions()), (count, (1, 1)));
        assert_eq!(levels[count - 1][(0, 0)].0[..2], [width, height].map(|side| (255.0 / side as f32).round() as u8));
    }
}

#[test]
fn wrapping_in_u_leaves_no_seam_while_the_top_stays_out_of_the_bottom() {
    let image = |shift: u32| {
        with_image(32, 32, move |x, y| [((x + shift) % 32 * 37 % 256) as u8, u8::from(y < 4) * 255, 0, 255])
    };
    let [plain, shifted] =
        [0, 16].map(|shift| levels(&image(shift), "--filter lanczos --wrap repeat,clamp").swap_remove(1));
    assert!((0..16).all(|x| plain[(x, 8)] == shifted[((x + 8) % 16, 8)] && plain[(x, 15)][1] == 0));
    assert!(levels(&image(0), "--filter lanczos --wrap repeat")[1][(0, 15)][1] > 0);
}

#[test]
fn opposing_slopes_give_unit_normals_and_more_roughness_and_a_flat_map_changes_nothing() {
    let bumpy = with_image(8, 8, |x, _| if x % 2 == 0 { [218, 128, 218, 60] } else { [37, 128, 218, 60] });
    let cancelling = with_image(8, 8, |x, _| if x % 2 == 0 { [255, 128, 128, 60] } else { [0, 127, 127, 60] });
    for project in [&bumpy, &cancelling] {
        for texel in levels(project, "--role normal --roughness a")[1..].iter().flat_map(RgbaImage::pixels) {
            assert!(texel[0].abs_diff(128) <= 1 && texel[2] == 255 && texel[3] > 180, "{texel:?}");
        }
    }
    let flat = with_image(8, 8, |_, _| [128, 128, 255, 60]);
    assert!(
        levels(&flat, "--role normal --roughness a")
            .iter()
            .flat_map(RgbaImage::pixels)
            .all(|texel| texel.0 == [128, 128, 255, 60])
    );

    flat.write("normals.png", bumpy.read("in.png"));
    let packed = levels(&flat, "--role data --roughness g --normal-map normals.png");
    assert!(packed[0][(0, 0)][1] == 128 && packed[1][(0, 0)][1] > 180 && packed[1][(0, 0)][0] == 128);
}

#[test]
fn flip_green_inverts_only_green_and_a_missing_z_is_reconstructed() {
    let flipped = levels(&with_image(2, 2, |_, _| [128, 218, 0, 255]), "--role normal --flip-green");
    assert!(
        flipped.iter().all(|level| level[(0, 0)].0.iter().zip([128, 37, 217, 255]).all(|(a, b)| a.abs_diff(b) <= 1))
    );
}

#[test]
fn a_very_bright_texel_neither_rings_nor_is_clamped() {
    let project = Project::new();
    let image = Rgba32FImage::from_fn(32, 32, |x, y| {
        if (x, y) == (13, 13) { [5000.0, 5000.0, 5000.0, 1.0] } else { [0.5, 0.5, 0.5, 1.0] }.into()
    });
    image.save(project.path("in.exr")).unwrap();
    for filter in ["box", "kaiser", "lanczos"] {
        project.line(&format!("bake-mips in.exr -o out.ktx2 --filter {filter}")).succeeds();
        let reds: Vec<Vec<f32>> = half_float_reds(&project.read("out.ktx2"));
        assert!(reds.iter().flatten().all(|&red| red >= 0.499), "{filter}");
        assert!(reds[1].iter().any(|&red| red > 900.0) && reds[5][0] > 4.0, "{filter}");
    }
}

#[test]
fn flipbook_cells_never_bleed_even_where_they_do_not_divide_the_image() {
    let colour = |(column, row): (u32, u32)| [column as u8 * 60, row as u8 * 120, 7];
    let project = with_image(128, 64, |x, y| {
        let [red, green, blue] = colour(cell_of(x, y, (128, 64)));
        if (x + y) % 3 == 0 { [255, 255, 255, 0] } else { [red, green, blue, 255] }
    });
    for filter in FILTERS {
        for level in &levels(&project, &format!("--cells 5x3 --filter {filter}"))[..5] {
            assert!(
                level.enumerate_pixels().all(|(x, y, texel)| texel.0[..3] == colour(cell_of(x, y, level.dimensions()))),
                "{filter}"
            );
        }
    }
}

#[test]
fn colour_and_alpha_take_their_own_filters_until_the_level_where_both_change() {
    let project = with_image(16, 16, |x, _| [(x % 2 * 200) as u8; 4]);
    let levels = levels(&project, "--role data --filter nearest --alpha-filter box --filter-from 3=box");
    assert_eq!([1, 2, 3].map(|level| levels[level][(0, 0)].0), [[200, 200, 200, 100], [0, 0, 0, 100], [100; 4]]);
}

#[test]
fn nearest_and_histogram_keep_the_contrast_that_a_box_loses() {
    let project = Project::new();
    project.write("in.png", std::fs::read(repository_file("assets-src/particles/froth.png")).unwrap());
    let [nearest, histogram, boxed] = ["nearest", "histogram", "box"].map(|filter| {
        project.line(&format!("bake-mips in.png -o out.ktx2 --filter {filter} --report r.json")).succeeds();
        let level = &project.json("r.json")["textures"][0]["levels"][3];
        [&level["contrast"][3], &level["histogram_distance"][3]].map(|figure| figure.as_f64().unwrap())
    });
    assert!(nearest[0] > 0.93 && histogram[0] > 0.93 && boxed[0] < 0.8, "{nearest:?} {histogram:?} {boxed:?}");
    assert!(histogram[1] < 2.0 && boxed[1] > 10.0, "{histogram:?} {boxed:?}");
}

/// The means of linear red weighted by alpha, and of alpha.
fn mean_light_and_alpha(texels: impl Iterator<Item = [u8; 4]>) -> [f32; 2] {
    let linear = |byte: u8| match f32::from(byte) / 255.0 {
        dark if dark <= 0.04045 => dark / 12.92,
        value => ((value + 0.055) / 1.055).powf(2.4),
    };
    let all: Vec<[f32; 2]> =
        texels.map(|texel| [linear(texel[0]), 1.0].map(|value| value * f32::from(texel[3]) / 255.0)).collect();
    [0, 1].map(|channel| all.iter().map(|texel| texel[channel]).sum::<f32>() / all.len() as f32)
}

#[test]
fn by_default_stripes_stay_half_black_and_half_white_even_in_a_corner() {
    for side in [256, 32] {
        let is_white = |x: u32, y: u32| x % 2 == 1 && x.max(y) < side;
        let project = with_image(256, 256, |x, y| if is_white(x, y) { [255; 4] } else { [0, 0, 0, 255] });
        for (index, level) in levels(&project, "").iter().enumerate().take(4) {
            let corner = image::imageops::crop_imm(level, 0, 0, side >> index, side >> index).to_image();
            let white = share(&corner, |texel| texel[0] > 220);
            let black = share(&corner, |texel| texel[0] < 90);
            assert!((white - 0.5).abs() < 0.07 && (black - 0.5).abs() < 0.07, "{side} {index}: {white} {black}");
        }
        assert!(levels(&project, "--filter nearest")[1][(0, 0)].0 == [255; 4]);
    }
}

#[test]
fn by_default_every_frame_of_a_flipbook_keeps_its_brightness_and_the_last_level_its_opacity() {
    let project = with_image(256, 128, |x, y| {
        let (column, row) = cell_of(x, y, (256, 128));
        let radius = ((x * 5 % 256) as f32 / 128.0 - 1.0).hypot((y * 3 % 128) as f32 / 64.0 - 1.0);
        let noise = fastrand::Rng::with_seed(u64::from(x << 16 | y)).u8(..);
        [noise.max(80), noise / 2, 30, if radius < 0.4 + 0.04 * (column + 5 * row) as f32 { 255 } else { 0 }]
    });
    let levels = levels(&project, "--cells 5x3");
    let frame = |level: &RgbaImage, wanted: Option<(u32, u32)>| {
        let is_wanted = |x, y| wanted.is_none_or(|wanted| cell_of(x, y, level.dimensions()) == wanted);
        mean_light_and_alpha(level.enumerate_pixels().filter(|(x, y, _)| is_wanted(*x, *y)).map(|(.., texel)| texel.0))
    };
    for level in &levels[1..] {
        let frames =
            (0..15).map(|index| Some((index % 5, index / 5))).filter(|_| level.width() >= 5 && level.height() >= 3);
        for wanted in frames.chain((level.width() < 5).then_some(None)) {
            let ratios = [0, 1].map(|channel| frame(level, wanted)[channel] / frame(&levels[0], wanted)[channel]);
            assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() < 0.05), "{} {wanted:?}: {ratios:?}", level.width());
        }
    }
}

#[test]
fn by_default_a_dim_channel_of_data_costs_the_others_no_contrast() {
    let spark = |x: u32, y: u32| fastrand::Rng::with_seed(u64::from(x << 16 | y)).f32().powi(12);
    let reds = |blue: f32| {
        let project = with_image(64, 64, |x, y| [(spark(x, y) * 255.0) as u8, 0, (spark(y, x) * blue) as u8, 255]);
        let levels = levels(&project, "--role data");
        Vec::from_iter(levels.iter().flat_map(RgbaImage::pixels).map(|texel| texel[0]))
    };
    assert!(reds(12.0) == reds(0.0));
}

#[test]
fn by_default_a_smooth_picture_s_large_levels_are_picked_unchanged() {
    let project = with_image(256, 256, |x, y| [x as u8, y as u8, 90, 255]);
    assert!(levels(&project, "")[1] == levels(&project, "--filter nearest")[1]);
}

#[test]
fn a_normal_map_is_detected_and_a_blue_picture_is_not_one() {
    let role = |texel: fn(u32, u32) -> [u8; 4], options: &str| {
        let project = with_image(32, 32, texel);
        project.line(&format!("bake-mips in.png -o a.ktx2 --report r.json {options}")).succeeds();
        project.json("r.json")["textures"][0]["role"].as_str().unwrap().to_owned()
    };
    let bumps = |x, y| if y < 8 { [0, 0, 0, 255] } else { [[218, 128, 218, 255], [37, 128, 218, 255]][x as usize % 2] };
    assert_eq!(["", "--format bc5", "--role color"].map(|options| role(bumps, options)), ["normal", "normal", "color"]);
    assert_eq!(role(|_, y| [100 + y as u8, 160, 250, 255], ""), "color");
    assert_eq!([role(|_, _| [128; 4], ""), role(|_, _| [0; 4], ""), role(|_, _| [0, 0, 255, 255], "")], ["color"; 3]);
}

#[test]
fn a_separate_alpha_is_premultiplied_in_linear_light() {
    let project = with_image(4, 4, |_, _| [255; 4]);
    project.write("mask.png", with_image(4, 4, |_, _| [128, 128, 128, 255]).read("in.png"));
    assert_eq!(levels(&project, "--alpha mask.png")[1][(0, 0)].0, [255, 255, 255, 128]);
    assert_eq!(levels(&project, "--alpha mask.png --premultiply")[1][(0, 0)].0, [188, 188, 188, 128]);
}

#[test]
fn a_hand_made_level_replaces_the_one_of_its_size() {
    let project = with_image(8, 4, |_, _| [9, 9, 9, 255]);
    project.write("mine.png", with_image(2, 1, |_, _| RED).read("in.png"));
    let reds: Vec<u8> = levels(&project, "--level-image mine.png").iter().map(|level| level[(0, 0)][0]).collect();
    assert_eq!(reds, [9, 9, 255, 9]);
    project
        .line("bake-mips in.png -o a.dds --level-image mine.png --levels 2")
        .fails(2, &["mine.png is 2 x 1", "4 x 2"]);
}

#[test]
fn flip_v_flips_every_level_vertically() {
    let project = with_image(12, 10, |x, y| [x as u8 * 20, y as u8 * 25, 0, 255]);
    let flipped: Vec<_> = levels(&project, "").iter().map(image::imageops::flip_vertical).collect();
    assert_eq!(levels(&project, "--flip-v"), flipped);
}

#[test]
fn a_flipped_ktx2_says_so_and_is_read_upright() {
    let project = with_image(12, 10, |x, y| [x as u8 * 20, y as u8 * 25, 0, 255]);
    project.line("bake-mips in.png -o flipped.ktx2 --flip-v").succeeds();
    let file = ktx2::Reader::new(project.read("flipped.ktx2")).unwrap();
    assert_eq!(file.key_value_data().next(), Some(("KTXorientation", &b"ru\0"[..])));
    project.line("bake-mips flipped.ktx2 -o again.ktx2").succeeds();
    project.line("bake-mips in.png -o upright.ktx2").succeeds();
    assert_eq!(project.read("again.ktx2"), project.read("upright.ktx2"));
}
