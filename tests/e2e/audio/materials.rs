//! Surfaces that come from materials.

use std::ops::Range;

use glam::{Vec2, Vec3};
use serde_json::{Value, json};

use super::grounds::{Baked, DIRT, GRASS, SURFACES, bake, bake_by_materials, obj_quad, painted_project};
use crate::support::Project;
use crate::support::gltf_file::GltfFile;

/// Writes `level.glb`: a square of 10 m for each material, in a row along X, in nodes `tile0`, `tile1` and so on.
fn write_tiles(project: &Project, materials: &[Value]) {
    let mut file = GltfFile::default();
    let corners = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X];
    let mut nodes = Vec::new();
    for (material, number) in materials.iter().zip(0u8..) {
        let positions = corners.map(|uv| Vec3::new(uv.x + f32::from(number), 0.0, uv.y) * 10.0);
        let primitive = json!({
            "attributes": {"POSITION": file.positions(&positions), "TEXCOORD_0": file.attribute(&corners)},
            "indices": file.indices(&[[0, 1, 2], [0, 2, 3]]),
            "material": file.push("materials", material.clone()),
        });
        let mesh = file.push("meshes", json!({"primitives": [primitive]}));
        nodes.push(file.push("nodes", json!({"name": format!("tile{number}"), "mesh": mesh})));
    }
    project.write("level.glb", file.finish(&nodes));
}

fn surfaces_at<const N: usize>(baked: &Baked, places: [f64; N]) -> [&str; N] {
    places.map(|x| baked.surface_at(x, 5.0))
}

#[test]
fn a_level_with_no_paint_needs_no_surfaces_file() {
    let project = Project::new();
    let grating = json!({"name": "M_Grate", "extras": {"surface": "metal"}});
    write_tiles(&project, &[json!({"name": "wood"}), json!({"name": "wood.001"}), grating, json!({})]);
    let baked = bake_by_materials(&project, "level.glb");
    assert_eq!(surfaces_at(&baked, [5.0, 15.0, 25.0, 35.0]), ["wood", "wood", "metal", "default"]);
    assert_eq!([baked.area("wood"), baked.area("metal")], [200.0, 100.0]);

    write_tiles(&project, &[json!({"name": "odd", "extras": {"surface": 3}})]);
    project.line("bake-audio level.glb -o a.glb").fails(2, &["level.glb", "`odd`", "extras.surface"]);
}

#[test]
fn an_obj_names_its_surfaces_without_a_material_library() {
    let project = Project::new();
    let quad = |material: &str, x: f64| {
        format!("usemtl {material}\n{}", obj_quad(material, [x, x + 10.0], [0.0, 10.0], 0.0, [0.0, 1.0]))
    };
    project.write("level.obj", quad("stone", 0.0) + &quad("carpet", 10.0));
    assert_eq!(surfaces_at(&bake_by_materials(&project, "level.obj"), [5.0, 15.0]), ["stone", "carpet"]);
}

#[test]
fn materials_mix_with_paint() {
    let project = painted_project(8, 1, |x, _| if x < 4 { GRASS } else { DIRT });
    let deck = json!({"name": "deck", "extras": {"surface": "wood"}});
    write_tiles(&project, &[json!({"name": "terrain"}), deck, json!({"name": "M_Steel_02"})]);
    let places = [2.0, 8.0, 12.0, 18.0, 22.0, 28.0];
    let materials = "[materials]\n'M_Steel*' = 'metal'\n";

    project.write("surfaces.toml", format!("{SURFACES}{materials}"));
    assert_eq!(surfaces_at(&bake(&project, "level.glb"), places), ["grass", "dirt", "wood", "wood", "metal", "metal"]);
    project.write("surfaces.toml", format!("{SURFACES}nodes = ['tile1']\n{materials}"));
    assert_eq!(surfaces_at(&bake(&project, "level.glb"), places), ["grass", "grass", "wood", "dirt", "metal", "metal"]);

    project.write("surfaces.toml", "default = 'grass'\n[materials]\n'M_Stele*' = 'metal'");
    project.line("bake-audio level.glb --surfaces surfaces.toml -o a.glb").fails(2, &["surfaces.toml", "M_Stele*"]);
}

/// An OBJ's part of this material, with a square for each metre of `xs` by `zs`, `lift` metres above rolling hills.
fn rolling_patch(material: &str, xs: Range<u8>, zs: Range<u8>, lift: f64) -> String {
    let vertex =
        |x: u8, z: u8| format!("v {x} {} {z}\n", (f64::from(x) / 4.0).sin() * (f64::from(z) / 5.0).cos() + lift);
    let square = |(x, z): (u8, u8)| {
        [(x, z), (x, z + 1), (x + 1, z + 1), (x + 1, z)].map(|(x, z)| vertex(x, z)).concat()
            + "f -4 -3 -2\nf -4 -2 -1\n"
    };
    let squares: String = xs.flat_map(|x| zs.clone().map(move |z| (x, z))).map(square).collect();
    format!("usemtl {material}\n{squares}")
}

#[test]
fn a_road_just_above_the_terrain_and_a_rug_copied_from_its_faces_stay_on_top() {
    let project = Project::new();
    let patches = [("grass", 0..30, 0.0), ("road", 10..14, 0.03), ("rug", 20..23, 0.0)];
    project.write("level.obj", patches.map(|(material, xs, lift)| rolling_patch(material, xs, 0..30, lift)).concat());
    let baked = bake_by_materials(&project, "level.obj");
    for z in (0..100).map(|step| f64::from(step) * 0.29 + 0.4) {
        let heard = [5.1, 10.3, 11.9, 13.6, 21.4].map(|x| baked.surface_at(x, z));
        assert_eq!(heard, ["grass", "road", "road", "road", "rug"], "{z}");
    }
}
