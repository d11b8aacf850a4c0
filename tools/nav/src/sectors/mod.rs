//! One sector's ground and links as a file. [`join`] makes one navmesh of all the sectors' files.

mod join;

use anyhow::Result;
use bakehouse_world::{Sector, SectorFormat};
use glam::IVec2;
use serde::{Deserialize, Serialize};

pub use self::join::join;
use crate::agent::Agent;
use crate::agent_mesh::{AgentMesh, Baker};
use crate::label::Label;
use crate::lattice::{Lattice, UNITS_PER_BLOCK};
use crate::layout::Tile;
use crate::level::{Area, Gate, Level, LinkKind, PlacedLink};
use crate::links::Link;
use crate::tiles::{self, Ground};

pub const FORMAT: SectorFormat = SectorFormat { command: "bake-nav", output_version: crate::OUTPUT_VERSION };
/// Beyond the blocks that reach into a sector, its margin must have so many radii of ground for the walls there to count.
const MIN_MARGIN_RADII: f64 = 4.0;

/// Points are in the world, and labels count in its own areas and gates.
#[derive(Deserialize, Serialize)]
pub struct SectorMeshes {
    tile_size_m: Option<f64>,
    /// What the blocks' heights are measured from.
    origin_height_m: f64,
    areas: Vec<Area>,
    gates: Vec<Gate>,
    seeds: Vec<(String, [f64; 3])>,
    placed_links: Vec<StoredPlacedLink>,
    meshes: Vec<SectorMesh>,
}

#[derive(Deserialize, Serialize)]
struct SectorMesh {
    agent: Agent,
    /// Those that reach into the sector, by their place in the world. Their vertices are measured from their corners.
    blocks: Vec<([i32; 2], Vec<u8>)>,
    /// The generated ones that start in the sector.
    links: Vec<(LinkKind, [[f64; 3]; 2], Label)>,
}

#[derive(Deserialize, Serialize)]
struct StoredPlacedLink {
    name: String,
    id: u64,
    ends: [[f64; 3]; 2],
    is_one_way: bool,
    agents: Vec<String>,
    label: Label,
}

/// Gives the file, and the mesh of each agent that has one. Seeds keep their islands here, and drop nothing until the join.
pub fn bake(sector: Sector, baker: Baker) -> Result<(Vec<u8>, Vec<AgentMesh>)> {
    let level = baker.level;
    let mut meshes = Vec::new();
    let mut stored = Vec::new();
    for agent in baker.settings.agents()? {
        let lattice = Lattice::new(agent.radius_m, Some(0.0)).aligned_to_world(level.origin);
        let needed_m = lattice.tile_m() + MIN_MARGIN_RADII * f64::from(agent.radius_m);
        sector.need_margin(needed_m.max(f64::from(agent.jump_m + agent.height_m)), &agent.to_string())?;
        let window = sector.bounds(level.origin, sector.margin_m);
        let Ground { mut surface, .. } = baker.ground(&agent, lattice, Some(window))?;
        let [buried, small] = baker.stages.run("islands", || baker.drop_flawed(&agent, &mut surface, lattice));
        if surface.faces.is_empty() {
            stored.push(SectorMesh { agent, blocks: Vec::new(), links: Vec::new() });
            continue;
        }
        let mesh = AgentMesh { buried, small, ..baker.link(&agent, surface, lattice)? };
        stored.push(SectorMesh {
            blocks: own_blocks(sector, level, &mesh),
            links: own_links(sector, level, &mesh),
            agent,
        });
        meshes.push(mesh);
    }

    let store_link = |link: &PlacedLink| StoredPlacedLink {
        name: link.name.clone(),
        id: link.id,
        ends: link.ends.map(|end| level.to_world(end)),
        is_one_way: link.is_one_way,
        agents: link.agents.clone(),
        label: link.label,
    };
    let content = SectorMeshes {
        tile_size_m: baker.settings.tile_size,
        origin_height_m: level.origin.y,
        areas: level.areas.clone(),
        gates: level.gates.clone(),
        seeds: level.seeds.iter().map(|seed| (seed.name.clone(), level.to_world(seed.position))).collect(),
        placed_links: level.links.iter().map(store_link).collect(),
        meshes: stored,
    };
    Ok((FORMAT.encode(sector, &content), meshes))
}

/// Each tile of a sector's mesh is one block.
fn own_blocks(sector: Sector, level: &Level, AgentMesh { layout, .. }: &AgentMesh) -> Vec<([i32; 2], Vec<u8>)> {
    let lattice = layout.lattice;
    let store = |tile: &Tile| {
        let place: IVec2 = lattice.first_block(level.origin) + tile.place;
        let extent = [place, place + 1].map(|corner| corner.as_dvec2() * lattice.tile_m());
        sector.touches(extent).then(|| {
            let mut surface = tile.surface.clone().relabel(|_, zone| layout.zone_labels[zone as usize]);
            surface.vertices.iter_mut().for_each(|vertex| vertex.point -= tile.place * UNITS_PER_BLOCK);
            (place.into(), tiles::encode(&surface))
        })
    };
    layout.tiles.iter().filter_map(store).collect()
}

fn own_links(sector: Sector, level: &Level, mesh: &AgentMesh) -> Vec<(LinkKind, [[f64; 3]; 2], Label)> {
    let store =
        |link: &Link| (link.kind, link.positions(mesh.layout.lattice).map(|end| level.to_world(end)), link.label);
    let generated = mesh.links.iter().filter(|link| link.kind != LinkKind::Placed);
    generated.map(store).filter(|&(_, [start, _], _)| sector.holds(start)).collect()
}
