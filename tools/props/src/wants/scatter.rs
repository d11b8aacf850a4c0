//! Props over an area: one at a hashed point of each cell of the world's grid. So an area that grows keeps those it had.

use std::borrow::Cow;
use std::f64::consts::TAU;

use anyhow::Result;
use bakehouse_city::plane::{self, Rect, Shape, ShapeIndex};
use bakehouse_city::{AreaKind, FaceKind, Side};
use glam::{DVec2, I64Vec2};
use rayon::prelude::*;

use super::{Spots, Want, check_count, random_variant};
use crate::legality::{Obstacle, Spot, Support};
use crate::rules::{Rule, Surface};
use crate::site::{Owner, Site};

pub const ATTEMPTS: usize = 40;
/// How far a prop may be from its cell's point.
const RADIUS_M: std::ops::RangeInclusive<f64> = 1.5..=3.0;

struct Patch<'a> {
    owner: Owner<'a>,
    shapes: Cow<'a, [Shape]>,
    support: Support,
}

fn patches<'a>(site: &'a Site<'a>, on: Surface) -> Vec<Patch<'a>> {
    let layout = site.layout;
    let ground = |owner: Owner<'a>, shapes| Patch { owner, shapes, support: Support::Ground(owner.level) };
    let faces = |is_wanted: fn(FaceKind) -> bool| {
        let own = layout.faces.iter().filter(|face| is_wanted(face.kind));
        own.map(|face| ground(Owner::of(layout, face), Cow::from(&face.shapes))).collect()
    };
    let areas = |kind| {
        let own = layout.areas.iter().filter(|area| area.kind == kind);
        own.map(|area| {
            ground(
                Owner { id: &area.id, ..Owner::default() },
                plane::intersection(&area.shapes, &layout.boundary).into(),
            )
        })
        .collect()
    };
    match on {
        Surface::Road => faces(FaceKind::is_paved),
        Surface::Park => areas(AreaKind::Park),
        Surface::Plaza => areas(AreaKind::Plaza),
        Surface::Yard => faces(|kind| kind == FaceKind::Block),
        Surface::Alley => site.alleys.iter().map(|alley| ground(alley.owner, alley.shapes().into())).collect(),
        Surface::Roof => {
            let roof = |(number, building): (usize, &'a crate::site::Building)| Patch {
                owner: Owner { id: &building.record.id, ..Owner::default() },
                shapes: building.shapes().into(),
                support: Support::Roof(number),
            };
            site.buildings.list.iter().enumerate().map(roof).collect()
        }
        _ => faces(|kind| kind == FaceKind::Sidewalk),
    }
}

/// The way that a prop faces where nothing says otherwise: to the road, with the traffic, or square to its roof.
pub fn usual_facing(site: &Site, rule: &Rule, id: &str, at: DVec2, support: Support) -> DVec2 {
    let across = |edges: &mut dyn Iterator<Item = [DVec2; 2]>| {
        edges.min_by(|&a, &b| plane::distance_to(a, at).total_cmp(&plane::distance_to(b, at))).map(plane::outward)
    };
    let facing = match support {
        Support::Ground(level) if rule.on.is_sidewalk() => Some(site.toward_road(at, level)),
        Support::Ground(level) if rule.on.is_road() => site.faces.find(at, level).and_then(|face| {
            let road = site.layout.road_of(&site.layout.faces[face])?;
            let (station, left_m) = road.line.locate(at);
            let is_forward = !road.profile.is_two_way() || Side::of(left_m) == site.layout.drive_on;
            Some(road.line.tangent(station) * if is_forward { 1.0 } else { -1.0 })
        }),
        Support::Ground(level) if rule.on == Surface::Alley => {
            let point = [at];
            let walls = site.borders.near(&point, *RADIUS_M.end(), |border| border.is_alley && border.level == level);
            across(&mut walls.map(|(_, wall)| [wall.outline[1], wall.outline[0]]))
        }
        Support::Roof(building) => across(&mut plane::shape_edges(site.buildings.list[building].shapes())),
        _ => None,
    };
    facing.unwrap_or_else(|| plane::direction(site.random(id, "facing").between(0.0, TAU)))
}

pub fn spot(
    site: &Site,
    rule: &Rule,
    want: &Want,
    support: Support,
    radius_m: f64,
    attempt: usize,
) -> Result<Spot, Obstacle> {
    /// Successive tries are spread evenly over a disc (Vogel 1979).
    const GOLDEN_ANGLE: f64 = 2.399_963_229_728_653;
    let heading = site.random(&want.id, "tries").between(0.0, TAU) + GOLDEN_ANGLE * attempt as f64;
    let at = (want.at + plane::direction(heading) * radius_m * (attempt as f64 / ATTEMPTS as f64).sqrt())
        .map(bakehouse_city::rounded);
    if let Support::Ground(level) = support
        && rule.on.is_sidewalk()
        && site.faces.kind(at, level) != Some(FaceKind::Sidewalk)
    {
        return Err(Obstacle::Surface);
    }
    Ok(Spot { at, facing: usual_facing(site, rule, &want.id, at, support), support })
}

/// The cells that a shape may touch, row by row, since a slanting sidewalk fills little of its bounds.
fn cells(shape: &Shape, cell_m: f64) -> Vec<I64Vec2> {
    let bounds = Rect::around(shape[0].iter().copied());
    let row = |y: i64| {
        let lerp = |from: DVec2, to, share| from.lerp(to, share);
        let above = plane::clip(&shape[0], |at| at.y - y as f64 * cell_m, lerp);
        let band = Rect::around(plane::clip(&above, |at| (y + 1) as f64 * cell_m - at.y, lerp));
        ((band.min.x / cell_m).floor() as i64..=(band.max.x / cell_m).floor() as i64).map(move |x| I64Vec2::new(x, y))
    };
    ((bounds.min.y / cell_m).floor() as i64..=(bounds.max.y / cell_m).floor() as i64).flat_map(row).collect()
}

fn over<'a>(site: &Site, rule: &Rule, patch: &Patch<'a>, density: f64) -> Vec<Want<'a>> {
    let want = |id: String, at, radius_m| Want {
        variant: random_variant(site, rule, &id),
        id,
        owner: patch.owner,
        at,
        spots: Spots::Around(patch.support, radius_m),
    };
    if let (Support::Roof(_), Some(_)) = (patch.support, &rule.group) {
        let bounds = Rect::of_shapes(&patch.shapes);
        return vec![want(format!("{}/{}", rule.name, patch.owner.id), bounds.centre(), bounds.size().length() / 2.0)];
    }
    // A patch that is counted by itself must have places, however small it is.
    let density = if rule.count.is_some() { density.max(400.0 / plane::area(&patch.shapes).max(1.0)) } else { density };
    let cell_m = (100.0 / density).sqrt();
    let inside = ShapeIndex::new([&patch.shapes[..]]);
    let seed = site.random(&rule.name, "scatter").bits();
    let mut all: Vec<I64Vec2> = patch.shapes.iter().flat_map(|shape| cells(shape, cell_m)).collect();
    all.sort_unstable_by_key(I64Vec2::to_array);
    all.dedup();
    let in_cell = |cell: I64Vec2| {
        let mut random = bakehouse_city::Random::new(seed ^ (cell.x as u64) << 32 ^ u64::from(cell.y as u32), "", "");
        let at = (cell.as_dvec2() + DVec2::new(random.between(0.0, 1.0), random.between(0.0, 1.0))) * cell_m;
        let radius_m = (cell_m / 2.0).clamp(*RADIUS_M.start(), *RADIUS_M.end());
        inside
            .contains(at)
            .then(|| want(format!("{}/{}/{}_{}", rule.name, patch.owner.id, cell.x, cell.y), at, radius_m))
    };
    all.into_iter().filter_map(in_cell).collect()
}

pub fn wants<'a>(site: &'a Site<'a>, rule: &Rule, density: f64) -> Result<Vec<Want<'a>>> {
    let mut patches = patches(site, rule.on);
    patches.retain(|patch| plane::area(&patch.shapes) >= rule.group.as_ref().map_or(0.0, |group| group.area_m2));
    check_count(rule, patches.iter().map(|patch| plane::area(&patch.shapes)).sum::<f64>() * density / 100.0)?;
    let mut wants: Vec<Want> = patches.par_iter().flat_map_iter(|patch| over(site, rule, patch, density)).collect();
    if rule.on == Surface::Yard {
        let others = [&site.footprints, &site.parks, &site.plazas];
        wants.retain(|want| !others.iter().any(|region| region.inside.contains(want.at)));
    }
    if rule.on.is_open_land() {
        // Parks lie over streets and ponds, and may lie over each other.
        wants.retain(|want| {
            site.faces.kind(want.at, 0) == Some(FaceKind::Block) && !site.closed.inside.contains(want.at)
        });
        let mut seen = foldhash::HashSet::default();
        wants.retain(|want| seen.insert(plane::to_grid(want.at)));
    }
    Ok(wants)
}
