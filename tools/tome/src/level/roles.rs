//! The roles that a node may have in a tome.

use anyhow::Result;
use bakehouse_world::{Role, World};

use crate::settings::LevelOptions;

pub struct Roles<'a> {
    /// Whether a node hides others. Where this is not stated, the area of each surface decides.
    pub occluder: Role<'a>,
    /// Whether queries report a node. Where this is not stated, they do.
    pub target: Role<'a>,
    /// A node with this role and the nodes below it are one gate, which has that node's id.
    pub gate: Role<'a>,
    /// Whether a node's box is one that cameras stay in.
    pub view_volume: Role<'a>,
}

impl<'a> Roles<'a> {
    pub fn new(world: &'a World, options: &LevelOptions) -> Result<Self> {
        Ok(Self {
            occluder: world.role("occluder", &options.occluders, &options.non_occluders)?,
            target: world.role("target", &[], &options.non_targets)?,
            gate: world.role("gate", &options.gates, &[])?,
            view_volume: world.role("view_volume", &options.view_volumes, &[])?,
        })
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        [&self.occluder, &self.target, &self.gate, &self.view_volume].into_iter().flat_map(|role| role.warnings.clone())
    }
}
