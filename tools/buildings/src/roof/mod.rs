//! Flat, pitched and hipped roofs for any footprint.

mod skeleton;

use std::f64::consts::FRAC_PI_2;

use bakehouse_city::plane::{self, Shape};
use glam::{DVec2, DVec3};

use self::skeleton::{Skeleton, skeleton};
use crate::assembly::{Builder, PARTY_INSET_M};
use crate::kit::swatch::Swatch;
use crate::kit::{Role, RoofForm};

/// A roof's surface is so far above the walls, clear of their tops and of trim that laps over them.
const THICKNESS_M: f64 = 0.16;
const PARAPET_THICKNESS_M: f64 = 0.25;
const EAVES_OVERHANG_M: f64 = 0.35;
const GABLE_OVERHANG_M: f64 = 0.12;
/// A wide roof is cut off level at this height.
const MAX_RISE_M: f64 = 5.0;
/// The end of a wing has corners this near to square, in radians.
const MAX_GABLE_SKEW: f64 = 0.5;
/// A chimney stands so far inside a flat roof, and so deep in a sloping one.
const CHIMNEY_INSET_M: f64 = 1.2;
const CHIMNEY_DEPTH_M: f64 = 0.5;

/// A footprint's sides, counted through its rings.
struct Outline<'a> {
    shape: &'a Shape,
    is_party: Vec<bool>,
}

impl Outline<'_> {
    fn moved_in(&self, inward_m: impl Fn(usize) -> f64) -> Shape {
        let mut first = 0;
        let shift = |ring: &plane::Ring| {
            first += ring.len();
            plane::shifted(ring, |side| inward_m(first - ring.len() + side))
        };
        self.shape.iter().map(shift).collect()
    }

    /// Party walls, and then the ends of wings, from the shortest.
    fn gables(&self) -> Vec<bool> {
        let ring = &self.shape[0];
        let turns = plane::turns(ring);
        let lengths_m: Vec<f64> = plane::edges(ring).map(|[a, b]| a.distance(b)).collect();
        let beside = |side: usize| [ring.len() - 1, 1].map(|step| (side + step) % ring.len());
        let mut is_gable = vec![false; self.is_party.len()];
        for side in (0..ring.len()).filter(|&side| self.is_party[side]) {
            let [before, after] = beside(side);
            is_gable[side] = [(before, side), (after, after)]
                .iter()
                .all(|&(other, corner)| self.is_party[other] || turns[corner].abs() > MAX_GABLE_SKEW);
        }
        let mut by_length: Vec<usize> = (0..ring.len()).collect();
        by_length.sort_by(|&a, &b| lengths_m[a].total_cmp(&lengths_m[b]));
        for side in by_length {
            let [before, after] = beside(side);
            let is_square = [side, after].iter().all(|&corner| (turns[corner] - FRAC_PI_2).abs() < MAX_GABLE_SKEW);
            let is_short = lengths_m[side] <= lengths_m[before].max(lengths_m[after]) + 0.01;
            let faces_gable = ring.len() == 4 && is_gable[(side + 2) % 4];
            is_gable[side] |= is_square && (is_short || faces_gable) && !is_gable[before] && !is_gable[after];
        }
        if is_gable.iter().all(|&it| it) { vec![false; is_gable.len()] } else { is_gable }
    }
}

impl Builder<'_, '_> {
    fn roofing(&self, is_pitched: bool) -> Swatch {
        let built_in = &self.site.catalogue.built_in;
        let roofs = || self.building.style.with_role(Role::Roof);
        let has_own = roofs().any(|roof| roof.is_pitched() == is_pitched);
        let suited = roofs().filter(|roof| roof.is_pitched() == is_pitched || is_pitched && !has_own);
        let chosen =
            self.site.random(&self.building.lot.id, "roofing").choose(suited, |roof| (&roof.name, roof.weight));
        chosen.map_or(if is_pitched { built_in.pitched_roof } else { built_in.flat_roof }, |roof| roof.swatch)
    }

    fn flat_roof(&mut self, outline: &Outline) {
        let building = self.building;
        let eaves_m = building.height_m();
        let whole = [outline.moved_in(|side| if outline.is_party[side] { PARTY_INSET_M } else { 0.0 })];
        let outer = if building.above.is_empty() {
            whole.to_vec()
        } else {
            plane::difference(&whole, &plane::offset(&building.above, -PARTY_INSET_M))
        };
        let parapet_m =
            if building.lot.is_raised() && building.below.is_empty() { 0.0 } else { building.style.traits.parapet_m };
        let top_m = eaves_m + parapet_m.max(THICKNESS_M);
        self.walls(self.masonry, &outer, [eaves_m, top_m]);
        if parapet_m <= THICKNESS_M {
            return self.floor(self.roofing(false), &outer, top_m);
        }
        let deck = plane::offset(&outer, -PARAPET_THICKNESS_M);
        let turned = deck.iter().flatten().map(|ring| ring.iter().rev().copied().collect());
        let inner: Vec<Shape> = vec![turned.collect()];
        self.floor(self.masonry, &[outer.concat().into_iter().chain(inner.concat()).collect()], top_m);
        self.walls(self.masonry, &inner, [eaves_m + THICKNESS_M, top_m]);
        self.floor(self.roofing(false), &deck, eaves_m + THICKNESS_M);
        if let Some(ring) = plane::offset(&outer, -CHIMNEY_INSET_M).first().map(|shape| &shape[0]) {
            let corner = self.site.random(&building.lot.id, "chimney").index(ring.len());
            self.magnet(
                "chimney",
                ring[corner],
                eaves_m + THICKNESS_M,
                plane::outward([ring[corner], ring[(corner + 1) % ring.len()]]),
            );
        }
    }

    fn slopes(&mut self, shape: &Shape, is_gable: &[bool], Skeleton { faces, top }: &Skeleton) {
        let eaves_m = self.building.height_m();
        let slope = self.building.style.traits.roof_slope;
        let roofing = self.roofing(true);
        let shapes = std::slice::from_ref(shape);
        let swatch = |builder: &Self, side: usize| if is_gable[side] { builder.masonry } else { roofing };
        let height_m = |point: DVec3| eaves_m + THICKNESS_M + point.z * slope;
        self.ceiling(self.masonry, shapes, eaves_m);
        let sides: Vec<[DVec2; 2]> = plane::shape_edges(shapes).collect();
        for (number, &side) in sides.iter().enumerate() {
            self.wall(swatch(self, number), side, [eaves_m, eaves_m + THICKNESS_M]);
        }
        for &(side, corners) in faces {
            self.shell
                .polygon(&swatch(self, side), &corners.map(|point| self.point(point.truncate(), height_m(point))));
        }
        self.floor(roofing, std::slice::from_ref(top), eaves_m + THICKNESS_M + MAX_RISE_M);

        let size = |corners: &[DVec3; 4]| plane::signed_area(&corners.map(DVec3::truncate)) * corners[2].z;
        if let Some((side, [_, foot, top, other_top])) = faces.iter().max_by(|a, b| size(&a.1).total_cmp(&size(&b.1))) {
            let share = self.site.random(&self.building.lot.id, "chimney").between(0.15, 0.85);
            let point = top.lerp(*other_top, share).lerp(*foot, 0.15);
            self.magnet("chimney", point.truncate(), height_m(point) - CHIMNEY_DEPTH_M, plane::outward(sides[*side]));
        }
    }

    /// Whether one could be made. A footprint that allows no gables gets hips, and one that allows no overhang goes without.
    fn sloping_roof(&mut self, outline: &Outline) -> bool {
        let hips = vec![false; outline.is_party.len()];
        let gables = if self.building.roof == RoofForm::Pitched { outline.gables() } else { hips.clone() };
        for (is_gable, overhang) in [(&gables, 1.0), (&gables, 0.0), (&hips, 1.0), (&hips, 0.0)] {
            let shape = outline.moved_in(|side| match side {
                _ if outline.is_party[side] => PARTY_INSET_M * overhang,
                _ => -overhang * if is_gable[side] { GABLE_OVERHANG_M } else { EAVES_OVERHANG_M },
            });
            let mut pairs = plane::shape_edges(std::slice::from_ref(&shape))
                .zip(plane::shape_edges(std::slice::from_ref(outline.shape)));
            let keeps_its_sides = pairs.all(|([a, b], [c, d])| (b - a).dot(d - c) > 0.0);
            drop(pairs);
            if let Some(found) = keeps_its_sides
                .then(|| skeleton(&shape, is_gable, MAX_RISE_M / self.building.style.traits.roof_slope))
                .flatten()
            {
                self.slopes(&shape, is_gable, &found);
                return true;
            }
        }
        false
    }

    pub fn roof(&mut self) {
        let building = self.building;
        let shape = &building.lot.shape;
        // A passage adds sides, but only after those of the footprint.
        let is_party =
            building.sides[..shape.iter().map(Vec::len).sum()].iter().map(|side| side.exposure.is_none()).collect();
        let outline = Outline { shape, is_party };
        if building.roof != RoofForm::Flat {
            if self.sloping_roof(&outline) {
                return;
            }
            self.flag("its outline is too intricate for a sloping roof, and it has a flat one");
        }
        self.flat_roof(&outline);
    }
}
