//! Plans in GeoJSON.

use anyhow::{Context, Result, anyhow, bail, ensure};
use bakehouse_city::geojson::{self, Geometry, Position, Properties};
use bakehouse_files::text;
use serde::Deserialize;
use serde_json::Value;

use super::{Feature, Figure, Layer, OSM_CREDIT};

/// EPSG's codes for longitude and latitude, and for Web Mercator.
const GEOGRAPHIC_CODES: [std::ops::RangeInclusive<u32>; 4] = [4000..=4999, 6318..=6319, 6668..=6668, 7843..=7844];
const WEB_MERCATOR_CODES: [u32; 2] = [3857, 900_913];
const WEB_MERCATOR_RADIUS_M: f64 = 6_378_137.0;

#[derive(PartialEq)]
enum Units {
    Degrees,
    Metres,
    /// Its metres are true only at the equator.
    WebMercator,
}

#[derive(Deserialize)]
struct Stored {
    #[serde(default)]
    id: Value,
    #[serde(default)]
    properties: Option<Properties>,
    #[serde(default)]
    geometry: Value,
}

/// `scale` is for a projected system in feet.
pub fn read(text: &str, scale: f64) -> Result<Layer> {
    let mut document: Value = serde_json::from_str(text).map_err(|error| anyhow!("this is not valid JSON: {error}"))?;
    ensure!(document.get("layout_version").is_none(), "this is a layout; give the plan that it was made from");
    let units = units(&document)?;
    let scale = if document.get("units").is_some() { 1.0 } else { scale };
    let mut layer = Layer { in_degrees: units != Units::Metres, credit: credit(&document), ..Layer::default() };
    let stored = match document["type"].as_str() {
        Some("FeatureCollection") => match document["features"].take() {
            Value::Array(features) => features,
            _ => bail!("its `features` is not a list"),
        },
        Some("Feature") => vec![document],
        _ => bail!("this is not a GeoJSON FeatureCollection; export it as one"),
    };
    for (number, stored) in (1..).zip(stored) {
        let place = format!("feature {number}");
        let Stored { id, properties, geometry } = Stored::deserialize(stored).with_context(|| place.clone())?;
        let mut properties = properties.unwrap_or_default();
        if properties.get("id").is_none_or(Value::is_null) && !id.is_null() {
            properties.insert("id".into(), id);
        }
        let named = || match properties.get("id") {
            Some(id) => format!("{place} `{}`", id.as_str().map_or_else(|| id.to_string(), str::to_owned)),
            None => place.clone(),
        };
        for mut figure in figures(geometry).with_context(named)? {
            match units {
                Units::Metres => figure.map(|point| point * scale),
                Units::WebMercator => figure.map(|point| {
                    let angles = point / WEB_MERCATOR_RADIUS_M;
                    angles.with_y(libm::atan(libm::sinh(angles.y))).map(f64::to_degrees)
                }),
                Units::Degrees => ensure!(
                    figure.points().all(|point| point.x.abs() <= 360.0 && point.y.abs() <= 90.0),
                    "{}: its coordinates are not degrees; if they are metres, add \"units\": \"metres\" beside \"features\"",
                    named()
                ),
            }
            layer.features.push(Feature {
                place: place.clone(),
                figure,
                properties: properties.clone(),
                is_imported: false,
            });
        }
    }
    Ok(layer)
}

fn units(document: &Value) -> Result<Units> {
    if let Some(units) = document.get("units") {
        return match units.as_str().unwrap_or_default().to_lowercase().as_str() {
            "metres" | "meters" | "m" => Ok(Units::Metres),
            "degrees" => Ok(Units::Degrees),
            other => bail!("{}", text::unknown("units", other, ["metres", "degrees"])),
        };
    }
    let crs = &document["crs"];
    let Some(name) = crs["properties"]["name"].as_str().or(crs.as_str()) else { return Ok(Units::Degrees) };
    let code = name.rsplit([':', '/']).next().and_then(|code| code.parse::<u32>().ok());
    Ok(match code {
        Some(code) if WEB_MERCATOR_CODES.contains(&code) => Units::WebMercator,
        Some(code) if GEOGRAPHIC_CODES.iter().any(|codes| codes.contains(&code)) => Units::Degrees,
        _ if name.contains("CRS8") => Units::Degrees,
        _ => Units::Metres,
    })
}

/// Its own `credit`, or OpenStreetMap's for an export of that.
fn credit(document: &Value) -> Option<String> {
    let notices = ["copyright", "attribution", "generator"].map(|key| document[key].as_str().unwrap_or_default());
    let is_osm = notices.iter().any(|notice| notice.to_lowercase().contains("openstreetmap"));
    document["credit"].as_str().or(is_osm.then_some(OSM_CREDIT)).map(str::to_owned)
}

fn figures(geometry: Value) -> Result<Vec<Figure>> {
    if geometry.is_null() {
        return Ok(vec![Figure::None]);
    }
    let lists = |lists: &[Vec<Position>]| lists.iter().map(|list| geojson::points(list)).collect::<Result<Vec<_>>>();
    let mut pending = vec![Geometry::deserialize(geometry).context("its geometry is damaged")?];
    let mut figures = Vec::new();
    while let Some(geometry) = pending.pop() {
        figures.push(match geometry {
            Geometry::Point { coordinates } => Figure::Points(vec![geojson::point(&coordinates)?]),
            Geometry::MultiPoint { coordinates } => Figure::Points(geojson::points(&coordinates)?),
            Geometry::LineString { coordinates } => Figure::Lines(lists(&[coordinates])?),
            Geometry::MultiLineString { coordinates } => Figure::Lines(lists(&coordinates)?),
            Geometry::Polygon { coordinates } => Figure::Polygons(vec![lists(&coordinates)?]),
            Geometry::MultiPolygon { coordinates } => {
                Figure::Polygons(coordinates.iter().map(|rings| lists(rings)).collect::<Result<_>>()?)
            }
            Geometry::GeometryCollection { geometries } => {
                pending.extend(geometries.into_iter().rev());
                continue;
            }
        });
    }
    Ok(figures)
}
