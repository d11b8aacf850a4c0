//! Builds navmeshes: finds where agents of some sizes can stand in a level, and what joins those places.
//!
//! Internal to Bakehouse: this interface may change in any release. Games use `bakehouse-nav-query`.

mod agent;
mod agent_mesh;
mod bins;
mod block;
mod body;
pub mod commands;
mod explain;
mod export;
mod islands;
mod label;
mod lattice;
mod layout;
mod level;
mod links;
mod measure;
mod preview;
mod report;
mod sectors;
mod settings;
mod surface;
mod tiles;
mod write;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use bakehouse_command::{Baked, Stages, Wanted};
use bakehouse_files::{TileCache, text};
use bakehouse_preview::Canvas;
use serde::Serialize;

use crate::agent_mesh::{AgentMesh, Baker};
pub use crate::export::EngineOutputs;
pub use crate::level::Level;
use crate::report::Report;
pub use crate::settings::{LevelOptions, Settings};

/// Rises whenever the same level would give another navmesh. Cached tiles are keyed by it.
pub const OUTPUT_VERSION: u32 = 1;

/// A finished bake.
pub struct BakedNav {
    /// The file.
    pub bytes: Vec<u8>,
    level: Level,
    meshes: Vec<AgentMesh>,
    wanted: Wanted,
}

/// Builds each agent's navmesh. Tiles that `cache` has from an earlier bake are not built again.
pub fn bake(
    level: Level,
    settings: &Settings,
    cache: Option<&TileCache>,
    wanted: Wanted,
    stages: &Stages,
) -> Result<BakedNav> {
    let baker = Baker { level: &level, settings, cache, stages };
    let agents = settings.agents()?;
    let meshes = agents.iter().map(|agent| baker.bake(agent).with_context(|| level.name.clone()));
    let meshes = meshes.collect::<Result<Vec<_>>>()?;
    Ok(BakedNav::new(level, meshes, wanted))
}

impl BakedNav {
    fn new(level: Level, meshes: Vec<AgentMesh>, wanted: Wanted) -> Self {
        let bytes = write::encode(&level, &Vec::from_iter(meshes.iter().map(AgentMesh::part)));
        Self { bytes, level, meshes, wanted }
    }

    fn unused_volume_warnings(&self) -> impl Iterator<Item = String> {
        let labels = self.meshes.iter().flat_map(|mesh| &mesh.layout.zone_labels);
        let used: BTreeSet<u16> = labels.map(|label| label.area).collect();
        let unused = self.level.volume_areas.iter().filter(move |(area, _)| !used.contains(area));
        unused.map(|(_, name)| format!("volume `{name}` holds no ground; make it reach down to the floor"))
    }

    /// A link that names agents, of whom none is baked, was most likely mistyped.
    fn unused_link_warnings(&self) -> impl Iterator<Item = String> {
        let names = || self.meshes.iter().map(|mesh| mesh.agent.name.as_str());
        let unused = self.level.links.iter().filter(move |link| !names().any(|name| link.is_for(name)));
        unused
            .map(move |link| format!("{} is left out: {}", link.name, text::unknown("agent", &link.agents[0], names())))
    }
}

impl Baked for BakedNav {
    fn report(&self) -> impl Serialize {
        Report::new(self)
    }

    fn warnings(&self) -> Vec<String> {
        // What a sector lacks, its neighbour may have. Links are checked when they are joined.
        if self.level.sector.is_some() {
            return Vec::new();
        }
        let all = self.meshes.iter().flat_map(|mesh| mesh.warnings.clone()).chain(self.unused_link_warnings());
        all.chain(self.unused_volume_warnings()).map(|warning| format!("{}: {warning}", self.level.name)).collect()
    }

    fn preview(&self) -> Result<Vec<u8>> {
        if self.meshes.is_empty() {
            return Canvas::sheet(&[vec![("No agent can stand in this sector".to_owned(), Canvas::new(1, 1))]]).png();
        }
        preview::draw(&self.level, &self.meshes, &[])
    }

    fn summary(&self) -> String {
        let describe = |mesh: &AgentMesh| {
            let name = if self.meshes.len() > 1 { format!("{}: ", mesh.agent.name) } else { String::new() };
            let links = if mesh.links.is_empty() {
                String::new()
            } else {
                format!(", {}", text::counted(mesh.links.len(), "link", "links"))
            };
            let islands = mesh.islands();
            let area_m2: f64 = islands.areas_m2.iter().sum();
            let triangles = text::counted(mesh.layout.surface.faces.len(), "triangle", "triangles");
            format!(
                "{name}{area_m2:.1} m² in {}, {triangles}{links}",
                text::counted(islands.faces.len(), "island", "islands")
            )
        };
        self.meshes.iter().map(describe).collect::<Vec<_>>().join("; ")
    }
}
