//! Tiny hand-built files, read through the public interface.

mod cameras;
mod compression;
mod fbx;
mod gltf;
mod mtl;
mod obj;
mod playback;

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use bakehouse_files::Inputs;
use bakehouse_geometry::Placement;
use glam::Vec3;
use serde_json::{Value, json};

use super::Model;

const TRIANGLE: [f32; 9] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0];

struct Folder(tempfile::TempDir);

/// A glTF under construction. It starts as one triangle facing +Z, with no scene.
#[derive(Clone)]
struct Gltf {
    json: Value,
    binary: Vec<u8>,
}

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    fn read(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<Model> {
        super::read(&self.write(name, contents), Placement::default(), &Inputs::default())
    }
}

impl Gltf {
    fn new() -> Self {
        let json = json!({"asset": {"version": "2.0"}, "buffers": [{}], "bufferViews": [], "accessors": []});
        let mut gltf = Self { json, binary: Vec::new() };
        let positions = gltf.floats(&TRIANGLE, "VEC3");
        gltf.json["meshes"] = json!([{"primitives": [{"attributes": {"POSITION": positions}}]}]);
        gltf.json["nodes"] = json!([{"mesh": 0}]);
        gltf
    }

    fn push(&mut self, list: &str, entry: Value) -> usize {
        let list = self.json[list].as_array_mut().unwrap();
        list.push(entry);
        list.len() - 1
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.binary.len(), "byteLength": bytes.len()});
        self.binary.extend(bytes);
        self.binary.resize(self.binary.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = json!(self.binary.len());
        self.push("bufferViews", view)
    }

    fn accessor<T: bytemuck::Pod>(&mut self, values: &[T], component: u32, kind: &str) -> usize {
        let width = [("SCALAR", 1), ("VEC2", 2), ("VEC3", 3), ("VEC4", 4), ("MAT4", 16)]
            .into_iter()
            .find(|&(name, _)| name == kind);
        let view = self.view(bytemuck::cast_slice(values));
        let count = values.len() / width.unwrap().1;
        self.push("accessors", json!({"bufferView": view, "componentType": component, "type": kind, "count": count}))
    }

    fn floats(&mut self, values: &[f32], kind: &str) -> usize {
        self.accessor(values, 5126, kind)
    }

    fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    fn glb(&self) -> Vec<u8> {
        let json = self.json.to_string().into_bytes().into();
        let bin = Some(self.binary.as_slice().into());
        ::gltf::Glb { header: ::gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 }, json, bin }
            .to_vec()
            .unwrap()
    }

    fn read(&self) -> Model {
        parse("a.glb", &self.glb()).unwrap()
    }

    fn error(&self) -> String {
        Folder::new().read("a.glb", self.glb()).unwrap_err().to_string()
    }
}

fn parse(name: &str, bytes: &[u8]) -> Result<Model> {
    super::parse(name.as_ref(), bytes, Placement::default(), None, &Inputs::default())
}

#[track_caller]
fn assert_near(actual: Vec3, expected: [f32; 3]) {
    assert!(actual.abs_diff_eq(expected.into(), 1e-4), "{actual} is not {expected:?}");
}

/// Whether every triangle has area and faces +Z.
fn faces_front(model: &Model) -> bool {
    let mesh = model.world_mesh();
    (0..mesh.triangles.len()).all(|triangle| mesh.area_normal(triangle).z > 0.0)
}
