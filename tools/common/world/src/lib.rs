//! Several models as one level: a local origin, the choice of nodes, their roles and ids, lights, and the material that
//! a ray hits.
//!
//! Internal to Bakehouse: this interface may change in any release.

mod collision;
mod detail;
mod ids;
mod level;
mod light;
mod options;
mod patterns;
mod role;
mod scene;
mod sector;
#[cfg(test)]
mod tests;
mod thumbnail;

use std::sync::Arc;

use anyhow::Result;
use bakehouse_geometry::local_origin;
use bakehouse_model::{Instance, Material, Model, Node};
use glam::DVec3;

pub use crate::ids::parse_id;
pub use crate::level::{Gate, Level, LevelOptions, Purpose};
pub use crate::light::Light;
pub use crate::options::{Selection, WorldOptions};
pub use crate::patterns::Patterns;
pub use crate::role::{Role, nodes_with_role, read_switch};
pub use crate::scene::{Drawn, Matte, Scene, SceneBuilder, Surface};
pub use crate::sector::{Sector, SectorFile, SectorFormat};
pub use crate::thumbnail::Thumbnails;

/// The origin is this near to the middle of a level, where 32-bit floats are finer than an eighth of a millimetre.
pub const ORIGIN_REACH_M: f64 = 1024.0;

/// Models that share one space.
pub struct World {
    /// In the order given, each with only its chosen instances and lights. Nodes keep their indices, and so their ids.
    pub models: Vec<Arc<Model>>,
    /// What 32-bit positions are measured from. It is zero unless the level lies far out.
    pub origin: DVec3,
    /// If it is one square of a larger level. What a pattern names may then lie elsewhere, so none gives a warning.
    pub sector: Option<Sector>,
    /// The readers', and one for each pattern that matched nothing.
    pub warnings: Vec<String>,
    chosen_nodes: Vec<NodeKey>,
    /// By model and node.
    is_coarse: Vec<Vec<bool>>,
}

/// A node of one of a world's models.
#[derive(Clone, Copy, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct NodeKey {
    /// An index into [`World::models`].
    pub model: usize,
    /// An index into that model's nodes.
    pub node: usize,
}

/// A node that draws something.
#[derive(Clone, Copy)]
pub struct Object<'a> {
    /// The node.
    pub key: NodeKey,
    /// The model that it is in.
    pub model: &'a Model,
    /// One, or one for each of its GPU instances.
    pub instances: &'a [Instance],
    /// Whether it is a coarser level of detail, for which the finest stands.
    pub is_coarse: bool,
}

impl World {
    /// Joins models, and leaves out what `selection` does not choose.
    pub fn new(mut models: Vec<Model>, selection: &Selection) -> Result<Self> {
        let sector = Sector::of(&models)?;
        let chosen = Patterns::new(&selection.nodes)?;
        let ignored = Patterns::new(&selection.ignore)?;
        let mut warnings = Vec::new();
        let mut chosen_nodes = Vec::new();
        let mut is_coarse = Vec::new();
        for (index, model) in models.iter_mut().enumerate() {
            let is_chosen = chosen.with_descendants(model);
            let is_ignored = ignored.with_descendants(model);
            let is_kept = |node: usize| (selection.nodes.is_empty() || is_chosen[node]) && !is_ignored[node];
            chosen_nodes.extend(
                (0..model.nodes.len()).filter(|&node| is_kept(node)).map(|node| NodeKey { model: index, node }),
            );
            is_coarse.push(detail::coarse_levels(model, is_kept));
            model.instances.retain(|instance| is_kept(instance.node));
            model.lights.retain(|light| is_kept(light.node));
            warnings.append(&mut model.warnings);
        }
        warnings.extend(chosen.warnings().chain(ignored.warnings()).filter(|_| sector.is_none()));

        let origin = local_origin(models.iter().flat_map(first_points), ORIGIN_REACH_M);
        Ok(Self {
            models: models.into_iter().map(Arc::new).collect(),
            origin,
            sector,
            warnings,
            chosen_nodes,
            is_coarse,
        })
    }

    /// The models' files, for a message about all of them.
    pub fn name(&self) -> String {
        self.models.iter().map(|model| model.path.to_string_lossy()).collect::<Vec<_>>().join(", ")
    }

    /// One node.
    pub fn node(&self, key: NodeKey) -> &Node {
        &self.models[key.model].nodes[key.node]
    }

    /// The nodes that were chosen, whether they draw anything or not.
    pub fn nodes(&self) -> &[NodeKey] {
        &self.chosen_nodes
    }

    /// Everything that is drawn, model by model and node by node.
    pub fn objects(&self) -> impl Iterator<Item = Object<'_>> {
        self.models.iter().enumerate().flat_map(move |(index, model)| {
            let by_node = model.instances.chunk_by(|one, other| one.node == other.node);
            by_node.map(move |instances| Object {
                key: NodeKey { model: index, node: instances[0].node },
                model,
                instances,
                is_coarse: self.is_coarse[index][instances[0].node],
            })
        })
    }

    /// What is drawn with the materials that `keep` agrees to, measured from the origin and ready for rays.
    pub fn scene(&self, keep: impl Fn(&Material) -> bool) -> Scene {
        let mut builder = SceneBuilder::new(self.origin);
        self.models.iter().for_each(|model| builder.add(model, &model.instances, &keep));
        builder.build()
    }
}

/// One point of each instance, so that a dense mesh counts for no more than a plain one.
fn first_points(model: &Model) -> impl Iterator<Item = DVec3> {
    model
        .instances
        .iter()
        .filter_map(|instance| instance.points(model.meshes[instance.mesh].primitives.first()?).next())
}
