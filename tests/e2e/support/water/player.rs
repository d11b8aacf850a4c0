//! Plays a GLB of skins and morphing meshes as the glTF specification says.

use bakehouse_geometry::Mesh;
use glam::{DMat4, Mat4, Quat, Vec2, Vec3};
use gltf::animation::util::ReadOutputs;
use gltf::animation::{Channel, Interpolation};

use super::shapes::merge;

/// How far the glTF validator lets the sum of a vertex's weights be from one.
const WEIGHT_SUM_TOLERANCE: f32 = 3e-7;

pub struct Player {
    pub file: gltf::Gltf,
}

/// One patch at one time, in world space.
pub struct PlayedPatch {
    pub mesh: Mesh,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec3>,
    pub uvs: Vec<Vec2>,
}

/// A node's transform relative to its parent, and the weight of its morph target.
struct LocalTransform {
    translation: Vec3,
    rotation: Quat,
    scale: Vec3,
    weight: f32,
}

impl Player {
    pub fn open(bytes: &[u8]) -> Self {
        Self { file: gltf::Gltf::from_slice(bytes).unwrap() }
    }

    /// Every rotation track's keys.
    pub fn rotation_tracks(&self) -> Vec<Vec<Quat>> {
        let read_rotations = |channel: Channel| match channel.reader(|_| self.blob()).read_outputs()? {
            ReadOutputs::Rotations(keys) => Some(keys.into_f32().map(Quat::from_array).collect()),
            _ => None,
        };
        self.file.animations().flat_map(|clip| clip.channels()).filter_map(read_rotations).collect()
    }

    /// The patches, and after them the meshes that have no skin.
    pub fn surface(&self, seconds: f32) -> Mesh {
        merge([self.sheet(seconds)].into_iter().chain(self.frame_meshes(seconds).into_iter().map(|(mesh, _)| mesh)))
    }

    /// Each mesh without a skin that is not scaled to nothing, in world space, with its UVs.
    pub fn frame_meshes(&self, seconds: f32) -> Vec<(Mesh, Vec<Vec2>)> {
        let locals = self.local_transforms(seconds);
        let matrices = self.world_matrices(seconds);
        let play = |node: gltf::Node| {
            let matrix =
                Some(matrices[node.index()]).filter(|matrix| matrix.determinant() != 0.0 && node.skin().is_none())?;
            let primitive = node.mesh()?.primitives().next()?;
            let reader = primitive.reader(|_| self.blob());
            let mut positions: Vec<Vec3> = reader.read_positions()?.map(Vec3::from).collect();
            let offsets = reader.read_morph_targets().flat_map(|(offsets, ..)| offsets.unwrap());
            for (position, offset) in positions.iter_mut().zip(offsets) {
                *position += Vec3::from(offset) * locals[node.index()].weight;
            }
            let positions = transform_each(positions.iter().copied(), &vec![matrix; positions.len()], 1.0);
            let indices: Vec<u32> = reader.read_indices()?.into_u32().collect();
            let uvs = reader.read_tex_coords(0)?.into_f32().map(Vec2::from).collect();
            Some((Mesh { positions, triangles: indices.as_chunks().0.to_vec() }, uvs))
        };
        self.file.nodes().filter_map(play).collect()
    }

    /// All patches as one mesh.
    pub fn sheet(&self, seconds: f32) -> Mesh {
        merge(self.patches(seconds).into_iter().map(|patch| patch.mesh))
    }

    pub fn patches(&self, seconds: f32) -> Vec<PlayedPatch> {
        let world_matrices = self.world_matrices(seconds);
        self.file.nodes().filter_map(|node| self.skin_node(&node, &world_matrices)).collect()
    }

    /// Every node's transform in world space.
    pub fn world_matrices(&self, seconds: f32) -> Vec<DMat4> {
        let locals = self.local_transforms(seconds);
        let mut matrices = vec![DMat4::IDENTITY; locals.len()];
        let roots = self.file.default_scene().unwrap().nodes();
        let mut pending: Vec<_> = roots.map(|node| (node, DMat4::IDENTITY)).collect();
        while let Some((node, parent)) = pending.pop() {
            let matrix = parent * locals[node.index()].to_matrix();
            matrices[node.index()] = matrix;
            pending.extend(node.children().map(|child| (child, matrix)));
        }
        matrices
    }

    /// The file of an image that is stored in the GLB.
    pub fn image_bytes(&self, image: &gltf::Image) -> &[u8] {
        let gltf::image::Source::View { view, .. } = image.source() else { panic!("the image is not in the file") };
        &self.blob().unwrap()[view.offset()..][..view.length()]
    }

    /// The second UV set of the first mesh.
    pub fn second_uvs(&self) -> Vec<[f32; 2]> {
        let primitive = self.file.meshes().next().unwrap().primitives().next().unwrap();
        primitive.reader(|_| self.blob()).read_tex_coords(1).unwrap().into_f32().collect()
    }

    /// The extras of the first material.
    pub fn material_extras(&self) -> serde_json::Value {
        parse_extras(self.file.materials().next().unwrap().extras())
    }

    /// A texture that extras name by its index.
    pub fn texture(&self, index: &serde_json::Value) -> image::RgbImage {
        let texture = self.file.textures().nth(index.as_u64().unwrap() as usize).unwrap();
        image::load_from_memory(self.image_bytes(&texture.source())).unwrap().to_rgb8()
    }

    fn local_transforms(&self, seconds: f32) -> Vec<LocalTransform> {
        let mut locals: Vec<LocalTransform> = self.file.nodes().map(|node| LocalTransform::at_rest(&node)).collect();
        for channel in self.file.animations().flat_map(|clip| clip.channels()) {
            self.sample_channel(&channel, seconds, &mut locals[channel.target().node().index()]);
        }
        locals
    }

    fn blob(&self) -> Option<&[u8]> {
        self.file.blob.as_deref()
    }

    /// Linear blend skinning. `None` for a node without a skinned mesh.
    fn skin_node(&self, node: &gltf::Node, world_matrices: &[DMat4]) -> Option<PlayedPatch> {
        let skin = node.skin()?;
        let inverse_binds = skin.reader(|_| self.blob()).read_inverse_bind_matrices()?;
        let joint_matrix = |(joint, inverse_bind): (gltf::Node, _)| {
            world_matrices[joint.index()] * Mat4::from_cols_array_2d(&inverse_bind).as_dmat4()
        };
        let palette: Vec<DMat4> = skin.joints().zip(inverse_binds).map(joint_matrix).collect();

        let primitive = node.mesh()?.primitives().next()?;
        let reader = primitive.reader(|_| self.blob());
        let blend = |(joints, weights): ([u16; 4], [f32; 4])| {
            assert!((weights.iter().sum::<f32>() - 1.0).abs() < WEIGHT_SUM_TOLERANCE);
            (0..4).map(|slot| palette[usize::from(joints[slot])] * f64::from(weights[slot])).sum::<DMat4>()
        };
        let influences = reader.read_joints(0)?.into_u16().zip(reader.read_weights(0)?.into_f32());
        let matrices: Vec<DMat4> = influences.map(blend).collect();

        let indices: Vec<u32> = reader.read_indices()?.into_u32().collect();
        let positions = transform_each(reader.read_positions()?.map(Vec3::from), &matrices, 1.0);
        Some(PlayedPatch {
            mesh: Mesh { positions, triangles: indices.as_chunks().0.to_vec() },
            uvs: reader.read_tex_coords(0)?.into_f32().map(Vec2::from).collect(),
            normals: transform_each(reader.read_normals()?.map(Vec3::from), &matrices, 0.0),
            tangents: transform_each(reader.read_tangents()?.map(|tangent| Vec3::from_slice(&tangent)), &matrices, 0.0),
        })
    }

    fn sample_channel(&self, channel: &Channel, seconds: f32, local: &mut LocalTransform) {
        let interpolation = channel.sampler().interpolation();
        assert_ne!(interpolation, Interpolation::CubicSpline);
        let reader = channel.reader(|_| self.blob());
        let times: Vec<f32> = reader.read_inputs().unwrap().collect();
        assert!(times.is_sorted_by(|a, b| a < b));

        let after = times.partition_point(|&time| time <= seconds);
        let from = after.saturating_sub(1);
        let to = if interpolation == Interpolation::Step { from } else { after.min(times.len() - 1) };
        let fraction = if from == to { 0.0 } else { (seconds - times[from]) / (times[to] - times[from]) };
        let lerp_keys = |keys: Vec<[f32; 3]>| Vec3::from(keys[from]).lerp(keys[to].into(), fraction);
        match reader.read_outputs().unwrap() {
            ReadOutputs::Translations(keys) => local.translation = lerp_keys(keys.collect()),
            ReadOutputs::Scales(keys) => local.scale = lerp_keys(keys.collect()),
            ReadOutputs::Rotations(keys) => {
                let keys: Vec<Quat> = keys.into_f32().map(|key| Quat::from_array(key).normalize()).collect();
                local.rotation = keys[from].slerp(keys[to], fraction);
            }
            ReadOutputs::MorphTargetWeights(keys) => {
                local.weight = lerp_keys(keys.into_f32().map(|weight| [weight; 3]).collect()).x;
            }
        }
    }
}

impl LocalTransform {
    fn at_rest(node: &gltf::Node) -> Self {
        let (translation, rotation, scale) = node.transform().decomposed();
        Self { translation: translation.into(), rotation: Quat::from_array(rotation), scale: scale.into(), weight: 0.0 }
    }

    fn to_matrix(&self) -> DMat4 {
        let Self { translation, rotation, scale, .. } = self;
        DMat4::from_scale_rotation_translation(scale.as_dvec3(), rotation.as_dquat(), translation.as_dvec3())
    }
}

/// Multiplies each vector by its own matrix. `w` is one for points, and zero for directions.
fn transform_each(vectors: impl Iterator<Item = Vec3>, matrices: &[DMat4], w: f64) -> Vec<Vec3> {
    vectors.zip(matrices).map(|(vector, matrix)| (*matrix * vector.as_dvec3().extend(w)).truncate().as_vec3()).collect()
}

pub fn parse_extras(extras: &gltf::json::Extras) -> serde_json::Value {
    serde_json::from_str(extras.as_ref().unwrap().get()).unwrap()
}

/// The area of the triangles whose centres pass a test, in square metres.
pub fn area_where(mesh: &Mesh, test: impl Fn(Vec3) -> bool) -> f32 {
    let centre = |triangle: usize| mesh.corners(triangle).iter().sum::<Vec3>() / 3.0;
    let counted = (0..mesh.triangles.len()).filter(|&triangle| test(centre(triangle)));
    counted.map(|triangle| mesh.area_normal(triangle).length() / 2.0).sum()
}
