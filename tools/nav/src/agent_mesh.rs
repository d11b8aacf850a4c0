//! The stages of one agent's bake: ground, islands, links and seeds.

use anyhow::{Result, anyhow, bail};
use bakehouse_command::Stages;
use bakehouse_files::TileCache;
use bakehouse_geometry::Bounds;
use glam::{Vec3, Vec3Swizzles};

use crate::agent::Agent;
use crate::block::BlockBaker;
use crate::islands::{Dropped, Flaw, Islands, default_min_island_m2};
use crate::lattice::Lattice;
use crate::layout::Layout;
use crate::level::{Level, Role};
use crate::links::{Link, Wanted, generate_links, marker_reach_m, place_links};
use crate::settings::Settings;
use crate::surface::Surface;
use crate::tiles::{Ground, Spot, bake_ground};
use crate::write::Part;

/// What all agents' bakes share.
#[derive(Clone, Copy)]
pub struct Baker<'a> {
    pub level: &'a Level,
    pub settings: &'a Settings,
    pub cache: Option<&'a TileCache<'a>>,
    pub stages: &'a Stages,
}

pub struct AgentMesh {
    pub agent: Agent,
    pub layout: Layout,
    pub links: Vec<Link>,
    pub cached_tiles: usize,
    pub buried: Dropped,
    pub small: Dropped,
    /// What no seed leads to.
    pub unreached: Dropped,
    pub warnings: Vec<String>,
}

impl AgentMesh {
    pub fn islands(&self) -> Islands {
        Islands::of(&self.layout.surface, self.layout.lattice)
    }

    /// One that has dropped nothing.
    pub fn new(agent: &Agent, layout: Layout, links: Vec<Link>, warnings: Vec<String>) -> Self {
        let none = Dropped::default();
        Self {
            agent: agent.clone(),
            layout,
            links,
            cached_tiles: 0,
            buried: none,
            small: none,
            unreached: none,
            warnings,
        }
    }

    /// What the seeds lead to; all of it, if there are none.
    pub fn keep_reached(mut self, level: &Level) -> Result<Self> {
        if level.seeds.is_empty() {
            return Ok(self);
        }
        let lattice = self.layout.lattice;
        let reach_m = marker_reach_m(&self.agent);
        let locator = self.layout.surface.locator(lattice);
        let mut zones = Vec::new();
        for seed in &level.seeds {
            match locator.nearest(seed.position, reach_m) {
                Some((face, _)) => zones.push(self.layout.zone_of_face[face]),
                None => {
                    self.warnings.push(format!("{} can stand nowhere within {reach_m} m of {}", self.agent, seed.name))
                }
            }
        }
        if let ([], Some(last)) = (&zones[..], self.warnings.last()) {
            bail!("no seed is on the mesh: {last}");
        }
        let is_reached = self.part().reached_from(zones);

        self.links.retain(|link| is_reached[self.layout.zone_of(link.ends[0].polygon) as usize]);
        let Layout { mut surface, zone_of_face, .. } = self.layout;
        let islands = Islands::of(&surface, lattice);
        let is_kept = |face: usize| is_reached[zone_of_face[face] as usize];
        let unreached = islands.total(|island| !is_kept(islands.faces[island][0] as usize));
        surface.retain(is_kept);
        let layout = Layout::new(surface, lattice, &self.agent);
        let opened = Part { agent: &self.agent, layout: &layout, links: &[] }.open(level)?;
        let links = self.links.iter().filter_map(|link| link.moved_to(&opened, level, lattice)).collect();
        Ok(Self { layout, links, unreached, ..self })
    }

    pub fn part(&self) -> Part<'_> {
        Part { agent: &self.agent, layout: &self.layout, links: &self.links }
    }
}

impl Baker<'_> {
    pub fn lattice(&self, agent: &Agent) -> Lattice {
        Lattice::new(agent.radius_m, self.settings.tile_size)
    }

    pub fn bake(&self, agent: &Agent) -> Result<AgentMesh> {
        let lattice = self.lattice(agent);
        let Ground { mut surface, cached_tiles } = self.ground(agent, lattice, None)?;
        if surface.faces.is_empty() {
            return Err(self.fits_nowhere(agent));
        }
        let [buried, small] = self.stages.run("islands", || self.drop_flawed(agent, &mut surface, lattice));
        if surface.faces.is_empty() {
            bail!(
                "all the ground that {agent} fits on is inside solids; if the level is inside out, flip its faces, \
                 or mark where agents are with --seed-point"
            );
        }
        let mesh = AgentMesh { cached_tiles, buried, small, ..self.link(agent, surface, lattice)? };
        self.stages.run("seeds", || mesh.keep_reached(self.level))
    }

    pub fn ground(&self, agent: &Agent, lattice: Lattice, window: Option<Bounds>) -> Result<Ground> {
        bake_ground(&BlockBaker::new(self.level, agent, lattice), window, self.cache, self.stages)
    }

    /// Returns what was buried, and what was too small.
    pub fn drop_flawed(&self, agent: &Agent, surface: &mut Surface<Spot>, lattice: Lattice) -> [Dropped; 2] {
        let islands = Islands::of(surface, lattice);
        let flaws = self.flaws(agent, surface, &islands, lattice);
        surface.retain(|face| flaws[islands.of_face[face] as usize].is_none());
        [Flaw::Buried, Flaw::Small].map(|flaw| islands.total(|island| flaws[island] == Some(flaw)))
    }

    /// An island with a seed or the end of a link on it has no flaw, for the designer knows best.
    pub fn flaws(
        &self,
        agent: &Agent,
        surface: &Surface<Spot>,
        islands: &Islands,
        lattice: Lattice,
    ) -> Vec<Option<Flaw>> {
        let min_m2 = self.settings.smallest_area.unwrap_or_else(|| default_min_island_m2(agent));
        let mut flaws = islands.flaws(surface, lattice, self.level, agent, min_m2);
        let link_ends = self.level.links.iter().filter(|link| link.is_for(&agent.name)).flat_map(|link| link.ends);
        let marks: Vec<Vec3> = self.level.seeds.iter().map(|seed| seed.position).chain(link_ends).collect();
        if !marks.is_empty() {
            let locator = surface.locator(lattice);
            let island = |face: usize| islands.of_face[face] as usize;
            let find = |mark: Vec3| {
                // A mark that is put against a wall may be just inside it, and is still meant for the ground outside.
                let is_meant = |face, nearest: Vec3| {
                    flaws[island(face)] != Some(Flaw::Buried) || (nearest - mark).xz().length() <= lattice.pixel_m()
                };
                locator.nearest_where(mark, marker_reach_m(agent), is_meant)
            };
            for (face, _) in marks.into_iter().filter_map(find).collect::<Vec<_>>() {
                flaws[island(face)] = None;
            }
        }
        flaws
    }

    /// Lays some ground out, and adds the links.
    pub fn link(&self, agent: &Agent, surface: Surface<Spot>, lattice: Lattice) -> Result<AgentMesh> {
        let layout = self.stages.run("polygons", || Layout::new(surface, lattice, agent));
        let mut warnings = Vec::new();
        let links = self.stages.run("links", || self.links(agent, &layout, Wanted::All, &mut warnings))?;
        Ok(AgentMesh::new(agent, layout, links, warnings))
    }

    pub fn links(
        &self,
        agent: &Agent,
        layout: &Layout,
        wanted: Wanted,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Link>> {
        // This also checks every tile as a game will.
        let mesh = Part { agent, layout, links: &[] }.open(self.level)?;
        let mut links = place_links(self.level, agent, &mesh, warnings);
        if agent.takes_generated_links() {
            links.extend(generate_links(self.level, agent, layout, &mesh, self.settings.link_spacing, wanted));
        }
        Ok(links)
    }

    fn fits_nowhere(&self, agent: &Agent) -> anyhow::Error {
        let Level { mesh, .. } = self.level;
        let grounds = || {
            (0..mesh.triangles.len()).filter(|&triangle| matches!(self.level.role(triangle as u32), Role::Ground(_)))
        };
        let faces = |sense: f32| {
            grounds()
                .any(|triangle| f64::from(mesh.area_normal(triangle).normalize_or_zero().y * sense) >= agent.min_up())
        };
        let Agent { radius_m, height_m, slope_degrees, .. } = agent;
        let size = mesh.bounds().size();
        let cause = match [faces(1.0), faces(-1.0)] {
            [true, _] => format!(
                "no ground is {} m wide with {height_m} m of headroom, in a level of {:.3} by {:.3} m; check \
                 --scale, --radius and --height",
                2.0 * radius_m,
                size.x,
                size.z
            ),
            [false, true] => "the level's floors face down; flip its faces".to_owned(),
            [false, false] => format!("no face is within {slope_degrees}° of level; check --up and --slope"),
        };
        anyhow!("{agent} fits nowhere: {cause}")
    }
}
