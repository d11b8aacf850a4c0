//! OBJ with MTL, and PLY.

use bakehouse_geometry::Wrap;
use glam::{DVec3, Vec2, Vec4};

use super::*;
use crate::{AlphaMode, Lines, Reflectance};

const VERTICES: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\n";
const WALLS: &str = "mtllib my walls.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvn 0 0 1\n\
    usemtl old brick\nf 1/1/1 2/2/1 3/3/1 4/3/1\nusemtl glass\nf -4 -3 -2\n";
const LIBRARY: &str = "newmtl old brick\nKd 0 0 0\nNs 250\n\
    map_Kd -o 0.25 0.125 0 -s 2 3 1 -clamp on C:\\Users\\art\\Old Brick.PNG\nnewmtl glass\nKd 0.5\nTr 0.75\n";

/// Reads three vertices followed by some statements.
fn parse_triangle(statements: &str) -> Model {
    parse("a.obj", format!("{VERTICES}{statements}\n").as_bytes()).unwrap()
}

#[test]
fn an_obj_has_its_materials_however_it_was_saved() {
    let utf16 = |text: &str| format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let windows = |text: &str| format!("\u{FEFF}{}", text.replace('\n', "\r\n")).into_bytes();
    let old_mac = |text: &str| text.replace('\n', "\r").into_bytes();
    let files = [WALLS, LIBRARY];
    for [obj, library] in [files.map(Vec::from), files.map(windows), files.map(utf16), files.map(old_mac)] {
        let folder = Folder::new();
        folder.write("My Walls.MTL", library);
        let model = folder.read("walls.OBJ", obj).unwrap();
        assert_eq!((model.triangle_count(), model.opaque_mesh().triangles.len()), (3, 2));
        assert!(faces_front(&model) && model.warnings.is_empty(), "{:?}", model.warnings);
        let wall = model.drawn().find(|(_, primitive)| primitive.mesh.triangles.len() == 2).unwrap().1;
        assert_eq!((wall.mesh.positions.len(), wall.uv_sets[0][1]), (4, Vec2::ONE));
        let [brick, glass] =
            ["old brick", "glass"].map(|name| model.materials.iter().find(|material| material.name == name).unwrap());
        assert_eq!((glass.base_colour, glass.alpha_mode), (Vec4::new(0.5, 0.5, 0.5, 0.25), AlphaMode::Blend));
        assert!(matches!(brick.reflectance, Reflectance::MetallicRoughness { roughness: 0.5, .. }));
        let slot = brick.base_colour_texture.unwrap();
        assert_eq!((brick.base_colour, slot.wrap), (Vec4::ONE, [Wrap::Clamp; 2]));
        assert_eq!(slot.transform.transform_point2(Vec2::ZERO), Vec2::new(0.25, -2.125));
    }
}

#[test]
fn a_texture_from_another_machine_is_found_nearby_or_named_with_its_material() {
    for place in ["old brick.png", "Textures/Old Brick.PNG", "art/Old Brick.PNG", "walls.fbm/Old Brick.PNG"] {
        let folder = Folder::new();
        let inputs = Inputs::default();
        folder.write("my walls.mtl", LIBRARY);
        let model = crate::read(&folder.write("walls.obj", WALLS), Placement::default(), &inputs).unwrap();
        let error = model.image_bytes(0, &inputs).unwrap_err().to_string();
        assert!(error.contains("`old brick`: the texture `C:\\Users\\art\\Old Brick.PNG` is missing"), "{error}");
        folder.write(place, "pixels");
        assert_eq!(*model.image_bytes(0, &inputs).unwrap(), *b"pixels");
        assert_eq!(inputs.paths().len(), 3);
    }
}

#[test]
fn a_missing_library_warns_and_a_missing_vertex_is_an_error() {
    let folder = Folder::new();
    assert!(folder.read("a.obj", WALLS).unwrap().warnings[0].contains("a.obj: the material library `my walls.mtl`"));
    for broken in ["v 0 0 0\nf 1 2 3\n", "v nan 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "not a mesh at all\n"] {
        assert!(folder.read("a.obj", broken).unwrap_err().to_string().contains("a.obj: "), "{broken}");
    }
}

#[test]
fn surveyed_coordinates_keep_their_millimetres() {
    let model = parse("a.obj", b"v 5000000.001 0 0\nv 5000001.002 0 0\nv 5000000.001 1 0\nf 1 2 3\n").unwrap();
    assert!((model.bounds().unwrap()[1].x - 5_000_001.002).abs() < 1e-6);
}

#[test]
fn placement_applies_only_where_the_format_states_no_axes() {
    let ply = "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
        element face 1\nproperty list uchar int vertex_indices\nend_header\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2\n";
    let folder = Folder::new();
    let placement = Placement { z_up: true, scale: 2.0 };
    let bounds = |path: PathBuf| crate::read(&path, placement, &Inputs::default()).unwrap().bounds().unwrap();
    for path in [folder.write("a.ply", ply), folder.write("a.obj", WALLS)] {
        assert_eq!(bounds(path), [DVec3::new(0.0, 0.0, -2.0), DVec3::new(2.0, 0.0, 0.0)]);
    }
    assert_eq!(bounds(folder.write("a.glb", Gltf::new().glb())), [DVec3::ZERO, DVec3::new(1.0, 1.0, 0.0)]);
}

#[test]
fn a_fault_is_named_by_its_line_and_a_broken_normal_is_none() {
    let read = |end: &str, line_end: &str| {
        parse("a.obj", format!("{VERTICES}f 1 2 3\n{end}\n").replace('\n', line_end).as_bytes())
    };
    for (end, expected) in [
        ("v 1,5 0 0", "line 5: a vertex needs three numbers"),
        ("v 1 0", "line 5: a vertex needs three numbers"),
        ("v 1 0 0 1 x 1", "line 5: a vertex's colour"),
        ("vn 0 \\\n 1", "line 6: a normal needs three numbers"),
        ("vt 1 x", "line 5: a texture coordinate needs one or two numbers"),
        ("surf 0 1 0 1 1 2 3", "line 5: a free-form surface is not read"),
        ("call other.obj", "line 5: `call`"),
        ("f 1 2 3.5", "line 5: a corner needs whole numbers"),
        ("f 1 2 -4", "line 5: a corner's vertex number is out of range"),
        ("f 1 2 9", "line 5: a corner uses vertex 9, but there are only 3"),
        ("l 1 4", "line 5: a corner uses vertex 4"),
        ("v 1.#QNAN0 0 0\no door\nf 4 1 2", "object `door`: line 5: a vertex has a position that is not a finite"),
    ] {
        for line_end in ["\n", "\r\n", "\r"] {
            let message = format!("{:#}", read(end, line_end).unwrap_err());
            assert!(message.starts_with(expected), "{message}");
        }
    }
    let model = read("v nan 0 0\nvn 1.#QNAN0 -1.#IND00 -nan(ind)\nf 1//1 2//1 3//1", "\n").unwrap();
    assert_eq!(model.triangle_count(), 2);
    assert_eq!(model.meshes[0].primitives[0].normals, None);
}

#[test]
fn objects_become_nodes_and_so_do_groups_until_there_is_an_object() {
    // `^` is a face, and `;` a line break.
    let cases: [(&str, &[&str]); 6] = [
        ("^", &["a"]),
        ("^;g left  wall # note;^;g;^;g unused;g roof;^;g roof;^", &["a", "left  wall", "a", "roof", "roof"]),
        ("g first;^;o house;g door;^;g window;^;o;^;o house;^", &["first", "house", "house"]),
        ("o empty;o wire;l 1 2;o dot;p 1;o short;l 1", &["wire", "dot"]),
        ("# File exported by ZBrush version 4;g one;^;g two;^", &["a"]),
        ("# from C:\\art\\;o long \\;name;f 1 \\;2\\;3", &["long name"]),
    ];
    for (statements, expected) in cases {
        let model = parse_triangle(&statements.replace('^', "f 1 2 3").replace(';', "\n"));
        assert_eq!(model.nodes[1..].iter().map(|node| &node.name).collect::<Vec<_>>(), expected);
        assert_eq!(model.nodes[0].children, Vec::from_iter(1..=expected.len()));
        assert_eq!(model.instances.iter().map(|instance| instance.node).collect::<Vec<_>>(), model.roots);
    }
}

#[test]
fn materials_are_in_the_files_order_and_primitives_in_the_objects() {
    let model = parse_triangle(
        "f 1 2 3\nusemtl unused\no a\nusemtl\nf 1 2 3\nusemtl red\nf 1 2 3\nusemtl blue\nf 1 2 3\n\
         o b\nf 1 2 3\nusemtl red\nf 1 2 3\nusemtl blue\nf 3 2 1",
    );
    let names: Vec<&str> = model.materials.iter().map(|material| material.name.as_str()).collect();
    assert_eq!(names, ["unused", "red", "blue", ""]);
    let parts: Vec<_> =
        model.drawn().map(|(instance, part)| (instance.node, part.material, part.mesh.triangles.len())).collect();
    assert_eq!(parts, [(1, 3, 1), (2, 1, 2), (2, 2, 1), (3, 2, 2), (3, 1, 1)]);
}

#[test]
fn corners_with_equal_values_share_a_vertex_and_missing_attributes_get_defaults() {
    let model = parse_triangle("v 1 1 0 1 0.5 0\nvt 1 1\nvt 1 1\nvn 0 0 2\nf 3/1/1 2/1/1 4/1/1\nf 1 2/2/-1 3/9");
    let primitive = &model.meshes[0].primitives[0];
    assert_eq!(primitive.mesh.triangles, [[0, 1, 2], [3, 1, 4]]);
    assert_eq!(primitive.uv_sets, [[Vec2::X, Vec2::X, Vec2::X, Vec2::Y, Vec2::Y]]);
    assert_eq!(primitive.normals.as_deref().unwrap(), [Vec3::Z, Vec3::Z, Vec3::Z, Vec3::ZERO, Vec3::ZERO]);
    assert_eq!(primitive.colour_sets[0][1..3], [Vec4::ONE, Vec4::new(1.0, 0.5, 0.0, 1.0)]);
}

#[test]
fn zbrush_polypaint_gives_vertex_colours() {
    let model = parse_triangle("#MRGB ffff0000ff00ff00\n#MRGB 000000ff\nf 1 2 3");
    assert_eq!(model.meshes[0].primitives[0].colour_sets, [[Vec4::X + Vec4::W, Vec4::Y + Vec4::W, Vec4::Z]]);
}

#[test]
fn polylines_become_lines_and_add_no_material() {
    let model = parse_triangle("v 5 5 5\no rail\nl 4 2 3\no fence\nusemtl wire\nl 1/1 -1/1");
    let lines: Vec<&Lines> = model.drawn_lines().map(|(_, lines)| lines).collect();
    let far = Vec3::splat(5.0);
    assert_eq!(
        *lines[0],
        Lines { positions: vec![Vec3::X, Vec3::Y, far], segments: vec![[2, 0], [0, 1]], material: None }
    );
    assert_eq!(*lines[1], Lines { positions: vec![Vec3::ZERO, far], segments: vec![[0, 1]], material: Some(0) });
    assert_eq!((model.materials.len(), model.triangle_count(), model.bounds()), (1, 0, None));
}

#[test]
fn a_latin_1_model_keeps_its_materials_apart_finds_its_texture_and_warns_once() {
    let folder = Folder::new();
    folder.write("façade.png", "pixels");
    folder.write("café.mtl", b"newmtl d\xE9\nKd 1 0 0\nnewmtl d\xFB\nmap_Kd fa\xE7ade.png\n");
    let statements = b"mtllib caf\xE9.mtl\no entr\xE9e\nusemtl d\xE9\nf 1 2 3\nusemtl d\xFB\nf 1 2 3\n";
    let model = folder.read("a.obj", [VERTICES.as_bytes(), statements].concat()).unwrap();

    let [red, textured] = &model.materials[..] else { panic!("{:?}", model.materials) };
    assert_eq!(model.drawn().map(|(_, primitive)| primitive.material).collect::<Vec<_>>(), [0, 1]);
    assert_eq!((red.base_colour, red.base_colour_texture), (Vec4::X + Vec4::W, None));
    let image = textured.base_colour_texture.unwrap().image;
    assert_eq!(*model.image_bytes(image, &Inputs::default()).unwrap(), *b"pixels");
    let [warning] = &model.warnings[..] else { panic!("{:?}", model.warnings) };
    assert!(warning.contains("a.obj: the name of node `entr\u{FFFD}e`") && warning.ends_with("as UTF-8"), "{warning}");
}

#[test]
fn a_stray_byte_in_a_comment_harms_no_utf_8_name() {
    let folder = Folder::new();
    folder.write("a.mtl", [&b"# \xA9\n"[..], "newmtl pavé\nKd 0.5\n".as_bytes()].concat());
    let statements = format!("mtllib a.mtl\n{VERTICES}o entrée\nusemtl pavé\nf 1 2 3\n");
    let model = folder.read("a.obj", [b"# \xA9 2024\n", statements.as_bytes()].concat()).unwrap();
    assert_eq!([&model.nodes[1].name, &model.materials[0].name], ["entrée", "pavé"]);
    assert_eq!(model.materials[0].base_colour.x, 0.5);
    assert!(model.warnings.is_empty(), "{:?}", model.warnings);
}

#[test]
fn faces_without_normals_are_smoothed_within_their_group() {
    let normal_at_fold = |groups: [&str; 2]| {
        let model = parse_triangle(&format!("v 0 0 5\ns {}\nf 1 2 3\ns {}\nf 1 3 4", groups[0], groups[1]));
        model.meshes[0].primitives[0].normals.as_ref().map(|normals| normals[0])
    };
    assert_near(normal_at_fold(["1", "1"]).unwrap(), Vec3::new(1.0, 0.0, 1.0).normalize().into());
    assert_eq!([normal_at_fold(["1", "2"]), normal_at_fold(["off", "0"])], [Some(Vec3::Z), None]);
}

#[test]
fn a_uv_may_have_one_number_and_colours_may_be_bytes() {
    let model = parse("a.obj", b"v 0 0 0 255 51 0\nv 1 0 0 0 0 0\nv 0 1 0 1 1 1\nvt 0.25\nf 1/1 2/1 3/1\n").unwrap();
    let primitive = &model.meshes[0].primitives[0];
    assert_eq!(
        (primitive.uv_sets[0][0], primitive.colour_sets[0][0]),
        (Vec2::new(0.25, 1.0), Vec4::new(1.0, 0.2, 0.0, 1.0))
    );
}

#[test]
fn a_plys_texture_is_read_on_vertices_and_named_on_faces() {
    let read = |vertex: &str, face: &str, body: &str| {
        let header = format!(
            "ply\nformat ascii 1.0\ncomment TextureFile My Scan.jpg\nelement vertex 3\nproperty float x\nproperty float y\n\
             property float z\n{vertex}element face 1\nproperty list uchar int vertex_indices\n{face}end_header\n"
        );
        parse("a.ply", (header + body).as_bytes()).unwrap()
    };
    let on_vertices = read("property float s\nproperty float t\n", "", "0 0 0 0 0\n1 0 0 1 0\n0 1 0 0 1\n3 0 1 2\n");
    assert!(on_vertices.materials[0].base_colour_texture.is_some() && on_vertices.check_material(0).is_ok());
    assert_eq!(on_vertices.describe_image(0), "image 0 `My Scan.jpg`");
    let on_faces = read("", "property list uchar float texcoord\n", "0 0 0\n1 0 0\n0 1 0\n3 0 1 2 6 0 0 1 0 0 1\n");
    assert!(on_faces.check_material(0).unwrap_err().to_string().contains("TextureFile"));
}
