//! How `bake-impostor` shares and stores its pages, and what it refuses.

use glam::{Quat, Vec2, Vec3};
use serde_json::json;

use crate::support::Project;
use crate::support::buildings::{TestBuilding, Viewer};

/// The bytes before the first level of a DDS file with a DX10 header.
const DDS_HEADER_BYTES: usize = 148;
/// The default of `--levels`.
const DEFAULT_LEVELS: usize = 3;
/// Just under the half texel that a bilinear sample reaches each way.
const BILINEAR_REACH: f32 = 0.49;
const ONE_TRIANGLE_OBJ: &str = "v 0 0 0\nv 2 0 0\nv 0 2 0\nf 1 2 3\n";

/// Adds the mesh of a box with noise in one colour channel, so that no chart is flat and no two are equal.
fn add_noisy_box(source: &mut TestBuilding, channel: usize) -> usize {
    let materials = [0, 1, 2, 3, 4, 5].map(|face| {
        source.add_cutout_material(|x, y| {
            let mut texel = [0, 0, 0, 255];
            texel[channel] = 128 + ((x / 2 * 37 + y / 2 * 91 + x / 2 * face * 13) % 128) as u8;
            texel
        })
    });
    source.add_box_mesh([0.0; 3], [4.0, 3.0 + channel as f32, 5.0], materials)
}

fn project_with_red_and_blue_boxes() -> Project {
    let project = Project::new();
    for (name, channel) in [("red.glb", 0), ("blue.glb", 2)] {
        let mut source = TestBuilding::default();
        let mesh = add_noisy_box(&mut source, channel);
        source.add_root(json!({"mesh": mesh}));
        project.write(name, source.finish());
    }
    project
}

#[test]
fn no_bilinear_sample_of_any_compressed_level_mixes_red_and_blue_neighbours() {
    type Decoder = fn(&[u8], usize, usize, &mut [u32]) -> Result<(), &'static str>;
    let project = project_with_red_and_blue_boxes();
    for (format, block_bytes, decode) in
        [("bc7", 16, texture2ddecoder::decode_bc7 as Decoder), ("bc1", 8, texture2ddecoder::decode_bc1)]
    {
        let options = "--atlas 256 --pixels 32 --quality fast --report far.json --texture";
        project.line(&format!("bake-impostor red.glb blue.glb -o far.glb {options} {format}")).succeeds();
        let viewer = Viewer::open(&project.read("far.glb"));
        let [page_size]: [[usize; 2]; 1] =
            serde_json::from_value(project.json("far.json")["atlas"]["pages"].clone()).unwrap();
        let file = project.read("far_0_color.dds");
        let mut rest = &file[DDS_HEADER_BYTES..];
        for [width, height] in (0..DEFAULT_LEVELS).map(|level| page_size.map(|side| side >> level)) {
            let blocks = rest.split_off(..width * height / 16 * block_bytes).unwrap();
            let mut texels = vec![0; width * height];
            decode(blocks, width, height, &mut texels).unwrap();
            for (triangle, uv) in viewer.triangles.iter().flat_map(|triangle| triangle.uvs.map(|uv| (triangle, uv))) {
                for direction in [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)] {
                    let tap = uv * Vec2::new(width as f32, height as f32) + Vec2::from(direction) * BILINEAR_REACH;
                    let [blue, _, red, _] = texels[tap.y as usize * width + tap.x as usize].to_le_bytes();
                    let own = if triangle.node == "red" { red } else { blue };
                    let other = if triangle.node == "red" { blue } else { red };
                    // BC1 can only store a hole as black.
                    let is_hole = format == "bc1" && own == 0;
                    assert!(
                        other < 10 && (own > 100 || is_hole),
                        "{format} at {width}: {own} and {other} on {}",
                        triangle.node
                    );
                }
            }
        }
        assert!(rest.is_empty());
    }
}

#[test]
fn fifty_copies_share_their_texels_and_one_with_a_sign_keeps_it() {
    let project = Project::new();
    let mut source = TestBuilding::default();
    let house = add_noisy_box(&mut source, 0);
    let green = source.add_colour_material([0.0, 1.0, 0.0]);
    for copy in 0..50 {
        let rotation = Quat::from_rotation_y(copy as f32 * 0.4).to_array();
        let name = format!("copy{copy}");
        source.add_root(json!({"name": name, "mesh": house, "translation": [copy * 20, 0, 0], "rotation": rotation}));
    }
    let sign = source.add_box_mesh([1.0, 1.0, 5.0], [2.0, 2.0, 5.02], [green; 6]);
    let sign = source.glb.push("nodes", json!({"mesh": sign}));
    source.add_root(json!({"name": "shop", "mesh": house, "translation": [-20, 0, 0], "children": [sign]}));
    project.write("street.glb", source.finish());
    project.line("bake-impostor street.glb --scene -o far.glb --report far.json --atlas 256 --pixels 48").succeeds();

    let report = project.json("far.json");
    let buildings = report["buildings"].as_array().unwrap();
    let texels: Vec<u64> = buildings.iter().map(|building| building["texels"].as_u64().unwrap()).collect();
    assert_eq!(texels.len(), 51);
    assert_eq!(texels[..50].iter().sum::<u64>(), texels[0]);
    assert!(report["atlas"]["bytes_saved"].as_u64() > report["atlas"]["bytes"].as_u64());

    let viewer = Viewer::open(&project.read("far.glb"));
    viewer.assert_colour([-18.5, 1.5, 5.0], Vec3::Z, [0, 255, 0]);
    let first = viewer.trace([1.5, 1.4, 5.0], Vec3::Z).unwrap();
    assert!(first.colour[1] < 10);
    // Copy 7 shows the same colour at the same point of its own wall.
    let rotation = Quat::from_rotation_y(7.0 * 0.4);
    viewer.assert_colour(Vec3::X * 140.0 + rotation * first.point, rotation * Vec3::Z, first.colour);
}

#[test]
fn a_byte_budget_is_filled_and_one_too_small_names_the_size_needed() {
    let project = project_with_red_and_blue_boxes();
    let line = "bake-impostor red.glb blue.glb -o far.glb --atlas 512 --max-bytes";
    let refusal = project.line(&format!("{line} 1KiB")).fails(1, &["over --max-bytes 1024"]).stderr;
    assert!(!project.exists("far.glb"));
    let needed: usize = refusal.split("take ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    for limit in [needed, needed * 3] {
        project.line(&format!("{line} {limit}")).succeeds();
        assert!((limit * 3 / 4..=limit).contains(&project.read("far.glb").len()));
        assert_eq!(Viewer::open(&project.read("far.glb")).file.nodes().len(), 2);
    }
}

#[test]
fn the_bytes_are_the_same_at_any_thread_count_and_the_pages_are_three_quarters_full() {
    let project = project_with_red_and_blue_boxes();
    for threads in [1, 5] {
        let options = format!("-o {threads}/far.glb --atlas 256 --report far.json -j {threads}");
        project.line(&format!("bake-impostor red.glb blue.glb {options}")).succeeds();
    }
    assert!(project.read("1/far.glb") == project.read("5/far.glb"));
    assert!(project.json("far.json")["atlas"]["fill"].as_f64().unwrap() >= 0.75);
}

#[test]
fn a_missing_texture_names_the_file_and_the_material_and_one_from_another_machine_is_found() {
    let project = Project::new();
    project.write("hut.obj", "mtllib hut.mtl\nv 0 0 0\nv 2 0 0\nv 0 2 0\nvt 0 0\nusemtl Old bricks\nf 1/1 2/1 3/1\n");
    project.write("hut.mtl", "newmtl Old bricks\nKd 1 1 1\nmap_Kd D:\\art\\textures\\bricks.png\n");
    let line = "bake-impostor hut.obj -o far.glb --atlas 64 --pixels 16";
    project.line(line).fails(2, &["hut.obj", "Old bricks", "bricks.png"]);
    std::fs::create_dir(project.path("textures")).unwrap();
    image::RgbImage::from_pixel(2, 2, [0, 0, 255].into()).save(project.path("textures/bricks.png")).unwrap();
    project.line(line).succeeds();
    Viewer::open(&project.read("far.glb")).assert_colour([0.5, 0.5, 0.0], Vec3::Z, [0, 0, 255]);
}

#[test]
fn files_of_one_name_are_told_apart_by_their_folders() {
    let project = project_with_red_and_blue_boxes();
    for folder in ["east", "west"] {
        project.write(&format!("{folder}/hut.glb"), project.read("red.glb"));
    }
    project.line("bake-impostor east/hut.glb west/hut.glb blue.glb -o far.glb --atlas 128 --pixels 16").succeeds();
    let viewer = Viewer::open(&project.read("far.glb"));
    assert_eq!(
        viewer.file.nodes().filter_map(|node| node.name()).collect::<Vec<_>>(),
        ["east_hut", "west_hut", "blue"]
    );
}

#[test]
fn absurd_numbers_are_refused_by_name() {
    let project = Project::new();
    let line = "bake-impostor hut.obj -o far.glb";
    let keys = "triangles distance pixel-error screen-height fov-y frames atlas pixels texel-size levels max-bytes";
    for key in keys.split(' ') {
        for value in ["nan", "0", "-1", "1e30"] {
            project.line(&format!("{line} --{key}={value}")).fails(2, &["invalid value", &format!("--{key} ")]);
        }
    }
    project.write("hut.obj", ONE_TRIANGLE_OBJ);
    for scale in ["1e-12", "1e12"] {
        project.line(&format!("{line} --scale {scale}")).fails(2, &["hut.obj", "m across", "scale"]);
    }
}

#[test]
fn a_proxy_in_other_units_is_refused() {
    let project = Project::new();
    let wall = |side: f64| format!("v 0 0 0\nv {side} 0 0\nv 0 {side} 0\nf 1 2 3\n");
    project.write("hut.obj", wall(2.0));
    for side in [200.0, 2e-5] {
        project.write("proxy.obj", wall(side));
        project.line("bake-impostor hut.obj --proxy proxy.obj -o far.glb").fails(2, &["proxy.obj", "`hut`", "units"]);
    }
}

#[test]
fn a_folder_expands_to_its_models_but_never_to_the_output() {
    let project = Project::new();
    for name in ["a.obj", "B.OBJ", ".hidden.obj", "notes.txt"] {
        project.write(&format!("kit/{name}"), ONE_TRIANGLE_OBJ);
    }
    for _ in 0..2 {
        project.line("bake-impostor kit -o kit/far.glb --atlas 256 --pixels 16").fails(0, &["2 impostors"]);
    }
    project.write("empty/notes.txt", "");
    project.line("bake-impostor empty -o far.glb").fails(2, &["empty", "no models"]);
}

#[test]
fn a_whole_chain_ends_in_one_texel_and_starts_as_the_short_one() {
    let project = project_with_red_and_blue_boxes();
    let levels = |options: &str| {
        project.line(&format!("bake-impostor red.glb -o far.glb --atlas 208 --texture astc {options}")).succeeds();
        let page = ktx2::Reader::new(project.read("far_0_color.ktx2")).unwrap();
        let side = page.header().pixel_width.max(page.header().pixel_height);
        (side, page.levels().map(|level| level.data.to_vec()).collect::<Vec<_>>())
    };
    let (_, short) = levels("");
    let (side, whole) = levels("--whole-chain");
    assert_eq!(short.len(), DEFAULT_LEVELS);
    assert_eq!(whole.len(), side.ilog2() as usize + 1);
    assert!(whole.starts_with(&short));
    project.line("bake-impostor red.glb -o far.glb --whole-chain").fails(2, &["--texture"]);
}

#[cfg(feature = "check")]
#[test]
fn pages_beside_an_impostor_are_measured_with_it_once_and_must_be_there() {
    let project = project_with_red_and_blue_boxes();
    project.line("bake-impostor red.glb -o far/a.glb --atlas 128 --pixels 32 --texture bc1").succeeds();
    let entries = std::fs::read_dir(project.path("far")).unwrap();
    let bytes: u64 = entries.map(|entry| entry.unwrap().metadata().unwrap().len()).sum();
    let check = |files: &str, limit: &str| {
        project.write("b.toml", format!("[[budget]]\nfiles = 'far/{files}'\n{limit}"));
        project.line("bake-check b.toml")
    };
    check("*.glb", "max-texture-size = 16").fails(1, &["page `a_"]);
    check("*.glb", "max-gpu-bytes = 4000").fails(1, &[]);
    check("*.glb", &format!("max-bytes = {}", bytes - 1)).fails(1, &[]);
    check("*", &format!("max-total-bytes = {bytes}")).succeeds();
    std::fs::remove_file(project.path("far/a_0_color.dds")).unwrap();
    check("*.glb", "max-triangles = 300").fails(2, &["far/a.glb: its page `a_0_color.dds`"]);
}
