//! Rounds the corners of centre lines.

use bakehouse_city::{Line, plane, rounded};
use glam::DVec3;
use rayon::prelude::*;

use super::{Arm, Graph, Link};

/// Two streets that meet end to end and turn by more than 35 degrees make a corner, and not a joint.
pub const MAX_JOINT_TURN: f64 = 0.61;
/// Points that lie nearer than this to a straight line are noise.
const NOISE_M: f64 = 0.05;
/// A map is traced from photographs, and is less exact.
const IMPORTED_NOISE_M: f64 = 0.25;
/// The points beside a joint give it its direction.
const JOINT_NOISE_M: f64 = 0.001;
/// A turn of less than three degrees is not rounded, and one of less than half a degree is not a bend.
const MIN_ROUNDED_TURN: f64 = 0.052;
const MIN_TURN: f64 = 0.009;
/// A gentle corner is cut by this much.
const USUAL_CUT_M: f64 = 0.4;
/// A sharp one is given this radius along its inner curb, if that cuts no more than a share of the half-width.
const MIN_CURB_RADIUS_M: f64 = 3.0;
const MAX_CUT_SHARE: f64 = 0.8;
const MAX_TANGENT_M: f64 = 25.0;
/// A straight has a point so far from each bend, so that cuts across it are square.
const GUARD_M: f64 = 2.0;
/// Both roads run straight for so far from a joint.
const JOINT_M: f64 = 4.0;

pub fn smooth(graph: &mut Graph) {
    let all_arms = graph.arms();
    for (node, arms) in all_arms.iter().enumerate() {
        if let [first, second] = arms[..] {
            straighten_joint(graph, node, [first, second]);
        }
    }
    graph.links.par_iter_mut().for_each(|link| {
        if let Some(line) = Line::new(
            rounded_corners(link, link.nodes.map(|node| all_arms[node].len() == 2))
                .into_iter()
                .map(|point| point.map(rounded)),
        ) {
            link.line = line;
        }
    });
}

/// Moves a joint a little, so that both roads have one direction there and their ends fit.
fn straighten_joint(graph: &mut Graph, node: usize, arms: [Arm; 2]) {
    let lines = arms.map(
        |Arm { link, end }| if end == 0 { graph.links[link].line.clone() } else { graph.links[link].line.reversed() },
    );
    if plane::turn(-lines[0].tangent(0.0), lines[1].tangent(0.0)).abs() > MAX_JOINT_TURN {
        return;
    }
    let reach_m = JOINT_M.min(lines[0].length() / 3.0).min(lines[1].length() / 3.0);
    let joint = lines[0].beside(reach_m, 0.0).midpoint(lines[1].beside(reach_m, 0.0)).map(rounded);
    graph.nodes[node].at = joint;
    for (Arm { link, end }, line) in arms.into_iter().zip(lines) {
        let points = [joint.extend(line.at(0.0).z)].into_iter().chain(line.points_between(reach_m, line.length()));
        if let Some(line) = Line::new(points) {
            graph.links[link].line = if end == 0 { line } else { line.reversed() };
        }
    }
}

fn rounded_corners(link: &Link, is_at_joint: [bool; 2]) -> Vec<DVec3> {
    let usual_noise_m = if link.is_imported { IMPORTED_NOISE_M } else { NOISE_M };
    let all = link.line.points();
    let error = |first: usize, between: usize, last: usize| {
        let ends = [all[first].truncate(), all[last].truncate()];
        let off = all[first].lerp(all[last], plane::nearest_share(ends, all[between].truncate())) - all[between];
        let has_height = |index: usize| !all[index].z.is_nan();
        // The first and last of the points that have heights stay.
        let is_fixed = has_height(between) && !(has_height(between - 1) && has_height(between + 1));
        let noise_m = if is_at_joint[0] && between == 1 || is_at_joint[1] && between == all.len() - 2 {
            JOINT_NOISE_M
        } else {
            usual_noise_m
        };
        if is_fixed { f64::INFINITY } else { off.truncate().length().max(off.z.abs()) / noise_m }
    };
    let points: Vec<DVec3> = plane::essential(all.len(), error).into_iter().map(|index| all[index]).collect();

    let half_width_m = link.profile.width_m / 2.0;
    let mut smooth = vec![points[0]];
    for &[before, corner, after] in points.array_windows() {
        let [arriving, leaving] = [corner - before, after - corner].map(DVec3::truncate);
        let turn = plane::turn(arriving, leaving);
        if turn.abs() < MIN_ROUNDED_TURN {
            smooth.push(corner);
            continue;
        }
        let cut_per_radius = 1.0 / libm::cos(turn / 2.0) - 1.0;
        let radius_m = (USUAL_CUT_M / cut_per_radius)
            .max(half_width_m + MIN_CURB_RADIUS_M)
            .min(MAX_CUT_SHARE * half_width_m / cut_per_radius);
        let tangent_per_radius = libm::tan(turn.abs() / 2.0);
        let tangent_m =
            (radius_m * tangent_per_radius).min(MAX_TANGENT_M).min(arriving.length().min(leaving.length()) / 2.0);
        let start = corner.lerp(before, tangent_m / arriving.length());
        let end = corner.lerp(after, tangent_m / leaving.length());
        let centre = start.truncate() + arriving.normalize().perp() * turn.signum() * tangent_m / tangent_per_radius;
        let arc: Vec<_> = plane::arc(centre, start.truncate(), turn).collect();
        let height_m = |index: usize| plane::bezier(&[start.z, corner.z, end.z], index as f64 / (arc.len() - 1) as f64);
        smooth.extend(arc.iter().enumerate().map(|(index, place)| place.extend(height_m(index))));
    }
    smooth.push(points[points.len() - 1]);
    with_guards(smooth)
}

fn with_guards(points: Vec<DVec3>) -> Vec<DVec3> {
    /// Arcs that nearly touch are joined, since the direction between points so close is lost on the grid.
    const MIN_SPACING_M: f64 = 0.3;
    let last = points[points.len() - 1];
    let mut spaced = vec![points[0]];
    for &point in &points[1..points.len() - 1] {
        let is_apart = |other: DVec3| other.truncate().distance(point.truncate()) >= MIN_SPACING_M;
        spaced.extend((is_apart(spaced[spaced.len() - 1]) && is_apart(last)).then_some(point));
    }
    spaced.push(last);

    let run = |index: usize| (spaced[index + 1] - spaced[index]).truncate();
    let is_bend = |index: usize| {
        index > 0 && index < spaced.len() - 1 && plane::turn(run(index - 1), run(index)).abs() > MIN_TURN
    };
    let mut guarded = vec![spaced[0]];
    for (index, &[from, to]) in spaced.array_windows().enumerate() {
        let share = GUARD_M / run(index).length();
        if share < 1.0 / 6.0 {
            guarded.extend(is_bend(index).then(|| from.lerp(to, share)));
            guarded.extend(is_bend(index + 1).then(|| to.lerp(from, share)));
        }
        guarded.push(to);
    }
    guarded
}
