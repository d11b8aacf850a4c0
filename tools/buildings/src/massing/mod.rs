//! Each building as a whole: its style, its floors, its height, and what its sides look at.

mod floors;
mod overpasses;
mod passage;
mod sides;
mod stacking;

use anyhow::Result;
use bakehouse_city::Problem;
use bakehouse_city::plane::{self, Shape, ShapeIndex};
use bakehouse_command::Stages;
use glam::DVec2;

pub use self::floors::{Floors, Row};
pub use self::passage::Passage;
pub use self::sides::{PROBE_M, Side, probes};
use crate::facade;
use crate::kit::{Exposure, Floor, Module, Role, RoofForm, Style};
use crate::lots::{Edits, Lot, Lots, OwnModel};
use crate::site::Site;

/// A front whose ground varies by more has its door at the top, so that no window is buried.
const MAX_LEVEL_RISE_M: f64 = 0.2;

pub struct Building<'a> {
    pub lot: Lot,
    pub style: &'a Style,
    pub back: &'a Style,
    /// Replaces all of it.
    pub model: Option<&'a OwnModel>,
    pub roof: RoofForm,
    pub is_shop: bool,
    pub sides: Vec<Side>,
    pub floors: Floors<'a>,
    /// The number of a side, and how far along it, from 0 to 1.
    pub door: Option<(usize, f64)>,
    pub passage: Option<Passage>,
    /// Of its lowest floor, in the world.
    pub base_m: f64,
    /// The footprints of the volumes that stand on it, and of those that it stands on.
    pub above: Vec<Shape>,
    pub below: Vec<Shape>,
    pub problems: Vec<Problem>,
}

impl<'a> Building<'a> {
    /// At height zero, without a door.
    fn new(site: &Site<'a>, lot: Lot, is_built: &impl Fn(DVec2) -> bool) -> Self {
        let zoning = site.zoning(lot.centre());
        let styles = &site.catalogue.styles;
        let random = |purpose| site.random(&lot.id, purpose);
        let describe =
            |&style: &usize| (styles[style].name(), styles[style].traits.weight.max(f64::MIN_POSITIVE.sqrt()));
        let style =
            &styles[lot.choices.style.or(random("style").choose(&zoning.styles, describe).copied()).unwrap_or(0)];
        let back = random("back").choose(&style.traits.backs, |name| (name.as_str(), 1.0));
        let back = lot.choices.back.or(back.and_then(|name| site.catalogue.find_style(name).ok()));
        let roofs = &style.traits.roofs;
        let roof = lot.choices.roof.or(roofs.get(random("roof").index(roofs.len().max(1))).copied());

        Self {
            style,
            back: back.map_or(style, |back| &styles[back]),
            model: None,
            roof: roof.unwrap_or(RoofForm::Flat),
            is_shop: lot.choices.shop.unwrap_or_else(|| lot.garden.is_none() && random("shop").chance(zoning.shops)),
            sides: sides::of(site, &lot, is_built),
            floors: Floors::of(site, &lot, style),
            door: None,
            passage: None,
            base_m: 0.0,
            above: Vec::new(),
            below: Vec::new(),
            problems: Vec::new(),
            lot,
        }
    }

    pub fn top_m(&self) -> f64 {
        self.base_m + self.height_m()
    }

    /// From its base to its eaves.
    pub fn height_m(&self) -> f64 {
        self.model.map_or(self.floors.height_m(), |model| f64::from(model.prefab.bounds().size().y))
    }

    pub fn problem(&self, message: &str) -> Problem {
        let source = self.lot.edit.as_ref().map_or(String::new(), |source| format!("{source}: "));
        Problem::new(&self.lot.id, self.lot.centre(), format!("{source}{message}"))
    }

    fn flag(&mut self, message: &str) {
        self.problems.push(self.problem(message));
    }

    /// A wall of its style, which gives the material that the others should match.
    pub fn main_wall(&self, site: &Site, style: &'a Style) -> &'a Module {
        let all = style.walls(Floor::Upper, Exposure::Front);
        // A material that comes with no window would make a house without any.
        let has_windows =
            |wall: &Module| all.iter().any(|it| it.has_opening && it.swatch.material == wall.swatch.material);
        let walls = facade::preferring(all.clone(), has_windows);
        site.random(&self.lot.id, "material")
            .choose(walls, |wall| (&wall.name, wall.weight))
            .expect("a style has a wall")
    }

    /// The places for its door, from the best: fronts before backs, high ground before low, and long walls before short.
    fn door_sites(&self, site: &Site) -> Vec<(usize, f64)> {
        let open = self.sides.iter().enumerate().filter(|(_, side)| side.exposure.is_some() && !side.is_open);
        let rank = |(number, side): (usize, &Side)| {
            let heights_m =
                [0.0, 0.25, 0.5, 0.75, 1.0].map(|share| (site.ground_m(side.ends[0].lerp(side.ends[1], share)), share));
            let (high_m, high_share) =
                heights_m.into_iter().fold(heights_m[0], |best, it| if it.0 > best.0 { it } else { best });
            let is_level = heights_m.iter().all(|(height_m, _)| high_m - height_m <= MAX_LEVEL_RISE_M);
            let share = if is_level { site.random(&self.lot.id, "door").between(0.0, 1.0) } else { high_share };
            let step = (high_m / MAX_LEVEL_RISE_M).round() as i64;
            (
                (
                    side.exposure != Some(Exposure::Front),
                    side.street_m as i64 / 2,
                    -step,
                    -(side.length_m() * 10.0) as i64,
                ),
                number,
                share,
            )
        };
        let mut ranked: Vec<_> = open.map(rank).collect();
        ranked.sort_by_key(|&(rank, ..)| rank);
        ranked.into_iter().map(|(_, number, share)| (number, share)).collect()
    }

    /// Finds its door, and puts its ground floor level with the ground there.
    fn stand(&mut self, site: &Site, is_built: &impl Fn(DVec2) -> bool) {
        // A neighbour may hide a part of a side.
        let elsewhere = |(side, share)| [share, 0.0, 1.0, 0.5, 0.25, 0.75].map(|share| (side, share));
        for (side, share) in self.door_sites(site).into_iter().flat_map(elsewhere) {
            self.door = Some((side, share));
            let course =
                facade::course(site, self, side, &self.floors.rows[0], &|side| self.sides[side].exposure.is_some());
            let door = course.bays.iter().find(|bay| bay.module.role == Role::Door);
            if let Some(door) = door.filter(|door| self.sides[side].has_doorstep(site, door.middle_m(), is_built)) {
                let doorway = self.sides[side].doorway(door.middle_m());
                self.base_m = bakehouse_city::rounded(site.ground_range_m([doorway])[1]);
                return;
            }
        }
        self.door = None;
        self.base_m = bakehouse_city::rounded(site.ground_range_m([site.front_of(&self.lot.shape)])[1]);
    }
}

pub fn all<'a>(
    site: &Site<'a>,
    lots: &Lots,
    edits: &'a Edits,
    stages: &Stages,
) -> Result<(Vec<Building<'a>>, Vec<Problem>)> {
    let footprints = ShapeIndex::new(lots.list.iter().map(Lot::shapes));
    let mut buildings = stages.each("massing", lots.list.len(), |number| {
        let lot = &lots.list[number];
        let is_built = |place| !lot.is_raised() && footprints.at(place).any(|other| !lots.list[other].is_raised());
        let mut building = Building::new(site, lot.clone(), &is_built);
        building.model = lot.choices.model.map(|model| &edits.models[model]);
        if lot.choices.shop == Some(true) && building.style.with_role(Role::Shop).next().is_none() {
            building.flag(&format!("style `{}` has no module for a shop", building.style.name()));
        }
        if building.model.is_some() {
            let front = site.front_of(&lot.shape);
            building.base_m = bakehouse_city::rounded(site.ground_m(front[0].midpoint(front[1])));
        } else if !lot.is_raised() && !passage::open(site, &mut building, &is_built) {
            building.stand(site, &is_built);
        }
        Ok(building)
    })?;
    let mut problems = Vec::new();
    stages.run("massing", || {
        stacking::stack(site, &mut buildings, &footprints);
        let overpasses = overpasses::span(site, &lots.alleys, &buildings, &footprints, &mut problems);
        buildings.extend(overpasses);
    });
    Ok((buildings, problems))
}

/// The area that two lots have in common.
fn overlap_m2(a: &Lot, b: &Lot) -> f64 {
    plane::area(&plane::intersection(a.shapes(), b.shapes()))
}
