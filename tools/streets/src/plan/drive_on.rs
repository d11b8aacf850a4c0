//! Tells from a map which side its traffic keeps to, since maps do not say.

use std::collections::BTreeMap;

use bakehouse_city::{Side, plane};

use super::Street;

/// The two halves of a dual carriageway are at most so far apart.
const MAX_MEDIAN_M: f64 = 50.0;
/// They point opposite ways to within about 25 degrees.
const MAX_COSINE: f64 = -0.9;

/// A roundabout turns to the left where traffic keeps right.
fn turns_toward(street: &Street) -> Option<Side> {
    let runs: Vec<_> = street.line.segments().map(|[from, to]| to - from).collect();
    let turn: f64 = runs.array_windows().map(|&[before, after]| plane::turn(before, after)).sum();
    (turn != 0.0).then(|| Side::of(turn))
}

/// The other half of a dual carriageway lies to the left where traffic keeps right.
fn oncoming_side(street: &Street, namesakes: &[&Street]) -> Option<Side> {
    let middle_m = street.line.length() / 2.0;
    let at = street.line.beside(middle_m, 0.0);
    let direction = street.line.tangent(middle_m);
    namesakes.iter().find_map(|other| {
        let (station, away_m) = other.line.nearest(at);
        let is_beside = away_m < MAX_MEDIAN_M && station > 0.0 && station < other.line.length();
        let is_oncoming = is_beside && other.line.tangent(station).dot(direction) < MAX_COSINE;
        is_oncoming.then(|| Side::of(direction.perp_dot(other.line.beside(station, 0.0) - at)))
    })
}

/// By the greater length of its roundabouts and dual carriageways; right if it has none.
pub fn of_map(streets: &[Street]) -> Side {
    let one_way = streets.iter().filter(|street| street.is_imported && !street.profile.is_two_way());
    let (roundabouts, others): (Vec<&Street>, Vec<&Street>) = one_way.partition(|street| street.profile.roundabout);
    let mut by_name = BTreeMap::<&str, Vec<&Street>>::new();
    for street in others {
        if let Some(name) = street.properties.get("name").and_then(|name| name.as_str()) {
            by_name.entry(name).or_default().push(street);
        }
    }
    let halves = by_name.values().flat_map(|all| all.iter().map(|&street| (street, oncoming_side(street, all))));
    let mut lengths_m = [0.0; 2];
    for (street, side) in roundabouts.into_iter().map(|street| (street, turns_toward(street))).chain(halves) {
        side.into_iter().for_each(|side| lengths_m[side as usize] += street.line.length());
    }
    if lengths_m[Side::Right as usize] > lengths_m[Side::Left as usize] { Side::Left } else { Side::Right }
}
