//! Volumes that people appear in: each piece of sidewalk, and each park and plaza.

use anyhow::Result;
use bakehouse_city::plane::{self, BoxIndex, Rect, Shape};
use bakehouse_city::{Area, AreaKind, FaceKind, rounded};
use rayon::prelude::*;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::City;

/// People for each 100 m² of sidewalk or plaza, and of park.
const DEFAULT_CROWD: f64 = 2.0;
const DEFAULT_PARK_CROWD: f64 = 0.3;
const DEFAULT_PEOPLE: &str = "resident";
/// A volume reaches so far above its highest ground.
const HEADROOM_M: f64 = 2.0;
const MIN_AREA_M2: f64 = 10.0;
const TOLERANCE_M: f64 = 0.05;

#[derive(Serialize)]
pub struct Volume {
    id: String,
    kind: &'static str,
    district: Option<String>,
    /// Rings of X and Z: the outline, then any holes.
    rings: Vec<Vec<[f64; 2]>>,
    bottom: f64,
    top: f64,
    #[serde(rename = "area")]
    area_m2: f64,
    /// The mean number of people in it.
    pub count: f64,
    /// The share of each kind of person.
    people: Map<String, Value>,
}

struct Ground<'a> {
    id: &'a str,
    kind: &'static str,
    level: i32,
    district: Option<&'a String>,
    own: Option<&'a Area>,
    shapes: Vec<Shape>,
}

pub fn volumes(city: &City) -> Result<Vec<Volume>> {
    let layout = city.layout;
    let sidewalks = layout.faces.iter().filter(|face| face.kind == FaceKind::Sidewalk);
    let mut grounds: Vec<Ground> = sidewalks
        .map(|face| Ground {
            id: &face.id,
            kind: "sidewalk",
            level: face.level,
            district: face.district.as_ref(),
            own: None,
            shapes: face.shapes.clone(),
        })
        .collect();
    let blocks = BoxIndex::new(
        layout.faces.iter().map(|face| Rect::of_shapes(if face.kind == FaceKind::Block { &face.shapes } else { &[] })),
    );
    for area in &layout.areas {
        let kind = match area.kind {
            AreaKind::Park => "park",
            AreaKind::Plaza => "plaza",
            _ => continue,
        };
        for block in blocks.sorted(Rect::of_shapes(&area.shapes)).into_iter().map(|face| &layout.faces[face]) {
            let shapes = plane::intersection(&area.shapes, &block.shapes);
            grounds.push(Ground {
                id: &area.id,
                kind,
                level: 0,
                district: block.district.as_ref(),
                own: Some(area),
                shapes,
            });
        }
    }

    // Nobody appears in water, in a building or over a hole.
    let barred: Vec<&Area> = layout
        .areas
        .iter()
        .filter(|area| matches!(area.kind, AreaKind::Water | AreaKind::Building) || area.is_hole())
        .collect();
    let near_barred = BoxIndex::new(barred.iter().map(|area| Rect::of_shapes(&area.shapes)));
    let districts: Vec<&Area> = layout.areas.iter().filter(|area| area.kind == AreaKind::District).collect();
    let fill = |ground: &Ground| {
        let district = districts.iter().copied().find(|area| Some(area.name()) == ground.district.map(String::as_str));
        let sources = || ground.own.into_iter().chain(district);
        let people = sources()
            .find_map(|area| area.people().transpose())
            .transpose()?
            .unwrap_or(vec![(DEFAULT_PEOPLE.into(), 1.0)]);
        let crowd = match sources()
            .take(if ground.kind == "park" { 1 } else { 2 })
            .find_map(|area| area.crowd().transpose())
            .transpose()?
        {
            Some(crowd) => crowd,
            None if ground.kind == "park" => DEFAULT_PARK_CROWD,
            None => DEFAULT_CROWD,
        };
        let near = near_barred.sorted(Rect::of_shapes(&ground.shapes)).into_iter().map(|number| barred[number]);
        let near = near.filter(|area| area.kind != AreaKind::Water && ground.level == 0 || ground.own.is_some());
        let open = plane::difference(&ground.shapes, &near.flat_map(|area| area.shapes.clone()).collect::<Vec<_>>());
        let volume = |shape: &[Shape]| {
            let area_m2 = plane::area(shape);
            let rings: Shape = shape[0]
                .iter()
                .map(|ring| plane::simplified_ring(ring, TOLERANCE_M))
                .filter(|ring| ring.len() >= 3)
                .collect();
            let outline = plane::edges(rings.first()?).flat_map(|edge| plane::points_along(edge, 10.0));
            let heights_m = outline.map(|place| city.heights.raised(place, ground.level));
            let [bottom, top] =
                heights_m.fold([f64::MAX, f64::MIN], |[low, high], height_m| [low.min(height_m), high.max(height_m)]);
            (area_m2 >= MIN_AREA_M2).then(|| Volume {
                id: ground.id.to_owned(),
                kind: ground.kind,
                district: ground.district.cloned(),
                rings: rings
                    .iter()
                    .map(|ring| ring.iter().map(|place| [place.x, -place.y].map(rounded)).collect())
                    .collect(),
                bottom: rounded(bottom),
                top: rounded(top + HEADROOM_M),
                area_m2: rounded(area_m2),
                count: rounded(area_m2 * crowd / 100.0),
                people: people.iter().map(|(name, share)| (name.clone(), rounded(*share).into())).collect(),
            })
        };
        anyhow::Ok(open.chunks(1).filter_map(volume).collect::<Vec<_>>())
    };
    let mut volumes: Vec<Volume> =
        grounds.par_iter().map(fill).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
    bakehouse_city::make_unique(volumes.iter_mut().map(|volume| &mut volume.id));
    Ok(volumes)
}
