//! One mesh, set of points or instancer of a USD stage.
//!
//! The library decodes all of an attribute's samples to give one, and a stage cannot be shared between threads, so
//! the wanted frames are read at once and kept.

mod instancer;
mod nesting;
mod resolver;
mod select;
mod shape;
mod transform;
mod validate;
mod values;

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, bail};
use bakehouse_files::Inputs;
use bakehouse_geometry::Placement;
use openusd::usd::{Stage, TimeCode};

use self::instancer::Instancer;
use self::resolver::{LayerFault, LayerResolver};
use self::shape::Shape;
use self::transform::PrimChain;
use self::values::{to_numbers, to_token, type_of};
use super::Frame;
use super::sample::Sample;

/// USD's rate for a stage that states none.
const DEFAULT_TIME_CODES_PER_SECOND: f64 = 24.0;
/// Samples this far apart are of different frames.
const MIN_GAP_FRAMES: f64 = 0.9;

enum Content {
    Shape(Box<Shape>),
    Instancer(Instancer),
}

pub struct UsdGeometry {
    stage: Stage,
    layer_fault: LayerFault,
    /// Of the prim.
    path: String,
    chain: PrimChain,
    content: Content,
    /// Rising; none if nothing moves.
    time_codes: Vec<f64>,
}

impl UsdGeometry {
    /// Opens the stage's only mesh, or what `object` names. `file` is the one at `path`.
    pub fn open(file: &File, path: &Path, object: Option<&str>, inputs: &Inputs) -> Result<Self> {
        if file.metadata()?.len() == 0 {
            bail!("the file is empty, as when an export is stopped; export it again");
        }
        let layer_fault = LayerFault::default();
        let stage = LayerResolver::open_stage(path, inputs, &layer_fault)?;
        let lineage = select::select_prim(&stage, object);
        if let Some(error) = stage.composition_errors().first() {
            bail!("{error}; restore what the stage refers to, or export it flattened");
        }
        let lineage = lineage?;
        let prim = &lineage[0];
        let path = prim.path().as_str().to_owned();
        let content = match type_of(prim)?.as_str() {
            select::INSTANCER => Content::Instancer(Instancer::new(prim).context(path.clone())?),
            _ => Content::Shape(Box::new(Shape::new(prim).context(path.clone())?)),
        };
        let chain = PrimChain::new(lineage)?;
        let mut time_codes = match &content {
            Content::Shape(shape) => shape.time_codes()?,
            Content::Instancer(instancer) => instancer.time_codes()?,
        };
        let moving = chain.time_codes()?;
        if time_codes.len() < 2 && moving.len() > 1 {
            time_codes = moving;
        } else {
            time_codes = fill_gaps(&time_codes, &moving, codes_per_frame(&stage)?);
        }
        layer_fault.check()?;
        if !(time_codes.iter().all(|code| code.is_finite()) && time_codes.is_sorted_by(|a, b| a < b)) {
            bail!("{path}: the time codes do not rise; export the file again");
        }
        Ok(Self { stage, layer_fault, path, chain, content, time_codes })
    }

    /// A frame for each sample; none if nothing has time samples. `fps` is used if the stage states no rate.
    pub fn frames(&self, fps: Option<f64>) -> Result<Vec<Frame>> {
        let frame_rate = read_positive_metadata(&self.stage, "framesPerSecond")?;
        let code_rate = read_positive_metadata(&self.stage, "timeCodesPerSecond")?;
        let code_rate = code_rate.or(frame_rate).or(fps).unwrap_or(DEFAULT_TIME_CODES_PER_SECOND);
        let frames_per_code = frame_rate.map_or(1.0, |rate| rate / code_rate);
        let frame = |&code: &f64| Frame { number: (code * frames_per_code).round() as i64, seconds: code / code_rate };
        Ok(self.time_codes.iter().map(frame).collect())
    }

    /// A sample in world space; empty while it is hidden. `fallback` gives the axes and units that the stage omits.
    pub fn read(&self, sample: usize, fallback: Placement) -> Result<Sample> {
        let time = TimeCode::from(self.time_codes.get(sample).copied().unwrap_or_default());
        let placement = Placement {
            z_up: to_token(self.stage.stage_metadata("upAxis")?).map_or(fallback.z_up, |axis| axis == "Z"),
            scale: read_positive_metadata(&self.stage, "metersPerUnit")?.unwrap_or(fallback.scale),
        };
        let sample = self.read_at(time, placement);
        self.layer_fault.check()?;
        sample.with_context(|| self.path.clone())
    }

    fn read_at(&self, time: TimeCode, placement: Placement) -> Result<Sample> {
        if !self.chain.is_visible(time)? {
            return Ok(Sample::default());
        }
        let sample = match &self.content {
            Content::Shape(shape) => shape.read(time)?,
            Content::Instancer(instancer) => instancer.read(time)?,
        };
        sample.transformed(placement.matrix() * self.chain.matrix(time)?)
    }
}

fn read_positive_metadata(stage: &Stage, metadata: &str) -> Result<Option<f64>> {
    match stage.stage_metadata(metadata)?.map(to_numbers).as_deref() {
        None => Ok(None),
        Some(&[number]) if number.is_normal() && number > 0.0 => Ok(Some(number)),
        Some(_) => bail!("the stage's `{metadata}` is not a number above zero; correct it"),
    }
}

fn codes_per_frame(stage: &Stage) -> Result<f64> {
    let rates =
        read_positive_metadata(stage, "timeCodesPerSecond")?.zip(read_positive_metadata(stage, "framesPerSecond")?);
    Ok(rates.map_or(1.0, |(codes, frames)| codes / frames))
}

/// The times of the points, and those of their transform that lie between two of them. The transform's further samples
/// for motion blur are left out, as the points would stand still for them.
fn fill_gaps(of_points: &[f64], of_transform: &[f64], codes_per_frame: f64) -> Vec<f64> {
    let min_gap = MIN_GAP_FRAMES * codes_per_frame;
    let mut others = of_transform.iter().copied().peekable();
    let mut all: Vec<f64> = Vec::new();
    for &code in of_points {
        while let Some(other) = others.next_if(|&other| other < code) {
            if all.last().is_some_and(|last| (other - last).min(code - other) >= min_gap) {
                all.push(other);
            }
        }
        all.push(code);
    }
    all
}
