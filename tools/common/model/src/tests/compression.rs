//! meshopt and Draco.

use bytemuck::cast_slice;
use draco_core::{
    DataType, EncoderBuffer, EncoderOptions, FaceIndex, GeometryAttributeType, MeshEncoder, PointAttribute, PointIndex,
};

use super::*;
use crate::Primitive;

impl Gltf {
    /// A compressed view whose fallback buffer is not there.
    fn packed(&mut self, bytes: &[u8], mode: &str, filter: &str, stride: usize) -> usize {
        let view = self.view(bytes);
        let mut layout = self.json["bufferViews"][view].take();
        layout["mode"] = json!(mode);
        layout["filter"] = json!(filter);
        layout["count"] = json!(3);
        layout["byteStride"] = json!(stride);
        let fallback = self.push("buffers", json!({"uri": "absent.bin", "byteLength": 3 * stride}));
        self.json["bufferViews"][view] = json!({
            "buffer": fallback, "byteLength": 3 * stride, "byteStride": stride,
            "extensions": {"EXT_meshopt_compression": layout},
        });
        view
    }
}

fn with_meshopt(index_mode: &str) -> Gltf {
    let mut gltf = Gltf::new();
    let positions = meshopt::encode_filter_exp::<3>(cast_slice(&TRIANGLE), 20, meshopt::EncodeExpMode::Separate);
    let positions = gltf.packed(&meshopt::encode_vertex_buffer(&positions).unwrap(), "ATTRIBUTES", "EXPONENTIAL", 12);
    let normals = meshopt::encode_filter_oct::<i16>(&[[0.6, 0.0, -0.8, 0.0]; 3], 16);
    let normals = gltf.packed(&meshopt::encode_vertex_buffer(&normals).unwrap(), "ATTRIBUTES", "OCTAHEDRAL", 8);
    let turns = meshopt::encode_filter_quat(&[[0.0, 0.0, 1.0, 0.0]; 3], 16);
    let turns = gltf.packed(&meshopt::encode_vertex_buffer(&turns).unwrap(), "ATTRIBUTES", "QUATERNION", 8);
    let encode = if index_mode == "TRIANGLES" { meshopt::encode_index_buffer } else { meshopt::encode_index_sequence };
    let indices = gltf.packed(&encode(&[0, 1, 2], 3).unwrap(), index_mode, "NONE", 2);
    gltf.json["accessors"] = json!([
        {"bufferView": positions, "componentType": 5126, "type": "VEC3", "count": 3},
        {"bufferView": normals, "componentType": 5122, "normalized": true, "type": "VEC3", "count": 3},
        {"bufferView": indices, "componentType": 5123, "type": "SCALAR", "count": 3},
        {"bufferView": turns, "componentType": 5122, "normalized": true, "type": "VEC4", "count": 3},
    ]);
    *gltf.primitive() = json!({"attributes": {"POSITION": 0, "NORMAL": 1}, "indices": 2});
    gltf.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"ROTATION": 3}}});
    gltf
}

fn with_draco() -> Gltf {
    let mut mesh = draco_core::Mesh::new();
    let mut positions = PointAttribute::new();
    positions.init(GeometryAttributeType::Position, 3, DataType::Float32, false, 3);
    positions.buffer_mut().update_f32s_le(0, &TRIANGLE);
    mesh.set_num_points(3);
    mesh.add_attribute(positions);
    mesh.set_num_faces(1);
    mesh.set_face(FaceIndex(0), [0, 1, 2].map(PointIndex));
    let mut encoder = MeshEncoder::new();
    let mut encoded = EncoderBuffer::new();
    encoder.set_mesh(mesh);
    encoder.encode(&EncoderOptions::new(), &mut encoded).unwrap();

    let mut gltf = Gltf::new();
    let draco = json!({"bufferView": gltf.view(encoded.data()), "attributes": {"POSITION": 0}});
    gltf.json["accessors"][0]["bufferView"].take();
    gltf.primitive()["extensions"] = json!({"KHR_draco_mesh_compression": draco});
    gltf
}

#[test]
fn meshopt_is_decoded_with_its_filters_and_without_its_fallback() {
    for mode in ["TRIANGLES", "INDICES"] {
        let model = with_meshopt(mode).read();
        assert!(model.triangle_count() == 3 && faces_front(&model));
        assert_near(model.world_mesh().bounds().min, [-1.0, -1.0, 0.0]);
        assert_near(model.meshes[0].primitives[0].normals.as_ref().unwrap()[2], [0.6, 0.0, -0.8]);
    }
}

#[test]
fn a_meshopt_layout_that_cannot_be_is_refused() {
    let cases = [
        (1, "count", json!(1u64 << 40)),
        (1, "byteStride", json!(6)),
        (1, "filter", json!("QUATERNION")),
        (4, "count", json!(4)),
    ];
    for (view, key, value) in cases {
        let mut gltf = with_meshopt("TRIANGLES");
        gltf.json["bufferViews"][view]["extensions"]["EXT_meshopt_compression"][key] = value;
        assert!(gltf.error().contains(&format!("a.glb: buffer view {view}: ")), "{}", gltf.error());
    }
}

#[test]
fn draco_is_decoded() {
    let model = with_draco().read();
    assert!(model.triangle_count() == 1 && faces_front(&model));
    assert_near(model.world_mesh().bounds().max, [1.0, 1.0, 0.0]);
}

/// Whether every index is in range, and every position and normal is finite.
fn is_sound(model: &Model) -> bool {
    let is_primitive_sound = |primitive: &Primitive| {
        let vertex_count = primitive.mesh.positions.len();
        primitive.material < model.materials.len()
            && primitive.mesh.triangles.as_flattened().iter().all(|&corner| (corner as usize) < vertex_count)
            && primitive.normals.iter().all(|normals| normals.len() == vertex_count)
            && primitive.normals.iter().flatten().all(|normal| normal.is_finite())
    };
    model.drawn().all(|(_, primitive)| is_primitive_sound(primitive))
        && model.world_mesh().positions.into_iter().all(Vec3::is_finite)
}

#[test]
fn damage_gives_an_error_or_a_sound_mesh() {
    const TRIALS: usize = 2000;
    /// Most of each file is JSON, in which most damage is a syntax error.
    const MIN_READ: usize = TRIALS / 20;
    const MIN_REFUSED: usize = TRIALS / 2;

    let mut random = fastrand::Rng::with_seed(1);
    for (gltf, triangles) in [(Gltf::new(), 1), (with_meshopt("TRIANGLES"), 3), (with_draco(), 1)] {
        assert_eq!(gltf.read().triangle_count(), triangles);
        let whole = gltf.glb();
        let mut read_with_triangles = 0;
        let mut refused = 0;
        for _ in 0..TRIALS {
            let mut glb = whole.clone();
            let offset = random.usize(..whole.len());
            while glb[offset] == whole[offset] {
                glb[offset] = if whole[offset].is_ascii_digit() { random.u8(b'0'..=b'9') } else { random.u8(..) };
            }
            match parse("a.glb", &glb) {
                Ok(model) => {
                    assert!(is_sound(&model), "byte {offset} set to {}", glb[offset]);
                    read_with_triangles += usize::from(model.triangle_count() > 0);
                }
                Err(_) => refused += 1,
            }
        }
        assert!(read_with_triangles >= MIN_READ, "only {read_with_triangles} were read");
        assert!(refused >= MIN_REFUSED, "only {refused} were refused");
    }
}
