//! The error for a simulation that could be read, but cannot be baked.

use bakehouse_frames::Frames;

/// The cause and the way out. The stages do not know the simulation's name, so [`name_simulation`] adds it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UnbakeableError(pub String);

/// Returns an [`UnbakeableError`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => {
        return Err($crate::error::UnbakeableError(format!($($message)*)).into())
    };
}
pub(crate) use refuse;

/// Puts the simulation's name before an [`UnbakeableError`]. An error in reading names its file already.
pub fn name_simulation(error: anyhow::Error, frames: &dyn Frames) -> anyhow::Error {
    if error.is::<UnbakeableError>() { error.context(frames.name()) } else { error }
}
