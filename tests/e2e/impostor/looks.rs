//! What an impostor looks like in a viewer that shares no code with the baker.

use glam::{Vec2, Vec3, Vec4};
use serde_json::json;

use crate::support::buildings::{BOX_FACES, TestBuilding, Viewer};
use crate::support::{Project, repository_file};

const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const WHITE: [u8; 3] = [255; 3];

/// Bakes one building, and returns a viewer of the result and the report.
fn bake(source: TestBuilding) -> (Viewer, serde_json::Value) {
    let project = Project::new();
    project.write("house.glb", source.finish());
    project.line("bake-impostor house.glb -o far.glb --report far.json --atlas 256 --pixels 48").succeeds();
    (Viewer::open(&project.read("far.glb")), project.json("far.json"))
}

#[test]
fn each_face_of_a_lettered_box_shows_its_own_letter_unmirrored() {
    let colours = [RED, GREEN, BLUE, [255, 255, 0], [0, 255, 255], [255, 0, 255]];
    let mut source = TestBuilding::default();
    // An L, whose foot is at the bottom right and has nothing above it.
    let materials = colours
        .map(|[r, g, b]| source.add_cutout_material(|x, y| if x < 10 || y > 21 { [255; 4] } else { [r, g, b, 255] }));
    let mesh = source.add_box_mesh([-1.0; 3], [1.0; 3], materials);
    source.add_root(json!({"mesh": mesh}));
    let (viewer, report) = bake(source);
    assert!(report["buildings"][0]["triangles"].as_u64().unwrap() < 40, "a box needs few of its 300");
    for ((outward, right), colour) in BOX_FACES.into_iter().zip(colours) {
        let up = outward.cross(right);
        for from in [outward, outward + right * 0.8, outward - up * 0.8] {
            assert!(viewer.assert_colour(outward + (right + up) * 0.7, from, colour).normal.dot(outward) > 0.99);
            viewer.assert_colour(outward + (up - right) * 0.7, from, WHITE);
            viewer.assert_colour(outward + (right - up) * 0.7, from, WHITE);
        }
    }
}

#[test]
fn nested_instanced_and_mirrored_pieces_are_all_there_and_face_out() {
    let mut source = TestBuilding::default();
    let red = source.add_colour_material([1.0, 0.0, 0.0]);
    let blue = source.add_colour_material([0.0, 0.0, 1.0]);
    let wing = source.add_box_mesh([1.0, 0.0, -1.0], [3.0, 2.0, 1.0], [blue, red, red, red, red, red]);
    let plain = source.glb.push("nodes", json!({"mesh": wing}));
    let mirrored = source.glb.push("nodes", json!({"mesh": wing, "scale": [-1, 1, 1]}));
    source.add_root(json!({"translation": [0, 0, 5], "children": [plain, mirrored]}));
    source.add_box([-1.0, 0.0, 4.0], [1.0, 4.0, 6.0], [0.0, 1.0, 0.0]);
    let (viewer, _) = bake(source);
    for (target, outward, colour) in [
        ([3.0, 1.0, 5.1], Vec3::X, BLUE),
        ([-3.0, 1.0, 5.1], Vec3::NEG_X, BLUE),
        ([2.0, 1.1, 6.0], Vec3::Z, RED),
        ([-2.0, 1.1, 6.0], Vec3::Z, RED),
        ([0.1, 3.0, 4.0], Vec3::NEG_Z, GREEN),
    ] {
        let hit = viewer.assert_colour(target, outward, colour);
        assert!(hit.normal.dot(outward) > 0.98 && hit.point.distance(target.into()) < 0.05, "{hit:?}");
    }
}

#[test]
fn a_tower_with_an_off_centre_pivot_keeps_its_corners_and_its_place() {
    let mut source = TestBuilding::default();
    source.add_box([30.0, 0.0, -50.0], [40.0, 200.0, -40.0], [1.0; 3]);
    let (viewer, report) = bake(source);
    let corners = || viewer.triangles.iter().flat_map(|triangle| triangle.corners);
    assert!(corners().fold(Vec3::MAX, Vec3::min).abs_diff_eq(Vec3::new(30.0, 0.0, -50.0), 0.2));
    assert!(corners().fold(Vec3::MIN, Vec3::max).abs_diff_eq(Vec3::new(40.0, 200.0, -40.0), 0.2));
    assert_eq!(viewer.file.nodes().next().unwrap().transform().decomposed().0, [0.0; 3]);
    assert!(report["buildings"][0]["texels"].as_u64().unwrap() > 0 && report["atlas"]["fill"].as_f64().unwrap() > 0.0);
}

#[test]
fn an_arch_and_the_gaps_of_a_railing_stay_open_with_no_dark_fringe() {
    let mut source = TestBuilding::default();
    for (low, high) in [([-3.0, 0.0], [-1.5, 3.0]), ([1.5, 0.0], [3.0, 3.0]), ([-3.0, 3.0], [3.0, 4.0])] {
        source.add_box([low[0], low[1], -1.0], [high[0], high[1], 1.0], [1.0; 3]);
    }
    let bars = source.add_cutout_material(|x, _| if x % 8 < 4 { [255; 4] } else { [0; 4] });
    let railing = source.add_quad(Vec3::new(0.0, 5.0, 1.0), Vec3::X * 3.0, Vec3::Y, bars);
    let mesh = source.glb.push("meshes", json!({"primitives": [railing]}));
    source.add_root(json!({"mesh": mesh}));
    let (viewer, _) = bake(source);
    for outward in [Vec3::Z, Vec3::NEG_Z] {
        assert!(viewer.trace([0.0, 1.5, 0.0], outward).is_none());
        for bar in [-2.625, -1.125, 0.375, 1.875] {
            viewer.assert_colour([bar, 5.1, 1.0], outward, WHITE);
            assert!(viewer.trace([bar + 0.75, 5.1, 1.0], outward).is_none());
        }
        let across = (0..300).filter_map(|step| viewer.trace([step as f32 / 50.0 - 3.0, 5.1, 1.0], outward));
        assert!(across.flat_map(|hit| hit.colour).all(|channel| channel > 230));
    }
}

#[test]
fn factors_vertex_colours_uv_sets_transforms_and_other_maps_are_baked() {
    let mut source = TestBuilding::default();
    let halves = source.add_texture(|x, _| if x < 16 { [255, 0, 0, 255] } else { [0, 0, 255, 255] });
    let tilted_normals = source.add_texture(|_, _| [128, 204, 230, 255]);
    let shifted = json!({"index": halves, "extensions": {"KHR_texture_transform": {"offset": [1.5, 0]}}});
    let glossy = json!({"diffuseFactor": [0, 1, 0, 1], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.75});
    let materials = [
        json!({"pbrMetallicRoughness": {"baseColorTexture": shifted}}),
        json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": halves, "texCoord": 1}}}),
        json!({"pbrMetallicRoughness": {"baseColorFactor": [1, 1, 0, 1], "roughnessFactor": 0.5}}),
        json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": glossy}}),
        json!({"emissiveFactor": [0, 0, 1]}),
        json!({"normalTexture": {"index": tilted_normals}}),
    ];
    let mut primitives = Vec::new();
    for ((outward, right), material) in BOX_FACES.into_iter().zip(materials) {
        let material = source.glb.push("materials", material);
        primitives.push(source.add_quad(outward, right, outward.cross(right), material));
    }
    primitives[1]["attributes"]["TEXCOORD_1"] = json!(source.glb.attribute(&[Vec2::splat(0.75); 4]));
    primitives[2]["attributes"]["COLOR_0"] = json!(source.glb.attribute(&[Vec4::new(0.0, 1.0, 1.0, 1.0); 4]));
    let mesh = source.glb.push("meshes", json!({"primitives": primitives}));
    source.add_root(json!({"mesh": mesh}));

    let (viewer, _) = bake(source);
    let assert_left_half = |face: usize, colour| {
        let (outward, right) = BOX_FACES[face];
        viewer.assert_colour(outward - right * 0.5, outward, colour)
    };
    assert_left_half(0, BLUE);
    assert_left_half(1, BLUE);
    let metal = assert_left_half(2, GREEN);
    let plastic = assert_left_half(3, GREEN);
    assert!((metal.roughness - 0.5).abs() < 0.02 && metal.metalness > 0.98, "{metal:?}");
    assert!((plastic.roughness - 0.25).abs() < 0.02 && plastic.metalness < 0.02, "{plastic:?}");
    assert_eq!(assert_left_half(4, WHITE).emission, BLUE);
    assert_eq!(metal.emission, [0; 3]);
    assert!(assert_left_half(5, WHITE).normal.abs_diff_eq(Vec3::new(0.0, 0.6, -0.8), 0.03));
}

#[test]
fn glass_is_kept_with_what_lies_behind_it_unless_it_is_nearly_clear() {
    let glass = |opacity: f32| json!({"name": "pane", "alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [0, 0, 1, opacity]}});
    let house = |opacity: f32| {
        let mut source = TestBuilding::default();
        source.add_box([-1.0; 3], [1.0; 3], [1.0, 0.0, 0.0]);
        source.add_box_of([0.0, -1.0, 1.0], [3.0, 1.0, 1.3], glass(opacity));
        source
    };
    let (viewer, _) = bake(house(0.4));
    viewer.assert_colour([2.2, 0.1, 1.3], Vec3::Z, BLUE);
    viewer.assert_colour([0.5, 0.1, 1.3], Vec3::Z, [203, 0, 170]);

    let project = Project::new();
    project.write("house.glb", house(0.1).finish());
    assert!(project.line("bake-impostor house.glb -o far.glb").succeeds().stderr.contains("`pane` is left out"));
    assert!(Viewer::open(&project.read("far.glb")).trace([2.2, 0.1, 1.3], Vec3::Z).is_none());

    let mut pane = TestBuilding::default();
    pane.add_box_of([0.0; 3], [1.0; 3], glass(0.1));
    project.write("pane.glb", pane.finish());
    for options in ["", "--octahedral sphere --frames 4"] {
        project.line(&format!("bake-impostor pane.glb -o far.glb {options}")).fails(2, &["`pane`", "transparent"]);
    }
}

#[test]
fn unlit_stays_unlit_beside_lit_and_a_beacon_leaves_windows_their_colour() {
    let unlit =
        json!({"extensions": {"KHR_materials_unlit": {}}, "pbrMetallicRoughness": {"baseColorFactor": [0, 1, 0, 1]}});
    let strength = json!({"KHR_materials_emissive_strength": {"emissiveStrength": 2000}});
    let project = Project::new();
    let mut house = TestBuilding::default();
    house.add_box_of([0.0; 3], [2.0; 3], json!({"emissiveFactor": [0.5, 0.25, 0.125]}));
    house.add_box_of([0.0, 2.0, 0.0], [2.0, 3.0, 2.0], unlit.clone());
    house.add_box_of(
        [0.0, 3.0, 0.0],
        [2.0, 4.0, 2.0],
        json!({"emissiveFactor": [1, 0.216, 0], "extensions": strength}),
    );
    project.write("house.glb", house.finish());
    let mut sign = TestBuilding::default();
    sign.add_box_of([9.0; 3], [10.0; 3], unlit);
    project.write("sign.glb", sign.finish());
    let warnings = project.line("bake-impostor house.glb sign.glb -o far.glb --pixels 48").succeeds().stderr;
    assert!(warnings.contains("2000 is dimmed to 16"), "{warnings}");

    let viewer = Viewer::open(&project.read("far.glb"));
    let emission_at = |height: f32| viewer.trace([1.1, height, 2.0], Vec3::Z).unwrap().emission;
    // The sRGB of each over the strength of 16.
    assert_eq!([1.0, 2.5, 3.5].map(emission_at), [[49, 34, 22], [0, 71, 0], [255, 128, 0]]);
    let materials: Vec<_> = viewer.file.materials().map(|material| material.name().unwrap()).collect();
    assert_eq!(materials, ["far_0", "far_0_unlit"]);
}

#[test]
fn between_an_octahedral_impostors_pictures_the_error_is_measured_and_falls_with_more_of_them() {
    let project = Project::new();
    project.write("tree.glb", std::fs::read(repository_file("assets-src/district/tree.glb")).unwrap());
    let silhouette_iou = |options: &str| {
        project.line(&format!("bake-impostor tree.glb -o far.glb --report far.json --pixels 32 {options}")).succeeds();
        project.json("far.json")["silhouette_iou"].as_f64().unwrap()
    };
    let few = silhouette_iou("--octahedral sphere --frames 4 --atlas 256");
    let many = silhouette_iou("--octahedral hemisphere --frames 8 --atlas 512");
    assert!(many > 0.75 && many > few && few > 0.6, "{few} {many}");
    let file = gltf::Gltf::from_slice(&project.read("far.glb")).unwrap();
    let extras = file.meshes().next().unwrap().extras().clone().unwrap();
    let extras: serde_json::Value = serde_json::from_str(extras.get()).unwrap();
    assert_eq!(extras["octahedral"]["pictures"].as_array().unwrap().len(), 64);
}

#[test]
fn an_artists_proxy_or_a_kits_lowest_level_takes_the_look_of_the_rest() {
    let project = Project::new();
    let build_kit = |has_house: bool| {
        let mut source = TestBuilding::default();
        if has_house {
            source.add_box([-1.0; 3], [1.0; 3], [1.0, 0.0, 0.0]);
        }
        let grey = source.add_colour_material([0.5; 3]);
        let mesh = source.add_box_mesh([-1.05; 3], [1.05; 3], [grey; 6]);
        source.add_root(json!({"name": "wall_LOD3", "mesh": mesh}));
        source.finish()
    };
    project.write("kit.glb", build_kit(true));
    project.write("proxy.glb", build_kit(false));
    for options in ["--proxy-nodes *_lod3", "--proxy proxy.glb --ignore *_LOD3"] {
        project.line(&format!("bake-impostor kit.glb -o far.glb --atlas 128 --pixels 32 {options}")).succeeds();
        let hit = Viewer::open(&project.read("far.glb")).assert_colour([0.1, 0.2, 1.0], Vec3::Z, RED);
        assert!((hit.point.z - 1.05).abs() < 1e-3, "{hit:?}");
    }
}
