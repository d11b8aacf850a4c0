//! Gives every road its heights, and the layout its land.

mod base;
mod check;
mod clearance;
mod land;
mod stations;
mod terrain;

use bakehouse_city::plane::{self, Rect};
use bakehouse_city::{Form, HeightGrid, Line, Problem, Road, rounded};
use glam::{DMat2, DVec2};
use rayon::prelude::*;

pub use self::check::{sunken_water, warped_roads};
use self::stations::Stations;
pub use self::terrain::Terrain;
use crate::Settings;
use crate::junctions::Network;

/// A road's line keeps within this of its heights.
const TOLERANCE_M: f64 = 0.01;
/// A road is flagged if it is steeper than this, and than `--max-grade`.
const FLAGGED_GRADE: f64 = 0.2;
/// No road leans more into a junction.
const MAX_TILT: f64 = 0.2;

/// The value at a station, between those that are known; beyond them it is that of the nearest. Without any, it is not
/// a number.
pub fn interpolate(known: &[(f64, f64)], station: f64) -> f64 {
    let after = known.partition_point(|&(at, _)| at <= station);
    match (known[..after].last(), known.get(after)) {
        (Some(&(from, low)), Some(&(to, high))) => low + (high - low) * (station - from) / (to - from),
        (Some(&(_, value)), None) | (None, Some(&(_, value))) => value,
        (None, None) => f64::NAN,
    }
}

/// A line's steepest grade over a car's length or so, and where that is.
pub fn steepest(line: &Line) -> (f64, DVec2) {
    const LENGTH_M: f64 = 5.0;
    let stations: Vec<f64> = plane::steps(0.0, line.length(), LENGTH_M).collect();
    let grades = stations
        .array_windows()
        .map(|&[from, to]| ((line.at(to).z - line.at(from).z).abs() / (to - from), line.beside(from, 0.0)));
    grades.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
}

/// Gives the land: the terrain, or else one that follows the streets, or none if all is flat.
pub fn grade(
    network: &mut Network,
    terrain: Option<HeightGrid>,
    bounds: Rect,
    settings: &Settings,
    problems: &mut Vec<Problem>,
) -> Option<HeightGrid> {
    let stations = Stations::new(network);
    let max_grade = settings.max_grade_percent / 100.0;
    let base = base::solve(network, &stations, terrain.as_ref(), max_grade, problems);
    let lifts_m = clearance::lifts(network, &stations, &base, terrain.as_ref(), problems);
    let heights_m: Vec<f64> = base.heights_m.iter().zip(lifts_m).map(|(base_m, lift_m)| base_m + lift_m).collect();

    let raise = |(index, road): (usize, &mut Road)| {
        road.line = raised(&road.line, &stations.profile(index, &heights_m));
        let (grade, at) = steepest(&road.line);
        (grade > FLAGGED_GRADE.max(max_grade * 1.05)).then(|| {
            let message = format!("it climbs at {:.0}%; lengthen it, or change the heights at its ends", grade * 100.0);
            Problem::new(&road.id, at, message)
        })
    };
    problems.par_extend(network.roads.par_iter_mut().enumerate().filter_map(raise));
    lean_into_junctions(network);
    terrain.or_else(|| land::following(network, &stations, &base.heights_m, bounds))
}

/// A line with heights, and the further points that they need.
fn raised(line: &Line, profile: &[(f64, f64)]) -> Line {
    /// A point so near a corner would change the curbs beside it.
    const MIN_SPACING_M: f64 = 1.0;
    let error = |first: usize, between: usize, last: usize| {
        (interpolate(&[profile[first], profile[last]], profile[between].0) - profile[between].1).abs() / TOLERANCE_M
    };
    let is_apart = |station: &f64| line.stations().iter().all(|other| (other - station).abs() > MIN_SPACING_M);
    let mut stations: Vec<f64> =
        plane::essential(profile.len(), error).into_iter().map(|index| profile[index].0).filter(is_apart).collect();
    stations.extend(line.stations());
    stations.sort_by(f64::total_cmp);
    let point = |station: f64| line.at(station).with_z(interpolate(profile, station)).map(rounded);
    Line::new(stations.into_iter().map(point)).unwrap_or_else(|| line.clone())
}

/// Fits a plane to the grades of each node's arms. Each arm then leans as that plane does.
fn lean_into_junctions(network: &mut Network) {
    /// Keeps the fit level across arms that all lie in one line.
    const DAMPING: f64 = 0.03;
    const MIN_RUN_M: f64 = 8.0;
    for node in network.nodes.iter().filter(|node| matches!(node.form, Form::Junction | Form::Bend)) {
        let mut matrix = DMat2::IDENTITY * DAMPING;
        let mut sum = DVec2::ZERO;
        for arm in &node.arms {
            let road = &network.roads[arm.link];
            let run_m = road.ends[arm.end].mouth_m.max(MIN_RUN_M).min(road.line.length());
            let step = (road.line.at(road.station(arm.end, run_m)) - road.line.at(road.station(arm.end, 0.0))) / run_m;
            matrix += DMat2::from_cols(step.truncate() * step.x, step.truncate() * step.y);
            sum += step.truncate() * step.z;
        }
        let gradient = (matrix.inverse() * sum).clamp_length_max(MAX_TILT);
        for arm in &node.arms {
            let road = &mut network.roads[arm.link];
            road.ends[arm.end].tilt = rounded(gradient.dot(road.line.tangent(road.mouths()[arm.end]).perp()));
        }
    }
}
