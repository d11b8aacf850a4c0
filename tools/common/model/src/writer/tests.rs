//! What is written is read back by the `gltf` crate, which validates it, and by this crate's reader.

use std::borrow::Cow;

use bakehouse_files::Inputs;
use bakehouse_geometry::{Placement, Wrap};
use bakehouse_texture::{Depth, Image};
use glam::{DQuat, DVec3, Mat4, Quat, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use super::*;
use crate::{AlphaMode, Material, Model, Reflectance};

const CORNERS: [Vec3; 3] = [Vec3::ZERO, Vec3::X, Vec3::new(0.1, 2.0, -3.0)];

fn triangle() -> Primitive {
    Primitive { positions: CORNERS.to_vec(), indices: Indices::Triangles(vec![[2, 0, 1]]), ..Primitive::default() }
}

fn read(name: &str, files: &[(&str, &[u8])]) -> (Model, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    (crate::read(&folder.path().join(name), Placement::default(), &Inputs::default()).unwrap(), folder)
}

fn read_glb(file: &[u8]) -> Model {
    read("a.glb", &[("a.glb", file)]).0
}

fn with_one_node(mut glb: Glb, node: Node) -> Vec<u8> {
    let root = glb.node(node);
    glb.finish(vec![root], Value::Null).unwrap()
}

fn image_of(model: &Model, slot: Option<crate::TextureSlot>) -> Image {
    bakehouse_texture::decode(&model.image_bytes(slot.unwrap().image, &Inputs::default()).unwrap()).unwrap()
}

#[test]
fn another_reader_finds_the_triangles_and_lines() {
    let mut glb = Glb::new("test");
    let lines = Primitive { indices: Indices::Lines(vec![[0, 2]]), ..triangle() };
    let mesh = glb.mesh(Mesh { primitives: vec![lines, Primitive::default(), triangle()], ..Mesh::default() });
    let file = gltf::Gltf::from_slice(&with_one_node(glb, Node { mesh, ..Node::default() })).unwrap();

    let primitives: Vec<_> = file.meshes().next().unwrap().primitives().collect();
    assert_eq!(
        primitives.iter().map(gltf::Primitive::mode).collect::<Vec<_>>(),
        [gltf::mesh::Mode::Lines, gltf::mesh::Mode::Triangles]
    );
    let reader = primitives[1].reader(|_| file.blob.as_deref());
    assert_eq!(reader.read_positions().unwrap().map(Vec3::from).collect::<Vec<_>>(), CORNERS);
    assert_eq!(reader.read_indices().unwrap().into_u32().collect::<Vec<_>>(), [2, 0, 1]);
    assert_eq!(primitives[1].bounding_box().min, [0.0, 0.0, -3.0]);
}

#[test]
fn a_file_with_nothing_in_it_has_no_empty_lists() {
    let mut glb = Glb::new("test");
    assert_eq!(glb.mesh(Mesh::new("empty", Primitive::default())), None);
    glb.animation(Animation::new("still"));
    let file = glb.finish(Vec::new(), Value::Null).unwrap();
    let json: Value = serde_json::from_slice(&gltf::Glb::from_slice(&file).unwrap().json).unwrap();
    assert_eq!(json, json!({"asset": {"version": "2.0", "generator": "test"}, "scene": 0, "scenes": [{}]}));
}

#[test]
fn another_reader_finds_the_skin_and_nodes_with_the_same_keys_share_a_sampler() {
    let mut glb = Glb::new("test");
    let joint = glb.node(Node::named("joint"));
    let root = glb.node(Node { children: vec![joint], ..Node::named("root") });
    let bind = Mat4::from_translation(Vec3::Y);
    let skin =
        glb.skin(Skin { name: String::new(), skeleton: root, joints: vec![(root, Mat4::IDENTITY), (joint, bind)] });
    let skinning = Skinning { joints: vec![[1, 0, 0, 0]; 3], weights: vec![[255, 0, 0, 0]; 3] };
    let mesh = glb.mesh(Mesh::new("", Primitive { skinning: Some(skinning), ..triangle() }));
    let body = glb.node(Node { mesh, skin: Some(skin), ..Node::default() });
    let mut animation = Animation::new("turn");
    let times = glb.times(&[0.5, 2.0]);
    let keys = glb.rotations(&[Quat::IDENTITY, Quat::from_xyzw(0.0, 1.0, 0.0, 0.0)]);
    for node in [root, joint] {
        animation.drive(node, times, keys);
    }
    glb.animation(animation);

    let file = gltf::Gltf::from_slice(&glb.finish(vec![root, body], Value::Null).unwrap()).unwrap();
    let skin = file.skins().next().unwrap();
    let matrices: Vec<_> = skin.reader(|_| file.blob.as_deref()).read_inverse_bind_matrices().unwrap().collect();
    assert_eq!(matrices[1], bind.to_cols_array_2d());
    let animation = file.animations().next().unwrap();
    assert_eq!((animation.samplers().count(), animation.channels().count()), (1, 2));
    let channel = animation.channels().nth(1).unwrap();
    assert_eq!(channel.target().node().name(), Some("joint"));
    assert_eq!(channel.target().property(), gltf::animation::Property::Rotation);
    assert_eq!(channel.reader(|_| file.blob.as_deref()).read_inputs().unwrap().collect::<Vec<_>>(), [0.5, 2.0]);
}

#[test]
fn a_material_comes_back_as_it_was_given() {
    let reflectances = |slot| {
        [
            Reflectance::MetallicRoughness {
                metallic: 0.5,
                metallic_texture: slot,
                roughness: 0.1,
                roughness_texture: slot,
            },
            Reflectance::SpecularGlossiness { specular: Vec3::X, glossiness: 0.3, texture: slot },
        ]
    };
    for kind in 0..2 {
        let mut glb = Glb::new("test");
        let slot = glb.image("wall", ImageFormat::Ktx2, vec![0; 4]).slot(Wrap::Mirror);
        let moved = glam::Affine2::from_scale_angle_translation(Vec2::new(2.0, 4.0), 0.0, Vec2::Y);
        let material = Material {
            name: "wall".to_owned(),
            base_colour: Vec4::new(0.1, 0.2, 0.3, 0.4),
            base_colour_texture: Some(crate::TextureSlot { uv_set: 1, transform: moved, nearest: true, ..slot }),
            reflectance: reflectances(Some(slot))[kind].clone(),
            normal_texture: Some(slot),
            normal_scale: 2.0,
            occlusion_texture: Some(slot),
            occlusion_strength: 0.5,
            emissive: Vec3::new(8.0, 2.0, 0.0),
            transmission: 0.25,
            alpha_mode: AlphaMode::Mask { cutoff: 0.75 },
            double_sided: true,
            unlit: true,
            extras: json!({"surface": "brick"}),
            ..Material::default()
        };
        glb.material(&material);
        assert_eq!(read_glb(&with_one_node(glb, Node::default())).materials, [material]);
    }
}

#[test]
fn instances_and_lines_are_drawn_where_they_were_placed_whether_or_not_the_file_is_compressed() {
    for mut glb in [Glb::new("test"), Glb::compressed("test")] {
        let lines = Primitive { indices: Indices::Lines(vec![[0, 1], [1, 2]]), ..triangle() };
        let mesh = glb.mesh(Mesh { primitives: vec![triangle(), lines], ..Mesh::default() });
        let turned = Transform {
            rotation: DQuat::from_xyzw(0.0, 1.0, 0.0, 0.0),
            scale: DVec3::splat(2.0),
            ..Transform::default()
        };
        let instances = vec![Transform::at(DVec3::Z), turned];
        let node = Node { mesh, instances, transform: Transform::at(DVec3::Y * 1e7), ..Node::default() };

        let model = read_glb(&with_one_node(glb, node));
        let placed: Vec<DVec3> =
            model.instances.iter().map(|instance| instance.transform.transform_point3(DVec3::X)).collect();
        assert_eq!(placed, [DVec3::new(1.0, 1e7, 1.0), DVec3::new(-2.0, 1e7, 0.0)]);
        assert_eq!(model.meshes[0].lines[0].segments, [[0, 1], [1, 2]]);
    }
}

#[test]
fn an_imported_subtree_is_drawn_where_it_was_whatever_its_new_transform() {
    let mut glb = Glb::new("test");
    let mesh = glb.mesh(Mesh::new("", triangle()));
    let turned = Transform { rotation: DQuat::from_rotation_z(0.7), ..Transform::at(DVec3::X) };
    let instances = vec![Transform::default(), Transform::at(DVec3::Z)];
    let child =
        glb.node(Node { mesh, instances, transform: turned, extras: json!({"mass": 2}), ..Node::named("child") });
    let stretched = Transform { scale: DVec3::new(3.0, 1.0, 1.0), ..Transform::default() };
    let source = read_glb(&with_one_node(glb, Node { transform: stretched, children: vec![child], ..Node::default() }));

    let mut glb = Glb::new("test");
    let mut import = Import::new(&source, |_| Ok(Cow::Borrowed(&[][..])));
    let top = import.subtree(&mut glb, source.roots[0], Transform::at(DVec3::splat(5.0))).unwrap();
    let copy = read_glb(&glb.finish(vec![top], Value::Null).unwrap());

    assert_eq!(copy.triangle_count(), 2);
    for (copied, original) in copy.world_mesh().positions.into_iter().zip(source.world_mesh().positions) {
        assert!(copied.abs_diff_eq(original, 1e-5), "{copied} {original}");
    }
    assert!(copy.nodes.iter().any(|node| node.name == "child" && node.extras["mass"] == 2));
}

#[test]
fn an_obj_is_imported_with_its_tga_and_its_separate_maps_packed_into_pngs() {
    let grey = |value: f32| {
        bakehouse_texture::png(&Image::from_fn(2, 2, Depth::U8, |_, _| Vec3::splat(value).extend(1.0)), false).unwrap()
    };
    let red_tga = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 24, 0, 0, 0, 255];
    let obj = b"mtllib a.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nusemtl leaf\nf 1/1 2/1 3/1\n";
    let mtl = b"newmtl leaf\nmap_Kd red.tga\nmap_Ke red.tga\nmap_d opacity.png\nmap_Pr rough.png\nbump rough.png\n";
    let files: [(&str, &[u8]); 5] =
        [("a.obj", obj), ("a.mtl", mtl), ("red.tga", &red_tga), ("opacity.png", &grey(0.2)), ("rough.png", &grey(0.6))];
    let (source, _folder) = read("a.obj", &files);

    let inputs = Inputs::default();
    let mut glb = Glb::new("test");
    let mesh = Import::new(&source, |image| source.image_bytes(image, &inputs)).merged_mesh(&mut glb, "leaf").unwrap();
    let file = with_one_node(glb, Node { mesh, ..Node::default() });
    gltf::Gltf::from_slice(&file).unwrap();

    let copy = read_glb(&file);
    let material = &copy.materials[0];
    assert_eq!(image_of(&copy, material.base_colour_texture).get(1, 1), Vec4::new(1.0, 0.0, 0.0, 0.2));
    assert_eq!(image_of(&copy, material.emissive_texture).get(0, 0), Vec4::new(1.0, 0.0, 0.0, 1.0));
    assert!(image_of(&copy, material.normal_texture).get(0, 0).abs_diff_eq(Vec4::new(0.5, 0.5, 1.0, 1.0), 0.01));
    let Reflectance::MetallicRoughness { roughness_texture, .. } = material.reflectance else { panic!("{material:?}") };
    assert_eq!(image_of(&copy, roughness_texture).get(0, 0), Vec4::new(1.0, 0.6, 1.0, 1.0));
}
