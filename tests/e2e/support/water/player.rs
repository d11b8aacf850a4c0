//! Plays a skinned GLB as the glTF specification says.

use bakehouse_geometry::Mesh;
use glam::{DMat4, Mat4, Quat, Vec3};
use gltf::animation::util::ReadOutputs;

pub struct Player {
    pub file: gltf::Gltf,
}

/// One patch at one time, in the world.
pub struct Patch {
    pub mesh: Mesh,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec3>,
}

impl Player {
    pub fn open(bytes: &[u8]) -> Self {
        Self { file: gltf::Gltf::from_slice(bytes).unwrap() }
    }

    /// Every rotation track's keys.
    pub fn rotation_tracks(&self) -> Vec<Vec<Quat>> {
        let keys = |channel: gltf::animation::Channel| match channel.reader(|_| self.blob()).read_outputs()? {
            ReadOutputs::Rotations(keys) => Some(keys.into_f32().map(Quat::from_array).collect()),
            _ => None,
        };
        self.file.animations().flat_map(|clip| clip.channels()).filter_map(keys).collect()
    }

    /// All patches as one mesh.
    pub fn surface(&self, seconds: f32) -> Mesh {
        super::shapes::together(self.patches(seconds).into_iter().map(|patch| patch.mesh))
    }

    pub fn patches(&self, seconds: f32) -> Vec<Patch> {
        let worlds = self.worlds(seconds);
        let patch = |node: gltf::Node| {
            let (skin, primitive) = (node.skin()?, node.mesh()?.primitives().next()?);
            let unbind = skin.reader(|_| self.blob()).read_inverse_bind_matrices()?;
            let matrix =
                |(joint, unbind): (gltf::Node, _)| worlds[joint.index()] * Mat4::from_cols_array_2d(&unbind).as_dmat4();
            let palette: Vec<DMat4> = skin.joints().zip(unbind).map(matrix).collect();
            let reader = primitive.reader(|_| self.blob());
            let blend = |(joints, weights): ([u16; 4], [f32; 4])| {
                assert!((weights.iter().sum::<f32>() - 1.0).abs() < 3e-7);
                (0..4).map(|at| palette[usize::from(joints[at])] * f64::from(weights[at])).sum::<DMat4>()
            };
            let matrices: Vec<DMat4> =
                reader.read_joints(0)?.into_u16().zip(reader.read_weights(0)?.into_f32()).map(blend).collect();
            let skin = |values: Vec<Vec3>, w: f64| -> Vec<Vec3> {
                values
                    .iter()
                    .zip(&matrices)
                    .map(|(it, matrix)| (*matrix * it.as_dvec3().extend(w)).truncate().as_vec3())
                    .collect()
            };
            let indices: Vec<u32> = reader.read_indices()?.into_u32().collect();
            Some(Patch {
                mesh: Mesh {
                    positions: skin(reader.read_positions()?.map(Vec3::from).collect(), 1.0),
                    triangles: indices.as_chunks().0.to_vec(),
                },
                normals: skin(reader.read_normals()?.map(Vec3::from).collect(), 0.0),
                tangents: skin(reader.read_tangents()?.map(|it| Vec3::from_slice(&it)).collect(), 0.0),
            })
        };
        self.file.nodes().filter_map(patch).collect()
    }

    fn blob(&self) -> Option<&[u8]> {
        self.file.blob.as_deref()
    }

    /// Of every node.
    pub fn worlds(&self, seconds: f32) -> Vec<DMat4> {
        let rest = self.file.nodes().map(|node| node.transform().decomposed());
        let mut poses: Vec<(Vec3, Quat, Vec3)> =
            rest.map(|(place, turn, scale)| (place.into(), Quat::from_array(turn), scale.into())).collect();
        for channel in self.file.animations().flat_map(|clip| clip.channels()) {
            assert_eq!(channel.sampler().interpolation(), gltf::animation::Interpolation::Linear);
            let (reader, pose) = (channel.reader(|_| self.blob()), &mut poses[channel.target().node().index()]);
            let times: Vec<f32> = reader.read_inputs().unwrap().collect();
            assert!(times.is_sorted_by(|a, b| a < b));
            let after = times.partition_point(|&time| time <= seconds);
            let (from, to) = (after.saturating_sub(1), after.min(times.len() - 1));
            let share = if from == to { 0.0 } else { (seconds - times[from]) / (times[to] - times[from]) };
            match reader.read_outputs().unwrap() {
                ReadOutputs::Translations(keys) => {
                    let keys: Vec<Vec3> = keys.map(Vec3::from).collect();
                    pose.0 = keys[from].lerp(keys[to], share);
                }
                ReadOutputs::Rotations(keys) => {
                    let keys: Vec<Quat> = keys.into_f32().map(|key| Quat::from_array(key).normalize()).collect();
                    pose.1 = keys[from].slerp(keys[to], share);
                }
                ReadOutputs::Scales(keys) => {
                    let keys: Vec<Vec3> = keys.map(Vec3::from).collect();
                    pose.2 = keys[from].lerp(keys[to], share);
                }
                ReadOutputs::MorphTargetWeights(_) => panic!("a flood has no morph targets"),
            }
        }
        let mut worlds = vec![DMat4::IDENTITY; poses.len()];
        let mut pending: Vec<_> =
            self.file.default_scene().unwrap().nodes().map(|node| (node, DMat4::IDENTITY)).collect();
        while let Some((node, parent)) = pending.pop() {
            let (place, turn, scale) = poses[node.index()];
            worlds[node.index()] =
                parent * DMat4::from_scale_rotation_translation(scale.as_dvec3(), turn.as_dquat(), place.as_dvec3());
            pending.extend(node.children().map(|child| (child, worlds[node.index()])));
        }
        worlds
    }
}

/// The area of the triangles whose centres pass a test, in square metres.
pub fn area_where(mesh: &Mesh, test: impl Fn(Vec3) -> bool) -> f32 {
    let counted = (0..mesh.triangles.len()).filter(|&at| test(mesh.corners(at).iter().sum::<Vec3>() / 3.0));
    counted.map(|at| mesh.area_normal(at).length() / 2.0).sum()
}
