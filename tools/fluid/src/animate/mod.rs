//! Stages "decompose" and "keys": binds the vertices to joints, and turns the joints' poses into keys.

mod decompose;
mod keys;
mod skin;
mod vertex_weights;

use anyhow::Result;
use bakehouse_command::Stages;

use self::keys::Tolerance;
pub use self::keys::{Clip, align_hemispheres};
pub use self::skin::Skin;
use crate::limits;
use crate::pose::{Pose, PosedSurface};
use crate::settings::Settings;

/// The default tolerance, as a fraction of the flood's size: about a third of a pixel when it fills a 1080p screen.
const DEFAULT_TOLERANCE_FRACTION: f32 = 1.0 / 6000.0;

/// The skin and its animation, as they are stored.
pub struct SkinnedClip {
    pub skin: Skin,
    pub clip: Clip,
    /// How far rounding and dropping keys could move a joint, as given or chosen.
    pub tolerance_m: f32,
}

/// Gives each vertex its own joint, or shares joints if the settings have too few for that.
pub fn animate_poses(surface: &PosedSurface, settings: &Settings, stages: &Stages) -> Result<SkinnedClip> {
    let tolerance = Tolerance {
        metres: settings.tolerance.unwrap_or(surface.source.size * DEFAULT_TOLERANCE_FRACTION),
        radians: settings.normal_tolerance.to_radians(),
    };
    let make_clip = |poses, bind_pose, tolerance| {
        stages.run("keys", || Clip::new(poses, bind_pose, &surface.gaps, surface.source.frames(), tolerance))
    };

    if settings.shares_joints() {
        let rig = stages.run("decompose", || decompose::decompose_poses(surface, settings, tolerance.metres));
        // Rotating a shared joint also moves its vertices.
        let radians = tolerance.radians.min(tolerance.metres / rig.max_lever_m);
        let clip = make_clip(&rig.poses, rig.bind_pose, Tolerance { radians, ..tolerance });
        return Ok(SkinnedClip { skin: rig.skin, clip, tolerance_m: tolerance.metres });
    }

    let clip = make_clip(&surface.poses, Pose::find_largest(&surface.poses).clone(), tolerance);
    if settings.vertex_animation {
        limits::check_vertex_textures(surface.projection.grid.vertex_count(), clip.times.len(), "lower --vertices")?;
    }
    Ok(SkinnedClip { skin: Skin::with_joint_per_vertex(&clip), clip, tolerance_m: tolerance.metres })
}
