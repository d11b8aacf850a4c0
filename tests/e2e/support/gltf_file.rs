//! Writes source models as raw JSON, so that tests share no code with the product's writer and can write odd files.

use bytemuck::Pod;
use glam::Vec3;
use serde_json::{Value, json};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;

#[derive(Default)]
pub struct GltfFile {
    pub json: Value,
    buffer: Vec<u8>,
}

impl GltfFile {
    /// Adds an item to a top-level list, and gives its index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        if self.json[list].is_null() {
            self.json[list] = json!([]);
        }
        let items = self.json[list].as_array_mut().unwrap();
        items.push(item);
        items.len() - 1
    }

    /// An accessor of `Vec2`, `Vec3` or `Vec4`.
    pub fn attribute<T: Pod>(&mut self, values: &[T]) -> usize {
        self.accessor(values, FLOAT, &format!("VEC{}", size_of::<T>() / size_of::<f32>()))
    }

    /// An accessor of the times of keys, in seconds.
    pub fn times(&mut self, seconds: &[f32]) -> usize {
        self.accessor(seconds, FLOAT, "SCALAR")
    }

    pub fn positions(&mut self, positions: &[Vec3]) -> usize {
        let accessor = self.attribute(positions);
        for (key, choose) in [("min", Vec3::min as fn(_, _) -> _), ("max", Vec3::max)] {
            self.json["accessors"][accessor][key] =
                json!(positions.iter().copied().reduce(choose).unwrap_or_default().to_array());
        }
        accessor
    }

    pub fn indices(&mut self, triangles: &[[u32; 3]]) -> usize {
        self.accessor(triangles.as_flattened(), UNSIGNED_INT, "SCALAR")
    }

    pub fn png(&mut self, name: &str, file: &[u8]) -> usize {
        let view = self.view(file);
        self.push("images", json!({"name": name, "mimeType": "image/png", "bufferView": view}))
    }

    /// A GLB whose scene has these top-level nodes.
    pub fn finish(mut self, roots: &[usize]) -> Vec<u8> {
        self.json["asset"] = json!({"version": "2.0"});
        self.json["scene"] = json!(self.push("scenes", json!({"nodes": roots})));
        self.push("buffers", json!({"byteLength": self.buffer.len()}));
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        gltf::Glb { header, json: self.json.to_string().into_bytes().into(), bin: Some(self.buffer.into()) }
            .to_vec()
            .unwrap()
    }

    fn accessor<T: Pod>(&mut self, values: &[T], component: u32, kind: &str) -> usize {
        let view = self.view(bytemuck::cast_slice(values));
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component, "type": kind, "count": values.len()}),
        )
    }

    fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.buffer.len(), "byteLength": bytes.len()});
        self.buffer.extend(bytes);
        self.buffer.resize(self.buffer.len().next_multiple_of(4), 0);
        self.push("bufferViews", view)
    }
}
