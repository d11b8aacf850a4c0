//! A first look at a few frames, for the flood's place and size and to try settings on.

use anyhow::Result;
use bakehouse_frames::Frames;
use bakehouse_geometry::{Bounds, Mesh, local_origin};
use glam::Vec3;
use rayon::prelude::*;

use crate::bodies::{self, Body};
use crate::limits::refuse;
use crate::source;

const SAMPLES: usize = 5;
/// How far the origin may be from the middle of the water, as a share of its size.
const ORIGIN_REACH: f32 = 0.125;
/// The default size of spray, over the square root of the largest body's area.
const SPRAY_SHARE: f32 = 0.06;

/// One frame that has water, about the survey's origin.
pub struct Sample {
    pub index: usize,
    pub surface: Mesh,
    pub bodies: Vec<Body>,
}

pub struct Survey {
    pub samples: Vec<Sample>,
    /// A round point in the water, in the world.
    pub origin: Vec3,
    /// The diagonal of the water's bounds, in metres.
    pub size: f32,
    pub spray_size: f32,
}

pub fn take(frames: &dyn Frames, spray_size: Option<f32>) -> Result<Survey> {
    let count = frames.frames().len();
    let stretches = SAMPLES.min(count);
    let first_with_water = |stretch: usize| -> Result<Option<(usize, Mesh, Bounds, f32)>> {
        let (start, end) = (stretch * count / stretches, (stretch + 1) * count / stretches);
        let middle = start.midpoint(end);
        for index in (middle..end).chain(start..middle) {
            let surface = frames.read(index)?;
            if let Some(&Body { bounds, area, .. }) = bodies::find(&surface, f32::INFINITY).first() {
                return Ok(Some((index, surface, bounds, area)));
            }
        }
        Ok(None)
    };
    let found: Vec<Result<_>> = (0..stretches).into_par_iter().map(first_with_water).collect();
    let found: Vec<_> = found.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
    if found.is_empty() {
        refuse!("no frame holds a surface; export the simulation as a mesh, or choose other frames with --range");
    }
    let bounds = found.iter().fold(Bounds::EMPTY, |all, frame| all.union(frame.2));
    let size = bounds.size().length();
    if !(1e-5..1e7).contains(&size) {
        refuse!("the water is {size:e} m across, which is outside 1e-5 to 1e7 m; give its units with --scale");
    }
    let origin = local_origin([bounds.centre().as_dvec3()], f64::from(size * ORIGIN_REACH)).as_vec3();
    let largest_area = found.iter().map(|frame| frame.3).fold(0.0, f32::max);
    let spray_size = spray_size.unwrap_or(SPRAY_SHARE * largest_area.sqrt());
    let sample = |(index, surface, ..): (usize, Mesh, Bounds, f32)| {
        let surface = source::moved(surface, origin);
        Sample { index, bodies: bodies::find(&surface, spray_size), surface }
    };
    Ok(Survey { samples: found.into_par_iter().map(sample).collect(), origin, size, spray_size })
}
