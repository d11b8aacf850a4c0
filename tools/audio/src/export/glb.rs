//! glTF: a node a piece, and a material a surface.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_model::writer::{Glb, short_numbers};
use bakehouse_texture::srgb;
use glam::{DVec3, Vec3};
use serde_json::{Value, json};

use super::Pieces;
use crate::surfaces::Description;

/// What a GLB does for particular engines.
#[derive(Clone, Copy, Debug, Default)]
pub struct GlbStyle {
    /// Ends names in `-colonly`, which Godot imports as collision alone.
    pub godot: bool,
    /// Makes each node a collider, with OMI_physics_shape and OMI_physics_body.
    pub omi_physics: bool,
}

impl Pieces<'_> {
    /// As a GLB file.
    pub fn glb(&self, style: GlbStyle) -> Result<Vec<u8>> {
        let (mut glb, mut materials, mut nodes) = (Glb::new("bake-audio", false), BTreeMap::new(), Vec::new());
        for piece in &self.list {
            let (surface, name) = (&self.surfaces.list[usize::from(piece.surface)], self.name(piece));
            let material = *materials.entry(piece.surface).or_insert_with(|| glb.push("materials", material(surface)));
            let positions = glb.positions(&piece.points.iter().map(|point| point.as_vec3()).collect::<Vec<Vec3>>());
            let primitive = json!({"attributes": {"POSITION": positions}, "indices": glb.indices(&piece.triangles), "material": material});
            let mesh = glb.push("meshes", json!({"name": name, "primitives": [primitive]}));
            let suffix = if style.godot { "-colonly" } else { "" };
            let mut node = json!({"name": format!("{name}{suffix}"), "mesh": mesh, "extras": tags(surface)});
            if let Some(tile) = piece.tile {
                node["extras"]["tile"] = json!(tile);
            }
            if self.origin != DVec3::ZERO {
                node["translation"] = json!(self.origin.to_array());
            }
            if style.omi_physics {
                node["extensions"] = json!({"OMI_physics_body": {"collider": {"shape": mesh}}});
            }
            nodes.push(glb.push("nodes", node));
        }
        if style.omi_physics && !nodes.is_empty() {
            let shapes: Value =
                (0..nodes.len()).map(|mesh| json!({"type": "trimesh", "trimesh": {"mesh": mesh}})).collect();
            glb.extension("OMI_physics_shape", json!({"shapes": shapes}));
            glb.uses("OMI_physics_body", false);
        }
        let default = &self.surfaces.list[usize::from(self.surfaces.default)].name;
        glb.scene(
            &nodes,
            json!({"default_surface": default, "tolerance_m": self.tolerance_m, "tile_size_m": self.tile_m}),
        );
        glb.finish()
    }
}

fn tags(surface: &Description) -> Value {
    json!({"surface": surface.name, "surface_id": surface.id, "fields": surface.fields})
}

fn material(surface: &Description) -> Value {
    let colour = srgb::to_linear((Vec3::from(surface.colour.map(f32::from)) / 255.0).extend(1.0));
    let finish = json!({"baseColorFactor": short_numbers(&colour.to_array()), "metallicFactor": 0});
    json!({"name": surface.name, "pbrMetallicRoughness": finish, "extras": tags(surface)})
}
