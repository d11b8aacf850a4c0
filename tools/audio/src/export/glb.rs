//! glTF: a node for each mesh, and a material for each surface.

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_command::{Engine, EngineOption};
use bakehouse_model::Material;
use bakehouse_model::writer::{Glb, Indices, Mesh, Node, Primitive, Transform};
use bakehouse_paint::SurfaceInfo;
use bakehouse_texture::srgb;
use clap::Args;
use glam::Vec3;
use serde_json::{Value, json};

use super::SurfaceMeshes;

/// What a GLB does for particular engines.
#[derive(Args, Clone, Copy, Debug, Default)]
#[command(next_help_heading = "Engines")]
pub struct GlbStyle {
    #[command(flatten)]
    target: EngineOption,
    /// End node names in -colonly, which Godot imports as collision alone; --engine godot does this for a GLB
    #[arg(long)]
    pub godot: bool,
    /// Make each node a collider, with the OMI physics extensions
    #[arg(long)]
    pub omi_physics: bool,
}

impl SurfaceMeshes<'_> {
    /// Encodes the meshes as a GLB file.
    pub fn glb(&self, style: GlbStyle) -> Result<Vec<u8>> {
        let mut glb = Glb::new("bake-audio");
        let mut materials = BTreeMap::new();
        let mut nodes = Vec::new();
        let mut shapes = Vec::new();
        for surface_mesh in &self.meshes {
            let surface = self.surfaces.get(surface_mesh.surface);
            let name = self.mesh_name(surface_mesh);
            let material =
                *materials.entry(surface_mesh.surface).or_insert_with(|| glb.material(&surface_material(surface)));
            let primitive = Primitive {
                positions: surface_mesh.points.iter().map(|point| point.as_vec3()).collect(),
                indices: Indices::Triangles(surface_mesh.triangles.clone()),
                material: Some(material),
                ..Primitive::default()
            };
            let mesh = glb.mesh(Mesh::new(&name, primitive));

            let name = if style.godot || style.target.engine == Engine::Godot { name + "-colonly" } else { name };
            let mut node = Node {
                mesh,
                transform: Transform::at(self.origin),
                extras: surface_extras(surface),
                ..Node::named(name)
            };
            if let Some(tile) = surface_mesh.tile {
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
        let default = &self.surfaces.get(self.surfaces.default).name;
        glb.finish(
            nodes,
            json!({"default_surface": default, "tolerance_m": self.tolerance_m, "tile_size_m": self.tile_m}),
        )
    }
}

fn surface_extras(surface: &SurfaceInfo) -> Value {
    json!({"surface": surface.name, "surface_id": surface.id, "fields": surface.fields})
}

fn surface_material(surface: &SurfaceInfo) -> Material {
    let base_colour = srgb::to_linear((Vec3::from(surface.colour.map(f32::from)) / 255.0).extend(1.0));
    Material { name: surface.name.clone(), base_colour, extras: surface_extras(surface), ..Material::default() }
}
