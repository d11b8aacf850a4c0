//! The options that say which frames of a simulation to read, and when they play.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use bakehouse_command::{SourceOptions, values};
use bakehouse_files::Inputs;
use bakehouse_geometry::Mesh;
use clap::{Args, ValueHint};
use glam::DVec3;

use crate::{Cache, CacheOptions, Frame, Frames, Velocities};

/// Added before printing seconds to three places, so that they round up.
const HALF_MILLISECOND: f64 = 5e-4;

/// Which frames of a simulation to read, and when they play.
#[derive(Args)]
#[command(next_help_heading = "Frames", about = None, long_about = None)]
pub struct SimulationOptions {
    /// A folder or pattern (water_####.ply, %04d, $F4) of PLY, OBJ, VDB, VTK or .bgeo frames, Blender's cache folder,
    /// or an Alembic or USD file
    #[arg(value_hint = ValueHint::FilePath)]
    frames: PathBuf,
    /// Frames a second, 0.000001 to 1000000; a cache that states its times keeps them [default: 30; in USD, 24]
    #[arg(long, value_name = "N", value_parser = values::between(1e-6, 1e6))]
    fps: Option<f64>,
    /// The frame numbers to bake, ends included: 10..40, 10.. or ..40 [default: all]
    #[arg(long, value_name = "FIRST..LAST", value_parser = parse_frame_range, allow_hyphen_values = true)]
    range: Option<RangeInclusive<i64>>,
    /// Play every frame this much later on the shot's clock; may be negative
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0, allow_hyphen_values = true)]
    #[arg(value_parser = values::between(-1e9, 1e9))]
    time_offset: f64,
    /// The mesh, particles or grid to read, by name or path, where the cache holds several
    #[arg(long, value_name = "NAME")]
    object: Option<String>,
    /// Two opposite corners of a Blender cache's domain, in Blender's axes [default: from its config folder]
    #[arg(long, value_name = "X,Y,Z,X,Y,Z", value_parser = parse_corners, allow_hyphen_values = true)]
    domain: Option<[DVec3; 2]>,
    /// The radius of a particle, 0.000001 to 1000, for caches of particles [default: half their spacing]
    #[arg(long, value_name = "METRES", value_parser = values::between(1e-6, 1e3))]
    particle_radius: Option<f64>,
    #[command(flatten)]
    source: SourceOptions,
}

/// A cache on the shot's clock.
pub struct Simulation {
    path: PathBuf,
    cache: Cache,
    frames: Vec<Frame>,
}

impl Frames for Simulation {
    fn name(&self) -> String {
        self.path.display().to_string()
    }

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
    /// Refuses times that glTF cannot hold. A clip that `starts_at_zero` keeps only the gaps between them.
    pub fn open(&self, starts_at_zero: bool, inputs: &Inputs) -> Result<Simulation> {
        let options = CacheOptions {
            placement: self.source.into(),
            fps: self.fps,
            range: self.range.clone(),
            object: self.object.clone(),
            domain: self.domain,
            particle_radius: self.particle_radius,
        };
        let cache = Cache::open(&self.frames, &options, inputs)?;
        let delayed = |frame: &Frame| Frame { seconds: frame.seconds + self.time_offset, ..*frame };
        let frames: Vec<Frame> = cache.frames().iter().map(delayed).collect();
        let zero_seconds = if starts_at_zero { frames[0].seconds } else { 0.0 };
        check_times(&frames, zero_seconds).with_context(|| self.frames.display().to_string())?;
        if self.source.up.is_none() && cache.seems_z_up(&self.frames) {
            let name = self.frames.display();
            bail!("{name}: the water lies on its side, as if +Z were up; give --up z, or --up y if it is meant to");
        }
        Ok(Simulation { path: self.frames.clone(), frames, cache })
    }
}

fn check_times(frames: &[Frame], zero_seconds: f64) -> Result<()> {
    let Frame { number, seconds } = frames[0];
    if seconds < zero_seconds {
        bail!(
            "frame {number} would play at {seconds:.3} s, and glTF has no time before zero; raise --time-offset by \
             {:.3} or more",
            -seconds + HALF_MILLISECOND
        );
    }
    let stored = |frame: &Frame| (frame.seconds - zero_seconds) as f32;
    if let Some([_, Frame { number, seconds }]) = frames.array_windows().find(|[a, b]| stored(a) >= stored(b)) {
        bail!(
            "frame {number} plays at {seconds:.0} s, where glTF's times cannot tell it from the one before; bring it \
             nearer zero with --time-offset, or lower --fps"
        );
    }
    Ok(())
}

fn parse_corners(text: &str) -> Result<[DVec3; 2], String> {
    let numbers: [f64; 6] =
        values::coordinates(text).map_err(|cause| format!("{cause}, for two corners such as -2,0,0,2,16,3"))?;
    let one = DVec3::from_slice(&numbers[..3]);
    let other = DVec3::from_slice(&numbers[3..]);
    if one.cmpeq(other).any() {
        return Err("expected corners that differ along every axis".to_owned());
    }
    Ok([one.min(other), one.max(other)])
}

fn parse_frame_range(text: &str) -> Result<RangeInclusive<i64>, String> {
    let (first, last) = text.split_once("..").unwrap_or((text, text));
    let end = |text: &str, open: i64| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    match end(first, i64::MIN).zip(end(last, i64::MAX)) {
        Some((first, last)) if first <= last => Ok(first..=last),
        _ => Err("expected FIRST..LAST, such as 10..40".to_owned()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_may_be_open_at_either_end_or_one_frame() {
        assert_eq!(["10..40", "..-2", "7"].map(parse_frame_range), [Ok(10..=40), Ok(i64::MIN..=-2), Ok(7..=7)]);
        assert!(parse_frame_range("40..10").is_err() && parse_frame_range("1..x").is_err());
    }

    #[test]
    fn a_domain_takes_any_two_opposite_corners() {
        assert_eq!(parse_corners("2,0,3,-2,16,0"), Ok([DVec3::new(-2.0, 0.0, 0.0), DVec3::new(2.0, 16.0, 3.0)]));
        assert!(parse_corners("0,0,0,1,1,0").is_err() && parse_corners("0,0,0,1,1").is_err());
    }

    #[test]
    fn times_that_gltf_cannot_hold_are_refused() {
        let frames = |first: f64| [0, 1].map(|number| Frame { number, seconds: first + number as f64 / 30.0 });
        assert!(check_times(&frames(-1.0), 0.0).unwrap_err().to_string().contains("no time before zero"));
        assert!(check_times(&frames(1e7), 0.0).unwrap_err().to_string().contains("cannot tell it from the one before"));
        assert!(check_times(&frames(1e7), 1e7).is_ok());
    }
}
