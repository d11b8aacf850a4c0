//! bake-sprite's polygons: safe, tight, and in the files that an engine loads.

use glam::{DVec2, Vec2, Vec3};
use serde_json::Value;

use crate::support::pictures::{self, with_image};
use crate::support::{Project, repository_file};

const WHITE: [u8; 4] = [255; 4];
const CLEAR: [u8; 4] = [255, 255, 255, 0];
/// The corners of the square in which a bilinear sample reads a texel, in texels from its top left.
const BILINEAR_SUPPORT: [DVec2; 4] =
    [DVec2::new(-0.5, -0.5), DVec2::new(1.5, -0.5), DVec2::new(-0.5, 1.5), DVec2::new(1.5, 1.5)];

struct Baked {
    table: Value,
    report: Value,
}

impl Baked {
    fn fill_saved(&self) -> f64 {
        self.report["fill_saved"].as_f64().unwrap()
    }
}

#[track_caller]
fn bake(project: &Project, options: &str) -> Baked {
    project.line(&format!("bake-sprite in.png -o out.json --report report.json {options}")).succeeds();
    Baked { table: project.json("out.json"), report: project.json("report.json") }
}

fn parse_points(list: &Value) -> Vec<DVec2> {
    serde_json::from_value::<Vec<[f64; 2]>>(list.clone()).unwrap().into_iter().map(DVec2::from).collect()
}

/// A polygon whose corners all coincide contains nothing.
fn contains(polygon: &[DVec2], point: DVec2) -> bool {
    let mut edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    polygon.iter().any(|corner| *corner != polygon[0]) && edges.all(|(a, b)| (b - a).perp_dot(point - a) <= 1e-6)
}

#[test]
fn no_visible_texel_is_clipped_and_no_polygon_leaves_its_cell() {
    let mut random = fastrand::Rng::with_seed(8);
    for case in 0..80 {
        let columns = random.u32(1..4);
        let rows = random.u32(1..4);
        let corners = random.usize(4..13);
        let width = random.u32(columns..90);
        let height = random.u32(rows..90);
        let visible_texels: Vec<_> =
            (0..random.u8(1..60)).map(|_| (random.u32(..width), random.u32(..height))).collect();
        let project = with_image(width, height, |x, y| [9, 9, 9, u8::from(visible_texels.contains(&(x, y)))]);
        let all_frames = if case % 4 == 0 { "--all-frames" } else { "" };
        let options = format!("--cells {columns}x{rows} --corners {corners} --levels {} {all_frames}", case % 3 + 1);
        let frames = bake(&project, &options).table["frames"].clone();
        for frame in frames.as_array().unwrap() {
            let polygon = parse_points(&frame["corners"]);
            assert_eq!(polygon.len(), corners);
            assert!(polygon.iter().all(|corner| (corner - 0.5).abs().max_element() <= 0.5));
        }

        let size = DVec2::new(width.into(), height.into());
        let cells = DVec2::new(columns.into(), rows.into());
        for (x, y) in visible_texels {
            // A texel belongs to the cell that holds its centre.
            let column = (2 * x + 1) * columns / (2 * width);
            let row = (2 * y + 1) * rows / (2 * height);
            let polygon = parse_points(&frames[(row * columns + column) as usize]["corners"]);
            for offset in BILINEAR_SUPPORT {
                let point =
                    (DVec2::new(x.into(), y.into()) + offset) / size * cells - DVec2::new(column.into(), row.into());
                assert!(contains(&polygon, point.clamp(DVec2::ZERO, DVec2::ONE)), "case {case}: texel {x}, {y}");
            }
        }
    }
}

#[cfg(feature = "mips")]
#[test]
fn a_bilinear_sample_of_a_baked_chain_is_clear_outside_the_polygon() {
    let mut random = fastrand::Rng::with_seed(2);
    for case in 0..48 {
        let width = random.u32(40..130);
        let height = random.u32(40..130);
        let mip = case % 4;
        let mut middle = |side: u32| random.u32(side / 4..side * 3 / 4);
        let blocks: Vec<_> = (0..9).map(|_| (middle(width) / 3, middle(height) / 3)).collect();
        let project = with_image(width, height, |x, y| if blocks.contains(&(x / 3, y / 3)) { WHITE } else { CLEAR });
        let (filter, margin) =
            [("box", 0), ("nearest", 0), ("histogram", 4 << mip), ("kaiser", 2 << mip)][case / 4 % 4];
        let polygon =
            parse_points(&bake(&project, &format!("--levels {} --margin {margin}", mip + 1)).table["frames"][0]["uvs"]);
        for level in &pictures::levels(&project, &format!("--filter {filter}"))[..=mip] {
            let size = DVec2::new(level.width().into(), level.height().into());
            for (x, y, _) in level.enumerate_pixels().filter(|(_, _, texel)| texel[3] > 0) {
                for offset in BILINEAR_SUPPORT {
                    let point = ((DVec2::new(x.into(), y.into()) + offset) / size).clamp(DVec2::ZERO, DVec2::ONE);
                    assert!(contains(&polygon, point), "case {case}: {filter}, texel {x}, {y} of {size}");
                }
            }
        }
    }
}

#[test]
fn a_block_gets_exactly_its_filter_support() {
    let project = with_image(64, 32, |x, y| if (17..30).contains(&x) && (9..14).contains(&y) { WHITE } else { CLEAR });
    for (options, texels) in
        [("--levels 1", 14.0 * 6.0), ("--levels 3", 20.0 * 12.0), ("--levels 1 --margin 2", 18.0 * 10.0)]
    {
        assert!((bake(&project, options).fill_saved() - (1.0 - texels / 2048.0)).abs() < 1e-9, "{options}");
    }
    let whole = bake(&project, "--levels 15");
    assert_eq!(whole.report["levels"], 7);
    assert_eq!(whole.fill_saved(), 0.0);
    assert!(whole.report["warnings"].to_string().contains("fills its quad"));
}

#[test]
fn visibility_follows_the_blend_mode_and_the_cutoff() {
    let additive = with_image(16, 16, |x, y| [0, if (x, y) == (8, 8) { 200 } else { 2 }, 0, 255]);
    assert_eq!(bake(&additive, "--levels 1").fill_saved(), 0.0);
    let with_cutoff = bake(&additive, "--levels 1 --cutoff 0.01");
    assert_eq!(with_cutoff.report["visible"], "color");
    assert_eq!(with_cutoff.fill_saved(), 1.0 - 4.0 / 256.0);

    let glow = with_image(16, 16, |x, y| [u8::from((x, y) == (4, 8)), 0, 0, u8::from((x, y) == (8, 8))]);
    assert_eq!(bake(&glow, "--levels 1").fill_saved(), 1.0 - 4.0 / 256.0);
    assert_eq!(bake(&glow, "--levels 1 --visible either").fill_saved(), 1.0 - 12.0 / 256.0);
}

#[test]
fn the_mesh_faces_forward_covers_the_reported_area_and_skips_empty_cells() {
    let project = with_image(96, 32, |x, y| {
        let radius = [6, 0, 12][x as usize / 32];
        if (x % 32).abs_diff(16).pow(2) + y.abs_diff(14).pow(2) < radius * radius { WHITE } else { CLEAR }
    });
    let line = "bake-sprite in.png --cells 3x1 --levels 1 -o out.glb --table-output out.json --report report.json";
    project.line(line).succeeds();
    let file = gltf::Gltf::from_slice(&project.read("out.glb")).unwrap();
    let report = project.json("report.json");
    assert_eq!(file.nodes().map(|node| node.mesh().is_some()).collect::<Vec<_>>(), [true, false, true]);
    assert_eq!(project.json("out.json")["frames"][1]["empty"], true);
    assert_eq!(report["empty_frames"], 1);

    for (frame, mesh) in [0, 2].into_iter().zip(file.meshes()) {
        let primitive = mesh.primitives().next().unwrap();
        let reader = primitive.reader(|_| file.blob.as_deref());
        let positions: Vec<Vec3> = reader.read_positions().unwrap().map(Vec3::from).collect();
        let corners: Vec<Vec3> =
            reader.read_indices().unwrap().into_u32().map(|index| positions[index as usize]).collect();
        let areas: Vec<f32> = corners.as_chunks().0.iter().map(|&[a, b, c]| (b - a).cross(c - a).z / 2.0).collect();
        assert!(areas.len() == 6 && areas.iter().all(|&area| area > 0.0));
        assert!((f64::from(areas.iter().sum::<f32>()) - report["frame_areas"][frame].as_f64().unwrap()).abs() < 1e-6);
        for (position, uv) in positions.iter().zip(reader.read_tex_coords(0).unwrap().into_f32()) {
            assert!(Vec2::new((frame as f32 + position.x + 0.5) / 3.0, 0.5 - position.y).abs_diff_eq(uv.into(), 1e-6));
        }
    }
    project.line(&format!("{line} --all-frames")).succeeds();
    assert_eq!(gltf::Gltf::from_slice(&project.read("out.glb")).unwrap().nodes().len(), 1);
    assert_eq!(project.json("report.json")["frame_areas"][0], report["frame_areas"][2]);
}

#[test]
fn threads_change_nothing() {
    let project = Project::new();
    project.write("in.png", std::fs::read(repository_file("assets-src/particles/sparkle.png")).unwrap());
    let bake_with = |jobs: u32| {
        bake(&project, &format!("--cells 2x2 --preview cut.png -j {jobs}"));
        [project.read("out.json"), project.read("cut.png")]
    };
    assert!(bake_with(1) == bake_with(3));
}

#[test]
fn bad_requests_are_explained_and_an_empty_sprite_is_warned_of() {
    let project = with_image(100, 100, |_, _| CLEAR);
    project.line("bake-sprite in.png -o out.glb --cells 128x128").fails(2, &["in.png", "cannot hold", "--cells"]);
    project.line("bake-sprite in.png -o out.glb --cells 100x100").fails(2, &["10000 frames", "4096"]);
    project.line("bake-sprite in.png -o out.glb --corners 3").fails(2, &["--corners"]);
    project.line("bake-sprite in.png -o out.obj").fails(2, &[".glb or .json"]);
    let empty = project.line("bake-sprite in.png -o out.glb --preview cut.png").succeeds();
    assert!(empty.stderr.contains("no texel is visible"));
}
