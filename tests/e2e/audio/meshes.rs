//! The shape of the audio collision: where it lies, and that it covers the ground exactly.

use glam::{DVec2, Vec3Swizzles};

use super::grounds::{Baked, DIRT, GRASS, ROCK, SAND, SURFACES, bake, obj_quad, painted_project, write_heights};
use crate::support::Project;

#[test]
fn four_corners_are_where_they_were_painted_on_an_oblong_terrain_away_from_the_origin() {
    let project = painted_project(6, 4, |x, y| [[GRASS, DIRT], [ROCK, SAND]][y as usize / 2][x as usize / 3]);
    write_heights(&project, 5, 3, |x, y| f64::from(x) / 8.0 + f64::from(y) / 8.0);
    let terrain = "heights.png --size 40,10 --origin 20000,5,-300 --height-range -8,8";
    let describe = |baked: &Baked, points: [[f64; 2]; 4]| {
        points
            .map(|[x, z]| baked.hits_at(20_000.0 + x, z - 300.0)[0])
            .map(|hit| format!("{} {:.1}", hit.surface, hit.height))
            .join(", ")
    };
    let points = [[5.0, 2.5], [35.0, 2.5], [5.0, 7.5], [35.0, 7.5]];
    let expected = "grass -1.0, dirt 5.0, rock 1.0, sand 7.0";
    assert_eq!(describe(&bake(&project, terrain), points), expected);
    assert_eq!(describe(&bake(&project, &format!("{terrain} --turn 90")), points.map(|[x, z]| [z, -x])), expected);
    assert_eq!(
        describe(&bake(&project, &format!("{terrain} --flip-rows --lift 1")), points),
        "grass 2.0, dirt 8.0, rock 0.0, sand 6.0"
    );
}

#[test]
fn every_form_of_a_height_map_gives_the_same_ground() {
    let project = painted_project(1, 1, |_, _| GRASS);
    let steps = [0u8, 51, 102, 255, 204, 153];
    write_heights(&project, 3, 2, |x, y| f64::from(steps[(y * 3 + x) as usize]) / 255.0);
    image::GrayImage::from_raw(3, 2, steps.to_vec()).unwrap().save(project.path("bytes.png")).unwrap();
    let metres = steps.map(|step| f32::from(step) / 51.0);
    image::Rgb32FImage::from_fn(3, 2, |x, y| [metres[(y * 3 + x) as usize]; 3].into())
        .save(project.path("h.exr"))
        .unwrap();
    project.write("h.RAW", steps);
    project.write("h.r16", steps.map(|step| (u16::from(step) << 8).to_be_bytes()).concat());
    project.write("h.r32", metres.map(f32::to_le_bytes).concat());
    for ground in [
        "heights.png --height-range 0,5",
        "bytes.png --height-range 0,5",
        "h.exr",
        "h.RAW --raw-size 3x2 --height-range 0,5",
        "h.r16 --raw-size 3,2 --big-endian --height-range 0,5.02",
        "h.r32 --raw-size 3,2",
    ] {
        let baked = bake(&project, &format!("{ground} --size 2,1 --tolerance 0.01"));
        assert!((baked.height_at(2.0, 0.0) - 2.0).abs() < 0.01, "{ground}");
        assert!((baked.height_at(0.0, 1.0) - 5.0).abs() < 0.01, "{ground}");
    }
    for (ground, words) in
        [("heights.png", "--size"), ("heights.png --size 9", "--height-range"), ("h.r32 --size 9", "--raw-size")]
    {
        project
            .line(&format!("bake-audio {ground} --surfaces surfaces.toml -o a.glb"))
            .fails(2, &[&ground[..5], words]);
    }
}

#[test]
fn the_ground_has_a_hole_where_a_height_map_has_no_data() {
    let project = painted_project(1, 1, |_, _| GRASS);
    for void in [f32::NAN, -9999.0, f32::MIN] {
        let height = |x: u32, y: u32| [if (x, y) == (2, 1) { void } else { 160.0 + x as f32 }; 3].into();
        image::Rgb32FImage::from_fn(9, 9, height).save(project.path("h.exr")).unwrap();
        for (options, z) in [("", 10.0), ("--flip-rows", 70.0)] {
            let baked = bake(&project, &format!("h.exr --size 80 {options}"));
            assert_eq!([baked.surface_at(20.0, z), baked.surface_at(20.0, 80.0 - z)], ["nothing", "grass"]);
            assert!((baked.area("grass") - 6100.0).abs() < 1.0 && (baked.height_at(40.0, z) - 164.0).abs() < 0.01);
            assert!(
                baked.report["warnings"]
                    .to_string()
                    .contains("1 of 81 heights have no data, the first at column 2, row 1")
            );
        }
    }
}

#[test]
fn a_path_of_one_metre_survives_on_noisy_ground_and_small_regions_are_merged() {
    let path_x = |z: f64| 16.0 + 6.0 * (z / 5.0).sin();
    let project =
        painted_project(128, 128, |x, y| match (f64::from(x) + 0.5) / 4.0 - path_x((f64::from(y) + 0.5) / 4.0) {
            across if across.abs() < 0.5 => DIRT,
            across if across.abs() > 2.0 && x % 9 == 4 && y % 7 == 3 => ROCK,
            _ => GRASS,
        });
    let mut random = fastrand::Rng::with_seed(1);
    write_heights(&project, 65, 65, |_, _| random.f64());
    for tolerance in [0.25, 1.0] {
        let baked = bake(&project, &format!("heights.png --size 32 --height-range 0,0.1 --tolerance {tolerance}"));
        for z in (0..320).map(|step| f64::from(step) / 10.0 + 0.05) {
            let width =
                (-30..30).filter(|&step| baked.surface_at(path_x(z) + f64::from(step) / 20.0, z) == "dirt").count();
            assert!(width >= 10, "{width} at {z}, {tolerance}");
        }
        assert!(baked.area("rock") == 0.0 && baked.triangles.len() < 200, "{}", baked.triangles.len());
        assert!(tolerance > 0.25 || baked.report["specks_removed"].as_u64().unwrap() > 100);
        assert!(baked.report["wrong_area_m2"].as_f64().unwrap() > 5.0);
        assert_eq!(baked.report["surfaces"][2]["wrong_share"], 1.0);
    }
    assert!(bake(&project, "heights.png --size 32 --height-range 0,0.1 --smallest-area 0").area("rock") > 1.0);
}

#[test]
fn paint_one_texel_smaller_than_the_heights_is_not_shifted_and_tiles_leave_no_cracks() {
    let project = painted_project(512, 512, |x, y| if x >= 100 { DIRT } else { [GRASS, ROCK][usize::from(y >= 500)] });
    write_heights(&project, 513, 513, |x, y| 0.5 + (f64::from(x) / 23.0).sin() * (f64::from(y) / 31.0).cos() / 2.0);
    let baked = bake(&project, "heights.png --size 512 --height-range 0,20 --tile-size 150");
    baked.assert_covers_rectangle(DVec2::ZERO, DVec2::splat(512.0));
    assert_eq!(
        [[99.99, 77.0], [100.01, 77.0], [50.0, 499.99], [50.0, 500.01]].map(|[x, z]| baked.surface_at(x, z)),
        ["grass", "dirt", "grass", "rock"]
    );
    for triangle in &baked.triangles {
        let corners = triangle.corners.map(|corner| corner.xz());
        let centre = corners.iter().sum::<DVec2>() / 3.0;
        let tile_min = (centre / 150.0).floor() * 150.0;
        assert!(corners.iter().all(|corner| corner.cmpge(tile_min).all() && corner.cmple(tile_min + 150.0).all()));
    }
    assert_eq!(baked.node_names().len(), 16 + 4 + 1);
    assert!(baked.node_names().contains(&"rock_audio_x0_z3"));
}

#[test]
fn random_paint_tiles_random_ground_exactly_and_within_the_tolerance() {
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let columns = random.u32(2..14);
        let rows = random.u32(2..14);
        let is_soft = random.bool();
        let width = random.u32(1..24);
        let height = random.u32(1..24);
        let mut texels = random.fork();
        let project = painted_project(width, height, |_, _| match is_soft {
            true => [texels.u8(..), texels.u8(..), texels.u8(..128), 255],
            false => [GRASS, DIRT, ROCK, SAND][texels.usize(..4)],
        });
        let levels: Vec<f64> = (0..columns * rows).map(|_| f64::from(random.u8(..)) / 255.0).collect();
        write_heights(&project, columns, rows, |x, y| levels[(y * columns + x) as usize]);

        let max_height = random.f64() * 4.0;
        let tolerance = 0.04 + random.f64() * 0.5;
        let tiles = if random.bool() { format!("--tile-size {}", 2.0 + random.f64() * 5.0) } else { String::new() };
        let baked = bake(
            &project,
            &format!("heights.png --size 12,9 --height-range 0,{max_height} --tolerance {tolerance} {tiles}"),
        );
        baked.assert_covers_rectangle(DVec2::ZERO, DVec2::new(12.0, 9.0));

        for _ in 0..300 {
            let uv = DVec2::new(random.f64(), random.f64());
            let grid_point = uv * DVec2::new((columns - 1).into(), (rows - 1).into());
            let cell = grid_point.as_uvec2();
            let corner_height =
                |right: u32, down: u32| levels[((cell.y + down) * columns + cell.x + right) as usize] * max_height;
            // Each cell is two triangles, which meet along the diagonal from (1, 0) to (0, 1).
            let DVec2 { x, y } = grid_point.fract();
            let ground_height = if x + y < 1.0 {
                corner_height(0, 0) * (1.0 - x - y) + corner_height(1, 0) * x + corner_height(0, 1) * y
            } else {
                corner_height(1, 1) * (x + y - 1.0) + corner_height(1, 0) * (1.0 - y) + corner_height(0, 1) * (1.0 - x)
            };
            let error = (baked.height_at(uv.x * 12.0, uv.y * 9.0) - ground_height).abs();
            assert!(error <= tolerance + 1e-3, "seed {seed}");
        }
    }
}

#[test]
fn a_bridge_keeps_its_own_surface_over_the_path_and_other_nodes_can_be_left_out() {
    let project = painted_project(5, 1, |x, _| if x == 2 { DIRT } else { GRASS });
    let bridge = obj_quad("bridge", [2.0, 8.0], [4.0, 6.0], 0.2, [0.0; 2]);
    let roof = obj_quad("roof", [0.0, 9.0], [0.0, 9.0], 9.0, [0.0; 2]);
    project.write("more.obj", bridge + &roof);
    project.write("surfaces.toml", format!("{SURFACES}[[cover]]\nsurface = 'wood'\nnodes = ['Bri*']"));
    for choice in ["--ignore roof", "--nodes lawn --nodes bridge"] {
        let baked = bake(&project, &format!("ground.obj more.obj {choice}"));
        assert_eq!(baked.hits_at(5.0, 5.0).iter().map(|hit| hit.surface).collect::<Vec<_>>(), ["wood", "dirt"]);
        assert_eq!(baked.triangles.len(), 8);
        assert!(baked.report["wrong_share"].as_f64().unwrap() < 0.001);
    }
}

#[test]
fn walls_and_undersides_stay_and_ground_that_is_doubled_or_upside_down_is_repaired() {
    let project = painted_project(1, 1, |_, _| GRASS);
    project.write(
        "surfaces.toml",
        "default = 'top'\ncover = [{surface = 'side', slope = [80, 100]}, {surface = 'low', height = [-1, 0.5]}]",
    );
    let corners = "v 0 0 0\nv 4 0 0\nv 4 0 4\nv 0 0 4\nv 0 2 0\nv 4 2 0\nv 4 2 4\nv 0 2 4\n";
    project.write("box.obj", format!("{corners}f 1 2 3 4\nf 8 7 6 5\nf 1 5 6 2\nf 2 6 7 3\nf 3 7 8 4\nf 4 8 5 1\n"));
    let baked = bake(&project, "box.obj --tolerance 0.05");
    let areas = [0, 1, 2].map(|surface| baked.report["surfaces"][surface]["area_m2"].as_f64().unwrap().round());
    assert_eq!(areas, [24.0, 24.0, 16.0]);
    assert_eq!(baked.triangles.len(), 20);

    for faces in ["f 5 6 7\nf 5 7 8\n", "f 5 6 7\nf 5 7 8\nf 7 6 5\nf 8 7 5\nf 5 5 6\n"] {
        project.write("sheet.obj", format!("{corners}{faces}"));
        let baked = bake(&project, "sheet.obj");
        assert_eq!(baked.triangles.len(), 2);
        assert_eq!(baked.area("top"), 16.0);
    }
}

const ROLLING_GROUND: &str = "heights.png --size 64 --height-range 0,12";

fn rolling_fraction(x: u32, y: u32) -> f64 {
    0.5 + (f64::from(x) / 5.0).sin() * (f64::from(y) / 7.0).cos() / 2.0
}

fn worst_height_error(baked: &Baked) -> f64 {
    let samples = (1..64).flat_map(|x| (1..64).map(move |y| (x, y)));
    samples
        .map(|(x, y)| (baked.height_at(x.into(), y.into()) - 12.0 * rolling_fraction(x, y)).abs())
        .fold(0.0, f64::max)
}

/// Hills, with a disc of dirt 20 m in radius.
fn rolling_project() -> Project {
    let project =
        painted_project(
            64,
            64,
            |x, y| if (f64::from(x) - 30.0).hypot(f64::from(y) - 30.0) < 20.0 { DIRT } else { GRASS },
        );
    write_heights(&project, 65, 65, rolling_fraction);
    project
}

#[test]
fn borders_and_heights_each_keep_their_own_tolerance() {
    let project = rolling_project();
    let [close_border, close_height] = ["0.1 --height-tolerance 3", "3 --height-tolerance 0.1"]
        .map(|options| bake(&project, &format!("{ROLLING_GROUND} --border-tolerance {options}")));
    assert!(worst_height_error(&close_height) <= 0.11);
    assert!((1.0..=3.01).contains(&worst_height_error(&close_border)));
    for step in 0..90 {
        let (sine, cosine) = f64::from(step * 4).to_radians().sin_cos();
        let surface = |radius: f64| close_border.surface_at(30.5 + radius * cosine, 30.5 + radius * sine);
        assert_eq!([surface(19.2), surface(20.8)], ["dirt", "grass"]);
    }
    assert!(close_border.triangles.len() < close_height.triangles.len());
    assert_eq!(close_border.report["border_tolerance_m"], 0.1);
}

#[test]
fn a_limit_on_triangles_raises_the_tolerance_or_says_what_is_needed() {
    let project = rolling_project();
    let baked = bake(&project, &format!("{ROLLING_GROUND} --max-triangles 300"));
    assert!((240..=300).contains(&baked.triangles.len()), "{}", baked.triangles.len());
    let tolerance = baked.report["tolerance_m"].as_f64().unwrap();
    assert!(tolerance > 0.25 && worst_height_error(&baked) <= tolerance + 0.01, "{}", baked.report);
    let line =
        format!("bake-audio {ROLLING_GROUND} --surfaces surfaces.toml -o a.glb --tile-size 16 --max-triangles 9");
    project.line(&line).fails(1, &["32 triangles"]);
}

#[test]
fn noise_over_a_wide_ground_is_refused_with_the_way_out() {
    let mut random = fastrand::Rng::with_seed(1);
    let project = painted_project(64, 64, |_, _| [GRASS, DIRT, ROCK][random.usize(..3)]);
    project.write("surfaces.toml", format!("{SURFACES}rect = [0, 0, 16, 16]\nwrap = 'repeat'"));
    project.write("wide.obj", obj_quad("lawn", [0.0, 700.0], [0.0, 700.0], 0.0, [0.0, 1.0]));
    project
        .line("bake-audio wide.obj --surfaces surfaces.toml -o a.glb")
        .fails(2, &["surfaces.toml", "noise", "--tolerance"]);
}

#[test]
fn absurd_numbers_are_refused_by_name() {
    let project = painted_project(1, 1, |_, _| GRASS);
    project.write("h.r8", [0; 4]);
    let line = "bake-audio --surfaces surfaces.toml -o a.glb --grid-output g.png";
    let positive = [
        "tolerance",
        "border-tolerance",
        "height-tolerance",
        "max-triangles",
        "tile-size",
        "cell-size",
        "size",
        "raw-size",
    ];
    let absurd = positive.into_iter().flat_map(|key| ["nan", "0", "-1", "1e30"].map(|value| (key, value)));
    for (key, value) in absurd.chain([
        ("smallest-area", "1e30"),
        ("lift", "inf"),
        ("origin", "0,1e30,0"),
        ("height-range", "0,1e30"),
        ("turn", "1e30"),
        ("raw-size", "2.5"),
    ]) {
        let outcome = project.line(&format!("{line} h.r8 --size 9 --height-range 0,1 --{key}={value}"));
        outcome.fails(2, &["invalid value", &format!("--{key} ")]);
    }
    project.line(&format!("{line} ground.obj --scale 1e9")).fails(2, &["ground.obj", "from the origin"]);
}
