//! Tiny worlds, built by hand.

use std::borrow::Cow;

use bakehouse_geometry::Mesh;
use bakehouse_geometry::rays::Ray;
use bakehouse_model::{AlphaMode, Decay, Image, ImageSource, LightKind, ModelMesh, Primitive, TextureSlot};
use bakehouse_texture::{Png, PngChannels, SamplerCache};
use glam::{Affine2, DMat4, Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use super::*;

/// A model whose nodes each draw a square metre of floor that faces up.
struct Floors(Model);

impl Floors {
    fn new(file: &str, material: Material) -> Self {
        let corners = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X];
        let positions = corners.iter().map(|corner| Vec3::new(corner.x, 0.0, corner.y)).collect();
        let mesh = Mesh { positions, triangles: vec![[0, 1, 2], [0, 2, 3]] };
        let primitive = Primitive { mesh, uv_sets: vec![corners.to_vec()], ..Primitive::default() };
        let mut model = Model::default();
        model.path = file.into();
        model.meshes.push(ModelMesh { primitives: vec![primitive], ..ModelMesh::default() });
        model.materials.push(material);
        Self(model)
    }

    fn node(mut self, name: &str, parent: Option<usize>, place: DVec3, extras: Value) -> Self {
        let index = self.0.nodes.len();
        let mut node = Node::default();
        node.name = name.to_owned();
        node.parent = parent;
        node.extras = extras.into();
        node.world = DMat4::from_translation(place);
        self.0.instances.push(Instance { node: index, number: 0, mesh: 0, transform: node.world });
        self.0.nodes.push(node);
        parent.into_iter().for_each(|parent| self.0.nodes[parent].children.push(index));
        self
    }

    fn plain(self, name: &str, parent: Option<usize>) -> Self {
        self.node(name, parent, DVec3::ZERO, Value::Null)
    }
}

fn floors(file: &str) -> Floors {
    Floors::new(file, Material::default())
}

fn whole(models: impl IntoIterator<Item = Floors>) -> World {
    World::new(models.into_iter().map(|floors| floors.0).collect(), &Selection::default()).unwrap()
}

fn texts<const COUNT: usize>(texts: [&str; COUNT]) -> Vec<String> {
    texts.map(str::to_owned).to_vec()
}

#[test]
fn patterns_hold_for_children_and_warn_only_if_no_model_matches() {
    let town =
        floors("town").plain("Street", None).plain("kerb", Some(0)).plain("UCX_kerb", Some(1)).plain("sky", None);
    let park = floors("park").plain("lawn", None);
    let selection = Selection { nodes: texts(["street", "l?wn"]), ignore: texts(["UCX_*", "typo"]) };
    let world = World::new(vec![town.0, park.0], &selection).unwrap();
    let names: Vec<&str> = world.objects().map(|object| world.node(object.key).name.as_str()).collect();
    assert_eq!(names, ["Street", "kerb", "lawn"]);
    assert_eq!(world.warnings, ["no node's name matches `typo`"]);
}

#[test]
fn the_nearest_node_gives_a_role_and_extras_win_over_names() {
    let house = floors("house").plain("door", None).plain("handle", Some(0)).plain("wall", None);
    let world = whole([house.node("door frame", Some(0), DVec3::ZERO, json!({"gate": "No"}))]);
    let gate = world.role("gate", &texts(["door*"]), &[]).unwrap();
    let keys = [0, 1, 2, 3].map(|node| NodeKey { model: 0, node });
    assert_eq!(keys.map(|key| gate.of(key)), [Some(true), Some(true), None, Some(false)]);
    assert_eq!(keys.map(|key| gate.holder(key)), [Some(keys[0]), Some(keys[0]), None, None]);

    let unclear = whole([floors("a.glb").node("door", None, DVec3::ZERO, json!({"gate": "ajar"}))]);
    assert!(
        format!("{:#}", unclear.role("gate", &[], &[]).err().unwrap())
            .starts_with("a.glb: node `door`: it has extras.gate")
    );
}

#[test]
fn nodes_of_different_models_have_different_ids_unless_they_state_the_same() {
    let model = |file| floors(file).plain("floor", None).node("gate", None, DVec3::ZERO, json!({"id": 7}));
    let world = whole([model("a"), model("b")]);
    assert_eq!(world.objects().map(|object| world.id(object.key).unwrap()).collect::<Vec<_>>(), [0, 7, 1 << 32, 7]);
    assert!(world.shared_id_warning().unwrap().unwrap().ends_with("`gate` and `gate`, which are both 7"));
    assert_eq!(whole([model("a")]).shared_id_warning().unwrap(), None);
}

#[test]
fn a_level_far_out_keeps_its_millimetres_and_its_lights() {
    let place = DVec3::new(5_000_000.001, 0.0, 0.0);
    let mut lit = floors("lights").node("lamp", None, place + DVec3::new(0.5, 2.0, 0.5), Value::Null).0;
    lit.instances.clear();
    lit.lights.push(bakehouse_model::Light {
        node: 0,
        kind: LightKind::Point,
        colour: Vec3::ONE,
        intensity: 8.0,
        decay: Decay::INVERSE_SQUARE,
        range: None,
        target: None,
        unread: None,
    });
    let world = whole([floors("floor").node("floor", None, place, Value::Null), Floors(lit)]);
    let scene = world.scene(|_| true);
    let corner = scene.mesh.positions[0];
    assert!((world.origin + corner.as_dvec3()).distance(place) < 1e-4);

    let lux = |height: f32| world.lights().unwrap()[0].lux_at(corner + Vec3::new(0.5, height, 0.5), &scene.tracer).x;
    assert!((lux(1.0) - 8.0).abs() < 1e-3 && (lux(4.0) - 2.0).abs() < 1e-3);
    assert_eq!(lux(-1.0), 0.0, "the floor casts a shadow");
}

#[test]
fn a_light_has_its_own_decay_shape_and_aim_and_one_that_was_not_read_is_refused() {
    let lamp = bakehouse_model::Light {
        node: 0,
        kind: LightKind::Point,
        colour: Vec3::ONE,
        intensity: 64.0,
        decay: Decay::INVERSE_SQUARE,
        range: None,
        target: None,
        unread: None,
    };
    let world = |light| {
        let mut lit = floors("a.fbx").plain("lamp", None).node("aim", None, DVec3::X, Value::Null).0;
        lit.instances.clear();
        lit.lights.push(light);
        whole([Floors(lit)])
    };
    let lux = |light, point| {
        let world = world(light);
        world.lights().unwrap()[0].lux_at(point, &world.scene(|_| true).tracer).x
    };
    let decayed = |exponent, start_m| {
        lux(bakehouse_model::Light { decay: Decay { exponent, start_m }, ..lamp.clone() }, Vec3::Y * 4.0)
    };
    assert_eq!([decayed(0, 0.0), decayed(1, 0.0), decayed(3, 0.0), decayed(2, 8.0)], [64.0, 16.0, 1.0, 1.0]);
    let panel = bakehouse_model::Light { kind: LightKind::Area, target: Some(1), ..lamp.clone() };
    let [ahead, aslant, behind] =
        [Vec3::X * 4.0, Vec3::new(2.4, 3.2, 0.0), Vec3::NEG_X].map(|point| lux(panel.clone(), point));
    assert!(ahead == 4.0 && (aslant - 2.4).abs() < 1e-4 && behind == 0.0);

    let error = world(bakehouse_model::Light { unread: Some("a volume light".into()), ..lamp }).lights().unwrap_err();
    assert!(error.to_string().starts_with("a.fbx: the light on node 0 `lamp`: a volume light is not read"));
}

#[test]
fn a_level_bump_map_leaves_the_normal_alone_and_a_material_that_was_not_read_is_refused() {
    let wrap = [bakehouse_geometry::Wrap::Repeat; 2];
    let slot = TextureSlot { image: 0, uv_set: 0, transform: Affine2::IDENTITY, wrap, nearest: false };
    let bumped = Material { normal_texture: Some(slot), normal_may_be_bump: true, ..Material::default() };
    let normal = |material: &Material, texel: [u8; 3]| {
        let mut floor = Floors::new("a.obj", material.clone()).plain("floor", None);
        floor.0.images.push(Image { name: String::new(), source: ImageSource::Embedded(Vec::new()) });
        let mut scene = whole([floor]).scene(|_| true);
        let file = Png::new(1, 1, PngChannels::Rgb).encode_u8(&texel).unwrap();
        scene.load_textures(&SamplerCache::default(), |_, _| Ok(Cow::Owned(file.clone())))?;
        let hit = scene.nearest_visible(&Ray::new(Vec3::new(0.25, 2.0, 0.4), Vec3::NEG_Y)).unwrap();
        anyhow::Ok(scene.surface(&hit, 0.0).normal)
    };
    for texel in [[60; 3], [200; 3], [128, 128, 255], [128, 128, 0]] {
        assert!(normal(&bumped, texel).unwrap().y > 0.999, "{texel:?}");
    }
    assert!((normal(&bumped, [166, 128, 249]).unwrap().y - 0.953).abs() < 0.01);
    let error = normal(&Material { unread: Some("`decal`".into()), ..bumped }, [0; 3]).unwrap_err();
    assert!(error.to_string().starts_with("a.obj: material 0 ``: `decal` is not read"), "{error}");
}

#[test]
fn a_ray_passes_through_a_cut_out_and_finds_the_material_below() {
    let wrap = [bakehouse_geometry::Wrap::Clamp; 2];
    let slot = TextureSlot { image: 0, uv_set: 0, transform: Affine2::IDENTITY, wrap, nearest: true };
    let grating = Material {
        base_colour_texture: Some(slot),
        alpha_mode: AlphaMode::Mask { cutoff: 0.5 },
        ..Material::default()
    };
    let mut grating = Floors::new("grating", grating).node("grating", None, DVec3::Y, Value::Null);
    let red_then_clear = Png::new(2, 1, PngChannels::Rgba).encode_u8(&[255, 0, 0, 255, 0, 0, 0, 0]).unwrap();
    grating.0.images.push(Image { name: String::new(), source: ImageSource::Embedded(Vec::new()) });
    let moss = Material { name: "moss".into(), base_colour: Vec4::new(0.0, 0.5, 0.0, 1.0), ..Material::default() };
    let world = whole([grating, Floors::new("ground", moss).plain("ground", None)]);

    let mut scene = world.scene(|_| true);
    scene.load_textures(&SamplerCache::default(), |_, _| Ok(Cow::Owned(red_then_clear.clone()))).unwrap();
    let [on_bar, in_hole] =
        [0.25, 0.75].map(|x| scene.nearest_visible(&Ray::new(Vec3::new(x, 2.0, 0.4), Vec3::NEG_Y)).unwrap());
    assert!(scene.surface(&on_bar, 0.0).colour.abs_diff_eq(Vec3::X, 1e-5));
    assert_eq!(scene.material(in_hole.triangle).name, "moss");
    assert_eq!(scene.surface(&in_hole, 0.0).normal, Vec3::Y);

    let upward = Ray::new(Vec3::new(0.25, -1.0, 0.4), Vec3::Y);
    assert!(
        scene.nearest_visible(&upward).is_none() && scene.tracer.is_blocked_where(&upward, |hit| scene.is_solid(hit))
    );
    assert_eq!(world.scene(Material::is_opaque).mesh.triangles.len(), 2);
}

#[test]
fn a_role_is_read_in_any_letter_case_and_a_node_wins_over_its_mesh() {
    let mut doors = floors("a.glb").plain("by mesh", None).node("own", None, DVec3::ZERO, json!({"GATE": "No"}));
    doors.0.meshes[0].extras = json!({"Gate": 1});
    let world = whole([doors]);
    let gates = world.role("gate", &[], &texts(["by*"])).unwrap();
    assert_eq!(Vec::from_iter(world.objects().map(|object| gates.of(object.key))), [Some(true), Some(false)]);

    let torn = whole([floors("a.glb").node("door", None, DVec3::ZERO, json!({"Gate": true, "gate": false}))]);
    assert!(
        format!("{:#}", torn.role("gate", &[], &[]).err().unwrap()).contains("extras.Gate and extras.gate disagree")
    );
}
