//! The plan's footprints and block-out volumes, as lots that keep off the streets and out of each other.

use anyhow::{Context, Result};
use bakehouse_city::geojson::Fields;
use bakehouse_city::plane::{self, BoxIndex, Rect, Shape};
use bakehouse_city::{Area, AreaKind, CLEARANCE_M, FaceKind, Problem, Volume};
use rayon::prelude::*;

use super::{Choices, Lot, land};
use crate::kit::RoofForm;
use crate::site::Site;

/// A volume that starts lower stands on the ground.
const MIN_RISE_M: f64 = 2.0;
/// Only to say which of two volumes is the taller.
const USUAL_FLOOR_M: f64 = 3.0;
/// What a street or a neighbour leaves of a footprint is dropped if it is narrower.
const MIN_WIDTH_M: f64 = 1.0;
/// A footprint that loses more of its area to a street is flagged.
const MAX_LOST_SHARE: f64 = 0.5;

struct Drawn<'a> {
    area: &'a Area,
    shapes: Vec<Shape>,
    volume: Volume,
}

impl Drawn<'_> {
    fn top_m(&self) -> f64 {
        self.volume.base_m + self.volume.height_m.unwrap_or(f64::from(self.volume.floors.unwrap_or(3)) * USUAL_FLOOR_M)
    }
}

/// A volume whose `base_m` is zero on the ground, and else its height above it.
fn measured_from_ground(site: &Site, area: &Area) -> Result<Volume> {
    let mut volume = area.volume()?;
    if let Some(elevation_m) = volume.elevation_m {
        volume.base_m = elevation_m - site.ground_range_m(plane::shape_edges(&area.shapes))[1];
    }
    if volume.base_m < MIN_RISE_M {
        volume = Volume { base_m: 0.0, height_m: volume.height_m.map(|height_m| height_m + volume.base_m), ..volume };
    }
    Ok(volume)
}

fn off_the_streets(site: &Site, shapes: &[Shape], faces: &BoxIndex) -> Vec<Shape> {
    let is_on_block = |side| {
        plane::points_along(side, MIN_WIDTH_M)
            .all(|at| site.faces.kind(at - plane::outward(side) * 0.01, 0) == Some(FaceKind::Block))
    };
    if plane::shape_edges(shapes).all(is_on_block) {
        return shapes.to_vec();
    }
    let near = faces.sorted(Rect::of_shapes(shapes)).into_iter().map(|face| &site.layout.faces[face]);
    let blocks = near.filter(|face| face.kind == FaceKind::Block && face.level == 0);
    plane::intersection(shapes, &blocks.flat_map(|face| face.shapes.iter().cloned()).collect::<Vec<_>>())
}

fn choices(site: &Site, fields: &mut Fields) -> Result<Choices> {
    let roofs = [
        ("flat", RoofForm::Flat),
        ("pitched", RoofForm::Pitched),
        ("gabled", RoofForm::Pitched),
        ("hipped", RoofForm::Hipped),
    ];
    Ok(Choices {
        style: fields.text("style").map(|name| site.catalogue.find_style(&name)).transpose()?,
        roof: fields.choice("roof", &roofs)?,
        ..Choices::default()
    })
}

pub fn lots(site: &Site, problems: &mut Vec<Problem>) -> Result<Vec<Lot>> {
    let faces = BoxIndex::new(site.layout.faces.iter().map(|face| Rect::of_shapes(&face.shapes)));
    let areas: Vec<&Area> = site.layout.areas.iter().filter(|area| area.kind == AreaKind::Building).collect();
    let read = |&area| {
        let volume = measured_from_ground(site, area)?;
        let shapes =
            if volume.base_m < CLEARANCE_M { off_the_streets(site, &area.shapes, &faces) } else { area.shapes.clone() };
        Ok(Drawn { area, shapes, volume })
    };
    let mut all: Vec<Drawn> = areas.par_iter().map(read).collect::<Result<_>>()?;
    all.sort_by(|a, b| b.top_m().total_cmp(&a.top_m()).then_with(|| a.area.id.cmp(&b.area.id)));

    let index = BoxIndex::new(all.iter().map(|drawn| Rect::of_shapes(&drawn.shapes)));
    let own_ground = |(number, drawn): (usize, &Drawn)| {
        let taller = index.sorted(Rect::of_shapes(&drawn.area.shapes)).into_iter().filter(|&other| other < number);
        let around =
            taller.map(|other| &all[other]).filter(|other| other.volume.base_m < drawn.volume.base_m + MIN_RISE_M);
        let left = plane::difference(
            &drawn.shapes,
            &around.flat_map(|other| other.shapes.iter().cloned()).collect::<Vec<_>>(),
        );
        plane::opened(&left, MIN_WIDTH_M).iter().flat_map(land::with_straight_sides).collect::<Vec<_>>()
    };
    let grounds: Vec<Vec<Shape>> = all.par_iter().enumerate().map(own_ground).collect();

    let mut lots = Vec::new();
    for (Drawn { area, shapes, volume }, ground) in all.iter().zip(grounds) {
        let centre = Rect::of_shapes(&area.shapes).centre();
        let inside_m2 = || plane::area(&plane::intersection(&area.shapes, &site.layout.boundary));
        if plane::area(shapes) < plane::area(&area.shapes) * MAX_LOST_SHARE
            && plane::area(shapes) + 1.0 < inside_m2() * MAX_LOST_SHARE
        {
            problems.push(Problem::new(
                &area.id,
                centre,
                "most of this footprint is on a street, and that part is not built",
            ));
        }
        let mut fields = Fields::of(&area.properties);
        let place = || format!("the plan's building `{}` at {:.1}, {:.1}", area.id, centre.x, centre.y);
        let choices = choices(site, &mut fields).with_context(place)?;
        fields.0.retain(|key, _| !["floors", "height", "base", "elevation"].contains(&key.as_str()));
        let lot = Lot { id: area.id.clone(), volume: Some(*volume), properties: fields.0, choices, ..Lot::default() };
        lots.extend(ground.into_iter().map(|shape| Lot { shape, ..lot.clone() }));
    }
    Ok(lots)
}
