//! Eases an agent's limits until two points are joined, and finds where that happens.

use std::cell::RefCell;

use anyhow::Result;
use bakehouse_geometry::Bounds;
use bakehouse_geometry::to_millimetres;
use bakehouse_nav_query::Filter;

use super::route::Router;
use super::{Cause, Cut};
use crate::agent::{Agent, Limit};
use crate::agent_mesh::{AgentMesh, Baker};
use crate::islands::Islands;
use crate::lattice::Lattice;
use crate::layout::Layout;
use crate::links::Wanted;
use crate::write::Part;

/// At first, only what is within this many radii of the smaller of the two islands is baked again.
const WINDOW_RADII: f32 = 50.0;
/// The most that each limit is eased. Beyond, an answer would be of no use.
const MIN_RADIUS_SHARE: f32 = 0.125;
const MIN_HEIGHT_SHARE: f32 = 0.25;
const MAX_CLIMB_HEIGHTS: f32 = 0.75;
const MAX_JUMP_HEIGHTS: f32 = 3.0;
/// A thinner agent is too near the outline's own error to find links.
const MIN_LINKED_RADIUS_SHARE: f32 = 0.5;
/// The slope that is needed is found to these steps.
const STEPS_PER_DEGREE: f32 = 2.0;

/// Bakes part of a level again and again, on one lattice.
struct Trials<'a> {
    baker: Baker<'a>,
    agent: &'a Agent,
    lattice: Lattice,
    window: Option<Bounds>,
    /// A way for any of these joins the two points.
    journeys: Vec<[[f64; 3]; 2]>,
    /// The last ground that was baked, with the limits of walking that it is for. Links do not change it.
    last_ground: RefCell<Option<([f32; 4], Layout)>>,
}

/// The cuts, and whether all of them must be eased.
pub fn find_cuts(
    baker: Baker,
    baked: &AgentMesh,
    router: &mut Router,
    ends: [[f64; 3]; 2],
) -> Result<(Vec<Cut>, bool)> {
    let whole = Trials {
        baker,
        agent: &baked.agent,
        lattice: baked.layout.lattice,
        window: None,
        journeys: vec![ends],
        last_ground: None.into(),
    };
    if let Some(near) = whole.narrowed(baked, router, ends)? {
        let found = near.cuts()?;
        if !found.0.is_empty() {
            return Ok(found);
        }
    }
    whole.cuts()
}

impl Trials<'_> {
    /// The same round the smaller end's island, unless that is the whole level. The other end is replaced by a point on
    /// each island there that is joined to it.
    fn narrowed(&self, baked: &AgentMesh, router: &mut Router, ends: [[f64; 3]; 2]) -> Result<Option<Self>> {
        let level = self.baker.level;
        let surface = &baked.layout.surface;
        let islands = baked.islands();
        let locator = surface.locator(self.lattice);
        let boxes = ends.map(|end| {
            let end = level.to_local(end);
            let faces = locator
                .nearest(end, self.agent.height_m)
                .map_or(&[][..], |(face, _)| &islands.faces[islands.of_face[face] as usize]);
            Bounds::around(
                faces
                    .iter()
                    .flat_map(|&face| surface.positions(&surface.faces[face as usize], self.lattice))
                    .chain([end]),
            )
        });
        let near = usize::from(boxes[1].size().length() < boxes[0].size().length());
        let window = boxes[near].grown(WINDOW_RADII * self.agent.radius_m);
        let all = level.mesh.bounds();
        if [0, 2].iter().all(|&axis| window.min[axis] <= all.min[axis] && window.max[axis] >= all.max[axis]) {
            return Ok(None);
        }

        let part = self.baker.ground(self.agent, self.lattice, Some(window))?.surface;
        let pieces = Islands::of(&part, self.lattice);
        let mut journeys = vec![ends];
        for point in (0..pieces.faces.len()).map(|piece| level.to_world(pieces.inner_point(piece, &part, self.lattice)))
        {
            let [journey, rest] =
                if near == 0 { [[ends[0], point], [point, ends[1]]] } else { [[point, ends[1]], [ends[0], point]] };
            let is_kept = matches!(router.mesh.nearest(point, self.lattice.cell_m(), &Filter::default()), Ok(Some(_)));
            journeys.extend((is_kept && router.leads(rest, &Filter::default())).then_some(journey));
        }
        Ok(Some(Self { window: Some(window), journeys, last_ground: None.into(), ..*self }))
    }

    fn cuts(&self) -> Result<(Vec<Cut>, bool)> {
        let eased = |agent: &Agent, limit: Limit| agent.clone().with(limit, self.easiest(agent, limit));
        let mut cuts = Vec::new();
        for limit in Limit::ALL {
            if self.joins(&eased(self.agent, limit))? {
                cuts.extend(self.bisect(&mut eased(self.agent, limit), limit)?);
            }
        }
        cuts.sort_by(|one, other| self.change(one).total_cmp(&self.change(other)));
        if !cuts.is_empty() {
            return Ok((cuts, false));
        }

        // A walk is the likelier intent, so it is tried first, and links are the first to be done without.
        let [walker, leaper] = [&Limit::ALL[..4], &Limit::ALL[4..]]
            .map(|limits| limits.iter().fold(self.agent.clone(), |agent, &limit| eased(&agent, limit)));
        let both = Limit::ALL[1..4].iter().fold(leaper.clone(), |agent, &limit| eased(&agent, limit));
        let both = both.with(Limit::Radius, MIN_LINKED_RADIUS_SHARE * self.agent.radius_m);
        let mut tried =
            [walker, leaper, both].into_iter().map(|agent| anyhow::Ok(self.joins(&agent)?.then_some(agent)));
        let Some(mut agent) = tried.find_map(Result::transpose).transpose()? else { return Ok((cuts, false)) };
        for limit in Limit::ALL.into_iter().rev() {
            let restored = agent.clone().with(limit, self.agent.limit(limit));
            if restored != agent && restored.check().is_ok() && self.joins(&restored)? {
                agent = restored;
            }
        }
        for limit in Limit::ALL {
            cuts.extend(self.bisect(&mut agent, limit)?);
        }
        Ok((cuts, true))
    }

    /// How large a change a cut needs, as a share of the limit, or of the agent's height where the limit may be zero.
    fn change(&self, cut: &Cut) -> f32 {
        let Cause::Limit { limit, value, needed } = cut.cause else { return 0.0 };
        match limit {
            Limit::Radius | Limit::Height | Limit::Slope => (needed - value).abs() / needed.max(value),
            Limit::Climb => (needed - value) / needed,
            Limit::Drop | Limit::Jump | Limit::Ledge => 1.0 + (needed - value) / self.agent.height_m,
        }
    }

    /// Brings one limit of an agent that gets through as near to the real one as it can go.
    fn bisect(&self, agent: &mut Agent, limit: Limit) -> Result<Option<Cut>> {
        let steps = if limit == Limit::Slope { STEPS_PER_DEGREE } else { self.steps_per_metre() };
        let value = self.agent.limit(limit);
        let mut failing = agent.clone().with(limit, value);
        if *agent == failing {
            return Ok(None);
        }
        loop {
            let [passes, fails] = [&*agent, &failing].map(|agent| agent.limit(limit));
            let middle = (passes.midpoint(fails) * steps).round() / steps;
            if middle <= passes.min(fails) || middle >= passes.max(fails) {
                let cause = Cause::Limit { limit, value, needed: passes };
                return Ok(self.place(agent, &failing)?.map(|at| Cut { cause, at: to_millimetres(at) }));
            }
            let tried = agent.clone().with(limit, middle);
            if self.joins(&tried)? { *agent = tried } else { failing = tried }
        }
    }

    /// Lengths are found to the power of ten that is nearest to a pixel: a centimetre, for a person.
    fn steps_per_metre(&self) -> f32 {
        libm::exp10f(-libm::log10f(self.lattice.pixel_m()).round())
    }

    /// Where the way of one agent leaves what another can reach.
    fn place(&self, passing: &Agent, failing: &Agent) -> Result<Option<[f64; 3]>> {
        let mut open = self.bake(passing)?;
        let mut shut = self.bake(failing)?;
        let routes = self.journeys.iter().filter_map(|&journey| open.route(journey, &Filter::default()));
        let Some(route) = routes.min_by(|one, other| one.length_m().total_cmp(&other.length_m())) else {
            return Ok(None);
        };
        let stride_m = self.lattice.cell_m();
        let steps = open.footsteps(&route, stride_m);
        let reached = steps.iter().take_while(|&&step| {
            let beside = shut.mesh.nearest(step, stride_m, &Filter::default()).ok().flatten();
            beside.is_some_and(|beside| shut.leads([steps[0], beside.position], &Filter::default()))
        });
        Ok(Some(steps[reached.count().saturating_sub(1)]))
    }

    fn joins(&self, agent: &Agent) -> Result<bool> {
        let mut router = self.bake(agent)?;
        Ok(self.journeys.iter().any(|&journey| router.leads(journey, &Filter::default())))
    }

    fn bake(&self, agent: &Agent) -> Result<Router> {
        let baker = Baker { cache: None, ..self.baker };
        let walk = [agent.radius_m, agent.height_m, agent.climb_m, agent.slope_degrees];
        let layout = match self.last_ground.take() {
            Some((last, layout)) if last == walk => layout,
            _ => {
                let mut surface = baker.ground(agent, self.lattice, self.window)?.surface;
                baker.drop_flawed(self.agent, &mut surface, self.lattice);
                Layout::new(surface, self.lattice, agent)
            }
        };
        let links = &baker.links(agent, &layout, Wanted::BetweenIslands, &mut Vec::new())?;
        // A point may lie a climb farther above the mesh, and must not come within reach that way.
        let agent = &agent.clone().with(Limit::Climb, self.agent.climb_m);
        let mesh = Part { agent, layout: &layout, links }.open(baker.level)?;
        self.last_ground.replace(Some((walk, layout)));
        Ok(Router::new(mesh, self.agent))
    }

    fn easiest(&self, agent: &Agent, limit: Limit) -> f32 {
        let Agent { radius_m, height_m, climb_m, .. } = *agent;
        match limit {
            Limit::Radius => MIN_RADIUS_SHARE * radius_m,
            Limit::Height => (MIN_HEIGHT_SHARE * height_m).max(climb_m / MAX_CLIMB_HEIGHTS).min(height_m),
            Limit::Climb => (MAX_CLIMB_HEIGHTS * height_m).max(climb_m),
            Limit::Jump => agent.jump_m + MAX_JUMP_HEIGHTS * self.agent.height_m,
            Limit::Slope | Limit::Drop | Limit::Ledge => limit.range()[1] as f32,
        }
    }
}
