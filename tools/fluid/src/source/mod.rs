//! The simulation and the shot, moved near the origin so that 32-bit floats are precise enough.

mod shot;
mod water;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use bakehouse_frames::{Frame, Frames};
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Camera, Mesh};
use glam::Vec3;

pub use self::shot::{Shot, ShotOptions};
pub use self::water::{Water, label_bodies};

/// Several stages read each frame, so the first are kept, up to this many bytes.
const MAX_KEPT_BYTES: usize = 128 << 20;

/// Reads frames and cameras relative to an origin in the water.
pub struct Source<'a> {
    simulation: &'a dyn Frames,
    /// The index in `simulation` of the first frame that plays. Only a loop leaves any out.
    first_frame: usize,
    /// The number and time of each frame that plays.
    frames: Vec<Frame>,
    /// For each frame of `simulation`.
    kept_frames: Vec<OnceLock<Arc<Water>>>,
    read_bytes: AtomicUsize,
    cameras: &'a [Camera],
    /// The local origin, in world space.
    pub origin: Vec3,
    /// The diagonal of the box round the largest body in the surveyed frames, in metres. Every length that the baker chooses is a fraction of it.
    pub size: f32,
    /// Separate bodies of water with a smaller diagonal, in metres, are left out.
    pub spray_size: f32,
    /// The shot's opaque triangles, relative to the origin.
    pub set: Mesh,
    pub set_tracer: Tracer,
}

impl<'a> Source<'a> {
    pub fn new(simulation: &'a dyn Frames, shot: &'a Shot, origin: Vec3, size: f32, spray_size: f32) -> Self {
        let set = move_to_origin(shot.set.clone(), origin);
        Self {
            simulation,
            first_frame: 0,
            frames: simulation.frames().to_vec(),
            kept_frames: vec![OnceLock::new(); simulation.frames().len()],
            read_bytes: AtomicUsize::new(0),
            cameras: &shot.cameras,
            origin,
            size,
            spray_size,
            set_tracer: Tracer::new(&set),
            set,
        }
    }

    /// Leaves out the first `overlap` frames, and starts the clock at zero with the next.
    pub fn into_loop(self, overlap: usize) -> Self {
        let kept = &self.simulation.frames()[overlap..];
        let start_seconds = kept[0].seconds;
        let frames = kept.iter().map(|frame| Frame { seconds: frame.seconds - start_seconds, ..*frame }).collect();
        Self { first_frame: overlap, frames, ..self }
    }

    /// The simulation's name, for messages.
    pub fn name(&self) -> String {
        self.simulation.name()
    }

    /// The frames that play. Every frame index in the baker counts in this list.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// Reads a frame without its spray and bubbles.
    pub fn read_water(&self, frame: usize) -> Result<Arc<Water>> {
        self.read_simulated_frame(self.first_frame + frame)
    }

    /// Reads a frame with its spray.
    pub fn read_all_water(&self, frame: usize) -> Result<Arc<Water>> {
        if self.spray_size == 0.0 { self.read_water(frame) } else { self.clean(self.first_frame + frame, 0.0) }
    }

    /// As [`Self::read_water`], but `frame` counts in the whole simulation, with the frames that a loop leaves out.
    pub fn read_simulated_frame(&self, frame: usize) -> Result<Arc<Water>> {
        if let Some(water) = self.kept_frames[frame].get() {
            return Ok(Arc::clone(water));
        }
        let water = self.clean(frame, self.spray_size)?;
        if self.read_bytes.fetch_add(water.byte_count(), Ordering::Relaxed) + water.byte_count() <= MAX_KEPT_BYTES {
            self.kept_frames[frame].get_or_init(|| Arc::clone(&water));
        }
        Ok(water)
    }

    fn clean(&self, frame: usize, spray_size: f32) -> Result<Arc<Water>> {
        Ok(Arc::new(Water::clean(&move_to_origin(self.simulation.read(frame)?, self.origin), spray_size)))
    }

    /// The simulation, in world space and with all its frames.
    pub fn simulation(&self) -> &'a dyn Frames {
        self.simulation
    }

    /// The index in [`Self::simulation`] of the first frame that plays.
    pub fn first_frame(&self) -> usize {
        self.first_frame
    }

    /// The metres to the set along a unit direction, if it is within `max_distance`.
    pub fn distance_to_set(&self, from: Vec3, direction: Vec3, max_distance: f32) -> Option<f32> {
        self.set_tracer.nearest(&Ray { far: max_distance, ..Ray::new(from, direction) }).map(|hit| hit.distance)
    }

    /// The shot's camera in a frame, if it has one.
    pub fn camera(&self, frame: usize) -> Option<Camera> {
        let camera = self.cameras.get(self.first_frame + frame)?;
        Some(Camera { eye: camera.eye - self.origin, ..*camera })
    }
}

/// Makes a mesh's positions relative to `origin`.
pub fn move_to_origin(mut mesh: Mesh, origin: Vec3) -> Mesh {
    for position in &mut mesh.positions {
        *position -= origin;
    }
    mesh
}
