//! A layout and its buildings, ready for questions about places.

mod barriers;
mod buildings;
mod runs;

use bakehouse_city::plane::{self, BoxIndex, Rect, Shape, ShapeIndex};
use bakehouse_city::{AreaKind, Districts, FaceIndex, Heights, Layout, Random, is_same_name};
use glam::DVec2;

use self::barriers::Barriers;
pub use self::buildings::{Building, Buildings};
pub use self::runs::{Alley, Owner, Run};
use crate::occupancy::Occupancy;
use crate::rules::{Filter, Surface};

/// Areas, with a way to find their edges.
pub struct Region {
    pub inside: ShapeIndex,
    edges: Occupancy<usize>,
}

impl Region {
    fn new<'a>(areas: impl Iterator<Item = &'a [Shape]> + Clone) -> Self {
        let mut edges = Occupancy::default();
        for (number, shapes) in areas.clone().enumerate() {
            plane::shape_edges(shapes).for_each(|edge| edges.add_segment(edge, 0.0, number));
        }
        Self { inside: ShapeIndex::new(areas), edges }
    }

    fn joined(shapes: impl Iterator<Item = Shape>) -> Self {
        Self::new(plane::union(&shapes.collect::<Vec<_>>()).chunks(1))
    }

    /// Whether all of a convex outline is in one of its areas, and so far from that area's edge.
    pub fn holds(&self, outline: &[DVec2], margin_m: f64, is_wanted: impl Fn(usize) -> bool) -> bool {
        let mut holders = self.inside.at(outline[0]).filter(|&area| is_wanted(area));
        holders.any(|area| self.edges.near(outline, margin_m, |&own| own == area).next().is_none())
    }

    /// Whether any of one is in any.
    pub fn touches(&self, outline: &[DVec2]) -> bool {
        self.is_near(outline, 0.0)
    }

    /// The same, within a distance.
    pub fn is_near(&self, outline: &[DVec2], within_m: f64) -> bool {
        self.inside.contains(outline[0]) || self.edges.near(outline, within_m, |_| true).next().is_some()
    }
}

/// A piece of the edge of a walkway.
#[derive(Clone, Copy)]
pub struct Border {
    pub level: i32,
    pub is_alley: bool,
    pub side: usize,
    pub on: Surface,
}

pub struct Site<'a> {
    pub layout: &'a Layout,
    pub buildings: &'a Buildings,
    pub seed: u64,
    pub heights: Heights<'a>,
    pub faces: FaceIndex<'a>,
    pub levels: Vec<i32>,
    pub districts: Districts<'a>,
    pub alleys: Vec<Alley<'a>>,
    pub runs: Vec<Run<'a>>,
    pub borders: Occupancy<Border>,
    pub barriers: Barriers,
    /// By the buildings' numbers.
    pub footprints: Region,
    /// Gardens and water; and the plan's footprints, if no buildings were given.
    pub closed: Region,
    pub parks: Region,
    pub plazas: Region,
    pub in_alleys: ShapeIndex,
    /// Each segment of a curb or an alley's side, with its level.
    curbs: Vec<([DVec2; 2], i32)>,
    near_curbs: BoxIndex,
}

impl<'a> Site<'a> {
    pub fn new(layout: &'a Layout, buildings: &'a Buildings, seed: u64) -> Self {
        let (heights, faces) = rayon::join(|| Heights::new(layout), || FaceIndex::new(&layout.faces));
        let alleys = runs::alleys(layout, buildings);
        let areas = |kind| {
            layout.areas.iter().filter(move |area| area.kind == kind).flat_map(|area| area.shapes.iter().cloned())
        };
        let (barriers, (runs, footprints)) = rayon::join(
            || barriers::all(layout, &faces, buildings),
            || (runs::all(layout, &faces, &alleys), Region::new(buildings.list.iter().map(Building::shapes))),
        );
        let mut borders = Occupancy::default();
        let mut curbs = Vec::new();
        for run in runs.iter().filter(|run| run.on != Surface::Road) {
            let border =
                Border { level: run.owner.level, is_alley: run.on == Surface::Alley, side: run.side, on: run.on };
            run.line.segments().for_each(|segment| borders.add_segment(segment, 0.0, border));
            curbs.extend(
                run.line.segments().filter(|_| run.on == Surface::Curb).map(|segment| (segment, run.owner.level)),
            );
        }
        let gardens = buildings
            .list
            .iter()
            .map(|it| vec![plane::anticlockwise(it.record.garden.iter().map(|place| place.0).collect())]);
        let drawn = areas(AreaKind::Building).filter(|_| buildings.list.is_empty());
        let closed: Vec<Shape> =
            gardens.filter(|garden| garden[0].len() > 2).chain(areas(AreaKind::Water)).chain(drawn).collect();
        Self {
            layout,
            buildings,
            seed,
            heights,
            faces,
            levels: layout.levels(),
            districts: Districts::new(&layout.areas),
            in_alleys: ShapeIndex::new(alleys.iter().map(Alley::shapes).collect::<Vec<_>>().iter().map(Vec::as_slice)),
            alleys,
            runs,
            borders,
            barriers,
            footprints,
            closed: Region::new(closed.chunks(1)),
            parks: Region::joined(areas(AreaKind::Park)),
            plazas: Region::joined(areas(AreaKind::Plaza)),
            near_curbs: BoxIndex::new(curbs.iter().map(|(segment, _)| Rect::around(*segment))),
            curbs,
        }
    }

    pub fn random(&self, id: &str, purpose: &str) -> Random {
        Random::new(self.seed, id, purpose)
    }

    /// The height of the road, or of the sidewalk or block.
    pub fn ground_m(&self, place: DVec2, level: i32) -> f64 {
        match self.faces.kind(place, level) {
            Some(kind) if kind.is_paved() => self.heights.paved(place, level),
            _ => self.heights.raised(place, level),
        }
    }

    /// The direction across the nearest curb, from the sidewalk to the road.
    pub fn toward_road(&self, place: DVec2, level: i32) -> DVec2 {
        /// So that a curb of another level is the nearest only where this level has none.
        const OTHER_LEVEL_M: f64 = 30.0;
        let distance_m = |curb: usize| {
            plane::distance_to(self.curbs[curb].0, place)
                + if self.curbs[curb].1 == level { 0.0 } else { OTHER_LEVEL_M }
        };
        self.near_curbs.nearest(place, distance_m).map_or(DVec2::NEG_Y, |(curb, _)| plane::outward(self.curbs[curb].0))
    }

    /// A street keeps one district from junction to junction, as its ground does.
    pub fn district(&self, owner: &Owner<'a>, place: DVec2) -> Option<&'a str> {
        owner.road.map_or_else(|| self.districts.at(place).map(|area| area.name()), |road| road.district.as_deref())
    }

    pub fn passes(&self, filter: &Filter, owner: &Owner<'a>, place: DVec2) -> bool {
        let is_listed = |names: &[String], own: &str| names.iter().any(|name| is_same_name(name, own));
        let is_on_street = |road: &bakehouse_city::Road| {
            road.streets.iter().map(String::as_str).chain(road.text("name")).any(|own| is_listed(&filter.streets, own))
        };
        (if filter.levels.is_empty() { owner.level >= 0 } else { filter.levels.contains(&owner.level) })
            && (filter.districts.is_empty()
                || self.district(owner, place).is_some_and(|own| is_listed(&filter.districts, own)))
            && (filter.streets.is_empty() || owner.road.is_some_and(is_on_street))
            && (filter.classes.is_empty()
                || owner.road.is_some_and(|road| filter.classes.contains(&road.profile.class)))
    }
}
