//! Rooms that bridge an alley, from the house on one side to that on the other.

use bakehouse_city::plane::{self, ShapeIndex};
use bakehouse_city::{Problem, Volume};

use super::Building;
use crate::kit::{Floor, RoofForm};
use crate::lots::{Alley, Choices, Lot, rectangle};
use crate::site::Site;

const MAX_SPAN_M: f64 = 12.0;
const DEPTH_M: f64 = 3.0;
/// How far in from the street one may start; the first that has both walls is taken.
const SETBACKS_M: [f64; 2] = [1.2, 4.2];
const MIN_HEADROOM_M: f64 = 2.8;

fn bridge<'a>(
    site: &Site<'a>,
    alley: &Alley,
    setback_m: f64,
    buildings: &[Building<'a>],
    footprints: &ShapeIndex,
) -> Option<Building<'a>> {
    let [mouth, end] = alley.line;
    let onward = (end - mouth).try_normalize()?;
    let middle = mouth + onward * (setback_m + DEPTH_M / 2.0);
    let strip = [rectangle(middle, onward, [-DEPTH_M / 2.0, DEPTH_M / 2.0], [-MAX_SPAN_M, MAX_SPAN_M])];
    let near: Vec<&Building> =
        footprints.near(plane::Rect::of_shapes(&strip)).into_iter().map(|number| &buildings[number]).collect();
    let gaps = plane::difference(&strip, &near.iter().map(|other| other.lot.shape.clone()).collect::<Vec<_>>());
    let shape = plane::opened(&gaps, 1.0)
        .into_iter()
        .find(|gap| ShapeIndex::new([std::slice::from_ref(gap)]).contains(middle))?;

    let carrier = |sign: f64| {
        let across = onward.perp() * sign;
        let (wall_m, _) = plane::reach(plane::edges(&shape[0]), middle, across)?;
        footprints
            .at(middle + across * (wall_m + 0.1))
            .min()
            .map(|number| &buildings[number])
            .filter(|it| it.model.is_none())
    };
    let carriers = [carrier(1.0)?, carrier(-1.0)?];
    let upstairs_m = carriers.map(|it| it.base_m + it.style.height_m(Floor::Ground));
    let base_m = upstairs_m[0].max(upstairs_m[1]).max(site.ground_range_m(plane::edges(&shape[0]))[1] + MIN_HEADROOM_M);
    let style = carriers[1].style;
    let is_carried = carriers.iter().all(|it| it.top_m() + 0.01 >= base_m + style.height_m(Floor::Top));
    if shape[0].len() != 4 || !is_carried {
        return None;
    }
    let lot = Lot {
        id: format!("{}/overpass", alley.id),
        shape,
        volume: Some(Volume {
            base_m: MIN_HEADROOM_M,
            height_m: Some(style.height_m(Floor::Top)),
            ..Volume::default()
        }),
        choices: Choices {
            style: site.catalogue.find_style(style.name()).ok(),
            roof: Some(RoofForm::Flat),
            ..Choices::default()
        },
        ..Lot::default()
    };
    Some(Building { base_m, ..Building::new(site, lot, &|place| footprints.contains(place)) })
}

pub fn span<'a>(
    site: &Site<'a>,
    alleys: &[Alley],
    buildings: &[Building<'a>],
    footprints: &ShapeIndex,
    problems: &mut Vec<Problem>,
) -> Vec<Building<'a>> {
    let mut overpasses = Vec::new();
    for alley in alleys.iter().filter(|alley| alley.has_overpass) {
        let found = SETBACKS_M.into_iter().find_map(|setback_m| bridge(site, alley, setback_m, buildings, footprints));
        if let (None, Some(source)) = (&found, &alley.edit) {
            let message = format!("{source}: an overpass needs a house of two floors or more on each side");
            problems.push(Problem::new(&alley.id, alley.line[0], message));
        }
        overpasses.extend(found);
    }
    overpasses
}
