//! Stage "survey": reads a few frames, to find the flood's origin and size and to try settings on.

use std::ops::Range;

use anyhow::Result;
use bakehouse_frames::Frames;
use bakehouse_geometry::{Bounds, Mesh, local_origin};
use rayon::prelude::*;

use crate::error::refuse;
use crate::settings::Settings;
use crate::source::{Shot, Source, Water, move_to_origin};

/// Frames that are sampled. Each is held in memory, and baked once for every trial projection.
const SAMPLE_COUNT: usize = 5;
/// The diagonals, in metres, that the water's bounds may have. Outside them its units must be wrong.
const SIZE_RANGE_M: Range<f32> = 1e-5..1e7;
/// How far the origin may be from the middle of the water, as a fraction of its size.
const MAX_ORIGIN_OFFSET: f32 = 0.125;
/// The default size of spray where only the sheet is baked, as a fraction of the square root of the largest body's area.
const DEFAULT_SPRAY_FRACTION: f32 = 0.06;

/// One frame that has water, relative to the source's origin.
pub struct SampleFrame {
    pub index: usize,
    pub water: Water,
}

/// One frame that has water, in world space, with the bounds and area of its largest body.
struct WetFrame {
    index: usize,
    surface: Mesh,
    bounds: Bounds,
    area: f32,
}

/// Samples frames evenly through the simulation, and centres the source on their water.
pub fn sample_frames<'a>(
    frames: &'a dyn Frames,
    shot: &'a Shot,
    settings: &Settings,
) -> Result<(Source<'a>, Vec<SampleFrame>)> {
    let wet_frames = read_wet_frames(frames)?;
    if wet_frames.is_empty() {
        refuse!("no frame holds a surface; export the simulation as a mesh, or choose other frames with --range");
    }

    let bounds = wet_frames.iter().fold(Bounds::EMPTY, |all, frame| all.union(frame.bounds));
    let size = bounds.size().length();
    if !SIZE_RANGE_M.contains(&size) {
        let Range { start, end } = SIZE_RANGE_M;
        refuse!("the water is {size:e} m across, which is outside {start:e} to {end:e} m; give its units with --scale");
    }
    let origin = local_origin([bounds.centre().as_dvec3()], f64::from(size * MAX_ORIGIN_OFFSET)).as_vec3();
    let max_area = wet_frames.iter().map(|frame| frame.area).fold(0.0, f32::max);
    let default_spray_size = if settings.mesh_triangles() > 0 { 0.0 } else { DEFAULT_SPRAY_FRACTION * max_area.sqrt() };
    let spray_size = settings.spray_size.unwrap_or(default_spray_size);

    let to_sample = |frame: WetFrame| SampleFrame {
        index: frame.index,
        water: Water::clean(&move_to_origin(frame.surface, origin), spray_size),
    };
    let samples = wet_frames.into_par_iter().map(to_sample).collect();
    Ok((Source::new(frames, shot, origin, size, spray_size), samples))
}

/// One frame from each equal part of the simulation that has any water.
fn read_wet_frames(frames: &dyn Frames) -> Result<Vec<WetFrame>> {
    let count = frames.frames().len();
    let parts = SAMPLE_COUNT.min(count);
    let read_part = |part: usize| find_wet_frame(frames, part * count / parts..(part + 1) * count / parts);
    // Collected in order first, so that the error is the earliest frame's at any thread count.
    let found: Vec<Result<_>> = (0..parts).into_par_iter().map(read_part).collect();
    found.into_iter().filter_map(Result::transpose).collect()
}

/// Searches from the middle of the range to its end, and then from its start.
fn find_wet_frame(frames: &dyn Frames, range: Range<usize>) -> Result<Option<WetFrame>> {
    let middle = range.start.midpoint(range.end);
    for index in (middle..range.end).chain(range.start..middle) {
        let surface = frames.read(index)?;
        let largest = Water::clean(&surface, f32::INFINITY);
        if largest.largest_area > 0.0 {
            return Ok(Some(WetFrame {
                index,
                surface,
                bounds: largest.surface.mesh.bounds(),
                area: largest.largest_area,
            }));
        }
    }
    Ok(None)
}
