//! ASAM OpenDRIVE 1.7. Each road is a road, and each turn a connecting road of one lane.
//!
//! Ids are numbers, as most readers want, and the layout's ids are the `name`s.

mod geometry;
mod roads;
mod xml;

use anyhow::Result;
use bakehouse_city::plane::Rect;
use bakehouse_city::{Junction, LaneId, Layout, Side};
use rayon::prelude::*;

use self::xml::Element;
use crate::BakedTraffic;
use crate::junctions::JunctionTraffic;

/// The numbers that things have in the file.
struct Numbers<'a> {
    layout: &'a Layout,
    /// For each junction, that of its first turn.
    first_turns: Vec<usize>,
}

impl Numbers<'_> {
    fn road(&self, id: &str) -> usize {
        self.layout.find_road(id).map_or(0, |index| index + 1)
    }

    /// None for one that nothing drives through.
    fn junction(&self, id: &str) -> Option<usize> {
        let index = self.layout.find_junction(id)?;
        (!self.layout.junctions[index].turns.is_empty()).then_some(self.layout.roads.len() + index + 1)
    }

    /// Lanes on the left of the reference line count from 1, and those on its right from -1.
    fn lane(&self, lane: i8) -> i8 {
        if self.layout.drive_on == Side::Left { lane } else { -lane }
    }

    fn signal(&self, LaneId(road, lane): &LaneId) -> String {
        format!("{}{}{:02}", self.road(road), u8::from(*lane > 0), lane.abs())
    }
}

pub fn write(traffic: &BakedTraffic) -> Result<Vec<Vec<u8>>> {
    let city = &traffic.city;
    let layout = city.layout;
    let next = |count: &mut usize, junction: &Junction| Some(std::mem::replace(count, *count + junction.turns.len()));
    let first_turns = layout.junctions.iter().scan(layout.roads.len() + layout.junctions.len() + 1, next).collect();
    let numbers = Numbers { layout, first_turns };
    let crossings = layout.crossings_by_road();

    let roads = layout.roads.par_iter().filter(|road| !road.inner);
    let roads =
        roads.map(|road| roads::road(city, road, crossings.get(road.id.as_str()).map_or(&[], Vec::as_slice), &numbers));
    let junctions = || {
        layout
            .junctions
            .par_iter()
            .zip(&traffic.junctions)
            .zip(&numbers.first_turns)
            .filter(|((junction, _), _)| !junction.turns.is_empty())
    };
    let turns = junctions().flat_map_iter(|((junction, traffic), &first)| {
        let numbers = &numbers;
        (first..)
            .zip(&junction.turns)
            .zip(&traffic.turns)
            .map(move |((number, turn), path)| roads::connecting(city, junction, turn, path, number, numbers))
    });
    let controllers =
        junctions().flat_map_iter(|((junction, traffic), &first)| controllers(junction, traffic, first, &numbers));
    let junctions = junctions().map(|((junction, traffic), &first)| self::junction(junction, traffic, first, &numbers));
    let parts = rayon::iter::once(header(layout)).chain(roads).chain(turns).chain(controllers).chain(junctions);
    let parts = parts.map(|element| element.to_bytes()).collect::<Result<Vec<_>>>()?;
    let head = b"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<OpenDRIVE>\n".to_vec();
    Ok([head].into_iter().chain(parts).chain([b"</OpenDRIVE>\n".to_vec()]).collect())
}

fn header(layout: &Layout) -> Element {
    let Rect { min, max } = layout.bounds();
    let projection = layout.origin.map(|[longitude, latitude]| {
        Element::new("geoReference")
            .text(format!("+proj=ortho +lat_0={latitude} +lon_0={longitude} +ellps=WGS84 +units=m +no_defs"))
    });
    let credit =
        layout.credit.as_ref().map(|credit| Element::new("userData").set("code", "credit").set("value", credit));
    (Element::new("header").set("revMajor", 1).set("revMinor", 7).set("vendor", "Bakehouse"))
        .numbers([("north", max.y), ("south", min.y), ("east", max.x), ("west", min.x)])
        .children(projection)
        .children(credit)
}

/// The signals that turn green in each phase. A signal has one controller, so it stands in the first that it is green in.
fn controllers(junction: &Junction, traffic: &JunctionTraffic, first: usize, numbers: &Numbers) -> Vec<Element> {
    let mut taken = Vec::new();
    let controller = |(sequence, phase): (usize, &crate::signals::Phase)| {
        let green = junction.turns.iter().zip(&traffic.turns).filter(|(_, path)| phase.green.contains(&path.id));
        let mut signals: Vec<String> =
            green.map(|(turn, _)| numbers.signal(&turn.from)).filter(|signal| !taken.contains(signal)).collect();
        signals.dedup();
        taken.extend(signals.clone());
        let controls = signals.iter().map(|signal| Element::new("control").set("signalId", signal));
        (!signals.is_empty()).then(|| {
            Element::new("controller").set("id", first + sequence).set("sequence", sequence).children(controls)
        })
    };
    traffic.phases.iter().enumerate().filter_map(controller).collect()
}

fn junction(junction: &Junction, traffic: &JunctionTraffic, first: usize, numbers: &Numbers) -> Element {
    let connections = junction.turns.iter().enumerate().map(|(index, turn)| {
        (Element::new("connection").set("id", index).set("incomingRoad", numbers.road(&turn.from.0)))
            .set("connectingRoad", first + index)
            .set("contactPoint", "start")
            .child(Element::new("laneLink").set("from", numbers.lane(turn.from.1)).set("to", numbers.lane(1)))
    });
    let priorities = traffic.turns.iter().enumerate().flat_map(|(low, path)| {
        path.yields_to
            .iter()
            .map(move |high| Element::new("priority").set("high", first + high).set("low", first + low))
    });
    let controllers = controllers(junction, traffic, first, numbers).into_iter().map(Element::without_children);
    let number = numbers.junction(&junction.id).unwrap_or_default();
    Element::new("junction")
        .set("id", number)
        .set("name", &junction.id)
        .children(connections)
        .children(priorities)
        .children(controllers)
}
