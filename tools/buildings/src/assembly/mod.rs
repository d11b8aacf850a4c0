//! A building as placed modules, and the surfaces that are generated to close it.

mod cornice;
mod garden;
mod lining;
mod own_model;
mod walls;

use bakehouse_city::plane::{self, Ring, Shape, ShapeIndex};
use bakehouse_city::records::Magnet;
use bakehouse_city::{Problem, in_world, models, rounded};
use bakehouse_model::Part;
use bakehouse_model::writer::Transform;
use glam::{DVec2, DVec3, Vec3};

use crate::kit::Module;
use crate::kit::swatch::Swatch;
use crate::massing::Building;
use crate::shell::Shell;
use crate::site::Site;

/// A party wall stands so far inside its lot, so that it shares no plane with its neighbour's or with a module's end.
pub const PARTY_INSET_M: f64 = 0.01;
/// Walls go so far below the ground, which is meshed only to a tolerance.
const FOOTING_M: f64 = 0.4;

/// All is measured from the building's origin.
#[derive(Default)]
pub struct Assembly<'a> {
    /// In the world.
    pub origin: DVec3,
    pub modules: Vec<(&'a Module, Transform)>,
    /// Where the artist's own model stands, and its outline.
    pub own_model: Option<(Transform, Ring)>,
    pub shell: Part,
    pub magnets: Vec<Magnet>,
    pub doors: Vec<[DVec2; 2]>,
    pub problems: Vec<Problem>,
}

/// Every building, to be found by place.
pub struct Neighbours<'a, 'b> {
    pub buildings: &'b [Building<'a>],
    pub footprints: ShapeIndex,
}

/// Heights are above the building's base.
pub struct Builder<'a, 'b> {
    pub site: &'b Site<'a>,
    pub building: &'b Building<'a>,
    neighbours: &'b Neighbours<'a, 'b>,
    centre: DVec2,
    /// For generated walls.
    pub masonry: Swatch,
    pub shell: Shell,
    pub assembly: Assembly<'a>,
}

impl<'a> Builder<'a, '_> {
    pub fn point(&self, place: DVec2, height_m: f64) -> Vec3 {
        in_world(place - self.centre, height_m).as_vec3()
    }

    /// A generated wall, from left to right as seen from its front.
    pub fn wall(&mut self, swatch: Swatch, [from, to]: [DVec2; 2], [low_m, high_m]: [f64; 2]) {
        if high_m > low_m {
            let corners = [(from, low_m), (to, low_m), (to, high_m), (from, high_m)]
                .map(|(at, height_m)| self.point(at, height_m));
            self.shell.polygon(&swatch, &corners);
        }
    }

    /// One round every ring.
    pub fn walls(&mut self, swatch: Swatch, shapes: &[Shape], heights_m: [f64; 2]) {
        plane::shape_edges(shapes).for_each(|side| self.wall(swatch, side, heights_m));
    }

    /// A level surface that faces up.
    pub fn floor(&mut self, swatch: Swatch, shapes: &[Shape], height_m: f64) {
        for corners in plane::triangles(shapes) {
            self.shell.polygon(&swatch, &corners.map(|at| self.point(at, height_m)));
        }
    }

    /// One that faces down.
    pub fn ceiling(&mut self, swatch: Swatch, shapes: &[Shape], height_m: f64) {
        for [a, b, c] in plane::triangles(shapes) {
            self.shell.polygon(&swatch, &[a, c, b].map(|at| self.point(at, height_m)));
        }
    }

    fn transform(&self, place: DVec2, foot_m: f64, direction: DVec2, stretch: DVec2) -> Transform {
        let rotation = models::turned_to(-direction.perp()).as_quat();
        Transform::from_f32(self.point(place, foot_m), rotation, stretch.extend(1.0).as_vec3())
    }

    /// Stretches a module over a piece of wall.
    fn place(&mut self, module: &'a Module, [from, to]: [DVec2; 2], direction: DVec2, [low_m, high_m]: [f64; 2]) {
        let stretch = DVec2::new(from.distance(to), high_m - low_m) / module.cell_m;
        self.assembly.modules.push((module, self.transform(from.midpoint(to), low_m, direction, stretch)));
    }

    /// Repeats one along a piece of wall, as often as stretches it least.
    fn repeat(&mut self, module: &'a Module, ends: [DVec2; 2], heights_m: impl Fn(&Self, [DVec2; 2]) -> [f64; 2]) {
        let Some(direction) = (ends[1] - ends[0]).try_normalize() else { return };
        let count = (ends[0].distance(ends[1]) / module.cell_m.x).round().max(1.0);
        for number in 0..count as usize {
            let piece = [number, number + 1].map(|number| ends[0].lerp(ends[1], number as f64 / count));
            self.place(module, piece, direction, heights_m(self, piece));
        }
    }

    /// The height to which a wall along some edges must reach down.
    fn footing_m(&self, edges: impl IntoIterator<Item = [DVec2; 2]>) -> f64 {
        (self.site.ground_range_m(edges)[0] - self.building.base_m).min(0.0) - FOOTING_M
    }

    pub fn magnet(&mut self, tag: &str, place: DVec2, height_m: f64, facing: DVec2) {
        self.assembly.magnets.push(Magnet::new(tag, self.point(place, height_m).as_dvec3(), in_world(facing, 0.0)));
    }

    pub fn flag(&mut self, message: &str) {
        self.assembly.problems.push(self.building.problem(message));
    }
}

pub fn assemble<'a>(site: &Site<'a>, building: &Building<'a>, neighbours: &Neighbours<'a, '_>) -> Assembly<'a> {
    let centre = building.lot.centre().map(rounded);
    let mut shell = Shell::default();
    let front = site.front_of(&building.lot.shape);
    shell.grain = in_world(plane::outward(front).perp(), 0.0).as_vec3();
    let assembly = Assembly { origin: in_world(centre, building.base_m), ..Assembly::default() };
    let masonry = building.main_wall(site, building.style).swatch;
    let mut builder = Builder { site, building, neighbours, centre, masonry, shell, assembly };
    if let Some(model) = building.model {
        builder.own_model(model, front);
    } else {
        builder.clad();
        builder.cornice();
        builder.line();
        builder.roof();
    }
    builder.garden();
    Assembly { shell: builder.shell.into_part(), ..builder.assembly }
}
