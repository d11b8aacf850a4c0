//! Looks out from every edge of the mesh for somewhere to drop or jump to, or to climb up from.

use bakehouse_nav_query::format::LinkEnd;
use bakehouse_nav_query::{Filter, NavMesh, Outcome, Request, Scratch};
use foldhash::{HashMap, HashMapExt};
use glam::{IVec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{Link, position_of};
use crate::agent::Agent;
use crate::body::Body;
use crate::label::Label;
use crate::layout::Layout;
use crate::level::{Level, LinkKind};
use crate::surface::NO_FACE;

/// Along an edge, a start is tried every so many radii, so that no landing that is wide enough to stand on is missed.
const START_STRIDE_RADII: f32 = 1.0;
/// Outward from a start, the ground is tried at this interval.
const LANDING_STRIDE_RADII: f32 = 0.25;
/// A drop lands no farther out than this, of which two are the margins above and below,
const MAX_DROP_RADII: f32 = 3.0;
/// and this share of its fall, for a wall that leans, but no more than the agent's height.
const MAX_RUN_PER_FALL: f32 = 0.6;
/// A jump rises by this share of its length, as one that takes off at 45° does.
const JUMP_RISE_SHARE: f32 = 0.25;
const ARC_PARTS: usize = 8;
/// A link is needless if the walk is shorter than this many times its length,
const MIN_DETOUR_FACTOR: f64 = 3.0;
/// and this many of the agent's heights.
const MIN_DETOUR_HEIGHTS: f64 = 1.0;
/// A walk that needs a larger search is a long one.
const DETOUR_NODES: usize = 512;
/// A step of just the agent's limit is taken.
const SAME_LENGTH_M: f32 = 1e-3;

/// Those between islands are enough to tell what is joined, and are much quicker to find.
#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Wanted {
    All,
    BetweenIslands,
}

struct Generator<'a> {
    level: &'a Level,
    agent: &'a Agent,
    layout: &'a Layout,
    mesh: &'a NavMesh,
    body: Body<'a>,
    /// If only the links between islands are wanted: the island of each zone.
    islands: Option<Vec<u32>>,
}

/// A point of the outline, on the ground itself, and the level direction away from the mesh.
#[derive(Clone, Copy)]
struct Start {
    position: Vec3,
    outward: Vec3,
}

/// `mesh` is the layout with no links. Those of one kind between two zones are no nearer than `spacing_m`.
pub fn generate_links(
    level: &Level,
    agent: &Agent,
    layout: &Layout,
    mesh: &NavMesh,
    spacing_m: f32,
    wanted: Wanted,
) -> Vec<Link> {
    let islands = (wanted == Wanted::BetweenIslands).then(|| layout.island_of_zone());
    let generator = Generator { level, agent, layout, mesh, body: Body::new(level, agent, layout.lattice), islands };
    let edges = generator.outline();
    let find = |scratch: &mut Scratch, &edge: &[Vec3; 2]| {
        let links = generator.starts(edge, spacing_m).flat_map(|start| generator.links_from(start));
        links.filter(|link| generator.saves_a_detour(link, scratch)).collect::<Vec<_>>()
    };
    let found = edges.par_iter().map_init(|| Scratch::new(mesh, DETOUR_NODES), find).flatten_iter().collect();
    generator.thin(found, spacing_m)
}

impl Generator<'_> {
    /// The longest edges come first, since their links are square to the ledge and win over those of a corner.
    fn outline(&self) -> Vec<[Vec3; 2]> {
        let Layout { surface, lattice, .. } = self.layout;
        let mut edges = Vec::new();
        for (face, across) in surface.faces.iter().zip(surface.neighbours()) {
            let open = face.edges().into_iter().zip(across).filter(|&(_, other)| other == NO_FACE);
            edges.extend(open.map(|(ends, _)| ends.map(|end| surface.position(end, *lattice))));
        }
        edges.sort_by(|[a, b], [c, d]| c.distance_squared(*d).total_cmp(&a.distance_squared(*b)));
        edges
    }

    fn starts(&self, [from, to]: [Vec3; 2], spacing_m: f32) -> impl Iterator<Item = Start> {
        let along = to - from;
        let outward = Vec3::new(along.z, 0.0, -along.x).normalize();
        let count = (along.length() / spacing_m.min(START_STRIDE_RADII * self.agent.radius_m)).ceil();
        (0..count as u32).filter_map(move |index| {
            let point = from + along * ((index as f32 + 0.5) / count);
            let height =
                self.level.ground_under(point, self.agent.climb_m + SAME_LENGTH_M, self.agent.height_m / 2.0)?;
            Some(Start { position: point.with_y(height), outward })
        })
    }

    fn links_from(&self, start: Start) -> Vec<Link> {
        let &Agent { radius_m, height_m, climb_m, drop_m, jump_m, ledge_m, .. } = self.agent;
        let mut links = Vec::new();
        // Most edges are at walls, and cost only this ray.
        if self
            .level
            .cast(start.position + Vec3::Y * (height_m - climb_m).max(climb_m), start.outward, 2.0 * radius_m)
            .is_some()
        {
            return links;
        }
        let Some(origin) = self.end_at(start.position) else { return links };
        let stride_m = LANDING_STRIDE_RADII * radius_m;
        let max_fall_m = drop_m.max(ledge_m).max(climb_m) + SAME_LENGTH_M;
        let max_run_m = |fall_m: f32| MAX_DROP_RADII * radius_m + (MAX_RUN_PER_FALL * fall_m).min(height_m);
        let max_jump_m = if jump_m > 0.0 { jump_m + 2.0 * radius_m + self.layout.lattice.pixel_m() } else { 0.0 };
        let reach_m = max_jump_m.max(max_run_m(max_fall_m));
        let strides =
            (0..).map(|count| 2.0 * radius_m + count as f32 * stride_m).take_while(|&out_m| out_m < reach_m + stride_m);

        let mut last_fall_m = None;
        for out_m in
            strides.map(|out_m| if (out_m - stride_m..out_m).contains(&max_jump_m) { max_jump_m } else { out_m })
        {
            let over = start.position + start.outward * out_m;
            let landing =
                self.level.ground_under(over, climb_m + SAME_LENGTH_M, max_fall_m).map(|height| over.with_y(height));
            let Some((landing, end)) = landing.and_then(|landing| Some((landing, self.end_at(landing)?))) else {
                last_fall_m = None;
                continue;
            };
            let fall_m = start.position.y - landing.y - SAME_LENGTH_M;
            if last_fall_m.replace(fall_m).is_some_and(|last_m: f32| (last_m - fall_m).abs() <= climb_m) {
                continue;
            }
            if fall_m > climb_m && out_m <= max_run_m(fall_m) {
                let clear_of_edge = start.position + start.outward * 2.0 * radius_m;
                let way = [&[start.position][..], &fall(clear_of_edge, landing)].concat();
                let label = |kind| self.label(kind, &way);
                // From farther out there must be a wall to climb, and not a gap.
                let wall = || self.level.cast(landing + Vec3::Y * climb_m, -start.outward, MAX_DROP_RADII * radius_m);
                let can_climb = fall_m <= ledge_m && (out_m <= max_run_m(0.0) || wall().is_some());
                links.extend((fall_m <= drop_m).then(|| self.link(LinkKind::Drop, [origin, end], label)).flatten());
                links.extend(can_climb.then(|| self.link(LinkKind::Climb, [end, origin], label)).flatten());
            } else if out_m <= max_jump_m && fall_m <= drop_m.max(climb_m) {
                links.extend(
                    self.link(LinkKind::Jump, [origin, end], |kind| self.label(kind, &jump(start.position, landing))),
                );
            }
            if fall_m <= climb_m {
                break;
            }
        }
        links
    }

    fn end_at(&self, position: Vec3) -> Option<LinkEnd> {
        self.mesh.link_end(self.level.to_world(position), 2.0 * f64::from(self.layout.lattice.pixel_m()))
    }

    fn link(&self, kind: LinkKind, ends: [LinkEnd; 2], label: impl Fn(LinkKind) -> Option<Label>) -> Option<Link> {
        let [from, to] = ends.map(|end| self.layout.zone_of(end.polygon) as usize);
        if self.islands.as_ref().is_some_and(|islands| islands[from] == islands[to]) {
            return None;
        }
        Some(Link { kind, id: bakehouse_nav_query::Link::GENERATED, ends, label: label(kind)? })
    }

    /// With the gates that the body touches on its way. `None` if it does not get through.
    fn label(&self, kind: LinkKind, way: &[Vec3]) -> Option<Label> {
        self.body.sweep(way)?.into_iter().try_fold(Label::of_area(kind.area()), Label::with_gate).ok()
    }

    /// A walk that needs a gate open does not count, since the gate may be shut.
    fn saves_a_detour(&self, link: &Link, scratch: &mut Scratch) -> bool {
        let [from, to] = link.positions(self.layout.lattice);
        let area_costs = &vec![1.0; self.level.areas.len()];
        let mut closed_gates = vec![true; self.level.gates.len()];
        let labels = link.ends.map(|end| self.layout.zone_labels[self.layout.zone_of(end.polygon) as usize]);
        labels
            .iter()
            .chain([&link.label])
            .flat_map(Label::gates)
            .for_each(|gate| closed_gates[usize::from(gate)] = false);
        let request = Request::new(self.level.to_world(from), self.level.to_world(to));
        let limit_m =
            MIN_DETOUR_FACTOR * f64::from(from.distance(to)) + MIN_DETOUR_HEIGHTS * f64::from(self.agent.height_m);
        let walk = self.mesh.find_path(&request, &Filter { area_costs, closed_gates: &closed_gates }, None, scratch);
        !walk.is_ok_and(|walk| walk.outcome == Outcome::Reached && walk.cost <= limit_m)
    }

    fn thin(&self, mut links: Vec<Link>, spacing_m: f32) -> Vec<Link> {
        let lattice = self.layout.lattice;
        let mut kept: HashMap<_, Vec<[Vec3; 2]>> = HashMap::new();
        links.retain(|link| {
            let ends = link.ends.map(|end| position_of(end, lattice));
            let square = (ends[0].xz() / spacing_m).floor().as_ivec2();
            let zones = link.ends.map(|end| self.layout.zone_of(end.polygon));
            let key = |square: IVec2| (square, zones, link.label);
            let around = (-1..=1).flat_map(|x| (-1..=1).map(move |z| square + IVec2::new(x, z)));
            let is_twin =
                |other: &[Vec3; 2]| (0..2).all(|end| ends[end].distance(other[end]) < spacing_m - SAME_LENGTH_M);
            let is_new = !around.filter_map(|square| kept.get(&key(square))).flatten().any(is_twin);
            if is_new {
                kept.entry(key(square)).or_default().push(ends);
            }
            is_new
        });
        links
    }
}

/// Level at first, as a body that runs off an edge.
fn fall(from: Vec3, to: Vec3) -> [Vec3; ARC_PARTS + 1] {
    std::array::from_fn(|part| {
        let share = part as f32 / ARC_PARTS as f32;
        from + (to - from) * Vec3::new(share, share * share, share)
    })
}

fn jump(from: Vec3, to: Vec3) -> [Vec3; ARC_PARTS + 1] {
    let rise_m = JUMP_RISE_SHARE * (to - from).xz().length();
    std::array::from_fn(|part| {
        let share = part as f32 / ARC_PARTS as f32;
        from + (to - from) * share + Vec3::Y * (4.0 * rise_m * share * (1.0 - share))
    })
}
