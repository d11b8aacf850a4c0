//! One mesh or set of points of a USD stage.
//!
//! The library decodes all of an attribute's samples to give one, and a stage cannot be shared between threads, so
//! the wanted frames are read at once and kept.

mod nesting;
mod panics;
mod resolver;
mod select;
mod transform;
mod validate;

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail};
use bakehouse_files::Inputs;
use bakehouse_geometry::Placement;
use bakehouse_geometry::polygons::Polygons;
use glam::{DVec3, Vec3};
use openusd::sdf::Value;
use openusd::usd::{AttributeQuery, Stage, TimeCode};

pub use self::panics::catch_panics;
use self::resolver::LayerResolver;
use self::transform::{PrimChain, to_numbers, to_token};
use super::Frame;
use super::sample::Sample;

pub struct UsdGeometry {
    stage: Stage,
    chain: PrimChain,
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

impl UsdGeometry {
    /// Opens the stage's only mesh, or what `object` names. `file` is the one at `path`.
    pub fn open(file: &File, path: &Path, object: Option<&str>, inputs: &Inputs) -> Result<Self> {
        if file.metadata()?.len() == 0 {
            bail!("the file is empty, as when an export is stopped; export it again");
        }
        let stage = LayerResolver::open_stage(path, inputs)?;
        let lineage = select::select_prim(&stage, object);
        if let Some(error) = stage.composition_errors().first() {
            bail!("{error}; restore what the stage refers to, or export it flattened");
        }
        let chain = PrimChain(lineage?);
        let prim = &chain.0[0];
        let query = |name: &str| prim.attribute(name).query();
        let mut time_codes = prim.attribute("points").time_sample_times()?;
        if time_codes.len() < 2 {
            time_codes = Some(chain.time_codes()?).filter(|moving| moving.len() > 1).unwrap_or(time_codes);
        }
        if !(time_codes.iter().all(|code| code.is_finite()) && time_codes.is_sorted_by(|a, b| a < b)) {
            bail!("{}: the time codes do not rise; export the file again", prim.path().as_str());
        }
        Ok(Self {
            is_particles: prim.type_name()?.is_some_and(|name| name.as_str() == "Points"),
            is_left_handed: to_token(prim.attribute("orientation").get()?).as_deref() == Some("leftHanded"),
            points: query("points"),
            velocities: [query("velocities"), query("primvars:velocity")],
            corner_counts: query("faceVertexCounts"),
            corners: query("faceVertexIndices"),
            holes: query("holeIndices"),
            time_codes,
            chain,
            stage,
        })
    }

    /// A frame for each sample; none if nothing has time samples. `fps` is used if the stage states no rate.
    pub fn frames(&self, fps: f64) -> Result<Vec<Frame>> {
        let frame_rate = self.read_positive_metadata("framesPerSecond")?;
        let code_rate = self.read_positive_metadata("timeCodesPerSecond")?;
        let code_rate = code_rate.or(frame_rate).unwrap_or(fps);
        let frames_per_code = frame_rate.map_or(1.0, |rate| rate / code_rate);
        let frame = |&code: &f64| Frame { number: (code * frames_per_code).round() as i64, seconds: code / code_rate };
        Ok(self.time_codes.iter().map(frame).collect())
    }

    /// A sample in world space; empty while it is hidden. `fallback` gives the axes and units that the stage omits.
    pub fn read(&self, sample: usize, fallback: Placement) -> Result<Sample> {
        let time = TimeCode::from(self.time_codes.get(sample).copied().unwrap_or_default());
        let placement = Placement {
            z_up: to_token(self.stage.stage_metadata("upAxis")?).map_or(fallback.z_up, |axis| axis == "Z"),
            scale: self.read_positive_metadata("metersPerUnit")?.unwrap_or(fallback.scale),
        };
        self.read_at(time, placement).with_context(|| self.chain.0[0].path().as_str().to_owned())
    }

    fn read_at(&self, time: TimeCode, placement: Placement) -> Result<Sample> {
        let positions = to_vectors(self.points.get_at(time)?).unwrap_or_default();
        if positions.is_empty() || !self.chain.is_visible(time)? {
            return Ok(Sample::default());
        }
        let [standard, primvar] = &self.velocities;
        let velocities = to_vectors(standard.get_at(time)?).or(to_vectors(primvar.get_at(time)?));
        let sample = match self.is_particles {
            true => Sample::particles(positions, velocities),
            false => Sample { velocities, ..Sample::surface(self.read_polygons(time)?.into_mesh(positions)?) },
        };
        sample.transformed(placement.matrix() * self.chain.matrix(time)?)
    }

    fn read_polygons(&self, time: TimeCode) -> Result<Polygons> {
        let read = |query: &AttributeQuery| -> Result<Vec<u32>> {
            Ok(match query.get_at(time)? {
                Some(Value::IntVec(indices)) => indices.into_iter().map(i32::cast_unsigned).collect(),
                _ => Vec::new(),
            })
        };
        let counts = read(&self.corner_counts)?;
        let mut corners = read(&self.corners)?;
        let mut holes = read(&self.holes)?;
        Polygons::from_face_counts(&counts, &mut corners, &mut holes, self.is_left_handed)
    }

    fn read_positive_metadata(&self, metadata: &str) -> Result<Option<f64>> {
        match self.stage.stage_metadata(metadata)?.map(to_numbers).as_deref() {
            None => Ok(None),
            Some(&[number]) if number.is_normal() && number > 0.0 => Ok(Some(number)),
            Some(_) => bail!("the stage's `{metadata}` is not a number above zero; correct it"),
        }
    }
}

fn to_vectors(value: Option<Value>) -> Option<Vec<Vec3>> {
    Some(match value? {
        Value::Vec3hVec(all) => all.iter().map(|vector| [vector.x, vector.y, vector.z].map(f32::from).into()).collect(),
        Value::Vec3fVec(all) => all.iter().map(|vector| Vec3::new(vector.x, vector.y, vector.z)).collect(),
        Value::Vec3dVec(all) => all.iter().map(|vector| DVec3::new(vector.x, vector.y, vector.z).as_vec3()).collect(),
        _ => return None,
    })
}
