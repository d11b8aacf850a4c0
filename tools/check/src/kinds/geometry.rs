//! Models, and frames of a simulation.

use anyhow::Result;
use bakehouse_frames::{Cache, CacheOptions};
use bakehouse_geometry::Bounds;
use bakehouse_model::{Format, Primitive};
use serde_json::{Value, json};

use super::{Subject, images};
use crate::facts::Facts;

pub fn measure_model(subject: &Subject, facts: &mut Facts) -> Result<()> {
    let model = bakehouse_model::read(subject.path, subject.placement, subject.inputs)?;
    facts.set("triangles", model.peak_triangle_count());
    facts.set(
        "bounds",
        model.bounds().map(|corners| json!(corners.map(|corner| corner.to_array().map(round_to_micrometres)))),
    );
    facts.set("instances", model.instances.len());
    facts.set("materials", model.materials.len());
    facts.set("images", model.images.len());
    if matches!(Format::of(subject.path), Some(Format::Gltf | Format::Fbx)) {
        facts.set("skins", model.skins.len());
        facts.set("joints_per_skin", model.skins.iter().map(|skin| skin.joints.len()).max().unwrap_or(0));
        facts.set("cameras", model.cameras().into_iter().map(|camera| camera.name).collect::<Value>());
        facts.set("lights", model.lights.len());
    }
    facts.warnings.clone_from(&model.warnings);
    let geometry_bytes = model.meshes.iter().flat_map(|mesh| &mesh.primitives).map(gpu_bytes).sum();
    images::measure_model_textures(&model, geometry_bytes, subject, facts)
}

/// A primitive's memory, with attributes as floats, and indices of 16 bits where those suffice.
fn gpu_bytes(primitive: &Primitive) -> u64 {
    let Primitive { mesh, normals, tangents, uv_sets, colour_sets, .. } = primitive;
    let directions = 3 * usize::from(normals.is_some()) + 4 * usize::from(tangents.is_some());
    let floats = 3 + directions + 2 * uv_sets.len() + 4 * colour_sets.len();
    let index_bytes = if mesh.positions.len() <= u16::MAX.into() { 2 } else { 4 };
    (mesh.positions.len() * floats * 4 + mesh.triangles.len() * 3 * index_bytes) as u64
}

pub fn measure_frames(subject: &Subject, facts: &mut Facts) -> Result<()> {
    let options = CacheOptions { placement: subject.placement, ..CacheOptions::default() };
    let cache = Cache::open(subject.path, &options, subject.inputs)?;
    let mut max_triangles = 0;
    let mut bounds = Bounds::EMPTY;
    for index in 0..cache.frames().len() {
        let mesh = cache.read(index)?;
        max_triangles = max_triangles.max(mesh.triangles.len());
        bounds = bounds.union(mesh.bounds());
    }
    let corners = [bounds.min, bounds.max].map(|corner| corner.as_dvec3().to_array().map(round_to_micrometres));
    facts.set("triangles", max_triangles);
    facts.set("bounds", (!bounds.is_empty()).then(|| json!(corners)));
    facts.set("frames", cache.frames().len());
    facts.set("first_frame", cache.frames().first().map(|frame| frame.number));
    facts.set("last_frame", cache.frames().last().map(|frame| frame.number));
    Ok(())
}

/// Rounds metres to six places, so that 0.1 is not printed as 0.10000000149011612. Adding zero drops the sign of -0.
fn round_to_micrometres(metres: f64) -> f64 {
    (metres * 1e6).round() / 1e6 + 0.0
}
