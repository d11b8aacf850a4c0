//! Asks a mesh for ways, as a game would.

use bakehouse_nav_query::{Filter, NavMesh, Outcome, Request, Scratch, Waypoint};
use glam::{DVec3, Vec3Swizzles};

use crate::agent::Agent;

/// Enough for the longest ways through a city.
const NODES: usize = 8 * Scratch::DEFAULT_NODES;

pub struct Router {
    pub mesh: NavMesh,
    reach_m: f64,
    /// It is made when it is first needed.
    scratch: Option<Scratch>,
    /// Enough to know whether there is a way.
    least_scratch: Scratch,
}

pub struct Route {
    pub points: Vec<Waypoint>,
}

impl Router {
    /// Points may lie as far from the mesh as they may for this agent, whichever the mesh was baked for.
    pub fn new(mesh: NavMesh, agent: &Agent) -> Self {
        Self { reach_m: agent.height_m.into(), scratch: None, least_scratch: Scratch::new(&mesh, 1), mesh }
    }

    pub fn nearest(&self, position: [f64; 3]) -> Option<[f64; 3]> {
        Some(self.mesh.nearest(position, self.reach_m, &Filter::default()).ok()??.position)
    }

    /// A search starts only if there is a way, so one that runs out of room has found that there is.
    pub fn leads(&mut self, [from, to]: [[f64; 3]; 2], filter: &Filter) -> bool {
        let request = Request { reach_m: self.reach_m, ..Request::new(from, to) };
        let path = self.mesh.find_path(&request, filter, None, &mut self.least_scratch);
        path.is_ok_and(|path| matches!(path.outcome, Outcome::Reached | Outcome::ScratchFull))
    }

    pub fn route(&mut self, [from, to]: [[f64; 3]; 2], filter: &Filter) -> Option<Route> {
        let request = Request { reach_m: self.reach_m, ..Request::new(from, to) };
        let scratch = self.scratch.get_or_insert_with(|| Scratch::new(&self.mesh, NODES));
        let path = self.mesh.find_path(&request, filter, None, scratch).ok()?;
        (path.outcome == Outcome::Reached).then(|| Route { points: path.points.to_vec() })
    }

    /// Points of a route on the ground, no more than a stride apart. A link has only its ends.
    pub fn footsteps(&self, route: &Route, stride_m: f64) -> Vec<[f64; 3]> {
        let mut steps = vec![route.points[0].position];
        for leg in route.points.windows(2) {
            let [from, to] = [leg[0], leg[1]].map(|point| DVec3::from(point.position));
            let count =
                if leg[0].link == Waypoint::NO_LINK { ((to - from).xz().length() / stride_m).ceil() } else { 0.0 };
            for toward in (1..count as u32).map(|step| from.lerp(to, f64::from(step) / count)) {
                let end = self.mesh.ray(from.into(), toward.into(), &Filter::default()).ok().flatten();
                steps.extend(end.filter(|end| !end.is_blocked).map(|end| end.place.position));
            }
            steps.push(to.into());
        }
        steps
    }
}

impl Route {
    pub fn length_m(&self) -> f64 {
        self.points.windows(2).map(|leg| DVec3::from(leg[0].position).distance(leg[1].position.into())).sum()
    }
}
