//! A node for each frame's mesh, which the animation shows from that frame until the next.

use bakehouse_command::Engine;
use bakehouse_model::writer::{Indices, MaterialId, Mesh, Node, NodeId, Primitive, Transform};
use glam::{DVec3, Vec3};
use serde_json::json;

use super::Exporter;
use crate::meshes::FrameMesh;

/// A mesh takes over this fraction of a frame early, so that a clock that rounds the frame's time down still shows it.
const LEAD_FRACTION: f64 = 0.01;
/// Godot's importer logs an error for a node that rests at a scale of zero. At this, 100 m shrink to a millimetre.
const GODOT_HIDDEN_SCALE: f64 = 1e-5;

impl Exporter<'_> {
    /// Adds a node that has a child for each frame with a mesh. At rest, only the heaviest shows.
    pub(super) fn add_frame_meshes(&mut self, material: MaterialId) -> NodeId {
        let flood = self.flood;
        let meshes = &flood.water.meshes;
        let name = if flood.water.sheet.is_some() { "splash" } else { "water" };
        let triangle_count = |mesh: &FrameMesh| mesh.surface.mesh.triangles.len();
        let max_triangles = meshes.max_triangles();
        let heaviest = meshes.frames.iter().position(|mesh| triangle_count(mesh) == max_triangles);
        let hidden_scale = if flood.settings.target.engine == Engine::Godot { GODOT_HIDDEN_SCALE } else { 0.0 };

        let mut children = Vec::new();
        for (frame, frame_mesh) in meshes.frames.iter().enumerate().filter(|(_, mesh)| triangle_count(mesh) > 0) {
            let name = format!("{name}{}", frame + 1);
            let primitive = self.build_frame_primitive(frame_mesh, material);
            let glides = !primitive.morph_offsets.is_empty();
            let mesh = self.glb.mesh(Mesh::new(&name, primitive));
            let scale = DVec3::splat(if Some(frame) == heaviest { 1.0 } else { hidden_scale });
            let node = self.glb.node(Node {
                mesh,
                transform: Transform { scale, ..Transform::default() },
                ..Node::named(name)
            });
            self.show_during(node, frame, glides);
            children.push(node);
        }
        let mut extras = flood.bounds_extras(meshes.bounds());
        extras["frame_meshes"] = json!(true);
        self.glb.node(Node { transform: Transform::at_f32(flood.source.origin), children, extras, ..Node::named(name) })
    }

    fn build_frame_primitive(
        &self,
        FrameMesh { surface, offsets, turns, uvs, grid_vertices, .. }: &FrameMesh,
        material: MaterialId,
    ) -> Primitive {
        let foam_uvs = self.flood.foam_uvs(grid_vertices.iter().map(|&vertex| vertex as usize));
        let glides = offsets.iter().any(|offset| *offset != Vec3::ZERO);
        // They add a fifth to a mesh, which remeshed water can afford only when it is compressed.
        let morphs_normals = glides && (self.flood.water.sheet.is_some() || self.flood.settings.compress);
        Primitive {
            positions: surface.mesh.positions.clone(),
            normals: surface.normals.clone(),
            uv_sets: [uvs.clone()].into_iter().chain(foam_uvs).collect(),
            quantizes_uvs: true,
            morph_offsets: if glides { offsets.clone() } else { Vec::new() },
            morph_normals: if morphs_normals { turns.clone() } else { Vec::new() },
            indices: Indices::Triangles(surface.mesh.triangles.clone()),
            material: Some(material),
            ..Primitive::default()
        }
    }

    /// The first frame's mesh also shows before the clip, and the last one's after it, as the skins hold their ends.
    fn show_during(&mut self, node: NodeId, frame: usize, glides: bool) {
        let frames = self.flood.source.frames();
        let seconds = |frame: usize| frames[frame].seconds as f32;
        let takeover = |frame: usize| {
            let lead = (frames[frame].seconds - frames[frame - 1].seconds) * LEAD_FRACTION;
            ((frames[frame].seconds - lead) as f32).max(seconds(frame - 1).next_up())
        };
        let last = frames.len() - 1;
        let mut keys = vec![(seconds(0), frame == 0)];
        keys.extend((frame > 0).then(|| (takeover(frame), true)));
        keys.extend((frame < last).then(|| (takeover(frame + 1), false)));
        // The clip must last until the last frame, though that has no motion of its own, or no mesh.
        keys.extend((keys[keys.len() - 1].0 < seconds(last)).then(|| (seconds(last), frame == last)));

        let (times, scales): (Vec<f32>, Vec<Vec3>) =
            keys.into_iter().map(|(time, shows)| (time, Vec3::splat(f32::from(shows)))).unzip();
        self.animation.drive_in_steps(node, self.glb.times(&times), self.glb.scales(&scales));
        if glides {
            self.animation.drive(
                node,
                self.glb.times(&[seconds(frame), seconds(frame + 1)]),
                self.glb.morph_weights(&[0.0, 1.0]),
            );
        }
    }
}
