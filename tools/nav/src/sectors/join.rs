//! Makes one navmesh of the sectors' blocks, and gives it their links and seeds.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use bakehouse_command::Stages;
use bakehouse_geometry::local_origin;
use bakehouse_world::{ORIGIN_REACH_M, SectorFile};
use glam::{DVec3, IVec2};

use super::{SectorMeshes, StoredPlacedLink};
use crate::agent::Agent;
use crate::agent_mesh::AgentMesh;
use crate::label::{Label, MAX_GATES};
use crate::lattice::{Lattice, UNITS_PER_BLOCK};
use crate::layout::Layout;
use crate::level::{Area, Gate, Level, MAX_AREAS, PlacedLink, Seed};
use crate::links::{Link, place_links};
use crate::surface::Surface;
use crate::tiles::{self, OUTLINE_UNITS, Spot, join_blocks, join_tiles};
use crate::write::Part;

/// Two sectors have the same seed or link if its points are this near.
const SAME_POINT_M: f32 = 0.01;

/// A sector's file, with the numbers that its areas and gates have in the whole level.
struct Source<'a> {
    file: &'a SectorFile<SectorMeshes>,
    areas: Vec<u16>,
    gates: Vec<u16>,
}

/// Those of one tile, still encoded, by their places.
type Blocks<'a> = BTreeMap<[i32; 2], (&'a Source<'a>, &'a [u8])>;

impl Source<'_> {
    fn relabel(&self, label: Label) -> Label {
        label.renumbered(&self.areas, &self.gates)
    }
}

/// The level has no triangles.
pub fn join(files: &[SectorFile<SectorMeshes>], stages: &Stages) -> Result<(Level, Vec<AgentMesh>)> {
    let agents = |content: &SectorMeshes| Vec::from_iter(content.meshes.iter().map(|mesh| mesh.agent.clone()));
    SectorFile::expect_alike(files, "their agents or --tile-size", |content| (agents(content), content.tile_size_m))?;
    let middle = |file: &SectorFile<SectorMeshes>| {
        let [min, max] = file.sector.corners(0.0);
        DVec3::new(min.x.midpoint(max.x), file.content.origin_height_m, min.y.midpoint(max.y))
    };
    let name = format!("{} and the other sectors", files[0].path.display());
    let mut level = Level::joined(name, local_origin(files.iter().map(middle), ORIGIN_REACH_M));
    let add = |file| add_sector(&mut level, file).with_context(|| file.path.display().to_string());
    let sources = files.iter().map(add).collect::<Result<Vec<_>>>()?;

    let join_agent = |(index, agent): (usize, Agent)| {
        let lattice = Lattice::new(agent.radius_m, files[0].content.tile_size_m).aligned_to_world(level.origin);
        Joiner { level: &level, sources: &sources, index, agent: &agent, lattice }.join(stages)
    };
    let meshes = agents(&files[0].content).into_iter().enumerate().map(join_agent).collect::<Result<_>>();
    let meshes = meshes.with_context(|| level.name.clone())?;
    Ok((level, meshes))
}

/// Adds the areas, gates, seeds and placed links that the level lacks so far.
fn add_sector<'a>(level: &mut Level, file: &'a SectorFile<SectorMeshes>) -> Result<Source<'a>> {
    let content = &file.content;
    let areas = content.areas.iter().map(|area| add_area(&mut level.areas, area)).collect::<Result<_>>()?;
    let gates = content.gates.iter().map(|gate| add_gate(&mut level.gates, gate)).collect::<Result<_>>()?;
    let source = Source { file, areas, gates };

    for (name, point) in &content.seeds {
        let position = level.to_local(*point);
        if !level.seeds.iter().any(|known| known.position.abs_diff_eq(position, SAME_POINT_M)) {
            level.seeds.push(Seed { name: name.clone(), position });
        }
    }
    for &StoredPlacedLink { ref name, id, ends, is_one_way, ref agents, label } in &content.placed_links {
        let ends = ends.map(|end| level.to_local(end));
        let is_same = |known: &PlacedLink| {
            known.id == id && (0..2).all(|end| known.ends[end].abs_diff_eq(ends[end], SAME_POINT_M))
        };
        if !level.links.iter().any(is_same) {
            let label = source.relabel(label);
            level.links.push(PlacedLink { name: name.clone(), id, ends, is_one_way, agents: agents.clone(), label });
        }
    }
    Ok(source)
}

/// A cost that some node states holds for its area in every sector.
fn add_area(areas: &mut Vec<Area>, area: &Area) -> Result<u16> {
    let Some(index) = areas.iter().position(|known| known.name.to_lowercase() == area.name.to_lowercase()) else {
        areas.push(area.clone());
        ensure!(areas.len() <= MAX_AREAS, "there are more than {MAX_AREAS} areas; give ground of one kind one name");
        return Ok(areas.len() as u16 - 1);
    };
    let known = &mut areas[index];
    if area.costed_by.is_some() && known.costed_by.is_none() {
        *known = area.clone();
    }
    ensure!(
        known.cost == area.cost || (known.costed_by.is_some() && area.costed_by.is_none()),
        "area `{}` costs {} here, and {} in another sector; change one, or give all sectors --cost",
        area.name,
        area.cost,
        known.cost
    );
    Ok(index as u16)
}

fn add_gate(gates: &mut Vec<Gate>, gate: &Gate) -> Result<u16> {
    // Sectors come in order, so a gate that two of them share was added lately.
    let index = gates.iter().rposition(|known| known.id == gate.id).unwrap_or_else(|| {
        gates.push(gate.clone());
        gates.len() - 1
    });
    ensure!(index < MAX_GATES, "there are more than {MAX_GATES} gates; check --gates");
    Ok(index as u16)
}

/// Joins one agent's meshes.
struct Joiner<'a> {
    level: &'a Level,
    sources: &'a [Source<'a>],
    /// The agent's, in each sector's meshes.
    index: usize,
    agent: &'a Agent,
    lattice: Lattice,
}

impl Joiner<'_> {
    fn join(&self, stages: &Stages) -> Result<AgentMesh> {
        let &Self { level, agent, lattice, .. } = self;
        let surface = self.ground(stages)?;
        ensure!(!surface.faces.is_empty(), "{agent} fits nowhere; check --scale, --radius and --height");
        let layout = stages.run("polygons", || Layout::new(surface, lattice, agent));
        let mut warnings = Vec::new();
        let links = stages.run("links", || self.links(&layout, &mut warnings))?;
        stages.run("seeds", || AgentMesh::new(agent, layout, links, warnings).keep_reached(level))
    }

    /// A block on a border is in two files or more, each baked from the same triangles. The first one's is taken.
    fn ground(&self, stages: &Stages) -> Result<Surface<Spot>> {
        let &Self { level, agent, lattice, .. } = self;
        let mut tiles: BTreeMap<[i32; 2], Blocks> = BTreeMap::new();
        for source in self.sources {
            for (place, bytes) in &source.file.content.meshes[self.index].blocks {
                let block = IVec2::from(*place) - lattice.first_block(level.origin);
                let tile = block.div_euclid(IVec2::splat(lattice.blocks_per_tile));
                tiles.entry(tile.into()).or_default().entry(block.into()).or_insert((source, bytes));
            }
        }
        let tiles = Vec::from_iter(tiles);
        let surfaces = stages.each("tiles", tiles.len(), |number| {
            let blocks =
                tiles[number].1.iter().map(|(&place, &(source, bytes))| self.block(place.into(), source, bytes));
            // The sectors have filled the notches.
            Ok(join_blocks(blocks.collect::<Result<_>>()?, lattice, agent, OUTLINE_UNITS))
        })?;
        let places = tiles.iter().map(|&(place, _)| IVec2::from(place));
        Ok(stages.run("seams", || join_tiles(places.zip(surfaces), lattice, agent)))
    }

    fn block(&self, place: IVec2, source: &Source, bytes: &[u8]) -> Result<Surface<Label>> {
        let path = source.file.path.display();
        let max_blocks = bakehouse_nav_query::format::MAX_COORDINATE / UNITS_PER_BLOCK - self.lattice.blocks_per_tile;
        ensure!(place.abs().max_element() < max_blocks, "{path} lies too far from the others for {}", self.agent);
        let mut surface = tiles::decode(bytes).with_context(|| format!("{path} is damaged; bake it again"))?;
        let rise_m = (source.file.content.origin_height_m - self.level.origin.y) as f32;
        for vertex in &mut surface.vertices {
            vertex.point += place * UNITS_PER_BLOCK;
            vertex.height += rise_m;
        }
        Ok(surface.relabel(|_, label| source.relabel(label)))
    }

    fn links(&self, layout: &Layout, warnings: &mut Vec<String>) -> Result<Vec<Link>> {
        let mesh = Part { agent: self.agent, layout, links: &[] }.open(self.level)?;
        let mut links = place_links(self.level, self.agent, &mesh, warnings);
        for source in self.sources {
            for &(kind, ends, label) in &source.file.content.meshes[self.index].links {
                if let [Some(from), Some(to)] = ends.map(|end| mesh.link_end(end, self.lattice.cell_m())) {
                    let id = bakehouse_nav_query::Link::GENERATED;
                    links.push(Link { kind, id, ends: [from, to], label: source.relabel(label) });
                }
            }
        }
        Ok(links)
    }
}
