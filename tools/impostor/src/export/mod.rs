//! Writes the district as a GLB, with a node for each building and a material for each page.

mod material;
mod mesh;

use std::collections::BTreeMap;

use anyhow::Result;
use bakehouse_model::writer::{Glb, MeshId, Node, NodeId, Transform, widen};
use glam::DVec3;
use serde_json::{Value, json};

use self::mesh::MeshBuilder;
use crate::copies::{BuildingEntry, Similarity};
use crate::district::District;
use crate::lod::{Lod, lod_name};
use crate::measure::BakedLod;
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
        let materials = material::add_materials(&mut glb, district, page, &format!("{stem}_{index}"), &mut sidecars);
        for impostor in &page.impostors {
            let materials = materials[usize::from(district.prototypes[impostor.prototype].is_unlit)];
            baked_by_prototype.insert(impostor.prototype, (impostor, page.layout.size.as_vec2(), materials));
        }
    }

    // Vertices are measured from the node's pivot, so a prototype has meshes for each pivot among its copies.
    let mut meshes_by_prototype = vec![Vec::<(DVec3, Vec<Option<MeshId>>)>::new(); district.prototypes.len()];
    let mut nodes = Vec::new();
    for entry in &district.table.entries {
        let prototype = &district.prototypes[entry.prototype];
        let pivot = entry.from_original.to_affine().inverse().transform_point3(entry.pivot);
        let (impostor, page_size, materials) = baked_by_prototype[&entry.prototype];
        let names = (0..prototype.lods.len()).map(|lod| lod_name(&entry.name, lod, prototype.lods.len()));

        let known = &mut meshes_by_prototype[entry.prototype];
        let reused = known.iter().position(|(other, _)| other.distance(pivot) < prototype.diagonal_m * MAX_PIVOT_SHIFT);
        if reused.is_none() {
            let add_mesh = |((lod, baked), name): ((&Lod, &BakedLod), String)| {
                let chart_transforms = &baked.chart_transforms;
                let builder = MeshBuilder { prototype, geometry: &lod.geometry, chart_transforms, page_size, pivot };
                glb.mesh(builder.build(&name, materials))
            };
            known.push((pivot, prototype.lods.iter().zip(&impostor.lods).zip(names.clone()).map(add_mesh).collect()));
        }
        let (_, meshes) = &known[reused.unwrap_or(known.len() - 1)];

        let level_node = |((&mesh, baked), name): ((&Option<MeshId>, &BakedLod), String)| {
            let distance_m = baked.switch_distance * prototype.diagonal_m * entry.from_original.scale;
            Node { mesh, extras: json!({"switch_distance_m": widen(distance_m as f32)}), ..Node::named(name) }
        };
        let levels = meshes.iter().zip(&impostor.lods).zip(names).map(level_node).collect();
        nodes.push(add_building(&mut glb, entry, levels));
    }

    let page_bytes = pages.iter().map(|page| page.maps.total_bytes() as u64).sum();
    Ok(OutputFiles { glb: glb.finish(nodes, Value::Null)?, sidecars, page_bytes })
}

/// Adds a building's node: its one level, or a parent of its several.
fn add_building(glb: &mut Glb, entry: &BuildingEntry, mut levels: Vec<Node>) -> NodeId {
    let node = match levels.len() {
        1 => levels.remove(0),
        _ => Node { children: levels.into_iter().map(|level| glb.node(level)).collect(), ..Node::named(&entry.name) },
    };
    let Similarity { scale, rotation, .. } = entry.from_original;
    glb.node(Node { transform: Transform { translation: entry.pivot, rotation, scale: DVec3::splat(scale) }, ..node })
}
