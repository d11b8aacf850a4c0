//! A model's cameras, and where they are at a time.

use bakehouse_geometry::Camera;
use glam::{DMat4, DVec3, Vec3};

use super::keyframes::Track;
use super::{Model, Node};

/// A camera of the default scene.
#[derive(Clone, Debug, PartialEq)]
pub struct ModelCamera {
    /// The name of its node, or else of the camera itself, or else `camera` and the node's index.
    pub name: String,
    /// Whether it has no perspective, and so no field of view.
    pub orthographic: bool,
    /// The node that carries it.
    pub node: usize,
    /// Something in the file that moves or turns it, and is not read.
    pub unread: Option<String>,
    /// The node that it is aimed at, whatever its own rotation.
    pub(super) target: Option<usize>,
    /// The node that its top then points toward, in place of +Y.
    pub(super) up_target: Option<usize>,
    pub(super) fov_y: Track,
    pub(super) aspect: Option<f32>,
}

/// A camera at one moment. `forward` and `up` are unit vectors at right angles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraPose {
    /// Its position, in metres.
    pub eye: DVec3,
    /// The view direction.
    pub forward: Vec3,
    /// The direction of the top of the image.
    pub up: Vec3,
    /// The vertical field of view, in radians; 0 for an orthographic camera.
    pub fov_y: f32,
    /// Width over height, if the file states it.
    pub aspect: Option<f32>,
}

impl ModelCamera {
    /// Its own, and its targets.
    pub(super) fn nodes(&self) -> impl Iterator<Item = usize> + use<> {
        [Some(self.node), self.target, self.up_target].into_iter().flatten()
    }
}

impl Model {
    /// The cameras of the default scene, in the order of their nodes.
    pub fn cameras(&self) -> Vec<ModelCamera> {
        self.cameras.clone()
    }

    /// One of this model's cameras at a time on the file's clock, moved by its own animation and its parents'.
    pub fn camera_at(&self, camera: &ModelCamera, seconds: f64) -> CameraPose {
        let world = self.world_at(camera.node, seconds);
        let toward = |node: usize| (self.world_at(node, seconds).w_axis - world.w_axis).truncate();
        let (forward, up) = match camera.target {
            Some(target) => (toward(target), camera.up_target.map_or(DVec3::Y, toward)),
            None => (-world.z_axis.truncate(), world.y_axis.truncate()),
        };
        let forward = forward.normalize_or(DVec3::NEG_Z);
        let up = up.reject_from_normalized(forward).normalize_or(forward.any_orthonormal_vector());
        CameraPose {
            eye: world.w_axis.truncate(),
            forward: forward.as_vec3(),
            up: up.as_vec3(),
            fov_y: camera.fov_y.sample(seconds).x as f32,
            aspect: camera.aspect,
        }
    }

    fn world_at(&self, node: usize, seconds: f64) -> DMat4 {
        let local = |node: &Node| node.motion.as_ref().map_or(node.local, |motion| motion.sample(seconds));
        self.ancestry(node).fold(DMat4::IDENTITY, |world, node| local(&self.nodes[node]) * world)
    }

    /// One of this model's perspective cameras, at each of some times.
    pub fn camera_track(&self, camera: &ModelCamera, seconds: impl Iterator<Item = f64>) -> Vec<Camera> {
        let as_camera = |CameraPose { eye, forward, up, fov_y, aspect }| Camera {
            eye: eye.as_vec3(),
            forward,
            up,
            fov_y,
            aspect: aspect.unwrap_or(Camera::DEFAULT_ASPECT),
        };
        seconds.map(|seconds| as_camera(self.camera_at(camera, seconds))).collect()
    }

    /// For each node, whether it is a camera or a camera's target, or an ancestor of one.
    pub(super) fn camera_ancestors(&self) -> Vec<bool> {
        let mut is_ancestor = vec![false; self.nodes.len()];
        for carrier in self.cameras.iter().flat_map(ModelCamera::nodes) {
            for node in self.ancestry(carrier) {
                if std::mem::replace(&mut is_ancestor[node], true) {
                    break;
                }
            }
        }
        is_ancestor
    }
}

/// The first of `names` that is not empty, or else `camera` and the node's index.
pub(super) fn choose_name(node: usize, names: [&str; 2]) -> String {
    names.into_iter().find(|name| !name.is_empty()).map_or_else(|| format!("camera {node}"), str::to_owned)
}
