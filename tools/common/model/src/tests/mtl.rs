//! MTL, as each kind of program writes it.

use glam::Vec2;

use super::*;
use crate::{Material, Reflectance};

const TRIANGLE_OF_M: &str = "v 0 0 0\nv 1 0 0\nv 0 1 0\nusemtl m\nf 1 2 3\n";
const BLENDER: &str = "# Blender 4.5.4 LTS MTL File: 'None'\n";

fn read(comment: &str, statements: &str) -> Model {
    let folder = Folder::new();
    folder.write("a.mtl", format!("{comment}newmtl m\n{}\n", statements.replace("; ", "\n")));
    folder.read("a.obj", format!("mtllib a.mtl\n{TRIANGLE_OF_M}")).unwrap()
}

fn material(comment: &str, statements: &str) -> Material {
    read(comment, statements).materials.remove(0)
}

#[test]
fn walls_are_opaque_and_glass_is_not() {
    for (comment, statements, opacity, transmission) in [
        ("", "Tr 1; illum 2", 1.0, 0.0),
        ("", "Tr 0.75", 0.25, 0.0),
        ("", "d 0,25", 0.25, 0.0),
        ("", "d -halo 0.5", 0.5, 0.0),
        ("", "d 1; Tr 0; Tf 1 1 1; Ni 1.5; illum 2", 1.0, 0.0),
        ("", "illum 4; Tf 1 1 1", 1.0, 0.0),
        ("", "illum 4; Tf 0 0 0", 1.0, 0.0),
        ("", "illum 4; Tf 0.25 0.25 0.25", 0.25, 0.0),
        ("", "illum 9; d 1; Tf 0.25", 1.0, 0.25),
        ("", "illum 6; Tf 1 1 1; Ni 1.2", 1.0, 1.0),
        ("", "illum 7; d 1; Tf 0.5 0.25 0", 1.0, 0.25),
        (BLENDER, "illum 2; d 1; Tf 1 1 1", 1.0, 1.0),
    ] {
        let material = material(comment, statements);
        assert_eq!((material.base_colour.w, material.transmission), (opacity, transmission), "{statements}");
        assert_eq!(material.is_opaque(), opacity == 1.0 && transmission == 0.0, "{statements}");
    }
}

#[test]
fn options_stand_before_or_after_a_path() {
    for statement in ["bump -bm 0.5 -s 2 2 old - wall.png", "map_Kn old - wall.png -s 2 2 -bm 0.5"] {
        let model = read("", statement);
        let Material { normal_texture, normal_may_be_bump, normal_scale, .. } = model.materials[0];
        assert!(normal_may_be_bump && normal_scale == 0.5);
        assert_eq!(normal_texture.unwrap().transform.transform_vector2(Vec2::ONE), Vec2::splat(2.0));
        assert_eq!(model.describe_image(0), "image 0 `old - wall.png`");
    }
    assert_eq!(material("", "map_Kd -mm 0 0.5 a.png").base_colour.x, 0.5);
}

#[test]
fn blender_keeps_metalness_and_roughness_in_the_older_statements() {
    let read = |comment| match material(comment, "Ka 0.5 0.5 0.5; illum 3; map_Ns rough.png").reflectance {
        Reflectance::MetallicRoughness { metallic, roughness_texture, .. } => (metallic, roughness_texture.is_some()),
        other => panic!("{other:?}"),
    };
    assert_eq!([read(BLENDER), read("")], [(0.5, true), (0.0, false)]);
}

#[test]
fn what_would_change_the_look_is_named() {
    for (statement, name) in [
        ("Kd spectral oak.rfl", "`kd spectral oak.rfl`"),
        ("map_RMA packed.png", "`map_rma packed.png`"),
        ("decal sign.png", "`decal sign.png`"),
        ("map_Pr -imfchan r orm.png", "`-imfchan r` of `map_pr`"),
        ("map_Kd -mm 0.2 1 a.png", "`-mm 0.2`"),
    ] {
        let message = read("", statement).check_material(0).unwrap_err().to_string();
        assert!(message.contains("material 0 `m`") && message.contains(name), "{message}");
    }
    assert!(read("", "Ks 1 1 1; map_Pr -imfchan g orm.png; map_Kd -mm 0 1 -t 0 0 0 a.png").check_material(0).is_ok());
}

#[test]
fn a_texture_is_sought_beside_its_library_first_and_the_first_library_wins() {
    let folder = Folder::new();
    folder.write("wood/a.mtl", "newmtl m\nmap_Kd c.png\nmap_Ke e.png\n");
    folder.write("b.mtl", "newmtl m\nmap_Kd c.png\n");
    for name in ["wood/c.png", "c.png", "e.png"] {
        folder.write(name, name);
    }
    let model = folder.read("a.obj", format!("mtllib wood/a.mtl b.mtl\n{TRIANGLE_OF_M}")).unwrap();
    let found = [0, 1].map(|image| model.image_bytes(image, &Inputs::default()).unwrap().into_owned());
    assert_eq!(found, [&b"wood/c.png"[..], b"e.png"]);
}
