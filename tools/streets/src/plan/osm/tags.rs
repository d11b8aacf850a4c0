//! From OpenStreetMap's tags to a plan's properties. A value that makes no sense is passed over, as maps have many.

use bakehouse_city::geojson::Properties;
use bakehouse_city::{MAX_BUILDING_HEIGHT_M, MAX_FLOORS};
use bakehouse_city::{Profile, rounded};
use serde_json::{Value, json};

use crate::plan::profile::{CLASSES, MAX_LANES, MAX_SPEED_KM_H, MAX_WIDTH_M};

/// Tags whose keys begin otherwise are not kept.
const KEYS: [&str; 26] = [
    "area",
    "bridge",
    "building",
    "crossing",
    "footway",
    "height",
    "highway",
    "indoor",
    "junction",
    "landuse",
    "lanes",
    "layer",
    "leisure",
    "maxspeed",
    "min_height",
    "name",
    "natural",
    "oneway",
    "parking",
    "place",
    "restriction",
    "service",
    "sidewalk",
    "tunnel",
    "type",
    "width",
];
const MAX_LAYER: f64 = 5.0;
const METRES_PER_FOOT: f64 = 0.3048;
const KILOMETRES_PER_MILE: f64 = 1.609_344;

#[derive(Default)]
pub struct Tags(Vec<(String, String)>);

fn properties(value: Value) -> Properties {
    let mut properties = value.as_object().cloned().unwrap_or_default();
    properties.retain(|_, value| !value.is_null() && value != "");
    properties
}

fn sides_name(sides: [bool; 2]) -> &'static str {
    ["none", "left", "right", "both"][usize::from(sides[0]) + 2 * usize::from(sides[1])]
}

impl Tags {
    pub fn add(&mut self, key: &str, value: &str) {
        if key.split(':').next().is_some_and(|first| KEYS.contains(&first)) && !key.starts_with("name:") {
            self.0.push((key.to_owned(), value.to_owned()));
        }
    }

    /// Empty if it has no such tag.
    pub fn get(&self, key: &str) -> &str {
        self.0.iter().find(|(other, _)| other == key).map_or("", |(_, value)| value)
    }

    pub fn has(&self, key: &str) -> bool {
        !matches!(self.get(key), "" | "no")
    }

    /// The number that a value begins with, and what follows it.
    fn measure(&self, key: &str) -> Option<(f64, &str)> {
        let value = self.get(key);
        let end = value.find(|letter: char| !letter.is_ascii_digit() && !".-".contains(letter)).unwrap_or(value.len());
        Some((value[..end].parse().ok().filter(|number: &f64| number.is_finite())?, value[end..].trim()))
    }

    fn metres(&self, key: &str) -> Option<f64> {
        let (number, unit) = self.measure(key)?;
        Some(rounded(if unit.starts_with(['\'', 'f']) { number * METRES_PER_FOOT } else { number }))
    }

    fn lanes(&self, key: &str) -> Option<f64> {
        self.measure(key).map(|(lanes, _)| lanes.floor()).filter(|lanes| (1.0..=2.0 * MAX_LANES).contains(lanes))
    }

    fn class(&self) -> Option<&str> {
        let highway = self.get("highway");
        let class = highway.strip_suffix("_link").unwrap_or(highway);
        let class = if highway == "service" && self.get("service") == "alley" { "alley" } else { class };
        CLASSES.iter().any(|(name, _)| *name == class).then_some(class).filter(|_| !self.has("area"))
    }

    pub fn is_street(&self) -> bool {
        self.class().is_some()
    }

    fn level(&self) -> f64 {
        let layer = self.measure("layer").map_or(0.0, |(layer, _)| layer.round().clamp(-MAX_LAYER, MAX_LAYER));
        match self.get("tunnel") {
            _ if self.has("bridge") => layer.max(1.0),
            "" | "no" | "building_passage" => layer,
            _ => layer.min(-1.0),
        }
    }

    /// A street's or a footpath's.
    pub fn line(&self) -> Option<Properties> {
        if let Some(class) = self.class() {
            return Some(self.street(class));
        }
        // Sidewalks and crossings are made from the streets, however they were mapped.
        let is_path = matches!(self.get("highway"), "footway" | "path" | "pedestrian" | "steps")
            && !["footway", "area", "indoor", "crossing"].iter().any(|key| self.has(key))
            && self.level() == 0.0;
        let width = self.metres("width").filter(|width_m| (0.5..=MAX_WIDTH_M).contains(width_m));
        is_path.then(|| properties(json!({"kind": "path", "name": self.get("name"), "width": width})))
    }

    fn street(&self, class: &str) -> Properties {
        let is_link = self.get("highway").ends_with("_link");
        let is_roundabout = matches!(self.get("junction"), "roundabout" | "circular");
        let is_reversed = matches!(self.get("oneway"), "-1" | "reverse");
        let is_one_way = match self.get("oneway") {
            "" => is_roundabout || class == "motorway",
            other => is_reversed || matches!(other, "yes" | "true" | "1"),
        };
        let total = self.lanes("lanes").or(is_link.then_some(1.0));
        let [forward, backward] = match (self.lanes("lanes:forward"), self.lanes("lanes:backward")) {
            _ if is_reversed => [Some(0.0), total],
            _ if is_one_way => [total, Some(0.0)],
            (None, None) => [total.map(|total| (total / 2.0).floor().max(1.0)); 2],
            (forward, backward) => {
                let rest = |given: Option<f64>| Some((total? - given?).max(1.0));
                [forward.or(rest(backward)), backward.or(rest(forward))]
            }
        };
        let widths_m = 2.0 * Profile::MIN_LANE_WIDTH_M..=MAX_WIDTH_M / 2.0;
        let speed = self
            .measure("maxspeed")
            .map(|(speed, unit)| if unit == "mph" { speed * KILOMETRES_PER_MILE } else { speed });
        properties(json!({
            "name": self.get("name"),
            "class": class,
            "lanes_forward": forward.map(|lanes| lanes.min(MAX_LANES)),
            "lanes_backward": backward.map(|lanes| lanes.min(MAX_LANES)),
            "width": self.metres("width").filter(|width_m| widths_m.contains(width_m)),
            "parking": sides_name(["left", "right"].map(|side| self.is_parked(side))),
            "sidewalks": self.sidewalks(class),
            "speed": speed.map(f64::round).filter(|speed| (1.0..=MAX_SPEED_KM_H).contains(speed)),
            "level": self.level(),
            "roundabout": is_roundabout,
        }))
    }

    fn is_parked(&self, side: &str) -> bool {
        let keys =
            [side, "both"].into_iter().flat_map(|side| [format!("parking:{side}"), format!("parking:lane:{side}")]);
        keys.into_iter()
            .any(|key| matches!(self.get(&key), "lane" | "parallel" | "diagonal" | "perpendicular" | "marked" | "yes"))
    }

    /// Nothing where the class decides.
    fn sidewalks(&self, class: &str) -> Option<&'static str> {
        match self.get("sidewalk") {
            "no" | "none" => Some("none"),
            "left" => Some("left"),
            "right" => Some("right"),
            "both" | "yes" => Some("both"),
            _ if matches!(class, "motorway" | "alley") => None,
            _ if self.get("sidewalk:both") == "no" => Some("none"),
            _ => Some(sides_name(["sidewalk:left", "sidewalk:right"].map(|key| self.get(key) != "no"))),
        }
    }

    /// A polygon's.
    pub fn area(&self) -> Option<Properties> {
        let kind = match self {
            _ if self.level() < 0.0 => return None,
            _ if self.has("building") => "building",
            _ if self.get("natural") == "water" || matches!(self.get("landuse"), "reservoir" | "basin") => "water",
            _ if matches!(self.get("leisure"), "park" | "garden" | "pitch" | "playground") => "park",
            _ if matches!(self.get("landuse"), "grass" | "forest" | "meadow" | "cemetery") => "park",
            _ if self.get("place") == "square" || self.get("highway") == "pedestrian" => "plaza",
            _ => return None,
        };
        // The map measures both from the ground, and a plan measures a height from the base.
        let [base_m, top_m] = ["min_height", "height"]
            .map(|key| self.metres(key).filter(|&metres| metres > 0.0 && metres <= MAX_BUILDING_HEIGHT_M));
        Some(properties(json!({
            "kind": kind,
            "name": self.get("name"),
            "height": top_m.map(|top_m| top_m - base_m.unwrap_or(0.0)).filter(|&height_m| height_m > 0.0),
            "base": base_m,
            "floors": self.measure("building:levels").map(|(floors, _)| floors.round()).filter(|floors| (1.0..=f64::from(MAX_FLOORS)).contains(floors)),
        })))
    }

    /// A node's.
    pub fn note(&self) -> Option<Properties> {
        match self.get("highway") {
            "traffic_signals" => Some(properties(json!({"kind": "junction", "control": "signals"}))),
            "crossing" if self.get("crossing") != "no" => {
                Some(properties(json!({"kind": "crossing", "marked": self.get("crossing") != "unmarked"})))
            }
            _ => None,
        }
    }

    /// A relation's, but for the ways that it names.
    pub fn restriction(&self) -> Option<Properties> {
        let value =
            [self.get("restriction"), self.get("restriction:motorcar")].into_iter().find(|value| !value.is_empty())?;
        let only = value.starts_with("only_");
        (only || value.starts_with("no_")).then(|| properties(json!({"kind": "restriction", "only": only})))
    }
}
