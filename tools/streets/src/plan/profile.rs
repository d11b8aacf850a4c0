//! A street's cross-section, from its properties and the defaults of its class.

use anyhow::{Result, ensure};
use bakehouse_city::geojson::Fields;
use bakehouse_city::{Class, DEFAULT_CURB_M, Profile, rounded};

pub const MAX_WIDTH_M: f64 = 80.0;
pub const MAX_LANES: f64 = 8.0;
pub const MAX_SPEED_KM_H: f64 = 300.0;
const MAX_SIDEWALK_M: f64 = 30.0;
const MAX_CURB_M: f64 = 1.0;
/// A single lane is this wide at least, so that a stopped car can be passed.
const MIN_DEFAULT_WIDTH_M: f64 = 4.2;

pub const CLASSES: [(&str, Class); 9] = [
    ("motorway", Class::Motorway),
    ("trunk", Class::Trunk),
    ("primary", Class::Primary),
    ("secondary", Class::Secondary),
    ("tertiary", Class::Tertiary),
    ("unclassified", Class::Unclassified),
    ("residential", Class::Residential),
    ("living_street", Class::LivingStreet),
    ("alley", Class::Alley),
];
const SIDES: [(&str, [bool; 2]); 4] =
    [("none", [false; 2]), ("left", [true, false]), ("right", [false, true]), ("both", [true; 2])];

struct Defaults {
    /// In each direction.
    lanes: u8,
    lane_width_m: f64,
    sidewalk_m: f64,
    speed_km_h: f64,
}

fn defaults(class: Class) -> Defaults {
    let (lanes, lane_width_m, sidewalk_m, speed_km_h) = match class {
        Class::Motorway => (2, 3.7, 0.0, 100.0),
        Class::Trunk => (2, 3.5, 3.0, 70.0),
        Class::Primary => (2, 3.3, 3.5, 50.0),
        Class::Secondary => (1, 3.5, 3.0, 50.0),
        Class::Tertiary => (1, 3.3, 3.0, 40.0),
        Class::Unclassified | Class::Residential => (1, 3.2, 2.5, 30.0),
        Class::LivingStreet => (1, 2.6, 2.0, 20.0),
        Class::Alley => (1, 2.2, 0.0, 15.0),
    };
    Defaults { lanes, lane_width_m, sidewalk_m, speed_km_h }
}

/// Takes the properties that make up a profile. A map's street that is too narrow for its lanes is widened.
pub fn read(fields: &mut Fields, is_alley: bool, is_imported: bool) -> Result<Profile> {
    let class = fields.choice("class", &CLASSES)?.unwrap_or(if is_alley { Class::Alley } else { Class::Residential });
    let defaults = defaults(class);
    let roundabout = fields.switch("roundabout")? == Some(true);
    // OpenStreetMap's -1 is for a street that runs against its line.
    let is_reversed = fields.clone().text("oneway").as_deref() == Some("-1");
    let one_way = if is_reversed { fields.text("oneway").map(|_| true) } else { fields.switch("oneway")? };
    let is_one_way = one_way.unwrap_or(roundabout);
    let parking = fields.choice("parking", &SIDES)?.unwrap_or_default();
    let parked_m: f64 = Profile { parking, ..Profile::default() }.parking_m().iter().sum();
    let given_width_m = fields.number("width", Profile::MIN_LANE_WIDTH_M..=MAX_WIDTH_M)?;

    // A width without lanes is filled with them.
    let directions = if is_one_way { 1.0 } else { 2.0 };
    let fitting =
        given_width_m.filter(|_| !is_imported).map(|width_m| (width_m - parked_m) / directions / defaults.lane_width_m);
    let usual = fitting.map_or(if roundabout { 1 } else { defaults.lanes }, |lanes| lanes.clamp(1.0, MAX_LANES) as u8);
    let given = [fields.whole("lanes_forward", 0.0..=MAX_LANES)?, fields.whole("lanes_backward", 0.0..=MAX_LANES)?];
    let [along, against] = if is_reversed { [given[1], given[0]] } else { given };
    ensure!(
        one_way != Some(true) || is_imported || against.is_none_or(|lanes| lanes == 0),
        "it is `oneway`, and yet has lanes both ways; leave one of them out"
    );
    let along = along.map_or(usual, |lanes| lanes as u8);
    let against =
        against.filter(|_| one_way != Some(true)).map_or(if is_one_way { 0 } else { usual }, |lanes| lanes as u8);
    let [lanes_forward, lanes_backward] = if is_reversed { [against, along] } else { [along, against] };
    let lanes = f64::from(lanes_forward + lanes_backward);
    ensure!(lanes > 0.0, "it has no lanes; give `lanes_forward`, or make its `kind` path");

    let least_m = rounded(lanes * Profile::MIN_LANE_WIDTH_M + parked_m);
    let usual_m = (lanes * defaults.lane_width_m + parked_m).max(MIN_DEFAULT_WIDTH_M);
    let width_m = given_width_m.filter(|&width_m| !is_imported || width_m >= least_m).unwrap_or(usual_m);
    ensure!(
        width_m >= least_m,
        "a `width` of {width_m} m is too narrow for its {lanes} lanes{}; give it {least_m} m, or fewer lanes, as with \
         `oneway`",
        if parked_m > 0.0 { " and its parking" } else { "" }
    );
    let sides = fields.choice("sidewalks", &SIDES)?;
    let usual_sidewalk_m = if sides.is_some() && defaults.sidewalk_m == 0.0 {
        self::defaults(Class::LivingStreet)
    } else {
        self::defaults(class)
    }
    .sidewalk_m;
    let sidewalk_m = fields.number("sidewalk", 0.0..=MAX_SIDEWALK_M)?.unwrap_or(usual_sidewalk_m);
    Ok(Profile {
        class,
        width_m: rounded(width_m),
        lanes_forward,
        lanes_backward,
        parking,
        sidewalks_m: sides.unwrap_or([true; 2]).map(|is_there| if is_there { rounded(sidewalk_m) } else { 0.0 }),
        curb_m: fields.number("curb", 0.0..=MAX_CURB_M)?.unwrap_or(DEFAULT_CURB_M),
        speed_km_h: fields.number("speed", 1.0..=MAX_SPEED_KM_H)?.unwrap_or(defaults.speed_km_h),
        level: fields.level()?,
        roundabout,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn profile(properties: serde_json::Value) -> Result<Profile> {
        read(&mut Fields::of(properties.as_object().unwrap()), false, false)
    }

    #[test]
    fn lanes_come_from_the_class_or_fill_a_given_width() {
        let lanes =
            |properties| profile(properties).map(|it| (it.lanes_forward, it.lanes_backward, it.width_m)).unwrap();
        assert_eq!(lanes(json!({})), (1, 1, 6.4));
        assert_eq!(lanes(json!({"class": "Primary"})), (2, 2, 13.2));
        assert_eq!(lanes(json!({"width": "20"})), (3, 3, 20.0));
        assert_eq!(lanes(json!({"oneway": true, "parking": "both"})), (1, 0, 7.6));
    }

    #[test]
    fn a_street_too_narrow_for_its_lanes_is_refused() {
        assert!(profile(json!({"width": 3})).unwrap_err().to_string().contains("give it 4 m"));
    }
}
