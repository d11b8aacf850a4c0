//! What a node may be for in a tome.

use anyhow::Result;
use bakehouse_world::{Role, World};

use crate::LevelOptions;

pub struct Roles<'a> {
    /// Where no node says, the surface's size decides.
    pub occluder: Role<'a>,
    /// Whether queries report it, as they do unless a node says otherwise.
    pub target: Role<'a>,
    /// The role's holder stands for the whole gate.
    pub gate: Role<'a>,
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
