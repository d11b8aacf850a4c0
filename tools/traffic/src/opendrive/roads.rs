//! Roads with their lanes, crossings and signals, and the connecting roads through junctions.

use bakehouse_city::{Class, Control, Crossing, Junction, LaneId, Profile, Road, Side, Turn};

use super::Numbers;
use super::geometry::Reference;
use super::xml::Element;
use crate::City;
use crate::curve::{self, Pose};
use crate::junctions::TurnPath;

/// The standard's own code for a traffic light, and the German catalogue's for give way, stop and priority road.
const TRAFFIC_LIGHT: &str = "1000001";
const GIVE_WAY: &str = "205";
const STOP: &str = "206";
const PRIORITY_ROAD: &str = "306";
const SIGNAL_HEIGHT_M: f64 = 2.5;
/// A narrower shoulder is left out.
const MIN_SHOULDER_M: f64 = 0.01;

fn rule(drive_on: Side) -> &'static str {
    if drive_on == Side::Left { "LHT" } else { "RHT" }
}

fn road_type(class: Class, speed_km_h: f64) -> Element {
    let speed = Element::new("speed").set("max", speed_km_h).set("unit", "km/h");
    Element::new("type")
        .set("s", 0)
        .set("type", if class == Class::Motorway { "motorway" } else { "town" })
        .child(speed)
}

fn lane(number: i32, kind: &str) -> Element {
    Element::new("lane").set("id", number).set("type", kind).set("level", "false")
}

fn width(start_m: f64, growth: f64) -> Element {
    Element::new("width").set("sOffset", 0).linear(start_m, growth)
}

fn road_mark(kind: &str) -> Element {
    Element::new("roadMark").set("sOffset", 0).set("type", kind).set("color", "standard")
}

/// `sides` are the left lanes and the right ones, each from the middle out.
fn lanes(offset: Element, centre_mark: &str, [mut left, right]: [Vec<Element>; 2]) -> Element {
    left.reverse();
    let section =
        (Element::new("laneSection").set("s", 0).children(Element::new("left").children(left).unless_empty()))
            .child(Element::new("center").child(lane(0, "none").child(road_mark(centre_mark))))
            .children(Element::new("right").children(right).unless_empty());
    Element::new("lanes").child(offset).child(section)
}

fn side_lanes(profile: &Profile, side: Side, drive_on: Side) -> Vec<Element> {
    let count = if side == drive_on { profile.lanes_forward } else { profile.lanes_backward };
    let parking_m = profile.parking_m()[side as usize];
    let edge_m = side.sign() * profile.border_m(f64::from(count) * if side == drive_on { 1.0 } else { -1.0 }, drive_on);
    let driving =
        (1..=count).map(|number| ("driving", profile.lane_width_m(), if number < count { "broken" } else { "none" }));
    let beyond = [
        ("shoulder", profile.width_m / 2.0 - parking_m - edge_m, "none"),
        ("parking", parking_m, "curb"),
        ("sidewalk", profile.sidewalks_m[side as usize], "none"),
    ];
    let all = driving.chain(beyond.into_iter().filter(|(_, width_m, _)| *width_m >= MIN_SHOULDER_M));
    let element = |(number, (kind, width_m, mark)): (i32, (&str, f64, &str))| {
        let height = (kind == "sidewalk").then(|| {
            Element::new("height").set("sOffset", 0).set("inner", profile.curb_m).set("outer", profile.curb_m)
        });
        lane(number * side.sign() as i32, kind).child(width(width_m, 0.0)).child(road_mark(mark)).children(height)
    };
    (1..).zip(all).map(element).collect()
}

/// One before the stop line lies in the junction, so its outline is given from the road's end.
fn crosswalk(road: &Road, crossing: &Crossing, reference: &Reference, number: String) -> Element {
    let [start, end] = road.stops();
    let station = crossing.station.clamp(start, end);
    let origin = road.line.beside(station, 0.0);
    let direction = road.line.tangent(station);
    let [from, to] = crossing.stations();
    let corners = [(from, Side::Right), (to, Side::Right), (to, Side::Left), (from, Side::Left), (from, Side::Right)]
        .map(|(station, side)| {
            let offset = road.line.beside(station, side.sign() * road.half_width_m(station)) - origin;
            Element::new("cornerLocal").numbers([
                ("u", offset.dot(direction)),
                ("v", direction.perp_dot(offset)),
                ("z", 0.0),
                ("height", 0.0),
            ])
        });
    (Element::new("object")
        .set("id", number)
        .set("name", &crossing.id)
        .set("type", "crosswalk")
        .set("orientation", "none"))
    .numbers([
        ("s", (station - start) / (end - start) * reference.length_m),
        ("t", 0.0),
        ("zOffset", 0.0),
        ("hdg", 0.0),
    ])
    .numbers([("length", crossing.width_m), ("width", road.profile.width_m)])
    .child(Element::new("outline").children(corners))
}

/// A light for each lane, or else one sign, where traffic arrives at a junction.
fn signals(city: &City, road: &Road, end: usize, reference: &Reference, numbers: &Numbers) -> Vec<Element> {
    let junction = city.layout.junction(&road.ends[end].junction);
    let drive_on = city.layout.drive_on;
    let has_turn = |lane: &i8| junction.turns.iter().any(|turn| turn.from.0 == road.id && turn.from.1 == *lane);
    let arriving: Vec<i8> = road.profile.lanes().filter(|&lane| (lane > 0) == (end == 1)).filter(has_turn).collect();
    let code = match junction.control {
        Control::None => return Vec::new(),
        Control::Signals => TRAFFIC_LIGHT,
        Control::Stop => STOP,
        Control::Yield if junction.gives_way(road) => GIVE_WAY,
        Control::Yield => PRIORITY_ROAD,
    };
    let is_light = code == TRAFFIC_LIGHT;
    let signal = |lanes: &[i8]| {
        let curb_m = drive_on.sign() * f64::from(lanes[0].signum()) * road.profile.width_m / 2.0;
        let [first, last] = [lanes[0], lanes[lanes.len() - 1]].map(|lane| numbers.lane(lane));
        (Element::new("signal").set("id", numbers.signal(&LaneId(road.id.clone(), lanes[0]))))
            .numbers([("s", end as f64 * reference.length_m), ("t", curb_m), ("zOffset", SIGNAL_HEIGHT_M)])
            .set("dynamic", if is_light { "yes" } else { "no" })
            .set("orientation", if end == 1 { "+" } else { "-" })
            .set("country", if is_light { "OpenDRIVE" } else { "DE" })
            .set("type", code)
            .set("subtype", "-1")
            .child(Element::new("validity").set("fromLane", first.min(last)).set("toLane", first.max(last)))
    };
    arriving.chunks(if is_light { 1 } else { arriving.len().max(1) }).map(signal).collect()
}

pub fn road(city: &City, road: &Road, crossings: &[&Crossing], numbers: &Numbers) -> Element {
    let drive_on = city.layout.drive_on;
    let profile = &road.profile;
    let [start, end] = road.stops();
    let pose = |station: f64| Pose { at: road.line.beside(station, 0.0), direction: road.line.tangent(station) };
    let reference = Reference::new(&curve::through(
        &road.line.stations_between(start, end).into_iter().map(pose).collect::<Vec<_>>(),
    ));
    let links = ["predecessor", "successor"].into_iter().zip(&road.ends).filter_map(|(name, end)| {
        Some(Element::new(name).set("elementType", "junction").set("elementId", numbers.junction(&end.junction)?))
    });
    let offset = Element::new("laneOffset").set("s", 0).linear(profile.border_m(0.0, drive_on), 0.0);
    let centre_mark = match profile.lane_count() {
        _ if !profile.is_two_way() || profile.class <= Class::LivingStreet => "none",
        2 => "broken",
        _ => "solid solid",
    };
    let number = numbers.road(&road.id);
    let crosswalks = crossings
        .iter()
        .enumerate()
        .map(|(index, crossing)| crosswalk(road, crossing, &reference, format!("{number}9{index:03}")));
    (Element::new("road").set("id", number).set("name", &road.id).numbers([("length", reference.length_m)]))
        .set("junction", -1)
        .set("rule", rule(drive_on))
        .child(Element::new("link").children(links))
        .child(road_type(profile.class, profile.speed_km_h))
        .child(reference.plan_view())
        .child(reference.elevation_profile(|place| city.heights.paved(place, profile.level)))
        .child(lanes(offset, centre_mark, Side::BOTH.map(|side| side_lanes(profile, side, drive_on))))
        .children(Element::new("objects").children(crosswalks).unless_empty())
        .children(
            Element::new("signals")
                .children((0..2).flat_map(|end| signals(city, road, end, &reference, numbers)))
                .unless_empty(),
        )
}

pub fn connecting(
    city: &City,
    junction: &Junction,
    turn: &Turn,
    path: &TurnPath,
    number: usize,
    numbers: &Numbers,
) -> Element {
    let drive_on = city.layout.drive_on;
    let reference = Reference::new(&path.curve);
    let roads = [&turn.from, &turn.to].map(|lane| city.layout.road(&lane.0));
    let [start_m, end_m] = roads.map(|road| road.profile.lane_width_m());
    let growth = (end_m - start_m) / reference.length_m;
    let ends = [("predecessor", &turn.from, turn.from.last_end()), ("successor", &turn.to, 1 - turn.to.last_end())];
    let links = ends.map(|(name, lane, end)| {
        Element::new(name)
            .set("elementType", "road")
            .set("elementId", numbers.road(&lane.0))
            .set("contactPoint", ["start", "end"][end])
    });
    let lane_links =
        Element::new("link").children(ends.map(|(name, lane, _)| Element::new(name).set("id", numbers.lane(lane.1))));
    let mut sides = [Vec::new(), Vec::new()];
    sides[drive_on as usize]
        .push(lane(numbers.lane(1).into(), "driving").child(lane_links).child(width(start_m, growth)));
    // The curve is the lane's middle.
    let offset = Element::new("laneOffset")
        .set("s", 0)
        .linear(-drive_on.sign() * start_m / 2.0, -drive_on.sign() * growth / 2.0);
    (Element::new("road").set("id", number).set("name", &path.id).numbers([("length", reference.length_m)]))
        .set("junction", numbers.junction(&junction.id).unwrap_or_default())
        .set("rule", rule(drive_on))
        .child(Element::new("link").children(links))
        .child(road_type(roads[0].profile.class, path.speed_km_h))
        .child(reference.plan_view())
        .child(reference.elevation_profile(|place| city.on_turn(place, &path.levels).z))
        .child(lanes(offset, "none", sides))
}
