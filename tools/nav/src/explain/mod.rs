//! Finds why two points are not joined, by baking again with one thing changed at a time.

mod limits;
mod route;

use anyhow::Result;
use bakehouse_geometry::to_millimetres;
use bakehouse_nav_query::{Filter, NavMesh};
use serde::Serialize;

use self::route::Router;
use crate::agent::{Agent, Limit};
use crate::agent_mesh::{AgentMesh, Baker};
use crate::islands::{Flaw, Islands};

#[derive(Default, Serialize)]
pub struct Explanation {
    pub name: String,
    pub joined: bool,
    /// Of the path, if there is one.
    pub length_m: Option<f64>,
    /// The names of those that every path passes.
    pub gates: Vec<String>,
    /// Those of `from` and `to` that are out of the mesh's reach.
    pub off_mesh: Vec<&'static str>,
    /// The smallest change comes first.
    pub cuts: Vec<Cut>,
    /// Whether it takes a change at every cut, and not at just one.
    pub needs_all_cuts: bool,
}

#[derive(Clone, Copy, Serialize)]
pub struct Cut {
    #[serde(flatten)]
    pub cause: Cause,
    pub at: [f64; 3],
}

#[derive(Clone, Copy, Serialize)]
#[serde(tag = "cause", rename_all = "kebab-case")]
pub enum Cause {
    Limit { limit: Limit, value: f32, needed: f32 },
    SmallIsland { area_m2: f64 },
    Buried,
    Unreached,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Limit { limit, .. } => limit.name(),
            Self::SmallIsland { .. } => "small island",
            Self::Buried => "buried",
            Self::Unreached => "unreached",
        }
    }
}

/// Also returns the mesh as it is baked.
pub fn explain(baker: Baker, agent: &Agent, ends: [[f64; 3]; 2]) -> Result<(AgentMesh, Explanation)> {
    let baked = baker.bake(agent)?;
    let mut router = Router::new(baked.part().open(baker.level)?, agent);
    let mut explanation = Explanation { name: agent.name.clone(), ..Explanation::default() };
    if let Some(route) = router.route(ends, &Filter::default()) {
        explanation.joined = true;
        explanation.length_m = Some(route.length_m());
        explanation.gates = needed_gates(&mut router, ends);
        return Ok((baked, explanation));
    }
    let off_mesh = ["from", "to"].into_iter().zip(ends).filter(|&(_, end)| router.nearest(end).is_none());
    explanation.off_mesh = off_mesh.map(|(name, _)| name).collect();
    (explanation.cuts, explanation.needs_all_cuts) = match dropped_islands(baker, agent, &router.mesh, ends)? {
        Some(cuts) => (cuts, true),
        None => limits::find_cuts(baker, &baked, &mut router, ends)?,
    };
    Ok((baked, explanation))
}

fn needed_gates(router: &mut Router, ends: [[f64; 3]; 2]) -> Vec<String> {
    let gates = router.mesh.gates().to_vec();
    let mut is_needed = |gate: usize| {
        let closed_gates: Vec<bool> = (0..=gate).map(|other| other == gate).collect();
        !router.leads(ends, &Filter { closed_gates: &closed_gates, ..Filter::default() })
    };
    gates.into_iter().enumerate().filter(|&(index, _)| is_needed(index)).map(|(_, gate)| gate.name).collect()
}

/// If the points are joined before any island is dropped: those on the way that were.
fn dropped_islands(baker: Baker, agent: &Agent, baked: &NavMesh, ends: [[f64; 3]; 2]) -> Result<Option<Vec<Cut>>> {
    let lattice = baker.lattice(agent);
    let whole = baker.link(agent, baker.ground(agent, lattice, None)?.surface, lattice)?;
    let Some(route) = Router::new(whole.part().open(baker.level)?, agent).route(ends, &Filter::default()) else {
        return Ok(None);
    };
    let surface = &whole.layout.surface;
    let islands = Islands::of(surface, lattice);
    let flaws = baker.flaws(agent, surface, &islands, lattice);
    let locator = surface.locator(lattice);
    let is_lost =
        |position: &[f64; 3]| matches!(baked.nearest(*position, lattice.cell_m(), &Filter::default()), Ok(None));
    let locate = |position: [f64; 3]| {
        Some((islands.of_face[locator.nearest(baker.level.to_local(position), agent.height_m)?.0] as usize, position))
    };
    let mut lost: Vec<_> = route.points.iter().map(|point| point.position).filter(is_lost).filter_map(locate).collect();
    lost.dedup_by_key(|&mut (island, _)| island);
    let cut = |(island, position): (usize, [f64; 3])| {
        let cause = match flaws[island] {
            Some(Flaw::Buried) => Cause::Buried,
            Some(Flaw::Small) => Cause::SmallIsland { area_m2: islands.areas_m2[island] },
            None => Cause::Unreached,
        };
        Cut { cause, at: to_millimetres(position) }
    };
    Ok((!lost.is_empty()).then(|| lost.into_iter().map(cut).collect()))
}
