//! Stage "plan": draws a frame's water as a heightfield, and finds the spacing of lines that suits that frame alone.
//!
//! The next stage settles the spacing for the whole clip.

mod bulk;
mod heightfield;
mod importance;
mod spacing;
mod window;

use bakehouse_geometry::Mesh;

pub use self::heightfield::{Heightfield, SHORE_WETNESS};
pub use self::spacing::Spacing;
pub use self::window::{Axis, Window};
use crate::camera::Viewpoints;
use crate::projection::Projection;
use crate::source::Source;

/// One frame's water, and where its lines would best go.
pub struct FramePlan {
    pub heightfield: Heightfield,
    pub spacing: Spacing,
}

/// `None` if the sheet has nothing to cover in this frame.
pub fn plan_frame(frame: usize, water: &Mesh, projection: &Projection, source: &Source) -> Option<FramePlan> {
    let basis = projection.basis();
    let heightfield = Heightfield::draw(water, projection, source)?;
    let points = heightfield.points(&basis);
    let viewpoints = source.camera(frame).map(|camera| Viewpoints::around(camera, water.bounds(), source));
    let weights = importance::weigh_samples(&heightfield, &points, &basis, viewpoints.as_ref(), source);
    Some(FramePlan { spacing: spacing::space_lines(&heightfield, &points, &weights, &projection.grid)?, heightfield })
}
