//! The camera of a query.

/// A camera in the level's coordinates: metres, +Y up.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// Where it stands.
    pub eye: [f64; 3],
    /// Where it looks; of any length.
    pub forward: [f64; 3],
    /// Roughly the top of its picture; not along `forward`.
    pub up: [f64; 3],
    /// Its projection.
    pub lens: Lens,
    /// Width over height.
    pub aspect: f64,
    /// Nothing nearer along `forward` is drawn, and nothing nearer hides anything.
    pub near: f64,
    /// Nothing farther is drawn. It may be infinite.
    pub far: f64,
    /// An oblique near plane, as for a mirror or water. It clips as well as `near`.
    pub clip_plane: Option<ClipPlane>,
}

/// Nothing behind this plane is drawn, and nothing behind it hides anything.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClipPlane {
    /// Any point of it.
    pub point: [f64; 3],
    /// Toward the side that is drawn; of any length.
    pub normal: [f64; 3],
}

/// A camera's projection.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Lens {
    /// Rays spread from the eye.
    Perspective {
        /// The vertical field of view, in degrees.
        fov_y: f64,
    },
    /// Rays are parallel.
    Orthographic {
        /// The height of the picture, in metres.
        height: f64,
    },
}

impl Camera {
    /// A perspective camera without a far plane. `fov_y` is in degrees.
    pub fn perspective(eye: [f64; 3], forward: [f64; 3], up: [f64; 3], fov_y: f64, aspect: f64, near: f64) -> Self {
        Self { eye, forward, up, lens: Lens::Perspective { fov_y }, aspect, near, far: f64::INFINITY, clip_plane: None }
    }

    /// An orthographic camera without a far plane. `height` is in metres.
    pub fn orthographic(eye: [f64; 3], forward: [f64; 3], up: [f64; 3], height: f64, aspect: f64, near: f64) -> Self {
        Self {
            eye,
            forward,
            up,
            lens: Lens::Orthographic { height },
            aspect,
            near,
            far: f64::INFINITY,
            clip_plane: None,
        }
    }

    /// This camera with a far plane, in metres.
    #[must_use]
    pub fn with_far(self, far: f64) -> Self {
        Self { far, ..self }
    }

    /// This camera with an oblique near plane through `point`, whose `normal` points to the side that is drawn.
    #[must_use]
    pub fn with_clip_plane(self, point: [f64; 3], normal: [f64; 3]) -> Self {
        Self { clip_plane: Some(ClipPlane { point, normal }), ..self }
    }
}
