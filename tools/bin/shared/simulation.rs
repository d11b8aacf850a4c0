//! The options that say which frames of a simulation to read, and when they play.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::Result;
use bakehouse_command::{Run, SourceOptions, values};
use bakehouse_geometry::Mesh;
use bakehouse_scene::cache::{Cache, CacheOptions, Frame, Frames, Velocities};
use clap::{Args, ValueHint};
use glam::DVec3;

#[derive(Args)]
#[command(next_help_heading = "Frames", about = None, long_about = None)]
pub struct SimulationOptions {
    /// A folder or pattern (water_####.ply, %04d, $F4) of PLY, OBJ, VDB, VTK or .bgeo frames, Blender's cache folder,
    /// or an Alembic or USD file
    #[arg(value_hint = ValueHint::FilePath)]
    pub frames: PathBuf,
    /// Frames a second; a cache that states its times keeps them [default: 30]
    #[arg(long, value_name = "N", value_parser = values::positive)]
    fps: Option<f64>,
    /// The frame numbers to bake, ends included: 10..40, 10.. or ..40 [default: all]
    #[arg(long, value_name = "FIRST..LAST", value_parser = frame_range, allow_hyphen_values = true)]
    range: Option<RangeInclusive<i64>>,
    /// Play every frame this much later on the shot's clock; may be negative
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, value_parser = values::number, allow_hyphen_values = true)]
    time_offset: f64,
    /// The mesh, particles or grid to read, by name or path, where the cache holds several
    #[arg(long, value_name = "NAME")]
    object: Option<String>,
    /// Two opposite corners of a Blender cache's domain, in Blender's axes [default: from its config folder]
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = corners, allow_hyphen_values = true)]
    domain: Option<[DVec3; 2]>,
    /// The radius of a particle, for caches of particles [default: half their spacing]
    #[arg(long, value_name = "METRES", value_parser = values::positive)]
    particle_radius: Option<f64>,
    #[command(flatten)]
    source: SourceOptions,
}

/// A cache on the shot's clock.
pub struct Simulation {
    cache: Cache,
    frames: Vec<Frame>,
}

impl Frames for Simulation {
    fn frames(&self) -> &[Frame] {
        &self.frames
    }

    fn read(&self, index: usize) -> Result<Mesh> {
        self.cache.read(index)
    }

    fn velocities(&self, index: usize) -> Result<Option<Velocities>> {
        self.cache.velocities(index)
    }
}

impl SimulationOptions {
    pub fn open(&self, run: &Run) -> Result<Simulation> {
        let (range, object) = (self.range.clone(), self.object.clone());
        let options = CacheOptions {
            placement: self.source.into(),
            fps: self.fps,
            range,
            object,
            domain: self.domain,
            particle_radius: self.particle_radius,
        };
        let cache = Cache::open(&self.frames, &options, &run.inputs)?;
        let delayed = |frame: &Frame| Frame { seconds: frame.seconds + self.time_offset, ..*frame };
        Ok(Simulation { frames: cache.frames().iter().map(delayed).collect(), cache })
    }
}

fn corners(text: &str) -> Result<[DVec3; 2], String> {
    let numbers = text.split(',').map(values::number).collect::<Result<Vec<_>, _>>()?;
    let ([one, other], []) = numbers.as_chunks() else {
        return Err("expected two corners, such as -2,0,0,2,16,3".to_owned());
    };
    let (one, other) = (DVec3::from(*one), DVec3::from(*other));
    if one.cmpeq(other).any() {
        return Err("expected corners that differ along every axis".to_owned());
    }
    Ok([one.min(other), one.max(other)])
}

fn frame_range(text: &str) -> Result<RangeInclusive<i64>, String> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let end = |text: &str, open: i64| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    match end(first, i64::MIN).zip(end(last, i64::MAX)) {
        Some((first, last)) if first <= last => Ok(first..=last),
        _ => Err("expected FIRST..LAST, such as 10..40".to_owned()),
    }
}
