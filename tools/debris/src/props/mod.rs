//! Stage "props": finds which of a model's nodes are props, and gives each a density and a hull.

mod convex_hull;
mod hull;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use bakehouse_geometry::Mesh;
use bakehouse_model::Model;
use bakehouse_model::writer::Transform;
use glam::DVec3;
use rayon::prelude::*;

pub use self::hull::Hull;
use crate::settings::{MAX_DENSITY, MIN_DENSITY, Settings};

/// Every step tests each moving prop against each waiting one, so the time grows with the square of their number.
const MAX_PROPS: usize = 2000;

/// One rigid object, at rest.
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
pub fn find_props(model: &Model, settings: &Settings) -> Result<Vec<Prop>> {
    let meshes = merge_meshes(model)?;
    match meshes.len() {
        0 => bail!("the scene draws no triangles, so there are no props; export it with its meshes"),
        count if count > MAX_PROPS => bail!("{count} props are over the limit of {MAX_PROPS}; split the file"),
        _ => {}
    }
    // Collected in order first, so that the error is the first prop's at any thread count.
    let props: Vec<_> = meshes.into_par_iter().map(|(node, mesh)| build_prop(model, node, mesh, settings)).collect();
    props.into_iter().collect()
}

/// The side of a cube with the median volume.
pub fn median_size_m(props: &[Prop]) -> f32 {
    let mut volumes: Vec<f32> = props.iter().map(|prop| prop.hull.volume).collect();
    volumes.sort_by(f32::total_cmp);
    libm::cbrtf(volumes[volumes.len() / 2])
}

/// All that each prop draws, by its top node.
fn merge_meshes(model: &Model) -> Result<BTreeMap<usize, Mesh>> {
    let mut can_be_prop: Vec<bool> = model.nodes.iter().map(|node| !node.extras["density"].is_null()).collect();
    for (instance, _) in model.drawn() {
        can_be_prop[instance.node] = true;
    }

    let mut meshes = BTreeMap::<usize, Mesh>::new();
    for (instance, primitive) in model.drawn() {
        let node = instance.node;
        if instance.number > 0 {
            let name = &model.nodes[node].name;
            bail!("node {node} `{name}` has GPU instances, which cannot be animated; export each as a node");
        }
        let top = model.ancestry(node).filter(|&ancestor| can_be_prop[ancestor]).last().unwrap_or(node);
        meshes.entry(top).or_default().append(&instance.to_world_mesh(primitive, DVec3::ZERO));
    }
    Ok(meshes)
}

fn build_prop(model: &Model, index: usize, mesh: Mesh, settings: &Settings) -> Result<Prop> {
    let node = &model.nodes[index];
    let describe_node = || format!("node {index} `{}`", node.name);
    let density = read_density(&node.extras["density"], settings).with_context(describe_node)?;
    let rotation = Transform::nearest_to(node.world).rotation.as_quat();
    let hull = Hull::around(&mesh.positions, rotation).with_context(describe_node)?;
    let name = if node.name.is_empty() { format!("node {index}") } else { node.name.clone() };
    Ok(Prop { node: index, name, density, mesh, hull })
}

fn read_density(stated: &serde_json::Value, settings: &Settings) -> Result<f32> {
    match stated.as_f64() {
        Some(density) if (MIN_DENSITY..=MAX_DENSITY).contains(&density) => Ok(density as f32),
        None if stated.is_null() => Ok(settings.density),
        _ => bail!(
            "extras.density is {stated}; give a number from {MIN_DENSITY} to {MAX_DENSITY}, in kg/m³ (water is 1000)"
        ),
    }
}
