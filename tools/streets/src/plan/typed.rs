//! From a feature's shape and properties to a street, a polygon or a note.

use anyhow::{Context, Result, bail, ensure};
use bakehouse_city::geojson::{Fields, Properties};
use bakehouse_city::plane::{self, Rect};
use bakehouse_city::{Area, AreaKind, Control, Direction, Footpath, Line, MAX_EXTENT_M};
use glam::DVec3;

use super::overlay::Named;
use super::{Feature, Figure, Note, Plan, Restriction, Says, Street, profile};
use crate::settings::MAX_HEIGHT_M;

const DEFAULT_PATH_WIDTH_M: f64 = 2.0;
const MAX_CROSSING_WIDTH_M: f64 = 20.0;
const MAX_CURB_RADIUS_M: f64 = 30.0;
/// A curve has a point about this often.
const CURVE_STEP_M: f64 = 3.0;
/// The layout has keys of its own by these names, so a plan's are carried through as `plan_KEY`.
const LAYOUT_KEYS: [&str; 9] =
    ["district", "ends", "inner", "junction", "road", "station", "streets", "level", "marked"];

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Street,
    Alley,
    Path,
    Area(AreaKind),
    Crossing,
    Junction,
    Restriction,
}

pub const KINDS: [(&str, Kind); 13] = [
    ("street", Kind::Street),
    ("alley", Kind::Alley),
    ("path", Kind::Path),
    ("district", Kind::Area(AreaKind::District)),
    ("park", Kind::Area(AreaKind::Park)),
    ("plaza", Kind::Area(AreaKind::Plaza)),
    ("water", Kind::Area(AreaKind::Water)),
    ("building", Kind::Area(AreaKind::Building)),
    ("modifier", Kind::Area(AreaKind::Modifier)),
    ("boundary", Kind::Area(AreaKind::Boundary)),
    ("crossing", Kind::Crossing),
    ("junction", Kind::Junction),
    ("restriction", Kind::Restriction),
];

/// The kind that some properties give, if it is known.
pub fn kind_of(properties: &Properties) -> Option<Kind> {
    Fields::of(properties).choice("kind", &KINDS).ok().flatten()
}

/// The kind that a layer's or an object's name gives, such as `Parks` or `water.001`.
pub fn kind_in_name(name: &str) -> Option<&'static str> {
    let word = name.split(|letter: char| !letter.is_alphabetic()).next()?.to_lowercase();
    KINDS.iter().map(|(kind, _)| *kind).find(|kind| word == *kind || word.strip_suffix('s') == Some(kind))
}

pub fn add(plan: &mut Plan, Named { id, feature }: Named) -> Result<()> {
    let at = feature.figure.points().next().map(|first| format!(" at {:.1}, {:.1}", first.x, first.y));
    let place = format!("{} `{id}`{}", feature.place, at.unwrap_or_default());
    let left_out = convert(plan, &id, feature).with_context(|| place.clone())?;
    plan.warnings.extend(left_out.map(|cause| format!("{place} is left out: {cause}")));
    Ok(())
}

/// Gives the cause, if it leaves the feature out.
fn convert(plan: &mut Plan, id: &str, feature: Feature) -> Result<Option<&'static str>> {
    let Feature { figure, properties, is_imported, .. } = feature;
    let extent = Rect::around(figure.points().map(|point| point.truncate()));
    ensure!(figure.points().all(|point| point.truncate().is_finite()), "a coordinate is not a finite number");
    ensure!(
        extent.size().max_element() <= MAX_EXTENT_M,
        "it is {:.0} km across, and the limit is {} km; check --scale, and that GeoJSON in metres has \"units\": \"metres\"",
        extent.size().max_element() / 1000.0,
        MAX_EXTENT_M / 1000.0
    );
    ensure!(
        figure.points().all(|point| point.z.is_nan() || point.z.abs() <= MAX_HEIGHT_M),
        "a height is beyond {MAX_HEIGHT_M} m"
    );
    let mut fields = Fields(properties);
    let kind = match (fields.choice("kind", &KINDS)?, &figure) {
        (Some(kind), _) => kind,
        (None, Figure::Lines(_)) => Kind::Street,
        (None, Figure::Polygons(_)) => bail!("a polygon needs a `kind`, such as park, district, building or boundary"),
        (None, _) => return Ok(Some("a point needs a `kind`: crossing, junction or restriction")),
    };
    match kind {
        Kind::Street | Kind::Alley | Kind::Path => {
            let lines = lines_of(figure, fields.switch("curve")? == Some(true))?;
            if lines.is_empty() {
                return Ok((!is_imported).then_some("it has no length"));
            } else if kind == Kind::Path {
                let width_m = fields.number("width", 0.1..=profile::MAX_WIDTH_M)?.unwrap_or(DEFAULT_PATH_WIDTH_M);
                let path = |line| Footpath { id: id.to_owned(), width_m, properties: fields.0.clone(), line };
                plan.paths.extend(lines.iter().filter_map(|line| Line::flat(line.places())).map(path));
            } else {
                let profile = profile::read(&mut fields, kind == Kind::Alley, is_imported)?;
                let properties = carried(fields);
                let street = |line| Street {
                    id: id.to_owned(),
                    line,
                    profile: profile.clone(),
                    properties: properties.clone(),
                    is_imported,
                };
                plan.streets.extend(lines.into_iter().map(street));
            }
        }
        Kind::Area(kind) => {
            let polygons = match figure {
                Figure::Polygons(polygons) => polygons,
                Figure::Lines(lines) => lines.into_iter().map(|line| vec![line]).collect(),
                _ => bail!("it must be a polygon"),
            };
            let flat = |ring: Vec<DVec3>| ring.into_iter().map(DVec3::truncate).collect();
            let parts = polygons.into_iter().flat_map(|rings| plane::mended(rings.into_iter().map(flat).collect()));
            let area = Area {
                kind,
                id: id.to_owned(),
                properties: fields.0,
                shapes: plane::union(&parts.collect::<Vec<_>>()),
            };
            area.check()?;
            if area.shapes.is_empty() {
                ensure!(kind != AreaKind::Boundary, "the boundary has no area; draw it again");
                return Ok((!is_imported).then_some("it has no area"));
            }
            plan.areas.push(area);
        }
        Kind::Crossing | Kind::Junction | Kind::Restriction => {
            let places = match &figure {
                Figure::Points(points) => points.iter().map(|point| point.truncate()).collect(),
                _ => vec![extent.centre()],
            };
            for at in places {
                plan.notes.push(Note { id: id.to_owned(), at, says: read_note(kind, fields.clone())?, is_imported });
            }
        }
    }
    Ok(None)
}

fn carried(Fields(properties): Fields) -> Properties {
    let rename = |key: String| if LAYOUT_KEYS.contains(&key.as_str()) { format!("plan_{key}") } else { key };
    properties.into_iter().map(|(key, value)| (rename(key), value)).collect()
}

fn read_note(kind: Kind, mut fields: Fields) -> Result<Says> {
    if kind == Kind::Crossing {
        let width_m = fields.number("width", 0.0..=MAX_CROSSING_WIDTH_M)?;
        let marked = fields.switch("marked")?.unwrap_or(true);
        return Ok(Says::Crossing { width_m, marked, properties: carried(fields) });
    } else if kind == Kind::Junction {
        let controls = [("signals", Control::Signals), ("stop", Control::Stop), ("yield", Control::Yield)];
        let control = fields.choice("control", &controls)?;
        let curb_radius_m = fields.number("curb_radius", 0.0..=MAX_CURB_RADIUS_M)?;
        ensure!(control.is_some() || curb_radius_m.is_some(), "it changes nothing; give `control` or `curb_radius`");
        return Ok(Says::Junction { control, curb_radius_m });
    }
    let directions = [
        ("left", Direction::Left),
        ("straight", Direction::Straight),
        ("right", Direction::Right),
        ("u_turn", Direction::UTurn),
    ];
    let direction = fields.choice("turn", &directions)?;
    let to = fields.text("to");
    ensure!(direction.is_some() || to.is_some(), "it forbids nothing; give `turn`, or a street's id as `to`");
    let only = fields.switch("only")? == Some(true);
    Ok(Says::Restriction(Restriction { from: fields.text("from"), to, direction, only }))
}

/// A polygon's outline is a street that runs in a ring.
fn lines_of(figure: Figure, is_curve: bool) -> Result<Vec<Line>> {
    let closed = |ring: Vec<DVec3>| ring.iter().chain(ring.first()).copied().collect();
    let lines = match figure {
        Figure::Lines(lines) => lines,
        Figure::Polygons(polygons) => polygons.into_iter().flatten().map(closed).collect(),
        _ => bail!("it must be a line"),
    };
    let lines = lines.into_iter().filter_map(Line::new).filter_map(|line| Line::new(with_every_height(&line)));
    Ok(if is_curve { lines.filter_map(|line| Line::new(spline(line.points()))).collect() } else { lines.collect() })
}

/// Where only some points have heights, those between take theirs from them.
fn with_every_height(line: &Line) -> Vec<DVec3> {
    let stations = line.stations().iter().zip(line.points());
    let known: Vec<(f64, f64)> =
        stations.clone().map(|(&at, point)| (at, point.z)).filter(|(_, z)| !z.is_nan()).collect();
    stations.map(|(&station, point)| point.with_z(crate::heights::interpolate(&known, station))).collect()
}

/// A smooth line through every point: cubics whose handles are a third of their own chord, so that none overshoots.
fn spline(points: &[DVec3]) -> Vec<DVec3> {
    let last = points.len() - 1;
    let is_ring = last > 2 && points[0].truncate() == points[last].truncate();
    let chord =
        |index: usize| (points[index + 1] - points[index]) / (points[index + 1] - points[index]).truncate().length();
    let tangent = |index: usize| {
        let [before, after] = match index {
            _ if is_ring => [(index + last - 1) % last, index % last],
            _ => [index.saturating_sub(1), index.min(last - 1)],
        };
        let mean = chord(before).midpoint(chord(after));
        mean.truncate().normalize_or_zero().extend(mean.z)
    };
    let mut curve = vec![points[0]];
    for (index, &[from, to]) in points.array_windows().enumerate() {
        let length_m = from.truncate().distance(to.truncate());
        let handles = [from + tangent(index) * length_m / 3.0, to - tangent(index + 1) * length_m / 3.0];
        let at = |share: f64| plane::bezier(&[from, handles[0], handles[1], to], share);
        curve.extend(plane::steps(0.0, 1.0, CURVE_STEP_M / length_m).skip(1).map(at));
    }
    curve
}
