//! The island and its collision mesh as GLB.

use anyhow::Result;
use bakehouse_model::Material;
use bakehouse_model::writer::{Glb, Indices, Mesh, Node, Primitive};
use serde_json::{Value, json};

use crate::BakedIsland;

const GENERATOR: &str = "bake-island";

impl BakedIsland<'_> {
    /// One node with the mesh, or with a child for each level of detail.
    pub fn to_glb(&self) -> Result<Vec<u8>> {
        let name = self.spec.name();
        let mut glb = Glb::new(GENERATOR);
        let material = Some(glb.material(&Material { name: "island".into(), ..Material::default() }));
        let distances_m = [0.0].into_iter().chain(self.report.lods.iter().map(|lod| lod.switch_distance_m));
        let mut children = Vec::new();
        for (level, (lod, distance_m)) in self.lods.iter().zip(distances_m).enumerate() {
            let tint = (!self.settings.weights_only).then(|| lod.paint.colours.clone());
            let primitive = Primitive {
                positions: lod.mesh().positions.clone(),
                normals: lod.shaded.normals.clone(),
                colour_sets: tint.into_iter().chain([lod.paint.weights.clone()]).collect(),
                indices: Indices::Triangles(lod.mesh().triangles.clone()),
                material,
                ..Primitive::default()
            };
            if self.lods.len() == 1 {
                return finish_with(glb, name, primitive);
            }
            let name = format!("{name}_LOD{level}");
            let mesh = glb.mesh(Mesh::new(&name, primitive));
            children.push(glb.node(Node {
                mesh,
                extras: json!({"switch_distance_m": distance_m.round()}),
                ..Node::named(name)
            }));
        }
        let root = glb.node(Node { children, ..Node::named(name) });
        glb.finish(vec![root], Value::Null)
    }

    /// `None` if it was not asked for. Godot and the bakers of levels know the node as collision by its name.
    pub fn collision_glb(&self) -> Option<Result<Vec<u8>>> {
        let mesh = self.collision.as_ref()?.mesh().welded();
        let primitive = Primitive {
            positions: mesh.positions,
            indices: Indices::Triangles(mesh.triangles),
            ..Primitive::default()
        };
        Some(finish_with(Glb::new(GENERATOR), format!("{}-colonly", self.spec.name()), primitive))
    }
}

fn finish_with(mut glb: Glb, name: String, primitive: Primitive) -> Result<Vec<u8>> {
    let mesh = glb.mesh(Mesh::new(&name, primitive));
    let root = glb.node(Node { mesh, ..Node::named(name) });
    glb.finish(vec![root], Value::Null)
}
