//! Ways off the mesh and back on: those that a designer placed, and those that the baker finds.

mod generate;

use bakehouse_nav_query::NavMesh;
use bakehouse_nav_query::format::LinkEnd;
use glam::{DVec2, Vec3};

pub use self::generate::{Wanted, generate_links};
use crate::agent::Agent;
use crate::label::Label;
use crate::lattice::Lattice;
use crate::level::{Level, LinkKind};

/// It leads one way.
#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub kind: LinkKind,
    pub id: u64,
    pub ends: [LinkEnd; 2],
    pub label: Label,
}

impl Link {
    pub fn positions(&self, lattice: Lattice) -> [Vec3; 2] {
        self.ends.map(|end| position_of(end, lattice))
    }

    /// The same link, on a mesh that has lost islands but not those of its ends.
    pub fn moved_to(self, mesh: &NavMesh, level: &Level, lattice: Lattice) -> Option<Self> {
        let [from, to] = self.positions(lattice).map(|end| mesh.link_end(level.to_world(end), lattice.cell_m()));
        Some(Self { ends: [from?, to?], ..self })
    }
}

fn position_of(end: LinkEnd, lattice: Lattice) -> Vec3 {
    lattice.to_level(DVec2::from(end.point.map(f64::from)), end.height)
}

/// How far from the mesh a seed or a link's end may be. One that is put against a wall is a radius from it.
pub fn marker_reach_m(agent: &Agent) -> f32 {
    agent.height_m.max(2.0 * agent.radius_m)
}

/// The level's links for one agent. Each that has an end off the mesh is left out, with a warning.
pub fn place_links(level: &Level, agent: &Agent, mesh: &NavMesh, warnings: &mut Vec<String>) -> Vec<Link> {
    let reach_m = marker_reach_m(agent);
    let mut links = Vec::new();
    for placed in level.links.iter().filter(|placed| placed.is_for(&agent.name)) {
        match placed.ends.map(|end| mesh.link_end(level.to_world(end), reach_m.into())) {
            [Some(from), Some(to)] => {
                let link = |ends| Link { kind: LinkKind::Placed, id: placed.id, ends, label: placed.label };
                links.push(link([from, to]));
                links.extend((!placed.is_one_way).then(|| link([to, from])));
            }
            [from, _] => {
                let end = if from.is_none() { "start" } else { "end" };
                warnings.push(format!(
                    "{} is left out for {agent}, who can stand nowhere within {reach_m} m of its {end}",
                    placed.name
                ));
            }
        }
    }
    links
}
