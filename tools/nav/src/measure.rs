//! Holds a finished mesh against the level's own triangles.

use glam::Vec3;
use rayon::prelude::*;
use serde::Serialize;

use crate::agent_mesh::AgentMesh;
use crate::body::Body;
use crate::level::Level;

const SAMPLES: usize = 20_000;
/// The ground under a footprint is looked at along these directions.
const SPOKES: [[f32; 2]; 8] = {
    const HALF: f32 = std::f32::consts::FRAC_1_SQRT_2;
    [[1., 0.], [HALF, HALF], [0., 1.], [-HALF, HALF], [-1., 0.], [-HALF, -HALF], [0., -1.], [HALF, -HALF]]
};
/// A slope rises up to this much more between two of them: one over the cosine of half their angle.
const BETWEEN_SPOKES: f32 = 1.083;
/// It is looked at in this many points along each.
const SPOKE_POINTS: u32 = 3;

/// From points spread evenly over the mesh.
#[derive(Serialize)]
pub struct Error {
    /// Between the mesh and the ground under it.
    pub mean_height_m: f32,
    pub p99_height_m: f32,
    /// Of points with no ground under them, or with something solid in the agent's body.
    pub blocked_share: f32,
}

pub fn measure(level: &Level, mesh: &AgentMesh) -> Error {
    let AgentMesh { agent, layout, .. } = mesh;
    let body = Body::new(level, agent, layout.lattice);
    let faces: Vec<u32> = (0..layout.surface.faces.len() as u32).collect();
    let reach_m = agent.climb_m + layout.lattice.pixel_m();
    let stride_m = body.radius_m() / SPOKE_POINTS as f32;
    let stride_rise_m = reach_m + stride_m * libm::tanf(agent.slope_degrees.to_radians());
    let check = |point: Vec3| {
        // A point over a crack between two slabs has its ground just beside it.
        let beside = [[0.0; 2]]
            .into_iter()
            .chain(SPOKES)
            .map(|[x, z]| point + Vec3::new(x, 0.0, z) * layout.lattice.cell_m() as f32 / 2.0);
        let Some(ground) = beside.into_iter().find_map(|point| level.ground_under(point, reach_m, agent.height_m))
        else {
            return (agent.height_m, true);
        };
        let feet = point.with_y(ground);
        let highest = |[x, z]: [f32; 2]| {
            let stride = Vec3::new(x, 0.0, z) * stride_m;
            let step = |&at: &Vec3| {
                Some((at + stride).with_y(level.ground_under(at + stride, stride_rise_m, stride_rise_m)?))
            };
            std::iter::successors(Some(feet), step)
                .take(1 + SPOKE_POINTS as usize)
                .fold(ground, |top, at| top.max(at.y))
        };
        let fits = |body: Body| body.fits(feet, &mut Vec::new());
        let rise_m = || SPOKES.map(highest).into_iter().fold(ground, f32::max) - ground;
        ((point.y - ground).abs(), !fits(body) && !fits(body.with_knee_raised(BETWEEN_SPOKES * rise_m())))
    };
    let points = layout.surface.spread_points(&faces, SAMPLES, layout.lattice);
    let (mut errors_m, blocked): (Vec<f32>, Vec<bool>) = points.into_par_iter().map(check).unzip();
    errors_m.sort_unstable_by(f32::total_cmp);
    Error {
        mean_height_m: errors_m.iter().sum::<f32>() / errors_m.len() as f32,
        p99_height_m: errors_m[errors_m.len() * 99 / 100],
        blocked_share: blocked.iter().filter(|&&is_blocked| is_blocked).count() as f32 / blocked.len() as f32,
    }
}
