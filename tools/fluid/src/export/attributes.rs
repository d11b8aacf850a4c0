//! The vertices of a mesh, in the bind pose.

use std::collections::BTreeMap;

use bakehouse_model::writer::Unorm8x4;
use glam::{Vec2, Vec3, Vec4};
use serde_json::{Value, json};

use super::Export;
use crate::Flood;

impl Export<'_> {
    /// With the weights of a skin that has these joints after its root, if it is given.
    pub(super) fn attributes(&mut self, vertices: &[usize], used: Option<&[usize]>) -> Value {
        let (Flood { grid, skin, foam, origin, .. }, glb) = (self.flood, &mut self.glb);
        let bound: Vec<Vec3> = vertices.iter().map(|&vertex| skin.rest.positions[vertex] + origin).collect();
        let turned =
            |axis: Vec3| vertices.iter().map(move |&vertex| (skin.rest.orientations[vertex] * axis).normalize());
        let uv = |&vertex: &usize| {
            let (column, row) = ((vertex / grid.rows) as f32, (vertex % grid.rows) as f32);
            Vec2::new(column / (grid.columns - 1) as f32, 1.0 - row / (grid.rows - 1) as f32)
        };
        let blends = || vertices.iter().map(|&vertex| skin.blends[vertex]);
        let joints = used.map(|used| {
            let places: BTreeMap<usize, u16> = used.iter().copied().zip(1..=u16::MAX).collect();
            let joints = blends().map(|it| {
                [0, 1, 2, 3].map(|at| if it.weights[at] > 0.0 { places[&(it.joints[at] as usize)] } else { 0 })
            });
            match u8::try_from(used.len()) {
                Ok(_) => glb.attribute("JOINTS_0", &joints.map(|it| it.map(|joint| joint as u8)).collect::<Vec<_>>()),
                Err(_) => glb.attribute("JOINTS_0", &joints.collect::<Vec<_>>()),
            }
        });
        let mut attributes = json!({
            "POSITION": glb.positions(&bound),
            "NORMAL": glb.attribute("NORMAL", &turned(Vec3::Z).collect::<Vec<_>>()),
            "TANGENT": glb.attribute("TANGENT", &turned(Vec3::X).map(|tangent| tangent.extend(1.0)).collect::<Vec<Vec4>>()),
            "TEXCOORD_0": glb.attribute("TEXCOORD_0", &vertices.iter().map(uv).collect::<Vec<_>>()),
        });
        if let Some(joints) = joints {
            attributes["JOINTS_0"] = json!(joints);
            attributes["WEIGHTS_0"] =
                json!(glb.attribute("WEIGHTS_0", &blends().map(|it| Unorm8x4(it.bytes())).collect::<Vec<_>>()));
        }
        if foam.is_some() {
            let texel = |&vertex: &usize| Vec2::new((vertex as f32 + 0.5) / grid.vertex_count() as f32, 0.0);
            attributes["TEXCOORD_1"] =
                json!(glb.attribute("TEXCOORD_1", &vertices.iter().map(texel).collect::<Vec<_>>()));
        }
        attributes
    }
}
