//! The fields of `--report`.

use std::collections::BTreeMap;

use bakehouse_geometry::to_millimetres;
use serde::Serialize;

use crate::BakedNav;
use crate::agent::Agent;
use crate::agent_mesh::AgentMesh;
use crate::islands::Dropped;
use crate::level::{Level, LinkKind};
use crate::measure::{Error, measure};

const MAX_LISTED_ISLANDS: usize = 32;

/// The counts are those of all agents together.
#[derive(Serialize)]
pub struct Report<'a> {
    bytes: usize,
    triangles: usize,
    islands: usize,
    areas: Vec<AreaReport<'a>>,
    gates: Vec<GateReport<'a>>,
    agents: Vec<AgentReport<'a>>,
}

#[derive(Serialize)]
struct AreaReport<'a> {
    name: &'a str,
    cost: f32,
}

#[derive(Serialize)]
struct GateReport<'a> {
    id: u64,
    name: &'a str,
}

#[derive(Serialize)]
struct AgentReport<'a> {
    #[serde(flatten)]
    agent: &'a Agent,
    area_m2: f64,
    /// By the name of the area.
    areas_m2: BTreeMap<&'a str, f64>,
    islands: usize,
    largest_islands: Vec<IslandReport>,
    dropped: BTreeMap<&'static str, Dropped>,
    triangles: usize,
    polygons: usize,
    tiles: usize,
    cached_tiles: usize,
    links: BTreeMap<&'static str, usize>,
    /// It takes many rays, so it is measured only if the report is written. A joined mesh has no level to measure by.
    error: Option<Error>,
}

#[derive(Serialize)]
struct IslandReport {
    area_m2: f64,
    /// A point on it.
    at: [f64; 3],
}

impl<'a> Report<'a> {
    pub fn new(BakedNav { bytes, level, meshes, wanted }: &'a BakedNav) -> Self {
        let agents: Vec<AgentReport> = meshes.iter().map(|mesh| AgentReport::new(level, mesh, wanted.report)).collect();
        Self {
            bytes: bytes.len(),
            triangles: agents.iter().map(|agent| agent.triangles).sum(),
            islands: agents.iter().map(|agent| agent.islands).sum(),
            areas: level.areas.iter().map(|area| AreaReport { name: &area.name, cost: area.cost }).collect(),
            gates: level.gates.iter().map(|gate| GateReport { id: gate.id, name: &gate.name }).collect(),
            agents,
        }
    }
}

impl<'a> AgentReport<'a> {
    fn new(level: &'a Level, mesh: &'a AgentMesh, is_written: bool) -> Self {
        let lattice = mesh.layout.lattice;
        let surface = &mesh.layout.surface;
        let mut areas_m2 = BTreeMap::new();
        for face in &surface.faces {
            let name = level.areas[usize::from(face.label.label.area)].name.as_str();
            *areas_m2.entry(name).or_default() += surface.area(face) * lattice.unit_m * lattice.unit_m;
        }
        let islands = mesh.islands();
        let describe = |island: usize| IslandReport {
            area_m2: islands.areas_m2[island],
            at: to_millimetres(level.to_world(islands.inner_point(island, surface, lattice))),
        };
        let count = |kind: LinkKind| mesh.links.iter().filter(|link| link.kind == kind).count();
        Self {
            agent: &mesh.agent,
            area_m2: areas_m2.values().sum(),
            areas_m2,
            islands: islands.faces.len(),
            largest_islands: islands.largest_first().into_iter().take(MAX_LISTED_ISLANDS).map(describe).collect(),
            dropped: [("buried", mesh.buried), ("small", mesh.small), ("unreached", mesh.unreached)].into(),
            triangles: surface.faces.len(),
            polygons: mesh.layout.tiles.iter().map(|tile| tile.polygon_zones.len()).sum(),
            tiles: mesh.layout.tiles.len(),
            cached_tiles: mesh.cached_tiles,
            links: LinkKind::ALL.map(|kind| (kind.name(), count(kind))).into(),
            error: (is_written && !level.mesh.triangles.is_empty()).then(|| measure(level, mesh)),
        }
    }
}
