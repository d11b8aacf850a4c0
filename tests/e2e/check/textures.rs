//! `bake-check` on images, and on the textures of models.

use std::io::Cursor;

use image::{DynamicImage, GrayImage, ImageFormat, RgbImage};
use serde_json::{Value, json};

use super::check;
use crate::support::Project;

fn saved(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// A square BC7 texture of `levels` levels and `body` bytes.
fn dds(side: u32, levels: u32, body: usize) -> Vec<u8> {
    let mut words = [0; 37];
    words[..8].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x2_1007, side, side, 0, 0, levels]);
    words[19..22].copy_from_slice(&[32, 4, u32::from_le_bytes(*b"DX10")]);
    words[32..36].copy_from_slice(&[99, 3, 0, 1]);
    [words.map(u32::to_le_bytes).as_flattened(), &vec![0; body]].concat()
}

/// One triangle of 42 bytes, drawn 100 times, with these images inside the file. Two materials share the first.
fn glb(images: &[(&str, &[u8])]) -> Vec<u8> {
    let mut buffer = [0f32, 0., 0., 1., 0., 0., 0., 1., 0.].map(f32::to_le_bytes).as_flattened().to_vec();
    let mut views = vec![json!({"buffer": 0, "byteLength": 36})];
    let mut entries = Vec::new();
    for (name, bytes) in images {
        entries.push(json!({"name": name, "bufferView": views.len(), "mimeType": "image/png"}));
        views.push(json!({"buffer": 0, "byteOffset": buffer.len(), "byteLength": bytes.len()}));
        buffer.extend(*bytes);
        buffer.resize(buffer.len().next_multiple_of(4), 0);
    }
    let document = json!({
        "asset": {"version": "2.0"},
        "buffers": [{"byteLength": buffer.len()}],
        "bufferViews": views,
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 3}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "nodes": vec![json!({"mesh": 0}); 100],
        "materials": [{"emissiveTexture": {"index": 0}}, {"normalTexture": {"index": 1}}],
        "textures": [{"source": 0}, {"source": 0}],
        "images": entries,
    });
    let mut text = document.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let word = |number: usize| (number as u32).to_le_bytes();
    let header = [*b"glTF", word(2), word(28 + text.len() + buffer.len()), word(text.len()), *b"JSON"];
    [header.as_flattened(), &text, &word(buffer.len()), b"BIN\0", &buffer].concat()
}

fn inspect(project: &Project, file: &str) -> Value {
    serde_json::from_str(&project.run("bake-check", &["inspect", file]).succeeds().stdout).unwrap()
}

#[test]
fn gpu_bytes_follow_the_texels_and_not_the_file() {
    let project = Project::new();
    project.write("solid.png", saved(GrayImage::new(4096, 4096), ImageFormat::Png));
    project.write("solid.dds", dds(4096, 13, 22_369_648));
    check(&project, "solid.png", "max-gpu-bytes = 89478483").fails(1, &["solid.png: 89478484 bytes", "1 over"]);
    check(&project, "solid.dds", "max-gpu-bytes = 22369648").succeeds();
    check(&project, "solid.dds", "max-gpu-bytes = 22369647").fails(1, &["solid.dds: 22369648 bytes"]);
}

#[test]
fn the_longer_side_is_held_to_the_size_limit() {
    let project = Project::new();
    project.write("tall.PNG", saved(RgbImage::new(3, 65), ImageFormat::Png));
    check(&project, "*.png", "max-texture-size = 65").succeeds();
    check(&project, "*.png", "max-texture-size = 64").fails(1, &["tall.PNG: 65 texels a side, 1 over"]);
}

#[test]
fn only_a_whole_stored_chain_has_mips() {
    let project = Project::new();
    project.write("whole.dds", dds(8, 4, 112));
    project.write("short.dds", dds(8, 3, 96));
    project.write("plain.png", saved(RgbImage::new(8, 8), ImageFormat::Png));
    check(&project, "whole.dds", "require-mips = true").succeeds();
    check(&project, "*.{dds,png}", "require-mips = false").succeeds();
    check(&project, "*.{dds,png}", "require-mips = true")
        .fails(1, &["short.dds: 1 mip level missing, against require-mips = true", "plain.png: 3 mip levels"]);
    check(&project, "whole.dds", "require-mips = 1").fails(2, &["takes true or false"]);
}

#[test]
fn a_models_textures_count_once_and_the_worst_is_named() {
    let project = Project::new();
    let bark = saved(RgbImage::new(4, 2), ImageFormat::Png);
    project.write("tree.glb", glb(&[("bark", &bark), ("leaf", &dds(8, 4, 112))]));
    let facts = inspect(&project, "tree.glb");
    assert_eq!([&facts["triangles"], &facts["texture_gpu_bytes"], &facts["gpu_bytes"]], [100, 44 + 112, 44 + 112 + 42]);
    check(&project, "*.glb", "max-texture-size = 8\nmax-gpu-bytes = 198").succeeds();
    check(&project, "*.glb", "max-texture-size = 7\nrequire-mips = true")
        .fails(1, &["tree.glb: image 1 `leaf`: 8 texels", "tree.glb: image 0 `bark`: 2 mip levels"]);
}

#[test]
fn a_damaged_texture_is_an_error_and_not_over_budget() {
    let project = Project::new();
    let mut video = dds(8, 4, 112);
    video[128] = 103;
    project.write("cut.dds", dds(8, 4, 111));
    project.write("video.dds", video);
    project.write("tree.glb", glb(&[("leaf", &dds(8, 4, 111))]));
    check(&project, "*.dds", "max-bytes = 1").fails(2, &["cut.dds: the DDS is cut short", "DXGI format 103"]);
    check(&project, "*.glb", "max-gpu-bytes = 1").fails(2, &["tree.glb: image 0 `leaf`: the DDS is cut short"]);
    check(&project, "*.glb", "max-triangles = 100").succeeds();
    assert_eq!(inspect(&project, "tree.glb")["gpu_bytes"], Value::Null);
}

#[test]
fn inspect_describes_pictures_and_gpu_textures() {
    let project = Project::new();
    let bytes = [(ImageFormat::Jpeg, "jpeg"), (ImageFormat::Tga, "tga"), (ImageFormat::WebP, "webp")];
    for (format, name) in bytes {
        project.write(&format!("a.{name}"), saved(RgbImage::new(5, 3), format));
        let facts = inspect(&project, &format!("a.{name}"));
        assert_eq!([&facts["kind"], &facts["container"], &facts["format"]], ["image", name, "rgba8"]);
        assert_eq!([&facts["width"], &facts["height"], &facts["gpu_bytes"]], [5, 3, (15 + 2 + 1) * 4]);
    }
    project.write("sky.hdr", saved(image::Rgb32FImage::new(2, 1), ImageFormat::Hdr));
    assert_eq!(inspect(&project, "sky.hdr")["gpu_bytes"], 24);
    project.write("a.dds", dds(8, 3, 96));
    let facts = inspect(&project, "a.dds");
    assert_eq!([&facts["format"], &facts["srgb"], &facts["levels"]], [&json!("bc7"), &json!(true), &json!(3)]);
}
