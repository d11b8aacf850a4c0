//! The simulation and the shot, moved near the origin so that 32-bit floats are precise enough.

mod shot;
mod water;

use anyhow::Result;
use bakehouse_frames::{Frame, Frames};
use bakehouse_geometry::rays::{Ray, Tracer};
use bakehouse_geometry::{Camera, Mesh};
use glam::Vec3;

pub use self::shot::{Shot, ShotOptions};
pub use self::water::{Water, label_bodies};

/// Reads frames and cameras relative to an origin in the water. It holds no frame.
pub struct Source<'a> {
    simulation: &'a dyn Frames,
    /// The index in `simulation` of the first frame that plays. Only a loop leaves any out.
    first_frame: usize,
    /// The number and time of each frame that plays.
    frames: Vec<Frame>,
    cameras: &'a [Camera],
    /// The local origin, in world space.
    pub origin: Vec3,
    /// The diagonal of the water's bounds, in metres. Every length that the baker chooses is a fraction of it.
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

    /// Reads all of a frame, spray included.
    pub fn read_surface(&self, frame: usize) -> Result<Mesh> {
        Ok(move_to_origin(self.simulation.read(self.first_frame + frame)?, self.origin))
    }

    /// Reads a frame without its spray and bubbles.
    pub fn read_water(&self, frame: usize) -> Result<Water> {
        Ok(Water::clean(&self.read_surface(frame)?, self.spray_size))
    }

    /// As [`Self::read_water`], for one of the frames that a loop leaves out, or the first that it plays.
    pub fn read_water_before_loop(&self, frame: usize) -> Result<Water> {
        Ok(Water::clean(&move_to_origin(self.simulation.read(frame)?, self.origin), self.spray_size))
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
