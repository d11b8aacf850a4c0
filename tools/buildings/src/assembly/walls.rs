//! A building's walls, from below the ground to its cornice.

use std::f64::consts::FRAC_PI_2;

use bakehouse_city::plane;
use glam::DVec2;

use super::{Builder, PARTY_INSET_M};
use crate::facade::{self, Bay, Course, Joint, Palette};
use crate::kit::{Exposure, Floor, Role};
use crate::massing::{PROBE_M, Row, Side, probes};

/// Plain wall stands so far behind a module that does not fill its cell.
pub const BACKING_M: f64 = 0.02;
/// A drawn building's side is blank on a floor where neighbours hide this share of it.
const MIN_HIDDEN_SHARE: f64 = 0.6;
/// A further door needs ground this near to the floor's height.
const MAX_STEP_M: f64 = 0.2;
/// An archway with more of its foot in the ground would leave no headroom.
const MAX_BURIED_M: f64 = 0.45;
/// An archway stays level with the floor where the ground is lower by less.
const MIN_DROP_M: f64 = 0.05;
const MIN_DOOR_SPACING_M: f64 = 16.0;
/// A basement that shows less above the ground is plain wall.
const MIN_BASEMENT_M: f64 = 0.25;
const MAX_BASEMENTS: f64 = 20.0;

pub fn moved_in(ends: [DVec2; 2], distance_m: f64) -> [DVec2; 2] {
    ends.map(|end| end - plane::outward(ends) * distance_m)
}

impl<'a> Builder<'a, '_> {
    /// Which sides have modules between two heights.
    pub(super) fn clad_sides(&self, [low_m, high_m]: [f64; 2]) -> Vec<bool> {
        let building = self.building;
        let is_settled = building.lot.volume.is_none() || low_m <= 0.0 && !building.lot.is_raised();
        let middle_m = building.base_m + low_m.midpoint(high_m);
        let is_hidden = |place| {
            let mut others = self.neighbours.footprints.at(place).map(|other| &self.neighbours.buildings[other]);
            others.any(|other| (!other.lot.is_raised() || other.base_m <= middle_m) && middle_m <= other.top_m())
        };
        let is_clad = |side: &Side| match side.exposure {
            exposure if is_settled => exposure.is_some(),
            _ => {
                let hidden =
                    probes(side.ends).filter(|&at| is_hidden(at + plane::outward(side.ends) * PROBE_M)).count();
                (hidden as f64) < probes(side.ends).count() as f64 * MIN_HIDDEN_SHARE
            }
        };
        building.sides.iter().map(is_clad).collect()
    }

    pub(super) fn party_wall(&mut self, side: &Side, heights_m: [f64; 2]) {
        self.wall(self.masonry, moved_in(side.ends, PARTY_INSET_M), heights_m);
    }

    fn is_level_with(&self, place: DVec2) -> bool {
        (-MAX_STEP_M..=MAX_STEP_M / 4.0).contains(&(self.site.ground_m(place) - self.building.base_m))
    }

    /// Gives a long front more doors, and the back one, where the ground allows.
    fn add_doors(&self, side: &Side, course: &mut Course<'a>, doors: &mut Vec<(Option<Exposure>, DVec2)>) {
        let Some(palette) = &course.palette else { return };
        let count = course.bays.len();
        for bay in course.bays.iter_mut().skip(count / 3) {
            let at = side.at(bay.middle_m());
            let is_served = doors.iter().any(|&(exposure, door)| {
                exposure == side.exposure
                    && (exposure == Some(Exposure::Back) || door.distance(at) < MIN_DOOR_SPACING_M)
            });
            if let Some(door) = palette.door_for(bay).filter(|_| !is_served)
                && self.is_level_with(at)
                && side.has_doorstep(self.site, bay.middle_m(), &|at| self.neighbours.footprints.contains(at))
            {
                bay.module = door;
                doors.push((side.exposure, at));
            }
        }
    }

    pub(super) fn lay_bays(&mut self, side: &Side, bays: &[Bay<'a>], heights_m: [f64; 2]) {
        for bay in bays {
            let ends = [bay.from_m, bay.from_m + bay.width_m].map(|along_m| side.at(along_m));
            self.place(bay.module, ends, side.direction(), heights_m);
            match bay.module.role {
                Role::Door => self.assembly.doors.push(ends),
                Role::Column if !bay.module.fills_cell || bay.module.projection_m > 0.0 => {
                    self.wall(self.masonry, moved_in(ends, BACKING_M), heights_m);
                }
                _ => {}
            }
        }
    }

    fn lay(&mut self, side: &Side, course: &Course<'a>, heights_m: [f64; 2]) {
        let Some(palette) = &course.palette else { return self.wall(self.masonry, side.ends, heights_m) };
        self.lay_bays(side, &course.bays, heights_m);
        let [start, end] = course.joints;
        for (joint, span_m) in [(start, [0.0, start.width_m]), (end, [side.length_m() - end.width_m, side.length_m()])]
        {
            if joint.is_bare() {
                self.wall(palette.main.swatch, span_m.map(|along_m| side.at(along_m)), heights_m);
            }
        }
        if let Joint { module: Some(corner), turn, .. } = end {
            let direction = plane::direction((turn - FRAC_PI_2.copysign(turn)) / 2.0).rotate(side.direction());
            let stretch = DVec2::new(1.0, (heights_m[1] - heights_m[0]) / corner.cell_m.y);
            self.assembly.modules.push((corner, self.transform(side.ends[1], heights_m[0], direction, stretch)));
        }
    }

    fn mouth(&mut self, side: &Side, heights_m: [f64; 2]) {
        // An archway stands on the ground, with plain wall above it if that is lower than the floor.
        let [low_m, high_m] = self.site.ground_range_m([side.ends]).map(|height_m| height_m - self.building.base_m);
        let drop_m = if low_m < -MIN_DROP_M { low_m } else { 0.0 };
        let archway = self.building.archway(self.site).filter(|_| high_m - drop_m <= MAX_BURIED_M);
        match archway.filter(|archway| crate::kit::stretches_to(archway.cell_m.x, side.length_m())) {
            Some(archway) => {
                self.place(archway, side.ends, side.direction(), heights_m.map(|height_m| height_m + drop_m));
                self.wall(self.masonry, side.ends, [heights_m[1] + drop_m, heights_m[1]]);
            }
            None => {
                self.wall(self.masonry, side.ends, [self.building.passage.map_or(0.0, |it| it.ceiling_m), heights_m[1]])
            }
        }
    }

    fn floor_row(&mut self, row: &Row, party_from_m: &mut [Option<f64>]) {
        let building = self.building;
        let heights_m = [row.foot_m, row.foot_m + row.height_m];
        let is_clad = self.clad_sides(heights_m);
        let course = |side| facade::course(self.site, building, side, row, &|side| is_clad[side]);
        let is_mouth = |side: usize| building.sides[side].is_open && row.floor == Floor::Ground;
        let mut courses: Vec<(usize, Course)> = (0..is_clad.len())
            .filter(|&side| is_clad[side] && !is_mouth(side))
            .map(|side| (side, course(side)))
            .collect();
        if row.floor == Floor::Ground {
            let mut doors = Vec::new();
            for (side, course) in courses.iter().map(|(side, course)| (&building.sides[*side], course)) {
                let own = course.bays.iter().filter(|bay| bay.module.role == Role::Door);
                doors.extend(own.map(|bay| (side.exposure, side.at(bay.middle_m()))));
            }
            courses.iter_mut().for_each(|(side, course)| self.add_doors(&building.sides[*side], course, &mut doors));
        }
        courses.iter().for_each(|(side, course)| self.lay(&building.sides[*side], course, heights_m));
        for (number, side) in building.sides.iter().enumerate() {
            if is_mouth(number) {
                self.mouth(side, heights_m);
            }
            // The blank floors of a side are one wall.
            if !is_clad[number] {
                party_from_m[number].get_or_insert(row.foot_m);
            } else if let Some(from_m) = party_from_m[number].take() {
                self.party_wall(side, [from_m, row.foot_m]);
            }
        }
    }

    fn basement(&mut self, number: usize, is_clad: &[bool]) {
        let side = &self.building.sides[number];
        let footing_m = self.footing_m([side.ends]);
        let height_m = self.building.style.height_m(Floor::Basement);
        let shown_m = -footing_m - super::FOOTING_M;
        let count = if height_m > 0.0 && shown_m >= MIN_BASEMENT_M {
            (shown_m / height_m).ceil().min(MAX_BASEMENTS)
        } else {
            0.0
        };
        for storey in 1..=count as usize {
            let row = Row { floor: Floor::Basement, foot_m: -height_m * storey as f64, height_m };
            let course = facade::course(self.site, self.building, number, &row, &|side| is_clad[side]);
            self.lay(side, &course, [row.foot_m, row.foot_m + height_m]);
        }
        let plinth = self
            .building
            .style
            .walls(Floor::Basement, Exposure::Front)
            .first()
            .map_or(self.masonry, |wall| wall.swatch);
        self.wall(plinth, side.ends, [footing_m, -height_m * count]);
    }

    fn band(&mut self, side: &Side, heights_m: [f64; 2]) {
        let row = Row { floor: Floor::Top, foot_m: 0.0, height_m: self.building.style.height_m(Floor::Top) };
        let palette = Palette::new(self.site, self.building, &row, side.exposure.unwrap_or(Exposure::Back));
        let band =
            palette.and_then(|palette| facade::nearest_slice(&palette.main.bands, 1, heights_m[1] - heights_m[0]));
        match band.filter(|band| side.length_m() > 4.0 * (band.depth_m + BACKING_M)) {
            Some(band) => {
                let [from_m, to_m] = [band.depth_m + BACKING_M, side.length_m() - band.depth_m - BACKING_M];
                self.repeat(band, [from_m, to_m].map(|along_m| side.at(along_m)), |_, _| heights_m);
                for span_m in [[0.0, from_m], [to_m, side.length_m()]] {
                    self.wall(band.swatch, span_m.map(|along_m| side.at(along_m)), heights_m);
                }
            }
            None => self.wall(self.masonry, side.ends, heights_m),
        }
    }

    pub(super) fn clad(&mut self) {
        let building = self.building;
        let mut party_from_m = vec![None; building.sides.len()];
        if !building.lot.is_raised() {
            let is_clad = self.clad_sides([0.0; 2]);
            for (number, side) in building.sides.iter().enumerate().filter(|(_, side)| !side.is_open) {
                match is_clad[number] {
                    true => self.basement(number, &is_clad),
                    false => party_from_m[number] = Some(self.footing_m([side.ends])),
                }
            }
        }
        building.floors.rows.iter().for_each(|row| self.floor_row(row, &mut party_from_m));

        let rows_m = building.floors.rows_m();
        let band_m = [rows_m, rows_m + building.floors.band_m];
        for (side, from_m) in building.sides.iter().zip(party_from_m) {
            match from_m {
                Some(from_m) => self.party_wall(side, [from_m, band_m[1]]),
                None if building.floors.band_m > 0.0 => self.band(side, band_m),
                None => {}
            }
        }
    }
}
