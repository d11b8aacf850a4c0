//! The layout's file, which docs/layout-format.md describes.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bakehouse_files::{Inputs, text};
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::geojson::{self, Geometry, Properties};
use crate::plane::Rect;
use crate::{Area, AreaKind, Footpath, HeightGrid, Junction, LaneId, Layout, Line, MAX_EXTENT_M, Problem, Road, Side};

const VERSION: u32 = 1;
/// No width, height or distance beside a road is larger.
const MAX_SECTION_M: f64 = 200.0;
const MAX_LANES: u8 = 16;
/// So many features are parsed by one thread at a time.
const BATCH_SIZE: usize = 128;

#[derive(Deserialize, Serialize)]
struct Header {
    #[serde(default)]
    layout_version: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    origin: Option<[f64; 2]>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    origin_follows_plan: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    credit: Option<String>,
    #[serde(default)]
    drive_on: Side,
}

#[derive(Deserialize)]
struct Stored<'a> {
    #[serde(default)]
    land: Option<HeightGrid>,
    #[serde(borrow)]
    features: Vec<&'a RawValue>,
}

#[derive(Deserialize, Serialize)]
#[serde(tag = "type")]
struct Feature<P> {
    properties: P,
    geometry: Geometry,
}

#[derive(Serialize)]
struct Kind<'a, P> {
    kind: &'static str,
    #[serde(flatten)]
    rest: &'a P,
}

fn feature(properties: impl Serialize, geometry: Geometry) -> Result<String> {
    Ok(serde_json::to_string(&Feature { properties, geometry })?)
}

fn line_string(line: &Line, dimensions: usize) -> Geometry {
    let position = |point: &glam::DVec3| point.to_array().map(crate::rounded)[..dimensions].into();
    Geometry::LineString { coordinates: line.points().iter().map(position).collect() }
}

fn read_line(geometry: &Geometry) -> Result<Line> {
    let Geometry::LineString { coordinates } = geometry else { bail!("it must be a line") };
    let points = geojson::points(coordinates)?.into_iter();
    Line::new(points.map(|point| if point.z.is_nan() { point.with_z(0.0) } else { point })).context("it has no length")
}

fn typed<T: DeserializeOwned>(properties: Properties) -> Result<T> {
    Ok(serde_json::from_value(Value::Object(properties))?)
}

impl Layout {
    /// The pieces of the file, which has a line for each feature.
    pub fn to_geojson(&self) -> Result<Vec<String>> {
        let place = |at: [f64; 2]| Geometry::Point { coordinates: at.map(crate::rounded)[..].into() };
        let faces = self.faces.par_iter().map(|face| feature(face, Geometry::of_shapes(&face.shapes)));
        let crossings = self.crossings.par_iter().map(|rest| {
            feature(Kind { kind: "crossing", rest }, Geometry::of_shapes(&rest.shapes(self.road(&rest.road))))
        });
        let areas = self.areas.par_iter().map(|area| feature(area, Geometry::of_shapes(&area.shapes)));
        let roads =
            self.roads.par_iter().map(|rest| feature(Kind { kind: "centre_line", rest }, line_string(&rest.line, 3)));
        let junctions =
            self.junctions.par_iter().map(|rest| feature(Kind { kind: "node", rest }, place(rest.at.into())));
        let paths = self.paths.par_iter().map(|rest| feature(Kind { kind: "path", rest }, line_string(&rest.line, 2)));
        let problems = self.problems.par_iter().map(|rest| feature(Kind { kind: "problem", rest }, place(rest.at)));
        let features = faces.chain(crossings).chain(areas).chain(roads).chain(junctions).chain(paths).chain(problems);
        let features = features.collect::<Result<Vec<String>>>()?;

        let Rect { min, max } = self.bounds();
        let bbox = serde_json::to_string(&[min.x, min.y, max.x, max.y])?;
        let header = Header {
            layout_version: VERSION,
            origin: self.origin,
            origin_follows_plan: self.origin_follows_plan,
            credit: self.credit.clone(),
            drive_on: self.drive_on,
        };
        let header = serde_json::to_string(&header)?;
        let header = &header[1..header.len() - 1];
        let land = self.land.as_ref().map(serde_json::to_string).transpose()?;
        let land = land.map(|land| format!(",\n\"land\":{land}")).unwrap_or_default();
        let head =
            format!("{{\"type\":\"FeatureCollection\",\"units\":\"metres\",\"bbox\":{bbox},{header},\"features\":");
        Ok([head].into_iter().chain(text::json_lines(features)).chain([format!("{land}}}\n")]).collect())
    }

    /// Reads a layout's file.
    pub fn read(path: &Path, inputs: &Inputs) -> Result<Self> {
        Self::parse(&inputs.read_text(path)?).with_context(|| path.display().to_string())
    }

    /// Whether a file's text claims to be a layout.
    pub fn is_layout(text: &str) -> bool {
        text.trim_start().starts_with('{')
            && serde_json::from_str::<Header>(text).is_ok_and(|header| header.layout_version > 0)
    }

    /// Reads a layout's text, and checks that its parts fit each other.
    pub fn parse(text: &str) -> Result<Self> {
        let damaged = |error| anyhow!("this is not a whole layout: {error}; make it again with bake-streets");
        let (header, stored) = rayon::join(|| serde_json::from_str(text), || serde_json::from_str(text));
        let Header { layout_version, origin, origin_follows_plan, credit, drive_on } = header.map_err(damaged)?;
        ensure!(layout_version > 0, "this is not a layout; if it is a plan, give it to bake-streets first");
        ensure!(layout_version == VERSION, "this layout has version {layout_version}; update Bakehouse to read it");
        let Stored { land, features } = stored.map_err(damaged)?;

        let mut layout = Self { origin, origin_follows_plan, credit, drive_on, land, ..Self::default() };
        let read_batch = |(batch, texts): (usize, &[&RawValue])| {
            let mut part = Self::default();
            (batch * BATCH_SIZE + 1..)
                .zip(texts)
                .try_for_each(|(number, text)| part.parse_feature(number, text.get()))?;
            Ok(part)
        };
        let parts: Vec<Result<Self>> = features.par_chunks(BATCH_SIZE).enumerate().map(read_batch).collect();
        let added = parts.into_iter().try_for_each(|part| part.map(|part| layout.append(part)));
        layout.roads.sort_by(|a, b| a.id.cmp(&b.id));
        layout.junctions.sort_by(|a, b| a.id.cmp(&b.id));
        let checked = added.and_then(|()| layout.check());
        checked.map_err(|error| anyhow!("{error:#}; make the layout again with bake-streets"))?;
        Ok(layout)
    }

    fn append(&mut self, part: Self) {
        self.boundary.extend(part.boundary);
        self.faces.extend(part.faces);
        self.crossings.extend(part.crossings);
        self.roads.extend(part.roads);
        self.junctions.extend(part.junctions);
        self.paths.extend(part.paths);
        self.problems.extend(part.problems);
        self.areas.extend(part.areas);
    }

    fn parse_feature(&mut self, number: usize, text: &str) -> Result<()> {
        let feature: Feature<Properties> = serde_json::from_str(text).with_context(|| format!("feature {number}"))?;
        let id = feature.properties.get("id").and_then(Value::as_str).unwrap_or_default().to_owned();
        self.add(feature).with_context(|| format!("feature {number} `{id}`"))
    }

    fn add(&mut self, Feature { mut properties, geometry }: Feature<Properties>) -> Result<()> {
        let kind = properties.get("kind").and_then(Value::as_str).context("it has no `kind`")?.to_owned();
        if matches!(kind.as_str(), "crossing" | "centre_line" | "path") {
            properties.shift_remove("kind");
        }
        let place = || match &geometry {
            Geometry::Point { coordinates } => Ok(geojson::point(coordinates)?.truncate()),
            _ => bail!("it must be a point"),
        };
        match kind.as_str() {
            "road" | "junction" | "sidewalk" | "block" => {
                self.faces.push(crate::Face { shapes: geometry.shapes()?, ..typed(properties)? });
            }
            "crossing" => self.crossings.push(typed(properties)?),
            "centre_line" => self.roads.push(Road { line: read_line(&geometry)?, ..typed(properties)? }),
            "node" => self.junctions.push(Junction { at: place()?, ..typed(properties)? }),
            "path" => self.paths.push(Footpath { line: read_line(&geometry)?, ..typed(properties)? }),
            "problem" => {
                let text = |key| properties.get(key).and_then(Value::as_str).unwrap_or_default();
                self.problems.push(Problem::new(text("id"), place()?, text("message")));
            }
            _ => {
                let area = Area { shapes: geometry.shapes()?, ..typed(properties)? };
                area.check()?;
                if area.kind == AreaKind::Boundary {
                    self.boundary.extend(area.shapes.iter().cloned());
                }
                self.areas.push(area);
            }
        }
        Ok(())
    }

    /// What the other commands rely on.
    fn check(&self) -> Result<()> {
        ensure!(!self.boundary.is_empty() && !self.faces.is_empty(), "it has no boundary, or no ground");
        ensure!(self.land.as_ref().is_none_or(HeightGrid::is_sound), "its `land` is damaged");
        let shapes = self.faces.iter().map(|face| &face.shapes).chain(self.areas.iter().map(|area| &area.shapes));
        let lines = self.roads.iter().map(|road| &road.line).chain(self.paths.iter().map(|path| &path.line));
        let places = shapes.flatten().flatten().flatten().copied().chain(lines.flat_map(Line::places));
        let extent = Rect::around(places.chain(self.junctions.iter().map(|junction| junction.at)));
        ensure!(extent.size().max_element() <= 2.0 * MAX_EXTENT_M, "it is more than {MAX_EXTENT_M} m across");

        let road =
            |id: &str| self.find_road(id).map(|road| &self.roads[road]).with_context(|| format!("no road is `{id}`"));
        let junction = |id: &str| self.find_junction(id).with_context(|| format!("no junction is `{id}`"));
        let lane = |LaneId(id, lane): &LaneId, is_inner: bool| {
            let road = road(id)?;
            let is_there = road.inner == is_inner && road.profile.lanes().any(|other| other == *lane);
            ensure!(is_there, "road `{id}` has no lane {lane}");
            Ok(())
        };
        for road in &self.roads {
            ensure!(is_sound(road), "the sizes of road `{}` do not fit each other", road.id);
            road.ends.iter().try_for_each(|end| junction(&end.junction).map(drop))?;
        }
        for Junction { id, main, turns, radius_m, .. } in &self.junctions {
            ensure!(!main.is_empty() && (0.0..=MAX_SECTION_M).contains(radius_m), "junction `{id}` is damaged");
            main.iter().try_for_each(|id| road(id).map(drop))?;
            for turn in turns {
                lane(&turn.from, false).and(lane(&turn.to, false))?;
                turn.via.iter().try_for_each(|via| lane(via, true))?;
            }
        }
        for face in &self.faces {
            face.road.iter().try_for_each(|id| road(id).map(drop))?;
            face.junction.iter().try_for_each(|id| junction(id).map(drop))?;
        }
        for crossing in &self.crossings {
            let is_on_road = (0.0..=road(&crossing.road)?.line.length()).contains(&crossing.station);
            ensure!(
                is_on_road && (0.0..=MAX_SECTION_M).contains(&crossing.width_m),
                "`{}` is off its road",
                crossing.id
            );
        }
        let is_narrow = |path: &Footpath| (0.0..=MAX_SECTION_M).contains(&path.width_m);
        ensure!(self.paths.iter().all(is_narrow), "a path is more than {MAX_SECTION_M} m wide");
        Ok(())
    }
}

fn is_sound(road: &Road) -> bool {
    let profile = &road.profile;
    let across = [profile.width_m, profile.curb_m, profile.sidewalks_m[0], profile.sidewalks_m[1]];
    let mut across = across.into_iter().chain(road.ends.iter().flat_map(|end| [end.width_m, end.tilt.abs()]));
    let mut along = road.ends.iter().flat_map(|end| [end.mouth_m, end.stop_m, end.taper_m]);
    let is_ordered = |[start, end]: [f64; 2]| road.inner || start < end;
    profile.lanes_forward.max(profile.lanes_backward) <= MAX_LANES
        && profile.lane_count() > 0
        && profile.lane_width_m() > 0.0
        && across.all(|size_m| (0.0..=MAX_SECTION_M).contains(&size_m))
        && along.all(|distance_m| (0.0..=road.line.length()).contains(&distance_m))
        && is_ordered(road.mouths())
        && is_ordered(road.stops())
}
