//! A map of the props, coloured by rule, with the encounters' routes.

use anyhow::Result;
use bakehouse_city::edits::Status;
use bakehouse_city::map::{self, Map};
use bakehouse_city::{on_map, plane};
use bakehouse_preview::Colour;

use crate::BakedProps;

const BUILDING: Colour = [204, 190, 178];
const WALL: Colour = [150, 138, 128];
const KEPT: Colour = [20, 160, 60];
const NUDGED: Colour = [255, 140, 0];
/// A prop is drawn at least so many pixels across, on a map of the usual size.
const MIN_SIZE_SHARE: f64 = 1.0 / 1000.0;

pub fn draw(baked: &BakedProps) -> Result<Vec<u8>> {
    let site = &baked.site;
    let mut map = Map::of(site.layout);
    for building in &site.buildings.list {
        map.fill(building.shapes(), BUILDING);
        plane::shape_edges(building.shapes()).for_each(|side| map.stroke(&side, 0.0, WALL));
    }
    let dot_m = (site.layout.bounds().size().max_element() * MIN_SIZE_SHARE).min(1.0);
    for placement in &baked.placed.props {
        let Some(stand) = &placement.stand else { continue };
        let colour = map::category(placement.rule);
        match placement.status {
            Status::Kept => map.fill_ring(&plane::circle(stand.spot.at, 4.0 * dot_m), KEPT),
            Status::Nudged => map.fill_ring(&plane::circle(stand.spot.at, 4.0 * dot_m), NUDGED),
            _ => {}
        }
        map.stroke(&placement.route.iter().copied().map(on_map).collect::<Vec<_>>(), dot_m, colour);
        map.fill_ring(&stand.outline, colour);
        map.fill_ring(&plane::circle(stand.spot.at, dot_m), colour);
    }
    let key = baked.rules.list.iter().enumerate().map(|(number, rule)| (rule.name.as_str(), map::category(number)));
    map.png(&key.chain([("kept", KEPT), ("nudged", NUDGED)]).collect::<Vec<_>>(), &baked.placed.problems)
}
