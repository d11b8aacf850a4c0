//! Models, and frames of a simulation.

use anyhow::Result;
use bakehouse_geometry::Bounds;
use bakehouse_scene::cache::{Cache, CacheOptions};
use bakehouse_scene::model::{self, Format};
use serde_json::{Value, json};

use super::Subject;
use crate::Facts;

pub fn model(subject: &Subject, facts: &mut Facts) -> Result<()> {
    let model = model::read(subject.path, subject.placement, &subject.inputs)?;
    facts.set("triangles", model.triangle_count());
    facts.set("bounds", model.bounds().map(|corners| json!(corners.map(|corner| corner.to_array().map(micrometres)))));
    facts.set("instances", model.instances.len());
    facts.set("materials", model.materials.len());
    facts.set("images", model.images.len());
    if matches!(Format::of(subject.path), Some(Format::Gltf | Format::Fbx)) {
        facts.set("skins", model.skins.len());
        facts.set("joints_per_skin", model.skins.iter().map(|skin| skin.joints.len()).max().unwrap_or(0));
        facts.set("cameras", model.cameras().into_iter().map(|camera| camera.name).collect::<Value>());
        facts.set("lights", model.lights.len());
    }
    facts.warnings = model.warnings;
    Ok(())
}

pub fn frames(subject: &Subject, facts: &mut Facts) -> Result<()> {
    let options = CacheOptions { placement: subject.placement, ..CacheOptions::default() };
    let cache = Cache::open(subject.path, &options, &subject.inputs)?;
    let (mut most_triangles, mut bounds) = (0, Bounds::EMPTY);
    for index in 0..cache.frames().len() {
        let mesh = cache.read(index)?;
        most_triangles = most_triangles.max(mesh.triangles.len());
        bounds = bounds.union(mesh.bounds());
    }
    let corners = [bounds.min, bounds.max].map(|corner| corner.as_dvec3().to_array().map(micrometres));
    facts.set("triangles", most_triangles);
    facts.set("bounds", (!bounds.is_empty()).then(|| json!(corners)));
    facts.set("frames", cache.frames().len());
    facts.set("first_frame", cache.frames().first().map(|frame| frame.number));
    facts.set("last_frame", cache.frames().last().map(|frame| frame.number));
    Ok(())
}

/// Rounds metres to six places, so that 0.1 is not printed as 0.10000000149011612. Adding zero drops the sign of -0.
fn micrometres(metres: f64) -> f64 {
    (metres * 1e6).round() / 1e6 + 0.0
}
