//! `--engine`, in each command and in the starter's rules.

use ktx2::{Format, TransferFunction};
use serde_json::Value;

use crate::support::Project;
use crate::support::buildings::TestBuilding;
use crate::support::manual::{WALL, flood, picture};
use crate::support::samples::BAKED;
use crate::support::water::shapes::swell;
use crate::support::water::{self, simulate};

/// `a.png` is opaque and red above, and half clear below.
fn with_picture() -> Project {
    let project = Project::new();
    picture(&project, "a.png", |_, y| if y < 32 { [200, 0, 0, 255] } else { [0, 0, 200, 100] });
    project
}

fn transfer_function(file: &[u8]) -> TransferFunction {
    ktx2::Reader::new(file).unwrap().transfer_function().unwrap()
}

fn gltf_json(project: &Project, name: &str) -> Value {
    serde_json::from_slice(&gltf::Glb::from_slice(&project.read(name)).unwrap().json).unwrap()
}

#[test]
fn godot_gets_the_same_blocks_under_the_tag_that_it_loads() {
    let project = with_picture();
    for (options, format) in [
        ("--format bc7", Some(Format::BC7_UNORM_BLOCK)),
        ("--format etc2", Some(Format::ETC2_R8G8B8A8_UNORM_BLOCK)),
        ("--format astc8x8 --role data", Some(Format::ASTC_8x8_SRGB_BLOCK)),
        ("--format uastc", None),
        ("--format etc1s", None),
    ] {
        let [plain, tagged] = ["generic", "godot"].map(|engine| {
            project.line(&format!("bake-mips a.png -o a.ktx2 --engine {engine} {options}")).succeeds();
            project.read("a.ktx2")
        });
        assert_ne!(transfer_function(&plain), transfer_function(&tagged), "{options}");
        let [plain, tagged] = [plain, tagged].map(|file| ktx2::Reader::new(file).unwrap());
        assert_eq!(tagged.header().format, format);
        assert!(plain.levels().map(|level| level.data).eq(tagged.levels().map(|level| level.data)), "{options}");
    }
}

#[test]
fn a_folder_of_textures_gets_the_engine_s_container() {
    for (options, output) in [
        ("--engine godot", "a.dds"),
        ("--engine godot --format bc7 --zstd", "a.ktx2"),
        ("--engine godot --format astc", "a.ktx2"),
        ("--engine unity --format bc3", "a.dds"),
        ("--engine unreal", "a.dds"),
        ("--engine bevy --format bc7", "a.ktx2"),
        ("--engine web --format bc6h", "a.dds"),
    ] {
        let project = with_picture();
        project.line(&format!("bake-mips a.png -o out/ {options}")).succeeds();
        assert!(project.exists(&format!("out/{output}")), "{options}");
    }
}

#[test]
fn unity_gets_its_row_order_and_whole_blocks() {
    let project = with_picture();
    for (output, options, same_as) in [
        ("a.dds", "--format bc7", "--flip-v"),
        ("a.dds", "--format bc3", ""),
        ("a.ktx2", "--format astc6x6", "--flip-v --whole-blocks"),
        ("a.png", "", ""),
    ] {
        let [chosen, spelled_out] = ["--engine unity", same_as].map(|more| {
            project.line(&format!("bake-mips a.png -o out/{output} {options} {more}")).succeeds();
            project.read(&format!("out/{}", output.replace(".png", "_0.png")))
        });
        assert!(chosen == spelled_out, "{options}");
    }
}

#[test]
fn what_an_engine_cannot_load_is_refused_with_the_way_out() {
    let project = simulate(2, swell);
    picture(&project, "a.png", |_, y| [0, 0, 0, (y * 4) as u8]);
    project.write("wall.obj", WALL);
    for (line, words) in [
        ("bake-mips a.png -o out.ktx2 --engine godot", "write .dds"),
        ("bake-mips a.png -o out.ktx2 --engine godot --format astc6x6", "another --format"),
        ("bake-mips a.png a.png --array -o out.ktx2 --engine godot --format bc7", "only from DDS"),
        ("bake-mips a.png -o out.dds --engine godot --levels 3", "one level or all 7"),
        ("bake-mips a.png -o out.dds --engine godot --format bc1", "bc3 or bc7"),
        ("bake-mips a.png -o out.ktx2 --engine godot --format astc --max-size 36", "--power-of-two"),
        ("bake-impostor wall.obj -o out.glb --engine godot --texture astc", "png or uastc"),
        ("bake-mips a.png -o out.dds --engine unreal --format bc7", "leave out --format bc7"),
        ("bake-mips a.png -o out.ktx2 --engine bevy --format etc1s", "another --format"),
        ("bake-mips a.png -o out.dds --engine web --format bc7", "write .ktx2"),
        ("bake-mips a.png -o out.ktx2 --engine web --format etc2 --role data", "only as colour"),
        ("bake-impostor wall.obj -o out.glb --engine bevy --texture uastc", "--texture png"),
        ("bake-impostor wall.obj -o out.glb --engine unity --texture bc7", "upside down"),
        ("bake-fluid sim -o out.glb --engine godot --compress", "leave out --compress"),
        ("bake-fluid sim -o out.glb --engine bevy --max-joints 257", "at most 256"),
    ] {
        project.line(line).fails(2, &[words]);
        assert!(!["out.ktx2", "out.dds", "out.glb"].iter().any(|name| project.exists(name)), "{line}");
    }
}

#[test]
fn smaller_skins_come_in_greater_number() {
    let project = simulate(2, swell);
    let [usual, bevy] = ["", "--engine bevy"].map(|options| water::bake(&project, options));
    let joints = bevy["joints"].as_array().unwrap();
    assert!(joints.len() == 7 && joints.iter().all(|count| count.as_u64().unwrap() <= 256), "{joints:?}");
    assert!(water::number(&bevy["vertices"]) > 0.9 * water::number(&usual["vertices"]));
}

#[test]
fn an_impostor_s_pages_for_godot_have_every_level_and_keep_their_holes() {
    let project = Project::new();
    let mut fence = TestBuilding::default();
    let material = fence.add_cutout_material(|x, _| [90, 60, 30, if x % 16 < 8 { 255 } else { 0 }]);
    fence.add_box_mesh([0.0; 3], [4.0; 3], [material; 6]);
    fence.add_root(serde_json::json!({"mesh": 0}));
    project.write("fence.glb", fence.finish());

    project.line("bake-impostor fence.glb -o a.glb --engine godot --texture bc1").succeeds();
    let page = ddsfile::Dds::read(&project.read("a_0_color.dds")[..]).unwrap();
    assert_eq!(page.get_dxgi_format(), Some(ddsfile::DxgiFormat::BC3_UNorm_sRGB));
    assert_eq!(page.get_num_mipmap_levels(), page.get_width().max(page.get_height()).ilog2() + 1);

    project.line("bake-impostor fence.glb -o a.glb --engine godot --texture uastc --quality fast").succeeds();
    let file = project.read("a.glb");
    let page = &file[file.windows(6).position(|start| start == b"\xABKTX 2").unwrap()..];
    assert_eq!(transfer_function(page), TransferFunction::Linear);
}

#[test]
fn top_level_nodes_repeat_the_scene_s_extras_and_no_skin_takes_a_node_s_name() {
    for name in ["baked/flood/flood.glb", "baked/park/audio.glb", "baked/sprites/sparkle.glb"] {
        let file = gltf_json(&BAKED, name);
        let nodes = file["nodes"].as_array().unwrap();
        let scene = &file["scenes"][0];
        for root in scene["nodes"].as_array().unwrap() {
            let own = nodes[root.as_u64().unwrap() as usize]["extras"].as_object().unwrap();
            assert!(scene["extras"].as_object().unwrap().keys().all(|key| own.contains_key(key)), "{name}");
        }
        let mut skins = file["skins"].as_array().into_iter().flatten();
        assert!(skins.all(|skin| nodes.iter().all(|node| node["name"] != skin["name"])), "{name}");
    }
    let flood = gltf_json(&BAKED, "baked/flood/flood.glb");
    let patch = flood["nodes"].as_array().unwrap().iter().find(|node| node["name"] == "patch1").unwrap();
    assert_ne!(patch["extras"]["clip_bounds"], flood["scenes"][0]["extras"]["clip_bounds"]);
}

#[test]
fn one_line_of_the_starter_suits_it_to_each_engine() {
    for (engine, desktop, mobile, joints) in [
        ("godot", "dds", "ktx2", 580),
        ("unity", "dds", "ktx2", 580),
        ("unreal", "dds", "dds", 256),
        ("Bevy", "ktx2", "ktx2", 256),
        ("web", "ktx2", "ktx2", 580),
    ] {
        let project = Project::new();
        project.line("bake --init").succeeds();
        let rules = project.text("bake-rules/default.toml");
        project.write("bake-rules/default.toml", rules.replace("\"generic\"", &format!("\"{engine}\"")));
        picture(&project, "assets-src/textures/a.png", |x, _| [x as u8, 0, 0, 255]);
        image::Rgb32FImage::from_pixel(8, 8, [2.0; 3].into()).save(project.path("assets-src/textures/b.exr")).unwrap();
        flood(&project, "assets-src/floods/c/frames", "assets-src/floods/c/shot.glb");
        project.write("assets-src/floods/c/frames.bake.toml", "up = 'z'\nrange = '20..21'");
        project.write("assets-src/grounds/d/ground.obj", "v 0 0 0\nv 0 0 9\nv 9 0 0\nf 1 2 3\n");
        project.write("assets-src/grounds/d/surfaces.toml", "default = 'grass'");

        for line in ["bake", "bake --profile mobile textures hdr-textures", "bake-check"] {
            project.line(line).succeeds();
        }
        assert!(project.exists(&format!("baked/textures/a.{desktop}")), "{engine}");
        assert!(project.exists(&format!("baked/mobile/textures/a.{mobile}")), "{engine}");
        let skin = gltf_json(&project, "baked/floods/c.glb")["skins"][0]["joints"].as_array().unwrap().len();
        assert!((joints / 2..=joints).contains(&skin), "{engine}: {skin}");
        let name = gltf_json(&project, "baked/grounds/d.glb")["nodes"][0]["name"].clone();
        assert_eq!(name, if engine == "godot" { "grass_audio-colonly" } else { "grass_audio" });
    }
}
