//! Joins the stretches of many edges into lines, each place once.

use bakehouse_geometry::Bounds;
use glam::Vec3;
use rayon::prelude::*;

use crate::frame::{Frame, Stretches};
use crate::index::BoxIndex;

/// A stretch this near to a longer one, and within 15 degrees of it, is the same edge.
const MAX_TWIN_DISTANCE_M: f32 = 0.16;
const MIN_TWIN_COSINE: f32 = 0.966;
/// Ends this near are joined. It is less than the gap that anything in the way leaves.
const MAX_JOINT_M: f32 = 0.06;
/// A point this near to the line through its neighbours is dropped.
const TOLERANCE_M: f32 = 0.01;
const MIN_STRETCH_M: f32 = 0.002;

/// A straight piece of a ledge or a vault.
#[derive(Clone, Copy)]
pub struct Segment {
    pub ends: [Vec3; 2],
    /// Down to the floor on its right. It is infinite over nothing.
    pub drop_m: f32,
    /// Of a vault's obstacle.
    pub depth_m: f32,
    pub drawn: usize,
    pub is_forced: bool,
}

pub struct Line {
    /// A loop repeats its first.
    pub points: Vec<Vec3>,
    /// In order.
    pub segments: Vec<Segment>,
}

impl Segment {
    fn length_m(&self) -> f32 {
        self.ends[0].distance(self.ends[1])
    }

    fn direction(&self) -> Vec3 {
        (self.ends[1] - self.ends[0]).normalize_or_zero()
    }
}

impl Line {
    /// Across its box, so that the loop round a post counts as short.
    fn extent_m(&self) -> f32 {
        Bounds::around(self.points.iter().copied()).size().length()
    }

    /// The primitive that its longest piece is on.
    pub fn drawn(&self) -> usize {
        self.segments.iter().max_by(|a, b| a.length_m().total_cmp(&b.length_m())).map_or(0, |segment| segment.drawn)
    }

    pub fn is_forced(&self) -> bool {
        self.segments.iter().any(|segment| segment.is_forced)
    }

    pub fn min_drop_m(&self) -> f32 {
        self.segments.iter().map(|segment| segment.drop_m).fold(f32::INFINITY, f32::min)
    }
}

/// A line ends where it would turn to less than this cosine.
pub fn join(segments: Vec<Segment>, min_turn_cosine: f32, min_extent_m: f32) -> Vec<Line> {
    let segments = without_twins(segments);
    let starts = BoxIndex::new(segments.iter().map(|segment| Bounds::around([segment.ends[0]])));
    let mut joints = Vec::new();
    for (index, segment) in segments.iter().enumerate() {
        for next in starts.touching(Bounds::around([segment.ends[1]]).grown(MAX_JOINT_M)) {
            let gap_m = segment.ends[1].distance(segments[next].ends[0]);
            if next != index
                && gap_m <= MAX_JOINT_M
                && segment.direction().dot(segments[next].direction()) >= min_turn_cosine
            {
                joints.push((gap_m, index, next));
            }
        }
    }
    joints.sort_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    let mut following = vec![None; segments.len()];
    let mut is_follower = vec![false; segments.len()];
    for (_, index, next) in joints {
        if following[index].is_none() && !std::mem::replace(&mut is_follower[next], true) {
            following[index] = Some(next);
        }
    }

    // Open lines from their first segments, and then the loops that are left.
    let mut is_used = vec![false; segments.len()];
    let mut lines = Vec::new();
    for first in (0..segments.len()).filter(|&index| !is_follower[index]).chain(0..segments.len()) {
        let chain = std::iter::successors(Some(first), |&index| following[index]);
        let chain: Vec<Segment> = chain
            .take_while(|&index| !std::mem::replace(&mut is_used[index], true))
            .map(|index| segments[index])
            .collect();
        if !chain.is_empty() {
            lines.push(Line { points: points_of(&chain, is_follower[first]), segments: chain });
        }
    }
    lines.retain(|line| line.extent_m() >= if line.is_forced() { MAX_JOINT_M } else { min_extent_m });
    lines
}

fn without_twins(mut segments: Vec<Segment>) -> Vec<Segment> {
    segments.sort_by(|a, b| b.is_forced.cmp(&a.is_forced).then(b.length_m().total_cmp(&a.length_m())));
    let index = BoxIndex::new(segments.iter().map(|segment| Bounds::around(segment.ends)));
    let remainder = |(own, &segment): (usize, &Segment)| {
        let (frame, length_m) = Frame::along(segment.ends);
        let mut stretches = Stretches(vec![[0.0, length_m]]);
        for other in
            index.touching(Bounds::around(segment.ends).grown(MAX_TWIN_DISTANCE_M)).filter(|&other| other < own)
        {
            let [from, to] = segments[other].ends.map(|end| frame.to_local(end));
            let shared = [from.x.max(0.0), to.x.min(length_m)];
            let is_near = |along: f32| {
                from.lerp(to, (along - from.x) / (to.x - from.x)).with_x(0.0).length() <= MAX_TWIN_DISTANCE_M
            };
            if segment.direction().dot(segments[other].direction()) >= MIN_TWIN_COSINE
                && shared[0] < shared[1]
                && shared.into_iter().all(is_near)
            {
                stretches.remove(shared);
            }
        }
        let kept = stretches.0.into_iter().filter(|[from, to]| to - from >= MIN_STRETCH_M);
        kept.map(move |stretch| Segment { ends: stretch.map(|along| frame.point(along, 0.0, 0.0)), ..segment })
    };
    segments.par_iter().enumerate().flat_map_iter(remainder).collect()
}

/// At an inner corner both segments stop short, and meet where their lines cross.
fn joint(one: &Segment, next: &Segment) -> Vec3 {
    let middle = one.ends[1].midpoint(next.ends[0]);
    let along = (next.ends[0] - one.ends[1]).cross(next.direction()).y / one.direction().cross(next.direction()).y;
    let crossing = one.ends[1] + one.direction() * along;
    if crossing.distance(middle) <= MAX_JOINT_M { crossing } else { middle }
}

fn points_of(chain: &[Segment], is_loop: bool) -> Vec<Vec3> {
    let mut points: Vec<Vec3> = chain.array_windows().map(|[one, next]| joint(one, next)).collect();
    let [start, end] = [chain[0].ends[0], chain[chain.len() - 1].ends[1]];
    if is_loop {
        // A loop starts at its farthest corner along a slanting direction, whichever segment came first.
        points.push(joint(&chain[chain.len() - 1], &chain[0]));
        let reach = |index: &usize| points[*index].dot(Vec3::new(0.8, 0.0, 0.6));
        let first = (0..points.len()).min_by(|a, b| reach(a).total_cmp(&reach(b))).unwrap_or(0);
        points.rotate_left(first);
        points.push(points[0]);
    } else {
        points.insert(0, start);
        points.push(end);
    }
    let error = |first: usize, between: usize, last: usize| {
        let [chord, offset] = [last, between].map(|index| points[index] - points[first]);
        let along = (offset.dot(chord) / chord.length_squared().max(f32::MIN_POSITIVE)).clamp(0.0, 1.0);
        f64::from(offset.distance(chord * along) / TOLERANCE_M)
    };
    bakehouse_geometry::essential(points.len(), error).into_iter().map(|index| points[index]).collect()
}
