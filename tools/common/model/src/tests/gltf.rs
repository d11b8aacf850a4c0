//! glTF's geometry, materials and files.

use bakehouse_geometry::Wrap;
use base64::Engine;
use glam::{DVec3, Vec2, Vec4};

use super::*;
use crate::{AlphaMode, LightKind, Reflectance};

#[test]
fn strips_and_fans_keep_their_side_and_lines_are_not_triangles() {
    let mut gltf = Gltf::new();
    let square = gltf.floats(&[0., 0., 0., 1., 0., 0., 0., 1., 0., 1., 1., 0.], "VEC3");
    let round = gltf.accessor(&[0u8, 1, 3, 2], 5121, "SCALAR");
    for (mode, indices, triangles) in [(5, None, 2), (6, Some(round), 2), (1, None, 0), (0, None, 0)] {
        *gltf.primitive() = json!({"attributes": {"POSITION": square}, "mode": mode, "indices": indices});
        assert_eq!(gltf.read().triangle_count(), triangles);
        assert!(faces_front(&gltf.read()));
    }
}

#[test]
fn lines_loops_and_strips_give_their_segments_and_add_no_material() {
    let mut gltf = Gltf::new();
    let positions = gltf.floats(&[9., 9., 9., 0., 0., 0., 1., 0., 0., 1., 1., 0., 0., 1., 0.], "VEC3");
    let indices = gltf.accessor(&[1u8, 2, 3, 4], 5121, "SCALAR");
    let cases: [(u32, &[[u32; 2]]); 3] =
        [(1, &[[0, 1], [2, 3]]), (2, &[[0, 1], [1, 2], [2, 3], [3, 0]]), (3, &[[0, 1], [1, 2], [2, 3]])];
    for (mode, segments) in cases {
        *gltf.primitive() = json!({"attributes": {"POSITION": positions}, "mode": mode, "indices": indices});
        let model = gltf.read();
        let (_, lines) = model.drawn_lines().next().unwrap();
        assert_eq!(lines.segments, segments);
        assert_eq!(lines.positions, [Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Y, Vec3::Y]);
        assert_eq!((lines.material, model.materials.len(), model.bounds()), (None, 0, None));
    }
    gltf.primitive()["indices"] = json!(gltf.accessor(&[0u8, 5], 5121, "SCALAR"));
    assert!(gltf.error().contains("a line uses vertex 5"), "{}", gltf.error());
}

#[test]
fn a_material_keeps_its_extras() {
    let mut gltf = Gltf::new();
    gltf.json["materials"] = json!([{"extras": {"surface": "brick"}}, {}]);
    let extras: Vec<Value> = gltf.read().materials.into_iter().map(|material| material.extras).collect();
    assert_eq!(extras[..2], [json!({"surface": "brick"}), Value::Null]);
}

#[test]
fn a_uri_is_percent_decoded_exactly_once() {
    let mut gltf = Gltf::new();
    let folder = Folder::new();
    folder.write("a%20b.bin", &gltf.binary);
    folder.write("100%.bin", &gltf.binary);
    for (uri, is_found) in [("a%2520b.bin", true), ("100%.bin", true), ("a%20b.bin", false)] {
        gltf.json["buffers"][0]["uri"] = json!(uri);
        assert_eq!(folder.read("a.gltf", gltf.json.to_string()).is_ok(), is_found, "{uri}");
    }
}

#[test]
fn a_mirroring_parent_keeps_the_front_in_front() {
    let mut gltf = Gltf::new();
    gltf.primitive()["attributes"]["NORMAL"] = json!(gltf.floats(&[1., 0., 1.].repeat(3), "VEC3"));
    gltf.json["nodes"] = json!([{"scale": [-2, 1, 1], "children": [1]}, {"mesh": 0, "translation": [1, 0, 0]}]);
    let model = gltf.read();
    assert!(faces_front(&model));
    assert_eq!(model.bounds(), Some([DVec3::new(-4.0, 0.0, 0.0), DVec3::new(-2.0, 1.0, 0.0)]));
    let (instance, primitive) = model.drawn().next().unwrap();
    let placed = primitive.transformed(instance.transform);
    assert_eq!(placed.mesh, model.world_mesh());
    assert_near(placed.normals.unwrap()[0], Vec3::new(-0.5, 0.0, 1.0).normalize().into());
}

#[test]
fn only_the_visible_part_of_the_default_scene_is_drawn_and_instances_count() {
    let mut gltf = Gltf::new();
    let places = gltf.floats(&[0., 0., 0., 0., 0., 5., 0., 0., 9.], "VEC3");
    let instanced = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    gltf.json["nodes"] = json!([
        {"mesh": 0},
        {"mesh": 0, "scale": [1, 1, 2], "extensions": instanced, "extras": {"id": 7}},
        {"children": [3], "extensions": {"KHR_node_visibility": {"visible": false}}},
        {"mesh": 0},
    ]);
    gltf.json["scenes"] = json!([{"nodes": [0]}, {"nodes": [1, 2]}, {}]);
    gltf.json["scene"] = json!(1);
    let model = gltf.read();
    assert_eq!(
        model.instances.iter().map(|instance| (instance.node, instance.number)).collect::<Vec<_>>(),
        [(1, 0), (1, 1), (1, 2)]
    );
    assert_eq!((model.meshes.len(), model.bounds().unwrap()[1].z, &model.nodes[1].extras["id"]), (1, 18.0, &json!(7)));
}

#[test]
fn quantized_interleaved_and_sparse_data_is_read_and_unused_vertices_go() {
    let mut gltf = Gltf::new();
    let stored: [i16; 16] = [9, 9, 9, 0, -32768, 0, 0, 0, 32767, 0, 0, 0, 5, 5, 5, 0];
    let view = gltf.view(bytemuck::cast_slice(&stored));
    let indices = json!({"bufferView": gltf.view(&[3]), "componentType": 5121});
    let value = gltf.view(bytemuck::cast_slice(&[0i16, 32767, 0]));
    gltf.json["bufferViews"][view]["byteStride"] = json!(8);
    gltf.json["accessors"][0] = json!({
        "bufferView": view, "componentType": 5122, "normalized": true, "type": "VEC3", "count": 4,
        "sparse": {"count": 1, "indices": indices, "values": {"bufferView": value}},
    });
    gltf.primitive()["indices"] = json!(gltf.accessor(&[1u16, 2, 3], 5123, "SCALAR"));
    gltf.primitive()["attributes"]["COLOR_0"] = json!(gltf.floats(&[0.5; 12], "VEC3"));
    let model = gltf.read();
    assert_eq!(model.world_mesh().positions, [Vec3::NEG_X, Vec3::X, Vec3::Y]);
    assert_eq!(model.meshes[0].primitives[0].colour_sets, [[Vec4::new(0.5, 0.5, 0.5, 1.0); 3]]);
}

#[test]
fn a_skinned_mesh_follows_its_joints_and_not_its_node_even_far_away() {
    let mut gltf = Gltf::new();
    gltf.primitive()["attributes"]["JOINTS_0"] = json!(gltf.accessor(&[0u8, 1, 0, 0].repeat(3), 5121, "VEC4"));
    let weights = gltf.floats(&[1., 0., 0., 0., 0.5, 0.5, 0., 0., 0., 1., 0., 0.], "VEC4");
    gltf.primitive()["attributes"]["WEIGHTS_0"] = json!(weights);
    let halved = gltf.floats(&glam::Mat4::from_scale(Vec3::splat(0.5)).to_cols_array().repeat(2), "MAT4");
    gltf.json["skins"] = json!([{"joints": [1, 2], "inverseBindMatrices": halved}]);
    gltf.json["nodes"] = json!([
        {"mesh": 0, "skin": 0, "translation": [50, 50, 50]},
        {"translation": [9_000_000.125, 0, 0], "children": [2]},
        {"translation": [0, 0, 2]},
    ]);
    let mesh = gltf.read().merged(DVec3::new(9e6, 0.0, 0.0), |_, _| true);
    assert_eq!(mesh.positions, [[0.125, 0.0, 0.0], [0.625, 0.0, 1.0], [0.125, 0.5, 2.0]].map(Vec3::from));
}

#[test]
fn a_nodes_morph_weights_win_over_its_meshs() {
    let mut gltf = Gltf::new();
    gltf.primitive()["targets"] = json!([{"POSITION": gltf.floats(&[0., 0., 4.].repeat(3), "VEC3")}]);
    gltf.json["meshes"][0]["weights"] = json!([0.25]);
    gltf.json["nodes"] = json!([{"mesh": 0}, {"mesh": 0, "weights": [1]}]);
    assert_eq!(gltf.read().bounds().unwrap().map(|corner| corner.z), [1.0, 4.0]);
}

#[test]
fn what_can_be_seen_through_is_not_opaque() {
    let mut gltf = Gltf::new();
    let glass = json!({"extensions": {"KHR_materials_transmission": {"transmissionFactor": 0.9}}});
    gltf.json["materials"] = json!([{}, {"alphaMode": "BLEND"}, {"alphaMode": "MASK", "alphaCutoff": 0.3}, glass]);
    let materials = [Some(0), Some(1), Some(2), Some(3), None];
    gltf.json["meshes"][0]["primitives"] =
        json!(materials.map(|index| json!({"attributes": {"POSITION": 0}, "material": index})));
    let model = gltf.read();
    assert_eq!((model.world_mesh().triangles.len(), model.opaque_mesh().triangles.len()), (5, 2));
    assert_eq!(model.materials[2].alpha_mode, AlphaMode::Mask { cutoff: 0.3 });
}

#[test]
fn texture_slots_and_lights_keep_their_settings() {
    let mut gltf = Gltf::new();
    let placed = json!({"offset": [0, 1], "rotation": std::f64::consts::FRAC_PI_2, "scale": [2, 2], "texCoord": 1});
    let diffuse = json!({"index": 0, "extensions": {"KHR_texture_transform": placed}});
    let gloss = json!({"glossinessFactor": 0.25, "diffuseTexture": diffuse});
    gltf.json["materials"] = json!([{"extensions": {"KHR_materials_pbrSpecularGlossiness": gloss}}]);
    gltf.json["textures"] = json!([{"sampler": 0, "extensions": {"EXT_texture_webp": {"source": 0}}}]);
    gltf.json["samplers"] = json!([{"wrapS": 33071, "wrapT": 33648}]);
    gltf.json["images"] = json!([{"bufferView": gltf.view(b"RIFF")}]);
    gltf.json["extensions"] =
        json!({"KHR_lights_punctual": {"lights": [{"type": "spot", "spot": {"outerConeAngle": 0.5}}]}});
    gltf.json["nodes"][0]["extensions"] = json!({"KHR_lights_punctual": {"light": 0}});
    let model = gltf.read();
    let slot = model.materials[0].base_colour_texture.unwrap();
    assert_eq!((slot.uv_set, slot.wrap), (1, [Wrap::Clamp, Wrap::Mirror]));
    assert_near(slot.transform.transform_point2(Vec2::X).extend(0.0), [0.0, -1.0, 0.0]);
    assert!(matches!(model.materials[0].reflectance, Reflectance::SpecularGlossiness { glossiness: 0.25, .. }));
    assert_eq!(*model.image_bytes(slot.image, &Inputs::default()).unwrap(), *b"RIFF");
    assert_eq!(model.lights[0].kind, LightKind::Spot { inner_angle: 0.0, outer_angle: 0.5 });
}

#[test]
fn a_buffer_is_found_however_its_uri_is_written_and_is_recorded() {
    let mut gltf = Gltf::new();
    let folder = Folder::new();
    let buffer = folder.write("data/é 1.bin", &gltf.binary);
    let embedded = format!("data:;base64,{}", base64::prelude::BASE64_STANDARD.encode(&gltf.binary));
    for uri in
        ["data/%C3%A9%201.bin", "./data/é 1.bin", "DATA\\É 1.BIN", "data/e\u{301} 1.bin", "data/%E9 1.bin", &embedded]
    {
        gltf.json["buffers"][0]["uri"] = json!(uri);
        let path = folder.write("A.GLTF", format!("\u{FEFF}{}", gltf.json));
        let inputs = Inputs::default();
        assert_eq!(crate::read(&path, Placement::default(), &inputs).unwrap().triangle_count(), 1);
        assert_eq!(inputs.paths().len(), if uri == embedded { 1 } else { 2 });
    }
    fs::remove_file(buffer).unwrap();
    gltf.json["buffers"][0]["uri"] = json!("data/é 1.bin");
    let error = folder.read("a.gltf", gltf.json.to_string()).unwrap_err().to_string();
    assert!(error.contains("a.gltf: buffer 0: the file `data/é 1.bin` is missing"), "{error}");
}

#[test]
fn a_fault_is_named_with_its_place() {
    let cases = [
        ("/accessors/0/count", json!(1u64 << 60), "a.glb: mesh 0: primitive 0: POSITION: accessor 0: its"),
        ("/accessors/0", json!({"count": 1u64 << 40, "type": "VEC3", "componentType": 5126}), "but has no data"),
        ("/accessors/0/type", json!("VEC2"), "2 components, not 3"),
        ("/bufferViews/0/byteLength", json!(999), "buffer view 0: it ends at byte 999"),
        ("/nodes", json!([{"children": [1]}, {"children": [0]}]), "form a loop"),
        ("/nodes", json!([{"children": [2]}, {"children": [2]}, {}]), "child of both"),
        ("/nodes", json!([{"mesh": 4, "name": "door"}]), "node 0 `door`: there is no mesh 4"),
        ("/nodes", json!([{"mesh": 0, "scale": [1e300, 1, 1]}]), "not finite"),
        (
            "/accessors/0",
            json!({"count": 80_000_000, "type": "VEC3", "componentType": 5126}),
            "unpacks to over 1.0 GiB",
        ),
        ("/asset/version", json!("1.0"), "export it as glTF 2"),
    ];
    for (pointer, value, words) in cases {
        let mut gltf = Gltf::new();
        *gltf.json.pointer_mut(pointer).unwrap() = value;
        assert!(gltf.error().contains(words), "{}", gltf.error());
    }
}

#[test]
fn an_unknown_required_extension_is_refused() {
    let mut gltf = Gltf::new();
    gltf.json["extensionsRequired"] = json!(["ACME_mesh_compression"]);
    assert!(gltf.error().contains("needs the extension ACME_mesh_compression"));
}

#[test]
fn a_file_cut_anywhere_is_an_error() {
    let glb = Gltf::new().glb();
    assert!((0..glb.len()).all(|length| parse("a.glb", &glb[..length]).is_err()));
}

#[test]
fn what_a_small_file_multiplies_is_refused() {
    let mut gltf = Gltf::new();
    let places = gltf.push("accessors", json!({"count": 10_000_000, "type": "VEC3", "componentType": 5120}));
    gltf.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    assert!(gltf.error().contains("node 0 ``: its instances: the model unpacks to over"), "{}", gltf.error());

    gltf.json["accessors"][places]["count"] = json!(70_000);
    gltf.primitive()["mode"] = json!(5);
    gltf.primitive()["indices"] = json!(gltf.accessor(&[0u8; 70_002], 5121, "SCALAR"));
    assert!(gltf.error().contains("the scene draws 4900000000 triangles"), "{}", gltf.error());
}

#[test]
fn a_camera_without_a_finite_place_and_a_corner_without_a_vertex_are_named() {
    let mut gltf = Gltf::new();
    gltf.json["cameras"] = json!([{}]);
    gltf.push("nodes", json!({"name": "eye", "camera": 0, "translation": [1e300, 0, 0]}));
    assert!(gltf.error().contains("node 1 `eye` is placed at coordinates that are not finite"), "{}", gltf.error());
    gltf.primitive()["indices"] = json!(gltf.accessor(&[0u8, 1, 2, 0, 7, 2], 5121, "SCALAR"));
    assert!(gltf.error().contains("mesh 0: primitive 0: triangle 1 uses vertex 7"), "{}", gltf.error());
}

#[test]
fn an_integer_may_be_written_with_a_point_but_not_be_a_fraction() {
    let mut gltf = Gltf::new();
    gltf.json["accessors"][0]["count"] = json!(3.0);
    gltf.json["accessors"][0]["componentType"] = json!(5126.0);
    gltf.json["nodes"] = json!([{"children": [1.0], "extras": {"weight": 2.0}}, {"mesh": 0.0}]);
    gltf.primitive()["attributes"]["POSITION"] = json!(0.0);
    let model = gltf.read();
    assert!(model.triangle_count() == 1 && model.nodes[0].extras["weight"].is_f64());
    for number in [2.5, -3.0] {
        gltf.json["accessors"][0]["count"] = json!(number);
        assert!(gltf.error().contains("stands where a count or an index must"), "{}", gltf.error());
    }
}

#[test]
fn an_extension_that_is_not_read_stops_only_what_depends_on_it() {
    let mut gltf = Gltf::new();
    gltf.json["extensionsRequired"] = json!(["KHR_materials_sheen", "EXT_lights_ies"]);
    gltf.json["textures"] = json!([{"extensions": {"EXT_texture_astc": {"source": 0}}}]);
    gltf.json["materials"] = json!([
        {"extensions": {"KHR_materials_sheen": {}}},
        {"emissiveTexture": {"index": 0}},
        {"extensions": {"KHR_materials_ior": {}}},
    ]);
    let model = gltf.read();
    let unread = [0, 1, 2].map(|material| model.materials[material].unread.as_deref());
    assert_eq!(unread, [Some("the extension KHR_materials_sheen"), Some("the extension EXT_texture_astc"), None]);
    assert!(model.unread_lighting.unwrap().ends_with("EXT_lights_ies"));
    gltf.json["asset"]["minVersion"] = json!("2.1");
    assert!(gltf.error().contains("needs glTF 2.1"));
}
