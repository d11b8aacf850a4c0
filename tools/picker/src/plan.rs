//! What the page draws of a layout. Places are the world's X and Z.

use bakehouse_city::records::Place;
use bakehouse_city::{Area, AreaKind, Layout, Profile, Road, rounded};
use serde::Serialize;

#[derive(Serialize)]
pub struct Plan<'a> {
    credit: Option<&'a str>,
    boundary: Vec<Vec<Place>>,
    roads: Vec<PlanRoad<'a>>,
    areas: Vec<PlanArea<'a>>,
    holes: Vec<Vec<Vec<Place>>>,
    /// Each with its width.
    paths: Vec<(Vec<Place>, f64)>,
    /// Each with its radius.
    turning_circles: Vec<(Place, f64)>,
}

#[derive(Serialize)]
struct PlanRoad<'a> {
    id: &'a str,
    streets: &'a [String],
    name: Option<&'a str>,
    district: Option<&'a str>,
    /// It lies inside a junction.
    inner: bool,
    line: Vec<Place>,
    /// Of each point of the line.
    heights: Vec<f64>,
    #[serde(flatten)]
    profile: &'a Profile,
}

#[derive(Serialize)]
struct PlanArea<'a> {
    kind: AreaKind,
    name: &'a str,
    rings: Vec<Vec<Place>>,
}

fn rings_of(shapes: &[bakehouse_city::plane::Shape]) -> Vec<Vec<Place>> {
    shapes.iter().flatten().map(|ring| ring.iter().copied().map(Place).collect()).collect()
}

impl<'a> Plan<'a> {
    pub fn of(layout: &'a Layout) -> Self {
        let road = |road: &'a Road| PlanRoad {
            id: &road.id,
            streets: &road.streets,
            name: road.text("name"),
            district: road.district.as_deref(),
            inner: road.inner,
            line: road.line.places().map(Place).collect(),
            heights: road.line.points().iter().map(|point| rounded(point.z)).collect(),
            profile: &road.profile,
        };
        let is_shown =
            |area: &&Area| matches!(area.kind, AreaKind::District | AreaKind::Park | AreaKind::Plaza | AreaKind::Water);
        let area = |area: &'a Area| PlanArea { kind: area.kind, name: area.name(), rings: rings_of(&area.shapes) };
        Self {
            credit: layout.credit.as_deref(),
            boundary: rings_of(&layout.boundary),
            roads: layout.roads.iter().map(road).collect(),
            areas: layout.areas.iter().filter(is_shown).map(area).collect(),
            holes: layout.areas.iter().filter(|area| area.is_hole()).map(|area| rings_of(&area.shapes)).collect(),
            paths: layout.paths.iter().map(|path| (path.line.places().map(Place).collect(), path.width_m)).collect(),
            turning_circles: layout
                .junctions
                .iter()
                .filter(|it| it.radius_m > 0.0)
                .map(|it| (Place(it.at), it.radius_m))
                .collect(),
        }
    }
}
