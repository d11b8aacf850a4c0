//! FBX, in its text form.

use super::*;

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
    assert_eq!(model.nodes[model.instances[0].node].extras, json!({"id": 7}));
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
