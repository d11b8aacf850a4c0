//! Which of a model's nodes are props, and what each is made of.

use anyhow::{Context, Result, bail};
use bakehouse_geometry::Mesh;
use bakehouse_model::Model;
use bakehouse_model::writer::Transform;
use glam::DVec3;
use rayon::prelude::*;

use crate::hull::Hull;
use crate::settings::{MAX_DENSITY, MIN_DENSITY, Settings};

const MOST_PROPS: usize = 2000;

/// One rigid thing, at rest.
pub struct Prop {
    /// Its top node. All that is below moves with it.
    pub node: usize,
    pub name: String,
    /// In kilograms a cubic metre of its hull.
    pub density: f32,
    /// All that it draws, in world space.
    pub mesh: Mesh,
    pub hull: Hull,
}

/// A prop is a node that draws a mesh or states a density, and has no such node above it.
pub fn find(model: &Model, settings: &Settings) -> Result<Vec<Prop>> {
    let mut is_solid: Vec<bool> = model.nodes.iter().map(|node| !node.extras["density"].is_null()).collect();
    model.drawn().for_each(|(instance, _)| is_solid[instance.node] = true);
    let mut meshes = std::collections::BTreeMap::<usize, Mesh>::new();
    for (instance, primitive) in model.drawn() {
        if instance.number > 0 {
            let (node, name) = (instance.node, &model.nodes[instance.node].name);
            bail!("node {node} `{name}` has GPU instances, which cannot be animated; export each as a node");
        }
        let top = model.lineage(instance.node).filter(|&node| is_solid[node]).last().unwrap_or(instance.node);
        meshes.entry(top).or_default().append(&instance.placed(primitive, DVec3::ZERO));
    }
    match meshes.len() {
        0 => bail!("the scene draws no triangles, so there are no props; export it with its meshes"),
        count if count > MOST_PROPS => bail!("{count} props are over the limit of {MOST_PROPS}; split the file"),
        _ => {}
    }
    let prop = |(node, mesh): (usize, Mesh)| {
        let place = || format!("node {node} `{}`", model.nodes[node].name);
        let density = density(&model.nodes[node].extras["density"], settings).with_context(place)?;
        let rotation = Transform::nearest_to(model.nodes[node].world).rotation.as_quat();
        let hull = Hull::around(&mesh.positions, rotation).with_context(place)?;
        let name = Some(model.nodes[node].name.clone()).filter(|name| !name.is_empty());
        Ok(Prop { node, name: name.unwrap_or_else(|| format!("node {node}")), density, mesh, hull })
    };
    // Gathered first, so that the error is the first prop's whichever thread meets one first.
    meshes.into_par_iter().map(prop).collect::<Vec<_>>().into_iter().collect()
}

fn density(stated: &serde_json::Value, settings: &Settings) -> Result<f32> {
    match stated.as_f64() {
        Some(density) if (MIN_DENSITY..=MAX_DENSITY).contains(&density) => Ok(density as f32),
        None if stated.is_null() => Ok(settings.density),
        _ => bail!(
            "extras.density is {stated}; give a number from {MIN_DENSITY} to {MAX_DENSITY}, in kg/m³ (water is 1000)"
        ),
    }
}
