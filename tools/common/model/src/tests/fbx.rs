//! FBX, in its text form.

use super::*;
use crate::{Light, LightKind};

/// Centimetres with Z up: a square wall, a hidden copy, a line curve of two rails, and a camera that moves a metre
/// along X in a second.
pub const SCENE: &str = r#"; FBX 7.4.0 project file
FBXHeaderExtension: { FBXVersion: 7400 }
GlobalSettings: { Properties70: {
    P: "UpAxis", "int", "Integer", "",2
    P: "UpAxisSign", "int", "Integer", "",1
    P: "FrontAxis", "int", "Integer", "",1
    P: "FrontAxisSign", "int", "Integer", "",-1
    P: "CoordAxis", "int", "Integer", "",0
    P: "CoordAxisSign", "int", "Integer", "",1
    P: "UnitScaleFactor", "double", "Number", "",1
} }
Objects: {
    Geometry: 1, "Geometry::square", "Mesh" {
        Vertices: *12 { a: 0,0,0, 100,0,0, 100,0,100, 0,0,100 }
        PolygonVertexIndex: *4 { a: 0,1,2,-4 }
    }
    Model: 2, "Model::wall", "Mesh" { Properties70: {
        P: "Lcl Translation", "Lcl Translation", "", "A",0,0,200
        P: "GeometricTranslation", "Vector3D", "Vector", "",50,0,0
        P: "id", "int", "Integer", "U",7
    } }
    Model: 3, "Model::hidden", "Mesh" { Properties70: { P: "Visibility", "Visibility", "", "A",0 } }
    Material: 4, "Material::glass", "" {
        ShadingModel: "phong"
        Properties70: {
            P: "TransparentColor", "Color", "", "A",0.75,0.75,0.75
            P: "TransparencyFactor", "Number", "", "A",1
            P: "surface", "KString", "", "U","pane"
        }
    }
    Model: 5, "Model::hero", "Camera" { }
    NodeAttribute: 6, "NodeAttribute::", "Camera" { Properties70: {
        P: "ApertureMode", "enum", "", "",2
        P: "FieldOfView", "FieldOfView", "", "A",40
    } }
    Geometry: 11, "Geometry::rails", "Line" {
        Points: *15 { a: 0,0,0, 100,0,0, 200,0,0, 0,0,100, 100,0,100 }
        PointsIndex: *5 { a: 0,1,-3,3,-5 }
    }
    Model: 12, "Model::track", "Line" { Properties70: { P: "Lcl Translation", "Lcl Translation", "", "A",0,0,300 } }
    AnimationStack: 7, "AnimStack::Take", "" { }
    AnimationLayer: 8, "AnimLayer::Base", "" { }
    AnimationCurveNode: 9, "AnimCurveNode::T", "" { }
    AnimationCurve: 10, "AnimCurve::", "" {
        KeyTime: *2 { a: 46186158000,92372316000 }
        KeyValueFloat: *2 { a: 0,100 }
        KeyAttrFlags: *1 { a: 4 }
        KeyAttrDataFloat: *4 { a: 0,0,0,0 }
        KeyAttrRefCount: *1 { a: 2 }
    }
}
Connections: {
    C: "OO",2,0
    C: "OO",3,0
    C: "OO",5,0
    C: "OO",1,2
    C: "OO",1,3
    C: "OO",4,2
    C: "OO",6,5
    C: "OO",12,0
    C: "OO",11,12
    C: "OO",8,7
    C: "OO",9,8
    C: "OP",9,5, "Lcl Translation"
    C: "OP",10,9, "d|X"
}
"#;

#[test]
fn axes_units_and_offsets_are_applied_and_hidden_nodes_are_not_drawn() {
    let model = parse("a.fbx", SCENE.as_bytes()).unwrap();
    assert!(model.triangle_count() == 2 && faces_front(&model));
    assert_near(model.world_mesh().bounds().min, [0.5, 2.0, 0.0]);
    assert_near(model.world_mesh().bounds().max, [1.5, 3.0, 0.0]);
    assert_eq!(*model.nodes[model.instances[0].node].extras, json!({"id": 7}));
    assert_eq!((model.materials[0].base_colour.w, model.opaque_mesh().triangles.len()), (0.25, 0));
}

#[test]
fn a_camera_looks_along_x_and_keeps_the_files_clock() {
    let model = parse("a.fbx", SCENE.as_bytes()).unwrap();
    let pose = model.camera_at(&model.cameras()[0], 1.25);
    assert_near(pose.eye.as_vec3(), [0.25, 0.0, 0.0]);
    assert_near(pose.forward, [1.0, 0.0, 0.0]);
    assert_near(pose.up, [0.0, 0.0, -1.0]);
    assert!((pose.fov_y.to_degrees() - 40.0).abs() < 1e-4);
}

#[test]
fn a_cut_file_is_an_error() {
    assert!(parse("a.fbx", &SCENE.as_bytes()[..SCENE.len() / 2]).is_err());
}

#[test]
fn a_materials_user_properties_are_its_extras() {
    assert_eq!(parse("a.fbx", SCENE.as_bytes()).unwrap().materials[0].extras, json!({"surface": "pane"}));
}

#[test]
fn a_line_curve_gives_its_polylines_and_adds_no_instance_or_material() {
    let model = parse("a.fbx", SCENE.as_bytes()).unwrap();
    let [(instance, lines)] = model.drawn_lines().collect::<Vec<_>>()[..] else { panic!("expected one curve") };
    assert_eq!(model.nodes[instance.node].name, "track");
    assert_eq!(lines.segments, [[0, 1], [1, 2], [3, 4]]);
    assert_near(instance.transform.transform_point3(lines.positions[4].into()).as_vec3(), [1.0, 4.0, 0.0]);
    assert_eq!((model.instances.len(), model.materials.len()), (1, 1));
}

/// A file in centimetres. Each connection is a child's id and its parent's, and perhaps a property.
fn file_of(header: &str, objects: &str, connections: &[&str]) -> Result<Model> {
    let connect = |ids: &&str| format!("C: \"{}\",{ids}\n", if ids.contains('"') { "OP" } else { "OO" });
    let connections: String = connections.iter().map(connect).collect();
    let text = format!(
        "; FBX 7.4.0 project file\nFBXHeaderExtension: {{ FBXVersion: 7400\n{header} }}\n\
         Objects: {{\n{objects}\n}}\nConnections: {{\n{connections}}}\n"
    );
    parse("a.fbx", text.as_bytes())
}

/// An object whose properties are written as `Name=1,2,3`.
fn object(kind: &str, id: u32, class: &str, properties: &str) -> String {
    let line = |property: &str| {
        let (name, values) = property.split_once('=').unwrap();
        format!("P: \"{}\", \"Number\", \"\", \"\",{values}\n", name.replace('_', " "))
    };
    let lines: String = properties.split_whitespace().map(line).collect();
    format!("{kind}: {id}, \"{kind}::n{id}\", \"{class}\" {{ Properties70: {{\n{lines}}} }}\n")
}

const TRIANGLE_AS_9: &str = r#"Geometry: 9, "Geometry::g", "Mesh" {
    Vertices: *9 { a: 0,0,0, 100,0,0, 0,100,0 }
    PolygonVertexIndex: *3 { a: 0,1,-3 }
}
"#;

fn light(header: &str, properties: &str) -> Light {
    let objects = object("Model", 1, "Light", "") + &object("NodeAttribute", 2, "Light", properties);
    file_of(header, &objects, &["1,0", "2,1"]).unwrap().lights.remove(0)
}

#[test]
fn a_light_keeps_its_decay_in_metres() {
    let read = |properties| {
        let Light { intensity, decay, .. } = light("", properties);
        ((intensity * 1e3).round() / 1e3, decay.exponent, decay.start_m)
    };
    assert_eq!(read("Intensity=200"), (2.0, 0, 0.0));
    assert_eq!(read("Intensity=1000000 DecayType=2"), (1.0, 2, 0.0));
    assert_eq!(read("Intensity=100 DecayType=3 DecayStart=200"), (8.0, 3, 2.0));
    assert_eq!(light("", "EnableFarAttenuation=1 FarAttenuationEnd=500").range, Some(5.0));
    assert_eq!(light("", "LightType=3").kind, LightKind::Area);
    assert_eq!(light("", "LightType=4").unread.as_deref(), Some("a volume light"));
}

#[test]
fn blenders_watts_are_converted_as_its_gltf_exporter_does() {
    let read = |version: &str, kind: u8| {
        let header = format!(
            "Creator: \"Blender (stable FBX IO) - {version} - 5.1.0\"\nSceneInfo: \"SceneInfo::GlobalInfo\", \"UserData\" {{ \
             Properties70: {{ P: \"Original|ApplicationVersion\", \"KString\", \"\", \"\", \"{version}\" }} }}"
        );
        light(&header, &format!("LightType={kind} Intensity=1000 DecayType=2 DecayStart=100")).intensity.round()
    };
    assert_eq!([0, 1, 2, 3].map(|kind| read("4.5.4 LTS", kind)), [544.0, 6830.0, 544.0, 2174.0]);
    assert_eq!(read("2.79 (sub 0)", 0), 10.0);
}

#[test]
fn transparency_is_a_factor_times_a_colour_or_a_factor_alone() {
    for (properties, opacity) in [
        ("TransparencyFactor=0.75", 0.25),
        ("TransparencyFactor=1", 1.0),
        ("TransparentColor=1,1,1", 1.0),
        ("TransparencyFactor=1 TransparentColor=0,0,0", 1.0),
        ("TransparencyFactor=0.5 TransparentColor=0.5,0.5,0.5", 0.75),
        ("TransparencyFactor=0.75 Opacity=0.5", 0.5),
    ] {
        let model = file_of("", &object("Material", 1, "", properties), &[]).unwrap();
        assert_eq!(model.materials[0].base_colour.w, opacity, "{properties}");
    }
}

#[test]
fn a_scaled_lod_group_draws_its_first_level_however_that_inherits() {
    for inherits in [[0, 0], [1, 1], [2, 2], [0, 1], [1, 0]] {
        let group = object("Model", 1, "LodGroup", "Lcl_Scaling=2,3,2") + &object("NodeAttribute", 2, "LodGroup", "");
        let levels = [0, 1]
            .map(|level| object("Model", 3 + level, "Mesh", &format!("InheritType={}", inherits[level as usize])));
        let model =
            file_of("", &(group + &levels.concat() + TRIANGLE_AS_9), &["1,0", "2,1", "3,1", "4,1", "9,3", "9,4"])
                .unwrap();
        let drawn = Vec::from_iter(model.instances.iter().map(|instance| model.nodes[instance.node].name.as_str()));
        assert_eq!(drawn, ["n3"], "{inherits:?}");
    }
}

#[test]
fn an_old_file_states_visibility_in_per_cent_and_no_axes() {
    let bounds = |visibility: u8, placement| {
        let text = format!(
            "; FBX 5.8.0 project file\nFBXHeaderExtension: {{\nFBXVersion: 5800\n}}\nModel: \"Model::tri\" {{\nMaterialAssignation: \"AllSame\"\nMaterials: 0\n\
             Vertices: 0,0,0,100,0,0,0,100,0\nPolygonVertexIndex: 0,1,-3\n\
             Channel: \"Visibility\" {{\nDefault: {visibility}\n}}\n}}\n"
        );
        crate::parse("a.fbx".as_ref(), text.as_bytes(), placement, None, &Inputs::default()).unwrap().bounds()
    };
    assert_near(bounds(100, Placement::default()).unwrap()[1].as_vec3(), [1.0, 1.0, 0.0]);
    assert_near(bounds(100, Placement { z_up: true, scale: 0.0254 }).unwrap()[0].as_vec3(), [0.0, 0.0, -2.54]);
    assert_eq!(bounds(0, Placement::default()), None);
}

#[test]
fn a_nurbs_surface_is_cut_into_polygons_and_a_trimmed_one_is_refused() {
    let surface = r#"Geometry: 2, "Geometry::s", "NurbsSurface" {
        NurbsSurfaceOrder: 2,2
        Dimensions: 2,2
        Step: 4,4
        Form: "Open", "Open"
        Points: *16 { a: 0,0,0,1, 100,0,0,1, 0,200,0,1, 100,200,0,1 }
        KnotVectorU: *4 { a: 0,0,1,1 }
        KnotVectorV: *4 { a: 0,0,1,1 }
    }"#;
    let read = |geometry: &str| file_of("", &(object("Model", 1, "NurbsSurface", "") + geometry), &["1,0", "2,1"]);
    let model = read(surface).unwrap();
    assert_eq!(model.triangle_count(), 32);
    assert_near(model.world_mesh().bounds().max, [1.0, 2.0, 0.0]);
    assert!(read(&surface.replace("0,0,1,1", "0,0,0,1")).is_err());
    let error = read(&object("Geometry", 2, "TrimNurbsSurface", "")).unwrap_err();
    assert!(format!("{error:#}").contains("object `n1`: a trimmed NURBS surface is not read"), "{error:#}");
}

#[test]
fn a_camera_looks_at_its_target_and_names_a_roll() {
    let read = |lens: &str| {
        let camera = object("Model", 1, "Camera", "") + &object("NodeAttribute", 2, "Camera", lens);
        let objects = camera + &object("Model", 3, "Null", "Lcl_Translation=0,-300,400");
        file_of("", &objects, &["1,0", "2,1", "3,0", "3,1,\"LookAtProperty\""]).unwrap()
    };
    let model = read("");
    let pose = model.camera_at(&model.cameras()[0], 0.0);
    assert_near(pose.forward, [0.0, -0.6, 0.8]);
    assert_near(pose.up, [0.0, 0.8, 0.6]);
    assert!(model.cameras()[0].unread.is_none() && read("Roll=10").cameras()[0].unread.is_some());
}

const FROM_BLENDER: &str = "Creator: \"Blender (stable FBX IO) - 4.5.4 LTS - 5.13.0\"";

#[test]
fn a_viewport_is_no_camera_and_blender_fits_its_sensor_to_the_longer_side() {
    let read = |name: &str, size: &str| {
        let lens =
            format!("ApertureMode=3 GateFit=2 FocalLength=25.4 FilmWidth=2 FilmHeight=2 AspectRatioMode=2 {size}");
        let objects =
            object("Model", 1, "Camera", "").replace("n1", name) + &object("NodeAttribute", 2, "Camera", &lens);
        let model = file_of(FROM_BLENDER, &objects, &["1,0", "2,1"]).unwrap();
        Vec::from_iter(model.cameras().iter().map(|camera| model.camera_at(camera, 0.0).fov_y.to_degrees().round()))
    };
    assert_eq!(read("wide", "AspectWidth=200 AspectHeight=100"), [53.0]);
    assert_eq!(read("tall", "AspectWidth=100 AspectHeight=200"), [90.0]);
    assert!(read("Producer Perspective", "").is_empty());
}

#[test]
fn blender_turns_a_texture_in_radians_and_layers_are_named() {
    let texture = |id: u32, properties: &str| {
        object("Texture", id, "", properties).replace("{ Properties70", "{ RelativeFilename: \"a.png\"\nProperties70")
    };
    let material = object("Material", 1, "", "");
    let turned = material.clone() + &texture(2, "Rotation=0,0,-1.5707963 Scaling=0.5,0.25,1");
    let model = file_of(FROM_BLENDER, &turned, &["2,1,\"DiffuseColor\""]).unwrap();
    let to_image = model.materials[0].base_colour_texture.unwrap().transform;
    // V runs down here, so a quarter turn from U toward Blender's V ends at minus V.
    assert_near(to_image.transform_vector2(glam::Vec2::X).extend(0.0), [0.0, -2.0, 0.0]);

    let layered = material + &texture(2, "") + &texture(3, "") + &object("LayeredTexture", 4, "", "");
    let model = file_of("", &layered, &["2,4", "3,4", "4,1,\"DiffuseColor\""]).unwrap();
    assert_eq!(model.materials[0].unread.as_deref(), Some("the layered texture `n4`"));
}
