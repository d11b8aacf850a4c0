//! Each source of light, and what it passes through.

use std::f64::consts::PI;

use glam::{DVec3, Vec2};
use serde_json::{Value, json};

use super::{bake, bake_in, light_file, matte, paint};
use crate::support::Project;
use crate::support::levels::{Level, floor};
use crate::support::spaces::TURN;

fn under_light(level: &Level, at: [f64; 3], light: Value, options: &str) -> super::Baked {
    let project = Project::new();
    project.write("light.gltf", light_file(at, light));
    bake_in(project, &level.clone().turned(TURN).glb(), &format!("light.gltf --sky 0,0,0 {options}"))
}

#[test]
fn a_sun_gives_its_bounce_and_none_of_its_direct_light() {
    let mut level = floor(100.0, 100.0);
    level.parts[0].material = matte([0.5, 0.25, 0.0]);
    let baked = under_light(&level, [0.0; 3], json!({"type": "directional", "intensity": 1e5}), "--spacing 4");
    let below = baked.colour([0.0, 2.0, 0.0], DVec3::NEG_Y) * PI / 1e5;
    assert!(below.abs_diff_eq(DVec3::new(0.5, 0.25, 0.0), 0.015), "{below}");
    assert!(baked.colour([0.0, 2.0, 0.0], DVec3::Y).x * PI / 1e5 < 0.01);
}

/// A lamp gives the walls 4 pi I / A on the whole, and all their bounces add up to as much. Their middles are brighter.
#[test]
fn a_lamp_among_dim_ones_fills_its_room() {
    let mut level = Level::default();
    paint(level.add_room("room", [-2.0, 0.0, -2.0], [2.0, 4.0, 2.0]), 0.5, 0.0);
    level.add("ember", [1.0, 0.0, 1.0], [1.02, 0.02, 1.02]).material = json!({"emissiveFactor": [0.1, 0.1, 0.1]});
    let baked = under_light(&level, [0.0, 2.0, 0.0], json!({"type": "point", "intensity": 24}), "--spacing 1");
    let found = baked.colour([0.0, 2.0, 0.0], DVec3::X).x;
    assert!((1.0..1.25).contains(&found), "{found}");
}

#[test]
fn a_tiny_bright_emitter_is_found_by_every_probe() {
    let mut level = floor(6.0, 6.0);
    paint(&mut level.parts, 0.0, 0.0);
    let strength = json!({"KHR_materials_emissive_strength": {"emissiveStrength": 1e4}});
    level.add("filament", [-0.005, 7.0, -0.005], [0.005, 7.001, 0.005]).material =
        json!({"emissiveFactor": [1, 1, 1], "extensions": strength});
    let found = bake(&level, "--sky 0,0,0 --spacing 0.5").colour([0.0, 2.0, 0.0], DVec3::Y).x * PI;
    assert!((found * 25.0 - 1.0).abs() < 0.06, "{found}");
}

/// The light on the floor of a black box, whose lid is one sheet of a material.
fn through_lid(material: Value) -> DVec3 {
    let mut level = Level::default();
    paint(level.add_room("box", [-20.0, 0.0, -20.0], [20.0, 2.0, 20.0]), 0.0, 0.0);
    level.parts[3].name = "slab".into();
    let lid = level.add("lid", [2.0, -20.0, -20.0], [2.0, 20.0, 20.0]);
    lid.lean = PI / 2.0;
    lid.material = material;
    let glb = level.turned(TURN).glb_with(|glb| {
        let mut png = std::io::Cursor::new(Vec::new());
        image::RgbaImage::from_fn(4, 1, |x, _| [0, 0, 0, if x == 0 { 0 } else { 255 }].into())
            .write_to(&mut png, image::ImageFormat::Png)
            .unwrap();
        let image = glb.png("slats", png.get_ref());
        let sampler = glb.push("samplers", json!({"magFilter": 9728}));
        glb.push("textures", json!({"source": image, "sampler": sampler}));
        let uvs = glb.attribute(&(0..8).map(|corner| Vec2::X * 400.0 * (corner >> 2) as f32).collect::<Vec<_>>());
        glb.json["meshes"][6]["primitives"][0]["attributes"]["TEXCOORD_0"] = json!(uvs);
    });
    let baked = bake_in(Project::new(), &glb, "--ignore slab --spacing 4 --max-noise 0.01");
    baked.colour([0.0, 0.5, 0.0], DVec3::Y)
}

#[test]
fn light_passes_cut_outs_blended_sheets_and_tinted_glass() {
    let slats = json!({"alphaMode": "MASK", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}});
    let gauze = json!({"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 0.4]}});
    let mut glass = matte([0.9, 0.5, 0.1]);
    glass["extensions"] = json!({"KHR_materials_transmission": {"transmissionFactor": 1}});
    for (material, expected) in [
        (slats, DVec3::splat(0.25)),
        (gauze, DVec3::splat(0.6)),
        (glass, DVec3::new(0.9, 0.5, 0.1)),
        (json!({}), DVec3::ZERO),
    ] {
        let found = through_lid(material);
        assert!(found.abs_diff_eq(expected, 0.03), "{found} for {expected}");
    }
}

#[test]
fn gates_non_occluders_and_collision_shapes_stop_no_light() {
    for (name, options, is_open) in [
        ("lid", "", false),
        ("lid", "--gates lid", true),
        ("lid", "--non-occluders lid", true),
        ("UCX_lid", "", true),
        ("UCX_lid", "--occluders UCX_*", false),
    ] {
        let mut level = Level::default();
        paint(level.add_room("box", [-3.0, 0.0, -3.0], [3.0, 2.0, 3.0]), 0.2, 0.0);
        level.parts[3].name = name.into();
        let light = bake(&level, &format!("--max-paths 128 {options}")).colour([0.0, 1.0, 0.0], DVec3::Y).x;
        assert!(if is_open { light > 0.5 } else { light < 1e-3 }, "{name} {options}: {light}");
    }
}

#[test]
fn a_sky_is_numbers_or_a_file_in_a_config_file_too() {
    for sky in ["[0.2, 0.4, 0.8]", "'0.2,0.4,0.8'", "'even.exr'"] {
        let project = Project::new();
        project.write("config/bake.toml", format!("sky = {sky}"));
        image::Rgb32FImage::from_pixel(8, 4, [0.2, 0.4, 0.8].into()).save(project.path("config/even.exr")).unwrap();
        let found =
            bake_in(project, &floor(2.0, 2.0).glb(), "--config config/bake.toml").colour([0.0, 1.0, 0.0], DVec3::Y);
        assert!(found.abs_diff_eq(DVec3::new(0.2, 0.4, 0.8), 0.02), "{sky}: {found}");
    }
}

#[test]
fn a_level_without_any_light_or_any_colour_gets_a_warning() {
    assert!(bake(&floor(2.0, 2.0), "").warnings.contains("pure white"));
    assert!(bake(&floor(2.0, 2.0), "--sky 0,0,0").warnings.contains("every probe is black"));
}
