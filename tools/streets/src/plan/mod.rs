//! Plans in any format, laid over each other, as streets, polygons and notes in metres.

pub mod drive_on;
mod geojson;
mod image;
mod model;
mod nesting;
mod osm;
mod overlay;
mod palette;
mod profile;
mod projection;
mod svg;
mod typed;

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use bakehouse_city::geojson::Properties;
use bakehouse_city::plane::{self, Rect, Shape};
use bakehouse_city::{Area, AreaKind, Control, Direction, Footpath, Line, MAX_COORDINATE_M, MAX_EXTENT_M, Profile};
use bakehouse_files::{Inputs, catch_panics};
use bakehouse_geometry::Placement;
use glam::{DVec2, DVec3};

use self::projection::TangentPlane;
use crate::PlanOptions;

const OSM_CREDIT: &str = "Map data © OpenStreetMap contributors, ODbL 1.0: openstreetmap.org/copyright";
/// Six times Washington's, and a bound on time and memory.
const MAX_STREETS_M: f64 = 5e6;

/// What designers drew.
#[derive(Default)]
pub struct Plan {
    /// Its first file, for messages.
    pub(crate) name: String,
    pub(crate) origin: Option<[f64; 2]>,
    pub(crate) origin_follows_plan: bool,
    pub(crate) credit: Option<String>,
    pub(crate) streets: Vec<Street>,
    pub(crate) paths: Vec<Footpath>,
    pub(crate) areas: Vec<Area>,
    pub(crate) notes: Vec<Note>,
    /// What was left out or guessed.
    pub warnings: Vec<String>,
}

pub struct Street {
    pub id: String,
    /// Its heights are not numbers if the plan gives none.
    pub line: Line,
    pub profile: Profile,
    pub properties: Properties,
    pub is_imported: bool,
}

/// A point that changes the junction or road beside it.
pub struct Note {
    pub id: String,
    pub at: DVec2,
    pub says: Says,
    /// One from a map is passed over where it does not fit. A designer's is flagged.
    pub is_imported: bool,
}

pub enum Says {
    Crossing { width_m: Option<f64>, marked: bool, properties: Properties },
    Junction { control: Option<Control>, curb_radius_m: Option<f64> },
    Restriction(Restriction),
}

pub struct Restriction {
    pub from: Option<String>,
    pub to: Option<String>,
    pub direction: Option<Direction>,
    /// Whether it forbids every other turn, instead of this one.
    pub only: bool,
}

/// One file, as its reader leaves it.
#[derive(Default)]
struct Layer {
    features: Vec<Feature>,
    in_degrees: bool,
    /// An extract's own, or an image's.
    bounds: Option<Rect>,
    credit: Option<String>,
    warnings: Vec<String>,
}

#[derive(Clone)]
struct Feature {
    /// Where it is in its file, such as `feature 3`.
    place: String,
    figure: Figure,
    properties: Properties,
    is_imported: bool,
}

#[derive(Clone)]
enum Figure {
    /// It only corrects the properties of an earlier feature.
    None,
    Points(Vec<DVec3>),
    Lines(Vec<Vec<DVec3>>),
    /// Each is an outline and its holes, running either way.
    Polygons(Vec<Vec<Vec<DVec3>>>),
}

impl Figure {
    fn points(&self) -> Box<dyn Iterator<Item = &DVec3> + '_> {
        match self {
            Self::None => Box::new([].iter()),
            Self::Points(points) => Box::new(points.iter()),
            Self::Lines(lines) => Box::new(lines.iter().flatten()),
            Self::Polygons(polygons) => Box::new(polygons.iter().flatten().flatten()),
        }
    }

    fn map(&mut self, change: impl Fn(DVec2) -> DVec2) {
        let change = |point: &mut DVec3| *point = change(point.truncate()).extend(point.z);
        match self {
            Self::None => {}
            Self::Points(points) => points.iter_mut().for_each(change),
            Self::Lines(lines) => lines.iter_mut().flatten().for_each(change),
            Self::Polygons(polygons) => polygons.iter_mut().flatten().flatten().for_each(change),
        }
    }
}

/// A place without a height.
fn unraised(place: DVec2) -> DVec3 {
    place.extend(f64::NAN)
}

impl Layer {
    fn read(path: &Path, placement: Placement, inputs: &Inputs) -> Result<Self> {
        if bakehouse_model::Format::of(path).is_some() {
            let model = bakehouse_model::read(path, placement, inputs)?;
            return model::read(&model).with_context(|| path.display().to_string());
        }
        let bytes = inputs.read(path)?;
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let text = || bakehouse_files::text::decode_strictly(path, &bytes);
        let layer = match extension.as_str() {
            _ if bytes.is_empty() => bail!("{}: the file is empty, as when an export is stopped", path.display()),
            "geojson" | "json" => geojson::read(&text()?, placement.scale),
            "svg" => text().map(|text| catch_panics(|| svg::read(&text, placement.scale)))?,
            "osm" | "xml" => osm::read_xml(text()?.as_bytes()),
            "gz" => osm::read_xml(std::io::BufReader::new(flate2::read::MultiGzDecoder::new(&bytes[..]))),
            "pbf" => catch_panics(|| osm::read_pbf(&bytes)),
            _ if bakehouse_texture::is_image_name(path) => image::read(&bytes, placement.scale),
            _ => bail!(
                "{}: this is not a plan format that is read; save it as .geojson, .osm, .osm.gz, .pbf, .svg, .glb or .png",
                path.display()
            ),
        };
        layer.with_context(|| path.display().to_string())
    }

    /// Its own bounds, or else those of its features.
    fn extent(&self) -> Rect {
        let places = self.features.iter().flat_map(|feature| feature.figure.points()).map(|point| point.truncate());
        self.bounds.unwrap_or_else(|| Rect::around(places))
    }

    /// Takes it from degrees to metres. The first to need an origin chooses it.
    fn project(&mut self, origin: &mut Option<[f64; 2]>) {
        let Some(first) = self.features.iter().find_map(|feature| feature.figure.points().next().copied()) else {
            return;
        };
        // A map may lie across the date line.
        let unwrap = |place: DVec2| place + DVec2::X * 360.0 * ((first.x - place.x) / 360.0).round();
        self.features.iter_mut().for_each(|feature| feature.figure.map(unwrap));
        // To OpenStreetMap's precision, so that the layout's file can state it exactly.
        let plane = TangentPlane::new(*origin.get_or_insert(((self.extent().centre() * 1e7).round() / 1e7).into()));
        self.features.iter_mut().for_each(|feature| feature.figure.map(|place| plane.project(place)));
        self.bounds =
            self.bounds.map(|bounds| Rect::around(bounds.ring().into_iter().map(|corner| plane.project(corner))));
    }
}

impl Plan {
    /// Reads each file, and lays it over those before it.
    pub fn read(options: &PlanOptions, inputs: &Inputs) -> Result<Self> {
        let mut plan = Self { name: options.files[0].display().to_string(), origin: options.origin, ..Self::default() };
        let mut features = Vec::new();
        let mut bounds = None;
        let mut has_degrees = false;
        for path in &options.files {
            let mut layer = Layer::read(path, options.source.into(), inputs)?;
            if layer.in_degrees {
                has_degrees = true;
                layer.project(&mut plan.origin);
            }
            bounds = [bounds, layer.bounds]
                .into_iter()
                .flatten()
                .reduce(|a: Rect, b| Rect::around([a.min, a.max, b.min, b.max]));
            plan.credit = plan.credit.or(layer.credit);
            plan.warnings.extend(layer.warnings.iter().map(|warning| format!("{}: {warning}", path.display())));
            overlay::lay_over(&mut features, layer.features, path, &mut plan.warnings)?;
        }
        for feature in features {
            typed::add(&mut plan, feature)?;
        }
        bakehouse_city::make_unique(plan.areas.iter_mut().map(|area| &mut area.id));
        bakehouse_city::make_unique(plan.paths.iter_mut().map(|path| &mut path.id));
        if let (Some(bounds), None) = (bounds, plan.boundary()) {
            let shapes = plane::union(&[vec![bounds.ring()]]);
            plan.areas.push(Area {
                kind: AreaKind::Boundary,
                id: "boundary".into(),
                properties: Properties::new(),
                shapes,
            });
        }
        plan.origin_follows_plan = plan.origin != options.origin;
        plan.check(has_degrees).with_context(|| plan.name.clone())?;
        Ok(plan)
    }

    fn check(&self, has_degrees: bool) -> Result<()> {
        let advice = match Path::new(&self.name) {
            path if bakehouse_model::Format::of(path).is_some() => {
                "draw one as a curve with no bevel, and from Blender export glTF with Loose Edges"
            }
            path if bakehouse_texture::is_image_name(path) => "paint one in black",
            path if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("svg")) => {
                "draw one as a stroke, and do not turn strokes into outlines"
            }
            _ => "draw one as a line",
        };
        ensure!(!self.streets.is_empty(), "the plan has no street; {advice}");
        let hint = if has_degrees { "; if its coordinates are not degrees, add \"units\": \"metres\"" } else { "" };
        let Rect { min, max } = self.extent();
        let across_m = (max - min).max_element();
        ensure!(
            across_m <= MAX_EXTENT_M && min.abs().max(max.abs()).max_element() <= MAX_COORDINATE_M,
            "the plan reaches from {:.0}, {:.0} to {:.0}, {:.0}, and the limit is {} km across; remove what lies far \
             off, or check --scale{hint}",
            min.x,
            min.y,
            max.x,
            max.y,
            MAX_EXTENT_M / 1000.0
        );
        let length_km = self.streets.iter().map(|street| street.line.length()).sum::<f64>() / 1000.0;
        let max_km = MAX_STREETS_M / 1000.0;
        ensure!(length_km <= max_km, "the plan has {length_km:.0} km of streets, and the limit is {max_km}; split it");
        ensure!(self.boundary().is_none_or(|shapes| !shapes.is_empty()), "the boundary has no area; draw it again");
        Ok(())
    }

    /// The rectangle round all that is drawn.
    pub fn extent(&self) -> Rect {
        let lines = self.streets.iter().map(|street| &street.line).chain(self.paths.iter().map(|path| &path.line));
        let corners = self.areas.iter().flat_map(|area| area.shapes.iter().flatten().flatten().copied());
        Rect::around(lines.flat_map(Line::places).chain(corners))
    }

    /// Where the city ends, if the plan says.
    pub(crate) fn boundary(&self) -> Option<Vec<Shape>> {
        let drawn: Vec<&Area> = self.areas.iter().filter(|area| area.kind == AreaKind::Boundary).collect();
        (!drawn.is_empty())
            .then(|| plane::union(&drawn.iter().flat_map(|area| area.shapes.clone()).collect::<Vec<_>>()))
    }
}
