//! OBJ with MTL, and PLY.

use glam::{DVec3, Vec2, Vec4};

use super::*;
use crate::{AlphaMode, Reflectance};
use bakehouse_geometry::Wrap;

const WALLS: &str = "mtllib my walls.mtl\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvn 0 0 1\n\
    usemtl old brick\nf 1/1/1 2/2/1 3/3/1 4/3/1\nusemtl glass\nf -4 -3 -2\n";
const LIBRARY: &str = "newmtl old brick\nKd 0 0 0\nNs 250\n\
    map_Kd -o 0.25 0.125 0 -s 2 3 1 -clamp on C:\\Users\\art\\Old Brick.PNG\nnewmtl glass\nKd 0.5\nTr 0.75\n";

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
            ["old brick", "glass"].map(|name| model.materials.iter().find(|it| it.name == name).unwrap());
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
        let (folder, inputs) = (Folder::new(), Inputs::default());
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
    let (folder, placement) = (Folder::new(), Placement { z_up: true, scale: 2.0 });
    let bounds = |path: PathBuf| crate::read(&path, placement, &Inputs::default()).unwrap().bounds().unwrap();
    for path in [folder.write("a.ply", ply), folder.write("a.obj", WALLS)] {
        assert_eq!(bounds(path), [DVec3::new(0.0, 0.0, -2.0), DVec3::new(2.0, 0.0, 0.0)]);
    }
    assert_eq!(bounds(folder.write("a.glb", Gltf::new().glb())), [DVec3::ZERO, DVec3::new(1.0, 1.0, 0.0)]);
}

#[test]
fn a_fault_is_named_by_its_line_or_face_and_a_broken_normal_is_none() {
    let read = |end: &str| parse("a.obj", format!("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n{end}\n").as_bytes());
    for (end, expected) in [
        ("v 1,5 0 0", "line 5: a position"),
        ("v 1 0", "line 5: a position"),
        ("f 1 2 9", "face 1 (counting from 0) uses a vertex that is not in the file"),
        ("v 1.#QNAN0 0 0\nf 4 1 2", "face 1 (counting from 0) uses a vertex that has a position that is not a finite"),
    ] {
        let message = format!("{:#}", read(end).unwrap_err());
        assert!(message.starts_with(expected), "{message}");
    }
    assert_eq!(read("vn 1.#QNAN0 -1.#IND00 -nan(ind)\nf 1//1 2//1 3//1").unwrap().triangle_count(), 2);
}
