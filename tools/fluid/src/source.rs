//! What a bake is given, and the same moved near the origin, where 32-bit numbers are fine enough.

use anyhow::Result;
use bakehouse_frames::{Frame, Frames};
use bakehouse_geometry::rays::Tracer;
use bakehouse_geometry::{Camera, Mesh};
use glam::Vec3;

use crate::Shot;
use crate::bodies::{self, Body};

/// The simulation and the shot, about an origin in the water.
pub struct Source<'a> {
    frames: &'a dyn Frames,
    /// The first of them that plays, and when each from there on does.
    first: usize,
    times: Vec<Frame>,
    cameras: &'a [Camera],
    /// In the world.
    pub origin: Vec3,
    /// The diagonal of the water's bounds, in metres. Every length that the baker chooses is a share of it.
    pub size: f32,
    pub spray_size: f32,
    pub set: Mesh,
    pub set_tracer: Tracer,
}

impl<'a> Source<'a> {
    pub fn new(frames: &'a dyn Frames, shot: &'a Shot, origin: Vec3, size: f32, spray_size: f32) -> Self {
        let set = moved(shot.set.clone(), origin);
        Self {
            frames,
            first: 0,
            times: frames.frames().to_vec(),
            cameras: &shot.cameras,
            origin,
            size,
            spray_size,
            set_tracer: Tracer::new(&set),
            set,
        }
    }

    /// For a loop: leaves out so many frames, and starts the clock at the next.
    pub fn start_loop(&mut self, overlap: usize) {
        let (all, start) = (self.frames.frames(), self.frames.frames()[overlap].seconds);
        (self.first, self.times) =
            (overlap, all[overlap..].iter().map(|it| Frame { seconds: it.seconds - start, ..*it }).collect());
    }

    pub fn name(&self) -> String {
        self.frames.name()
    }

    pub fn frames(&self) -> &[Frame] {
        &self.times
    }

    /// All of a frame, spray included.
    pub fn surface(&self, index: usize) -> Result<Mesh> {
        Ok(moved(self.frames.read(self.first + index)?, self.origin))
    }

    /// The bodies of water in a frame, largest first.
    pub fn bodies(&self, index: usize) -> Result<Vec<Body>> {
        Ok(bodies::find(&self.surface(index)?, self.spray_size))
    }

    pub fn camera(&self, index: usize) -> Option<Camera> {
        self.cameras.get(self.first + index).map(|camera| Camera { eye: camera.eye - self.origin, ..*camera })
    }
}

pub fn moved(mut mesh: Mesh, origin: Vec3) -> Mesh {
    mesh.positions.iter_mut().for_each(|position| *position -= origin);
    mesh
}
