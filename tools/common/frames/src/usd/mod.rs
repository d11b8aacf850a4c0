//! One mesh or set of points of a USD stage.
//!
//! The library decodes all of an attribute's samples to give one, and a stage cannot be shared between threads, so
//! the wanted frames are read at once and kept.

mod choice;
mod counts;
mod guard;
mod layers;
mod nesting;
mod pose;

use std::path::Path;

use anyhow::{Context, Result, bail};
use bakehouse_files::Inputs;
use glam::{DVec3, Vec3};
use openusd::sdf::Value;
use openusd::usd::{AttributeQuery, Stage, TimeCode};

pub use self::guard::guarded;
use self::layers::Layers;
use self::pose::{Pose, numbers, token};
use super::Frame;
use super::sample::Sample;
use bakehouse_geometry::Placement;
use bakehouse_geometry::polygons::Polygons;

pub struct Geometry {
    stage: Stage,
    pose: Pose,
    is_particles: bool,
    is_left_handed: bool,
    points: AttributeQuery,
    velocities: [AttributeQuery; 2],
    corner_counts: AttributeQuery,
    corners: AttributeQuery,
    holes: AttributeQuery,
    /// Rising; none if nothing moves.
    time_codes: Vec<f64>,
}

impl Geometry {
    /// Opens the stage's only mesh, or what `object` names.
    pub fn open(path: &Path, object: Option<&str>, inputs: &Inputs) -> Result<Self> {
        if inputs.open(path)?.metadata()?.len() == 0 {
            bail!("the file is empty, as when an export is stopped; export it again");
        }
        let stage = Layers::open_stage(path, inputs)?;
        let lineage = choice::choose(&stage, object);
        if let Some(error) = stage.composition_errors().first() {
            bail!("{error}; restore what the stage refers to, or export it flattened");
        }
        let pose = Pose(lineage?);
        let prim = &pose.0[0];
        let query = |name: &str| prim.attribute(name).query();
        let mut time_codes = prim.attribute("points").time_sample_times()?;
        if time_codes.len() < 2 {
            time_codes = Some(pose.time_codes()?).filter(|moving| moving.len() > 1).unwrap_or(time_codes);
        }
        if !(time_codes.iter().all(|code| code.is_finite()) && time_codes.is_sorted_by(|a, b| a < b)) {
            bail!("{}: the time codes do not rise; export the file again", prim.path().as_str());
        }
        Ok(Self {
            is_particles: prim.type_name()?.is_some_and(|name| name.as_str() == "Points"),
            is_left_handed: token(prim.attribute("orientation").get()?).as_deref() == Some("leftHanded"),
            points: query("points"),
            velocities: [query("velocities"), query("primvars:velocity")],
            corner_counts: query("faceVertexCounts"),
            corners: query("faceVertexIndices"),
            holes: query("holeIndices"),
            time_codes,
            pose,
            stage,
        })
    }

    /// A frame for each sample; none if nothing has time samples. `fps` serves a stage that states no rate.
    pub fn frames(&self, fps: f64) -> Result<Vec<Frame>> {
        let (frame_rate, code_rate) = (self.positive("framesPerSecond")?, self.positive("timeCodesPerSecond")?);
        let code_rate = code_rate.or(frame_rate).unwrap_or(fps);
        let frames_a_code = frame_rate.map_or(1.0, |rate| rate / code_rate);
        let frame = |&code: &f64| Frame { number: (code * frames_a_code).round() as i64, seconds: code / code_rate };
        Ok(self.time_codes.iter().map(frame).collect())
    }

    /// A sample in world space; empty while it is hidden. `unstated` serves for what the stage does not say.
    pub fn read(&self, sample: usize, unstated: Placement) -> Result<Sample> {
        let time = TimeCode::from(self.time_codes.get(sample).copied().unwrap_or_default());
        let placement = Placement {
            z_up: token(self.stage.stage_metadata("upAxis")?).map_or(unstated.z_up, |axis| axis == "Z"),
            scale: self.positive("metersPerUnit")?.unwrap_or(unstated.scale),
        };
        self.read_at(time, placement).with_context(|| self.pose.0[0].path().as_str().to_owned())
    }

    fn read_at(&self, time: TimeCode, placement: Placement) -> Result<Sample> {
        let positions = vectors(self.points.get_at(time)?).unwrap_or_default();
        if positions.is_empty() || !self.pose.is_visible(time)? {
            return Ok(Sample::default());
        }
        let [standard, primvar] = &self.velocities;
        let velocities = vectors(standard.get_at(time)?).or(vectors(primvar.get_at(time)?));
        let sample = match self.is_particles {
            true => Sample::particles(positions, velocities),
            false => Sample { velocities, ..Sample::surface(self.polygons(time)?.into_mesh(positions)?) },
        };
        sample.transformed(placement.matrix() * self.pose.matrix(time)?)
    }

    fn polygons(&self, time: TimeCode) -> Result<Polygons> {
        let read = |query: &AttributeQuery| -> Result<Vec<u32>> {
            Ok(match query.get_at(time)? {
                Some(Value::IntVec(indices)) => indices.into_iter().map(i32::cast_unsigned).collect(),
                _ => Vec::new(),
            })
        };
        let (counts, mut corners, mut holes) = (read(&self.corner_counts)?, read(&self.corners)?, read(&self.holes)?);
        Polygons::counted(&counts, &mut corners, &mut holes, self.is_left_handed)
    }

    fn positive(&self, metadata: &str) -> Result<Option<f64>> {
        match self.stage.stage_metadata(metadata)?.map(numbers).as_deref() {
            None => Ok(None),
            Some(&[number]) if number.is_normal() && number > 0.0 => Ok(Some(number)),
            Some(_) => bail!("the stage's `{metadata}` is not a number above zero; correct it"),
        }
    }
}

fn vectors(value: Option<Value>) -> Option<Vec<Vec3>> {
    Some(match value? {
        Value::Vec3hVec(all) => all.iter().map(|it| [it.x, it.y, it.z].map(f32::from).into()).collect(),
        Value::Vec3fVec(all) => all.iter().map(|it| Vec3::new(it.x, it.y, it.z)).collect(),
        Value::Vec3dVec(all) => all.iter().map(|it| DVec3::new(it.x, it.y, it.z).as_vec3()).collect(),
        _ => return None,
    })
}
