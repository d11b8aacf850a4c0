//! A map of the buildings, coloured by style and lighter the taller they are.

use anyhow::Result;
use bakehouse_city::map::{self, Map};
use bakehouse_city::plane;
use bakehouse_preview::Colour;

use crate::BakedBuildings;

const GARDEN: Colour = [128, 176, 104];
const ALLEY: Colour = [250, 214, 92];
const DOOR: Colour = [255, 255, 255];
const OWN_MODEL: Colour = [232, 62, 168];
const WALL: Colour = [40, 36, 34];
/// A building of this height has its style's colour at its lightest.
const TALL_M: f64 = 30.0;

pub fn draw(baked: &BakedBuildings) -> Result<Vec<u8>> {
    let styles = &baked.site.catalogue.styles;
    let mut map = Map::of(baked.site.layout);
    baked.lots.alleys.iter().for_each(|alley| map.fill(&[alley.shape()], ALLEY));
    let mut by_height: Vec<_> = baked.buildings.iter().collect();
    by_height.sort_by(|a, b| a.base_m.total_cmp(&b.base_m));
    for building in by_height {
        let style = styles.iter().position(|style| style.name() == building.style.name()).unwrap_or(0);
        let light = 0.8 + 0.5 * (building.height_m() / TALL_M).min(1.0);
        let colour = map::category(style).map(|part| (f64::from(part) * light) as u8);
        map.fill(building.lot.shapes(), if building.model.is_some() { OWN_MODEL } else { colour });
        building.lot.garden.iter().for_each(|garden| map.fill(std::slice::from_ref(&garden.shape), GARDEN));
        building.passage.iter().for_each(|passage| map.fill(&[passage.shape()], ALLEY));
        plane::shape_edges(building.lot.shapes()).for_each(|side| map.stroke(&side, 0.0, WALL));
    }
    for [from, to] in baked.assemblies.iter().flat_map(|assembly| &assembly.doors) {
        map.stroke(&[from.lerp(*to, 0.3), from.lerp(*to, 0.7)], 0.6, DOOR);
    }
    let key = styles.iter().enumerate().map(|(number, style)| (style.name(), map::category(number)));
    let key: Vec<_> =
        key.chain([("own model", OWN_MODEL), ("garden", GARDEN), ("alley", ALLEY), ("door", DOOR)]).collect();
    map.png(&key, &baked.problems)
}
