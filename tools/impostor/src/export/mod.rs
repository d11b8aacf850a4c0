//! Writes the district as a GLB, with a node for each building and a material for each page.

mod material;
mod mesh;

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_model::writer::{Glb, MeshId, Node, Transform};
use glam::DVec3;
use serde_json::Value;

use self::mesh::MeshBuilder;
use crate::copies::Similarity;
use crate::district::District;
use crate::page::Page;

/// A copy reuses a mesh whose pivot is this near to its own, in diagonals.
const MAX_PIVOT_SHIFT: f64 = 1e-4;

/// The files of a bake.
pub struct OutputFiles {
    /// The district.
    pub glb: Vec<u8>,
    /// The name and bytes of each map that goes beside the GLB, since glTF cannot hold its format.
    pub sidecars: Vec<(String, Vec<u8>)>,
    /// The size of all maps, in the GLB or beside it.
    pub(crate) page_bytes: u64,
}

impl OutputFiles {
    pub(crate) fn total_bytes(&self) -> u64 {
        (self.glb.len() + self.sidecars.iter().map(|(_, bytes)| bytes.len()).sum::<usize>()) as u64
    }
}

pub fn export_files(district: &District, pages: &[Page], stem: &str) -> Result<OutputFiles> {
    let mut glb = Glb::new("bake-impostor");
    let mut sidecars = Vec::new();
    let mut baked_by_prototype = BTreeMap::new();
    for (index, page) in pages.iter().enumerate() {
        let material = material::add_material(&mut glb, district, page, &format!("{stem}_{index}"), &mut sidecars);
        for impostor in &page.impostors {
            baked_by_prototype.insert(impostor.prototype, (impostor, page.layout.size.as_vec2(), material));
        }
    }

    // Vertices are measured from the node's pivot, so a prototype has a mesh for each pivot among its copies.
    let mut meshes_by_prototype = vec![Vec::<(DVec3, Option<MeshId>)>::new(); district.prototypes.len()];
    let mut nodes = Vec::new();
    for entry in &district.table.entries {
        let prototype = &district.prototypes[entry.prototype];
        let pivot = entry.from_original.to_affine().inverse().transform_point3(entry.pivot);
        let meshes = &mut meshes_by_prototype[entry.prototype];
        let reused = meshes.iter().find(|(other, _)| other.distance(pivot) < prototype.diagonal_m * MAX_PIVOT_SHIFT);
        let mesh = match reused {
            Some(&(_, mesh)) => mesh,
            None => {
                let (impostor, page_size, material) = baked_by_prototype[&entry.prototype];
                let builder = MeshBuilder { prototype, chart_transforms: &impostor.chart_transforms, page_size, pivot };
                let mesh = glb.mesh(builder.build(&entry.name, material));
                meshes.push((pivot, mesh));
                mesh
            }
        };

        let Similarity { scale, rotation, .. } = entry.from_original;
        let transform = Transform { translation: entry.pivot, rotation, scale: DVec3::splat(scale) };
        nodes.push(glb.node(Node { mesh, transform, ..Node::named(&entry.name) }));
    }

    let page_bytes = pages.iter().map(|page| page.maps.total_bytes() as u64).sum();
    Ok(OutputFiles { glb: glb.finish(nodes, Value::Null)?, sidecars, page_bytes })
}
