//! The turns through a junction, which of them get in each other's way, and who waits.

use bakehouse_city::plane::{self, Rect};
use bakehouse_city::{Control, Crossing, Direction, Form, Junction, Side, Turn};
use foldhash::HashMap;
use glam::{DVec2, DVec3};
use serde::Serialize;

use crate::curve::{self, Cubic};
use crate::lanes::{self, HALF_CAR_M};
use crate::signals::{self, Phase};
use crate::{City, Settings, turns, world_point};

/// The sideways acceleration that drivers accept in town, in m/s².
const COMFORTABLE_ACCELERATION: f64 = 3.0;
const MIN_TURN_SPEED_KM_H: f64 = 8.0;
const KM_H_PER_M_S: f64 = 3.6;

#[derive(Serialize)]
pub struct JunctionTraffic {
    id: String,
    at: [f64; 3],
    form: Form,
    control: Control,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub phases: Vec<Phase>,
    /// One for each of the layout's.
    #[serde(serialize_with = "ids")]
    pub turns: Vec<TurnPath>,
}

fn ids<S: serde::Serializer>(turns: &[TurnPath], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(turns.iter().map(|turn| &turn.id))
}

pub struct TurnPath {
    pub id: String,
    pub curve: Vec<Cubic>,
    pub points: Vec<DVec3>,
    pub speed_km_h: f64,
    /// Those of its junction and its two roads.
    pub levels: Vec<i32>,
    /// Numbers of the junction's turns.
    pub conflicts: Vec<usize>,
    pub yields_to: Vec<usize>,
}

impl TurnPath {
    fn new(city: &City, junction: &Junction, turn: &Turn) -> Self {
        let roads = [&turn.from, &turn.to].map(|lane| city.layout.road(&lane.0));
        let mut levels = vec![junction.level, roads[0].profile.level, roads[1].profile.level];
        levels.dedup();
        let curve = turns::find(city, junction, turn, &levels);
        let points = lanes::draped(&curve::flatten(&curve), lanes::HEIGHT_STEP_M, |place| city.on_turn(place, &levels));
        let bend = |&[a, b, c]: &[DVec2; 3]| 2.0 * plane::turn(b - a, c - b).abs() / (a.distance(b) + b.distance(c));
        let curvature = curve::sample(&curve, 2.0).array_windows().map(bend).fold(0.0, f64::max);
        let limit_km_h = roads[0].profile.speed_km_h.min(roads[1].profile.speed_km_h);
        Self {
            id: format!("{}>{}", lanes::name(&turn.from), lanes::name(&turn.to)),
            speed_km_h: ((COMFORTABLE_ACCELERATION / curvature).sqrt() * KM_H_PER_M_S)
                .max(MIN_TURN_SPEED_KM_H)
                .min(limit_km_h)
                .round(),
            curve,
            points,
            levels,
            conflicts: Vec::new(),
            yields_to: Vec::new(),
        }
    }

    fn segments(&self) -> impl Iterator<Item = [DVec2; 2]> {
        self.points.array_windows().map(|ends| ends.map(DVec3::truncate))
    }

    /// Whether a car on it comes within some distance of a line.
    pub fn passes(&self, line: [DVec2; 2], distance_m: f64) -> bool {
        let near = Rect::around(line).grown(distance_m);
        self.segments().filter(|&segment| near.touches(Rect::around(segment))).any(|segment| {
            let is_near = |ends: [DVec2; 2], other: [DVec2; 2]| {
                ends.iter().any(|&end| plane::distance_to(other, end) < distance_m)
            };
            plane::crossing(segment, line).is_some() || is_near(segment, line) || is_near(line, segment)
        })
    }
}

impl JunctionTraffic {
    pub fn new(
        city: &City,
        junction: &Junction,
        crossings: &HashMap<&str, Vec<&Crossing>>,
        settings: &Settings,
    ) -> Self {
        let mut paths: Vec<TurnPath> = junction.turns.iter().map(|turn| TurnPath::new(city, junction, turn)).collect();
        for (a, b) in (0..paths.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
            let is_in_the_way = paths[b].segments().any(|segment| paths[a].passes(segment, 2.0 * HALF_CAR_M));
            if junction.turns[a].from != junction.turns[b].from && is_in_the_way {
                paths[a].conflicts.push(b);
                paths[b].conflicts.push(a);
                let [waiting, going] = if goes_first(city, junction, &paths, [a, b]) { [b, a] } else { [a, b] };
                paths[waiting].yields_to.push(going);
            }
        }
        let phases = if junction.control == Control::Signals {
            signals::phases(city, junction, &paths, crossings, settings)
        } else {
            Vec::new()
        };
        let at = world_point(city.on_road(junction.at, junction.level));
        Self { id: junction.id.clone(), at, form: junction.form, control: junction.control, phases, turns: paths }
    }
}

/// The main road goes before the others, straight on before a turn, and then whoever comes from the curb's side.
fn goes_first(city: &City, junction: &Junction, paths: &[TurnPath], pair: [usize; 2]) -> bool {
    let drive_on = city.layout.drive_on;
    let rank = |number: usize| {
        let turn = &junction.turns[number];
        let road = city.layout.road(&turn.from.0);
        let order = match turn.direction {
            Direction::Straight => 3,
            Direction::UTurn => 0,
            direction if (direction == Direction::Right) == (drive_on == Side::Right) => 2,
            _ => 1,
        };
        (road.profile.roundabout, !junction.gives_way(road), order)
    };
    let [first, second] = pair.map(|number| paths[number].curve[0].0[1] - paths[number].curve[0].0[0]);
    rank(pair[0]).cmp(&rank(pair[1])).then((first.perp_dot(second) * drive_on.sign()).total_cmp(&0.0)).is_gt()
}
