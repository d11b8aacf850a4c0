//! Gives the poses joints, and the joints keys.

use bakehouse_command::Stages;
use rayon::prelude::*;

use crate::grid::Grid;
use crate::keys::Clip;
use crate::layout::Layout;
use crate::pose::Pose;
use crate::skin::Skin;
use crate::source::Source;
use crate::{Settings, rig};

/// The default tolerance, over the flood's size.
const TOLERANCE_SHARE: f32 = 1.0 / 6000.0;

pub struct Animated {
    pub skin: Skin,
    pub clip: Clip,
    /// What was given or chosen.
    pub tolerance_m: f32,
}

pub fn animate(
    poses: &[Pose],
    layouts: &[Layout],
    grid: &Grid,
    settings: &Settings,
    source: &Source,
    stages: &Stages,
) -> Animated {
    let tolerance_m = settings.tolerance.unwrap_or(source.size * TOLERANCE_SHARE);
    let turn = settings.normal_tolerance.to_radians();
    let keyed =
        |poses, bind, turn| stages.run("keys", || Clip::new(poses, bind, layouts, source.frames(), tolerance_m, turn));
    if !settings.shares_joints() {
        let clip = keyed(poses, Pose::widest(poses).clone(), turn);
        return Animated { skin: Skin::one_each(&clip), clip, tolerance_m };
    }
    let rig = stages.run("decompose", || {
        let importance = |(index, pose)| rig::importance(pose, index, grid, source);
        let seen: Option<Vec<_>> =
            (!settings.keep_paths).then(|| poses.par_iter().enumerate().map(importance).collect());
        rig::decompose(poses, seen.as_deref(), grid, settings.max_joints - 1, tolerance_m)
    });
    // A turn of a shared joint also moves its vertices.
    let clip = keyed(&rig.poses, rig.bind, turn.min(tolerance_m / rig.lever_m));
    Animated { skin: rig.skin, clip, tolerance_m }
}
