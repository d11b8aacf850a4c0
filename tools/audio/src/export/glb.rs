//! glTF: a node a piece, and a material a surface.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_model::Material;
use bakehouse_model::writer::{Glb, Indices, Mesh, Node, Primitive, Transform};
use bakehouse_texture::srgb;
use clap::Args;
use glam::Vec3;
use serde_json::{Value, json};

use super::Pieces;
use crate::surfaces::Description;

/// What a GLB does for particular engines.
#[derive(Args, Clone, Copy, Debug, Default)]
#[command(next_help_heading = "Engines")]
pub struct GlbStyle {
    /// End node names in -colonly, which Godot imports as collision alone
    #[arg(long)]
    pub godot: bool,
    /// Make each node a collider, with the OMI physics extensions
    #[arg(long)]
    pub omi_physics: bool,
}

impl Pieces<'_> {
    /// As a GLB file.
    pub fn glb(&self, style: GlbStyle) -> Result<Vec<u8>> {
        let mut glb = Glb::new("bake-audio");
        let mut materials = BTreeMap::new();
        let mut nodes = Vec::new();
        let mut shapes = Vec::new();
        for piece in &self.list {
            let surface = &self.surfaces.list[usize::from(piece.surface)];
            let name = self.name(piece);
            let primitive = Primitive {
                positions: piece.points.iter().map(|point| point.as_vec3()).collect(),
                indices: Indices::Triangles(piece.triangles.clone()),
                material: Some(*materials.entry(piece.surface).or_insert_with(|| glb.material(&material(surface)))),
                ..Primitive::default()
            };
            let mesh = glb.mesh(Mesh::new(&name, primitive));

            let name = if style.godot { name + "-colonly" } else { name };
            let mut node =
                Node { mesh, transform: Transform::at(self.origin), extras: tags(surface), ..Node::named(name) };
            if let Some(tile) = piece.tile {
                node.extras["tile"] = json!(tile);
            }
            if style.omi_physics {
                node.extensions.insert("OMI_physics_body", json!({"collider": {"shape": shapes.len()}}));
                shapes.push(json!({"type": "trimesh", "trimesh": {"mesh": mesh}}));
            }
            nodes.push(glb.node(node));
        }
        if !shapes.is_empty() {
            glb.extension("OMI_physics_shape", json!({"shapes": shapes}));
        }
        let default = &self.surfaces.list[usize::from(self.surfaces.default)].name;
        glb.finish(
            nodes,
            json!({"default_surface": default, "tolerance_m": self.tolerance_m, "tile_size_m": self.tile_m}),
        )
    }
}

fn tags(surface: &Description) -> Value {
    json!({"surface": surface.name, "surface_id": surface.id, "fields": surface.fields})
}

fn material(surface: &Description) -> Material {
    let base_colour = srgb::to_linear((Vec3::from(surface.colour.map(f32::from)) / 255.0).extend(1.0));
    Material { name: surface.name.clone(), base_colour, extras: tags(surface), ..Material::default() }
}
