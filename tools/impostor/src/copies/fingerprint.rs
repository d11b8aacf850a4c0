//! A small summary of a building, by which its copies are recognised.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use anyhow::{Result, ensure};
use bakehouse_model::{Material, Primitive, Reflectance, TextureSlot};
use blake3::{Hash, Hasher};
use glam::DVec3;

use super::similarity::{Similarity, fit_similarity};
use crate::buildings::{Building, Buildings, ModelSubset};

/// Vertices are averaged in runs only as far as leaves this many points, which trades memory against sensitivity.
const MIN_POINTS: usize = 1024;
/// The longest run. In a longer one, a single moved vertex would shift the mean too little to be noticed.
const MAX_VERTICES_PER_POINT: usize = 16;

pub struct Fingerprint {
    /// The hash of materials, indices, UVs and colours, which a copy shares exactly.
    attribute_hash: Hash,
    /// The means of short runs of vertices, which take less room than the vertices and move when any one does.
    points: Vec<DVec3>,
    pub pivot: DVec3,
    /// The largest channel of each emissive factor of its materials, if that is not black.
    pub emissions: Vec<f32>,
}

impl Fingerprint {
    pub fn compute(buildings: &dyn Buildings, index: usize) -> Result<Self> {
        let building = buildings.load(index)?;
        let model = &building.visible.model;
        ensure!(
            building.visible.primitives().next().is_some(),
            "{}: `{}` draws no triangles; leave it out",
            model.path.display(),
            buildings.names()[index]
        );
        let material_hashes = hash_materials(&building.visible, buildings)?;
        let emissions = material_hashes.keys().map(|&material| model.materials[material].emissive.max_element());
        Ok(Self {
            attribute_hash: hash_attributes(&building, &material_hashes),
            points: summarise_vertices(&building),
            pivot: building.pivot,
            emissions: emissions.filter(|&emission| emission > 0.0).collect(),
        })
    }

    /// The transform that takes this building to the other, if that is a copy of it.
    pub fn find_transform_to(&self, other: &Self) -> Option<Similarity> {
        if self.attribute_hash != other.attribute_hash {
            return None;
        }
        fit_similarity(&self.points, &other.points)
    }

    /// The diagonal of the box around its points.
    pub fn diagonal_m(&self) -> f64 {
        let min = self.points.iter().copied().reduce(DVec3::min);
        let max = self.points.iter().copied().reduce(DVec3::max);
        min.zip(max).map_or(0.0, |(min, max)| min.distance(max))
    }
}

/// A hash for each material, of its factors and its images' bytes. Names and image indices differ between files, and
/// are left out, as is transmission, which is not baked.
fn hash_materials(subset: &ModelSubset, buildings: &dyn Buildings) -> Result<BTreeMap<usize, Hash>> {
    let model = &subset.model;
    let mut image_hashes = BTreeMap::new();
    let mut material_hashes = BTreeMap::new();
    for index in subset.materials() {
        let mut material =
            Material { name: String::new(), transmission_texture: None, ..model.materials[index].clone() };
        let mut hasher = Hasher::new();
        for slot in baked_texture_slots(&mut material) {
            let image = std::mem::take(&mut slot.image);
            if let Entry::Vacant(entry) = image_hashes.entry(image) {
                entry.insert(blake3::hash(&buildings.image_bytes(model, image)?));
            }
            hasher.update(image_hashes[&image].as_bytes());
        }
        hasher.update(format!("{material:?}").as_bytes());
        material_hashes.insert(index, hasher.finalize());
    }
    Ok(material_hashes)
}

fn baked_texture_slots(material: &mut Material) -> impl Iterator<Item = &mut TextureSlot> {
    let reflectance = match &mut material.reflectance {
        Reflectance::MetallicRoughness { metallic_texture, roughness_texture, .. } => {
            [metallic_texture.as_mut(), roughness_texture.as_mut()]
        }
        Reflectance::SpecularGlossiness { texture, .. } => [texture.as_mut(), None],
    };
    let others = [
        &mut material.base_colour_texture,
        &mut material.opacity_texture,
        &mut material.emissive_texture,
        &mut material.normal_texture,
        &mut material.occlusion_texture,
    ];
    others.into_iter().map(Option::as_mut).chain(reflectance).flatten()
}

fn hash_attributes(building: &Building, material_hashes: &BTreeMap<usize, Hash>) -> Hash {
    let mut hasher = Hasher::new();
    for (instance, primitive) in building.visible.primitives() {
        let is_mirrored = instance.transform.determinant() < 0.0;
        hasher.update(material_hashes[&primitive.material].as_bytes());
        hasher.update(&[u8::from(is_mirrored)]);
        hash_primitive(primitive, &mut hasher);
    }
    hasher.update(bytemuck::cast_slice(&building.marks));
    for (_, primitive) in building.proxy.iter().flat_map(ModelSubset::primitives) {
        hasher.update(bytemuck::cast_slice(&primitive.mesh.triangles));
    }
    hasher.finalize()
}

fn hash_primitive(primitive: &Primitive, hasher: &mut Hasher) {
    hasher.update(&primitive.mesh.triangles.len().to_le_bytes());
    hasher.update(bytemuck::cast_slice(&primitive.mesh.triangles));
    for uvs in &primitive.uv_sets {
        hasher.update(bytemuck::cast_slice(uvs));
    }
    if let Some(colours) = primitive.colour_sets.first() {
        hasher.update(bytemuck::cast_slice(colours));
    }
}

fn summarise_vertices(building: &Building) -> Vec<DVec3> {
    let proxy_positions = building.proxy.iter().flat_map(ModelSubset::world_positions);
    let positions: Vec<DVec3> = building.visible.world_positions().chain(proxy_positions).collect();
    let run_length = (positions.len() / MIN_POINTS).clamp(1, MAX_VERTICES_PER_POINT);
    positions.chunks(run_length).map(rank_weighted_mean).collect()
}

/// Later points weigh more, so that scaling a part about its centre still moves the mean.
fn rank_weighted_mean(points: &[DVec3]) -> DVec3 {
    let weighted = points.iter().zip(1..).map(|(point, rank)| *point * f64::from(rank));
    weighted.sum::<DVec3>() / (points.len() * (points.len() + 1) / 2) as f64
}
